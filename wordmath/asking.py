"""Asking a rule directly, forward or backward, with facts given by hand and no network."""

from dataclasses import dataclass

from symbolic import Program, RuleSet, Step
from symbolic.terms import show

MAX_REPLIES = 10
TRUCK = RuleSet(
    "total(12)\ncar(4)\n",
    "truck(X) :- total(Y), car(Z), X is Y-Z\nconstraint integer(X)\nconstraint X >= 0\n",
)


@dataclass(frozen=True)
class Reply:
    text: str  # as in X = 8; empty where the goal fails
    proof: Step | None
    verdicts: list[tuple[str, bool]]  # of the constraints on the rules that were used


def ask(rule_set: RuleSet, goal: str) -> list[Reply]:
    """The goal's solutions. If it has none, what the rules run backward make of it."""
    program = Program(rule_set, strict=False)
    solutions = program.solve(goal, MAX_REPLIES) or program.solve_backward(goal)[:MAX_REPLIES]
    return [
        Reply(
            ", ".join(f"{name} = {show(x)}" for name, x in solution.bindings.items()) or "✓",
            solution.tree,
            [(check.constraint, bool(check.term)) for check in solution.checks],
        )
        for solution in solutions
    ] or [Reply("", program.failure(goal), [])]
