"""What Classify opens on, and where messages stand."""

import io
import re
from dataclasses import replace

import pandas as pd
import pytest

from credal_lab.analysis.plane_choice import plane_of
from credal_lab.analysis.titles import distinct_titles
from credal_lab.export.tables import workbook
from credal_lab.settings.findings import Reset
from credal_lab.tasks import from_link
from credal_lab.ui.page import Refused
from credal_lab.views.ring import bars_html, bars_of, opening_case
from tests.support import dataset, uploaded


@pytest.mark.parametrize("method", ["eknn", "logistic", "bayes"])
def test_the_bars_are_the_masses_of_the_case(method):
    result = from_link("classify", {"data": "iris", "method": method})
    case = opening_case(plane_of(result))
    prediction = result.fit.predict(case.X)
    by_size = pd.Series(prediction.masses.values[0]).groupby(prediction.masses.focal.sum(axis=1)).sum()
    expected = [*prediction.masses.singletons()[0], by_size.get(2, 0), by_size.get(3, 0)]
    *masses, conflict = (bar.share for bar in bars_of(result, case))
    assert masses == pytest.approx(expected, abs=1e-9)
    assert conflict == pytest.approx(prediction.interval.conflict[0])


def test_a_name_stays_text_in_the_bars():
    result = from_link("classify", {"data": "iris", "names": "setosa:<img>"})
    assert "&lt;img&gt;" in bars_html(result, opening_case(plane_of(result)))


def test_the_opening_ring_is_no_setting_and_reaches_no_report(visit):
    user = visit("/classify?data=iris")
    assert user.picture["layout"]["meta"]["case"] == pytest.approx([4.95, 1.65])
    assert not [key for key in user.query if re.fullmatch(r"row|v\d+_\d+", key)]
    assert b'"chosen case"' not in user.press("Add this picture").download("Download report")


def test_only_a_clashing_name_is_passed_over():
    usual = ("1", "2", "3")
    assert distinct_titles(("a", "a", "b"), usual) == ("a", "2", "b")
    assert distinct_titles(("2", "2", "b"), usual) == ("1", "2", "b")
    assert distinct_titles(("2", "a", "a"), usual) == ("2", "a", "3")
    assert distinct_titles(("3", "a", "a"), usual) == ("1", "a", "3")


def test_an_emptied_box_stays_empty_and_a_refused_file_is_told_at_its_uploader(visit):
    user = visit("/cluster?data=butterfly")
    assert "is suggested" not in user.text
    before = user.picture
    assert user.set("Most steps", None).run()["Most steps"] is None
    assert user.picture == before
    assert user.set("Most steps", 77).query["steps"] == ["77"]
    user.upload(("results.csv", b"a,b\n1,2\n"))
    assert user.told(Refused) and user.app.sidebar.error and not user.app.main.error


def test_a_move_that_has_the_fit_refused_is_undone_and_told_beside_its_control(visit):
    user = visit("/data").upload(("few.csv", b"a,b\n" + b"0.5,1.5\n4.5,2.5\n9.5,7.5\n" * 9))
    before = user.open("/cluster").set("Clusters (c)", 2).picture
    user.set("Clusters (c)", 5)
    assert [each.source for each in user.told(Refused)] == ["c"]
    assert user.app.sidebar.error and not user.app.main.error
    assert user.picture == before and user.query["c"] == ["2"]


def test_new_cases_that_no_longer_fit_leave_the_workbook_whole():
    stale = uploaded(dataset("iris")[["sepal_length", "sepal_width"]])
    result = from_link("classify", {"data": "iris"})
    content = workbook(replace(result, dataset=replace(result.dataset, others=(stale,))))
    sheets = pd.read_excel(io.BytesIO(content), None, engine="openpyxl")
    assert len(sheets["Results"]) == 150
    assert "petal_length" in sheets["New cases"]["note"][0]


def test_lowering_c_drops_only_the_names_of_the_clusters_that_merge(visit):
    user = visit("/cluster?data=iris&c=3&names=1:small&names=2:medium&names=3:large")
    user.set("Clusters (c)", 2)
    assert [found.is_partial for found in user.told(Reset)] == [True]
    assert "1:small" in user.query["names"] and len(user.query["names"]) < 3
