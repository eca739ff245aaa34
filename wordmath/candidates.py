"""Every way to apply one or two rules to a problem's numbers, in one fixed order.

A candidate is a first step, `rule(left, right)`, and perhaps a second, in which the rule `outer`
takes that result and a third number. Nothing here knows what a rule computes.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache

import torch
from torch import Tensor

RULE, LEFT, RIGHT, THIRD, SIDE, OUTER = range(6)  # SIDE is 1 where the third number comes first
SLOTS = [LEFT, RIGHT, THIRD]
Arithmetic = Sequence[Callable[[Tensor, Tensor], Tensor]]  # a function for each rule


@lru_cache(maxsize=32)
def layout(rules: int, numbers: int) -> Tensor:
    """[candidate, 6]: those of one step, with −1 for what they lack, then those of two."""
    sizes = [torch.arange(size) for size in (rules, numbers, numbers, numbers, 2, rules)]
    one = torch.nn.functional.pad(torch.cartesian_prod(*sizes[:3]), (0, 3), value=-1)
    return torch.cat([one, torch.cartesian_prod(*sizes)])


def results(arithmetic: Arithmetic, values: Tensor) -> tuple[Tensor, Tensor]:
    """The first steps' results [problem, step], and all answers [problem, candidate]."""
    left, right = torch.broadcast_tensors(values[:, :, None], values[:, None, :])
    first = torch.stack([rule(left, right) for rule in arithmetic], 1).flatten(1)
    pair = torch.stack(torch.broadcast_tensors(first[:, :, None], values[:, None, :]), -1)
    swapped = pair.flip(-1)  # [problem, step, third, side]
    second = torch.stack([rule(pair, swapped) for rule in arithmetic], -1)
    return first, torch.cat([first, second.flatten(1)], 1)


def agree(one: Tensor, other: Tensor) -> Tensor:
    return torch.isclose(one, other, rtol=1e-6, atol=1e-9)


def attention(table: Tensor, scores: Tensor, answers: Tensor, chosen: Tensor) -> Tensor:
    """For each chosen candidate, a weighting over the numbers for each of its slots.

    It is the network's belief about that slot, given the candidate's rules. Other routes to the
    same answer are left out, or b + a would blur the slots of a + b.
    Returns [problem, chosen, slot, number].
    """
    shape = table[:, [RULE, SIDE, OUTER]]
    alike = (shape[chosen][:, :, None] == shape).all(-1)  # [problem, chosen, candidate]
    alike &= ~agree(answers[:, None], answers.gather(1, chosen)[..., None])
    alike.scatter_(2, chosen[..., None], True)
    belief = torch.where(alike, scores[:, None], -torch.inf).softmax(-1)
    takes = table[:, SLOTS, None] == torch.arange(int(table[-1, LEFT]) + 1)
    return torch.einsum("pkc,csn->pksn", belief, takes.float())
