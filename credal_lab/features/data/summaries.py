"""What one column holds, small enough for a line of the list."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from credal_lab.charts.style import IGNORANCE, PALETTE, colour
from credal_lab.inputs.source import Source
from credal_lab.phrases import clock_text, first_few, number
from evcore._utils.cache import digest, remembered
from evcore._utils.types import Array
from evcore.data.cells import as_text, without_codes
from evcore.data.gap_codes import likely_gap_codes
from evcore.data.kind_guesses import MAX_CATEGORIES
from evcore.data.kinds import CATEGORICAL, KINDS, Number, Scaling, floor_of, is_wild, logarithms
from evcore.data.profiles import Profile
from evcore.data.table import Table
from evcore.data.variables import Variable, class_variable, variable_of

_N_BINS = 20
_DIGITS = np.array(list("0123456789abcdefghijklmnopqrstuvwxyz"))
_N_EXAMPLES = 4
_LONGEST_EXAMPLE = 40
_LARGEST = 1e100


class Colouring:
    """A bar has a layer for each class, and then one for any rows without. codes: each row's class, or −1."""

    def __init__(self, classes: Sequence[str], codes: Array) -> None:
        self.legend = [(name, colour(k)) for k, name in enumerate(classes)]
        if (codes < 0).any():
            self.legend.append(("no class", IGNORANCE))
        self._layers = np.where(codes < 0, len(classes), codes)
        self.digest = digest(self._layers)

    def bars(self, bins: Array, n_bins: int, is_known: Array) -> list[str]:
        """`bins` are those of the rows whose value is known."""
        cells = self._layers[is_known] * n_bins + bins
        counts = np.bincount(cells, minlength=len(self.legend) * n_bins).reshape(-1, n_bins)
        # Rounding up keeps a single row in sight.
        heights = np.ceil((len(_DIGITS) - 1) * counts / max(counts.sum(axis=0).max(), 1)).astype(int)
        return ["".join(line) for line in _DIGITS[heights].tolist()]


@dataclass(frozen=True)
class Reading:
    """How to read a column. kind: one of KINDS; or "class", for classes in their order."""

    column: str
    kind: str
    categories: Mapping[str, str]
    gap_codes: Sequence[str]
    cuts: Sequence[float] = ()

    @property
    def digest(self) -> str:
        return repr(self)

    def variable(self, table: Table) -> Variable:
        if self.kind == "class":
            return class_variable(table, self.column, self.categories, self.gap_codes, self.cuts)
        return variable_of(table, self.column, self.kind, self.categories, self.gap_codes)


@dataclass(frozen=True)
class Summary:
    """barred: the roles and kinds that the column cannot have, each with the reason.

    bars: for each layer, a digit to base 36 for the height of each bar; none if there is nothing to draw.
    ends: the labels under the first and last bar. examples: the same in words.
    categories: each cell, its name and its number of rows, in order.
    """

    n_gaps: int
    barred: Mapping[str, str]
    likely_codes: Sequence[float]
    examples: str = ""
    bars: Sequence[str] = ()
    ends: Sequence[str] = ()
    categories: Sequence[tuple[str, str, int]] = ()


@remembered
def colouring_by(source: Source, reading: Reading | None) -> Colouring:
    """By the classes, unless they are too many to tell apart by colour."""
    frame = source.table.frame
    if reading and (reading.cuts or frame[reading.column].nunique() <= MAX_CATEGORIES):
        variable = reading.variable(source.table)
        values = variable.read(frame[reading.column])
        names = variable.limited_to(values).categories
        if 0 < len(names) <= len(PALETTE):
            return Colouring(names, pd.Index(names).get_indexer(values))
    return Colouring([], np.full(len(frame), -1))


@remembered
def summary_of(source: Source, reading: Reading, colouring: Colouring) -> Summary:
    profile = Profile.of(without_codes(source.table.frame[reading.column], reading.gap_codes))
    likely_codes = likely_gap_codes(profile.column)
    summary = Summary(len(profile.column) - profile.n_known, _barred(profile), likely_codes)
    if not profile.n_values:
        return summary
    is_few = bool(reading.cuts) or profile.n_values <= MAX_CATEGORIES
    if reading.kind in (*CATEGORICAL, "class") and is_few and "feature" not in summary.barred:
        return _with_categories(summary, profile, reading.variable(source.table), colouring)
    if "number" in summary.barred:
        first = as_text(profile.column.dropna().head(_N_EXAMPLES)).str.slice(0, _LONGEST_EXAMPLE)
        return replace(summary, examples=", ".join([*first, "…"]))
    values = pd.to_numeric(profile.column).to_numpy(float, na_value=np.nan)
    is_known = np.isfinite(values)
    known = values[is_known]
    declared = source.table.declared.get(reading.column)
    worded = clock_text if declared and declared.is_time_of_day else number
    ends = [worded(known.min()), worded(known.max())]
    bars = colouring.bars(*_binned(_positions(known, reading.kind)), is_known)
    examples = f"From {ends[0]} to {ends[1]}, with a median of {worded(float(np.median(known)))}"
    return replace(summary, examples=examples, bars=bars, ends=ends)


def _positions(known: Array, kind: str) -> Array:
    """Where a picture draws them, so that a wild value does not flatten the rest."""
    positions = logarithms(known, floor_of(known)) if kind == "log" else known
    if not is_wild(positions).any():
        return positions
    return Number(pd.Series(positions), (), Scaling(scale=True, robust=True, fills=False)).to_axis(positions)


def _barred(profile: Profile) -> dict[str, str]:
    barred: dict[str, str] = {}
    numbers = profile.values
    if not profile.is_numeric:
        numbers = pd.to_numeric(pd.Series(profile.values, dtype=object), errors="coerce").to_numpy(float)
    if not (np.abs(numbers) <= _LARGEST).all():
        barred |= dict.fromkeys(("number", "log"), "Only ordinary numbers can be that.")
    elif (numbers < 0).any():
        barred["log"] = "A negative number has no logarithm."
    if profile.n_values > MAX_CATEGORIES:
        barred |= dict.fromkeys(CATEGORICAL, f"A feature can have {MAX_CATEGORIES} categories.")
    if not profile.n_values or profile.column.dtype.kind == "M" or barred.keys() >= KINDS.keys():
        barred["feature"] = "A feature holds numbers, or text with a few values."
    if not 2 <= profile.n_values <= MAX_CATEGORIES:
        barred["split"] = "A split has two values, or a few."
    if not profile.is_whole or "log" in barred:
        barred["counts"] = "A count is a whole number, 0 or more."
    return barred


def _with_categories(summary: Summary, profile: Profile, variable: Variable, colouring: Colouring) -> Summary:
    unnamed = replace(variable, names={text: text for text in variable.names})
    of_cell = pd.Index(list(variable.names)).get_indexer(unnamed.read(profile.column))
    is_known = of_cell >= 0
    names = variable.categories
    of_category = np.array([names.index(name) for name in variable.names.values()])[of_cell[is_known]]
    sizes = np.bincount(of_category, minlength=len(names))
    counts = np.bincount(of_cell[is_known], minlength=len(variable.names)).tolist()
    return replace(
        summary,
        examples=first_few([f"{name}: {size:,}" for name, size in zip(names, sizes, strict=True)], 12),
        bars=colouring.bars(of_category, len(names), is_known),
        ends=list(dict.fromkeys([names[0], names[-1]])),
        categories=[(*named, count) for named, count in zip(variable.names.items(), counts, strict=True)],
    )


def _binned(positions: Array) -> tuple[Array, int]:
    """Each bin holds equally many of the steps that the values were rounded to, so that no comb appears."""
    distinct = np.unique(positions)
    if len(distinct) == 1:
        return np.zeros(len(positions), dtype=int), 1
    span = distinct[-1] - distinct[0]
    step = max(np.diff(distinct).min(), span * 1e-6)
    width = step * np.ceil((span / step + 1) / _N_BINS - 1e-6)
    bins = ((positions - distinct[0] + step / 2) / width).astype(int)
    return bins, int(bins.max()) + 1
