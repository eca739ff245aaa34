"""The BiLSTM-CRF that finds units, the things counted, and the thing asked for."""

import torch
from torch import Tensor, nn

from wordmath.inputs import FEATURES

TAGS = ("", "unit", "thing", "asked")


class Tagger(nn.Module):
    def __init__(self, token_width: int, width: int = 48) -> None:
        super().__init__()
        self.narrow = nn.Linear(token_width + FEATURES, width)
        self.lstm = nn.LSTM(width, width, batch_first=True, bidirectional=True)
        self.emit = nn.Linear(2 * width, len(TAGS))
        self.transitions = nn.Parameter(torch.zeros(len(TAGS), len(TAGS)))  # [from, to]

    def forward(self, vectors: Tensor, features: Tensor) -> Tensor:
        """Each tag's score at each token: [problem, token, tag]."""
        return self.emit(self.lstm(self.narrow(torch.cat([vectors, features], -1)))[0])

    def loss(self, scores: Tensor, tags: Tensor) -> Tensor:
        """−log P(tags), for each token: all paths by the forward algorithm, less the true one."""
        true = scores.gather(2, tags[..., None]).sum((1, 2))
        true = true + self.transitions[tags[:, :-1], tags[:, 1:]].sum(1)
        first, *rest = scores.unbind(1)
        paths = first
        for score in rest:
            paths = (paths[..., None] + self.transitions).logsumexp(1) + score
        return (paths.logsumexp(1) - true).mean() / tags.shape[1]

    def decode(self, scores: Tensor) -> list[int]:
        """The likeliest tags of one problem, by Viterbi's algorithm."""
        emitted, transitions = scores.detach().numpy(), self.transitions.detach().numpy()
        best, came_from = emitted[0], []
        for score in emitted[1:]:
            paths = best[:, None] + transitions
            came_from.append(paths.argmax(0))
            best = paths.max(0) + score
        tags = [int(best.argmax())]
        for origins in reversed(came_from):
            tags.append(int(origins[tags[-1]]))
        return tags[::-1]
