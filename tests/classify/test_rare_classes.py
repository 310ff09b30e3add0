"""By default, sets do not sacrifice a rare class."""

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

from evcore import EKNN, EvidentialAdditive, evaluate, prepare, suggest
from evcore.belief.decisions import undominated
from evcore.belief.labels import with_doubt
from evcore.classify._conformal import CalibrationScores, covering_sets
from evcore.classify._covering import has_a_rare_class
from evcore.classify._exponents import lags_of
from evcore.evaluation.folds import Design
from evcore.evaluation.held_out import hold_out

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
    data = table_of(*patients(300, 5))
    other = pd.DataFrame(NEW, columns=["a", "b"]).assign(outcome=TRUTH)
    sets = EKNN().fit(data.X_train, data.y_train).predict_set(data.new_cases(other).X)
    found = evaluate(EKNN(), data, on=other).figures["value"]
    assert found["answered"] == pytest.approx((sets.sum(axis=1) == 1).mean())
    assert (
        found["answered"] < evaluate(EKNN(), data, on=other, decide="dominance").figures["value"]["answered"]
    )


def test_learnt_feature_weights_do_not_flatter_the_calibration():
    is_ill = np.arange(1100) % 10 < 3
    kept = []
    for seed in range(30):
        X = np.random.default_rng(seed).normal(size=(1100, 60))
        X[:, :3] += 1.2 * is_ill[:, None]
        model = EKNN().fit(X[:100], is_ill[:100])
        kept.append(model.predict_set(X[100:])[is_ill[100:], 1].mean())
    # The mean has a standard error of 0.01. Calibrated under its final weights, it is 0.85.
    assert np.mean(kept) > 0.88


def table_of(X, y):
    return prepare(pd.DataFrame(X, columns=["a", "b"]).assign(outcome=y), target="outcome")


def test_every_fold_follows_the_rule_of_the_whole_table():
    X, y = patients(400, 6, share_ill=0.5)
    rows = [*np.flatnonzero(y == "well")[:101], *np.flatnonzero(y == "ill")[:67]]
    assert (
        hold_out(EKNN(9, 0.5, 1.0), Design(table_of(X[rows], y[rows]), "folds", 0, None)).prediction.p_values
        is not None
    )


def test_a_wrapped_pipeline_gives_the_same_sets():
    data = table_of(*patients(200, 7))
    wrapped = suggest(data, make_pipeline("passthrough", EKNN())).fit(data.X_train, data.y_train)
    assert np.array_equal(wrapped.predict_set(NEW), EKNN().fit(data.X_train, data.y_train).predict_set(NEW))


def test_a_subclass_keeps_its_own_sets():
    class Undecided(EKNN):
        def predict_set(self, X):
            return super().predict_set(X) | True

    found = Undecided().fit(*patients(200, 7)).prediction(NEW)
    assert found.sets.all() and found.p_values is None


def test_doubt_about_a_class_does_not_make_it_rare():
    codes = np.arange(200) % 2
    assert not has_a_rare_class(with_doubt(codes, codes / 2, ["a", "b"]))
