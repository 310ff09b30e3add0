"""Choosing one case: a row, a clicked spot, or typed values."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from credal_lab.analysis.plane import Plane, position_of
from credal_lab.inputs.setup import THE_ROWS, Setup
from credal_lab.settings.common import rounded
from credal_lab.settings.context import AnyControl, Context, Declared, Family
from credal_lab.settings.controls import Choice, Number, Whole
from credal_lab.settings.owners import Owner
from evcore._utils.types import Array
from evcore.data.prepared import Prepared

_MAX_LISTED_ROWS = 10_000
_MAX_TYPED_FEATURES = 40
_OWN_CASE = 0
_VALUE_KEY = r"v(\d{1,9})_(\d+)"
_BLANK = "unknown"
_HOW_TO_LEAVE_BLANK = " To leave it empty, keep rows with a gap as unknown, on the Data page."
_VALUE_HELP = "Change it to see how the evidence shifts."


@dataclass(frozen=True)
class Case:
    """X: (1, p). values: none for a matrix's row.

    position: its place among the usable rows, if it is one of them unchanged. origin: that of the
    row that it was made from, changed or not.
    """

    title: str
    X: Array
    values: dict[str, float | str]
    position: int | None
    origin: int | None


class RowChoice(Whole[Setup]):
    """A row's number in the table. The page offers the rows by name where it can."""

    def names(self, setup: Setup) -> dict[int, str] | None:
        data = setup.data
        if len(data.rows) > _MAX_LISTED_ROWS or not (data.name_column or data.is_matrix):
            return None
        own = {} if data.is_matrix else {_OWN_CASE: "A case of your own"}
        return own | dict(zip((data.rows + 1).tolist(), data.names, strict=True))

    def describe(self, value: int, context: Context) -> str:
        return (self.names(context.narrowed(Setup)) or {}).get(value, str(value))


ROW = RowChoice(
    "row",
    "Case",
    "A row, counted from the first below the column names. 0 starts from a typical case.",
    reads=Setup,
    default=lambda setup: int(setup.data.rows[0]) + 1,
    low=lambda setup: 1 if setup.data.is_matrix else _OWN_CASE,
    high=lambda setup: len(setup.data.table.frame),
    typed=True,
    owner=THE_ROWS,
    about_a_row=True,
    selects=True,
)


def _starting_values(data: Prepared, row: int) -> dict[str, float | str]:
    fill = data.encoder.fill
    if row - 1 not in data.rows:
        return fill
    values = data.frame.iloc[position_of(data, row)].astype(object)
    return values.fillna(math.nan if data.gaps == "unknown" else fill).to_dict()


def _value_control(setup: Setup, row: int, number: int, name: str, start: float | str) -> AnyControl:
    key = f"v{row}_{number}"
    levels = setup.data.encoder.categories.get(name, [])
    owner = Owner(
        "another table or feature",
        Setup,
        lambda _: [setup.source.digest, str(row), setup.data.feature_columns[number - 1], *levels],
    )
    is_typed = row == setup[ROW] and (number <= _MAX_TYPED_FEATURES or key in setup.given)
    shared: dict[str, Any] = {"owner": owner, "when": is_typed, "about_a_row": True}
    may_be_blank = setup.data.gaps == "unknown"
    if levels:
        options = {str(position): level for position, level in enumerate(levels)}
        options |= {_BLANK: "(not known)"} if may_be_blank else {}
        usual = _BLANK if pd.isna(start) else str(levels.index(str(start)))
        return Choice(key, name, _VALUE_HELP, default=usual, options=options, **shared)
    spread = setup.data.frame[name].std(ddof=0) or 1.0
    step = float(10.0 ** np.floor(np.log10(spread / 3)))
    help_ = _VALUE_HELP + (" Empty it if it is not known." if may_be_blank else _HOW_TO_LEAVE_BLANK)
    return Number(
        key,
        name,
        help_,
        reads=Setup,
        default=float(start),
        low=lambda _: rounded(np.floor(setup.data.frame[name].min() / step) * step, 12),
        high=lambda _: rounded((np.floor(setup.data.frame[name].max() / step) + 1) * step, 12),
        allowed=(-1e100, 1e100),
        step=step,
        typed=True,
        may_be_blank=may_be_blank,
        **shared,
    )


def _value_controls(setup: Setup, row: int) -> list[AnyControl]:
    values = _starting_values(setup.data, row).items()
    return [_value_control(setup, row, number, name, start) for number, (name, start) in enumerate(values, 1)]


def _all_value_controls(setup: Setup) -> list[AnyControl]:
    """Those of the chosen row, and of any other that has been changed."""
    if setup.data.is_matrix:
        return []
    changed = {int(found[1]) for key in setup.given if (found := re.fullmatch(_VALUE_KEY, key))}
    return [control for row in sorted({setup[ROW], *changed}) for control in _value_controls(setup, row)]


VALUES = Family(
    reads=Setup,
    key="v<row>_<feature>",
    pattern=_VALUE_KEY,
    label="A case's typed values",
    make=_all_value_controls,
    private=True,
)
CASE_CONTROLS: tuple[Declared, ...] = (ROW, VALUES)


def case_of(setup: Setup) -> Case:
    """The chosen row, or a case of the user's own, with any values that they have changed."""
    data = setup.data
    row = setup[ROW]
    position = None if row == _OWN_CASE else position_of(data, row)
    title = "Your case" if position is None else f"Row {data.names[position]}"
    if data.is_matrix:
        return Case(title, data.X[[position or 0]], {}, position, position)

    start = _starting_values(data, row)
    values = dict(start)
    for control in setup.in_force([VALUES]):
        value = setup[control]
        if isinstance(control, Choice):
            value = math.nan if value == _BLANK else control.describe(value, setup)
        values[control.label] = value
    X = data.encoder.encode(pd.DataFrame([values]))
    if position is not None and not pd.Series(values, dtype=object).equals(pd.Series(start, dtype=object)):
        return Case(f"{title}, changed", X, values, None, position)
    return Case(title, X, values, position, position)


def typed_keys(setup: Setup) -> list[str]:
    """The keys of the values that have been typed for the chosen case."""
    return [control.key for control in setup.in_force([VALUES]) if setup.is_set(control)]


def settings_for_click(plane: Plane, x: float, y: float, position: int | None) -> dict[str, Any]:
    """The settings that select a clicked row, or the case at a clicked spot."""
    data = plane.data
    if position is not None:
        return {ROW.key: int(data.rows[position]) + 1}
    if data.is_matrix:
        return {}
    # Enough digits to give the value that hovering showed, without a tail of noise.
    x_digits, y_digits = 5 - np.floor(np.log10(np.ptp(plane.extent, axis=1))).astype(int)
    spot = np.array([[round(x, x_digits), round(y, y_digits)]])
    chosen: dict[str, Any] = {ROW.key: _OWN_CASE}
    values = data.encoder.decode(plane.cases(spot)).iloc[0]
    for number, (name, value) in enumerate(values.items(), 1):
        levels = data.encoder.categories.get(name)
        chosen[f"v{_OWN_CASE}_{number}"] = levels.index(value) if levels else rounded(value, 12)
    return chosen
