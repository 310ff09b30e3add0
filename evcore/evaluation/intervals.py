"""Figures measured on held-out rows, with 95% intervals that allow for rows being grouped."""

from typing import NamedTuple

import numpy as np
from scipy import special, stats

from evcore._utils.types import Array

_UPPER = 0.975
_NORMAL_QUANTILE = special.ndtri(_UPPER)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def as_share(self) -> str:
        return f"{self.value:.1%} ({self.low:.1%} to {self.high:.1%})"

    def is_clearly_below(self, other: "Estimate") -> bool:
        """For figures from different rows, by Newcombe's interval of their difference."""
        return bool(other.value - self.value > np.hypot(self.high - self.value, other.value - other.low))

    def as_number(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


def _spread(influence: Array, groups: Array | None) -> tuple[float, float, int]:
    """The variance of a mean, the quantile for its interval, and the number of independent units."""
    n_rows = len(influence)
    variance = influence @ influence / n_rows**2
    if groups is None:
        return variance, _NORMAL_QUANTILE, n_rows
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], influence)
    if len(totals) == 1:
        return 0.0, _NORMAL_QUANTILE, 1
    between = totals @ totals / n_rows**2 * len(totals) / (len(totals) - 1)
    return max(variance, between), special.stdtrit(len(totals) - 1, _UPPER), len(totals)


def _wilson(share: float, influence: Array, groups: Array | None, fewest: float = np.inf) -> Estimate:
    """Wilson's interval, for as many yes-or-no trials as would give this variance."""
    variance, quantile, n_units = _spread(influence, groups)
    n_trials = share * (1 - share) / variance if variance > 1e-20 else min(n_units, fewest)
    pull = quantile**2 / n_trials
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Estimate(share, float(min(max(centre - half, 0), share)), float(max(min(centre + half, 1), share)))


def mean(values: Array, groups: Array | None = None, top: float = 1.0) -> Estimate:
    """Of one or more values between 0 and `top`."""
    scaled = values / top
    share = float(scaled.mean())
    return Estimate(*(top * each for each in _wilson(share, scaled - share, groups)))


def share_among(chosen: Array, hits: Array, groups: Array | None) -> Estimate | None:
    """None if no row is chosen."""
    if not chosen.any():
        return None
    return mean(hits[chosen], None if groups is None else groups[chosen])


def area_under_curve(is_positive: Array, scores: Array, groups: Array | None) -> Estimate:
    """How often a positive row outscores a negative one, with DeLong's variance. Both kinds must occur."""
    ranks = stats.rankdata(scores)
    positives = is_positive.sum()
    negatives = len(scores) - positives
    wins = (ranks[is_positive] - stats.rankdata(scores[is_positive])) / negatives
    defeats = 1 - (ranks[~is_positive] - stats.rankdata(scores[~is_positive])) / positives
    area = float(wins.mean())
    influence = np.empty(len(scores))
    influence[is_positive] = (wins - area) * len(scores) / positives
    influence[~is_positive] = (defeats - area) * len(scores) / negatives
    return _wilson(area, influence, groups, fewest=min(positives, negatives))


def signed_mean(differences: Array, groups: Array | None) -> Estimate:
    centre = float(differences.mean())
    variance, quantile, _ = _spread(differences - centre, groups)
    half = float(quantile * np.sqrt(variance))
    return Estimate(centre, centre - half, centre + half)


def is_above_zero(differences: Array, groups: Array | None) -> bool:
    """Whether the whole interval of their mean is."""
    return signed_mean(differences, groups).low > 0
