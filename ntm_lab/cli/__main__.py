from ntm_lab.cli import main

main()
