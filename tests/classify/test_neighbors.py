from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.preprocessing import scale

from evcore import EKNN, ContextualEKNN, InputError, Masses, TooLargeError, combine
from evcore._utils.neighbors import nearest, nearest_others
from evcore.belief.labels import doubtful_expert, from_weighted_sets, with_doubt
from evcore.classify import contextual
from evcore.classify._losses import Likelihood, SquaredError
from tests.support import (
    as_dict,
    assert_gradient,
    assert_same,
    columns,
    dataset,
    petals,
    random_labels,
    reference,
    slow_combine,
)

REFERENCE = reference("eknn")
X, Y = petals()
CLASSES, CODES = np.unique(Y, return_inverse=True)
LABELS = {
    "hard": with_doubt(CODES, 0.0, CLASSES),
    "doubtful": with_doubt(CODES, np.linspace(0, 1, 150), CLASSES),
    "general": random_labels(150, CLASSES),
}


def wine():
    table = dataset("wine")
    features = table.drop(columns="cultivar").to_numpy()
    return (features - features.mean(axis=0)) / features.std(axis=0), table["cultivar"].to_numpy(str)


def test_wine_masses_agree_with_the_reference():
    case = REFERENCE["wine_fixed"]
    rows, classes = wine()
    model = EKNN(case["n_neighbors"], case["alpha"], case["gamma"]).fit(rows[::2], classes[::2])
    masses = columns(model.predict_mass(rows[1::2]), [[0], [1], [2], [0, 1, 2]])
    np.testing.assert_allclose(masses, case["masses"], atol=1e-9)


def test_learnt_gamma_reaches_the_reference_cost():
    case = REFERENCE["wine_learnt"]
    assert EKNN(7, 0.95, "learn").fit(*wine()).cost_ == pytest.approx(case["mean_cost"], rel=0.01)


def test_vehicles_errors_agree_with_the_reference():
    case = REFERENCE["vehicles_test_error"]
    table = dataset("vehicles")
    rows = table.iloc[:, :18].to_numpy(float)
    classes = table["class"].to_numpy(str)
    train, test = (
        (rows[table["split"] == part], classes[table["split"] == part]) for part in ("train", "test")
    )
    gamma = [1 / pdist(train[0][train[1] == name]).mean() for name in np.unique(classes)]
    given, learnt = (
        [1 - EKNN(k, 0.95, setting).fit(*train).score(*test) for k in case["n_neighbors"]]
        for setting in (gamma, "learn")
    )
    np.testing.assert_allclose(given, case["gamma_heuristic"], atol=0.005)
    assert np.mean(learnt) <= np.mean(case["gamma_learnt"]) + 0.02


@pytest.mark.parametrize("n_features", [2, 20])
def test_a_search_for_exactly_k_rows_takes_the_earliest_of_tied_ones(n_features):
    rows = np.random.default_rng(0).integers(0, 3, (300, n_features)).astype(float)
    distances = cdist(rows, rows, "sqeuclidean")
    expected = np.argsort(distances, axis=1, kind="stable")[:, :7]
    assert (np.sort(nearest(rows, rows, 7)[1]) == np.sort(expected)).all()
    np.fill_diagonal(distances, np.inf)
    expected = np.argsort(distances, axis=1, kind="stable")[:, :7]
    assert (np.sort(nearest_others(rows, 7)[1]) == np.sort(expected)).all()


@pytest.mark.parametrize(("offset", "k"), [(0, 5), (1e9, 5), (0, 250)])
def test_a_wide_search_is_exact_even_where_products_lose_every_digit(offset, k):
    rows = offset + np.random.default_rng(0).normal(size=(1100, 20))
    distances = cdist(rows[:300] + 0.5, rows, "sqeuclidean")
    squared, positions = nearest(rows, rows[:300] + 0.5, k)
    assert (positions == np.argsort(distances, axis=1)[:, :k]).all()
    np.testing.assert_allclose(squared, np.sort(distances, axis=1)[:, :k], rtol=1e-14)


def test_heuristic_gamma_and_the_floor_on_the_learnt_one():
    heuristic = [1 / pdist(X[name == Y], "sqeuclidean").mean() for name in CLASSES]
    np.testing.assert_allclose(EKNN(gamma="heuristic").fit(X, Y).gamma_, heuristic)
    assert (EKNN(9, 0.95, "learn").fit(X, Y).gamma_ >= 0.0999999 * np.array(heuristic)).all()


@pytest.mark.parametrize("kind", LABELS)
def test_masses_equal_discounting_and_combining_by_hand(kind):
    labels = LABELS[kind]
    case = np.array([[4.93, 1.617]])
    model = EKNN(4, 0.9, 2.0).fit(X, labels)
    squared = cdist(case, X, "sqeuclidean")[0]
    near = np.argsort(squared, kind="stable")[:4]
    pieces = [as_dict(labels[j].discount(1 - 0.9 * np.exp(-2 * squared[j]))) for j in near]
    assert_same(model.predict_mass(case), slow_combine(pieces, "dempster", CLASSES))
    conflict = slow_combine(pieces, "conjunctive", CLASSES).get(frozenset(), 0)
    assert model.predict_conflict(case) == pytest.approx(conflict, abs=1e-12)


@pytest.mark.parametrize("kind", LABELS)
def test_gradients_match_finite_differences(kind):
    labels = LABELS[kind]
    point = np.array([0.3, -0.2, 0.8])
    model = EKNN(6, 0.95, 1.0).fit(X, labels)
    neighbors = model._own_neighbors()
    assert (neighbors.shares < 1).any()
    for loss in (SquaredError(labels, model._lattice), Likelihood(labels, np.zeros(3))):
        assert_gradient(partial(model._cost, neighbors, loss), point)
    objections = 1 - model._index.labels.contour()
    assert_gradient(partial(contextual._cost, neighbors, objections, labels.contour()), np.append(0.7, point))


def test_far_from_the_data_there_is_no_evidence():
    model = EKNN().fit(X, Y)
    assert model.predict_mass([[100, 100]]).mass(CLASSES) == 1
    assert model.predict_set([[100, 100]]).all()


def test_labels_with_too_many_intersections_are_combined_row_by_row_and_capped():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(60, 2))
    halves = rng.permuted(np.tile(np.arange(30) < 15, (60, 1)), axis=1)
    labels = from_weighted_sets(halves[:, None], np.ones((60, 1)), range(30))
    model = EKNN(8, 0.95, "learn").fit(rows, labels)
    contour = model.predict_mass(rows[:3]).contour()
    np.testing.assert_allclose(model.predict_proba(rows[:3]), contour / contour.sum(axis=1, keepdims=True))
    pieces = list(model.explain(rows[:1]).masses)
    assert model.predict_conflict(rows[:1]) == pytest.approx(combine(pieces, "conjunctive").mass(()))


def test_contextual_masses_are_capped_but_decisions_are_not():
    rows = np.arange(60.0)[:, None]
    classes = np.arange(60) // 5
    model = ContextualEKNN(3).fit(rows, classes)
    assert model.score(rows, classes) == 1
    with pytest.raises(TooLargeError, match="at most 10 classes"):
        model.predict_mass(rows)


def test_contextual_eknn_copes_with_noisy_iris():
    said, doubt = doubtful_expert(CODES, 3, 0.4, np.random.default_rng(0))
    model = ContextualEKNN(9).fit(X[::2], with_doubt(said, doubt, CLASSES)[::2])
    assert model.score(X[1::2], Y[1::2]) > 0.74


@pytest.mark.parametrize("mean_doubt", [0.3, 0.5])
def test_gamma_learnt_from_doubtful_labels_does_as_well_as_the_heuristic(mean_doubt):
    gaps = []
    for name, target in [("fourclass", "class"), ("iris", "species"), ("wine", "cultivar")]:
        table = dataset(name)
        rows = scale(table.drop(columns=target))
        classes, codes = np.unique(table[target], return_inverse=True)
        for seed in range(8):
            said, doubt = doubtful_expert(codes, len(classes), mean_doubt, np.random.default_rng(seed))
            labels = with_doubt(said, doubt, range(len(classes)))
            learnt, heuristic = (EKNN(9, 0.95, g).fit(rows[::2], labels[::2]) for g in ("learn", "heuristic"))
            assert (learnt.gamma_ / heuristic.gamma_).max() < 10
            gaps.append(learnt.score(rows[1::2], codes[1::2]) - heuristic.score(rows[1::2], codes[1::2]))
    standard_error = np.std(gaps) / np.sqrt(len(gaps))
    assert np.mean(gaps) > -2 * standard_error


def test_the_tuned_k_shuns_one_neighbour_on_noisy_labels():
    said, _ = doubtful_expert(CODES, 3, 0.3, np.random.default_rng(0))
    assert EKNN().fit(X, said).n_neighbors_ > 3


def test_fully_trusted_duplicates_of_different_classes_stay_finite():
    masses = EKNN(2, alpha=1, gamma=1.0).fit([[0], [0]], ["a", "b"]).predict_mass([[0]])
    assert_same(masses, Masses.from_dict({"a": 0.5, "b": 0.5}, ["a", "b"]))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_neighbors": 151}, "only 150"),
        ({"alpha": 2}, "alpha"),
        ({"gamma": [1, 2]}, "2 values"),
        ({"gamma": "x"}, "learn"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        EKNN(**settings).fit(X, Y)
