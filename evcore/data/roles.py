"""A first guess at what each column is for. The user has the last word."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

MAX_CATEGORIES = 50
_MAX_SUGGESTED_CATEGORIES = 12
_MAX_GAP_SHARE = 0.3
_CLASS_WORDS = {"class", "classe", "species", "label", "target", "diagnosis", "outcome", "group", "y"}
_IDENTIFIER_WORDS = {"id", "identifier", "name", "index", "key", "code", "row", "uuid", "mrn"}
_COUNTER_WORDS = {"number", "no", "nr", "num"}
_DATE_WORDS = {"date", "year", "timestamp"}


@dataclass(frozen=True)
class Suggestion:
    features: tuple[str, ...]
    target: str | None
    names: str | None
    ignored: dict[str, str]  # The reason for each column that is left out.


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
    if split := split_column(frame):
        ignored[split] = "marks training and test rows"
    target = _class_column(frame, levels, ignored)
    ignored.pop(target, None)
    labels = (
        name for name, reason in ignored.items() if reason == "an identifier" and levels[name] == len(frame)
    )
    names = next(labels, None)
    ignored.pop(names, None)
    features = tuple(name for name in frame if name not in ignored and name not in (target, names))
    return Suggestion(features, target, names, ignored)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]


def is_whole(column: pd.Series) -> bool:
    return is_numeric(column) and bool((column.dropna() % 1 == 0).all())


def _reason_to_ignore(name: str, column: pd.Series, n_levels: int) -> str | None:
    words = _words(name)
    n_rows = len(column)
    if n_levels == 0 or (n_levels == 1 and n_rows > 1):
        return "constant" if n_levels else "empty"
    if column.dtype.kind == "M" or words[0] in _DATE_WORDS or words[-1] in _DATE_WORDS:
        return "a date"
    if is_numeric(column):
        named = words[-1] in _IDENTIFIER_WORDS or (words[-1] in _COUNTER_WORDS and n_levels > n_rows / 3)
        counts_up = n_rows >= 10 and column.iloc[0] in (0, 1) and (np.diff(column) == 1).all()
        if is_whole(column) and (named or counts_up):
            return "an identifier"
    elif words[-1] in _IDENTIFIER_WORDS or (n_levels == n_rows and n_rows > 3):
        return "an identifier"
    elif n_levels > _MAX_SUGGESTED_CATEGORIES:
        return f"text with {n_levels:,} different values"
    return "too many gaps" if column.isna().mean() > _MAX_GAP_SHARE and n_rows > 10 else None


def _class_column(frame: pd.DataFrame, levels: pd.Series, ignored: dict[str, str]) -> str | None:
    few = [name for name in frame if 1 <= levels[name] <= MAX_CATEGORIES and frame[name].dtype.kind != "M"]
    repeating = [name for name in few if levels[name] <= min(10, len(frame) / 3) and is_whole(frame[name])]
    text = [name for name in few if not is_numeric(frame[name])]
    named = [name for name in few if _CLASS_WORDS & set(_words(name)) and name in (*text, *repeating)]
    usable = [name for name in (*text, *repeating) if name not in ignored]
    last = [name for name in frame.columns[-1:] if name in usable and frame.shape[1] > 1]
    # A class is usually named as one, or else stands last.
    return next(iter(named + last + [name for name in reversed(text) if name in usable]), None)
