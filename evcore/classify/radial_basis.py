"""Radial-basis features, which scikit-learn lacks, for `EvidentialLogistic`."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from evcore._checks import check_count
from evcore._kmeans import count_distinct, k_means
from evcore._types import Array


class RadialBasis(TransformerMixin, BaseEstimator):
    """φ_j(x) = exp(−γ ‖x − v_j‖²) around at most `n_centers` k-means centres.

    Fitted: centers_, and gamma_: 1 / (2 × the mean squared distance from a centre to the next).
    """

    def __init__(self, n_centers: int = 10, random_state: Any = 0) -> None:
        self.n_centers = n_centers
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        rows = validate_data(self, X, dtype=np.float64)
        wanted = check_count("n_centers", self.n_centers)
        count = min(wanted, count_distinct(rows, wanted))
        self.centers_ = k_means(rows, count, check_random_state(self.random_state))[0]
        gaps = np.sort(cdist(self.centers_, self.centers_, "sqeuclidean"), axis=1)[:, min(1, count - 1)]
        self.gamma_ = 0.5 / (gaps.mean() or rows.var(axis=0).sum() or 1.0)
        return self

    def transform(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        return np.exp(-self.gamma_ * cdist(rows, self.centers_, "sqeuclidean"))
