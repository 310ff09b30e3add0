"""Who was studied: the rows of each class, and their features."""

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Analysis
from credal_lab.analysis.privacy import FEWEST_DESCRIBED
from credal_lab.export.reporters.base import Part, tabled
from credal_lab.phrases import cell, number, sentences
from evcore._utils.numerals import percent
from evcore._utils.types import Array

_NO_CLASS = "no class recorded"
_MAX_LEVELS = 6


def _classes_left_out(result: Analysis) -> pd.Series:
    data = result.data
    rows = data.left_out.index
    if data.target is None:
        return pd.Series(_NO_CLASS, rows)
    names = data.target.read(data.table.frame[data.target.column]).iloc[rows]
    return names.replace(dict(zip(data.classes, result.titles, strict=True))).fillna(_NO_CLASS)


def sizes(result: Analysis) -> pd.DataFrame:
    """For each class: the rows in the table, left out, analysed, and analysed in spite of a gap."""
    data = result.data
    classes = pd.Series(np.array([*result.titles, _NO_CLASS], dtype=object)[data.codes])
    counts = {
        "left out": _classes_left_out(result).value_counts(),
        "analysed": classes.value_counts(),
        "of which with a gap": classes[data.frame.isna().any(axis=1)].value_counts(),
    }
    table = pd.DataFrame(counts)
    table = table.reindex(list(dict.fromkeys([*result.titles, *table.index]))).fillna(0).astype(int)
    table.insert(0, "in the table", table["left out"] + table["analysed"])
    return pd.concat([table, table.sum().to_frame("all").T]).rename_axis("class")


def described(frame: pd.DataFrame, groups: dict[str, Array], with_rows: bool) -> Part:
    """A line for each number or category, and a column for each group of rows."""
    fewest = 1 if with_rows else FEWEST_DESCRIBED
    lines = {}
    for name, column in frame.items():
        values = [column[rows].dropna() for rows in groups.values()]
        if column.dtype.kind == "f" and column.nunique() != 2:
            lines[name] = [_mean(each, column.std()) if len(each) >= fewest else "–" for each in values]
        else:
            counts = column.value_counts()
            for level in counts.index[counts >= fewest][:_MAX_LEVELS]:
                lines[f"{name}: {cell(level)}"] = [_share(each == level, fewest) for each in values]
        if column.hasnans:
            lines[f"{name}: missing"] = [f"{column[rows].isna().sum():,}" for rows in groups.values()]
    heads = [f"{title} (n\u00a0=\u00a0{rows.sum():,})" for title, rows in groups.items()]
    table = pd.DataFrame.from_dict(lines, "index", columns=heads).rename_axis("feature")
    has_categories = any(column.dtype.kind != "f" or column.nunique() == 2 for _, column in frame.items())
    note = sentences(
        "Numbers are given as mean ± standard deviation.",
        "The commonest categories are given as a count and a share." if has_categories else "",
        "A dash stands for "
        f"{'no value' if with_rows else f'a figure that would tell of under {fewest} rows'}."
        if (table == "–").any(axis=None)
        else "",
    )
    return tabled(table, note=note)


def _mean(values: pd.Series, spread: float) -> str:
    """To the third digit of the feature's spread, so that a line's numbers can be compared."""
    decimals = max(0, 2 - int(np.floor(np.log10(spread)))) if spread > 0 else 0
    figures = [values.mean()] if len(values) == 1 else [values.mean(), values.std()]
    is_ordinary = 1e-6 < spread < 1e12
    return " ± ".join(f"{each:,.{decimals}f}" if is_ordinary else number(each) for each in figures)


def _share(matches: pd.Series, fewest: int) -> str:
    """A few rows that do not match would be given away too."""
    if matches.empty or any(0 < count < fewest for count in (matches.sum(), (~matches).sum())):
        return "–"
    return f"{matches.sum():,} ({percent(matches.mean())})"
