"""The few ways in which a table can be grouped."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from evcore._utils.cache import cached_property, remembering
from evcore._utils.checks import check_choice
from evcore._utils.gaps import checked_rows, gap_rule
from evcore._utils.marked_rows import groups_of
from evcore._utils.progress import part_of
from evcore._utils.types import Array
from evcore.cluster._independent import independent_sample
from evcore.cluster._joining import FEWEST_NEIGHBORS
from evcore.cluster._trimmed_kmeans import sample_positions
from evcore.cluster.base import without_warnings
from evcore.cluster.clarity import NO_GAP, SAMPLE, Clarity, clearest_count, counts_to_try
from evcore.cluster.ecm import ECM
from evcore.cluster.eknnclus import EKNNClus, rule_of_thumb_k
from evcore.cluster.evclus import EVCLUS
from evcore.cluster.mixture import BootstrapMixture
from evcore.cluster.screening import alike_in_all_groups, screen_of, ways_to_ignore
from evcore.cluster.space import space_of
from evcore.errors import FitWarning, InputError

FEWEST_ROWS = 20
STABLE_FROM = 0.6
# Two groupings that agree more than this are one.
_ALIKE_FROM = 0.7
_AS_STABLE = 0.1
# In standard deviations. The halves of one group, of any even shape, are under 3.5 apart.
_REAL_GAP = 4
_MOST_OFFERED = 3
_MOST_FITTED = 5
# Of EM, shared among the clusters of a trial.
_STEPS = 120
_REFITS = 3
_REFITTED_ROWS = 400
_MOST_ROWS_FOR_NEIGHBORS = 5000
# After a refit that agrees less than this, the others are not worth their time.
_HOPELESS = 0.35
_ROUGH: dict[type, dict[str, float]] = {
    ECM: {"tol": 1e-3},
    BootstrapMixture: {"n_init": 2, "n_resamples": 0},
    EVCLUS: {"n_init": 1, "tol": 1e-2},
    EKNNClus: {"n_init": 2},
}


@dataclass(frozen=True, eq=False)
class _Trial:
    """A rough fit to the sample. refits: the positions of half of it, and the labels of a fit to those."""

    estimator: Any
    sampled: Array  # The sample's positions among all rows.
    labels: Array
    clarity: Clarity
    refits: list[tuple[Array, Array]]

    @cached_property
    def stability(self) -> float:
        return agreement([(self.labels[half], again) for half, again in self.refits])

    @property
    def verdict(self) -> str:
        if self.clarity.is_borderline:
            return "borderline"
        return "chance" if self.clarity.is_chance else "clear"

    def credibility(self, trials: list["_Trial"]) -> float:
        """Stability alone favours coarse cuts, which repeat easily. So the other trials must agree too."""
        return self.stability * agreement([(self.labels, other.labels) for other in trials])


def halves(n_rows: int, n_clusters: int) -> list[Array]:
    """The rows on which a clusterer is fitted again, to measure its stability."""
    rng = np.random.default_rng(0)
    size = min(n_rows // 2, max(_REFITTED_ROWS, 10 * n_clusters))
    return [np.sort(rng.permutation(n_rows)[:size]) for _ in range(_REFITS)]


def agreement(labellings: list[tuple[Array, Array]]) -> float:
    return max(float(np.mean([_adjusted_rand(*pair) for pair in labellings])), 0.0)


def _n_pairs(counts: Any) -> Any:
    return counts * (counts - 1.0) / 2


def _adjusted_rand(first: Array, second: Array) -> float:
    """scikit-learn's spends most of its time on checks, and a search calls it hundreds of times."""
    ours, theirs = (np.unique(labels, return_inverse=True)[1] for labels in (first, second))
    cells = ours * (theirs.max() + 1) + theirs
    in_ours, in_theirs, in_both = (_n_pairs(np.bincount(each)).sum() for each in (ours, theirs, cells))
    if in_ours == in_theirs == in_both:
        return 1.0
    by_chance = in_ours * in_theirs / _n_pairs(len(ours))
    return float((in_both - by_chance) / ((in_ours + in_theirs) / 2 - by_chance))


def find_groupings(X: ArrayLike, metric: str = "euclidean", gaps: str = "refuse") -> list[Any]:
    """Up to three stable ways of grouping the rows that really differ, the most credible first.

    It tries `ECM` and `BootstrapMixture` with 2 to 8 clusters, and `EKNNClus`, on up to 1,000 rows. Of the
    groupings that are clearer than chance, it takes those that are best found again, both by refits on half
    of the rows and by the other trials. If ECM leads, a stable mixture of as many clusters takes its place,
    unless it only blurs ECM's groups. Features that do not differ between the groups are set aside. The
    chosen models are fitted on all rows.

    There is always one. If none is clear, it gives the most credible, and each says “no clear groups” in
    its `warnings_`.

    Parameters
    ----------
    X : array of shape (n_rows, n_features)
        Scaled as for any clusterer, such as the `X` of `prepare`.
    metric : {"euclidean", "precomputed"}
        With "precomputed", X is a matrix of dissimilarities, and `EVCLUS` and `EKNNClus` are tried.
    gaps : {"refuse", "unknown"}
        As in `ECM`.

    Returns
    -------
    list of fitted clusterers
        Each also has `stability_`, its mean adjusted Rand index with those refits. It is 0.6 or more, unless
        none is. Its `ignored_features_` were set aside, and its test against chance allows for the search.

    References
    ----------
    Lange, Roth, Braun and Buhmann (2004). Stability-based validation of clustering solutions.
    Neural Computation 16, 1299-1323.

    Examples
    --------
    >>> import evcore
    >>> data = evcore.prepare(evcore.load_example("wine"), target="cultivar")
    >>> evcore.find_groupings(data.X)[0].n_clusters
    3
    """
    is_matrix = check_choice("metric", metric, ("euclidean", "precomputed")) == "precomputed"
    reader = ECM(gaps=gaps)
    rows = checked_rows(reader, X, fitting=True)
    with remembering(), without_warnings():
        if is_matrix:
            space_of(rows, metric)  # It says what is wrong with a matrix.
        positions = _sampled(rows, groups_of(X), is_matrix)
        models = _chosen(_trials(rows, positions, is_matrix, gap_rule(reader)), X, rows, is_matrix)
    for warning in models[0].warnings_:
        warnings.warn(warning, FitWarning, stacklevel=2)
    return models


def _sampled(rows: Array, groups: Array | None, is_matrix: bool) -> Array:
    if not is_matrix:
        filled = np.where(np.isnan(rows), np.nanmean(rows, axis=0), rows)
        # A few subjects are too few to refit on half. The final test still counts each of them once.
        if len(chosen := independent_sample(filled, groups, SAMPLE)) >= FEWEST_ROWS:
            return chosen
    return sample_positions(len(rows), SAMPLE)


def _trials(rows: Array, positions: Array, is_matrix: bool, gaps: str) -> list[_Trial]:
    sample = _part(rows, positions, is_matrix)
    estimators = list(_estimators(rows, sample, is_matrix, gaps)) if len(rows) >= FEWEST_ROWS else []
    trials = []
    for number, estimator in enumerate(estimators):
        with part_of("Trying methods and numbers of clusters", number, len(estimators)), suppress(InputError):
            trials += _tried(estimator, sample, positions, len(rows), is_matrix)
    if not trials:
        raise InputError(
            f"There are too few distinct rows to compare ways of grouping them. Give {FEWEST_ROWS} or more."
        )
    return trials


def _chosen(trials: list[_Trial], X: ArrayLike, rows: Array, is_matrix: bool) -> list[Any]:
    """A full fit can differ from its trial, so each is judged again."""
    found: list[_Trial] = []
    credibility = {}
    for trial in islice(_best_first(trials), _MOST_FITTED):
        with part_of("Fitting the best groupings", len(found), _MOST_OFFERED):
            mixture = None if found else _as_a_mixture(trial, trials, X, rows)
            full = mixture or _refitted(trial, X, rows, is_matrix)
        credibility[full] = (trial if mixture else full).credibility(trials)
        if not found or (full.stability >= STABLE_FROM and _is_new(full, found)):
            found.append(full)
        if len(found) == _MOST_OFFERED:
            break
    stable = [each for each in found if each.stability >= STABLE_FROM] or found
    credible = [each for each in stable if each.verdict != "chance"] or stable
    credible.sort(key=lambda each: (each.clarity.is_chance, -credibility[each]))
    return [each.estimator for each in credible]


def _refitted(trial: _Trial, X: ArrayLike, rows: Array, is_matrix: bool) -> _Trial:
    model = _in_full(trial, rows, is_matrix).fit(X)
    full = _Trial(model, trial.sampled, model.labels_[trial.sampled], model.clarity_, trial.refits)
    model.stability_ = full.stability
    return full


def _as_a_mixture(leader: _Trial, trials: list[_Trial], X: ArrayLike, rows: Array) -> _Trial | None:
    """Round clusters repeat easily, so ECM tends to lead. At its count, other shapes often fit better."""
    if not isinstance(leader.estimator, ECM) or leader.verdict != "clear":
        return None
    for trial in trials:
        model = trial.estimator
        if not isinstance(model, BootstrapMixture) or trial.stability < STABLE_FROM:
            continue
        if (model.n_clusters, model.ignore) == (leader.estimator.n_clusters, leader.estimator.ignore):
            full = _refitted(trial, X, rows, is_matrix=False)
            is_credible = full.stability >= STABLE_FROM and full.verdict == "clear"
            # Much the same grouping, with no gap between two of its groups, has only blurred ECM's.
            is_a_gain = _is_new(full, [leader]) or full.clarity.narrowest_gap >= NO_GAP
            return full if is_credible and is_a_gain else None
    return None


def _is_new(trial: _Trial, others: list[_Trial]) -> bool:
    return all(_adjusted_rand(trial.labels, other.labels) < _ALIKE_FROM for other in others)


def _part(rows: Array, positions: Array, is_matrix: bool) -> Array:
    return rows[np.ix_(positions, positions)] if is_matrix else rows[positions]


def _estimators(rows: Array, sample: Array, is_matrix: bool, gaps: str) -> Iterator[Any]:
    k = max(rule_of_thumb_k(len(rows)) // 2, min(FEWEST_NEIGHBORS, len(rows) // 3))
    takes_neighbors = len(rows) <= _MOST_ROWS_FOR_NEIGHBORS
    if is_matrix:
        yield from (EVCLUS(count, metric="precomputed") for count in counts_to_try(len(sample)))
        yield from [EKNNClus(k, metric="precomputed")] * takes_neighbors
        return
    whole, *parts = ways_to_ignore(rows)
    tries: list[tuple[list[int], int | None]] = [(whole, count) for count in counts_to_try(len(sample))]
    filled = np.where(np.isnan(sample), np.nanmean(rows, axis=0), sample)
    tries += [(ignore, clearest_count(np.delete(filled, ignore, axis=1)).best) for ignore in parts]
    for ignore, count in tries:
        if count:
            yield from (make(count, gaps=gaps, ignore=ignore) for make in (ECM, BootstrapMixture))
    yield from [EKNNClus(k, ignore=whole, gaps=gaps)] * takes_neighbors


def _tried(estimator: Any, sample: Array, sampled: Array, n_rows: int, is_matrix: bool) -> list[_Trial]:
    """Nothing, if a cluster stays empty or there is only one."""

    # Columns that are set aside would only cost time.
    sample = np.delete(sample, estimator.ignore or [], axis=1)
    rough = clone(estimator).set_params(test_groups=False, ignore=None if is_matrix else [])
    rough.set_params(**_ROUGH[type(estimator)])
    if isinstance(rough, BootstrapMixture):
        rough.max_iter = _STEPS // rough.n_clusters

    def fitted(positions: Array, **settings: Any) -> Any:
        if k := getattr(estimator, "n_neighbors", 0):
            settings["n_neighbors"] = max(k * len(positions) // n_rows, min(k, FEWEST_NEIGHBORS))
        return clone(rough).set_params(**settings).fit(_part(sample, positions, is_matrix))

    model = fitted(np.arange(len(sample)))
    n_clusters = len(model.masses_.classes)
    if not 2 <= n_clusters == len(np.unique(model.labels_)):
        return []
    learnt = {key: getattr(model, f"{key}_") for key in ("covariance", "d0") if hasattr(model, key)}
    refits = []
    for half in halves(len(sample), n_clusters):
        refits.append((half, fitted(half, **learnt).labels_))
        if _adjusted_rand(model.labels_[half], refits[-1][1]) < _HOPELESS:
            break
    return [_Trial(estimator, sampled, model.labels_, model.clarity_.after_a_search(), refits)]


def _best_first(trials: list[_Trial]) -> Iterator[_Trial]:
    """Stable ones that differ: the clear, then the borderline, or else any. Failing all, the best."""
    ranked = sorted(trials, key=lambda trial: -trial.credibility(trials))
    stable = [trial for trial in ranked if trial.stability >= STABLE_FROM]
    given: list[_Trial] = []
    for wanted in ("clear", "borderline", "any"):
        for leader in stable or ranked[:1]:
            if not _is_new(leader, given):
                continue
            # To merge two of many groups, or to halve one, hardly lowers stability. So the gaps decide.
            peers = [each for each in stable if each.stability >= leader.stability - _AS_STABLE]
            alike = [each for each in peers if not _is_new(each, [leader]) and _is_new(each, given)]
            parted = [each for each in alike if each.clarity.narrowest_gap > _REAL_GAP]
            if leader.clarity.narrowest_gap >= NO_GAP:
                parted = [each for each in parted if each.labels.max() >= leader.labels.max()]
            for trial in [*sorted(parted, key=lambda each: -each.labels.max()), leader]:
                if wanted in ("any", trial.verdict):
                    given.append(trial)
                    yield trial
                    break
        if given and wanted == "borderline":
            return


def _in_full(trial: _Trial, rows: Array, is_matrix: bool) -> Any:
    model = clone(trial.estimator).set_params(test_groups="searched")
    # Features that were picked to suit a cut of noise would make it look like groups.
    if not is_matrix and not trial.clarity.is_chance:
        model.ignore = alike_in_all_groups(rows, trial.sampled, trial.labels, model.ignore)
    if not is_matrix and model.ignore == screen_of(rows, getattr(model, "n_clusters", 2)).ignored.tolist():
        model.ignore = None
    return model
