"""Bare clusterers, on tables with strays, noise, an unrelated category, or no groups at all."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from evcore import ECM, EVCLUS, BootstrapMixture, EKNNClus, FitWarning, prepare, summarize
from evcore.cluster.clarity import Clarity, Measure, clearest_count
from evcore.cluster.findings import NoClearGroups
from evcore.cluster.screening import indicator_blocks, screen_of
from tests.support import CASES, dataset, three_groups

TOLD_THE_COUNT = [ECM, EVCLUS, BootstrapMixture]
every_model = pytest.mark.parametrize("make", [*TOLD_THE_COUNT, EKNNClus])
STRAYS = [0, 29, 128, 150, 177, 206, 305, 310, 320, 351]


def case(name):
    return pd.read_csv(CASES / "results" / f"{name}.csv")


def one_hot(n_rows, n_levels, seed=1):
    return np.eye(n_levels)[np.random.default_rng(seed).integers(n_levels, size=n_rows)]


def with_a_share(n_clusters):
    return ECM(n_clusters, outlier_share=0.02)


@pytest.mark.parametrize("make", [*TOLD_THE_COUNT, with_a_share])
def test_strays_on_one_side_are_the_outliers(make):
    summary = summarize(make(4).fit(scale(case("strays_on_one_side").set_index("customer"))))
    assert np.flatnonzero(summary.outliers).tolist() == STRAYS
    assert sorted(np.bincount(summary.hard[~summary.outliers])) == [40, 100, 150, 200]


def test_eknnclus_has_no_evidence_about_strays():
    summary = summarize(EKNNClus().fit(scale(case("strays_on_one_side").set_index("customer"))))
    assert sorted(summary.lower.sum(axis=0)) == [40, 100, 150, 200]


@pytest.mark.parametrize("make", [*TOLD_THE_COUNT, with_a_share])
def test_typos_are_the_outliers(make):
    summary = summarize(make(3).fit(scale(case("iris_typos"))))
    assert np.flatnonzero(summary.outliers).tolist() == [9, 69, 119]
    assert np.bincount(summary.hard).min() > 35


@pytest.mark.parametrize("make", TOLD_THE_COUNT)
def test_a_small_tight_group_is_no_strays(make):
    rows = three_groups(419, 2, gap=0)[0]
    rows[400:, 0] += 15
    labels = make(2, test_groups=False).fit(rows).labels_
    assert np.flatnonzero(labels == labels[-1]).tolist() == list(range(400, 419))


@every_model
def test_towns_are_not_the_clusters(make):
    table = case("blobs_with_unrelated_town")
    data = prepare(table, target="class")
    model = make().fit(data.X)
    assert adjusted_rand_score(table["class"], model.labels_) > 0.98
    assert {data.encoder.columns[j][0] for j in model.ignored_features_} == {"sex", "town"}
    moved = data.X.copy()
    moved[:, 2:] = moved[::-1, 2:]
    np.testing.assert_array_equal(model.predict_mass(moved).values, model.predict_mass(data.X).values)


@every_model
def test_scaled_noise_does_not_drown_groups_that_overlap(make):
    rows, groups = three_groups(450, 40, gap=4.5)
    model = make().fit(scale(rows))
    assert model.ignored_features_.tolist() == list(range(2, 40))
    assert adjusted_rand_score(groups, model.labels_) > 0.85


def test_no_number_is_ignored_where_spread_shows_the_groups():
    rows, groups = three_groups(450, 40, gap=4.5)
    shifted = rows + 0.5 * groups[:, None]
    assert not any(len(screen_of(table).ignored) for table in (rows, scale(shifted), rows[:, 2:]))


def test_gower_ignores_towns_too():
    table = case("blobs_with_unrelated_town")
    model = EVCLUS(3, metric="gower").fit(table.drop(columns="class"))
    assert model.ignored_features_.tolist() == [2, 3]
    assert adjusted_rand_score(table["class"], model.labels_) > 0.98


def test_pairs_can_ask_for_an_unrelated_category():
    rows, _ = three_groups(300, 2, gap=6)
    towns = one_hot(300, 3)
    pairs = np.arange(120).reshape(-1, 2)
    same = (towns[pairs[:, 0]] == towns[pairs[:, 1]]).all(axis=1)
    model = ECM(3).fit(np.hstack([scale(rows), towns]), must_link=pairs[same], cannot_link=pairs[~same])
    assert adjusted_rand_score(towns.argmax(axis=1), model.labels_) > 0.95
    assert not len(model.ignored_features_)


def test_islands_help_the_mixture_to_find_the_penguins():
    table = dataset("penguins").dropna()
    data = prepare(table, ["island", *table.columns[2:6]], target="species")
    model = BootstrapMixture(3).fit(data.X)
    assert adjusted_rand_score(table["species"], model.labels_) >= 0.97
    assert not len(model.ignored_features_)


@given(st.lists(st.integers(3, 5), min_size=1, max_size=3), st.floats(0.1, 10), st.integers(0, 99))
def test_categories_are_found_in_any_unit_and_order(n_levels, unit, seed):
    X = np.hstack([three_groups(300, 2)[0], *(one_hot(300, n, seed + k) for k, n in enumerate(n_levels))])
    owners = np.repeat(range(-1, len(n_levels)), [2, *n_levels])
    order = np.random.default_rng(seed).permutation(len(owners))
    found = sorted(owners[order][block].tolist() for block in indicator_blocks(X[:, order] * unit - 1))
    assert found == [[k] * n for k, n in enumerate(n_levels)]


def test_a_category_of_the_middle_rows_or_with_gaps_is_related():
    x = np.linspace(-1, 1, 200)
    X = np.column_stack([x, np.abs(x) < 0.4, one_hot(200, 3)])
    X[::9, 2:] = X[::7, 0] = np.nan
    assert screen_of(X).ignored.tolist() == [2, 3, 4]


@every_model
@pytest.mark.parametrize(
    "rows",
    [
        scale(case("uniform_noise")),
        np.hstack([three_groups(300, 2, gap=0)[0][:, :1], one_hot(300, 3)]),
        np.hstack([one_hot(300, 3, seed) for seed in range(3)]),
    ],
    ids=["uniform", "beside a category", "categories alone"],
)
def test_fit_warns_of_noise_and_no_row_is_sure(make, rows):
    with pytest.warns(FitWarning) as caught:
        model = make().fit(rows)
    assert str(NoClearGroups()) == str(caught[0].message) or model.findings_[0].is_one_cluster
    assert not summarize(model).lower.any()
    assert clearest_count(rows).best is None


@every_model
def test_the_test_can_be_skipped(make):
    with warnings.catch_warnings(action="error"):
        assert make(test_groups=False).fit(three_groups(100, 2, gap=0)[0]).findings_ == ()


def test_the_best_of_several_counts_is_seldom_called_clear():
    rng = np.random.default_rng(0)
    assert sum(clearest_count(rng.random((100, 2))).best is not None for _ in range(20)) <= 1


@pytest.mark.filterwarnings("ignore::evcore.FitWarning")
def test_the_deciding_test_agrees_with_the_verdict():
    rows, groups = three_groups(300, 2, gap=0)
    stripes = Clarity(rows * [8, 0.3] + np.outer(groups, [0, 3]), groups)
    assert stripes.deciding_test.measure is Measure.CROSSINGS and not stripes.is_chance
    assert stripes.deciding_test.value < stripes.deciding_test.limit
    verdicts = []
    for gap in (0, 1, 2, 3, 4):
        model = ECM(3).fit(three_groups(300, 2, gap)[0])
        test = model.clarity_.deciding_test
        assert (test.value > test.limit) == (NoClearGroups() not in model.findings_)
        verdicts.append(test.is_passed)
    assert not verdicts[0] and verdicts[-1]


@pytest.mark.parametrize("kind", [ECM, BootstrapMixture])
def test_a_gap_in_a_feature_that_is_set_aside_is_no_doubt(kind):
    rows = np.random.default_rng(0).normal(size=(120, 4))
    rows[:60, :2] += 6
    model = kind(2, gaps="unknown", ignore=[2, 3]).fit(rows)
    whole, partial, lacking = model.predict_mass(
        [[6, 6, 0, 0], [6, 6, np.nan, np.nan], [6, np.nan, 0, 0]]
    ).contour()
    np.testing.assert_allclose(partial, whole, atol=1e-8)
    assert lacking.min() > whole.min() + 0.05


@pytest.mark.parametrize("n_clusters", [2, 3, 5])
def test_a_cut_between_the_points_of_a_scale_is_no_gap(n_clusters):
    answers = np.random.default_rng(0).integers(1, 6, size=(600, 4)).astype(float)
    assert Clarity(answers, np.minimum(answers[:, 0], n_clusters).astype(int) - 1).is_chance


def test_a_town_and_its_region_do_not_vouch_for_each_other():
    towns = one_hot(300, 6)
    X = np.hstack([np.random.default_rng(0).normal(size=(300, 3)), towns, towns[:, :3] + towns[:, 3:]])
    assert screen_of(X).ignored.tolist() == list(range(3, 12))
    with pytest.warns(FitWarning, match="no clear groups"):
        BootstrapMixture(3).fit(X)
    X[:, 0] += 3 * towns[:, 0]
    assert not set(screen_of(X).ignored) & set(range(3, 9))


def test_a_handful_of_scaled_noise_features_do_not_hide_the_groups():
    rows, groups = three_groups(300, 7, gap=4)
    assert adjusted_rand_score(groups, EVCLUS(3).fit(scale(rows)).labels_) > 0.8


@pytest.mark.parametrize(("size", "gap"), [(15, 12), (100, 6)])
def test_two_groups_side_by_side_are_counted_as_two_though_scaling_stretches_them(size, gap):
    tables = np.random.default_rng(0).normal(size=(10, 2 * size, 2))
    tables[:, :size, 0] += gap
    assert sum(clearest_count(scale(X)).best == 2 for X in tables) >= 8


@pytest.mark.parametrize(
    "model", [ECM(4), BootstrapMixture(4), EKNNClus()], ids=lambda each: type(each).__name__
)
def test_logarithms_do_not_draw_the_strays_of_a_prepared_table_into_a_group(model):
    data = prepare(case("strays_on_one_side"))
    assert data.kinds["income"] == "number"
    assert not summarize(model.fit(data.X)).lower[STRAYS].any()
    assert len(np.unique(np.delete(model.labels_, STRAYS))) == 4
