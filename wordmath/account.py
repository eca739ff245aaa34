"""How an answer came about, in a form that the page and the command line can show."""

import math
import re
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import torch

from symbolic import Step
from symbolic.evaluation import explain
from wordmath.proposals import DELETED, NO_STEP
from wordmath.solver import Answer, Solver, rejects
from wordmath.tagger import TAGS


class Mark(NamedTuple):
    tag: str  # number, unit, thing or asked
    start: int
    end: int


@dataclass(frozen=True)
class Quantity:
    written: str
    value: float  # after any repair
    unit: str
    thing: str
    counted: float  # the probability that it must be whole


@dataclass(frozen=True)
class Fact:
    role: str
    quantity: Quantity
    prediction: float


@dataclass(frozen=True)
class Verdict:
    constraint: str
    holds: bool | None  # None where it does not apply
    rejects: bool
    proof: Step


@dataclass(frozen=True)
class Candidate:
    value: float
    estimate: float  # what the same rules make of the predictions
    confidence: float
    working: str  # as in difference(12, 4)
    facts: list[Fact]
    proofs: list[Step]  # one for each step
    verdicts: list[Verdict]

    @property
    def broken(self) -> list[str]:
        return [v.constraint for v in self.verdicts if v.rejects and v.holds is False]


class Account:
    def __init__(self, solver: Solver, answer: Answer) -> None:
        self.solver, self.answer = solver, answer
        self.marks = self._marks()
        self.quantities = [self._quantity(at) for at in range(len(answer.reading.numerals))]
        self.asked = " ".join(self._text(mark) for mark in self.marks if mark.tag == "asked")
        self.counted = float(answer.gist.answer_counted.sigmoid())

    def candidates(self) -> list[Candidate]:
        return [self.candidate(at) for at in range(self.answer.proposals.answers.shape[1])]

    def candidate(self, at: int) -> Candidate:
        proposals, formulas = self.answer.proposals, self.solver.knowledge.formulas
        slots = iter(
            zip(proposals.slots[0, at].tolist(), proposals.predictions[0, at].tolist(), strict=True)
        )
        steps = zip(
            proposals.formulas[0, at].tolist(), proposals.operands[0, at].tolist(), strict=True
        )
        facts, proofs, working = [], [], ""
        for index, operands in steps:
            if index in (NO_STEP, DELETED):
                working = "?" if index == DELETED else working
                break
            formula = formulas[index]
            operands = operands[: len(formula.roles)]
            words = [f"{operand:.10g}" for operand in operands]
            # In a second step, one role takes the first step's result and not a number.
            third = (
                float(self.answer.inputs.values[0, proposals.slots[0, at, 2]]) if working else None
            )
            carried = None if third is None else int(operands[1] != third)
            for place, role in enumerate(formula.roles):
                if place == carried:
                    words[place] = working
                else:
                    number, prediction = next(slots)
                    facts.append(Fact(role, self.quantities[number], prediction))
            proofs.append(formula.proof(*operands))
            working = f"{formula.name}({', '.join(words)})"
        value, confidence = float(proposals.answers[0, at]), float(proposals.confidence[0, at])
        return Candidate(
            value,
            float(proposals.estimates[0, at]),
            confidence,
            working,
            facts,
            proofs,
            self._verdicts(at) if math.isfinite(value) else [],
        )

    def _verdicts(self, at: int) -> list[Verdict]:
        verdicts: dict[str, Verdict] = {}
        shape = self.answer.proposals.slots.shape
        for outcome in self.answer.outcomes:
            applies, violated = (x.expand(shape)[0, at] for x in (outcome.mask, outcome.violated))
            slot = int((applies.int() + violated.int()).argmax())
            holds = not bool(violated.any()) if applies.any() else None
            proof, earlier = outcome.proof, verdicts.get(outcome.proof.constraint)
            if earlier is None or earlier.holds is None or holds is False:
                tree = explain(proof, self.answer.tensors, (0, at, slot))
                verdicts[proof.constraint] = Verdict(proof.constraint, holds, rejects(proof), tree)
        return list(verdicts.values())

    def _marks(self) -> list[Mark]:
        reading, inputs = self.answer.reading, self.answer.inputs
        tagger = self.solver.model.backbone.tagger
        with torch.inference_mode():
            tags = tagger.decode(tagger(self.answer.gist.tokens, inputs.features)[0])
        of_character = [""] * len(reading.text)
        for tag, (start, end) in zip(tags, self.answer.encoding.spans.tolist(), strict=True):
            start, end = reading.in_text(start), min(reading.in_text(end), len(reading.text))
            of_character[start:end] = [TAGS[tag]] * len(of_character[start:end])
        for word in re.finditer("[A-Za-z]+", reading.text):  # its first piece speaks for a word
            of_character[word.start() : word.end()] = [of_character[word.start()]] * len(word[0])
        for at in range(1, len(reading.text) - 1):  # "toy cars" is one thing
            if reading.text[at] == " ":
                of_character[at] = of_character[at - 1] * (
                    of_character[at - 1] == of_character[at + 1]
                )
        for at, numeral in enumerate(reading.numerals):
            of_character[numeral.start : numeral.end] = [f"number {at}"] * (
                numeral.end - numeral.start
            )
        marks, start = [], 0
        for name, run in groupby(of_character):
            end = start + len(list(run))
            marks += [Mark(name.split()[0], start, end)] if name else []
            start = end
        return marks

    def _quantity(self, at: int) -> Quantity:
        reading = self.answer.reading
        numeral = reading.numerals[at]

        def nearest(tag: str) -> str:
            """In the number's own clause, and after it if there is a choice."""
            gaps = {}
            for mark in self.marks:
                between = reading.text[min(mark.end, numeral.end) : max(mark.start, numeral.start)]
                if mark.tag == tag and not any(c.isdigit() or c in ",.;?，。；？" for c in between):
                    gaps[self._text(mark)] = len(between) + 3 * (mark.start < numeral.start)
            return min(gaps, key=gaps.__getitem__, default="")

        return Quantity(
            reading.text[numeral.start : numeral.end],
            float(self.answer.inputs.values[0, at]),
            nearest("unit"),
            nearest("thing"),
            float(self.answer.gist.number_counted[0, at].sigmoid()),
        )

    def _text(self, mark: Mark) -> str:
        return self.answer.reading.text[mark.start : mark.end]


def faults(answer: Answer) -> set[str]:
    """The constraints that the first choice broke, or that a number was repaired for."""
    broken = {
        o.proof.constraint for o in answer.outcomes if o.violated[0, :1].any() and rejects(o.proof)
    }
    return broken | {repair.constraint for repair in answer.repairs}


def is_right(value: float | None, expected: float) -> bool:
    if value is None:
        return math.isnan(expected)
    return math.isclose(value, expected, rel_tol=1e-4, abs_tol=1e-6)
