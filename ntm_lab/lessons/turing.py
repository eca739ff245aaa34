"""The classic machine, with the two tables of Turing (1936), section 3."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ntm_base.messages import UserError

BLANK = "_"
OPERATION = re.compile(r"[LRE]|P\S")  # left, right, erase, print a symbol
MAX_OPERATIONS = 12  # in one row


class Row(NamedTuple):
    """In this state, on seeing this symbol, do these operations and take the next state."""

    state: str
    sees: str
    does: str
    then: str


FOUR_STATES = (
    Row("b", BLANK, "P0, R", "c"),
    Row("c", BLANK, "R", "e"),
    Row("e", BLANK, "P1, R", "f"),
    Row("f", BLANK, "R", "b"),
)
ONE_STATE = (
    Row("b", BLANK, "P0", "b"),
    Row("b", "0", "R, R, P1", "b"),
    Row("b", "1", "R, R, P0", "b"),
)


@dataclass(frozen=True)
class Configuration:
    tape: dict[int, str]  # the squares that are not blank
    position: int
    state: str
    row: int | None  # of the table, to be obeyed next. With none, the machine halts.


def run(table: Sequence[Row]) -> Iterator[Configuration]:
    """From a blank tape and the first row's state, until no row applies, which may be never."""
    rows = _parse(table)
    tape: dict[int, str] = {}
    position, state = 0, next(iter(rows))[0]
    while found := rows.get((state, tape.get(position, BLANK))):
        index, operations, then = found
        yield Configuration(dict(tape), position, state, index)
        for operation in operations:
            if operation in ("L", "R"):
                position += 1 if operation == "R" else -1
            elif operation in ("E", f"P{BLANK}"):
                tape.pop(position, None)
            else:
                tape[position] = operation[1]
        state = then
    yield Configuration(tape, position, state, None)


def _parse(table: Sequence[Row]) -> dict[tuple[str, str], tuple[int, list[str], str]]:
    """Each row's index, operations and next state, by its state and symbol."""
    rows = {}
    for index, typed in enumerate(table):
        state, sees, does, then = (unicodedata.normalize("NFKC", cell).strip() for cell in typed)
        if not (state or sees or does or then):
            continue
        number, sees = index + 1, sees or BLANK
        operations = [word[0].upper() + word[1:] for word in re.findall(r"[^\s,;、]+", does)]
        if not (state and then):
            raise UserError("row {n} needs a state and a next state.", n=number)
        if len(sees) > 1:
            raise UserError("row {n} must see one symbol, or _ for a blank square.", n=number)
        if len(operations) > MAX_OPERATIONS:
            raise UserError(
                "row {n} has more than {limit} operations.", n=number, limit=MAX_OPERATIONS
            )
        for operation in operations:
            if not OPERATION.fullmatch(operation):
                raise UserError(
                    "row {n} says {operation}. The operations are L, R, E, and P with one symbol.",
                    n=number,
                    operation=operation,
                )
        if (state, sees) in rows:
            raise UserError(
                "row {n} has the same state and symbol as an earlier row. Keep one.", n=number
            )
        rows[state, sees] = index, operations, then
    if not rows:
        raise UserError("the table is empty. Fill in a row.")
    return rows
