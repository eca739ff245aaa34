"""What a head did at each step, in the paper's terms (section 3.3)."""

from typing import NamedTuple

import numpy as np

from viz.recording import Array, Recording

OFF = 0.05  # a head whose weights sum to less touches nothing
SHARP = 0.9  # the greatest weight of a head that is on one row
BLURRY = 0.5  # below this it is on no row in particular
FAINT = 0.1  # an add vector with no cell above this adds next to nothing
TOUCHED = 0.25  # the weight from which a row counts as read or written


class Action(NamedTuple):
    mode: str  # content, content_shift, shift; or off, blurry, or unknown if the gate is
    row: int  # with the greatest weight
    focus: float  # that weight
    spread: float  # over how many rows, in effect: 2 to the power of the entropy
    offset: int  # the shift that brought the most weight to that row
    gate: float
    verb: str  # read, write, overwrite, erase or pass


def entropy_bits(weighting: Array) -> Array:
    return np.abs((weighting * np.log2(np.maximum(weighting, 1e-30))).sum(-1))


def actions(recording: Recording, head: str) -> list[Action]:
    weighting = recording[f"{head}.weighting"]
    row, focus = weighting.argmax(1), weighting.max(1)
    gate = recording.arrays.get(f"{head}.gate", np.zeros(recording.steps))
    offset = _offsets(recording, head, row)
    by_content = _by_content(recording, head, (row - offset) % recording.rows, gate)
    mode = np.select(
        [
            np.abs(weighting).sum(1) < OFF,
            focus < BLURRY,
            np.full(recording.steps, not recording.has(head, "gate")),
            by_content & (offset == 0),
            by_content,
        ],
        ["off", "blurry", "unknown", "content", "content_shift"],
        "shift",
    )
    spread = 2 ** entropy_bits(weighting.clip(0, 1)).clip(max=np.log2(recording.rows))
    columns = (mode, row, focus, spread, offset, gate, _verbs(recording, head))
    return [Action(*values) for values in zip(*(c.tolist() for c in columns), strict=True)]


def _offsets(recording: Recording, head: str, row: Array) -> Array:
    if not recording.has(head, "shift"):
        return np.zeros_like(row)
    shares = recording[f"{head}.shift"]
    offsets = np.arange(shares.shape[1]) - shares.shape[1] // 2
    if recording.has(head, "gated"):
        origins = (row[:, None] - offsets) % recording.rows
        shares = shares * np.take_along_axis(recording[f"{head}.gated"], origins, 1)
    return offsets[shares.argmax(1)]


def _by_content(recording: Recording, head: str, origin: Array, gate: Array) -> Array:
    """A half-open gate says little when the key matches nothing, so ask who gave the weight."""
    if not recording.has(head, "content", "gated"):
        return gate > 0.5
    at = np.arange(recording.steps), origin
    return gate * recording[f"{head}.content"][at] > 0.5 * recording[f"{head}.gated"][at]


def _verbs(recording: Recording, head: str) -> Array:
    if head.startswith("read") or not recording.has(head, "erase", "add"):
        return np.full(recording.steps, head.rstrip("0123456789"))
    erases = recording[f"{head}.erase"].mean(1) > 0.75
    adds = np.abs(recording[f"{head}.add"]).max(1) > FAINT
    return np.select([erases & adds, adds, erases], ["overwrite", "write", "erase"], "pass")
