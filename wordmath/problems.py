"""A problem, and the files that hold them: CSV, spreadsheets, JSON Lines and Math23K's format."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from ntm_base.files import MEGABYTE, check_size, decode
from ntm_base.messages import Place, UserError
from ntm_base.tables import is_spreadsheet, read_table, split_table
from wordmath.numerals import find_numerals

MAX_BYTES = 50 * MEGABYTE
MAX_PROBLEMS = 50_000
TEXT_NAMES = ("text", "original_text", "problem", "question", "题目", "问题", "题干")
ANSWER_NAMES = ("answer", "ans", "答案")
UNSOLVABLE = ("unsolvable", "无解")  # in place of an answer: the solver should give none


@dataclass(frozen=True)
class Problem:
    text: str
    answer: float | None = None  # NaN where the solver should give none
    tags: tuple[tuple[str, int, int], ...] | None = None  # (tag, start, end); the generator's only
    error: UserError | None = None  # why this row of a file could not be read
    place: Place | None = None

    @property
    def expected(self) -> float | str | None:
        """The answer as a file would give it."""
        return UNSOLVABLE[0] if self.answer and math.isnan(self.answer) else self.answer


def read_problems(data: bytes, name: str, limit: int = MAX_PROBLEMS) -> list[Problem]:
    """One problem for each row, so that results line up. A bad row carries its error."""
    check_size(len(data), MAX_BYTES, name)
    if is_spreadsheet(data):
        rows = _from_table(read_table(data, name), name)
    elif (text := decode(data, name)).lstrip().startswith(("{", "[")) or ".json" in name.lower():
        rows = _from_json(text, name)
    elif PurePath(name).suffix.lower() == ".txt" and "\t" not in text:
        lines = enumerate(text.splitlines(), 1)
        rows = (Problem(line, place=Place(name, line=at)) for at, line in lines if line.strip())
    else:
        rows = _from_table(split_table(text, name), name)
    problems = []
    for problem in rows:
        problems.append(problem)
        if len(problems) > limit:
            raise UserError("the file has more than {limit} problems.", Place(name), limit=limit)
    if not problems:
        raise UserError("the file has no problems in it.", Place(name))
    return problems


def _from_table(rows: list[Any], name: str) -> Iterator[Problem]:
    for at, row in enumerate(rows[:10]):  # titles may stand above the header
        header = [cell.strip().lower() for cell in row.cells]
        if set(header) & set(TEXT_NAMES):
            for below in rows[at + 1 :]:
                place = Place(name, row=below.number)
                if any(cell.strip() for cell in below.cells[len(header) :]):
                    yield _bad(
                        UserError(
                            "this row has more cells than the header. "
                            "Put quotation marks around a text with commas in it.",
                            place,
                        )
                    )
                else:
                    yield _from_fields(dict(zip(header, below.cells, strict=False)), place)
            return
    if any(len(row.cells) > 1 for row in rows):
        raise UserError(
            "no column is headed text, so it is not clear which holds the problems.", Place(name)
        )
    yield from (Problem(row.cells[0], place=Place(name, row=row.number)) for row in rows)


def _from_json(text: str, name: str) -> Iterator[Problem]:
    """Objects one after another: on a line each, over several as in Math23K, or in a list."""
    decoder, at, line = json.JSONDecoder(), 0, 1
    while start := re.compile(r"[^\s,\[\]]").search(text, at):
        line += text.count("\n", at, start.start())
        place = Place(name, line=line)
        try:
            fields, at = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            fields = None
        if isinstance(fields, dict):
            yield _from_fields({key.lower(): value for key, value in fields.items()}, place)
        else:
            yield _bad(UserError('this is not a JSON object with a field "text".', place))
            # An object that opens alone on its line goes on until the next one opens.
            spread = re.compile(r"\{\s*\n").match(text, start.start())
            resume = re.compile(r"\n\s*(?=\{)" if spread else r"\n").search(text, start.start())
            at = resume.end() if resume else len(text)
        line += text.count("\n", start.start(), at)


def _from_fields(fields: Mapping[str, Any], place: Place) -> Problem:
    text = next((fields[name] for name in TEXT_NAMES if name in fields), None)
    if not isinstance(text, str):
        return _bad(UserError('this row has no field "text" that holds a problem.', place))
    answer = next((str(fields[name]) for name in ANSWER_NAMES if name in fields), "")
    text = text.encode(errors="replace").decode()  # JSON can spell half a character
    return Problem(text, _number(answer.strip()[:40]), place=place)


def _number(answer: str) -> float | None:
    """The one number in an answer such as 25%, 3/4 or 8辆. #DIV/0! and the like are none."""
    if answer.lower() in UNSOLVABLE:
        return math.nan
    if re.fullmatch(r"-?(\d+,(\d{1,2}|\d{4,})|0,\d+)", answer):
        answer = answer.replace(",", ".")  # a decimal comma, since it cannot mark thousands
    if re.fullmatch(r"-?\d+(\.\d+)?[eE][-+]?\d\d?", answer):
        return float(answer)
    # Math23K writes 1 2/3 as 1((2)/(3)).
    numerals = find_numerals(re.sub(r"\(\((\d+)\)/\((\d+)\)\)", r" \1/\2", answer))
    return numerals[0].value if len(numerals) == 1 and not answer.startswith("#") else None


def _bad(error: UserError) -> Problem:
    return Problem("", error=error, place=error.place)
