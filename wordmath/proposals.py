"""The likeliest candidates, spelt out as facts for the constraints to judge."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from wordmath import candidates
from wordmath.backbone import Gist
from wordmath.candidates import LEFT, OUTER, RIGHT, RULE, SIDE, SLOTS
from wordmath.knowledge import Formula, Knowledge

NO_STEP, DELETED = -1, -2  # in place of a formula's number


class Proposals(NamedTuple):
    """Each field begins with the axes [problem, candidate]."""

    formulas: Tensor  # [step]: places in `Knowledge.formulas`
    operands: Tensor  # [step, role]
    slots: Tensor  # [slot]: which of the text's numbers; −1 where there is none
    answers: Tensor
    confidence: Tensor
    solvable: Tensor
    predictions: Tensor  # [slot]
    estimates: Tensor


class Scored(NamedTuple):
    """Every candidate of a batch."""

    values: Tensor  # [problem, number]
    first: Tensor  # [problem, first step]
    answers: Tensor  # [problem, candidate]
    scores: Tensor  # [problem, candidate]: log probabilities
    none: Tensor  # [problem]: the log probability that no candidate is right


def undefined(left: Tensor, right: Tensor) -> Tensor:
    """Stands in for a rule that has been deleted."""
    return torch.full_like(left, torch.nan)


def propose(
    scored: Scored,
    chosen: Tensor,
    rules: Sequence[Formula | None],
    knowledge: Knowledge,
    continuous: bool,
) -> Proposals:
    """Spell out the `chosen` candidates. Predictions cost time, so only if `continuous`."""
    count = scored.values.shape[1]
    table = candidates.layout(len(rules), count)
    rows = table[chosen]  # [problem, candidate, 6]
    slots, swapped = rows[..., SLOTS], rows[..., SIDE, None] == 1
    facts = of_slots(scored.values, slots)
    first = scored.first.gather(
        1, (rows[..., RULE] * count + rows[..., LEFT]) * count + rows[..., RIGHT]
    )
    second = torch.stack([first, facts[..., 2]], -1)
    operands = torch.stack([facts[..., :2], torch.where(swapped, second.flip(-1), second)], 2)
    numbering = [knowledge.formulas.index(rule) if rule else DELETED for rule in rules]
    answers = scored.answers.gather(1, chosen)
    predictions, estimates = facts, answers
    if continuous:
        weights = candidates.attention(table, scored.scores, scored.answers, chosen)
        predictions = (weights.double() @ scored.values[:, None, :, None])[..., 0]
        estimates = _estimates(rows, predictions, rules)
    spare = knowledge.slots - len(SLOTS)
    return Proposals(
        torch.tensor([*numbering, NO_STEP])[rows[..., [RULE, OUTER]]],
        pad(operands, (0, knowledge.slots - 2)),
        pad(slots, (0, spare), value=-1),
        answers,
        scored.scores.gather(1, chosen).exp(),
        (1 - scored.none.detach().exp())[:, None].expand(chosen.shape),
        pad(predictions, (0, spare)),
        estimates,
    )


def _estimates(rows: Tensor, predictions: Tensor, rules: Sequence[Formula | None]) -> Tensor:
    """The candidates' own rules, applied to the predictions."""

    def apply(column: int, left: Tensor, right: Tensor, otherwise: Tensor) -> Tensor:
        for at, rule in enumerate(rules):
            uses = rows[..., column] == at  # elsewhere it sees 1, or a gradient could be NaN
            value = (rule or undefined)(left.where(uses, 1.0), right.where(uses, 1.0))
            otherwise = value.where(uses, otherwise)
        return otherwise

    left, right, third = predictions.unbind(-1)
    first, swapped = apply(RULE, left, right, left), rows[..., SIDE] == 1
    return apply(OUTER, third.where(swapped, first), first.where(swapped, third), first)


def of_slots(numbers: Tensor, slots: Tensor) -> Tensor:
    return numbers.gather(1, slots.clamp_min(0).flatten(1)).view_as(slots)


def as_tensors(
    proposals: Proposals, values: Tensor, gist: Gist, knowledge: Knowledge, wanted: set[str]
) -> Mapping[str, Tensor]:
    """What `knowledge.PROBLEM` and the roles stand for. A role's first slots are the two steps."""
    slots = proposals.slots
    tensors = {
        "answer": proposals.answers.nan_to_num()[..., None],  # leaves must be finite
        "estimate": proposals.estimates.nan_to_num()[..., None],
        "confidence": proposals.confidence[..., None],
        "solvable": proposals.solvable[..., None],
        "counted": gist.answer_counted.detach().sigmoid()[:, None, None],
        "prediction": proposals.predictions,
        "fact": of_slots(values, slots),
        "fact_counted": of_slots(gist.number_counted.detach().sigmoid(), slots),
        "filled": slots >= 0,
    }
    formulas = pad(proposals.formulas, (0, knowledge.slots - 2), value=NO_STEP)
    operands = pad(proposals.operands.nan_to_num(), (0, 0, 0, knowledge.slots - 2))
    for at, formula in enumerate(knowledge.formulas):
        for place, role in enumerate(formula.roles):
            if f"role.{role}" in wanted:
                uses, value = formulas == at, operands[..., place]
                if f"has.{role}" in tensors:
                    value = value.where(uses, tensors[f"role.{role}"])
                    uses = uses | tensors[f"has.{role}"]
                tensors[f"role.{role}"], tensors[f"has.{role}"] = value, uses
    return {name: tensor.expand(slots.shape) for name, tensor in tensors.items()}
