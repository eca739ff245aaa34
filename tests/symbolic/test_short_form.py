import pytest

from ntm_base.messages import UserError
from symbolic import Program, RuleSet

TRUCK = "truck(X) :- total(Y), car(Z), X is Y-Z\nconstraint integer(X)\nconstraint X >= 0\n"


def program(facts, rules):
    return Program(RuleSet(facts, rules), strict=False)


def values(solutions):
    return [tuple(solution.bindings.values()) for solution in solutions]


@pytest.mark.parametrize(
    ("cars", "trucks", "verdicts"),
    [(4, 8, [True, True]), (4.5, 7.5, [False, True]), (13, -1, [True, False])],
)
def test_a_constraint_without_a_body_speaks_of_the_rule_above(cars, trucks, verdicts):
    trucks_left = program(f"total(12)\ncar({cars})", TRUCK)
    (solution,) = trucks_left.solve("truck(X)")
    assert solution.bindings == {"X": trucks}
    assert [check.term for check in solution.checks] == verdicts
    assert [(c.name, c.proofs[0].term) for c in trucks_left.constraints] == list(
        zip(["truck_integer", "truck_bound"], verdicts, strict=True)
    )


@pytest.mark.parametrize(
    "rules",
    [
        "source(N, I, J) :- J is N+1-I",
        "source(N, I, J) :- J is N-I+1.",
        "source(N,I,J):-J=N+1-I.  other(1).",
        "source(N, I, J) :-\n    I =< N,\n    J is N + 1 - I.",
        "source(N, I, J)\n    :- I \\= 0, \\+ I > N, J is (N - I) mod N + 1.",
        "other(1).\n  source($n, $i, $j) :- $j is $n + 1 - $i",
    ],
)
def test_prolog_spellings_agree_and_a_full_stop_makes_no_fraction(rules):
    ((*_, source),) = Program(RuleSet("", rules)).ask("source", 5, 2, None)
    assert source == 4 and isinstance(source, int)


def test_one_name_may_have_facts_and_rules():
    rules = "path(X, Z) :- edge(X, Y), path(Y, Z).\nlone(X) :- edge(X, _), not path(X, _)."
    paths = program("edge(a, b). edge(d, e).\npath(b, c).", rules)
    assert paths.ask("path", None, None) == [("b", "c"), ("a", "c")]
    assert paths.solve("path(a, Z)")[0].tree.lines().splitlines()[1:] == [
        "  facts.edge(a, b)",
        "  facts.path(b, c)",
    ]
    assert paths.ask("lone", None) == [("d",)]


def test_a_rule_that_is_handed_a_blank_still_joins_on_it():
    pairs = program("a(1, x)\na(2, y)\nb(2)", "both(K, V) :- a(K, V), b(K).\nv(V) :- both(_, V).")
    assert pairs.bindings("v(V)") == pairs.bindings("both(_, V)") == [{"V": "y"}]


def test_a_failed_goal_names_the_missing_fact():
    cause = program("total(12)", TRUCK).why_not("truck(X)")
    assert (cause.text, cause.place.line) == ("facts.car($Z)", 1)
    assert program("total(12)\ncar(4)", TRUCK).why_not("truck(X)") is None


def test_the_failure_shown_is_that_of_the_attempt_that_got_furthest():
    rules = "top(X) :- none(X).\ntop(X) :- n(X), mid(X).\nmid(X) :- X > 1, rare(X)."
    assert program("n(1)\nn(2)\nn(0)\nrare(9)", rules).why_not("top(X)").text == "facts.rare(2)"


def test_a_constraint_is_switched_by_a_fact_and_its_name_outlives_other_edits():
    rules = RuleSet("total(1)\ncar(4)", TRUCK)
    off = rules.switched("truck_bound", on=False)
    edited = Program(RuleSet(off.facts, "new(X) :- car(X)\nconstraint X > 0\n" + TRUCK))
    assert [c.name for c in edited.constraints if not c.on] == ["truck_bound"]
    assert off.switched("truck_bound", on=True) == RuleSet("total(1)\ncar(4)\n", TRUCK)


def test_a_rule_set_is_the_same_after_saving(tmp_path):
    rules = RuleSet("方向(1)\n", TRUCK)
    rules.write(tmp_path / "set")
    assert RuleSet.read(tmp_path / "set") == rules


FARM = """
heads(H) :- chickens(C), rabbits(R), H is C + R
legs(L) :- chickens(C), rabbits(R), L is 2*C + 4*R
area(A) :- side(S), S > 0, A is S ** 2
speed(V) :- distance(D), time(T), V is D / T
cost(C) :- area(A), price(P), C is A * P
sum(X, Y, Z) :- Z is X + Y
"""


@pytest.mark.parametrize(
    ("facts", "goal", "expected"),
    [
        ("truck(8)\ncar(4)", "total(Y)", [(12,)]),
        ("truck(8)\ntotal(12.5)", "car(Z)", [(4.5,)]),
        ("truck(8)", "total(Y)", []),
        ("heads(35)\nlegs(94)", "rabbits(R)", [(12,)]),
        ("area(49)", "side(S)", [(7,)]),
        ("area(-1)", "side(S)", []),
        ("speed(4)\ndistance(10)", "time(T)", [(2.5,)]),
        ("speed(4)\ndistance(0)", "time(T)", []),
        ("cost(18)\nprice(2)", "side(S)", [(3,)]),
        ("", "sum(X, 4, 12)", [(8,)]),
    ],
)
def test_a_rule_runs_backward(facts, goal, expected):
    assert values(program(facts, TRUCK + FARM).solve_either_way(goal)) == expected


@pytest.mark.parametrize(
    "formula", ["X ** 99 + X", "X % 7", "max(X, 1)", "+".join(["1/(X+1)"] * 5)]
)
def test_a_rule_too_hard_to_run_backward_says_so(formula):
    with pytest.raises(UserError, match="line 1: this rule is too hard"):
        program("y(3)", f"y(Y) :- x(X), Y is {formula}").solve_backward("x(X)")


def test_facts_keep_their_lines_around_one_that_spans_several():
    rule_set = RuleSet("a(1)\r\n\r\na(2). a(3)\ra(\n  4)\na(1)  # again\n")
    stated = [(args[0], place.line) for args, place in rule_set.stated("a")]
    assert stated == [(1, 1), (2, 3), (3, 3), (4, 4), (1, 6)]
