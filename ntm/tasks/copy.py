"""Copy (section 4.1): repeat a sequence of items."""

import numpy as np
from numpy.typing import ArrayLike

from ntm.recipe import Recipe
from ntm.tasks import paper
from ntm.tasks.task import Items, Task
from ntm_base.messages import Message


class Copy(Task):
    name = "copy"
    title = Message("Copy")

    def sources(self, items: Items) -> ArrayLike:
        return np.arange(items.shape[1])

    def presets(self) -> dict[str, Recipe]:
        fast = {
            "machine.units": 32,
            "machine.columns": 24,
            # Clipping this hard gives every batch an equal say. Otherwise the first updates' large
            # gradients fill Adam's memory, and shrink its steps for a hundred updates more.
            "optimiser": {"updates": 2000, "rate": 0.04, "clip_at": 0.005},
            "guidance.weight": 0.3,
            "goal": {"every": 250, "settle_below": 0.0003},
            "batch_size": 24,
            "sparse_share": 0.25,
            "training_rows": 25,  # an odd ring, so that a head in strides of two still has room
        }
        large = {  # enough work in each step to keep a GPU busy
            "machine.units": 256,
            "machine.columns": 32,
            "optimiser": {"updates": 2000, "rate": 0.01, "clip_at": 0.005},
            "goal": {"every": 250, "settle_below": 0.0003},
            "batch_size": 256,
            "sparse_share": 0.25,
        }
        return {
            "fast": self.recipe(fast),
            "large": self.recipe(large),
            "paper": self.recipe(paper.network("lstm", 1, 100, 1, rate=1e-4)),
        }
