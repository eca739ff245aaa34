import io

import numpy as np
import openpyxl
import pytest

from ntm import TASKS
from ntm_base.messages import UserError
from ntm_base.tables import read_table, write_csv
from ntm_lab.debugging.items import items_as_text, items_from_file, items_from_text

COPY, SORT = TASKS["copy"], TASKS["sort"]
SORTED = [[0, 0, 0, 0, 0, 1, 0, 1, 0.5], [1, 1, 0, 0, 0, 0, 0, 0, -0.25], [0] * 8 + [1]]


def workbook(rows):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(out)
    return out.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        b"00000101,0.5\n11000000,-0.25\n00000000,1\n",
        b"0,0,0,0,0,1,0,1,0.5\r\n1,1,0,0,0,0,0,0,-0.25\r\n0,0,0,0,0,0,0,0,1\r\n",
        b"My items, 2nd try\n\nbits;priority\n101;0,5\n11000000;-0,25\n;\n0;1\n",
        b'sep=,\n"00000101","0,5"\n"11000000","-0,25"\n"00000000","1"\n',
        b",bits,priority\n0,101,0.5\n1,11000000,-0.25\n2,0,1.0\n",
        b"0,1,2,3,4,5,6,7,8\n0.0,0,0,0,0,1.0,0,1,.5\n1,1,0,0,0,0,0,0,-.25\n0,0,0,0,0,0,0,0,1\n",
        b"name,Priority,bits\nann,0.5,101\nbo,-0.25,11000000\ncy,1,0\n",
        "\n".join(" ".join(f"{cell:.18e}" for cell in item) for item in SORTED).encode(),
        b"00000101 0,5\n11000000 -0,25\n00000000 1\n",
        b"0 0 0 0 0 1 0 1  0.5\n1 1 0 0 0 0 0 0 -0.25\n0 0 0 0 0 0 0 0  1",
        b"00000101, 0.5\n11000000, -0.25\n00000000, 1\n",
        "位串\t优先级\n00000101\t0.5\n11000000\t−0.25\n00000000\t1\n".encode("utf-16"),
        "位串，优先级\n00000101，０.５\n11000000，-0.25\n00000000，1\n".encode("gbk"),
        workbook(
            [
                ["Title"],
                [],
                [None, "bits", "p"],
                [None, 101, 0.5],
                [None, 11000000, -0.25],
                [None, 0, 1],
            ]
        ),
    ],
    ids=range(14),
)
def test_a_table_gives_the_same_items_however_it_was_saved(data):
    assert items_from_file(data, "items", SORT).tolist() == SORTED


@pytest.mark.parametrize(
    ("task", "text", "said"),
    [
        (COPY, "b\n00000101\n00000201\n", "row 3, column 1: “00000201” is not a string of 8 bits"),
        (COPY, "0101x101\n00000001\n", "row 1, column 1: “0101x101”"),
        (COPY, "x,0,0,0,0,0,0,1\n0,0,0,0,0,0,0,1\n", "row 1, column 1: “x” is not 0 or 1"),
        (COPY, "0,0,0,0,0,0,0,1\n0,0,,0,0,0,0,1\n", "row 2, column 3: this cell is empty"),
        (COPY, "0,0,0,0,0,0,0,1\n" * 2 + "1\n", "row 3, column 2: this cell is empty"),
        (COPY, "101\n11\n1,7\n", "row 3, column 2: “7” comes after the end"),
        (COPY, "1.01E+07\n", "row 1, column 1"),
        (COPY, "0,1,1\n", "row 1: it has 3 cells"),
        (COPY, "only a title\n", "there is no item"),
        (COPY, "1\n" * 5001, "5001 items, and the limit is 5000"),
        (SORT, "101,0.5\n11,high\n", "row 2, column 2: the priority “high” is not a number"),
        (SORT, "101,high\n11,0.5\n", "row 1, column 2"),
        (SORT, "101,0.5\n11,7\n", "row 2, column 2: the priority 7 is not between"),
    ],
    ids=range(13),
)
def test_a_wrong_cell_is_named_by_row_and_column(task, text, said):
    with pytest.raises(UserError) as error:
        items_from_text(text, "items.csv", task)
    assert said in str(error.value)


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_items_written_as_text_read_back_exactly(task):
    items = task.draw_items(9, 1, np.random.default_rng(0))[0]
    assert np.array_equal(items_from_text(items_as_text(items, task), "typed", task), items)


def test_a_damaged_spreadsheet_gets_a_message():
    with pytest.raises(UserError, match="spreadsheet"):
        read_table(workbook([[1]])[:200], "cut.xlsx")


def test_written_text_cannot_start_a_formula_and_numbers_stay_numbers():
    rows = read_table(write_csv([["=1+1", "@x", -2, "中"]]), "out.csv")
    assert rows[0].cells == ["'=1+1", "'@x", "-2", "中"]
