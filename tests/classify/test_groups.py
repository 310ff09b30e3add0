"""Repeated visits of one patient must not vouch for each other, inside a fit or in the app."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.model_selection import GroupKFold, cross_val_score

import evcore
from credal_lab.analysis.classification import repeated_subject, scores_of
from credal_lab.export.script import script
from credal_lab.methods._neighbors import K
from credal_lab.tasks import CLASSIFY, from_link
from credal_lab.wording.trust import trust_line
from evcore.belief.labels import with_doubt
from evcore.classify._folds import folds
from evcore.classify._neighbor_index import NeighborIndex
from evcore.evaluation.findings import WellCalibrated, findings_of
from tests.support import dataset, uploaded


def patients(n_patients, n_visits, seed=0):
    """Only the first of six features tells of the class, and weakly."""
    rng = np.random.default_rng(seed)
    own = rng.normal(size=(n_patients, 6))
    is_ill = own[:, 0] + rng.normal(size=n_patients) > 0
    groups = np.repeat(np.arange(n_patients), n_visits)
    X = own[groups] + 0.05 * rng.normal(size=(len(groups), 6))
    return X, np.where(is_ill, "ill", "well")[groups], groups


def visits():
    X, y, groups = patients(60, 4)
    table = pd.DataFrame(X).add_prefix("x").assign(outcome=y)
    table.insert(0, "patient", [f"P{group}" for group in groups])
    return uploaded(table)


def test_training_rows_hear_the_nearest_rows_of_other_folds():
    X, y, groups = patients(20, 3)
    codes = (y == "well").astype(int)
    found = NeighborIndex(X, with_doubt(codes, 0.0, ["ill", "well"]), 4, groups).near_training_rows()
    squared = cdist(X, X, "sqeuclidean")
    for test in folds(codes, groups=groups):
        squared[np.ix_(test, test)] = np.inf
    assert np.isinf(squared[groups[:, None] == groups]).all()
    np.testing.assert_allclose(found.squared.reshape(-1, 4), np.sort(squared)[:, :4])


@pytest.mark.parametrize(
    "model",
    [evcore.CalibratedFusion(), evcore.EKNN(feature_weights=None), evcore.ContextualEKNN()],
    ids=lambda model: type(model).__name__,
)
def test_confidence_holds_for_new_patients_only_with_groups(model):
    X, y, groups = patients(120, 5)
    new, truth, _ = patients(1000, 1, seed=1)

    def excess_of_confidence(**given):
        model.fit(X, y, **given)
        return model.predict_proba(new).max(axis=1).mean() - model.score(new, truth)

    assert abs(excess_of_confidence(groups=groups)) < 0.07
    assert np.median(model.predict_interval(new).ignorance) < 0.7
    blind = excess_of_confidence()
    assert blind > 0.1 or np.median(model.predict_interval(new).ignorance) > 0.9


def test_feature_weights_help_new_patients_and_are_not_too_sure_of_them():
    new, truth, _ = patients(1000, 1, seed=9)
    gains, excesses = [], []
    for seed in range(4):
        X, y, groups = patients(120, 5, seed)
        model, plain = (evcore.EKNN(feature_weights=each).fit(X, y, groups=groups) for each in ("auto", None))
        gains.append(model.score(new, truth) - plain.score(new, truth))
        excesses.append(model.predict_proba(new).max(axis=1).mean() - model.score(new, truth))
    assert np.mean(gains) > 0.02 and abs(np.mean(excesses)) < 0.07


def test_sets_cover_new_patients():
    X, y, groups = patients(120, 5)
    new, truth, _ = patients(1000, 1, seed=1)
    model = evcore.CalibratedFusion().fit(X, y, groups=groups)
    assert model.predict_set(new, 0.95)[truth[:, None] == model.classes_].mean() > 0.92


def test_the_penalty_rises_when_repeats_cannot_vouch_for_noise():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), 5)
    X, y = rng.normal(size=(30, 40))[groups] + 0.01 * rng.normal(size=(150, 40)), (groups % 2)
    model = evcore.EvidentialLogistic(ridge="cv")
    assert model.fit(X, y).ridge_ < 1 and model.fit(X, y, groups=groups).ridge_ > 10


def test_groups_of_the_wrong_length_are_refused_and_a_single_one_changes_nothing():
    X, y, groups = patients(10, 3)
    with pytest.raises(evcore.InputError, match="one value for each of the 30 rows"):
        evcore.EKNN().fit(X, y, groups=groups[1:])
    assert (evcore.EKNN().fit(X, y, groups=["site"] * 30).gamma_ == evcore.EKNN().fit(X, y).gamma_).all()


def test_the_app_notices_repeats_and_then_keeps_them_together_everywhere(store):
    apart, together = (from_link("classify", link, visits()) for link in ({"group": "none"}, {}))
    assert (repeated_subject(apart).column, repeated_subject(together)) == ("patient", None)
    assert any(isinstance(each, WellCalibrated) for each in findings_of(scores_of(together)))
    assert apart[K] < together[K] == together.model.n_neighbors_
    assert re.search("groups=.patient", script(together)) and "groups=False" in script(apart)


def test_the_resampled_band_draws_whole_patients(store):
    def width(group):
        link = {"method": "logistic", "ridge": 1, "view": "band", "group": group}
        sentence = from_link("classify", link, visits()).picture().sentence
        return int(sentence.partition("up to ")[2].partition("%")[0])

    assert width("c1") > 1.4 * width("none")


@pytest.mark.parametrize("method", CLASSIFY.fitted_methods)
def test_every_method_copes_with_a_class_that_one_group_holds(method, store):
    table = dataset("iris").assign(site=[0, 1] * 50 + [2] * 50).iloc[::3].reset_index(drop=True)
    link = {"method": method, "features": ["c3", "c4"], "target": "c5", "group": "c6"}
    held = scores_of(from_link("classify", link, uploaded(table))).held
    assert held.best_is_right[held.truth < 2].mean() > 0.85


def test_routed_groups_go_to_the_splitter_alone():
    X, y, groups = patients(30, 2)
    expected = cross_val_score(evcore.EKNN(), X, y, cv=GroupKFold(3), groups=groups)
    with config_context(enable_metadata_routing=True):
        routed = cross_val_score(evcore.EKNN(), X, y, cv=GroupKFold(3), params={"groups": groups})
    np.testing.assert_array_equal(routed, expected)


@pytest.mark.parametrize("n_in_small_site", [4, 22])
def test_sites_of_uneven_size_leave_enough_to_learn_from(n_in_small_site):
    X, y, _ = patients(60, 1)
    for model in (evcore.EKNN("auto"), evcore.EvidentialFusion(), evcore.EvidentialNetwork(25, "cv", 20)):
        model.fit(X, y, groups=np.arange(60) < n_in_small_site)
        np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_rare_classes_of_one_patient_each_do_not_switch_calibration_off():
    groups = np.repeat(np.arange(105), 3)
    y = np.r_[np.arange(100) % 2, 2:7][groups]
    X = np.random.default_rng(0).normal(size=(315, 2)) + 4 * np.c_[y % 3, y // 3]
    assert evcore.CalibratedFusion().fit(X, y, groups=groups).predict_set(X).sum(axis=1).mean() < 1.2


def test_a_telling_measurement_is_not_taken_for_a_patient():
    link = {"features": ["c1", "c2"], "target": "c5"}
    assert "the same" not in trust_line(from_link("classify", link, uploaded(dataset("iris").iloc[:100])))
