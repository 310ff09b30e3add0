"""The rows inside a lasso: listed, compared with the rest, and exported."""

import numpy as np
import pandas as pd
import streamlit as st

from credal_lab.analysis.analysis import Analysis
from credal_lab.analysis.answers import usable_positions
from credal_lab.analysis.row_table import row_table
from credal_lab.analysis.selection import SELECTED
from credal_lab.export import sheets, tables
from credal_lab.files.reading.table import counted
from credal_lab.phrases import cut_note, first_few, sentences
from credal_lab.ui import exports, pictures
from credal_lab.ui.page import Page
from credal_lab.ui.text import aside, paragraph
from credal_lab.wording.clusters import traits

_MAX_LINES = 1000
_MAX_COLUMNS = 40


def show_selection(ui: Page, result: Analysis) -> None:
    data = result.data
    positions = np.sort(usable_positions(data, result[SELECTED]))
    if not len(positions):
        return
    counts = pd.Series(result.verdicts(result.fit.of_rows(positions)).row_names).value_counts()
    outcomes = first_few([f"{count:,} “{name}”" for name, count in counts.items()], 5)
    inside = np.isin(np.arange(len(data.X)), positions)
    apart = (
        ""
        if data.is_matrix or inside.all()
        else f"Beside the rest: {traits(data.encoder.kinds, data.frame, inside)}."
    )
    paragraph(sentences(f"You selected {counted(len(positions), 'row')}: {outcomes}.", apart), "readout")

    def as_csv() -> bytes:
        return sheets.to_csv(tables.full_table(result).iloc[data.rows[positions]])

    with st.container(horizontal=True):
        exports.download(ui, "Selected rows as CSV", "selected.csv", as_csv, "With the result for each.")
        st.button("Unselect the rows", on_click=ui.unset, args=[SELECTED.key])
    listed = positions[:_MAX_LINES]
    found = row_table(result, listed, with_masses=False).iloc[:, :2]
    values = [] if data.is_matrix else [data.frame.iloc[listed, :_MAX_COLUMNS].set_axis(found.index)]
    table = pd.concat([found, *values], axis=1)
    table = table.loc[:, ~table.columns.duplicated()].set_axis(pd.Index(data.names[listed], name="row"))
    pictures.table(table, "The selected rows", None, height=38 + 30 * min(len(table), 6))
    aside(cut_note(len(listed), len(positions), "rows"))
