"""What happens when the server starts and stops."""

import gc
import importlib
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ntm_base.messages import _, use_translator
from ntm_lab import language
from ntm_lab.runs.pool import pool
from ntm_lab.server import access


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    if access.open_to_class():
        use_translator(lambda template: language.translate(template, language.of_environment()))
        announce_codes()
    threading.Thread(target=prepare, daemon=True).start()
    yield
    pool().close()


def prepare() -> None:
    """Import what every page needs while the browser is still loading, then warm the workers."""
    importlib.import_module("ntm")
    gc.freeze()  # no collection need ever walk those modules again
    pool().grow()


def announce_codes() -> None:
    codes = access.codes()
    print("  " + _("Access code for the class: {code}", code=codes.student))
    print("  " + _("Teacher's code (keep it private): {code}", code=codes.teacher), flush=True)
