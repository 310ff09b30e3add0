"""What leaves the app gives the numbers on screen, and keeps users' text as text."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from credal_lab.analysis.page_controls import unused_settings
from credal_lab.export import report, tables
from credal_lab.export.script import script
from credal_lab.files.saved import save
from credal_lab.tasks import TASKS, from_link
from tests.pages.checks import assert_saved_file_reopens, assert_script_reproduces, body, report_of
from tests.support import CASES, dataset, uploaded, workspace_of

pytestmark = pytest.mark.usefixtures("store")
AWKWARD_NAMES = ["<b>size</b>", "$cost$ *net*", 'it\'s "odd"\\', "=SUM(A1)", "{=kind}"]
AWKWARD = (
    dataset("iris")
    .iloc[::2]
    .set_axis(AWKWARD_NAMES, axis=1)
    .replace({"setosa": "=1+1", "virginica": "</script>[a](b)"})
)
AWKWARD.iloc[3, 0] = np.nan
CONTENT = AWKWARD.to_csv(index=False).encode()
LINKS = [(task, {"method": key}) for task in TASKS for key in TASKS[task].fitted_methods] + [
    *(
        ("classify", {"method": "logistic", "basis": basis, "view": "weights"})
        for basis in ("splines", "rbf", "kernel", "perceptron")
    ),
    (
        "classify",
        {
            "labels": "simulated",
            "gamma_mode": "each",
            "view": "decision",
            "decide": "upper",
            "reject": True,
            "row": 0,
            "v0_1": 6,
        },
    ),
    (
        "cluster",
        {"method": "evclus", "metric": "gower", "view": "shepard", "names": {1: "x", 2: "y", 3: "z"}},
    ),
    ("cluster", {"by_share": True, "view": "compare", "pinned": "method=evclus&c=2"}),
    ("cluster", {"view": "sweep"}),
    ("classify", {"group": "c2"}),
]


def awkward(task, link=None):
    return from_link(task, link or {}, uploaded(AWKWARD, "my data.csv"))


@pytest.mark.parametrize(("task", "link"), LINKS, ids=str)
def test_script_and_saved_file_give_the_numbers_and_figure_on_screen(task, link, tmp_path):
    (tmp_path / "my data.csv").write_bytes(CONTENT)
    result = awkward(task, link)
    assert unused_settings(result) == []
    assert_script_reproduces(result, tmp_path)
    assert_saved_file_reopens(result)


@pytest.mark.parametrize(
    ("task", "data"),
    [("cluster", "protein"), ("classify", "lung_nodules"), ("classify", "heart"), ("cluster", "generated")],
)
def test_scripts_for_matrices_raters_presets_and_data_without_a_file(task, data, tmp_path):
    result = from_link(task, {"data": data})
    (tmp_path / "analysis.credal").write_bytes(save(task, workspace_of(result)))
    assert_script_reproduces(result, tmp_path)


def test_the_script_for_an_uploaded_matrix():
    source = uploaded(CASES / "lower_triangle.csv")
    assert source.table.is_matrix
    assert_script_reproduces(from_link("cluster", {"c": 2}, source), CASES)


def test_a_script_prints_to_a_stream_that_has_no_empty_set(monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr("sys.stdout", stream)
    exec(script(from_link("cluster", {"data": "butterfly"})).replace("figure.show()", ""), {})
    stream.seek(0)
    assert r"\u2205" in stream.read()


def test_an_export_goes_in_blocks_and_keeps_to_the_budget(monkeypatch):
    result = from_link("cluster", {"data": "fourclass", "c": 8, "focal": "full", "starts": 1, "steps": 5})
    whole = tables.full_table(result)
    assert whole.filter(like="mass: ").shape == (400, 256)
    monkeypatch.setattr("credal_lab.analysis.row_table._ROWS_A_BLOCK", 70)
    pd.testing.assert_frame_equal(tables.full_table(result), whole)
    monkeypatch.setenv("EVCORE_MEMORY_MB", "1")
    lean = tables.full_table(result)
    assert set(lean["masses"]) == {"too many to list"}
    assert lean["status"].equals(whole["status"])


@pytest.mark.parametrize("task", TASKS)
def test_tables_keep_every_row_and_keep_formulas_as_text(task):
    result = awkward(task, {"gaps": "drop"})
    table = tables.full_table(result)
    assert list(table)[:5] == AWKWARD_NAMES
    assert table.iloc[3, 5:7].tolist() == ["left out", "no usable value for <b>size</b>"]
    np.testing.assert_allclose(table.filter(like="mass: ").dropna().sum(axis=1), 1)
    assert {"ignorance", "conflict"} <= set(table)
    sheet = openpyxl.load_workbook(io.BytesIO(tables.workbook(result))).active
    assert sheet.max_row == len(AWKWARD) + 1
    assert (sheet["E1"].value, sheet["E2"].value, sheet["A2"].value) == ("{=kind}", "=1+1", 5.1)
    assert not any(cell.data_type == "f" for row in sheet for cell in row)
    text = pd.read_csv(io.BytesIO(tables.csv_file(result)))
    assert (text.columns[3], text.iloc[0, 4]) == ("'=SUM(A1)", "'=1+1")


def test_reports_escape_names():
    result = awkward("classify", {"row": 1})
    for page in (report_of(result), body(report.case_report(result))):
        assert "&lt;b&gt;size&lt;/b&gt;" in page
        assert "<b>size" not in page
        assert "</script>[a]" not in page
