"""Problems made ready to learn from."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ntm_base.messages import UserError
from wordmath.encoder import Encoder
from wordmath.inputs import Inputs
from wordmath.pretrained import Encoding, Progress
from wordmath.problems import Problem
from wordmath.reading import Reading, read
from wordmath.tagger import TAGS

MAX_NUMBERS = 6  # candidates grow with the cube of the count, and real problems seldom have more


@dataclass(frozen=True)
class Example:
    reading: Reading
    inputs: Inputs
    answer: float
    tags: Tensor | None  # [token]


def examples_of(
    problems: Sequence[Problem], encoder: Encoder, progress: Progress | None = None
) -> list[Example]:
    """Those of the problems that have an answer, and at most MAX_NUMBERS numbers."""
    usable = []
    for problem in problems:
        with suppress(UserError):
            reading = read(problem.text)
            if problem.answer is not None and len(reading.numerals) <= MAX_NUMBERS:
                usable.append((problem, reading, problem.answer))
    encodings = encoder.encode([reading.wording for _, reading, _ in usable], progress)
    return [
        Example(reading, Inputs.of(reading, encoding), answer, _tags(problem, reading, encoding))
        for (problem, reading, answer), encoding in zip(usable, encodings, strict=True)
    ]


def _tags(problem: Problem, reading: Reading, encoding: Encoding) -> Tensor | None:
    """A token takes the tag of its last character."""
    if problem.tags is None:
        return None
    of_character = np.zeros(len(reading.text) + 1, np.int64)
    for tag, start, end in problem.tags:
        of_character[start:end] = TAGS.index(tag)
    ends = [reading.in_text(end) - 1 for end in encoding.spans[:, 1].tolist()]
    return torch.from_numpy(of_character[ends])
