"""A scene as one block of bytes: four for the length of a JSON header, the header, then floats."""

import json
import struct
from typing import Any

import numpy as np

from ntm_base.files import MEGABYTE
from ntm_base.messages import _
from viz import theme
from viz.player.labels import labels
from viz.player.overview import overview
from viz.player.scene import Lane, Scene
from viz.reading import formulas
from viz.reading.actions import entropy_bits
from viz.recording import HEAD, Array, Recording

WINDOW_BYTES = 6 * MEGABYTE
WINDOW_SENTENCES = 600  # steps × heads, as words take longer to make than numbers
COLOURS = ("READ", "WRITE", "POSITIVE", "NEGATIVE", "WRONG", "NEUTRAL")


class Floats:
    """Collects arrays, and gives for each the note by which the browser finds it."""

    def __init__(self) -> None:
        self.parts: list[Array] = []
        self.size = 0

    def add(self, array: Array, first_step: int = 0) -> dict[str, Any]:
        self.parts.append(np.ascontiguousarray(array, "<f4"))
        note = {"shape": array.shape, "offset": self.size, "first": first_step}
        self.size += array.size
        return note


def step_bytes(scene: Scene) -> int:
    """What one more step adds to a window."""
    sizes = (
        4 * lane.recording[name][0].size * (2 if name == "memory" else 1)
        for lane in scene.lanes
        for name in _detailed(lane.recording)
    )
    return max(1, sum(sizes))


def window_around(scene: Scene, step: int) -> range:
    """The steps whose details go to the browser together, more of them ahead than behind."""
    heads = max(1, sum(len(lane.recording.heads) for lane in scene.lanes))
    size = max(4, min(WINDOW_BYTES // step_bytes(scene), WINDOW_SENTENCES // heads))
    start = max(0, min(step - size // 3, scene.steps - size))
    return range(start, min(scene.steps, start + size))


def comfort(scene: Scene, window: range) -> range:
    """The steps at which this window will do. Near its ends, the next is fetched ahead of need."""
    margin = len(window) // 5
    stop = window.stop if window.stop == scene.steps else window.stop - margin
    return range(window.start and window.start + margin, stop)


def pack(scene: Scene, window: range, **settings: Any) -> bytes:
    """`settings` reach the browser as they are: the cursor, the size, and what may be edited."""
    floats = Floats()
    header = {
        **settings,
        "steps": scene.steps,
        "window": [window.start, window.stop],
        "comfort": [comfort(scene, window).start, comfort(scene, window).stop],
        "labels": labels(),
        "colours": {name.lower(): getattr(theme, name) for name in COLOURS},
        "breakpoints": [mark._asdict() for mark in scene.breakpoints],
        "interventions": [mark._asdict() for mark in scene.interventions],
        "lanes": [_lane(lane, scene, window, floats) for lane in scene.lanes],
    }
    text = json.dumps(header, ensure_ascii=False, separators=(",", ":")).encode()
    return b"".join([struct.pack("<I", len(text)), text, *(part.data for part in floats.parts)])


def _lane(lane: Lane, scene: Scene, window: range, floats: Floats) -> dict[str, Any]:
    summary, whole = overview(lane, scene.as_text)
    arrays = {name: floats.add(array) for name, array in whole.items()}
    arrays |= {name: floats.add(a, window.start) for name, a in _details(lane, window).items()}
    return summary | {"arrays": arrays, "told": [_told(lane, step) for step in window]}


def _detailed(recording: Recording) -> list[str]:
    state = ("memory", "controller.hidden")
    return [name for name in recording.arrays if name in state or HEAD.match(name)]


def _details(lane: Lane, window: range) -> dict[str, Array]:
    recording, steps = lane.recording, slice(window.start, window.stop)
    arrays = {name: recording[name][steps] for name in _detailed(recording)}
    for name in ["memory", *(f"{head}.weighting" for head in recording.heads)]:
        if name not in recording:
            continue
        before = recording.before(name, window.start)
        arrays[f"{name}.before"] = (np.zeros_like(arrays[name][0]) if before is None else before)[
            None
        ]
    if "memory" in recording:
        arrays["memory.change"] = np.diff(arrays["memory"], axis=0, prepend=arrays["memory.before"])
    if recording.heads:
        arrays["holder"] = lane.story.provenance.holder[steps]
    for head in recording.heads:
        for stage in ("shifted", "weighting"):
            if recording.has(head, stage):
                arrays[f"{head}.{stage}.entropy"] = entropy_bits(arrays[f"{head}.{stage}"])
    return arrays


def _told(lane: Lane, step: int) -> dict[str, Any]:
    story, recording = lane.story, lane.recording
    heads = {
        head: {
            "mode": story.mode(head, step),
            "sentence": story.sentence(head, step),
            "row": story.actions[head][step].row,
            "worked": {
                stage: formulas.worked(recording, head, stage, step)
                for stage in formulas.STAGES
                if recording.has(head, stage)
            },
        }
        for head in recording.heads
    }
    if heads:
        return {"heads": heads, "origins": story.origins(step)}
    if "memory" in recording or "controller.hidden" not in recording:
        return {"heads": {}, "note": _("This trace has no weightings, so no heads are described.")}
    return {"heads": {}, "note": _("No heads and no memory: all it knows is in the controller.")}
