"""What the player knows of the whole episode, however long: the timeline's bands and the score."""

import math
from typing import Any

import numpy as np

from ntm_base.messages import _
from viz.player.scene import Lane
from viz.reading.actions import TOUCHED
from viz.reading.sorting import SortFit
from viz.reading.story import phase_name
from viz.recording import Array, Recording
from viz.rows import rows_in_use

VISIBLE = 0.004  # a smaller weight would not change a pixel
MAX_SPOTS = 120_000  # weights on one lane's timeline; past that, the faintest are left out


def overview(lane: Lane, as_text: bool) -> tuple[dict[str, Any], dict[str, Array]]:
    """Plain data, and arrays."""
    recording, story = lane.recording, lane.story
    runs = [run for run in (recording, lane.original) if run and run.rows == recording.rows]
    first, count = rows_in_use(np.max([run.peak for run in runs], 0))
    summary = {
        "title": lane.title,
        "heads": recording.heads,
        "rows": recording.rows,
        "firstRow": first,
        "rowsInUse": count,
        "memoryLimit": _memory_limit(recording),
        "phases": _phases(recording),
        "names": [story.shown_at(step) for step in range(recording.steps)],
        "score": _score(lane),
        "pseudocode": story.pseudocode() if recording.heads else [],
        "broken": {name: np.flatnonzero(at).tolist() for name, at in lane.broken.items()},
        "touched": TOUCHED,
        "sorting": lane.sorting and _sorting(lane.sorting),
        "text": _text(recording) if as_text else None,
        "extras": {
            name: max(1.0, float(np.abs(array).max()))
            for name, array in recording.arrays.items()
            if name.startswith("extra.")
        },
    }
    return summary, _arrays(lane)


def as_characters(bits: Array) -> str:
    """Rows of eight bits as UTF-8 text, with a visible stand-in for what is not printable."""
    text = np.packbits(bits[:, :8] > 0.5).tobytes().decode(errors="replace")
    return "".join(character if character.isprintable() else "\ufffd" for character in text)


def _arrays(lane: Lane) -> dict[str, Array]:
    recording = lane.recording
    shown = ("input", "target", "output")
    arrays = {n: a for n, a in recording.arrays.items() if n in shown or n.startswith("extra.")}
    arrays |= {"scored": recording.scored, "item": recording.items}
    if recording.wrong is not None:
        arrays |= {"wrong": recording.wrong, "wrong.count": recording.wrong.sum(1)}
    for name in [name for name in recording.arrays if name.startswith("value.")]:
        # An answer is labelled with the value of the item that it should repeat.
        source = recording.arrays.get("source", np.full(recording.steps, -1))
        own = np.where((recording.items > 0) | (recording.phases == ""), recording[name], np.nan)
        arrays[name] = np.where(source >= 0, recording[name][source], own)
    for head in recording.heads:
        weighting, most = recording[f"{head}.weighting"], MAX_SPOTS // len(recording.heads)
        arrays[f"{head}.spots"] = _spots(weighting, most)
        for name in (f"{head}.gate", f"{head}.shift"):
            if name in recording:
                arrays[f"{name}.all"] = recording[name]
        if lane.original and lane.original.rows == recording.rows:
            lost = lane.original[f"{head}.weighting"] - weighting
            arrays[f"{head}.original"] = _spots(lost, most, TOUCHED)
    if lane.original:
        arrays["difference"] = recording["output"] - lane.original["output"]
    return arrays


def _spots(weighting: Array, most: int, least: float = VISIBLE) -> Array:
    """[spot, 3]: the step, row and size of each weight that is worth drawing."""
    while np.count_nonzero(weighting >= least) > most:
        least *= 1.5
    steps, rows = np.nonzero(weighting >= least)
    return np.stack([steps, rows, weighting[steps, rows]], 1)


def _memory_limit(recording: Recording) -> float:
    """The end of the colour scale: what one write can add, so that a busy row fades no other."""
    adds = [array for name, array in recording.arrays.items() if name.endswith(".add")]
    sized = adds or [recording.arrays.get("memory", np.zeros(1))]
    return max(1, math.ceil(max(max(array.max(), -array.min()) for array in sized)))


def _phases(recording: Recording) -> list[dict[str, Any]]:
    phases = recording.phases
    starts = [0, *(np.flatnonzero(phases[1:] != phases[:-1]) + 1).tolist()]
    return [
        {"name": phase_name(str(phases[a])), "kind": str(phases[a]), "start": a, "stop": b}
        for a, b in zip(starts, [*starts[1:], recording.steps], strict=True)
    ]


def _score(lane: Lane) -> dict[str, Any] | None:
    recording = lane.recording
    if recording.wrong is None:
        return None
    wrong = recording.wrong_bits
    values = {"wrong": wrong, "total": int(recording.scored.sum()) * recording.wrong.shape[1]}
    if lane.original:
        was = lane.original.wrong_bits
        text = _("{wrong} of {total} bits wrong (was {was})", was=was, **values)
    elif lane.ideal_wrong is not None:
        text = _("{wrong} of {total} bits wrong (ideal: {ideal})", ideal=lane.ideal_wrong, **values)
    elif wrong:
        text = _("{wrong} of {total} bits wrong", **values)
    else:
        text = _("all {total} bits right", **values)
    return {"text": text, "good": wrong <= (lane.ideal_wrong or 0)}


def _text(recording: Recording) -> dict[str, Any]:
    def cells(bits: Array, at: Array) -> list[str]:
        codes = np.packbits(bits[:, :8] > 0.5).tolist()
        shown = [chr(code) if 32 <= code < 127 else f"{code:02x}" for code in codes]
        return np.where(at, shown, "").tolist()

    answers = recording["source"] >= 0
    return {
        "input": cells(recording["input"], recording.items > 0),
        "output": cells(recording["output"], answers),
        "whole": _("output: {text}", text=as_characters(recording["output"][answers])),
    }


def _sorting(fit: SortFit) -> dict[str, Any]:
    return {
        "verdict": fit.verdict(),
        "fits": _(
            "R² {priority:.2f} against priority, {order:.2f} against order of arrival",
            priority=fit.by_priority.r_squared,
            order=fit.by_order.r_squared,
        ),
        "caption": _(
            "{head}, {items} items in {sequences} random sequences",
            head=fit.head,
            items=len(fit.place),
            sequences=int(fit.sequence.max()) + 1,
        ),
        "points": np.stack([fit.priority.astype(float).round(4), fit.place], 1).tolist(),
        "ends": [fit.by_priority.intercept + x * fit.by_priority.slope for x in (-1, 1)],
        "firstRow": fit.first_row,
        "places": int(fit.place.max()) + 1,
    }
