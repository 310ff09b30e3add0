"""The page for new cases: what it holds, and what it claims."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from credal_lab.analysis.analysis import analyse
from credal_lab.analysis.classification import scores_of
from credal_lab.analysis.scales import scale_of
from credal_lab.analysis.scorecard import (
    _strongest,
    scorecard_of,
    scorecard_scores,
    scorecard_scores_elsewhere,
)
from credal_lab.export import case_page as export
from credal_lab.tasks import from_link
from credal_lab.views.page_model import loss_against, own_scores
from evcore import InputError, TooLargeError
from evcore.data.kinds import Category, Number, Scaling
from evcore.evaluation.folds import scoring_folds
from tests.patients import patients, ward
from tests.support import uploaded

pytestmark = pytest.mark.usefixtures("store")
PLAIN = Scaling(scale=False, robust=False, fills=False)


def model_in(page):
    return json.loads(re.search(r"const MODEL = (.*);", page.decode())[1])


def scale(values, subjects=None):
    column = pd.Series(values, name="x")
    categories = [] if column.dtype.kind == "f" else sorted(set(values))
    kind = (Category if categories else Number)(column, categories, PLAIN)
    return scale_of(column, kind, np.arange(len(column)) if subjects is None else subjects)


def test_it_holds_no_value_rare_category_or_rare_class_of_anyone():
    table = patients()
    table.loc[:2, "pain"] = "phantom"
    table.loc[3:5, "outcome"] = "kuru"
    table.loc[6, "marker"] = 987654.321
    page = export.case_page(ward(table))
    assert [word for word in (b"phantom", b"kuru", b"<img") if word in page] == []
    model = model_in(page)
    assert [each["name"] for each in model["classes"]] == ["ill", "well"]
    for feature in model["features"][:3]:
        told = {*feature["knots"], feature["low"], feature["high"]}
        assert not told & set(table[feature["name"]])
    assert model["features"][1]["high"] < 200 and len(page) < export.MAX_BYTES / 10


@pytest.mark.parametrize("n_rows", [20, 400])
def test_a_few_far_values_or_one_far_subject_leave_no_trace(n_rows):
    values = np.sort(np.random.default_rng(0).normal(100, 10, n_rows))
    subjects = np.arange(n_rows).clip(max=n_rows - 8)
    for n_far, groups in ((4, None), (8, subjects)):
        one, other = (scale(np.append(values[:-n_far], [far] * n_far), groups) for far in (500.0, 9e4))
        assert (one.high, one.knots.tolist()) == (other.high, other.knots.tolist()) and one.high < 250


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
@pytest.mark.parametrize("offset", [-500, 0, 2000])
def test_the_limits_enclose_ordinary_data_closely(unit, offset):
    values = unit * (offset + np.random.default_rng(0).uniform(3, 97, 200))
    found = scale(values)
    assert (
        values.min() - 20 * unit < found.low < values.min()
        and values.max() < found.high < values.max() + 20 * unit
    )
    assert len(found.knots) == 7 and found.low <= found.knots[0] and found.knots[-1] <= found.high


def test_what_only_a_few_people_have_is_left_out():
    assert scale([0.0] * 96 + [1.0] * 4) is None
    assert scale(["a"] * 96 + ["b"] * 4) is None
    visits = ["a"] * 40 + ["b"] * 40 + ["c"] * 10
    assert scale(visits).categories == ("a", "b", "c")
    assert scale(visits, np.arange(90).clip(max=80)).categories == ("a", "b")


def test_its_figures_are_a_direct_count_on_the_folds_of_the_model_on_screen():
    result = ward(kept=2)
    data, design = result.data, result.fit.design
    n_wrong = 0
    for fold in scoring_folds(design, False):
        card = _strongest(design, fold.train, list(data.frame), 2)
        assert not set(card.rows) & set(fold.test)
        X = card.read(data.frame.iloc[fold.test])
        is_wrong = card.model.predict(X) != np.array(data.classes)[data.codes[fold.test]]
        n_wrong += (is_wrong | np.isnan(X).all(axis=1)).sum()
    scores, own = scorecard_scores(result), own_scores(result)
    assert scores.held.error == pytest.approx(n_wrong / 240)
    assert loss_against(scores, own).value == pytest.approx(n_wrong / 240 - own.held.error)
    assert sum(band["right"] for band in model_in(export.case_page(result))["record"]) == 240 - n_wrong


def test_the_user_keeps_the_strongest_features_and_may_bar_any():
    def asked(**link):
        return [each.name for each in scorecard_of(ward(**link)).scales]

    assert asked(kept=2) == ["marker", "pain"]
    assert asked(kept=1, left_off="2") == ["pain"]
    with pytest.raises(InputError):
        asked(left_off=list("123456"))


def test_held_out_rows_take_no_part_in_choosing_features_knots_or_weights():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(60, 120))).add_prefix("gene").assign(kind=["a", "b"] * 30)
    weights = []
    for _ in range(2):
        design = from_link("classify", {"method": "logistic", "ridge": 1}, uploaded(table)).fit.design
        fold = scoring_folds(design, False)[0]
        weights.append(np.vstack(_strongest(design, fold.train, list(design.data.frame), 5).model.weights_))
        table = table.copy()
        table.iloc[fold.test, :60] += 3.0 * (fold.test % 2)[:, None]
    np.testing.assert_array_equal(*weights)


def test_a_page_of_too_few_rows_or_too_many_bytes_is_refused(monkeypatch):
    with pytest.raises(InputError):
        export.case_page(ward(patients(9)))
    monkeypatch.setattr(export, "MAX_BYTES", 10_000)
    with pytest.raises(TooLargeError):
        export.case_page(ward())


def test_other_files_test_the_pages_own_model():
    other = patients(100, seed=2)
    result = ward()
    result = analyse(
        result.task, result.task.set_up(replace(result.setup.columns, others=(uploaded(other),)))
    )
    card = scorecard_of(result)
    n_wrong = (card.model.predict(card.read(other)) != other.outcome).sum()
    assert scorecard_scores_elsewhere(result).held.error == pytest.approx(n_wrong / 100)
    on_screen = scores_of(result).held.error
    assert f"{n_wrong:.1f}%, against {on_screen:.1%}" in result.picture(view="page").sentence
