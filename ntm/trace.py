"""The trace: every intermediate of an episode, by name."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from ntm.config import MachineConfig
from ntm.interventions import Intervention
from ntm_base.messages import UserError

Array = NDArray[np.float32]
MAX_BYTES = 12 * 2**30


@dataclass(frozen=True)
class Quantity:
    """Where a traced name is found in the step, which taps all heads in one tensor."""

    tapped: str
    head: int | None
    shape: tuple[int, ...]  # after [batch, step]

    def of(self, value: Tensor) -> Tensor:
        return value if self.head is None else value[:, self.head]


def quantities(config: MachineConfig, rows: int) -> dict[str, Quantity]:
    """Every name that a trace of this machine can hold."""
    found = {
        "output": Quantity("logits", None, (config.output_size,)),
        "controller.hidden": Quantity("hidden", None, (config.layers, config.units)),
    }
    if config.heads:
        found["memory"] = Quantity("memory", None, (rows, config.columns))
    shapes: dict[str, tuple[int, ...]] = {
        "key": (config.columns,),
        **dict.fromkeys(["strength", "gate", "sharpness"], ()),
        "shift": (len(config.offsets),),
        **dict.fromkeys(["content", "gated", "shifted", "weighting"], (rows,)),
    }
    for index, head in enumerate(config.heads):
        found |= {f"{head}.{name}": Quantity(name, index, shape) for name, shape in shapes.items()}
    for index in range(config.read_heads):
        found[f"read{index}.vector"] = Quantity("vector", index, (config.columns,))
    for index in range(config.write_heads):
        for name in ("erase", "add"):
            found[f"write{index}.{name}"] = Quantity(name, index, (config.columns,))
    return found


@dataclass(frozen=True, eq=False, repr=False)
class Trace(Mapping[str, Array]):
    """Arrays of [batch, step, …] by name. `initial` holds the state before step 0."""

    arrays: dict[str, Array]
    initial: dict[str, Array]

    def __getitem__(self, name: str) -> Array:
        return self.arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.arrays)

    def __len__(self) -> int:
        return len(self.arrays)

    def __repr__(self) -> str:
        return f"Trace({', '.join(f'{name}{list(a.shape)}' for name, a in self.items())})"


class Recorder:
    """The tap that fills a trace, applying interventions on the way."""

    def __init__(
        self,
        config: MachineConfig,
        initial: Mapping[str, Tensor],
        steps: int,
        keep: Collection[str] | None,
        interventions: Sequence[Intervention],
    ) -> None:
        batch, rows = initial["memory"].shape[:2]
        known = quantities(config, rows)
        names = known if keep is None else [keep] if isinstance(keep, str) else keep
        kept = {name: look_up(name, known) for name in names}
        size = 4 * batch * steps * sum(math.prod(quantity.shape) for quantity in kept.values())
        if size > MAX_BYTES:
            raise UserError(
                "this trace would take {size:.0f} GB, and the limit is {limit} GB. "
                "Name the arrays that you need in keep, or use a smaller batch.",
                size=size / 2**30,
                limit=MAX_BYTES // 2**30,
            )
        self.trace = Trace(
            {name: np.empty((batch, steps, *q.shape), np.float32) for name, q in kept.items()},
            {
                name: q.of(initial[q.tapped]).float().cpu().numpy().copy()
                for name, q in known.items()
                if q.tapped in initial
            },
        )
        self.records: dict[str, list[tuple[Quantity, Array]]] = {}
        for name, quantity in kept.items():
            self.records.setdefault(quantity.tapped, []).append((quantity, self.trace[name]))
        self.edits: dict[str, list[tuple[Quantity, Intervention]]] = {}
        for intervention in interventions:
            quantity = look_up(intervention.name, known)
            intervention.check(quantity.shape, steps)
            self.edits.setdefault(quantity.tapped, []).append((quantity, intervention))

    def tap(self, step: int, name: str, value: Tensor) -> Tensor:
        if name == "logits":
            value = torch.sigmoid(value)
        for quantity, intervention in self.edits.get(name, ()):
            if intervention.acts_at(step):
                value = value.clone()
                intervention.apply(quantity.of(value))
        if name in self.records:
            numbers = value.cpu().numpy()
            for quantity, array in self.records[name]:
                head = slice(None) if quantity.head is None else quantity.head
                array[:, step] = numbers[:, head]
        return value


def as_inputs(inputs: ArrayLike | Tensor, config: MachineConfig) -> Tensor:
    """A caller's array, in any layout and precision, as [batch, step, channel]."""
    try:
        episode = (
            inputs
            if isinstance(inputs, Tensor)
            else torch.from_numpy(np.array(inputs, float, order="C"))
        )
    except (TypeError, ValueError):
        raise UserError("inputs must be numbers, in sequences of one length.") from None
    if episode.ndim != 3 or episode.shape[2] != config.input_size or not episode.numel():
        raise UserError(
            "inputs must be [batch, step, {channels}], not {shape}.",
            channels=config.input_size,
            shape=list(episode.shape),
        )
    if not episode.float().isfinite().all():
        raise UserError("the inputs hold NaN or infinity.")
    return episode


def look_up(name: str, known: Mapping[str, Quantity]) -> Quantity:
    if name not in known:
        nearest = get_close_matches(name, known, n=1, cutoff=0)[0]
        raise UserError(
            "this machine has no {name}. Did you mean {nearest}?", name=name, nearest=nearest
        )
    return known[name]
