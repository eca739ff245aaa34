"""Showing mistakes, and users' own text, as text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from ntm_base.messages import UserError

WORD_JOINER = "\u2060"


def plain(text: object) -> str:
    """Text that reads the same after Markdown: no emphasis, link, image, formula or emoji."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(text))
    # Streamlit finds addresses and :shortcodes: after it has undone the escapes.
    escaped = re.sub(r"(\\[:@](?=\w|\\[/+_]|\\-1)|(?i:www)(?=\\\.))", rf"\1{WORD_JOINER}", escaped)
    return escaped.replace("\n", "  \n")


def show_error(error: UserError) -> None:
    text = str(error)
    st.error(plain(text if error.place else text[:1].upper() + text[1:]), icon=":material/error:")


@contextmanager
def friendly(stop: bool = False) -> Iterator[None]:
    """Show a UserError from the block in its place. The page goes on after it, unless `stop`."""
    try:
        yield
    except UserError as error:
        show_error(error)
        if stop:
            st.stop()
