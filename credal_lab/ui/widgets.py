"""A widget for each kind of control. A widget only shows a value: the workspace holds it."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache, partial
from typing import Any

import pandas as pd
import streamlit as st

from credal_lab.analysis.case import RowChoice
from credal_lab.inputs.setup import Setup
from credal_lab.phrases import number
from credal_lab.settings.cells import Cells, NumberTable
from credal_lab.settings.context import AnyControl, Context, Declared
from credal_lab.settings.controls import Choice, Choices, Flag, Names, Number, Slider, Text, Whole
from credal_lab.ui.text import literal
from evcore._utils.cache import digest

Store = Callable[[Any], None]
_NICE = (1, 1.1, 1.2, 1.3, 1.5, 1.6, 1.8, 2, 2.2, 2.5, 2.7, 3, 3.3, 3.6, 4, 4.5, 5, 5.5, 6, 6.5, 7, 8, 9)
_PIXELS_A_LETTER = 7


def synced(
    widget: Callable[..., Any], label: str, key: str, value: Any, store: Store, **options: Any
) -> None:
    """A widget that shows `value`, and hands the user's changes to `store`."""
    key = f"{key}/{widget.__name__}/{digest(label)[:8]}"
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    # A widget in a closed fold is drawn later, from its default, so the default must be the value too.
    if "index" in _parameters(widget):
        options["index"] = None if value is None else options["options"].index(value)
    else:
        options["default" if "default" in _parameters(widget) else "value"] = value

    def changed() -> None:
        # A widget that a run has just replaced may be reported once more, with the value that it had.
        nonlocal value
        if st.session_state[key] != value:
            value = st.session_state[key]
            store(value)

    widget(label, key=key, on_change=changed, **options)


def choose(
    widget: Callable[..., Any],
    label: str,
    key: str,
    labels: Mapping[Any, str],
    value: Any,
    store: Store,
    **more: Any,
) -> None:
    """The browser reports a choice by its label, so other labels need another widget."""
    key = f"{key}/{digest(labels)[:8]}"
    synced(widget, label, key, value, store, options=list(labels), format_func=labels.get, **more)


def action(label: str, subject: str, on_click: Callable[[], None], **options: Any) -> None:
    """A button whose place another may take once it is pressed.

    Its key names its `subject`, so a late press cannot reach the successor. tab.js stops a double tap.
    """
    st.button(label, key=f"action-{digest(label, subject)[:12]}", on_click=on_click, **options)


@cache
def _parameters(widget: Callable[..., Any]) -> set[str]:
    return set(inspect.signature(widget).parameters)


def draw(control: AnyControl, settings: Context, scope: str, store: Store, exact: bool = False) -> None:
    """With `exact`, sliders become boxes."""
    key = f"{scope}/{control.key}"
    label = literal(control.label)
    value = settings[control]
    help_ = literal(control.help)
    if isinstance(control, Names):
        _names(control, control.offered(settings), key, dict(value), store)
    elif isinstance(control, NumberTable):
        st.caption(literal(f"{control.label}. {control.help}"))
        text_table(control.label, *control.headings(settings), key, value, store)
    elif isinstance(control, Choices):
        most = control.current(control.at_most, settings)
        offered = control.offered(settings)
        choose(st.multiselect, label, key, offered, list(value), store, help=help_, max_selections=most)
    elif isinstance(control, Choice):
        more = {"help": help_, "accept_new_options": control.takes_others}
        choose(st.selectbox, label, key, control.offered(settings), value, store, **more)
    elif isinstance(control, RowChoice) and value in (names := control.names(settings.narrowed(Setup)) or {}):
        choose(st.selectbox, label, key, names, value, store, help=help_)
    elif isinstance(control, Slider) and (control.typed or exact):
        _box(label, key, value, store, help=help_, **_box_limits(control, settings))
    elif isinstance(control, Slider):
        widget, options = _slider(control, settings)
        synced(widget, label, key, value, store, help=help_, **options)
    else:
        assert isinstance(control, Flag | Text)
        synced(
            st.toggle if isinstance(control, Flag) else st.text_input, label, key, value, store, help=help_
        )


def _format(control: Slider[Any, Any]) -> str:
    return "%d" if isinstance(control, Whole) else "%.10g"


def _box_limits(control: Slider[Any, Any], settings: Context) -> dict[str, Any]:
    least, most = control.limits(settings)
    usual_step = 1 if isinstance(control, Whole) else abs(settings.usual(control)) / 10 or 0.1
    step = control.step or usual_step
    return {"min_value": least, "max_value": most, "step": step, "format": _format(control)}


def _box(label: str, key: str, value: float, store: Store, **options: Any) -> None:
    """An emptied box stays empty, and shows in grey the number that is still in use."""
    key = f"{key}/box/{digest(label)[:8]}"
    emptied = f"{key}/emptied at"
    if st.session_state.get(emptied) != value:
        st.session_state[emptied] = None
    st.session_state[key] = value if st.session_state[emptied] is None else None

    def changed() -> None:
        typed = st.session_state[key]
        st.session_state[emptied] = value if typed is None else None
        if typed is not None:
            store(typed)

    placeholder = f"still {number(value, 6)}"
    # Only a box whose default is None can be emptied.
    st.number_input(label, value=None, key=key, on_change=changed, placeholder=placeholder, **options)


def followed(settings: Context, declared: Iterable[Declared]) -> dict[str, Any]:
    """For follow.js: by label, each main slider's key, and its values if it goes by their positions."""
    sliders = [
        each for each in settings.in_force(declared) if isinstance(each, Slider) and each.place == "side"
    ]
    return {
        literal(each.label): {"key": each.key, "options": _slider(each, settings)[1].get("options")}
        for each in sliders
        if not each.typed
    }


def _slider(control: Slider[Any, Any], settings: Context) -> tuple[Callable[..., Any], dict[str, Any]]:
    low, high = control.ends(settings)
    value = settings[control]
    if isinstance(control, Number) and control.log:
        zero = [0.0] if control.limits(settings)[0] == 0 else []
        steps = sorted({*zero, *_nice_steps(low, high), float(settings.usual(control)), value})
        return st.select_slider, {"options": steps, "format_func": _step_text}
    ends = {"min_value": min(low, value), "max_value": max(high, value)}
    return st.slider, ends | {"step": control.step, "format": _format(control)}


@lru_cache(1000)
def _step_text(step: float) -> str:
    return number(step, 6)


@lru_cache(1000)
def _nice_steps(low: float, high: float) -> list[float]:
    """Round numbers spread evenly in ratio, up to the first that reaches `high`."""
    decades = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 2)
    steps = [float(f"{nice}e{decade}") for decade in decades for nice in _NICE]
    last = next(step for step in steps if step >= high)
    return [step for step in steps if low <= step <= last]


def _names(control: Names, labels: Mapping[str, str], key: str, names: dict[str, str], store: Store) -> None:
    def rename(item: str, name: str) -> None:
        names[item] = name
        store(names)

    st.caption(literal(control.label), help=literal(control.help))
    for item, label in labels.items():
        synced(st.text_input, literal(label), f"{key}/{item}", names[item], partial(rename, item))


def _editor(key: str, value: Any, *context: Any) -> tuple[Any, str, Store]:
    """An editor reports changes against the value that it started from. So that value stays, and the cursor
    in place, until something else changes it. Returns it, the editor's key, and a way to note its changes."""
    memory = f"{key}/start"
    start, generation, shown = st.session_state.get(memory, (None, 0, None))
    if shown != digest(value, context) or f"{key}/{generation}" not in st.session_state:
        start = value
        generation += 1

    def remember(now: Any) -> None:
        st.session_state[memory] = start, generation, digest(now, context)

    remember(value)
    return start, f"{key}/{generation}", remember


def ticking_table(
    table: pd.DataFrame, label: str, key: str, version: str, ticked: list[int], store: Store
) -> None:
    """Lines with a box each. The keyboard can go on from a tick, as it cannot from a selection."""
    start, editor, remember = _editor(key, ticked, version)

    def edited() -> None:
        boxes = dict.fromkeys(start, True)
        boxes |= {int(line): edit["box"] for line, edit in st.session_state[editor]["edited_rows"].items()}
        lines = sorted(line for line, is_ticked in boxes.items() if is_ticked)
        remember(lines)
        store(lines)

    looks: dict[str, Any] = {
        str(j): st.column_config.Column(name, disabled=True) for j, name in enumerate(table)
    }
    shown = table.set_axis(list(looks), axis=1)
    shown.insert(0, "box", pd.RangeIndex(len(table)).isin(start))
    looks["box"] = st.column_config.CheckboxColumn("chosen", width=70)
    shape: dict[str, Any] = {"hide_index": True, "row_height": 30, "height": 220, "placeholder": ""}
    st.data_editor(shown, key=editor, on_change=edited, column_config=looks, alt=label, **shape)


def text_table(
    label: str,
    rows: Sequence[str],
    columns: Sequence[str],
    key: str,
    value: Cells,
    store: Store,
) -> None:
    start, editor, remember = _editor(key, value, rows, columns)

    def edited() -> None:
        cells = [list(row) for row in start]
        for row, changes in st.session_state[editor]["edited_rows"].items():
            for column, text in changes.items():
                cells[int(row)][int(column)] = text or ""
        remember(cells)
        store(cells)

    def width(texts: Sequence[str]) -> int:
        return min(max(64, 36 + _PIXELS_A_LETTER * max(map(len, texts))), 190)

    table = pd.DataFrame([row[: len(columns)] for row in start]).rename(columns=str)
    table.insert(0, "name", rows)
    looks = {"name": st.column_config.TextColumn("", width=width(rows), disabled=True, pinned=True)}
    for position, name in enumerate(columns):
        looks[str(position)] = st.column_config.TextColumn(name, width=width([name]), alignment="right")
    shape: dict[str, Any] = {"hide_index": True, "row_height": 28, "height": "content", "width": "content"}
    st.data_editor(table, key=editor, on_change=edited, column_config=looks, alt=label, **shape)
