"""`Gaps` against the textbook's formulas, one row at a time."""

import tracemalloc

import numpy as np
import pytest

from evcore._utils.covariance import _loadings
from evcore._utils.gaps import Gaps, _n_features


def table(n_rows, n_columns):
    """Three groups, and five factors that all columns share."""
    rng = np.random.default_rng(0)
    shares = np.eye(3)[np.arange(n_rows) % 3]
    causes = np.hstack([shares, rng.normal(size=(n_rows, 5))])
    return causes @ rng.normal(size=(8, n_columns)) + rng.normal(size=(n_rows, n_columns)), shares


def with_gaps(X, counts):
    ranks = np.random.default_rng(1).random(X.shape).argsort(axis=1)
    return np.where(ranks < np.reshape(counts, (-1, 1)), np.nan, X)


def covariance(rows, is_wide):
    n_rows, n_columns = rows.shape
    matrix = rows.T @ rows / n_rows
    # Twenty factors say all that there is in twenty rows.
    if is_wide and n_rows > 20:
        shared = _loadings(rows) @ _loadings(rows).T
        matrix = np.where(np.eye(n_columns), matrix, shared)
    return matrix + (0.02 + n_columns / n_rows / 2) * np.eye(n_columns)


def slowly(X, shares, cases, is_wide):
    """The filled cases and their completeness, from a table without gaps."""
    rows = (X - X.mean(axis=0)) / X.std(axis=0)
    means = shares.T @ rows / shares.sum(axis=0)[:, None]
    overall, within = covariance(rows, is_wide), covariance(rows - shares @ means, is_wide)
    offsets = means.T * np.sqrt(shares.mean(axis=0))
    whole = np.trace(offsets.T @ np.linalg.inv(within) @ offsets)
    for case in (cases - X.mean(axis=0)) / X.std(axis=0):
        gaps, known = np.isnan(case), ~np.isnan(case)
        slopes = overall[gaps][:, known] @ np.linalg.inv(overall[known][:, known])
        case[gaps] = slopes @ case[known]
        kept = np.trace(offsets[known].T @ np.linalg.inv(within[known][:, known]) @ offsets[known])
        before = gaps.sum() if is_wide else np.minimum(overall.diagonal()[gaps], 1.15).sum()
        unexplained = before - np.trace(slopes @ overall[known][:, gaps])
        completeness = min(kept / whole, 1 - unexplained / len(case))
        yield X.mean(axis=0) + X.std(axis=0) * case, max(completeness, 0)


@pytest.mark.parametrize("shape", [(40, 7), (18, 300), (500, 300), (18, 301), (60, 400), (500, 301)], ids=str)
def test_it_agrees_with_the_slow_formulas_from_no_gap_to_all(shape):
    n_rows, p = shape
    X, shares = table(n_rows + 8, p)
    cases = with_gaps(X[n_rows:], [0, 1, 1, p // 2, p // 2 + 1, p - 2, p - 1, p])
    filled, completeness = zip(*slowly(X[:n_rows], shares[:n_rows], cases, p > 300), strict=True)
    gaps = Gaps(X[:n_rows], shares[:n_rows])
    np.testing.assert_allclose(gaps.filled(cases), filled, rtol=0, atol=1e-9)
    np.testing.assert_allclose(gaps.completeness(cases), completeness, rtol=0, atol=1e-9)


def test_a_category_counts_as_one_feature_however_many_columns_it_takes():
    rng = np.random.default_rng(0)
    answers = np.eye(5)[rng.integers(5, size=(200, 80))].reshape(200, 400)
    numbers, shares = table(200, 10)
    X = np.hstack([numbers, answers, numbers > 0])
    cases = with_gaps(X[:2], [5, 300])
    filled, completeness = zip(*slowly(X, shares, cases, is_wide=False), strict=True)
    np.testing.assert_allclose(Gaps(X, shares).filled(cases), filled, rtol=0, atol=1e-9)
    np.testing.assert_allclose(Gaps(X, shares).completeness(cases), completeness, rtol=0, atol=1e-9)
    X[::7, 10:25] = np.nan
    assert _n_features(X) == 100
    assert _n_features((rng.random((100, 2000)) < 0.01).astype(float)) == 2000


def test_the_factors_hold_the_leading_principal_axes():
    X = table(200, 400)[0]
    X -= X.mean(axis=0)
    spreads = np.linalg.svd(X, compute_uv=False) / np.sqrt(len(X))
    np.testing.assert_allclose(np.linalg.svd(_loadings(X), compute_uv=False)[:7], spreads[:7], rtol=1e-6)


def test_a_wide_row_is_as_complete_as_the_share_that_it_has():
    X, shares = table(70, 2000)
    cases = with_gaps(X[60:], np.arange(10) * 200)
    found = Gaps(X[:60], shares[:60]).completeness(cases)
    np.testing.assert_allclose(found, 1 - np.arange(10) / 10, atol=0.05)


@pytest.mark.parametrize("n_columns", [60, 150, 300])
def test_half_of_a_row_counts_for_about_half_in_a_short_table(n_columns):
    X, shares = table(70, n_columns)
    found = Gaps(X[:60], shares[:60]).completeness(with_gaps(X[60:], n_columns // 2))
    assert found.mean() == pytest.approx(0.5, abs=0.1)


def test_the_order_of_a_wide_table_does_not_matter():
    X, shares = table(60, 400)
    X = with_gaps(X, np.arange(60) * 5)
    X[:, 3] = 7
    X[:, 4] = np.nan
    gaps, turned = Gaps(X, shares), Gaps(X[::-1, ::-1], shares[::-1])
    np.testing.assert_allclose(turned.filled(X[:, ::-1])[:, ::-1], gaps.filled(X), atol=1e-8)
    np.testing.assert_allclose(turned.completeness(X[:, ::-1]), gaps.completeness(X), atol=1e-8)


def test_a_wide_table_needs_less_memory_than_one_covariance_matrix():
    X, shares = table(30, 5000)
    cases = with_gaps(X[:3], [1, 2500, 4999])
    tracemalloc.start()
    gaps = Gaps(X, shares)
    gaps.filled(cases)
    gaps.completeness(cases)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 5000**2 / 4
