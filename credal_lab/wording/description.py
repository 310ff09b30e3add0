"""Groups of rows side by side, as papers print them: for profiles on the page and for reports."""

from collections.abc import Mapping

import pandas as pd

from credal_lab.analysis.privacy import FEWEST_DESCRIBED
from evcore._utils.numerals import percent
from evcore._utils.types import Array
from evcore.data.kinds import Kind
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
            for label, members in _listed(kind, column, fewest).items():
                lines[f"{name}: {label}"] = [_count(each.isin(members), fewest) for each in known]
        else:
            described = [kind.describe(each) if len(each) >= fewest else WITHHELD for each in known]
            lines[f"{name}, {kind.measure}"] = described
        if column.hasnans:
            lines[f"{name}: missing"] = [f"{column[rows].isna().sum():,}" for rows in groups.values()]
    return pd.DataFrame.from_dict(lines, "index", columns=list(groups)).rename_axis("feature")


def _listed(kind: Kind, column: pd.Series, fewest: int) -> dict[str, list[str]]:
    """The commonest categories, in their own order, and then all the others as one."""
    counts = column.value_counts()
    common = counts.index[counts >= fewest][:_MAX_CATEGORIES]
    listed = {name: [name] for name in kind.categories if name in common}
    others = counts.index.difference(common).tolist()
    return listed | ({"(all others)": others} if others else {})


def _count(matches: pd.Series, fewest: int) -> str:
    """A few rows that do not match would be given away too."""
    if matches.empty or any(0 < count < fewest for count in (matches.sum(), (~matches).sum())):
        return WITHHELD
    return f"{matches.sum():,} ({percent(matches.mean())})"
