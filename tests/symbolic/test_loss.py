"""Distances against hand-worked values, and gradients against finite differences."""

from math import log

import pytest
import torch
from torch import tensor

from symbolic import Leaf, Mask, Model, Program, Relation, RuleSet
from symbolic import loss as loss_module
from symbolic.evaluation import assess, evaluate, explain, value_of
from symbolic.loss import Loss


def relation(name, column=None, **kind):
    masks = {"early": (Mask("part", 0),), "late": (Mask("part", 1),)}
    masks["marked"] = (Mask("part", 1), Mask("marked"))
    rows = [(part, Leaf(name, column, own, **kind)) for part, own in masks.items()]
    return Relation(name, ("part", "value"), "", rows)


MODEL = Model(
    "m",
    [
        relation("p", probability=True),
        relation("x"),
        relation("y", (1, 0)),
        relation("n", differentiable=False),
    ],
)


def constraints(rules, facts=""):
    return Program(RuleSet(facts, rules), MODEL).constraints


def one_step(p=0.5, x=0.0):
    return {"p": tensor([[p]]), "x": tensor([[x]]), "part": tensor([[0]])}


@pytest.mark.parametrize(
    ("condition", "distance"),
    [
        ("P >= 0.8", log(0.8 / 0.2)),
        ("0.8 <= P", log(0.8 / 0.2)),
        ("not P < 0.8", log(0.8 / 0.2)),
        ("1 - P <= 0.2", log(0.8 / 0.2)),
        ("P <= 0.1", log(0.9 / 0.8)),
        ("P == 0.5", log(0.5 / 0.2)),
        ("P * P > 0.5", log(0.5 / 0.04)),
        ("P >= 0.1", 0),
        ("P >= -1 and P <= 2", 0),
        ("X >= 10", 2.3),
        ("X <= P", 7.5),
        ("2 * P >= 1", 0.6),
        ("8 < X < 9", 0.3),
        ("X >= 8 and X >= 9", 0.3 + 1.3),
        ("X >= 8 or X >= 9", 0.3),
        ("not (X < 8 or X < 9)", 0.3 + 1.3),
        ("not (X < 8 and X < 9)", 0.3),
        ("X in (5, 8)", 0.3),
        ("abs(X - 10) <= 1", 1.3),
        ("min(X, 3, P) >= max(1, P)", 0.8),
        ("(X if P > 0.5 else -X) >= 0", 7.7),
        ("integer(X)", 0.3**2),
        ("integer(X + 0.3)", 0),
    ],
)
def test_a_conditions_distance_is_a_hinge_and_for_probabilities_in_log_space(condition, distance):
    found = constraints(f"constraint {condition} :- p(early, P), x(early, X).")
    tensors = one_step(p=0.2, x=7.7)
    outcome = evaluate(found[0].proofs[0], tensors)
    assert outcome.distance.item() == pytest.approx(distance, abs=1e-5)
    assert outcome.verdict.item() == (distance == 0)
    assert Loss(found)(tensors).item() == pytest.approx(distance, abs=1e-5)


@pytest.mark.parametrize(("rounding", "gap"), [("nearest", 0.3), ("floor", 0.7), ("ceil", 0.3)])
def test_rounding_chooses_the_whole_number_to_move_toward(rounding, gap):
    loss = Loss(constraints("constraint integer(X) :- x(early, X)."), rounding)
    assert loss(one_step(x=7.7)).item() == pytest.approx(gap**2, abs=1e-5)


def test_the_loss_sums_weighted_means_over_proofs_and_an_empty_mask_costs_nothing():
    rules = "constraint a: X <= 0 :- x(Part, X).\nconstraint b: X <= 1 :- x(early, X)."
    tensors = {"x": tensor([[1.0, 3, 10, 99]]), "part": tensor([[0, 0, 1, -1]])}
    tensors["marked"] = tensor([[False] * 4])
    assert Loss(constraints(rules, "weight(a, 0.5)"))(tensors) == 0.5 * (2 + 10 + 0) + 1
    a, b = assess(constraints(rules, "off(a)"), tensors)
    assert (a.loss, a.violation_rate, b.loss, b.violation_rate) == (0, 1, 1, 0.5)
    assert Loss(constraints(rules, "off(a)"))(tensors) == 1


@pytest.mark.parametrize("condition", ["X <= 0", "X + 1 <= 1"])  # a plain bound, and a formula
def test_a_weight_multiplies_its_constraints_loss(condition):
    found = constraints(f"constraint a: {condition} :- x(early, X).", "weight(a, 0.25)")
    assert Loss(found)(one_step(x=8.0)) == 2


def test_a_step_where_a_formula_is_undefined_is_left_out_of_the_mean():
    found = constraints("constraint 1 / X >= 3 :- x(early, X).")
    tensors = {"x": tensor([[0.0, 0.5]]), "part": torch.zeros(1, 2)}
    assert (Loss(found)(tensors), assess(found, tensors)[0].checked) == (3 - 2, 1)


def test_a_fact_that_gives_no_gradient_is_a_fixed_target():
    x, n = tensor([[1.0]], requires_grad=True), tensor([[5.0]], requires_grad=True)
    found = constraints("constraint X >= N and N <= 0 :- x(early, X), n(early, N).")
    Loss(found)({"x": x, "n": n, "part": torch.zeros(1, 1)}).backward()
    assert (x.grad.item(), n.grad) == (-1, None)


def test_a_fact_brings_its_mask_along_even_if_its_value_is_not_used():
    rules = "c\n use constraint(c, $ok)\n when\n  m.p(marked, $_)\n  m.x(late, $x)\n  $ok = $x < 0"
    tensors = {"x": tensor([[1.0, 9]]), "part": torch.ones(1, 2), "marked": tensor([[True, False]])}
    assert Loss(constraints(rules))(tensors) == 1


def test_a_check_on_the_models_value_chooses_the_steps_and_takes_no_gradient():
    found = constraints("constraint X <= 0 :- p(early, P), P > 0.5, x(early, X).")
    p, x = tensor([[0.9, 0.1, 0.6]], requires_grad=True), tensor([[1.0, 50, 3]], requires_grad=True)
    tensors = {"p": p, "x": x, "part": torch.zeros(1, 3)}
    loss = Loss(found)(tensors)
    loss.backward()
    assert (loss.item(), x.grad.tolist(), p.grad) == (2, [[0.5, 0, 0.5]], None)
    outcome, index = assess(found, tensors)[0].worst()
    assert explain(outcome.proof, tensors, index).lines().splitlines()[1:] == [
        "  m.p(early, 0.6)",
        "  0.6 > 0.5",
        "  m.x(early, 3)",
        "  3 <= 0  ✗",
    ]


@pytest.mark.parametrize("condition", ["X <= 0", "2 * X <= 0"])
def test_per_batch_lets_the_samples_errors_cancel(condition):
    loss = Loss(constraints(f"constraint {condition} :- x(early, X)."))
    tensors = {"x": tensor([[4.0], [-4], [99]]), "part": tensor([[0], [0], [1]])}
    assert loss(tensors, "per_sample") > 0
    assert loss(tensors, "per_batch") == 0


@pytest.mark.parametrize(
    "condition",
    ["1 / X > 9", "sqrt(X) > 9", "log(X) > 9", "X ** -1 > 9", "X ** 0.5 > 9", "P > 0.9"],
)
def test_zero_and_negative_values_give_no_nan(condition):
    found = constraints(f"constraint {condition} and P < 0.5 :- x(early, X), p(early, P).")
    x, p = tensor([[0.0, -1, 2]], requires_grad=True), tensor([[0.0, 1, 0.5]], requires_grad=True)
    loss = Loss(found)({"x": x, "p": p, "part": torch.zeros(1, 3)})
    gradients = torch.autograd.grad(loss, [x, p], materialize_grads=True)
    assert loss > 0 and all(value.isfinite().all() for value in (loss, *gradients))


def test_a_division_by_zero_is_undefined_unless_a_branch_avoids_it():
    program = Program(RuleSet(), MODEL)
    (way,) = program.solve("x(early, X), A is 1 / X, B is 1 / X if X > 0 else 5")
    assert value_of(way.bindings["A"], one_step()).isnan()
    assert value_of(way.bindings["B"], one_step()) == 5


MIXED = """
constraint P >= 0.7 :- p(Part, P).
constraint a: 0.2 < P <= 0.4 :- p(marked, P).
constraint P > 0.6 :- p(Part, P), x(Part, X), X > 0.3, 1 / X > 1.2.
constraint X == 0.5 and Y > 0.6 :- x(late, X), y(late, Y).
constraint X * P > Y or X < 0.1 :- x(Part, X), p(Part, P), y(Part, Y), Y > 0.2.
"""


def random_tensors(seed):
    generator = torch.Generator().manual_seed(seed)
    shapes = {"p": (3, 4), "x": (3, 4), "y": (3, 4, 2, 2), "marked": (3, 4), "part": (3, 4)}
    made = {k: torch.rand(s, generator=generator, dtype=torch.float64) for k, s in shapes.items()}
    return made | {"marked": made["marked"] > 0.4, "part": (3 * made["part"]).long() - 1}


@pytest.mark.parametrize("granularity", ["per_sample", "per_batch"])
@pytest.mark.parametrize("in_numpy", [True, False])  # off the CPU, the same lines run in torch
@pytest.mark.parametrize("seed", range(3))
def test_the_batched_loss_is_the_sum_of_its_proofs_and_has_their_gradient(
    seed, in_numpy, granularity, monkeypatch
):
    monkeypatch.setattr(loss_module, "_uses_numpy", lambda _: in_numpy)
    found, tensors = constraints(MIXED, "weight(a, 0.3)"), random_tensors(seed)
    loss, expected = Loss(found), sum(f.loss for f in assess(found, tensors, granularity))
    assert loss(tensors, granularity).item() == pytest.approx(expected)
    assert torch.autograd.gradcheck(
        lambda p, x, y: 2 * loss(tensors | {"p": p, "x": x, "y": y}, granularity),
        [tensors[name].requires_grad_() for name in "pxy"],
        fast_mode=True,
    )


@pytest.mark.parametrize("granularity", ["per_sample", "per_batch"])
def test_the_loss_never_reads_a_tensor_so_it_runs_on_a_device_that_holds_no_data(granularity):
    tensors = {name: value.to("meta") for name, value in random_tensors(0).items()}
    tensors["p"].requires_grad_()
    Loss(constraints(MIXED))(tensors, granularity).backward()
    assert tensors["p"].grad.is_meta
