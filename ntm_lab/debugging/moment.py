"""One moment in the debugger, and the link that leads to it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import product
from typing import Any, Self
from urllib.parse import urlencode

import numpy as np
from pydantic import Field

from ntm import Episode, Intervention, Task
from ntm.config import MAX_ROWS
from ntm.episode import INPUT
from ntm.tasks.task import MAX_STEPS, Items
from ntm_base.messages import Place, UserError, _
from ntm_base.settings import Settings

SHOWN_LENGTH = 8  # items: enough to show the pattern, and few enough to read every cell
MAX_DRAWN = 1_000_000  # items in the batch from which one sequence is picked
INTERVENTION = re.compile(
    r"(?P<name>[\w.]+)(\[(?P<part>\d{1,6})(:(?P<stop>\d{1,6}))?\])?=(?P<value>[^@]+)"
    r"(@(?P<step>\d{1,6})(?P<onward>\.\.)?)?"
)


class Moment(Settings):
    """Each field is a query parameter of `/debugger`, and so is each of the task's options."""

    machine: str = "copy"
    versus: str = ""  # a second machine, on the same input
    length: int | None = Field(None, ge=1)
    seed: str = Field("0", pattern=r"^\d{1,19}(\.\d{1,19}){0,7}$", coerce_numbers_to_str=True)
    batch: int = Field(1, ge=1, le=4096)
    sequence: int = Field(0, ge=0)
    items: str = ""  # the input itself, in place of a random one: see `spell_items`
    text: str = Field("", max_length=MAX_STEPS // 8)  # or text, a byte to an item
    options: dict[str, int] = Field(default_factory=dict)
    rows: int | None = Field(None, ge=1, le=MAX_ROWS)
    set: str = Field("", max_length=4000)  # see `parse_intervention`; semicolons part several
    step: int = Field(0, ge=0)
    head: str = ""
    rules: str = ""  # the rule set whose violations are marked
    stop: str = Field("", max_length=1000)  # breakpoints; semicolons part several

    @classmethod
    def of(cls, episode: Episode, index: int, task: Task, **fields: Any) -> Self:
        """The moment that shows one sequence of any episode, by spelling out its items."""
        one = episode.to("cpu").pick(index)
        items = items_of(one, task)
        spelled = spell_items(items, task.bits)
        return cls(items=spelled, options=options_of(one, items, task), **fields)

    @classmethod
    def from_query(cls, query: Mapping[str, str], task: Task) -> Self:
        data: dict[str, Any] = {k: v for k, v in query.items() if k in cls.model_fields and v}
        data["options"] = {name: query[name] for name in task.options if query.get(name)}
        return cls.checked(data, Place(_("the link")))

    def query(self) -> dict[str, str]:
        """For `st.page_link(…, query_params=…)`. Defaults are left out."""
        fields = self.model_dump(exclude_defaults=True, exclude={"options"})
        return {k: str(v) for k, v in ({"machine": self.machine} | fields | self.options).items()}

    def url(self) -> str:
        return "/debugger?" + urlencode(self.query())

    def episode(self, task: Task) -> Episode:
        """The one sequence that this moment shows."""
        if self.text:
            return task.lay_out(text_items(self.text, task)[None], **self.options).pick(0)
        if self.items:
            return task.lay_out(read_items(self.items, task)[None], **self.options).pick(0)
        length = self.length or default_length(task)
        batch = max(self.batch, self.sequence + 1)
        if batch > 1 and batch * length > MAX_DRAWN:
            raise UserError("a batch may hold up to {limit} items.", limit=MAX_DRAWN)
        rng = np.random.default_rng([int(part) for part in self.seed.split(".")])
        options = self.options if self.length else default_options(task) | self.options
        return task.episode(length, batch, rng, **options).pick(self.sequence)

    @property
    def interventions(self) -> list[Intervention]:
        return [parse_intervention(text) for text in self.set.split(";") if text.strip()]


def default_length(task: Task) -> int:
    """A length from the training range, shorter where options multiply the steps."""
    low, high = task.lengths
    return max(low, min(high, SHOWN_LENGTH // 2 if task.options else SHOWN_LENGTH))


def default_options(task: Task) -> dict[str, int]:
    """Not drawn, because the first sight of repeat copy should not be a single repeat."""
    return {name: min(low + 2, high) for name, (low, high) in task.options.items()}


def items_of(episode: Episode, task: Task) -> Items:
    """The items, [item, cell], that `task.lay_out` turned into this one sequence."""
    inputs, cells = episode.inputs[0].numpy(), task.bits + len(task.values)
    shown = inputs[episode.phase[0].numpy() == INPUT]
    if not len(shown):  # a prediction task shows its first item and asks for the others
        shown = np.concatenate([inputs[:1, :cells], episode.targets[0].numpy()[:, :cells]])
    width = cells * episode.length // len(shown)  # an item may take several steps
    if width * len(shown) != cells * episode.length or width > shown.shape[1]:
        raise UserError("the items of {task} cannot be told from its input.", task=task.name)
    return shown[:, :width].reshape(episode.length, cells)


def with_bit_flipped(episode: Episode, task: Task, step: int, channel: int) -> Items:
    """The items with one cell of the input changed, if that cell is a bit of an item."""
    items = items_of(episode, task).copy()
    shown = np.flatnonzero(episode.phase[0].numpy() == INPUT).tolist()
    span = max(1, len(shown) // len(items))  # steps for each item
    width = task.bits // span
    if step in shown and 0 <= channel < width:
        item, part = divmod(shown.index(step), span)
        items[item, part * width + channel] = 1 - items[item, part * width + channel]
    return items


def options_of(episode: Episode, items: Items, task: Task) -> dict[str, int]:
    """The options with which those items give this sequence, found by trying them."""
    steps = episode.inputs.shape[1]
    ranges = [range(low, max(high, steps) + 1) for low, high in task.options.values()]
    for values in product(*ranges):
        options = dict(zip(task.options, values, strict=True))
        with suppress(UserError):
            if not options or task.lay_out(items[None], **options).inputs.equal(episode.inputs):
                return options
    return {}


def spell_items(items: Items, bits: int) -> str:
    """`01100001~0.5_11110000~-0.25`: the bits of each item and then its values, exactly."""
    return "_".join(
        "~".join(["".join(str(int(bit)) for bit in item[:bits]), *map(str, item[bits:])])
        for item in items.astype(np.float32)
    )


def read_items(spelled: str, task: Task) -> Items:
    number = r"~-?\d{1,9}(\.\d+)?(e[-+]?\d\d?)?"
    shape = re.compile(f"[01]{{{task.bits}}}({number}){{{len(task.values)}}}")
    parts = spelled.split("_")
    if not all(shape.fullmatch(part) for part in parts):
        raise UserError("the items in the link do not fit the task {task}.", task=task.name)
    cells = [[*part[: task.bits], *part.split("~")[1:]] for part in parts]
    return np.array(cells, np.float32)


def text_items(text: str, task: Task) -> Items:
    """An item for each byte of the text in UTF-8. Sorting them puts the lowest byte first."""
    if task.bits != 8:
        raise UserError("the items of {task} are not bytes, so it takes no text.", task=task.name)
    codes = np.frombuffer(text.encode(errors="replace"), np.uint8)
    distinct, rank = np.unique(codes, return_inverse=True)
    value = 1 - (2 * rank + 1) / len(distinct)  # spread evenly over −1 … 1
    values = np.repeat(value[:, None], len(task.values), 1)
    return np.hstack([np.unpackbits(codes[:, None], 1), values], dtype=np.float32)


def parse_intervention(text: str) -> Intervention:
    """`read0.gate=0` always, `read0.gate=0@5..` from step 5 on, `memory[2]=0@5` at step 5 only."""
    found = INTERVENTION.fullmatch("".join(text.split()))
    with suppress(ValueError):
        if found:
            values = tuple(float(value) for value in found["value"].split(","))
            part = int(found["part"]) if found["part"] else None
            return Intervention(
                found["name"],
                values if len(values) > 1 else values[0],
                step=int(found["step"] or 0),
                once=bool(found["step"]) and not found["onward"],
                part=(part or 0, int(found["stop"])) if found["stop"] else part,
            )
    raise UserError(
        "{text} is not an intervention. Write one like read0.gate=0@5.. or memory[2]=0@5.",
        text=text[:60],
    )


def spell_intervention(change: Intervention) -> str:
    part = "" if change.part is None else f"[{':'.join(map(str, np.atleast_1d(change.part)))}]"
    value = ",".join(f"{number:g}" for number in np.atleast_1d(change.value))
    return f"{change.name}{part}={value}@{change.step}{'' if change.once else '..'}"
