"""Word problems: a network proposes, the rules compute, and the constraints reject."""

import streamlit as st

from ntm_base.messages import _
from ntm_lab.widgets.entry import enter
from ntm_lab.widgets.errors import friendly
from ntm_lab.widgets.words.account import show_account
from ntm_lab.widgets.words.problems import encoder_is_ready, pick_problem, solve_file
from ntm_lab.widgets.words.rules import ask_the_rules, edit_rules, pick_solver
from ntm_lab.widgets.words.training import train_solver
from wordmath.account import Account

workspace = enter()
work, side = st.columns([1.15, 1], gap="medium")

with side, friendly(stop=True):
    solver = edit_rules(workspace, *pick_solver(workspace))

with work:
    solving, asking, filing, training = st.tabs(
        [_("Solve"), _("Ask the rules"), _("Solve a file"), _("Train")]
    )
    with solving, friendly():
        text = pick_problem(workspace)
        if encoder_is_ready(solver.encoder, "solve", [text]):
            with st.spinner(_("Reading the problem. The first one loads the encoder.")):
                answer = solver.solve(text, continuous=True)
            show_account(Account(solver, answer))
    with asking, friendly():
        ask_the_rules(workspace)
    with filing, friendly():
        solve_file(solver)
    with training, friendly():
        train_solver(workspace, solver)
