"""The neural backbone: it reads the wording, then scores every candidate.

Reading never sees the numbers' values, so it works as well for numbers never seen.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ntm_base.training import Group
from wordmath.inputs import CHINESE, FEATURES, IN_QUESTION, PLAIN, WORD_SLOTS, Inputs
from wordmath.tagger import Tagger

WIDTH = 256  # of each LSTM layer, both directions together
INNER = 128
HEADS = 4
DROPOUT = 0.2
IMPOSSIBLE = -1e4  # a score, finite so that no softmax is ever 0/0


class Gist(NamedTuple):
    tokens: Tensor  # [problem, token, INNER]: the encodings, narrowed
    numbers: Tensor  # [problem, number, WIDTH]
    question: Tensor  # [problem, WIDTH]
    number_counted: Tensor  # [problem, number]: the logit that it must be whole
    answer_counted: Tensor  # [problem]


class Backbone(nn.Module):
    def __init__(self, encoder_width: int, rules: int) -> None:
        super().__init__()
        self.tagger = Tagger(INNER)
        # One for each language, since each has its own encoder.
        self.narrow = nn.ModuleList(nn.Linear(encoder_width, INNER) for _ in range(2))
        self.words = nn.Embedding(WORD_SLOTS, INNER // 2)
        self.features = nn.Linear(FEATURES, INNER // 2)
        for narrow in self.narrow:
            nn.init.normal_(narrow.get_parameter("weight"), std=0.2)
        nn.init.normal_(self.words.weight, std=0.1)
        nn.init.normal_(self.features.weight, std=0.5)
        self.lstm = nn.ModuleList(
            nn.LSTM(size, WIDTH // 2, batch_first=True, bidirectional=True)
            for size in (INNER + INNER // 2, WIDTH)
        )
        self.across = Attention()  # between the two layers, so that story and question meet
        self.gather = Attention()
        self.pool = nn.Linear(WIDTH, 1)
        self.mix = nn.Sequential(nn.Linear(3 * WIDTH, WIDTH), nn.ReLU())
        self.counter = Counter()
        self.scorer = Scorer(rules)

    def forward(self, inputs: Inputs) -> Gist:
        real = inputs.words > 0
        words = self.words(inputs.words)
        if self.training:  # whole words go missing, so that no single one is relied on
            words = words * (torch.rand(*real.shape, 1) > DROPOUT)
        narrowed = inputs.vectors.new_empty(*real.shape, INNER)
        for chinese, narrow in enumerate(self.narrow):
            own = inputs.features[:, 0, CHINESE] == chinese
            narrowed[own] = narrow(inputs.vectors[own])
        tokens = [self._drop(narrowed), words + self.features(inputs.features)]
        states = self.lstm[0](torch.cat(tokens, -1) * real[..., None])[0]
        states = self.across(states, states, real)
        states = states + self.lstm[1](self._drop(states) * real[..., None])[0]
        states = F.layer_norm(states, [WIDTH])  # [problem, token, WIDTH]

        weights = self.pool(states)[..., 0] + 5 * inputs.features[..., IN_QUESTION]
        question = weights.masked_fill(~real, IMPOSSIBLE).softmax(1)[:, None] @ states
        numbers = states.gather(1, inputs.places[..., None].expand(-1, -1, WIDTH))
        both = self.gather(self._drop(torch.cat([question, numbers], 1)), states, real)
        question, numbers = both[:, :1], both[:, 1:]
        mixed = self.mix(torch.cat([numbers, question.expand_as(numbers), numbers * question], -1))
        return Gist(
            narrowed,
            self._drop(F.layer_norm(numbers + mixed, [WIDTH])),
            question[:, 0],
            *self.counter(tokens[0], inputs),
        )

    def _drop(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        # Several times faster on a CPU than the Bernoulli draws of F.dropout.
        return values * ((torch.rand_like(values) > DROPOUT) / (1 - DROPOUT))

    def groups(self) -> dict[str, Group]:
        """The parts to which the symbolic gradient can be confined."""
        every, input_and_forget = slice(None), slice(0, WIDTH)  # torch stacks i, f, g, o
        return {
            "lstm_gates": [(weights, input_and_forget) for weights in self.lstm.parameters()],
            "lstm": [(weights, every) for weights in self.lstm.parameters()],
            "scorer": [(weights, every) for weights in self.scorer.parameters()],
        }


class Counter(nn.Module):
    """Is each number a count, and is the answer? It looks at the encodings, and is kept shallow.

    A deeper judge learns by heart which lengths happened to be whole, and then rounds real ones.
    """

    def __init__(self) -> None:
        super().__init__()
        self.number = nn.Linear(2 * INNER, 1)
        self.answer = nn.Linear(2 * INNER, 1)

    def forward(self, tokens: Tensor, inputs: Inputs) -> tuple[Tensor, Tensor]:
        with_next = torch.cat([tokens, tokens.roll(-1, 1)], -1)  # a number's unit follows it
        numbers = self.number(with_next)[..., 0]
        numbers = numbers.where(inputs.features[..., PLAIN] > 0, -10.0)  # a fraction is no count
        asking = inputs.features[..., IN_QUESTION, None]
        mean = (tokens * asking).sum(1) / asking.sum(1).clamp_min(1)
        question = torch.cat([mean, (tokens * asking).amax(1)], -1)
        return numbers.gather(1, inputs.places), self.answer(question)[:, 0]


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.query = nn.Linear(WIDTH, INNER)
        self.key_and_value = nn.Linear(WIDTH, 2 * INNER)
        self.out = nn.Linear(INNER, WIDTH)

    def forward(self, askers: Tensor, tokens: Tensor, real: Tensor) -> Tensor:
        query, key, value = (
            part.unflatten(-1, (HEADS, -1)).transpose(1, 2)
            for part in (self.query(askers), *self.key_and_value(tokens).chunk(2, -1))
        )
        found = F.scaled_dot_product_attention(query, key, value, real[:, None, None])
        return F.layer_norm(askers + self.out(found.transpose(1, 2).flatten(2)), [WIDTH])


class Scorer(nn.Module):
    """A score for each candidate, in the order of `candidates.layout`, and a last one for none."""

    def __init__(self, rules: int) -> None:
        super().__init__()
        self.size = nn.Linear(5, WIDTH)
        self.roles = nn.Linear(WIDTH, 6 * INNER)
        self.order = nn.Embedding(3, INNER)
        self.steps = nn.Linear(INNER, rules * INNER)
        self.alone = nn.Linear(INNER, 2)  # as the whole answer, and as the first of two steps
        self.onward = nn.Linear(INNER, 2 * INNER)
        self.reuse = nn.Embedding(4, INNER)
        self.second = nn.Sequential(nn.ReLU(), nn.Linear(INNER, 2 * rules))
        self.tidy = nn.Linear(WIDTH, 2 * 3)
        self.none = nn.Sequential(nn.Linear(2 * WIDTH, 64), nn.ReLU(), nn.Linear(64, 1))
        for table in (self.order, self.reuse):
            nn.init.normal_(table.weight, std=0.3)

    def forward(
        self, gist: Gist, values: Tensor, present: Tensor, first: Tensor, answers: Tensor
    ) -> Tensor:
        """`first` and `answers` are what the rules make of `values`. Gives log probabilities."""
        size = torch.cat([looks(values), torch.stack([values == 1, values == 2], -1)], -1)
        roles = self.roles(gist.numbers + self.size(size)).chunk(6, -1)
        left, right, left_key, right_key, third, third_key = roles  # [problem, number, INNER]
        at = torch.arange(values.shape[1])
        pairs = left[:, :, None] + right[:, None] + left_key[:, :, None] * right_key[:, None]
        pairs = (pairs + self.order((at[:, None] - at).sign() + 1)).relu()
        steps = self.steps(pairs).unflatten(-1, (-1, INNER)).movedim(3, 1).relu()
        alone, begun = self.alone(steps).unbind(-1)  # [problem, rule, left, right]

        result, result_key = self.onward(steps)[..., None, :].chunk(2, -1)
        reused = (at == at[:, None, None]) + 2 * (at == at[:, None])  # [left, right, third]
        third = (third[:, None, None] + self.reuse(reused))[:, None]
        second = self.second((result + third).addcmul(result_key, third_key[:, None, None, None]))

        # Setters choose numbers that come out tidily, and how tidily depends on the question.
        of_first, of_answer = self.tidy(gist.question)[..., None].chunk(2, 1)
        begun = begun + (looks(first) @ of_first).view_as(begun)
        absent = IMPOSSIBLE * ~present
        unpaired = (absent[:, :, None] + absent[:, None])[:, None]
        second = second + (begun + unpaired)[..., None, None] + absent[:, None, None, None, :, None]
        scores = torch.cat([(alone + unpaired).flatten(1), second.flatten(1)], 1)
        strongest = (gist.numbers + absent[..., None]).amax(1)
        none = self.none(torch.cat([gist.question, strongest], -1))
        return torch.cat([scores + (looks(answers) @ of_answer)[..., 0], none], 1).log_softmax(1)


def looks(values: Tensor) -> Tensor:
    """Whole? Three decimals at most? Under 1? The sign is hidden: that is for the rules to judge.

    A value that is undefined looks tidy, so that the network still says what it meant to do.
    """
    size = values.abs().nan_to_num(2.0, 2.0)
    return torch.stack([is_whole(size), is_whole(size * 1000), size < 1], -1).float()


def is_whole(values: Tensor) -> Tensor:
    return (values - values.round()).abs() < 1e-6
