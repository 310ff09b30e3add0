"""With individual rows turned off, nothing that leaves the app tells of one; and no link ever does."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from hypothesis.strategies import integers, just, tuples

from credal_lab.analysis.privacy import microaggregate
from credal_lab.charts.figure import COUNTS, REGION
from credal_lab.export import report
from credal_lab.export.script import script
from credal_lab.tasks import TASKS, from_link
from credal_lab.wording.description import WITHHELD, describe_groups
from evcore.data.preparation import prepare
from tests.pages.checks import body, report_of
from tests.support import DATASETS, dataset, rows_in, uploaded

pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.filterwarnings("ignore::evcore.FitWarning")]
PEOPLE = dataset("iris").iloc[::3].reset_index(drop=True)
PEOPLE = PEOPLE.assign(patient_id=[f"secret{row}" for row in PEOPLE.index])
# One row stands out, at the end of two ranges.
PEOPLE.loc[24, ["sepal_length", "petal_width"]] = 17.131, 9.873
SECRETS = ("secret", "17.13", "9.87", "Its recorded class")
SWITCH = "Individual rows in the report"
SELECTED = {"row": 25, "hold": 25, "plane": "features", "x": 2, "y": 3}
METHODS = [(task, method) for task in TASKS for method in TASKS[task].fitted_methods]


def points_drawn(page):
    figures = [json.loads(part.partition(")</script>")[0]) for part in page.split("<script>draw(")[1:]]
    traces = [trace for figure in figures for trace in figure["data"] if "markers" in trace.get("mode", "")]
    return sum(rows_in(trace) for trace in traces if "customdata" in trace)


@pytest.mark.parametrize(("task", "method"), METHODS)
def test_no_view_puts_a_row_in_a_report_or_a_script(task, method, monkeypatch):
    monkeypatch.setattr(report, "get_plotlyjs", str)
    result = from_link(task, {"method": method, **SELECTED, "v0_2": 3.217}, uploaded(PEOPLE))
    assert points_drawn(report_of(result.changed(view="rows"))) >= len(PEOPLE)
    own_views = [key for key in result.views if method in ("eknn", "ecm") or key in result.method.views]
    for view in ["explain", *own_views]:
        shown = result.changed(view=view)
        page = report_of(shown, with_rows=False)
        assert points_drawn(page) == 0, view
        for text in (page, script(shown, with_rows=False)):
            assert [word for word in (*SECRETS, "3.217") if word in text] == [], view

    unchanged = from_link(task, {"method": method, **SELECTED}, uploaded(PEOPLE))
    expected = SECRETS if task == "classify" else SECRETS[:3]
    assert all(word in body(report.case_report(unchanged)) for word in expected)


def on_people(visit):
    return visit("/data").upload(("people.csv", PEOPLE.to_csv(index=False).encode())).go("/classify")


def test_a_users_own_rows_stay_out_of_the_report_alone_until_they_ask(visit):
    user = on_people(visit).click_at(0, 0, position=24)
    assert "secret" not in body(user.download("Download report"))
    assert "secret24" in body(user.download("Download this case"))
    assert user.download("Table as CSV").count(b"secret") == len(PEOPLE)
    assert "secret" in body(user.set(SWITCH, True).download("Download report"))
    assert user.set("Data", "iris")[SWITCH] and not user.set("Data", "own").go("/cluster")[SWITCH]


def test_a_link_to_an_upload_holds_no_names_or_values(visit):
    user = visit("/data").upload(DATASETS / "penguins_raw.csv").edit(features="c10-12")
    user.go("/classify").view("new").set("How γ is set", "each").set("Culmen Length (mm)", "41.25")
    user.set("Gentoo penguin (Pygoscelis papua)", "Bigbird")
    secrets = ("Culmen", "Adelie", "41.25", "Bigbird")
    held = repr(user.tab.workspace.settings)
    assert np.all([word in held for word in secrets])
    assert [word for word in secrets if word in user.url] == []
    assert "ask for the saved analysis" in visit(user.url).upload(DATASETS / "penguins_raw.csv").messages


def test_neither_back_nor_a_link_nor_a_file_nor_another_table_lets_the_rows_out(visit):
    user = on_people(visit).set(SWITCH, True).set("Neighbours (K)", 3).set("Neighbours (K)", 4)
    link, saved = user.url, user.download("Save the analysis")
    assert not user.set(SWITCH, False).back().back()[SWITCH]
    assert not user.open(f"{link}&with_rows=1")[SWITCH]
    assert not user.go("/data").upload(("people.credal", saved))[SWITCH]
    assert not visit("/data").upload(("people.credal", saved))[SWITCH]
    assert user.set(SWITCH, True).set("Neighbours (K)", 5).back().reload()[SWITCH]
    cohort = ("more.csv", PEOPLE[1:].to_csv(index=False).encode())
    assert not user.go("/data").upload(cohort).go("/classify")[SWITCH]


def test_a_report_without_rows_does_not_profile_a_category_of_one():
    table = dataset("iris").assign(ward=["Lonely"] + ["North", "South"] * 74 + ["North"])
    result = from_link("cluster", {"features": ["c1", "c3", "c6"]}, uploaded(table))
    assert "Lonely" in report_of(result)
    assert "Lonely" not in report_of(result, with_rows=False)


@given(arrays(float, tuples(integers(0, 200), just(2)), elements=integers(-5, 5)))
def test_every_marker_stands_for_five_rows_or_more_and_together_for_all(xy):
    centres, counts = microaggregate(xy)
    assert counts.sum() == (len(xy) if len(xy) >= 5 else 0) and (counts >= 5).all()
    np.testing.assert_allclose(counts @ centres, xy.sum(axis=0) * (len(xy) >= 5), atol=1e-9)


@pytest.mark.parametrize(("task", "view"), [("classify", "decision"), ("cluster", "approximations")])
def test_a_report_without_rows_still_has_its_pictures_with_counts(task, view):
    result = from_link(task, {"view": view, "features": ["c3", "c4"]}, uploaded(dataset("iris")))
    (part, *_) = report.reporter_of(result, with_rows=False).redrawn(result.given)
    circles = [each for each in part.figure["data"] if each.get("meta") == COUNTS and each["xaxis"] == "x"]
    assert 130 <= sum(int(count) for each in circles for count in each["text"]) <= 150
    assert any(each["type"] == "heatmap" or each.get("meta") == REGION for each in part.figure["data"])


def test_a_map_of_neighbours_does_not_outline_a_lone_row():
    link = {"features": ["c1", "c4"], "view": "plausibility", "k": 1, "gamma": 5, "scale": 0}
    result = from_link("classify", link, uploaded(PEOPLE))

    def far_out(result):
        maps = [each for each in result.picture().figure["data"] if each["type"] == "heatmap"]
        return np.array([each["z"][len(each["z"]) // 2 :] for each in maps])

    assert np.ptp(far_out(result)) > 0.3
    assert not far_out(replace(result, shows_rows=False)).any()


def test_a_report_without_rows_does_not_quote_the_row_that_a_filter_removes():
    result = from_link("classify", {"filters": ["c6:!=secret24", "c1:>=4.5"]}, uploaded(PEOPLE))
    assert len(result.data.X) < len(PEOPLE) and "secret24" in report_of(result)
    page = report_of(result, with_rows=False)
    assert "secret" not in page and "4.5" in page


def test_a_small_count_cannot_be_found_by_subtraction():
    table = pd.DataFrame({"x": np.arange(60.0), "ecg": ["flat"] * 40 + ["high"] * 17 + ["odd"] * 2 + [None]})
    lines = describe_groups(prepare(table, ["x", "ecg"]), {"all": np.ones(60, bool)}, with_rows=False)["all"]
    assert lines.filter(like="ecg").tolist() == ["40 (68%)", WITHHELD, WITHHELD, WITHHELD]
