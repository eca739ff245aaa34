"""A rule set as it is being edited. Every change is stored at once, apart from the saved set."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property

from ntm_lab.runs.workspace import Workspace
from symbolic import RuleSet
from symbolic.rule_set import FACTS, RULES

FILES = {"facts": FACTS, "rules": RULES}  # by part


@dataclass(frozen=True)
class Draft:
    workspace: Workspace
    name: str
    built_in: RuleSet | None = None  # what is edited, if it is none of the workspace's sets

    @cached_property
    def saved(self) -> RuleSet:
        return self.built_in or self.workspace.rule_set(self.name)

    def read(self) -> RuleSet:
        """The saved set with the edits made to it."""
        texts = {part: self.workspace.draft(self.key(part)) for part in FILES}
        return replace(self.saved, **{k: text for k, text in texts.items() if text is not None})

    def write(self, rule_set: RuleSet) -> None:
        for part, text in asdict(rule_set).items():
            self.write_part(part, text)

    def write_part(self, part: str, text: str) -> None:
        """`part` is `facts` or `rules`."""
        edited = text != getattr(self.saved, part)
        self.workspace.save_draft(self.key(part), text if edited else None)

    def append(self, line: str) -> None:
        """Add a line to the rules, unless it is there already."""
        rules = self.read().rules
        if line.strip() not in map(str.strip, rules.splitlines()):
            self.write_part("rules", f"{rules.rstrip()}\n\n{line.strip()}\n".lstrip("\n"))

    def discard(self) -> None:
        self.write(self.saved)

    def key(self, part: str) -> str:
        return f"{'built in' if self.built_in else 'rule set'}/{self.name}/{part}"
