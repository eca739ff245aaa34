"""Associative recall (section 4.3): shown a list and one of its items, give the next item."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ntm.episode import DELIMITER, INPUT, QUERY, SEPARATOR, Episode, ask_and_answer
from ntm.recipe import Recipe
from ntm.tasks import paper
from ntm.tasks.task import Items, Task
from ntm_base.messages import Message, UserError

VECTORS, WIDTH = 3, 6  # an item is three vectors of six bits
SPAN = 1 + VECTORS  # steps, with its separator


class Recall(Task):
    """Channel 6 comes before each item, and channel 7 before and after the query."""

    name = "recall"
    title = Message("Associative recall")
    bits = VECTORS * WIDTH
    input_size = WIDTH + 2
    output_size = WIDTH
    lengths = (2, 6)
    test_length = 12
    phases = ("separator", "input", "query", "delimiter", "output")
    options: ClassVar = {"query": (1, 5)}  # which item is shown again, counting from 1

    def draw_options(
        self, length: int, batch: int, rng: np.random.Generator
    ) -> dict[str, ArrayLike]:
        return {"query": rng.integers(1, length, batch)}

    def lay_out(self, items: Items, **options: ArrayLike) -> Episode:
        batch, length, _ = items.shape
        query = np.broadcast_to(options.get("query", 1), batch).astype(int)
        if not 1 <= query.min() <= query.max() < length:
            raise UserError(
                "the query must be an item that another follows, and there are {length} items.",
                length=length,
            )
        shown = np.concatenate([items, items[np.arange(batch), query - 1, None]], 1)
        blocks = np.zeros((batch, length + 2, SPAN, self.input_size), np.float32)
        blocks[:, :-1, 1:, :WIDTH] = shown.reshape(batch, -1, VECTORS, WIDTH)
        blocks[:, :length, 0, WIDTH] = 1
        blocks[:, length:, 0, WIDTH + 1] = 1
        question = blocks.reshape(batch, -1, self.input_size)[:, :-VECTORS]
        phases = [SEPARATOR, *[INPUT] * VECTORS] * length + [QUERY] * SPAN + [DELIMITER]
        source = SPAN * query[:, None] + 1 + np.arange(VECTORS)
        return ask_and_answer(question, phases, source, WIDTH, length)

    def presets(self) -> dict[str, Recipe]:
        fast = {
            "machine.units": 48,
            "machine.strength_bias": 5,
            "optimiser": {"updates": 5000, "rate": 0.005, "decay": 0.5},
            "goal": {"wrong_bits": 0.05, "every": 250, "stop": False},
            "batch_size": 16,
            "training_rows": 32,
        }
        return {
            "fast": self.recipe(fast),
            "paper": self.recipe(paper.network("lstm", 1, 100, 1, rate=1e-4)),
        }
