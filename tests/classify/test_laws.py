"""The order of rows, the order of columns and the unit of measure change no prediction."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from sklearn.base import clone

from evcore import (
    EKNN,
    ContextualEKNN,
    EvidentialFusion,
    EvidentialLogistic,
    EvidentialNetwork,
    GeneralizedBayes,
    SoftLabelMixture,
)
from evcore.belief.labels import with_doubt

N_ROWS = 45
# Each with the error that its optimiser's stopping rule leaves.
WITHOUT_DRAWS = {
    "eknn, given": (EKNN(5, 0.95, "heuristic"), 1e-9),
    "eknn, learnt": (EKNN(5, 0.95, "learn"), 1e-6),
    "eknn, tuned": (EKNN(), 0.02),
    "contextual": (ContextualEKNN(), 1e-6),
    "logistic": (EvidentialLogistic(ridge=0), 1e-4),
    "mixture": (SoftLabelMixture(), 1e-6),
    "bayes": (GeneralizedBayes(), 1e-9),
}
# These draw starts or folds by position. The network is stopped early: a long descent magnifies rounding.
WITH_DRAWS = {
    "network": (EvidentialNetwork(3, max_iter=10), 1e-6),
    "fusion": (EvidentialFusion([EKNN(5, 0.95, "heuristic"), GeneralizedBayes(0.001)]), 1e-9),
}
MODELS = WITHOUT_DRAWS | WITH_DRAWS
a_few = settings(max_examples=8, phases=[Phase.generate])  # Shrinking a table of fits takes minutes.


@st.composite
def tables(draw, gap=1.0, ties=True):
    """Three groups, with hard or doubtful labels; rounding makes ties and crowds of copies."""
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    codes = np.arange(N_ROWS) % 3
    rows = rng.normal(size=(N_ROWS, 3)) + gap * np.eye(3)[codes]
    step = draw(st.sampled_from([1e-9, 1.0, 2.5])) if ties else 1e-9
    doubt = draw(st.sampled_from([0, 0.6])) * rng.random(N_ROWS)
    return step * np.round(rows / step), with_doubt(codes, doubt, range(3))


def readings(model, rows, labels, cases):
    interval = clone(model).fit(rows, labels).predict_interval(cases)
    return np.column_stack([interval.belief, interval.plausibility, interval.conflict])


@pytest.mark.parametrize("name", WITHOUT_DRAWS)
@a_few
@given(tables(), st.permutations(range(N_ROWS)))
def test_row_order_does_not_matter(name, table, order):
    model, tolerance = MODELS[name]
    rows, labels = table
    shuffled = readings(model, rows[order], labels[order], rows)
    np.testing.assert_allclose(shuffled, readings(model, rows, labels, rows), atol=tolerance)


@pytest.mark.parametrize("name", WITH_DRAWS)
@a_few
@given(tables(gap=8, ties=False), st.permutations(range(N_ROWS)))
def test_row_order_acts_as_a_seed_and_leaves_clear_decisions_alone(name, table, order):
    model = MODELS[name][0]
    rows, labels = table
    shuffled = clone(model).fit(rows[order], labels[order]).predict(rows)
    np.testing.assert_array_equal(shuffled, clone(model).fit(rows, labels).predict(rows))


@pytest.mark.parametrize("name", MODELS)
@a_few
@given(st.data(), st.permutations(range(3)), st.floats(-100, 100), st.floats(-5, 5))
def test_column_order_and_units_do_not_matter(name, data, order, log_unit, origin):
    model, tolerance = MODELS[name]
    # Rounding decides between k-means centres at equal distances, as another seed would.
    rows, labels = data.draw(tables(ties=name != "network"))
    if name == "eknn, tuned":
        log_unit = round(log_unit)  # γ is rounded to two digits.
    changed = (rows[:, order] - origin) * 10**log_unit
    expected = readings(model, rows, labels, rows)
    np.testing.assert_allclose(readings(model, changed, labels, changed), expected, atol=tolerance)
