"""`evaluate` on other tables, a split and sites."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from evcore import EKNN, FitWarning, InputError, evaluate, plot, prepare
from evcore.data.second_table import typed_like
from evcore.data.table import Table
from evcore.evaluation.causes import GapCode, OtherCodes, OtherDegrees, OtherUnit, Renumbered, Swapped
from evcore.evaluation.folds import Design
from evcore.evaluation.other_data import other_data
from evcore.evaluation.outside import OutsideTest
from evcore.evaluation.outside_findings import (
    AnswersLess,
    LosesCoverage,
    SeenRows,
    Untested,
    WeakSites,
)
from tests.support import clinic, dataset

pytestmark = pytest.mark.filterwarnings("ignore::evcore.FitWarning")
FEATURES = ["age", "weight", "chol", "temperature", "smoker", "pain"]
MODEL = EKNN(9, 0.9, 0.3, feature_weights=None)
HERE = clinic(240, 0)
THERE = pd.concat([clinic(90, 1).assign(site="north"), clinic(60, 2).assign(site="south")], ignore_index=True)


def prepared(table=HERE, **keywords):
    return prepare(table, FEATURES, "outcome", **keywords)


def found(evaluation, kind):
    return [each for each in evaluation.findings if isinstance(each, kind)]


def counted(training, tested):
    """The figures, from public predictions alone."""
    data = prepared(training)
    model = EKNN(**MODEL.get_params()).fit(data.X_train, data.y_train)
    X = data.new_cases(tested).X
    sets = model.predict_set(X)
    is_true = model.classes_ == tested.outcome.to_numpy()[:, None]
    is_answered = sets.sum(axis=1) == 1
    is_covered = (sets & is_true).any(axis=1)
    return {
        "answered": is_answered.mean(),
        "error when answered": 1 - is_covered[is_answered].mean(),
        "coverage": is_covered.mean(),
        "error": (model.predict(X) != tested.outcome).mean(),
        "area under the ROC curve": roc_auc_score(is_true[:, 0], model.predict_proba(X)[:, 0]),
    }


def assert_counted(figures, training, tested):
    expected = counted(training, tested)
    assert 0 < expected["answered"] < 1
    assert {name: figures[name] for name in expected} == pytest.approx(expected, abs=1e-12)


def test_outside_figures_equal_a_direct_count():
    result = evaluate(MODEL, prepared(), on=THERE, by="site")
    assert_counted(result.figures.value, HERE, THERE)
    assert result.by_group.rows.to_dict() == {"north": 90, "south": 60}
    for site, rows in THERE.groupby("site"):
        line = result.by_group.loc[site]
        assert_counted(line, HERE, rows)
        wilson = binomtest(round(line.coverage * len(rows)), len(rows)).proportion_ci(method="wilson")
        assert (line["coverage low"], line["coverage high"]) == pytest.approx(wilson)
    pd.testing.assert_frame_equal(result.internal, evaluate(MODEL, prepared()).figures)
    assert (result.rows["recorded class"].to_numpy() == THERE.outcome).all()
    assert result.shift.empty

    by_table = evaluate(MODEL, prepared(), on=dict(list(THERE.groupby("site"))))
    pd.testing.assert_frame_equal(by_table.by_group, result.by_group)


def test_each_site_is_tested_by_a_model_of_the_others():
    table = pd.concat([HERE.assign(site="home"), THERE], ignore_index=True)
    result = evaluate(MODEL, prepared(table), by="site")
    for site, rows in table.groupby("site"):
        assert_counted(result.by_group.loc[site], table[table.site != site], rows)
    pd.testing.assert_frame_equal(result.internal, evaluate(MODEL, prepared(table)).figures)

    # A site counts neither as one case in its own interval, nor as a feature that differs.
    grouped = evaluate(MODEL, prepared(table, groups="site"), by="site")
    pd.testing.assert_frame_equal(grouped.by_group, result.by_group)
    assert evaluate(MODEL, prepare(table, [*FEATURES, "site"], "outcome"), by="site").shift.empty


def test_a_split_is_compared_with_its_training_part():
    table = pd.concat([HERE.assign(part="train"), THERE.assign(part="test", age=THERE.age + 15)])
    result = evaluate(MODEL, prepared(table, split="part"), positive="ill")
    assert_counted(result.figures.value, HERE, table[table.part == "test"])
    pd.testing.assert_frame_equal(result.internal, evaluate(MODEL, prepared(), positive="ill").figures)
    assert result.shift.index.tolist() == ["age"]


def test_an_ordinary_classifier_and_counted_rows():
    data = prepared(HERE.assign(n=1), counts="n")
    weighted = THERE.assign(n=np.arange(len(THERE)) % 3)
    is_wrong = (
        LogisticRegression().fit(data.X, data.y_train).predict(data.new_cases(THERE).X) != THERE.outcome
    )
    error = evaluate(LogisticRegression(), data, on=weighted).figures.value["error"]
    assert error == pytest.approx(np.average(is_wrong, weights=weighted.n))


def shifts(here, there, features=FEATURES, target="outcome", **keywords):
    data = prepare(here, features, target, **keywords)
    return OutsideTest(Design(data, "folds", 0, data.groups), other_data(data, {"": there}, None)).shifts()


@pytest.mark.parametrize(
    ("feature", "change", "cause"),
    [
        ("chol", lambda x: x / 38.67, OtherUnit(1 / 38.67, "mmol/L and mg/dL of cholesterol")),
        ("weight", lambda x: x * 2.205, OtherUnit(2.205, "kilograms and pounds")),
        ("weight", lambda x: x * 1000, OtherUnit(1000, "metric units")),
        ("age", lambda x: x * 12, OtherUnit(12, "years and months")),
        ("temperature", lambda x: 1.8 * x + 32, OtherDegrees(True)),
        ("temperature", lambda x: x.mask(x.index % 8 == 0, 0), GapCode(0, False)),
        ("pain", lambda x: x - 1, Renumbered(-1)),
        ("smoker", lambda x: x + 1, Renumbered(1)),
        ("smoker", lambda x: 1 - x, Swapped()),
        ("pain", lambda x: x.replace({1: 10, 2: 10, 3: 10, 4: 10}), OtherCodes(("10",))),
        ("age", lambda x: x + 12, None),
        ("weight", lambda x: x.mask(x.index % 2 == 0), None),
    ],
)
def test_a_change_is_found_in_its_feature_alone_and_named(feature, change, cause):
    (shift,) = shifts(HERE, THERE.assign(**{feature: change(THERE[feature])}))
    assert (shift.feature, shift.cause) == (feature, cause)


def test_a_shift_is_in_the_users_units():
    there = THERE.assign(chol=THERE.chol / 38.67)
    with pytest.warns(FitWarning, match="chol"):
        line = evaluate(MODEL, prepared(kinds={"chol": "log"}), on=there).shift.loc["chol"]
    assert (line.here, line.there) == pytest.approx((HERE.chol.median(), there.chol.median()))


@pytest.mark.parametrize(("name", "target"), [("heart", "chd"), ("penguins", "species"), ("wine", None)])
def test_a_random_half_shows_no_difference(name, target):
    table = dataset(name)
    target = target or table.columns[-1]
    for seed in range(5):
        half = table.sample(frac=0.5, random_state=seed)
        assert not shifts(half, table.drop(half.index), None, target)


def test_a_subjects_rows_count_once_as_evidence_of_a_difference():
    def visits(seed):
        table = clinic(20, seed).assign(patient=np.arange(20) + 20 * seed)
        return table.loc[table.index.repeat(30)]

    assert shifts(visits(1), visits(2), groups=False)
    assert not shifts(visits(1), visits(2), groups="patient")


def test_coverage_is_said_to_be_kept_only_where_it_is():
    unfamiliar = THERE.assign(age=THERE.age + 40)
    (kept,) = found(evaluate(MODEL, prepared(), on=unfamiliar), AnswersLess)
    assert kept.answered[1] < kept.answered[0] and kept.coverage[1] >= kept.coverage[0] and not kept.sites
    assert not found(evaluate(MODEL, prepared(), on=THERE), AnswersLess | LosesCoverage)

    reversed_ = THERE.assign(outcome=THERE.outcome.map({"ill": "well", "well": "ill"}))
    (lost,) = found(evaluate(MODEL, prepared(), on=reversed_), LosesCoverage)
    assert lost.errors[1] > 0.5 > lost.errors[0] and "less reliable" in str(lost)
    mixed = evaluate(MODEL, prepared(), on={"far": unfamiliar, "odd": reversed_})
    assert [each.sites for each in found(mixed, AnswersLess | WeakSites)] == [("far",), ("odd",)]


def test_a_test_that_cannot_be_fair_says_so():
    overlapping = pd.concat([THERE, HERE.head(40)], ignore_index=True)
    assert found(evaluate(MODEL, prepared(), on=overlapping), SeenRows) == [SeenRows(40)]
    known = prepared(HERE.assign(patient=HERE.index // 2), groups="patient")
    returning = THERE.assign(patient=THERE.index + 100)
    assert found(evaluate(MODEL, known, on=returning), SeenRows) == [SeenRows(20, "patient")]
    stranger = evaluate(
        MODEL, prepared(), on=THERE.assign(outcome=THERE.outcome.mask(THERE.index < 7, "dead"))
    )
    assert found(stranger, Untested)[0].unseen.count == 7 and stranger.by_class.rows.sum() == 143
    with warnings.catch_warnings(action="error"):
        evaluate(LogisticRegression(), prepared(), on=THERE)


@pytest.mark.parametrize(
    ("keywords", "option"),
    [
        ({"on": THERE.drop(columns="outcome")}, "on"),
        ({"on": THERE.drop(columns="age")}, "on"),
        ({"on": THERE.assign(outcome=1)}, "on"),
        ({"on": {}}, "on"),
        ({"on": "there.csv"}, "on"),
        ({"on": THERE, "by": "ward"}, "by"),
        ({"on": THERE, "test": "holdout"}, "test"),
        ({"by": "weight"}, "by"),
        ({"by": "ward"}, "by"),
        ({"test": "sites"}, "test"),
    ],
)
def test_refusals_name_the_argument(keywords, option):
    with pytest.raises(InputError) as refusal:
        evaluate(MODEL, prepared(), **keywords)
    assert refusal.value.option == option


def test_a_code_for_gaps_is_one_in_every_column_of_its_file():
    first = Table(pd.DataFrame({"a": [1.0, 2, 3], "b": [0.0, 3, 6], "c": [-20.0, 0, 20]}))
    second = Table(pd.DataFrame({"a": [-9.0, 2], "b": [-9.0, -1], "c": [-9.0, 1]}))
    assert typed_like(second, first).frame.isna().sum().to_dict() == {"a": 1, "b": 1, "c": 0}


def test_plot_draws_each_sites_figures():
    data = prepared()
    model = EKNN(**MODEL.get_params()).fit(data.X, data.y_train)
    result = evaluate(MODEL, data, on=THERE, by="site")
    drawn = plot(model, data, "outside", on=THERE, by="site").data[2].x
    expected = [result.internal.value.coverage, *result.by_group.coverage, result.figures.value.coverage]
    np.testing.assert_allclose(drawn, expected)
