"""The order of rows, the order of columns and the unit of measure change no partition."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

from evcore import ECM, EVCLUS, BootstrapMixture, EKNNClus
from evcore.cluster.comparison import conflict_matrix
from tests.support import published_ecm

N_ROWS = 45
# Each with the error that its stopping rule leaves.
MODELS = {
    "published ecm": (published_ecm(3), 1e-5),
    "ecm with a share of outliers": (ECM(3, outlier_share=0.05, tol=1e-7), 1e-4),
    "ecm": (ECM(3, tol=1e-7), 1e-5),
    "mixture": (BootstrapMixture(3, n_resamples=0), 1e-5),
    "evclus": (EVCLUS(3, focal="simple", tol=1e-10, max_iter=5000), 1e-3),
    "eknnclus": (EKNNClus(16), 1e-9),
}
every_model = pytest.mark.parametrize("name", MODELS)
a_few = settings(max_examples=8)


@st.composite
def tables(draw):
    """Three clear groups. Starts are drawn by position, so only a clear optimum is sure to be found again."""
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    rows = rng.normal(size=(N_ROWS, 3)) + 10 * np.eye(3)[np.arange(N_ROWS) % 3]
    return rows.round(draw(st.sampled_from([9, 0])))


@every_model
@a_few
@given(tables(), st.permutations(range(N_ROWS)))
def test_row_order_changes_only_the_clusters_numbers(name, rows, order):
    model, tolerance = MODELS[name]
    expected = clone(model).fit(rows).masses_[order]
    shuffled = clone(model).fit(rows[order]).masses_
    np.testing.assert_allclose(conflict_matrix(shuffled), conflict_matrix(expected), atol=tolerance)
    np.testing.assert_allclose(np.sort(shuffled.values), np.sort(expected.values), atol=tolerance)


@every_model
@a_few
@given(tables(), st.permutations(range(3)), st.floats(-100, 100), st.floats(-5, 5))
def test_column_order_and_units_do_not_matter(name, rows, order, log_unit, origin):
    model, tolerance = MODELS[name]
    changed = clone(model).fit((rows[:, order] - origin) * 10**log_unit)
    np.testing.assert_allclose(changed.masses_.values, clone(model).fit(rows).masses_.values, atol=tolerance)
