"""Taking in results that were computed elsewhere."""

from dataclasses import replace

import streamlit as st

from evcore.lab.inputs.beside import read_beside
from evcore.lab.results.task import Task
from evcore.lab.settings.values import as_given
from evcore.lab.tasks import GIVEN
from evcore.lab.workspace import File
from pages._tools import reading
from pages._tools.uploads import admit, uploader
from pages._ui.page import Page
from pages._ui.text import literal

_HELP = (
    "A credal partition or predictions, with a row for each of the table's: a column of masses for each set, "
    "of probabilities for each class, or one of labels."
)


def results_uploader(ui: Page, task: Task) -> None:
    choice = ui.workspace.choice

    def take(page: Page, files: list[File]) -> None:
        source = reading.read(files[0], as_given({reading.KIND.key: "table"}))
        read_beside(source, task.set_up(page.workspace.columns(page.name)).data)
        workspace = page.workspace.changed(page.name, method=GIVEN)
        admit(page, replace(workspace, results={**workspace.results, choice: source}))

    def remove() -> None:
        others = {key: source for key, source in ui.workspace.results.items() if key != choice}
        ui.change(replace(ui.workspace.without(ui.name, "method"), results=others))

    with ui.below, st.expander("Show results computed elsewhere"):
        uploader(ui, "Your results", _HELP, take)
        if source := ui.workspace.results.get(choice):
            st.button(literal(f"Remove {source.title}"), icon=":material/close:", on_click=remove)
