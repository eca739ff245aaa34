"""`python -m benchmarks [AREA…]` runs the `main()` of each benchmarks/AREA.py: by default, all."""

import argparse
import os
import platform
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent


def main() -> None:
    known = [
        path.stem
        for path in sorted(FOLDER.glob("[!_]*.py"))
        if "\ndef main(" in path.read_text(encoding="utf-8")
    ]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=", ".join(known))
    areas = parser.parse_args().areas or known
    if unknown := [area for area in areas if area not in known]:
        parser.error(f"there is no benchmark {unknown[0]}. Choose from {', '.join(known)}.")

    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    failed = []
    for area in areas:
        print(f"\n## {area}\n", flush=True)
        # A process each, so that none inherits another's imports, threads or warm caches.
        code = f"from benchmarks.{area} import main; main()"
        command = [sys.executable, "-X", "utf8", "-c", code]
        if subprocess.run(command, cwd=FOLDER.parent).returncode:
            failed.append(area)
    if failed:
        sys.exit(f"These benchmarks failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
