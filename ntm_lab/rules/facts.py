"""The knowledge base `machine`: what rules may say of a machine, and the tensors behind it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ntm import Episode, MachineConfig, Task
from ntm.episode import NONE, PHASES
from ntm.scoring import wrong_bits
from ntm_base.messages import Message
from ntm_base.training import Tensors
from symbolic import Leaf, Mask, Model, Relation

VALUE, ON_ROW, HAS_ROW = "value.", "on_row.", "has_row."  # before one of the task's own names


def machine_model(config: MachineConfig, task: Task) -> Model:
    """Every fact about a machine of this shape on this task. A new fact is one entry here."""
    heads = list(enumerate(config.heads))
    writers = list(enumerate(config.heads[config.read_heads :]))
    phases = [(phase, Mask("phase", PHASES.index(phase))) for phase in task.phases]
    offsets, bits = list(enumerate(config.offsets)), range(config.output_size)

    def of_heads(
        source: str, among: Sequence[tuple[int, str]] = heads, only: str = "", **kind: Any
    ) -> list[tuple[object, ...]]:
        masks = (Mask(only),) if only else ()
        return [
            (head, phase, Leaf(source, column, (during, *masks), **kind))
            for column, head in among
            for phase, during in phases
        ]

    def of_steps(source: str, *masks: Mask) -> list[tuple[object, ...]]:
        return [
            (phase, Leaf(source, None, (during, *masks), differentiable=False))
            for phase, during in phases
        ]

    def of_bits(source: str, *masks: Mask, **kind: Any) -> list[tuple[object, ...]]:
        return [
            (phase, bit, Leaf(source, bit, (during, *masks), **kind))
            for phase, during in phases
            for bit in bits
        ]

    core = [
        Relation(
            "head",
            ("head", "kind"),
            Message("each head, and whether it is a read or a write head"),
            [(head, "read" if at < config.read_heads else "write") for at, head in heads],
        ),
        Relation(
            "gate",
            ("head", "phase", "g"),
            Message("the interpolation gate: 1 goes by content, 0 keeps the last weighting"),
            of_heads("gate", probability=True),
        ),
        Relation(
            "shift",
            ("head", "phase", "offset", "p"),
            Message("the probability of that shift; +1 moves to the next higher row"),
            [
                (head, phase, offset, Leaf("shift", (at, column), (during,), True))
                for at, head in heads
                for phase, during in phases
                for column, offset in offsets
            ],
        ),
        Relation(
            "strength",
            ("head", "phase", "beta"),
            Message("the key strength β, from 0 up: how strictly content must match"),
            of_heads("strength"),
        ),
        Relation(
            "sharpness",
            ("head", "phase", "gamma"),
            Message("the sharpening γ, from 1 up"),
            of_heads("sharpness"),
        ),
        Relation(
            "focus",
            ("head", "phase", "p"),
            Message("the head's largest weight: 1 is all on one row"),
            of_heads("focus", probability=True),
        ),
        Relation(
            "erase",
            ("head", "phase", "e"),
            Message("the mean of a write head's erase vector"),
            of_heads("erase", writers, probability=True),
        ),
        Relation(
            "on_due_row",
            ("head", "phase", "p"),
            Message("the head's weight on the row where the item now due for output was written"),
            of_heads("on_due_row", only="due", probability=True),
        ),
    ]
    further: list[tuple[str, tuple[str, ...], Message, list[Any]]] = [
        (
            "row",
            ("head", "phase", "row"),
            Message("the row with the head's largest weight, from 0; it gives no gradient"),
            of_heads("row", differentiable=False),
        ),
        (
            "overwrite",
            ("head", "phase", "p"),
            Message("a write head's weight on rows that have been written before"),
            of_heads("overwrite", writers, probability=True),
        ),
        (
            "output",
            ("phase", "bit", "p"),
            Message("the machine's probability that this output bit is 1; bits count from 0"),
            of_bits("output", probability=True),
        ),
        (
            "target",
            ("phase", "bit", "t"),
            Message("the right value of this output bit, 0 or 1"),
            of_bits("target", Mask("scored"), differentiable=False),
        ),
        (
            "wrong_bits",
            ("phase", "n"),
            Message("how many bits of this step's answer are wrong; it gives no gradient"),
            of_steps("wrong_bits", Mask("scored")),
        ),
        (
            "step_number",
            ("phase", "n"),
            Message("the step, counting from 0"),
            of_steps("step_number"),
        ),
        ("phase", ("phase",), Message("each phase of the task"), [(p,) for p, _ in phases]),
        *(
            (name, ("phase", "value"), description, of_steps(VALUE + name))
            for name, description in task.values.items()
        ),
    ]
    if task.rows:
        rows = [
            (head, phase, name, leaf)
            for name in task.rows
            for head, phase, leaf in of_heads(ON_ROW + name, only=HAS_ROW + name, probability=True)
        ]
        description = Message(
            "the head's weight on a row that the task names: {rows}", rows=_Legend(task.rows)
        )
        further.append(("on_row", ("head", "phase", "name", "p"), description, rows))
    # A user's own fact hides one of these, so that adding one never breaks a stored rule set.
    return Model("machine", core + [Relation(*fact, reserved=False) for fact in further])


class _Legend:
    """Names with their meanings, translated when shown."""

    def __init__(self, meanings: Mapping[str, Message]) -> None:
        self.meanings = meanings

    def __str__(self) -> str:
        return "; ".join(f"{name} = {meaning}" for name, meaning in self.meanings.items())


def _on_due_row(episode: Episode, weighting: Tensor, writers: int) -> Tensor:
    """Each head's overlap with the write that stored the due item: [batch, step, head]."""
    batch = torch.arange(len(weighting), device=weighting.device)[:, None]
    written = weighting.detach()[batch, episode.source.clamp_min(0), -writers:]
    if writers == 1:
        return (weighting * written).sum(-1)
    return (weighting @ written.mT).amax(-1)


def _overwrite(episode: Episode, weighting: Tensor, writers: int) -> Tensor:
    writing = weighting[:, :, -writers:]
    written = writing.detach().sum(2, keepdim=True)
    return (writing * (written.cumsum(1) - written).clamp(0, 1)).sum(-1)


def _steps(episode: Episode) -> Tensor:
    steps = torch.arange(episode.phase.shape[1], device=episode.phase.device)
    return steps.expand_as(episode.phase)


class Source(NamedTuple):
    tapped: str  # the tensor of the machine that it is made from
    make: Callable[[Episode, Tensor, int], Tensor]  # given that tensor and the write heads' number


SOURCES = {
    **{
        name: Source(name, lambda _, x, __: x)
        for name in ("gate", "shift", "strength", "sharpness")
    },
    "erase": Source("erase", lambda _, erase, __: erase.mean(-1)),
    "focus": Source("weighting", lambda _, weighting, __: weighting.amax(-1)),
    "row": Source("weighting", lambda _, weighting, __: weighting.argmax(-1)),
    "on_due_row": Source("weighting", _on_due_row),
    "overwrite": Source("weighting", _overwrite),
    "output": Source("logits", lambda _, logits, __: logits.sigmoid()),
    "wrong_bits": Source("logits", lambda episode, logits, _: wrong_bits(logits, episode)),
}
FROM_EPISODE: dict[str, Callable[[Episode], Tensor]] = {
    "phase": lambda episode: episode.phase,
    "due": lambda episode: episode.source != NONE,
    "scored": lambda episode: episode.mask,
    "target": lambda episode: episode.targets,
    "step_number": _steps,
}


def tapped_for(source: str) -> set[str]:
    """The machine's tensors that a leaf's source is made from."""
    if source.startswith(ON_ROW):
        return {"weighting"}
    return {SOURCES[source].tapped} if source in SOURCES else set()


class MachineTensors(Mapping[str, Tensor]):
    """The tensors that leaves and masks name, [batch, step, …], each made when first asked for."""

    def __init__(self, episode: Episode, tensors: Tensors, config: MachineConfig) -> None:
        self.episode, self.tensors, self.writers = episode, tensors, config.write_heads
        self.made: dict[str, Tensor] = {}

    def __getitem__(self, source: str) -> Tensor:
        if source not in self.made:
            self.made[source] = self._make(source)
        return self.made[source]

    def __iter__(self) -> Iterator[str]:
        return iter(self.made)

    def __len__(self) -> int:
        return len(self.made)

    def _make(self, source: str) -> Tensor:
        episode, name = self.episode, source.partition(".")[2]
        if source in SOURCES:
            tapped, make = SOURCES[source]
            return make(episode, self.tensors[tapped], self.writers)
        if source.startswith(VALUE):
            return episode.values[name]
        if source.startswith(HAS_ROW):
            return episode.rows[name] != NONE
        if source.startswith(ON_ROW):
            weighting = self.tensors["weighting"]
            row = (episode.rows[name] % weighting.shape[-1])[..., None, None]
            return weighting.gather(-1, row.expand(*weighting.shape[:-1], 1))[..., 0]
        return FROM_EPISODE[source](episode)
