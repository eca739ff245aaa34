"""Repeat copy (section 4.2): repeat a sequence a given number of times, then mark the end."""

from typing import ClassVar

import numpy as np
import torch
from numpy.typing import ArrayLike

from ntm.episode import DELIMITER, INPUT, NONE, OUTPUT, Episode, ask_and_answer
from ntm.recipe import Recipe
from ntm.tasks import paper
from ntm.tasks.task import MAX_STEPS, Items, Task
from ntm_base.messages import Message, UserError

MEAN, DEVIATION = 5.5, 8.25**0.5  # of 1 to 10 repeats, by which the count is normalised


class RepeatCopy(Task):
    """The delimiter step sets channel 8 and gives the count in 9. Output 8 marks the end."""

    name = "repeat_copy"
    title = Message("Repeat copy")
    input_size = 10
    output_size = 9
    lengths = (1, 10)
    test_length = 20
    options: ClassVar = {"repeats": (1, 10)}

    def lay_out(self, items: Items, **options: ArrayLike) -> Episode:
        batch, length, _ = items.shape
        repeats = np.broadcast_to(options.get("repeats", 2), batch).astype(int)
        if not 1 <= repeats.min() <= repeats.max() <= MAX_STEPS // length:
            raise UserError("repeats must be 1 to {high}.", high=MAX_STEPS // length)
        question = np.zeros((batch, length + 1, self.input_size), np.float32)
        question[:, :length, : self.bits] = items
        question[:, length, self.bits] = 1
        question[:, length, self.bits + 1] = (repeats - MEAN) / DEVIATION

        answer = np.arange(length * repeats.max() + 1)
        source = np.where(answer < length * repeats[:, None], answer % length, NONE)
        phases = [INPUT] * length + [DELIMITER]
        episode = ask_and_answer(question, phases, source, self.output_size, length)

        end = torch.arange(batch), torch.from_numpy(length + 1 + length * repeats)
        episode.targets[*end, self.bits] = 1
        episode.mask[end] = True
        episode.phase[end] = OUTPUT
        return episode

    def presets(self) -> dict[str, Recipe]:
        fast = {
            "machine.units": 48,
            "machine.squash": "linear",
            "machine.strength_bias": 5,
            "optimiser": {"updates": 5000, "rate": 0.008, "decay": 0.8, "clip_at": 0.1},
            "guidance.weight": 0.1,
            "goal": {"wrong_bits": 0.1, "every": 500, "stop": False},
            "training_rows": 32,
        }
        return {
            "fast": self.recipe(fast),
            "paper": self.recipe(paper.network("lstm", 1, 100, 1, rate=1e-4)),
        }
