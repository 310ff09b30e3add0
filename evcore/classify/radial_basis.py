"""Radial-basis features, which scikit-learn lacks, for `EvidentialLogistic`."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from evcore._utils.blocks import block_size, blocks
from evcore._utils.checks import check_count, check_magnitude
from evcore._utils.kmeans import count_distinct, k_means
from evcore._utils.limits import require_memory
from evcore._utils.types import Array, Seed


class RadialBasis(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Radial-basis features, φ_j(x) = exp(−γ ‖x − v_j‖²), which let `EvidentialLogistic` draw curved borders.

    Parameters
    ----------
    n_centers : int, default 10
        The most centres v_j, which k-means places.
    random_state : int, RandomState or None, default 0
        Draws the start of k-means.

    Attributes
    ----------
    centers_ : array of shape (n_centers, p)
    gamma_ : float
        1 / (2 × the mean squared distance from a centre to the next).

    References
    ----------
    J. Moody and C. Darken, "Fast learning in networks of locally-tuned processing units", Neural
    Computation 1, 1989.

    Examples
    --------
    >>> from evcore import RadialBasis
    >>> RadialBasis(2).fit([[0], [2]]).transform([[1]]).round(2)
    array([[0.88, 0.88]])
    """

    def __init__(self, n_centers: int = 10, random_state: Seed = 0) -> None:
        self.n_centers = n_centers
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        rows = check_magnitude(validate_data(self, X, dtype=np.float64), fitting=True)
        wanted = check_count("n_centers", self.n_centers)
        count = min(wanted, count_distinct(rows, wanted))
        self.centers_ = k_means(rows, count, check_random_state(self.random_state))[0]
        gaps = np.sort(cdist(self.centers_, self.centers_, "sqeuclidean"), axis=1)[:, min(1, count - 1)]
        self.gamma_ = 0.5 / (gaps.mean() or rows.var(axis=0).sum() or 1.0)
        self._n_features_out = count
        return self

    def transform(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        rows = check_magnitude(validate_data(self, X, dtype=np.float64, reset=False), fitting=False)
        n_centres = len(self.centers_)
        require_memory(len(rows) * n_centres, "Holding the radial bases", "Use fewer centres or rows.")
        features = np.empty((len(rows), n_centres))
        for block in blocks(len(rows), block_size(n_centres * (3 + rows.shape[1] / 10))):
            features[block] = np.exp(-self.gamma_ * cdist(rows[block], self.centers_, "sqeuclidean"))
        return features
