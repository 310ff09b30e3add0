"""By default, sets do not sacrifice a rare class."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from evcore import (
    EKNN,
    ContextualEKNN,
    EvidentialAdditive,
    EvidentialFusion,
    EvidentialLogistic,
    EvidentialNetwork,
    GeneralizedBayes,
    InputError,
    SoftLabelMixture,
    evaluate,
    prepare,
    suggest,
)
from evcore._utils.parallel import running_with
from evcore.belief.decisions import undominated
from evcore.belief.labels import with_doubt
from evcore.classify._conformal import CalibrationScores, covering_sets
from evcore.classify._covering import has_a_rare_class
from evcore.classify._exponents import lags_of
from evcore.classify._folds import usable_folds
from evcore.evaluation.fold_model import predicted
from evcore.evaluation.folds import Design
from evcore.evaluation.held_out import hold_out

MAKERS = [
    EKNN,
    ContextualEKNN,
    EvidentialAdditive,
    EvidentialLogistic,
    EvidentialNetwork,
    SoftLabelMixture,
    EvidentialFusion,
]


def patients(n_rows, seed, share_ill=0.15):
    rng = np.random.default_rng(seed)
    is_ill = rng.random(n_rows) < share_ill
    return rng.normal(size=(n_rows, 2)) + is_ill[:, None], np.where(is_ill, "ill", "well")


NEW, TRUTH = patients(4000, 1)


def by_dominance(model, X):
    interval = model.predict_interval(X)
    return undominated(interval.belief, interval.plausibility)


@pytest.mark.parametrize(
    ("make", "n_rows"),
    [
        *((make, 1000) for make in MAKERS),
        (EKNN, 5000),
        (EvidentialAdditive, 5000),
        (EvidentialLogistic, 5000),
    ],
)
def test_a_rare_class_is_kept_where_dominance_would_mostly_rule_it_out(make, n_rows):
    # Where a network's training ends moves its coverage by four points, so it is judged over several tables.
    n_tables = 8 if make is EvidentialNetwork else 1
    models = [make().fit(*patients(n_rows, seed)) for seed in range(n_tables)]
    kept = [model.predict_set(NEW)[TRUTH == "ill", 0].mean() for model in models]
    assert np.mean(kept) == pytest.approx(0.9, abs=0.05)
    model = models[0]
    sets = model.predict_set(NEW)
    published = model.predict_set(NEW, coverage=None)
    assert published[TRUTH == "ill", 0].mean() < 0.7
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


@pytest.mark.parametrize("make", [EKNN, EvidentialAdditive, EvidentialLogistic])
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


def test_a_model_that_refits_judges_each_row_by_a_fit_without_its_subject():
    X, y = patients(120, 4, share_ill=0.25)
    X, y, subjects = np.repeat(X, 2, axis=0), np.repeat(y, 2), np.repeat(np.arange(120), 2)
    support = 1.0 * (y[:, None] == ["ill", "well"])
    logs = np.zeros(support.shape)
    for test in usable_folds(support, groups=subjects, n_folds=3):
        without = GeneralizedBayes(0.01).fit(X[~test], y[~test], groups=subjects[~test])
        logs[test] = np.log(without.predict_proba(X[test]))
    model = GeneralizedBayes(0.01).fit(X, y, groups=subjects)
    p_values = CalibrationScores(lags_of(logs), support).p_values(lags_of(np.log(model.predict_proba(NEW))))
    X[:] = 0  # The model has its own copy.
    assert np.array_equal(
        model.predict_set(NEW), covering_sets(p_values, 0.9, True) | by_dominance(model, NEW)
    )


def test_a_network_with_a_prototype_for_each_row_is_still_calibrated():
    model = EvidentialNetwork(60, max_iter=10).fit(*patients(60, 0, share_ill=0.3))
    assert (model.predict_set(NEW).sum(axis=1) == 1).any()


def test_a_ready_made_model_keeps_interval_dominance():
    X, y = patients(200, 0)
    regression = LogisticRegression().fit(X, y)
    for model in (
        EvidentialLogistic.from_fitted(regression, X),
        EvidentialLogistic(FrozenEstimator(regression)).fit(X, y),
    ):
        assert np.array_equal(model.predict_set(NEW), by_dominance(model, NEW))
        with pytest.raises(InputError, match="ready-made"):
            model.predict_set(NEW, coverage=0.9)


def test_so_does_a_fusion_with_a_ready_made_member():
    X, y = patients(200, 0)
    assert EvidentialFusion([FrozenEstimator(LogisticRegression().fit(X, y))]).fit(X, y).coverage_ is None


def test_sets_are_calibrated_once_though_the_work_runs_in_another_process():
    trips = []

    def elsewhere(work):
        trips.append(work.func.__name__)
        return pickle.loads(pickle.dumps(work))()

    model = EvidentialLogistic().fit(*patients(200, 0))
    with running_with(elsewhere):
        assert all(predicted(model, NEW[:5], False).p_values is not None for _ in range(2))
    assert trips == ["_calibrated", "prediction", "prediction"]


@pytest.mark.filterwarnings("ignore::evcore.FitWarning")
@pytest.mark.parametrize("make", [EKNN, EvidentialLogistic])
def test_evaluate_scores_the_sets_that_predict_set_gives(make):
    data = table_of(*patients(300, 5))
    other = pd.DataFrame(NEW, columns=["a", "b"]).assign(outcome=TRUTH)
    sets = make().fit(data.X_train, data.y_train).predict_set(data.new_cases(other).X)
    found = evaluate(make(), data, on=other).figures["value"]
    assert found["answered"] == pytest.approx((sets.sum(axis=1) == 1).mean())
    assert (
        found["answered"] < evaluate(make(), data, on=other, decide="dominance").figures["value"]["answered"]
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
