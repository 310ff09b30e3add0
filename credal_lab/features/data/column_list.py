"""The list of columns on the page: drawing it, and taking its edits."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from credal_lab.features.data.edits import edited, with_class
from credal_lab.features.data.lines import ColumnLines
from credal_lab.inputs.columns import TARGET, Columns
from credal_lab.ui import widgets
from credal_lab.ui.components import asset, component
from credal_lab.ui.page import Page

_KEY = "columns"
_PROGRESS = "columns/progress"


@dataclass(frozen=True)
class _Progress:
    """The last edit that was taken from the list's script, and why any of its message was refused."""

    sender: str = ""
    number: int = 0
    refusal: str = ""
    table: str = ""


def _change(ui: Page, work: Callable[[Columns], Columns]) -> None:
    """The table is looked up when the time comes: Streamlit keeps a callback, even after “Forget my data”."""

    def change(page: Page) -> None:
        with page.working(page.watcher()):
            columns = page.workspace.columns(page.name)
            changed = work(columns)
        if changed.given != columns.given:
            page.change(page.workspace.with_given(page.name, changed.given))

    ui.later(change)


def _with_edits(columns: Columns, message: dict[str, Any]) -> Columns:
    """The script repeats each edit until it is answered, so those that were taken are skipped."""
    before = st.session_state.get(_PROGRESS, _Progress())
    taken = before.number if before.sender == message["sender"] else 0
    edits = [edit for edit in message["edits"] if edit["number"] > taken]
    if not edits:
        return columns
    refusals = []
    for edit in edits if message["table"] == columns.source.digest else ():
        columns, refusal = edited(columns, edit)
        refusals.append(refusal)
    refused = " ".join(dict.fromkeys(filter(None, refusals)))
    st.session_state[_PROGRESS] = _Progress(message["sender"], edits[-1]["number"], refused, message["table"])
    return columns


def column_list(ui: Page, columns: Columns) -> None:
    def received() -> None:
        if message := st.session_state[_KEY].get("edits"):
            _change(ui, lambda now: _with_edits(now, message))

    progress = st.session_state.get(_PROGRESS, _Progress())
    table = columns.source.digest
    data = ColumnLines(columns).as_json() | {
        "table": table,
        "done": [progress.sender, progress.number],
        "refusal": progress.refusal if progress.table == table else "",
    }
    st.html(f"<style>{asset('columns.css')}</style>")
    # As bytes, which Streamlit does not encode again.
    sent = json.dumps(data, separators=(",", ":")).encode()
    component("columns")(key=_KEY, data=sent, on_edits_change=received)


def class_menu(ui: Page, columns: Columns) -> None:
    """The same as choosing that role in the list, but in sight whichever lines are."""
    with ui.side:
        widgets.draw(TARGET, columns, ui.name, lambda key: _change(ui, lambda now: with_class(now, key)))
