"""Gaussian mixtures learnt from soft labels (Côme, Oukhellou, Denœux and Aknin 2009)."""

import warnings
from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax
from sklearn.utils import check_random_state

from evcore._utils.checks import check_choice, check_count, check_number, is_word
from evcore._utils.kmeans import count_distinct, k_means, standard_frame
from evcore._utils.progress import report
from evcore._utils.types import Array, Seed
from evcore.belief.labels import bayesian
from evcore.belief.masses import Masses
from evcore.classify._covering import CoveringByRefits
from evcore.classify._familiarity import familiarity_of_a_sample
from evcore.classify._gaussians import SMOOTHING_CANDIDATES, best_smoothing, class_gaussians, log_density
from evcore.classify.base import Evidence
from evcore.errors import FitWarning, InputError


class SoftLabelMixture(CoveringByRefits):
    """A Gaussian mixture learnt from soft labels, by the evidential EM algorithm (E²M).

    It fits one Gaussian f_k a class, to maximise Σ_i ln Σ_k pl_ik π_k f_k(x_i). With certain labels that is
    discriminant analysis, and with vacuous ones plain EM. Among the rows it gives probabilities.
    The published method is `SoftLabelMixture(reg_covar=0, fade=False)`.

    Parameters
    ----------
    covariance : "full" or "tied", default "full"
        One matrix a class, or one for all.
    reg_covar : float or "auto", default "auto"
        The share of each feature's variance that is added to the diagonals. "auto" takes the least that
        does well on held-out rows.
    tol, max_iter : float and int, default 1e-7 and 1000
        EM ends once a step gains no more than `tol`, or after `max_iter` steps.
    random_state : int, RandomState or None, default 0
        Draws the k-means start that vacuous labels need.
    fade : bool, default True
        Whether the probabilities are discounted away from the training rows, which leaves ignorance there.
    gaps : "refuse" or "unknown", default "refuse"
        With "unknown", NaN is no evidence: the more a row lacks, the less its probabilities are trusted.

    Attributes
    ----------
    weights_, means_, covariances_ : arrays of shapes (c,), (c, p) and (c, p, p)
    reg_covar_, n_iter_, history_
        The share in use, the steps taken, and the mean criterion after each.

    References
    ----------
    E. Côme, L. Oukhellou, T. Denœux and P. Aknin, "Learning from partially supervised data using mixture
    models and belief functions", Pattern Recognition 42, 2009.

    Examples
    --------
    >>> from evcore import Masses, SoftLabelMixture
    >>> a, b, unknown = [1, 0, 0], [0, 1, 0], [0, 0, 1]
    >>> labels = Masses([a, a, unknown, unknown, b, b], [[1, 0], [0, 1], [1, 1]], ["a", "b"])
    >>> SoftLabelMixture("tied").fit([[0], [1], [2], [7], [8], [9]], labels).means_.round(1).tolist()
    [[1.0], [8.0]]
    """

    def __init__(
        self,
        covariance: str = "full",
        reg_covar: float | str = "auto",
        tol: float = 1e-7,
        max_iter: int = 1000,
        random_state: Seed = 0,
        fade: bool = True,
        gaps: str = "refuse",
    ) -> None:
        self.covariance = covariance
        self.reg_covar = reg_covar
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.fade = fade
        self.gaps = gaps

    def _fit(self, X: Array, labels: Masses) -> None:
        check_choice("covariance", self.covariance, ("full", "tied"))
        is_automatic = is_word(self.reg_covar, "auto")
        ridge = SMOOTHING_CANDIDATES[0] if is_automatic else check_number("reg_covar", self.reg_covar, 0)
        shares = self._run_em(X, labels, ridge)
        if (
            is_automatic
            and (best := best_smoothing(X, labels, shares, self._groups, self.covariance)) != ridge
        ):
            self._run_em(X, labels, best)
        self._familiarity = familiarity_of_a_sample(X, labels, self._groups) if self.fade else None
        if not self._has_converged:
            warnings.warn("The mixture has not converged. Raise max_iter.", FitWarning, stacklevel=3)

    def _tuned_parameters(self) -> dict[str, Any]:
        return {"reg_covar": self.reg_covar_}

    def _run_em(self, X: Array, labels: Masses, ridge: float) -> Array:
        """Returns each row's shares in the classes."""
        tol = check_number("tol", self.tol, 0)
        max_iter = check_count("max_iter", self.max_iter)
        contour = labels.contour()
        with np.errstate(divide="ignore"):
            log_labels = np.log(contour)
        shares = self._start(X, contour)
        history = [-np.inf]
        for step in range(max_iter):
            report("Fitting the mixture", step / max_iter)
            weights = np.maximum(shares.mean(axis=0), np.finfo(float).tiny)
            means, covariances = class_gaussians(X, shares, ridge, self.covariance == "tied")
            log_joint = log_labels + np.log(weights) + log_density(X, means, covariances)
            criterion = float(logsumexp(log_joint, axis=1).mean())
            gain = criterion - history[-1]
            # The ridge makes the last steps inexact; one that would lower the criterion is not taken.
            if gain >= 0:
                self.weights_ = weights
                self.means_ = means
                self.covariances_ = covariances
                history.append(criterion)
            if gain <= tol:
                break
            shares = softmax(log_joint, axis=1)
        self._has_converged = gain <= tol
        self.reg_covar_ = ridge
        self.history_ = np.array(history[1:])
        self.n_iter_ = len(history) - 1
        return shares

    def _start(self, X: Array, contour: Array) -> Array:
        if np.ptp(contour, axis=1).any():
            return contour / contour.sum(axis=1, keepdims=True)
        # Labels that favour nothing would give identical classes, and EM could never part them.
        n_classes = contour.shape[1]
        if count_distinct(X, n_classes) < n_classes:
            raise InputError(
                f"There are fewer distinct rows than the {n_classes} classes. Add rows or labels."
            )
        _, nearest = k_means(standard_frame(X)[0], n_classes, check_random_state(self.random_state))
        return np.eye(n_classes)[nearest]

    def _pool(self, X: Array) -> tuple[Masses, Array]:
        filled, heed = self._heeded(X)
        log_joint = np.log(self.weights_) + log_density(filled, self.means_, self.covariances_)
        masses = bayesian(softmax(log_joint, axis=1), self.classes_.tolist())
        if self._familiarity or (heed < 1).any():
            masses = masses.discount(1 - heed)
        return masses, np.zeros(len(X))

    def _evidence(self, case: Array) -> Evidence:
        filled, heed = self._heeded(case)
        if heed[0] < 1:
            # No pooling of the two factors gives a discounted result.
            return Evidence("factor", np.arange(1), self._pool(case)[0])
        likelihood = softmax(log_density(filled, self.means_, self.covariances_), axis=1)
        pieces = bayesian(np.vstack([self.weights_, likelihood]), self.classes_.tolist())
        return Evidence("factor", np.arange(2), pieces)
