"""Training the backbone from answers alone, with a loss derived from the rules."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

from ntm_base.schedule import Guidance, Optimiser, Ramp
from ntm_base.settings import Settings
from ntm_base.training import Group, Trainer, Update
from symbolic import Proof
from symbolic.evaluation import evaluate
from wordmath.backbone import IMPOSSIBLE, Gist, is_whole
from wordmath.candidates import agree
from wordmath.dataset import Example
from wordmath.inputs import PLAIN, Inputs
from wordmath.knowledge import CONTINUOUS, Knowledge, sources
from wordmath.model import Card, Model
from wordmath.proposals import Scored, as_tensors, propose, undefined

JUDGED = 4  # of each problem's candidates, the likeliest so many meet the constraints
TAGGED = 8  # problems of a batch from which the tagger learns
NOT_WHOLE_WEIGHT = 4.0  # rounding 2.5 metres is worse than leaving 12.3 cars
RAMP = (0.1, 10, 30)  # λ holds at 0.1 for ten epochs, and reaches λ_int by thirty


class Recipe(Settings):
    epochs: int = Field(30, ge=1, le=1000)
    batch_size: int = Field(32, ge=1, le=512)
    rate: float = Field(0.001, gt=0, le=1)
    lambda_int: float = Field(0.3, ge=0, le=1000)  # the weight of the constraints
    lambda_conf: float = Field(0.1, ge=0, le=1000)  # of (1 − confidence)²
    schedule: bool = True
    rounding: Literal["nearest", "floor", "ceil"] = "nearest"
    granularity: Literal["per_sample", "per_batch"] = "per_sample"
    flow: Literal["everywhere", "lstm_gates", "lstm", "scorer"] = "everywhere"

    def guidance(self, updates_per_epoch: int) -> Guidance:
        start, begin, end = RAMP
        ramp = Ramp(
            start=min(start, self.lambda_int),
            begin=begin * updates_per_epoch,
            end=end * updates_per_epoch,
        )
        return Guidance(
            weight=self.lambda_int,
            ramp=ramp if self.schedule else None,
            granularity=self.granularity,
            flow=self.flow,
        )


@dataclass(frozen=True)
class Batch:
    examples: Sequence[Example]
    inputs: Inputs
    answers: Tensor
    seed: int  # of its dropout


class Training:
    """The learner that `ntm_base.training` drives. Iterate over it to train."""

    def __init__(
        self,
        model: Model,
        knowledge: Knowledge,
        own: Sequence[Example],
        generated: Sequence[Example],
        recipe: Recipe,
        seed: int,
        watched: Sequence[Proof] = (),
    ) -> None:
        self.model, self.knowledge, self.recipe, self.seed = model, knowledge, recipe, seed
        self.rules = knowledge.matching(model.card.rules)
        self.wanted = knowledge.sources.union(*map(sources, watched))
        self.own, self.generated = own, generated
        # Generated problems are learned sooner than real ones, so an epoch takes only some.
        self.share = min(len(generated), max(len(own) // 8, 500)) if own else len(generated)
        self.updates_per_epoch = -(-(len(own) + self.share) // recipe.batch_size)
        self._epoch = lru_cache(maxsize=1)(self._batches)
        optimiser = Optimiser(
            updates=recipe.epochs * self.updates_per_epoch, rate=recipe.rate, decay=0.7
        )
        guidance = recipe.guidance(self.updates_per_epoch)
        self.trainer = Trainer(self, optimiser, guidance, self.symbolic_loss)

    def __iter__(self) -> Iterator[Update[Batch]]:
        return iter(self.trainer)

    def parameters(self) -> Sequence[nn.Parameter]:
        return list(self.model.backbone.parameters())

    def groups(self) -> Mapping[str, Group]:
        return self.model.backbone.groups()

    def batch(self, update: int) -> Batch:
        epoch, at = divmod(update, self.updates_per_epoch)
        return batch_of(self._epoch(epoch)[at], self.seed * 1_000_003 + update)

    def _batches(self, epoch: int) -> list[list[Example]]:
        """Problems of a size go together, so that little time is spent on padding."""
        rng, size = np.random.default_rng([self.seed, epoch]), self.recipe.batch_size
        turn = range(epoch * self.share, (epoch + 1) * self.share)
        examples = [*self.own, *(self.generated[at % len(self.generated)] for at in turn)]
        examples.sort(key=lambda example: (*_size(example), rng.random()))
        batches = [examples[at : at + size] for at in range(0, len(examples), size)]
        return [batches[at] for at in rng.permutation(len(batches))]

    def forward(self, batch: Batch) -> tuple[Tensor, Mapping[str, Tensor]]:
        backbone, inputs = self.model.backbone.train(), batch.inputs
        torch.manual_seed(batch.seed)
        gist = backbone(inputs)
        scored = self._score(batch, gist)

        # Any candidate that reaches the answer may be the one meant.
        right = agree(scored.answers, batch.answers[:, None]) & (scored.scores > IMPOSSIBLE / 2)
        reached = scored.scores.masked_fill(~right, IMPOSSIBLE).logsumexp(1)
        loss = -reached.where(right.any(1), scored.none).mean()
        known = batch.answers.isfinite()
        loss = loss + _counting_loss(gist.answer_counted[known], batch.answers[known])
        plain = inputs.present & (inputs.features[..., PLAIN].gather(1, inputs.places) > 0)
        loss = loss + _counting_loss(gist.number_counted[plain], inputs.values[plain])
        if tagged := [at for at, e in enumerate(batch.examples) if e.tags is not None][:TAGGED]:
            tags = [batch.examples[at].tags for at in tagged]
            padded = nn.utils.rnn.pad_sequence([t for t in tags if t is not None], True)
            seen = (x[tagged, : padded.shape[1]] for x in (gist.tokens, inputs.features))
            loss = loss + backbone.tagger.loss(backbone.tagger(*seen), padded)

        chosen = scored.scores.topk(min(JUDGED, scored.scores.shape[1])).indices
        proposals = propose(
            scored, chosen, self.rules, self.knowledge, bool(self.wanted & CONTINUOUS)
        )
        same = agree(proposals.answers, proposals.answers[:, :1])
        confidence = (proposals.confidence * same).sum(1)
        loss = loss + self.recipe.lambda_conf * ((1 - confidence).square() * right.any(1)).mean()
        tensors = as_tensors(proposals, inputs.values, gist, self.knowledge, self.wanted)
        return loss, {**tensors, "right": right.gather(1, chosen)}

    @torch.no_grad()
    def accuracy(self, examples: Sequence[Example]) -> float:
        """How often the network's first choice is right, before any constraint has judged it."""
        ordered, right = sorted(examples, key=_size), 0
        for at in range(0, len(ordered), 16):
            batch = batch_of(ordered[at : at + 16])
            scored = self._score(batch, self.model.backbone.eval()(batch.inputs))
            best, at_best = scored.scores.max(1)
            first = scored.answers.gather(1, at_best[:, None])[:, 0]
            refused = batch.answers.isnan() & (scored.none > best)
            right += int((agree(first, batch.answers) | refused).sum())
        return right / len(ordered)

    def _score(self, batch: Batch, gist: Gist) -> Scored:
        arithmetic = [rule or undefined for rule in self.rules]
        return self.model.score(gist, batch.inputs.values, batch.inputs.present, arithmetic)

    def symbolic_loss(self, batch: Batch, tensors: Mapping[str, Tensor]) -> Tensor:
        return symbolic_loss(self.knowledge, tensors, self.recipe)


def symbolic_loss(knowledge: Knowledge, tensors: Mapping[str, Tensor], recipe: Recipe) -> Tensor:
    """Σ weight × the distance that the network expects, over its likeliest candidates.

    So a broken constraint moves probability to other candidates, and one on a prediction also
    moves the attention. A distance is capped at 1, or one answer of −5000 would drown a batch.
    """
    belief = tensors["confidence"]
    total = belief.new_zeros(())
    for weight, proof in knowledge.proofs:
        outcome = evaluate(proof, tensors, recipe.granularity, recipe.rounding)
        # A proof about a whole candidate is the same in every slot, and counts once.
        share = belief * outcome.mask / (1 if proof.masks else belief.shape[2]) / len(belief)
        distance = outcome.distance.where(outcome.mask, 0.0).clamp_max(1)
        total = total + weight * (share * distance).sum().float()
    return total


def _counting_loss(logits: Tensor, values: Tensor) -> Tensor:
    """The wording hides the values, so only a count is whole so reliably as to be predicted."""
    whole = is_whole(values).float()
    weights = NOT_WHOLE_WEIGHT + (1 - NOT_WHOLE_WEIGHT) * whole
    losses = F.binary_cross_entropy_with_logits(logits, whole, weights, reduction="sum")
    return 0.3 * losses / max(1, len(values))


def _size(example: Example) -> tuple[int, int]:
    return max(3, len(example.inputs.values)), len(example.inputs.words)


def batch_of(examples: Sequence[Example], seed: int = 0) -> Batch:
    answers = torch.tensor([example.answer for example in examples], dtype=torch.float64)
    return Batch(examples, Inputs.stack([example.inputs for example in examples]), answers, seed)


def untrained(knowledge: Knowledge, card: Mapping[str, object], seed: int) -> Model:
    """A new model, with a score for each rule that it can learn to propose."""
    torch.manual_seed(seed)
    return Model.new(Card.checked({**card, "rules": knowledge.rules_to_learn()}))
