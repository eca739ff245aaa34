"""Running a machine for the debugger, within limits, and remembering the latest runs."""

import math
import threading
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from cachetools import LRUCache, cached

from ntm import Episode, Intervention, Machine, Task
from ntm.config import MAX_ROWS
from ntm.episode import INPUT
from ntm.trace import quantities
from ntm_base.files import MEGABYTE
from ntm_base.messages import UserError
from viz.npz import MAX_BYTES
from viz.reading.sorting import SortFit, fit_sorting
from viz.reading.story import Story
from viz.recording import Recording

SORT_SEQUENCES = 12
BUDGET, ENTRIES = MAX_BYTES, 100  # for runs, and again for the scenes made of them


def recent(size: Callable[[Any], int]) -> LRUCache[Hashable, Any]:
    """A cache within both limits, which always keeps its newest entry."""
    return LRUCache(BUDGET, lambda value: min(BUDGET, max(BUDGET // ENTRIES, size(value))))


def _identity(
    machine: Machine, episode: Episode, rows: int, interventions: Sequence[Intervention] = ()
) -> Hashable:
    return machine, episode.inputs.numpy().tobytes(), rows, tuple(interventions)


@cached(recent(lambda story: story.recording.size), _identity, threading.Lock())
def run(
    machine: Machine, episode: Episode, rows: int, interventions: Sequence[Intervention] = ()
) -> Story:
    """The story of one sequence. Its recording is shared, and must not be changed."""
    return Story(record(machine, episode, rows, interventions))


def record(
    machine: Machine, episode: Episode, rows: int, interventions: Sequence[Intervention]
) -> Recording:
    steps = episode.inputs.shape[1]
    size = 4 * steps * sum(math.prod(q.shape) for q in quantities(machine.config, rows).values())
    if size > MAX_BYTES:
        raise UserError(
            "{steps} steps with {rows} rows make a trace of {size:.0f} MB, and the debugger's "
            "limit is {limit} MB. Use fewer items or rows.",
            steps=steps,
            rows=rows,
            size=size / MEGABYTE,
            limit=MAX_BYTES // MEGABYTE,
        )
    recording = Recording.of(machine.trace(episode.inputs, rows, None, interventions), episode)
    for name in ("output", "memory"):
        if name in recording and not np.abs(recording[name][-1]).max() < 1e15:
            raise UserError("the machine's numbers overflow on this run. Set smaller values.")
    return recording


def rows_for(machine: Machine, episode: Episode) -> int:
    """The machine's own number of rows, doubled until the input fits, if memory can be resized."""
    rows, shown = machine.config.rows, int((episode.phase == INPUT).sum())
    while machine.config.heads and not machine.initial and rows <= shown:
        rows *= 2
    return min(rows, MAX_ROWS)


@lru_cache(maxsize=16)
def sorting_of(machine: Machine, task: Task) -> SortFit | None:
    """How a machine sorts, judged on sequences of its own rather than the few items on screen."""
    if "priority" not in task.values or not machine.config.heads:
        return None
    episode = task.episode(task.lengths[1], SORT_SEQUENCES, np.random.default_rng(0))
    parts = ("weighting", "gate", "content", "gated", "shift")
    keep = [f"{head}.{part}" for head in machine.config.heads for part in parts]
    trace = machine.trace(episode.inputs, keep=keep)
    return fit_sorting([Recording.of(trace, episode, i) for i in range(SORT_SEQUENCES)])
