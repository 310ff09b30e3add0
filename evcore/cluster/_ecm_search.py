"""ECM's search: its starts, its family of sets, and the δ that gives a share of outliers."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evcore._utils.kmeans import k_means, spread_seeds
from evcore._utils.parallel import run_each
from evcore._utils.types import Array
from evcore.cluster._ecm_problem import Problem, Run
from evcore.cluster._trimmed_kmeans import Span, trimmed_kmeans
from evcore.cluster.base import adjacent_family, focal_family, neighboring_family

# Starts are ranked on a sample, at a loose tolerance; only the best is run to the end on all rows.
_TRIAL_ROWS = 4000
_TRIAL_TOL = 1e-3
_TRIAL_STEPS = 100
_SHARE_ROUNDS = 8
_RANKING_ROUNDS = 4


@dataclass(frozen=True)
class Search:
    """ECM's settings, checked. seeds: one a start."""

    initial: Problem
    family: str
    subspace: bool
    robust: bool
    outlier_share: float | None
    tol: float
    max_iter: int
    seeds: list[int]
    n_jobs: int | None

    @property
    def n_clusters(self) -> int:
        return self.initial.focal.shape[1]

    def solve(self, rows: Array, start: Array | None) -> tuple[Problem, Run]:
        if start is not None:
            return self._solve_from(rows, start)
        if self.subspace or self.robust:
            return self._solve_from_trimmed_kmeans(rows)
        shuffled = np.random.default_rng(self.seeds[0]).permutation(len(rows))
        sample = rows[shuffled[: _TRIAL_ROWS + 30 * self.n_clusters]]
        starts = [_start(sample, self.n_clusters, number, seed) for number, seed in enumerate(self.seeds)]
        return self._solve(self.initial.on(rows), starts, sample)

    def _solve_from_trimmed_kmeans(self, rows: Array) -> tuple[Problem, Run]:
        search = partial(
            trimmed_kmeans, rows, self.n_clusters, len(self.seeds), self.seeds[0], robust=self.robust
        )
        start = search((self.initial.delta, np.inf))
        problem, run = self._solve_from(rows, start.centres)
        smallest = np.bincount(start.nearest).min()
        if self.robust and self.outlier_share and smallest <= np.ceil(self.outlier_share * len(rows)):
            # That cluster may be the very outliers that are wanted. A search at the δ found decides.
            return self._solve_from(rows, search((problem.delta, problem.delta)).centres)
        return problem, run

    def _solve_from(self, rows: Array, start: Array) -> tuple[Problem, Run]:
        initial = self.initial
        if not self.subspace:
            return self._solve(initial.on(rows), [start], rows)
        # The sets join last. Otherwise a pair's barycentre may take over a cluster, and call it doubtful.
        singles = initial.focal[initial.focal.sum(axis=1) <= 1]
        problem = replace(initial, focal=singles, span=Span.of(start) if len(start) > 1 else None).on(rows)
        problem, run = self._solve(problem, [problem.within(start)], rows)
        problem = self._widened(problem, run)
        return problem.with_gradual_outliers() if self.robust else problem, run

    def _best_start(self, problem: Problem, starts: list[Array], sample: Array) -> Array:
        if len(starts) == 1:
            return starts[0]
        trial = problem.on(sample)
        descend = partial(trial.descend, tol=_TRIAL_TOL, max_iter=_TRIAL_STEPS)
        runs = run_each(descend, starts, self.n_jobs, "Trying starts")
        return min(runs, key=lambda run: run.history[-1]).path[0]

    def _descend(self, problem: Problem, centres: Array) -> Run:
        return problem.descend(centres, self.tol, self.max_iter)

    def _solve_at_delta(self, problem: Problem, starts: list[Array], sample: Array) -> tuple[Problem, Run]:
        run = self._descend(problem, self._best_start(problem, starts, sample))
        if self.family in ("neighbors", "adjacent") and not self.subspace:
            problem = self._widened(problem, run)
            run = self._descend(problem, run.path[-1])
        return problem, run

    def _widened(self, problem: Problem, run: Run) -> Problem:
        """With the family's own sets, some of which follow from a first fit."""
        focal = focal_family(self.family, self.n_clusters)
        if self.family == "neighbors":
            focal = neighboring_family(problem.masses(run.path[-1]), problem.focal)
        elif self.family == "adjacent":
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

    def _solve(self, initial: Problem, starts: list[Array], sample: Array) -> tuple[Problem, Run]:
        problem, run = self._solve_at_delta(initial, starts, sample)
        if self.outlier_share is None:
            return problem, run
        # Another start may win at the δ that the share leads to, and then leads to a δ of its own.
        for _ in range(_RANKING_ROUNDS):
            problem, run = self._settle_delta(problem, run, self.outlier_share)
            rival_problem, rival = self._solve_at_delta(replace(initial, delta=problem.delta), starts, sample)
            if rival.history[-1] >= run.history[-1] * (1 - 1e-9):
                break
            problem = rival_problem
            run = rival
        return problem, run


def _start(rows: Array, n_clusters: int, number: int, seed: int) -> Array:
    """Starts of three kinds: k-means and spread seeds find small groups, plain rows shun outliers."""
    rng = np.random.RandomState(seed)
    if number % 3 == 0:
        return k_means(rows, n_clusters, rng)[0]
    if number % 3 == 1:
        return rows[rng.choice(len(rows), n_clusters, replace=False)]
    return spread_seeds(rows, n_clusters, rng)
