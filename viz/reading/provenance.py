"""Where a value came from: which steps wrote what each row holds, and so what a head read.

A row is a sum of terms, one for each write: w(i)·a, scaled by 1 − w(i)·e at every later write.
The few largest terms of each row are followed through the episode.
"""

from typing import NamedTuple

import numpy as np

from viz.recording import Array, Recording

TERMS = 4  # followed for each row
FAINT = 0.02  # a smaller weight or share is not followed
ROWS_READ = 3  # reported for each head and step
NOBODY = -1


class Origin(NamedTuple):
    head: str  # that read
    row: int
    weight: float  # with which it read that row
    writers: list[tuple[int, float]]  # each step with its share of the row, largest first


class Provenance:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.reads: list[list[Origin]] = []  # by step
        self.holder = np.empty((recording.steps, recording.rows), np.int32)  # its largest writer
        writers = recording.heads_of("write")
        vectors = [recording[f"{h}.add"] for h in writers if recording.has(h, "add")]
        columns = vectors[0].shape[1] if vectors else 1
        self._terms = np.zeros((recording.rows, TERMS, columns), np.float32)
        self._sizes = np.zeros((recording.rows, TERMS), np.float32)
        self._steps = np.full((recording.rows, TERMS), NOBODY)
        holder = np.full(recording.rows, NOBODY)
        for step in range(recording.steps):
            self.reads.append([o for h in recording.heads_of("read") for o in self._read(h, step)])
            if writers:
                rows = self._write(writers, step)
                holder[rows] = self._steps[rows, self._sizes[rows].argmax(1)]
            self.holder[step] = holder

    def _read(self, head: str, step: int) -> list[Origin]:
        weighting = self.recording[f"{head}.weighting"][step]
        rows = np.flatnonzero(weighting >= FAINT)
        rows = rows[np.argsort(-weighting[rows], kind="stable")[:ROWS_READ]]
        return [
            Origin(head, row, float(weighting[row]), self._shares(row)) for row in rows.tolist()
        ]

    def _shares(self, row: int) -> list[tuple[int, float]]:
        sizes = self._sizes[row].tolist()
        total = sum(sizes)
        terms = sorted(zip(sizes, self._steps[row].tolist(), strict=True), reverse=True)
        return [(step, size / total) for size, step in terms if size > FAINT * max(total, 1)]

    def _write(self, heads: list[str], step: int) -> Array:
        weights = np.stack([self.recording[f"{head}.weighting"][step] for head in heads])
        rows = np.flatnonzero(weights.max(0) >= FAINT)
        kept, added = np.ones((2, len(rows), self._terms.shape[2]), np.float32)
        added[:] = 0
        for head, weight in zip(heads, weights[:, rows, None], strict=True):
            kept *= 1 - weight * self._vector(f"{head}.erase", step)
            added += weight * self._vector(f"{head}.add", step)
        self._terms[rows] *= kept[:, None]
        sizes = np.abs(self._terms[rows]).max(2)
        smallest, size = sizes.argmin(1), np.abs(added).max(1)
        new = size > np.maximum(sizes.min(1), FAINT)
        self._sizes[rows] = sizes
        slots = rows[new], smallest[new]
        self._terms[slots], self._sizes[slots], self._steps[slots] = added[new], size[new], step
        return rows

    def _vector(self, name: str, step: int) -> Array | float:
        """Without the vectors, a write is taken to replace the row."""
        recording = self.recording
        known = name in recording and recording[name].shape[1] == self._terms.shape[2]
        return recording[name][step] if known else 1.0
