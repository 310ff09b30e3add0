"""One Gaussian a class."""

import numpy as np
from scipy.linalg import solve_triangular

from evcore._utils.blocks import block_size, blocks
from evcore._utils.checks import check_spread
from evcore._utils.limits import require_memory
from evcore._utils.types import Array
from evcore.errors import InputError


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
    spreads = np.ptp(X, axis=0)
    check_spread(spreads.min(where=spreads > 0, initial=1.0))
    return means, covariances + ridge * np.diag(np.where(spreads > 0, X.var(axis=0), 1))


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
