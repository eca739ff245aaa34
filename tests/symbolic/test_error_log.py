import csv
import io

import pytest

from ntm_base.messages import UserError
from symbolic import ErrorLog
from symbolic.error_log import MAX_PATTERNS, MAX_POINTS

WHERE = {"head": "read0", "phase": "output", "length": 5}


def test_a_pattern_is_flagged_once_seen_more_than_three_times():
    log = ErrorLog()
    log.add("rule", "walk", WHERE, count=3, checked=8)
    log.add("rule", "walk", WHERE | {"length": 6}, count=0, checked=8)
    assert [pattern.flagged for pattern in log.patterns()] == [False]
    log.add("rule", "walk", WHERE, count=1, checked=8, example={"step": 7})
    (pattern,) = log.patterns()
    assert (pattern.flagged, pattern.rate, pattern.example) == (True, 0.25, {"step": 7})


def test_a_long_run_keeps_its_whole_trend_and_its_frequent_patterns_in_bounded_space():
    log = ErrorLog()
    for update in range(1000):
        log.add("rule", "walk", WHERE, 8 * (update < 500), 8, update)
        log.add("output", "", {"length": update}, 1, 8, update)
    walk = log.patterns()[0]
    assert len(log) == MAX_PATTERNS
    assert (walk.count, walk.checked, walk.direction) == (4000, 8000, "falling")
    assert MAX_POINTS // 2 <= len(walk.trend) <= MAX_POINTS
    assert walk.trend[0][0] < 100 and walk.trend[0][1] == 1 and walk.trend[-1] == (999, 0)


def test_a_stored_log_goes_on_where_it_stopped():
    log = ErrorLog()
    log.add("rows", "", WHERE, 2, 8, 1, {"seed": 3})
    reopened = ErrorLog.from_json(log.to_json())
    for either in (log, reopened):
        either.add("rows", "", WHERE, 1, 8, 2, {"seed": 4})
    assert reopened.patterns() == log.patterns()
    with pytest.raises(UserError, match="not an error log"):
        ErrorLog.from_json(log.to_json()[:-9])


def test_a_constraints_name_cannot_become_a_spreadsheet_formula():
    log = ErrorLog()
    log.add("rule", "=1+1", WHERE, example={"step": 2})
    (row,) = csv.DictReader(io.StringIO(log.to_csv().removeprefix("\ufeff")))
    assert not row["constraint"].startswith("=") and row["constraint"].endswith("=1+1")
    assert (row["kind"], row["head"], row["example_step"]) == ("breaks your rule", "read0", "2")
