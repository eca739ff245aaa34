"""A panel with inputs, which answers while a slider is still being dragged."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st
from torch import Tensor

from ntm_lab.widgets import panel
from ntm_lab.widgets.panel import Node, element
from viz import theme

OWN_CSS, OWN_JS = (
    Path(__file__).with_name(f"board.{kind}").read_text(encoding="utf-8") for kind in ("css", "js")
)
HTML = '<div class="tape" hidden></div>' + panel.HTML
JS = panel.JS + OWN_JS
MAX_TEXT = 60


@dataclass(frozen=True)
class Dial:
    value: float  # at first
    low: float = 0.0
    high: float = 1.0
    step: float = 0.05


class Board:
    """Read the inputs with `board[name]`, place them among other nodes, and `draw` it all."""

    def __init__(self, key: str, inputs: Mapping[str, Dial | str]) -> None:
        self.key, self.inputs = key, inputs
        self.values: dict[str, Any] = st.session_state.setdefault(f"{key}.values", {})
        self.presets: dict[str, Mapping[str, float]] = {}

    def __getitem__(self, name: str) -> Any:
        given = self.inputs[name]
        return self.values.get(name, given.value if isinstance(given, Dial) else given)

    def vector(self, stem: str) -> list[Any]:
        """The inputs `stem.0`, `stem.1` and so on."""
        return [self[name] for name in self.inputs if name.startswith(f"{stem}.")]

    def input(self, name: str, label: str, colour: str | None = None) -> Node:
        given = self.inputs[name]
        look: dict[str, Any] = {"type": "text", "maxlength": MAX_TEXT, "spellcheck": "false"}
        if isinstance(given, Dial):
            look = {"type": "range", "min": given.low, "max": given.high, "step": given.step}
            look["style"] = colour and f"--thumb: {colour}"
        return element("input", **look, value=self[name], data_name=name, aria_label=label)

    def slider(
        self,
        name: str,
        label: str,
        shown: float | None = None,
        colour: str | None = None,
        places: int = 2,
    ) -> Node:
        """With its label and its value, or the value that is made of it."""
        value = element("span.number", figure(self[name] if shown is None else shown, places))
        return element(
            "label.slider", element("span", label), self.input(name, label, colour), value
        )

    def preset(self, label: str, values: Mapping[str, float]) -> Node:
        """A button that puts every input back, and then sets these."""
        self.presets[label] = values
        return element("button.preset", label, data_action=label)

    def draw(self, *nodes: Node | None, tape: Mapping[str, Any] | None = None) -> None:
        """`tape` is a Turing machine's run, which the browser plays above the nodes."""
        revision = f"{self.key}.revision"

        def hear() -> None:
            for name, text in (st.session_state[self.key].get("inputs") or {}).items():
                self._take(name, str(text))

        def act() -> None:
            if (action := st.session_state[self.key].get("action")) in self.presets:
                self.values.clear()
                self.values.update(self.presets[action])
                st.session_state[revision] = st.session_state.get(revision, 0) + 1

        data = {
            "tree": element("div.panel.board", *nodes),
            "revision": st.session_state.get(revision, 0),
            "tape": tape,
        }
        st.components.v2.component("ntm_lab_board", html=HTML, css=panel.CSS + OWN_CSS, js=JS)(
            key=self.key, data=data, on_inputs_change=hear, on_action_change=act
        )

    def _take(self, name: str, text: str) -> None:
        given = self.inputs.get(name)
        if isinstance(given, str):
            self.values[name] = text[:MAX_TEXT]
        elif given:
            with suppress(ValueError):
                if math.isfinite(value := float(text)):
                    self.values[name] = min(given.high, max(given.low, value))


def dials(stem: str, values: list[float], low: float = 0.0) -> dict[str, Dial]:
    return {f"{stem}.{index}": Dial(float(value), low) for index, value in enumerate(values)}


def figure(value: float, places: int = 2) -> str:
    return f"{value:z.{places}f}".replace("-", "−")


def cells(vector: Tensor) -> list[Node]:
    """A row of memory, in the debugger's colours."""
    return [element("td.cell", figure(x), style=_tint(x)) for x in vector.tolist()]


def bars(weighting: Tensor, colour: str = theme.READ) -> Node:
    """A weighting on a fixed scale from 0 to 1, with each weight that shows in two places."""
    columns = [
        element(
            "div",
            element("span", figure(weight) if weight >= 0.005 else ""),
            element("i", style=f"height: calc({weight:.3f} * var(--full)); background: {colour}"),
        )
        for weight in weighting.tolist()
    ]
    return element("div.bars", *columns)


def _tint(value: float) -> str:
    colour = theme.POSITIVE if value > 0 else theme.NEGATIVE
    return f"background: {theme.faded(colour, round(0.6 * min(1, abs(value)), 2))}"
