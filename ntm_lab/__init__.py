"""The application: rules about machines, runs, the command line and the pages' shared parts."""
