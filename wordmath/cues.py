"""Binding a rule's roles by cue words, so that a new kind of problem needs no training."""

import re
from collections.abc import Iterator
from itertools import islice, permutations
from typing import NamedTuple

from wordmath.knowledge import Formula, Knowledge
from wordmath.reading import ASKING, Reading, Span

REACH = 24  # how far a cue may stand from its number, in letters; a Chinese character is three
BREAK = re.compile(r"[,;?!。]|\.(?!\d)")
MAX_BINDINGS = 5000


class Binding(NamedTuple):
    formula: Formula
    numbers: tuple[int, ...]  # for each role, which of the text's numbers


def bind(reading: Reading, knowledge: Knowledge) -> list[Binding]:
    """The rules whose cues are all in place. Those that the question names first come first."""
    found: list[tuple[tuple[int, int], Binding]] = []
    for formula in filter(knowledge.is_cued, knowledge.formulas):
        asked_at = _asked_at(reading, knowledge.cues.get(formula.name))
        for numbers in _closest(reading, formula, knowledge) if asked_at is not None else ():
            found.append(((asked_at or 0, -len(numbers)), Binding(formula, numbers)))
    return [binding for _, binding in sorted(found, key=lambda pair: pair[0])]


def _asked_at(reading: Reading, cues: list[str] | None) -> int | None:
    """Where the rule's own cue stands in the questions. A rule with none suits any question."""
    if not cues:
        return len(reading.wording)
    wording, last_number = reading.wording, reading.places[-1][1]
    asking = ASKING.search(wording, min(last_number, reading.question[0]))
    asked = asking.start() if asking else reading.question[0]
    # The first question begins after the comma, or the number, that last precedes its asking word.
    ends = [stop.end() for stop in BREAK.finditer(wording)] + [end for _, end in reading.places]
    begins = max((end for end in ends if end <= asked), default=0)
    return min((at for at, _ in _occurrences(wording, cues) if at >= begins), default=None)


def _closest(reading: Reading, formula: Formula, knowledge: Knowledge) -> list[tuple[int, ...]]:
    """A different number for each role, such that they stand nearest to their cues in all.

    Where several ways are equally near, the constraints choose among them.
    """
    gaps = []  # for each role, the numbers within reach
    for role in formula.roles:
        cues = list(_occurrences(reading.wording, knowledge.cues[role]))
        near = [
            min((_gap(reading, cue, place) for cue in cues), default=REACH)
            for place in reading.places
        ]
        gaps.append({at: gap for at, gap in enumerate(near) if gap < REACH})
    within = sorted({at for reachable in gaps for at in reachable})
    ways = {
        way: sum(map(dict.__getitem__, gaps, way))
        for way in islice(permutations(within[::-1], len(gaps)), MAX_BINDINGS)
        if all(map(dict.__contains__, gaps, way))
    }
    least = min(ways.values(), default=0)
    return [way for way, gap in ways.items() if gap == least]


def _gap(reading: Reading, cue: Span, number: Span) -> int:
    """The size of the text between the two. A cue reaches past no comma and no other number."""
    start, end = min(cue[1], number[1]), max(cue[0], number[0])
    between = reading.wording[start:end]
    if BREAK.search(between) or any(start <= other < end for other, _ in reading.places):
        return REACH
    return len(between.encode())


def _occurrences(wording: str, cues: list[str]) -> Iterator[Span]:
    for cue in cues:
        # An English cue begins a word, so that "hen" finds "hens" and not "when".
        pattern = ("(?<![a-z])" if cue.isascii() else "") + re.escape(cue)
        yield from (match.span() for match in re.finditer(pattern, wording, re.IGNORECASE))
