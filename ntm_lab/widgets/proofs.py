"""A proof as a tree: each premise with its values, whether it holds, and where it is written."""

from collections.abc import Iterator

from ntm_base.messages import _
from ntm_lab.widgets.panel import Node, element
from symbolic import Step

MAX_DEPTH = 12
MAX_STEPS = 150


def proof_node(step: Step) -> Node:
    return element("ul", _branch(step, MAX_DEPTH, iter(range(MAX_STEPS))))


def _branch(step: Step, depth: int, room: Iterator[int]) -> Node:
    """`room` is shared by the whole tree, and each step drawn takes one from it."""
    shown = zip(step.children if depth else (), room, strict=False)
    premises = [_branch(child, depth - 1, room) for child, _number in shown]
    if hidden := len(step.children) - len(premises):
        premises.append(element("li.quiet", _("{n} more premises are not shown.", n=hidden)))
    fails = not step.holds
    mark = element("span.bad", "✗") if fails else element("span.good", "✓")
    if step.condition is not None:
        mark = element("span.quiet", "?", title=_("This depends on the model's values."))
    return element(
        "li",
        mark,
        element("code.bad" if fails else "code", step.text),
        element("span.quiet", str(step.place)) if step.place else None,
        element("ul", *premises) if premises else None,
    )
