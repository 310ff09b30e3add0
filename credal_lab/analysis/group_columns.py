"""The columns that can describe a clustering's groups, and the groups that only repeat one of them."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.answers import uses_classes
from credal_lab.analysis.clustering import best_fits
from credal_lab.inputs.columns import KINDS
from credal_lab.inputs.recipe import categories_of
from evcore._utils.cache import remembered
from evcore._utils.types import Array
from evcore.cluster._trimmed_kmeans import sample_positions
from evcore.data.cells import is_numeric
from evcore.data.prepared import Prepared
from evcore.data.reasons import Reason
from evcore.data.variables import variable_of

MAX_COLUMNS = 200
_SAYS_NOTHING = {
    Reason.EMPTY,
    Reason.CONSTANT,
    Reason.DATE,
    Reason.IDENTIFIER,
    Reason.FREE_TEXT,
    Reason.MASSES,
    Reason.SOURCE,
    Reason.RESULT,
    Reason.BOOKKEEPING,
}
_SITE = re.compile(r"(?<![a-z])(site|centre|center|hospital|clinic|batch|lab|cohort)(?![a-z])", re.IGNORECASE)
_CHECKED_ROWS = 5000
_FEWEST_ROWS = 5
_NEARLY_ALL = 0.95
_MOST_OF = 0.8
_MEASURED_FROM = 12


class Role(Enum):
    FEATURE = "feature"
    SET_ASIDE = "set aside"
    OUTCOME = "outcome"
    UNUSED = "not used"
    # For results from elsewhere.
    UNKNOWN = "may have been used"


@dataclass(frozen=True)
class Column:
    """values: one for each usable row. categories: in their order; none for numbers."""

    title: str
    role: Role
    values: pd.Series
    categories: list[str]
    is_site: bool = False


def set_aside(result: Clustering) -> list[str]:
    """The features that the model ignored."""
    data = result.data
    if data.is_matrix:
        return []
    is_encoded = not result.method.takes_own_columns(result.model)
    features = [name for name, _ in data.encoder.columns] if is_encoded else list(data.frame)
    return list(dict.fromkeys(features[j] for j in getattr(result.model, "ignored_features_", ())))


def columns_of_groups(result: Clustering) -> list[Column]:
    """The features, then the outcome, then the other columns."""
    data = result.data
    aside = set(set_aside(result))
    columns = [
        Column(
            name,
            Role.SET_ASIDE if name in aside else Role.FEATURE,
            data.frame[name],
            data.encoder.kinds[name].categories,
            is_site=bool(_SITE.search(name)),
        )
        for name in list(data.frame)[:MAX_COLUMNS]
    ]
    if data.target:
        is_used = result.fit.is_steered and uses_classes(result.setup)
        classes = pd.Series(np.array([*data.classes, None], dtype=object)[data.codes])
        role = Role.FEATURE if is_used else Role.OUTCOME
        columns.append(Column(data.title(data.target.column), role, classes, list(data.classes)))
    columns += _unused(data, _readings(result))
    return columns if result.method.needs_a_fit else [replace(each, role=Role.UNKNOWN) for each in columns]


def _readings(result: Clustering) -> list[tuple[str, str, Any, Any]]:
    """For each other column that says something: its name, kind, categories and codes for gaps."""
    data = result.data
    taken = {*data.feature_columns, data.name_column, data.counts, data.target and data.target.column}
    others = {key: name for key, name in result.source.columns.items() if name not in taken}
    if not others:
        return []
    columns = result.setup.columns
    reasons = columns.suggestion.reasons
    kinds = columns[KINDS]
    categories = categories_of(columns)
    readings = []
    for key, name in others.items():
        cells = data.table.frame[name]
        if reasons.get(name) not in _SAYS_NOTHING and cells.dtype.kind != "M":
            kind = kinds.get(key, "number") if is_numeric(cells) and name != data.groups else "category"
            kind = "ordered" if kinds.get(key) == "ordered" else kind
            readings.append((name, kind, categories.get(name, {}), columns.gap_codes.get(name, [])))
    return readings[:MAX_COLUMNS]


@remembered
def _unused(data: Prepared, readings: list[tuple[str, str, Any, Any]]) -> list[Column]:
    columns = []
    for name, kind, categories, gap_codes in readings:
        variable = variable_of(data.table, name, kind, categories, gap_codes)
        values = variable.read(data.table.frame[name]).iloc[data.rows].reset_index(drop=True)
        values = values if variable.names else values.where(np.isfinite(values))
        is_site = bool(_SITE.search(name))
        # A subject's rows are too few to be a site's.
        if name != data.groups or values.nunique() <= len(values) / (2 * _FEWEST_ROWS):
            is_site |= name == data.groups
            columns.append(Column(data.title(name), Role.UNUSED, values, variable.categories, is_site))
    return columns


class Only(Enum):
    CATEGORY = auto()
    SITE = auto()
    GAP = auto()
    CODE = auto()


@dataclass(frozen=True)
class MereGroup:
    """A cluster that is only the rows with one value of a column."""

    cluster: int
    only: Only
    column: str
    value: str | float


def mere_groups(result: Clustering) -> list[MereGroup]:
    """One at most for each cluster. To repeat the outcome, or a category that was not used, is a finding."""
    if result.data.is_matrix or len(result.titles) < 2:
        return []
    rows = sample_positions(len(result.data.X), _CHECKED_ROWS)
    clusters = best_fits(result)[rows]
    rows, clusters = rows[clusters >= 0], clusters[clusters >= 0]
    target = result.data.target and result.data.title(result.data.target.column)
    found = [
        each
        for column in columns_of_groups(result)
        if column.is_site or (column.role in (Role.FEATURE, Role.UNKNOWN) and column.title != target)
        for each in _repeats(column, column.values.to_numpy()[rows], clusters)
    ]
    first = {each.cluster: each for each in sorted(found, key=lambda each: each.only.value)}
    return [first[k] for k in sorted(first)]


def _repeats(column: Column, values: Array, clusters: Array) -> list[MereGroup]:
    codes, levels = pd.factorize(values, use_na_sentinel=False)
    totals = np.bincount(codes)
    found = []
    sizes = np.bincount(clusters)
    for k in np.flatnonzero((sizes >= _FEWEST_ROWS) & (_NEARLY_ALL * sizes <= totals.max(initial=0))):
        counts = np.bincount(codes[clusters == k])
        code = counts.argmax()
        only = _kind_of(column, levels[code], levels)
        elsewhere = (totals[code] - counts[code]) / max(len(codes) - sizes[k], 1)
        # A site may fill several groups.
        is_its_own = only is Only.SITE or counts[code] >= _MOST_OF * totals[code]
        if counts[code] >= _NEARLY_ALL * sizes[k] and is_its_own and elsewhere <= 0.5 and len(levels) > 1:
            found.append(MereGroup(int(k), only, column.title, levels[code]))
    return found


def _kind_of(column: Column, value: Any, levels: Array) -> Only:
    if pd.isna(value):
        return Only.GAP
    if column.categories or len(levels) < _MEASURED_FROM:
        return Only.SITE if column.is_site else Only.CATEGORY
    return Only.CODE if value in (np.nanmin(levels), np.nanmax(levels)) else Only.CATEGORY
