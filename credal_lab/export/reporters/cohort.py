"""Who was studied: the rows of each class, and their features."""

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Analysis
from credal_lab.export.reporters.base import Part, tabled
from credal_lab.phrases import sentences
from credal_lab.wording.description import WITHHELD, dash_note, describe_groups
from evcore._utils.types import Array
from evcore.data.prepared import Prepared

_MAX_LINES = 120
_NO_CLASS = "no class recorded"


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


def described(data: Prepared, groups: dict[str, Array], with_rows: bool) -> Part:
    heads = {f"{title} (n\u00a0=\u00a0{rows.sum():,})": rows for title, rows in groups.items()}
    table = describe_groups(data, heads, with_rows)
    note = sentences(
        "A category has its count, and its share of the known values." if data.encoder.categories else "",
        dash_note(with_rows) if (table == WITHHELD).any(axis=None) else "",
    )
    return tabled(table, note=note, most_lines=_MAX_LINES)
