"""The symbolic loss: Σ weight × the masked mean distance, over the proofs of all constraints.

Most proofs only bound a leaf by a constant. All of those together take one pass of a dozen tensor
operations, however many there are. Nothing here reads a tensor's contents on the host.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import linear

from symbolic.evaluation import Granularity, distance_and_mask, masked_mean
from symbolic.proofs import Constraint, Proof
from symbolic.tensor_terms import TINY, Rounding, Tensors, batch_mean
from symbolic.terms import Bound, Leaf, Mask, as_bounds, positive


class Loss:
    """Call it on a batch's tensors for the loss before λ."""

    def __init__(self, constraints: Sequence[Constraint], rounding: Rounding = "nearest") -> None:
        self.rounding = rounding
        self.others: list[tuple[float, Proof]] = []
        groups: dict[bool, list[_Entry]] = {}
        weighted = [
            (c.weight, proof) for c in constraints if c.on and c.weight for proof in c.proofs
        ]
        for weight, proof in weighted:
            bounds = None if proof.guards or not proof.masks else as_bounds(positive(proof.term))
            if bounds is None or not all(bound.leaf.differentiable for bound in bounds):
                self.others.append((weight, proof))
                continue
            for bound in bounds:
                groups.setdefault(bound.leaf.probability, []).append((weight, proof.masks, bound))
        self.groups = [_Bounds(entries, in_logs) for in_logs, entries in groups.items()]

    def __call__(self, tensors: Tensors, granularity: Granularity = "per_sample") -> Tensor:
        parts = [group(tensors, granularity) for group in self.groups]
        for weight, proof in self.others:
            distance, mask = distance_and_mask(proof, tensors, granularity, self.rounding)
            parts.append(weight * masked_mean(*torch.broadcast_tensors(distance, mask)))
        return sum(parts[1:], parts[0]) if parts else torch.zeros(())


_Entry = tuple[float, tuple[Mask, ...], Bound]


class _Tables(NamedTuple):
    """With K bounds, on C columns of values and M columns of masks."""

    pick: Tensor  # [K, C]: +1 on the leaf of a lower bound, −1 on that of an upper one
    offset: Tensor  # [K]: 1 where a probability is turned into its complement
    least: Tensor  # [K]: what the picked value, or its logarithm, should reach
    need: Tensor  # [K, M]: the masks of each bound
    spare: Tensor  # [K]: 1 − how many they are
    weight: Tensor  # [K]


class _Bounds:
    def __init__(self, entries: Sequence[_Entry], in_logs: bool) -> None:
        self.entries, self.in_logs = entries, in_logs
        self.values = _Columns(bound.leaf for _, _, bound in entries)
        self.masks = _Columns(mask for _, masks, _ in entries for mask in masks)
        self.tables: dict[tuple[object, ...], _Tables] = {}

    def __call__(self, tensors: Tensors, granularity: Granularity) -> Tensor:
        values, masks = self.values.join(tensors), self.masks.join(tensors)
        key = (values.device, values.dtype, values.shape[-1], masks.shape[-1])
        if key not in self.tables:
            self.tables[key] = self._tables(tensors, values, masks)
        table = self.tables[key]

        applies = linear(masks.to(values.dtype), table.need, table.spare).relu_()  # [*axes, K]
        count = applies.flatten(0, -2).sum(0).clamp_min_(1)
        picked = linear(values, table.pick, table.offset)
        if granularity == "per_batch":
            picked = batch_mean(picked, applies)
        reached = picked.clamp_min(TINY).log() if self.in_logs else picked
        return ((table.least - reached).relu() * (applies * (table.weight / count))).sum()

    @torch.inference_mode(False)
    def _tables(self, tensors: Tensors, values: Tensor, masks: Tensor) -> _Tables:
        count = len(self.entries)
        pick, need = torch.zeros(count, values.shape[-1]), torch.zeros(count, masks.shape[-1])
        offset, least = [], []
        for row, (_, own_masks, bound) in enumerate(self.entries):
            sign = 1 if bound.lower else -1
            pick[row, self.values.position(bound.leaf, tensors)] = sign
            need[row, [self.masks.position(mask, tensors) for mask in own_masks]] = 1
            offset.append(float(self.in_logs and not bound.lower))
            least.append(offset[-1] + sign * bound.limit)
        reach = values.new_tensor(least)
        return _Tables(
            pick.to(values),
            values.new_tensor(offset),
            reach.clamp_min(TINY).log() if self.in_logs else reach,
            need.to(values),
            (1 - need.sum(1)).to(values),
            values.new_tensor([weight for weight, _, _ in self.entries]),
        )


class _Columns:
    """The sources of some leaves or masks, side by side on a last axis."""

    def __init__(self, names: Iterable[Leaf | Mask]) -> None:
        self.has_columns = {name.source: name.column is not None for name in names}

    def join(self, tensors: Tensors) -> Tensor:
        parts = [
            tensors[source] if columns else tensors[source][..., None]
            for source, columns in self.has_columns.items()
        ]
        return torch.cat(parts, -1) if parts[1:] else parts[0]

    def position(self, name: Leaf | Mask, tensors: Tensors) -> int:
        start = 0
        for source, columns in self.has_columns.items():
            if source == name.source:
                break
            start += tensors[source].shape[-1] if columns else 1
        return start + (name.column or 0)
