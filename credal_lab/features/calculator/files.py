"""From the calculator to many cases: sources in files that come without a table."""

from dataclasses import replace
from typing import Any

import streamlit as st

from credal_lab.files import options as reading
from credal_lab.inputs.columns import FEATURES, NO_COLUMN, ROW_NAMES, TARGET
from credal_lab.inputs.labels import LABELS
from credal_lab.inputs.matching.roles import names_the_truth, roles_beside_sources
from credal_lab.inputs.offered_sources import MAX_SOURCES, holds_sources
from credal_lab.inputs.setup import set_up
from credal_lab.inputs.source import Source
from credal_lab.inputs.table_of_cases import table_of_cases
from credal_lab.phrases import distinct_names
from credal_lab.sessions import typed_work
from credal_lab.tasks import CLASSIFY, POOLED
from credal_lab.ui.page import Page
from credal_lab.ui.text import aside
from credal_lab.ui.uploads import admit, uploader
from credal_lab.workspace import OWN, File, Workspace, table_id
from evcore._utils.cache import digest
from evcore.data.table import Table
from evcore.errors import InputError

_HELP = (
    "A file for each source, or one file with some columns for each: masses, probabilities or labels. "
    "A column “id” names the cases, and one called “truth” gives their true classes."
)


def _one_file(file: File) -> tuple[Source, dict[str, Any]]:
    """It is the table too, so its other columns can be features."""
    table = reading.read(file, {})
    roles = roles_beside_sources(table.table.frame, table.suggestion.names)
    target = table.keys_of([roles.target])[0] if roles.target else NO_COLUMN
    return table, {TARGET.key: target, FEATURES.key: table.keys_of(roles.features), LABELS.key: "certain"}


def with_sources(workspace: Workspace, files: list[File]) -> Workspace:
    """With the cases of these files as the user's own table."""
    if len(files) > MAX_SOURCES:
        raise InputError(f"Up to {MAX_SOURCES} files can be pooled. Give fewer.")
    names = distinct_names([file.name for file in files])
    files = [replace(file, name=name) for file, name in zip(files, names, strict=True)]
    sources: list[Source] = []
    if len(files) == 1:
        table, settings = _one_file(files[0])
    else:
        frame, sources = table_of_cases([reading.read_results(file) for file in files])
        title = f"Cases of {files[0].name} and {len(files) - 1} more"
        table = Source(title, Table(frame), fingerprint=digest(files)[:12])
        settings = {
            ROW_NAMES.key: "c1",
            TARGET.key: "c2" if frame.shape[1] > 1 else NO_COLUMN,
            FEATURES.key: [],
        }
    upload = files[0] if len(files) == 1 else None
    others = workspace.without_own_settings().new_cases
    workspace = replace(
        workspace,
        choice=OWN,
        own=table,
        own_id=table_id(table),
        upload=upload,
        refusal=None,
        new_cases=others,
    )
    workspace = workspace.with_external(tuple(sources))
    workspace = workspace.changed(CLASSIFY.key, **settings, method=POOLED)
    columns = workspace.columns(CLASSIFY.key)
    if not holds_sources(set_up(columns, needs_features=False)):
        is_a_guess = columns.target and not names_the_truth(columns.target)
        guess = f" “{columns.target}” was taken as the true class. If it is not, add “rater” to its name."
        raise InputError(
            f"“{files[0].name}” does not hold two sources or more. Give a file for each; or name the columns "
            "after both source and class, as in svm_flu and svm_cold; or give each rater a column."
            + (guess if is_a_guess else "")
        )
    return workspace


def _take(ui: Page, files: list[File]) -> None:
    before = ui.workspace
    after = with_sources(before, files)
    at_stake = typed_work.on_own_table(before) if after.own_id != before.own_id else {}

    def use(page: Page) -> None:
        admit(page, typed_work.as_saved(after, at_stake))
        if before.own and after.own_id != before.own_id:
            page.tell(f"These cases replace “{before.own.title}” as your table. Back brings that back.")
        page.go_to(CLASSIFY.key)

    ui.confirm(at_stake, "These files replace your table, and set aside", "Pool the files", use)


def sources_uploader(ui: Page) -> None:
    with ui.top, st.expander("Pool many cases, from files"):
        uploader(ui, "Your sources", _HELP, _take, accept_multiple_files=True)
        aside("If they speak of a table that is open already, give them on Classify, under “More settings”.")
