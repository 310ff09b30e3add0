import html

import streamlit as st

from evcore.analysis.settings import Choice
from evcore.belief.combination import RULE_NAMES, combine
from evcore.teaching import calculator
from pages._ui import pictures
from pages._ui.chart import chart
from pages._ui.controls import synced
from pages._ui.page import Page, page
from pages._ui.text import aside, paragraph

VIEWS = {"result": "Result", "working": "The working", "rules": "All rules", "latex": "LaTeX"}
CLASSICS = {key: classic.title for key, classic in calculator.CLASSICS.items()}


def products(step: calculator.Step) -> str:
    def cell(tag: str, name: str, mass: float) -> str:
        style, label = (' class="conflict"', "∅ conflict") if name == "∅" else ("", html.escape(name))
        return f"<{tag}{style}>{label}<br>{calculator.decimal(mass)}</{tag}>"

    lines = ["<th>∩</th>" + "".join(cell("th", *entry) for entry in step.columns)]
    for first, entries in zip(step.rows, step.cells, strict=True):
        lines.append(cell("th", *first) + "".join(cell("td", *entry) for entry in entries))
    rows = "".join(f"<tr>{line}</tr>" for line in lines)
    return f'<div class="products"><table><caption>{step.title}</caption>{rows}</table></div>'


def show_result(ui: Page, calculation: calculator.Calculation) -> None:
    named, conflict = calculation.everything(), combine(calculation.sources, "conjunctive").mass(())[0]
    masses = calculation.result().to_frame().iloc[0]
    sentence = (
        f"The sources conflict by {calculator.decimal(conflict)}. Under the rule "
        f"“{RULE_NAMES[calculation.rule]}”, the greatest mass is {masses.max():.4f}, on {masses.idxmax()}."
    )
    paragraph(sentence)
    chart(calculator.picture(named), sentence)
    for tab, each in zip(st.tabs(list(named), default=list(named)[-1]), named.values(), strict=True):
        with tab:
            aside(f"Kind: {', '.join(calculator.special_kinds(each))}. The Lessons page has a glossary.")
            pictures.table(calculator.functions(each), "Every function of the masses", 4)


with page("combine") as ui:
    form = ui.form(place=ui.main)
    with form.quietly():
        example = form.ask(Choice("example", "Start from", "", "witness", CLASSICS))
        view = form.ask(Choice("view", "View", "", "result", VIEWS))
    with ui.top:
        synced(
            st.selectbox,
            "Start from",
            "classic",
            example,
            lambda key: ui.workspace.replace("combine", {"example": [key], "view": [view]}),
            options=list(CLASSICS),
            format_func=CLASSICS.get,
            help="A classic example. Choosing one replaces the table.",
        )
    classic = calculator.CLASSICS[example]
    frame, count = calculator.ask_frame(form, classic), calculator.ask_count(form, classic)
    rule, given = calculator.ask_rule(form, classic, frame)
    left, right = st.columns([2, 3], gap="medium")
    with left:
        aside(classic.story * (not {"m", "frame"} & form.given.keys()))
        typed = calculator.ask_masses(ui.form(place=left), classic, frame, count)
    with right, ui.refusals():
        ui.switch("view", "View", VIEWS, view)
        calculation = calculator.Calculation(calculator.ask_sources(form, frame, typed), rule, given)
        if view == "result":
            show_result(ui, calculation)
        elif view == "working":
            paragraph(
                "Each cell keeps what two sets have in common, and multiplies their masses. "
                "Dempster's rule then rescales."
            )
            for step in calculator.intersections(calculation.sources):
                st.html(products(step))
            for line in calculator.normalisation(calculation.sources):
                paragraph(line, "readout")
        elif view == "rules":
            table, refusals = calculator.all_rules(calculation)
            paragraph("The same sources under every rule. They differ most in where the conflict goes.")
            pictures.table(table.T.rename_axis("rule"), "The masses under each rule", 4)
            aside(*refusals)
        else:
            st.code(calculator.latex(calculation.everything()), language="latex")
