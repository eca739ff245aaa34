"""The paper's own sizes and optimiser (its tables 1 to 3), as changes to a recipe."""

from typing import Any


def network(controller: str, heads: int, units: int, layers: int, rate: float) -> dict[str, Any]:
    return {
        "machine.controller": controller,
        "machine.read_heads": heads,
        "machine.write_heads": heads,
        "machine.units": units,
        "machine.layers": layers,
        "machine.initial": "learned" if heads else "constant",
        "optimiser": {
            "method": "rmsprop",
            "rate": rate,
            "updates": 1_000_000,
            "clip": "value",
            "clip_at": 10,
        },
        "batch_size": 1,
        "goal.every": 1000,
    }
