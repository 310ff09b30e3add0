"""CalibratedFusion, and the settings that methods choose for themselves."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.dummy import DummyClassifier
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC, LinearSVC

from evcore import EKNN, CalibratedFusion, EvidentialLogistic, InputError, combine, progress
from evcore.belief.labels import doubtful_expert, with_doubt
from evcore.classify._conformal import CalibrationScores, covering_sets
from evcore.classify._eknn_tuning import _LeaveOneOut
from evcore.classify._neighbor_index import NeighborIndex
from tests.support import assert_gradient, assert_same, petals, random_labels


def overlapping(n_rows, seed, shares=(1 / 3, 1 / 3, 1 / 3)):
    rng = np.random.default_rng(seed)
    codes = rng.choice(3, n_rows, p=shares)
    return rng.normal(size=(n_rows, 3)) + 1.5 * np.eye(3)[codes], codes


X, Y = overlapping(600, 0)
NEW, TRUTH = overlapping(4000, 1)


@pytest.fixture(scope="module")
def model():
    return CalibratedFusion().fit(X, Y)


def gap(probabilities, truth):
    return probabilities.max(axis=1).mean() - (probabilities.argmax(axis=1) == truth).mean()


def test_it_comes_close_to_the_true_probabilities(model):
    best = log_loss(TRUTH, softmax(1.5 * NEW, axis=1))
    assert log_loss(TRUTH, model.predict_proba(NEW)) < best + 0.03
    assert abs(gap(model.predict_proba(NEW), TRUTH)) < 0.04


def test_a_lone_member_that_hears_each_feature_five_times_is_calibrated():
    repeated, new = np.tile(X, 5), np.tile(NEW, 5)
    alone = CalibratedFusion([GaussianNB()]).fit(repeated, Y)
    assert alone.exponents_[0] < 0.5
    assert gap(alone.estimators_[0].predict_proba(new), TRUTH) > 0.15
    assert abs(gap(alone.predict_proba(new), TRUTH)) < 0.04


def test_the_contour_is_the_product_of_the_members_powers():
    pair = CalibratedFusion([EKNN(30, 0.2, 0.1), EvidentialLogistic(ridge=0)]).fit(X, Y)
    cases = X[:20] / 2
    powers = [
        each.predict_proba(cases) ** tau for each, tau in zip(pair.estimators_, pair.exponents_, strict=True)
    ]
    product = np.prod(powers, axis=0)
    np.testing.assert_allclose(pair.predict_proba(cases), product / product.sum(axis=1)[:, None], atol=1e-9)


def test_a_member_that_knows_nothing_counts_for_nothing():
    guess = DummyClassifier(strategy="stratified", random_state=0)
    useful, useless = CalibratedFusion([GaussianNB(), guess]).fit(X, Y).exponents_
    assert useful > 0.8 and useless < 0.02


def test_a_member_needs_no_probabilities():
    assert CalibratedFusion([LinearSVC()]).fit(X, Y).score(NEW, TRUTH) > 0.72


def test_labels_that_mean_nothing_leave_it_in_doubt():
    unrelated = CalibratedFusion().fit(X, np.random.default_rng(2).permutation(Y))
    assert unrelated.predict_proba(NEW).max(axis=1).mean() < 0.4
    assert unrelated.predict_set(NEW).sum(axis=1).mean() > 2.7


def test_doubt_in_the_labels_is_used():
    given, doubt = doubtful_expert(Y, 3, 0.4, np.random.default_rng(3))
    soft = CalibratedFusion().fit(X, with_doubt(given, doubt, range(3)))
    hard = CalibratedFusion().fit(X, given)
    assert log_loss(TRUTH, soft.predict_proba(NEW)) < log_loss(TRUTH, hard.predict_proba(NEW)) - 0.05


def test_far_from_the_data_it_is_ignorant_and_rules_nothing_out(model):
    far = np.array([[30, 0, 0], [0, -30, 0], [1e100, 0, 0]])
    assert (model.predict_interval(far).ignorance > 0.999).all()
    assert model.predict_set(far, coverage=0.5).all()
    assert model.predict_interval([[3, 0, 0]]).ignorance[0] < 0.05


def test_sets_hold_the_truth_as_often_as_asked_and_grow_with_it(model):
    smaller = np.zeros((len(NEW), 3), dtype=bool)
    for coverage in (0.85, 0.9, 0.95, 0.99):
        sets = model.predict_set(NEW, coverage=coverage)
        three_errors = 3 * np.sqrt(coverage * (1 - coverage) * (1 / len(X) + 1 / len(NEW)))
        assert sets[np.arange(len(NEW)), TRUTH].mean() == pytest.approx(coverage, abs=three_errors)
        assert (sets >= smaller).all() and sets[np.arange(len(NEW)), model.predict(NEW)].all()
        smaller = sets


def test_a_rare_class_is_covered_unless_that_is_waived():
    shares = (0.6, 0.33, 0.07)
    model = CalibratedFusion([GaussianNB()]).fit(*overlapping(2000, 4, shares))
    new, truth = overlapping(6000, 5, shares)
    rare = new[truth == 2]
    assert model.predict_set(rare, 0.9)[:, 2].mean() > 0.83
    assert model.predict_set(rare, 0.9, by_class=False)[:, 2].mean() < 0.75


def test_an_easy_small_class_is_helped_by_a_hard_one_and_does_it_no_harm():
    codes = np.repeat([0, 1, 2], [100, 15, 15])
    lags = np.where(codes == 0, 0, np.arange(130) - 100)[:, None] * np.eye(3)[codes]
    found = CalibrationScores(lags, np.eye(3)[codes]).p_values(np.array([[0, 20, 20], [0, 30, 30]]))
    np.testing.assert_allclose(found[:, 1:, 1], [[11 / 31, 11 / 16], [1 / 31] * 2])


def test_a_lone_small_class_is_kept_as_far_as_its_worst_row_and_no_further():
    codes = np.repeat([0, 1], [500, 10])
    lags = np.where(codes == 0, 0, np.arange(510) - 500)[:, None] * np.eye(2)[codes]
    p_values = CalibrationScores(lags, np.eye(2)[codes]).p_values(np.array([[0, 9], [0, 9.5]]))
    assert covering_sets(p_values, 0.95, by_class=True)[:, 1].tolist() == [True, False]


def test_p_values_count_the_rows_that_lagged_as_far():
    rng = np.random.default_rng(0)
    lags, cases, codes = rng.integers(4, size=(60, 3)), rng.integers(5, size=(6, 3)), np.arange(60) % 3
    found = CalibrationScores(lags, np.eye(3)[codes]).p_values(cases)
    own = lags[np.arange(60), codes]
    for (i, k), lag in np.ndenumerate(cases):
        assert found[i, k].tolist() == [(sum(own >= lag) + 1) / 61, (sum(own[codes == k] >= lag) + 1) / 21]


@pytest.mark.parametrize("coverage", [0, 1.5, "most"])
def test_an_impossible_coverage_is_refused(model, coverage):
    with pytest.raises(InputError, match="coverage"):
        model.predict_set(NEW[:1], coverage)


def test_a_case_is_explained_by_member_and_then_by_neighbour_or_feature(model):
    case = NEW[:1]
    by_member = model.explain(case)
    assert len(by_member.masses) == len(model.names_) == 4
    assert_same(combine(list(by_member.masses)), model.predict_mass(case))
    assert model.explain(case, member="learnt-metric neighbours").kind == "neighbour"
    assert len(model.explain(case, member="logistic regression").masses) == 3
    with pytest.raises(InputError, match="pools no evidence"):
        model.explain(case, member="random forest")


def test_the_fit_reports_each_member():
    steps = set()
    with progress(lambda step, share: steps.add(step)):
        names = CalibratedFusion().fit(X[:60], Y[:60]).names_
    assert all(any(name in step for step in steps) for name in names)


def slow_leave_one_out(rows, labels, k, alpha, gamma):
    losses = []
    for i in range(len(rows)):
        others = np.arange(len(rows)) != i
        model = EKNN(k, alpha, gamma).fit(rows[others], labels[others])
        losses.append(-np.log(model.predict_proba(rows[[i]])[0] @ labels[[i]].contour()[0]))
    return np.mean(losses)


@pytest.mark.parametrize("step", [1e-9, 1.0], ids=["distinct", "tied"])
def test_the_tuning_cost_is_that_of_leaving_each_row_out(step):
    rows = step * np.round(X[:40] / step)
    for labels in (with_doubt(Y[:40], 0.0, range(3)), random_labels(40, range(3)))[: 1 if step == 1 else 2]:
        witnesses = NeighborIndex(rows, labels, 10)
        neighbors = witnesses.near_training_rows(np.arange(40)).first(4)
        cost = _LeaveOneOut(neighbors, witnesses.labels.contour(), labels.contour())
        point = np.log([0.6, 0.3])
        assert cost(point)[0] == pytest.approx(slow_leave_one_out(rows, labels, 4, 0.6, 0.3), abs=1e-9)
        assert_gradient(cost, point)


def test_eknn_left_to_itself_is_calibrated_where_the_lectures_settings_are_not():
    tuned = EKNN().fit(X, Y).predict_proba(NEW)
    usual = EKNN(9, 0.95, "heuristic").fit(X, Y).predict_proba(NEW)
    assert abs(gap(tuned, TRUTH)) < 0.04 and gap(usual, TRUTH) > 0.15


def test_the_penalty_is_large_on_noise_and_small_on_a_clear_signal():
    noise = np.random.default_rng(0).normal(size=(150, 30))
    assert EvidentialLogistic().fit(noise, Y[:150]).ridge_ >= 200
    assert EvidentialLogistic(ridge="cv").fit(X[:150], X[:150].argmax(axis=1)).ridge_ <= 0.2


def test_a_member_without_probabilities_is_calibrated_by_its_margins():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(400, 2))
    model = CalibratedFusion([LinearSVC()]).fit(rows, rng.random(400) < 1 / (1 + np.exp(-2 * rows[:, 0])))
    shares = model.predict_proba([[-1, 0], [0.2, 0], [1, 0]])[:, 1]
    np.testing.assert_allclose(shares, 1 / (1 + np.exp([2, -0.4, -2])), atol=0.08)


def test_margins_of_pairs_are_refused():
    with pytest.raises(InputError, match="ovr"):
        CalibratedFusion([SVC(decision_function_shape="ovo")]).fit(*petals())
