"""The controls that say what each column is for, and where the labels come from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from credal_lab.inputs.source import SOURCE_CONTROLS, Source
from credal_lab.inputs.titles import file_labels, follow_columns
from credal_lab.settings.common import SEED
from credal_lab.settings.context import Context, Declared
from credal_lab.settings.controls import Choice, Choices, Flag, Names, Number, Thresholds
from credal_lab.settings.owners import Owner, by_name
from credal_lab.settings.values import Given, Settings
from evcore._utils.cache import remembered
from evcore.data.roles import is_numeric
from evcore.data.soft_labels import rating_values
from evcore.errors import InputError

LABEL_KINDS = {
    "certain": "The class column, taken as certain",
    "simulated": "A simulated doubtful expert",
    "doubt": "A class, and a column of doubt",
    "confidence": "A class, and a column of confidence",
    "sets": "Sets of classes, such as a|b",
    "probabilities": "A probability column for each class",
    "plausibilities": "A plausibility column for each class",
    "raters": "A column for each rater",
    "masses": "A column for each set",
}
KINDS_WITH_ONE_COLUMN = ("doubt", "confidence")
KINDS_WITHOUT_A_CLASS = ("probabilities", "plausibilities", "raters", "masses")
_NO_COLUMN = "none"


@dataclass(frozen=True, eq=False, kw_only=True)
class Columns(Context):
    """Settings, with the table whose columns they refer to. external: results computed elsewhere."""

    source: Source
    external: Source | None = None

    @property
    def target(self) -> str | None:
        return self.source.columns.get(self[TARGET])

    @property
    def label_columns(self) -> list[str]:
        return [self.source.columns[key] for key in self[LABEL_COLUMNS]]

    @property
    def data_controls(self) -> tuple[Declared, ...]:
        """Those of DATA_CONTROLS that apply to this source."""
        if self.source.table.is_matrix:
            return ()
        return (*SOURCE_CONTROLS.get(self.source.key, ()), *ROLE_CONTROLS, *LABEL_CONTROLS)


def columns_of(source: Source, given: Given, external: Source | None = None) -> Columns:
    return Columns(settings=Settings(given, source.presets.columns), source=source, external=external)


def _key_of(columns: Columns, name: str | None) -> str:
    return _NO_COLUMN if name is None else columns.source.keys_of([name])[0]


def _usual_target(columns: Columns) -> str:
    # When the labels have columns of their own, a guessed class is likelier a feature than the truth.
    if columns[LABELS] in KINDS_WITHOUT_A_CLASS:
        return _NO_COLUMN
    return _key_of(columns, columns.source.suggestion.target)


def _possible_features(columns: Columns) -> dict[str, str]:
    dates = set(columns.source.table.frame.select_dtypes(["datetime", "datetimetz"]))
    taken = dates | {columns.target}
    return {key: name for key, name in columns.source.columns.items() if name not in taken}


def _usual_features(columns: Columns) -> list[str]:
    possible = _possible_features(columns)
    return [key for key in columns.source.keys_of(columns.source.suggestion.features) if key in possible]


def _possible_label_columns(columns: Columns) -> dict[str, str]:
    if columns[LABELS] == "raters":
        return columns.source.columns
    frame = columns.source.table.frame
    return {key: name for key, name in columns.source.columns.items() if is_numeric(frame[name])}


@remembered
def _rating_values(source: Source, names: list[str]) -> list[str]:
    try:
        return rating_values(source.table.frame[names])
    except InputError:  # Reading the labels says why.
        return []


def _ratings(columns: Columns) -> list[str]:
    return _rating_values(columns.source, columns.label_columns)


def _usual_full_scale(columns: Columns) -> float:
    frame: pd.DataFrame = columns.source.table.frame[columns.label_columns]
    largest = frame.max(axis=None)
    if largest > 1 and frame.columns.str.contains("percent|pct|%", case=False).all():
        return 100.0
    return next((scale for scale in (1.0, 5.0, 10.0) if largest <= scale), 100.0)


def _usual_labels(columns: Columns) -> str:
    suggestion = columns.source.suggestion
    return "masses" if suggestion.mass_columns and not suggestion.target else "certain"


def _has_a_numeric_class(columns: Columns) -> bool:
    return (
        columns.target is not None
        and is_numeric(columns.source.table.frame[columns.target])
        and (columns.is_set(CUTS) or _n_values(columns.source, columns.target) > 2)
    )


@remembered
def _n_values(source: Source, name: str) -> int:
    return int(source.table.frame[name].nunique())


def _has_label_columns(columns: Columns) -> bool:
    return columns[LABELS] in (*KINDS_WITH_ONE_COLUMN, *KINDS_WITHOUT_A_CLASS)


def _is_simulated(columns: Columns) -> bool:
    return columns[LABELS] == "simulated"


A_COLUMN = Owner(
    "a column that this table lacks", Columns, lambda s: list(s.source.columns.values()), by_name("c")
)
_THE_LABEL_COLUMNS = Owner("other label columns", Columns, lambda s: sorted(s.label_columns))

TARGET = Choice(
    "target",
    "Class",
    "The column to predict. Clustering only compares with it.",
    reads=Columns,
    default=_usual_target,
    options=lambda s: {_NO_COLUMN: "No class"} | s.source.columns,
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
FEATURES = Choices(
    "features",
    "Features",
    "The columns that describe a row. Text is encoded as categories.",
    reads=Columns,
    default=_usual_features,
    options=_possible_features,
    barred=lambda s: [s[TARGET]],
    owner=A_COLUMN,
)
ROW_NAMES = Choice(
    "row_names",
    "Row names",
    "What to call each row in results.",
    reads=Columns,
    default=lambda s: _key_of(s, s.source.suggestion.names),
    options=lambda s: {_NO_COLUMN: "Row numbers"} | s.source.columns,
    owner=A_COLUMN,
)
GAPS = Choice(
    "gaps",
    "Rows with a gap",
    "What to do when a feature is missing.",
    default="drop",
    options={
        "drop": "Leave the row out",
        "fill": "Fill with the median or commonest value",
        "unknown": "Keep it: a gap is no evidence",
    },
)
SCALE = Flag(
    "scale",
    "Scale the features",
    "Gives each feature the same spread, so that large units do not dominate.",
    default=True,
)
LABELS = Choice(
    "labels",
    "Labels come from",
    "How your table records what is known of each row's class.",
    reads=Columns,
    default=_usual_labels,
    options=LABEL_KINDS,
)
DOUBT = Number(
    "doubt",
    "Mean doubt",
    "The expert's average doubt, which is also the share of labels that they get wrong.",
    reads=Columns,
    default=0.4,
    low=0.0,
    high=0.9,
    step=0.05,
    when=_is_simulated,
)
LABEL_SEED = replace(SEED, key="label_seed", label="Random seed of the expert").only_when(
    Columns, _is_simulated
)
LABEL_COLUMNS = Choices(
    "label_columns",
    "Label columns",
    "The column of doubt or confidence, where a blank means no doubt; or one column for each class, "
    "set or rater.",
    reads=Columns,
    default=lambda s: s.source.keys_of(s.source.suggestion.mass_columns) if s[LABELS] == "masses" else [],
    options=_possible_label_columns,
    at_most=lambda s: 1 if s[LABELS] in KINDS_WITH_ONE_COLUMN else None,
    when=_has_label_columns,
    owner=A_COLUMN,
)
RATINGS = Names(
    "ratings",
    "What each rating means",
    "Type the class that each rating stands for. Leave it blank for “don't know”.",
    reads=Columns,
    default=lambda s: {value: value for value in _ratings(s)},
    options=lambda s: {value: f"Rating {value}" for value in _ratings(s)},
    when=lambda s: s[LABELS] == "raters" and bool(_ratings(s)),
    private=True,
)
FULL_SCALE = Number(
    "full_scale",
    "Full scale",
    "The number that means “completely”: 1 for shares, 100 for percentages, 5 for a five-point scale.",
    reads=Columns,
    default=_usual_full_scale,
    low=1e-6,
    high=1e6,
    typed=True,
    when=lambda s: _has_label_columns(s) and s[LABELS] != "raters" and bool(s.label_columns),
    owner=_THE_LABEL_COLUMNS,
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
        owner=replace(A_COLUMN, carry=follow_columns),
        place="nowhere",
        private=True,
    )


TITLES = _for_each_column(
    "titles",
    "Name to show",
    "Stands for a column in pictures, sentences and reports.",
    lambda s: file_labels(s.source),
)
UNITS = _for_each_column(
    "units", "Unit", "Follows a column's name.", lambda s: dict.fromkeys(s.source.columns, "")
)


def shown_titles(columns: Columns) -> dict[str, str]:
    """For the columns that are not shown under their own names."""
    titles, units = columns[TITLES], columns[UNITS]
    return {
        name: (titles[key] or name) + (f" ({units[key]})" if units[key] else "")
        for key, name in columns.source.columns.items()
        if titles[key] or units[key]
    }


ROLE_CONTROLS: tuple[Declared, ...] = (TARGET, CUTS, FEATURES, ROW_NAMES, GAPS, SCALE, TITLES, UNITS)
LABEL_CONTROLS: tuple[Declared, ...] = (LABELS, DOUBT, LABEL_SEED, LABEL_COLUMNS, RATINGS, FULL_SCALE)
# These follow the user to every page.
DATA_CONTROLS: tuple[Declared, ...] = (
    *ROLE_CONTROLS,
    *LABEL_CONTROLS,
    *(control for controls in SOURCE_CONTROLS.values() for control in controls),
)


def role_keywords(columns: Columns) -> dict[str, Any]:
    """For `prepare`."""
    if columns.source.table.is_matrix:
        return {}
    names = columns.source.columns
    return {
        "features": [names[key] for key in columns[FEATURES]],
        "target": columns.target,
        "names": names.get(columns[ROW_NAMES]),
        "gaps": columns[GAPS],
        "scale": columns[SCALE],
        **_cut_keywords(columns),
        **({"titles": titles} if (titles := shown_titles(columns)) else {}),
    }


def _cut_keywords(columns: Columns) -> dict[str, Any]:
    cuts = CUTS.numbers(columns[CUTS]) if columns.in_force([CUTS]) else []
    return {"cuts": cuts} if cuts else {}


def label_keywords(columns: Columns) -> dict[str, Any] | None:
    """For `read_labels`; None when the labels are certain."""
    kind = columns[LABELS]
    if columns.source.table.is_matrix or kind == "certain":
        return None
    keywords: dict[str, Any] = {"kind": kind}
    if kind not in KINDS_WITHOUT_A_CLASS or (kind == "masses" and columns.target):
        keywords |= {"target": columns.target, **_cut_keywords(columns)}
    if kind == "simulated":
        keywords |= {"doubt": columns[DOUBT], "random_state": columns[LABEL_SEED]}
    if _has_label_columns(columns):
        keywords["columns"] = columns.label_columns
    if columns.in_force([RATINGS]):
        keywords["ratings"] = {value: meaning or None for value, meaning in columns[RATINGS].items()}
    if columns.in_force([FULL_SCALE]):
        keywords["full_scale"] = columns[FULL_SCALE]
    return keywords
