import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import evcore
from evcore import InputError, combine
from evcore.belief.labels import doubtful_expert, with_doubt
from evcore.classify._members import Forest
from tests.support import assert_same, petals, random_labels

X, Y = petals()
CLASSES, CODES = np.unique(Y, return_inverse=True)
SOFT = with_doubt(*doubtful_expert(CODES, 3, 0.2, np.random.default_rng(0)), CLASSES)
NAMES = [
    "EKNN",
    "ContextualEKNN",
    "EvidentialNetwork",
    "EvidentialLogistic",
    "EvidentialAdditive",
    "SoftLabelMixture",
    "GeneralizedBayes",
    "EvidentialFusion",
    "CalibratedFusion",
]


@pytest.fixture(params=NAMES)
def model(request, store):
    return getattr(evcore, request.param)()


@pytest.fixture
def small_forest(monkeypatch):
    """For tests of the interface, which fit it a hundred times. It still grows in several steps."""

    def fit(forest, X, y, sample_weight=None, fit=Forest.fit):
        return fit(forest.set_params(n_estimators=30), X, y, sample_weight)

    monkeypatch.setattr(Forest, "fit", fit)


@pytest.mark.parametrize("name", NAMES)
def test_a_fit_is_the_same_again_when_nothing_is_remembered(name):
    first, again = (getattr(evcore, name)().fit(X[::3], Y[::3]).predict_proba(X) for _ in range(2))
    np.testing.assert_array_equal(first, again)


@pytest.mark.filterwarnings("ignore")
def test_passes_scikit_learns_checks(model, small_forest):
    results = check_estimator(model, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize(
    "labels", [Y, SOFT, random_labels(150, CLASSES)], ids=["hard", "doubtful", "general"]
)
def test_the_parts_combined_equal_the_prediction(model, labels):
    model.fit(X, labels)
    for case in ([[4.9, 1.65]], [[2.8, 0.8]], [[6, 2.2]]):
        evidence = model.explain(case)
        masses = model.predict_mass(case)
        assert_same(combine(list(evidence.masses), evidence.rule).normalize(), masses)
        contour = masses.contour()
        np.testing.assert_allclose(model.predict_proba(case), contour / contour.sum(), atol=1e-9)
        np.testing.assert_allclose(model.predict_interval(case).belief, masses.singletons(), atol=1e-9)


def test_one_row_or_one_class_at_prediction(model):
    model.fit(X, Y)
    assert model.predict([[6, 2.2]]).tolist() == ["virginica"]
    assert model.score(X[:50], Y[:50]) == 1


def test_soft_labels_pass_through_pipelines_and_folds(model, small_forest):
    pipeline = make_pipeline(StandardScaler(), model)
    name = pipeline.steps[-1][0]
    against_truth = cross_val_score(pipeline, X, Y, cv=3, params={f"{name}__soft_labels": SOFT})
    assert against_truth.mean() > 0.75
    search = GridSearchCV(
        pipeline, {"standardscaler__with_std": [True, False]}, cv=KFold(3, shuffle=True, random_state=0)
    )
    assert search.fit(X, SOFT).score(X, Y) > 0.75
    given_as_y = clone(model).fit(X, SOFT)
    given_beside = clone(model).fit(X, Y, soft_labels=SOFT)
    np.testing.assert_array_equal(given_as_y.predict_proba(X), given_beside.predict_proba(X))


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_units_do_not_matter(model, unit):
    if isinstance(model, evcore.EvidentialNetwork):
        model.set_params(n_prototypes=6)  # A descent with thirty magnifies rounding.
    expected = clone(model).fit(X, Y).predict_interval(X)
    np.testing.assert_allclose(
        model.fit(X * unit, Y).predict_interval(X * unit).belief, expected.belief, atol=0.02
    )


@pytest.mark.parametrize(
    ("rows", "classes"),
    [
        (np.vstack([X[:100], [[9, 9]]]), [*Y[:100], "alone"]),
        (np.repeat([[0.0, 0], [1, 1]], 6, axis=0), list("aaaaaabbbbbb")),
        (X[:, :1], Y),
        (
            np.random.default_rng(0).normal(size=(12, 40)) + np.repeat([0, 3], 6)[:, None],
            list("aaaaaabbbbbb"),
        ),
    ],
    ids=["class of one", "duplicates", "one feature", "more features than rows"],
)
def test_degenerate_data_gets_a_right_answer(model, rows, classes):
    masses = model.fit(rows, classes).predict_mass(rows)
    np.testing.assert_allclose(masses.values.sum(axis=1), 1)
    assert model.score(rows, classes) > 0.9


def test_one_class_gets_a_plain_message(model):
    with pytest.raises(InputError, match="only one class, “setosa”"):
        model.fit(X[:50], Y[:50])
