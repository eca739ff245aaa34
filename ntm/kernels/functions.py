"""Elementary functions on Lanes, to float32 accuracy. The C library's take one number at a time."""

import math

from ntm.kernels.lanes import Lanes, Vector, from_bits, if_less, inline, spread, stage, to_bits

LN2 = math.log(2)
NO_RIVAL = -math.inf
ROUNDER = 1.5 * 2**23  # a float32 this large has no fraction, so adding it rounds
MANTISSA = 2.0**23  # what one step of a float32's exponent adds to its bits
BIAS = 127.0  # of that exponent


@inline
def maximum(a: Lanes, b: Lanes) -> Lanes:
    return if_less(a, b, b, a)


@inline
def absolute(x: Lanes) -> Lanes:
    return maximum(x, 0.0 - x)


@inline
def power_of_two(n: Lanes) -> Lanes:
    return from_bits(n * MANTISSA + BIAS * MANTISSA)


@inline
def exp(x: Lanes) -> Lanes:
    """eˣ = 2ⁿ eʳ, where r is small enough for a short Taylor series."""
    x = maximum(if_less(87.0, x, 87.0, x), -87.0)
    n = (x * (1 / LN2) + ROUNDER) - ROUNDER
    r = x - n * LN2
    tail = 1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720)))
    return (1.0 + r * (1.0 + r * (0.5 + r * tail))) * power_of_two(n)


@inline
def log(x: Lanes) -> Lanes:
    """log x = n log 2 + log m, where m is near 1 and log m = 2 artanh((m − 1) / (m + 1))."""
    n = (to_bits(x) * (1 / MANTISSA) - BIAS + ROUNDER) - ROUNDER
    m = x * power_of_two(0.0 - n)
    z = (m - 1.0) / (m + 1.0)
    s = z * z
    return n * LN2 + z * (2.0 + s * (2 / 3 + s * (2 / 5 + s * (2 / 7 + s * (2 / 9)))))


@inline
def sigmoid(x: Lanes) -> Lanes:
    return 1.0 / (1.0 + exp(0.0 - x))


@inline
def tanh(x: Lanes) -> Lanes:
    near_zero = x - x * x * x * (1 / 3 - x * x * (2 / 15))  # where the general form cancels
    return if_less(x * x, 0.005, near_zero, 1.0 - 2.0 / (1.0 + exp(x + x)))


@inline
def softplus(x: Lanes) -> Lanes:
    return maximum(x, 0.0) + log(1.0 + exp(0.0 - absolute(x)))


@inline
def dot(a: Vector, b: Vector) -> Lanes:
    """Four sums at a time, because each must wait for its own last addition."""
    first = second = third = fourth = spread(0.0)
    for group in range(len(a) >> 2):
        i = 4 * group
        first += a[i] * b[i]
        second += a[i + 1] * b[i + 1]
        third += a[i + 2] * b[i + 2]
        fourth += a[i + 3] * b[i + 3]
    for i in range(len(a) & 3):
        first += a[len(a) - 1 - i] * b[len(a) - 1 - i]
    return (first + second) + (third + fourth)


@stage
def copy(source: Vector, target: Vector) -> None:
    """As much as fits."""
    for i in range(min(len(source), len(target))):
        target[i] = source[i]


@stage
def copy_back(d_source: Vector, d_target: Vector) -> None:
    for i in range(min(len(d_source), len(d_target))):
        d_source[i] += d_target[i]


@stage
def softmax(x: Vector, rival: float) -> None:
    """In place. `rival` is one more score, which takes its share and is dropped."""
    largest = spread(rival)
    for i in range(len(x)):
        largest = maximum(largest, x[i])
    whole = exp(rival - largest)
    for i in range(len(x)):
        x[i] = exp(x[i] - largest)
        whole += x[i]
    share = 1.0 / whole
    for i in range(len(x)):
        x[i] *= share


@stage
def softmax_back(p: Vector, d: Vector) -> None:
    """In place: the gradient of the probabilities becomes that of the scores."""
    mean = dot(p, d)
    for i in range(len(p)):
        d[i] = p[i] * (d[i] - mean)
