"""Evidential c-means (Masson and Denœux 2008)."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist
from sklearn.utils.validation import check_is_fitted, validate_data

from evcore._checks import check_choice, check_count, check_magnitude, check_number
from evcore._kmeans import k_means, spread_seeds, standard_frame
from evcore._parallel import run_each
from evcore._types import Array
from evcore.belief.masses import Masses
from evcore.cluster._cores import Span, cores_of, table_reach
from evcore.cluster._ecm_problem import Problem, Run
from evcore.cluster.base import (
    EvidentialClusterer,
    adjacent_family,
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


def default_family(n_clusters: int) -> str:
    if n_clusters <= 5:
        return "full"
    return "pairs" if n_clusters <= 12 else "simple"


class ECM(EvidentialClusterer):
    """Every set of clusters has a barycentre, and a row gives mass to the sets whose barycentres are near.

    It minimises Σ_ij |A_j|^α m_ij^β d_ij² + δ² Σ_i m_i∅^β.

    alpha: the penalty on large sets. beta: above 1; the larger, the softer the masses.
    delta: the distance beyond which a row is an outlier; None takes it from the spread of the data.
    focal: "simple" (∅, singletons, Ω), "neighbors" (and each cluster's closest pairs), "pairs", "full", or
        "adjacent" (only sets with no other cluster between their members). "auto" is adjacent with
        `subspace`; otherwise full up to 5 clusters, pairs up to 12, and then simple.
    init: "k-means++", or the (c, p) starting prototypes, whose order then numbers the clusters.
    tol: stop when no prototype moves further than this share of the data's radius.
    outlier_share: set δ so that about this share of the rows are outliers, in place of `delta`. No start does
        better at the δ that results.
    subspace: measure d only along the directions in which the clusters differ, so that features of noise do
        not blur the masses. The rest of a row's distance still counts towards δ. The single clusters and ∅
        alone then place the prototypes, and make up the objective.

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
        subspace: bool = False,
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
        self.subspace = subspace

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        given = check_magnitude(validate_data(self, X, dtype=np.float64), fitting=True)
        n_clusters = check_count("n_clusters", self.n_clusters)
        require_distinct_rows(given, n_clusters)
        rows, self._centre, self._radius = standard_frame(given)
        delta = table_reach(given) if self.delta is None else check_number("delta", self.delta, 0, above=True)
        problem = Problem(
            focal_family(self._family, n_clusters),
            check_number("alpha", self.alpha, 0, 100),
            check_number("beta", self.beta, 1, 100, above=True),
            min(delta / self._radius, 1e100),
        )
        require_memory(
            4 * len(rows) * len(problem.focal), "ECM", "Use the family “simple”, or fewer clusters."
        )
        problem, run = (
            self._solve_in_span(problem, rows) if self.subspace else self._solve_whole(problem, rows)
        )

        values = problem.masses(run.path[-1])
        focal = problem.focal
        order = np.arange(n_clusters)
        if isinstance(self.init, str):
            values, focal, order = renumbered(values, focal, rows)
        self._problem = replace(problem, focal=focal).on(np.empty((0, rows.shape[1])))
        self._path = np.array(run.path)[:, order]
        self.center_path_ = self._centre + self._radius * problem.restore(self._path)
        self.cluster_centers_ = self.center_path_[-1]
        self.history_ = np.array(run.history) * self._radius**2
        self.objective_ = float(self.history_[-1])
        self.n_iter_ = len(run.history) - 1
        self.delta_ = delta if self.outlier_share is None else problem.delta * self._radius
        remedy = "Raise δ, or scale the features."
        self._conclude(Masses._of(values, focal, range(n_clusters)), rows, self._problems(run), remedy)
        return self

    @property
    def _family(self) -> str:
        if self.focal != "auto":
            return self.focal
        return "adjacent" if self.subspace else default_family(self.n_clusters)

    def _starts(self, rows: Array, delta: float) -> tuple[list[Array], Array]:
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
        if self.subspace:
            return [cores_of(rows, self.n_clusters, self.n_init, seeds[0], delta).centres], sample
        return [_start(sample, self.n_clusters, number, seed) for number, seed in enumerate(seeds)], sample

    def _best_start(self, problem: Problem, starts: list[Array], sample: Array) -> Array:
        if len(starts) == 1:
            return starts[0]
        trial = problem.on(sample)
        descend = partial(trial.descend, tol=_TRIAL_TOL, max_iter=_TRIAL_STEPS)
        runs = run_each(descend, starts, self.n_jobs, "Trying starts")
        return min(runs, key=lambda run: run.history[-1]).path[0]

    def _descend(self, problem: Problem, centres: Array) -> Run:
        return problem.descend(
            centres, check_number("tol", self.tol, 0), check_count("max_iter", self.max_iter)
        )

    def _solve_at_delta(self, problem: Problem, starts: list[Array], sample: Array) -> tuple[Problem, Run]:
        run = self._descend(problem, self._best_start(problem, starts, sample))
        if self._family in ("neighbors", "adjacent") and not self.subspace:
            problem = self._widened(problem, run)
            run = self._descend(problem, run.path[-1])
        return problem, run

    def _widened(self, problem: Problem, run: Run) -> Problem:
        """With the family's own sets, some of which follow from a first fit."""
        focal = focal_family(self._family, self.n_clusters)
        if self._family == "neighbors":
            focal = neighboring_family(problem.masses(run.path[-1]), problem.focal)
        elif self._family == "adjacent":
            focal = adjacent_family(run.path[-1], problem.columns.T)
        return replace(problem, focal=focal)

    def _settle_delta(self, problem: Problem, run: Run, share: float) -> tuple[Problem, Run]:
        """δ moves the prototypes, which move the quantile that sets δ: a few rounds settle both."""
        for _ in range(_SHARE_ROUNDS):
            delta = 1.0001 * float(np.sqrt(np.quantile(problem.least_costs(run.path[-1]), 1 - share)))
            if delta < 1e-9 or abs(delta - problem.delta) < 1e-5 * delta:
                break
            problem = replace(problem, delta=delta)
            run = self._descend(problem, run.path[-1])
        return problem, run

    def _solve_whole(self, opening: Problem, rows: Array) -> tuple[Problem, Run]:
        return self._solve(opening.on(rows), *self._starts(rows, opening.delta))

    def _solve_in_span(self, opening: Problem, rows: Array) -> tuple[Problem, Run]:
        """The sets join last. Otherwise a pair's barycentre may take over a cluster, and call it doubtful."""
        (start,), sample = self._starts(rows, opening.delta)
        singles = opening.focal[opening.focal.sum(axis=1) <= 1]
        problem = replace(opening, focal=singles, span=Span.of(start) if len(start) > 1 else None).on(rows)
        problem, run = self._solve(problem, [problem.within(start)], sample)
        return self._widened(problem, run), run

    def _solve(self, opening: Problem, starts: list[Array], sample: Array) -> tuple[Problem, Run]:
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

    def _problems(self, run: Run) -> list[str]:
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
        return self.masses_at_step(rows, -1)

    def masses_at_step(self, X: Array, step: int) -> Masses:
        problem = self._problem.on((X - self._centre) / self._radius)
        return Masses._of(problem.masses(self._path[step]), problem.focal, range(self._path.shape[1]))


def _start(rows: Array, n_clusters: int, number: int, seed: int) -> Array:
    """Starts of three kinds: k-means and spread seeds find small groups, plain rows shun outliers."""
    rng = np.random.RandomState(seed)
    if number % 3 == 0:
        return k_means(rows, n_clusters, rng)[0]
    if number % 3 == 1:
        return rows[rng.choice(len(rows), n_clusters, replace=False)]
    return spread_seeds(rows, n_clusters, rng)
