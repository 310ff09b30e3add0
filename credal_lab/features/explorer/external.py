"""Taking in results that were computed elsewhere."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import streamlit as st

from credal_lab.analysis.task import Task
from credal_lab.files import options as reading
from credal_lab.inputs.external import RESULT_ROWS
from credal_lab.inputs.setup import Setup
from credal_lab.inputs.source import Source
from credal_lab.methods.given import Given
from credal_lab.phrases import first_few
from credal_lab.tasks import GIVEN, TASKS
from credal_lab.ui.page import Page
from credal_lab.ui.text import aside, literal
from credal_lab.ui.uploads import admit, uploader
from credal_lab.workspace import File, Workspace
from evcore.errors import InputError

_HELP = (
    "Masses for each set, probabilities for each class, one column of risks, or one of labels. Rows are "
    "matched by their names or numbers if the file has them, and otherwise by position."
)


def results_uploader(ui: Page, task: Task[Any]) -> None:
    choice = ui.workspace.choice

    def take(page: Page, files: list[File]) -> None:
        source = _read(files[0], len(page.workspace.source.table.frame))
        workspace = _unmatched(page.workspace).changed(page.name, method=GIVEN)
        workspace = replace(workspace, results={**workspace.results, choice: source})
        _require_a_match(_method(task), task.set_up(workspace.columns(page.name)))
        admit(page, workspace)

    def remove() -> None:
        others = {key: source for key, source in ui.workspace.results.items() if key != choice}
        workspace = _unmatched(ui.workspace)
        for page in TASKS:
            if (method := workspace.given(page).get("method")) and method.texts == (GIVEN,):
                workspace = workspace.without(page, "method")
        ui.change(replace(workspace, results=others))

    source = ui.workspace.results.get(choice)
    if source and (strays := _strays(ui, task)):
        names = first_few([f"“{name}”" for name in strays], 5)
        warning = f"Results for {names} are not used, as the table has no row of that name."
        ui.messages.warning(literal(warning), icon=":material/warning:")
    with ui.fold, st.expander("Show results computed elsewhere"):
        uploader(ui, "Your results", _HELP, take)
        if source:
            aside(*source.table.notes)
            st.button(literal(f"Remove {source.title}"), icon=":material/close:", on_click=remove)


def _method(task: Task[Any]) -> Given:
    method = task.methods[GIVEN]
    assert isinstance(method, Given)
    return method


def _read(file: File, n_rows: int) -> Source:
    source = reading.read_second(file)
    # pandas heads its columns 0, 1, 2, which look like a row of results until there is one too many.
    if source.table.options.get("header") is False and len(source.table.frame) == n_rows + 1:
        return reading.read_second(file, header=True)
    return source


def _unmatched(workspace: Workspace) -> Workspace:
    """Without the choices that matched the last file."""
    for page, task in TASKS.items():
        controls = _method(task).controls
        keys = [key for key in workspace.given(page) if any(control.claims(key) for control in controls)]
        workspace = workspace.without(page, *keys)
    return workspace


def _require_a_match(method: Given, setup: Setup) -> None:
    """A file is taken if any choice of the controls could make it usable."""
    refusals = []
    for rows in RESULT_ROWS.offered(setup):
        try:
            method.results(setup.changed(**{RESULT_ROWS.key: rows}))
        except InputError as refusal:
            refusals.append(refusal)
        else:
            return
    raise refusals[0]


def _strays(ui: Page, task: Task[Any]) -> list[str]:
    with suppress(InputError):  # The fit has said why.
        setup = task.set_up(ui.workspace.columns(ui.name))
        if task.method(setup) is _method(task):
            return _method(task).results(setup).strays
    return []
