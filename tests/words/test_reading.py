import io
import math

import openpyxl
import pytest

from ntm_base.messages import UserError
from wordmath.generator import generate
from wordmath.numerals import find_numerals
from wordmath.problems import read_problems
from wordmath.reading import is_chinese, read


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("有十二辆车，开走了四辆", [12, 4]),
        ("两百零五个，五千克，三千米，一千二百人", [205, 5, 3, 1200]),
        ("twelve, twenty-one and one hundred and five", [12, 21, 105]),
        ("１２辆，３．５米，１，２５０元", [12, 3.5, 1250]),
        ("1,250 books cost $3.50 or .5", [1250, 3.5, 0.5]),
        ("有120，300个", [120, 300]),
        ("25%，百分之二十，30 percent", [0.25, 0.2, 0.3]),
        ("3/4，(2/5)，三分之一，1又1/2, two thirds", [0.75, 0.4, 1 / 3, 1.5, 2 / 3]),
        ("五年级一共有40人，第三天两车运走一些，一个班有8组", [40, 8]),
        ("有5个，吃了一个，又买了3个", [5, 1, 3]),
        ("打八折，8.5折，减产三成五，剩一半，3成人", [0.8, 0.85, 0.35, 0.5, 3]),
        ("twice, half, two dozen, three quarters of it", [2, 0.5, 2, 12, 0.75]),
        ("In the second half he found three quarters", [3]),
        ("On the 3rd day it was -4 degrees, then 6-2", [-4, 6, 2]),
    ],
)
def test_numbers_are_found_however_they_are_written(text, values):
    assert [numeral.value for numeral in find_numerals(text)] == pytest.approx(values)


def test_the_wording_is_the_same_whatever_the_numbers():
    assert read("有12.3辆车，开走４辆").wording == read("有十二辆车,开走4000辆").wording


def test_a_name_in_the_other_script_does_not_change_the_language():
    assert is_chinese("Tom和Jerry有5个apple，还剩几个？")
    assert not is_chinese("小明 has 5 apples and eats 2. How many are left?")


def test_places_in_the_wording_lead_back_to_the_text():
    reading = read("Maya has twelve stickers and 1,250 pens.")
    assert reading.text[reading.in_text(reading.wording.index("pens")) :] == "pens."


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (" \n", "empty"),
        ("多少辆？", "no numbers"),
        ("1 " * 400, "limit is 600"),
        ("9" * 400, "15 digits"),
    ],
)
def test_a_text_that_is_no_problem_is_refused_with_the_cause(text, said):
    with pytest.raises(UserError) as error:
        read(text)
    assert said in str(error.value)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.jsonl", '{"text": "有3个，吃1个", "answer": 0.25}\r\n\r\n'.encode("utf-8-sig")),
        ("a.json", '[{"text": "有3个，吃1个", "answer": "25%"}]'.encode()),
        ("math23k.json", '{\n "original_text": "有3个，吃1个",\n "ans": "((1)/(4))"\n}\n'.encode()),
        ("a.csv", "第一单元\n\n题目;答案\n有3个，吃1个;0.25\n".encode("gbk")),
        ("a.csv", "text,answer\n有3个，吃1个,2.5E-01\n".encode("utf-16")),
        ("a.csv", "id;Text;Answer\n1;有3个，吃1个;0,25\n".encode()),
    ],
)
def test_every_format_gives_the_same_problem(name, data):
    assert [(p.text, p.answer) for p in read_problems(data, name)] == [("有3个，吃1个", 0.25)]


def test_a_spreadsheet_gives_its_problems_and_may_call_one_unsolvable():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (
        ["练习"],
        ["题目", "答案"],
        ["有3个，吃1个", 2],
        ["为什么是3？", "无解"],
        ["有4个", None],
    ):
        book.active.append(row)
    book.save(file)
    solvable, unsolvable, unknown = read_problems(file.getvalue(), "a.xlsx")
    assert (solvable.text, solvable.answer, unknown.answer) == ("有3个，吃1个", 2, None)
    assert math.isnan(unsolvable.answer) and unsolvable.expected == "unsolvable"


def test_a_bad_row_keeps_its_place_and_spares_the_others():
    problems = read_problems(b'{"text": "a"}\n{"text": \n[1]\n{"x": 1}\n{"text": "b"}', "f.jsonl")
    assert [problem.text for problem in problems] == ["a", "", "", "", "b"]
    assert [p.error.place.line for p in problems if p.error] == [2, 3, 4]


def test_generated_problems_repeat_for_a_seed_and_mark_real_words():
    problems = generate(200, seed=5)
    assert problems[:50] == generate(50, seed=5) != generate(50, seed=6)
    assert sum(len(read(problem.text).numerals) > 2 for problem in problems) > 60
    for problem in problems:
        assert not set(problem.text) & set("[]{}#@<>*|«»")
        assert all(problem.text[start:end].strip() for _, start, end in problem.tags)
