"""Ways for a result to leave the app. Each file is built only when its button is pressed."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from typing import Any

import streamlit as st

from evcore._cache import caching
from evcore.analysis import report, saving, tables
from evcore.analysis.analysis import Analysis
from evcore.analysis.case import Case
from evcore.analysis.script import script
from evcore.analysis.settings import Flag, Form
from pages._ui.controls import LiveForm
from pages._ui.page import Page
from pages._ui.state import STORE

_WITH_ROWS = Flag(
    "with_rows",
    "Include individual rows in reports",
    "Turn this off when the rows are people, or otherwise confidential.",
    True,
)
_TYPES = {
    "html": "text/html",
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def download(label: str, file_name: str, build: Callable[[], bytes], help_: str, **options: Any) -> None:
    def built() -> bytes:
        with caching(STORE):
            return build()

    kind = _TYPES.get(file_name.rpartition(".")[2], "application/octet-stream")
    st.download_button(
        label,
        built,
        file_name,
        kind,
        key=f"download/{file_name}",
        help=help_,
        on_click="ignore",
        icon=":material/download:",
        **options,
    )


@st.dialog("The Python behind this picture", width="large")
def _show_script(code: str) -> None:
    st.code(code, language="python")
    st.download_button("Download the script", code, "analysis.py", "text/x-python", on_click="ignore")


def _with_rows(ui: Page) -> bool:
    return Form(ui.workspace.settings("display")).ask(_WITH_ROWS)


def download_case(ui: Page, analysis: Analysis, case: Case) -> None:
    build = partial(report.case_report, analysis, case, _with_rows(ui))
    download("Download this case", "case.html", build, "One page that explains this case.")


def handover(ui: Page, analysis: Analysis) -> None:
    stem = re.sub(r"\W+", "-", PurePath(analysis.source.title).stem).strip("-").lower() or "data"
    help_ = "One web page, for a reader who has never met the theory. It opens offline and prints well."
    download(
        "Download report",
        f"{stem}-report.html",
        partial(report.report, analysis, _with_rows(ui)),
        help_,
    )
    with st.popover("Export") as menu:
        LiveForm(ui.workspace.settings("display"), "display", menu).ask(_WITH_ROWS)
        wide = {"width": "stretch"}
        help_ = "Your rows and columns, with the result for each."
        download(
            "Table as CSV",
            f"{stem}-results.csv",
            lambda: tables.to_csv(tables.full_table(analysis.fresh_form(), analysis.result)),
            help_,
            **wide,
        )
        download(
            "Table as Excel workbook",
            f"{stem}-results.xlsx",
            partial(report.workbook, analysis),
            help_,
            **wide,
        )
        help_ = "The data and every setting in one file, which the Data page opens again."
        download("Save the analysis", f"{stem}{saving.SUFFIX}", lambda: saving.save(analysis), help_, **wide)
        if st.button(
            "Show the Python",
            icon=":material/code:",
            help="A script that gives these numbers and this picture.",
            width="stretch",
        ):
            _show_script(script(analysis))
        st.caption("To share a link, copy the address: it holds every setting, and none of your own data.")
