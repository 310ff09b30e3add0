"""What the Classify page says of its own settings: their cost, and a method that would do better."""

from functools import partial

import streamlit as st

from credal_lab.analysis.analysis import Classification
from credal_lab.features.explorer.unasked import once_the_user_pauses
from credal_lab.tasks import STRONGEST
from credal_lab.ui.page import Page
from credal_lab.ui.text import aside, paragraph
from credal_lab.wording.trust import cost_of_settings, offer_of
from evcore.evaluation.folds import MAX_SCORED_ROWS

# Nobody asked for this work, so it is kept to tables of this size.
_MAX_CELLS = 1_000_000
_MAX_COLUMNS = 500


def _moved(result: Classification) -> list[str]:
    return [key for key in result.given if any(each.claims(key) for each in result.method.tuned)]


def show_cost(ui: Page, result: Classification) -> None:
    if not result.method.needs_a_fit:
        return
    if cost := cost_of_settings(result):
        moved = _moved(result)
        aside(cost)
        st.button("Back to the suggested settings", icon=":material/undo:", on_click=ui.unset, args=moved)
    elif result.method.tuned:
        aside("These settings are suggested for this table. Move one to see what it costs.")


def offer_a_better_method(ui: Page, result: Classification) -> None:
    n_cells = min(result.dataset.n_labelled, MAX_SCORED_ROWS) * result.data.X.shape[1]
    # An example opens on what it is there to show.
    is_an_opening = bool(result.source.key) and not _moved(result)
    if (
        result.method.needs_a_fit
        and not is_an_opening
        and not ui.is_hurried
        and result.method is not result.task.methods[STRONGEST]
        and n_cells <= _MAX_CELLS
        and result.data.X.shape[1] <= _MAX_COLUMNS
    ):
        _offer(ui, result)


@st.fragment
def _offer(ui: Page, result: Classification) -> None:
    def show(sentence: str) -> None:
        with st.container(horizontal=True, vertical_alignment="center", key="offer"):
            paragraph(sentence, "readout")
            if st.button("Use it", type="primary"):
                ui.set(method=STRONGEST)
                st.rerun()

    doing = "Checking whether another method would do better…"
    once_the_user_pauses(ui, doing, partial(offer_of, result, STRONGEST), show)
