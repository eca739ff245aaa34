"""Retraining as an experiment: several seeds with the rules, the same seeds without."""

import secrets
import time
from dataclasses import asdict, dataclass
from difflib import unified_diff
from typing import Self

from ntm.card import RuleText
from ntm.recipe import Recipe
from ntm_base.messages import _
from ntm_lab.rules.report import Report
from ntm_lab.runs.job import MAX_NAME
from ntm_lab.runs.run import Run
from ntm_lab.runs.settings import RunSettings
from ntm_lab.runs.workspace import Workspace
from symbolic import RuleSet

GROUP = "retrain-"
BUDGET = 12_000  # updates, over all the seeds of one side


def default_seeds(recipe: Recipe, workspace: Workspace) -> int:
    """One seed can mislead, so use several where that costs only seconds, and nobody else's."""
    return max(1, min(5, BUDGET // recipe.optimiser.updates)) if workspace.is_owner else 1


@dataclass(frozen=True)
class Experiment:
    """Runs of one group, in the order of their seeds."""

    group: str
    ruled: list[Run]
    controls: list[Run]

    @classmethod
    def start(
        cls, workspace: Workspace, name: str, report: Report, seeds: int, start_from: str | None
    ) -> Self:
        """Queue the runs. Earlier experiments give way: their unfinished runs can be resumed."""
        rules = RuleText(name=name, **asdict(report.rule_set))
        shared = {
            "group": GROUP + secrets.token_hex(4),
            "task": report.machine.card.task,
            "recipe": report.recipe,
            "start_from": start_from,
        }
        workspace.check_queue(2 * seeds)
        for earlier in cls.all_in(workspace):
            earlier.stop()
        started = cls(str(shared["group"]), [], [])
        for seed in range(seeds):
            for runs, role, title in (
                (started.ruled, "rules", _("{rules}, seed {seed}", rules=name, seed=seed)),
                (
                    started.controls,
                    "watch",
                    _("control for {rules}, seed {seed}", rules=name, seed=seed),
                ),
            ):
                own = {"name": title[:MAX_NAME], "seed": seed, role: rules}
                runs.append(workspace.start(RunSettings.checked(shared | own)))
        return started

    @classmethod
    def all_in(cls, workspace: Workspace) -> list[Self]:
        """Newest first."""
        found: dict[str, Self] = {}
        for run in workspace.runs("machine"):
            if run.group.startswith(GROUP):
                experiment = found.setdefault(run.group, cls(run.group, [], []))
                ruled = run.header["settings"]["rules"]
                (experiment.ruled if ruled else experiment.controls).insert(0, run)
        return [experiment for experiment in found.values() if experiment.ruled]

    @property
    def runs(self) -> list[Run]:
        return self.ruled + self.controls

    @property
    def settings(self) -> RunSettings:
        settings: RunSettings = self.ruled[0].settings
        return settings

    @property
    def rule_set(self) -> RuleSet:
        rules = self.ruled[0].settings.rules
        return RuleSet(rules.facts, rules.rules)

    @property
    def title(self) -> str:
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(self.ruled[0].created))
        return f"{self.ruled[0].settings.rules.name} · {when}"

    def stop(self) -> None:
        for run in self.runs:
            if run.claimed():
                run.ask("stopped")


def difference(before: RuleSet, after: RuleSet) -> str:
    """The lines that changed, as a unified diff."""
    changes = (
        unified_diff(
            before.files[file].splitlines(), text.splitlines(), file, file, n=1, lineterm=""
        )
        for file, text in after.files.items()
    )
    return "\n".join(line for lines in changes for line in lines)
