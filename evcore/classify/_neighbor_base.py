"""What the two nearest-neighbour classifiers share: K, the scale of γ, and leave-one-out training."""

from typing import Any

import numpy as np

from evcore._utils.checks import SMALLEST_SPREAD, check_count, is_word
from evcore._utils.gaps import Gaps
from evcore._utils.neighbors import NUMBERS_PER_NEIGHBOR, Neighborhoods, require_room_for_neighbors
from evcore._utils.progress import keep_alive
from evcore._utils.types import Array
from evcore.belief.combination import combine
from evcore.belief.labels import class_support
from evcore.belief.masses import Masses, stack
from evcore.classify._covering import CoveringClassifier
from evcore.classify._neighbor_index import index_of
from evcore.classify.base import Evidence
from evcore.errors import InputError

# A neighbour is never wholly trusted: two identical rows of different classes would be in total conflict.
MAX_RELIABILITY = 1 - 1e-12
# Left free, a learnt γ falls towards 0 and ignorance vanishes; so it stays within these multiples.
GAMMA_RANGE = (0.1, 1e4)


def heuristic_gamma(X: Array, labels: Masses) -> Array:
    """γ_k = 1 / mean squared distance between two rows of class k, so that units do not matter."""
    everyone = _mean_squared_distance(X, np.ones(len(X))) or 1.0
    within = [_mean_squared_distance(X, weights) or everyone for weights in class_support(labels).T]
    return 1 / np.array(within)


def typical_gamma(X: Array, labels: Masses) -> float:
    """One heuristic γ for all classes."""
    return float(np.exp(np.log(heuristic_gamma(X, labels)).mean()))


def _mean_squared_distance(X: Array, weights: Array) -> float:
    keep_alive()
    X = X[weights > 0]
    weights = weights[weights > 0]
    if len(X) < 2 or np.abs(X - X[0]).max() < SMALLEST_SPREAD / 2:
        return 0.0
    shares = weights / weights.sum()
    spread = shares @ ((X - shares @ X) ** 2).sum(axis=1)
    return float(2 * spread / max(1 - shares @ shares, 1e-12))


def log_gamma_bounds(heuristic: Array, floor: float = 0.0) -> Array:
    return np.log(np.maximum(np.outer(heuristic, GAMMA_RANGE), floor))


def without_gaps(gaps: Gaps, X: Array, labels: Masses) -> tuple[Array, Masses]:
    """The filled rows and their labels. A row with gaps is a weaker neighbour, so its label is discounted."""
    return gaps.filled(X), labels.discount(1 - gaps.completeness(X)) if np.isnan(X).any() else labels


class NeighborClassifier(CoveringClassifier):
    """A subclass supplies `_pieces` and `_held_out_logs`, beside the steps of every classifier."""

    n_neighbors: Any

    def _pieces(self, case: Array) -> tuple[Neighborhoods, Masses]:
        """Its neighbours, and the discounted label of each."""
        raise NotImplementedError

    def _held_out_logs(self, rows: Array) -> Array:
        """ln pl of these training rows, each left out of its own neighbours."""
        raise NotImplementedError

    def _held_out(self) -> tuple[Array, Array]:
        rows, support = self._index.sample_of_each_class
        return (self._held_out_logs(rows), support) if len(rows) > 1 else (support[:0], support[:0])

    def _fit_with_gaps(self, gaps: Gaps, X: Array, labels: Masses) -> None:
        self._fit(*without_gaps(gaps, X, labels))

    def _check_given_k(self, n_rows: int) -> None:
        """Before any tuning, so that a refusal is quick."""
        if is_word(self.n_neighbors, "auto"):
            return
        k = check_count("n_neighbors", self.n_neighbors)
        if k > n_rows:
            raise InputError(f"K is {k}, but there are only {n_rows} training rows. Lower K.", "n_neighbors")
        # Predictions run in blocks, so nothing later would refuse a K that makes them take hours.
        require_room_for_neighbors(n_rows, k, numbers_each=1)

    def _store(self, X: Array, labels: Masses, n_neighbors: Any) -> None:
        self.n_neighbors_ = int(n_neighbors)
        self._index = index_of(X, labels, self.n_neighbors_, self._groups)

    def _own_neighbors(self) -> Neighborhoods:
        if self._index.copies.sum() < 2:
            raise InputError("One row is too few to learn γ from. Add rows, or give γ yourself.", "gamma")
        return self._index.near_training_rows()

    def _numbers_per_row(self) -> int:
        return super()._numbers_per_row() + NUMBERS_PER_NEIGHBOR * self.n_neighbors_

    def _evidence(self, case: Array) -> Evidence:
        neighbors, pieces = self._pieces(case)
        # A crowd that fills several places is shown as one piece.
        entries, starts = np.unique(neighbors.positions, return_index=True)
        stops = starts + np.bincount(neighbors.positions)[entries]
        order = np.lexsort((self._index.sources[entries], neighbors.squared[starts]))
        runs = [slice(starts[piece], stops[piece]) for piece in order]
        is_plain = len(entries) == len(pieces)
        return Evidence(
            "neighbour",
            self._index.sources[entries[order]],
            pieces[starts[order]] if is_plain else stack([_pooled(pieces[run]) for run in runs]),
            copies=self._index.copies[entries[order]],
            shares=np.array([neighbors.shares[run].sum() for run in runs]),
        )


def _pooled(pieces: Masses) -> Masses:
    """Without normalising, so that the pieces still account for all the conflict."""
    return pieces if len(pieces) == 1 else combine(list(pieces), "conjunctive")
