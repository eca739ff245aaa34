"""How much one workspace may ask of the server."""

import math
from dataclasses import dataclass

from ntm_base.files import MEGABYTE


@dataclass(frozen=True)
class Limits:
    disk: float = math.inf  # bytes stored
    waiting: int = 500  # runs queued or training at once
    seconds: float = math.inf  # of training, for one run
    upload: int = 200 * MEGABYTE  # a machine's file
    weights: int = 100_000_000  # in one machine
    working_memory: int = 8192 * MEGABYTE  # of one update, estimated


OWNER = Limits()
STUDENT = Limits(
    disk=500 * MEGABYTE,
    waiting=20,
    seconds=600,
    upload=10 * MEGABYTE,
    weights=2_000_000,
    working_memory=400 * MEGABYTE,
)
MAX_TEXT = 2 * MEGABYTE  # of a draft or a rule set
RUN_BYTES = 10 * MEGABYTE  # the room that a run needs to start
FREE_DISK = 20 * MEGABYTE  # kept clear for the runs under way
