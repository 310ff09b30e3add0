import numpy as np
import pytest
from sklearn.cluster import KMeans, kmeans_plusplus

from evcore._utils.kmeans import k_means, spread_seeds


@pytest.mark.parametrize("n_features", [2, 8])
def test_centres_agree_with_scikit_learn(n_features):
    rows = np.random.default_rng(0).normal(size=(200, n_features))
    seeds = spread_seeds(rows, 5, np.random.RandomState(1))
    np.testing.assert_array_equal(seeds, kmeans_plusplus(rows, 5, random_state=1, n_local_trials=6)[0])
    expected = KMeans(5, init=seeds, max_iter=10, tol=0).fit(rows)
    centres, nearest = k_means(rows, 5, np.random.RandomState(1))
    np.testing.assert_allclose(centres, expected.cluster_centers_, atol=1e-12)
    np.testing.assert_array_equal(nearest, expected.labels_)


@pytest.mark.filterwarnings("error")
def test_a_centre_without_rows_stays_in_place_without_a_warning():
    rows = np.repeat([[1.0], [5.0]], 4, axis=0)
    centres, nearest = k_means(rows, 3, np.random.RandomState(0))
    assert set(centres.ravel()) == {1, 5}
    np.testing.assert_array_equal(centres[nearest], rows)
