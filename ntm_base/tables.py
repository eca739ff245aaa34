"""Tables as people save them (CSV, TSV, spreadsheets), and CSV that is safe to open in one."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from ntm_base.files import MEGABYTE, check_size, check_unpacked, decode
from ntm_base.messages import Place, UserError

MAX_BYTES = 20 * MEGABYTE
MAX_UNPACKED_BYTES = 200 * MEGABYTE
SUFFIXES = ("csv", "tsv", "txt", "xlsx", "xls", "ods")
ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
DELIMITERS = "\t;|,"  # a comma comes last, because it may be a decimal mark


class Row(NamedTuple):
    number: int  # counting from 1, as an editor or a spreadsheet shows it
    cells: list[str]  # stripped; cell i is in column i + 1


def read_table(data: bytes, name: str) -> list[Row]:
    """The rows that are not empty, from delimited text or the first sheet that has any."""
    check_size(len(data), MAX_BYTES, name)
    if is_spreadsheet(data):
        return _read_sheet(data, name)
    return split_table(decode(data, name), name)


def is_spreadsheet(data: bytes) -> bool:
    return data.startswith((ZIP, OLD_EXCEL))


def split_table(text: str, name: str, delimiters: str = DELIMITERS) -> list[Row]:
    """Rows of text, split at the delimiter that gives the most rows of one width."""
    declared = re.match(r'"?sep=(.)"?\s*?[\r\n]', text)  # Excel's own way to name it
    try:
        delimiter = declared[1] if declared else max(delimiters, key=lambda d: _evenness(text, d))
        rows = _filled(_records(text, delimiter))
    except csv.Error as error:
        raise UserError("this is not a table: {reason}.", Place(name), reason=error) from None
    return rows[1:] if declared else rows


def write_csv(rows: Iterable[Iterable[object]]) -> bytes:
    """CSV that Excel opens as UTF-8, and in which no text can run as a formula."""
    out = io.StringIO()
    csv.writer(out).writerows([_inert(cell) for cell in row] for row in rows)
    return out.getvalue().encode("utf-8-sig")


def _inert(cell: object) -> object:
    formula = isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{cell}" if formula else cell


def _records(text: str, delimiter: str) -> Iterable[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _evenness(text: str, delimiter: str) -> int:
    widths = Counter(len(cells) for cells in islice(_records(text, delimiter), 200))
    return max((count for width, count in widths.items() if width > 1), default=0)


def _filled(records: Iterable[Iterable[str]]) -> list[Row]:
    rows = (Row(n, [cell.strip() for cell in cells]) for n, cells in enumerate(records, 1))
    return [row for row in rows if any(row.cells)]


def _read_sheet(data: bytes, name: str) -> list[Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        check_unpacked(data, MAX_UNPACKED_BYTES, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for sheet in book.sheet_names:
            found = book.get_sheet_by_name(sheet, load_merged_cells=False)
            values = found.to_python(skip_empty_area=False)
            if rows := _filled(map(_as_text, cells) for cells in values):
                return rows
    except (CalamineError, zipfile.BadZipFile):
        raise UserError(
            "this spreadsheet cannot be read. Save it again as .xlsx or CSV.", Place(name)
        ) from None
    return []


def _as_text(value: object) -> str:
    whole = isinstance(value, bool) or (isinstance(value, float) and value.is_integer())
    return f"{value:.0f}" if whole else str(value)
