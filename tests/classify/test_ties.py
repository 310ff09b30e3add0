"""Rows tied at the K-th distance share the places that are left."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from evcore import EKNN, ContextualEKNN, combine
from evcore._utils.neighbors import neighborhoods
from evcore.belief.labels import with_doubt
from tests.support import CASES, assert_same, random_labels

TABLE = pd.read_csv(CASES / "faults" / "ties_sorted.csv")
COUGH = (TABLE[["cough"]] == "yes").to_numpy(float)
OUTCOME = TABLE["outcome"].to_numpy(str)
both_rules = pytest.mark.parametrize("rule", [EKNN, ContextualEKNN])


def slow_shares(squared, k):
    edge = np.sort(squared, axis=1)[:, [k - 1]]
    nearer = squared < edge
    tied = squared == edge
    return nearer + tied * (k - nearer.sum(axis=1, keepdims=True)) / tied.sum(axis=1, keepdims=True)


@both_rules
def test_a_sorted_table_is_decided_by_all_its_identical_rows(rule):
    model = rule().fit(COUGH, OUTCOME)
    assert model.predict([[0], [1]]).tolist() == ["well", "ill"]
    backwards = rule().fit(COUGH[::-1], OUTCOME[::-1])
    assert_same(backwards.predict_mass([[0]]), model.predict_mass([[0]]))


@pytest.mark.parametrize(
    ("n_rows", "n_features"), [(120, 2), (500, 2), (120, 20)], ids=["scan", "tree", "screen"]
)
@pytest.mark.parametrize("leave_one_out", [False, True])
def test_shares_follow_their_definition(n_rows, n_features, leave_one_out):
    rows = np.random.default_rng(0).integers(0, 4, (n_rows, n_features)).astype(float)
    squared = cdist(rows, rows, "sqeuclidean")
    own = None
    if leave_one_out:
        own = np.arange(n_rows)
        np.fill_diagonal(squared, np.inf)
    found = neighborhoods(rows, np.ones(n_rows, dtype=int), rows, 7, own)
    shares = np.zeros((n_rows, n_rows))
    shares[found.query_of_each(), found.positions] = found.shares
    np.testing.assert_allclose(shares, slow_shares(squared, 7), atol=1e-12)


def test_no_digit_of_a_case_depends_on_the_cases_before_it():
    rng = np.random.default_rng(0)
    model = EKNN(9, 0.8, 0.5).fit(rng.integers(0, 9, (150, 2)), rng.integers(0, 3, 150))
    cases = rng.integers(0, 18, (200, 2)) / 2
    assert np.array_equal(model.predict_mass(cases).values, model.predict_mass(cases[::-1]).values[::-1])


@pytest.mark.parametrize("n_rows", [25, 300], ids=["few copies", "crowds"])
def test_a_tied_row_gives_its_share_of_its_weight_of_evidence(n_rows):
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 4, (n_rows, 2)).astype(float)
    codes = rng.integers(0, 3, n_rows)
    cases = np.array([[1, 1], [1.5, 2], [0.5, 0.5]])
    squared = cdist(cases, rows, "sqeuclidean")
    weights = -slow_shares(squared, 6) * np.log1p(-0.8 * np.exp(-0.5 * squared))
    contour = np.exp(weights @ np.eye(3)[codes])
    shares = EKNN(6, 0.8, 0.5).fit(rows, codes).predict_proba(cases)
    np.testing.assert_allclose(shares, contour / contour.sum(axis=1, keepdims=True), atol=1e-12)


@both_rules
def test_an_explanation_counts_the_rows_and_places_of_each_piece(rule):
    evidence = rule(8).fit(COUGH, OUTCOME).explain([[0]])
    assert evidence.sources.tolist() == [0, 20]
    assert evidence.copies.tolist() == [5, 15]
    np.testing.assert_allclose(evidence.shares, [2, 6])


@both_rules
@pytest.mark.parametrize("kind", ["doubtful", "general"])
def test_tied_soft_labels_combined_equal_the_prediction(rule, kind):
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 3, (90, 2)).astype(float)
    labels = random_labels(90, range(3))
    if kind == "doubtful":
        labels = with_doubt(rng.integers(-1, 3, 90), rng.random(90), range(3))
    model = rule(9).fit(rows, labels)
    for case in ([[1, 1]], [[0.5, 2]], [[0.5, 0.5]]):
        evidence = model.explain(case)
        assert evidence.shares.sum() == pytest.approx(9)
        pooled = combine(list(evidence.masses), "conjunctive")
        assert_same(pooled.normalize(), model.predict_mass(case))
        assert pooled.mass(()) == pytest.approx(model.predict_conflict(case))


@both_rules
def test_memory_stays_linear_when_every_row_ties_with_thousands(rule):
    rng = np.random.default_rng(0)
    rule().fit(COUGH, OUTCOME).predict_mass(COUGH)  # Compiling takes memory too.
    for n_rows in (4_000, 16_000):
        rows = rng.integers(0, 2, (n_rows, 1)).astype(float)
        tracemalloc.start()
        rule().fit(rows, rng.integers(0, 2, n_rows)).predict_mass(rows)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 2_000 * n_rows
