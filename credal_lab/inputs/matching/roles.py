"""The roles of a table's columns, when some of them are sources."""

import re
from dataclasses import replace
from itertools import combinations

import pandas as pd

from credal_lab.inputs.matching.columns import PREDICTED, SAMPLE_ROWS, TRUTH, ResultColumns, could_be_labels
from credal_lab.inputs.matching.sources import has_rival_masses, sources_in
from evcore.data import vocabulary
from evcore.data.cells import as_text, is_numeric
from evcore.data.reasons import Reason
from evcore.data.roles import Suggestion, suggest_roles

OF_THE_TRUTH = re.compile(r"truth|gold|actual|true|reference", re.IGNORECASE)
_RATER = re.compile(r"(rater|annotator|coder|judge|reader|reviewer|observer|labell?er|grader|voter)\d*")
# These may also name a feature, as in “saw a doctor”.
_OTHER_SOURCE = re.compile(
    r"(source|model|classifier|sensor|expert|doctor|dr|nurse|clinician|vote|opinion|guess|said|says)\d*"
)
# Features share these too: answers, codes, bases, genotypes.
_COMMON_VALUE = re.compile(
    r"yes|no|true|false|present|absent|pos(itive)?|neg(ative)?|(ab)?normal|off|.{1,2}|[\W\d]+", re.IGNORECASE
)
_MOST_RATERS = 50
_LEAST_KAPPA = 0.2


def _likely_sources(frame: pd.DataFrame, *besides: str | None) -> list[ResultColumns]:
    rest = frame[[name for name in frame if name not in (*besides, "row name")]]
    return [each.columns for each in sources_in(rest, ()) if each.is_likely]


def source_columns(frame: pd.DataFrame, *besides: str | None) -> list[str]:
    return [name for columns in _likely_sources(frame, *besides) for name in columns.names]


def _has_the_word(name: str, word: re.Pattern[str]) -> bool:
    return any(map(word.fullmatch, vocabulary.words_of(name)))


def _names_a_source(name: str) -> bool:
    return _has_the_word(name, _RATER) or _has_the_word(name, _OTHER_SOURCE) or bool(PREDICTED.search(name))


def names_the_truth(name: str) -> bool:
    return bool(TRUTH.fullmatch(name)) or name.lower() in vocabulary.CLASSES


def named_truth(frame: pd.DataFrame, ids: str | None) -> str | None:
    """The column that is named as the truth; or as a class, beside some results."""
    labels = [name for name in frame if name != ids and could_be_labels(frame[name])]
    if named := [name for name in labels if TRUTH.fullmatch(name)]:
        return named[0]
    return next((name for name in labels if names_the_truth(name) and source_columns(frame, name, ids)), None)


def unnamed_truth(frame: pd.DataFrame, ids: str | None) -> str | None:
    """The one column of labels, beside other sources, whose name hints at the truth or at least at no source.

    Pooled as a rater, the truth would flatter the result. A rater taken for it is only left out.
    """
    sources = _likely_sources(frame, ids)
    labels = [columns.names[0] for columns in sources if columns.kind == "labels"]
    hinted = [name for name in labels if _has_the_word(name, OF_THE_TRUTH)]
    possible = hinted or [name for name in labels if not _names_a_source(name)]
    return possible[0] if len(possible) == 1 and len(sources) > 1 else None


def roles_beside_sources(frame: pd.DataFrame, ids: str | None, target: str | None = None) -> Suggestion:
    """No source is a feature or a label. target: the class, if the user has named it."""
    named = target or named_truth(frame, ids)
    truth = named or unnamed_truth(frame, ids)
    taken = source_columns(frame, truth, ids)
    others = suggest_roles(frame, truth, taken)
    reasons = others.reasons | dict.fromkeys(taken, Reason.SOURCE)
    if named:
        reasons[named] = Reason.NAMED_CLASS
    elif truth:
        reasons[truth] = Reason.LONE_LABELS
    elif others.target:
        reasons[others.target] = Reason.NOT_NAMED_TRUTH
    return replace(others, target=truth, reasons=reasons)


def _first_values(frame: pd.DataFrame, name: str) -> pd.Series:
    return frame[name].dropna().head(SAMPLE_ROWS).reset_index(drop=True)


def _are_classes(values: set[str]) -> bool:
    """As opposed to the answers, codes or steps of a scale that features share."""
    words = [value for value in values if not _COMMON_VALUE.fullmatch(value)]
    return 2 * len(words) > len(values) and vocabulary.scale_order(words) is None


def _agree_as_raters(frame: pd.DataFrame) -> bool:
    """Some two agree well beyond chance, and no two always differ, as a home team and an away team do."""
    some_agree = False
    for first, second in combinations([as_text(frame[name]) for name in frame], 2):
        both = first.notna() & second.notna()
        if not both.any():
            continue
        agreement = (first[both] == second[both]).mean()
        if agreement == 0:
            return False
        shares = [column[both].value_counts(normalize=True) for column in (first, second)]
        by_chance = (shares[0] * shares[1]).sum()
        some_agree |= agreement > by_chance + _LEAST_KAPPA * (1 - by_chance)
    return some_agree


def _are_raters_alone(frame: pd.DataFrame, usual: Suggestion) -> bool:
    """Every column in use names the same classes, and either their names or those classes tell of raters."""
    in_use = [name for name in frame if name in usual.features or name == usual.target]
    truths = [name for name in in_use if names_the_truth(name)]
    raters = [name for name in in_use if name not in truths]
    if not 2 <= len(raters) <= _MOST_RATERS:
        return False
    most_say_rater = 2 * sum(_has_the_word(name, _RATER) for name in raters) > len(raters)
    are_named_so = most_say_rater or all(map(_names_a_source, in_use))
    # Every table is asked, so the quick tests come first.
    if not are_named_so and any(is_numeric(frame[name]) for name in raters):
        return False
    sample = pd.DataFrame({name: _first_values(frame, name) for name in in_use})
    values = {value for name in raters for value in as_text(sample[name]).dropna()}
    if not (are_named_so or (_are_classes(values) and _agree_as_raters(frame[raters].head(SAMPLE_ROWS)))):
        return False
    # Features may share their categories with each other, but hardly with the class.
    if any(as_text(sample[name]).dropna().isin(values).mean() <= 0.5 for name in truths):
        return False
    return all(could_be_labels(sample[name]) for name in raters) and source_columns(sample[raters]) == raters


def guess_roles(frame: pd.DataFrame, target: str | None = None) -> Suggestion:
    """One group of masses is the table's soft labels, and several are sources. So are raters alone."""
    usual = suggest_roles(frame, target)
    if has_rival_masses(frame) or _are_raters_alone(frame, usual):
        return roles_beside_sources(frame, usual.names, target)
    return usual
