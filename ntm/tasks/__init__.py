"""The paper's five tasks."""

from ntm.tasks.copy import Copy
from ntm.tasks.ngrams import NGrams
from ntm.tasks.recall import Recall
from ntm.tasks.repeat_copy import RepeatCopy
from ntm.tasks.sort import Sort
from ntm.tasks.task import Task

TASKS: dict[str, Task] = {
    task.name: task for task in (Copy(), Sort(), RepeatCopy(), Recall(), NGrams())
}

__all__ = ["TASKS", "Task"]
