"""The steps at which to stop, and those at which a rule is broken.

A breakpoint is `wrong`, `broken`, `broken(NAME)`, `read(ROW)`, `written(ROW)`, or else a condition
in the rule language.
"""

import re
from functools import cached_property, lru_cache

import numpy as np
from torch import Tensor

from ntm import Episode, Machine, MachineConfig, Task, Trace
from ntm_base.messages import UserError, _
from ntm_lab.rules.guide import Guide, tensors_of
from symbolic import RuleSet
from viz.player import Mark
from viz.reading.actions import TOUCHED
from viz.recording import Array, Recording

BUILT_IN = re.compile(r"(wrong|broken)|(broken)\((.+)\)|(read|written)\((\d{1,9})\)")
NO_RULES = RuleSet()
_guide = lru_cache(maxsize=32)(Guide)


def split_breakpoints(text: str) -> list[str]:
    return [part.strip() for part in text.split(";") if part.strip()]


def constraint_names(rule_set: RuleSet, config: MachineConfig, task: Task) -> list[str]:
    constraints = _guide(rule_set, config, task).constraints
    return list(dict.fromkeys(c.name for c in constraints if c.on and c.proofs))


class Watch:
    """Looks at one run with one rule set."""

    def __init__(
        self,
        machine: Machine,
        task: Task,
        episode: Episode,
        recording: Recording,
        rule_set: RuleSet = NO_RULES,
    ) -> None:
        self.machine, self.task, self.episode = machine, task, episode
        self.recording, self.rule_set = recording, rule_set

    @cached_property
    def broken(self) -> dict[str, Array]:
        """For each constraint that is on, the steps that violate it."""
        found: dict[str, Array] = {}
        if self.rule_set != NO_RULES:
            for outcome in self._guide.outcomes(self.episode, self._tensors):
                name = outcome.proof.constraint
                found[name] = found.get(name, False) | self._by_step(outcome.violated)
        return found

    def mark(self, text: str) -> Mark:
        label, holds = self._test(text)
        return Mark(label, np.flatnonzero(holds).tolist())

    def _test(self, text: str) -> tuple[str, Array]:
        found, recording = BUILT_IN.fullmatch(text), self.recording
        if not found:
            verdict = self._guide.condition(text).verdict(self.episode, self._tensors)
            return text, self._by_step(verdict)
        if found[1] == "wrong":
            assert recording.wrong is not None
            return _("a wrong bit"), recording.wrong.sum(1) > 0
        if found[1]:
            return _("a broken rule"), sum(self.broken.values(), np.zeros(recording.steps)) > 0
        if name := found[3]:
            if name not in self.broken:
                raise UserError("the rule set in use has no constraint {name}.", name=name)
            return _("{name} is broken", name=name), self.broken[name]
        return self._touches(found[4] == "read", int(found[5]))

    def _touches(self, reading: bool, row: int) -> tuple[str, Array]:
        recording = self.recording
        if row >= recording.rows:
            raise UserError(
                "memory has {rows} rows, so no row {row}.", rows=recording.rows, row=row
            )
        heads = recording.heads_of("read" if reading else "write")
        weights = np.max([recording[f"{head}.weighting"][:, row] for head in heads], 0)
        label = _("row {row} is read", row=row) if reading else _("row {row} is written", row=row)
        return label, weights >= TOUCHED

    def _by_step(self, verdict: Tensor) -> Array:
        return np.broadcast_to(verdict.numpy(), (1, self.recording.steps))[0]

    @property
    def _guide(self) -> Guide:
        return _guide(self.rule_set, self.machine.config, self.task)

    @cached_property
    def _tensors(self) -> dict[str, Tensor]:
        batched = (
            {name: array[None] for name, array in arrays.items()}
            for arrays in (self.recording.arrays, self.recording.initial)
        )
        return tensors_of(Trace(*batched), self.machine.config)
