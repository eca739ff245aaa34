"""A trained backbone with its description, and its checkpoint file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field
from torch import Tensor

from ntm_base import checkpoint
from ntm_base.files import read_bytes
from ntm_base.messages import Place, UserError
from ntm_base.settings import Settings
from wordmath import candidates
from wordmath.backbone import Backbone, Gist
from wordmath.encoder import EncoderName
from wordmath.knowledge import MAX_RULES
from wordmath.proposals import Scored

KIND = "word-problem solver"


class Card(Settings):
    encoder: EncoderName = EncoderName()
    encoder_width: int = Field(ge=1, le=4096)
    # The rules that it can propose, in the order of its scores, each with `Formula.signature`.
    rules: dict[str, float] = Field(min_length=1, max_length=MAX_RULES)
    training: dict[str, Any] = Field({})  # the settings, rules and command that made it
    scores: dict[str, float] = Field({})


@dataclass(frozen=True, eq=False)
class Model:
    card: Card
    backbone: Backbone

    @classmethod
    def new(cls, card: Card) -> "Model":
        return cls(card, Backbone(card.encoder_width, len(card.rules)))

    @classmethod
    def from_bytes(cls, data: bytes, name: str) -> "Model":
        weights, description = checkpoint.decode(KIND, data, name)
        model = cls.new(Card.checked(description, Place(name)))
        try:
            model.backbone.load_state_dict(weights)
        except RuntimeError:
            raise UserError("the weights do not fit the solver described.", Place(name)) from None
        model.backbone.eval()
        return model

    @classmethod
    def load(cls, path: str | Path) -> "Model":
        return cls.from_bytes(read_bytes(path, checkpoint.MAX_BYTES), str(path))

    def to_bytes(self) -> bytes:
        weights = {name: value.half() for name, value in self.backbone.state_dict().items()}
        return checkpoint.encode(KIND, weights, self.card.model_dump())

    def score(
        self, gist: Gist, values: Tensor, present: Tensor, arithmetic: candidates.Arithmetic
    ) -> Scored:
        first, answers = candidates.results(arithmetic, values)
        scores = self.backbone.scorer(gist, values, present, first, answers)
        return Scored(values, first, answers, scores[:, :-1], scores[:, -1])
