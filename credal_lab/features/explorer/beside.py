"""Taking in results that were computed elsewhere."""

from dataclasses import replace

import streamlit as st

from credal_lab.analysis.task import Task
from credal_lab.files import options as reading
from credal_lab.inputs.external import read_external
from credal_lab.settings.values import as_given
from credal_lab.tasks import GIVEN
from credal_lab.ui.page import Page
from credal_lab.ui.text import literal
from credal_lab.ui.uploads import admit, uploader
from credal_lab.workspace import File

_HELP = (
    "A credal partition or predictions, with a row for each of the table's: a column of masses for each set, "
    "of probabilities for each class, or one of labels."
)


def results_uploader(ui: Page, task: Task) -> None:
    choice = ui.workspace.choice

    def take(page: Page, files: list[File]) -> None:
        source = reading.read(files[0], as_given({reading.KIND.key: "table"}))
        read_external(source, task.set_up(page.workspace.columns(page.name)).data)
        workspace = page.workspace.changed(page.name, method=GIVEN)
        admit(page, replace(workspace, results={**workspace.results, choice: source}))

    def remove() -> None:
        others = {key: source for key, source in ui.workspace.results.items() if key != choice}
        ui.change(replace(ui.workspace.without(ui.name, "method"), results=others))

    with ui.below, st.expander("Show results computed elsewhere"):
        uploader(ui, "Your results", _HELP, take)
        if source := ui.workspace.results.get(choice):
            st.button(literal(f"Remove {source.title}"), icon=":material/close:", on_click=remove)
