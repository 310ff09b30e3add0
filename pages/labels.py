from dataclasses import replace

import streamlit as st

from evcore.lab.inputs.columns import KINDS_WITHOUT_A_CLASS, LABEL_CONTROLS, LABELS, TARGET
from evcore.lab.results.wording import cut_note
from evcore.lab.tasks import CLASSIFY
from pages._tools.labelling import MAX_LISTED, PICTURE_CONTROLS, hard_and_soft, label_table
from pages._ui import pictures
from pages._ui.explorer import fit
from pages._ui.page import page
from pages._ui.sources import choose_table
from pages._ui.text import aside

TRUTH = replace(TARGET, label="True class, if known", help="Errors are counted against this column.")

with page("labels") as ui:
    columns = choose_table(ui)
    if not columns.source.table.is_matrix:
        ui.show(columns, [*LABEL_CONTROLS, TRUTH if columns[LABELS] in KINDS_WITHOUT_A_CLASS else TARGET])
    columns = replace(columns, beside=None)
    result = ui.check(fit(ui, CLASSIFY, columns), PICTURE_CONTROLS)
    ui.show(result, PICTURE_CONTROLS)
    pictures.show_whole(ui, hard_and_soft(result), reveals_rows=result.method.maps_outline_rows)

    if result[LABELS] == ui.workspace.columns("classify")[LABELS]:
        ui.link_to("classify", "Classify with these labels")
    else:
        st.button(
            "Use these labels on the Classify page", on_click=ui.set, kwargs={LABELS.key: result[LABELS]}
        )
    aside(*result.data.notes, result.source.credit and f"Data: {result.source.credit}")
    with st.expander("The labels, as masses"):
        pictures.table(label_table(result), "The first labels")
        aside(cut_note(MAX_LISTED, len(result.data.X), "labels"))
    pictures.formulas(ui, result.method)
