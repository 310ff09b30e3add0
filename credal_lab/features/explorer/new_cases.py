"""Predictions for a second file."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from credal_lab.analysis.analysis import Analysis
from credal_lab.analysis.row_table import row_table
from credal_lab.export import tables
from credal_lab.files import options as reading
from credal_lab.files.reading.table import counted
from credal_lab.inputs.source import Source
from credal_lab.phrases import cut_note
from credal_lab.ui import exports, pictures
from credal_lab.ui.page import Page
from credal_lab.ui.text import aside, literal, paragraph
from credal_lab.ui.uploads import admit, uploader
from credal_lab.workspace import File

_MAX_LINES = 5000


def new_cases(ui: Page, result: Analysis) -> None:
    choice = ui.workspace.choice

    def take(page: Page, files: list[File]) -> None:
        source = reading.read_second(files[0], like=result.source.table)
        result.data.new_cases(source.table)
        admit(page, replace(page.workspace, new_cases={**page.workspace.new_cases, choice: source}))

    def remove() -> None:
        others = {key: cases for key, cases in ui.workspace.new_cases.items() if key != choice}
        ui.change(replace(ui.workspace, new_cases=others))

    help_ = "Its columns are matched to the features by name, in any order."
    uploader(ui, "Predict new cases from a second file", help_, take)
    if source := ui.workspace.new_cases.get(choice):
        st.button(literal(f"Remove {source.title}"), icon=":material/close:", on_click=remove)
        with ui.refusals():
            _show(ui, result, source)


def _show(ui: Page, result: Analysis, source: Source) -> None:
    cases = result.data.new_cases(source.table)
    listed = np.arange(min(len(cases.X), _MAX_LINES))
    found = row_table(result, listed, cases, with_masses=False)
    own_names = None if cases.name_column in source.table.frame else source.suggestion.names
    names = source.table.frame[own_names][found.index] if own_names else cases.names[listed]
    found.index = pd.Index(names, name="row")
    paragraph(f"{source.title} has {counted(len(cases.X), 'new case')}.")
    if n_outside := (found["warning"] != "").sum():
        st.warning(
            f"In {counted(n_outside, 'case')} listed here, a value lies outside the data. "
            "Check it and its unit: the model has seen nothing like it.",
            icon=":material/warning:",
        )
    aside(*source.table.notes, *cases.notes, cut_note(len(listed), len(cases.X), "cases"))
    pictures.table(found, "The new cases")
    build = partial(tables.csv_file, result, cases)
    exports.download(ui, "New cases as CSV", "new_cases.csv", build, "Your rows, with the result for each.")
