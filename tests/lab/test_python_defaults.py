"""With no keyword given, Python treats gaps, their codes and repeated patients as the page does."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import evcore
from evcore._utils.marked_rows import groups_of, marked, unmarked
from evcore.data.findings import LeakySplit
from evcore.data.reasons import Reason
from evcore.data.roles import suggest_roles
from tests.support import dataset, visits

pytestmark = pytest.mark.filterwarnings("ignore::evcore.FitWarning")
CLASSIFIERS = "EKNN ContextualEKNN EvidentialNetwork EvidentialLogistic EvidentialAdditive SoftLabelMixture"
CLASSIFIERS += " GeneralizedBayes EvidentialFusion CalibratedFusion"
# The first species is rare, so that sets are calibrated too.
IRIS = dataset("iris").iloc[25:].reset_index(drop=True)


def with_blanks(frame, share):
    is_blank = np.random.default_rng(0).random(frame.shape) < share
    return frame.mask(is_blank & (frame.columns != "species"))


@pytest.mark.parametrize("name", CLASSIFIERS.split())
@pytest.mark.parametrize("share", [0, 0.1])
def test_a_bare_classifier_takes_a_gap_as_no_evidence(name, share):
    frame = with_blanks(IRIS, share)
    new = pd.concat([with_blanks(IRIS.iloc[::5], 0.5), with_blanks(IRIS.head(1), 1)])
    data = evcore.prepare(frame, target="species")
    bare = getattr(evcore, name)().fit(data.X_train, data.y_train)
    told = evcore.prepare(frame, target="species", gaps="unknown")
    asked = getattr(evcore, name)(gaps="unknown").fit(told.X_train, told.y_train)
    X, with_nan = data.new_cases(new).X, told.new_cases(new).X
    np.testing.assert_allclose(bare.predict_mass(X).values, asked.predict_mass(with_nan).values, atol=1e-9)
    assert np.array_equal(bare.predict_set(X), asked.predict_set(with_nan))
    assert bare.predict_interval(X[-1:]).ignorance == pytest.approx(1)


@pytest.mark.parametrize("name", ["ECM", "EVCLUS", "BootstrapMixture", "EKNNClus"])
def test_a_bare_clusterer_does_too(name):
    frame = with_blanks(IRIS, 0.1)
    bare = getattr(evcore, name)().fit(evcore.prepare(frame, target="species").X)
    asked = getattr(evcore, name)(gaps="unknown").fit(
        evcore.prepare(frame, target="species", gaps="unknown").X
    )
    np.testing.assert_allclose(bare.masses_.values, asked.masses_.values, atol=1e-9)


@pytest.mark.parametrize("method", ["eknn", "combined", "fusion"])
def test_a_suggested_model_does_too(method):
    data = evcore.prepare(with_blanks(IRIS, 0.1), target="species")
    model = evcore.suggest(data, method).fit(data.X_train, data.y_train)
    assert model.predict_set(data.new_cases(with_blanks(IRIS.head(1), 1)).X.copy()).all()


def test_other_libraries_get_the_gaps_filled():
    data = evcore.prepare(with_blanks(IRIS, 0.1), target="species")
    regression = LogisticRegression().fit(data.X_train, data.y_train)
    adopted = evcore.EvidentialLogistic.from_fitted(regression, data.X)
    np.testing.assert_allclose(adopted.predict_proba(data.X), regression.predict_proba(data.X), atol=1e-9)
    assert evcore.EvidentialFusion([regression]).fit(data.X, data.y_train).score(data.X, data.y_train) > 0.8


def test_fill_only_fills():
    data = evcore.prepare(IRIS, target="species", gaps="fill")
    empty = data.new_cases(with_blanks(IRIS.head(1), 1)).X
    assert evcore.EKNN().fit(data.X, data.y_train).predict_interval(empty).ignorance < 0.5


@pytest.mark.parametrize(
    "key", [slice(1, 4), [3, 0], np.arange(5) > 2, (..., [2, 0]), ([4, 1], slice(2)), np.ix_([1, 3], [0, 2])]
)
def test_marks_follow_their_cells(key):
    cells = np.arange(15.0).reshape(5, 3)
    part = pickle.loads(pickle.dumps(marked(cells, cells % 2 == 0, np.arange(5))))[key]
    assert np.array_equal(np.isnan(unmarked(part, with_gaps=True)), cells[key] % 2 == 0)
    assert np.array_equal(groups_of(part), cells[key][:, 0] // 3)
    assert type(part * 2) is type(part[0]) is np.ndarray and type(part.sum()) is np.float64


def test_a_cell_that_is_assigned_to_is_no_gap():
    X = evcore.prepare(with_blanks(IRIS, 0.3), target="species").X
    rows = copy.deepcopy(X)
    rows[:5] = 1
    rows[5:10] = X[:5]
    with_nan = unmarked(X, with_gaps=True)
    assert np.isnan(with_nan[:5]).any()
    expected = np.vstack([np.ones((5, 4)), with_nan[:5], with_nan[10:]])
    np.testing.assert_array_equal(unmarked(rows, with_gaps=True), expected)


def test_a_plot_treats_marked_gaps_as_the_page_does():
    figures = []
    for data_keywords, keywords in (({}, {}), ({"gaps": "unknown"},) * 2):
        data = evcore.prepare(with_blanks(IRIS, 0.2), target="species", **data_keywords)
        model = evcore.EvidentialLogistic(**keywords).fit(data.X_train, data.y_train)
        figures.append(evcore.plot(model, data, view="features").to_json())
    assert figures[0] == figures[1]


def test_a_pipeline_is_judged_on_the_filled_rows_that_it_acts_on():
    data = evcore.prepare(with_blanks(IRIS, 0.25), target="species")
    found = evcore.evaluate(make_pipeline(StandardScaler(), evcore.EKNN()), data)
    assert found.figures.loc["answered", "value"] > 0.7


def test_a_bare_fit_holds_a_patients_visits_out_together():
    data = evcore.prepare(visits(80, 4), target="outcome")
    new = data.new_cases(visits(500, 1, seed=1)).X
    bare = evcore.EKNN().fit(data.X_train, data.y_train).predict_interval(new).belief
    asked = evcore.EKNN().fit(np.asarray(data.X_train), data.y_train, groups=data.groups_train)
    assert np.array_equal(bare, asked.predict_interval(new).belief)
    assert bare.max() < 0.95


@pytest.mark.parametrize("target", ["outcome", None])
def test_patients_are_found_though_their_class_changes(target):
    frame = visits(80, 4, name="code")
    frame.loc[::10, "outcome"] = "unwell"
    assert suggest_roles(frame if target else frame.drop(columns="outcome"), target).groups == "code"
    shuffled = frame.assign(code=np.random.default_rng(0).permutation(frame["code"]))
    assert suggest_roles(shuffled, "outcome").groups is None


@pytest.mark.parametrize("name", ["ECM", "BootstrapMixture"])
@pytest.mark.parametrize("frame", [visits(30, 8), pd.concat([visits(60, 1).drop(columns="patient")] * 3)])
def test_repeats_of_noise_are_no_groups(name, frame):
    model = getattr(evcore, name)(6).fit(evcore.prepare(frame, target="outcome").X)
    assert "no clear groups" in model.warnings_[0].lower()
    assert not evcore.summarize(model).lower.any()


def test_the_search_finds_real_groups_of_patients_and_no_others():
    frame = visits(60, 4)
    assert evcore.find_groupings(evcore.prepare(frame, target="outcome").X)[0].clarity_.is_chance
    frame.loc[frame["outcome"] == "ill", ["x0", "x1"]] += 8
    found = evcore.find_groupings(evcore.prepare(frame, target="outcome").X)[0]
    assert not found.clarity_.is_chance and found.masses_.classes == (0, 1)


def test_sites_are_not_thinned_out():
    frame = IRIS.assign(site=np.arange(len(IRIS)) % 12)
    data = evcore.prepare(frame, list(IRIS)[:4], "species", groups="site")
    clarity = evcore.ECM(2).fit(data.X).clarity_
    assert clarity.is_testable and not clarity.is_chance


def test_a_split_that_parts_patients_is_not_the_usual_test():
    frame = visits(80, 4)
    by_row = evcore.prepare(frame.assign(part=["train", "train", "train", "test"] * 80), target="outcome")
    assert by_row.finding(LeakySplit) == LeakySplit("part", "patient")
    assert evcore.evaluate(evcore.EKNN(), by_row).figures.loc["error", "value"] > 0.3
    by_patient = evcore.prepare(frame.assign(part=["train"] * 240 + ["test"] * 80), target="outcome")
    assert evcore.evaluate(evcore.EKNN(), by_patient).internal is not None


def test_the_class_under_other_names_is_no_feature():
    frame = visits(100, 1).assign(icd=lambda rows: rows["outcome"].map({"ill": "I21", "well": "Z00"}))
    assert suggest_roles(frame, "outcome").reasons["icd"] is Reason.SAME_AS_CLASS
    frame.loc[:2, "icd"] = ["I21", "Z00", "J10"]
    assert "icd" in suggest_roles(frame, "outcome").features
