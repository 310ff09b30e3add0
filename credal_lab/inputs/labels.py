"""The controls that say where the labels come from."""

from dataclasses import replace

import pandas as pd

from credal_lab.inputs.column_lists import ColumnSet
from credal_lab.inputs.on_a_table import SOME_COLUMNS, OnATable, all_columns
from credal_lab.inputs.source import Source
from credal_lab.settings.common import SEED
from credal_lab.settings.context import Declared
from credal_lab.settings.controls import Choice, Names, Number
from credal_lab.settings.owners import Owner
from evcore._utils.cache import remembered
from evcore.data.cells import is_numeric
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


def label_columns(columns: OnATable) -> list[str]:
    return [columns.source.columns[key] for key in columns[LABEL_COLUMNS]]


def _possible_label_columns(columns: OnATable) -> dict[str, str]:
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


def _ratings(columns: OnATable) -> list[str]:
    return _rating_values(columns.source, label_columns(columns))


def _usual_full_scale(columns: OnATable) -> float:
    frame: pd.DataFrame = columns.source.table.frame[label_columns(columns)]
    largest = frame.max(axis=None)
    if largest > 1 and frame.columns.str.contains("percent|pct|%", case=False).all():
        return 100.0
    return next((scale for scale in (1.0, 5.0, 10.0) if largest <= scale), 100.0)


def _usual_labels(columns: OnATable) -> str:
    suggestion = columns.source.suggestion
    return "masses" if suggestion.mass_columns and not suggestion.target else "certain"


def _has_label_columns(columns: OnATable) -> bool:
    return columns[LABELS] in (*KINDS_WITH_ONE_COLUMN, *KINDS_WITHOUT_A_CLASS)


def _is_simulated(columns: OnATable) -> bool:
    return columns[LABELS] == "simulated"


_THE_LABEL_COLUMNS = Owner("other label columns", OnATable, lambda s: sorted(label_columns(s)))

LABELS = Choice(
    "labels",
    "Labels come from",
    "How your table records what is known of each row's class.",
    reads=OnATable,
    default=_usual_labels,
    options=LABEL_KINDS,
)
DOUBT = Number(
    "doubt",
    "Mean doubt",
    "The expert's average doubt, which is also the share of labels that they get wrong.",
    reads=OnATable,
    default=0.4,
    low=0.0,
    high=0.9,
    step=0.05,
    when=_is_simulated,
)
LABEL_SEED = replace(SEED, key="label_seed", label="Random seed of the expert").only_when(
    OnATable, _is_simulated
)
LABEL_COLUMNS = ColumnSet(
    "label_columns",
    "Label columns",
    "The column of doubt or confidence, where a blank means no doubt; or one column for each class, "
    "set or rater.",
    reads=OnATable,
    default=lambda s: s.source.keys_of(s.source.suggestion.mass_columns) if s[LABELS] == "masses" else [],
    options=_possible_label_columns,
    at_most=lambda s: 1 if s[LABELS] in KINDS_WITH_ONE_COLUMN else None,
    columns=all_columns,
    when=_has_label_columns,
    owner=SOME_COLUMNS,
)
RATINGS = Names(
    "ratings",
    "What each rating means",
    "Type the class that each rating stands for. Leave it blank for “don't know”.",
    reads=OnATable,
    default=lambda s: {value: value for value in _ratings(s)},
    options=lambda s: {value: f"Rating {value}" for value in _ratings(s)},
    when=lambda s: s[LABELS] == "raters" and bool(_ratings(s)),
    private=True,
)
FULL_SCALE = Number(
    "full_scale",
    "Full scale",
    "The number that means “completely”: 1 for shares, 100 for percentages, 5 for a five-point scale.",
    reads=OnATable,
    default=_usual_full_scale,
    low=1e-6,
    high=1e6,
    typed=True,
    when=lambda s: _has_label_columns(s) and s[LABELS] != "raters" and bool(label_columns(s)),
    owner=_THE_LABEL_COLUMNS,
)
LABEL_CONTROLS: tuple[Declared, ...] = (LABELS, DOUBT, LABEL_SEED, LABEL_COLUMNS, RATINGS, FULL_SCALE)
