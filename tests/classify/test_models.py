from functools import partial

import numpy as np
import pytest
from scipy.stats import chi2
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler
from sklearn.svm import LinearSVC

from evcore import (
    EKNN,
    EvidentialFusion,
    EvidentialLogistic,
    EvidentialNetwork,
    GeneralizedBayes,
    InputError,
    SoftLabelMixture,
    TooLargeError,
)
from evcore.belief.labels import doubtful_expert, with_doubt
from evcore.classify import network
from evcore.classify._ridge import penalised_regression
from tests.support import assert_gradient, columns, dataset, petals, random_labels, reference

X, Y = petals()
CLASSES, CODES = np.unique(Y, return_inverse=True)


def test_network_output_agrees_with_the_reference():
    case = reference("enn")
    model = EvidentialNetwork(6, 0, fade=False).fit(X, Y)
    assert 1 - model.score(X, Y) <= 0.04
    for name in ("prototypes", "alpha", "gamma", "memberships"):
        setattr(model, f"{name}_", np.array(case[name]))
    masses = columns(model.predict_mass(case["points"]), [[0], [1], [2], [0, 1, 2]])
    np.testing.assert_allclose(masses, case["masses"], atol=1e-9)


def test_network_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    cost = partial(
        network._cost, X - X.mean(axis=0), random_labels(150, CLASSES).contour(), rng.random(150), 2.0
    )
    assert_gradient(cost, rng.normal(size=4 * 7))


def test_the_penalty_silences_prototypes_and_can_be_cross_validated():
    free, penalised = (EvidentialNetwork(9, penalty).fit(X, Y) for penalty in (0.0, 3.0))
    assert penalised.alpha_.sum() < 0.6 * free.alpha_.sum()
    chosen = EvidentialNetwork(6, "cv").fit(X, Y)
    assert chosen.penalty_ in network.PENALTY_CANDIDATES
    assert chosen.score(X, Y) > 0.94


@pytest.mark.parametrize("name", ["heart", "iris"])
def test_logistic_masses_agree_with_the_reference(name):
    case = reference("logistic")[name]
    model = EvidentialLogistic.from_coefficients(case["coef"], case["intercept"], case["feature_means"])
    np.testing.assert_allclose(model.alpha_, np.atleast_2d(case["alpha"]), atol=1e-8)
    np.testing.assert_allclose(
        columns(model.predict_mass(case["points"]), case["focal_sets"]), case["masses"], atol=1e-8
    )
    np.testing.assert_allclose(model.predict_conflict(case["points"]), case["conflict"], atol=1e-8)


@pytest.mark.parametrize("estimator", [None, penalised_regression(0, solver="newton-cholesky", tol=1e-10)])
def test_fitted_heart_coefficients_agree_with_the_reference(estimator):
    case = reference("logistic")["heart"]
    heart = dataset("heart")
    model = EvidentialLogistic(estimator, None if estimator else 0).fit(heart[["age", "ldl"]], heart["chd"])
    np.testing.assert_allclose(
        [*model.coef_[0], *model.intercept_], [*case["coef"], case["intercept"]], atol=1e-4
    )


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        make_pipeline(SplineTransformer(), LogisticRegression()),
        make_pipeline(Nystroem(n_components=20, random_state=0), LogisticRegression()),
        make_pipeline(
            StandardScaler(),
            MLPClassifier((8, 5), "tanh", solver="lbfgs", alpha=1, max_iter=2000, random_state=0),
        ),
    ],
    ids=["linear", "splines", "kernel", "perceptron"],
)
def test_normalised_plausibility_is_the_wrapped_models_probability(estimator, n_classes):
    rows = X[-50 * n_classes :]
    classes = Y[-50 * n_classes :]
    fitted = estimator.fit(rows, classes)
    for model in (
        EvidentialLogistic.from_fitted(fitted, rows),
        EvidentialLogistic(estimator, fade=False).fit(rows, classes),
    ):
        contour = model.predict_mass(X).contour()
        np.testing.assert_allclose(
            contour / contour.sum(axis=1, keepdims=True), fitted.predict_proba(X), atol=1e-9
        )


def test_a_model_without_a_softmax_is_refused():
    with pytest.raises(InputError, match="not a softmax"):
        EvidentialLogistic(SGDClassifier("log_loss", random_state=0)).fit(X, Y)


@pytest.mark.parametrize("size", [1, 1e6])
def test_500_classes_and_huge_weights_stay_finite(size):
    rng = np.random.default_rng(0)
    model = EvidentialLogistic.from_coefficients(size * rng.normal(size=(500, 4)), np.zeros(500), np.zeros(4))
    interval = model.predict_interval(cases := rng.normal(size=(20, 4)))
    assert all(((part >= 0) & (part <= 1)).all() for part in vars(interval).values())
    shares = interval.plausibility / interval.plausibility.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(shares, model.predict_proba(cases), atol=1e-6)
    assert model.predict_set(cases).any(axis=1).all()
    with pytest.raises(TooLargeError):
        model.predict_mass(cases)


def test_mixture_with_certain_labels_is_discriminant_analysis():
    model = SoftLabelMixture("tied", reg_covar=0).fit(X, Y)
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(X, Y).predict_proba(X)
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-9)
    quadratic = SoftLabelMixture(reg_covar=0).fit(X, Y)
    np.testing.assert_allclose(
        quadratic.covariances_, [np.cov(X[name == Y].T, bias=True) for name in CLASSES]
    )


def test_mixture_with_vacuous_labels_is_plain_em():
    model = SoftLabelMixture(reg_covar=0, tol=1e-14, max_iter=5000).fit(X, with_doubt(CODES, 1.0, CLASSES))
    shares = model._start(X, np.ones((150, 3)))
    groups = [X[column == 1] for column in shares.T]
    plain = GaussianMixture(
        3,
        reg_covar=0,
        tol=1e-14,
        max_iter=5000,
        weights_init=shares.mean(axis=0),
        means_init=[group.mean(axis=0) for group in groups],
        precisions_init=[np.linalg.inv(np.cov(group.T, bias=True)) for group in groups],
    ).fit(X)
    np.testing.assert_allclose(model.means_, plain.means_, atol=1e-5)
    assert model.history_[-1] == pytest.approx(plain.score(X), abs=1e-9)


def test_the_mixtures_criterion_never_falls():
    labels = with_doubt(*doubtful_expert(CODES, 3, 0.5, np.random.default_rng(0)), CLASSES)
    history = SoftLabelMixture().fit(X, labels).history_
    assert len(history) > 5
    assert (np.diff(history) >= 0).all()


def test_generalised_bayes_follows_its_formula_and_flags_novelty():
    model = GeneralizedBayes(reg_covar=0).fit(X, Y)
    case = np.array([4.9, 1.6])
    gaps = [(case - X[name == Y].mean(axis=0), np.cov(X[name == Y].T, bias=True)) for name in CLASSES]
    fit = np.array([chi2.sf(gap @ np.linalg.solve(covariance, gap), 2) for gap, covariance in gaps])
    masses = model.predict_mass([case])
    conflict = (1 - fit).prod()
    expected = np.where(masses.focal, fit, 1 - fit).prod(axis=1) / (1 - conflict)
    np.testing.assert_allclose(masses.values[0], expected, atol=1e-12)
    np.testing.assert_allclose(model.predict_conflict([case, [100, 100]]), [conflict, 1])
    assert model.predict_mass([[100, 100]]).values.sum() == pytest.approx(1)


def test_fusion_discounts_each_member_by_its_out_of_fold_error():
    useless = make_pipeline(StandardScaler(), EKNN(gamma=1e12, alpha=1e-9, n_neighbors=120))
    model = EvidentialFusion([("bayes", GaussianNB()), LinearSVC(), useless], "average").fit(X, Y)
    assert model.discount_rates_[0] == pytest.approx(0.04, abs=0.015)
    assert model.discount_rates_[2] > 0.2
    pieces = model.explain(X[:1]).masses
    assert pieces.mass(CLASSES)[:2] == pytest.approx(model.discount_rates_[:2])
