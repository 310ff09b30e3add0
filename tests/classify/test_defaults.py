"""What a bare constructor promises: no certainty on noise, ignorance far out, and features that count."""

from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import evcore
from evcore import EKNN, CalibratedFusion, InputError, combine
from evcore.classify._feature_weights import _cost
from tests.classify.test_every_classifier import NAMES
from tests.support import assert_gradient, assert_same, petals


def crossed(n_rows, seed):
    """The class is in the signs of the first two features together. Eight more are noise."""
    X = np.random.default_rng(seed).normal(size=(n_rows, 10))
    return X, X[:, 0] * X[:, 1] > 0


X, Y = crossed(300, 0)
NEW, TRUTH = crossed(1000, 1)


@pytest.fixture(scope="module")
def weighted():
    return EKNN().fit(X, Y)


@pytest.mark.parametrize("name", NAMES)
def test_no_classifier_is_sure_on_noise(name):
    rng = np.random.default_rng(1)
    noise = rng.normal(size=(380, 50))
    model = getattr(evcore, name)().fit(noise[:80], rng.integers(2, size=80))
    assert (model.predict_interval(noise[80:]).belief.max(axis=1) >= 0.95).mean() < 0.1
    assert (getattr(model, "feature_weights_", 1) == np.ones(50)).all()


@pytest.mark.parametrize("name", NAMES)
def test_a_petal_unlike_any_is_met_with_ignorance(name):
    model = getattr(evcore, name)().fit(*petals())
    strange, setosa = model.predict_interval([[1.5, 1.8], [1.5, 0.25]]).ignorance
    assert strange > 0.9 and setosa < 0.1


@pytest.mark.parametrize("name", ["EvidentialLogistic", "SoftLabelMixture", "GeneralizedBayes"])
def test_fading_changes_nothing_at_the_rows_and_keeps_every_class_far_out(name):
    rows, classes = petals()
    faded, published = (getattr(evcore, name)(fade=fade).fit(rows, classes) for fade in (True, False))
    assert_same(faded.predict_mass(rows), published.predict_mass(rows))
    far = [[30, 12]]
    assert (faded.predict_set(far).sum(), published.predict_set(far).sum()) == (3, 1)
    edge = [[7.4, 2.6]]
    assert faded.predict_interval(edge).ignorance > published.predict_interval(edge).ignorance
    assert_same(combine(list(faded.explain(edge).masses)), faded.predict_mass(edge))


def test_a_rare_class_of_a_large_table_stays_familiar():
    rows = np.random.default_rng(0).normal(size=(20_000, 2))
    rows[:8] += [1.5, 6]
    model = evcore.EvidentialLogistic(ridge=1).fit(rows, np.arange(20_000) < 8)
    assert (model.weight_factors(rows[:8]) == 1).all()
    assert model.weight_factors(rows).mean() > 0.98


@pytest.mark.parametrize("seed", range(10))
def test_an_empty_corner_shows_ignorance_and_an_overlap_conflict(seed):
    rng = np.random.default_rng(seed)
    codes = np.arange(90) % 3
    rows = np.array([[2, 2], [3.5, 2], [2, 8]])[codes] + 0.7 * rng.normal(size=(90, 2))
    found = EKNN().fit(rows, codes).predict_interval([[8, 8], [2.75, 1.5], [2.75, 2], [2.75, 2.5]])
    assert found.ignorance[0] > 0.99 and found.conflict[0] < 0.01
    assert (found.conflict[1:] > found.ignorance[1:]).any()


@pytest.mark.parametrize("n_features", [2, 10])
def test_three_nearest_row_distances_out_most_is_ignorance(n_features):
    model = EKNN().fit(X[:, :n_features], Y)
    rows, cases = (each[:, :n_features] * model.feature_weights_ for each in (X, 3 * NEW))
    usual = np.quantile(np.sort(cdist(rows, rows))[:, 1], 0.95)
    is_far = cdist(cases, rows).min(axis=1) > 3 * usual
    assert is_far.sum() > 100
    assert model.predict_interval(3 * NEW[is_far, :n_features]).ignorance.min() > 0.8


def test_the_features_that_count_are_found(weighted):
    assert weighted.feature_weights_[:2].min() > 3 * weighted.feature_weights_[2:].max()
    assert weighted.score(NEW, TRUTH) > EKNN(feature_weights=None).fit(X, Y).score(NEW, TRUTH) + 0.1
    confidence = weighted.predict_proba(NEW).max(axis=1).mean()
    assert confidence == pytest.approx(weighted.score(NEW, TRUTH), abs=0.04)


def test_a_feature_in_large_units_does_not_drown_the_others():
    units = np.append(np.ones(9), 1000)
    assert EKNN().fit(X * units, Y).score(NEW * units, TRUTH) > 0.85


def test_weights_multiply_the_features(weighted):
    weights = weighted.feature_weights_
    settings = weighted.n_neighbors_, weighted.alpha_, weighted.gamma_
    by_hand = EKNN(*settings).fit(X * weights, Y).predict_mass(NEW[:1] * weights)
    assert_same(weighted.predict_mass(NEW[:1]), by_hand)
    assert_same(EKNN(*settings, feature_weights=weights).fit(X, Y).predict_mass(NEW[:1]), by_hand)
    assert_same(combine(list(weighted.explain(NEW[:1]).masses)), by_hand)


def test_giving_one_setting_leaves_the_others(weighted):
    for given in ({"n_neighbors": 4}, {"alpha": 0.3}, {"gamma": 2.0, "feature_weights": "learn"}):
        model = EKNN(**given).fit(X, Y)
        for name in {"n_neighbors", "alpha", "gamma", "feature_weights"} - set(given) | {"feature_weights"}:
            np.testing.assert_array_equal(getattr(model, f"{name}_"), getattr(weighted, f"{name}_"))


def test_two_features_or_a_given_gamma_keep_the_plain_distance():
    assert (EKNN().fit(X[:, 1:3], X[:, 1] > 0).feature_weights_ == 1).all()
    assert (EKNN(gamma=1.0).fit(X, Y).feature_weights_ == 1).all()


def test_a_calibrated_eknn_learns_its_weights_again_in_each_fold(weighted):
    assert weighted._tuned_parameters() == {}
    model = CalibratedFusion([EKNN()]).fit(X[:150], Y[:150])
    assert model.predict_set(NEW)[np.arange(1000), TRUTH.astype(int)].mean() > 0.92


@pytest.mark.parametrize("weights", [[1, 2], np.zeros(10), [-1] * 10, "all", [np.nan] * 10, [["a"]], 2])
def test_unusable_weights_are_refused(weights):
    with pytest.raises(InputError, match="feature_weights"):
        EKNN(feature_weights=weights).fit(X, Y)


def test_the_gradient_of_the_weights_cost():
    rng = np.random.default_rng(0)
    groups = np.arange(30) // 2
    assert_gradient(partial(_cost, X[:30], rng.random((30, 30)), groups[:, None] == groups), rng.random(10))


def test_generalised_bayes_keeps_its_evidence_where_classes_overlap():
    rng = np.random.default_rng(0)
    kinds = np.arange(1200) % 2
    rows = rng.standard_t(4, size=(1200, 20)) + 0.2 * kinds[:, None]
    model = evcore.GeneralizedBayes().fit(rows[:600], kinds[:600])
    assert (model.predict_interval(rows[600:]).ignorance > 0.999).mean() < 0.25


@pytest.mark.parametrize("n_features", [40, 400])
def test_generalised_bayes_does_not_take_ordinary_rows_for_a_new_kind(n_features):
    rng = np.random.default_rng(0)
    kinds = np.arange(260) % 2
    rows = rng.normal(size=(260, n_features)) + np.outer(kinds, rng.normal(size=n_features))
    model = evcore.GeneralizedBayes().fit(rows[:60], kinds[:60])
    # A true χ² gives 0.5. The median of 60 rows knows that to within 0.2, at three standard errors.
    assert np.median(model.predict_conflict(rows[60:])) < 0.7
    assert model.predict_conflict(rows[60:] + 2).min() > 0.99
    assert model.score(rows[60:], kinds[60:]) > 0.95
