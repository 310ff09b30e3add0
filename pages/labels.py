import streamlit as st

from evcore.analysis.analysis import analyse
from evcore.analysis.dataset import ask_labels, ask_roles
from evcore.analysis.labelling import hard_and_soft, label_table
from pages._ui import pictures
from pages._ui.page import link_to, page
from pages._ui.sources import choose_source
from pages._ui.text import aside

with page("labels") as ui:
    source = choose_source(ui)
    columns = ui.form("columns")
    # Certain labels leave nothing to compare, so the page opens on a simulated expert, as a preview only.
    previewing = "labels" not in columns.given and "labels" not in source.presets
    columns.presets = {"labels": "simulated"} | dict(source.presets)
    with columns.quietly():
        roles = ask_roles(columns, source)
    ask_labels(columns, source, roles.get("target"))
    analysis = analyse("classify", source, columns, ui.form())
    pictures.show_whole(ui, hard_and_soft(analysis))

    with st.container(horizontal=True, vertical_alignment="center"):
        if previewing:
            st.button(
                "Use these labels on the Classify page",
                on_click=columns.given.update,
                kwargs={"labels": ["simulated"]},
            )
        else:
            link_to("classify", "Classify with these labels")
    aside(*analysis.data.notes, source.credit and f"Data: {source.credit}")
    with st.expander("The labels, as masses"):
        pictures.table(label_table(analysis.result), "The first labels")
    pictures.formulas(ui, analysis.result.method)
