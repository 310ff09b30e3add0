"""The roles of a table's columns, when some of them are sources."""

from dataclasses import replace

import pandas as pd

from credal_lab.inputs.matching.columns import PREDICTED, TRUTH, could_be_labels
from credal_lab.inputs.matching.sources import has_rival_masses, sources_in
from evcore.data import vocabulary
from evcore.data.reasons import Reason
from evcore.data.roles import Suggestion, suggest_roles


def source_columns(frame: pd.DataFrame, *besides: str | None) -> list[str]:
    rest = frame[[name for name in frame if name not in (*besides, "row name")]]
    return [name for each in sources_in(rest, ()) if each.is_likely for name in each.columns.names]


def named_truth(frame: pd.DataFrame, ids: str | None) -> str | None:
    """The column that is named as the truth; or as a class, beside some results."""
    labels = [name for name in frame if name != ids and could_be_labels(frame[name])]
    if named := [name for name in labels if TRUTH.fullmatch(name)]:
        return named[0]
    classes = (name for name in labels if name.lower() in vocabulary.CLASSES and not PREDICTED.search(name))
    return next((name for name in classes if source_columns(frame, name, ids)), None)


def roles_beside_sources(frame: pd.DataFrame, ids: str | None, truth: str | None) -> Suggestion:
    """No source is a feature or a label. The class is never a guess, which could take a rater for it."""
    taken = source_columns(frame, truth, ids)
    others = suggest_roles(frame, truth, taken)
    reasons = others.reasons | dict.fromkeys(taken, Reason.SOURCE)
    if truth:
        reasons[truth] = Reason.NAMED_CLASS
    elif others.target:
        reasons[others.target] = Reason.NOT_NAMED_TRUTH
    return replace(others, target=truth, reasons=reasons)


def guess_roles(frame: pd.DataFrame, target: str | None = None) -> Suggestion:
    """One group of masses is the table's soft labels, and several are sources."""
    usual = suggest_roles(frame, target)
    if not has_rival_masses(frame):
        return usual
    return roles_beside_sources(frame, usual.names, target or named_truth(frame, usual.names))
