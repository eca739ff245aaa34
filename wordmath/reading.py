"""A problem as the network is given it: its numbers, its question, and its wording alone."""

import re
from dataclasses import dataclass

from ntm_base.messages import UserError
from wordmath.numerals import NARROW, Numeral, find_numerals

MAX_CHARACTERS = 600
MAX_NUMBERS = 12
MAX_VALUE = 1e15  # beyond it, floating point no longer holds every whole number

Span = tuple[int, int]
CLAUSE = re.compile(r"[^,.;:?!。、]+")
ASKING = re.compile(r"多少|几|求|多[远长久高重大]|\b(?:how|what|find|calculate)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    """`wording` is the text with a stand-in for each number, so one encoding serves any numbers."""

    text: str
    numerals: tuple[Numeral, ...]
    wording: str
    places: tuple[Span, ...]  # of the stand-ins, in the wording
    question: Span  # in the wording

    def in_text(self, at: int) -> int:
        """Where a place in the wording is in the text."""
        shift = 0
        for numeral, (_, end) in zip(self.numerals, self.places, strict=True):
            if end <= at:
                shift = numeral.end - end
        return at + shift


def read(text: str) -> Reading:
    text = " ".join(text.encode(errors="replace").decode().split())  # no lone surrogates
    if not text:
        raise UserError("the problem is empty. Type one in Chinese or English.")
    if len(text) > MAX_CHARACTERS:
        raise UserError(
            "the problem has {count} characters, and the limit is {limit}.",
            count=len(text),
            limit=MAX_CHARACTERS,
        )
    numerals = find_numerals(text)
    if not numerals:
        raise UserError("the problem has no numbers in it.")
    if len(numerals) > MAX_NUMBERS:
        raise UserError(
            "the problem has {count} numbers, and the limit is {limit}.",
            count=len(numerals),
            limit=MAX_NUMBERS,
        )
    if any(abs(numeral.value) >= MAX_VALUE for numeral in numerals):
        raise UserError("the problem has a number of more than 15 digits.")
    narrow, wording, places, at = text.translate(NARROW), "", [], 0
    for index, numeral in enumerate(numerals):
        digit = str(3 + index % 7)  # they differ, or the encoder would take them for one number
        stand_in = {
            "plain": digit,
            "percent": f"{digit}%",
            "fraction": f"1/{digit}",
            "word": narrow[numeral.start : numeral.end],
        }[numeral.kind]
        wording += narrow[at : numeral.start]
        places.append((len(wording), len(wording) + len(stand_in)))
        wording += stand_in
        at = numeral.end
    wording += narrow[at:]
    return Reading(text, tuple(numerals), wording, tuple(places), _question(wording))


def is_chinese(text: str) -> bool:
    """A Chinese character says about as much as five letters, so a name does not decide."""
    return 5 * len(re.findall("[一-鿿]", text)) > len(re.findall("[A-Za-z]", text))


def _question(wording: str) -> Span:
    """The last clause that asks something, or else the last clause."""
    clauses = [match for match in CLAUSE.finditer(wording) if match[0].strip()]
    asking = [match for match in clauses if ASKING.search(match[0])]
    return (asking or clauses)[-1].span()
