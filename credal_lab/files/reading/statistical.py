"""Take the columns of a file from SPSS, Stata, SAS or Weka, each of which declares what it holds."""

import json
import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import arff
import numpy as np
import pandas as pd
import pyarrow as pa

from credal_lab.files.library_errors import refusing_errors_of
from credal_lab.files.reading.child import ran_out_of_memory, run_child
from credal_lab.files.reading.columns import typed_frame
from credal_lab.files.reading.grid import TEXT
from credal_lab.files.reading.source import ZIP_WITH_CATALOGUE, require_shape, require_unpacked_size, zipped
from credal_lab.files.reading.table import ReadState, listed, quoted, unique_names
from evcore._utils.limits import MEGABYTE, limit
from evcore._utils.progress import report
from evcore.errors import InputError, TooLargeError

PROGRAMS = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS", "sas_zip": "SAS"}
_ARFF_OPENING = re.compile(r"(?:[ \t]*+(?:%[^\r\n]*+)?[\r\n]++)*+[ \t]*@relation\s", re.IGNORECASE)
_ARFF_DATE = re.compile(
    r"""^([ \t]*@attribute[ \t]+(?:'[^'\n]*'|"[^"\n]*"|\S+)[ \t]+)date\b.*""", re.I | re.M
)
_LEAST_CHILD_MEMORY = 600 * MEGABYTE
Column: TypeAlias = pa.Array | pd.Series


def read_statistical(data: bytes, kind: str, reading: ReadState) -> pd.DataFrame:
    memory = max(limit("MEMORY_MB") * MEGABYTE, _LEAST_CHILD_MEMORY)
    members, size = _sas_members(data) if kind == "sas_zip" else ([], len(data))
    options = [kind, members, limit("MAX_ROWS"), limit("MAX_COLUMNS")]
    process = run_child("file", options, data, size, memory)
    if ran_out_of_memory(process):
        raise TooLargeError("The file holds too many cells to fit in memory. Keep fewer rows or columns.")
    if process.returncode:
        raise InputError(
            f"The {PROGRAMS[kind]} file is damaged or encrypted. Open it and save it again, "
            "or export it as CSV."
        )
    shape, *lines = process.stdout.splitlines()
    n_rows, n_columns = json.loads(shape)
    require_shape(n_rows, n_columns)
    described: list[dict[str, Any]] = []
    for line in lines:
        report("Reading the columns", len(described) / len(lines))
        about = json.loads(line)
        about["values"] = _column(about, reading)
        described.append(about)
    frame = _frame([about["name"] for about in described], [about["values"] for about in described], reading)
    reading.labels = {
        name: about["label"] for name, about in zip(frame, described, strict=True) if about["label"]
    }
    _note_declarations(described, reading)
    if kind in ("sas7bdat", "sas_zip") and len(members) < 2:
        reading.notes.append(f"SAS keeps any value labels in a separate file. {ZIP_WITH_CATALOGUE}")
    return frame


def _sas_members(data: bytes) -> tuple[list[str], int]:
    """The names of an archive's table and of its catalogue, if it has one; and their unpacked size."""
    tables = zipped(data, ".sas7bdat")
    catalogues = zipped(data, ".sas7bcat")
    for members in (tables, catalogues):
        if len(members) > 1:
            names = listed([quoted(member.filename) for member in members])
            raise InputError(f"The archive holds {names}. Keep one table and one catalogue in it.")
    size = sum(member.file_size for member in tables + catalogues)
    require_unpacked_size(size)
    return [member.filename for member in tables + catalogues], size


def _column(about: dict[str, Any], reading: ReadState) -> Column:
    """Codes give way to their labels if all have one. A scale with labels at its ends stays a number."""
    values = pd.Series(about["values"], dtype="str" if about["is_text"] else float)
    value_labels = dict(about["value_labels"])
    about["is_labelled"] = (
        bool(value_labels) and reading.value_labels is not False and values.dropna().isin(value_labels).all()
    )
    if about["is_labelled"]:
        return values.map(value_labels).astype("str")
    return pa.array(values, TEXT) if about["is_text"] else _downcast_to_integers(values)


def _downcast_to_integers(values: pd.Series) -> pd.Series:
    is_whole = (values.abs() < 1e15).all() and (values == np.trunc(values)).all()
    return values.astype(np.int64) if is_whole else values


def _note_declarations(described: list[dict[str, Any]], reading: ReadState) -> None:
    sentences = {
        "Codes were replaced by their labels in {}.": lambda about: about["is_labelled"],
        "The codes of {} were kept, as not all have a label or the codes were asked for.": (
            lambda about: about["value_labels"] and not about["is_labelled"]
        ),
        "Values that the file declares missing became gaps in {}.": lambda about: about["has_declared_gaps"],
    }
    for sentence, applies in sentences.items():
        if names := [quoted(about["name"]) for about in described if applies(about)]:
            reading.notes.append(sentence.format(listed(names)))


def _frame(names: Sequence[str], columns: Sequence[Column], reading: ReadState) -> pd.DataFrame:
    if not columns or not len(columns[0]):
        raise InputError("The file has no rows. Save it again with its data.")
    titles = unique_names([name.strip() or f"column {n}" for n, name in enumerate(names, 1)], reading)
    return typed_frame(dict(zip(titles, columns, strict=True)), reading)


def is_arff(text: str) -> bool:
    return _ARFF_OPENING.match(text) is not None


def read_arff(text: str, reading: ReadState) -> pd.DataFrame:
    lines = [line.strip() for line in _ARFF_DATE.sub(r"\1string", text).splitlines()]
    n_columns = sum(line[:10].lower() == "@attribute" for line in lines)
    require_shape(len(lines) - n_columns, n_columns, spare=True)
    lines = [re.sub(r"^(@\w+)\s+", r"\1 ", line) for line in lines]
    rows: list[list[Any]] = []

    def refusal() -> str:
        return (
            f"The ARFF file has a fault in {f'row {len(rows) + 1}' if rows else 'its header or first row'}. "
            "Check that each value is of its declared type, or export the table as CSV."
        )

    with refusing_errors_of("arff", refusal):
        content = arff.load(iter(lines), return_type=arff.DENSE_GEN)
        for row in content["data"]:
            if len(rows) % 1000 == 0:
                report("Reading the rows", len(rows) / len(lines))
            rows.append(row)
    require_shape(len(rows), n_columns)
    columns: list[Column] = []
    for (_, kind), values in zip(content["attributes"], zip(*rows, strict=True), strict=False):
        if kind == "STRING":
            columns.append(pa.array([None if value is None else str(value) for value in values], TEXT))
        else:
            is_nominal = isinstance(kind, list)
            columns.append(
                pd.Series(values, dtype="str")
                if is_nominal
                else _downcast_to_integers(pd.Series(values, dtype=float))
            )
    return _frame([name for name, _ in content["attributes"]], columns, reading)
