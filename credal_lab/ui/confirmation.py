"""The question that comes before unsaved work goes."""

from functools import partial

import streamlit as st

from credal_lab.files.saved import save
from credal_lab.sessions import typed_work
from credal_lab.sessions.browsers import Confirmation
from credal_lab.ui.page_run import PageRun
from credal_lab.ui.text import literal, paragraph
from credal_lab.workspace import SUFFIX


def ask(ui: PageRun, confirmation: Confirmation) -> None:
    def dismiss() -> None:
        ui.tab.confirmation = None

    @st.dialog("Save your work first?", on_dismiss=dismiss)
    def show() -> None:
        paragraph(confirmation.question, "")
        with st.container(horizontal=True):
            keeps = st.button("Keep my work", type="primary")
            _save_button(ui)
            goes_on = st.button(literal(confirmation.yes))
        if goes_on:
            ui.later(confirmation.work)
        if keeps or goes_on:
            dismiss()
            st.rerun()

    show()


def _save_button(ui: PageRun) -> None:
    workspace = ui.workspace
    # The file opens on a page that has some of the work.
    places = " ".join(scope for scope, _ in typed_work.in_a_saved_file(workspace))
    task = next((page for page in ("classify", "cluster", "images") if page in places), "cluster")

    def mark() -> None:
        ui.amend(typed_work.as_saved(ui.workspace, typed_work.in_a_saved_file(workspace)))

    st.download_button(
        "Save it to a file", partial(save, task, workspace), f"analysis{SUFFIX}", on_click=mark
    )
