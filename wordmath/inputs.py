"""What the network is fed: each token's encoding, and how it matches the question."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from wordmath.encoder import Encoding
from wordmath.reading import Reading

FEATURES = 10
IN_QUESTION, PLAIN = 0, 7  # two of them. The other kinds of number follow PLAIN
THAN = re.compile(r"\bthan\b|比|占", re.IGNORECASE)


@dataclass(frozen=True)
class Inputs:
    """One problem, or with a leading axis on every field a batch of them."""

    vectors: Tensor  # [token, encoder's width]
    words: Tensor  # [token]: numbers in the vocabulary, from 1; 0 pads
    features: Tensor  # [token, FEATURES]
    places: Tensor  # [number]: the token at which each number stands
    values: Tensor  # [number], in double precision
    present: Tensor  # [number]: false where a batch is padded

    @classmethod
    def of(cls, reading: Reading, encoding: Encoding) -> "Inputs":
        words, starts, ends = encoding.tokens.numpy().T
        places = [min(int(ends.searchsorted(end)), len(ends) - 1) for _, end in reading.places]
        asking = (ends > reading.question[0]) & (starts < reading.question[1])
        vectors = encoding.vectors.numpy().astype(np.float32)
        vectors -= vectors.mean(0)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6
        # Each token of the question is matched against the story, and the other way round.
        across = asking[:, None] != asking[None, :]
        same = words[:, None] == words[None, :]
        likeness = np.where(across, vectors @ vectors.T + same, -1)
        matched, best = (same & across).any(1), likeness.argmax(1)
        than = THAN.search(reading.wording, *reading.question)
        features = np.zeros((len(words), FEATURES), np.float32)
        features[:, IN_QUESTION] = asking
        features[:, 1] = matched
        features[:, 2] = matched / np.maximum(1, (same & ~asking).sum(1))  # a rare word says more
        features[:, 3] = likeness.max(1) - matched
        features[:, 4] = matched * (starts[best] >= than.end() if than else 0)
        features[:, 5] = matched * (best - asking.argmax()) / max(1, asking.sum()) * ~asking
        features[:, 6] = same.sum(1) > 1
        for place, numeral in zip(places, reading.numerals, strict=True):
            features[place, PLAIN + ("plain", "percent", "fraction").index(numeral.kind)] = 1
        return cls(
            encoding.vectors,
            torch.from_numpy(words + 1).long(),
            torch.from_numpy(features),
            torch.tensor(places),
            torch.tensor([numeral.value for numeral in reading.numerals], dtype=torch.float64),
            torch.ones(len(places), dtype=torch.bool),
        )

    @classmethod
    def stack(cls, problems: Sequence["Inputs"]) -> "Inputs":
        fields = zip(*(vars(problem).values() for problem in problems), strict=True)
        vectors, *rest = (pad_sequence(list(field), batch_first=True) for field in fields)
        return cls(vectors.float(), *rest)
