"""Watch a machine work, one step at a time."""

import streamlit as st

from ntm_base.messages import UserError
from ntm_lab.widgets.debugger.address import change
from ntm_lab.widgets.debugger.sharing import opened_trace, share_menu
from ntm_lab.widgets.debugger.toolbar import dead_end, obey, pick_subject, toolbar
from ntm_lab.widgets.entry import enter
from ntm_lab.widgets.player import play, staged

workspace = enter()
if opened_trace():
    st.stop()

controls = toolbar()
try:
    with controls:
        subject = pick_subject(workspace)
    scene = staged(subject).scene
except UserError as error:
    dead_end(error)
    st.stop()

moment = subject.moment
with controls:
    share_menu(moment, scene)
asked = play(
    scene,
    subject.identity,
    (moment.step, moment.head),
    key="player",
    on_cursor=lambda step, head: change(step=step, head=head),
    page=True,
    editable=True,
)
obey(asked, subject, scene)
