"""The whole episode as fused Numba kernels, for the CPU: the plain step, restated for speed.

Read `step.py` beside ntm/machine.py. Numba is slow to import, so that waits until it is needed.
"""

from functools import cache
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from ntm.config import MachineConfig
from ntm.machine import Machine

if TYPE_CHECKING:
    from ntm.kernels.fused import Fused


def fuse(machine: Machine, threads: int | None = None, vector: Tensor | None = None) -> "Fused":
    """A callable that does what `machine(inputs, rows, keep)` does, many times faster."""
    from ntm.kernels.fused import Fused

    return Fused(machine, threads, vector)


@cache
def warm_up() -> None:
    """Load the kernels from the disk cache, or compile them into it. They serve every machine."""
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        machine = Machine(MachineConfig(units=1, rows=1, columns=1))
        fuse(machine)(torch.zeros(1, 1, machine.config.input_size))["logits"].sum().backward()
