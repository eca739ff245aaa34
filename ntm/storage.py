"""A machine as a checkpoint file, and back."""

from pathlib import Path

import torch

from ntm import devices
from ntm.card import Card
from ntm.config import MachineConfig
from ntm.machine import Machine
from ntm_base import checkpoint
from ntm_base.files import read_bytes, write_atomically
from ntm_base.messages import Place, UserError

KIND = "machine"


def to_bytes(machine: Machine) -> bytes:
    description = {"machine": machine.config.model_dump(), **machine.card.model_dump()}
    return checkpoint.encode(KIND, machine.state_dict(), description)


def from_bytes(data: bytes, name: str) -> Machine:
    weights, description = checkpoint.decode(KIND, data, name)
    config = MachineConfig.checked(description.pop("machine", None), Place(name))
    return assemble(config, Card.checked(description, Place(name)), weights, name)


def assemble(
    config: MachineConfig, card: Card, weights: dict[str, torch.Tensor], name: str
) -> Machine:
    """A machine with the given weights, which must be exactly those that `config` calls for."""
    with torch.random.fork_rng(devices=[]):  # loading must not disturb the caller's seed
        machine = Machine(config, card)
    needed = {key: list(value.shape) for key, value in machine.state_dict().items()}
    given = {key: list(value.shape) for key, value in weights.items()}
    for key in sorted(needed.keys() | given.keys()):
        if needed.get(key) != given.get(key):
            raise UserError(
                "the weights {key} have the shape {given}, but the machine described needs "
                "{needed}.",
                Place(name),
                key=key,
                given=given.get(key, []),
                needed=needed.get(key, []),
            )
    machine.load_state_dict(weights)
    return machine


def save(machine: Machine, path: str | Path) -> None:
    write_atomically(path, to_bytes(machine))


def load(path: str | Path, device: str | torch.device = "cpu") -> Machine:
    return from_bytes(read_bytes(path, checkpoint.MAX_BYTES), str(path)).to(devices.require(device))
