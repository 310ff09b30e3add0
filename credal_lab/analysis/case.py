"""Choosing one case: a row of the table, or the new case, which is typed or clicked."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from credal_lab.analysis.plane import Plane, position_of
from credal_lab.inputs.setup import THE_ROWS, Setup
from credal_lab.settings.common import rounded
from credal_lab.settings.context import AnyControl, Context, Control, Declared, Family
from credal_lab.settings.controls import Choice, Number, Whole
from credal_lab.settings.owners import Owner
from credal_lab.settings.values import Given, Texts
from evcore._utils.cache import digest
from evcore._utils.types import Array
from evcore.data.cells import without_codes
from evcore.errors import InputError

NEW_CASE = 0
NEW_CASE_TITLE = "The new case"
_MAX_LISTED_ROWS = 10_000
# Beyond these, a value that is not set stays out of links.
_MAX_SPELT_OUT = 40
_CLICKED_DIGITS = 5
_BLANK = "unknown"
_TYPICAL = "typical"
# What a field takes, in the app and on the page for new cases, so it must be valid JavaScript too.
# Its group is a number whose comma may mark thousands, or decimals.
TYPED_VALUE = r"^[-−+]?(?:([1-9]\d{0,2},\d{3})|\d+[.,]?\d*|[.,]\d+)(?:[eE][-−+]?\d\d?)?$"

Values = dict[str, float | str]


@dataclass(frozen=True)
class Case:
    """X: (1, p). values: none for a matrix's row. position: its place among the usable rows, if it is one."""

    title: str
    X: Array
    values: Values
    position: int | None = None

    @property
    def digest(self) -> str:
        return digest(self.X, self.values, self.position)

    @property
    def unknown(self) -> list[str]:
        return [name for name, value in self.values.items() if pd.isna(value)]

    @property
    def is_blank(self) -> bool:
        return self.position is None and len(self.unknown) == len(self.values)


class RowChoice(Whole[Setup]):
    """A row's number in the table. The page offers the rows by name where it can."""

    def names(self, setup: Setup) -> dict[int, str] | None:
        data = setup.data
        if len(data.rows) > _MAX_LISTED_ROWS or not (data.name_column or data.is_matrix):
            return None
        own = {} if data.is_matrix else {NEW_CASE: NEW_CASE_TITLE}
        return own | dict(zip((data.rows + 1).tolist(), data.names, strict=True))

    def describe(self, value: int, context: Context) -> str:
        return (self.names(context.narrowed(Setup)) or {}).get(value, str(value))


ROW = RowChoice(
    "row",
    "Case",
    "A row, counted from the first below the column names. 0 is the new case.",
    reads=Setup,
    default=lambda setup: int(setup.data.rows[0]) + 1,
    low=lambda setup: 1 if setup.data.is_matrix else NEW_CASE,
    high=lambda setup: len(setup.data.table.frame),
    typed=True,
    owner=THE_ROWS,
    about_a_row=True,
    selects=True,
)


class _Start(Control[str, Setup]):
    def parse(self, texts: Texts, context: Context) -> str:
        start = texts[-1]
        is_a_row = start.isdecimal() and int(start) - 1 in context.narrowed(Setup).data.rows
        if start not in ("", _TYPICAL) and not is_a_row:
            raise ValueError(f"“{_TYPICAL}”, or the number of a row that is in use")
        return start


class _Clicked(Control[Sequence[float], Setup]):
    def parse(self, texts: Texts, context: Context) -> list[float]:
        try:
            return [float(text) for text in texts if text]
        except ValueError:
            raise ValueError("numbers") from None

    def describe(self, value: Sequence[float], context: Context) -> str:
        return ""


START: _Start = _Start(
    "like",
    "The new case starts from",
    "Where its other values come from: a row's number, or “typical”. Without this, they are not known.",
    reads=Setup,
    default="",
    when=lambda setup: bool(setup[START]),
    owner=THE_ROWS,
    place="nowhere",
    about_a_row=True,
)
CLICKED: _Clicked = _Clicked(
    "clicked",
    "Values made by a click",
    "They may lie outside the data, but are no slip, and get no warning.",
    reads=Setup,
    default=(),
    when=lambda setup: bool(setup[CLICKED]),
    place="nowhere",
    private=True,
    about_a_row=True,
)


def _starting_values(setup: Setup) -> Values:
    start = setup[START]
    if start == _TYPICAL:
        return dict(setup.data.encoder.fill)
    return row_case(setup, int(start)).values if start else dict.fromkeys(setup.data.frame, math.nan)


def _value_key(number: int) -> str:
    return f"v{NEW_CASE}_{number}"


def _value_control(setup: Setup, number: int, name: str, start: float | str) -> AnyControl:
    key = _value_key(number)
    data = setup.data
    levels = data.encoder.categories.get(name, [])
    owner = Owner(
        "another table or feature",
        Setup,
        lambda _: [setup.source.digest, str(NEW_CASE), data.feature_columns[number - 1], *levels],
    )
    is_in_force = key in setup.given or (number <= _MAX_SPELT_OUT and not pd.isna(start))
    shared: dict[str, Any] = {"owner": owner, "when": is_in_force, "about_a_row": True, "place": "nowhere"}
    if levels:
        options = {_BLANK: "not known"} | {str(position): level for position, level in enumerate(levels)}
        usual = _BLANK if pd.isna(start) else str(levels.index(str(start)))
        return Choice(key, name, "", default=usual, options=options, **shared)
    step = float(10.0 ** np.floor(np.log10((data.frame[name].std(ddof=0) or 1.0) / 3)))
    return Number(
        key,
        name,
        "",
        reads=Setup,
        default=float(start),
        low=lambda _: rounded(np.floor(data.frame[name].min() / step) * step, 12),
        high=lambda _: rounded((np.floor(data.frame[name].max() / step) + 1) * step, 12),
        allowed=(-1e100, 1e100),
        step=step,
        typed=True,
        may_be_blank=True,
        **shared,
    )


def _value_controls(setup: Setup) -> list[AnyControl]:
    if setup.data.is_matrix:
        return []
    starts = enumerate(_starting_values(setup).items(), 1)
    return [_value_control(setup, number, name, start) for number, (name, start) in starts]


VALUES = Family(
    reads=Setup,
    key="v0_<feature>",
    pattern=r"v0_\d+",
    label="The new case's values",
    make=_value_controls,
    private=True,
)
NEW_CASE_CONTROLS: tuple[Declared, ...] = (START, VALUES, CLICKED)
CASE_CONTROLS: tuple[Declared, ...] = (ROW, *NEW_CASE_CONTROLS)


def row_case(setup: Setup, row: int) -> Case:
    """row: its number in the table."""
    data = setup.data
    position = position_of(data, row)
    values = {} if data.is_matrix else data.frame.iloc[position].astype(object).to_dict()
    return Case(f"Row {data.names[position]}", data.X[[position]], values, position)


def new_case(setup: Setup) -> Case:
    """Encoded as a row of a second file is, so that both get one answer."""
    values: Values = {}
    gap_codes = {setup.data.title(each.column): each.gap_codes for each in setup.data.variables}
    for control in VALUES.members(setup):
        value = setup[control]
        if isinstance(control, Choice):
            value = math.nan if value == _BLANK else control.describe(value, setup)
        elif codes := gap_codes[control.label]:
            value = without_codes(pd.Series([value]), codes).item()
        values[control.label] = value
    return Case(NEW_CASE_TITLE, setup.data.encoder.encode(pd.DataFrame([values])), values)


def case_of(setup: Setup) -> Case:
    return new_case(setup) if setup[ROW] == NEW_CASE else row_case(setup, setup[ROW])


def require_values(case: Case) -> None:
    if case.is_blank:
        raise InputError("Nothing is known of the new case. Fill in “A new case”, or choose a row.")


def new_case_keys(given: Given) -> list[str]:
    """Those that are given. Without them, the new case is blank."""
    return [key for key in given if any(each.claims(key) for each in NEW_CASE_CONTROLS)]


def settings_for_click(plane: Plane, x: float, y: float, position: int | None) -> dict[str, Any]:
    """The settings that select a clicked row, or make the new case of a clicked spot."""
    data = plane.data
    if position is not None:
        return {ROW.key: int(data.rows[position]) + 1}
    if data.is_matrix:
        return {}
    chosen: dict[str, Any] = {ROW.key: NEW_CASE, CLICKED.key: []}
    for number, (name, value) in enumerate(values_at(plane, x, y).items(), 1):
        if levels := data.encoder.categories.get(name):
            chosen[_value_key(number)] = levels.index(value)
            continue
        chosen[_value_key(number)] = value
        if not data.frame[name].min() <= value <= data.frame[name].max():
            chosen[CLICKED.key].append(value)
    return chosen


def values_at(plane: Plane, x: float, y: float, digits: int = _CLICKED_DIGITS) -> dict[str, Any]:
    data = plane.data
    values = data.encoder.decode(plane.cases(np.array([[x, y]]))).iloc[0].to_dict()
    spans = data.frame.max(numeric_only=True) - data.frame.min(numeric_only=True)
    return values | {name: _without_noise(values[name], span, digits) for name, span in spans.items()}


def _without_noise(value: float, span: float, digits: int) -> float:
    """Enough digits to give what hovering showed, also where a feature varies little for its size."""
    further = math.log10(abs(value) / span) if abs(value) > span > 0 else 0
    return rounded(value, min(digits + math.ceil(further), 15))
