"""What EK-NN minimises when it learns γ. A row weighs as much as its label says: 1 − m(Ω)."""

import numpy as np

from evcore._utils.types import Array
from evcore.belief.masses import Masses
from evcore.classify._lattice import Lattice, scaled_commonality

# The standard deviation of the prior on ln γ, around the heuristic.
PRIOR_SPREAD = 0.5


def is_imprecise(labels: Masses) -> bool:
    """Whether any label, other than a blank one, gives mass to a set of several classes."""
    on_sets = labels.values @ (labels.focal.sum(axis=1) > 1)
    return bool(((on_sets > 0) & (labels.mass(labels.classes) < 1)).any())


def negative_log_likelihood(log_contour: Array, targets: Array) -> tuple[Array, Array]:
    """−ln Σ_k p_k pl_k of each row, and its gradient: p is the rescaled contour, and pl that of the label."""
    with np.errstate(divide="ignore"):
        log_agreement = log_contour + np.log(targets)
    log_total, shares = _rescaled(log_contour)
    log_agreed, agreed_shares = _rescaled(log_agreement)
    return log_total - log_agreed, shares - agreed_shares


def _rescaled(logs: Array) -> tuple[Array, Array]:
    """ln Σ exp of each row, and each term's share of that sum."""
    columns = np.ascontiguousarray(logs.T)  # NumPy is slow along a short last axis.
    top = columns.max(axis=0)
    terms = np.exp(columns - top)
    totals = terms.sum(axis=0)
    return top + np.log(totals), (terms / totals).T


def _row_weights(labels: Masses) -> Array:
    return (1 - labels.mass(labels.classes))[:, None] / len(labels)


class SquaredError:
    """Σ_k (pl_k − label's pl_k)². Against a doubtful label it would reward ignorance, whose contour is 1."""

    def __init__(self, labels: Masses, lattice: Lattice) -> None:
        self._targets = labels.contour()
        self._weights = _row_weights(labels)
        self._normaliser = lattice.normaliser()

    def of_rows(self, rows: slice, log_commonality: Array) -> tuple[float, Array]:
        """These rows' part of the mean loss, and its gradient in their pooled log-commonalities."""
        n_classes = self._targets.shape[1]
        commonality = scaled_commonality(log_commonality)
        commonality /= (commonality @ self._normaliser)[:, None]
        contour = commonality[:, :n_classes]
        gaps = contour - self._targets[rows]
        pull = 2 * self._weights[rows] * gaps * contour
        gradient = -pull.sum(axis=1, keepdims=True) * (commonality * self._normaliser)[:, :-1]
        gradient[:, :n_classes] += pull
        return float((self._weights[rows] * gaps**2).sum()), gradient

    def penalty(self, log_gamma: Array) -> tuple[float, Array]:
        """The part that depends on no row, and its gradient."""
        return 0.0, np.zeros(len(log_gamma))


class Likelihood:
    """The evidential likelihood, with a Gaussian prior on ln γ, since doubtful labels say little."""

    def __init__(self, labels: Masses, log_heuristic: Array) -> None:
        self._targets = labels.contour()
        self._weights = _row_weights(labels)
        self._centre = log_heuristic

    def of_rows(self, rows: slice, log_commonality: Array) -> tuple[float, Array]:
        n_classes = self._targets.shape[1]
        losses, pull = negative_log_likelihood(log_commonality[:, :n_classes], self._targets[rows])
        gradient = np.zeros_like(log_commonality)
        gradient[:, :n_classes] = self._weights[rows] * pull
        return float(losses @ self._weights[rows, 0]), gradient

    def penalty(self, log_gamma: Array) -> tuple[float, Array]:
        gaps = log_gamma - self._centre
        stiffness = 1 / (PRIOR_SPREAD**2 * len(self._targets))
        return float(stiffness * (gaps @ gaps) / 2), stiffness * gaps


Loss = SquaredError | Likelihood
