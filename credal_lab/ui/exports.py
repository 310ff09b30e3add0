"""Ways for a result to leave the app. Each file is built when its button is pressed, with progress."""

import mimetypes
import re
from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from typing import Any

import streamlit as st

from credal_lab.analysis.analysis import Analysis
from credal_lab.export import report, tables
from credal_lab.export.script import script
from credal_lab.files.saved import save
from credal_lab.phrases import joined
from credal_lab.ui.links import WITH_ROWS
from credal_lab.ui.page import Page
from credal_lab.ui.text import literal
from credal_lab.workspace import SUFFIX, Workspace

_WITHHELD = f"It is made of individual rows. Turn on “{WITH_ROWS.label}” to get it."


def download(
    ui: Page, label: str, file_name: str, build: Callable[[], bytes], help_: str, **options: Any
) -> None:
    if not st.button(label, help=help_, icon=":material/download:", **options):
        return
    with ui.messages, ui.refusals():
        content = build()
        kind = mimetypes.guess_type(file_name)[0] or "application/octet-stream"
        # tab.js presses this button. It stays in sight for a browser that blocks such a download.
        key = ui.signals["ready"] = f"ready-{ui.tab.finished_runs}"
        ui.corner.download_button(
            literal(f"Ready: {file_name}"), content, file_name, kind, key=key, on_click="ignore"
        )


def download_rows(
    ui: Page, label: str, file_name: str, build: Callable[[], bytes], help_: str, **options: Any
) -> None:
    """For a file that is nothing but individual rows."""
    download(
        ui,
        label,
        file_name,
        build,
        help_ if ui.with_rows else _WITHHELD,
        disabled=not ui.with_rows,
        **options,
    )


@st.dialog("The Python behind this picture", width="large")
def _show_script(code: str) -> None:
    st.code(code, language="python")
    st.download_button("Download the script", code, "analysis.py", "text/x-python", on_click="ignore")


def case_button(ui: Page, result: Analysis) -> None:
    build = partial(report.case_report, result, ui.with_rows)
    download(ui, "Download this case", "case.html", build, "One page that explains this case.")


def rows_switch(ui: Page) -> None:
    ui.draw(ui.display, WITH_ROWS, st.container(width="content"), "display")


def _saved_files(workspace: Workspace) -> str:
    names = [
        source.title
        for source in (workspace.own, *workspace.new_cases.values(), *workspace.results.values())
        if source
    ]
    names += [file.name for file in (*workspace.images, workspace.mask) if file]
    return joined(list(dict.fromkeys([workspace.source.title, *names])))


def stem(ui: Page) -> str:
    """What the names of the page's files start with."""
    title = "images" if ui.name == "images" else PurePath(ui.workspace.source.title).stem
    return re.sub(r"\W+", "-", title).strip("-").lower() or "data"


def save_button(ui: Page, workspace: Workspace) -> None:
    help_ = "Your data, settings and reports in one file, which the Data page opens again."
    saved = partial(save, ui.name, workspace)
    download(ui, "Save the analysis", f"{stem(ui)}{SUFFIX}", saved, help_, width="stretch")
    whole = f"The saved file holds all of {_saved_files(workspace)}"
    st.caption(
        literal(f"{whole}." if ui.with_rows else f"{whole}, even with rows turned off: keep it to yourself.")
    )


def menu(ui: Page, result: Analysis) -> None:
    workspace = ui.workspace
    name = f"{stem(ui)}-results"
    with st.popover("Export"):
        help_ = "Your rows and columns, with the result for each."
        as_csv = partial(tables.csv_file, result)
        as_workbook = partial(
            tables.workbook,
            result,
            workspace.new_cases.get(workspace.choice) if result.method.needs_a_fit else None,
        )
        download_rows(ui, "Table as CSV", f"{name}.csv", as_csv, help_, width="stretch")
        download_rows(ui, "Table as Excel workbook", f"{name}.xlsx", as_workbook, help_, width="stretch")
        help_ = "A script that gives these numbers and this picture."
        if st.button("Show the Python", icon=":material/code:", help=help_, width="stretch"):
            _show_script(script(result, ui.with_rows))
        save_button(ui, workspace)
        st.caption("To share a link, copy the address: it holds the settings, and none of your own data.")
