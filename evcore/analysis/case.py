"""Choosing one case: a row, a clicked spot, or typed values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evcore._types import Array
from evcore.analysis.plane import Plane, position_of
from evcore.analysis.settings import Choice, Form, Given, Number, encode, rounded
from evcore.data.preparation import Prepared

_MAX_LISTED_ROWS, _MAX_TYPED_FEATURES = 10_000, 40


@dataclass(frozen=True)
class Case:
    """X: (1, p). position: its place among the usable rows, if it is one of them unchanged."""

    title: str
    X: Array
    values: dict[str, float | str]
    position: int | None


def ask_case(form: Form, data: Prepared) -> Case:
    """A row of the data, or a case of the user's own; its values can then be changed."""
    first, own = int(data.rows[0]) + 1, {} if data.is_matrix else {"0": "A case of your own"}
    if (data.name_column or data.is_matrix) and len(data.rows) <= _MAX_LISTED_ROWS:
        options = own | {str(row + 1): name for row, name in zip(data.rows, data.names, strict=True)}
        row = int(
            form.ask(
                Choice(
                    "row",
                    "Case",
                    "Pick a row by its name, or start from a typical case.",
                    str(first),
                    options,
                )
            )
        )
    else:
        help_ = "A row's number, counted from the first below the column names. 0 starts from a typical case."
        row = form.ask(
            Number(
                "row", "Case (row number)", help_, first, 0 if own else 1, len(data.table.frame), typed=True
            )
        )
    position = position_of(data, row) if row else None
    title = "Your case" if position is None else f"Row {data.names[position]}"
    if data.is_matrix:
        return Case(title, data.X[[position or 0]], {}, position)

    encoder = data.encoder
    start = encoder.fill if position is None else data.frame.iloc[position].fillna(encoder.fill).to_dict()
    values = dict(start)
    for number, name in enumerate(start, 1):
        if number <= _MAX_TYPED_FEATURES or f"v{row}_{number}" in form.given:
            values[name] = _ask_value(form, f"v{row}_{number}", name, start[name], data)
    changed = values != start
    X = encoder.encode(pd.DataFrame([values]))
    return Case(title + ", changed" * (changed and row > 0), X, values, None if changed else position)


def _ask_value(form: Form, key: str, name: str, start: float | str, data: Prepared) -> float | str:
    help_ = "Change it to see how the evidence shifts."
    if levels := data.encoder.categories.get(name):
        options = {str(number): level for number, level in enumerate(levels)}
        default = str(levels.index(start)) if start in levels else "0"
        return options[form.ask(Choice(key, name, help_, default, options, private=True, follows_data=True))]
    step = 10.0 ** np.floor(np.log10(float(data.frame[name].std() or 1) / 3)) if len(data.frame) > 1 else 1.0
    return form.ask(
        Number(
            key,
            name,
            help_,
            float(start),
            -1e100,
            1e100,
            float(step),
            typed=True,
            private=True,
            follows_data=True,
        )
    )


def settings_for_click(plane: Plane, x: float, y: float, position: int | None) -> Given:
    """The settings that select a clicked row, or the case at a clicked spot."""
    data = plane.data
    if position is not None:
        return {"row": encode(int(data.rows[position]) + 1)}
    if data.is_matrix:
        return {}
    # A pixel is about a thousandth of an axis: more digits than that would be noise.
    digits = 3 - np.floor(np.log10(np.ptp(plane.extent, axis=1))).astype(int)
    spot = np.array([[round(x, digits[0]), round(y, digits[1])]])
    chosen = {"row": ["0"]}
    for number, (name, value) in enumerate(data.encoder.decode(plane.cases(spot)).iloc[0].items(), 1):
        levels = data.encoder.categories.get(name)
        chosen[f"v0_{number}"] = encode(levels.index(value) if levels else rounded(value, 12))
    return chosen
