"""Traps in a table that no method would notice."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr

from evcore._utils.groups import FEWEST_SUBJECTS, with_copies_together
from evcore._utils.progress import reported
from evcore._utils.types import Array
from evcore.data.cells import is_numeric
from evcore.data.encoding import Encoder
from evcore.data.findings import Difference, Leak, LeakySplit, LeftOutRowsDiffer, WildValue, WildValues
from evcore.data.kinds import Number

_SAMPLE = 3000
_FEWEST_ROWS = 20
_FEW_VALUES = 10
# A feature repeats the class if it makes only this share of the errors that guessing would.
_REPEATS_BY_VALUE = 0.05
_REPEATS_BY_THRESHOLD = 0.02
# Of the tested rows. Fewer cannot move a figure.
_FEW_SEEN = 0.02
_FEWEST_DROPPED = 5
_UNLIKELY = 0.01
# In standard deviations; a share's is at most a half.
_NOTABLE = 0.25
_ONE_SIZE = 5
_UNIT_FACTORS = (10, 100, 1000, 1e6, 0.1, 0.01, 0.001, 1e-6)


def find_leak(features: pd.DataFrame, codes: Array) -> Leak | None:
    rows = np.flatnonzero(codes >= 0)
    rows = rows[np.random.default_rng(0).permutation(len(rows))[:_SAMPLE]]
    if len(rows) < _FEWEST_ROWS:
        return None
    columns = reported(list(features.iloc[rows].items()), "Checking the features")
    leaks = tuple(name for name, column in columns if _repeats(column, codes[rows]))
    return Leak(leaks) if leaks else None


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


def find_leaky_split(
    features: pd.DataFrame, is_test: Array, groups: Array | None, split: str, subject: str | None
) -> list[LeakySplit]:
    def is_parted(numbers: Array) -> bool:
        return bool(np.isin(numbers[is_test], numbers[~is_test]).sum() > _FEW_SEEN * is_test.sum())

    if groups is not None and len(np.unique(groups)) >= FEWEST_SUBJECTS and is_parted(groups):
        return [LeakySplit(split, subject)]
    copies = with_copies_together(features) if features.shape[1] else None
    return [LeakySplit(split, None)] if copies is not None and is_parted(copies) else []


def find_wild_values(features: pd.DataFrame, rows: Array, encoder: Encoder) -> list[WildValues]:
    """`rows` are the features' positions in the table. Likely slips of unit come first."""
    found = []
    for name, kind in encoder.kinds.items():
        if isinstance(kind, Number) and len(kind.wild):
            values = features[name]
            ordinary = values.drop(kind.wild)
            wildest = (values[kind.wild] - kind.fill).abs().idxmax()
            factor = _unit_factor(values[wildest], ordinary.min(), ordinary.max())
            found.append(WildValue(name, int(rows[wildest]) + 1, values[wildest], factor, len(kind.wild) - 1))
    found.sort(key=lambda each: each.factor is None)
    return [WildValues(tuple(found), encoder.scale)] if found else []


def _unit_factor(value: float, low: float, high: float) -> float | None:
    """The power of ten that would bring it among ordinary values that are all of one size."""
    if not 0 < high < _ONE_SIZE * low:
        return None
    return next((factor for factor in _UNIT_FACTORS if low <= value / factor <= high), None)


def compare_left_out(columns: pd.DataFrame, is_dropped: Array) -> LeftOutRowsDiffer | None:
    """How the rows that were left out differ from the others, if by more than chance."""
    if min(is_dropped.sum(), (~is_dropped).sum()) < _FEWEST_DROPPED:
        return None
    tests = [
        _difference(column[is_dropped].dropna(), column[~is_dropped].dropna())
        for _, column in columns.items()
    ]
    largest_first = sorted(filter(None, tests), key=lambda test: -test[0])
    notable = tuple(
        difference
        for size, chance, difference in largest_first
        if size >= _NOTABLE and chance < _UNLIKELY / len(tests)
    )
    return LeftOutRowsDiffer(notable) if notable else None


def _difference(dropped: pd.Series, kept: pd.Series) -> tuple[float, float, Difference] | None:
    """Its size, the probability of one as large by chance, and what it is."""
    both = pd.concat([dropped, kept])
    if min(len(dropped), len(kept)) < _FEWEST_DROPPED or both.nunique() < 2:
        return None
    rarity = 1 / len(dropped) + 1 / len(kept)
    if is_numeric(both):
        ranks = both.rank().to_numpy()
        gap = abs(ranks[: len(dropped)].mean() - ranks[len(dropped) :].mean()) / ranks.std()
        return gap, 2 * ndtr(-gap / np.sqrt(rarity)), Difference(both.name, dropped.mean(), kept.mean())
    shares = pd.concat(
        [each.value_counts(normalize=True) for each in (dropped, kept, both)], axis=1, keys=range(3)
    ).fillna(0)
    excess = shares[0] - shares[1]
    level = excess.idxmax()
    chance = chdtrc(len(shares) - 1, (excess**2 / shares[2]).sum() / rarity)
    return 2 * excess[level], chance, Difference(both.name, shares[0][level], shares[1][level], level)
