"""By default, sets do not sacrifice a rare class."""

import numpy as np
import pandas as pd
import pytest

from evcore import EKNN, EvidentialAdditive, evaluate, prepare
from evcore.belief.decisions import undominated
from evcore.classify._conformal import CalibrationScores, covering_sets
from evcore.classify._exponents import lags_of

MAKERS = [EKNN, EvidentialAdditive]


def patients(n_rows, seed, share_ill=0.15):
    rng = np.random.default_rng(seed)
    is_ill = rng.random(n_rows) < share_ill
    return rng.normal(size=(n_rows, 2)) + is_ill[:, None], np.where(is_ill, "ill", "well")


NEW, TRUTH = patients(4000, 1)


def by_dominance(model, X):
    interval = model.predict_interval(X)
    return undominated(interval.belief, interval.plausibility)


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("n_rows", [1000, 5000])
def test_a_rare_class_is_kept_where_dominance_would_mostly_rule_it_out(make, n_rows):
    model = make().fit(*patients(n_rows, 0))
    sets = model.predict_set(NEW)
    published = model.predict_set(NEW, coverage=None)
    assert published[TRUTH == "ill", 0].mean() < 0.7
    assert sets[TRUTH == "ill", 0].mean() == pytest.approx(0.9, abs=0.05)
    assert sets[TRUTH == "well", 1].mean() > 0.9
    assert np.array_equal(published, by_dominance(model, NEW))
    assert (sets >= published).all()
    assert (model.predict_set(NEW, coverage=0.99) >= sets).all()


@pytest.mark.parametrize("make", MAKERS)
def test_classes_of_about_one_size_keep_interval_dominance(make):
    model = make().fit(*patients(400, 0, share_ill=0.5))
    assert np.array_equal(model.predict_set(NEW), by_dominance(model, NEW))


def test_a_blackboard_example_keeps_interval_dominance():
    model = EKNN(2, 0.9, 1.0).fit([[0], [1], [2], [3], [8], [9]], list("aaaabb"))
    assert model.predict_set([[1], [8]]).tolist() == [[True, False], [False, True]]


@pytest.mark.parametrize("n_rows", [60, 600])
def test_the_greatest_lags_give_the_same_sets(n_rows):
    model = EvidentialAdditive().fit(*patients(n_rows, 0))
    is_near = lags_of(np.log(model.predict_proba(NEW))) <= model.greatest_lags
    assert np.array_equal(model.predict_set(NEW), is_near | by_dominance(model, NEW))


@pytest.mark.parametrize("make", MAKERS)
def test_a_second_fit_forgets_the_first(make):
    model = make().fit(*patients(200, 2))
    model.predict_set(NEW)
    again = model.fit(*patients(300, 3)).predict_set(NEW)
    assert np.array_equal(again, make().fit(*patients(300, 3)).predict_set(NEW))


def test_eknn_judges_each_row_as_a_model_without_it_would():
    X, y = patients(150, 4, share_ill=0.25)
    logs = [
        np.log(EKNN(7, 0.8, 1.0).fit(np.delete(X, i, 0), np.delete(y, i)).predict_proba(X[[i]])[0])
        for i in range(len(X))
    ]
    scores = CalibrationScores(lags_of(np.array(logs)), 1.0 * (y[:, None] == ["ill", "well"]))
    model = EKNN(7, 0.8, 1.0).fit(X, y)
    covering = covering_sets(scores.p_values(lags_of(np.log(model.predict_proba(NEW)))), 0.9, True)
    assert np.array_equal(model.predict_set(NEW), covering | by_dominance(model, NEW))


@pytest.mark.filterwarnings("ignore::evcore.FitWarning")
def test_evaluate_scores_the_sets_that_predict_set_gives():
    X, y = patients(300, 5)
    data = prepare(pd.DataFrame(X, columns=["a", "b"]).assign(outcome=y), target="outcome")
    other = pd.DataFrame(NEW, columns=["a", "b"]).assign(outcome=TRUTH)
    sets = EKNN().fit(data.X_train, data.y_train).predict_set(data.new_cases(other).X)
    found = evaluate(EKNN(), data, on=other).figures["value"]
    assert found["answered"] == pytest.approx((sets.sum(axis=1) == 1).mean())
    assert (
        found["answered"] < evaluate(EKNN(), data, on=other, decide="dominance").figures["value"]["answered"]
    )
