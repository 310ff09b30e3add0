import ast
import io
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import plotly.graph_objects as go
import pytest

import evcore
from evcore import InputError, open_analysis
from evcore.analysis import report, saving, tables
from evcore.analysis.analysis import from_link
from evcore.analysis.methods import METHODS
from evcore.analysis.script import script
from evcore.analysis.upload import Upload
from evcore.viz.figure import portable, with_slider
from tests.support import CASES, DATASETS, ROOT, dataset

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
LINKS = [(task, {"method": key}) for task, methods in METHODS.items() for key in methods] + [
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
]


def awkward(task, link=None):
    return from_link(task, link or {}, Upload("my data.csv", CONTENT).read({}))


def run_script(analysis, folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(go.Figure, "show", lambda figure: None)
    exec(code := script(analysis), names := {})
    used = {
        node.attr
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "evcore"
    }
    assert used <= set(evcore.__all__)
    np.testing.assert_allclose(names["masses"].values, analysis.result.of_rows().masses.values, atol=1e-12)
    on_screen = go.Figure(with_slider(analysis.picture().figure)).update_layout(paper_bgcolor="white")
    assert portable(names["figure"].to_dict()) == portable(on_screen.to_dict())


@pytest.mark.parametrize(("task", "link"), LINKS, ids=str)
def test_script_and_saved_file_give_the_numbers_and_figure_on_screen(task, link, tmp_path, monkeypatch):
    (tmp_path / "my data.csv").write_bytes(CONTENT)
    analysis = awkward(task, link)
    run_script(analysis, tmp_path, monkeypatch)
    reopened = saving.read_saved(saving.save(analysis)).run()
    pd.testing.assert_frame_equal(reopened.data.table.frame, analysis.data.table.frame)
    assert reopened.data.digest == analysis.data.digest
    assert portable(reopened.picture().figure) == portable(analysis.picture().figure)


@pytest.mark.parametrize(
    ("task", "data"), [("cluster", "protein"), ("classify", "lung_nodules"), ("cluster", "generated")]
)
def test_scripts_for_matrices_raters_and_data_without_a_file(task, data, tmp_path, monkeypatch):
    analysis = from_link(task, {"data": data})
    (tmp_path / "analysis.credal").write_bytes(saving.save(analysis))
    run_script(analysis, tmp_path, monkeypatch)


def test_the_script_for_an_uploaded_matrix(tmp_path, monkeypatch):
    source = Upload("lower_triangle.csv", (CASES / "lower_triangle.csv").read_bytes()).read({})
    assert source.table.is_matrix
    run_script(from_link("cluster", {"c": 2}, source), CASES, monkeypatch)


def test_a_version_1_file_opens_whole():
    analysis = saving.read_saved((ROOT / "tests" / "saved" / "version1.credal").read_bytes()).run()
    expected = pd.read_csv(ROOT / "tests" / "saved" / "version1.csv")
    found = pd.read_csv(io.BytesIO(tables.to_csv(tables.full_table(analysis.fresh_form(), analysis.result))))
    pd.testing.assert_frame_equal(found[list(expected)], expected, atol=1e-5)
    assert analysis.result.titles == ("small", "large", "long-billed")
    assert not analysis.form.rejected | analysis.data_form.rejected


def rewritten(content, **changes):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(buffer, "w") as new:
        new.writestr("analysis.json", json.dumps(json.loads(old.read("analysis.json")) | changes))
        new.writestr("table.parquet", old.read("table.parquet"))
    return buffer.getvalue()


def test_damaged_and_newer_files_are_refused():
    content = saving.save(awkward("cluster"))
    with pytest.raises(InputError, match="newer Credal Lab"):
        open_analysis(rewritten(content, version=2))
    flipped = content[:900] + bytes([content[900] ^ 1]) + content[901:]
    for damaged in (
        content[:-30],
        flipped,
        b"",
        CONTENT,
        rewritten(content, settings={"c": 3}),
        rewritten(content, task="x"),
    ):
        with pytest.raises(InputError, match="damaged"):
            open_analysis(damaged)


@pytest.mark.parametrize("task", METHODS)
def test_tables_keep_every_row_and_keep_formulas_as_text(task):
    analysis = awkward(task)
    table = tables.full_table(analysis.fresh_form(), analysis.result)
    assert list(table)[:5] == AWKWARD_NAMES
    assert table.iloc[3, 5:7].tolist() == ["left out", "no usable value for <b>size</b>"]
    np.testing.assert_allclose(table.filter(like="mass: ").dropna().sum(axis=1), 1)
    assert {"ignorance", "conflict"} <= set(table)
    sheet = openpyxl.load_workbook(io.BytesIO(tables.to_xlsx({"Results": table}))).active
    assert sheet.max_row == len(AWKWARD) + 1
    assert (sheet["E1"].value, sheet["E2"].value, sheet["A2"].value) == ("{=kind}", "=1+1", 5.1)
    assert not any(cell.data_type == "f" for row in sheet for cell in row)
    text = pd.read_csv(io.BytesIO(tables.to_csv(table)))
    assert (text.columns[3], text.iloc[0, 4]) == ("'=SUM(A1)", "'=1+1")


def body(page):
    return page.decode().partition("</head>")[2]


def test_reports_escape_names():
    analysis = awkward("classify", {"row": 1})
    for page in (
        body(report.report(analysis)),
        body(report.case_report(analysis, analysis.picture().card.case)),
    ):
        assert "&lt;b&gt;size&lt;/b&gt;" in page
        assert "<b>size" not in page
        assert "</script>[a]" not in page


@pytest.mark.parametrize(
    ("task", "view"),
    [("cluster", "masses"), ("cluster", "mass"), ("classify", "explain"), ("classify", "watch")],
)
def test_a_report_without_rows_names_and_draws_none(task, view):
    table = dataset("iris").assign(patient_id=[f"secret{i}" for i in range(150)])
    link = {
        "view": view,
        "row": 71,
        "hold": 71,
        "plane": "features",
        "alpha": 0.2 if task == "classify" else 1,
    }
    analysis = from_link(task, link, Upload("x.csv", table.to_csv(index=False).encode()).read({}))
    assert "secret" in body(report.report(analysis))
    private = body(report.report(analysis, with_rows=False))
    assert "secret" not in private
    assert '"meta": "rows"' not in private


def test_a_link_to_an_upload_holds_no_names_or_values():
    source = Upload("penguins_raw.csv", (DATASETS / "penguins_raw.csv").read_bytes()).read({})
    analysis = from_link("classify", {"view": "explain", "row": 2, "gamma_mode": "each"}, source)
    analysis.picture()
    link = json.dumps(
        analysis.data_form.values(with_private=False) | analysis.form.values(with_private=False)
    )
    assert not any(word in link for word in ("Culmen", "Adelie", "39.5", "Species"))
