"""A first guess at what each column is for. The user has the last word."""

import re
from dataclasses import dataclass
from enum import Enum

import numpy as np
import pandas as pd

from evcore.data.mass_columns import mass_columns, result_columns

MAX_CATEGORIES = 50
_MAX_SUGGESTED_CATEGORIES = 12
_MAX_GAP_SHARE = 0.3
_MANY_CASES = 200
_CLASS_WORDS = {"class", "classe", "species", "label", "target", "diagnosis", "outcome", "result"}
_CLASS_WORDS |= {"survived", "died", "death", "relapse", "recurrence", "churn"}
# These name the class only when they stand alone: an age group is none.
_WEAK_CLASS_NAMES = {"group", "y", "status", "type", "category"}
_IDENTIFIER_WORDS = {"id", "identifier", "name", "key", "code", "row", "uuid", "mrn"}
_COUNTER_WORDS = {"number", "no", "nr", "num"}
_CASE_NAMES = {
    "patient",
    "subject",
    "participant",
    "respondent",
    "record",
    "sample",
    "case",
    "index",
    "person",
}
_DATE_WORDS = {"date", "year", "timestamp"}
_BOOKKEEPING = re.compile(r"redcap_\w+|\w+_complete")


class Reason(Enum):
    """Why a column is not a feature."""

    EMPTY = "empty"
    CONSTANT = "constant"
    DATE = "a date"
    IDENTIFIER = "an identifier"
    FREE_TEXT = "text with many different values"
    GAPS = "too many gaps"
    SPLIT = "marks training and test rows"
    MASSES = "masses of sets of classes"
    RESULT = "an exported result"
    BOOKKEEPING = "REDCap's bookkeeping"

    def __str__(self) -> str:
        return self.value


_NEVER_A_CLASS = (Reason.MASSES, Reason.RESULT, Reason.BOOKKEEPING)


@dataclass(frozen=True)
class Suggestion:
    features: tuple[str, ...]
    target: str | None
    names: str | None
    ignored: dict[str, Reason]

    @property
    def mass_columns(self) -> list[str]:
        return [name for name, reason in self.ignored.items() if reason is Reason.MASSES]


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def as_text(column: pd.Series) -> pd.Series:
    """Cells as people wrote them: 1, not 1.0. Gaps stay gaps."""
    if column.dtype.kind == "f":
        return column.map("{:.15g}".format, na_action="ignore").astype("str")
    return column.astype("str")


def split_column(frame: pd.DataFrame) -> str | None:
    """A column that marks each row as "train" or "test", if there is one."""
    for name, column in frame.items():
        if column.dtype.kind == "O" and set(map(str, column.unique())) == {"train", "test"}:
            return str(name)
    return None


def suggest_roles(frame: pd.DataFrame) -> Suggestion:
    levels = frame.nunique()
    ignored = {}
    for name, column in frame.items():
        if reason := _reason_to_ignore(name, column, levels[name]):
            ignored[name] = reason
    if levels.size and _is_a_serial_number(frame.iloc[:, 0]):
        ignored[frame.columns[0]] = Reason.IDENTIFIER
    if "record_id" in frame or frame.columns.str.startswith("redcap_").any():
        ignored |= {name: Reason.BOOKKEEPING for name in frame if _BOOKKEEPING.fullmatch(name)}
    ignored |= dict.fromkeys(result_columns(frame), Reason.RESULT)
    ignored |= dict.fromkeys(mass_columns(frame), Reason.MASSES)
    if split := split_column(frame):
        ignored[split] = Reason.SPLIT
    target = _class_column(frame, levels, ignored)
    ignored.pop(target, None)
    labels = (
        name for name, reason in ignored.items() if reason is Reason.IDENTIFIER and levels[name] == len(frame)
    )
    names = next(labels, None)
    ignored.pop(names, None)
    features = tuple(name for name in frame if name not in ignored and name not in (target, names))
    return Suggestion(features, target, names, ignored)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]


def is_whole(column: pd.Series) -> bool:
    return is_numeric(column) and bool((column.dropna() % 1 == 0).all())


def _reason_to_ignore(name: str, column: pd.Series, n_levels: int) -> Reason | None:
    words = _words(name)
    n_rows = len(column)
    if n_levels == 0 or (n_levels == 1 and n_rows > 1):
        return Reason.CONSTANT if n_levels else Reason.EMPTY
    is_named_a_date = words[0] in _DATE_WORDS or words[-1] in _DATE_WORDS
    if column.dtype.kind == "M" or (is_named_a_date and _could_be_dates(column)):
        return Reason.DATE
    if is_numeric(column):
        is_counter = words[-1] in _COUNTER_WORDS or (len(words) == 1 and words[0] in _CASE_NAMES)
        named = words[-1] in _IDENTIFIER_WORDS or (is_counter and n_levels > min(n_rows / 3, _MANY_CASES))
        counts_up = n_rows >= 10 and column.iloc[0] in (0, 1) and (np.diff(column) == 1).all()
        if is_whole(column) and (named or counts_up):
            return Reason.IDENTIFIER
    elif words[-1] in _IDENTIFIER_WORDS or (n_levels == n_rows and n_rows > 3):
        return Reason.IDENTIFIER
    elif n_levels > _MAX_SUGGESTED_CATEGORIES:
        return Reason.FREE_TEXT
    return Reason.GAPS if column.isna().mean() > _MAX_GAP_SHARE and n_rows > 10 else None


def _could_be_dates(column: pd.Series) -> bool:
    """Years, or days and seconds as programs count them. Cigarettes a year are neither."""
    if not is_numeric(column):
        return bool(column.dropna().head(20).astype("str").str.contains(r"\d\D+\d|\d{4}").all())
    return is_whole(column) and (column.dropna().between(1800, 2100).all() or column.min() > 20_000)


def _is_a_serial_number(first: pd.Series) -> bool:
    """Long whole numbers that hardly repeat and are not round, in order or without a name."""
    if len(first) < 8 or not is_whole(first) or first.hasnans or first.min() < 10_000:
        return False
    is_unnamed = re.fullmatch(r"column \d+|\d+", str(first.name)) is not None
    is_in_order = first.is_monotonic_increasing and first.max() < 2 * first.min()
    return (
        first.nunique() >= 0.9 * len(first) and (first % 10 == 0).mean() < 0.5 and (is_unnamed or is_in_order)
    )


def _class_column(frame: pd.DataFrame, levels: pd.Series, ignored: dict[str, Reason]) -> str | None:
    """The values say which columns could be a class. Of those, it is named as one, or stands last."""
    few = [name for name in frame if 1 <= levels[name] <= MAX_CATEGORIES and frame[name].dtype.kind != "M"]
    repeating = [name for name in few if levels[name] <= min(10, len(frame) / 3) and is_whole(frame[name])]
    text = [name for name in few if not is_numeric(frame[name])]
    possible = [
        name for name in few if name in (*text, *repeating) and ignored.get(name) not in _NEVER_A_CLASS
    ]
    usable = [name for name in possible if name not in ignored]
    by_last_word = [name for name in possible if _words(name)[-1] in _CLASS_WORDS]
    by_any_word = [name for name in possible if _CLASS_WORDS & set(_words(name))]
    alone = [name for name in possible if name.lower() in _CLASS_WORDS]
    weakly = [name for name in usable if name.lower() in _WEAK_CLASS_NAMES]
    # A class may be blank for the rows to predict.
    last = [
        name
        for name in frame.columns[1:][-1:]
        if name in usable or (name in text and ignored.get(name) is Reason.GAPS)
    ]
    ranked = [
        *alone,
        *by_last_word,
        *by_any_word,
        *weakly,
        *last,
        *(name for name in reversed(text) if name in usable),
    ]
    return next(iter(ranked), None)
