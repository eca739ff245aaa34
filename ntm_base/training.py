"""The one training loop: a generator of updates. Callers log, pause and stop."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import torch
from torch import Tensor, nn

from ntm_base.messages import UserError
from ntm_base.schedule import Guidance, Optimiser

Batch = TypeVar("Batch")
Tensors = Mapping[str, Tensor]
Group = Sequence[tuple[Tensor, slice]]  # parameters, each with the rows that belong to the group


class Learner(Protocol[Batch]):
    """What a model supplies to be trained."""

    def parameters(self) -> Sequence[nn.Parameter]: ...

    def groups(self) -> Mapping[str, Group]: ...

    def batch(self, update: int) -> Batch:
        """The batch for an update. It depends on the number alone, so that a run can resume."""

    def forward(self, batch: Batch) -> tuple[Tensor, Tensors]:
        """The task loss, and the named tensors that rules may speak of."""


@dataclass
class Update(Generic[Batch]):
    """One finished update. Its tensors are good until the next one begins."""

    number: int  # from 1
    task_loss: Tensor
    symbolic_loss: Tensor  # before λ
    weight: float  # λ
    batch: Batch
    tensors: Tensors


class Trainer(Generic[Batch]):
    def __init__(
        self,
        learner: Learner[Batch],
        settings: Optimiser,
        guidance: Guidance,
        symbolic_loss: Callable[[Batch, Tensors], Tensor] | None = None,
    ) -> None:
        self.learner, self.settings, self.guidance = learner, settings, guidance
        self.symbolic_loss = symbolic_loss
        self.done = 0
        self.weights, self.gradient = share_one_buffer(learner.parameters())
        self.optimiser = make_optimiser(self.weights, settings)
        self.masks = {name: self._mask(group) for name, group in learner.groups().items()}
        if guidance.flow not in ("everywhere", *self.masks):
            raise UserError(
                "the symbolic gradient cannot flow to {flow}: this model's parts are {parts}.",
                flow=guidance.flow,
                parts=", ".join(self.masks),
            )

    def __iter__(self) -> Iterator[Update[Batch]]:
        while self.done < self.settings.updates:
            batch = self.learner.batch(self.done)
            task, symbolic, tensors = self._losses(batch)
            weight = self.guidance.weight_at(self.done)
            self.gradient.zero_()
            if self.guidance.flow == "everywhere" or not symbolic.requires_grad:
                task.add(symbolic, alpha=weight).backward()
            else:
                (weight * symbolic).backward(retain_graph=True)
                self.gradient *= self.masks[self.guidance.flow]
                task.backward()
            self._descend()
            self.done += 1
            yield Update(self.done, task.detach(), symbolic.detach(), weight, batch, tensors)

    def gradient_sizes(self, batch: Batch) -> dict[str, dict[str, float]]:
        """For each part of the model, the norms of the task gradient and of λ × the symbolic."""
        task, symbolic, _ = self._losses(batch)
        losses = {"task": task, "symbolic": self.guidance.weight_at(self.done) * symbolic}
        sizes: dict[str, dict[str, float]] = {name: {} for name in self.masks}
        for kind, loss in losses.items():
            self.gradient.zero_()
            if loss.requires_grad:
                loss.backward(retain_graph=True)
            if kind == "symbolic" and self.guidance.flow != "everywhere":
                self.gradient *= self.masks[self.guidance.flow]
            for name, mask in self.masks.items():
                sizes[name][kind] = float((self.gradient * mask).norm())
        return sizes

    def state(self) -> dict[str, Tensor]:
        """All that `restore` needs to go on exactly where this trainer is."""
        moments = self.optimiser.state[self.weights]
        return {
            "done": torch.tensor(self.done),
            "weights": self.weights.clone(),
            **{f"optimiser.{name}": value.clone() for name, value in moments.items()},
        }

    def restore(self, state: Tensors) -> None:
        self.done = int(state["done"])
        self.weights.copy_(state["weights"])
        self.optimiser.state[self.weights] = {
            name.removeprefix("optimiser."): value.to(self.weights.device, copy=True)
            for name, value in state.items()
            if name.startswith("optimiser.")
        }

    def _losses(self, batch: Batch) -> tuple[Tensor, Tensor, Tensors]:
        task, tensors = self.learner.forward(batch)
        if self.symbolic_loss is None:
            return task, task.new_zeros(()), tensors
        return task, self.symbolic_loss(batch, tensors), tensors

    def _descend(self) -> None:
        # A NaN or an infinity in one batch's gradient must never reach the weights.
        self.gradient.nan_to_num_(0.0, 0.0, 0.0)
        limit = self.settings.clip_at
        if self.settings.clip == "norm":
            self.gradient *= limit / self.gradient.norm().clamp_min(limit)
        else:
            self.gradient.clamp_(-limit, limit)
        self.optimiser.param_groups[0]["lr"] = self.settings.rate_at(self.done)
        self.optimiser.step()

    def _mask(self, group: Group) -> Tensor:
        self.gradient.zero_()
        for parameter, rows in group:
            assert parameter.grad is not None
            parameter.grad[rows] = 1
        return self.gradient.clone()


def share_one_buffer(parameters: Sequence[nn.Parameter]) -> tuple[Tensor, Tensor]:
    """Make all weights views of one vector, and all gradients of another.

    Clipping, routing and the optimiser are then one operation each, however many layers there are.
    """
    weights = nn.utils.parameters_to_vector(parameters).detach()
    weights.grad = gradient = torch.zeros_like(weights)
    sizes = [parameter.numel() for parameter in parameters]
    for parameter, value, grad in zip(
        parameters, weights.split(sizes), gradient.split(sizes), strict=True
    ):
        parameter.data = value.view_as(parameter)
        parameter.grad = grad.view_as(parameter)
    return weights, gradient


def make_optimiser(weights: Tensor, settings: Optimiser) -> torch.optim.Optimizer:
    if settings.method == "rmsprop":  # as in Graves 2013, which the paper follows
        return torch.optim.RMSprop(
            [weights], settings.rate, alpha=0.95, eps=1e-4, momentum=0.9, centered=True
        )
    return torch.optim.Adam([weights], settings.rate, betas=(0.9, 0.99), fused=True)
