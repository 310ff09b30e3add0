"""EM for many mixtures at once, each with its own weights on the same rows.

A log-density is linear in a row's products of coordinates and in the indicators of its categories, so each
step is two matrix products.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from evcore._utils.progress import keep_alive
from evcore._utils.types import Array

SHAPES = ("spherical", "diag", "tied", "full")
_LEAST_SIZE = 1e-6
# Each step of EM asks twice.
_pairs_of_axes = cache(np.triu_indices)


def products(points: Array) -> Array:
    """(n, m): 1, each coordinate, and the product of each two."""
    extended = np.column_stack([np.ones(len(points)), points])
    first, second = _pairs_of_axes(extended.shape[1])
    return extended[:, first] * extended[:, second]


@dataclass(frozen=True)
class Mixtures:
    """b mixtures of c Gaussians on d axes: weights (b, c), means (b, c, d), covariances (b, c, d, d).

    frequencies: (b, c, k), the probability of each level of each category.
    """

    weights: Array
    means: Array
    covariances: Array
    frequencies: Array

    def coefficients(self) -> Array:
        """(b, c, m): times the terms, they give ln(weight × density), less a constant."""
        n_axes = self.means.shape[-1]
        precisions = np.linalg.inv(self.covariances)
        pulls = np.einsum("bcij,bcj->bci", precisions, self.means)
        volumes = np.linalg.slogdet(self.covariances)[1]
        constants = np.log(self.weights) - (volumes + (pulls * self.means).sum(axis=-1)) / 2
        first, second = _pairs_of_axes(n_axes)
        squares = precisions[..., first, second] * np.where(first == second, -0.5, -1.0)
        return np.concatenate([constants[..., None], pulls, squares, np.log(self.frequencies)], axis=-1)


def posteriors(coefficients: Array, terms: Array) -> tuple[Array, Array]:
    """(b, c, n) probabilities, and (b, n) log-likelihoods."""
    n_mixtures, n_clusters, n_terms = coefficients.shape
    odds = (coefficients.reshape(-1, n_terms) @ terms.T).reshape(n_mixtures, n_clusters, -1)
    top = odds.max(axis=1, keepdims=True)
    odds -= top
    # The floor keeps clear of denormal numbers, which are slow.
    np.exp(np.maximum(odds, -200, out=odds), out=odds)
    totals = odds.sum(axis=1, keepdims=True)
    odds /= totals
    return odds, (top + np.log(totals))[:, 0]


def n_parameters(shape: str, n_clusters: int, n_axes: int) -> int:
    matrix = n_axes * (n_axes + 1) // 2
    spread = {
        "spherical": n_clusters,
        "diag": n_clusters * n_axes,
        "tied": matrix,
        "full": n_clusters * matrix,
    }
    return n_clusters * (n_axes + 1) - 1 + spread[shape]


@dataclass(frozen=True)
class BatchEM:
    """terms: the rows' `products`, then the levels' indicators. floor: (d, d), added to every covariance.

    n_levels: of each category.
    """

    terms: Array
    floor: Array
    shape: str
    n_levels: Array

    def maximised(self, shares: Array) -> Mixtures:
        """The mixtures that best fit rows with these (b, c, n) weights."""
        n_axes = len(self.floor)
        sums = (shares.reshape(-1, len(self.terms)) @ self.terms).reshape(*shares.shape[:2], -1)
        sums, counts = np.split(sums, [sums.shape[-1] - self.n_levels.sum()], axis=-1)
        sizes = np.maximum(sums[..., :1], _LEAST_SIZE)
        means = sums[..., 1 : n_axes + 1] / sizes
        scatter = np.empty((*means.shape, n_axes))
        first, second = _pairs_of_axes(n_axes)
        scatter[..., first, second] = sums[..., n_axes + 1 :]
        scatter[..., second, first] = sums[..., n_axes + 1 :]
        scatter -= sizes[..., None] * means[..., :, None] * means[..., None, :]
        weights = sizes[..., 0] / sizes.sum(axis=1)
        covariances = self._covariances(scatter, sizes[..., None]) + self.floor
        return Mixtures(weights, means, covariances, self._frequencies(counts))

    def _frequencies(self, counts: Array) -> Array:
        """Half an imagined row a level, spread as in the whole table, leaves no level impossible."""
        if not len(self.n_levels):
            return counts
        starts = np.cumsum(self.n_levels) - self.n_levels

        def shares(counts: Array) -> Array:
            return counts / np.add.reduceat(counts, starts, axis=-1).repeat(self.n_levels, axis=-1)

        pooled = shares(counts.sum(axis=1, keepdims=True) + 0.5)
        return shares(counts + pooled * self.n_levels.repeat(self.n_levels) / 2)

    def _covariances(self, scatter: Array, sizes: Array) -> Array:
        """A few imagined rows draw each towards the pooled one, which steadies a small cluster."""
        n_axes = len(self.floor)
        identity = np.eye(n_axes)
        pooled = scatter.sum(axis=1, keepdims=True) / sizes.sum(axis=1, keepdims=True)
        own = (scatter + n_axes * pooled) / (sizes + n_axes)
        if self.shape == "spherical":
            return np.trace(own, axis1=2, axis2=3)[..., None, None] / max(n_axes, 1) * identity
        if self.shape == "diag":
            return own * identity
        return own if self.shape == "full" else np.broadcast_to(pooled, own.shape)

    def run(self, shares: Array, counts: Array, tol: float, max_iter: int) -> tuple[Mixtures, Array, Array]:
        """From these shares, with each row counted (b, n) times.

        Returns the mixtures, their shares, and the mean log-likelihood after each step.
        """
        history = [-np.inf]
        for _ in range(max_iter):
            keep_alive()
            mixtures = self.maximised(shares * counts[:, None])
            shares, likelihoods = posteriors(mixtures.coefficients(), self.terms)
            history.append(float((likelihoods * counts).mean()))
            if abs(history[-1] - history[-2]) <= tol:
                break
        return mixtures, shares, np.array(history[1:])
