"""Linear layers. A link says where one finds its weights, its x and its y (see `Plan`)."""

from numba import int64, uint64

from ntm.kernels.frame import Floats, Frame, span
from ntm.kernels.lanes import Vector, inline, spread, stage, total
from ntm.kernels.plan import Table


@stage
def multiply(weights: Floats, first: int, down: int, across: int, x: Vector, y: Vector) -> None:
    """y += A x, where A[o, i] is weights[first + o · down + i · across]."""
    # Eight sums at a time, because each must wait for its own last addition.
    for tile in range(len(y) // 8):
        o = 8 * tile
        y0, y1, y2, y3 = y[o], y[o + 1], y[o + 2], y[o + 3]
        y4, y5, y6, y7 = y[o + 4], y[o + 5], y[o + 6], y[o + 7]
        for i in range(len(x)):
            at, value = first + o * down + i * across, x[i]
            y0 += entry(weights, at) * value
            y1 += entry(weights, at + down) * value
            y2 += entry(weights, at + 2 * down) * value
            y3 += entry(weights, at + 3 * down) * value
            y4 += entry(weights, at + 4 * down) * value
            y5 += entry(weights, at + 5 * down) * value
            y6 += entry(weights, at + 6 * down) * value
            y7 += entry(weights, at + 7 * down) * value
        y[o], y[o + 1], y[o + 2], y[o + 3] = y0, y1, y2, y3
        y[o + 4], y[o + 5], y[o + 6], y[o + 7] = y4, y5, y6, y7
    for i in range(len(x)):
        for o in range(len(y) // 8 * 8, len(y)):
            y[o] += entry(weights, first + o * down + i * across) * x[i]


@inline
def entry(weights: Floats, index: int) -> float:
    return weights[uint64(index)]  # unsigned, to spare the test for an index from the end


@stage
def linear(weights: Floats, link: Table, now: Frame) -> None:
    """y = W x + b"""
    x, y = span(now, link[1], link[2]), span(now, link[3], link[4])
    for o in range(len(y)):
        y[o] = spread(weights[link[0] + len(y) * len(x) + o])
    multiply(weights, link[0], len(x), int64(1), x, y)


@stage
def linear_back(weights: Floats, link: Table, d: Frame) -> None:
    """dx += Wᵀ dy. The gradient of W waits until the episode's end."""
    d_x, d_y = span(d, link[1], link[2]), span(d, link[3], link[4])
    multiply(weights, link[0], int64(1), len(d_x), d_y, d_x)


@stage
def weights_back(
    tape: Floats, saved: Floats, link: Table, first: int, last: int, d_weights: Floats
) -> None:
    """dW += Σ dy xᵀ and db += Σ dy over a block's steps and lanes, for outputs first … last.

    `tape` holds the x of step t in frame t + 1, and `saved` its dy in row t.
    """
    start, inputs, outputs = link[0], link[2], link[4]
    for o in range(first, last, 4):
        # Four outputs by two inputs at a time. A tile at the edge reads beyond it, and drops that.
        for i in range(0, inputs, 2):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = spread(0.0)
            for t in range(len(saved)):
                x, d_y = span(tape[t + 1], link[1] + i, 2), span(saved[t], link[3] + o, 4)
                a0, b0 = a0 + d_y[0] * x[0], b0 + d_y[0] * x[1]
                a1, b1 = a1 + d_y[1] * x[0], b1 + d_y[1] * x[1]
                a2, b2 = a2 + d_y[2] * x[0], b2 + d_y[2] * x[1]
                a3, b3 = a3 + d_y[3] * x[0], b3 + d_y[3] * x[1]
            left = total(a0), total(a1), total(a2), total(a3)
            right = total(b0), total(b1), total(b2), total(b3)
            for k in range(min(4, last - o)):
                at = uint64(start + (o + k) * inputs + i)
                d_weights[at] += left[k]
                if i + 1 < inputs:
                    d_weights[at + uint64(1)] += right[k]
    for o in range(first, last):
        d_bias = spread(0.0)
        for t in range(len(saved)):
            d_bias += span(saved[t], link[3], outputs)[o]
        d_weights[start + outputs * inputs + o] += total(d_bias)
