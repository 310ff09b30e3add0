"""Gaussian clusters, refitted on resamples (after Denœux 2020)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import check_is_fitted

from evcore._utils.blocks import block_size, blocks
from evcore._utils.checks import check_choice, check_count
from evcore._utils.kmeans import standard_frame
from evcore._utils.limits import require_memory
from evcore._utils.marked_rows import groups_of
from evcore._utils.types import Array, Seed
from evcore.belief._consonant import consonant, least_committed_contour
from evcore.belief.masses import Masses, with_index
from evcore.cluster._gaussian_em import SHAPES, BatchEM, n_parameters, posteriors, products
from evcore.cluster._numbering import stable_order
from evcore.cluster._trimmed_kmeans import Span, sample_positions, trimmed_kmeans, tukey_fence
from evcore.cluster.base import EvidentialClusterer, draw_seeds, require_distinct_rows
from evcore.cluster.findings import Finding, NotConverged
from evcore.cluster.screening import Columns, most_spread_of_noise, screen_for, steps_of

MAX_FITTED_ROWS = 5000
MAX_AXES = 12
# With more, heavy tails draw the clusters into a core and a halo.
_SPARE_AXES = 2
_TOL = 1e-6
_RESAMPLE_TOL = 1e-3
_RESAMPLE_STEPS = 10
_LEAST_VARIANCE = 1e-6
_FAR_OUT = 2.5
_SHARPNESS = 12
_LARGEST_COORDINATE = 1e6


class BootstrapMixture(EvidentialClusterer):
    """A bootstrapped Gaussian mixture: each cluster has its own size and shape.

    A row's probabilities p_k ∝ π_k f_k(x) are averaged over fits to resamples. Its masses are the vaguest
    that give them back: the j likeliest clusters get j (p_j − p_j+1). A row far from every cluster goes to ∅.

    Within a cluster, the numbers are Gaussian and each category, in 0/1 columns, has a multinomial law of its
    own, as in a latent class model. With `robust=False` every column is Gaussian, as in the paper.

    Beyond 12 numbers it is fitted along a few directions, and the others only count towards outliers.
    Beyond 5,000 rows it is fitted on a sample.

    Parameters
    ----------
    n_clusters : int
        How many clusters to look for.
    covariance : {"auto", "spherical", "diag", "tied", "full"}
        The clusters' shape. "tied" is one matrix for all, and "auto" chooses by BIC.
    n_resamples : int
        How many bootstrap samples. With 0, the masses show overlap alone.
    n_init, random_state : int
        The effort spent on the start, which is k-means without the far rows; and the seed.
    max_iter : int
        The most steps of EM.
    gaps : {"refuse", "unknown"}
        As in `ECM`.
    robust, test_groups, ignore
        As in `ECM`: the guards against strays and noise, the test against chance, and columns to set aside.

    Attributes
    ----------
    masses_, labels_ : Masses, ndarray
        The credal partition, with clusters numbered from 0; and each row's most plausible cluster.
    findings_, warnings_ : tuple
        What is wrong with the result, such as “no clear groups”: as typed values, and as sentences.
    ignored_features_ : ndarray
        The positions of the columns that were set aside.
    n_numbers_ : int
        How many of the columns are Gaussian.
    covariance_, bic_ : str, dict
        The shape used, and the BIC of each shape tried: lower is better.
    weights_, means_, covariances_ : ndarray
        Each cluster's share of the rows, mean and covariance. A level's mean is its probability.
    history_, n_iter_ : ndarray, int
        The mean log-likelihood after each step, and the number of steps.

    References
    ----------
    Denœux (2020). Calibrated model-based evidential clustering using bootstrapping.
    Information Sciences 528, 17-45. It bounds probabilities of pairs; here each row is treated alone.

    Examples
    --------
    >>> from evcore import BootstrapMixture
    >>> BootstrapMixture(2).fit([[0], [1], [2], [10], [11], [12]]).means_.round().tolist()
    [[1.0], [11.0]]
    """

    def __init__(
        self,
        n_clusters: int = 3,
        covariance: str = "auto",
        n_resamples: int = 50,
        n_init: int = 6,
        max_iter: int = 500,
        random_state: Seed = 0,
        gaps: str = "refuse",
        robust: bool = True,
        test_groups: bool | str = True,
        ignore: Columns = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.covariance = covariance
        self.n_resamples = n_resamples
        self.n_init = n_init
        self.max_iter = max_iter
        self.random_state = random_state
        self.gaps = gaps
        self.robust = robust
        self.test_groups = test_groups
        self.ignore = ignore

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        with_gaps, given = self._read(X, fitting=True)
        n_clusters = check_count("n_clusters", self.n_clusters)
        require_distinct_rows(given, n_clusters)
        start_seed, resampling_seed = draw_seeds(self.random_state, 2)
        screen = self._screen = screen_for(self, with_gaps)
        self.ignored_features_ = screen.ignored
        self._ignored_variances = given[:, screen.ignored].var(axis=0)
        self._is_number = ~np.isin(np.arange(given.shape[1]), [*screen.columns, *screen.ignored])
        self.n_numbers_ = int(self._is_number.sum())
        chosen = sample_positions(len(given), max(MAX_FITTED_ROWS, 30 * n_clusters))
        sample = screen.applied_to(given[chosen])
        n_init = check_count("n_init", self.n_init)
        kmeans = trimmed_kmeans(standard_frame(sample)[0], n_clusters, n_init, start_seed, robust=self.robust)
        fitted = with_gaps[chosen[kmeans.inliers]]
        whole, self._centre, self._radius = standard_frame(sample[kmeans.inliers])
        rows = whole[:, self._is_number]
        start = np.arange(n_clusters)[:, None] == kmeans.nearest[kmeans.inliers]
        self._span = _main_directions(rows, start)
        self._other_variances = (rows - self._span.restore(self._span.within(rows))).var(axis=0)

        # A value is only known to within its feature's step. Otherwise a cluster could shrink onto one point
        # of a scale, and win by an infinite density.
        rounding = steps_of(fitted[:, self._is_number] / self._radius) ** 2 / 12
        em, shares = self._fit_best_shape(rows, screen.levels(fitted), rounding, start, start_seed)
        order = stable_order(shares.T, whole)
        shares = shares[None, order]
        self._mixture = em.maximised(shares)
        self._coefficients = self._resampled(em, shares, resampling_seed)
        distances = self._distances(self._framed(sample))
        self._fences = [max(tukey_fence(each, _FAR_OUT), _LEAST_VARIANCE**0.5) for each in distances]
        self.weights_ = self._mixture.weights[0]
        self.means_ = self._means()
        self.n_iter_ = len(self.history_)
        findings: list[Finding] = []
        if self.n_iter_ >= self.max_iter:
            findings.append(NotConverged("The mixture", self.max_iter))
        masses = self._masses(given, with_gaps)
        self._learn_gaps(with_gaps, masses, self.ignored_features_)
        self._conclude(
            with_index(self._allowing_for_gaps(masses, with_gaps), X),
            screen.applied_to(given),
            findings,
            groups=groups_of(X),
        )
        return self

    def _fit_best_shape(
        self, rows: Array, levels: Array, rounding: Array, start: Array, seed: int
    ) -> tuple[BatchEM, Array]:
        wanted = check_choice("covariance", self.covariance, ("auto", *SHAPES))
        axes = self._span.axes
        require_memory(8 * start.size + 3 * len(rows) * len(axes) ** 2, "The mixture", "Use fewer clusters.")
        points = self._span.within(rows)
        terms = np.hstack([products(points), levels])
        n_levels = np.array([len(block) + 1 for block in self._screen.blocks], dtype=int)
        n_frequencies = len(start) * (levels.any(axis=0).sum() - len(n_levels))
        floor = (axes * rounding) @ axes.T + _LEAST_VARIANCE * np.eye(len(axes))
        max_iter = check_count("max_iter", self.max_iter)
        fits = {}
        self.bic_ = {}
        starts = [start]
        if len(axes):
            starts.append(_start_for_long_clusters(points, len(start), seed, self.robust))
        if len(axes) and len(n_levels):
            nearest = trimmed_kmeans(points, len(start), 2, seed, robust=True).nearest
            starts.append(np.arange(len(start))[:, None] == nearest)
        # Categories alone leave no shape to choose.
        shapes = SHAPES if len(axes) else SHAPES[:1]
        for shape in shapes if wanted == "auto" else [wanted]:
            em = BatchEM(terms, floor, shape, n_levels)
            runs = [em.run(each[None], np.ones((1, len(rows))), _TOL, max_iter) for each in starts]
            _, shares, history = max(runs, key=lambda run: run[2][-1])
            # Back from the standard frame to the user's units.
            history -= len(axes) * np.log(self._radius * np.sqrt(2 * np.pi))
            fits[shape] = (em, shares[0], history)
            cost = (n_parameters(shape, len(start), len(axes)) + n_frequencies) * np.log(len(rows))
            self.bic_[shape] = float(cost - 2 * len(rows) * history[-1])
        self.covariance_ = min(self.bic_, key=self.bic_.__getitem__)
        em, shares, self.history_ = fits[self.covariance_]
        return em, shares

    def _means(self) -> Array:
        screen = self._screen
        means = np.tile(self._centre, (self.n_clusters, 1))
        means[:, self._is_number] += self._radius * self._span.restore(self._mixture.means[0])
        start = 0
        for block in screen.blocks:
            chances = self._mixture.frequencies[0, :, start : start + len(block)]
            means[:, block] = screen.low[block] + chances * (screen.high - screen.low)[block]
            start += len(block) + 1
        return means

    def _resampled(self, em: BatchEM, shares: Array, seed: int) -> Array:
        """Each refit starts from the fit to all rows, so its clusters keep their numbers."""
        n_resamples = check_count("n_resamples", self.n_resamples, 0)
        if not n_resamples:
            return self._mixture.coefficients()
        n_rows = shares.shape[-1]
        rng = np.random.default_rng(seed)
        parts = []
        for block in blocks(n_resamples, max(1, 200_000 // shares.size), "Refitting on resamples"):
            counts = rng.multinomial(n_rows, np.full(n_rows, 1 / n_rows), block.stop - block.start)
            parts.append(em.run(shares, counts, _RESAMPLE_TOL, _RESAMPLE_STEPS)[0].coefficients())
        return np.concatenate(parts)

    def _framed(self, X: Array) -> Array:
        rows = (X - self._centre)[:, self._is_number] / self._radius
        return np.clip(rows, -_LARGEST_COORDINATE, _LARGEST_COORDINATE)

    def _distances(self, rows: Array) -> tuple[Array, Array]:
        """To the nearest cluster in its own standard deviations; and along the directions not fitted."""
        points = self._span.within(rows)
        least = np.full(len(rows), np.inf)
        for mean, covariance in zip(self._mixture.means[0], self._mixture.covariances[0], strict=True):
            whitened = (points - mean) @ np.linalg.cholesky(np.linalg.inv(covariance))
            least = np.minimum(least, np.einsum("ij,ij->i", whitened, whitened))
        return np.sqrt(least), np.sqrt(self._span.squared_residuals(rows))

    def _masses(self, X: Array, with_gaps: Array) -> Masses:
        n_resamples, n_clusters, n_terms = self._coefficients.shape
        require_memory(8 * len(X) * n_clusters, "Holding these masses", "Use fewer clusters, or fewer rows.")
        probabilities = np.empty((len(X), n_clusters))
        outlyingness = np.empty(len(X))
        size = block_size(20 * n_resamples * n_clusters + 3 * n_terms + 4 * X.shape[1])
        for block in blocks(len(X), size, "Placing the rows"):
            rows = self._framed(X[block])
            terms = np.hstack([products(self._span.within(rows)), self._screen.levels(with_gaps[block])])
            probabilities[block] = posteriors(self._coefficients, terms)[0].mean(axis=0).T
            outlyingness[block] = (np.column_stack(self._distances(rows)) / self._fences).max(axis=1)
        odds = np.minimum(outlyingness, 10) ** _SHARPNESS
        return consonant(least_committed_contour(probabilities), odds / (1 + odds))

    def predict_mass(self, X: ArrayLike) -> Masses:
        check_is_fitted(self)
        with_gaps, filled = self._read(X, fitting=False)
        return with_index(self._allowing_for_gaps(self._masses(filled, with_gaps), with_gaps), X)

    def covariances_along(self, directions: Array) -> Array:
        """(c, k, k): each cluster's covariance of `X @ directions.T`. All are alike off the fitted axes."""
        numbers = directions[:, self._is_number]
        seen = numbers @ self._span.axes.T
        unseen = (numbers * self._other_variances) @ numbers.T
        covariances = self._radius**2 * (seen @ self._mixture.covariances[0] @ seen.T + unseen)
        screen = self._screen
        ignored = directions[:, screen.ignored]
        covariances += (ignored * self._ignored_variances) @ ignored.T
        for block in screen.blocks:
            steps = directions[:, block] * (screen.high - screen.low)[block]
            chances = screen.indicators(self.means_, block)
            means = chances @ steps.T
            covariances += (steps * chances[:, None]) @ steps.T - means[:, :, None] * means[:, None]
        return covariances

    @property
    def covariances_(self) -> Array:
        return self.covariances_along(np.eye(self.n_features_in_))


def _main_directions(rows: Array, members: Array) -> Span:
    n_features = rows.shape[1]
    if n_features <= MAX_AXES:
        return Span(np.zeros(n_features), np.eye(n_features))
    members = members[members.any(axis=1)]
    between = Span.of(members @ rows / members.sum(axis=1, keepdims=True)).axes[:MAX_AXES]
    rest = rows - rows @ between.T @ between
    _, lengths, spread = randomized_svd(rest, _SPARE_AXES, random_state=0)
    mean_spread = (rest**2).sum() / (n_features - len(between) or 1)
    by_noise = most_spread_of_noise(mean_spread, len(rows), n_features)
    stands_out = (lengths**2 > max(by_noise, 1e-12)) | (not len(between))
    return Span(np.zeros(n_features), np.vstack([between, spread[stands_out]])[:MAX_AXES])


def _start_for_long_clusters(points: Array, n_clusters: int, seed: int, robust: bool) -> Array:
    """k-means cuts long clusters across. With the same spread in every direction, it finds the gaps."""
    whitened, lengths, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    nearest = trimmed_kmeans(
        whitened[:, lengths >= 1e-6 * lengths[0]], n_clusters, 2, seed, robust=robust
    ).nearest
    return np.arange(n_clusters)[:, None] == nearest
