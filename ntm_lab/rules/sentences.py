"""Constraints as sentences, and sentences as constraints. One table serves both ways."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from ntm import MachineConfig, Task
from ntm_base.messages import Message, _
from ntm_lab.rules.facts import machine_model
from symbolic import Constraint, Leaf, Op, Proof
from symbolic.terms import positive

Naming = Callable[[str], str]  # from a head's name to the words for it
MAX_SENTENCES = 4
MAX_PROOFS = 400
SIGNS = {">=": "≥", "<=": "≤", ">": ">", "<": "<"}
PHASES = {
    "input": Message("input"),
    "delimiter": Message("the delimiter"),
    "output": Message("output"),
    "separator": Message("a separator"),
    "query": Message("the query"),
}


@dataclass(frozen=True)
class Claim:
    """Something that a head does: a bound on one of its facts."""

    fact: str
    comparison: str
    bound: float
    words: Message
    argument: int | str | None = None  # the fact's own: an offset, or the name of a row

    def __str__(self) -> str:
        return _(self.words.template, argument=self.argument)


MOVES = Claim("shift", ">=", 0.99, Message("moves {argument:+d}"))
ON_ROW = Claim("on_row", ">=", 0.9, Message("is on the row called {argument}"))
CLAIMS = (
    Claim("shift", ">=", 0.99, Message("does not move"), argument=0),
    Claim("gate", "<=", 0.01, Message("addresses by location")),
    Claim("gate", ">=", 0.99, Message("addresses by content")),
    Claim("focus", ">=", 0.9, Message("focuses on one row")),
    Claim("focus", "<=", 0.5, Message("spreads over several rows")),
    Claim("on_due_row", ">=", 0.9, Message("is on the item now due")),
    Claim("erase", ">=", 0.99, Message("erases its row")),
    Claim("erase", "<=", 0.01, Message("erases nothing")),
    Claim("overwrite", "<=", 0.01, Message("avoids rows already written")),
    Claim("strength", ">=", 5, Message("has a strong key")),
    Claim("strength", "<=", 1, Message("has a weak key")),
    Claim("sharpness", ">=", 3, Message("sharpens strongly")),
    Claim("sharpness", "<=", 1.5, Message("hardly sharpens")),
)


def claims_for(head: str, config: MachineConfig, task: Task) -> list[Claim]:
    """All that can be asked of this head."""
    offsets = sorted(filter(None, config.offsets), key=lambda offset: (abs(offset), -offset))
    relations = machine_model(config, task).relations
    facts = {r.name for r in relations if any(row[0] == head for row in r.rows)}
    claims = [
        *(replace(MOVES, argument=offset) for offset in offsets),
        *CLAIMS,
        *(replace(ON_ROW, argument=name) for name in task.rows),
    ]
    return [claim for claim in claims if claim.fact in facts]


def constraint_line(head: str, phase: str | None, claim: Claim, taken: Collection[str] = ()) -> str:
    """The claim in the short form, under a name that is not taken. No phase means all."""
    stem = "_".join(filter(None, (head, phase, claim.fact)))
    name = next(n for i in count(1) if (n := stem if i == 1 else f"{stem}{i}") not in taken)
    argument = "" if claim.argument is None else f"{claim.argument}, "
    body = f"{claim.fact}({head}, {phase or 'Phase'}, {argument}X)"
    return f"constraint {name}: X {claim.comparison} {claim.bound:g} :-\n    {body}."


def head_words(head: str, config: MachineConfig) -> str:
    if head == "read0" and config.read_heads == 1:
        return _("the read head")
    return _("the write head") if head == "write0" and config.write_heads == 1 else head


def phase_words(phase: str) -> str:
    return str(PHASES.get(phase, phase))


def sentence(constraint: Constraint, config: MachineConfig, task: Task) -> str:
    """The constraint in plain words. Proofs that differ only in phase or head share a sentence."""
    proofs = constraint.proofs[:MAX_PROOFS]
    if not proofs:
        return _("This constraint never applies.")
    cases = [
        (_statement(p, lambda _head: _("each head")), p.labels.get("phase", "")) for p in proofs
    ]
    heads: dict[tuple[str, str], set[str]] = {}
    for case, proof in zip(cases, proofs, strict=True):
        if len(named := {leaf.labels.get("head") for leaf in proof.leaves}) == 1:
            heads.setdefault(case, set()).update(map(str, named))
    phases: dict[str, list[str]] = {}
    for (of_all, phase), proof in zip(cases, proofs, strict=True):
        every = heads.get((of_all, phase)) == set(config.heads)
        text = of_all if every else _statement(proof, partial(head_words, config=config))
        phases.setdefault(text, []).append(phase)
    sentences = [_during(during, text, task) for text, during in phases.items()]
    if len(sentences) > MAX_SENTENCES or len(constraint.proofs) > MAX_PROOFS:
        sentences[MAX_SENTENCES - 1 :] = [_("({n} cases in all.)", n=len(constraint.proofs))]
    return " ".join(sentences)


def _during(phases: Sequence[str], statement: str, task: Task) -> str:
    if "" in phases or set(phases) >= set(task.phases):
        return _("At every step, {statement}.", statement=statement)
    listed, *others = map(phase_words, dict.fromkeys(phases))
    for other in others:  # Chinese joins nouns with another word than clauses
        listed = _("{phases} and {phase}", phases=listed, phase=other)
    return _("During {phases}, {statement}.", phases=listed, statement=statement)


def _statement(proof: Proof, name: Naming) -> str:
    claim = _clause(positive(proof.term), name)
    if not proof.guards:
        return claim
    condition = _joined("and", [_clause(positive(guard), name) for guard in proof.guards])
    return _("whenever {condition}, {claim}", condition=condition, claim=claim)


def _clause(term: object, name: Naming) -> str:
    match term:
        case Op(op="and" | "or" as op, args=args):
            nested = [isinstance(arg, Op) and arg.op in {"and", "or"} - {op} for arg in args]
            clauses = [_clause(arg, name) for arg in args]
            return _joined(op, [f"[{c}]" if n else c for c, n in zip(clauses, nested, strict=True)])
        case Op(op=op, args=(Leaf() as leaf, int() | float() as bound)) if op in SIGNS:
            return _bounded(leaf, op, bound, name)
    return str(term)


def _bounded(leaf: Leaf, comparison: str, bound: float, name: Naming) -> str:
    argument = next((v for k, v in leaf.labels.items() if k not in ("head", "phase")), None)
    limit = f"{SIGNS[comparison]}\u00a0{bound:g}"
    for claim in (*CLAIMS, replace(MOVES, argument=argument), replace(ON_ROW, argument=argument)):
        same_fact = (claim.fact, claim.argument) == (leaf.fact, argument)
        if same_fact and claim.comparison[0] == comparison[0]:
            head = name(leaf.labels["head"])
            return _("{head} {does} ({limit})", head=head, does=claim, limit=limit)
    return f"{leaf} {limit}"


def _joined(conjunction: str, parts: Sequence[str]) -> str:
    text, *others = parts
    for part in others:
        if conjunction == "and":
            text = _("{first} and {second}", first=text, second=part)
        else:
            text = _("{first} or {second}", first=text, second=part)
    return text
