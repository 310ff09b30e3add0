"""Traps in a table that no method would notice."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr

from evcore._utils.types import Array
from evcore.data.roles import is_numeric

_SAMPLE = 3000
_FEWEST_ROWS = 20
_FEW_VALUES = 10
# A feature repeats the class if it makes only this share of the errors that guessing would.
_REPEATS_BY_VALUE = 0.05
_REPEATS_BY_THRESHOLD = 0.02
_FEWEST_DROPPED = 5
_UNLIKELY = 0.01
# In standard deviations; a share's is at most a half.
_NOTABLE = 0.25
_MAX_NAMED = 3


def leak_note(features: pd.DataFrame, codes: Array) -> str:
    """Names the features that all but repeat the class; blank if none does."""
    rows = np.flatnonzero(codes >= 0)
    rows = rows[np.random.default_rng(0).permutation(len(rows))[:_SAMPLE]]
    if len(rows) < _FEWEST_ROWS:
        return ""
    leaks = [f"“{name}”" for name, column in features.iloc[rows].items() if _repeats(column, codes[rows])]
    if not leaks:
        return ""
    more = f" and {len(leaks) - _MAX_NAMED:,} more" if len(leaks) > _MAX_NAMED else ""
    verb = "all but repeats" if len(leaks) == 1 else "each all but repeat"
    return (
        f"{', '.join(leaks[:_MAX_NAMED])}{more} {verb} the class. A feature that was derived from the class, "
        "or "
        "recorded after it, makes any result too good: if so, remove it from the features."
    )


def _repeats(column: pd.Series, codes: Array) -> bool:
    values, levels = pd.factorize(column, sort=True)
    values, codes = values[values >= 0], codes[values >= 0]
    sizes = np.bincount(codes, minlength=1)
    by_guessing = len(codes) - sizes.max()
    if len(codes) < _FEWEST_ROWS or by_guessing < _FEWEST_DROPPED:
        return False
    counts = np.bincount(values * len(sizes) + codes, minlength=len(levels) * len(sizes)).reshape(
        len(levels), -1
    )
    if len(levels) <= max(_FEW_VALUES, 2 * len(sizes)) or not is_numeric(column):
        errors = len(codes) - counts.max(axis=1).sum()
        return bool(errors <= _REPEATS_BY_VALUE * by_guessing and len(levels) <= len(codes) / 4)
    # The most rows that thresholds can get right, with the classes in the order of their mean ranks.
    right = np.zeros(len(levels) + 1)
    for k in np.argsort(np.arange(len(levels)) @ counts / np.maximum(sizes, 1)):
        below = np.append(0, np.cumsum(counts[:, k]))
        right = below + np.maximum.accumulate(right - below)
    return bool(len(codes) - right[-1] <= _REPEATS_BY_THRESHOLD * by_guessing)


def dropped_note(columns: pd.DataFrame, is_dropped: Array) -> str:
    """How the rows that were left out differ from the others; blank if no more than by chance."""
    if min(is_dropped.sum(), (~is_dropped).sum()) < _FEWEST_DROPPED:
        return ""
    found = [
        _difference(column[is_dropped].dropna(), column[~is_dropped].dropna())
        for _, column in columns.items()
    ]
    notable = sorted(
        (gap, words) for gap, chance, words in found if gap >= _NOTABLE and chance < _UNLIKELY / len(found)
    )
    if not notable:
        return ""
    listed = "; ".join(words for _, words in notable[::-1][:_MAX_NAMED])
    return f"The rows left out differ from those kept ({listed}), so the results may not hold for them."


def _difference(dropped: pd.Series, kept: pd.Series) -> tuple[float, float, str]:
    """Its size, the probability of one as large by chance, and words for it."""
    both = pd.concat([dropped, kept])
    if min(len(dropped), len(kept)) < _FEWEST_DROPPED or both.nunique() < 2:
        return 0.0, 1.0, ""
    rarity = 1 / len(dropped) + 1 / len(kept)
    if is_numeric(both):
        ranks = both.rank().to_numpy()
        gap = abs(ranks[: len(dropped)].mean() - ranks[len(dropped) :].mean()) / ranks.std()
        words = f"mean “{both.name}” {dropped.mean():,.4g} against {kept.mean():,.4g}"
        return gap, 2 * ndtr(-gap / np.sqrt(rarity)), words
    shares = pd.concat(
        [each.value_counts(normalize=True) for each in (dropped, kept, both)], axis=1, keys=range(3)
    ).fillna(0)
    excess = shares[0] - shares[1]
    level = excess.idxmax()
    words = f"“{both.name}” is {level} for {shares[0][level]:.0%} against {shares[1][level]:.0%}"
    return 2 * excess[level], chdtrc(len(shares) - 1, (excess**2 / shares[2]).sum() / rarity), words
