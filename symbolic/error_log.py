"""The error-pattern log: failures of one kind in one place, counted together, in bounded space."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ntm_base.messages import Message, Place, UserError
from ntm_base.tables import write_csv

VERSION = 1
FLAG_ABOVE = 3
MAX_PATTERNS = 500
MAX_POINTS = 32  # in a trend

Kind = Literal["rule", "output", "rows"]
TITLES = {
    "rule": Message("breaks your rule"),
    "output": Message("wrong output"),
    "rows": Message("out of memory rows"),
}


@dataclass
class Pattern:
    kind: Kind
    constraint: str
    where: dict[str, Any]  # what sets it apart, in the model's own words
    count: int = 0  # samples that showed it
    checked: int = 0  # samples that were looked at, since it was first seen
    example: dict[str, Any] = field(default_factory=dict)  # the latest; enough to reopen it
    last_seen: int = 0  # an update's number
    history: list[list[int]] = field(default_factory=list)  # [update, count, checked, looks]

    @property
    def title(self) -> Message:
        return TITLES[self.kind]

    @property
    def flagged(self) -> bool:
        return self.count > FLAG_ABOVE

    @property
    def rate(self) -> float:
        return self.count / max(self.checked, 1)

    @property
    def trend(self) -> list[tuple[int, float]]:
        """The share of samples that showed it, up to each of some updates."""
        return [(update, count / max(checked, 1)) for update, count, checked, _ in self.history]

    @property
    def direction(self) -> Literal["rising", "falling", "steady"]:
        """The last third of the trend against the first."""
        rates = [rate for _, rate in self.trend]
        third = max(1, len(rates) // 3)
        change = (sum(rates[-third:]) - sum(rates[:third])) / third
        return "steady" if abs(change) < 0.05 else "rising" if change > 0 else "falling"

    def note(self, count: int, checked: int, update: int) -> None:
        self.count += count
        self.checked += checked
        history = self.history
        if history and (history[-1][0] == update or history[-1][3] < history[0][3]):
            history[-1] = _merged(history[-1], [update, count, checked, history[-1][0] != update])
            return
        if len(history) == MAX_POINTS:
            history[:] = map(_merged, history[::2], history[1::2])
        history.append([update, count, checked, 1])


class ErrorLog:
    def __init__(self) -> None:
        self._patterns: dict[tuple[Any, ...], Pattern] = {}

    def __len__(self) -> int:
        return len(self._patterns)

    def add(
        self,
        kind: Kind,
        constraint: str,
        where: Mapping[str, Any],
        count: int = 1,
        checked: int = 1,
        update: int = 0,
        example: Mapping[str, Any] | None = None,
    ) -> None:
        """Of `checked` samples, `count` failed. Report 0 too: that is how a trend falls."""
        key = _key(kind, constraint, where)
        if key not in self._patterns:
            if not count:
                return
            if len(self._patterns) >= MAX_PATTERNS:
                self._forget_one()
            self._patterns[key] = Pattern(kind, constraint, dict(where))
        pattern = self._patterns[key]
        pattern.note(count, checked, update)
        if count:
            pattern.example, pattern.last_seen = dict(example or {}), update

    def patterns(self) -> list[Pattern]:
        """The most frequent first."""
        return sorted(self._patterns.values(), key=lambda pattern: -pattern.count)

    def to_json(self) -> str:
        patterns = [vars(pattern) for pattern in self._patterns.values()]
        return json.dumps({"version": VERSION, "patterns": patterns}, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str | bytes, name: str = "errors.json") -> "ErrorLog":
        log = cls()
        try:
            stored = json.loads(text)
            if stored["version"] > VERSION:
                raise UserError(
                    "this log is from a newer release. Upgrade to open it.", Place(name)
                )
            for pattern in (Pattern(**fields) for fields in stored["patterns"]):
                log._patterns[_key(pattern.kind, pattern.constraint, pattern.where)] = pattern
        except (ValueError, KeyError, TypeError, AttributeError):
            raise UserError("this is not an error log.", Place(name)) from None
        return log

    def to_csv(self) -> str:
        """The table for `error_patterns.csv`. It starts with a byte-order mark, for Excel."""
        patterns = self.patterns()
        wheres = list(dict.fromkeys(name for pattern in patterns for name in pattern.where))
        examples = list(dict.fromkeys(name for pattern in patterns for name in pattern.example))
        header = ["kind", "constraint", *wheres, "count", "checked", "rate", "flagged", "trend"]
        rows = [
            [str(pattern.title), pattern.constraint]
            + [pattern.where.get(name, "") for name in wheres]
            + [pattern.count, pattern.checked, round(pattern.rate, 4), int(pattern.flagged)]
            + [pattern.direction, *(pattern.example.get(name, "") for name in examples)]
            for pattern in patterns
        ]
        return write_csv([header + [f"example_{name}" for name in examples], *rows]).decode()

    def _forget_one(self) -> None:
        """The rare go first, and of those the longest unseen."""
        patterns = self._patterns
        del patterns[min(patterns, key=lambda k: (patterns[k].flagged, patterns[k].last_seen))]


def _key(kind: str, constraint: str, where: Mapping[str, Any]) -> tuple[Any, ...]:
    return (kind, constraint, *sorted((name, str(value)) for name, value in where.items()))


def _merged(earlier: list[int], later: list[int]) -> list[int]:
    return [later[0], *(a + b for a, b in zip(earlier[1:], later[1:], strict=True))]
