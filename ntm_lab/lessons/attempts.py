"""The runs that a visitor starts from a lesson or a challenge."""

from dataclasses import asdict

from ntm.card import RuleText
from ntm_base.messages import _
from ntm_lab.rules.report import Report
from ntm_lab.runs.run import Run
from ntm_lab.runs.settings import RunSettings
from ntm_lab.runs.workspace import Workspace


def attempts(workspace: Workspace, name: str) -> list[Run]:
    """Runs trained with the rule set of that name, here or on the Rules page. Newest first."""
    runs = workspace.runs("machine")
    return [run for run in runs if (run.header["settings"]["rules"] or {}).get("name") == name]


def attempt(workspace: Workspace, name: str, report: Report) -> Run:
    """Train from scratch, with a new seed each time, so that bad luck does not repeat itself."""
    earlier = attempts(workspace, name)
    for run in earlier:
        if run.claimed():
            run.ask("stopped")
    seed = earlier[0].seed + 1 if earlier else 0
    settings = RunSettings(
        name=_("{rules}, seed {seed}", rules=name, seed=seed),
        seed=seed,
        task=report.machine.card.task,
        recipe=report.recipe,
        rules=RuleText(name=name, **asdict(report.rule_set)),
    )
    return workspace.start(settings)
