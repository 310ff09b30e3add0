import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from evcore import ECM, FitWarning, InputError, Masses, TooLargeError, compare_partitions, summarize
from evcore.cluster.findings import CoincidingPrototypes, EmptyClusters, MostlyOutliers, NotConverged
from tests.support import CASES, columns, dataset, published_ecm, reference

FOUR = dataset("fourclass")
POINTS = FOUR[["x1", "x2"]].to_numpy()
TWO_SPOTS = np.repeat([[0.0, 0], [4, 0]], 3, axis=0)


def fitted(name):
    case = reference("ecm")[name]
    rows = dataset("butterfly").to_numpy() if name == "butterfly" else POINTS
    settings = {key: case[key] for key in ("alpha", "beta", "delta", "focal", "init")}
    return case, published_ecm(len(case["init"]), **settings).fit(rows)


@pytest.mark.parametrize("name", reference("ecm"))
def test_agrees_with_the_reference(name):
    case, model = fitted(name)
    np.testing.assert_allclose(model.cluster_centers_, case["centers"], atol=1e-5)
    np.testing.assert_allclose(columns(model.masses_[:40], case["focal_sets"]), case["masses"], atol=1e-5)
    assert model.objective_ == pytest.approx(case["objective"], abs=1e-5)
    assert (np.diff(model.history_) <= 1e-9).all()
    for rule, suffix in [("mass", ""), ("dominance", "_dominance")]:
        summary = summarize(model.masses_, rule, sure_from=0)
        assert summary.lower.sum(axis=0).tolist() == case[f"lower_sizes{suffix}"]
        assert summary.upper.sum(axis=0).tolist() == case[f"upper_sizes{suffix}"]
        assert np.flatnonzero(summary.outliers).tolist() == case["outliers"]
        assert summary.nonspecificity == pytest.approx(case["nonspecificity"], abs=1e-5)


def test_comparison_agrees_with_the_reference():
    case = reference("partition")
    result = compare_partitions(fitted("fourclass_full")[1].masses_, FOUR["class"])
    assert result.exact
    assert result.consistency == pytest.approx(case["credal_rand_consistency"], abs=1e-5)
    assert result.similarity == pytest.approx(case["credal_rand_jousselme"], abs=1e-5)
    assert result.nonspecificity == pytest.approx((case["pairwise_nonspecificity"], 0), abs=1e-5)


def test_large_partitions_are_compared_on_a_sample():
    first, second = np.random.default_rng(0).integers(0, 2, (2, 50_000))
    result = compare_partitions(first, second)
    assert not result.exact
    assert result.consistency == pytest.approx(0.5, abs=0.002)


def test_masses_and_objective_follow_the_formula_at_any_beta():
    model = published_ecm(3, alpha=0.7, beta=2.6, delta=4.0).fit(POINTS)
    focal = model.masses_.focal
    costs = np.full(model.masses_.values.shape, 16.0)
    for j, members in enumerate(focal):
        if members.any():
            centre = model.cluster_centers_[members].mean(axis=0)
            costs[:, j] = members.sum() ** 0.7 * ((POINTS - centre) ** 2).sum(axis=1)
    expected = costs ** (-1 / 1.6) / (costs ** (-1 / 1.6)).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(model.masses_.values, expected, atol=1e-12)
    assert model.objective_ == pytest.approx((costs * expected**2.6).sum())


def test_a_zero_distance_takes_all_the_mass():
    masses = published_ecm(2, delta=10).fit(TWO_SPOTS).predict_mass([[0, 0], [2, 0], [1, 0]])
    expected = [[0, 1, 0, 0], [0, 0, 0, 1], [0.0062, 0.6169, 0.0685, 0.3084]]
    np.testing.assert_allclose(columns(masses, [[], [0], [1], [0, 1]]), expected, atol=5e-5)
    with pytest.raises(InputError, match="only 2 distinct rows"):
        published_ecm(3).fit(TWO_SPOTS)


def test_coinciding_prototypes_get_a_warning():
    rows = np.random.default_rng(0).normal(size=(90, 50)) + np.repeat([0, 0.5, 1], 30)[:, None]
    with pytest.warns(FitWarning):
        assert CoincidingPrototypes() in published_ecm(3, delta=100).fit(rows).findings_


@pytest.mark.parametrize(
    ("settings", "kind"), [({"delta": 0.3}, MostlyOutliers), ({"max_iter": 2}, NotConverged)]
)
def test_a_finding_is_also_a_warning(settings, kind):
    with pytest.warns(FitWarning) as caught:
        model = published_ecm(4, **settings).fit(POINTS)
    [finding] = [each for each in model.findings_ if isinstance(each, kind)]
    assert str(finding) in model.warnings_
    assert str(finding) in [str(each.message) for each in caught]


@pytest.mark.parametrize("seed", range(10))
def test_the_seed_changes_neither_the_numbers_nor_the_outlier(seed):
    rows = np.array([[1.0], [2], [3], [11], [12], [13]])
    assert published_ecm(2, random_state=seed).fit(rows).labels_.tolist() == [0, 0, 0, 1, 1, 1]
    assert published_ecm(2, delta=5, random_state=seed).fit(dataset("butterfly")).objective_ == pytest.approx(
        35.16, abs=0.005
    )


def test_clusters_keep_their_numbers_as_settings_move():
    base = published_ecm(4).fit(POINTS).labels_
    for settings in ({"delta": 2.5}, {"delta": 20}, {"alpha": 3}, {"beta": 1.3}, {"focal": "simple"}):
        assert (published_ecm(4, **settings).fit(POINTS).labels_ == base).mean() > 0.9


def test_default_delta_follows_the_units():
    penguins = dataset("penguins").iloc[:, 2:6].dropna()
    assert summarize(ECM().fit(penguins).masses_).outliers.sum() <= 3


@pytest.mark.parametrize("share", [0, 0.02, 0.1])
def test_delta_can_be_set_by_the_share_of_outliers(share):
    model = published_ecm(4, outlier_share=share).fit(POINTS)
    assert summarize(model.masses_).outliers.sum() == pytest.approx(400 * share, abs=1)


@pytest.mark.parametrize("share", [0.02, 0.05, 0.1])
def test_with_a_share_of_outliers_starts_are_ranked_at_the_final_delta(share):
    rows = scale(pd.read_csv(CASES / "faults" / "customers.csv", index_col=0))
    model = published_ecm(4, outlier_share=share).fit(rows)
    typed = published_ecm(4, delta=model.delta_).fit(rows)
    assert model.objective_ == pytest.approx(typed.objective_)
    np.testing.assert_allclose(model.masses_.values, typed.masses_.values, atol=1e-5)
    assert summarize(model.masses_).outliers.sum() == pytest.approx(500 * share, abs=1)


def test_the_two_step_family_keeps_the_sides_of_the_square():
    model = published_ecm(4, focal="neighbors").fit(POINTS)
    pairs = model.masses_.focal[model.masses_.focal.sum(axis=1) == 2]
    lengths = [np.linalg.norm(np.subtract(*model.cluster_centers_[pair])) for pair in pairs]
    assert len(lengths) == 4
    assert max(lengths) < 5.6
    assert adjusted_rand_score(FOUR["class"], model.labels_) > 0.7


def test_too_many_subsets_are_refused_before_any_work(monkeypatch):
    with pytest.raises(TooLargeError, match="simple"):
        published_ecm(40, focal="full").fit(POINTS)
    monkeypatch.setenv("EVCORE_MEMORY_MB", "1")
    with pytest.raises(TooLargeError, match="budget is 1 MB"):
        published_ecm(8, focal="full").fit(POINTS)


def test_summaries_of_a_small_partition():
    masses = Masses([[1, 0, 0], [0, 1, 0], [0.5, 0.5, 0], [0, 0, 1]], [[1, 0], [1, 1], [0, 1]], [1, 2])
    summary = summarize(masses)
    assert summary.nonspecificity == pytest.approx(0.375)
    np.testing.assert_allclose(summary.possibilistic, [[1, 0], [1, 1], [1, 0.5], [0, 1]])
    np.testing.assert_allclose(summary.fuzzy[2], [2 / 3, 1 / 3])
    assert summary.hard.tolist() == [0, 0, 0, 1]


def test_a_row_with_little_belief_only_leans():
    masses = Masses([[0.5, 0.2, 0.3], [0.4, 0.3, 0.3], [0.3, 0.1, 0.6]], [[1, 0], [0, 1], [1, 1]], [1, 2])
    assert summarize(masses).lower[:, 0].tolist() == [True, False, False]
    assert summarize(masses).leaning.tolist() == [False, True, False]
    assert summarize(masses, sure_from=0).lower[:, 0].tolist() == [True, True, False]


@pytest.mark.parametrize("given", ["alpha", "beta", "delta"])
def test_giving_the_value_in_use_changes_nothing(given):
    bare = ECM(4).fit(POINTS)
    again = ECM(4, **{given: getattr(bare, f"{given}_")}).fit(POINTS)
    np.testing.assert_array_equal(again.masses_.values, bare.masses_.values)


def test_an_empty_cluster_gets_a_warning():
    with pytest.warns(FitWarning):
        model = published_ecm(
            3, init=[[0, 0], [4, 4], [1e4, 1e4]], focal="simple", max_iter=1, tol=1e9, beta=1.01
        ).fit(POINTS)
    assert EmptyClusters(1) in model.findings_


def test_a_warning_points_at_the_callers_line():
    with pytest.warns(FitWarning) as caught:
        published_ecm(4, max_iter=2).fit(POINTS)
    assert {warning.filename for warning in caught} == {__file__}


def test_a_row_that_leaves_the_prototypes_flat_becomes_an_outlier_by_degrees():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(200, 3)) + [[8, 0, 0], [0, 0, 0]] * 100
    model = ECM(2, delta=4.0, test_groups=False).fit(rows)
    along = np.diff(model.cluster_centers_, axis=0)[0]
    away = np.cross(along, [0, 1, 0])
    heights = np.linspace(0, 8, 161)
    cases = model.cluster_centers_[0] + heights[:, None] * away / np.linalg.norm(away)
    empty = model.predict_mass(cases).mass(())
    assert np.diff(empty).min() > -1e-12 and np.diff(empty).max() < 0.03
    assert (empty[heights < 3.9] < 0.5).all() and (empty[heights > 4.1] > 0.5).all()
