"""From the rules that conclude `constraint(name, $ok)` to proofs, weights and warnings."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import Any

from pyke.contexts import variable
from pyke.pattern import pattern_literal

from ntm_base.messages import Place, UserError
from symbolic.checks import nearest, unknown_words
from symbolic.derivation import Node, Use, data, guards_of, leaves_in, step, steps
from symbolic.limits import MAX_PROOFS
from symbolic.proofs import Constraint, Proof, Step
from symbolic.prover import Prover
from symbolic.pyke_adapter import Context
from symbolic.syntax import Compute, Goal, Rule
from symbolic.terms import FLAT, Bound, Leaf, Op, Term, as_bounds, is_condition, positive, show
from symbolic.unknowns import not_a_condition, revealed

MAX_WEIGHT = 1e6
NAME, OK = variable("name"), variable("ok")


def prove_constraints(prover: Prover) -> tuple[Constraint, ...]:
    """Every constraint in the order of the text, those with no proof too."""
    knowledge = prover.knowledge
    rules = [rule for rule in knowledge.all_rules if rule.is_constraint]
    proofs: dict[Rule, list[Proof]] = {rule: [] for rule in rules}
    with prover.query():
        count = 0
        for root in dict.fromkeys(map(knowledge.root_of, rules)):
            context = Context(prover.budget)
            goal = Goal(root, "constraint", (NAME, OK), rules[0].place)
            with closing(prover.prove([goal], context)) as ways:
                for (node,) in ways:
                    assert node.use
                    proofs[node.use.rule].append(_proof(node.use, context))
                    if (count := count + 1) > MAX_PROOFS:
                        raise UserError(
                            "the constraints have more than {limit:,} proofs. Look for premises "
                            "with too many combinations.",
                            node.use.rule.place,
                            limit=MAX_PROOFS,
                        )
        found: dict[str, tuple[Place, list[Proof]]] = {}
        for rule in rules:
            if not proofs[rule]:
                found.setdefault(name_of(rule), (rule.place, []))
            for proof in proofs[rule]:
                found.setdefault(proof.constraint, (rule.place, []))[1].append(proof)
        weights, off = _weights(prover), {name for (name,), _ in _settings(prover, "off", 1)}
    return tuple(
        Constraint(name, weights.get(name, 1.0), name not in off, place, tuple(own))
        for name, (place, own) in found.items()
    )


def name_of(rule: Rule) -> str:
    """A constraint rule's name, as far as its text gives it."""
    name = rule.head.args[0] if rule.head and rule.head.args else None
    return _text(name.literal) if isinstance(name, pattern_literal) else rule.name


def check_on(prover: Prover, constraint: Rule, use: Use) -> Proof:
    """A constraint without a body, as it applies to one use of the rule that it speaks of."""
    verdict = constraint.premises[-1]
    assert isinstance(verdict, Compute)
    prover.place = verdict.place
    term = _condition(revealed(prover.value(verdict, use.context)), verdict.place)
    own = Node(
        Compute("check", None, verdict.expression, verdict.place), use.context, guards=(term,)
    )
    name, last = name_of(constraint), step(own, holds=term is not False)
    tree = Step("{}", (name,), constraint.place, (*steps(use.nodes), last), last.holds, term)
    return Proof(
        name, term, guards_of(use.nodes), leaves_in(use.nodes, term), tree, constraint.place
    )


def _proof(use: Use, caller: Context) -> Proof:
    rule = use.rule
    for result in (NAME, OK):
        if not result.is_data(caller):
            raise UserError(
                "this constraint leaves its name or its $ok unbound. "
                "End it with a line such as $ok = $p >= 0.99.",
                rule.place,
            )
    name, last = _text(data(NAME, caller)), (rule.premises or (rule,))[-1].place
    term = _condition(data(OK, caller), last)
    tree = Step("{}", (name,), rule.place, steps(use.nodes), term is not False, term)
    guards = guards_of(use.nodes)
    return Proof(name, term, guards, leaves_in(use.nodes, term, guards), tree, rule.place)


def _condition(value: Any, place: Place) -> Term:
    if not is_condition(value):
        error = not_a_condition(value)
        error.place = place
        raise error
    return value


def _text(name: Any) -> str:
    return name if isinstance(name, str) else show(name)


def _settings(prover: Prover, name: str, arity: int) -> Iterator[tuple[tuple[Any, ...], Place]]:
    """All that the user's facts and rules say of `weight` or `off`, and where."""
    sources = prover.knowledge.sources
    places = {f.args: f.place for source in sources for f in source.facts if f.name == name}
    args, context = (NAME, OK)[:arity], Context(prover.budget)
    goal = Goal(None, name, args, Place(sources[-1].file), short=True)
    with closing(prover.prove([goal], context)) as ways:
        for (node,) in ways:
            values = tuple(data(arg, context) for arg in args)
            place = node.use.rule.place if node.use else goal.place
            yield (_text(values[0]), *values[1:]), places.get(values, place)


def _weights(prover: Prover) -> dict[str, float]:
    weights: dict[str, float] = {}
    constrained = any(rule.is_constraint for rule in prover.knowledge.all_rules)
    for (name, weight), place in _settings(prover, "weight", 2) if constrained else ():
        if not isinstance(weight, int | float) or not 0 <= weight <= MAX_WEIGHT:
            raise UserError(
                "a weight is a number from 0 to {limit:,.0f}, not {weight}.",
                place,
                limit=MAX_WEIGHT,
                weight=show(weight),
            )
        if weights.setdefault(name, float(weight)) != weight:
            raise UserError("{name} has two different weights.", place, name=name)
    return weights


def unsound(constraints: Sequence[Constraint]) -> Iterator[UserError]:
    """Comparisons of a model's trainable values that give no gradient to follow."""
    for constraint in constraints:
        for proof in constraint.proofs:
            for atom in _atoms(positive(proof.term)):
                blunt = atom.op in ("!=", "not")
                if _trains(atom, through_flat=True) and (blunt or not _trains(atom)):
                    yield UserError(
                        "{condition} cannot be differentiated: it does not say which way to move. "
                        "Use a margin, as in abs(X - 0.5) >= 0.1, and do not round.",
                        proof.tree.children[-1].place if proof.tree.children else proof.place,
                        condition=str(atom),
                    )
                    break


def doubts(prover: Prover, constraints: Sequence[Constraint]) -> Iterator[UserError]:
    """What is legal, but most likely not what the writer meant."""
    knowledge = prover.knowledge
    for goal, (name, *args) in list(prover.misses):
        if knowledge.model and (relation := knowledge.model.by_name.get(name)):
            yield from unknown_words(relation, args, knowledge, goal.place)
    yield from _stray_settings(prover, constraints)
    proved = {proof.place for constraint in constraints for proof in constraint.proofs}
    idle = (r for r in knowledge.all_rules if r.is_constraint and r.place not in proved)
    yield from (_never_fires(prover, rule) for rule in islice(idle, 5))
    active = [constraint for constraint in constraints if constraint.on and constraint.weight]
    for constraint in active:
        if knowledge.model and constraint.proofs and not any(p.possible for p in constraint.proofs):
            yield UserError(
                "the constraint {name} never fires: its facts never hold at the same time.",
                constraint.place,
                name=constraint.name,
            )
        elif constraint.proofs and not any(_trains(proof.term) for proof in constraint.proofs):
            yield UserError(
                "the constraint {name} is checked and logged, but cannot train the model: "
                "nothing in it can be differentiated.",
                constraint.place,
                name=constraint.name,
            )
    yield from _opposite_bounds([proof for constraint in active for proof in constraint.proofs])


def _never_fires(prover: Prover, rule: Rule) -> UserError:
    with prover.query():
        prover.failures = failures = []
        with closing(prover.use(rule, None, (NAME, OK), Context(prover.budget))) as uses:
            next(uses, None)
    cause = failures[-1].cause() if failures else Step("{}", (rule.name,), rule.place)
    return UserError(
        "the constraint {name} never fires, because {premise} does not hold.",
        cause.place,
        name=name_of(rule),
        premise=cause.text,
    )


def _stray_settings(prover: Prover, constraints: Sequence[Constraint]) -> Iterator[UserError]:
    names = {constraint.name for constraint in constraints}
    for source in prover.knowledge.sources if names else ():
        for fact in source.facts:
            wanted = {"weight": 2, "off": 1}.get(fact.name)
            if wanted and fact.args and len(fact.args) != wanted and _text(fact.args[0]) in names:
                yield UserError("write weight(name, number), or off(name).", fact.place)
            elif len(fact.args) == wanted and _text(fact.args[0]) not in names:
                yield UserError(
                    "there is no constraint {name}. Did you mean {nearest}?",
                    fact.place,
                    name=_text(fact.args[0]),
                    nearest=nearest(_text(fact.args[0]), names, cutoff=0),
                )


def _opposite_bounds(proofs: Sequence[Proof]) -> Iterator[UserError]:
    tightest: dict[tuple[Any, ...], tuple[Bound, Proof]] = {}
    for proof in proofs:
        for bound in as_bounds(positive(proof.term)) or ():
            key = (bound.leaf, frozenset(proof.masks), frozenset(proof.guards))
            other, first = tightest.get((*key, not bound.lower), (None, proof))
            if other and _exclude(*sorted((bound, other), key=lambda side: not side.lower)):
                yield UserError(
                    "opposite bounds: {name} asks for {bound}, but {other} (line {line}) asks for "
                    "{opposite}. Both cannot hold.",
                    proof.place,
                    name=proof.constraint,
                    bound=str(Op(bound.op, (bound.leaf, bound.limit))),
                    other=first.constraint,
                    line=first.place.line,
                    opposite=str(Op(other.op, (other.leaf, other.limit))),
                )
            best, _ = tightest.get((*key, bound.lower), (bound, proof))
            if best.limit == bound.limit or (bound.limit > best.limit) == bound.lower:
                tightest[*key, bound.lower] = bound, proof


def _exclude(lower: Bound, upper: Bound) -> bool:
    touching = lower.limit == upper.limit and (lower.op, upper.op) != (">=", "<=")
    return lower.limit > upper.limit or touching


def _atoms(condition: Term) -> Iterator[Op]:
    if isinstance(condition, Op) and condition.op in ("and", "or", "if"):
        for part in condition.args[condition.op == "if" :]:
            yield from _atoms(part)
    elif isinstance(condition, Op):
        yield condition


def _trains(term: Term, through_flat: bool = False) -> bool:
    """Whether a gradient can reach the model through the term."""
    if isinstance(term, Op):
        parts = term.args[term.op == "if" and not through_flat :]
        return (through_flat or term.op not in FLAT) and any(
            _trains(p, through_flat) for p in parts
        )
    return isinstance(term, Leaf) and term.differentiable
