"""A missing value gives no evidence: what the other features suggest stands in, and counts for less."""

from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from evcore._utils.cache import remembered
from evcore._utils.checks import check_choice, check_magnitude
from evcore._utils.covariance import FactorCovariance, FullCovariance
from evcore._utils.marked_rows import filled_cells, unmarked
from evcore._utils.types import Array
from evcore.errors import InputError

# A full covariance costs the cube of the width.
_MAX_FULLY_RELATED = 300


def keeps_gaps(estimator: Any) -> bool:
    """As it was asked to, or because it was fitted on rows that mark their gaps."""
    rule = check_choice("gaps", getattr(estimator, "gaps", "refuse"), ("refuse", "unknown"))
    return rule == "unknown" or getattr(estimator, "_has_marked_rows", False)


def gap_rule(estimator: Any) -> str:
    """For the `gaps` of the estimators that it fits in its turn."""
    return "unknown" if keeps_gaps(estimator) else "refuse"


def checked_rows(estimator: Any, X: Any, *, fitting: bool, copy: bool = False) -> Array:
    """X as floats of a usable size, with NaN only for an estimator that keeps gaps."""
    if fitting and hasattr(estimator, "gaps"):
        estimator._has_marked_rows = filled_cells(X) is not None
    X = unmarked(X, with_gaps=keeps_gaps(estimator))
    if not copy and _is_plain(estimator, X):
        if fitting:
            estimator.n_features_in_ = X.shape[1]
        return check_magnitude(X, fitting=fitting)
    rows = validate_data(
        estimator, X, dtype=np.float64, reset=fitting, copy=copy, ensure_all_finite="allow-nan"
    )
    missing = np.isnan(rows)
    if not missing.any():
        return check_magnitude(rows, fitting=fitting)
    if not keeps_gaps(estimator):
        keeping = ', or pass gaps="unknown"' if hasattr(estimator, "gaps") else ""
        raise InputError(f"This method cannot take the gaps (NaN) in these rows. Fill them{keeping}.", "gaps")
    check_magnitude(np.nan_to_num(rows), fitting=fitting)
    return rows


def _is_plain(estimator: Any, X: Any) -> bool:
    """Whether scikit-learn would find nothing to convert or refuse. Asking it costs more than a small fit."""
    if type(X) is not np.ndarray or X.dtype != np.float64 or X.ndim != 2 or not X.size:
        return False
    has_its_width = getattr(estimator, "n_features_in_", X.shape[1]) == X.shape[1]
    return has_its_width and not hasattr(estimator, "feature_names_in_") and bool(np.isfinite(X).all())


def weakened(trust: Array, completeness: Array) -> Array:
    """The trust whose weight of evidence, −ln(1 − trust), is that share of this one's."""
    return -np.expm1(np.log1p(-trust) * completeness) if (completeness < 1).any() else trust


class Gaps:
    """The features' means and correlations, and how they differ between groups, as one Gaussian model.

    shares: (n, c), how far each row belongs to each class or cluster. Only `completeness` needs them.
    """

    def __init__(self, X: Array, shares: Array | None = None) -> None:
        counts = np.maximum((~np.isnan(X)).sum(axis=0), 1)
        self.means = np.nansum(X, axis=0) / counts
        spreads = np.sqrt(np.nansum((X - self.means) ** 2, axis=0) / counts)
        self._varies = spreads > 0
        self._spreads = np.where(self._varies, spreads, 1)
        is_wide = X.shape[1] > _MAX_FULLY_RELATED and _n_features(X) > _MAX_FULLY_RELATED
        self._covariance = FactorCovariance if is_wide else FullCovariance
        self._overall = self._covariance(np.nan_to_num(self._standard(X)))
        if shares is not None:
            self._learn_groups(self.filled(X), shares)

    def _standard(self, X: Array) -> Array:
        return (X - self.means) / self._spreads

    def _learn_groups(self, filled: Array, shares: Array) -> None:
        rows = self._standard(filled)
        sizes = shares.sum(axis=0) + 1e-300
        means = shares.T @ rows / sizes[:, None]
        means -= sizes @ means / sizes.sum()
        self._within = self._covariance(rows - shares @ means)
        self._offsets = means.T * np.sqrt(sizes / sizes.sum())

    def filled(self, X: Array) -> Array:
        """Each gap takes its expected value, given the rest of its row."""
        gapped = np.isnan(X).any(axis=1)
        if not gapped.any():
            return X
        rows = X[gapped]
        missing = np.isnan(rows)
        guesses = self._overall.expected(np.nan_to_num(self._standard(rows), copy=False), missing)
        filled = X.copy()
        filled[gapped] = np.where(missing, self.means + self._spreads * guesses, rows)
        return filled

    def completeness(self, X: Array) -> Array:
        """(n,) from 1 for a whole row to 0 for an empty one. It is the share left of what tells the groups
        apart, and no more than the share of the features that is known or follows from those."""
        shares = np.ones(len(X))
        missing = np.isnan(X) & self._varies
        gapped = missing.any(axis=1)
        if not gapped.any():
            return shares
        lost = self._within.lost_share(self._offsets, missing[gapped])
        unknown = self._overall.unexplained(missing[gapped]) / self._varies.sum()
        shares[gapped] = 1 - np.maximum(lost, unknown)
        shares[gapped & (missing == self._varies).all(axis=1)] = 0
        return np.clip(shares, 0, 1)


@remembered
def gaps_of(X: Array, shares: Array | None = None) -> Gaps:
    return Gaps(X, shares)


def _n_features(X: Array) -> int:
    """A category's columns count once. They lie side by side, and each row marks one or has a gap."""
    marks = (np.fmin.reduce(X, axis=0) < X).T
    count = X.shape[1]
    start = 0
    taken = np.zeros(len(X), dtype=bool)
    for column, marked in enumerate(marks):
        if (taken & marked).any():
            start = column
            taken[:] = False
        taken |= marked
        if (taken | np.isnan(X[:, column])).all():
            count -= column - start
            start = column + 1
            taken[:] = False
    return count
