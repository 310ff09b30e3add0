"""The controls that overrule how a file is read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from credal_lab.files.reading import read_dissimilarities, read_table, read_table_or_matrix, sheet_names
from credal_lab.files.reading.decoding import ENCODINGS
from credal_lab.files.reading.table import MATRIX_KEYWORDS
from credal_lab.inputs.source import Source
from credal_lab.settings.context import AnyControl, Context, Varying
from credal_lab.settings.controls import Choice, Flag, Text
from credal_lab.settings.values import Given, Settings
from credal_lab.workspace import File
from evcore.data.cells import is_numeric
from evcore.data.table import Table
from evcore.errors import InputError

_AUTO = "auto"
_FINGERPRINT_LENGTH = 12


@dataclass(frozen=True, eq=False, kw_only=True)
class Reading(Context):
    sheets: tuple[str, ...] = ()
    may_be_matrix: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Keyword(Choice[Reading]):
    """A keyword of the reader. `values` gives its value for each option."""

    values: dict[str, Any]

    def argument(self, option: str) -> Any:
        return self.values[option]


class Encoding(Keyword):
    """Besides those on offer, any name that is typed. The reader refuses one that Python does not know."""

    def offered(self, context: Context) -> Mapping[str, str]:
        given = context.given[self.key].texts if self.key in context.given else ()
        usual = super().offered(context)
        return {**usual, **{name: name for name in given if name not in usual}}

    def argument(self, option: str) -> Any:
        return None if option == _AUTO else option


def _keyword(
    key: str, label: str, help_: str, entries: dict[str, tuple[str, Any]], when: Varying[bool, Reading] = True
) -> Keyword:
    options = {_AUTO: "Detect"} | {option: text for option, (text, _) in entries.items()}
    values = {_AUTO: None} | {option: value for option, (_, value) in entries.items()}
    return Keyword(key, label, help_, reads=Reading, default=_AUTO, options=options, values=values, when=when)


def _is_text(reading: Reading) -> bool:
    return not reading.sheets


def _is_matrix(reading: Reading) -> bool:
    return reading[KIND] == "matrix" or (reading[KIND] == _AUTO and reading.may_be_matrix)


def _repair(key: str, label: str, help_: str) -> Flag[Reading]:
    return Flag(f"read_{key}", label, help_, reads=Reading, default=False, when=_is_matrix)


KIND = Choice(
    "read_kind",
    "The file holds",
    "A matrix gives the dissimilarity of each two objects.",
    default=_AUTO,
    options={_AUTO: "Detect", "table": "Rows with features", "matrix": "A dissimilarity matrix"},
)
SHEET = Choice(
    "read_sheet",
    "Sheet",
    "Which sheet holds the data.",
    reads=Reading,
    default=_AUTO,
    options=lambda reading: {_AUTO: "Detect"} | {str(n): name for n, name in enumerate(reading.sheets, 1)},
    when=lambda reading: len(reading.sheets) > 1,
)
_SEPARATORS = {
    "comma": ("Comma", ","),
    "semicolon": ("Semicolon", ";"),
    "tab": ("Tab", "\t"),
    "space": ("Spaces", " "),
    "bar": ("Bar", "|"),
}
_COUNTS = {str(count): (str(count), count) for count in range(101)}
_KEYWORDS = {
    "separator": _keyword(
        "read_separator", "Separator", "What stands between two cells.", _SEPARATORS, _is_text
    ),
    "decimal": _keyword(
        "read_decimal",
        "Decimal mark",
        "Settles whether 1,234 is near one or above a thousand.",
        {"point": ("Point: 1.5", "."), "comma": ("Comma: 1,5", ",")},
    ),
    "header": _keyword(
        "read_header",
        "First row",
        "Whether the first row names the columns.",
        {"names": ("Column names", True), "data": ("Data", False)},
    ),
    "keep_case": _keyword(
        "read_keep_case",
        "Upper and lower case",
        "Usually “Case” and “case” are one name, and codes such as AA and Aa are two.",
        {"keep": ("Keep apart", True), "merge": ("Merge", False)},
    ),
    "encoding": Encoding(
        "read_encoding",
        "Encoding",
        "Change it if accented letters look wrong. You may type another name, such as cp850.",
        takes_others=True,
        reads=Reading,
        default=_AUTO,
        options={_AUTO: "Detect", **ENCODINGS},
        values={_AUTO: None},
        when=_is_text,
    ),
    "skip_rows": _keyword("read_skip", "Lines to skip", "How many lines stand above the table.", _COUNTS),
    "subheaders": _keyword(
        "read_subheaders", "Rows under the header", "How many hold units or questions, and no data.", _COUNTS
    ),
    "footer_rows": _keyword(
        "read_footer", "Rows at the end", "How many hold totals or remarks, and no data.", _COUNTS
    ),
    "fill_merged": _keyword(
        "read_merged",
        "Merged cells",
        "A cell that spans rows usually counts for each of them.",
        {"first": ("First row only", False)},
        lambda reading: not _is_text(reading),
    ),
    "limits": _keyword(
        "read_limits",
        "Values such as <0.5",
        "Usually a value below a limit becomes half of it, and one above becomes the limit.",
        {"limit": ("Take the limit", "limit"), "gap": ("Make it a gap", "gap")},
    ),
    "value_labels": _keyword(
        "read_labels",
        "Value labels",
        "In files from SPSS, Stata and SAS, codes are usually replaced by their labels.",
        {"codes": ("Keep the codes", False)},
        _is_text,
    ),
}
_MARKS = {
    "gap_marks": Text("read_gaps", "Marks for gaps", "Further ones, such as -99; refused.", default=""),
    "not_gaps": Text(
        "read_not_gaps", "No gaps", "Words to keep that usually mean a gap, such as NA.", default=""
    ),
}
_REPAIRS = {
    key: _repair(key, label, help_)
    for key, label, help_ in [
        ("similarities", "The values are similarities", "Each becomes the largest value minus itself."),
        ("symmetrize", "Average opposite cells", "Mends a matrix that is not symmetric."),
        ("zero_diagonal", "Set the diagonal to 0", "An object does not differ from itself."),
        ("fill_gaps", "Fill gaps", "Uses the opposite cell, or else the mean dissimilarity."),
        ("clip_negative", "Set negative values to 0", "A dissimilarity cannot be negative."),
    ]
}
BY_KEYWORD: dict[str, AnyControl] = {"kind": KIND, "sheet": SHEET, **_KEYWORDS, **_MARKS, **_REPAIRS}
READING_CONTROLS = tuple(BY_KEYWORD.values())


def is_matrix_fault(error: InputError) -> bool:
    return error.option in _REPAIRS


def fingerprint(file: File) -> str:
    return file.digest[:_FINGERPRINT_LENGTH]


def _marks(typed: str) -> list[str] | None:
    """A comma between digits is a decimal mark."""
    return [mark.strip() for mark in re.split(r";|,(?!\d)", typed) if mark.strip()] or None


def read(file: File, given: Given) -> Source:
    reading = Reading(
        settings=Settings(given), sheets=sheet_names(file.content) if SHEET.key in given else ()
    )
    keywords = {name: control.argument(reading[control]) for name, control in _KEYWORDS.items()}
    keywords |= {name: _marks(reading[control]) for name, control in _MARKS.items()}
    keywords["sheet"] = None if reading[SHEET] == _AUTO else SHEET.describe(reading[SHEET], reading)
    if not file.is_file:
        keywords["encoding"] = "utf-8"
    repairs: dict[str, Any] = {name: reading[control] for name, control in _REPAIRS.items()}
    if reading[KIND] == "table":
        table = read_table(file.content, **keywords)
    elif reading[KIND] == "matrix":
        shared = {name: keywords[name] for name in MATRIX_KEYWORDS}
        table = read_dissimilarities(file.content, **shared, **repairs)
    else:
        table = read_table_or_matrix(file.content, repairs=repairs, **keywords)
    return Source(file.name, table, fingerprint=fingerprint(file), is_file=file.is_file, reading=given)


def read_second(file: File, like: Table | None = None, header: bool | None = None) -> Source:
    """A file that goes with the table in use, and has no controls of its own."""
    table = read_table(file.content, like=like, header=header)
    return Source(file.name, table, fingerprint=fingerprint(file), is_file=file.is_file)


def read_results(file: File, n_rows: int | None = None) -> Source:
    """pandas heads its columns 0, 1, 2, which look like a row of results. n_rows: the table's, if any."""
    source = read_second(file)
    frame = source.table.frame
    if source.table.options.get("header") is not False:
        return source
    is_numbered = frame.shape[1] > 1 and frame.iloc[0].tolist() == list(range(frame.shape[1]))
    is_headed = len(frame) == n_rows + 1 if n_rows else is_numbered
    return read_second(file, header=True) if is_headed else source


def require_a_table(table: Table) -> None:
    if table.frame.shape[1] == 1 and not is_numeric(table.frame.iloc[:, 0]):
        raise InputError(
            "It holds one column of text, and nothing to measure rows by. "
            "If it is a table, choose its separator or its sheet; otherwise choose another file."
        )


def assumptions(table: Table) -> str:
    """How the table was read, in the words of the controls."""
    parts = ["a dissimilarity matrix" if table.is_matrix else "rows with features"]
    for name, value in table.options.items():
        if name in _KEYWORDS:
            control = _KEYWORDS[name]
            labels = [
                text for key, text in control.offered(Context.of()).items() if control.argument(key) == value
            ]
            parts.append(f"{control.label.lower()}: {labels[0] if labels else value}")
        elif name == "sheet":
            parts.append(f"sheet: {value}")
    return f"Read as {'; '.join(parts)}."
