"""EK-NN's K, α, γ and feature weights, chosen by how well the other rows predict each row's label."""

from dataclasses import dataclass, replace

import numpy as np

from evcore._utils.cache import remembered
from evcore._utils.groups import group_numbers
from evcore._utils.neighbors import Neighborhoods, interleaved
from evcore._utils.types import Array
from evcore.belief.labels import class_support
from evcore.belief.masses import Masses
from evcore.classify._familiarity import least_gamma, squared_reach
from evcore.classify._feature_weights import learnt_weights
from evcore.classify._folds import folds
from evcore.classify._losses import negative_log_likelihood
from evcore.classify._neighbor_base import typical_gamma
from evcore.classify._neighbor_index import NeighborIndex
from evcore.classify._training import canonical_order, minimise, spread_sample

K_CANDIDATES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40)
ALPHA_RANGE = (0.05, 0.99)
# As multiples of the typical γ.
_GAMMA_RANGE = (0.1, 100)
# As multiples of the least γ that fades. The lower one leaves room for rounding.
_FADING_RANGE = (1.05, 10)
_START_ALPHA = 0.5
# A larger K must lower the loss by this much, so that classes that never meet keep a small one.
_LEAST_GAIN = 1e-3
_WEIGHT_FOLDS = 3
_LEAST_ROWS_FOR_WEIGHTS = 30
_STEP = "Choosing K, α and γ"


@dataclass(frozen=True)
class Tuning:
    """fold_weights: masks of rows, each with the weights learnt without them, scaled to suit `gamma`."""

    n_neighbors: int
    alpha: float
    gamma: float
    feature_weights: Array | None = None
    fold_weights: tuple[tuple[Array, Array], ...] = ()


class _LeaveOneOut:
    """The mean log loss of some rows, each judged by its neighbours, as a function of (ln α, ln γ)."""

    def __init__(self, neighbors: Neighborhoods, contours: Array, targets: Array) -> None:
        # Only the classes that a label favours count: what it says of all alike cancels on rescaling.
        lowest = contours.min(axis=1)
        neighbor, favoured = np.nonzero((contours > lowest[:, None])[neighbors.positions])
        entries = neighbors.positions[neighbor]
        self._cells = neighbors.query_of_each()[neighbor] * targets.shape[1] + favoured
        self._squared = neighbors.squared[neighbor]
        self._shares = neighbors.shares[neighbor]
        self._against_favoured = 1 - contours[entries, favoured]
        self._against_others = 1 - lowest[entries]
        self._targets = targets

    def __call__(self, logs: Array) -> tuple[float, Array]:
        losses, gradient = self.of_each_row(logs)
        return float(losses.mean()), gradient / len(losses)

    def of_each_row(self, logs: Array) -> tuple[Array, Array]:
        """Each row's loss, and the gradient of their sum."""
        fading = np.exp(logs[1]) * self._squared
        trust = np.exp(logs[0] - fading)
        left_to_favoured = 1 - trust * self._against_favoured
        left_to_others = 1 - trust * self._against_others
        weights = self._shares * np.log(left_to_favoured / left_to_others)
        log_contour = np.bincount(self._cells, weights, self._targets.size).reshape(self._targets.shape)
        losses, pull = negative_log_likelihood(log_contour, self._targets)
        by_log_trust = pull.ravel()[self._cells] * self._shares * (1 / left_to_others - 1 / left_to_favoured)
        return losses, np.array([by_log_trust.sum(), -by_log_trust @ fading])


class _Search:
    """Tunes on a sample of the rows, each of which is left out of its own neighbours."""

    def __init__(self, X: Array, labels: Masses, groups: Array | None, fade: bool) -> None:
        self._X = X
        self._labels = labels
        self._support = class_support(labels)
        self._groups = groups
        self._fade = fade
        # Beyond half of the rows, neighbours are no longer near.
        self._candidates = [k for k in K_CANDIDATES if k <= len(X) // 2]
        if fade and len(self._candidates) > 1:
            self._candidates.remove(1)  # It has the lowest floor on γ, but could never show conflict.
        self._index = NeighborIndex(X, labels, self._candidates[-1], groups)
        self._sample = spread_sample(X)
        self._typical = typical_gamma(X, labels)

    def with_equal_weights(self) -> tuple[Tuning, Array]:
        """The best setting, and the loss of each row under it."""
        return self._best(self._index.near_training_rows(self._sample))

    def with_learnt_weights(self) -> tuple[Tuning, Array]:
        """Each row is judged under weights learnt without it, or overfitted ones would seem right."""
        searches = []
        tests = self._weight_folds()
        of_folds = []
        for test in tests:
            learnt = ~test & self._support.any(axis=1)
            groups = None if self._groups is None else self._groups[learnt]
            weights = np.ones(self._X.shape[1])
            if learnt.sum() > 1:
                weights = learnt_weights(self._X[learnt], self._labels[learnt], groups)
            of_folds.append(weights)
            if (is_tested := test[self._sample]).any():
                found = self._index.weighted(weights).near_training_rows(self._sample[is_tested])
                searches.append((is_tested, found))
        held_out = interleaved(searches)
        tuning, losses = self._best(held_out)

        # The mean of the folds' weights heeds more features than each, so rows lie further apart under it.
        weights = np.sqrt(np.mean(np.square(of_folds), axis=0))
        final = self._index.weighted(weights).near_training_rows(self._sample)
        gamma = tuning.gamma * self._squared_reach(held_out) / self._squared_reach(final)
        fold_weights = tuple(zip(tests, np.sqrt(tuning.gamma / gamma) * np.array(of_folds), strict=True))
        return replace(tuning, gamma=gamma, feature_weights=weights, fold_weights=fold_weights), losses

    def losses_of_guessing(self) -> Array:
        totals = self._support.sum(axis=0)
        return -np.log(self._labels[self._sample].contour() @ totals / totals.sum())

    def _weight_folds(self) -> list[Array]:
        order = canonical_order(self._X, self._labels)
        strata = self._support.argmax(axis=1)[order]
        groups = None if self._groups is None else group_numbers(self._groups[order])
        tests = np.array(folds(strata, _WEIGHT_FOLDS, groups=groups))[:, np.argsort(order)]
        tests[0] |= ~tests.any(axis=0)
        return list(tests)

    def _squared_reach(self, neighbors: Neighborhoods) -> float:
        return squared_reach(self._X, neighbors.to_nearest_unequal())

    def _best(self, neighbors: Neighborhoods) -> tuple[Tuning, Array]:
        contours = self._index.labels.contour()
        targets = self._labels[self._sample].contour()
        reach = self._squared_reach(neighbors)
        tunings = []
        losses = []
        for k in self._candidates:
            gamma_range = np.multiply(self._typical, _GAMMA_RANGE)
            if self._fade:
                gamma_range = np.maximum(gamma_range, np.multiply(least_gamma(k, reach), _FADING_RANGE))
            start = np.log([_START_ALPHA, max(self._typical, gamma_range[0])])
            bounds = np.log(np.vstack([ALPHA_RANGE, gamma_range]))
            cost = _LeaveOneOut(neighbors.first(k), contours, targets)
            fit = minimise(cost, start, bounds, _STEP, slope=_LEAST_GAIN / 10)
            tunings.append(Tuning(k, *np.exp(fit.x)))
            losses.append(cost.of_each_row(fit.x)[0])
        means = np.mean(losses, axis=1)
        best = int(np.argmax(means <= means.min() + _LEAST_GAIN))
        return tunings[best], losses[best]


def _is_clearly_lower(losses: Array, others: Array, standard_errors: float) -> bool:
    gains = others - losses
    return bool(gains.mean() > standard_errors * gains.std() / np.sqrt(len(gains)))


@remembered
def best_tuning(X: Array, labels: Masses, groups: Array | None, weigh: bool, fade: bool) -> Tuning:
    """α and γ are rounded to what a slider shows.

    weigh: whether to try feature weights. Held-out rows veto them if they prefer equal ones, or a guess.
    fade: whether to search only where evidence fades away from the data.
    """
    if len(X) < 2:
        return Tuning(1, _START_ALPHA, 1.0)
    search = _Search(X, labels, groups, fade)
    tuning, losses = search.with_equal_weights()
    if weigh and class_support(labels).any(axis=1).sum() >= _LEAST_ROWS_FOR_WEIGHTS:
        weighted, its_losses = search.with_learnt_weights()
        # The mean of the folds' weights does better than each, so a close call goes to it.
        is_no_worse = not _is_clearly_lower(losses, its_losses, 1)
        if is_no_worse and _is_clearly_lower(its_losses, search.losses_of_guessing(), 2):
            tuning = weighted
    return replace(tuning, alpha=round(float(tuning.alpha), 2), gamma=float(f"{tuning.gamma:.2g}"))
