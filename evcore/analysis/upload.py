"""The user's own file, and the settings that overrule how it is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from evcore._cache import digest
from evcore.analysis.settings import Choice, Flag, Form
from evcore.analysis.source import Source
from evcore.data.reading import Table, looks_like_matrix, read_dissimilarities, read_table

READING_PREFIX = "read_"
_AUTO = "auto"
# For each keyword of the reader: its label, its help, and its options as link key: (label, value).
_CHOICES: dict[str, tuple[str, str, dict[str, tuple[str, Any]]]] = {
    "separator": (
        "Separator",
        "What stands between two cells.",
        {
            "comma": ("Comma", ","),
            "semicolon": ("Semicolon", ";"),
            "tab": ("Tab", "\t"),
            "space": ("Spaces", " "),
            "bar": ("Bar", "|"),
        },
    ),
    "decimal": (
        "Decimal mark",
        "Settles whether 1,234 is near one or above a thousand.",
        {"point": ("Point: 1.5", "."), "comma": ("Comma: 1,5", ",")},
    ),
    "header": (
        "First row",
        "Whether the first row names the columns.",
        {"names": ("Column names", True), "data": ("Data", False)},
    ),
    "keep_case": (
        "Upper and lower case",
        "Whether “Case” and “case” are one name or two.",
        {"keep": ("Keep apart", True)},
    ),
    "encoding": (
        "Encoding",
        "Change it if accented letters look wrong.",
        {
            codec: (label, codec)
            for codec, label in {
                "utf-8": "UTF-8",
                "utf-16": "UTF-16",
                "cp1252": "Windows, Western",
                "cp1250": "Windows, Central European",
                "cp1251": "Windows, Cyrillic",
                "cp1253": "Windows, Greek",
                "cp1254": "Windows, Turkish",
                "mac_roman": "Mac, Western",
                "cp932": "Japanese (Shift JIS)",
                "gb18030": "Chinese (GB 18030)",
            }.items()
        },
    ),
}
_REPAIRS = {
    "similarities": ("The values are similarities", "Each becomes the largest value minus itself."),
    "symmetrize": ("Average opposite cells", "Mends a matrix that is not symmetric."),
    "zero_diagonal": ("Set the diagonal to 0", "An object does not differ from itself."),
    "fill_gaps": ("Fill gaps", "Uses the opposite cell, or else the mean dissimilarity."),
    "clip_negative": ("Set negative values to 0", "A dissimilarity cannot be negative."),
}
OPTION_LABELS = {key: entry[0] for key, entry in (_CHOICES | _REPAIRS).items()} | {
    "sheet": "Sheet",
    "skip_rows": "Lines to skip",
}


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    content: bytes
    is_file: bool = True

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.content)[:12]

    def read(self, options: dict[str, Any]) -> Source:
        """`options` come from `ask_reading`."""
        shared: dict[str, Any] = {
            key: options.get(key) for key in ("sheet", "encoding", "separator", "decimal")
        }
        kind = options.get("kind", _AUTO)
        if kind != "matrix":
            layout: dict[str, Any] = {key: options.get(key) for key in ("header", "skip_rows", "keep_case")}
            table = read_table(self.content, **shared, **layout)
        if kind == "matrix" or (kind == _AUTO and looks_like_matrix(table)):
            table = read_dissimilarities(
                self.content, **shared, **{key: options.get(key, False) for key in _REPAIRS}
            )
        return Source(self.name, table, fingerprint=self.fingerprint, is_file=self.is_file)


def ask_reading(form: Form, sheets: Sequence[str], may_be_matrix: bool) -> dict[str, Any]:
    kinds = {_AUTO: "Detect", "table": "Rows with features", "matrix": "A dissimilarity matrix"}
    options = {
        "kind": form.ask(
            Choice(
                "read_kind",
                "The file holds",
                "A matrix gives the dissimilarity of each two objects.",
                _AUTO,
                kinds,
            )
        )
    }
    if len(sheets) > 1:
        numbered = {str(number): name for number, name in enumerate(sheets, 1)}
        options["sheet"] = numbered.get(
            form.ask(
                Choice(
                    "read_sheet", "Sheet", "Which sheet holds the data.", _AUTO, {_AUTO: "Detect"} | numbered
                )
            )
        )
    for key, (label, help_, entries) in _CHOICES.items():
        if not sheets or key in ("decimal", "header", "keep_case"):
            chosen = form.ask(
                Choice(
                    f"read_{key}",
                    label,
                    help_,
                    _AUTO,
                    {_AUTO: "Detect"} | {k: entry[0] for k, entry in entries.items()},
                )
            )
            options[key] = entries[chosen][1] if chosen in entries else None
    counts = {_AUTO: "Detect"} | {str(count): str(count) for count in range(101)}
    skipped = form.ask(
        Choice("read_skip", "Lines to skip", "How many lines stand above the table.", _AUTO, counts)
    )
    options["skip_rows"] = None if skipped == _AUTO else int(skipped)
    if options["kind"] == "matrix" or (options["kind"] == _AUTO and may_be_matrix):
        options |= {
            key: form.ask(Flag(f"read_{key}", label, help_, False))
            for key, (label, help_) in _REPAIRS.items()
        }
    return options


def is_matrix_fault(option: str | None) -> bool:
    return option in _REPAIRS


def assumptions(table: Table) -> str:
    """How the table was read, in the words of the controls."""
    parts = ["a dissimilarity matrix" if table.is_matrix else "rows with features"]
    for key, value in table.options.items():
        labels = {known: label for label, known in _CHOICES[key][2].values()} if key in _CHOICES else {}
        if key not in _REPAIRS:
            parts.append(f"{OPTION_LABELS[key].lower()}: {labels.get(value, value)}")
    return "Read as " + "; ".join(parts) + "."
