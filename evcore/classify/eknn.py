"""The evidential K-nearest-neighbour rule (Denœux 1995; Zouhal and Denœux 1998)."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from evcore._utils.checks import check_choice, check_number, is_word
from evcore._utils.compile import kernel
from evcore._utils.gaps import weakened
from evcore._utils.limits import require_memory
from evcore._utils.neighbors import Neighborhoods, interleaved
from evcore._utils.progress import keep_alive
from evcore._utils.types import Array
from evcore.belief.combination import combine
from evcore.belief.masses import Masses, stack
from evcore.belief.weights import Interval, supported_masses
from evcore.classify._eknn_tuning import best_tuning
from evcore.classify._lattice import scaled_commonality
from evcore.classify._losses import Likelihood, Loss, SquaredError, is_imprecise
from evcore.classify._neighbor_base import (
    MAX_RELIABILITY,
    NeighborClassifier,
    heuristic_gamma,
    log_gamma_bounds,
)
from evcore.classify._neighbor_index import shared_reliability
from evcore.classify._training import minimise
from evcore.errors import InputError

_TUNED = ("n_neighbors", "alpha", "gamma")


class EKNN(NeighborClassifier):
    """The evidential K-nearest-neighbour rule (EK-NN).

    The label of each of the K nearest rows is trusted to the degree α exp(−γ d²), and Dempster's rule
    pools them. Rows tied at the K-th distance share the weight that is left. Each "auto" takes its value
    in the K, α and single γ that together give the labels the greatest leave-one-out likelihood; giving one
    leaves the others as they were. But a γ belongs to its distance: to keep learnt weights beside your own
    γ, give `feature_weights="learn"`. The published method is `EKNN(K, alpha=0.95, gamma="learn")`.

    Parameters
    ----------
    n_neighbors : int or "auto", default "auto"
        K.
    alpha : float or "auto", default "auto"
        The trust in a neighbour at distance 0.
    gamma : float, array of shape (c,), "auto", "heuristic" or "learn", default "auto"
        How fast trust fades, for all classes or for each in the order of `classes_`. "heuristic" is 1 / the
        mean squared distance within each class. "learn" starts there and minimises the leave-one-out
        Σ (pl − label)²; for doubtful labels it maximises their likelihood.
    n_jobs : int, optional
        How many folds `evaluate` fits at once.
    gaps : "refuse" or "unknown", default "refuse"
        With "unknown", NaN is no evidence: the more a row lacks, the less its neighbours are trusted.
    feature_weights : "auto", "learn", None or array of shape (p,), default "auto"
        The w in d² = Σ (w_j Δx_j)². "learn" learns them, but leaves them at 1 if held-out rows prefer that,
        or do no better than a guess. "auto" does so when γ is "auto" and there are over two features.
    fade : bool, default True
        Whether "auto" keeps to settings whose evidence fades into ignorance away from the data.

    Attributes
    ----------
    n_neighbors_, alpha_, gamma_, feature_weights_
        The values in use. `gamma_` has one for each class.
    cost_ : float
        The mean cost, when γ is "learn".

    References
    ----------
    T. Denœux, "A k-nearest neighbor classification rule based on Dempster-Shafer theory", IEEE Trans.
    SMC 25, 1995. For learning γ: L. M. Zouhal and T. Denœux, IEEE Trans. SMC C 28, 1998. For learning the
    metric: C. Lian, S. Ruan and T. Denœux, IEEE Trans. Fuzzy Systems 24, 2016.

    Examples
    --------
    >>> from evcore import EKNN
    >>> X, y = [[0], [1], [2], [7], [8], [9]], list("aaabbb")
    >>> EKNN().fit(X, y).predict_interval([[1], [30]]).ignorance.round(1)
    array([0., 1.])
    """

    def __init__(
        self,
        n_neighbors: int | str = "auto",
        alpha: float | str = "auto",
        gamma: float | Sequence[float] | Array | str = "auto",
        n_jobs: int | None = None,
        gaps: str = "refuse",
        feature_weights: Sequence[float] | Array | str | None = "auto",
        fade: bool = True,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.alpha = alpha
        self.gamma = gamma
        self.n_jobs = n_jobs
        self.gaps = gaps
        self.feature_weights = feature_weights
        self.fade = fade

    def _fit(self, X: Array, labels: Masses) -> None:
        self._check_given_k(len(X))
        self.feature_weights_ = self._given_weights()
        self._fold_weights: tuple[tuple[Array, Array], ...] = ()
        settings = {name: getattr(self, name) for name in _TUNED}
        automatic = [name for name in _TUNED if is_word(settings[name], "auto")]
        if automatic or self.learns_weights():
            rows = X * self.feature_weights_
            tuning = best_tuning(rows, labels, self._groups, self.learns_weights(), bool(self.fade))
            settings |= {name: getattr(tuning, name) for name in automatic}
            if tuning.feature_weights is not None:
                self.feature_weights_ = tuning.feature_weights.copy()
                self._fold_weights = tuning.fold_weights
        k, alpha, gamma = settings.values()
        X = X * self.feature_weights_
        self.alpha_ = min(check_number("alpha", alpha, 0, 1, above=True), MAX_RELIABILITY)
        self._store(X, labels, k)
        self._lattice = self._index.lattice
        self._class_shares = self._index.class_shares
        if not isinstance(gamma, str):
            self.gamma_ = self._given_gamma(gamma)
            return
        self.gamma_ = heuristic_gamma(X, labels)
        if check_choice("gamma", gamma, ("learn", "heuristic", "auto")) == "learn":
            self._learn_gamma(labels)

    def learns_weights(self) -> bool:
        """Whether the fit tried feature weights, even if it then left them at 1."""
        if not isinstance(self.feature_weights, str):
            return False
        if check_choice("feature_weights", self.feature_weights, ("auto", "learn")) == "learn":
            return True
        # A given γ is meant for the plain distance, and with two features that is the one that a map shows.
        return is_word(self.gamma, "auto") and self.n_features_in_ > 2

    def _given_weights(self) -> Array:
        if self.feature_weights is None or isinstance(self.feature_weights, str):
            return np.ones(self.n_features_in_)
        given = np.atleast_1d(np.asarray(self.feature_weights, dtype=object))
        weights = np.array([check_number("feature_weights", weight, 0) for weight in given])
        if len(weights) != self.n_features_in_ or not weights.any():
            raise InputError(
                f"feature_weights needs {self.n_features_in_} numbers, one a feature, and not all 0.",
                "feature_weights",
            )
        return weights

    def _tuned_parameters(self) -> dict[str, Any]:
        if self.learns_weights() and (self.feature_weights_ != 1).any():
            return {}  # A weight for each feature can overfit, so each fold must learn its own.
        names = [name for name in _TUNED if is_word(getattr(self, name), "auto")]
        kept = {name: getattr(self, f"{name}_") for name in names}
        return kept | {"feature_weights": None} if self.learns_weights() else kept

    def _learn_gamma(self, labels: Masses) -> None:
        start = np.log(self.gamma_)
        loss = Likelihood(labels, start) if is_imprecise(labels) else SquaredError(labels, self._lattice)
        cost = partial(self._cost, self._own_neighbors(), loss)
        best = minimise(cost, start, log_gamma_bounds(self.gamma_), "Learning γ")
        self.gamma_ = np.exp(best.x)
        self.cost_ = float(best.fun)

    def _given_gamma(self, gamma: Any) -> Array:
        n_classes = len(self.classes_)
        given = [gamma] * n_classes if np.ndim(gamma) == 0 else list(gamma)
        if len(given) != n_classes:
            raise InputError(
                f"gamma has {len(given)} values. Give one, or {n_classes}: one a class.", "gamma"
            )
        return np.array([check_number("gamma", value, 0) for value in given])

    def _numbers_per_row(self) -> int:
        n_terms = self.n_neighbors_ * self._lattice.excess.shape[1]
        return super()._numbers_per_row() + 4 * len(self._lattice.sets) + n_terms

    def _reliability(self, neighbors: Neighborhoods, row_gamma: Array) -> Array:
        # In place: a map has hundreds of thousands of neighbours.
        values = (-row_gamma)[neighbors.positions]
        values *= neighbors.squared
        np.exp(values, out=values)
        values *= self.alpha_
        return values

    def _shared(self, neighbors: Neighborhoods, reliability: Array) -> Array:
        return shared_reliability(reliability, 1 - self._lattice.doubt, neighbors)

    def _neighbors_and_trust(self, X: Array) -> tuple[Neighborhoods, Array]:
        """The neighbours, and the reliability of each once ties have shared their weight."""
        filled, completeness = self._completed(X)
        neighbors = self._index.near(filled * self.feature_weights_)
        trust = self._shared(neighbors, self._reliability(neighbors, self._class_shares @ self.gamma_))
        if (completeness < 1).any():
            trust = weakened(trust, completeness[neighbors.query_of_each()])
        return neighbors, trust

    def _log_commonality(self, neighbors: Neighborhoods, trust: Array) -> tuple[Array, Array]:
        """ln q(A) − ln q(Ω) of the pooled neighbours for each set A of the lattice, and ln q(Ω)."""
        lattice = self._lattice
        n_sets = len(lattice.sets)
        require_memory(4 * len(neighbors) * n_sets, "Pooling the neighbours", "Use fewer rows.")
        return _pool_logs(
            trust,
            neighbors.offsets,
            neighbors.positions,
            lattice.doubt,
            lattice.columns,
            lattice.excess,
            n_sets,
        )

    def _cost(self, own_neighbors: Neighborhoods, loss: Loss, log_gamma: Array) -> tuple[float, Array]:
        """The mean leave-one-out loss, and its gradient in ln γ."""
        lattice = self._lattice
        gamma = np.exp(log_gamma)
        row_gamma = self._class_shares @ gamma
        cost, gradient = loss.penalty(log_gamma)
        by_row = np.zeros(len(row_gamma))
        numbers_each = 8 + 6 * lattice.excess.shape[1] + 6 * len(lattice.sets) / self.n_neighbors_
        for rows, neighbors in own_neighbors.in_blocks(numbers_each):
            reliability = self._reliability(neighbors, row_gamma)
            trust = self._shared(neighbors, reliability.copy())
            value, by_set = loss.of_rows(rows, self._log_commonality(neighbors, trust)[0])
            cost += value

            # The chain rule, from the log-commonalities back to each row's γ.
            entries = neighbors.positions
            strength = 1 - lattice.doubt[entries]
            vacuous = 1 - trust * strength
            excess = lattice.excess[entries]
            slopes = excess / (vacuous[:, None] + trust[:, None] * excess)
            pulls = by_set[neighbors.query_of_each()[:, None], lattice.columns[entries]]
            by_reliability = (pulls * slopes).sum(axis=1) * neighbors.shares / (1 - reliability * strength)
            by_row -= np.bincount(entries, by_reliability * reliability * neighbors.squared, len(by_row))
        return cost, gradient + by_row @ self._class_shares * gamma

    def _log_contour(self, X: Array) -> Array:
        return self._log_commonality(*self._neighbors_and_trust(X))[0][:, : len(self.classes_)]

    def _held_out_logs(self, rows: Array) -> Array:
        neighbors = self._held_out_neighbors(rows)
        trust = self._shared(neighbors, self._reliability(neighbors, self._class_shares @ self.gamma_))
        return self._log_commonality(neighbors, trust)[0][:, : len(self.classes_)]

    def _held_out_neighbors(self, rows: Array) -> Neighborhoods:
        """Under weights that were learnt without each row, or its class would seem easier to find."""
        if not self._fold_weights:
            return self._index.near_training_rows(rows)
        in_use = np.where(self.feature_weights_ > 0, self.feature_weights_, 1)
        searches = []
        for test, weights in self._fold_weights:
            if (is_tested := test[rows]).any():
                index = self._index.weighted(weights / in_use)
                searches.append((is_tested, index.near_training_rows(rows[is_tested])))
        return interleaved(searches)

    def _pool(self, X: Array) -> tuple[Masses, Array]:
        return self._pool_neighbors(*self._neighbors_and_trust(X))

    def _pool_neighbors(self, neighbors: Neighborhoods, trust: Array) -> tuple[Masses, Array]:
        lattice = self._lattice
        log_commonality, log_frame = self._log_commonality(neighbors, trust)
        if lattice.simple:
            return supported_masses(log_commonality, log_frame, self.classes_.tolist())
        if lattice.complete:
            values = np.maximum(scaled_commonality(log_commonality) @ lattice.mobius, 0)
            masses = Masses._of(values / values.sum(axis=1, keepdims=True), lattice.focal, self.classes_)
        else:
            runs = map(slice, neighbors.offsets[:-1], neighbors.offsets[1:])
            pieces = (self._discounted(neighbors.positions[run], trust[run]) for run in runs)
            masses = stack([combine(list(each)) for each in pieces])
        # The likeliest class's plausibility is known both before and after normalising.
        kept = np.exp(log_commonality.max(axis=1) + log_frame) / masses.contour().max(axis=1)
        return masses, np.clip(1 - kept, 0, 1)

    def _interval(self, X: Array) -> Interval:
        if self._lattice.complete:
            return super()._interval(X)
        # Row by row, since the focal sets of many rows together could be too many to hold.
        neighbors, trusts = self._neighbors_and_trust(X)
        trust = np.split(trusts, neighbors.offsets[1:-1])
        pooled = (self._pool_neighbors(neighbors[i : i + 1], trust[i]) for i in range(len(X)))
        return Interval.join([Interval.of(masses, conflict) for masses, conflict in pooled])

    def _discounted(self, positions: Array, trust: Array) -> Masses:
        keep_alive()
        return self._index.labels[positions].discount(np.clip(1 - trust, 0, 1))

    def _pieces(self, case: Array) -> tuple[Neighborhoods, Masses]:
        neighbors, trust = self._neighbors_and_trust(case)
        return neighbors, self._discounted(neighbors.positions, trust)


@kernel
def _pool_logs(
    trust: Array, offsets: Array, positions: Array, doubt: Array, columns: Array, excess: Array, n_sets: int
) -> tuple[Array, Array]:
    n_rows = len(offsets) - 1
    logs = np.zeros((n_rows, n_sets))
    log_frame = np.zeros(n_rows)
    for i in range(n_rows):
        for neighbor in range(offsets[i], offsets[i + 1]):
            j = positions[neighbor]
            strength = 1 - doubt[j]
            vacuous = 1 - trust[neighbor] * strength
            log_vacuous = np.log1p(-trust[neighbor] * strength)
            log_frame[i] += log_vacuous
            for slot in range(columns.shape[1]):
                if excess[j, slot] == strength:  # The same value as below, without a second logarithm.
                    logs[i, columns[j, slot]] -= log_vacuous
                else:
                    logs[i, columns[j, slot]] += np.log1p(trust[neighbor] * excess[j, slot] / vacuous)
    return logs, log_frame
