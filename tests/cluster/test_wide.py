"""ECM in the span of its prototypes, EVCLUS's share of outliers, and the test against chance."""

import numpy as np
import pytest
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score

from evcore import ECM, EVCLUS, BootstrapMixture, EKNNClus, summarize
from evcore.cluster.clarity import Clarity, clearest_count
from evcore.cluster.findings import NoClearGroups
from tests.support import petals, published_ecm, three_groups

WIDE = {"ecm": ECM(3), "mixture": BootstrapMixture(3, n_resamples=10)}


def is_between(model):
    return summarize(model.masses_).upper.sum(axis=1) > 1


def test_masses_in_the_span_follow_their_formula():
    rows, _ = three_groups(60, 6)
    model = ECM(3, 1.5, 1.25, delta=3.0).fit(rows)
    centres, focal = model.cluster_centers_, model.masses_.focal
    onto = np.linalg.pinv(centres[1:] - centres[0]) @ (centres[1:] - centres[0])
    residuals = np.sum(((rows - centres[0]) @ (np.eye(6) - onto)) ** 2, axis=1)
    usual = np.median(residuals[residuals < 9])
    for row, residual, masses in zip(rows, residuals, model.masses_.values, strict=True):
        costs = [
            m.sum() ** 1.5 * (np.sum((row - centres[m].mean(axis=0)) ** 2) - residual) for m in focal[1:]
        ]
        shared = min(residual, usual)
        costs.insert(0, (9 - shared) * min(costs) / (min(costs) + residual - shared))
        np.testing.assert_allclose(masses, np.power(costs, -4) / np.power(costs, -4).sum(), atol=1e-9)
    np.testing.assert_allclose(model.predict_mass(rows).values, model.masses_.values, atol=1e-12)


@pytest.mark.parametrize("name", WIDE)
def test_features_of_noise_change_few_doubts_and_still_show_outliers(name):
    rows, _ = three_groups(1200, 30)
    narrow = is_between(WIDE[name].fit(rows[:, :2]))
    rows[0, -1] = 15
    wide = WIDE[name].fit(rows)
    assert 0.05 < narrow.mean() < 0.25
    assert abs(is_between(wide).mean() - narrow.mean()) < 0.03
    assert (is_between(wide) == narrow).mean() > 0.9
    outliers = summarize(wide.masses_).outliers
    assert outliers[0] and outliers.mean() < 0.02


@pytest.mark.parametrize("name", WIDE)
def test_a_wild_value_takes_no_cluster(name):
    rows, groups = three_groups(150, 4, gap=8)
    rows[0] = 1e4
    model = WIDE[name].fit(rows)
    assert summarize(model.masses_).outliers[0]
    assert adjusted_rand_score(groups[1:], model.labels_[1:]) > 0.97
    assert model.findings_ == ()


def test_scaled_noise_does_not_hide_clear_groups():
    rows, groups = three_groups(900, 50, gap=6)
    model = WIDE["ecm"].fit(rows / rows.std(axis=0))
    assert adjusted_rand_score(groups, model.labels_) > 0.95
    assert model.findings_ == ()


def test_no_row_lies_between_clusters_that_another_parts():
    for model, parted in ((ECM(3, 0.0), 0), (published_ecm(3, alpha=0), 1)):
        upper = summarize(model.fit(petals()[0]).masses_).upper
        smallest, _, largest = np.argsort(model.cluster_centers_[:, 0])
        assert (upper[:, smallest] & upper[:, largest]).any() == parted
        assert is_between(model).any()


@pytest.mark.parametrize("share", [0.02, 0.1])
def test_both_methods_meet_a_share_of_outliers(share):
    rows, _ = three_groups(200, 12)
    for model in (ECM(3), EVCLUS(3)):
        model.set_params(outlier_share=share).fit(rows)
        assert summarize(model.masses_).outliers.mean() == pytest.approx(share, abs=0.02)
        assert (summarize(model.masses_).upper.sum(axis=1) == 2).any()


RNG = np.random.default_rng(0)
GROUPLESS = {
    "normal": RNG.normal(size=(200, 8)),
    "wider than long": RNG.normal(size=(30, 60)),
    "one long cloud": RNG.normal(size=(200, 3)) @ RNG.normal(size=(3, 3)),
    "uniform": RNG.random((200, 2)),
    "five-point scales": RNG.binomial(4, 0.5, (200, 2)),
    "skewed": RNG.lognormal(size=(200, 3)),
}


@pytest.mark.filterwarnings("ignore::evcore.FitWarning")
@pytest.mark.parametrize("name", GROUPLESS)
def test_every_method_sees_through_a_table_without_groups(name):
    for model in (published_ecm(3), WIDE["ecm"], WIDE["mixture"], EVCLUS(2, n_init=1), EKNNClus()):
        assert isinstance(model.fit(GROUPLESS[name]).findings_[0], NoClearGroups), model
    assert clearest_count(GROUPLESS[name]).best is None


def test_a_small_far_group_does_not_get_the_large_one_cut_up():
    rows = three_groups(430, 2, gap=0)[0]
    rows[400:, 0] += 9
    assert clearest_count(rows / rows.std(axis=0)).best == 2


def test_neither_pairs_nor_coin_flips_make_groups():
    rows = three_groups(100, 50, gap=0)[0]
    steered = ECM(3).fit(rows, must_link=[(0, 3)], cannot_link=[(0, 1)])
    assert NoClearGroups() in steered.findings_
    assert "no clear groups" in steered.warnings_[0]  # The manual promises these words.
    assert NoClearGroups() in ECM(4).fit(rows[:, :2] > 0).findings_


def test_groups_of_any_shape_are_clear_and_counted():
    rows, groups = three_groups(300, 20, gap=4.5)
    assert clearest_count(rows).best == 3
    assert not Clarity(rows, groups).is_chance
    assert not Clarity(*make_circles(300, noise=0.04, factor=0.4, random_state=0)).is_chance
    assert not Clarity(np.repeat([[0.0], [1.0]], 20, axis=0), np.repeat([0, 1], 20)).is_chance
