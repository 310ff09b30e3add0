"""One Gaussian a class."""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import chdtri, gammaincc, gammaln

from evcore._utils.blocks import block_size, blocks
from evcore._utils.cache import remembered
from evcore._utils.checks import check_spread
from evcore._utils.limits import require_memory
from evcore._utils.progress import report
from evcore._utils.types import Array
from evcore.belief.labels import class_support
from evcore.belief.masses import Masses
from evcore.classify._folds import group_folds, usable_folds
from evcore.classify._losses import negative_log_likelihood
from evcore.classify._training import canonical_order, spread_sample
from evcore.errors import InputError

SMOOTHING_CANDIDATES = (0.001, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)
_MAX_ROWS = 5000
# One stray row must not decide.
_GREATEST_LOSS = -np.log(1e-4)
_LEAST_USUAL_TAIL = 0.1
_MOST_USUAL_TAIL = 0.9


def class_gaussians(X: Array, weights: Array, ridge: float, shared: bool = False) -> tuple[Array, Array]:
    """Weighted means (c, p) and covariances (c, p, p), with `ridge` × each feature's variance added."""
    n_classes = weights.shape[1]
    n_features = X.shape[1]
    require_memory(3 * n_classes * n_features**2, "One covariance matrix a class", "Use fewer features.")
    # A class without support falls back on all rows.
    weights = np.where(weights.sum(axis=0) > 1e-12, weights, 1e-12)
    sizes = weights.sum(axis=0)
    means = weights.T @ X / sizes[:, None]
    scatter = np.zeros((n_classes, n_features, n_features))
    for k, mean in enumerate(means):
        for block in blocks(len(X), block_size(2 * n_features)):
            centred = X[block] - mean
            scatter[k] += (weights[block, k, None] * centred).T @ centred
    covariances = scatter / sizes[:, None, None]
    if shared:
        covariances[:] = scatter.sum(axis=0) / sizes.sum()
    return means, covariances + ridge * _variances(X)


def _variances(X: Array) -> Array:
    """On the diagonal of a matrix, with 1 for a constant feature."""
    spreads = np.ptp(X, axis=0)
    check_spread(spreads.min(where=spreads > 0, initial=1.0))
    return np.diag(np.where(spreads > 0, X.var(axis=0), 1))


def mahalanobis(X: Array, means: Array, covariances: Array) -> tuple[Array, Array]:
    """Squared Mahalanobis distances (n, c), and the log-determinants (c,)."""
    try:
        roots = np.linalg.cholesky(covariances)
    except np.linalg.LinAlgError as error:
        raise InputError("A class has too few distinct rows for its covariance. Raise reg_covar.") from error
    squared = np.empty((len(X), len(means)))
    for k, root in enumerate(roots):
        for block in blocks(len(X), block_size(3 * X.shape[1])):
            whitened = solve_triangular(root, (X[block] - means[k]).T, lower=True, check_finite=False)
            squared[block, k] = np.einsum("ji,ji->i", whitened, whitened)
    if not np.isfinite(squared).all():
        raise InputError("A row lies too far from the training rows to measure. Check its units.")
    return squared, 2 * np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)


def log_density(X: Array, means: Array, covariances: Array) -> Array:
    squared, log_determinants = mahalanobis(X, means, covariances)
    return -(squared + log_determinants + X.shape[1] * np.log(2 * np.pi)) / 2


def log_tail(X: Array, means: Array, covariances: Array) -> Array:
    """ln of the chance that a row of each class lies further out: the χ² tail of the Mahalanobis distance."""
    return _log_tail(mahalanobis(X, means, covariances)[0], X.shape[1])


def _log_tail(squared: Array, n_features: int) -> Array:
    half = squared / 2
    shape = n_features / 2
    tail = gammaincc(shape, half)
    # Where the tail underflows, its asymptotic form still ranks the classes.
    far = np.maximum(half, shape)
    asymptote = shape * np.log(far) - far - gammaln(shape) - np.log(far - shape + 1)
    return np.where(tail > 1e-300, np.log(np.maximum(tail, 1e-300)), asymptote)


@remembered
def best_smoothing(X: Array, labels: Masses, shares: Array, groups: Array | None, model: str) -> float:
    """The least `reg_covar` whose five-fold log loss is within a standard error of the best.

    shares: (n, c), each row's weight in each class. model: a mixture's "full" or "tied", or else "tail".
    """
    rows = canonical_order(X, labels)
    rows = rows[spread_sample(X[rows], _MAX_ROWS)]
    X, shares, targets, support = X[rows], shares[rows], labels[rows].contour(), class_support(labels[rows])
    tests = group_folds(support, None if groups is None else groups[rows]) or usable_folds(support)
    tested = np.any([np.zeros(len(X), dtype=bool), *tests], axis=0)
    if not tested.any():
        return SMOOTHING_CANDIDATES[0]
    likeliest = support.argmax(axis=1)
    variances = _variances(X)
    losses = np.zeros((len(SMOOTHING_CANDIDATES), len(X)))
    distances = np.zeros_like(losses)
    for number, test in enumerate(tests):
        report("Choosing the smoothing", number / len(tests))
        means, covariances = class_gaussians(X[~test], shares[~test], 0, model == "tied")
        log_priors = np.log(shares[~test].mean(axis=0) + np.finfo(float).tiny)
        for candidate, ridge in enumerate(SMOOTHING_CANDIDATES):
            squared, log_determinants = mahalanobis(X[test], means, covariances + ridge * variances)
            if model == "tail":
                logs = _log_tail(squared, X.shape[1])
            else:
                logs = log_priors - (squared + log_determinants) / 2
            losses[candidate, test] = negative_log_likelihood(logs, targets[test])[0]
            distances[candidate, test] = squared[np.arange(len(squared)), likeliest[test]]
    losses = np.minimum(losses[:, tested], _GREATEST_LOSS)
    usual_distances = np.median(distances[:, tested], axis=1)
    if model == "tail":
        # Where classes overlap, the loss rewards making every class plausible, which leaves no evidence.
        losses = losses[: 1 + (usual_distances >= chdtri(X.shape[1], _MOST_USUAL_TAIL)).sum()]
    excess = losses - losses[losses.mean(axis=1).argmin()]
    is_as_good = excess.mean(axis=1) <= excess.std(axis=1) / np.sqrt(tested.sum()) + 1e-9
    least = SMOOTHING_CANDIDATES[int(is_as_good.argmax())]
    if model != "tail":
        return least
    return _without_false_novelty(least, usual_distances, X.shape[1])


def _without_false_novelty(ridge: float, distances: Array, n_features: int) -> float:
    """With few rows, any new one seems far from its class. Then smooth until it lies as χ² expects.

    distances: for each candidate, the median squared distance of a held-out row from its own class.
    """
    if distances[SMOOTHING_CANDIDATES.index(ridge)] <= chdtri(n_features, _LEAST_USUAL_TAIL):
        return ridge
    expected = chdtri(n_features, 0.5)
    enough = np.interp(-np.log(expected), -np.log(distances), np.log(SMOOTHING_CANDIDATES))
    return float(f"{np.exp(enough):.3g}")
