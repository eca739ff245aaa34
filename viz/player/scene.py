"""What the player is asked to show: one or two machines on one input, and marks on the timeline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from viz.reading.sorting import SortFit
from viz.reading.story import Story
from viz.recording import Array, Recording


class Mark(NamedTuple):
    """Steps at which Continue stops, or at which an intervention acts."""

    label: str
    steps: list[int]


@dataclass(frozen=True)
class Lane:
    """One machine's run."""

    story: Story
    title: str = ""
    original: Recording | None = None  # the same run without the interventions
    broken: Mapping[str, Array] = field(default_factory=dict)  # [step] for each constraint
    sorting: SortFit | None = None
    ideal_wrong: int | None = None  # bits, on a task where even the ideal predictor errs

    @property
    def recording(self) -> Recording:
        return self.story.recording


@dataclass(frozen=True)
class Scene:
    lanes: Sequence[Lane]
    breakpoints: Sequence[Mark] = ()
    interventions: Sequence[Mark] = ()
    as_text: bool = False  # show each item, and the output, as a character

    @property
    def steps(self) -> int:
        return self.lanes[0].recording.steps

    @property
    def size(self) -> int:
        """In bytes."""
        runs = (run for lane in self.lanes for run in (lane.recording, lane.original))
        return sum(run.size for run in runs if run)
