"""Evidential c-means (Masson and Denœux 2008)."""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist
from sklearn.utils.validation import check_is_fitted

from evcore._utils.checks import check_choice, check_count, check_number
from evcore._utils.kmeans import standard_frame
from evcore._utils.limits import require_memory
from evcore._utils.marked_rows import groups_of
from evcore._utils.types import Array, Seed
from evcore.belief.masses import Masses, with_index
from evcore.cluster._ecm_problem import Problem, Run
from evcore.cluster._ecm_search import Search
from evcore.cluster._metric_learning import learnt_metric
from evcore.cluster._numbering import order_like, stable_order
from evcore.cluster._trimmed_kmeans import outlier_radius
from evcore.cluster.base import (
    EvidentialClusterer,
    draw_seeds,
    focal_family,
    renumbered,
    require_distinct_rows,
)
from evcore.cluster.constraints import DEFAULT_STRENGTH, Links, Pairs
from evcore.cluster.findings import CoincidingPrototypes, Finding, NotConverged
from evcore.cluster.screening import Columns, Screen, screen_for
from evcore.errors import InputError

# Without groups, the prototypes can creep for ever, by steps that change no digit on screen.
TOL = 1e-5
_COINCIDENT = 0.02
_ROWS_PER_STRETCH = 30


def usual_exponents(n_clusters: int, n_features: int) -> tuple[float, float]:
    """α and β. The more axes the prototypes span, the more alike a row's distances, so both must fall."""
    return (1.0, 1.25) if min(n_clusters - 1, n_features) > 3 else (1.5, 1.5)


class ECM(EvidentialClusterer):
    """Evidential c-means: a row gives its mass to the sets of clusters whose barycentres are near.

    With d_ij the distance from row i to the mean of the prototypes in the set A_j, it minimises
    Σ_ij |A_j|^α m_ij^β d_ij² + δ² Σ_i m_i(∅)^β.

    The published method is `ECM(c, alpha=1, beta=2, focal="full", subspace=False, robust=False)`.

    Parameters
    ----------
    n_clusters : int
        How many clusters to look for.
    alpha, beta : float, optional
        The higher α, the fewer rows lie between clusters. The higher β, which is above 1, the softer the
        masses. By default both are 1.5; or 1 and 1.25 if the prototypes span over three dimensions.
    delta : float, optional
        The distance beyond which a row is an outlier. By default it follows the spread of the data.
    focal : {"simple", "adjacent", "neighbors", "pairs", "full"}
        The sets: ∅, the single clusters and Ω; those with no other cluster between their members; also each
        cluster's closest pairs; all pairs; all sets.
    init : "k-means++" or array of shape (n_clusters, n_features)
        The starting prototypes. If they are given, their order numbers the clusters.
    n_init, random_state, n_jobs : int
        How many starts to try, their seed, and how many run at once.
    tol, max_iter : float, int
        Stop when no prototype moves further than this share of the data's radius, or after so many steps.
    outlier_share : float, optional
        Set δ so that about this share of the rows are outliers, in place of `delta`.
    subspace : bool
        Measure d only along the directions in which the clusters differ, so that features of noise do not
        blur the masses. The rest of a row's distance still counts towards δ. The single clusters and ∅ alone
        then place the prototypes, and make up the objective.
    pair_strength : float
        From 0 to 1, the mass that each pair given to `fit` puts on what it says.
    gaps : {"refuse", "unknown"}
        What NaN means. If it is unknown, the share of its evidence that a row lacks goes to Ω.
    robust : bool
        Keep strays from forming a cluster. Ignore a category, in 0/1 columns, that goes with no other
        feature; and noise, when it would drown the few features that hold groups. With `subspace`, let
        m(∅) grow by degrees as a row leaves the flat of the prototypes.
    test_groups : bool or "searched"
        Test the groups against chance, and warn if there are “no clear groups”. "searched" allows for this
        fit being the best of many, as in `find_groupings`.
    ignore : list of int, optional
        The positions of the columns to set aside, in place of those that `robust` would.

    Attributes
    ----------
    masses_, labels_ : Masses, ndarray
        The credal partition, with clusters numbered from 0; and each row's most plausible cluster.
    findings_, warnings_ : tuple
        What is wrong with the result, such as “no clear groups”: as typed values, and as sentences.
    ignored_features_ : ndarray
        The positions of the columns that were set aside.
    cluster_centers_, objective_ : ndarray, float
        The prototypes, and the criterion's value.
    alpha_, beta_, delta_ : float
        The values used.
    center_path_, history_, n_iter_ : ndarray, ndarray, int
        The prototypes and the objective at each step of the best start, and the number of steps.
    broken_pairs_, metric_ : ndarray
        The pairs that `labels_` does not honour; and M in d² = (x − v) M (x − v), as the pairs taught it.

    References
    ----------
    Masson and Denœux (2008). ECM: an evidential version of the fuzzy c-means algorithm.
    Pattern Recognition 41, 1384-1397.

    Examples
    --------
    >>> from evcore import ECM
    >>> model = ECM(2).fit([[0], [1], [2], [10], [11], [12]])
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1, 1]
    >>> model.predict_mass([[1], [6]]).mass([0, 1]).round(1).tolist()  # Midway, it is in either.
    [0.0, 1.0]
    """

    def __init__(
        self,
        n_clusters: int = 3,
        alpha: float | None = None,
        beta: float | None = None,
        delta: float | None = None,
        focal: str = "adjacent",
        init: str | ArrayLike = "k-means++",
        n_init: int = 6,
        tol: float = TOL,
        max_iter: int = 1000,
        random_state: Seed = 0,
        outlier_share: float | None = None,
        n_jobs: int | None = None,
        subspace: bool = True,
        pair_strength: float = DEFAULT_STRENGTH,
        gaps: str = "refuse",
        robust: bool = True,
        test_groups: bool | str = True,
        ignore: Columns = None,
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
        self.pair_strength = pair_strength
        self.gaps = gaps
        self.robust = robust
        self.test_groups = test_groups
        self.ignore = ignore

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, must_link: Links = None, cannot_link: Links = None
    ) -> Self:
        """must_link, cannot_link: (m, 2) positions of rows that belong together, or apart.

        If the fit without them breaks some, a metric is learnt from them, which can move whole groups.
        """
        with_gaps, given = self._read(X, fitting=True)
        require_distinct_rows(given, check_count("n_clusters", self.n_clusters))
        pairs = Pairs.checked(must_link, cannot_link, len(given), self.pair_strength)
        self._screen = screen_for(self, with_gaps)
        judged = self._screen.applied_to(given)
        rows, self._centre, self._radius = standard_frame(judged)
        delta = (
            outlier_radius(judged) if self.delta is None else check_number("delta", self.delta, 0, above=True)
        )
        search = self._search(min(delta / self._radius, 1e100), len(rows))
        start = self._given_start(rows)

        self._transform: Array | None = None
        problem, run = search.solve(rows, start)
        values = problem.masses(run.path[-1])
        contour = values @ problem.focal
        order = stable_order(contour, rows) if start is None else np.arange(self.n_clusters)
        # The pairs may ask for the very category that was ignored.
        whole = (given - self._centre) / self._radius if pairs else rows
        if metric := learnt_metric(whole, pairs, contour.argmax(axis=1), self.n_clusters, search.seeds[0]):
            self._screen = Screen()
            # At this scale, δ leaves about as many outliers as it did.
            self._transform = (
                metric.transform * outlier_radius(rows) / outlier_radius(whole @ metric.transform)
            )
            rows = whole @ self._transform
            problem, run = search.solve(rows, metric.centres @ self._transform)
            values = problem.masses(run.path[-1])
            order = order_like(contour[:, order], values @ problem.focal)

        masses = renumbered(values, problem.focal, order)
        self._keep(replace(problem, focal=masses.focal).on(rows[:0]), run, order)
        self.delta_ = delta if self.outlier_share is None else problem.delta * self._radius
        self.ignored_features_ = self._screen.ignored
        self._learn_gaps(with_gaps, masses, self.ignored_features_)
        masses = with_index(self._allowing_for_gaps(masses, with_gaps), X)
        # A metric can be stretched to part any few rows, so with few rows for each feature it proves nothing.
        if len(rows) >= _ROWS_PER_STRETCH * given.shape[1]:
            judged = rows
        self._conclude(
            masses, judged, self._findings(run), "Raise δ, or scale the features.", pairs, groups_of(X)
        )
        return self

    def _search(self, delta: float, n_rows: int) -> Search:
        focal = focal_family(self.focal, self.n_clusters)
        require_memory(4 * n_rows * len(focal), "ECM", "Use the family “simple”, or fewer clusters.")
        alpha, beta = usual_exponents(self.n_clusters, self.n_features_in_)
        self.alpha_ = alpha if self.alpha is None else check_number("alpha", self.alpha, 0, 100)
        self.beta_ = beta if self.beta is None else check_number("beta", self.beta, 1, 100, above=True)
        share = self.outlier_share
        return Search(
            initial=Problem(focal, self.alpha_, self.beta_, delta),
            family=self.focal,
            subspace=self.subspace,
            robust=self.robust,
            outlier_share=None if share is None else check_number("outlier_share", share, 0, 0.5),
            tol=check_number("tol", self.tol, 0),
            max_iter=check_count("max_iter", self.max_iter),
            seeds=draw_seeds(self.random_state, check_count("n_init", self.n_init)),
            n_jobs=self.n_jobs,
        )

    def _given_start(self, rows: Array) -> Array | None:
        if isinstance(self.init, str):
            check_choice("init", self.init, ("k-means++",))
            return None
        centres = np.array(self.init, dtype=float)
        if centres.shape != (self.n_clusters, rows.shape[1]) or not np.isfinite(centres).all():
            raise InputError(f"init must be {self.n_clusters} rows of {rows.shape[1]} numbers.", "init")
        return (centres - self._centre) / self._radius

    def _keep(self, problem: Problem, run: Run, order: Array) -> None:
        self._problem = problem
        self._path = np.array(run.path)[:, order]
        path = problem.restore(self._path)
        if self._transform is not None:
            path = path @ np.linalg.pinv(self._transform)
        self.center_path_ = self._centre + self._radius * path
        self.cluster_centers_ = self.center_path_[-1]
        self.history_ = np.array(run.history) * self._radius**2
        self.objective_ = float(self.history_[-1])
        self.n_iter_ = len(run.history) - 1

    @property
    def metric_(self) -> Array:
        transform = np.eye(self.n_features_in_) if self._transform is None else self._transform
        return transform @ transform.T

    def feature_shares(self) -> Array:
        """How much of the distance between the prototypes each feature makes."""
        offsets = self.cluster_centers_ - self.cluster_centers_.mean(axis=0)
        pulls = offsets if self._transform is None else offsets @ self._transform @ self._transform.T
        parts = np.maximum((offsets * pulls).sum(axis=0), 0)
        return parts / (parts.sum() or 1)

    def _findings(self, run: Run) -> list[Finding]:
        findings: list[Finding] = []
        if not run.converged:
            findings.append(NotConverged("ECM", self.max_iter, "Allow more, or use fewer clusters."))
        # Closeness is judged against the data's radius, or against δ when far rows inflate that.
        if self.n_clusters > 1 and pdist(run.path[-1]).min() < _COINCIDENT * min(1.0, self._problem.delta):
            findings.append(CoincidingPrototypes())
        return findings

    def predict_mass(self, X: ArrayLike) -> Masses:
        """The masses of new rows, given the fitted prototypes."""
        check_is_fitted(self)
        with_gaps, filled = self._read(X, fitting=False)
        return with_index(self._allowing_for_gaps(self.masses_at_step(filled, -1), with_gaps), X)

    def masses_at_step(self, X: Array, step: int) -> Masses:
        rows = (self._screen.applied_to(X) - self._centre) / self._radius
        problem = self._problem.on(rows if self._transform is None else rows @ self._transform)
        return Masses._of(problem.masses(self._path[step]), problem.focal, range(self._path.shape[1]))
