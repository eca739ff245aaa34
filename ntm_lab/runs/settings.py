"""What a run is asked to do."""

from pydantic import Field

from ntm.card import RuleText, TaskName
from ntm.recipe import Recipe
from ntm.tasks.task import MAX_STEPS
from ntm_lab.runs.job import JobSettings


class RunSettings(JobSettings):
    """Training a machine."""

    kind: str = "machine"
    task: TaskName = TaskName()
    recipe: Recipe
    rules: RuleText | None = None  # none makes a control
    # Rules that are measured and logged, but give no gradient: for a control beside a ruled run.
    watch: RuleText | None = None
    device: str = "auto"
    start_from: str | None = None  # a machine's reference. Its shape replaces the recipe's.
    pause_when: str = Field("", max_length=2000)  # a condition in the rule language
    test_length: int | None = Field(None, ge=1, le=MAX_STEPS // 2)  # by default the task's
    command: str = ""  # for the checkpoint's card
