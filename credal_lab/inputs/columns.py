"""The controls that say what each column is for."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from credal_lab.inputs.column_lists import ColumnSet, Conditions, PerColumn
from credal_lab.inputs.labels import KINDS_WITHOUT_A_CLASS, LABEL_CONTROLS, LABELS
from credal_lab.inputs.matching.roles import guess_roles
from credal_lab.inputs.on_a_table import A_COLUMN, SOME_COLUMNS, OnATable, all_columns
from credal_lab.inputs.source import SOURCE_CONTROLS, Source
from credal_lab.inputs.titles import file_labels, file_units
from credal_lab.settings.context import Declared
from credal_lab.settings.controls import Choice, Flag, Names, Thresholds
from credal_lab.settings.owners import Owner
from credal_lab.settings.values import Given, Settings
from evcore._utils.cache import cached_property, remembered
from evcore.data.cells import cell_text, is_numeric, with_gaps
from evcore.data.gap_codes import guessed_gap_codes
from evcore.data.kind_guesses import KindGuess, guess_kinds
from evcore.data.roles import Suggestion
from evcore.data.runs import find_runs

KIND_NAMES = {"number": "Number", "log": "Logarithmic", "category": "Category", "ordered": "Ordered"}
NO_COLUMN = "none"
RUNS = "runs"


@dataclass(frozen=True, eq=False, kw_only=True)
class Columns(OnATable):
    """Settings, with the table whose columns they refer to. external: results computed elsewhere.

    others: further files with the same columns, to be answered or tested on.
    """

    external: tuple[Source, ...] = ()
    others: tuple[Source, ...] = ()

    @property
    def target(self) -> str | None:
        return self.source.columns.get(self[TARGET])

    @cached_property
    def suggestion(self) -> Suggestion:
        """Given the class, and the codes for gaps."""
        if self.gap_codes:
            return _suggested_again(self.source, self.target, self.gap_codes)
        return self.source.suggestion_for(self.target)

    @property
    def has_runs(self) -> bool:
        """Whether `prepare`, left to guess, finds subjects that no column names."""
        is_unnamed = not self.suggestion.groups and self[COUNTS] == NO_COLUMN
        return is_unnamed and _has_runs(self.source, self.target, self.gap_codes)

    @cached_property
    def gap_codes(self) -> dict[str, list[str]]:
        return {self.source.columns[key]: split_codes(text) for key, text in self[GAP_CODES].items()}

    @property
    def chosen_gap_codes(self) -> dict[str, list[str]]:
        """Those that `prepare` would not guess, as it does not for a column whose categories are named."""
        usual = self.usual(GAP_CODES)
        named = self[CATEGORIES]
        chosen = [key for key, text in self[GAP_CODES].items() if text != usual.get(key) or key in named]
        return {name: self.gap_codes[name] for name in map(self.source.columns.__getitem__, chosen)}

    @cached_property
    def kind_guesses(self) -> dict[str, KindGuess]:
        """For every column, by its name."""
        guesses = self.source.kind_guesses(self[SCALE])
        return (
            guesses | _guessed_again(self.source, self[SCALE], self.gap_codes) if self.gap_codes else guesses
        )

    @property
    def data_controls(self) -> tuple[Declared, ...]:
        """Those of DATA_CONTROLS that apply to this source."""
        if self.source.table.is_matrix:
            return ()
        return (*SOURCE_CONTROLS.get(self.source.key, ()), *ROLE_CONTROLS, *LABEL_CONTROLS)


def columns_of(
    source: Source, given: Given, external: tuple[Source, ...] = (), others: tuple[Source, ...] = ()
) -> Columns:
    return Columns(
        settings=Settings(given, source.presets.columns), source=source, external=external, others=others
    )


@remembered
def _suggested_again(source: Source, target: str | None, gap_codes: dict[str, list[str]]) -> Suggestion:
    return guess_roles(with_gaps(source.table.frame, gap_codes), target)


@remembered
def _has_runs(source: Source, target: str | None, gap_codes: dict[str, list[str]]) -> bool:
    return find_runs(with_gaps(source.table.frame, gap_codes), target) is not None


@remembered
def _guessed_again(source: Source, scale: bool, gap_codes: dict[str, list[str]]) -> dict[str, KindGuess]:
    return guess_kinds(source.table, gap_codes, scale, gap_codes)


@remembered
def _usual_gap_codes(source: Source, target: str | None) -> dict[str, str]:
    guessed = guessed_gap_codes(source.table, [target])
    texts = ("; ".join(map(cell_text, codes)) for codes in guessed.values())
    return dict(zip(source.keys_of(guessed), texts, strict=True))


def split_codes(text: str) -> list[str]:
    return [code.strip() for code in text.replace("−", "-").split(";") if code.strip()]


def category_names(text: str) -> dict[str, str]:
    try:
        names = json.loads(text)
    except (ValueError, RecursionError):
        names = None
    if not isinstance(names, dict) or not all(name and isinstance(name, str) for name in names.values()):
        raise ValueError('a column, a colon, and its values with their names, such as sex:{"1":"male"}')
    return names


def _check_kind(text: str) -> None:
    if text not in KIND_NAMES:
        raise ValueError(f"a column, a colon, and one of {', '.join(KIND_NAMES)}")


def _key_of(columns: Columns, name: str | None) -> str:
    return NO_COLUMN if name is None else columns.source.keys_of([name])[0]


def _usual_target(columns: Columns) -> str:
    # When the labels have columns of their own, a guessed class is likelier a feature than the truth.
    if columns[LABELS] in KINDS_WITHOUT_A_CLASS:
        return NO_COLUMN
    return _key_of(columns, columns.source.suggestion.target)


def _possible_features(columns: Columns) -> dict[str, str]:
    barred = {columns.target, *columns.source.dates}
    return {key: name for key, name in columns.source.columns.items() if name not in barred}


def _usual_features(columns: Columns) -> list[str]:
    """What was guessed to be the class may be an outcome too, so the Data page only offers it."""
    guessed = columns.source.suggestion.target
    return columns.source.keys_of(name for name in columns.suggestion.features if name != guessed)


def _usual_kinds(columns: Columns) -> dict[str, str]:
    guesses = columns.kind_guesses
    return {key: guesses[columns.source.columns[key]].kind for key in columns[FEATURES]}


def _column_with_a_role(key: str, label: str, help_: str, role: str, none: str) -> Choice[Columns]:
    def usual(columns: Columns) -> str:
        if role == "groups" and columns.has_runs:
            return RUNS
        guess = _key_of(columns, getattr(columns.suggestion, role))
        # A subject that is made a feature is all the more worth keeping together.
        is_taken = guess != NO_COLUMN and role != "groups" and guess in columns[FEATURES]
        return NO_COLUMN if is_taken else guess

    def options(columns: Columns) -> dict[str, str]:
        target = columns[TARGET]
        runs = {RUNS: "Each run of alike rows"} if role == "groups" and columns.has_runs else {}
        named = {key: name for key, name in columns.source.columns.items() if key != target}
        return {NO_COLUMN: none} | runs | named

    return Choice(key, label, help_, reads=Columns, default=usual, options=options, owner=A_COLUMN)


def _has_a_numeric_class(columns: Columns) -> bool:
    return (
        columns.target is not None
        and is_numeric(columns.source.table.frame[columns.target])
        and (columns.is_set(CUTS) or _n_values(columns.source, columns.target) > 2)
    )


@remembered
def _n_values(source: Source, name: str) -> int:
    return int(source.table.frame[name].nunique())


TARGET = Choice(
    "target",
    "Class",
    "The column to predict. Clustering only compares with it.",
    reads=Columns,
    default=_usual_target,
    options=lambda s: {NO_COLUMN: "No class"} | s.source.columns,
    owner=A_COLUMN,
)
CUTS = Thresholds(
    "cuts",
    "Cut it into classes at",
    "Thresholds, such as 18.5; 25; 30. A value on a threshold goes to the class above it.",
    reads=Columns,
    default="",
    when=_has_a_numeric_class,
    owner=Owner("another class column", Columns, lambda s: [s.target or ""]),
    private=True,
)
FEATURES = ColumnSet(
    "features",
    "Features",
    "The columns that describe a row.",
    reads=Columns,
    default=_usual_features,
    options=_possible_features,
    columns=all_columns,
    barred=lambda s: [s[TARGET]],
    owner=SOME_COLUMNS,
)
ROW_NAMES = Choice(
    "row_names",
    "Row names",
    "What to call each row in results.",
    reads=Columns,
    default=lambda s: _key_of(s, s.suggestion.names),
    options=lambda s: {NO_COLUMN: "Row numbers"} | s.source.columns,
    owner=A_COLUMN,
)
GROUP = _column_with_a_role(
    "group",
    "Keep together",
    "Rows with the same value here, such as one patient's or one site's, are held out together.",
    "groups",
    "Nothing: each row stands alone",
)
SPLIT = _column_with_a_role("split", "Train/test split", "Marks the rows to test on.", "split", "")
COUNTS = _column_with_a_role("counts", "Count of rows", "How many cases each row stands for.", "counts", "")


def _per_column(key: str, label: str, help_: str, **more: Any) -> PerColumn[Columns]:
    fields: dict[str, Any] = {"default": {}, "when": lambda columns: key in columns.given} | more
    return PerColumn(
        key, label, help_, reads=Columns, options=all_columns, owner=SOME_COLUMNS, place="nowhere", **fields
    )


KINDS = _per_column(
    "kinds",
    "Kinds",
    "Whether a feature is a number, a number on a logarithmic scale, a category or an ordered category.",
    default=_usual_kinds,
    when=True,
    check=_check_kind,
    worded=lambda kind: KIND_NAMES[kind].lower(),
)
CATEGORIES = _per_column(
    "categories",
    "Categories",
    "A column's values in their order, each with its name.",
    check=category_names,
    worded=lambda text: ", ".join(
        cell if cell == name else f"{cell} = {name}" for cell, name in category_names(text).items()
    ),
    private=True,
)
GAP_CODES = _per_column(
    "gap_codes",
    "Codes for a gap",
    "They count as gaps in that column alone.",
    default=lambda columns: _usual_gap_codes(columns.source, columns.target),
    when=lambda columns: bool(columns.gap_codes),
    private=True,
)
ANSWERED = _per_column(
    "answered", "Answered questions", "What the Data page no longer asks of a column.", worded=lambda _: ""
)
FILTERS = Conditions(
    "filters",
    "Only rows where",
    "A row is used if it meets every condition.",
    reads=Columns,
    default=[],
    options=all_columns,
    when=lambda columns: "filters" in columns.given,
    owner=SOME_COLUMNS,
    place="nowhere",
    private=True,
)
GAPS = Choice(
    "gaps",
    "Rows with a gap",
    "What to do when a feature is missing.",
    default="unknown",
    options={
        "unknown": "Keep it: a gap is no evidence",
        "fill": "Fill with the median or commonest value",
        "drop": "Leave the row out",
    },
)
SCALE = Flag(
    "scale",
    "Scale the features",
    "Gives each feature the same spread, so that large units do not dominate.",
    default=True,
)
ROBUST = Flag(
    "robust",
    "Keep wild values from setting the scale",
    "A few values that lie far from all the others, such as a slip of unit, are drawn in towards them.",
    default=True,
    place="fold",
)


def _for_each_column(
    key: str, label: str, help_: str, default: Callable[[Columns], Mapping[str, str]]
) -> Names[Columns]:
    return Names(
        key,
        label,
        help_,
        reads=Columns,
        default=default,
        options=lambda columns: columns.source.columns,
        when=lambda columns: key in columns.given,
        owner=SOME_COLUMNS,
        place="nowhere",
        private=True,
    )


TITLES = _for_each_column(
    "titles",
    "Name to show",
    "Stands for a column in pictures, sentences and reports.",
    lambda s: file_labels(s.source),
)
UNITS = _for_each_column("units", "Unit", "Follows a column's name.", lambda s: file_units(s.source))

ROLE_CONTROLS: tuple[Declared, ...] = (
    *(TARGET, CUTS, FEATURES, ROW_NAMES, GROUP, SPLIT, COUNTS),
    *(KINDS, CATEGORIES, GAP_CODES, FILTERS, ANSWERED),
    *(GAPS, SCALE, ROBUST, TITLES, UNITS),
)
# These follow the user to every page.
DATA_CONTROLS: tuple[Declared, ...] = (
    *ROLE_CONTROLS,
    *LABEL_CONTROLS,
    *(control for controls in SOURCE_CONTROLS.values() for control in controls),
)
