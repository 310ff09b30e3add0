import streamlit as st

from credal_lab.features.calculator import calculation, calculator, diagrams
from credal_lab.features.calculator.calculation import Calculation
from credal_lab.features.calculator.calculator import (
    BEFORE_THE_FRAME,
    CONTROLS,
    EXAMPLE,
    MASSES,
    ON_THE_FRAME,
    VIEW,
    VIEWS,
)
from credal_lab.features.calculator.working import working
from credal_lab.settings.context import Context
from credal_lab.settings.values import as_given
from credal_lab.ui import pictures
from credal_lab.ui.chart import chart
from credal_lab.ui.page import Page, page
from credal_lab.ui.text import aside, paragraph
from credal_lab.ui.widgets import choose
from evcore.belief.combination import RULE_NAMES


def choose_example(ui: Page, settings: Context, is_untouched: bool) -> None:
    """Once the table is edited no example is chosen, so that the same one can be chosen again."""

    def start(example: str) -> None:
        fresh = as_given({EXAMPLE.key: example or settings[EXAMPLE], VIEW.key: settings[VIEW]})
        ui.change(ui.workspace.with_given(ui.name, fresh))

    chosen = settings[EXAMPLE] if is_untouched else None
    looks = {"help": EXAMPLE.help, "placeholder": "Your own masses"}
    with ui.top:
        choose(
            st.selectbox, EXAMPLE.label, f"{is_untouched}", EXAMPLE.offered(settings), chosen, start, **looks
        )


def show_result(found: Calculation) -> None:
    named = found.everything()
    paragraph(found.sentence)
    chart(diagrams.picture(named), found.sentence)
    for tab, masses in zip(st.tabs(list(named), default=list(named)[-1]), named.values(), strict=True):
        with tab:
            aside(f"Kind: {', '.join(calculation.special_kinds(masses))}.")
            pictures.table(calculation.functions(masses), "Every function of the masses", 4)


def show_working(found: Calculation) -> None:
    paragraph(f"The rule “{RULE_NAMES[found.rule]}”, step by step.")
    for item in working(found.typed, found.rule, found.given):
        if isinstance(item, str):
            paragraph(item, "readout")
        else:
            st.html(diagrams.products(item))


def show_all_rules(found: Calculation) -> None:
    table, refusals = calculation.all_rules(found)
    paragraph("The same sources under every rule. They differ most in where the conflict goes.")
    aside(*refusals)
    st.html(diagrams.masses_by_rule(table))


with page("combine", CONTROLS) as ui:
    settings = ui.check(Context.of(given=ui.given), BEFORE_THE_FRAME)
    ui.show(settings, BEFORE_THE_FRAME)
    frame = calculator.frame_of(settings)
    settings = ui.check(settings, ON_THE_FRAME)
    ui.amend(
        ui.workspace.with_given(ui.name, {**ui.given, MASSES.key: calculator.tied_to_their_sets(settings)})
    )
    ui.show(settings, ON_THE_FRAME)
    is_classic = calculator.is_the_classic(settings)
    choose_example(ui, settings, is_classic)

    with ui.header:
        ui.switch(VIEW.key, VIEW.label, VIEWS, settings[VIEW])
    above = st.container()
    left, right = st.columns([2, 3] if settings[calculator.SOURCES] == 2 else 2, gap="medium")
    with left, st.container():
        aside(calculator.classic_of(settings).story if is_classic else "", calculation.key_to_letters(frame))
    ui.draw(settings, MASSES, left)
    # All the rules need the page's whole width.
    with above if settings[VIEW] == "rules" else right, ui.refusals():
        found = calculator.calculation_of(settings)
        if settings[VIEW] == "result":
            show_result(found)
        elif settings[VIEW] == "working":
            show_working(found)
        elif settings[VIEW] == "rules":
            show_all_rules(found)
        else:
            st.code(calculation.latex(found.everything()), language="latex")
