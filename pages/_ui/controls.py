"""A form that draws a widget for each setting as it is asked for."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from evcore.analysis.settings import (
    Choice,
    Choices,
    Control,
    Flag,
    Form,
    Given,
    Grid,
    Names,
    Number,
    Text,
    encode,
    nice_steps,
)
from pages._ui.text import literal


def synced(
    widget: Callable[..., Any], label: str, key: str, value: Any, store: Callable[[Any], None], **options: Any
) -> None:
    """A widget that shows `value`, which is kept elsewhere, and hands the user's changes to `store`."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    # A widget in a closed fold is drawn later, from its default, so the default must be the value too.
    if widget in (st.selectbox, st.radio):
        options["index"] = None if value is None else options["options"].index(value)
    else:
        options["default" if "default" in _parameters(widget) else "value"] = value
    widget(label, key=key, on_change=lambda: store(st.session_state[key]), **options)


@cache
def _parameters(widget: Callable[..., Any]) -> set[str]:
    return set(inspect.signature(widget).parameters)


class LiveForm(Form):
    """`main` and `fold` are where the controls go; those with nowhere to go are not drawn."""

    def __init__(
        self,
        given: Given,
        name: str,
        main: DeltaGenerator | None,
        fold: DeltaGenerator | None = None,
        exact: bool = False,
        on_change: Callable[[Control], None] = lambda control: None,
    ) -> None:
        super().__init__(given)
        self.main, self.fold, self._name, self._exact, self._on_change = main, fold, name, exact, on_change

    def _show(self, control: Control, value: Any) -> None:
        place = self.fold if control.folded else self.main
        if place is None:
            return

        def store(new: Any) -> None:
            self.given[control.key] = encode(new)
            self._on_change(control)

        key = f"{self._name}/{control.key}"
        with place:
            if isinstance(control, Names):
                _names(control, key, value, store)
            elif isinstance(control, Grid):
                _grid(control, key, value, store)
            else:
                widget, options = _widget(control, value, self._exact)
                synced(
                    widget,
                    literal(control.label),
                    f"{key}/{widget.__name__}",
                    value,
                    store,
                    help=literal(control.help),
                    **options,
                )


def _widget(control: Control, value: Any, exact: bool) -> tuple[Callable[..., Any], dict[str, Any]]:
    if isinstance(control, Flag):
        return st.toggle, {}
    if isinstance(control, Text):
        return st.text_input, {}
    if isinstance(control, Choice):
        listed: dict[str, Any] = {"options": list(control.options), "format_func": control.options.get}
        if isinstance(control, Choices):
            return st.multiselect, listed | {"max_selections": control.at_most}
        return st.selectbox, listed
    assert isinstance(control, Number)
    kind = type(control.low) if isinstance(control.low, int) else float
    if control.typed or exact:
        least, most = (kind(end) for end in control.limits)
        step = control.step or (1 if kind is int else abs(control.default) / 10 or 0.1)
        return st.number_input, {
            "min_value": least,
            "max_value": most,
            "step": step,
            "format": "%d" if kind is int else "%g",
        }
    if control.log:
        steps = sorted({*nice_steps(control.low, control.high), control.default, value})
        return st.select_slider, {"options": steps, "format_func": "{:.6g}".format}
    ends = {"min_value": min(control.low, value), "max_value": max(control.high, value)}
    return st.slider, ends | {"step": control.step, "format": "%d" if kind is int else "%g"}


def _names(control: Names, key: str, names: dict[str, str], store: Callable[[Any], None]) -> None:
    st.caption(literal(control.label), help=literal(control.help))
    for item, label in control.items.items():

        def store_one(name: str, item: str = item) -> None:
            store(names | {item: name})

        synced(st.text_input, literal(label), f"{key}/{item}", names[item], store_one)


def _grid(control: Grid, key: str, value: list[list[str]], store: Callable[[Any], None]) -> None:
    """The editor reports changes against the table that it was given, so that table stays fixed (and the
    cursor in place) until something else changes the values."""
    start, generation, current = st.session_state.get(f"{key}/start", (None, 0, None))
    if current != (value, control.rows, control.columns) or f"{key}/{generation}" not in st.session_state:
        start, generation = value, generation + 1
    st.session_state[f"{key}/start"] = start, generation, (value, control.rows, control.columns)

    def edited() -> None:
        cells = [list(row) for row in start]
        for row, changes in st.session_state[f"{key}/{generation}"]["edited_rows"].items():
            for column, text in changes.items():
                cells[int(row)][int(column)] = text or ""
        st.session_state[f"{key}/start"] = start, generation, (cells, control.rows, control.columns)
        store(cells)

    columns = {
        str(j): st.column_config.TextColumn(name, alignment="right") for j, name in enumerate(control.columns)
    }
    table = pd.DataFrame([row[: len(columns)] for row in start], list(control.rows), list(columns))
    st.caption(literal(f"{control.label}. {control.help}"))
    st.data_editor(
        table,
        key=f"{key}/{generation}",
        on_change=edited,
        column_config=columns,
        row_height=28,
        height="content",
        alt=control.label,
    )
