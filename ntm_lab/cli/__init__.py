"""The `ntm-lab` command. Each command imports what it needs when it runs, so help is instant."""

import importlib
import io
import pkgutil
import sys
from functools import partial

from ntm_base.messages import UserError, use_translator
from ntm_lab import language
from ntm_lab.cli.program import app


def main() -> None:
    for module in pkgutil.iter_modules(__path__):  # each adds its commands to `app`
        if module.name != "__main__":
            importlib.import_module(f"{__name__}.{module.name}")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows would refuse Chinese
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    use_translator(partial(language.translate, language=language.of_environment()))
    try:
        app()
    except UserError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
