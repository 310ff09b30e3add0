"""The evidential neural network (Denœux 2000)."""

from functools import partial
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.utils import check_random_state

from evcore._utils.blocks import blocks, kernel_block_size
from evcore._utils.checks import check_count, check_number, is_word
from evcore._utils.compile import kernel
from evcore._utils.gaps import gap_rule, weakened
from evcore._utils.kmeans import count_distinct, k_means, standard_frame
from evcore._utils.neighbors import nearest
from evcore._utils.types import Array, Seed
from evcore.belief.focal import singletons_and_frame
from evcore.belief.labels import class_support
from evcore.belief.masses import Masses
from evcore.belief.weights import supported_masses
from evcore.classify._covering import CoveringByRefits
from evcore.classify._familiarity import least_gamma, squared_reach
from evcore.classify._folds import N_FOLDS, group_folds
from evcore.classify._training import fit_without, minimise, out_of_fold_error, spread_sample
from evcore.classify.base import Evidence
from evcore.errors import InputError

PENALTY_CANDIDATES = (1.0, 0.3, 0.1, 0.01, 0.0)
_PENALTY_A_PARAMETER = 0.02
_MAX_ALPHA = 0.99
# In units of 1 / the data's mean squared radius.
_GAMMA_BOUNDS = (0.1, 1e6)


class EvidentialNetwork(CoveringByRefits):
    """The evidential neural network (ENN): a few learnt prototypes stand for the training rows.

    Prototype i gives m({k}) = u_ik s_i and m(Ω) = 1 − s_i, with s_i = α_i exp(−γ_i d_i²), and Dempster's
    rule pools them. Training starts from k-means and minimises Σ (pl − label)² + λ Σ α_i.
    The published method is `EvidentialNetwork(n_prototypes, penalty=0, fade=False)`.

    Parameters
    ----------
    n_prototypes : int or "auto", default "auto"
        "auto" takes ten a class, but at most 100, and one for every five rows.
    penalty : float, "auto" or "cv", default "auto"
        λ, which silences prototypes that add little. "auto" is 0.02 for each parameter of a prototype, and
        "cv" goes by five-fold cross-validation.
    max_iter : int, default 200
        The most steps of L-BFGS.
    random_state : int, RandomState or None, default 0
        Draws the start.
    n_jobs : int, optional
        How many folds to fit at once.
    fade : bool, default True
        Whether γ stays large enough for the evidence to fade into ignorance away from the data.
    gaps : "refuse" or "unknown", default "refuse"
        With "unknown", NaN is no evidence: the more a row lacks, the less the prototypes are trusted.

    Attributes
    ----------
    prototypes_, memberships_, alpha_, gamma_ : arrays with a row a prototype
        Its position, its u, its α and its γ.
    penalty_, n_iter_
        The λ in use, and the steps taken.

    References
    ----------
    T. Denœux, "A neural network classifier based on Dempster-Shafer theory", IEEE Trans. SMC A 30, 2000.

    Examples
    --------
    >>> from evcore import EvidentialNetwork
    >>> X, y = [[0], [1], [2], [7], [8], [9]], list("aaabbb")
    >>> EvidentialNetwork(n_prototypes=2).fit(X, y).predict_set([[1], [100]]).tolist()
    [[True, False], [True, True]]
    """

    def __init__(
        self,
        n_prototypes: int | str = "auto",
        penalty: float | str = "auto",
        max_iter: int = 200,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        fade: bool = True,
        gaps: str = "refuse",
    ) -> None:
        self.n_prototypes = n_prototypes
        self.penalty = penalty
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.fade = fade
        self.gaps = gaps

    def _fit(self, X: Array, labels: Masses) -> None:
        n_classes = len(self.classes_)
        n_prototypes = self._how_many(X)
        if is_word(self.penalty, "cv"):
            self.penalty_ = self._best_penalty(X, labels, n_prototypes)
        elif is_word(self.penalty, "auto"):
            self.penalty_ = usual_penalty(X.shape[1], n_classes)
        else:
            self.penalty_ = check_number("penalty", self.penalty, 0)

        rows, centre, radius = standard_frame(X)
        start = _start(rows, class_support(labels), n_prototypes, check_random_state(self.random_state))
        bounds = np.tile([-np.inf, np.inf], (*start.shape, 1))
        bounds[:, 0] = (-np.inf, logit(_MAX_ALPHA))
        bounds[:, 1] = np.log(_GAMMA_BOUNDS)
        if self.fade:
            floor = _least_log_gamma(rows, start[:, 2 + n_classes :])
            bounds[:, 1] = np.maximum(bounds[:, 1], floor)
            start[:, 1] = np.maximum(start[:, 1], floor)
        cost = partial(_cost, rows, labels.contour(), 1 - labels.mass(labels.classes), self.penalty_)
        max_iter = check_count("max_iter", self.max_iter)
        best = minimise(cost, start.ravel(), bounds.reshape(-1, 2), "Training the network", max_iter)
        self.alpha_, gamma, self.memberships_, prototypes = _unpack(best.x, n_classes, X.shape[1])
        self.gamma_ = gamma / radius**2
        self.prototypes_ = centre + radius * prototypes
        self.n_iter_ = max(int(best.nit), 1)

    def _best_penalty(self, X: Array, labels: Masses, n_prototypes: int) -> float:
        """The first of the candidates that has the least out-of-fold error."""
        if len(X) < 2 * N_FOLDS:
            raise InputError(
                f"Cross-validation needs {2 * N_FOLDS} rows or more. Set penalty yourself.", "penalty"
            )
        # A fold holds fewer rows, so it may have room for fewer prototypes.
        tests = group_folds(class_support(labels), self._groups)
        n_held_out = max([len(X) // N_FOLDS + 1, *(int(test.sum()) for test in tests)])
        room = max(1, min(n_prototypes, count_distinct(X, len(X)) - n_held_out))

        def error(penalty: float) -> float:
            trial = EvidentialNetwork(room, penalty, self.max_iter, self.random_state, self.n_jobs, self.fade)
            return out_of_fold_error(trial, X, labels, self._groups, self.n_jobs)

        return min(PENALTY_CANDIDATES, key=error)

    def _without(self, X: Array, labels: Masses, test: Array) -> Self:
        room = min(count_distinct(np.nan_to_num(X[~test]), len(self.prototypes_)), len(self.prototypes_))
        trial = clone(self).set_params(n_prototypes=room, penalty=self.penalty_, gaps=gap_rule(self))
        return fit_without(trial, X, labels, self._groups, test)

    def _how_many(self, X: Array) -> int:
        n_classes = len(self.classes_)
        if is_word(self.n_prototypes, "auto"):
            return enough_prototypes(X, n_classes)
        wanted = check_count("n_prototypes", self.n_prototypes)
        if (n_distinct := count_distinct(X, wanted)) < wanted:
            raise InputError(
                f"There are only {n_distinct} distinct rows for {wanted} prototypes. Use fewer prototypes.",
                "n_prototypes",
            )
        return wanted

    def _numbers_per_row(self) -> int:
        # The last term stands for time: distances and memberships are worked through but not held.
        passes = (self.n_features_in_ / 10 + len(self.classes_)) / 2
        return super()._numbers_per_row() + int(len(self.prototypes_) * (4 + passes))

    def _strength(self, X: Array) -> Array:
        filled, completeness = self._completed(X)
        strength = self.alpha_ * np.exp(-self.gamma_ * cdist(filled, self.prototypes_, "sqeuclidean"))
        return weakened(strength, completeness[:, None])

    def _log_contour(self, X: Array) -> Array:
        strength = self._strength(X)
        odds = strength / (1 - strength)
        return np.column_stack([np.log1p(odds * shares).sum(axis=1) for shares in self.memberships_.T])

    def _pool(self, X: Array) -> tuple[Masses, Array]:
        log_frame = np.log1p(-self._strength(X)).sum(axis=1)
        return supported_masses(self._log_contour(X), log_frame, self.classes_.tolist())

    def _evidence(self, case: Array) -> Evidence:
        strength = self._strength(case).T
        values = np.hstack([strength * self.memberships_, 1 - strength])
        pieces = Masses._of(values, singletons_and_frame(len(self.classes_)), self.classes_)
        return Evidence("prototype", np.arange(len(values)), pieces)


def enough_prototypes(X: Array, n_classes: int) -> int:
    """No prototype is wholly trusted, so it takes several to make a class sure."""
    wanted = max(2 * n_classes, min(10 * n_classes, len(X) // 5, 100))
    return min(wanted, count_distinct(X, wanted))


def usual_penalty(n_features: int, n_classes: int) -> float:
    """A prototype must repay its parameters, as in Akaike's criterion. Otherwise it can learn noise."""
    return round(_PENALTY_A_PARAMETER * (n_features + n_classes + 1), 2)


def _least_log_gamma(rows: Array, prototypes: Array) -> float:
    to_nearest = nearest(prototypes, rows[spread_sample(rows)], 1)[0][:, 0]
    # Prototypes lie apart, so at the edge of the data one counts. A floor for them all costs confidence.
    return float(np.log(least_gamma(1, squared_reach(rows, to_nearest))))


def _start(rows: Array, support: Array, n_prototypes: int, rng: np.random.RandomState) -> Array:
    """One row a prototype: logit α, ln γ, membership logits, position."""
    prototypes, assigned = k_means(rows, n_prototypes, rng)
    counts = np.full((n_prototypes, support.shape[1]), 1 / support.shape[1])
    np.add.at(counts, assigned, support)
    spread = np.mean(((rows - prototypes[assigned]) ** 2).sum(axis=1))
    log_gamma = -np.log(np.clip(4 * spread, 1 / (10 * n_prototypes), 1 / _GAMMA_BOUNDS[0]))
    return np.column_stack(
        [np.zeros(n_prototypes), np.full(n_prototypes, log_gamma), np.log(counts), prototypes]
    )


def _unpack(parameters: Array, n_classes: int, n_features: int) -> tuple[Array, Array, Array, Array]:
    table = parameters.reshape(-1, 2 + n_classes + n_features)
    logits = table[:, 2 : 2 + n_classes]
    memberships = np.exp(logits - logits.max(axis=1, keepdims=True))
    memberships /= memberships.sum(axis=1, keepdims=True)
    return expit(table[:, 0]), np.exp(table[:, 1]), memberships, table[:, 2 + n_classes :].copy()


def _cost(
    rows: Array, targets: Array, weights: Array, penalty: float, parameters: Array
) -> tuple[float, Array]:
    """The training cost divided by n, and its gradient."""
    alpha, gamma, memberships, prototypes = _unpack(parameters, targets.shape[1], rows.shape[1])
    gradient = np.zeros((len(alpha), 2 + targets.shape[1] + rows.shape[1]))
    error = 0.0
    for block in blocks(len(rows), kernel_block_size(3 * gradient.size)):
        error = _add_error(
            rows[block],
            targets[block],
            weights[block],
            alpha,
            gamma,
            memberships,
            prototypes,
            error,
            gradient,
        )
    gradient[:, 0] = (gradient[:, 0] + penalty * alpha) * (1 - alpha)
    by_share = gradient[:, 2 : 2 + targets.shape[1]]
    by_share[:] = memberships * (by_share - (by_share * memberships).sum(axis=1, keepdims=True))
    return (error + penalty * alpha.sum()) / len(rows), gradient.ravel() / len(rows)


@kernel
def _add_error(
    rows: Array,
    targets: Array,
    weights: Array,
    alpha: Array,
    gamma: Array,
    shares: Array,
    prototypes: Array,
    error: float,
    gradient: Array,
) -> float:
    """`error` + Σ (pl − target)². Adds to `gradient` the slopes in ln α, ln γ, memberships and prototypes."""
    n_prototypes, n_classes = shares.shape
    n_features = rows.shape[1]
    squared = np.empty(n_prototypes)
    strength = np.empty(n_prototypes)
    contour = np.empty(n_classes)
    pull = np.empty(n_classes)
    for n in range(len(rows)):
        contour[:] = 1.0
        frame = 1.0
        for i in range(n_prototypes):
            squared[i] = 0.0
            for j in range(n_features):
                squared[i] += (rows[n, j] - prototypes[i, j]) ** 2
            strength[i] = alpha[i] * np.exp(-gamma[i] * squared[i])
            frame *= 1 - strength[i]
            total = (1 - n_classes) * frame
            for k in range(n_classes):
                contour[k] *= 1 - strength[i] * (1 - shares[i, k])
                total += contour[k]
            # Normalising after each prototype keeps the products from underflowing.
            frame /= total
            for k in range(n_classes):
                contour[k] /= total
        mean_pull = 0.0
        for k in range(n_classes):
            error += weights[n] * (contour[k] - targets[n, k]) ** 2
            pull[k] = 2 * weights[n] * (contour[k] - targets[n, k])
            mean_pull += pull[k] * contour[k]
        for i in range(n_prototypes):
            by_strength = -mean_pull * (n_classes - 1) * frame / (1 - strength[i])
            for k in range(n_classes):
                by_factor = (pull[k] - mean_pull) * contour[k] / (1 - strength[i] * (1 - shares[i, k]))
                by_strength -= by_factor * (1 - shares[i, k])
                gradient[i, 2 + k] += by_factor * strength[i]
            by_log = by_strength * strength[i]
            gradient[i, 0] += by_log
            gradient[i, 1] -= by_log * gamma[i] * squared[i]
            for j in range(n_features):
                gradient[i, 2 + n_classes + j] += 2 * by_log * gamma[i] * (rows[n, j] - prototypes[i, j])
    return error
