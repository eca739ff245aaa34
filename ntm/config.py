"""The shape of a machine."""

from typing import Literal, Self

from pydantic import Field, model_validator

from ntm_base.messages import Message
from ntm_base.settings import Settings

MAX_ROWS = 4096


class MachineConfig(Settings):
    """With no heads there is no memory, and the machine is its controller: a plain LSTM."""

    input_size: int = Field(9, ge=1, le=256)
    output_size: int = Field(8, ge=1, le=256)
    controller: Literal["lstm", "feedforward"] = "lstm"
    units: int = Field(100, ge=1, le=1024)
    layers: int = Field(1, ge=1, le=4)
    read_heads: int = Field(1, ge=0, le=16)
    write_heads: int = Field(1, ge=0, le=16)
    rows: int = Field(128, ge=1, le=MAX_ROWS)
    columns: int = Field(20, ge=1, le=256)
    shift_range: int = Field(1, ge=0, le=32)  # a head may move by −R … +R rows
    shift: Literal["softmax", "scalar"] = "softmax"
    squash: Literal["tanh", "linear"] = "tanh"  # for the key and the add vector
    initial: Literal["constant", "learned"] = "constant"  # memory, reads and controller state
    start: Literal["first_row", "nowhere"] = "first_row"  # the heads' weighting before step 0
    sharpen_epsilon: float = Field(0.0, ge=0, le=1)  # added to the sum in equation 9
    strength_bias: float = Field(0.0, ge=-100, le=100)  # where β's bias starts in a new machine

    @model_validator(mode="after")
    def _reads_and_writes_or_neither(self) -> Self:
        if bool(self.read_heads) != bool(self.write_heads):
            raise ValueError(Message("a machine has both read and write heads, or neither"))
        return self

    @property
    def heads(self) -> list[str]:
        """The heads' names, in the order of every tensor's head axis."""
        reads = [f"read{i}" for i in range(self.read_heads)]
        return reads + [f"write{i}" for i in range(self.write_heads)]

    @property
    def offsets(self) -> range:
        return range(-self.shift_range, self.shift_range + 1)
