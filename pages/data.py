import streamlit as st

from credal_lab.features.data.canvas import canvas
from credal_lab.features.data.column_list import class_menu, column_list
from credal_lab.features.data.controls import CONTROLS
from credal_lab.features.data.preview import (
    WAY,
    WAYS,
    data_picture,
    overview,
    reading_notes,
    remarks,
    sources_overview,
)
from credal_lab.inputs.columns import CUTS, GAPS, ROBUST, SCALE, Columns
from credal_lab.inputs.setup import set_up
from credal_lab.inputs.source import DRAWN, GENERATED
from credal_lab.phrases import cut_note
from credal_lab.settings.context import Context
from credal_lab.ui import pictures, uploads
from credal_lab.ui.page import Page, page
from credal_lab.ui.sources import choose_table
from credal_lab.ui.text import aside, paragraph
from credal_lab.workspace import SUFFIX

PREVIEW_ROWS = 200
PREVIEW_COLUMNS = 100


def way_in(ui: Page, way: str) -> None:
    if way == "upload":
        help_ = "CSV, TSV or other text, Excel, ODS, Parquet, SPSS, Stata, SAS, ARFF or PHYLIP."
        uploads.uploader(
            ui, "Your table or dissimilarity matrix: CSV, Excel, SPSS and more", help_, uploads.take_file
        )
    elif way == "paste":
        uploads.paste_box(ui)
    elif way == "open":
        help_ = "Made with Export, on the Classify or Cluster page."
        uploads.uploader(ui, f"A saved analysis ({SUFFIX})", help_, uploads.take_saved)
    uploads.how_it_was_read(ui)


def describe(ui: Page, columns: Columns) -> None:
    source = columns.source
    frame = source.table.frame
    heading = st.container(gap=None)
    with st.container(gap=None):
        for note in reading_notes(source):
            paragraph(note, "trust")
    if source.table.is_matrix:
        with heading, ui.refusals():
            pictures.show_whole(ui, data_picture(set_up(columns)))
    else:
        class_menu(ui, columns)
        ui.show(columns, [CUTS, GAPS, SCALE, ROBUST])
        # The list comes first, as preparing a wide table takes seconds.
        column_list(ui, columns)
        with heading, ui.refusals():
            setup = set_up(columns, needs_features=False)
            paragraph(overview(setup) if setup.data.variables else sources_overview(setup))
            aside(*map(str, remarks(setup)))
    with st.expander("The first rows"):
        first = frame.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS]
        numbered = first if source.table.is_matrix else first.rename(index=lambda row: row + 1)
        pictures.table(numbered, "The first rows", None, height=220)
        aside(
            cut_note(PREVIEW_ROWS, len(frame), "rows"), cut_note(PREVIEW_COLUMNS, frame.shape[1], "columns")
        )
    aside(source.credit and f"Data: {source.credit}")


with page("data", CONTROLS) as ui:
    way = ui.check(Context.of(given=ui.given), [WAY])[WAY]
    # The canvas takes over the choice of data, so coming back to it must not replace another choice.
    if way == "draw" and ui.came_by_menu and ui.workspace.choice not in (GENERATED, DRAWN):
        ui.amend(ui.workspace.without("data", WAY.key))
        way = ui.check(Context.of(given=ui.given), [WAY])[WAY]
    if not ui.tab.pending_link:
        with ui.header:
            ui.switch(WAY.key, WAY.label, WAYS, way)
            if way != "draw":
                way_in(ui, way)
    if way == "draw" and not ui.tab.pending_link:
        canvas(ui)
    else:
        describe(ui, choose_table(ui))
    with ui.side:
        ui.link_to("cluster", "Cluster this data")
        ui.link_to("classify", "Classify this data")
        uploads.reset_button(ui)
        uploads.forget_button(ui)
