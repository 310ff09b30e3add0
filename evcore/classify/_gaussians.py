"""One Gaussian a class."""

import numpy as np

from evcore._types import Array
from evcore.errors import InputError
from evcore.limits import require_memory


def class_gaussians(X: Array, weights: Array, ridge: float, shared: bool = False) -> tuple[Array, Array]:
    """Weighted means (c, p) and covariances (c, p, p), with `ridge` × each feature's variance added."""
    n_classes = weights.shape[1]
    n_features = X.shape[1]
    require_memory(3 * n_classes * n_features**2, "One covariance matrix a class", "Use fewer features.")
    # A class without support falls back on all rows.
    weights = np.where(weights.sum(axis=0) > 1e-12, weights, 1e-12)
    sizes = weights.sum(axis=0)
    means = weights.T @ X / sizes[:, None]
    scatter = np.array(
        [(w[:, None] * (X - mean)).T @ (X - mean) for w, mean in zip(weights.T, means, strict=True)]
    )
    covariances = scatter / sizes[:, None, None]
    if shared:
        covariances[:] = scatter.sum(axis=0) / sizes.sum()
    variances = X.var(axis=0)
    return means, covariances + ridge * np.diag(np.where(np.ptp(X, axis=0) > 0, variances, 1))


def mahalanobis(X: Array, means: Array, covariances: Array) -> tuple[Array, Array]:
    """Squared Mahalanobis distances (n, c), and the log-determinants (c,)."""
    try:
        roots = np.linalg.cholesky(covariances)
    except np.linalg.LinAlgError as error:
        raise InputError("A class has too few distinct rows for its covariance. Raise reg_covar.") from error
    squared = [
        (np.linalg.solve(root, (X - mean).T) ** 2).sum(axis=0)
        for mean, root in zip(means, roots, strict=True)
    ]
    return np.column_stack(squared), 2 * np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)
