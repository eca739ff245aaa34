"""Bounds on what a rule text may cost. They are counted, not signalled: pages run in threads."""

import time
from typing import Any

from ntm_base.messages import Place, UserError

SECONDS = 1.2  # of this thread's processor time, for one query
MAX_DEPTH = 600  # goals within goals; PyKE itself overflows Python's stack before 500
MAX_SIZE = 100_000  # items and characters in one value
MAX_DIGITS = 3000  # in a whole number
MAX_TERM = 400  # operations and operands in one term
MAX_PROOFS = 5000  # of all constraints together
STEPS_BETWEEN_LOOKS = 2000  # at the clock


def too_large(place: Place | None = None) -> UserError:
    return UserError(
        "a value here is too large: the limits are {size:,} items or characters, "
        "and {digits:,} digits.",
        place,
        size=MAX_SIZE,
        digits=MAX_DIGITS,
    )


class Budget:
    """The time left to a query. Every loop that a rule can prolong spends from it."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.renew()

    def renew(self) -> None:
        self.deadline = time.thread_time() + self.seconds
        self.steps = STEPS_BETWEEN_LOOKS

    def spend(self, steps: int = 1) -> None:
        self.steps -= steps
        if self.steps < 0:
            self.steps = STEPS_BETWEEN_LOOKS
            if time.thread_time() > self.deadline:
                raise UserError(
                    "the search was stopped after {seconds:g} s. "
                    "Look for a loop with no end, or premises with too many combinations.",
                    seconds=self.seconds,
                )

    def admit(self, value: Any) -> Any:
        """The value, if it is small enough to compare, hash and print. Repeats count each time."""
        size, waiting = 0, [value]
        while waiting:
            part = waiting.pop()
            if isinstance(part, int):
                if part.bit_length() > MAX_DIGITS * 10 // 3:
                    raise too_large()
                size += part.bit_length() // 64
            elif isinstance(part, str):
                size += len(part)
            elif isinstance(part, range):
                size += len(part[: MAX_SIZE + 1])
            elif isinstance(part, tuple | list | set | frozenset | dict):
                size += len(part)
                waiting.extend(part.items() if isinstance(part, dict) else part)
            if size > MAX_SIZE:
                raise too_large()
        self.spend(1 + size)
        return value
