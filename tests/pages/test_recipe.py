"""The clusterer and the classifier of docs/architecture.md work everywhere, by that recipe alone."""

import io
import re
import sys
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from credal_lab.analysis.classification import scores_of
from credal_lab.export import report
from credal_lab.export.script import script
from credal_lab.tasks import CLASSIFIERS, CLUSTERERS, TASKS, from_link
from evcore.classify._folds import folds
from tests.pages.checks import assert_saved_file_reopens, assert_script_reproduces, body, report_of
from tests.support import ROOT

MANUAL = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
ADDED = [("cluster", "fading", "Reach"), ("classify", "means", "Margin")]


@pytest.fixture(autouse=True)
def recipe(monkeypatch, store):
    module = ModuleType("recipe")
    module.CLUSTERERS, module.CLASSIFIERS = CLUSTERERS, CLASSIFIERS
    monkeypatch.setitem(sys.modules, "recipe", module)
    monkeypatch.setattr(report, "get_plotlyjs", str)
    exec("\n".join(re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)), vars(module))
    yield
    del CLUSTERERS["fading"], CLASSIFIERS["means"]


@pytest.mark.parametrize(("task", "method", "label"), ADDED)
def test_every_view_has_its_picture_report_script_and_saved_file(task, method, label, tmp_path):
    result = from_link(task, {"data": "iris", "method": method, label.lower(): 0.5})
    assert set(TASKS[task].views) - set(result.views) == {"sweep"}
    for view in result.views:
        shown = result.changed(view=view)
        page = report_of(shown)
        assert result.method.label in page and "be drawn" not in page, view
        assert_script_reproduces(shown, tmp_path)
        assert_saved_file_reopens(shown)
    assert "How to read it" in body(report.case_report(result))


@pytest.mark.parametrize(("task", "method", "label"), ADDED)
def test_the_page_draws_its_control_and_its_link_gives_the_same_picture(task, method, label, visit):
    user = visit(f"/{task}?data=iris").set("Method", method).view("explain").set(label, 2.0)
    assert (user.query[label.lower()], user.messages) == (["2"], "")
    assert visit(user.url).picture == user.picture


def test_the_classifiers_own_sets_are_what_every_view_uses(visit):
    result = from_link("classify", {"data": "iris", "method": "means"})
    X, y = result.data.X, result.data.y_train
    sizes = np.zeros(150, dtype=int)
    for test in folds(result.data.codes + 1):
        sizes[test] = clone(result.model).fit(X[~test], y[~test]).predict_set(X[test]).sum(axis=1)
    assert (scores_of(result).acts.undecided).sum() == (sizes > 1).sum()
    assert "cannot decide between" in result.picture(view="explain", row=sizes.argmax() + 1).sentence
    table = pd.read_csv(io.BytesIO(visit("/classify?data=iris&method=means").download("Table as CSV")))
    assert (table["decision"].str.contains(" or |any") == (sizes > 1)).all()
    wide, narrow = (result.refitted(margin=margin).picture(view="coverage").sentence for margin in (3, 0))
    assert wide != narrow


def test_data_about_rows_reaches_the_fit_and_the_script():
    result = from_link("cluster", {"data": "generated", "strays": 20, "method": "fading"})
    unweighted = type(result.model)(3).fit(result.data.X)
    assert abs(result.model.masses_.values - unweighted.masses_.values).max() > 0.01
    assert "weights=[2.0" in script(result)
