"""What proving gives: solutions, constraints, and the tree of steps behind each."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ntm_base.messages import Place
from symbolic.terms import Leaf, Mask, Op, Term, operand


@dataclass(frozen=True)
class Step:
    """A premise with its values put in, and under it the premises that proved it."""

    form: str  # with {} for each value
    values: tuple[Any, ...]
    place: Place
    children: tuple["Step", ...] = ()
    holds: bool = True
    condition: Term | None = None  # what decides `holds`, where that depends on the model

    @property
    def text(self) -> str:
        return self.form.format(*map(operand, self.values))

    def at(self, value_of: Callable[[Leaf | Op], float | bool]) -> "Step":
        """The tree at one position of one batch, with a number in place of each term."""

        def fill(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(fill, value))
            return value_of(value) if isinstance(value, Leaf | Op) else value

        return replace(
            self,
            values=fill(self.values),
            children=tuple(child.at(value_of) for child in self.children),
            holds=self.holds if self.condition is None else bool(fill(self.condition)),
            condition=None,
        )

    @cached_property
    def progress(self) -> int:
        """How many steps of this tree hold."""
        return self.holds + sum(child.progress for child in self.children)

    def walk(self, depth: int = 0) -> Iterator[tuple[int, "Step"]]:
        """This step and all under it, each with its depth."""
        yield depth, self
        for child in self.children:
            yield from child.walk(depth + 1)

    def lines(self) -> str:
        return "\n".join(
            f"{'  ' * depth}{step.text}{'' if step.holds else '  ✗'}" for depth, step in self.walk()
        )

    def cause(self) -> "Step":
        """The premise at the root of a failure, in the attempt that got furthest."""
        failed = [child for child in self.children if not child.holds]
        if not failed:
            return self
        return max(failed, key=lambda child: child.progress).cause()


@dataclass(frozen=True, eq=False)
class Proof:
    """`term` should hold wherever the guards hold and the masks of all the leaves do."""

    constraint: str
    term: Term
    guards: tuple[Term, ...]
    leaves: tuple[Leaf, ...]  # all that the proof used, the term's own first
    tree: Step
    place: Place

    @property
    def masks(self) -> tuple[Mask, ...]:
        return tuple(dict.fromkeys(mask for leaf in self.leaves for mask in leaf.masks))

    @property
    def possible(self) -> bool:
        """False if its masks ask two values of one tensor, as two phases do."""
        return len(dict(self.masks)) == len(self.masks)

    @property
    def labels(self) -> dict[str, Any]:
        """What it speaks of: for each parameter of its facts, the first leaf's argument."""
        return {name: value for leaf in self.leaves[::-1] for name, value in leaf.labels.items()}


@dataclass(frozen=True, eq=False)
class Constraint:
    name: str
    weight: float
    on: bool  # False under the fact off(name)
    place: Place
    proofs: tuple[Proof, ...]


@dataclass(frozen=True, eq=False)
class Solution:
    bindings: Mapping[str, Any]  # a value or a term for each variable of the goal
    guards: tuple[Term, ...]
    leaves: tuple[Leaf, ...]
    tree: Step
    rules: tuple[str, ...] = ()  # the names of those that it used, outermost first
    checks: tuple[Proof, ...] = ()  # the constraints without a body that speak of those rules
