"""The evidential K-nearest-neighbour rule (Denœux 1995; Zouhal and Denœux 1998)."""

from functools import partial
from typing import Any

import numpy as np

from evcore._checks import check_choice, check_number
from evcore._compile import kernel
from evcore._types import Array
from evcore.belief.combination import combine
from evcore.belief.labels import class_support
from evcore.belief.masses import Masses, stack
from evcore.belief.weights import Interval, supported_masses
from evcore.classify._lattice import Lattice
from evcore.classify._neighbor_base import (
    DEFAULT_NEIGHBORS,
    MAX_RELIABILITY,
    NeighborClassifier,
    heuristic_gamma,
)
from evcore.classify._training import minimise
from evcore.classify.base import Evidence
from evcore.errors import InputError
from evcore.limits import require_memory


class EKNN(NeighborClassifier):
    """Each of the K nearest rows is a witness, trusted to the degree φ = α exp(−γ d²).

    Their discounted labels are pooled by Dempster's rule. Of rows tied at the K-th distance, the earliest
    are taken. A row with a soft label uses the mean γ of the classes that its label supports.

    n_neighbors: K, or "cv" to choose it by five-fold cross-validation.
    alpha: the reliability of a neighbour at distance 0.
    gamma: "learn" minimises Σ (pl − label)² with each row left out of its own neighbours; "heuristic" is
        1 / mean squared distance within each class; or a number; or one number a class, in sorted order.

    Fitted: gamma_ (c,), n_neighbors_, and cost_ (the mean cost) when γ is learnt.
    """

    def __init__(
        self,
        n_neighbors: int | str = DEFAULT_NEIGHBORS,
        alpha: float = 0.95,
        gamma: Any = "learn",
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.alpha = alpha
        self.gamma = gamma
        self.n_jobs = n_jobs

    def _fit(self, X: Array, labels: Masses) -> None:
        self._alpha = min(check_number("alpha", self.alpha, 0, 1, above=True), MAX_RELIABILITY)
        self._store(X, labels)
        self._lattice = Lattice(self._labels)
        support = class_support(labels) + np.finfo(float).tiny
        self._class_shares = support / support.sum(axis=1, keepdims=True)
        if not isinstance(self.gamma, str):
            self.gamma_ = self._given_gamma()
            return
        self.gamma_ = heuristic_gamma(X, labels)
        if check_choice("gamma", self.gamma, ("learn", "heuristic")) == "learn":
            cost = partial(self._cost, *self._own_neighbors(), labels.contour(), self._lattice.normaliser())
            best = minimise(cost, np.log(self.gamma_), self._log_gamma_bounds(), "Learning γ")
            self.gamma_ = np.exp(best.x)
            self.cost_ = float(best.fun)

    def _given_gamma(self) -> Array:
        n_classes = len(self.classes_)
        given = [self.gamma] * n_classes if np.ndim(self.gamma) == 0 else list(self.gamma)
        if len(given) != n_classes:
            raise InputError(
                f"gamma has {len(given)} values. Give one, or {n_classes}: one a class.", "gamma"
            )
        return np.array([check_number("gamma", value, 0) for value in given])

    def _reliability(self, squared: Array, neighbors: Array, gamma: Array) -> Array:
        return self._alpha * np.exp(-(self._class_shares @ gamma)[neighbors] * squared)

    def _log_commonality(self, reliability: Array, neighbors: Array) -> tuple[Array, Array]:
        """ln q(A) − ln q(Ω) of the pooled neighbours for each set A of the lattice, and ln q(Ω)."""
        lattice = self._lattice
        needed = 4 * (neighbors.size * lattice.excess.shape[1] + len(neighbors) * len(lattice.sets))
        require_memory(needed, "Pooling the neighbours", "Lower K, or use fewer rows.")
        labels = lattice.doubt, lattice.columns, lattice.excess
        return _pool_logs(reliability, np.ascontiguousarray(neighbors), *labels, len(lattice.sets))

    def _cost(
        self, squared: Array, neighbors: Array, targets: Array, normaliser: Array, log_gamma: Array
    ) -> tuple[float, Array]:
        """The mean of Σ_k (pl_k − label's pl_k)², weighted by how much each label says, and its gradient."""
        lattice = self._lattice
        gamma = np.exp(log_gamma)
        n_classes = len(log_gamma)
        reliability = self._reliability(squared, neighbors, gamma)
        commonality = _scaled(self._log_commonality(reliability, neighbors)[0])
        commonality /= (commonality @ normaliser)[:, None]
        contour = commonality[:, :n_classes]
        row_weight = (1 - lattice.doubt)[:, None] / len(targets)
        pull = 2 * row_weight * (contour - targets) * contour

        by_set = -pull.sum(axis=1, keepdims=True) * (commonality * normaliser)[:, :-1]
        by_set[:, :n_classes] += pull
        vacuous = (1 - reliability * (1 - lattice.doubt)[neighbors])[..., None]
        excess = lattice.excess[neighbors]
        slope = excess / (vacuous * (vacuous + reliability[..., None] * excess))
        by_neighbor = (
            by_set[np.arange(len(targets))[:, None, None], lattice.columns[neighbors]] * slope
        ).sum(2)
        by_row = np.bincount(neighbors.ravel(), (-by_neighbor * reliability * squared).ravel(), len(targets))
        return float((row_weight * (contour - targets) ** 2).sum()), by_row @ self._class_shares * gamma

    def _witnesses(self, X: Array) -> tuple[Array, Array]:
        squared, neighbors = self._neighbors(X)
        return self._reliability(squared, neighbors, self.gamma_), neighbors

    def _log_contour(self, X: Array) -> Array:
        return self._log_commonality(*self._witnesses(X))[0][:, : len(self.classes_)]

    def _pool(self, X: Array) -> tuple[Masses, Array]:
        lattice = self._lattice
        reliability, neighbors = self._witnesses(X)
        log_commonality, log_frame = self._log_commonality(reliability, neighbors)
        if lattice.simple:
            return supported_masses(log_commonality, log_frame, self.classes_.tolist())
        if lattice.complete:
            values = np.maximum(_scaled(log_commonality) @ lattice.mobius(), 0)
            masses = Masses._of(values / values.sum(axis=1, keepdims=True), lattice.focal, self.classes_)
        else:
            rows = zip(neighbors, reliability, strict=True)
            masses = stack([combine(list(self._labels[near].discount(1 - phi))) for near, phi in rows])
        # The likeliest class's plausibility is known both before and after normalising.
        kept = np.exp(log_commonality.max(axis=1) + log_frame) / masses.contour().max(axis=1)
        return masses, np.clip(1 - kept, 0, 1)

    def _interval(self, X: Array) -> Interval:
        if self._lattice.complete:
            return super()._interval(X)
        # Row by row, since the focal sets of many rows together could be too many to hold.
        return Interval.join([Interval.of(*self._pool(case[None])) for case in X])

    def _evidence(self, case: Array) -> Evidence:
        (reliability,), (neighbors,) = self._witnesses(case)
        order = np.lexsort((neighbors, self._neighbors(case)[0][0]))
        pieces = self._labels[neighbors[order]].discount(1 - reliability[order])
        return Evidence("neighbour", neighbors[order], pieces)


def _scaled(log_commonality: Array) -> Array:
    """Commonalities, with that of Ω last, scaled so that the largest of each row is 1."""
    logs = np.column_stack([log_commonality, np.zeros(len(log_commonality))])
    return np.exp(logs - logs.max(axis=1, keepdims=True))


@kernel
def _pool_logs(
    reliability: Array, neighbors: Array, doubt: Array, columns: Array, excess: Array, n_sets: int
) -> tuple[Array, Array]:
    logs = np.zeros((len(neighbors), n_sets))
    log_frame = np.zeros(len(neighbors))
    for i in range(len(neighbors)):
        for rank in range(neighbors.shape[1]):
            j = neighbors[i, rank]
            trust = reliability[i, rank]
            vacuous = 1 - trust * (1 - doubt[j])
            log_frame[i] += np.log(vacuous)
            for slot in range(columns.shape[1]):
                logs[i, columns[j, slot]] += np.log1p(trust * excess[j, slot] / vacuous)
    return logs, log_frame
