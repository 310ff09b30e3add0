"""Further tables with the outcome, read as the training rows were."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from evcore._utils.cache import digest
from evcore._utils.groups import group_numbers
from evcore._utils.types import Array
from evcore.data.findings import Finding
from evcore.data.prepared import Prepared
from evcore.data.rows import finite_frame, row_counts
from evcore.data.table import Table
from evcore.errors import InputError
from evcore.evaluation.folds import require_few_sites, site_names

Tables: TypeAlias = Table | pd.DataFrame | Mapping[str, Table | pd.DataFrame]


def by_name(tables: Tables) -> dict[str, Table | pd.DataFrame]:
    if not isinstance(tables, Mapping):
        return {"the other table": tables}
    if not tables:
        raise InputError("There is no table to test on. Give one or more, or leave `on` out.", "on")
    return {str(name): table for name, table in tables.items()}


@dataclass(frozen=True, eq=False)
class OtherData:
    """Their rows that have a class which the model knows, one table after another.

    frame: the features, with categories as they were written. subjects: each row's value in the column of
    groups, where its table has that. index: the rows' own labels. findings: by table, from reading it.
    by: the column that told the sites, if it was not each table.
    """

    frame: pd.DataFrame
    codes: Array
    sites: Array
    subjects: pd.Series
    index: pd.Index
    findings: Mapping[str, tuple[Finding, ...]]
    by: str | None
    digest: str

    @property
    def units(self) -> Array | None:
        """Numbers the rows that count as one in an interval. A subject that is a whole site does not."""
        if self.subjects.nunique() <= len(pd.unique(self.sites)):
            return None
        subjects = self.subjects.astype("str")
        return group_numbers(subjects + "@" + pd.Series(self.sites, dtype="str"))


def _tested_rows(name: str, cases: Prepared, counts: str | None) -> Array:
    rows = np.flatnonzero(cases.codes >= 0)
    if counts in cases.table.frame:
        rows = np.repeat(rows, row_counts(cases.table.frame[counts])[cases.rows[rows]])
    if not len(rows):
        known = ", ".join(f"“{each}”" for each in cases.classes[:5])
        raise InputError(
            f"No row of “{name}” has a class that the model knows ({known}). Write its classes as in the "
            "first table.",
            "on",
        )
    return rows


def _cases(name: str, data: Prepared, table: Table | pd.DataFrame, by: str | None) -> Prepared:
    try:
        cases = data.new_cases(table, with_classes=True)
    except InputError as error:
        raise InputError(f"The model cannot be tested on “{name}”. {error}", "on") from error
    if by is not None and by not in cases.table.frame:
        raise InputError(f"“{name}” has no column “{by}” to tell its sites by. Choose another.", "by")
    return cases


def other_data(data: Prepared, tables: Mapping[str, Table | pd.DataFrame], by: str | None) -> OtherData:
    """Each table is a site, unless the column `by` tells them."""
    prepared = {name: _cases(name, data, table, by) for name, table in tables.items()}
    frames, codes, sites, subjects, labels = [], [], [], [], []
    for name, cases in prepared.items():
        rows = _tested_rows(name, cases, data.counts)
        cells = cases.table.frame.iloc[cases.rows[rows]]
        features = {data.title(each.column): each.read(cells[each.column]) for each in data.variables}
        frames.append(finite_frame(features)[0])
        codes.append(cases.codes[rows])
        sites.append(np.full(len(rows), name, dtype=object) if by is None else site_names(data, cells[by]))
        subjects.append(cells.get(data.groups, pd.Series(None, cells.index, object)))
        labels.append(pd.Series(0, cases.index[rows]))
    return OtherData(
        pd.concat(frames, ignore_index=True),
        np.concatenate(codes),
        require_few_sites(np.concatenate(sites)),
        pd.concat(subjects, ignore_index=True),
        (pd.concat(labels, keys=list(tables)) if len(tables) > 1 else labels[0]).index,
        {name: cases.findings for name, cases in prepared.items()},
        by,
        digest(prepared, by),
    )
