"""What is said of the columns reaches every method, link, script and saved file."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from credal_lab.analysis.analysis import analyse
from credal_lab.analysis.page_controls import unused_settings
from credal_lab.export import tables
from credal_lab.export.script import script
from credal_lab.files.saved import read_saved, save
from credal_lab.inputs.column_lists import as_runs, follow_columns
from credal_lab.inputs.columns import FEATURES, KINDS
from credal_lab.settings.review import spelt_out
from credal_lab.tasks import CLASSIFY, CLUSTER
from credal_lab.workspace import OWN, Workspace
from evcore import EKNN, evaluate, prepare, suggest
from evcore.data.findings import RowsWithGaps
from tests.pages.checks import reopened
from tests.support import CASES, ROOT, dataset, uploaded

pytestmark = pytest.mark.usefixtures("store")
SAVED = ROOT / "tests" / "saved"
IRIS = dataset("iris")
SAID = {
    "method": "mixture",
    "target": "sepal_length",
    "cuts": "5.5; 6.5",
    "features": ["petal_length", "petal_width", "species"],
    "kinds": ["petal_length:log", "species:ordered"],
    "categories": 'species:{"virginica":"large","versicolor":"large","setosa":"small"}',
    "gap_codes": "petal_width:1.3; 0.1",
    "filters": "sepal_width:>=2.5",
}


def analysed(workspace, task=CLASSIFY):
    return analyse(task, task.set_up(workspace.columns(task.key)))


def exported(result):
    return pd.read_csv(io.BytesIO(tables.csv_file(result)))


@pytest.mark.parametrize("name", ["columns2", "columns2_aside"])
def test_an_older_file_keeps_how_its_columns_were_treated(name):
    """Format 2 wrote both. In the second, the user's table was not the one in use."""
    result = analysed(replace(read_saved((SAVED / f"{name}.credal").read_bytes()).workspace, choice=OWN))
    expected = pd.read_csv(SAVED / "columns2.csv")
    pd.testing.assert_frame_equal(exported(result)[list(expected)], expected, atol=1e-6)
    assert result.data.classes == ("12 or more", "9 to under 12", "under 9")
    assert unused_settings(result) == []


@pytest.mark.parametrize("name", ["iris", "butterfly", "fourclass", "heart", "vehicles", "lung_nodules"])
def test_the_lectures_examples_open_on_their_plain_numbers(name):
    data = CLUSTER.set_up(Workspace(name).columns("cluster")).data
    plain = data.table.frame[list(data.frame)].to_numpy(float)
    expected = (plain - plain.mean(axis=0)) / plain.std(axis=0) if data.encoder.scale else plain
    np.testing.assert_allclose(data.X, expected, atol=1e-12)


def test_a_script_and_a_saved_file_prepare_the_same_rows():
    workspace = Workspace().changed("classify", **SAID)
    result = analysed(workspace)
    assert result.data.kinds == {"petal_length": "log", "petal_width": "number", "species": "ordered"}
    assert len(result.data.X) == (IRIS["sepal_width"] >= 2.5).sum()
    assert unused_settings(result) == []
    np.testing.assert_array_equal(reopened(save("classify", workspace)).data.X, result.data.X)
    found = {}
    exec(script(result).replace("figure.show()", ""), found)
    assert found["held_out"].positive == "6.5 or more"
    np.testing.assert_array_equal(
        found["model"].predict_proba(found["data"].X), result.model.predict_proba(result.data.X)
    )


def test_a_saved_file_keeps_what_the_tables_own_file_declared():
    source = uploaded(CASES / "columns" / "likert_ordinal.sav")
    again = read_saved(save("classify", Workspace(OWN, source))).workspace.source
    assert (again.table.declared, again.digest) == (source.table.declared, source.digest)


@pytest.mark.parametrize("method", CLASSIFY.fitted_methods)
@pytest.mark.parametrize("order", [["virginica", "setosa", "versicolor"], ["virginica", "setosa"]])
def test_every_method_keeps_the_order_of_the_classes(method, order):
    data = prepare(
        IRIS[IRIS["species"].isin(order)][::3],
        ["petal_length", "petal_width"],
        "species",
        categories={"species": order},
    )
    model = suggest(data, method).fit(data.X_train, data.labels_train)
    assert list(model.classes_) == order
    assert (model.predict_proba(data.X).argmax(axis=1) == data.codes).mean() > 0.85


def test_a_model_that_was_fitted_on_sorted_classes_is_scored_by_their_names():
    data = prepare(IRIS, target="species", categories={"species": ["virginica", "setosa", "versicolor"]})
    found = evaluate(EKNN(9, 0.95, 1.0), data)
    assert (found.rows["decision"] == IRIS["species"].to_numpy()).mean() > 0.9
    assert list(found.by_class.index[:3]) == list(data.classes)


@pytest.mark.parametrize(("task", "method"), [(CLASSIFY, "eknn"), (CLASSIFY, "bayes"), (CLUSTER, "evclus")])
def test_gaps_are_kept_as_no_evidence(task, method):
    data = task.set_up(Workspace("penguins").changed(task.key, method=method).columns(task.key)).data
    assert data.finding(RowsWithGaps) == RowsWithGaps(2, 344, "unknown") and data.has_gaps


def test_the_results_of_a_frequency_table_have_a_row_for_each_case():
    source = uploaded(CASES / "columns" / "frequency_table.csv")
    found = exported(
        analysed(Workspace(OWN, source).changed("classify", method="bayes", filters="c2:!=west"))
    )
    assert (found["decision"] == "left out").sum() == 4
    assert (len(found), "Freq" in found) == (404, False)


def test_settings_for_thousands_of_columns_are_short():
    source = uploaded(pd.DataFrame(np.random.default_rng(0).normal(size=(3, 1100)).round(2)).add_prefix("x"))
    columns = Workspace(OWN, source).columns("data")
    chosen = [key for key in columns[FEATURES] if key != "c7"]
    written = spelt_out(columns.having(FEATURES, chosen), [FEATURES, KINDS])
    assert written == {"features": ("c1-6.8-1100",), "kinds": ("c1-6.8-1100:number",)}
    assert columns.changed(**written)[FEATURES] == chosen
    for text in ("c1-1101", "c9-3", "c1-1100.1-1100"):
        assert columns.changed(features=text)[FEATURES] == columns[FEATURES]


def test_runs_follow_their_columns_by_name():
    assert as_runs([4, 1, 2, 3, 7]) == "c4.1-3.7"
    assert follow_columns(("c1-3:log", "c2"), tuple("abc"), tuple("cxa")) == (("c3.1:log",), False)
