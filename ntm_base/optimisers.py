"""The two optimisers, on one flat vector of weights.

torch.optim's classes take longer to call than a small machine takes to learn from a batch, and its
centred RMSProp takes the root of a variance that rounding can make negative.
"""

import math

import torch
from torch import Tensor


class Adam:
    """Kingma and Ba (2015), with β₁ = 0.9 and β₂ = 0.99."""

    def __init__(self, weights: Tensor) -> None:
        self.weights = weights
        self.moments = {name: torch.zeros_like(weights) for name in ("mean", "square")}

    def step(self, gradient: Tensor, rate: float, number: int) -> None:
        """Update `number`, counting from 1."""
        mean, square = self.moments.values()
        mean.lerp_(gradient, 0.1)
        square.lerp_(gradient.square(), 0.01)
        unbias = math.sqrt(1 - 0.99**number)
        size = rate * unbias / (1 - 0.9**number)
        self.weights.addcdiv_(mean, square.sqrt().add_(1e-8 * unbias), value=-size)


class RMSProp:
    """Centred and with momentum, as in Graves (2013), which the NTM paper follows."""

    def __init__(self, weights: Tensor) -> None:
        self.weights = weights
        self.moments = {name: torch.zeros_like(weights) for name in ("mean", "square", "velocity")}

    def step(self, gradient: Tensor, rate: float, number: int) -> None:
        mean, square, velocity = self.moments.values()
        mean.lerp_(gradient, 0.05)
        square.lerp_(gradient.square(), 0.05)
        deviation = square.addcmul(mean, mean, value=-1).relu_().add_(1e-4).sqrt_()
        self.weights.add_(velocity.mul_(0.9).addcdiv_(gradient, deviation, value=-rate))


OPTIMISERS: dict[str, type[Adam | RMSProp]] = {"adam": Adam, "rmsprop": RMSProp}
