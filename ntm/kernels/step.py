"""`Machine.step` on frames, and the same stages in reverse."""

from numba import int64

from ntm.kernels import addressing, memory
from ntm.kernels.controller import logistic, logistic_back, lstm, lstm_back, squash, squash_back
from ntm.kernels.frame import Floats, Frame, flat
from ntm.kernels.functions import copy, copy_back
from ntm.kernels.lanes import stage
from ntm.kernels.linear import linear, linear_back
from ntm.kernels.plan import Options, Table

OUTPUT, ADDRESSES, WRITES = -3, -2, -1  # the links that follow the controller's


@stage
def step(weights: Floats, links: Table, options: Options, before: Frame, now: Frame) -> None:
    """The input is already at the start of `now.seen`."""
    layers, units = now.hidden.shape
    for layer in range(layers):
        seen = now.seen[layer][options.input_size if layer == 0 else 0 :]
        below = flat(before.vector) if layer == 0 else now.hidden[layer - 1]
        copy(below, seen)
        copy(before.hidden[layer], seen[len(below) :])
        linear(weights, links[layer], now)
        if options.recurrent:
            lstm(before, now, layer)
        else:
            squash(now.gates[layer], now.hidden[layer], int64(1))
    copy(now.hidden[-1], now.told)

    if len(now.weighting):
        linear(weights, links[ADDRESSES], now)
        addressing.measure_rows(before, now)
        for head in range(len(now.weighting)):
            addressing.emit(now, head, options)
            addressing.content(before, now, head)
            addressing.interpolate(before, now, head)
            addressing.shift(now, head)
            addressing.sharpen(now, head, options.log_epsilon)
        for head in range(len(now.vector)):
            memory.read(before, now, head)
        linear(weights, links[WRITES], now)
        for head in range(len(now.writes)):
            logistic(now.writes[head], now.erase[head])
            squash(now.writes[head][now.add.shape[1] :], now.add[head], options.squash)
        memory.write(before, now)

    copy(flat(now.vector), now.told[units:])
    linear(weights, links[OUTPUT], now)


@stage
def step_back(
    weights: Floats,
    links: Table,
    options: Options,
    before: Frame,
    now: Frame,
    d_before: Frame,
    d: Frame,
) -> None:
    """`d` holds the gradients from later steps and from the loss, and is used up."""
    layers, units = now.hidden.shape
    linear_back(weights, links[OUTPUT], d)
    copy_back(flat(d.vector), d.told[units:])

    if len(now.weighting):
        memory.write_back(before, now, d_before, d)
        for head in range(len(now.writes)):
            d_writes = d.writes[head]
            logistic_back(now.erase[head], d_writes, d.erase[head])
            squash_back(now.add[head], d_writes[now.add.shape[1] :], d.add[head], options.squash)
        linear_back(weights, links[WRITES], d)
        for head in range(len(now.vector)):
            memory.read_back(before, now, d_before, d, head)
        for head in range(len(now.weighting)):
            addressing.sharpen_back(now, d, head)
            addressing.shift_back(now, d, head)
            addressing.interpolate_back(before, now, d_before, d, head)
            addressing.content_back(before, now, d_before, d, head)
            addressing.emit_back(now, d, head, options)
        linear_back(weights, links[ADDRESSES], d)

    copy_back(d.hidden[-1], d.told)
    for layer in range(layers - 1, -1, -1):
        if options.recurrent:
            lstm_back(before, now, d_before, d, layer)
        else:
            squash_back(now.hidden[layer], d.gates[layer], d.hidden[layer], int64(1))
        linear_back(weights, links[layer], d)
        d_seen = d.seen[layer][options.input_size if layer == 0 else 0 :]
        d_below = flat(d_before.vector) if layer == 0 else d.hidden[layer - 1]
        copy_back(d_below, d_seen)
        copy_back(d_before.hidden[layer], d_seen[len(d_below) :])
