"""Looking things up: the known facts, and the answer to a goal."""

import streamlit as st

from ntm import Machine
from ntm_base.messages import Message, _
from ntm_lab.rules.facts import machine_model
from ntm_lab.rules.report import Report
from ntm_lab.tasks import task_of
from ntm_lab.widgets.errors import friendly
from ntm_lab.widgets.panel import Node, element, panel, scrolling
from ntm_lab.widgets.proofs import proof_node
from symbolic.terms import operand

MAX_SOLUTIONS = 20
OWN_FACTS = {
    "weight(name, 0.5)": Message("In facts.kfb: how much a constraint counts. The default is 1."),
    "off(name)": Message("In facts.kfb: this constraint is switched off."),
    'setting("machine.shift_range", 2)': Message(
        "In facts.kfb: something that retraining needs. It applies to the control too."
    ),
}


def known_facts(machine: Machine, height: int) -> None:
    task = task_of(machine)
    relations = machine_model(machine.config, task).relations
    facts = {
        "$head": ", ".join(machine.config.heads),
        "$phase": ", ".join(task.phases),
        **{f"machine.{r.signature}": r.description for r in relations},
        **OWN_FACTS,
    }
    rows = [
        element(
            "tr",
            element("td", element("code", fact), style="white-space: nowrap"),
            element("td", str(meaning)),
        )
        for fact, meaning in facts.items()
    ]
    panel(scrolling(element("table", *rows), height), key="known_facts")


def goal_box(report: Report) -> None:
    goal = st.text_input(
        _("Ask a goal, and see its proof or the fact that is missing"),
        placeholder="constraint(write_along_the_tape, Ok)",
        key="goal",
        persist_state="session",
    )
    if goal.strip():
        with friendly():
            panel(*_answer(report, goal), key="answer")


def _answer(report: Report, goal: str) -> list[Node]:
    program = report.guide.program
    solutions = program.solve(goal)
    if not solutions:
        failure = program.failure(goal)
        if failure is None:
            return [element("p.bad", _("No."))]
        said = _("No. What is missing is {premise}.", premise=failure.cause().text)
        return [element("p.bad", said), proof_node(failure)]
    nodes = [element("p", _("Solutions: {n}.", n=len(solutions)))]
    for solution in solutions[:MAX_SOLUTIONS]:
        said = ", ".join(f"{name} = {operand(value)}" for name, value in solution.bindings.items())
        if solution.guards:
            condition = ", ".join(map(str, solution.guards))
            said = _("{values} (at steps where {condition})", values=said, condition=condition)
        nodes += [element("p", element("b", said)), proof_node(solution.tree)]
    return nodes
