"""What every evidential clusterer shares: focal families, cluster numbers, and checks on the result."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags, check_random_state

from evcore._utils.checks import check_choice
from evcore._utils.gaps import Gaps, checked_rows, gaps_of, keeps_gaps
from evcore._utils.kmeans import count_distinct
from evcore._utils.types import Array, Seed
from evcore.belief import focal as sets
from evcore.belief.masses import Masses, with_index
from evcore.cluster._trimmed_kmeans import sample_positions
from evcore.cluster.clarity import FEW_ROWS, Clarity
from evcore.cluster.constraints import Pairs
from evcore.cluster.findings import EmptyClusters, Finding, MostlyOutliers, NoClearGroups
from evcore.cluster.summary import summarize
from evcore.errors import FitWarning, InputError, TooLargeError

FAMILIES = ("simple", "adjacent", "neighbors", "pairs", "full")
_CLOSEST_CLUSTERS = 2
_BORDERS_PER_CLUSTER = 3
# A filter of warnings would silence other threads too.
_warns = ContextVar("warns", default=True)


@contextmanager
def without_warnings() -> Iterator[None]:
    token = _warns.set(False)
    try:
        yield
    finally:
        _warns.reset(token)


def family_size(name: str, n_clusters: int) -> int:
    """How many focal sets a family has, at most, without listing them."""
    n_pairs = n_clusters * (n_clusters - 1) // 2
    n_borders = min(n_pairs, _BORDERS_PER_CLUSTER * n_clusters)
    extra = {"simple": 0, "adjacent": n_borders, "neighbors": n_clusters, "pairs": n_pairs}
    if name not in extra:
        return 2 ** min(n_clusters, 62)
    return n_clusters + 2 + extra[name]


def focal_family(name: str, n_clusters: int) -> Array:
    """The focal sets to fit first; "neighbors" and "adjacent" start as "simple"."""
    if family_size(check_choice("focal", name, FAMILIES), n_clusters) > sets.MAX_FOCAL_SETS:
        raise TooLargeError(
            f"The family “{name}” has too many sets for {n_clusters} clusters. Use “neighbors” or “simple”.",
            "focal",
        )
    if name == "full":
        return sets.power_set(n_clusters)
    return sets.family(n_clusters, sets.all_pairs(n_clusters) if name == "pairs" else ())


def neighboring_family(values: Array, focal: Array) -> Array:
    """The simple family, plus the pairs that are among each other's two closest by Σ pl_k pl_l."""
    contour = values @ focal
    closeness = contour.T @ contour
    np.fill_diagonal(closeness, -np.inf)
    chosen = np.zeros(closeness.shape, dtype=bool)
    closest = np.argsort(-closeness, axis=1, kind="stable")[:, :_CLOSEST_CLUSTERS]
    np.put_along_axis(chosen, closest, True, axis=1)
    mutual = np.argwhere(np.triu(chosen & chosen.T, 1))
    return sets.family(len(chosen), [(k, other) for k, other in mutual])


def _adjacent_sets(focal: Array, centres: Array) -> Array:
    """Which sets have no two members with another centre nearer to their midpoint than they are."""
    squared = cdist(centres, centres, "sqeuclidean")
    parted = np.array([(row[:, None] + squared < row * (1 - 1e-9)).any(axis=0) for row in squared])
    return ~((focal @ parted) & focal).any(axis=1)


def adjacent_family(centres: Array, rows: Array, with_frame: bool = False) -> Array:
    """∅, the single clusters, the adjacent pairs that most rows are near, and Ω if all are adjacent."""
    n_clusters = len(centres)
    if n_clusters <= 2:
        return sets.family(n_clusters, ())
    sample = rows[sample_positions(len(rows), 4000 + 30 * n_clusters)]
    two_nearest = np.sort(np.argpartition(cdist(sample, centres), 1, axis=1)[:, :2], axis=1)
    pairs, counts = np.unique(two_nearest, axis=0, return_counts=True)
    busiest = pairs[np.argsort(-counts, kind="stable")[: _BORDERS_PER_CLUSTER * n_clusters]]
    focal = sets.family(n_clusters, [(k, other) for k, other in busiest])
    return focal[_adjacent_sets(focal, centres) | (with_frame & focal.all(axis=1))]


def require_distinct_rows(X: Array, n_clusters: int) -> None:
    if len(X) < 2:
        raise InputError("There is only one row (n_samples=1), so there is nothing to group. Add rows.")
    if (found := count_distinct(X, n_clusters)) < n_clusters:
        shortage = "is only 1 distinct row" if found == 1 else f"are only {found} distinct rows"
        raise InputError(f"There {shortage} for {n_clusters} clusters. Ask for fewer clusters.", "n_clusters")


def draw_seeds(random_state: Seed, count: int) -> list[int]:
    """One seed a start, drawn beforehand so that results do not depend on who runs which start."""
    return check_random_state(random_state).randint(2**31 - 1, size=count).tolist()


def renumbered(values: Array, focal: Array, order: Array) -> Masses:
    """order: the old number of each new cluster."""
    relabelled = focal[:, order]
    columns = np.lexsort((sets.distinct(relabelled)[1], relabelled.sum(axis=1)))
    if len(focal) == 2 ** focal.shape[1]:
        columns = np.argsort(sets.binary_positions(relabelled))
    return Masses._of(values[:, columns], relabelled[columns], range(len(order)))


def _no_clear_groups(clarity: Clarity) -> NoClearGroups:
    if clarity.n_groups > 1 and (clarity.n_rows < FEW_ROWS or not clarity.is_testable):
        return NoClearGroups(False, clarity.is_borderline, clarity.n_rows, clarity.are_repeated)
    return NoClearGroups(clarity.n_groups < 2, clarity.is_borderline)


class EvidentialClusterer(ClusterMixin, BaseEstimator):
    """A subclass supplies `predict_mass`, and a `fit` that ends in `_conclude`."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        takes_matrix = getattr(self, "metric", None) == "precomputed"
        tags.input_tags.allow_nan = getattr(self, "gaps", None) == "unknown" and not takes_matrix
        tags.input_tags.pairwise = takes_matrix
        tags.input_tags.positive_only = takes_matrix
        return tags

    def _read(self, X: ArrayLike, fitting: bool) -> tuple[Array, Array]:
        """The rows with any gaps, and with those filled."""
        given = checked_rows(self, X, fitting=fitting)
        if fitting:
            self._gaps = gaps_of(given) if keeps_gaps(self) else None
        return given, self._gaps.filled(given) if self._gaps else given

    def _learn_gaps(self, given: Array, masses: Masses, ignored: Array) -> None:
        """A gap in an ignored feature is no loss, so only the others are modelled here."""
        self._heeded_gaps = None
        if keeps_gaps(self) and getattr(self, "metric", None) != "precomputed":
            self._heeded = np.setdiff1d(np.arange(given.shape[1]), ignored)
            members = np.eye(len(masses.classes))[masses.contour().argmax(axis=1)]
            self._heeded_gaps = Gaps(given[:, self._heeded], members)

    def _allowing_for_gaps(self, masses: Masses, given: Array) -> Masses:
        """What a row lacks goes to Ω."""
        if not self._heeded_gaps or not np.isnan(given).any():
            return masses
        completeness = self._heeded_gaps.completeness(given[:, self._heeded])
        # A trace is left, so that a row with nothing known still has a likeliest cluster.
        return masses.discount(np.minimum(1 - completeness, 1 - 1e-9))

    def predict_mass(self, X: ArrayLike) -> Masses:
        raise NotImplementedError

    def predict(self, X: ArrayLike) -> Array:
        """The most plausible cluster of each new row."""
        return self.predict_mass(X).contour().argmax(axis=1)

    @property
    def warnings_(self) -> tuple[str, ...]:
        return tuple(map(str, self.findings_))

    def _conclude(
        self,
        masses: Masses,
        points: Array,
        findings: list[Finding],
        outlier_remedy: str = "",
        pairs: Pairs | None = None,
        groups: Array | None = None,
    ) -> None:
        """points: the rows, placed so that Euclidean distances follow the model's. groups: their subjects."""
        if pairs is not None:
            masses = with_index(pairs.applied_to(masses), masses)
            findings = [*pairs.findings(), *findings]
        summary = summarize(masses)
        self.masses_ = masses
        self.labels_ = summary.hard
        if pairs is not None:
            self.broken_pairs_ = pairs.rows[pairs.broken_by(self.labels_)]
        if n_empty := len(masses.classes) - len(np.unique(summary.hard)):
            findings.append(EmptyClusters(n_empty))
        if summary.outliers.mean() > 0.5:
            findings.append(MostlyOutliers(float(summary.outliers.mean()), outlier_remedy))
        test = getattr(self, "test_groups", True)
        is_searched = isinstance(test, str) and bool(check_choice("test_groups", test, ("searched",)))
        clarity = self.clarity_ = Clarity(points, summary.hard, is_searched, groups)
        if test and getattr(self, "n_clusters", None) != 1 and clarity.is_chance:
            findings.insert(0, _no_clear_groups(clarity))
        self.findings_ = tuple(findings)
        for finding in findings if _warns.get() else ():
            warnings.warn(str(finding), FitWarning, stacklevel=3)
