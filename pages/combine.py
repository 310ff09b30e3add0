import streamlit as st

from credal_lab.features.calculator import calculation, calculator
from credal_lab.features.calculator.calculator import (
    BEFORE_THE_FRAME,
    CASE,
    CONTROLS,
    EXAMPLE,
    MASSES,
    ON_THE_FRAME,
    VIEW,
    VIEWS,
)
from credal_lab.features.calculator.files import sources_uploader
from credal_lab.features.calculator.pooled_case import show_case
from credal_lab.features.calculator.showing import show
from credal_lab.settings.context import Context
from credal_lab.settings.values import as_given
from credal_lab.ui.page import Page, page
from credal_lab.ui.text import aside
from credal_lab.ui.widgets import choose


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


def show_typed(ui: Page) -> None:
    settings = ui.check(Context.of(given=ui.given), BEFORE_THE_FRAME)
    ui.show(settings, BEFORE_THE_FRAME)
    sources_uploader(ui)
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
        show(calculator.calculation_of(settings), settings[VIEW])


with page("combine", CONTROLS) as ui:
    if not (CASE.key in ui.given and show_case(ui)):
        show_typed(ui)
