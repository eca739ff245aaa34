"""Each stage of addressing as a formula, worked through for the row where it peaks."""

import math

import numpy as np

from ntm_base.messages import _
from viz.recording import Array, Recording

STAGES = ("content", "gated", "shifted", "weighting")
SYMBOLS = {"content": "wᶜ", "gated": "wᵍ", "shifted": "wˢ", "weighting": "w"}
GENERAL = {
    "content": "wᶜ(i) = exp(β · cos(k, M(i))) / Σ",
    "gated": "wᵍ(i) = g · wᶜ(i) + (1 − g) · w′(i)",
    "shifted": "wˢ(i) = Σ s(d) · wᵍ(i − d)",
    "weighting": "w(i) = wˢ(i)^γ / Σ",
}
TOLERANCE = 0.005

Worked = tuple[str, float] | None  # the right-hand side and its value, if the arrays allow


def worked(recording: Recording, head: str, stage: str, step: int) -> str:
    """The stage's equation with this step's numbers. It is never shown where it does not hold."""
    weighting = recording[f"{head}.{stage}"][step]
    row = int(weighting.argmax())
    left, value = f"{SYMBOLS[stage]}({row})", float(weighting[row])
    working = {"content": _content, "gated": _gated, "shifted": _shifted, "weighting": _sharpened}
    found = working[stage](recording, head, step, row)
    if found is None:
        return f"{left} = {value:.2f}"
    if not abs(found[1] - value) <= TOLERANCE:
        return _("{weight} = {value:.2f}, not by the formula", weight=left, value=value)
    return f"{left} = {found[0]} = {value:.2f}".replace("-0.", "−0.")


def _content(recording: Recording, head: str, step: int, row: int) -> Worked:
    if not recording.has(head, "key", "strength") or "memory" not in recording:
        return None
    if (memory := recording.before("memory", step)) is None:
        return None
    key, strength = recording[f"{head}.key"][step], float(recording[f"{head}.strength"][step])
    cosine = memory @ key / (_length(memory) * _length(key))
    share, total = _softmax_at(strength * cosine, row)
    return f"exp({strength:.2f} × {cosine[row]:.2f}) / {total}", share


def _gated(recording: Recording, head: str, step: int, row: int) -> Worked:
    previous = recording.before(f"{head}.weighting", step)
    if previous is None or not recording.has(head, "gate", "content"):
        return None
    gate, content = recording[f"{head}.gate"][step], recording[f"{head}.content"][step, row]
    text = f"{gate:.2f} × {content:.2f} + {1 - gate:.2f} × {previous[row]:.2f}"
    return text, gate * content + (1 - gate) * previous[row]


def _shifted(recording: Recording, head: str, step: int, row: int) -> Worked:
    if not recording.has(head, "shift", "gated"):
        return None
    shift = recording[f"{head}.shift"][step]
    origins = (row - np.arange(len(shift)) + len(shift) // 2) % recording.rows
    gated = recording[f"{head}.gated"][step, origins]
    largest = np.sort(np.argsort(-shift * gated)[:3])
    terms = [f"{shift[d]:.2f}×{gated[d]:.2f}" for d in largest] + ["…"] * (len(shift) > 3)
    return " + ".join(terms), shift @ gated


def _sharpened(recording: Recording, head: str, step: int, row: int) -> Worked:
    if not recording.has(head, "sharpness", "shifted"):
        return None
    power, shifted = float(recording[f"{head}.sharpness"][step]), recording[f"{head}.shifted"][step]
    share, total = _softmax_at(power * np.log(np.maximum(shifted, 1e-30)), row)
    return f"{shifted[row]:.3f}^{power:.2f} / {total}", share


def _length(vectors: Array) -> Array:
    return np.sqrt(np.maximum(np.einsum("...i,...i", vectors, vectors), 1e-16))


def _softmax_at(logits: Array, row: int) -> tuple[float, str]:
    """One row's share, and the denominator as text."""
    top = float(logits.max())
    log_total = top + math.log(np.exp(logits - top).sum())
    total = f"{math.exp(log_total):.4g}" if abs(log_total) < 9 else f"exp({log_total:.2f})"
    return math.exp(min(0.0, logits[row] - log_total)), total
