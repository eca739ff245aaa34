"""Each teaching set, trained as the page trains it, shows what its comment promises."""

import numpy as np
import pytest

from ntm import TASKS
from ntm.training import Training
from ntm_lab.rules.guide import Guide
from ntm_lab.rules.library import find, recipe_for
from ntm_lab.rules.verdict import judge

COPY = TASKS["copy"]
ITEMS = 10


def train(name, changes=None):
    rule_set = find(name)
    recipe = recipe_for(rule_set, COPY.presets()["fast"]).changed(changes or {})
    guide = Guide(rule_set, recipe.machine, COPY)
    training = Training(COPY, recipe, 0, guide.loss, guide.keep)
    for _update in training:
        pass
    machine = training.best_machine()
    return machine, machine.trace(COPY.episode(ITEMS, 8, np.random.default_rng(0)).inputs)


def rows(trace):
    """Where the items are written, and where they are read."""
    return trace["write0.weighting"][:, :ITEMS].argmax(-1), trace["read0.weighting"][
        :, -ITEMS:
    ].argmax(-1)


@pytest.mark.parametrize(
    ("name", "stride"), [("copy", 1), ("copy_backward", -1), ("copy_every_second_row", 2)]
)
def test_the_heads_walk_as_the_rules_say_until_memory_runs_out(name, stride):
    machine, trace = train(name)
    for walk in rows(trace):
        assert (walk == stride * np.arange(1, ITEMS + 1) % 128).all()
    assert judge(machine, find(name), 60).outcome == "right"
    assert judge(machine, find(name), 140 // abs(stride)).outcome == "rows"
    if stride == -1:
        verdict = judge(machine, find("copy"), 60)
        assert verdict.outcome == "right"
        assert set(verdict.broken) == {"write_along_the_tape", "read_along_the_tape"}


def test_the_read_head_rewinds_by_content_and_sharpens():
    _machine, trace = train("copy_by_content")
    assert np.array_equal(*rows(trace))
    assert trace["read0.gate"][:, ITEMS].min() > 0.9
    blurred, sharp = (trace[f"read0.{s}"][:, ITEMS].max(-1) for s in ("shifted", "weighting"))
    assert sharp.mean() > max(0.95, blurred.mean())


def test_the_impossible_set_is_kept_at_the_cost_of_the_task():
    machine, _trace = train("copy_impossible", {"optimiser.updates": 200})
    verdict = judge(machine, find("copy_impossible"), 20)
    assert (verdict.outcome, verdict.broken) == ("output", {})
    assert verdict.wrong_bits > 40
