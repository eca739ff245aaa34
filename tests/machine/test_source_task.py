import numpy as np
import pytest

from ntm.card import TaskName
from ntm_base.messages import UserError
from ntm_lab.tasks import REVERSE, find_task


def task(rule):
    return find_task(TaskName(name="mine", definition=rule))


@pytest.mark.parametrize(
    ("rule", "order"),
    [
        (REVERSE.definition, [4, 3, 2, 1, 0]),
        ("source(N, I, J) :- J is I mod N + 1", [1, 2, 3, 4, 0]),
        ("source(N, I, J) :- J is 2 * I, J =< N", [1, 3]),
    ],
)
def test_a_source_rule_says_which_item_each_answer_repeats(rule, order):
    episode = task(rule).episode(5, 1, np.random.default_rng(0))
    assert episode.targets[episode.mask].tolist() == episode.inputs[0, order, :8].tolist()


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("source(N, I, J) :- J is I + 1", "from 1 to 1, but gives 2"),
        ("source(N, I, J) :- J in (1, N)", "gives 1, 2"),
        ("source(N, I, J) :- J is I, N > 99", "no solution"),
        ("sauce(N, I, J) :- J is I", "source"),
    ],
)
def test_a_rule_that_defines_no_task_is_refused_before_training(rule, cause):
    with pytest.raises(UserError, match=cause):
        task(rule)
