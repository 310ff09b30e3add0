"""Results that were computed elsewhere, and the controls that match them to a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from credal_lab.inputs.matching.columns import ResultColumns, result_columns
from credal_lab.inputs.matching.rows import BY_POSITION, RowKey, row_keys, table_rows
from credal_lab.inputs.setup import Setup
from credal_lab.inputs.source import Source
from credal_lab.phrases import first_few
from credal_lab.settings.controls import Choice
from credal_lab.settings.owners import Owner
from evcore._utils.cache import digest, remembered
from evcore._utils.types import Array
from evcore.belief.masses import Masses, with_index
from evcore.data.cells import as_text
from evcore.data.prepared import Prepared
from evcore.data.reasons import Reason
from evcore.data.soft_labels import read_labels
from evcore.errors import InputError


@dataclass(frozen=True, eq=False)
class ExternalResults:
    """A file of results, as the controls read it.

    masses: one for each of its rows. rows: each one's position in the table, or −1.
    is_blank: the rows that hold no result.
    """

    source: Source
    columns: ResultColumns
    key: RowKey
    masses: Masses
    rows: Array
    is_blank: Array

    @property
    def digest(self) -> str:
        return digest(self.source, self.columns, self.key, self.rows)

    @property
    def strays(self) -> list[str]:
        """The ids that name no row of the table."""
        if self.key.column is None:
            return []
        cells = self.source.table.frame[self.key.column][(self.rows < 0) & ~self.is_blank]
        return as_text(cells).fillna("(blank)").tolist()

    @property
    def rows_with_results(self) -> Array:
        return np.where(self.is_blank, -1, self.rows)


def source_of_masses(setup: Setup) -> Source | None:
    """The latest file of results; or else the table itself, if it has columns of masses."""
    if setup.dataset.external:
        return setup.dataset.external[-1]
    reasons = () if setup.data.is_matrix else setup.source.suggestion.reasons.values()
    return setup.source if Reason.MASSES in reasons or Reason.SOURCE in reasons else None


def has_only_rival_sources(setup: Setup) -> bool:
    """There is no file of results, and the table's own are several sources."""
    if setup.dataset.external or setup.data.is_matrix:
        return False
    return Reason.SOURCE in setup.source.suggestion.reasons.values()


def results_source(setup: Setup) -> Source:
    return source_of_masses(setup) or setup.source


def results_owner(*more: str) -> Owner[Setup]:
    return Owner(
        "other results or classes",
        Setup,
        lambda setup: [results_source(setup).digest, setup.source.digest, *setup.data.classes, *more],
    )


@remembered
def row_options(source: Source, data: Prepared) -> dict[str, RowKey]:
    keys = [BY_POSITION] if source.table is data.table else row_keys(source.table.frame, data)
    own = {name: number for number, name in enumerate(source.table.frame, 1)}
    theirs = {name: number for number, name in enumerate(data.table.frame, 1)}

    def option(key: RowKey) -> str:
        if key.column is None:
            return "position"
        to = f"c{theirs.get(key.table_column, 0)}" if key.first_number is None else f"from{key.first_number}"
        return f"c{own[key.column]}-{to}"

    return {option(key): key for key in keys}


def describe_rows(key: RowKey) -> str:
    if key.column is None:
        return "position"
    if key.first_number is not None:
        return f"number from {key.first_number}, in “{key.column}”"
    if key.table_column in (None, key.column):
        return f"“{key.column}”"
    return f"“{key.column}”, as the table's “{key.table_column}”"


RESULT_ROWS = Choice(
    "result_rows",
    "Match the rows by",
    "How each result finds its row of the table.",
    reads=Setup,
    default=lambda setup: next(iter(row_options(results_source(setup), setup.data))),
    options=lambda setup: {
        option: describe_rows(key) for option, key in row_options(results_source(setup), setup.data).items()
    },
    when=lambda setup: len(row_options(results_source(setup), setup.data)) > 1,
    owner=results_owner(),
)


@remembered
def _readings(source: Source, data: Prepared, are_classes: bool) -> dict[str, ResultColumns]:
    frame = source.table.frame
    ids = {key.column for key in list(row_options(source, data).values())[:1]}
    others = [name for name in frame if name not in (*ids, "row name")] or list(frame)
    found = result_columns(frame[others], data.classes if are_classes else None, list(data.table.frame))
    return {f"{each.kind}{frame.columns.get_loc(each.names[0]) + 1}": each for each in found}


def describe_columns(columns: ResultColumns) -> str:
    kind = {"risk": "risks"}.get(columns.kind, columns.kind)
    names = first_few([f"“{name}”" for name in columns.names], 4)
    return f"{kind}{' in percent' * (columns.full_scale == 100)} in {names}"


def _columns_control(are_classes: bool) -> Choice[Setup]:
    def options(setup: Setup) -> dict[str, str]:
        readings = _readings(results_source(setup), setup.data, are_classes)
        return {option: describe_columns(columns) for option, columns in readings.items()}

    return Choice(
        "result_columns",
        "Columns of results",
        "Which of the file's columns hold the results.",
        reads=Setup,
        default=lambda setup: next(iter(options(setup)), ""),
        options=options,
        when=lambda setup: len(options(setup)) > 1,
        owner=results_owner(),
    )


PREDICTION_COLUMNS = _columns_control(are_classes=True)
PARTITION_COLUMNS = _columns_control(are_classes=False)


def chosen_columns(setup: Setup, control: Choice[Setup]) -> ResultColumns | None:
    return _readings(results_source(setup), setup.data, control is PREDICTION_COLUMNS).get(setup[control])


def read_external(setup: Setup, columns_control: Choice[Setup]) -> ExternalResults:
    source = results_source(setup)
    columns = chosen_columns(setup, columns_control)
    key = row_options(source, setup.data)[setup[RESULT_ROWS]]
    return external_results(source, columns, key, setup.data)


def external_results(
    source: Source, columns: ResultColumns | None, key: RowKey, data: Prepared
) -> ExternalResults:
    if columns is None:
        raise InputError(
            f"“{source.title}” holds no results that can be read. Give a column of masses for each set, "
            "named as in {a, b}; a column of probabilities for each class, which add up to 1 or 100; "
            "one column of risks, for two classes; or one column of labels."
        )
    is_blank = source.table.frame[list(columns.names)].isna().all(axis=1).to_numpy()
    rows = _table_rows(source, data, key)
    return ExternalResults(source, columns, key, masses_in(source, columns), rows, is_blank)


@remembered
def _table_rows(source: Source, data: Prepared, key: RowKey) -> Array:
    return table_rows(source.table.frame, data, key)


def on_the_rows_of(data: Prepared, masses: Masses, rows: Array) -> tuple[Masses, Array]:
    """The masses of each row in use, which are vacuous if it has no result; and which rows have one.

    rows: for each of `masses`, its position in the table, or −1.
    """
    places = np.full(len(data.table.frame), -1)
    places[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
    has_result = places[data.rows] >= 0
    if not has_result.any():
        raise InputError("None of the rows in use has a result. Check that the results are this table's.")
    placed = with_index(masses, None)[places[data.rows]]
    return (placed if has_result.all() else placed.discount((~has_result).astype(float))), has_result


def label_keywords_of(columns: ResultColumns) -> dict[str, Any]:
    """For `read_labels`. A risk needs the column `complement_of` it beside it."""
    if columns.kind == "labels":
        return {"kind": "sets", "target": columns.names[0]}
    names = (
        [*columns.names, complement_of(columns)]
        if columns.kind == "risk"
        else list(columns.members or columns.names)
    )
    kind = "masses" if columns.kind == "masses" else "probabilities"
    return {"kind": kind, "columns": names, "full_scale": columns.full_scale}


def complement_of(risk: ResultColumns) -> str:
    return f"not {risk.names[0]}"


@remembered
def masses_in(source: Source, columns: ResultColumns) -> Masses:
    frame = source.table.frame[list(columns.names)].set_axis(list(columns.members or columns.names), axis=1)
    if columns.kind == "risk":
        frame = frame.assign(**{complement_of(columns): columns.full_scale - frame[columns.names[0]]})
    return read_labels(frame, **label_keywords_of(columns))
