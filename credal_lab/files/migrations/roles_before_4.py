"""The roles that columns were guessed to have before format 4. A file left unsaid those not then in use.

Like the steps of `migrations`, this never changes.
"""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evcore.data.cells import is_numeric, is_whole
from evcore.data.mass_columns import mass_columns, result_columns
from evcore.data.vocabulary import words_of

_CLASSES = {"class", "classe", "species", "label", "target", "diagnosis", "outcome", "result"}
_CLASSES |= {"survived", "died", "death", "relapse", "recurrence", "churn"}
_IDENTIFIERS = {"id", "identifier", "name", "key", "code", "row", "uuid", "mrn"}
_CASES = {"patient", "subject", "participant", "respondent", "record", "sample", "case", "index", "person"}


@dataclass(frozen=True)
class OldRoles:
    features: list[str]
    target: str | None
    names: str | None
    split: str | None
    has_masses: bool


def old_roles(frame: pd.DataFrame) -> OldRoles:
    ignored = {name: why for name, column in frame.items() if (why := _why_ignored(name, column))}
    if frame.shape[1] and _is_serial(frame.iloc[:, 0]):
        ignored[frame.columns[0]] = "identifier"
    if "record_id" in frame or frame.columns.str.startswith("redcap_").any():
        ignored |= {name: "never" for name in frame if re.fullmatch(r"redcap_\w+|\w+_complete", name)}
    masses = mass_columns(frame)
    ignored |= dict.fromkeys([*result_columns(frame), *masses], "never")
    texts = (name for name in frame if frame[name].dtype.kind == "O")
    split = next((name for name in texts if set(map(str, frame[name].unique())) == {"train", "test"}), None)
    if split:
        ignored[split] = "split"
    target = _target(frame, ignored)
    identifiers = (name for name, why in ignored.items() if why == "identifier" and name != target)
    names = next((name for name in identifiers if frame[name].nunique() == len(frame)), None)
    features = [name for name in frame if name not in ignored and name != target]
    return OldRoles(features, target, names, split, bool(masses))


def _why_ignored(name: str, column: pd.Series) -> str:
    words = words_of(name)
    n_rows, n_values = len(column), column.nunique()
    if n_values == 0 or (n_values == 1 and n_rows > 1):
        return "constant"
    if column.dtype.kind == "M" or ({words[0], words[-1]} & {"date", "year", "timestamp"} and _dated(column)):
        return "date"
    if is_numeric(column):
        is_counter = words[-1] in ("number", "no", "nr", "num") or (len(words) == 1 and words[0] in _CASES)
        is_named = words[-1] in _IDENTIFIERS or (is_counter and n_values > min(n_rows / 3, 200))
        counts_up = n_rows >= 10 and column.iloc[0] in (0, 1) and (np.diff(column) == 1).all()
        if is_whole(column) and (is_named or counts_up):
            return "identifier"
    elif words[-1] in _IDENTIFIERS or n_values == n_rows > 3:
        return "identifier"
    elif n_values > 12:
        return "text"
    return "gaps" if column.isna().mean() > 0.3 and n_rows > 10 else ""


def _dated(column: pd.Series) -> bool:
    if is_numeric(column):
        return is_whole(column) and (column.dropna().between(1800, 2100).all() or column.min() > 20_000)
    return bool(column.dropna().head(20).astype("str").str.contains(r"\d\D+\d|\d{4}").all())


def _is_serial(first: pd.Series) -> bool:
    if len(first) < 8 or not is_whole(first) or first.hasnans or first.min() < 10_000:
        return False
    is_in_order = first.is_monotonic_increasing and first.max() < 2 * first.min()
    is_telling = is_in_order or re.fullmatch(r"column \d+|\d+", str(first.name))
    return bool(is_telling and first.nunique() >= 0.9 * len(first) and (first % 10 == 0).mean() < 0.5)


def _target(frame: pd.DataFrame, ignored: dict[str, str]) -> str | None:
    def could_be(column: pd.Series) -> bool:
        most = 50 if not is_numeric(column) else min(10, len(frame) / 3) if is_whole(column) else 0
        return column.dtype.kind != "M" and 1 <= column.nunique() <= most

    possible = [name for name in frame if could_be(frame[name]) and ignored.get(name) != "never"]
    text = [name for name in possible if not is_numeric(frame[name])]
    usable = [name for name in possible if name not in ignored]
    last = frame.columns[1:][-1:]
    ranked = [
        *(name for name in possible if name.lower() in _CLASSES),
        *(name for name in possible if words_of(name)[-1] in _CLASSES),
        *(name for name in possible if _CLASSES & set(words_of(name))),
        *(name for name in usable if name.lower() in ("group", "y", "status", "type", "category")),
        *(name for name in last if name in usable or (name in text and ignored.get(name) == "gaps")),
        *(name for name in reversed(text) if name not in ignored),
    ]
    return next(iter(ranked), None)
