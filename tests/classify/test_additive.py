import numpy as np
import pytest
from scipy.special import softmax

from evcore import EvidentialAdditive, EvidentialLogistic, InputError, Masses, combine
from tests.support import assert_same


def table(n_classes, n_rows=300):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=n_rows)
    codes = np.where(rng.random(n_rows) < 0.5, y, rng.integers(4, size=n_rows))
    return np.column_stack([rng.normal(y), rng.normal(0, 1 + y), codes]), y


@pytest.mark.parametrize("n_classes", [2, 3])
def test_on_two_valued_features_it_is_the_lectures_logistic_regression(n_classes):
    X, y = table(n_classes)
    flags = (X > 0.5).astype(float)
    ours = EvidentialAdditive([[0, 1]] * 3, ridge=1e-6).fit(flags, y)
    assert_same(
        ours.predict_mass(flags),
        EvidentialLogistic(ridge=0, fade=False).fit(flags, y).predict_mass(flags),
        1e-3,
    )


def test_each_weight_is_a_simple_mass_function_and_a_gap_or_a_new_code_has_none():
    X, y = table(3)
    X[::7, 0] = np.nan
    model = EvidentialAdditive(categorical=[2], gaps="unknown", fade=False).fit(X, y)
    cases = np.array([[0.3, 2.5, 1], [np.nan, 2.5, 1], [0.3, 2.5, 1.5], [np.nan] * 3])
    whole, gapped, strange, blank = weights = model.weights_of_evidence(cases)
    among_two = whole + model.base_ * (1 / 2 - 1 / 3)
    np.testing.assert_allclose(gapped, among_two * [[0], [1], [1]])
    np.testing.assert_allclose(strange, among_two * [[1], [1], [0]])
    assert not blank.any() and model.predict_interval(cases).ignorance[3] == pytest.approx(1)
    np.testing.assert_allclose(model.predict_proba(cases), softmax(weights.sum(axis=1), axis=1))

    frame = (0, 1, 2)
    pieces = [
        {(k,) if weight > 0 else tuple({*frame} - {k}): 1 - np.exp(-abs(weight)), frame: np.exp(-abs(weight))}
        for (_, k), weight in np.ndenumerate(whole)
    ]
    assert_same(model.predict_mass(cases[:1]), combine([Masses.from_dict(each, frame) for each in pieces]))


def test_empty_fields_do_not_make_a_rare_class_likely():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(2000, 20)).astype(float)
    y = rng.random(2000) < np.where(X[:, 0], 0.2, 0.1)
    model = EvidentialAdditive(gaps="unknown", fade=False).fit(X, y)
    risk = model.predict_proba([[1, *[np.nan] * 19]])[0, 1]
    assert risk == pytest.approx(y[X[:, 0] == 1].mean(), abs=0.03)


def test_it_learns_a_bend_and_is_unsure_on_noise():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 20))
    y = np.abs(X[:, 0]) > 0.7
    assert EvidentialAdditive().fit(X[:300, :2], y[:300]).score(X[300:, :2], y[300:]) > 0.9
    on_noise = EvidentialAdditive().fit(X[:100, 1:], y[:100]).predict_interval(X[100:, 1:])
    assert on_noise.belief.max() < 0.8


@pytest.mark.parametrize("knots", [[[0, 1]], [[0, 1], [1, 0], [0, 1]], [[], [0], [0]]])
def test_unusable_knots_are_refused(knots):
    with pytest.raises(InputError):
        EvidentialAdditive(knots).fit(*table(2))
