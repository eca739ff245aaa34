"""Solving one problem: the network proposes, the rules compute, and the constraints reject."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from ntm_base.messages import Message, UserError
from symbolic import Proof, RuleSet
from symbolic.evaluation import Outcome, evaluate
from wordmath import cues
from wordmath.backbone import Gist, is_whole
from wordmath.encoder import Encoder
from wordmath.inputs import Inputs
from wordmath.knowledge import CONTINUOUS, knowledge_of, sources
from wordmath.model import Model
from wordmath.pretrained import Encoding, Progress
from wordmath.problems import Problem
from wordmath.proposals import DELETED, NO_STEP, Proposals, Scored, as_tensors, propose, undefined
from wordmath.reading import Reading, read

POOLED = 48  # the likeliest candidates, whose probabilities are added up by answer
JUDGED = 6  # the likeliest answers, which meet the constraints
NEGLIGIBLE = 1e-4  # an answer less likely is not proposed, whatever the constraints allow
CUED = (0.6, 0.999)  # the belief given to cue words that explain some numbers, or all of them
ROUNDING = {"nearest": lambda x: (x + 0.5).floor(), "floor": torch.floor, "ceil": torch.ceil}
CHUNK = 256  # problems of a file that are encoded at once


class Repair(NamedTuple):
    number: int  # which of the text's
    before: float
    after: float
    constraint: str


@dataclass(frozen=True)
class Answer:
    """The result, and all that `wordmath.account` needs to say how it came about."""

    value: float | None
    confidence: float
    error_flag: bool  # a number was repaired, or the first choice rejected, or there is no answer
    reason: Message | None  # why the flag is up
    reading: Reading
    encoding: Encoding
    inputs: Inputs  # with the repaired values
    gist: Gist
    repairs: Sequence[Repair]
    proposals: Proposals
    tensors: Mapping[str, Tensor]
    outcomes: Sequence[Outcome]
    chosen: int | None  # among the proposals

    def to_json(self) -> dict[str, Any]:
        return {
            "answer": self.value,
            "confidence": round(self.confidence, 4),
            "error_flag": self.error_flag,
            "message": str(self.reason) if self.reason else None,
        }


def failure(error: UserError) -> dict[str, Any]:
    """What stands for a row that could not be solved."""
    return {"answer": None, "confidence": 0.0, "error_flag": True, "message": str(error)}


class Solver:
    def __init__(
        self, model: Model, rule_set: RuleSet, encoder: Encoder, rounding: str = "nearest"
    ) -> None:
        self.model, self.encoder, self.rounding = model, encoder, rounding
        self.knowledge = knowledge_of(rule_set)
        self.rules = self.knowledge.matching(model.card.rules)

    def solve(self, text: str, continuous: bool = False) -> Answer:
        """With `continuous`, the network's predictions are worked out too, to be shown."""
        reading = read(text)
        return self.answer(reading, self.encoder.encode([reading.wording])[0], continuous)

    def solve_all(
        self, problems: Sequence[Problem], progress: Progress | None = None
    ) -> Iterator[Answer | UserError]:
        """An answer or an error for each problem, in order."""
        for start in range(0, len(problems), CHUNK):
            readings = [_read_row(problem) for problem in problems[start : start + CHUNK]]
            wordings = [r.wording for r in readings if isinstance(r, Reading)]
            encodings = iter(self.encoder.encode(wordings))
            for reading in readings:
                yield (
                    self.answer(reading, next(encodings))
                    if isinstance(reading, Reading)
                    else reading
                )
            if progress:
                progress(start + len(readings), len(problems))

    @torch.inference_mode()
    def answer(self, reading: Reading, encoding: Encoding, continuous: bool = False) -> Answer:
        if encoding.vectors.shape[1] != self.model.card.encoder_width:
            raise UserError(
                "this solver was trained on the encoder {model}, and another was given.",
                model=self.encoder.model_for(reading.wording),
            )
        inputs = Inputs.stack([Inputs.of(reading, encoding)])
        gist = self.model.backbone.eval()(inputs)
        values, repairs = self.repair(inputs.values, gist)
        scored = self.model.score(
            gist, values, inputs.present, [r or undefined for r in self.rules]
        )
        proposals = self.propose(reading, scored, continuous)
        tensors, outcomes, broken = self.judge(proposals, values, gist)

        answers, confidences = proposals.answers[0].tolist(), proposals.confidence[0].tolist()
        reason = self._impossible(reading, proposals)
        passing = [at for at, x in enumerate(answers) if not broken[at] and math.isfinite(x)]
        chosen = passing[0] if passing and not reason else None
        if chosen != 0 and not reason:
            first = {"value": f"{answers[0]:.6g}", "name": ", ".join(dict.fromkeys(broken[0]))}
            if chosen is None:
                reason = Message(
                    "No answer is believable. The first choice, {value}, breaks {name}.", **first
                )
            else:
                reason = Message(
                    "The first choice, {value}, breaks {name}, so the next that passes was taken.",
                    **first,
                )
        repairs = [r for r in repairs if r.number in proposals.slots[0, chosen or 0].tolist()]
        if repairs and not reason:
            reason = Message(
                "{before:g} was repaired to {after:g}, because it breaks {constraint}.",
                **repairs[0]._asdict(),
            )
        return Answer(
            None if chosen is None else tidy(answers[chosen]),
            0.0 if chosen is None else min(1.0, confidences[chosen]),
            reason is not None,
            reason,
            reading,
            encoding,
            replace(inputs, values=values),
            gist,
            repairs,
            proposals,
            tensors,
            outcomes,
            chosen,
        )

    def repair(self, values: Tensor, gist: Gist) -> tuple[Tensor, list[Repair]]:
        """Round each number that breaks a constraint on facts, where rounding mends it."""
        repairs: list[Repair] = []
        if is_whole(values).all():
            return values, repairs
        rounded = ROUNDING[self.rounding](values)
        both = {
            "fact": torch.stack([values, rounded]),  # [as written or rounded, 1, number]
            "fact_counted": gist.number_counted.sigmoid().expand(2, 1, -1),
            "filled": torch.ones(2, *values.shape, dtype=torch.bool),
        }
        values = values.clone()
        for _, proof in self.knowledge.proofs:
            if sources(proof) <= both.keys() and proof.leaves:
                before, after = evaluate(proof, both).violated[:, 0]
                for at in (before & ~after & (values != rounded)[0]).nonzero()[:, 0].tolist():
                    repairs.append(
                        Repair(at, float(values[0, at]), float(rounded[0, at]), proof.constraint)
                    )
                    values[0, at] = rounded[0, at]
        return values, repairs

    def propose(self, reading: Reading, scored: Scored, continuous: bool) -> Proposals:
        """What cue words suggest, then the network's likeliest answers."""
        top = scored.scores[0].topk(min(POOLED, scored.scores.shape[1]))
        pooled: dict[str, tuple[int, float]] = {}
        for at, value, probability in zip(
            top.indices.tolist(),
            scored.answers[0, top.indices].tolist(),
            top.values.exp().tolist(),
            strict=True,
        ):
            best, so_far = pooled.get(key := f"{value + 0.0:.9g}", (at, 0.0))
            pooled[key] = best, so_far + probability
        ranked = sorted(pooled.values(), key=lambda pair: -pair[1])[:JUDGED]
        ranked[1:] = [pair for pair in ranked[1:] if pair[1] >= NEGLIGIBLE]
        chosen, confidence = (torch.tensor([column]) for column in zip(*ranked, strict=True))
        proposals = propose(scored, chosen, self.rules, self.knowledge, continuous)
        bindings = cues.bind(reading, self.knowledge)[:JUDGED]
        if not bindings:
            return proposals._replace(confidence=confidence)
        belief = CUED[len(bindings[0].numbers) == len(reading.numerals)]
        parts = [self._cued(binding, scored.values[0], belief) for binding in bindings]
        parts.append(proposals._replace(confidence=confidence * (1 - belief)))
        return Proposals(*(torch.cat(field, 1) for field in zip(*parts, strict=True)))

    def _cued(self, binding: cues.Binding, values: Tensor, belief: float) -> Proposals:
        spare = (0, self.knowledge.slots - len(binding.numbers))
        facts = values[list(binding.numbers)]
        answer, padded = binding.formula(*facts), pad(facts, spare)
        fields = (
            torch.tensor([self.knowledge.formulas.index(binding.formula), NO_STEP]),
            torch.stack([padded, padded]),
            pad(torch.tensor(binding.numbers), spare, value=-1),
            answer,
            torch.tensor(belief),
            torch.tensor(1.0),
            padded,
            answer,
        )
        return Proposals(*(field[None, None] for field in fields))

    def judge(
        self, proposals: Proposals, values: Tensor, gist: Gist
    ) -> tuple[Mapping[str, Tensor], list[Outcome], list[list[str]]]:
        """The tensors, each proof's outcome, and for each candidate the constraints it breaks."""
        knowledge = self.knowledge
        tensors = as_tensors(proposals, values, gist, knowledge, knowledge.sources)
        outcomes = [evaluate(proof, tensors) for _, proof in knowledge.proofs]
        broken: list[list[str]] = [[] for _ in range(proposals.answers.shape[1])]
        for outcome in outcomes:
            if rejects(outcome.proof):
                violated = outcome.violated.expand(proposals.slots.shape)[0].any(-1)
                for names, breaks in zip(broken, violated.tolist(), strict=True):
                    names += [outcome.proof.constraint] * breaks
        return tensors, outcomes, broken

    def _impossible(self, reading: Reading, proposals: Proposals) -> Message | None:
        """Why the first choice has no value. A second choice would then answer another problem."""
        formulas = proposals.formulas[0, 0].tolist()
        if DELETED in formulas:
            names = zip(self.model.card.rules, self.rules, strict=True)
            missing = ", ".join(name for name, rule in names if rule is None)
            return Message(
                "This problem needs a rule that the rule set lacks: {name}.", name=missing
            )
        if len(reading.numerals) < 2 and self.knowledge.formulas[formulas[0]] in self.rules:
            return Message("The problem gives only one number, and at least two are needed.")
        if not proposals.answers[0, 0].isfinite():
            return Message(
                "The problem calls for a division by zero, or a value that is undefined."
            )
        return None


def rejects(proof: Proof) -> bool:
    """A continuous value is never exactly right, so a constraint on one only trains."""
    return not sources(proof) & CONTINUOUS


def tidy(value: float) -> float:
    """8 for 8.0, and 0.3 for 0.1 + 0.2."""
    value = float(f"{value:.15g}" if abs(value) > 1e9 else f"{value:.12g}")
    return int(value) if value.is_integer() else value


def _read_row(problem: Problem) -> Reading | UserError:
    try:
        return problem.error or read(problem.text)
    except UserError as error:
        error.place = problem.place
        return error
