"""A gap is ignorance."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

import evcore
from credal_lab.export import tables
from credal_lab.tasks import TASKS, from_link
from credal_lab.views.new_case import answer_of
from tests.pages.checks import reopened
from tests.support import ROOT, dataset, uploaded

pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.filterwarnings("ignore::evcore.FitWarning")]
FEATURES = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "island"]
WHOLE = dataset("penguins").dropna()[[*FEATURES, "species"]].iloc[::3].reset_index(drop=True)
HOLED = WHOLE.mask((np.random.default_rng(0).random(WHOLE.shape) < 0.1) & (WHOLE.columns != "species"))
DATA = evcore.prepare(HOLED, FEATURES, "species", gaps="unknown")
METHODS = [(task, method) for task in TASKS for method in TASKS[task].fitted_methods]


def unsaid(model, frame):
    """The mass of the sets of several classes."""
    masses = model.predict_mass(DATA.new_cases(frame).X)
    return masses.values @ (masses.focal.sum(axis=1) > 1)


@pytest.mark.parametrize(("task", "method"), METHODS)
def test_the_more_a_row_lacks_the_less_is_said_of_it(task, method):
    model = from_link(task, {"method": method, "c": 3}, uploaded(HOLED)).model
    assert adjusted_rand_score(WHOLE["species"], model.predict(DATA.X)) > 0.6
    steps = np.array([unsaid(model, WHOLE.assign(**dict.fromkeys(FEATURES[:k]))) for k in range(5)])
    assert (np.diff(steps.mean(axis=1)) > 0).all() and (steps[1] >= steps[0]).mean() > 0.8
    np.testing.assert_allclose(steps[-1], 1, atol=1e-6)
    if is_classifier(model):
        case = DATA.X[np.isnan(DATA.X).any(axis=1)][:1]
        pooled = evcore.combine(list(model.explain(case).masses))
        np.testing.assert_allclose(pooled.contour(), model.predict_mass(case).contour(), atol=1e-9)


@pytest.mark.parametrize(("task", "method"), METHODS)
def test_a_wide_table_leaves_its_gaps_open_by_default(task, method):
    rng = np.random.default_rng(0)
    kinds = np.arange(60) % 2
    table = pd.DataFrame(rng.normal(size=(60, 400)) + np.outer(kinds, rng.normal(size=400))).add_prefix(
        "gene"
    )
    table = table.mask(rng.random(table.shape) < 0.1).assign(kind=np.array(["a", "b"])[kinds])
    result = from_link(task, {"method": method, "c": 2}, uploaded(table))
    assert result.data.has_gaps and adjusted_rand_score(kinds, result.model.predict(result.data.X)) == 1
    cases = np.where(np.arange(400) < np.array([[0], [398], [400]]), np.nan, result.data.X[:1])
    masses = result.model.predict_mass(cases)
    most_known, two_known, none_known = masses.mass(masses.classes)
    assert most_known < two_known and two_known > 0.8 and none_known == pytest.approx(1)


def test_a_wide_analysis_that_was_saved_with_its_gaps_filled_keeps_its_numbers():
    result = reopened((ROOT / "tests" / "saved" / "wide5.credal").read_bytes())
    expected = pd.read_csv(ROOT / "tests" / "saved" / "wide5.csv")
    assert result.data.gaps == "fill"
    np.testing.assert_allclose(tables.full_table(result)[expected.columns], expected, atol=1e-6)


@pytest.mark.parametrize("make", [evcore.EVCLUS, evcore.EKNNClus])
def test_gowers_metric_leaves_gaps_in_numbers_and_in_text_open(make):
    model = make(metric="gower", gaps="unknown").fit(HOLED[FEATURES])
    whole = WHOLE[FEATURES]
    cases = (whole, whole.assign(island=None), whole.assign(**dict.fromkeys(FEATURES, np.nan)))
    doubts = [model.predict_mass(case).mass(model.masses_.classes).mean() for case in cases]
    assert doubts[0] < doubts[1] < doubts[2] == pytest.approx(1)
    nullable = HOLED[FEATURES].convert_dtypes().assign(unasked=pd.array([None] * len(HOLED), "Int64"))
    assert adjusted_rand_score(model.labels_, clone(model).fit(nullable).labels_) == 1
    with pytest.raises(evcore.InputError, match="Fill them"):
        make(metric="gower").fit(HOLED[FEATURES])


def test_a_fusion_hands_a_frame_with_gaps_and_text_to_its_members():
    member = make_pipeline(
        make_column_transformer(("passthrough", FEATURES[:2])), evcore.EKNN(gaps="unknown")
    )
    fusion = evcore.EvidentialFusion([member], gaps="unknown").fit(HOLED[FEATURES], HOLED["species"])
    alone = clone(member).fit(HOLED[FEATURES], HOLED["species"])
    assert (fusion.predict(WHOLE[FEATURES]) == alone.predict(WHOLE[FEATURES])).all()


@pytest.mark.parametrize("method", TASKS["cluster"].fitted_methods)
def test_an_ordinary_value_among_empty_fields_is_not_called_strange(method):
    answer = answer_of(from_link("cluster", {"method": method, "c": 3, "v0_1": 47}, uploaded(HOLED)))
    assert answer.headline.startswith("Its values") and not answer.support


def test_a_missing_feature_has_no_weight_and_whole_rows_are_unchanged():
    whole = evcore.prepare(WHOLE, FEATURES, "species")
    plain, keeping = (
        evcore.EvidentialLogistic(gaps=rule).fit(whole.X, whole.y_train) for rule in ("refuse", "unknown")
    )
    np.testing.assert_array_equal(plain.predict_mass(whole.X).values, keeping.predict_mass(whole.X).values)
    weights = keeping.weights_of_evidence(np.where(np.arange(6) == 1, np.nan, whole.X[:1]))[1][0]
    assert (weights[1] == 0).all() and weights[0].any()


def test_gaps_are_refused_unless_they_are_declared_unknown():
    for model in (evcore.EKNN(), evcore.GeneralizedBayes(), evcore.EVCLUS()):
        with pytest.raises(evcore.InputError, match="Fill them"):
            model.fit(DATA.X, DATA.y_train)


@pytest.mark.parametrize(("task", "method"), METHODS)
def test_every_view_takes_rows_with_gaps(task, method):
    row = int(HOLED["bill_length_mm"].isna().argmax()) + 1
    result = from_link(task, {"method": method, "gaps": "unknown", "row": row, "c": 3}, uploaded(HOLED))
    for key in set(result.views) - {"sweep", "band", "count", "methods"}:
        picture = result.picture(view=key)
        assert "nan" not in " ".join([picture.sentence, *picture.notes]).split(), key
    assert "no evidence: bill_length_mm" in result.picture(view="explain").card.remarks
    assert tables.full_table(result)["ignorance"].notna().all()
