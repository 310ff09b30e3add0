"""The search for ways to group a table, and the features that it sets aside."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.base import clone
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from evcore import ECM, EVCLUS, BootstrapMixture, EKNNClus, FitWarning, InputError, find_groupings, summarize
from evcore.cluster.clarity import Clarity
from evcore.cluster.findings import NoClearGroups
from evcore.cluster.groupings import agreement
from evcore.cluster.screening import alike_in_all_groups, screen_of, ways_to_ignore
from tests.support import CASES, three_groups

LAWS = {
    "normal": lambda rng, size: rng.normal(size=size),
    "skewed": lambda rng, size: rng.exponential(size=size),
    "uniform": lambda rng, size: rng.random(size),
    "five-point": lambda rng, size: rng.integers(5, size=size),
}


def among_noise(law):
    rows, groups = three_groups(450, 2)
    return scale(np.hstack([rows, LAWS[law](np.random.default_rng(1), (450, 48))])), groups


def test_a_table_that_reads_in_two_ways_gives_both_and_their_product():
    rows, shapes = three_groups(240, 3, gap=7)
    colours = np.arange(240) // 120
    rows[:, 2] += 7 * colours
    frame = pd.DataFrame(scale(rows), index=np.arange(240) + 100).add_prefix("x")
    models = find_groupings(frame)
    by_count = {len(model.masses_.classes): model for model in models}
    for count, truth, ignored in ((2, colours, [0, 1]), (3, shapes, [2]), (6, 2 * shapes + colours, [])):
        model = by_count[count]
        assert adjusted_rand_score(truth, model.labels_) > 0.97
        assert (model.ignored_features_.tolist(), model.findings_) == (ignored, ())
        assert model.stability_ > 0.9
        assert model.masses_.to_frame().index.equals(frame.index)
        np.testing.assert_array_equal(clone(model).fit(frame).masses_.values, model.masses_.values)
    assert all(adjusted_rand_score(a.labels_, b.labels_) < 0.7 for a, b in combinations(models, 2))


def test_groups_of_unequal_spread_open_on_the_mixture_that_fits_them():
    rng = np.random.default_rng(0)
    groups = np.repeat(range(3), 150)
    centres = np.array([[0, 0], [4, 0], [2, 12]])
    rows = centres[groups] + rng.normal(size=(450, 2)) * np.array([0.3, 1.5, 1])[groups, None]
    first = find_groupings(rows)[0]
    round_ones = ECM(first.n_clusters).fit(rows)
    assert isinstance(first, BootstrapMixture)
    assert adjusted_rand_score(groups, first.labels_) > adjusted_rand_score(groups, round_ones.labels_)


@pytest.mark.parametrize("law", LAWS)
def test_noise_of_any_law_is_set_aside_by_default(law):
    assert screen_of(among_noise(law)[0]).ignored.tolist() == list(range(2, 50))


def test_overlapping_groups_are_found_among_48_features_of_correlated_noise():
    rows, groups = among_noise("normal")
    rows[:, 2:] += np.random.default_rng(2).normal(size=(450, 2)).repeat(24, axis=1)
    first = find_groupings(scale(rows))[0]
    assert first.ignored_features_.tolist() == list(range(2, 50))
    alone = ECM(3).fit(rows[:, :2])
    assert (
        adjusted_rand_score(groups, first.labels_) > adjusted_rand_score(groups, alone.labels_) - 0.03 > 0.65
    )


def test_a_lone_feature_with_two_peaks_is_kept_and_a_category_stays_whole():
    rng = np.random.default_rng(0)
    groups = np.arange(300) % 2
    towns = np.eye(3)[np.where(rng.random(300) < 0.3, 2, groups)]
    rows = np.column_stack([rng.normal(6 * groups), rng.exponential(size=(300, 2)), towns])
    assert ways_to_ignore(rows[:, :3]) == [[1, 2]]
    assert alike_in_all_groups(rows, np.arange(len(rows)), groups, []) == [1, 2]


def test_five_groups_are_not_passed_over_for_four_of_them():
    groups = np.arange(100) % 5
    rows = np.random.default_rng(0).normal(np.array([0, 9, 30, 60, 100])[groups, None], size=(100, 2))
    assert max(adjusted_rand_score(groups, model.labels_) for model in find_groupings(rows)) == 1


def test_five_groups_come_before_a_coarse_cut_that_repeats_as_well():
    groups = np.arange(200) % 5
    centres = np.array([[0, 0], [5, 0], [16, 0], [16, 5], [8, 14]])
    first = find_groupings(scale(np.random.default_rng(0).normal(centres[groups])))[0]
    assert adjusted_rand_score(groups, first.labels_) > 0.9


@pytest.mark.parametrize("count", [1, 2, 7, 60])
def test_agreement_is_the_adjusted_rand_index(count):
    labels = np.arange(60) % count
    for other in (labels, labels // 2 - 1, np.minimum(labels, 3), np.zeros(60, dtype=int)):
        assert agreement([(labels, other)]) == pytest.approx(adjusted_rand_score(labels, other))


def test_rings_are_offered():
    rows, rings = make_circles(300, noise=0.04, factor=0.4, random_state=0)
    assert max(adjusted_rand_score(rings, model.labels_) for model in find_groupings(rows)) == 1


def test_a_matrix_and_rows_with_gaps_can_be_searched():
    rows, groups = three_groups(45, 2, gap=9)
    first = find_groupings(squareform(pdist(rows)), metric="precomputed")[0]
    assert adjusted_rand_score(groups, first.labels_) == 1
    rows = np.hstack([rows, rows + np.random.default_rng(1).normal(size=rows.shape)])
    rows[::7, 0] = np.nan
    assert adjusted_rand_score(groups, find_groupings(rows, gaps="unknown")[0].labels_) == 1


@pytest.mark.parametrize(
    "rows",
    [
        scale(pd.read_csv(CASES / "results" / "uniform_noise.csv")),
        scale(np.random.default_rng(0).integers(5, size=(200, 2))),
    ],
    ids=["uniform", "five-point"],
)
def test_noise_has_no_clear_groups_and_no_sure_row(rows):
    with pytest.warns(FitWarning) as caught:
        models = find_groupings(rows)
    assert [str(each.message) for each in caught] == list(models[0].warnings_)
    for model in models:
        assert isinstance(model.findings_[0], NoClearGroups) and "no clear groups" in model.warnings_[0]
        assert not summarize(model).lower.any()


@pytest.mark.filterwarnings("ignore::evcore.FitWarning")
def test_borderline_is_what_passes_alone_but_not_as_the_best_of_many():
    verdicts = []
    for gap in np.arange(1.5, 4, 0.1):
        rows = three_groups(90, 2, gap)[0]
        model = ECM(3, test_groups="searched").fit(rows)
        passes_alone = any(test.is_passed for test in Clarity(rows, model.labels_).compactness_tests())
        assert model.findings_ in ((), (NoClearGroups(is_borderline=passes_alone),))
        verdicts.append(model.findings_)
    assert len(set(verdicts)) == 3 and verdicts[-1] == ()


@pytest.mark.parametrize("make", [ECM, EVCLUS, BootstrapMixture, EKNNClus])
def test_ignoring_columns_is_fitting_without_them(make):
    rows = three_groups(90, 4, gap=6)[0] * [1, 1, 9, 9]
    model = make(ignore=[2, 3]).fit(rows)
    assert model.ignored_features_.tolist() == [2, 3]
    np.testing.assert_allclose(model.masses_.contour(), make().fit(rows[:, :2]).masses_.contour(), atol=1e-3)
    for ignore in ([4], [0, 1, 2, 3], "x", [True]):
        with pytest.raises(InputError) as refusal:
            make(ignore=ignore).fit(rows)
        assert refusal.value.option == "ignore"


@pytest.mark.parametrize(
    ("rows", "settings"),
    [
        (three_groups(19, 2)[0], {}),
        (np.ones((40, 2)), {}),
        (three_groups(40, 2)[0], {"metric": "precomputed"}),
        (np.vstack([three_groups(40, 2)[0], [np.nan, 0]]), {}),
    ],
)
def test_what_cannot_be_searched_is_refused(rows, settings):
    with pytest.raises(InputError):
        find_groupings(rows, **settings)
