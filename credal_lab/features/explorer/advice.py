"""What the Classify page says of its own settings: their cost, and a method that would do better."""

import threading

import streamlit as st

from credal_lab.analysis.analysis import Classification
from credal_lab.sessions import runtime
from credal_lab.tasks import STRONGEST
from credal_lab.ui.components import component
from credal_lab.ui.page import Page, throttled
from credal_lab.ui.text import aside, paragraph
from credal_lab.wording.trust import cost_of_settings, offer_of
from evcore.evaluation.folds import MAX_SCORED_ROWS

# Nobody asked for this work, so it is kept to tables of this size, and to one user at a time.
_MAX_CELLS = 1_000_000
_MAX_COLUMNS = 500
_TURN = threading.Lock()


class _NotYetKnownError(Exception):
    pass


def _refuse_work(step: str, share: float) -> None:
    raise _NotYetKnownError


def show_cost(ui: Page, result: Classification) -> None:
    if not result.method.needs_a_fit:
        return
    if cost := cost_of_settings(result):
        moved = [key for key in result.given if any(each.claims(key) for each in result.method.tuned)]
        aside(cost)
        st.button("Back to the suggested settings", icon=":material/undo:", on_click=ui.unset, args=moved)
    elif result.method.tuned:
        aside("These settings are suggested for this table. Move one to see what it costs.")


def offer_a_better_method(ui: Page, result: Classification) -> None:
    n_cells = min(result.dataset.n_labelled, MAX_SCORED_ROWS) * result.data.X.shape[1]
    if (
        result.method.needs_a_fit
        and result.method is not result.task.methods[STRONGEST]
        and n_cells <= _MAX_CELLS
        and result.data.X.shape[1] <= _MAX_COLUMNS
    ):
        _offer(ui, result)


@st.fragment
def _offer(ui: Page, result: Classification) -> None:
    """The page's own run shows only what is known already. The browser then asks for this part again."""
    status = st.empty()
    has_the_turn = runtime.is_fragment_run() and _TURN.acquire(blocking=False)
    watcher = throttled(lambda *_: status.caption("Checking whether another method would do better…"))
    try:
        with ui.working(watcher if has_the_turn else _refuse_work, is_asked_for=False):
            sentence = offer_of(result, STRONGEST)
    except _NotYetKnownError:
        st.session_state["nudges"] = st.session_state.get("nudges", 0) + 1
        with status:
            component("nudge")(key="nudge", data=st.session_state["nudges"], on_due_change=lambda: None)
        return
    finally:
        if has_the_turn:
            _TURN.release()
    if not sentence:
        status.empty()
        return
    with status.container(horizontal=True, vertical_alignment="center", key="offer"):
        paragraph(sentence, "readout")
        if st.button("Use it", type="primary"):
            ui.set(method=STRONGEST)
            st.rerun()
