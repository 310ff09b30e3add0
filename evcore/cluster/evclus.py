"""EVCLUS and k-EVCLUS (Denœux and Masson 2004; Denœux, Sriboonchitta and Kanjanatarakul 2016)."""

from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from evcore._utils.blocks import block_size, blocks, kernel_block_size
from evcore._utils.cache import remembered
from evcore._utils.checks import LARGEST_VALUE, SMALLEST_SPREAD, check_choice, check_count, check_number
from evcore._utils.kmeans import standard_frame
from evcore._utils.limits import require_memory
from evcore._utils.marked_rows import groups_of
from evcore._utils.parallel import run_each
from evcore._utils.types import Array, Seed
from evcore.belief import focal as sets
from evcore.belief.masses import Masses, with_index
from evcore.cluster import _evclus_kernel as solver
from evcore.cluster._evclus_descent import (
    DEFAULT_PARTNERS,
    USUAL_ALPHA,
    Run,
    d0_for_share,
    descend_from,
    from_a_start,
    rows_to_watch,
    some_partners,
    usual_d0,
    usual_family,
)
from evcore.cluster._numbering import stable_order
from evcore.cluster._partners import Partners, conflict_target
from evcore.cluster.base import (
    EvidentialClusterer,
    draw_seeds,
    focal_family,
    neighboring_family,
    renumbered,
    require_distinct_rows,
)
from evcore.cluster.comparison import disjointness
from evcore.cluster.constraints import DEFAULT_STRENGTH, Links, Pairs
from evcore.cluster.findings import Finding, NotConverged, OutlierShareMissed
from evcore.cluster.screening import Columns
from evcore.cluster.space import Space

MAX_ROWS_FOR_ALL_PAIRS = 1000
_ANCHORS = 1000
_SHARE_SLACK = 0.03


class EVCLUS(EvidentialClusterer):
    """Evidential clustering of dissimilarities: the more two rows differ, the more their masses conflict.

    With κ_ij the conflict of two rows and φ(d) = 1 − exp(−γ d²), it minimises the stress
    Σ (κ_ij − φ(d_ij))² / Σ φ(d_ij)², row by row, from a k-means start.

    The published method is `EVCLUS(c, d0, focal="simple", robust=False)`, where d0 is the 0.9 quantile of
    the dissimilarities.

    Parameters
    ----------
    n_clusters : int
        How many clusters to look for.
    d0, alpha : float
        Beyond d0, two rows share a cluster with plausibility at most α, so γ = −ln α / d0². By default d0 is
        that quantile (2 / c with more than 8 clusters), raised until at most 3% of the rows are outliers.
    focal : {"auto", "simple", "adjacent", "neighbors", "pairs", "full"}
        The sets of clusters that may get mass, as in `ECM`. "auto" is "adjacent" up to 4 clusters and 20,000
        rows, and otherwise "simple".
    metric : {"euclidean", "manhattan", "chebyshev", "cosine", "correlation", "gower", "precomputed"}
        With "gower", X may have text columns. With "precomputed", X is the matrix of dissimilarities, and
        a new row is one more row of it.
    n_partners : int, "auto" or "all"
        About how many rows each is compared with (k-EVCLUS). "auto" is all up to 1,000 rows, else 100.
    n_init, random_state, n_jobs : int
        How many starts to try (by default 3, or 1 beyond 5,000 rows), their seed, and how many run at once.
    tol, max_iter : float, int
        Stop when a sweep lowers the stress by less than this share of it, or after so many sweeps.
    outlier_share : float, optional
        Set d0 so that about this share of the rows are outliers, in place of `d0`.
    pair_strength : float
        From 0 to 1, the mass that each pair given to `fit` puts on what it says.
    robust, test_groups, ignore, gaps
        As in `ECM`: its guards, the test against chance, columns to set aside, and what NaN means.

    Attributes
    ----------
    masses_, labels_ : Masses, ndarray
        The credal partition, with clusters numbered from 0; and each row's most plausible cluster.
    findings_, warnings_ : tuple
        What is wrong with the result, such as “no clear groups”: as typed values, and as sentences.
    ignored_features_ : ndarray
        The positions of the columns that were set aside.
    stress_, d0_, gamma_ : float
        The stress over the pairs compared, and the d0 and γ used.
    history_, n_iter_ : ndarray, int
        The stress after each sweep, and the number of sweeps.
    replay_rows_, replay_ : ndarray, list of Masses
        The positions of a few rows, and their masses after each early sweep.
    broken_pairs_ : ndarray
        The pairs that `labels_` does not honour.

    References
    ----------
    Denœux and Masson (2004). EVCLUS: evidential clustering of proximity data. IEEE Trans. SMC B 34, 95-109.

    Denœux, Sriboonchitta and Kanjanatarakul (2016). Evidential clustering of large dissimilarity data.
    Knowledge-Based Systems 106, 179-195.

    Examples
    --------
    >>> from evcore import EVCLUS
    >>> dissimilarities = [[0, 1, 9, 9], [1, 0, 9, 9], [9, 9, 0, 1], [9, 9, 1, 0]]
    >>> EVCLUS(2, metric="precomputed").fit(dissimilarities).labels_.tolist()
    [0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int = 3,
        d0: float | None = None,
        focal: str = "auto",
        metric: str = "euclidean",
        n_partners: int | str = "auto",
        n_init: int | None = None,
        random_state: Seed = 0,
        alpha: float = USUAL_ALPHA,
        tol: float = 1e-4,
        max_iter: int = 500,
        n_jobs: int | None = None,
        outlier_share: float | None = None,
        pair_strength: float = DEFAULT_STRENGTH,
        robust: bool = True,
        test_groups: bool | str = True,
        ignore: Columns = None,
        gaps: str = "refuse",
    ) -> None:
        self.n_clusters = n_clusters
        self.d0 = d0
        self.focal = focal
        self.metric = metric
        self.n_partners = n_partners
        self.n_init = n_init
        self.random_state = random_state
        self.alpha = alpha
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.outlier_share = outlier_share
        self.pair_strength = pair_strength
        self.robust = robust
        self.test_groups = test_groups
        self.ignore = ignore
        self.gaps = gaps

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, must_link: Links = None, cannot_link: Links = None
    ) -> Self:
        """must_link, cannot_link: as in ECM. Here they move only the rows that they name."""
        space = Space(self, X)
        pairs = Pairs.checked(must_link, cannot_link, len(space), self.pair_strength)
        n_clusters = check_count("n_clusters", self.n_clusters)
        require_distinct_rows(space.rows, n_clusters)
        family = usual_family(n_clusters, len(space)) if self.focal == "auto" else self.focal
        focal = focal_family(family, n_clusters)
        needed = 5 * len(space) * len(focal) + 4 * len(focal) ** 2
        require_memory(needed, "EVCLUS", "Use the family “simple”, or fewer clusters.")
        alpha = check_number("alpha", self.alpha, 0, 0.999, above=True)
        if self.outlier_share is not None:
            share = check_number("outlier_share", self.outlier_share, 0, 0.5)
            self.d0_ = d0_for_share(space, n_clusters, family, self.robust, alpha, share)
        elif self.d0 is None:
            self.d0_ = usual_d0(space, n_clusters, self.robust)
        else:
            self.d0_ = check_number("d0", self.d0, SMALLEST_SPREAD, LARGEST_VALUE)
        self.gamma_ = float(-np.log(alpha) / self.d0_**2)
        points = standard_frame(space.coordinates)[0]
        run, sampling_seed = self._best_run(space, points, family)

        masses = renumbered(run.values, run.focal, stable_order(run.values @ run.focal, points))
        self.history_ = np.array(run.history)
        self.stress_ = run.history[-1]
        self.n_iter_ = len(run.history) - 1
        self._space = space
        self.ignored_features_ = space.ignored_features
        self.replay_rows_ = rows_to_watch(len(space))
        self.replay_ = [Masses._of(part, run.focal, range(n_clusters)) for part in run.watched]
        shuffled = np.random.default_rng(sampling_seed).permutation(len(space))
        self._anchors = shuffled[: max(_ANCHORS, 20 * n_clusters)]
        self._anchor_masses = pairs.applied_to(masses)[self._anchors]
        findings: list[Finding] = []
        if not run.converged:
            findings.append(NotConverged("EVCLUS", self.max_iter))
        if self.outlier_share is not None:
            found = (masses.values.argmax(axis=1) == 0).mean()
            if abs(found - self.outlier_share) > _SHARE_SLACK + 2 / len(space):
                findings.append(OutlierShareMissed(self.outlier_share, float(found)))
        self._learn_gaps(space.given, masses, space.screen.ignored)
        masses = self._allowing_for_gaps(masses, space.given)
        self._conclude(
            with_index(masses, X), points, findings, "Raise d0, or add clusters.", pairs, groups_of(X)
        )
        return self

    @remembered
    def _best_run(self, space: Space, points: Array, family: str) -> tuple[Run, int]:
        """The pairs play no part in it, so the app finds it again after each answer."""
        usual_starts = 3 if len(space) <= 5000 else 1
        n_init = usual_starts if self.n_init is None else check_count("n_init", self.n_init)
        sampling_seed, *seeds = draw_seeds(self.random_state, 1 + n_init)
        descend = partial(
            descend_from,
            self._partners(space, sampling_seed),
            check_number("tol", self.tol, 0),
            check_count("max_iter", self.max_iter),
        )
        attempt = partial(from_a_start, descend, points, self.n_clusters, family, self.robust)
        runs = run_each(attempt, seeds, self.n_jobs, "Trying starts")
        run = min(runs, key=lambda run: run.history[-1])
        if family == "neighbors":
            wider = neighboring_family(run.values, run.focal)
            is_same = sets.contained(run.focal, wider) & sets.contained(wider, run.focal).T
            run = descend(run.values @ is_same, wider)
        return run, sampling_seed

    def _partners(self, space: Space, seed: int) -> Partners:
        wanted = self.n_partners
        if isinstance(wanted, str):
            check_choice("n_partners", wanted, ("auto", "all"))
            few = wanted == "auto" and len(space) > MAX_ROWS_FOR_ALL_PAIRS
            wanted = DEFAULT_PARTNERS if few else len(space)
        return some_partners(space, self.gamma_, check_count("n_partners", wanted), self.n_clusters, seed)

    def predict_mass(self, X: ArrayLike) -> Masses:
        """Place new rows: each takes the masses that best fit its dissimilarities to the fitted rows."""
        check_is_fitted(self)
        given = self._space.read(self, X)
        located = self._space.locate(given)
        focal = self._anchor_masses.focal
        plausibility = self._anchor_masses.values @ (1 - disjointness(focal))
        gram = plausibility.T @ plausibility
        parts = []
        require_memory(3 * len(located) * len(focal), "Holding these masses", "Use fewer rows.")
        operations = len(self._anchors) * (located.shape[1] + len(focal))
        size = min(block_size(4 * len(self._anchors)), kernel_block_size(operations))
        for block in blocks(len(located), size, "Placing new rows"):
            dissimilarities = self._space.to(located[block], self._anchors)
            pulls = (1 - conflict_target(dissimilarities, self.gamma_)) @ plausibility
            # With two pairs that share a cluster, several mass functions fit equally well. The last digits
            # of a product depend on the other rows of the block, and must not choose between them.
            pulls = pulls.round(9)
            parts.append(solver.place(gram, pulls, 1e-14 * len(plausibility)))
        masses = Masses._of(np.minimum(np.vstack(parts), 1), focal, self.masses_.classes)
        return with_index(self._allowing_for_gaps(masses, given), X)
