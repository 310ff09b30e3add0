"""A case's reasons in words: its values, beside what is usual for each answer."""

import pandas as pd

from credal_lab.analysis.analysis import Analysis
from credal_lab.analysis.case import Case
from credal_lab.analysis.case_context import LEAST_WEIGHT, Reasons
from credal_lab.phrases import cell, joined, number, sentences
from evcore._utils.numerals import percent

MAX_LISTED = 8
_MAX_NAMED = 3
HOW_TO_READ = "“Usually” gives the middle half of the rows. These are the model's reasons, and not causes."


def reasons_sentence(result: Analysis, case: Case, reasons: Reasons | None) -> str:
    if reasons is None:
        return ""
    found = []
    for k, weights in ((reasons.best, reasons.notable), (reasons.rival, -reasons.notable)):
        named = [f"{name} ({cell(case.values[name])})" for name in weights[weights > 0].index[:_MAX_NAMED]]
        found.append(f"Towards {result.titles[k]}: {joined(named)}." if named else "")
    return sentences(*found)


def usual(result: Analysis, k: int, name: str, value: float | str) -> str:
    """What the rows of that class or cluster have: the middle half of a number, or this category's share."""
    known = result.data.frame[name][result.fit.labels == k].dropna()
    if known.empty:
        return "never recorded"
    if isinstance(value, str):
        return f"{percent((known == value).mean())} have this"
    ends = dict.fromkeys(number(end) for end in known.quantile([0.25, 0.75], interpolation="nearest"))
    return f"usually {' to '.join(ends)}"


def reasons_table(result: Analysis, case: Case, reasons: Reasons | None) -> pd.DataFrame | None:
    """A line for each of the heaviest reasons, if there are any."""
    if reasons is None or reasons.notable.empty:
        return None
    listed = reasons.notable.head(MAX_LISTED)
    finalists = reasons.best, reasons.rival
    lines = [
        [
            cell(case.values[name]),
            result.titles[reasons.best if weight > 0 else reasons.rival],
            abs(weight),
            *(usual(result, k, str(name), case.values[str(name)]) for k in finalists),
        ]
        for name, weight in listed.items()
    ]
    columns = ["value", "speaks for", "weight", *(f"in {result.titles[k]}" for k in finalists)]
    return pd.DataFrame(lines, pd.Index(listed.index, name="feature"), columns)


def beyond_the_values(result: Analysis, reasons: Reasons) -> str:
    """What the list of reasons would leave unexplained."""
    best, rival = result.titles[reasons.best], result.titles[reasons.rival]
    n_best, n_rival = ((result.fit.labels == k).sum() for k in (reasons.best, reasons.rival))
    found = []
    if abs(reasons.others) >= LEAST_WEIGHT:
        found.append(f"Together, its many other values speak for {best if reasons.others > 0 else rival}.")
    elif reasons.notable.empty:
        found.append(f"None of its values does much to tell {best} from {rival}.")
    if reasons.total <= -LEAST_WEIGHT:
        found.append(f"On balance its values speak for {rival}, though the model still puts {best} first.")
    if reasons.total < LEAST_WEIGHT and n_best > n_rival:
        found.append(f"In the data, {best} is the commoner: {n_best:,} rows against {n_rival:,}.")
    return sentences(*found)
