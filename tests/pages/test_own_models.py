"""Anyone's model in `evaluate`, `plot` and the app. The classifier is the manual's."""

import re
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from credal_lab.analysis.classification import scores_of
from credal_lab.export.script import script
from credal_lab.files.saved import save
from credal_lab.methods.own import own_method
from credal_lab.server import launcher
from credal_lab.server.own_models import add_model
from credal_lab.sessions import runtime
from credal_lab.settings.findings import Defaulted
from credal_lab.tasks import CLASSIFIERS, CLUSTERERS, from_link
from credal_lab.views.new_case import answer_of
from evcore import (
    ECM,
    EKNN,
    FitWarning,
    InputError,
    Masses,
    evaluate,
    load_example,
    open_analysis,
    plot,
    prepare,
    suggest,
)
from evcore._utils.gaps import Gaps
from evcore.classify._folds import folds
from evcore.classify._training import through_pipeline
from evcore.evaluation.adapter import Foreign
from tests.pages.checks import assert_saved_file_reopens, report_of, run_script
from tests.support import ROOT, dataset, uploaded, workspace_of

pytestmark = pytest.mark.filterwarnings("ignore::evcore.FitWarning")
MANUAL = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
(CLASSIFIER,) = re.findall(r"```python\n(# nearest_mean.py.*?)```", MANUAL, re.DOTALL)
(COMMAND,) = re.findall(r"```sh\n(evcore --model.*?)\n```", MANUAL)
OTHERS = """
class Halves:
    def fit(self, X, y=None):
        self.middle = np.median(X[:, 0])

    def predict_mass(self, X):
        right = 1 / (1 + np.exp(5 * (self.middle - X[:, 0])))
        values = np.column_stack([0.9 * (1 - right), 0.9 * right, 0.1 + 0 * right])
        return evcore.Masses(values, [[1, 0], [0, 1], [1, 1]], ["left", "right"])

def calibrated():
    from sklearn.linear_model import LogisticRegression
    return evcore.CalibratedFusion([LogisticRegression()])

def piped():
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    return make_pipeline(StandardScaler(), evcore.ECM(2))

class Broken(NearestMean):
    def fit(self, X, y):
        return 1 / 0
"""
exec(CLASSIFIER + OTHERS, OWN := {})
IRIS = prepare(load_example("iris"), ["petal_length", "petal_width"], "species", scale=False)
MODEL = EKNN(9, 0.9, 1.0)


def test_an_estimator_with_masses_is_scored_by_them():
    X, y = IRIS.X, IRIS.y_train
    belief = np.zeros((150, 3))
    for test in folds(IRIS.codes + 1):
        belief[test] = OWN["NearestMean"]().fit(X[~test], y[~test]).predict_mass(X[test]).singletons()
    found = evaluate(OWN["NearestMean"](), IRIS)
    np.testing.assert_allclose(found.rows.filter(like="belief"), belief)
    assert found.figures.value["answered"] == (belief.max(axis=1) > 0.5).mean() < 1


def test_a_pipeline_answers_as_its_last_step():
    # Classes that are not in the alphabet's order must still keep their own columns.
    order = {"species": ["virginica", "setosa", "versicolor"]}
    data = prepare(load_example("iris"), target="species", categories=order)
    for rule in ({}, {"decide": "upper", "reject": True}):
        piped, alone = (
            evaluate(each, data, **rule) for each in (make_pipeline(SelectKBest(k=4), MODEL), MODEL)
        )
        pd.testing.assert_frame_equal(piped.figures, alone.figures)
    pd.testing.assert_frame_equal(piped.rows, alone.rows, check_like=True)


@pytest.mark.parametrize(
    ("model", "views"), [(MODEL, ("doubt", "confusion", "explain")), (ECM(3), ("mass", "sizes"))]
)
def test_a_pipeline_is_drawn_as_its_last_step(model, views):
    piped = make_pipeline(FunctionTransformer(), model).fit(IRIS.X, IRIS.y_train)
    for view in views:
        ours, theirs = (plot(each, IRIS, view).data[0] for each in (piped[-1], piped))
        np.testing.assert_allclose(*(each.z if each.type == "heatmap" else each.x for each in (ours, theirs)))


def test_a_pipeline_on_a_data_frame_is_drawn_in_the_users_units():
    penguins = dataset("penguins").dropna()
    X = penguins[["bill_length_mm", "body_mass_g", "island"]]
    steps = make_column_transformer((OneHotEncoder(), ["island"]), remainder=StandardScaler())
    piped = make_pipeline(steps, MODEL).fit(X, penguins.species)
    counts = plot(piped, (X, penguins.species), "confusion").data[0].z
    assert counts.sum() == len(X) and np.trace(counts) > 0.9 * len(X)


def test_masses_are_scored_as_they_are():
    focal = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1], [0, 0, 0]]
    values = np.eye(5)[[2] * 50 + [1] * 40 + [0] * 50 + [3] * 6 + [4] * 4]
    masses = Masses(values, focal, IRIS.classes[::-1])
    figures = evaluate(masses, IRIS).figures.value
    assert figures[["answered", "error when answered"]].tolist() == pytest.approx([140 / 150, 10 / 140])
    some = Masses(pd.DataFrame(values).iloc[85:95], focal, IRIS.classes[::-1])
    assert evaluate(some, IRIS).rows["misjudged"].tolist() == ["no"] * 5 + ["yes"] * 5


def test_a_mass_function_is_drawn_alone():
    masses = Masses.from_dict({"a": 0.5, ("a", "b"): 0.3, ("a", "b", "c"): 0.2}, ["a", "b", "c"])
    sets, belief, further = plot(masses).data
    assert list(sets.x) == [0.5, 0.3, 0.2]
    np.testing.assert_allclose((belief.x + further.x)[:3], [1, 0.5, 0.2])
    np.testing.assert_allclose(sum(each.x for each in plot(masses[[0, 0]]).data), 1)


@pytest.mark.parametrize(
    "call",
    [
        lambda: plot(MODEL),
        lambda: plot(Masses(np.ones((31, 1)), [[1, 1]], "ab")),
        lambda: plot(LogisticRegression().fit(IRIS.X, IRIS.y_train), IRIS),
        lambda: evaluate(ECM(3), IRIS),
        lambda: evaluate(OWN["Halves"](), IRIS),
        lambda: evaluate(OWN["NearestMean"], IRIS),
        lambda: evaluate(Masses(np.ones((150, 1)), [[1, 1]], ["a", "b"]), IRIS),
        lambda: evaluate(Masses(np.ones((150, 1)), [[1, 1, 1]], IRIS.classes), IRIS, on=IRIS.table),
    ],
)
def test_what_cannot_be_drawn_or_tested_is_refused(call):
    with pytest.raises(InputError):
        call()


def forget_own_models():
    for methods in (CLASSIFIERS, CLUSTERERS):
        for key in [key for key in methods if key.startswith("own-")]:
            del methods[key]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "nearest_mean.py").write_text(CLASSIFIER + OTHERS)
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    forget_own_models()


def test_the_command_offers_the_manuals_estimator_and_nothing_else_can(folder, monkeypatch, visit):
    monkeypatch.setattr(sys, "argv", COMMAND.split())
    monkeypatch.setattr(runtime, "run_server", lambda *_: None)
    launcher.main()
    result = from_link("classify", {"data": "iris", "method": "own-nearestmean"})
    for view in set(result.views) - {"methods"}:
        assert result.picture(view=view).sentence
    names = run_script(script(result), folder)
    assert tuple(names["held_out"].figures.loc["error"]) == scores_of(result).error
    assert_saved_file_reopens(result)
    assert "NearestMean" in report_of(result)
    content = save("classify", workspace_of(result))

    forget_own_models()
    (folder / "nearest_mean.py").write_text("raise SystemExit")
    with pytest.warns(FitWarning, match="own-nearestmean"):
        assert isinstance(open_analysis(content).model, EKNN)
    user = visit("/classify?data=iris&method=nearest_mean.py:NearestMean")
    assert user.told(Defaulted) and user["Method"] == "eknn"


def test_a_named_clusterer_gets_the_views_of_a_partition(folder):
    add_model("nearest_mean.py:Halves")
    result = from_link("cluster", {"data": "butterfly", "method": "own-halves"})
    for view in set(result.views) - {"consensus"}:
        assert result.picture(view=view).sentence
    names = run_script(script(result), folder)
    np.testing.assert_array_equal(names["masses"].values, result.model.masses_.values)


HOLED = dataset("iris").iloc[::2].reset_index(drop=True)
HOLED.iloc[::7, 2] = np.nan


@pytest.mark.parametrize(
    ("task", "name"),
    [("classify", "NearestMean"), ("classify", "calibrated"), ("cluster", "Halves"), ("cluster", "piped")],
)
def test_a_model_that_takes_no_nan_says_less_of_a_row_with_gaps(task, name, folder):
    add_model(f"nearest_mean.py:{name}")
    HOLED.to_csv(folder / "table.csv", index=False)
    result = from_link(task, {"method": f"own-{name.lower()}", "v0_1": 5.0}, uploaded(HOLED))
    model, X = result.model, result.data.X
    cases = np.where(np.arange(4) < np.arange(5)[:, None], np.nan, X[1])
    masses = model.predict_mass(cases)
    ignorance = masses.mass(masses.classes)
    assert ignorance[0] < ignorance[3] and ignorance[4] == pytest.approx(1)
    rows, last = through_pipeline(model.estimator_, X[[1]])
    np.testing.assert_allclose(masses.contour()[:1], last.predict_mass(rows).contour())
    assert "typical" not in answer_of(result).headline
    assert result.picture(view="explain", row=1).sentence

    names = run_script(script(result), folder)
    np.testing.assert_allclose(names["masses"].contour(), model.predict_mass(X).contour())
    if task == "classify":
        assert tuple(names["held_out"].figures.loc["error"]) == scores_of(result).error
        found = model.prediction(cases)
        np.testing.assert_allclose(found.interval.plausibility, masses.contour())
        np.testing.assert_allclose(found.interval.belief, masses.singletons())
        assert found.sets[4].all() and (found.p_values is None or (found.p_values[4] == 1).all())


def test_a_fitted_model_is_discounted_by_the_completeness_that_ours_use():
    data = prepare(dataset("iris"), target="species", gaps="unknown")
    own = OWN["NearestMean"]().fit(data.X, data.y_train)
    cases = np.where(np.eye(4), np.nan, data.X[0])
    gaps = Gaps(data.X, np.eye(3)[data.codes])
    expected = own.predict_mass(gaps.filled(cases)).singletons() * gaps.completeness(cases)[:, None]
    adopted = own_method(Foreign(own)).adopted(data)
    for model in (adopted, suggest(data, own).fit(data.X, data.y_train)):
        np.testing.assert_allclose(model.predict_mass(cases).singletons(), expected)


def test_a_pipeline_fills_gaps_with_its_own_imputer():
    data = prepare(HOLED, target="species", gaps="unknown")
    model = suggest(data, make_pipeline(SimpleImputer(add_indicator=True), MODEL)).fit(data.X, data.y_train)
    assert model.estimator_[0].indicator_.features_.tolist() == [2]
    assert model.predict_interval(np.full((1, 4), np.nan)).ignorance == pytest.approx(1)


@pytest.mark.parametrize(
    "spec",
    ["nearest_mean.py", "nearest_mean.py:Absent", "absent.py:Name", "sklearn.svm:SVC", "sklearn.svm:Absent"],
)
def test_the_command_says_why_it_cannot_load_a_model(spec, folder):
    with pytest.raises(InputError):
        add_model(spec)


def test_a_fault_of_the_estimator_is_shown_as_its_own(folder):
    add_model("nearest_mean.py:Broken")
    with pytest.raises(InputError, match="ZeroDivisionError"):
        from_link("classify", {"data": "iris", "method": "own-broken"})
