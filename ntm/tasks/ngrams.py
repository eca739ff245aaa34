"""Dynamic N-grams (section 4.4): predict the next bit of a source that is new in each sequence."""

from typing import ClassVar

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from ntm.episode import NONE, OUTPUT, Episode
from ntm.recipe import Recipe
from ntm.tasks import paper
from ntm.tasks.task import Items, Task
from ntm_base.messages import Message, UserError

ORDER = 5  # the next bit depends on so many before it
CONTEXTS = 2**ORDER


class NGrams(Task):
    """An item is one bit. Each step shows a bit and is scored on the one that follows."""

    name = "ngrams"
    title = Message("Dynamic N-grams")
    bits = input_size = output_size = 1
    lengths = (200, 200)
    test_length = 400
    phases = ("output",)
    rows: ClassVar = {
        "context": Message("the last five bits, read as a number"),
        "last_context": Message("the five bits before this one, read as a number"),
    }

    def draw_items(self, length: int, batch: int, rng: np.random.Generator) -> Items:
        table = rng.beta(0.5, 0.5, (batch, CONTEXTS))
        chances = rng.random((length, batch))
        bits = chances < 0.5
        context, sequence = np.zeros(batch, int), np.arange(batch)
        for step in range(length):
            if step >= ORDER:
                bits[step] = chances[step] < table[sequence, context]
            context = (2 * context + bits[step]) % CONTEXTS
        return bits.T[..., None].astype(np.float32, order="C")

    def lay_out(self, items: Items, **options: ArrayLike) -> Episode:
        batch, length, _ = items.shape
        if length < 2:
            raise UserError("prediction needs at least two bits.")
        bits = torch.from_numpy(items)
        padded = torch.nn.functional.pad(bits[:, :-1, 0].long(), (ORDER, 0))
        contexts = padded.unfold(1, ORDER, 1) @ 2 ** torch.arange(ORDER - 1, -1, -1)
        contexts[:, :ORDER] = NONE  # [batch, length]: the context of each bit
        shape = (batch, length - 1)
        return Episode(
            inputs=bits[:, :-1],
            targets=bits[:, 1:],
            mask=torch.full(shape, True),
            phase=torch.full(shape, OUTPUT),
            source=torch.full(shape, NONE),
            length=length,
            rows={"context": contexts[:, 1:], "last_context": contexts[:, :-1]},
        )

    def best_possible(self, episode: Episode) -> Tensor:
        """Equation 10: (N₁ + ½) / (N₁ + N₀ + 1), counting what followed this context so far."""
        context = episode.rows["context"][..., None]
        here = (context == torch.arange(CONTEXTS, device=context.device)).float()
        ones = here * episode.targets  # [batch, step, context]
        seen, seen_ones = (((x.cumsum(1) - x) * here).sum(-1, keepdim=True) for x in (here, ones))
        return (seen_ones + 0.5) / (seen + 1)

    def presets(self) -> dict[str, Recipe]:
        fast = {
            "machine.units": 48,
            "machine.rows": CONTEXTS,
            "machine.initial": "learned",  # so that an unused row can be found by content
            "machine.strength_bias": 5,
            "optimiser": {"updates": 3000, "rate": 0.005, "decay": 0.6},
            "goal": {"excess_bits": 1.5, "every": 250, "stop": False},
        }
        as_published = paper.network("lstm", 1, 100, 1, rate=3e-5) | {"goal.excess_bits": 1.5}
        return {"fast": self.recipe(fast), "paper": self.recipe(as_published)}
