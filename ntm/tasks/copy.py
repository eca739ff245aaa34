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
        return {
            "fast": self.recipe({"optimiser.updates": 3000}),
            "paper": self.recipe(paper.network("lstm", 1, 100, 1, rate=1e-4)),
        }
