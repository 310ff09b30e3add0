"""From a table of pooled cases to the calculator."""

from typing import Any

import pandas as pd
import streamlit as st

from credal_lab.analysis.analysis import Analysis
from credal_lab.analysis.view import Picture
from credal_lab.ui import pictures
from credal_lab.ui.page import Page
from credal_lab.ui.text import literal
from credal_lab.views.sources import CONFLICTS

_DIGITS = 3


def _short_of_total(table: pd.DataFrame) -> pd.DataFrame:
    """Only total conflict may print as 1, since only that leaves a row without evidence."""
    conflicts = table.select_dtypes("float")
    is_total = conflicts.round(12) == 1
    return table.assign(**conflicts.where(is_total, conflicts.clip(upper=1 - 10**-_DIGITS)))


def cases_to_open(ui: Page, result: Analysis, picture: Picture) -> None:
    """A table of pooled cases, in which a click opens one in the calculator."""
    assert picture.table is not None and picture.rows is not None
    numbers = (result.data.rows[picture.rows] + 1).tolist()
    st.session_state["cases"] = {"selection": {"cells": []}}

    def open_case(number: int) -> None:
        def go(page: Page) -> None:
            # The working starts from the same masses as the figure that was clicked.
            is_weighted = result.view is not CONFLICTS
            page.change(page.workspace.changed("combine", case=number, view="working", weighted=is_weighted))
            page.go_to("combine")

        ui.later(go)

    def clicked() -> None:
        for line, _ in st.session_state["cases"]["selection"]["cells"]:
            open_case(numbers[line])

    table = _short_of_total(picture.table) if result.view is CONFLICTS else picture.table
    # The rows' names are made a column, as an index cannot be clicked.
    table = table.reset_index(allow_duplicates=True)
    looks: dict[str, Any] = {
        "key": "cases",
        "on_select": clicked,
        "selection_mode": "single-cell",
        "hide_index": True,
    }
    pictures.table(table, "The cases and their results", _DIGITS, **looks)
    label = literal(f"Open case {picture.table.index[0]} in the calculator")
    st.button(label, icon=":material/calculate:", on_click=open_case, args=[numbers[0]])
