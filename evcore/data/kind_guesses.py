"""A first guess at each column's kind: from what the file declares, its values, and then its name."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evcore._utils.progress import reported
from evcore._utils.types import Array
from evcore.data import vocabulary
from evcore.data.cells import without_codes
from evcore.data.kinds import CATEGORICAL, WILD_SHARE, floor_of, is_wild, logarithms
from evcore.data.profiles import Profile
from evcore.data.reasons import Reason
from evcore.data.table import Declaration, Table

MAX_CATEGORIES = 50
_MOST_CODES = 12
_ROWS_A_CODE = 4
_FEWEST_FOR_SKEW = 20
_STRONG_SKEW = 1.5
_FEWEST_STRAYS = 3
_MOST_STRAYS = 0.05
# So many columns with the same top score are the items of one test or instrument.
_FEWEST_ITEMS = 5
# A count thins out, whereas the last of some codes is as common as any.
_THIN_TAIL = 0.02


@dataclass(frozen=True)
class KindGuess:
    kind: str
    reason: Reason
    may_be_codes: bool = False  # Only the user can say whether its values have an order.


def guess_kinds(
    table: Table,
    columns: Collection[str],
    scale: bool,
    gap_codes: Mapping[str, Collection[Any]],
    listed: Collection[str] = (),
) -> dict[str, KindGuess]:
    """Without `scale`, numbers keep their distances, unless they are known to be codes.

    listed: the columns whose categories the user has ordered or named.
    """
    named = reported(columns, "Looking at the columns")
    profiles = [Profile.of(without_codes(table.frame[name], gap_codes.get(name, ()))) for name in named]
    is_few = any(_has_few_codes(profile, _MOST_CODES) for profile in profiles)
    # All of the table's columns count, so that a guess does not depend on which are in use.
    tops = _top_scores(table.frame) if is_few else Counter()
    guesses = {
        each.name: _guess(each, table.declared.get(each.name), scale, tops)
        for each in reported(profiles, "Guessing the kinds")
    }
    for name in guesses.keys() & set(listed):
        if guesses[name].kind not in CATEGORICAL or guesses[name].may_be_codes:
            guesses[name] = KindGuess("category", Reason.LISTED)
    return guesses


def _top_scores(frame: pd.DataFrame) -> Counter[float]:
    tops = frame.select_dtypes("number").max()
    return Counter(tops[tops % 1 == 0].tolist())


def _guess(profile: Profile, declared: Declaration | None, scale: bool, tops: Counter[float]) -> KindGuess:
    level = declared.level if declared else None
    if not profile.is_numeric:
        if level == "ordinal" and profile.n_values > 2:
            return KindGuess("ordered", Reason.DECLARED)
        if 2 < profile.n_values <= MAX_CATEGORIES and vocabulary.scale_order(profile.values):
            return KindGuess("ordered", Reason.SCALE)
        if declared and declared.value_labels and level is None and profile.n_values > 3:
            return KindGuess("category", Reason.LABELLED, may_be_codes=True)
        return KindGuess("category", Reason.TEXT)
    if level not in ("nominal", "ordinal") and declared and _labels_only_ends(profile, declared):
        return KindGuess("number", Reason.LABELLED_ENDS)
    has_two_values = profile.is_whole and profile.n_values == 2 and profile.n_known >= 2 * _ROWS_A_CODE
    if has_two_values and (scale or profile.values.tolist() == [0, 1]):
        return KindGuess("category", Reason.TWO_VALUES)
    if _has_few_codes(profile, MAX_CATEGORIES) and (guess := _guess_codes(profile, level, scale, tops)):
        return guess
    if scale and _is_skewed(profile):
        return KindGuess("log", Reason.SKEWED)
    return KindGuess("number", Reason.MEASUREMENT)


def _labels_only_ends(profile: Profile, declared: Declaration) -> bool:
    return 1 < len(set(declared.value_labels.values())) < profile.n_values <= MAX_CATEGORIES


def _has_few_codes(profile: Profile, most: int) -> bool:
    return profile.is_whole and 2 < profile.n_values <= min(most, profile.n_known / _ROWS_A_CODE)


def _guess_codes(profile: Profile, level: str | None, scale: bool, tops: Counter[float]) -> KindGuess | None:
    if level == "ordinal":
        return KindGuess("ordered", Reason.DECLARED)
    is_named_an_amount = bool(vocabulary.AMOUNTS & set(profile.words))
    is_named_codes = (
        profile.words[-1] in vocabulary.CODES or " ".join(profile.words) in vocabulary.CODES_ALONE
    )
    if is_named_codes and not is_named_an_amount:
        return KindGuess("category", Reason.NAMED_CODES)
    if profile.n_values > _MOST_CODES:
        return None
    # SPSS calls any column of a few numbers nominal by itself, so an amount's name outweighs that.
    if level == "nominal" and not is_named_an_amount:
        return KindGuess("category", Reason.DECLARED, may_be_codes=True)
    low, high = profile.values[[0, -1]]
    thins_out = low == 0 and profile.counts[-1] < _THIN_TAIL * profile.n_known
    if level == "scale" or is_named_an_amount or thins_out or low < 0 or tops[high] >= _FEWEST_ITEMS:
        return KindGuess("number", Reason.AMOUNT)
    # Until the user says, ranks give a model about what the numbers would, and a reader counts, not a mean.
    kind = "ordered" if scale and high <= _MOST_CODES else "number"
    return KindGuess(kind, Reason.FEW_NUMBERS, may_be_codes=True)


def _is_skewed(profile: Profile) -> bool:
    """Whether it leans far to the right, and not only through a few strays, but less so in logarithms."""
    if profile.n_values <= _MOST_CODES or profile.n_known < _FEWEST_FOR_SKEW or profile.values[0] < 0:
        return False
    values = np.repeat(profile.values / profile.values[-1], profile.counts)
    if _skewness(values) <= _STRONG_SKEW:
        return False
    bulk = values[: -math.ceil(WILD_SHARE * len(values))]
    if _skewness(bulk) <= _STRONG_SKEW / 2 or _rests_on_strays(values):
        return False
    ordinary = values[~is_wild(values)]
    skewness = _skewness(ordinary)
    # If the skew rests on the wild values, logarithms must tame those too: a slip of unit stays wild.
    judged = ordinary if skewness > _STRONG_SKEW else values
    return abs(_skewness(logarithms(judged, floor_of(judged)))) < skewness


def _rests_on_strays(ordered: Array) -> bool:
    """A true tail thins out. Strays lie beyond an empty stretch, which logarithms would close."""
    n_kept = np.arange(math.ceil((1 - _MOST_STRAYS) * len(ordered)), len(ordered) - _FEWEST_STRAYS + 1)
    tops = ordered[n_kept - 1]
    is_empty = ordered[n_kept] - tops > (tops - ordered[0]) / 2
    return any(_skewness(ordered[:count]) <= _STRONG_SKEW for count in n_kept[is_empty])


def _skewness(values: Array) -> float:
    deviations = values - values.mean()
    return float(((deviations / (deviations.std() or 1)) ** 3).mean())
