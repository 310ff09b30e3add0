"""The calculator's four views of a calculation."""

import streamlit as st

from credal_lab.features.calculator import calculation, diagrams
from credal_lab.features.calculator.calculation import Calculation
from credal_lab.features.calculator.working import working
from credal_lab.ui import pictures
from credal_lab.ui.chart import chart
from credal_lab.ui.text import aside, literal, paragraph
from evcore.belief.combination import RULE_NAMES


def _result(found: Calculation) -> None:
    named = found.everything()
    paragraph(found.sentence)
    chart(diagrams.picture(named), found.sentence)
    titles = list(map(literal, named))
    for tab, masses in zip(st.tabs(titles, default=titles[-1]), named.values(), strict=True):
        with tab:
            if kinds := calculation.special_kinds(masses):
                aside(f"Kind: {', '.join(kinds)}.")
            pictures.table(calculation.functions(masses), "Every function of the masses", 4)


def _working(found: Calculation) -> None:
    paragraph(f"The rule “{RULE_NAMES[found.rule]}”, step by step.")
    for item in working(found.typed, found.rule, found.given):
        if isinstance(item, str):
            paragraph(item, "readout")
        else:
            st.html(diagrams.products(item))


def _all_rules(found: Calculation) -> None:
    table, refusals = calculation.all_rules(found)
    paragraph("The same sources under every rule. They differ most in where the conflict goes.")
    aside(*refusals)
    st.html(diagrams.masses_by_rule(table))


def show(found: Calculation, view: str) -> None:
    if view == "latex":
        st.code(calculation.latex(found.everything()), language="latex")
    else:
        {"result": _result, "working": _working, "rules": _all_rules}[view](found)
