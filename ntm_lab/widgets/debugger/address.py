"""The page's address is its state, so a link always leads to the moment on screen."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from ntm import Machine, Task
from ntm_lab.debugging.moment import Moment

ABOUT_THE_INPUT = ("length", "seed", "batch", "sequence", "items", "text")
LAST = "debugger.last"


def change(**values: object) -> None:
    """Set query parameters in one move. Nothing, or empty text, removes one."""
    query = {
        k: str(v) for k, v in (st.query_params.to_dict() | values).items() if v not in (None, "")
    }
    if query != st.query_params.to_dict():
        st.query_params.from_dict(query)


def new_input(**values: object) -> None:
    """Replace whatever says which input to show."""
    change(**dict.fromkeys(ABOUT_THE_INPUT) | values)


def read_moment(reference: str, machine: Machine, task: Task) -> Moment:
    """Picking a machine drops what was said about the last one and cannot hold for it."""
    rest = {name: value for name, value in st.query_params.items() if name != "machine"}
    last, last_rest = st.session_state.get(LAST, (machine, rest))
    if last is not machine and rest == last_rest:
        if last.card.task != machine.card.task:
            change(**dict.fromkeys(rest))
        elif last.config != machine.config:
            change(set=None, stop=None, rules=None, rows=None)
    query = st.query_params.to_dict()
    st.session_state[LAST] = machine, {k: v for k, v in query.items() if k != "machine"}
    return Moment.from_query(query | {"machine": reference}, task)


def bound(
    widget: Callable[..., Any], key: str, value: Any, act: Callable[[Any], object], **look: Any
) -> None:
    """A widget that shows `value`, and calls `act` with the user's new one."""
    key = f"debugger.{key}"
    st.session_state[key] = value
    widget(key=key, on_change=lambda: act(st.session_state[key]), **look)


def menu(label: str, key: str, icon: str, lit: bool = False) -> Any:
    """A popover whose contents run only while it is open. `lit` shows that it is in effect."""
    # Lit by the style sheet, because a popover closes when its label or type changes.
    holder = st.container(key=f"{'lit' if lit else 'unlit'}_{key}", width="content")
    closed = st.session_state.get(f"debugger.{key}.closed", 0)
    return holder.popover(label, icon=icon, key=f"debugger.{key}{closed}", on_change="rerun")


def close_menu(key: str) -> None:
    """Give it a new key. Merely set to closed, it opens again at the next rerun."""
    key = f"debugger.{key}.closed"
    st.session_state[key] = st.session_state.get(key, 0) + 1
