"""Take the columns of a file from SPSS, Stata or SAS, each of which declares what it holds."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from credal_lab.files.reading.child import ChildResult, ran_out_of_memory, run_child
from credal_lab.files.reading.columns import column_names, downcast_to_integers, typed_frame
from credal_lab.files.reading.decoding import decode_cells
from credal_lab.files.reading.grid import TEXT
from credal_lab.files.reading.marks import without_gap_codes
from credal_lab.files.reading.source import ZIP_WITH_CATALOGUE, require_shape, require_unpacked_size, zipped
from credal_lab.files.reading.table import ReadState, counted, listed, quoted
from credal_lab.files.reading.times import declare_hours, stored_dates, stored_hours
from credal_lab.files.reading.value_labels import category_names, no_answer_codes
from credal_lab.limits import limit
from evcore._utils.limits import MEGABYTE
from evcore._utils.progress import report
from evcore.data.table import Declaration
from evcore.errors import InputError, TooLargeError

PROGRAMS = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS", "sas_zip": "SAS"}
_LEAST_CHILD_MEMORY = 600 * MEGABYTE
_XPORT_RECORD = 80
_XPORT_TABLE = re.compile(rb"HEADER RECORD\*{7}(?:MEMBER|MEMBV8)")
_XPORT_ROWS = re.compile(rb"HEADER RECORD\*{7}OBS(?:V8   HEADER RECORD!{7} *([0-9]{1,15}))?")
# Stata has written UTF-8 since its format 118.
_STATA_IN_UTF8 = re.compile(rb"<stata_dta><header><release>(?!117)")
_LABELS_USED = "Codes were replaced by their labels in {}."
_CODES_KEPT = "The codes of {} were kept, as not all have a label or the codes were asked for."
_DECLARED_GAPS = "Values that the file declares missing became gaps in {}."
_HOURS = "Times and durations were read as hours in {}."


@dataclass(frozen=True)
class Variable:
    """A column as the file stores it. missing: the ranges of codes that it declares to be gaps."""

    name: str
    label: str
    level: Any
    display_format: str
    value_labels: dict[float | str, str]
    missing: list[tuple[Any, Any]]
    values: pd.Series


def read_statistical(data: bytes, kind: str, reading: ReadState) -> pd.DataFrame:
    if kind == "xport" and len(_XPORT_TABLE.findall(data)) > 1:
        raise InputError("The SAS transport file holds several tables. Export the one you need by itself.")
    declares_no_encoding = kind == "xport" or (kind == "dta" and not _STATA_IN_UTF8.match(data))
    keeps_bytes = declares_no_encoding or reading.encoding is not None
    members, size = _sas_members(data) if kind == "sas_zip" else ([], len(data))
    options = [kind, members, keeps_bytes, limit("MAX_ROWS"), limit("MAX_COLUMNS")]
    process = run_child("file", options, data, size, max(limit("MEMORY_MB") * MEGABYTE, _LEAST_CHILD_MEMORY))
    if process.returncode:
        raise _failure(process, PROGRAMS[kind])
    shape, *lines = process.stdout.splitlines()
    n_rows, n_columns, row_bytes = json.loads(shape)
    require_shape(n_rows, n_columns)
    if kind == "xport" and _is_cut_short(data, n_rows, row_bytes):
        raise InputError("The SAS transport file is cut short. Copy or export it again.")
    variables = []
    for done, line in enumerate(lines):
        report("Reading the columns", done / len(lines))
        variables.append(_variable(json.loads(line)))
    if keeps_bytes:
        variables = _decoded(variables, reading)
    frame = _frame(variables, n_rows, PROGRAMS[kind], reading)
    if kind in ("sas7bdat", "sas_zip") and len(members) < 2:
        reading.notes.append(f"SAS keeps any value labels in a separate file. {ZIP_WITH_CATALOGUE}")
    return frame


def _failure(process: ChildResult, program: str) -> InputError:
    if ran_out_of_memory(process):
        return TooLargeError("The file holds too many cells to fit in memory. Keep fewer rows or columns.")
    if any(sign in process.stderr for sign in (b"requested encoding", b"character set", b"codec can")):
        return InputError(
            f"The {program} file's text is not in the encoding that it declares. Choose its encoding.",
            "encoding",
        )
    return InputError(
        f"The {program} file is damaged or encrypted. Open it and save it again, or export it as CSV."
    )


def _is_cut_short(data: bytes, n_rows: int, row_bytes: int) -> bool:
    """A whole transport file ends in a full record, with blanks after its last row."""
    header = _XPORT_ROWS.search(data)
    if not header or len(data) % _XPORT_RECORD:
        return True
    after_the_rows = data[header.start() + _XPORT_RECORD + n_rows * row_bytes :]
    return bool(after_the_rows.strip(b" \0")) or n_rows < int(header[1] or 0)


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


def _variable(about: dict[str, Any]) -> Variable:
    is_text = about["is_text"]
    return Variable(
        about["name"] or "",
        about["label"] or "",
        about["level"] if about["level"] in ("nominal", "ordinal", "scale") else None,
        about["format"] or "",
        # Stata may also label its kinds of gap, .a to .z.
        {
            code if is_text else float(code): label or ""
            for code, label in about["value_labels"]
            if code is not None and isinstance(code, str) == is_text
        },
        [(low, high) for low, high in about["missing"]],
        pd.Series(about["values"], dtype="str" if is_text else float),
    )


def _decoded(variables: list[Variable], reading: ReadState) -> list[Variable]:
    """The child gave each byte as one character, so that any of Python's encodings can be used."""
    texts: list[str] = []
    for variable in variables:
        texts += [variable.name, variable.label, *variable.value_labels.values()]
        if variable.values.dtype == "str":
            texts += [*map(str, variable.value_labels), *variable.values.dropna().unique()]
    decoded = decode_cells(texts, reading)
    return [_with_texts(variable, lambda text: decoded.get(text, text)) for variable in variables]


def _with_texts(variable: Variable, mended: Callable[[Any], Any]) -> Variable:
    values = variable.values
    return replace(
        variable,
        name=mended(variable.name),
        label=mended(variable.label),
        value_labels={mended(code): mended(label) for code, label in variable.value_labels.items()},
        values=values.map(mended).astype("str") if values.dtype == "str" else values,
    )


def _frame(variables: list[Variable], n_rows: int, program: str, reading: ReadState) -> pd.DataFrame:
    names = column_names([variable.name for variable in variables], n_rows, reading)
    columns: dict[str, pa.Array | pd.Series] = {}
    subjects: dict[str, list[str]] = defaultdict(list)
    for name, variable in zip(names, variables, strict=True):
        report("Converting the columns", len(columns) / len(names))
        if variable.label:
            reading.labels[name] = variable.label
        if variable.missing:
            subjects[_DECLARED_GAPS].append(name)
        times = None if variable.values.dtype == "str" else _times(name, variable, program, reading)
        if times is not None:
            columns[name] = times
            subjects[_HOURS] += [name] * (name in reading.declared)
            continue
        columns[name], declaration = _labelled(name, variable, reading)
        if declaration != Declaration():
            reading.declared[name] = declaration
        if declaration.value_labels and not reading.like:
            subjects[_LABELS_USED if declaration.categories else _CODES_KEPT].append(name)
    for sentence in (_LABELS_USED, _CODES_KEPT, _DECLARED_GAPS, _HOURS):
        if subjects[sentence]:
            reading.notes.append(sentence.format(listed([quoted(name) for name in subjects[sentence]])))
    return typed_frame(columns, reading)


def _times(name: str, variable: Variable, program: str, reading: ReadState) -> pd.Series | None:
    hours = stored_hours(variable.values, program, variable.display_format)
    if hours is not None:
        is_duration = variable.display_format.startswith(("DTIME", "MTIME", "MMSS"))
        reading.declared[name] = declare_hours(hours.to_numpy(), is_duration)
        return hours
    dates = stored_dates(variable.values, program, variable.display_format)
    if dates is not None and len(lost := np.flatnonzero(dates.isna() & variable.values.notna())):
        reading.notes.append(
            f"Column {quoted(name)} has {counted(len(lost), 'date')} outside the years 1 to 9999, "
            f"first in row {lost[0] + 1}. Each became a gap."
        )
    return dates


def _labelled(name: str, variable: Variable, reading: ReadState) -> tuple[pa.Array | pd.Series, Declaration]:
    """Codes give way to their labels if all have one. A scale with labels at its ends stays a number."""
    is_text = variable.values.dtype == "str"
    values = variable.values
    labels = {code: label.strip() for code, label in sorted(variable.value_labels.items())}
    ranges = [(low, high) for low, high in variable.missing if not is_text and not isinstance(low, str)]
    gap_codes = {float(low) for low, high in ranges if low == high}
    gap_codes |= {float(code) for code in labels for low, high in ranges if low <= code <= high}
    if labels:
        values = without_gap_codes(values, reading)
    uses_labels = reading.value_labels is not False
    if uses_labels and not is_text:
        kept = reading.not_gaps or ()
        undeclared = {code: label for code, label in labels.items() if code not in gap_codes}
        found = no_answer_codes(values, undeclared, variable.level == "ordinal") if undeclared else []
        found = [code for code in found if f"{code:g}" not in kept and labels[code] not in kept]
        values = _without_no_answers(name, values, {code: labels[code] for code in found}, reading)
        gap_codes |= set(found)
    labels = {code: label for code, label in labels.items() if code not in gap_codes}
    declaration = Declaration(variable.level, value_labels=labels, gap_codes=tuple(sorted(gap_codes)))
    if uses_labels and (names := category_names(values, labels)):
        declaration = replace(declaration, categories=tuple(names.values()), value_labels=names)
        return values.map(names).astype("str"), declaration
    return pa.array(values, TEXT) if is_text else downcast_to_integers(values), declaration


def _without_no_answers(
    name: str, values: pd.Series, labels: dict[float, str], reading: ReadState
) -> pd.Series:
    is_gap = values.isin(labels)
    if is_gap.any():
        reading.unread[name] = {row: f"{code:g}" for row, code in values[is_gap].items()}
        shown = [f"{code:g} ({quoted(labels[code])})" for code in sorted(values[is_gap].unique())]
        reading.notes.append(
            f"Column {quoted(name)} has codes that are off its scale: {listed(shown)}. They became gaps, in "
            f"{counted(is_gap.sum(), 'row')}. To keep one, list it as no gap."
        )
    return values.mask(is_gap)
