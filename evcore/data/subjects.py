"""Finding the column that tells which rows are one subject's."""

import math
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from evcore._utils.groups import FEWEST_SUBJECTS
from evcore._utils.types import Array
from evcore.data import vocabulary
from evcore.data.profiles import Profile
from evcore.data.reasons import Reason

_FEWEST_NAMED = 5
_MOST_SUBJECTS_A_ROW = 0.6
_MOST_MIXED = 0.05
_NEARLY_CONSECUTIVE = 0.8
_HALF_USED = 0.5
_FIRST_SERIAL = 10_000
# One subject's rows are at most this share of the squared distance apart that two subjects' are.
_ALIKE = 0.5
_ABBREVIATED_ID = re.compile(r"(.|pt|pat|sub|u?subj)id")
_MAX_ROWS = 5000
_MAX_MEASUREMENTS = 50


def find_subjects(
    frame: pd.DataFrame, candidates: Sequence[Profile], target: Profile | None
) -> tuple[str, Reason] | None:
    """By its name; or by two signs: its values look like labels, or their rows share a class or are alike."""
    n_classes = target.n_values if target and target.n_values <= FEWEST_SUBJECTS else 0
    repeating = [
        each
        for each in candidates
        if each.is_discrete and max(_FEWEST_NAMED, 2 * n_classes) <= each.n_values < each.n_known
    ]
    for is_named in (is_named_a_subject, _is_named_an_identifier):
        if named := [each for each in repeating if is_named(each)]:
            return named[0].name, Reason.NAMED_SUBJECT
    classes = np.zeros(len(frame), dtype=int) if target is None else pd.factorize(target.column)[0]
    for each in repeating:
        if not _could_number_subjects(each, is_first=each.name == frame.columns[0]):
            continue
        subjects = pd.factorize(each.column, sort=each.is_numeric)[0]
        rows = np.flatnonzero((classes >= 0) & (subjects >= 0))
        is_of_one_class = (
            target is not None
            and each.n_values >= 2 * target.n_values
            and _share_their_class(subjects[rows], classes[rows])
        )
        if is_of_one_class and _looks_like_labels(each):
            return each.name, Reason.ALIKE_ROWS
        if (is_of_one_class or _are_many_labels(each)) and _are_alike(
            frame.drop(columns=each.name), rows, subjects, classes
        ):
            return each.name, Reason.ALIKE_ROWS
    return None


def is_named_a_subject(profile: Profile) -> bool:
    """Such as patient or subject_id; not patient_age, nor the subject that a pupil studies."""
    *first, last = profile.words
    if first:
        return first[-1] in vocabulary.SUBJECTS and last in vocabulary.IDENTIFIERS | vocabulary.COUNTERS
    is_numbered = profile.is_numeric or _looks_like_labels(profile) or profile.n_values >= FEWEST_SUBJECTS
    return is_numbered and re.sub("(id|no)$", "", last) in vocabulary.SUBJECTS


def _is_named_an_identifier(profile: Profile) -> bool:
    is_few = len(profile.words) > 1 and profile.n_values < FEWEST_SUBJECTS
    is_a_place = bool(vocabulary.CODES & set(profile.words[:-1]))
    return profile.words[-1] in ("id", "mrn") and not is_few and not is_a_place


def _could_number_subjects(profile: Profile, is_first: bool) -> bool:
    if not FEWEST_SUBJECTS <= profile.n_values <= _MOST_SUBJECTS_A_ROW * profile.n_known:
        return False
    if not profile.is_numeric or profile.density >= _NEARLY_CONSECUTIVE or _is_named_a_label(profile):
        return True
    # Doses and prices are round, or differ in length.
    low, high = profile.values[[0, -1]]
    is_round = math.gcd(*map(int, np.diff(profile.values))) > 1
    is_serial = profile.density >= _HALF_USED or (low >= _FIRST_SERIAL and high < 10 * low)
    return is_serial and not is_round and (is_first or profile.column.is_monotonic_increasing)


def _is_named_a_label(profile: Profile) -> bool:
    last = profile.words[-1]
    return last in vocabulary.IDENTIFIERS | vocabulary.COUNTERS or bool(_ABBREVIATED_ID.fullmatch(last))


def _looks_like_labels(profile: Profile) -> bool:
    """Such as P1 and P2, or more than any feature's categories."""
    if profile.is_numeric:
        return False
    is_numbered = all(re.fullmatch(r"[^\W\d]{0,4}[-_ ]?\d+", text) for text in profile.values[:50])
    return is_numbered or profile.n_values > 50


def _are_many_labels(profile: Profile) -> bool:
    return profile.n_values >= 2 * FEWEST_SUBJECTS and (
        _is_named_a_label(profile) or _looks_like_labels(profile)
    )


def _share_their_class(subjects: Array, classes: Array) -> bool:
    if not len(classes):
        return False
    pairs, sizes = np.unique(subjects * (classes.max() + 1) + classes, return_counts=True)
    in_majority = np.zeros(subjects.max() + 1)
    np.maximum.at(in_majority, pairs // (classes.max() + 1), sizes)
    return bool(len(classes) - in_majority.sum() < _MOST_MIXED * (len(classes) - np.bincount(classes).max()))


def _are_alike(others: pd.DataFrame, rows: Array, subjects: Array, classes: Array) -> bool:
    """Whether rows of one value are much closer than rows of neighbouring values, as an amount's are not."""
    rows = rows[np.argsort(subjects[rows], kind="stable")][:_MAX_ROWS]
    measured = others.select_dtypes("number").iloc[rows, :_MAX_MEASUREMENTS].astype(float)
    measured = measured.replace([np.inf, -np.inf], np.nan)
    within_class = measured - measured.groupby(classes[rows]).transform("mean")
    steps = ((within_class / within_class.std()).diff() ** 2).mean(axis=1).iloc[1:]
    is_same = np.diff(subjects[rows]) == 0
    # A row that was pasted twice says nothing of subjects.
    return bool(steps[is_same & (steps > 0)].mean() < _ALIKE * steps[~is_same].mean())
