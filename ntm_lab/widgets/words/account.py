"""One solved problem: its tags, facts, proof and verdicts, and the candidates that lost."""

import math

from ntm_base.messages import Message, _
from ntm_lab.widgets.panel import Node, element, panel
from ntm_lab.widgets.proofs import proof_node
from wordmath.account import Account, Candidate, Verdict

MARKS = {
    "number": (Message("number"), "violet"),
    "unit": (Message("unit"), "yellow"),
    "thing": (Message("thing counted"), "green"),
    "asked": (Message("asked for"), "blue"),
}
COLUMNS = "display: grid; grid-template-columns: 1fr 1fr; gap: 0 20px; align-items: start"


def show_account(account: Account) -> None:
    candidates = account.candidates()
    shown = candidates[account.answer.chosen or 0]
    proofs = [proof_node(proof) for proof in shown.proofs]
    panel(
        _tagged(account),
        _result(account),
        _facts(account, shown),
        element(
            "div",
            element("div", _heading(_("The proof")), *proofs),
            element("div", _heading(_("The constraints")), *map(_verdict, shown.verdicts)),
            style=COLUMNS,
        ),
        _candidates(candidates, shown if account.answer.chosen is not None else None),
        key="words.account",
    )


def _mark(text: str, tag: str) -> Node:
    name, colour = MARKS[tag]
    look = f"color: var(--st-{colour}-text-color); background: var(--st-{colour}-background-color)"
    return element("span", text, title=name, style=f"{look}; padding: 1px 3px; border-radius: 4px")


def _tagged(account: Account) -> Node:
    text, at = account.answer.reading.text, 0
    parts: list[Node] = []
    for mark in account.marks:
        parts += [text[at : mark.start], _mark(text[mark.start : mark.end], mark.tag)]
        at = mark.end
    legend = (_mark(str(name), tag) for tag, (name, _colour) in MARKS.items())
    return element(
        "div",
        element("span", *parts, text[at:], style="font-size: 17px; line-height: 28px"),
        element("span.spaced", *legend, style="font-size: 11px; white-space: nowrap"),
        style="display: flex; flex-wrap: wrap; justify-content: space-between; "
        "align-items: baseline; column-gap: 16px; overflow-wrap: anywhere",
    )


def _result(account: Account) -> Node:
    answer = account.answer
    flag = _("error flag: yes") if answer.error_flag else _("error flag: no")
    return element(
        "div",
        element(
            "p.spaced",
            element("span.total", _("No answer") if answer.value is None else str(answer.value)),
            element("span", _("confidence {share:.1%}", share=answer.confidence)),
            element("span.tag.output" if answer.error_flag else "span.tag.right", flag),
        ),
        element("p.note", str(answer.reason)) if answer.reason else None,
    )


def _facts(account: Account, candidate: Candidate) -> Node:
    header = element(
        "tr",
        element("th", _("In the text")),
        element("th", _("Unit")),
        element("th", _("Thing")),
        element("th.number", _("A count?"), title=_("How sure the network is that it is whole.")),
        element("th.number", _("Prediction"), title=_("The numbers, weighted by attention.")),
        element("th", _("Fact")),
    )
    rows = []
    for quantity in account.quantities:
        facts = [fact for fact in candidate.facts if fact.quantity is quantity]
        named = ", ".join(f"{fact.role}({quantity.value:.10g})" for fact in facts)
        rows.append(
            element(
                "tr",
                *(element("td", x) for x in (quantity.written, quantity.unit, quantity.thing)),
                element("td.number", f"{quantity.counted:.4f}"),
                element("td.number", ", ".join(f"{fact.prediction:.3f}" for fact in facts)),
                element(
                    "td", element("code", named) if facts else element("span.quiet", _("not used"))
                ),
            )
        )
    asked = element(
        "tr",
        element("td.quiet", _("the answer"), colspan=2),
        element("td", account.asked),
        element("td.number", f"{account.counted:.4f}"),
        element("td.number", _number(candidate.estimate, ".3f")),
        element("td"),
    )
    return element("table", header, *rows, asked)


def _verdict(verdict: Verdict) -> Node:
    sign, said = {
        True: (element("span.good", "✓"), ""),
        False: (element("span.bad", "✗"), _("broken") if verdict.rejects else _("only trains")),
        None: (element("span.quiet", "–"), _("does not apply")),
    }[verdict.holds]
    summary = element(
        "summary",
        sign,
        element("span", verdict.constraint),
        element("span.quiet", said),
        element("span.why", _("why")),
        style="grid-template-columns: 12px auto 1fr auto; padding: 1px 4px",
    )
    return element(
        "details", summary, element("div", proof_node(verdict.proof), style="padding-left: 8px")
    )


def _candidates(candidates: list[Candidate], chosen: Candidate | None) -> Node:
    header = element(
        "tr",
        element("th", _("Candidate")),
        element("th.number", _("Value")),
        element("th.number", _("Probability")),
        element("th", _("Verdict")),
    )
    rows = []
    for candidate in candidates:
        if candidate is chosen:
            verdict = element("span.good", _("chosen"))
        elif candidate.broken:
            verdict = element("span.bad", _("breaks {names}", names=", ".join(candidate.broken)))
        else:
            passes = math.isfinite(candidate.value)
            verdict = element("span.quiet", _("passes") if passes else _("has no value"))
        rows.append(
            element(
                "tr",
                element("td", element("code", candidate.working)),
                element("td.number", _number(candidate.value, ".8g")),
                element("td.number", f"{candidate.confidence:.2%}"),
                element("td", verdict),
            )
        )
    return element("table", header, *rows, style="margin-top: 8px")


def _heading(text: str) -> Node:
    return element("p", text, style="font-size: 12px; font-weight: 600; margin: 10px 0 2px")


def _number(value: float, form: str) -> str:
    return format(value, form) if math.isfinite(value) else "–"
