"""The sample and the rules, on wordings whose encodings are shipped."""

import json
import math
import re
import subprocess
import sys
from dataclasses import replace

import pytest
import torch

from ntm_base.messages import UserError
from ntm_lab.words import SAMPLE, Sheet, open_solver
from symbolic import RuleSet
from wordmath import candidates
from wordmath.account import Account
from wordmath.asking import TRUCK, ask
from wordmath.examples import EXAMPLES
from wordmath.generator import generate
from wordmath.inputs import Inputs
from wordmath.knowledge import default_rules, knowledge_of
from wordmath.problems import Problem
from wordmath.reading import read

RULES = default_rules()
CARS, NOISY_CARS, _, ROPE, _, CAGE, SWEETS, *_, ZERO, RECTANGLE = EXAMPLES


def solve(text, rules=RULES, rounding="nearest"):
    return open_solver(SAMPLE, rules, rounding).solve(text)


def without(start):
    return replace(RULES, rules=re.sub(f"(?m)^{start}.*(\\n .*)*", "", RULES.rules))


def test_the_examples_have_the_answers_that_a_person_would_give():
    expected = [8, 8, 6, 2.5, 90, 12, None, 7, 1450, 12, None]
    assert [solve(text).value for text in EXAMPLES[:-1]] == expected


def test_numbers_never_seen_work_as_well():
    answer = solve(CARS.replace("12", "987654321").replace("4辆", "四百零七辆"))
    assert (answer.value, answer.error_flag) == (987654321 - 407, False)


def test_the_account_names_the_facts_and_proves_the_answer():
    solver = open_solver(SAMPLE, RULES)
    account = Account(solver, solver.solve(CARS, continuous=True))
    best = account.candidate(0)
    assert [(fact.role, round(fact.prediction)) for fact in best.facts] == [
        ("total", 12),
        ("taken", 4),
    ]
    assert "8 = 12 - 4" in best.proofs[0].lines()
    assert (account.quantities[1].unit, account.quantities[1].thing) == ("辆", "轿车")
    assert account.asked == "卡车"


@pytest.mark.parametrize(("rounding", "trucks"), [("nearest", 8), ("floor", 8), ("ceil", 9)])
def test_a_count_that_is_not_whole_is_repaired_and_flagged(rounding, trucks):
    answer = solve(NOISY_CARS, rounding=rounding)
    assert (answer.value, answer.error_flag) == (trucks, True)
    assert "whole_fact" in str(answer.reason)


def test_without_its_constraints_nothing_is_repaired_or_rejected():
    assert solve(NOISY_CARS, without("constraint")).value == 8.3
    assert solve(SWEETS, without("constraint")).value == -3


def test_one_number_is_not_made_into_a_problem():
    solver, reading = open_solver(SAMPLE, RULES), read("有12辆车，有多少辆")
    answer = solver.answer(reading, solver.encoder.encode([read(CARS).wording])[0])
    assert answer.value is None and "only one number" in str(answer.reason)


def test_what_all_tokens_of_an_encoding_share_is_not_seen():
    solver, reading = open_solver(SAMPLE, RULES), read(CARS)
    (encoding,) = solver.encoder.encode([reading.wording])
    small = encoding.vectors.clamp(-2, 2)
    one, other = (Inputs.of(reading, replace(encoding, vectors=small + x)) for x in (0, 0.5))
    torch.testing.assert_close(one.vectors, other.vectors, atol=0.01, rtol=0)


def test_no_answer_is_right_only_for_an_unsolvable_problem():
    problems = [Problem(SWEETS, math.nan), Problem(SWEETS, 3), Problem(CARS, math.nan)]
    sheet = Sheet.of(open_solver(SAMPLE, RULES), problems)
    assert (sheet.right, sheet.known, sheet.rows[0]["expected"]) == (1, 3, "unsolvable")


def test_a_length_need_not_be_whole():
    assert not solve(ROPE).error_flag


def test_a_division_by_zero_is_named():
    assert "division by zero" in str(solve(ZERO).reason)


def test_deleting_a_rule_removes_that_ability_and_no_other():
    assert solve(CARS, without("difference")).value is None
    assert solve(ROPE, without("difference")).value == 2.5
    assert solve(CAGE, without("rabbits")).value != 12


def test_the_arithmetic_is_the_rule_sets_own():
    assert (
        solve(CARS, replace(RULES, rules=RULES.rules.replace("A - B", "A - B + 100"))).value == 108
    )


def test_the_truck_rule_as_typed_solves_the_truck_problem():
    assert solve(CARS.replace("12", "30"), TRUCK).value == 26
    assert solve(CARS.replace("12", "30.5"), TRUCK).value is None


def test_a_rule_and_its_cue_words_add_a_kind_of_problem():
    rules = RuleSet(
        RULES.facts + "cue(length, '长, length')\ncue(width, '宽, width')\n"
        "cue(perimeter, '周长, perimeter')\n",
        RULES.rules + "perimeter(X) :- length(L), width(W), X is 2 * (L + W)\n",
    )
    assert solve(RECTANGLE, rules).value == 26
    assert solve(CARS, rules).value == 8


def test_an_odd_number_of_legs_has_no_answer():
    assert solve(CAGE.replace("94", "95")).value is None


def test_a_rule_runs_forward_and_backward():
    (forward,) = ask(TRUCK, "truck(X)")
    assert forward.text == "X = 8" and [holds for _, holds in forward.verdicts] == [True, True]
    assert ask(replace(TRUCK, facts="truck(8)\ncar(4)"), "total(Y)")[0].text == "Y = 12"


def test_a_rule_that_nothing_proposes_is_warned_of():
    knowledge = knowledge_of(replace(RULES, rules=RULES.rules + "p(X) :- l(L), w(W), X is 2*L*W"))
    warnings = knowledge.warnings(open_solver(SAMPLE, RULES).model.card.rules)
    assert ["nothing proposes the rule p" in str(warning) for warning in warnings] == [True]


def test_each_candidate_has_the_value_that_its_row_spells():
    rules, values = knowledge_of(RULES).learnable(), [7.0, 3.0, 2.0]
    answers = candidates.results(rules, torch.tensor([values], dtype=torch.float64))[1][0]
    for row, answer in zip(candidates.layout(4, 3).tolist(), answers.tolist(), strict=True):
        rule, left, right, third, side, outer = row
        text = f"({values[left]} {'+-*/'[rule]} {values[right]})"
        if outer >= 0:
            text = "+-*/"[outer].join([text, str(values[third])][:: -1 if side else 1])
        try:
            assert answer == pytest.approx(eval(text))
        except ZeroDivisionError:
            assert answer != answer


def test_the_rules_can_reach_the_answer_of_every_generated_problem():
    rules = knowledge_of(RULES).learnable()
    for problem in generate(200, seed=3):
        values = [[numeral.value for numeral in read(problem.text).numerals]]
        answers = candidates.results(rules, torch.tensor(values, dtype=torch.float64))[1]
        assert (answers - problem.answer).abs().nan_to_num(1).min() < 1e-5, problem.text


def test_a_missing_encoder_is_explained(monkeypatch, tmp_path):
    monkeypatch.setenv("NTM_LAB_ENCODERS", str(tmp_path))
    assert solve(CARS).value == 8
    with pytest.raises(UserError, match="has no"):
        solve("有3个和4个，共几个？")


def test_the_command_gives_a_line_for_each_row_without_importing_transformers(tmp_path):
    file = tmp_path / "problems.jsonl"
    file.write_text(
        f'{{"text": "{CARS}"}}\nnonsense\n{{"text": ""}}\n{{"text": "{ROPE}"}}', "utf-8"
    )
    code = "import sys; sys.modules['transformers'] = None; import ntm_lab.cli as c; c.main()"
    command = [sys.executable, "-X", "utf8", "-c", code, "solve", "--file", str(file), "--json"]
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    rows = [json.loads(line) for line in lines]
    assert [row["answer"] for row in rows] == [8, None, None, 2.5]
    assert [row["error_flag"] for row in rows] == [False, True, True, False]
