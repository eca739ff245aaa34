"""Reading and writing, as in ntm/memory.py, each with its backward pass."""

from ntm.kernels.frame import Frame
from ntm.kernels.lanes import spread, stage


@stage
def read(before: Frame, now: Frame, head: int) -> None:
    """Equation 2."""
    memory, weighting, vector = before.memory, now.weighting[head], now.vector[head]
    for j in range(len(vector)):
        vector[j] = spread(0.0)
    for i in range(len(memory)):
        weight = weighting[i]
        for j in range(len(vector)):
            vector[j] += weight * memory[i, j]


@stage
def read_back(before: Frame, now: Frame, d_before: Frame, d: Frame, head: int) -> None:
    memory, weighting = before.memory, now.weighting[head]
    d_memory, d_weighting, d_vector = d_before.memory, d.weighting[head], d.vector[head]
    for i in range(len(memory)):
        weight, d_weight = weighting[i], d_weighting[i]
        for j in range(len(d_vector)):
            d_weight += d_vector[j] * memory[i, j]
            d_memory[i, j] += d_vector[j] * weight
        d_weighting[i] = d_weight


@stage
def write(before: Frame, now: Frame) -> None:
    """Equations 3 and 4, for all write heads.

    Head 0 erases last and adds first, so that a lone head needs one pass over each row.
    """
    old, memory, erase, add = before.memory, now.memory, now.erase, now.add
    weighting, (heads, columns) = now.weighting[len(now.vector) :], erase.shape
    for i in range(len(memory)):
        row, written = old[i], memory[i]
        for head in range(1, heads):
            weight = weighting[head, i]
            for j in range(columns):
                written[j] = row[j] * (1.0 - weight * erase[head, j])
            row = written
        weight = weighting[0, i]
        for j in range(columns):
            written[j] = row[j] + weight * (add[0, j] - row[j] * erase[0, j])
        for head in range(1, heads):
            weight = weighting[head, i]
            for j in range(columns):
                written[j] += weight * add[head, j]


@stage
def write_back(before: Frame, now: Frame, d_before: Frame, d: Frame) -> None:
    """This is the first to give the last memory a gradient, so it sets where the others add."""
    old, erase, add, unerased = before.memory, now.erase, now.add, d.unerased
    d_old, d_memory, d_erase, d_add = d_before.memory, d.memory, d.erase, d.add
    reads, (heads, columns) = len(now.vector), erase.shape
    weighting, d_weighting = now.weighting[reads:], d.weighting[reads:]
    for i in range(len(old)):
        row, d_written, d_row = old[i], d_memory[i], d_old[i]
        for head in range(1, heads):  # the other adds, and again the row as each erase left it
            weight, d_weight = weighting[head, i], d_weighting[head, i]
            for j in range(columns):
                d_weight += d_written[j] * add[head, j]
                d_add[head, j] += d_written[j] * weight
                unerased[head, j] = row[j] * (1.0 - weight * erase[head, j])
            d_weighting[head, i], row = d_weight, unerased[head]
        weight, d_weight = weighting[0, i], d_weighting[0, i]
        for j in range(columns):
            cell, erased, d_cell = row[j], erase[0, j], d_written[j]
            d_weight += d_cell * (add[0, j] - cell * erased)
            d_add[0, j] += d_cell * weight
            d_erase[0, j] -= d_cell * weight * cell
            d_row[j] = d_cell - d_cell * weight * erased
        d_weighting[0, i] = d_weight
        for head in range(heads - 1, 0, -1):  # the other erases
            row = unerased[head - 1] if head > 1 else old[i]
            weight, d_weight = weighting[head, i], d_weighting[head, i]
            for j in range(columns):
                d_share = d_row[j] * row[j]
                d_weight -= d_share * erase[head, j]
                d_erase[head, j] -= d_share * weight
                d_row[j] *= 1.0 - weight * erase[head, j]
            d_weighting[head, i] = d_weight
