"""The rule sets that ship with NTM Lab, and finding a rule set by its name or folder."""

from pathlib import Path

from ntm_base.messages import UserError
from symbolic import RuleSet

SETS = Path(__file__).parent / "sets"


def shipped() -> list[str]:
    """The names of the shipped rule sets. A task's own set has the task's name."""
    return sorted(rules.parent.name for rules in SETS.glob("*/rules.krb"))


def find(name_or_folder: str | Path) -> RuleSet:
    """A shipped rule set, or else the one in that folder."""
    if name_or_folder in shipped():
        return RuleSet.read(SETS / name_or_folder)
    if Path(name_or_folder).is_dir():
        return RuleSet.read(Path(name_or_folder))
    raise UserError(
        "there is no rule set or folder called {name}. The shipped sets are {names}.",
        name=name_or_folder,
        names=", ".join(shipped()),
    )
