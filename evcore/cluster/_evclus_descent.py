"""EVCLUS from one start, and the search for d0."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from evcore._utils.blocks import blocks, kernel_block_size
from evcore._utils.cache import remembered
from evcore._utils.kmeans import k_means, standard_frame
from evcore._utils.types import Array
from evcore.cluster import _evclus_kernel as solver
from evcore.cluster._partners import MANY_CLUSTERS, Partners, all_partners, sampled_partners
from evcore.cluster._trimmed_kmeans import sample_positions, trimmed_kmeans
from evcore.cluster.base import adjacent_family, focal_family
from evcore.cluster.comparison import disjointness
from evcore.cluster.space import Space

DEFAULT_PARTNERS = 100
USUAL_ALPHA = 0.05
_FEW_OUTLIERS = 0.03
# With more clusters, a pair's mass mimics a row's closeness to several, and most rows end up between.
_MOST_FOR_PAIRS = 4
# Pairs triple the time.
_MOST_ROWS_FOR_PAIRS = 20_000
_RELAXATION = 1.5
_ROWS_PER_CALL = 5000
_WATCHED_ROWS = 60
_WATCHED_SWEEPS = 60
_SEARCH_ROWS = 1000
_SEARCH_TOL = 1e-3
_SEARCH_SWEEPS = 60
_SEARCH_STRIDES = 12
_BISECTIONS = 4


@dataclass(frozen=True)
class Run:
    values: Array
    focal: Array
    history: list[float]
    watched: list[Array]
    converged: bool


def quantile_d0(space: Space, n_clusters: int) -> float:
    """The 0.9 quantile of the dissimilarities; with many clusters, far fewer pairs share one, so 2 / c."""
    return space.quantile(0.9 if n_clusters <= MANY_CLUSTERS else 2 / n_clusters)


def usual_family(n_clusters: int, n_rows: int) -> str:
    return "adjacent" if n_clusters <= _MOST_FOR_PAIRS and n_rows <= _MOST_ROWS_FOR_PAIRS else "simple"


def usual_d0(space: Space, n_clusters: int, robust: bool) -> float:
    """With many features the quantile leaves most rows as outliers, so it is raised until few are.

    The search ignores the α and the family that were asked for: it would undo what they are set to change.
    """
    family = usual_family(n_clusters, len(space))
    return d0_for_share(space, n_clusters, family, robust, USUAL_ALPHA, _FEW_OUTLIERS, may_lower=False)


@remembered
def d0_for_share(
    space: Space,
    n_clusters: int,
    family: str,
    robust: bool,
    alpha: float,
    share: float,
    may_lower: bool = True,
) -> float:
    """About the least d0 that leaves no more than `share` of the rows as outliers, found on a sample."""
    part = space.part(sample_positions(len(space), max(_SEARCH_ROWS, 10 * n_clusters)))
    start, focal = _start(standard_frame(part.coordinates)[0], n_clusters, family, robust, 0)
    usual = quantile_d0(space, n_clusters)
    # Few partners make masses noisier, so the search should have about as many as the fit will.
    count = DEFAULT_PARTNERS if len(part) < len(space) else 3 * DEFAULT_PARTNERS
    at_usual = some_partners(part, -np.log(alpha) / usual**2, count, n_clusters, 0)

    def has_few(doublings: float) -> bool:
        partners = replace(at_usual, targets=at_usual.targets ** (0.25**doublings))
        values = descend_from(partners, _SEARCH_TOL, _SEARCH_SWEEPS, start.copy(), focal).values
        return (values.argmax(axis=1) == 0).sum() <= np.ceil(share * len(part))

    is_high = has_few(0.0)
    if is_high and not may_lower:
        return usual
    stride = -0.5 if is_high else 0.5
    strides = (step * stride for step in range(1, _SEARCH_STRIDES))
    beyond = next((each for each in strides if has_few(each) != is_high), None)
    if beyond is None:
        return usual
    low, high = sorted([beyond - stride, beyond])
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        low, high = (low, middle) if has_few(middle) else (middle, high)
    return usual * 2**high


def some_partners(space: Space, gamma: float, count: int, n_clusters: int, seed: int) -> Partners:
    if count >= len(space) - 1:
        return all_partners(space, gamma)
    return sampled_partners(space, gamma, count, n_clusters, seed)


def _start(points: Array, n_clusters: int, family: str, robust: bool, seed: int) -> tuple[Array, Array]:
    """Masses that are certain of each row's nearest centre, and their focal sets."""
    if robust or family == "adjacent":
        kmeans = trimmed_kmeans(points, n_clusters, 1, seed, robust=robust)
        centres, nearest = kmeans.centres, kmeans.nearest
    else:
        centres, nearest = k_means(points, n_clusters, np.random.RandomState(seed))
    is_adjacent = family == "adjacent"
    focal = (
        adjacent_family(centres, points, with_frame=True) if is_adjacent else focal_family(family, n_clusters)
    )
    singletons = focal & (focal.sum(axis=1, keepdims=True) == 1)
    return singletons.T[nearest].astype(float), focal


def from_a_start(
    descend: Callable[..., Run], points: Array, n_clusters: int, family: str, robust: bool, seed: int
) -> Run:
    return descend(*_start(points, n_clusters, family, robust, seed))


def rows_to_watch(n_rows: int) -> Array:
    """A few rows whose masses are kept after each early sweep, to replay the fit."""
    return sample_positions(n_rows, _WATCHED_ROWS)


def descend_from(partners: Partners, tol: float, max_iter: int, values: Array, focal: Array) -> Run:
    graph = (partners.offsets, partners.rows, partners.targets)
    n_rows = len(values)
    values = np.ascontiguousarray(values)
    meets = 1 - disjointness(focal)
    plausibility = values @ meets
    watched_rows = rows_to_watch(n_rows)
    targets = partners.targets
    scale = (len(targets) - 2 * targets.sum() + targets @ targets) / 2
    scale = scale if scale > 1e-9 else 1.0
    size = min(_ROWS_PER_CALL, kernel_block_size(len(targets) / n_rows * len(focal)))
    error = 0.0
    for block in blocks(n_rows, size, "Measuring the stress"):
        error += solver.squared_error(values, plausibility, *graph, block.start, block.stop)
    history = [error / scale]
    watched = [values[watched_rows]]
    converged = False
    while not converged and len(history) <= max_iter:
        fall = 0.0
        relaxation = _RELAXATION if len(history) > 2 else 1.0
        for block in blocks(n_rows, size, f"Sweep {len(history)}"):
            gain = solver.sweep(values, plausibility, meets, *graph, block.start, block.stop, relaxation)
            fall += gain / scale
        history.append(max(history[-1] - fall, 0.0))
        converged = fall <= tol * history[-1] + 1e-12
        if len(watched) <= _WATCHED_SWEEPS:
            watched.append(values[watched_rows])
    return Run(values / values.sum(axis=1, keepdims=True), focal, history, watched, converged)
