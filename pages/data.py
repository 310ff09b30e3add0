import streamlit as st

from evcore.analysis.dataset import Recipe, ask_labels, ask_roles, load, without_broken_labels
from evcore.analysis.preview import column_table, data_picture
from evcore.analysis.saving import SUFFIX
from evcore.analysis.settings import Choice
from evcore.analysis.source import DRAWN, GENERATED
from evcore.analysis.upload import Upload
from pages._ui import pictures
from pages._ui.canvas import canvas
from pages._ui.page import link_to, page
from pages._ui.sources import choose_source, read_latest, take_file, take_saved, take_table, uploader
from pages._ui.text import aside, literal

WAYS = {
    "upload": "Upload a file",
    "paste": "Paste cells",
    "draw": "Draw or generate",
    "open": "Open a saved analysis",
}
PREVIEW_ROWS, PREVIEW_COLUMNS = 200, 100


def take_cells() -> None:
    if cells := st.session_state["cells"]:
        take_table([Upload("Pasted cells", cells.encode(), is_file=False)])


with page("data") as ui:
    # The canvas takes over the choice of data, so coming back to it must not replace another choice.
    if ui.entered_by_menu and ui.workspace.choice not in (GENERATED, DRAWN):
        ui.unset("way")
    way = ui.form(hidden=True).ask(Choice("way", "Way in", "", "upload", WAYS))
    with ui.header:
        ui.switch("way", "Way in", WAYS, way)
        if way == "upload":
            help_ = (
                "CSV, TSV or other text, Excel, ODS or Parquet; a table of rows, or a dissimilarity matrix."
            )
            uploader("Your table: CSV, text, Excel, ODS or Parquet", "table_file", help_, take_file)
        elif way == "paste":
            st.text_area(
                "Cells copied from a spreadsheet",
                key="cells",
                on_change=take_cells,
                help="Include the row of column names.",
            )
            st.button("Read the cells")
        elif way == "open":
            uploader(
                f"A saved analysis ({SUFFIX})",
                "saved_file",
                "Made with Export, on the Classify or Cluster page.",
                take_saved,
            )
        if way != "draw" and not ui.workspace.awaited:
            read_latest(ui)

    if way == "draw":
        canvas(ui)
    else:
        source = choose_source(ui)
        form, quiet = (
            ui.form("columns", ui.main, on_change=lambda control: ui.workspace.forget_scale()),
            ui.form("columns", hidden=True),
        )
        form.presets = quiet.presets = dict(source.presets)
        roles = ask_roles(form, source)
        summary, rest = st.container(), st.container()
        with rest:
            if notes := source.table.notes:
                with st.expander(f"Notes on reading the file ({len(notes)})", expanded=True):
                    st.markdown("\n".join(f"- {literal(note)}" for note in notes))
            first = source.table.frame.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS]
            pictures.table(first.rename(index=lambda row: row + 1), "The first rows", None, height=220)
            if not source.table.is_matrix:
                with st.expander("What each column is used for"):
                    pictures.table(column_table(source, roles), "The columns and their roles")
            aside(source.credit and f"Data: {source.credit}")
        with summary:
            recipe = Recipe(roles, ask_labels(quiet, source, roles.get("target")))
            data = load(
                source, without_broken_labels(source, recipe) if recipe.labels else recipe, "classify"
            )
            pictures.show_whole(ui, data_picture(source, data))
    with ui.main:
        link_to("cluster", "Cluster this data")
        link_to("classify", "Classify this data")
