"""Ways for a result to leave the app. Each file is built when its button is pressed, with progress."""

import mimetypes
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any

import streamlit as st

from credal_lab.analysis.analysis import Analysis, Classification
from credal_lab.export import report, tables
from credal_lab.export.case_page import case_page
from credal_lab.export.script import script
from credal_lab.files.saved import save
from credal_lab.phrases import joined
from credal_lab.sessions import typed_work
from credal_lab.ui.page import Page
from credal_lab.ui.text import literal
from credal_lab.ui.widgets import synced
from credal_lab.workspace import SUFFIX, Workspace


def download(
    ui: Page, label: str, file_name: str, build: Callable[[], bytes], help_: str, **options: Any
) -> None:
    if not st.button(label, help=help_, icon=":material/download:", **options):
        return
    with ui.refusals():
        content = build()
        kind = mimetypes.guess_type(file_name)[0] or "application/octet-stream"
        # tab.js presses this button. It stays in sight for a browser that blocks such a download.
        key = ui.signals["ready"] = f"ready-{ui.tab.finished_runs}"
        ui.corner.download_button(
            literal(f"Ready: {file_name}"), content, file_name, kind, key=key, on_click="ignore"
        )


@st.dialog("The Python behind this picture", width="large")
def _show_script(code: str) -> None:
    st.code(code, language="python")
    st.download_button("Download the script", code, "analysis.py", "text/x-python", on_click="ignore")


def case_button(ui: Page, result: Analysis) -> None:
    build = partial(report.case_report, result)
    download(ui, "Download this case", "case.html", build, "A page to print that explains this case.")


def page_button(ui: Page, result: Classification) -> None:
    help_ = "One small file that answers offline as its form is filled, and holds no row."
    build = partial(case_page, result)
    download(ui, "Download the page", f"{stem(ui)}-new-cases.html", build, help_, type="primary")


def rows_switch(ui: Page) -> None:
    scope = ui.workspace.report_scope(ui.name)

    def store(is_on: bool) -> None:
        ui.amend(replace(ui.workspace, with_rows={**ui.workspace.with_rows, scope: is_on}))

    help_ = (
        "While this is off, the report names and shows no row, and the script holds none of your pairs. "
        "The table of results, a case and the picture on screen download whole."
    )
    with st.container(width="content"):
        synced(st.toggle, "Individual rows in the report", f"rows/{scope}", ui.with_rows, store, help=help_)


def _saved_files(workspace: Workspace) -> str:
    names = [source.title for source in (workspace.own, *workspace.further_files) if source]
    names += [file.name for file in (*workspace.images, workspace.mask) if file]
    return joined(list(dict.fromkeys([workspace.source.title, *names])))


def stem(ui: Page) -> str:
    """What the names of the page's files start with."""
    title = "images" if ui.name == "images" else PurePath(ui.workspace.source.title).stem
    return re.sub(r"\W+", "-", title).strip("-").lower() or "data"


def save_button(ui: Page, workspace: Workspace) -> None:
    help_ = "Your data, settings and reports in one file, which the Data page opens again."

    def build() -> bytes:
        content = save(ui.name, workspace)
        ui.amend(typed_work.as_saved(ui.workspace, typed_work.in_a_saved_file(ui.workspace)))
        return content

    download(ui, "Save the analysis", f"{stem(ui)}{SUFFIX}", build, help_, width="stretch")
    st.caption(literal(f"The saved file holds every row of {_saved_files(workspace)}."))


def figure_buttons() -> None:
    """tab.js hands a press to the chart."""
    st.html(
        '<div class="credal-formats"><button type="button" data-figure="svg">Figure as SVG</button>'
        '<button type="button" data-figure="png">Figure as PNG</button></div>'
    )


def result_buttons(ui: Page, result: Analysis) -> None:
    workspace = ui.workspace
    name = f"{stem(ui)}-results"
    help_ = "Your rows and columns, with the result for each."
    as_csv = partial(tables.csv_file, result)
    as_workbook = partial(tables.workbook, result)
    download(ui, "Table as CSV", f"{name}.csv", as_csv, help_, width="stretch")
    download(ui, "Table as Excel workbook", f"{name}.xlsx", as_workbook, help_, width="stretch")
    if tables.has_groups_to_describe(result):
        help_ = "What each group is, as under Profiles."
        build = partial(tables.groups_file, result)
        download(ui, "Groups as CSV", f"{stem(ui)}-groups.csv", build, help_, width="stretch")
    figure_buttons()
    if "page" in result.views:
        help_ = "A form that answers offline. You first see how well its model does."
        looks: dict[str, Any] = {"icon": ":material/assignment:", "help": help_, "width": "stretch"}
        st.button("Make a page for new cases", on_click=ui.set, kwargs={"view": "page"}, **looks)
    help_ = "A script that gives these numbers and this picture."
    if st.button("Show the Python", icon=":material/code:", help=help_, width="stretch"):
        _show_script(script(result, ui.with_rows))
    save_button(ui, workspace)
