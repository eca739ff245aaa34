"""Teaching a machine a task by a recipe: batches, curriculum, checks and the best weights."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import astuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from ntm.episode import Episode
from ntm.kernels import fuse
from ntm.kernels.threads import torch_on_one_thread
from ntm.machine import Machine
from ntm.recipe import Recipe
from ntm.scoring import Score, evaluate
from ntm.tasks import Task
from ntm_base.training import Group, Tensors, Trainer, Update


class Training:
    """Iterate over it to train `machine`. It ends when the recipe says so.

    `symbolic_loss` is given each episode and the tapped tensors named in `keep`.
    """

    def __init__(
        self,
        task: Task,
        recipe: Recipe,
        seed: int = 0,
        symbolic_loss: Callable[[Episode, Tensors], Tensor] | None = None,
        keep: Collection[str] = (),
        start_from: Machine | None = None,
        device: str = "cpu",
    ) -> None:
        self.task, self.recipe, self.seed, self.device = task, recipe, seed, device
        self.keep = {"logits", *keep}
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.machine = Machine(recipe.machine).to(device)
        if start_from is not None:
            self.machine.load_state_dict(start_from.state_dict())
        self.rows = None if self.machine.initial else recipe.training_rows
        self.run = fuse(self.machine) if device == "cpu" else self.machine
        self.trainer = Trainer(self, recipe.optimiser, recipe.guidance, symbolic_loss)
        self.longest = recipe.curriculum.start if recipe.curriculum else task.lengths[1]
        self.running_loss = 1.0
        self.score: Score | None = None  # set by an update that ends with a check
        self.best: Score | None = None
        self.best_weights = self.trainer.weights.clone()

    def __iter__(self) -> Iterator[Update[Episode]]:
        goal, last = self.recipe.goal, self.recipe.optimiser.updates
        updates = iter(self.trainer)
        while self.trainer.done < last and not (goal.stop and self.solved):
            with torch_on_one_thread():
                update = next(updates)
                self._follow_curriculum(update)
                due = update.number % goal.every == 0 or update.number == last
                self.score = self._check(update.number) if due else None
            yield update

    @property
    def solved(self) -> bool:
        goal, best = self.recipe.goal, self.best
        if best is None:
            return False
        if goal.excess_bits is not None:
            return best.cross_entropy_bits - best.optimal_bits <= goal.excess_bits
        return best.wrong_bits <= goal.wrong_bits

    def best_machine(self) -> Machine:
        """A copy with the weights of the best check so far, so that a late spike costs nothing."""
        with torch.random.fork_rng(devices=[]):
            machine = Machine(self.recipe.machine)
        weights = self.best_weights if self.best else self.trainer.weights
        nn.utils.vector_to_parameters(weights.to("cpu", copy=True), machine.parameters())
        return machine

    def state(self) -> dict[str, Tensor]:
        """All that `restore` needs to go on exactly where this training is."""
        return {
            **self.trainer.state(),
            "curriculum": torch.tensor([self.longest, self.running_loss], dtype=torch.float64),
            "best_score": torch.tensor(
                astuple(self.best) if self.best else (), dtype=torch.float64
            ),
            "best_weights": self.best_weights.clone(),
        }

    def restore(self, state: Tensors) -> None:
        self.trainer.restore(state)
        longest, self.running_loss = state["curriculum"].tolist()
        self.longest = int(longest)
        self.best = Score(*state["best_score"].tolist()) if len(state["best_score"]) else None
        self.best_weights.copy_(state["best_weights"])

    def parameters(self) -> list[nn.Parameter]:
        return list(self.machine.parameters())

    def groups(self) -> Mapping[str, Group]:
        parts = {"controller": "controller", "addresses": "heads", "writes": "heads"}
        groups: dict[str, list[tuple[Tensor, slice]]] = {}
        for name, parameter in self.machine.named_parameters():
            module = name.split(".")[0]
            groups.setdefault(parts.get(module, module), []).append((parameter, slice(None)))
        if self.machine.controller.recurrent:
            gate = slice(self.machine.config.units)
            groups["update_gate"] = [(parameter, gate) for parameter, _ in groups["controller"]]
        return groups

    def batch(self, update: int) -> Episode:
        rng = np.random.default_rng([self.seed, 2, update])
        low, high = self.task.lengths
        length = int(rng.integers(min(low, self.longest), min(high, self.longest) + 1))
        return self.task.episode(length, self.recipe.batch_size, rng).to(self.device)

    def forward(self, batch: Episode) -> tuple[Tensor, Tensors]:
        tensors = self.run(batch.inputs, self.rows, self.keep)
        share = batch.mask[..., None] / (batch.mask.sum() * self.task.output_size)
        loss = binary_cross_entropy_with_logits(
            tensors["logits"], batch.targets, share, reduction="sum"
        )
        return loss, tensors

    def _follow_curriculum(self, update: Update[Episode]) -> None:
        curriculum = self.recipe.curriculum
        if curriculum and self.longest < self.task.lengths[1]:
            self.running_loss += 0.05 * (float(update.task_loss) - self.running_loss)
            if self.running_loss < curriculum.grow_below:
                self.longest += 1
                self.running_loss = 1.5 * curriculum.grow_below  # the new length must earn it too

    def _check(self, update: int) -> Score:
        score = evaluate(
            self.machine,
            self.task,
            sequences=self.recipe.goal.sequences,
            seed=self.seed + update,
            run=lambda episode: self.run(episode.inputs)["logits"],
        )
        if self.best is None or self._shortfall(score) <= self._shortfall(self.best):
            self.best = score
            self.best_weights.copy_(self.trainer.weights)
        return score

    def _shortfall(self, score: Score) -> tuple[float, ...]:
        excess = score.cross_entropy_bits - score.optimal_bits
        return (score.wrong_bits, excess) if self.recipe.goal.excess_bits is None else (excess,)
