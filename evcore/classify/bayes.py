"""The generalised Bayes theorem (Smets; Appriou 1991)."""

import numpy as np
from scipy.special import gammaincc, gammaln

from evcore._utils.checks import check_number
from evcore._utils.types import Array
from evcore.belief.labels import class_support, from_weighted_sets
from evcore.belief.masses import Masses
from evcore.classify._gaussians import class_gaussians, mahalanobis
from evcore.classify._training import require_support
from evcore.classify.base import Evidence, WeighingClassifier


class GeneralizedBayes(WeighingClassifier):
    """The generalised Bayes theorem (GBT), with one Gaussian a class. It needs no prior.

    pl_k is the χ² tail of the Mahalanobis distance to class k, and m(A) = Π_{k∈A} pl_k Π_{k∉A} (1 − pl_k).
    The mass of ∅, given by `predict_conflict`, flags a new kind of case. `predict_mass` costs 2^c.

    Parameters
    ----------
    reg_covar : float, default 0.001
        The share of each feature's variance that is added to the covariances' diagonals.

    Attributes
    ----------
    means_, covariances_ : arrays of shapes (c, p) and (c, p, p)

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

    fills_subsets = True
    conflict_is_novelty = True

    def __init__(self, reg_covar: float = 1e-3) -> None:
        self.reg_covar = reg_covar

    def _fit(self, X: Array, labels: Masses) -> None:
        require_support(labels)
        ridge = check_number("reg_covar", self.reg_covar, 0)
        self.means_, self.covariances_ = class_gaussians(X, class_support(labels), ridge)

    def _log_contour(self, X: Array) -> Array:
        half = mahalanobis(X, self.means_, self.covariances_)[0] / 2
        shape = X.shape[1] / 2
        tail = gammaincc(shape, half)
        # Where the tail underflows, its asymptotic form still ranks the classes.
        far = np.maximum(half, shape)
        asymptote = shape * np.log(far) - far - gammaln(shape) - np.log(far - shape + 1)
        return np.where(tail > 1e-300, np.log(np.maximum(tail, 1e-300)), asymptote)

    def _totals(self, X: Array) -> tuple[Array, Array]:
        against = -self._log_contour(X)
        return np.zeros_like(against), against

    def _evidence(self, case: Array) -> Evidence:
        log_fit = self._log_contour(case)[0]
        others = ~np.eye(len(self.classes_), dtype=bool)
        # Far from every class the fits underflow together; a common factor keeps their ratios.
        fit = np.exp(log_fit + max(0, -600 - log_fit.max()))
        members = np.stack([others, np.ones_like(others)], axis=1)
        pieces = from_weighted_sets(members, np.column_stack([1 - fit, fit]), self.classes_.tolist())
        return Evidence("class", np.arange(len(fit)), pieces)
