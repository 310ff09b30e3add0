"""Showing a picture with its sentence, notes and table."""

from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from credal_lab.analysis.method import Method
from credal_lab.analysis.view import Picture
from credal_lab.phrases import sentences
from credal_lab.ui.chart import Handling, chart
from credal_lab.ui.page import Page
from credal_lab.ui.text import aside, literal, paragraph

_ROW_HEIGHT = 30
_MAX_VISIBLE_ROWS = 9


def table(
    frame: pd.DataFrame, description: str, digits: int | None = 3, is_tall: bool = False, **options: Any
) -> None:
    numbers = frame.select_dtypes("float") if digits else ()
    formats = {name: st.column_config.NumberColumn(format=f"%.{digits}f") for name in numbers}
    options.setdefault(
        "height", 38 + _ROW_HEIGHT * min(len(frame), _MAX_VISIBLE_ROWS * (2 if is_tall else 1))
    )
    st.dataframe(
        frame, column_config=formats, row_height=_ROW_HEIGHT, placeholder="", alt=description, **options
    )


def show(
    ui: Page, picture: Picture, key: str = "chart", scene: str = "", handling: Handling | None = None
) -> DeltaGenerator:
    """Returns a place between the sentence and the chart."""
    with (heading := st.container(gap=None)):
        paragraph(sentences(picture.sentence, picture.hint), explains=True)
    chart(picture.figure, picture.sentence, key, scene, handling, ui.presenting)
    for line in picture.lines:
        paragraph(line, "trust")
    return heading


def show_whole(ui: Page, picture: Picture, key: str = "chart", scene: str = "") -> None:
    show(ui, picture, key, scene)
    aside(*picture.notes)
    if picture.table is not None:
        table(picture.table, picture.sentence)


def warn(ui: Page, text: str) -> None:
    if text:
        ui.messages.warning(literal(text), icon=":material/warning:")


def describe(method: Method[Any]) -> None:
    paragraph(method.summary)
    for words, latex in method.formulas:
        st.write(words)
        st.latex(latex)
    aside(f"Source: {method.source} Ω is the set of all classes, and ∅ the empty set.")
