"""Saying which labels are pooled and which are the true class, beside the control that changes it."""

import streamlit as st

from credal_lab.inputs.columns import NO_COLUMN, TARGET
from credal_lab.inputs.offered_sources import SOURCES
from credal_lab.inputs.setup import Setup
from credal_lab.inputs.true_class import guessed_truth, label_columns_of, possible_truths
from credal_lab.phrases import sentences
from credal_lab.ui import widgets
from credal_lab.ui.page import Page
from credal_lab.ui.text import paragraph
from credal_lab.wording.pooling import truth_in_words

_MENU_WIDTH = 180


def ask_for_the_true_class(ui: Page, setup: Setup) -> None:
    reading = truth_in_words(setup)
    if ui.presenting or (setup.data.classes and not reading):
        return
    table = setup.source
    columns = label_columns_of(table)
    options = {key: name for key, name in table.columns.items() if name in (*columns, setup.dataset.target)}
    if not (reading or options):
        return
    with ui.messages, st.container(horizontal=True, vertical_alignment="center"):
        paragraph(sentences(reading, _advice(setup, columns)), "detail")
        if options:
            widgets.choose(
                st.selectbox,
                "True class",
                f"{ui.name}/true_class",
                {NO_COLUMN: "Not known"} | options,
                setup.columns[TARGET],
                lambda key: ui.set(**{TARGET.key: key}),
                width=_MENU_WIDTH,
            )


def _advice(setup: Setup, columns: list[str]) -> str:
    """columns: those of the table that the menu offers."""
    doubtful = possible_truths(setup)
    if guessed_truth(setup):
        return ""
    if setup.data.classes:
        return f"Take any copy of the true class out of “{SOURCES.label}”."
    if not doubtful:
        return "If a column holds the true class, choose it to see how often the result is right."
    subject = "it" if len(doubtful) == 1 else "one of them"
    if all(each.columns.names[0] in columns for each in doubtful):
        return f"If {subject} is the true class, choose it here."
    return f"If {subject} is the true class, name its column “truth”, and give the files on Combine."
