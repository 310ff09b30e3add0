"""Names, thresholds, guards, gaps and results from elsewhere, as a user meets them."""

import numpy as np
import pandas as pd
import pytest

import evcore
from credal_lab.analysis.analysis import analyse
from credal_lab.analysis.page_controls import unused_settings
from credal_lab.export import script, tables
from credal_lab.tasks import TASKS, from_link
from evcore.data.findings import Difference, Leak, LeftOutRowsDiffer
from tests.pages.checks import report_of, run_script
from tests.support import CASES, dataset, petals, rows_in

IRIS = dataset("iris").drop(columns="split", errors="ignore")


def as_file(frame, name="table.csv"):
    return name, frame.to_csv(index=False).encode()


def test_a_feature_that_repeats_the_class_is_named(visit):
    table = IRIS.assign(kind=IRIS["species"].str[:2], serial=np.arange(150) * 1.5)
    data = evcore.prepare(table, list(table.drop(columns="species")), "species")
    assert data.findings == (Leak(("kind", "serial")),)
    assert evcore.prepare(IRIS, target="species").notes == ()
    assert "“serial” all but" in visit("/data").upload(as_file(table)).go("/classify").messages


def test_rows_left_out_are_compared_with_those_kept():
    def finding(is_missing):
        table = IRIS.assign(sepal_width=IRIS["sepal_width"].mask(is_missing))
        return evcore.prepare(table, target="species", gaps="drop").finding(LeftOutRowsDiffer)

    assert Difference("species", 1, 30 / 130, "setosa") in finding(IRIS.index < 20).differences
    assert finding(IRIS.index % 7 == 0) is None


@pytest.mark.usefixtures("store")
def test_shown_names_and_thresholds_reach_pictures_reports_and_scripts(tmp_path):
    link = {"data": "iris", "target": "sepal_length", "cuts": "5.5; 6.5", "titles": "petal_length:Petal"}
    result = from_link("classify", link | {"units": ["petal_length:cm", "sepal_length:cm"]})
    assert set(result.titles) == {"under 5.5", "5.5 to under 6.5", "6.5 or more"}
    assert (result.data.y_train == "6.5 or more").sum() == (IRIS["sepal_length"] >= 6.5).sum()
    assert "Petal (cm)" in str(result.picture().figure["layout"])
    text = report_of(result)
    assert "Predicting “sepal_length (cm)”" in text and "features (Petal (cm)" in text
    assert run_script(script.script(result), tmp_path)["data"].frame.columns[0] == "Petal (cm)"
    assert len(result.data.new_cases(IRIS).X) == 150 and "petal_length" in tables.full_table(result)
    assert unused_settings(from_link("classify", link | {"cuts": "5,5"}))[0].key == "cuts"


def test_the_user_says_what_a_gap_is_and_leaves_a_field_empty(visit):
    user = visit("/data").upload(CASES / "exports" / "missing_code_99.csv").set("Marks for gaps", "-99")
    assert "9 of 12 rows in use" in user.set("Rows with a gap", "drop").sentence
    assert "12 of 12 rows" in user.set("Rows with a gap", "unknown").sentence
    user.go("/classify").view("new").edit(like=1).set("age", "")
    assert "no evidence: age" in user.text and user.reload()["age"] == ""
    assert "no evidence: age" in user.set("Method", "bayes").view("explain").text and user.screen.charts


@pytest.mark.parametrize("page", ["cluster", "classify"])
def test_exported_results_come_back_beside_the_table(page, visit, tmp_path):
    user = visit(f"/{page}?data=penguins&view=rows")
    counts = user.sentence if page == "cluster" else user.view("confusion").sentence.replace("held-out ", "")
    (tmp_path / "results.csv").write_bytes(user.download("Table as CSV"))
    user.upload(tmp_path / "results.csv", index=-1)
    assert (user["Method"], user.sentence) == ("given", counts) and "held-out" not in user.text

    reopened = visit("/data?way=open").upload(("a.credal", user.download("Save the analysis")))
    assert reopened.sentence == counts
    task = TASKS[page]
    result = analyse(task, task.set_up(user.tab.workspace.columns(page)))
    assert all(result.picture(view=key, row=1).sentence for key in set(result.views) - {"consensus"})
    assert "computed elsewhere" in report_of(result).lower()
    assert len(run_script(script.script(result), tmp_path)["masses"]) == len(result.data.rows)
    assert "results for 150 rows" in user.upload(as_file(IRIS[["species"]]), index=-1).messages
    assert user.press("Remove results.csv")["Method"] != "given"


def test_plot_takes_masses_arrays_and_frames():
    X, y = petals()
    clusterer, classifier = evcore.ECM(3).fit(X), evcore.EKNN().fit(X, y)
    frame = pd.DataFrame(X, columns=["long", "wide"])
    dots = [
        sum(rows_in(trace) for trace in figure.data if trace.customdata is not None)
        for figure in (evcore.plot(clusterer, X), evcore.plot(clusterer.masses_, frame))
    ]
    assert dots == [150, 150]
    for data in (X, (X, y), frame.assign(kind=y)):
        assert any(trace.type == "heatmap" for trace in evcore.plot(classifier, data).data)
    assert evcore.plot(classifier.predict_mass(X), (X, y), view="confusion").data
    with pytest.raises(evcore.InputError, match="view must be one of"):
        evcore.plot(clusterer.masses_, X, view="mass")
    with pytest.raises(evcore.InputError, match="fitted on 2 features"):
        evcore.plot(clusterer, np.hstack([X, X]))
