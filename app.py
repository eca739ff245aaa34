"""NTM Lab in the browser. Start it with `ntm-lab`, or with `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from ntm_base.messages import Message
from ntm_lab.server.assets import ROUTES
from ntm_lab.server.gate import Gate
from ntm_lab.server.lifespan import lifespan
from ntm_lab.widgets.shell import show_page

PAGES = {
    "debugger": (Message("Debugger"), ":material/bug_report:"),
    "rules": (Message("Rules"), ":material/rule:"),
    "train": (Message("Train"), ":material/model_training:"),
    "compare": (Message("Compare"), ":material/monitoring:"),
    "words": (Message("Word problems"), ":material/calculate:"),
    "lessons": (Message("Lessons"), ":material/school:"),
}


def main() -> None:
    show_page(PAGES)


# Given a function, Streamlit ignores the folder `pages/`, so no link can go round `main`.
app = st.App(main, routes=ROUTES, middleware=[Middleware(Gate)], lifespan=lifespan)

if __name__ == "__main__":  # as Streamlit's AppTest runs it
    main()
