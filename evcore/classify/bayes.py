"""The generalised Bayes theorem (Smets; Appriou 1991)."""

from dataclasses import replace
from typing import Any

import numpy as np

from evcore._utils.checks import check_number, is_word
from evcore._utils.types import Array
from evcore.belief.labels import class_support, from_weighted_sets
from evcore.belief.masses import Masses
from evcore.belief.weights import Interval, pooled_interval, pooled_masses
from evcore.classify._covering import CoveringByRefits
from evcore.classify._familiarity import familiarity_of_a_sample
from evcore.classify._gaussians import best_smoothing, class_gaussians, log_tail
from evcore.classify._training import require_support
from evcore.classify.base import Evidence, WeighingClassifier


class GeneralizedBayes(CoveringByRefits, WeighingClassifier):
    """The generalised Bayes theorem (GBT), with one Gaussian a class. It needs no prior.

    pl_k is the χ² tail of the Mahalanobis distance to class k, and m(A) = Π_{k∈A} pl_k Π_{k∉A} (1 − pl_k).
    The mass of ∅, given by `predict_conflict`, flags a new kind of case. `predict_mass` costs 2^c.
    The published method is `GeneralizedBayes(0, fade=False)`.

    Parameters
    ----------
    reg_covar : float or "auto", default "auto"
        The share of each feature's variance that is added to the covariances' diagonals. "auto" takes the
        least that does well on held-out rows, and does not take most of them for a new kind.
    fade : bool, default True
        Whether the weights −ln pl fade away from the training rows, which leaves ignorance there.
        Without it, the least bad class is believed. The conflict is the same either way.
    gaps : "refuse" or "unknown", default "refuse"
        With "unknown", NaN is no evidence: the more a row lacks, the less its weights count.

    Attributes
    ----------
    means_, covariances_ : arrays of shapes (c, p) and (c, p, p)
    reg_covar_ : float
        The share in use.

    References
    ----------
    T. Denœux and P. Smets, "Classification using belief functions: relationship between case-based and
    model-based approaches", IEEE Trans. SMC B 36, 2006.

    Examples
    --------
    >>> from evcore import GeneralizedBayes
    >>> X, y = [[0], [1], [2], [7], [8], [9]], list("aaabbb")
    >>> GeneralizedBayes().fit(X, y).predict_conflict([[1], [30]]).round(2)
    array([0., 1.])
    """

    conflict_is_novelty = True

    def __init__(self, reg_covar: float | str = "auto", fade: bool = True, gaps: str = "refuse") -> None:
        self.reg_covar = reg_covar
        self.fade = fade
        self.gaps = gaps

    def _fit(self, X: Array, labels: Masses) -> None:
        require_support(labels)
        support = class_support(labels)
        if is_word(self.reg_covar, "auto"):
            self.reg_covar_ = best_smoothing(X, labels, support, self._groups, "tail")
        else:
            self.reg_covar_ = check_number("reg_covar", self.reg_covar, 0)
        self.means_, self.covariances_ = class_gaussians(X, support, self.reg_covar_)
        self._familiarity = familiarity_of_a_sample(X, labels, self._groups) if self.fade else None

    def _tuned_parameters(self) -> dict[str, Any]:
        return {"reg_covar": self.reg_covar_}

    def _log_contour(self, X: Array) -> Array:
        filled, heed = self._heeded(X)
        return log_tail(filled, self.means_, self.covariances_) * heed[:, None]

    def _totals(self, X: Array) -> tuple[Array, Array]:
        against = -self._log_contour(X)
        return np.zeros_like(against), against

    def _novelty(self, X: Array) -> Array:
        """The conflict before fading, which would hide just the cases that it is there to flag."""
        filled, completeness = self._completed(X)
        against = -log_tail(filled, self.means_, self.covariances_) * completeness[:, None]
        return pooled_interval(np.zeros_like(against), against).conflict

    def _interval(self, X: Array) -> Interval:
        return replace(super()._interval(X), conflict=self._novelty(X))

    def _pool(self, X: Array) -> tuple[Masses, Array]:
        return pooled_masses(*self._totals(X), self.classes_.tolist()), self._novelty(X)

    def _evidence(self, case: Array) -> Evidence:
        log_fit = self._log_contour(case)[0]
        others = ~np.eye(len(self.classes_), dtype=bool)
        # Far from every class the fits underflow together; a common factor keeps their ratios.
        fit = np.exp(log_fit + max(0, -600 - log_fit.max()))
        members = np.stack([others, np.ones_like(others)], axis=1)
        pieces = from_weighted_sets(members, np.column_stack([1 - fit, fit]), self.classes_.tolist())
        return Evidence("class", np.arange(len(fit)), pieces)
