"""Which features differ between the rows that a model learnt from and others, and what may lie behind it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from evcore._utils.types import Array
from evcore.data.cells import as_text, is_numeric
from evcore.evaluation.causes import FEWEST_ROWS, Cause, distribution_gap, likely_cause

# The chance of finding any difference at all between two samples of one population.
_FALSE_ALARMS = 0.001
# Large tables differ beyond chance in ways that are too small to matter.
_NOTABLE = 0.1
# In interquartile ranges. Medians that are closer than this do not show what differs.
_TELLING_MEDIANS = 0.2
_MOST_OF_IT = 0.9
_TESTS_A_FEATURE = 3
MEDIAN = "median"
MISSING = "share missing"


class Sample(NamedTuple):
    """frame: the features in the user's units, with categories as they were written. codes: the classes."""

    frame: pd.DataFrame
    codes: Array


@dataclass(frozen=True)
class Shift:
    """measure: MEDIAN, or a share of rows. here, there: its value in the first sample, and at the site.

    size: the largest gap between the two in any such share, from 0 to 1.
    """

    feature: str
    site: str
    measure: str
    here: float
    there: float
    size: float
    cause: Cause | None = None


class _Gap(NamedTuple):
    """chance: at least the probability of so large a gap, if nothing differed."""

    measure: str
    here: float
    there: float
    size: float
    chance: float


def _chance_of_counts(here: Array, n_here: int, there: Array, n_there: int) -> Array:
    """Fisher's exact test, as twice its smaller tail."""
    law = (n_here + n_there, here + there, n_there)
    return 2 * np.minimum(hypergeom.cdf(there, *law), hypergeom.sf(there - 1, *law))


def _gap_in_shares(measure: str, here: Array, there: Array) -> _Gap:
    size = abs(here.mean() - there.mean())
    chance = _chance_of_counts(here.sum(), len(here), there.sum(), len(there)) if size else 1
    return _Gap(measure, here.mean(), there.mean(), size, float(chance))


def _gap_in_numbers(here: Array, there: Array) -> _Gap:
    size, at = distribution_gap(here, there)
    # Smirnov's bound, which ties only make safer.
    chance = 2 * np.exp(-2 * size**2 * len(here) * len(there) / (len(here) + len(there)))
    low, middle, high = np.percentile(here, [25, 50, 75])
    if abs(np.median(there) - middle) > _TELLING_MEDIANS * (high - low):
        return _Gap(MEDIAN, middle, float(np.median(there)), size, chance)
    for digits in range(1, 18):  # The roundest threshold that shows the gap.
        limit = float(f"{at:.{digits}g}")
        ours, theirs = (here > limit).mean(), (there > limit).mean()
        if abs(ours - theirs) >= _MOST_OF_IT * size:
            break
    return _Gap(f"share above {limit:.15g}", ours, theirs, size, chance)


def _gap_in_categories(here: pd.Series, there: pd.Series) -> _Gap:
    counts = pd.concat([as_text(here).value_counts(), as_text(there).value_counts()], axis=1).fillna(0)
    counts = counts[counts.sum(axis=1) >= FEWEST_ROWS]
    if counts.empty:
        return _Gap("", 0, 0, 0, 1)
    ours, theirs = counts.to_numpy(int).T
    chances = len(counts) * _chance_of_counts(ours, len(here), theirs, len(there))
    gains = theirs / len(there) - ours / len(here)
    # Of two categories that mirror each other, the one that has grown.
    k = np.lexsort((-gains, -np.abs(gains).round(9)))[0]
    measure = f"share of “{counts.index[k]}”"
    return _Gap(measure, ours[k] / len(here), theirs[k] / len(there), abs(gains[k]), chances.min())


def _shifts_of(feature: str, site: str, first: Sample, second: Sample, level: float) -> list[Shift]:
    is_known_here = first.frame[feature].notna().to_numpy()
    is_known_there = second.frame[feature].notna().to_numpy()
    here = first.frame[feature][is_known_here]
    there = second.frame[feature][is_known_there]

    def is_clear(gap: _Gap) -> bool:
        return gap.chance < level and gap.size >= _NOTABLE

    found = []
    if min(len(here), len(there)) >= FEWEST_ROWS:
        if is_numeric(here) and here.nunique() > 2:
            gap = _gap_in_numbers(here.to_numpy(), there.to_numpy())
        else:
            gap = _gap_in_categories(here, there)
        classes = first.codes[is_known_here], second.codes[is_known_there]
        cause = likely_cause(here, there, classes, is_clear(gap), level)
        if cause or is_clear(gap):
            found.append(Shift(feature, site, gap.measure, gap.here, gap.there, gap.size, cause))
    if is_clear(gap := _gap_in_shares(MISSING, ~is_known_here, ~is_known_there)):
        found.append(Shift(feature, site, gap.measure, gap.here, gap.there, gap.size))
    return found


def find_shifts(pairs: dict[str, tuple[Sample, Sample]]) -> list[Shift]:
    """For each site, between what was learnt from and its own rows. Those with a cause come first."""
    found = []
    for site, (first, second) in pairs.items():
        level = _FALSE_ALARMS / (len(pairs) * first.frame.shape[1] * _TESTS_A_FEATURE or 1)
        for feature in first.frame:
            found += _shifts_of(feature, site, first, second, level)
    return sorted(found, key=lambda each: (each.cause is None, -each.size))


def shift_table(shifts: list[Shift]) -> pd.DataFrame:
    """Each feature once, with the first of its shifts."""
    lines = [
        (each.feature, each.site, each.measure, each.here, each.there, each.size, str(each.cause or ""))
        for each in shifts
    ]
    table = pd.DataFrame(lines, columns=["feature", "site", "measure", "here", "there", "size", "cause"])
    return table.drop_duplicates("feature").set_index("feature")
