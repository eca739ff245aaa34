"""The word-problem solvers that a workspace has, and a file of problems solved in one go."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from ntm_base.messages import UserError
from ntm_base.tables import write_csv
from ntm_lab.paths import SAMPLES
from symbolic import ErrorLog, RuleSet
from wordmath.account import faults, is_right
from wordmath.encoder import Encoder
from wordmath.model import Model
from wordmath.pretrained import Progress
from wordmath.problems import Problem
from wordmath.solver import Answer, Solver, failure

SAMPLE = SAMPLES / "words.safetensors"
ENCODINGS = "encodings.sqlite"  # the cache, in a workspace's folder


def open_solver(
    checkpoint: Path, rule_set: RuleSet, rounding: str = "nearest", cache: Path | None = None
) -> Solver:
    model = _load(checkpoint, checkpoint.stat().st_mtime_ns if checkpoint.exists() else 0)
    return Solver(model, rule_set, Encoder(model.card.encoder, cache), rounding)


@lru_cache(maxsize=8)
def _load(checkpoint: Path, changed: int) -> Model:
    return Model.load(checkpoint)


@dataclass
class Sheet:
    """A row of results for each problem of a file."""

    rows: list[dict[str, Any]] = field(default_factory=list)
    log: ErrorLog = field(default_factory=ErrorLog)
    right: int = 0
    known: int = 0  # problems that came with an answer

    @classmethod
    def of(
        cls, solver: Solver, problems: Sequence[Problem], progress: Progress | None = None
    ) -> "Sheet":
        sheet, broken, wrong = cls(), defaultdict(list), []
        for problem, answer in zip(problems, solver.solve_all(problems, progress), strict=True):
            result = failure(answer) if isinstance(answer, UserError) else answer.to_json()
            sheet.rows.append({"text": problem.text, **result, "expected": problem.expected})
            for name in faults(answer) if isinstance(answer, Answer) else ():
                broken[name].append(problem.text)
            if problem.answer is not None:
                sheet.known += 1
                wrong += [] if is_right(result["answer"], problem.answer) else [problem.text]
        sheet.right = sheet.known - len(wrong)
        for name, texts in broken.items():
            sheet.log.add("rule", name, {}, len(texts), len(problems), example={"text": texts[0]})
        if wrong:
            sheet.log.add("output", "", {}, len(wrong), sheet.known, example={"text": wrong[0]})
        return sheet

    def to_csv(self) -> bytes:
        cells = [["" if cell is None else cell for cell in row.values()] for row in self.rows]
        return write_csv([list(self.rows[0]), *cells])
