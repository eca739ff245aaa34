"""One person's machines, rule sets, drafts and runs. All storage goes through here."""

import hashlib
import os
import re
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

import platformdirs

from ntm_base.files import MEGABYTE, check_size, write_atomically
from ntm_base.messages import UserError
from ntm_lab.paths import SAMPLES
from ntm_lab.runs import limits
from ntm_lab.runs.job import MAX_NAME, JobSettings
from ntm_lab.runs.pool import pool
from ntm_lab.runs.run import Run
from ntm_lab.runs.shelf import Shelf

if TYPE_CHECKING:  # the server's gate imports this module, and must not wait for torch
    from ntm import Machine
    from ntm.card import RuleText, TaskName
    from symbolic import RuleSet

# A sample's stem, an upload's or a run's id, or a run's id and one of its updates.
REFERENCE = re.compile(r"([\w-]{1,80})(?:@(\d{1,9}))?", re.ASCII)


def home() -> Path:
    chosen = os.environ.get("NTM_LAB_HOME")
    return Path(chosen).absolute() if chosen else platformdirs.user_data_path("ntm-lab", False)


@dataclass(frozen=True)
class Workspace:
    folder: Path
    is_owner: bool = True  # whoever started the server: the only user, or the teacher

    @classmethod
    def own(cls) -> Self:
        return cls(home() / "own")

    @classmethod
    def of_visitor(cls, name: str) -> Self:
        return cls(home() / "visitors" / name, is_owner=False)

    @classmethod
    def of_class(cls) -> Self:
        """What the teacher has published, which everyone can read."""
        return cls(home() / "class")

    @property
    def limits(self) -> limits.Limits:
        return limits.OWNER if self.is_owner else limits.STUDENT

    # Machines

    def machines(self, also: str = "", task: "TaskName | None" = None) -> dict[str, str]:
        """Names by reference: the samples, the class's, uploads, then runs, newest first.

        The first seed stands for its sweep or retraining. The others, and the machines of any
        other `task`, are listed only as `also`.
        """
        stems = sorted(file.stem for file in SAMPLES.glob("*.safetensors"))
        samples = {stem: stem for stem in stems if stem != "words"}  # that is the solver's
        files = {
            reference: name
            for reference, name in (samples | self.of_class().uploads() | self.uploads()).items()
            if not task or reference == also or self.machine(reference).card.task == task
        }
        runs = {
            run.id: run.name
            for run in self.runs("machine")
            if run.id == also or not (run.group and run.seed)
            if run.id == also or not task or run.header["settings"]["task"] == task.model_dump()
            if run.checkpoint.exists()
        }
        return files | runs

    def uploads(self) -> dict[str, str]:
        titles = self._shelf("machines")
        return {reference: titles.get(reference) for reference in titles.names()}

    def machine_file(self, reference: str) -> Path:
        if match := REFERENCE.fullmatch(reference):
            name, update = match.groups()
            run = Run(self.folder / "runs" / name)
            folders = (SAMPLES, self.folder / "machines", self.of_class().folder / "machines")
            files = [run.checkpoint, *(folder / f"{name}.safetensors" for folder in folders)]
            if update:
                files = [run.folder / "snapshots" / f"{int(update)}.safetensors"]
            for file in files:
                if file.exists():
                    return file
        raise UserError(
            "there is no machine {reference} here. It was deleted, or it belongs to someone else.",
            reference=reference[:MAX_NAME],
        )

    def has_machine(self, reference: str) -> bool:
        with suppress(UserError):
            return bool(self.machine_file(reference))
        return False

    def machine(self, reference: str) -> "Machine":
        """The machine is shared between visitors, so do not change it."""
        file = self.machine_file(reference)
        return _load(file, file.stat().st_mtime_ns)

    def add_machine(self, machine: "Machine", name: str) -> str:
        from ntm.storage import to_bytes

        self.check_weights(sum(weights.numel() for weights in machine.parameters()))
        data = to_bytes(machine)
        reference = f"upload-{hashlib.sha256(data).hexdigest()[:8]}"
        self._store_machine(reference, name, data)
        return reference

    def delete_machine(self, reference: str) -> None:
        if reference in self.uploads():
            self._shelf("machines").remove(reference)
            (self.folder / "machines" / f"{reference}.safetensors").unlink(missing_ok=True)

    # Rule sets and drafts

    def rule_sets(self) -> list[str]:
        """Names: the shipped sets, the class's, then this workspace's."""
        from ntm_lab.rules.library import shipped

        names = [*shipped(), *self.of_class().saved_rule_sets(), *self.saved_rule_sets()]
        return list(dict.fromkeys(names))

    def saved_rule_sets(self) -> list[str]:
        return self._shelf("rules").names()

    def rule_set(self, name: str) -> "RuleSet":
        """Unlike on the command line, a name is never taken for a folder."""
        from ntm_lab.rules.library import find, shipped
        from symbolic import RuleSet

        for workspace in (self, self.of_class()):
            if texts := workspace._shelf("rules").get(name):
                return RuleSet(**texts)
        if name not in shipped():
            raise UserError("there is no rule set {name} here.", name=name[:MAX_NAME])
        return find(name)

    def rule_text(self, name: str) -> "RuleText":
        from ntm_lab.rules.library import rule_text

        return rule_text(name, self.rule_set(name))

    def save_rule_set(self, name: str, rule_set: "RuleSet") -> None:
        from ntm_lab.rules.library import shipped

        if not name.strip() or len(name) > MAX_NAME:
            raise UserError("a name has 1 to {limit} characters.", limit=MAX_NAME)
        if name in (*shipped(), "none"):
            raise UserError("the name {name} is taken by NTM Lab. Choose another.", name=name)
        size = len(rule_set.facts) + len(rule_set.rules)
        check_size(size, limits.MAX_TEXT, name)
        self.check_room(size)
        self._shelf("rules").put(name, {"facts": rule_set.facts, "rules": rule_set.rules})

    def delete_rule_set(self, name: str) -> None:
        self._shelf("rules").remove(name)

    def draft(self, name: str) -> str | None:
        """Text that was being typed, kept through reloads. None if there is none."""
        text: str | None = self._shelf("drafts").get(name)
        return text

    def save_draft(self, name: str, text: str | None) -> None:
        """None discards the draft."""
        if text is None:
            self._shelf("drafts").remove(name)
        elif text != self.draft(name):
            check_size(len(text), limits.MAX_TEXT, name)
            self._shelf("drafts").put(name, text)

    # Runs

    def runs(self, kind: str | None = None, group: str | None = None) -> list[Run]:
        """Newest first."""
        runs = []
        for run in map(Run, (self.folder / "runs").glob("run-*")):
            with suppress(OSError, ValueError):  # half made, half deleted, or lost in a power cut
                if kind in (None, run.kind) and group in (None, run.group):
                    runs.append(run)
        return sorted(runs, key=lambda run: run.created, reverse=True)

    def run(self, name: str) -> Run:
        run = Run(self.folder / "runs" / name)
        if not REFERENCE.fullmatch(name) or not (run.folder / "settings.json").exists():
            raise UserError("there is no run {name} here.", name=name[:MAX_NAME])
        return run

    def create(self, settings: JobSettings, files: Mapping[str, bytes] | None = None) -> Run:
        """A run's folder, with `files` in it, not yet started."""
        settings, files = settings.prepare(self, files or {})
        self.check_room(sum(map(len, files.values())) + limits.RUN_BYTES)
        return Run.create(self.folder / "runs", settings, files)

    def start(self, settings: JobSettings, files: Mapping[str, bytes] | None = None) -> Run:
        """Queue a new run for the workers."""
        self.check_queue(1)
        run = self.create(settings, files)
        pool().submit(run, self.limits.seconds)
        return run

    def resume(self, run: Run) -> None:
        """Queue a run that is paused, stopped, interrupted or failed, from its last saved state."""
        if run.status != "done":
            self.check_queue(1)
            self.check_room(limits.RUN_BYTES)
            run.wait()
            pool().submit(run, self.limits.seconds)

    def delete(self, run: Run) -> None:
        if run.claimed():
            run.ask("paused")
            run.wait(10)
        if run.claimed():
            raise UserError("the run {name} has not stopped yet. Try again.", name=run.name)
        (run.folder / "settings.json").unlink(missing_ok=True)  # from here on it is not a run
        shutil.rmtree(run.folder, ignore_errors=True)

    # The class

    def publish(self, machines: Collection[str], rule_sets: Collection[str]) -> None:
        """Give the class copies of just these. They keep their names, so that links work."""
        if not self.is_owner:
            raise UserError("only the teacher can publish to the class.")
        shared = self.of_class()
        for reference in machines:
            data = self.machine_file(reference).read_bytes()
            shared._store_machine(reference, self.machines(reference)[reference], data)
        for name in rule_sets:
            shared.save_rule_set(name, self.rule_set(name))
        for reference in shared.uploads().keys() - set(machines):
            shared.delete_machine(reference)
        for name in set(shared.saved_rule_sets()) - set(rule_sets):
            shared.delete_rule_set(name)

    # Limits

    def check_queue(self, more: int) -> None:
        if pool().count(self.folder / "runs") + more > self.limits.waiting:
            raise UserError(
                "at most {limit} of your runs can wait or train at once.", limit=self.limits.waiting
            )

    def check_room(self, size: int) -> None:
        existing = next(folder for folder in (self.folder, *self.folder.parents) if folder.exists())
        if shutil.disk_usage(existing).free < size + limits.FREE_DISK:
            raise UserError("the disk is full. Delete some runs on the Compare page.")
        if not self.is_owner and self.used_bytes() + size > self.limits.disk:
            raise UserError(
                "your workspace has reached its limit of {limit:g} MB. "
                "Delete some runs on the Compare page.",
                limit=self.limits.disk / MEGABYTE,
            )

    def check_weights(self, weights: int) -> None:
        if weights > self.limits.weights:
            raise UserError(
                "this machine has {weights:,} weights, and the limit here is {limit:,}.",
                weights=weights,
                limit=self.limits.weights,
            )

    def used_bytes(self) -> int:
        used = 0
        for file in self.folder.rglob("*.*"):
            with suppress(FileNotFoundError):  # a worker has just replaced it
                used += file.stat().st_size
        return used

    def _shelf(self, name: str) -> Shelf:
        return Shelf(self.folder / name)

    def _store_machine(self, reference: str, name: str, data: bytes) -> None:
        self.check_room(len(data))
        write_atomically(self.folder / "machines" / f"{reference}.safetensors", data)
        self._shelf("machines").put(reference, name[:MAX_NAME])


@lru_cache(maxsize=48)
def _load(file: Path, changed: int) -> "Machine":
    from ntm.storage import from_bytes

    return from_bytes(file.read_bytes(), file.name).requires_grad_(False)
