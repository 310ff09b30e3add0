"""Take the columns of an ARFF file."""

import re
from collections.abc import Iterator
from typing import Any

import arff
import pandas as pd
import pyarrow as pa

from credal_lab.files.library_errors import refusing_errors_of
from credal_lab.files.reading.columns import column_names, downcast_to_integers, typed_frame
from credal_lab.files.reading.grid import TEXT
from credal_lab.files.reading.source import require_shape
from credal_lab.files.reading.table import ReadState
from evcore._utils.progress import report
from evcore.data.table import Declaration
from evcore.errors import InputError

_OPENING = re.compile(r"(?:[ \t]*+(?:%[^\r\n]*+)?[\r\n]++)*+[ \t]*@relation\s", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_COMMENT = re.compile(rf"({_QUOTED})|(?<!\S)%.*")
_BETWEEN_VALUES = re.compile(rf"({_QUOTED})|\s*+,\s*+|\s++")
_ATTRIBUTE = re.compile(rf"@attribute\s++({_QUOTED}|[^\s{{]++)\s*+(.+)", re.IGNORECASE)
# Weka keeps the fractions of an "integer", and passes over a range after the type.
_TYPES = {"numeric": "real", "integer": "real", "real": "real", "date": "string"}


def is_arff(text: str) -> bool:
    return _OPENING.match(text) is not None


def read_arff(text: str, reading: ReadState) -> pd.DataFrame:
    lines = text.splitlines()
    n_columns = sum(line.lstrip()[:10].lower() == "@attribute" for line in lines)
    require_shape(len(lines) - n_columns, n_columns, spare=True)
    plain_lines = list(_in_plain_syntax(lines))
    rows: list[list[Any]] = []

    def refusal() -> str:
        return (
            f"The ARFF file has a fault in {f'row {len(rows) + 1}' if rows else 'its header or first row'}. "
            "Check that each value is of its declared type, or export the table as CSV."
        )

    with refusing_errors_of("arff", refusal):
        content = arff.load(iter(plain_lines), return_type=arff.DENSE_GEN)
        for row in content["data"]:
            if len(rows) % 1000 == 0:
                report("Reading the rows", len(rows) / len(lines))
            rows.append(row)
    require_shape(len(rows), n_columns)
    names = column_names([name for name, _ in content["attributes"]], len(rows), reading)
    columns: dict[str, pa.Array | pd.Series] = {}
    for name, (_, kind), values in zip(names, content["attributes"], zip(*rows, strict=True), strict=True):
        if kind == "STRING":
            columns[name] = pa.array([None if value is None else str(value) for value in values], TEXT)
        elif isinstance(kind, list):
            columns[name] = pd.Series(values, dtype="str")
            reading.declared[name] = Declaration("nominal", tuple(dict.fromkeys(filter(None, kind))))
        else:
            columns[name] = downcast_to_integers(pd.Series(values, dtype=float))
    return typed_frame(columns, reading)


def _in_plain_syntax(lines: list[str]) -> Iterator[str]:
    """liac-arff takes less than Weka does: no comment after a value, and no spaces in place of commas."""
    for number, line in enumerate(lines):
        if number % 10_000 == 0:
            report("Reading the lines", number / len(lines))
        line = (_COMMENT.sub(r"\1", line) if "%" in line else line).strip()
        if attribute := _ATTRIBUTE.fullmatch(line):
            yield f"@attribute {attribute[1]} {_plain_type(attribute[2])}"
        elif line.startswith("@"):
            yield " ".join(line.split(None, 1))
        elif line.endswith("}") and line.rfind("{") > 0 and line.count("'") + line.count('"') == 0:
            raise InputError("The ARFF file gives its rows weights, which are not read. Export it as CSV.")
        else:
            yield line if line.startswith("{") else _with_commas(line)


def _plain_type(declared: str) -> str:
    if declared.startswith("{") and declared.endswith("}"):
        return f"{{{_with_commas(declared[1:-1].strip())}}}"
    word = re.split(r"[\s\[(]", declared)[0].lower()
    if word == "relational":
        raise InputError("The ARFF file has a relational attribute, a table in each cell. Flatten it first.")
    return _TYPES.get(word, declared)


def _with_commas(values: str) -> str:
    if " " not in values and "\t" not in values:
        return values
    return _BETWEEN_VALUES.sub(lambda found: found[1] or ",", values)
