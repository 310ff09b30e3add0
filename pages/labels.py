from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from credal_lab.analysis.analysis import Classification
from credal_lab.features.explorer.explorer import fit
from credal_lab.features.labels.labelling import (
    CONTROLS,
    MAX_LISTED,
    PICTURE_CONTROLS,
    TRAINING,
    by_plausibility,
    hard_and_soft,
    label_table,
    with_a_simulated_expert,
)
from credal_lab.features.labels.reporter import LabelsReporter
from credal_lab.inputs.columns import TARGET
from credal_lab.inputs.labels import KINDS_WITHOUT_A_CLASS, LABEL_CONTROLS, LABELS
from credal_lab.phrases import cut_note, first_few, sentences
from credal_lab.ui import exports, pictures, reporting
from credal_lab.ui.chart import Handling
from credal_lab.ui.page import Page, page
from credal_lab.ui.sources import choose_table
from credal_lab.ui.text import aside, paragraph

NAMED_FEATURES = 20
TRUTH = replace(TARGET, label="True class, if known", help="Errors are counted against this column.")


def header(ui: Page, result: Classification, reporter: LabelsReporter) -> None:
    with ui.header, st.container(horizontal=True, vertical_alignment="center"):
        if result[LABELS] == ui.workspace.columns("classify")[LABELS]:
            ui.link_to("classify", "Classify with these labels")
        else:
            st.button(
                "Use these labels on the Classify page", on_click=ui.set, kwargs={LABELS.key: result[LABELS]}
            )
        ui.link_to("data", "Choose the features")
        reporting.export_menu(ui, reporter, exports.figure_buttons)


def details(result: Classification, notes: Sequence[str]) -> None:
    with st.expander("About this picture"):
        paragraph(sentences(*notes), "detail")
        credit = result.source.credit and f"Data: {result.source.credit}"
        paragraph(sentences(*result.data.notes, credit), "detail")
        pictures.describe(result.method)
    with st.expander("The labels, as masses"):
        pictures.table(label_table(result), "The first labels")
        aside(cut_note(MAX_LISTED, len(result.data.X), "labels"))


with page("labels", CONTROLS) as ui:
    columns = choose_table(ui, with_a_simulated_expert)
    if not columns.source.table.is_matrix:
        ui.show(columns, [*LABEL_CONTROLS, TRUTH if columns[LABELS] in KINDS_WITHOUT_A_CLASS else TARGET])
    result = by_plausibility(ui.check(fit(ui, TRAINING, columns), PICTURE_CONTROLS))
    ui.show(result, PICTURE_CONTROLS, side=ui.fold)
    picture = hard_and_soft(result)
    reporter = LabelsReporter(result, ui.with_rows)
    if reporting.is_open(ui):
        reporting.editor(ui, reporter)
    else:
        header(ui, result, reporter)
        with pictures.show(ui, picture, handling=Handling()):
            paragraph(
                f"Both models learn from: {first_few(list(result.data.frame), NAMED_FEATURES)}.", "trust"
            )
        key, *notes = picture.notes
        aside(key)
        details(result, notes)
