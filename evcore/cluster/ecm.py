"""Evidential c-means (Masson and Denœux 2008)."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist, pdist
from sklearn.utils.validation import check_is_fitted, validate_data

from evcore._blocks import blocks, kernel_block_size
from evcore._checks import check_choice, check_count, check_magnitude, check_number
from evcore._kmeans import k_means, spread_seeds, standard_frame
from evcore._parallel import run_each
from evcore._progress import keep_alive, report
from evcore._types import Array
from evcore.belief.masses import Masses
from evcore.cluster._ecm_kernel import ROWS_IN_CACHE, sweep
from evcore.cluster.base import (
    EvidentialClusterer,
    draw_seeds,
    focal_family,
    neighboring_family,
    renumbered,
    require_distinct_rows,
)
from evcore.errors import InputError
from evcore.limits import require_memory

# Starts are ranked on a sample, at a loose tolerance; only the best is run to the end on all rows.
_TRIAL_ROWS = 4000
_TRIAL_TOL = 1e-3
_TRIAL_STEPS = 100
_COINCIDENT = 0.02
_SHARE_ROUNDS = 8
_RANKING_ROUNDS = 4
_SKIP_MASSES = np.empty((1, 0))


def default_delta(X: Array) -> float:
    """Tukey's fence on the distances to the median: the third quartile plus 1.5 interquartile ranges."""
    distances = np.linalg.norm(X - np.median(X, axis=0), axis=1)
    lower, upper = np.quantile(distances, [0.25, 0.75])
    fence = max(upper + 1.5 * (upper - lower), 1.25 * upper)
    # When most rows are identical, the quartiles are 0.
    return float(fence or 1.25 * distances.max() or 1.0)


def default_family(n_clusters: int) -> str:
    if n_clusters <= 5:
        return "full"
    return "pairs" if n_clusters <= 12 else "simple"


@dataclass(frozen=True)
class _Run:
    path: list[Array]
    history: list[float]
    converged: bool


@dataclass(frozen=True)
class _Problem:
    """ECM's criterion on data in the standard frame, held as columns (p, n). `focal` starts with ∅."""

    columns: Array
    focal: Array
    alpha: float
    beta: float
    delta: float

    def _sets(self) -> tuple[Array, Array]:
        sizes = self.focal[1:].sum(axis=1)
        return self.focal[1:] / sizes[:, None], sizes.astype(float) ** self.alpha

    def _sweep(self, barycentres: Array, penalties: Array, masses: Array) -> tuple[float, Array, Array]:
        """The objective at the best masses, with Σ_i W_ij and Σ_i W_ij x_i for the next step."""
        n_features, n_rows = self.columns.shape
        objective = 0.0
        weights = np.zeros(len(barycentres))
        moments = np.zeros(barycentres.shape)
        # Whole multiples of the kernel's own blocks, so that the digits do not depend on the cuts.
        size = ROWS_IN_CACHE * kernel_block_size(ROWS_IN_CACHE * len(barycentres) * (n_features + 10))
        for block in blocks(n_rows, size):
            objective = sweep(
                self.columns,
                block.start,
                block.stop,
                barycentres,
                penalties,
                self.delta**2,
                self.beta,
                objective,
                weights,
                moments,
                masses,
            )
        return objective, weights, moments

    def masses(self, centres: Array) -> Array:
        averaging, penalties = self._sets()
        shape = len(self.focal), self.columns.shape[1]
        require_memory(
            4 * shape[0] * shape[1], "Holding ECM's masses", "Use the family “simple”, or fewer rows."
        )
        values = np.empty(shape)
        self._sweep(averaging @ centres, penalties, values)
        return values.T

    def least_costs(self, centres: Array) -> Array:
        """min_j |A_j|^α d_ij² of each row: it is an outlier exactly when this passes δ²."""
        averaging, penalties = self._sets()
        least = np.full(self.columns.shape[1], np.inf)
        for centre, penalty in zip(averaging @ centres, penalties, strict=True):
            keep_alive()
            least = np.minimum(least, penalty * cdist(centre[None], self.columns.T, "sqeuclidean")[0])
        return least

    def descend(self, centres: Array, tol: float, max_iter: int) -> _Run:
        averaging, penalties = self._sets()
        path = [centres]
        history: list[float] = []
        shift = np.inf
        while True:
            report("Moving the prototypes", len(history) / max_iter)
            objective, weights, moments = self._sweep(averaging @ centres, penalties, _SKIP_MASSES)
            history.append(objective)
            if shift <= tol or len(history) > max_iter:
                return _Run(path, history, bool(shift <= tol))
            # Solving for the move, with a trace of damping, leaves a prototype that has no weight in place.
            system = averaging.T @ (weights[:, None] * averaging)
            pull = averaging.T @ moments - system @ centres
            system.flat[:: len(system) + 1] += 1e-13 * system.max() + 1e-300
            move = np.linalg.solve(system, pull)
            centres = centres + move
            shift = np.abs(move).max()
            path.append(centres)


class ECM(EvidentialClusterer):
    """Every set of clusters has a barycentre, and a row gives mass to the sets whose barycentres are near.

    It minimises Σ_ij |A_j|^α m_ij^β d_ij² + δ² Σ_i m_i∅^β.

    alpha: the penalty on large sets. beta: above 1; the larger, the softer the masses.
    delta: the distance beyond which a row is an outlier; None takes it from the spread of the data.
    focal: "simple" (∅, singletons, Ω), "neighbors" (and the pairs of adjacent clusters), "pairs" or "full".
        "auto" is full up to 5 clusters, pairs up to 12, and then simple.
    init: "k-means++", or the (c, p) starting prototypes, whose order then numbers the clusters.
    tol: stop when no prototype moves further than this share of the data's radius.
    outlier_share: set δ so that about this share of the rows are outliers, in place of `delta`. No start does
        better at the δ that results.

    Fitted, beside the common attributes: cluster_centers_, objective_, delta_, and history_ and
    center_path_: the objective and the prototypes at each step of the winning start.
    """

    def __init__(
        self,
        n_clusters: int = 3,
        alpha: float = 1.0,
        beta: float = 2.0,
        delta: float | None = None,
        focal: str = "auto",
        init: Any = "k-means++",
        n_init: int = 6,
        tol: float = 1e-7,
        max_iter: int = 1000,
        random_state: Any = 0,
        outlier_share: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.alpha = alpha
        self.beta = beta
        self.delta = delta
        self.focal = focal
        self.init = init
        self.n_init = n_init
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.outlier_share = outlier_share
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        given = check_magnitude(validate_data(self, X, dtype=np.float64), fitting=True)
        n_clusters = check_count("n_clusters", self.n_clusters)
        require_distinct_rows(given, n_clusters)
        rows, self._centre, self._radius = standard_frame(given)
        delta = (
            default_delta(given) if self.delta is None else check_number("delta", self.delta, 0, above=True)
        )
        problem = _Problem(
            np.ascontiguousarray(rows.T),
            focal_family(default_family(n_clusters) if self.focal == "auto" else self.focal, n_clusters),
            check_number("alpha", self.alpha, 0, 100),
            check_number("beta", self.beta, 1, 100, above=True),
            min(delta / self._radius, 1e100),
        )
        require_memory(
            4 * len(rows) * len(problem.focal), "ECM", "Use the family “simple”, or fewer clusters."
        )
        problem, run = self._solve(problem, rows)

        values = problem.masses(run.path[-1])
        focal = problem.focal
        order = np.arange(n_clusters)
        if isinstance(self.init, str):
            values, focal, order = renumbered(values, focal, rows)
        self._problem = replace(problem, columns=np.empty(0), focal=focal)
        self._centres = run.path[-1][order]
        self.center_path_ = self._centre + self._radius * np.array(run.path)[:, order]
        self.cluster_centers_ = self.center_path_[-1]
        self.history_ = np.array(run.history) * self._radius**2
        self.objective_ = float(self.history_[-1])
        self.n_iter_ = len(run.history) - 1
        self.delta_ = delta if self.outlier_share is None else problem.delta * self._radius
        remedy = "Raise δ, or scale the features."
        self._conclude(Masses._of(values, focal, range(n_clusters)), self._problems(run), remedy)
        return self

    def _starts(self, rows: Array) -> tuple[list[Array], Array]:
        """The starting prototypes, and the rows on which to rank them."""
        if not isinstance(self.init, str):
            centres = np.array(self.init, dtype=float)
            if centres.shape != (self.n_clusters, rows.shape[1]) or not np.isfinite(centres).all():
                raise InputError(f"init must be {self.n_clusters} rows of {rows.shape[1]} numbers.", "init")
            return [(centres - self._centre) / self._radius], rows
        check_choice("init", self.init, ("k-means++",))
        seeds = draw_seeds(self.random_state, check_count("n_init", self.n_init))
        shuffled = np.random.default_rng(seeds[0]).permutation(len(rows))
        sample = rows[shuffled[: _TRIAL_ROWS + 30 * self.n_clusters]]
        return [_start(sample, self.n_clusters, number, seed) for number, seed in enumerate(seeds)], sample

    def _best_start(self, problem: _Problem, starts: list[Array], sample: Array) -> Array:
        if len(starts) == 1:
            return starts[0]
        trial = replace(problem, columns=np.ascontiguousarray(sample.T))
        descend = partial(trial.descend, tol=_TRIAL_TOL, max_iter=_TRIAL_STEPS)
        runs = run_each(descend, starts, self.n_jobs, "Trying starts")
        return min(runs, key=lambda run: run.history[-1]).path[0]

    def _descend(self, problem: _Problem, centres: Array) -> _Run:
        return problem.descend(
            centres, check_number("tol", self.tol, 0), check_count("max_iter", self.max_iter)
        )

    def _solve_at_delta(self, problem: _Problem, starts: list[Array], sample: Array) -> tuple[_Problem, _Run]:
        run = self._descend(problem, self._best_start(problem, starts, sample))
        if self.focal == "neighbors":
            problem = replace(problem, focal=neighboring_family(problem.masses(run.path[-1]), problem.focal))
            run = self._descend(problem, run.path[-1])
        return problem, run

    def _settle_delta(self, problem: _Problem, run: _Run, share: float) -> tuple[_Problem, _Run]:
        """δ moves the prototypes, which move the quantile that sets δ: a few rounds settle both."""
        for _ in range(_SHARE_ROUNDS):
            delta = 1.0001 * float(np.sqrt(np.quantile(problem.least_costs(run.path[-1]), 1 - share)))
            if delta < 1e-9 or abs(delta - problem.delta) < 1e-5 * delta:
                break
            problem = replace(problem, delta=delta)
            run = self._descend(problem, run.path[-1])
        return problem, run

    def _solve(self, opening: _Problem, rows: Array) -> tuple[_Problem, _Run]:
        starts, sample = self._starts(rows)
        problem, run = self._solve_at_delta(opening, starts, sample)
        if self.outlier_share is None:
            return problem, run
        share = check_number("outlier_share", self.outlier_share, 0, 0.5)
        # Another start may win at the δ that the share leads to, and then leads to a δ of its own.
        for _ in range(_RANKING_ROUNDS):
            problem, run = self._settle_delta(problem, run, share)
            rival_problem, rival = self._solve_at_delta(replace(opening, delta=problem.delta), starts, sample)
            if rival.history[-1] >= run.history[-1] * (1 - 1e-9):
                break
            problem = rival_problem
            run = rival
        return problem, run

    def _problems(self, run: _Run) -> list[str]:
        problems = []
        if not run.converged:
            problems.append(
                f"ECM has not converged in {self.max_iter} steps. Allow more, or use fewer clusters."
            )
        # Closeness is judged against the data's radius, or against δ when far rows inflate that.
        if self.n_clusters > 1 and pdist(run.path[-1]).min() < _COINCIDENT * min(1.0, self._problem.delta):
            problems.append(
                "Some prototypes coincide, so their clusters cannot be told apart. "
                "Try a lower β, fewer features or fewer clusters."
            )
        return problems

    def predict_mass(self, X: ArrayLike) -> Masses:
        """The masses of new rows, given the fitted prototypes."""
        check_is_fitted(self)
        rows = check_magnitude(validate_data(self, X, dtype=np.float64, reset=False), fitting=False)
        return self._masses_given(rows, self._centres)

    def _masses_given(self, X: Array, centres: Array) -> Masses:
        problem = replace(self._problem, columns=np.ascontiguousarray((X - self._centre).T / self._radius))
        return Masses._of(problem.masses(centres), problem.focal, range(len(centres)))

    def masses_at_step(self, X: Array, step: int) -> Masses:
        return self._masses_given(X, (self.center_path_[step] - self._centre) / self._radius)


def _start(rows: Array, n_clusters: int, number: int, seed: int) -> Array:
    """Starts of three kinds: k-means and spread seeds find small groups, plain rows shun outliers."""
    rng = np.random.RandomState(seed)
    if number % 3 == 0:
        return k_means(rows, n_clusters, rng)[0]
    if number % 3 == 1:
        return rows[rng.choice(len(rows), n_clusters, replace=False)]
    return spread_seeds(rows, n_clusters, rng)
