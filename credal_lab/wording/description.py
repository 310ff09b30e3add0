"""Groups of rows side by side, as papers print them: for the report on a classifier."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from credal_lab.analysis.privacy import FEWEST_DESCRIBED
from credal_lab.wording.averages import average_and_spread, measure_name
from evcore._utils.numerals import percent
from evcore._utils.types import Array
from evcore.data.prepared import Prepared

WITHHELD = "–"
_MAX_CATEGORIES = 8
MAX_FEATURES = 200


def describe_groups(data: Prepared, groups: Mapping[str, Array], with_rows: bool = True) -> pd.DataFrame:
    """A line for each number, each category and each feature's gaps, and a column for each group of rows."""
    fewest = 1 if with_rows else FEWEST_DESCRIBED
    lines = {}
    for name, column in data.frame.iloc[:, :MAX_FEATURES].items():
        kind = data.encoder.kinds[name]
        known = [column[rows].dropna() for rows in groups.values()]
        if kind.categories:
            listed = listed_categories(kind.categories, column, fewest)
            by_group = [category_counts(each, listed, fewest) for each in known]
            for label, *cells in zip(listed, *by_group, strict=True):
                lines[f"{name}: {label}"] = cells
        else:
            described = [
                average_and_spread(kind, each) if len(each) >= fewest else WITHHELD for each in known
            ]
            lines[f"{name}, {measure_name(kind)}"] = described
        if column.hasnans:
            n_missing = [column[rows].isna().sum() for rows in groups.values()]
            lines[f"{name}: missing"] = [WITHHELD if 0 < n < fewest else f"{n:,}" for n in n_missing]
    return pd.DataFrame.from_dict(lines, "index", columns=list(groups)).rename_axis("feature")


def dash_note(with_rows: bool) -> str:
    if with_rows:
        return "A dash stands for no value."
    return (
        f"A dash hides a figure of under {FEWEST_DESCRIBED} rows, or a larger one that would give such a "
        "figure away."
    )


def listed_categories(categories: Sequence[str], column: pd.Series, fewest: int) -> dict[str, list[str]]:
    """The commonest categories, in their own order, and then all the others as one."""
    counts = column.value_counts()
    common = counts.index[counts >= fewest][:_MAX_CATEGORIES]
    listed = {name: [name] for name in categories if name in common}
    others = counts.index.difference(common).tolist()
    return listed | ({"(all others)": others} if others else {})


def category_counts(values: pd.Series, listed: Mapping[str, list[str]], fewest: int) -> list[str]:
    """Small counts are withheld, and with them the next smallest, until subtraction gives none away."""
    counts = np.array([values.isin(members).sum() for members in listed.values()])
    is_withheld = (counts < fewest) & (counts > 0) | (len(values) < fewest)
    for smallest in np.argsort(counts, kind="stable"):
        if 0 < counts[is_withheld].sum() < fewest and counts[smallest]:
            is_withheld[smallest] = True
    return [
        WITHHELD if withheld else f"{count:,} ({percent(count / len(values))})"
        for count, withheld in zip(counts, is_withheld, strict=True)
    ]
