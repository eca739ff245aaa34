"""Overruling the machine: set a traced quantity, and let the run go on from there."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ntm_base.messages import UserError

MAX_VALUE = 1e6


@dataclass(frozen=True)
class Intervention:
    """Force `name` to `value` at `step` and, unless `once`, at every later step.

    `part` narrows it along the quantity's first axis, to one index or to (start, stop):

        Intervention("read0.sharpness", 1)                          # never sharpen
        Intervention("write0.shift", (1, 0, 0), step=3, once=True)  # one move backward
        Intervention("memory", 0, step=5, once=True, part=2)        # wipe row 2
        Intervention("write0.weighting", 0, step=4)                 # switch a head off
    """

    name: str
    value: float | Sequence[float]
    step: int = 0
    once: bool = False
    part: int | tuple[int, int] | None = None

    def acts_at(self, step: int) -> bool:
        return step == self.step if self.once else step >= self.step

    def apply(self, quantity: Tensor) -> None:
        quantity[:, *self._index] = torch.from_numpy(self._numbers).to(quantity)

    def check(self, shape: tuple[int, ...], steps: int) -> None:
        """Refuse what does not fit a quantity of this shape, in an episode of so many steps."""
        if not 0 <= self.step < steps:
            raise UserError(
                "{name} cannot be set at step {step}: the steps are 0 to {last}.",
                name=self.name,
                step=self.step,
                last=steps - 1,
            )
        if not np.all(np.abs(self._numbers) <= MAX_VALUE):
            raise UserError(
                "{name} can be set to numbers up to {limit:g} in size.",
                name=self.name,
                limit=MAX_VALUE,
            )
        try:
            chosen = np.empty(shape)[(*self._index, ...)]
            chosen[...] = self._numbers
        except (IndexError, ValueError):
            chosen = np.empty(0)
        if not chosen.size:
            raise UserError(
                "{name} has the shape {shape}, which that value or part does not fit.",
                name=self.name,
                shape=list(shape),
            )

    @property
    def _numbers(self) -> NDArray[np.float64]:
        return np.asarray(self.value, np.float64).copy()

    @property
    def _index(self) -> tuple[int | slice, ...]:
        if self.part is None:
            return ()
        return (slice(*self.part),) if isinstance(self.part, tuple) else (self.part,)
