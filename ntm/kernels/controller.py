"""The controller's activations, as in ntm/controller.py."""

from numba import int64

from ntm.kernels.frame import Frame
from ntm.kernels.functions import sigmoid, tanh
from ntm.kernels.lanes import Vector, stage


@stage
def squash(x: Vector, y: Vector, with_tanh: int) -> None:
    for i in range(len(y)):
        y[i] = tanh(x[i]) if with_tanh else x[i]


@stage
def squash_back(y: Vector, d_x: Vector, d_y: Vector, with_tanh: int) -> None:
    for i in range(len(y)):
        d_x[i] = d_y[i] * (1.0 - y[i] * y[i]) if with_tanh else d_y[i]


@stage
def logistic(x: Vector, y: Vector) -> None:
    for i in range(len(y)):
        y[i] = sigmoid(x[i])


@stage
def logistic_back(y: Vector, d_x: Vector, d_y: Vector) -> None:
    for i in range(len(y)):
        d_x[i] = d_y[i] * y[i] * (1.0 - y[i])


@stage
def lstm(before: Frame, now: Frame, layer: int) -> None:
    """The gates are update, forget, candidate and output. They are activated in place."""
    gates, old, cell = now.gates[layer], before.cell[layer], now.cell[layer]
    squashed, hidden, n = now.squashed_cell[layer], now.hidden[layer], len(cell)
    logistic(gates, gates[: 2 * n])
    squash(gates[2 * n :], gates[2 * n : 3 * n], int64(1))
    logistic(gates[3 * n :], gates[3 * n :])
    for i in range(n):
        cell[i] = gates[n + i] * old[i] + gates[i] * gates[2 * n + i]
    squash(cell, squashed, int64(1))
    for i in range(n):
        hidden[i] = gates[3 * n + i] * squashed[i]


@stage
def lstm_back(before: Frame, now: Frame, d_before: Frame, d: Frame, layer: int) -> None:
    gates, old, squashed = now.gates[layer], before.cell[layer], now.squashed_cell[layer]
    d_gates, d_old, n = d.gates[layer], d_before.cell[layer], len(old)
    d_hidden, d_later = d.hidden[layer], d.cell[layer]
    for i in range(n):
        update, forget = gates[i], gates[n + i]
        candidate, output = gates[2 * n + i], gates[3 * n + i]
        d_cell = d_later[i] + d_hidden[i] * output * (1.0 - squashed[i] * squashed[i])
        d_old[i] += d_cell * forget
        d_gates[i] = d_cell * candidate * update * (1.0 - update)
        d_gates[n + i] = d_cell * old[i] * forget * (1.0 - forget)
        d_gates[2 * n + i] = d_cell * update * (1.0 - candidate * candidate)
        d_gates[3 * n + i] = d_hidden[i] * squashed[i] * output * (1.0 - output)
