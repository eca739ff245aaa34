"""A recording in words: a sentence for each head and step, and pseudocode for the episode."""

from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np

from ntm_base.messages import Message, _
from viz.reading.actions import SHARP, Action, actions
from viz.reading.provenance import NOBODY, Origin, Provenance
from viz.recording import Recording

PHASE_NAMES = {
    "input": Message("input"),
    "delimiter": Message("delimiter"),
    "output": Message("output"),
    "separator": Message("separator"),
    "query": Message("query"),
}
MODE_NAMES = {
    "content": Message("by content"),
    "content_shift": Message("by content, then shift"),
    "shift": Message("by shift alone"),
    "blurry": Message("blurry"),
    "off": Message("off"),
}
VERBS = {
    "read": Message("read"),
    "write": Message("write"),
    "overwrite": Message("overwrite"),
    "erase": Message("erase"),
    "pass": Message("add nothing"),
}
HABITS = 3  # the most kinds of action that pseudocode lists for one head in one phase
MOSTLY = 0.6  # the share of a row from which one write counts as what it holds


def phase_name(phase: str) -> str:
    return str(PHASE_NAMES.get(phase, phase))


class Story:
    """The analysis is done once. The words are found at each call, in the reader's language."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.actions = {head: actions(recording, head) for head in recording.heads}

    @cached_property
    def provenance(self) -> Provenance:
        return Provenance(self.recording)

    def mode(self, head: str, step: int) -> str:
        return str(MODE_NAMES.get(self.actions[head][step].mode, ""))

    def sentence(self, head: str, step: int) -> str:
        action = self.actions[head][step]
        if action.mode == "off":
            return _("Has no weight on any row, so it touches nothing.")
        if action.mode == "blurry":
            return _(
                "Spreads over about {spread:.0f} rows, with at most {focus:.2f} on row {row}.",
                **action._asdict(),
            )
        deed = self._reading(head, step) if action.verb == "read" else self._writing(action, step)
        doubt = _("Only {focus:.2f} of its weight is on that row.", focus=action.focus)
        return " ".join([_movement(action), deed, *[doubt] * (action.focus < SHARP)])

    def shown_at(self, step: int) -> str:
        """A short name for what was written at a step."""
        item = int(self.recording.items[step])
        return _("item {item}", item=item) if item else _("step {step}", step=step)

    def pseudocode(self) -> list[dict[str, Any]]:
        """A block for each phase, with a line for each group of heads that behave alike."""
        blocks = []
        for phase in dict.fromkeys(self.recording.phases.tolist()):
            steps = np.flatnonzero(self.recording.phases == phase).tolist()
            alike: dict[tuple[str, str], list[str]] = {}
            for head in [*self.recording.heads_of("write"), *self.recording.heads_of("read")]:
                alike.setdefault((head[0], self._habits(head, steps)), []).append(head)
            lines = [{"heads": heads, "text": text} for (_kind, text), heads in alike.items()]
            blocks.append({"phase": phase_name(phase), "step": steps[0], "lines": lines})
        return blocks

    def origins(self, step: int) -> dict[str, Any]:
        """Where this step's output came from: lines of text, and the paths to draw."""
        recording, lines, paths = self.recording, [], []
        source = int(recording["source"][step]) if "source" in recording else NOBODY
        if source != NOBODY:
            text = _("The target is {item}, shown at step {step}.", **self._named(source))
            lines.append({"text": text, "step": source})
        for read_at in self._read_steps(step, source):
            for origin in self.provenance.reads[read_at]:
                writer = origin.writers[0][0] if origin.writers else read_at
                text = self._origin(origin, read_at, earlier=read_at != step)
                lines.append({"text": text, "step": writer, "head": origin.head})
                path = {"read": read_at, "row": origin.row, "weight": origin.weight}
                paths.append(path | {"writers": origin.writers})
        if not paths:
            lines.append({"text": _("No row is read with any weight to speak of."), "step": step})
        return {"lines": lines, "paths": paths}

    def _read_steps(self, step: int, source: int) -> list[int]:
        """A recurrent controller may fetch an answer one step before it gives it."""
        now, before = (
            any(o.writers[0][0] == source for o in self.provenance.reads[at] if o.writers)
            for at in (step, max(0, step - 1))
        )
        return [step, step - 1] if before and not now else [step]

    def _origin(self, origin: Origin, step: int, earlier: bool) -> str:
        values = {"row": origin.row, "weight": origin.weight, "step": step}
        if earlier:
            lead = _("read row {row} at step {step}, with weight {weight:.2f}.", **values)
        else:
            lead = _("reads row {row} with weight {weight:.2f}.", **values)
        if not origin.writers:
            return f"{lead} {_('Nothing was written there.')}"
        shares = ", ".join(
            _("step {step} ({item}, {share:.0%})", share=share, **self._named(at))
            if self.recording.items[at]
            else _("step {step} ({share:.0%})", share=share, step=at)
            for at, share in origin.writers
        )
        return f"{lead} {_('It was written at {steps}.', steps=shares)}"

    def _named(self, step: int) -> dict[str, object]:
        return {"step": step, "item": self.shown_at(step)}

    def _item(self, step: int) -> str:
        if "value.priority" not in self.recording:
            return self.shown_at(step)
        item, priority = self.recording.items[step], self.recording["value.priority"][step]
        return _("item {item} (priority {priority:.2f})", item=item, priority=priority)

    def _reading(self, head: str, step: int) -> str:
        if not self.recording.heads_of("write"):
            return _("It reads that row.")
        writers = next(o for o in self.provenance.reads[step] if o.head == head).writers
        if not writers:
            return _("It reads a row that holds nothing written.")
        writer, share = writers[0]
        if share < MOSTLY:
            return _("It reads a mix of several writes.")
        if self.recording.items[writer]:
            return _("It reads {item}.", item=self._item(writer))
        return _("It reads what step {step} wrote.", step=writer)

    def _writing(self, action: Action, step: int) -> str:
        if action.verb == "pass":
            return _("It adds next to nothing.")
        if action.verb == "erase":
            return _("It erases that row.")
        if self.recording.items[step]:
            return _("It writes {item}.", item=self._item(step))
        return _("It overwrites that row.") if action.verb == "overwrite" else _("It writes there.")

    def _habits(self, head: str, steps: list[int]) -> str:
        done = Counter(self.actions[head][step]._replace(**_ANY) for step in steps)
        told: Counter[str] = Counter()
        for action, count in done.items():
            told[_instruction(action)] += count
        common = dict(told.most_common(HABITS))
        parts = [f"{text} (×{n})" if n > 1 else text for text, n in told.items() if text in common]
        if rest := len(steps) - sum(common.values()):
            parts.append(_("other (×{count})", count=rest))
        return "; ".join(parts)


_ANY: dict[str, Any] = {"row": 0, "focus": 0, "spread": 0, "gate": 0}


def _movement(action: Action) -> str:
    values = action._asdict()
    if action.mode == "unknown":
        return _("Is on row {row}.", **values)
    if action.mode == "content":
        return _("Finds row {row} with its key (gate {gate:.2f}).", **values)
    if action.mode == "content_shift":
        return _(
            "Finds a row with its key (gate {gate:.2f}) and moves {offset:+d} to row {row}.",
            **values,
        )
    if action.offset:
        return _("Keeps its place (gate {gate:.2f}) and moves {offset:+d} to row {row}.", **values)
    return _("Keeps its place (gate {gate:.2f}) and stays on row {row}.", **values)


def _instruction(action: Action) -> str:
    values = {"verb": VERBS[action.verb], "offset": action.offset}
    if action.mode == "off":
        return _("off")
    if action.mode == "unknown":
        return str(values["verb"])
    if action.mode == "blurry":
        return _("blur, {verb}", **values)
    if action.mode == "content":
        return _("look up, {verb}", **values)
    if action.mode == "content_shift":
        return _("look up, move {offset:+d}, {verb}", **values)
    return _("move {offset:+d}, {verb}", **values) if action.offset else _("stay, {verb}", **values)
