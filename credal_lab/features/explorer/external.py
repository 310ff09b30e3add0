"""Taking in results that were computed elsewhere."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from credal_lab.analysis.task import Task
from credal_lab.files import options as reading
from credal_lab.inputs.external import chosen_columns, external_results, row_options
from credal_lab.inputs.matching.columns import ResultColumns
from credal_lab.inputs.offered_sources import MAX_SOURCES, SOURCES, chosen_sources, offered_sources
from credal_lab.inputs.setup import Setup
from credal_lab.inputs.source import Source
from credal_lab.inputs.source_masses import matched_sources
from credal_lab.methods.given import GIVEN, Given
from credal_lab.phrases import distinct_names, first_few
from credal_lab.tasks import CLASSIFY, POOLED, TASKS
from credal_lab.ui.page import Page
from credal_lab.ui.text import aside, literal
from credal_lab.ui.uploads import admit, uploader
from credal_lab.ui.widgets import action
from credal_lab.workspace import File, Workspace
from evcore.errors import InputError

_HELP = (
    "Masses for each set, probabilities for each class, one column of risks, or one of labels. Rows are "
    "matched by their names or numbers if the file has them, and otherwise by position."
)
_POOLS = " Several files are pooled, and so are several sources in one file."


def results_uploader(ui: Page, task: Task[Any], is_needed: bool = False) -> None:
    """is_needed: nothing can be shown as things stand, so it is not folded away."""

    def take(page: Page, files: list[File]) -> None:
        admit(page, _with_files(page.workspace, task, files))

    for warning in _unused(ui, task) if ui.workspace.external else ():
        ui.messages.warning(literal(warning), icon=":material/warning:")
    if ui.is_hurried and not is_needed:
        return
    pools = POOLED in task.methods
    with ui.below if is_needed else ui.fold, st.expander("Show results computed elsewhere", is_needed):
        uploader(ui, "Your results", _HELP + _POOLS * pools, take, accept_multiple_files=pools)
        for file in ui.workspace.external:
            aside(*file.table.notes)
            remove = partial(_remove, ui, file.title)
            action(literal(f"Remove {file.title}"), file.title, remove, icon=":material/close:")


def _with_files(workspace: Workspace, task: Task[Any], files: list[File]) -> Workspace:
    """Each joins those in use, or replaces the one of its name."""
    names = distinct_names([file.name for file in files])
    n_rows = len(workspace.source.table.frame)
    new = [
        reading.read_results(replace(file, name=name), n_rows)
        for file, name in zip(files, names, strict=True)
    ]
    external = {each.title: each for each in workspace.external if each.title not in names}
    if len(external) + len(new) > MAX_SOURCES:
        raise InputError(f"A table takes up to {MAX_SOURCES} files of results. Remove some.")
    changed = _unmatched(workspace).with_external((*external.values(), *new))
    setup = task.set_up(changed.columns(task.key))
    usable = task.method_choice.offered(setup)
    n_sources = len(setup.usual(SOURCES)) if POOLED in usable else 1
    is_pooling = POOLED in usable and setup[task.method_choice] == POOLED and workspace.external
    method = POOLED if n_sources > 1 or is_pooling or GIVEN not in usable else GIVEN
    for file in new:
        _require_a_match(file, setup, _given(task) if method == GIVEN else None)
    if method == POOLED and workspace.external:
        changed = _with_the_same_choice(changed, task.set_up(workspace.columns(task.key)), setup, names)
    return changed.changed(task.key, method=method)


def _with_the_same_choice(workspace: Workspace, before: Setup, after: Setup, titles: list[str]) -> Workspace:
    """If the user has chosen among the sources, the new files' join those."""
    if not before.is_set(SOURCES):
        return workspace
    chosen = {(each.file.title, each.columns) for each in chosen_sources(before).values()}
    keys = [
        key
        for key, each in offered_sources(after).items()
        if (each.is_likely if each.file.title in titles else (each.file.title, each.columns) in chosen)
    ]
    return workspace.changed(CLASSIFY.key, **{SOURCES.key: keys[:MAX_SOURCES]})


def _remove(ui: Page, title: str) -> None:
    workspace = _unmatched(ui.workspace)
    workspace = workspace.with_external(tuple(each for each in workspace.external if each.title != title))
    for page in () if workspace.external else TASKS:
        if (method := workspace.given(page).get("method")) and method.texts[-1] in (GIVEN, POOLED):
            workspace = workspace.without(page, "method", "view")
    ui.change(workspace)


def _given(task: Task[Any]) -> Given:
    method = task.methods[GIVEN]
    assert isinstance(method, Given)
    return method


def _unmatched(workspace: Workspace) -> Workspace:
    """Without the choices that matched the latest file."""
    for page, task in TASKS.items():
        controls = _given(task).controls
        keys = [key for key in workspace.given(page) if any(control.claims(key) for control in controls)]
        workspace = workspace.without(page, *keys)
    return workspace


def _require_a_match(file: Source, setup: Setup, alone: Given | None) -> None:
    """A file is taken if any choice of the controls could make it usable."""
    own: list[ResultColumns | None] = [
        each.columns
        for each in offered_sources(setup).values()
        if each.file.title == file.title and each.is_likely
    ]
    columns = [chosen_columns(setup, alone.columns_control)] if alone else own or [None]
    refusals = []
    for key in row_options(file, setup.data).values():
        try:
            for each in columns:
                external_results(file, each, key, setup.data)
        except InputError as refusal:
            refusals.append(refusal)
        else:
            return
    elsewhere = " If these are not this table's rows, pool them on the Combine page." * (alone is None)
    raise InputError(f"“{file.title}” was not taken. {refusals[0]}{elsewhere}")


def _unused(ui: Page, task: Task[Any]) -> list[str]:
    """Warnings on the files that hold no source, and on results that name no row."""
    results = []
    warnings = []
    with suppress(InputError):  # The fit has said why.
        setup = task.set_up(ui.workspace.columns(ui.name))
        if setup[task.method_choice] == GIVEN:
            results = [_given(task).results(setup)]
        elif setup[task.method_choice] == POOLED:
            read = {each.file.title for each in offered_sources(setup).values() if each.is_likely}
            warnings = [
                f"No source was found in {file.title}. Check that its probabilities or masses add up to 1."
                for file in setup.dataset.external
                if file.title not in read
            ]
            results = [source.results for source in matched_sources(setup)[0]]
    for title, strays in {each.source.title: each.strays for each in results if each.strays}.items():
        names = first_few([f"“{name}”" for name in strays], 5)
        warnings.append(f"Results for {names} in {title} are not used, as the table has no row of that name.")
    return warnings
