"""What each group is: one table as papers print it, with its notes and warnings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.group_columns import (
    MAX_COLUMNS,
    Column,
    MereGroup,
    Only,
    Role,
    columns_of_groups,
    mere_groups,
)
from credal_lab.analysis.privacy import FEWEST_DESCRIBED
from credal_lab.phrases import cell, cut_note, sentences
from credal_lab.wording.description import WITHHELD, category_counts, dash_note, listed_categories
from evcore._utils.progress import keep_alive
from evcore._utils.types import Array

ROLE = "role"
DOUBTFUL = "doubtful rows"
P_VALUE = "p-value"
_MAX_GROUPS = 30
_MAX_WARNINGS = 4
_FEWEST_EXPECTED = 5
_SIMULATIONS = 1999
_MOST_LEVELS_TESTED = 50


@dataclass(frozen=True)
class _Group:
    """lower: the rows that it is described by. upper: those, and all that may belong to it."""

    lower: Array
    upper: Array


def described_rows(result: Clustering) -> Array:
    """The sure ones. Without clear groups none is sure, so then those that best fit one cluster."""
    return result.statuses.sizes == 1 if result.fit.is_chance else result.statuses.is_sure


def _groups(result: Clustering) -> list[_Group]:
    """Each cluster, then the rows that are in no cluster's lower approximation."""
    statuses = result.statuses
    is_placed = described_rows(result)
    possible = statuses.members[:, :_MAX_GROUPS][statuses.codes].T
    return [*(_Group(rows & is_placed, rows) for rows in possible), _Group(~is_placed, ~is_placed)]


def group_table(result: Clustering, with_rows: bool = True) -> pd.DataFrame:
    """A column a group, and a line for each number, category and kind of gap."""
    groups = _groups(result)
    fewest = 1 if with_rows else FEWEST_DESCRIBED
    sizes = [_moving(f"{each.lower.sum():,}", f"{each.upper.sum():,}") for each in groups]
    lines = [("rows", "", *sizes, "")]
    for column in columns_of_groups(result):
        keep_alive()
        described = (_categories if column.categories else _numbers)(column, groups, fewest)
        if column.values.hasnans:
            n_missing = [column.values[each.lower].isna().sum() for each in groups]
            described[f"{column.title}: missing"] = [
                WITHHELD if 0 < n < fewest else f"{n:,}" for n in n_missing
            ]
        p_value = _p_value(column, groups[:-1]) if _is_tested(result, column) else ""
        for number, (label, cells) in enumerate(described.items()):
            lines.append((label, column.role.value, *cells, "" if number else p_value))
    table = pd.DataFrame(lines).set_index(0).rename_axis("column")
    titles = [f"{title} (group)" if title in (ROLE, DOUBTFUL, P_VALUE) else title for title in result.titles]
    table = table.set_axis([ROLE, *titles[:_MAX_GROUPS], DOUBTFUL, P_VALUE], axis=1)
    return table if table[P_VALUE].any() else table.drop(columns=P_VALUE)


def _moving(lower: str, upper: str, figure: str = "") -> str:
    """figure: the part of `lower` that `upper` is to be compared with."""
    return lower if upper in (figure or lower, WITHHELD) else f"{lower} → {upper}"


def _figure(value: float) -> str:
    """With a true minus sign: a spreadsheet takes text that starts with a hyphen for a formula."""
    return cell(value, 4).replace("-", "−")


def _numbers(column: Column, groups: list[_Group], fewest: int) -> dict[str, list[str]]:
    values = column.values.to_numpy(float)
    cells = []
    for group in groups:
        lower, upper = (values[rows & ~np.isnan(values)] for rows in (group.lower, group.upper))
        text = median = WITHHELD
        if len(lower) >= fewest:
            median, *quartiles = map(_figure, np.quantile(lower, [0.5, 0.25, 0.75]))
            text = "{} ({} to {})".format(median, *quartiles)
        moved = _figure(float(np.median(upper))) if len(upper) - len(lower) >= fewest else WITHHELD
        cells.append(_moving(text, moved, median))
    return {f"{column.title}, median (quartiles)": cells}


def _categories(column: Column, groups: list[_Group], fewest: int) -> dict[str, list[str]]:
    listed = listed_categories(column.categories, column.values, fewest)
    by_group = []
    for group in groups:
        parts = (group.lower, group.upper, group.upper & ~group.lower)
        lower, upper, added = (
            category_counts(column.values[rows].dropna(), listed, fewest) for rows in parts
        )
        # The difference between two figures must not tell of a few rows either.
        is_told = fewest == 1 or WITHHELD not in (*lower, *added)
        moved = [_share(each) if is_told else WITHHELD for each in upper]
        by_group.append(
            [_moving(text, share, _share(text)) for text, share in zip(lower, moved, strict=True)]
        )
    return {f"{column.title}: {label}": cells for label, *cells in zip(listed, *by_group, strict=True)}


def _share(count_and_share: str) -> str:
    return count_and_share.rpartition("(")[2].rstrip(")")


def _is_tested(result: Clustering, column: Column) -> bool:
    """A feature that made the groups must differ between them, and one set aside was picked not to."""
    return column.role in (Role.OUTCOME, Role.UNUSED) and result.data.group_codes is None


def _p_value(column: Column, groups: list[_Group]) -> str:
    samples = [known for each in groups if len(known := column.values[each.lower].dropna())]
    n_levels = pd.concat(samples).nunique() if samples else 0
    if len(samples) < 2 or n_levels < 2 or (column.categories and n_levels > _MOST_LEVELS_TESTED):
        return ""
    if column.categories:
        p_value = _independence(
            pd.DataFrame([each.value_counts() for each in samples]).fillna(0).to_numpy(int)
        )
    else:
        p_value = stats.kruskal(*samples).pvalue
    return "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def _independence(counts: Array) -> float:
    """Pearson's test. With small counts its usual law does not hold, so tables are drawn by chance."""
    test = stats.chi2_contingency(counts, correction=False)
    if test.expected_freq.min() >= _FEWEST_EXPECTED:
        return float(test.pvalue)
    drawn = stats.random_table(counts.sum(axis=1), counts.sum(axis=0), seed=0).rvs(_SIMULATIONS)
    by_chance = ((drawn - test.expected_freq) ** 2 / test.expected_freq).sum(axis=(1, 2))
    return float(((by_chance >= test.statistic * (1 - 1e-9)).sum() + 1) / (_SIMULATIONS + 1))


def table_note(result: Clustering, table: pd.DataFrame, with_rows: bool = True) -> str:
    whose = "best fit it" if result.fit.is_chance else "are surely in it"
    has_subjects = result.data.group_codes is not None
    has_untested = has_subjects and table[ROLE].isin([Role.OUTCOME.value, Role.UNUSED.value]).any()
    return sentences(
        f"A group is described by the rows that {whose}, and the other rows are counted apart as doubtful.",
        "Only the features made the groups." if result.method.needs_a_fit else "",
        "After an arrow is the count, median or share once all rows that may be in the group are added.",
        "A p-value is given only for a column that played no part. It is from Kruskal and Wallis's test for "
        "numbers and Pearson's for categories, and does not allow for there being several."
        if P_VALUE in table
        else "",
        "There are no p-values, as rows that are kept together are not independent." if has_untested else "",
        dash_note(with_rows) if table.map(lambda text: text.startswith(WITHHELD)).any(axis=None) else "",
        cut_note(_MAX_GROUPS, len(result.titles), "groups"),
        cut_note(MAX_COLUMNS, result.data.frame.shape[1], "features"),
    )


def _warning(result: Clustering, group: MereGroup) -> str:
    have = f"lack {group.column}" if group.only is Only.GAP else f"have {group.column} = {cell(group.value)}"
    fact = f"Nearly all rows of “{result.titles[group.cluster]}”, unlike most in the other groups, {have}."
    return {
        Only.CATEGORY: f"{fact} So the group adds little to that column.",
        Only.SITE: f"{fact} So the group may only show how that site measures, or whom it takes in.",
        Only.GAP: f"{fact} So the group may only show what was recorded.",
        Only.CODE: f"{fact} If that is a code for a gap, mark it as one on the Data page.",
    }[group.only]


def mere_group_warnings(result: Clustering) -> list[str]:
    found = mere_groups(result)
    warnings = [_warning(result, each) for each in found[:_MAX_WARNINGS]]
    n_more = len(found) - len(warnings)
    return warnings + [f"The like holds for {n_more:,} more of the groups."] * (n_more > 0)
