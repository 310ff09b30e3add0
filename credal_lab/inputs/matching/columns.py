"""Which columns of a file hold the results, and in what form."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from evcore.belief.masses import ROUNDED_TOTAL
from evcore.data.cells import as_text, is_numeric, is_whole
from evcore.data.mass_columns import mass_columns
from evcore.data.soft_labels import MAX_CLASSES

SAMPLE_ROWS = 200
# A slip in a few rows must not hide a source: reading it then names the row.
NEARLY_ALL = 0.9
_MOST_OFFERED = 12
PREDICTED = re.compile(r"pred|hat|cluster|decision|fitted|assign", re.IGNORECASE)
CHANCE = re.compile(r"pro?b|risk|score|pred|hat|fitted|chance|%|^p($|[\W_])", re.IGNORECASE)
TRUTH = re.compile(
    r"(y_?|ground[ _.]?)?(true|truth|actual|obs(erved)?|gold)([ _.]?(class|label))?|y|y_?test", re.IGNORECASE
)
RECORDED = re.compile(f"{TRUTH.pattern}|test|fold|split", re.IGNORECASE)


@dataclass(frozen=True)
class ResultColumns:
    """kind: a "risk" is the probability of one class of two. full_scale: 1, or 100 for percentages.

    members: the columns' names without that of their source, in a file that may hold several.
    """

    kind: Literal["masses", "probabilities", "risk", "labels"]
    names: tuple[str, ...]
    full_scale: int = 1
    members: tuple[str, ...] = ()

    @property
    def digest(self) -> str:
        return repr(self)


def result_columns(
    results: pd.DataFrame, classes: Sequence[str] | None, table_columns: Sequence[str]
) -> list[ResultColumns]:
    """The ways to read them, the likeliest first. classes: the table's, unless the results are clusters."""
    if masses := mass_columns(results):
        return [ResultColumns("masses", tuple(masses))]
    # A file may repeat the table's features and class beside its results.
    new = [name for name in results if name not in table_columns and not RECORDED.fullmatch(name)]
    results = results[new or list(results)]
    runs = sorted(
        runs_that_add_up(results),
        key=lambda run: (
            all(is_whole(results[name]) for name in run.names) and run.full_scale == 1,
            len(run.names) != len(classes or run.names),
            -len(run.names),
        ),
    )
    found: list[ResultColumns] = []
    taken: set[str] = set()
    for run in runs:
        if taken.isdisjoint(run.names):
            found.append(run)
            taken.update(run.names)
    singles = [results[name] for name in results if name not in taken]
    risks = [risk for column in singles if classes and (risk := as_risk(column, classes))]
    risks.sort(key=lambda risk: not CHANCE.search(risk.names[0]))
    taken.update(risk.names[0] for risk in risks)
    labels = [column.name for column in singles if column.name not in taken and could_be_labels(column)]
    labels.sort(key=lambda name: not PREDICTED.search(name))
    # A column of numbers that nothing calls a risk may be any measurement.
    n_named = sum(bool(CHANCE.search(risk.names[0])) for risk in risks)
    as_labels = [ResultColumns("labels", (name,)) for name in labels]
    n_predicted = sum(bool(PREDICTED.search(name)) for name in labels)
    ranked = [*risks[:n_named], *as_labels[:n_predicted], *risks[n_named:], *as_labels[n_predicted:]]
    return [*found, *ranked][:_MOST_OFFERED]


def runs_that_add_up(results: pd.DataFrame) -> Iterator[ResultColumns]:
    """Neighbouring columns whose total is 1, or 100, in nearly every row."""
    numbers = results.select_dtypes("number").dropna(how="all").head(SAMPLE_ROWS)
    values = numbers.to_numpy(float, na_value=0.0)
    for full_scale in (1, 100) if numbers.size else ():
        is_share = ((values >= 0) & (values <= full_scale)).mean(axis=0) >= NEARLY_ALL
        shares = values[:, is_share].clip(-full_scale, 2 * full_scale) / full_scale
        names = list(numbers.columns[is_share])
        for start in range(len(names)):
            totals = shares[:, start : start + MAX_CLASSES].cumsum(axis=1)
            adds_up = (np.abs(totals - 1) <= ROUNDED_TOTAL).mean(axis=0) >= NEARLY_ALL
            for count in np.flatnonzero(adds_up[1:]) + 2:
                yield ResultColumns("probabilities", tuple(names[start : start + count]), full_scale)


def as_risk(column: pd.Series, classes: Sequence[str]) -> ResultColumns | None:
    if len(classes) != 2 or not is_numeric(column) or not column.dropna().between(0, 100).all():
        return None
    if not column.count() or (is_whole(column) and column.nunique() <= 2):
        return None
    if column.max() <= 1:
        return ResultColumns("risk", (str(column.name),))
    # Scores of up to 10 are hardly percentages, and whole numbers need a name that says so.
    is_percent = column.max() > 10 and (not is_whole(column) or CHANCE.search(str(column.name)))
    return ResultColumns("risk", (str(column.name),), 100) if is_percent else None


def could_be_labels(column: pd.Series) -> bool:
    if column.dtype.kind == "M" or (is_numeric(column) and not is_whole(column)):
        return False
    n_labels = as_text(column).nunique()
    return 0 < n_labels <= MAX_CLASSES and (n_labels < column.count() or n_labels <= 3)
