"""Masses that were computed elsewhere, matched to the rows of a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from credal_lab.inputs.setup import Setup
from credal_lab.inputs.source import Source
from evcore._utils.cache import remembered
from evcore._utils.types import Array
from evcore.belief.masses import ROUNDED_TOTAL, Masses
from evcore.data.preparation import Prepared
from evcore.data.roles import as_text, is_numeric, is_whole
from evcore.data.soft_labels import read_labels
from evcore.errors import InputError


@dataclass(frozen=True)
class ExternalMasses:
    """keywords: those of `read_labels`. name_column: the one by which its rows are matched, if any."""

    source: Source
    keywords: dict[str, Any]
    name_column: str | None
    masses: Masses


def source_of_masses(setup: Setup) -> Source | None:
    """A second file; or else the table itself, if it has columns of masses."""
    if setup.dataset.external or setup.data.is_matrix:
        return setup.dataset.external
    return setup.source if setup.source.suggestion.mass_columns else None


@remembered
def read_external(source: Source, data: Prepared) -> ExternalMasses:
    frame = source.table.frame
    name_column = _name_column(frame, data)
    keywords = _keywords(source, name_column)
    masses = read_labels(frame, **keywords)
    if name_column:
        masses = masses[pd.Index(as_text(frame[name_column])).get_indexer(data.names)]
    return ExternalMasses(source, keywords, name_column, masses[usable_rows(len(masses), data)])


def usable_rows(n_given: int, data: Prepared) -> Array:
    if n_given == len(data.rows):
        return np.arange(n_given)
    if n_given != len(data.table.frame):
        in_use = f", of which {len(data.rows):,} are in use" if len(data.left_out) else ""
        raise InputError(
            f"There are results for {n_given:,} rows, and the table has {len(data.table.frame):,}{in_use}. "
            "Give one for each row, in the same order."
        )
    return data.rows


def _name_column(frame: pd.DataFrame, data: Prepared) -> str | None:
    if not (data.name_column or data.is_matrix):
        return None
    names = set(data.names)
    for name, column in frame.items():
        if column.is_unique and len(names) == len(data.names) and names <= set(as_text(column)):
            return str(name)
    return None


def _keywords(source: Source, name_column: str | None) -> dict[str, Any]:
    if columns := source.suggestion.mass_columns:
        return {"kind": "masses", "columns": columns}
    frame = source.table.frame
    others = [
        name for name in frame if name not in (name_column, source.suggestion.names, "row name")
    ] or list(frame)
    shares = [name for name in others if is_numeric(frame[name]) and frame[name].dropna().between(0, 1).all()]
    if len(shares) > 1 and ((frame[shares].dropna().sum(axis=1) - 1).abs() <= ROUNDED_TOTAL).all():
        return {"kind": "probabilities", "columns": shares}
    if len(others) == 1 and (is_whole(frame[others[0]]) or not is_numeric(frame[others[0]])):
        return {"kind": "sets", "target": others[0]}
    raise InputError(
        f"“{source.title}” holds no results that can be read. Give a column of masses for each set, "
        "named as in "
        "{a, b}; a column of probabilities for each class; or a single column of labels. "
        "Each row must add up to 1."
    )
