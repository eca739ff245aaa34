"""Two ways to ask for whole numbers, each a rule that the engine turns into a loss."""

from functools import cache
from typing import NamedTuple

import torch

from symbolic import Constraint, Leaf, Model, Program, Relation, RuleSet
from symbolic.loss import Loss

WEIGHT = 0.3  # λ
RULES = """\
trucks(X) :- guess(total, Y), guess(cars, Z), X is Y - Z.
constraint on_the_answer: integer(X) :- trucks(X).
constraint on_each_guess: integer(N) :- guess(Role, N).
"""


class Penalty(NamedTuple):
    constraint: str
    loss: float  # with λ
    by_total: float  # its gradient
    by_cars: float


def penalties(total: float, cars: float) -> list[Penalty]:
    guesses = {
        role: torch.tensor([value], dtype=torch.float64, requires_grad=True)
        for role, value in (("total", total), ("cars", cars))
    }
    found = []
    for constraint in _constraints():
        loss = WEIGHT * Loss([constraint])(guesses)
        gradients = torch.autograd.grad(loss, list(guesses.values()))
        found.append(Penalty(constraint.name, loss.item(), *map(float, gradients)))
    return found


@cache
def _constraints() -> tuple[Constraint, ...]:
    rows = [(role, Leaf(role)) for role in ("total", "cars")]
    network = Model("network", [Relation("guess", ("role", "value"), "", rows)])
    return Program(RuleSet("", RULES), network).constraints
