"""One sequence as the player sees it: a trace's arrays, with what is known about the task."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ntm import Episode, Trace
from ntm.episode import PHASES

Array = NDArray[Any]
HEAD = re.compile(r"(read|write)(\d{1,2})(?=\.)")


@dataclass(frozen=True, eq=False)
class Recording:
    """Arrays of [step, …] by name, any of which may be missing.

    Besides the names of a trace there are `input`, `target`, `mask`, `phase` (text), `source`
    and `value.NAME`. `initial` holds the state before step 0.
    """

    arrays: Mapping[str, Array]
    initial: Mapping[str, Array] = field(default_factory=dict)
    item_steps: int = 1  # how many input steps show one item

    @classmethod
    def of(cls, trace: Trace, episode: Episode | None = None, sequence: int = 0) -> Self:
        arrays: dict[str, Array] = {name: array[sequence] for name, array in trace.items()}
        initial = {name: array[sequence] for name, array in trace.initial.items()}
        if episode is None:
            return cls(arrays, initial)
        one = episode.to("cpu").pick(sequence)
        arrays = {name: array[: one.phase.shape[1]] for name, array in arrays.items()}
        given = {"input": one.inputs, "target": one.targets, "mask": one.mask, "source": one.source}
        given |= {f"value.{name}": values for name, values in one.values.items()}
        arrays |= {name: tensor[0].numpy() for name, tensor in given.items()}
        arrays["phase"] = np.array(PHASES)[one.phase[0].numpy()]
        return cls(arrays, initial, max(1, int((arrays["phase"] == "input").sum()) // one.length))

    def __getitem__(self, name: str) -> Array:
        return self.arrays[name]

    def __contains__(self, name: str) -> bool:
        return name in self.arrays

    def has(self, head: str, *quantities: str) -> bool:
        return all(f"{head}.{quantity}" in self for quantity in quantities)

    def before(self, name: str, step: int) -> Array | None:
        """What the step found: the last step's value, or the initial one."""
        return self[name][step - 1] if step else self.initial.get(name)

    @property
    def steps(self) -> int:
        return len(next(iter(self.arrays.values())))

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(array.nbytes for array in self.arrays.values())

    @cached_property
    def heads(self) -> list[str]:
        """The heads that have a weighting, read heads first."""
        found = (HEAD.match(name) for name in self.arrays if name.endswith(".weighting"))
        return [m[0] for m in sorted(filter(None, found), key=lambda m: (m[1], int(m[2])))]

    def heads_of(self, kind: str) -> list[str]:
        return [head for head in self.heads if head.startswith(kind)]

    @cached_property
    def rows(self) -> int:
        if self.heads:
            return self[f"{self.heads[0]}.weighting"].shape[1]
        return self["memory"].shape[1] if "memory" in self else 0

    @cached_property
    def peak(self) -> Array:
        """[row]: the greatest weight that any head ever gave it."""
        peaks = [self[f"{head}.weighting"].max(0) for head in self.heads]
        return np.max([np.zeros(self.rows), *peaks], 0)

    @cached_property
    def phases(self) -> Array:
        return self.arrays.get("phase", np.full(self.steps, ""))

    @cached_property
    def scored(self) -> Array:
        """[step]: whether the output counts."""
        return self.arrays.get("mask", np.ones(self.steps)).astype(bool)

    @cached_property
    def wrong(self) -> Array | None:
        """[step, bit]: where the output, rounded, is not the target."""
        if "output" not in self or "target" not in self:
            return None
        return ((self["output"] > 0.5) != (self["target"] > 0.5)) & self.scored[:, None]

    @property
    def wrong_bits(self) -> int:
        return 0 if self.wrong is None else int(self.wrong.sum())

    @cached_property
    def items(self) -> Array:
        """[step]: the item being shown, counting from 1, or 0."""
        shown = self.phases == "input"
        return np.where(shown, (shown.cumsum() - 1) // self.item_steps + 1, 0)
