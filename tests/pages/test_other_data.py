"""Testing on other files, a split and sites, from the page to what is handed over."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from credal_lab.analysis.analysis import analyse
from credal_lab.analysis.classification import internal_scores, scores_of
from credal_lab.analysis.design import TEST
from credal_lab.export.report import reporter_of
from credal_lab.export.script import script
from credal_lab.files.options import read_second
from credal_lab.files.saved import save
from credal_lab.tasks import CLASSIFY
from credal_lab.ui.page import Refused
from credal_lab.views.contest import voting
from credal_lab.wording.outside import flaws_of
from credal_lab.wording.trust import cost_of_settings
from credal_lab.workspace import OWN, File, Workspace
from evcore.evaluation.scores import as_table
from tests.pages.checks import reopened, report_of, run_script
from tests.support import clinic, uploaded

pytestmark = [pytest.mark.filterwarnings("ignore::evcore.FitWarning"), pytest.mark.usefixtures("store")]
QUICK = {"k": 9, "alpha": 0.9, "gamma": 0.3, "feature_weights": 0}
HERE = clinic(120, 0).rename(columns={"outcome": "class"})
NORTH = clinic(60, 1).rename(columns={"outcome": "class"})
SOUTH = clinic(50, 2).rename(columns={"outcome": "class"})
SOUTH.loc[::3, "temperature"] = 0
SITES = pd.concat([HERE.assign(site="home"), NORTH.assign(site="north"), SOUTH.assign(site="<b>south")])


def csv(name, table):
    return name, table.to_csv(index=False).encode()


def workspace(table, others=None, **settings):
    own = uploaded(table)
    files = tuple(read_second(File(*csv(*each)), like=own.table) for each in (others or {}).items())
    return Workspace(OWN, own).with_others(files).changed("classify", **QUICK, **settings)


def result_of(workspace):
    return analyse(CLASSIFY, CLASSIFY.set_up(workspace.columns("classify")))


TESTS = {
    "files": (HERE, {"north.csv": NORTH, "south.csv": SOUTH}, {}),
    "a file of sites": (HERE, {"both.csv": SITES.tail(110)}, {}),
    "sites": (SITES, {}, {"test": "sites"}),
    "split": (pd.concat([HERE.assign(split="train"), SOUTH.assign(split="test")]), {}, {}),
}


@pytest.mark.parametrize("name", TESTS)
def test_the_script_the_saved_file_and_the_report_have_the_pages_test(name, tmp_path):
    table, others, settings = TESTS[name]
    work = workspace(table, others, view="outside", **settings)
    result = result_of(work)
    scores = scores_of(result)
    assert len(scores.wrong) == {"sites": 230, "split": 50}.get(name, 110)
    assert len(scores.by_site) == {"sites": 3, "split": 0}.get(name, 2)
    assert [each.feature for each in flaws_of(result)] == ["temperature"]

    for file, frame in {"table.csv": table, **others}.items():
        frame.to_csv(tmp_path / file, index=False)
    names = run_script(script(result), tmp_path)
    for found, expected in (
        (names["held_out"].figures, scores),
        (names["held_out"].internal, internal_scores(result)),
    ):
        pd.testing.assert_frame_equal(found.loc[list(expected.figures)], as_table(expected.figures))
    drawn = result.picture().figure["data"][2]["x"]
    np.testing.assert_array_equal(names["figure"].data[2].x, drawn)
    np.testing.assert_array_equal(reopened(save("classify", work)).picture().figure["data"][2]["x"], drawn)

    assert "outside" in reporter_of(result).sections()
    page = report_of(result, with_rows=False)
    assert scores.coverage.as_share().replace(" (", "\n(") in page
    assert "no outside data" not in page and "<b>south" not in page


def test_every_evaluate_view_sets_the_internal_figures_beside_the_outside_ones():
    plain = result_of(workspace(HERE))
    result = result_of(workspace(HERE, {"north.csv": NORTH}))
    assert internal_scores(result).figures == scores_of(plain).figures != scores_of(result).figures
    assert "outside" not in reporter_of(plain).sections()
    for key in ("confusion", "reliability", "roc", "rejection", "coverage"):
        assert len(result.picture(view=key).figure["data"]) > len(plain.picture(view=key).figure["data"])
    outside, internal = (trace["z"].sum() for trace in result.picture(view="confusion").figure["data"])
    assert (outside, internal) == (60, 120)
    # Advice must not be drawn from the test.
    assert cost_of_settings(result) == cost_of_settings(plain)


def test_files_become_the_test_and_go_when_removed(visit):
    user = visit("/data").upload(csv("here.csv", HERE)).go("/classify").edit(view="outside", **QUICK)
    assert user["Tested by"] == "folds"
    user.upload(csv("north.csv", NORTH), csv("thin.csv", SOUTH.drop(columns="age")))
    assert user.told(Refused) and not user.tab.workspace.others

    user.upload(csv("north.csv", NORTH), csv("south.csv", SOUTH), csv("new.csv", NORTH.drop(columns="class")))
    assert user["Tested by"] == "files" and "new.csv" in user.messages
    assert user.app.dataframe[0].value.columns.tolist() == ["as learnt", "south.csv"]
    user.press("Treat 0 in “temperature” as a gap")
    assert user.app.dataframe[0].value.loc["temperature: share missing"].tolist() == ["0%", "34%"]
    picture = user.picture
    assert user.reload().picture == picture

    assert user.press("Remove north.csv").press("Remove south.csv")["Tested by"] == "folds"
    assert user.back().back().picture == picture


def test_a_second_file_of_an_older_analysis_does_not_become_its_test():
    content = save("classify", workspace(HERE, {"north.csv": NORTH}))
    older = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as new, zipfile.ZipFile(older, "w") as old:
        about = json.loads(new.read("analysis.json"))
        about |= {"version": 4, "new_cases": {OWN: about["new_cases"][OWN][0]}}
        for member in new.namelist():
            old.writestr(member, json.dumps(about) if member == "analysis.json" else new.read(member))
    assert reopened(content)[TEST] == "files"
    result = reopened(older.getvalue())
    assert result[TEST] == "folds" and len(result.dataset.others) == 1


def test_a_report_without_rows_has_no_line_for_a_site_of_a_few():
    few = clinic(4, 3).rename(columns={"outcome": "class"}).assign(chol=np.nan)
    result = result_of(workspace(HERE, {"north.csv": NORTH, "south.csv": SOUTH, "pair.csv": few}))
    assert "“pair.csv” (4)" in result.picture(view="outside").figure["layout"]["yaxis"]["ticktext"]
    parts = reporter_of(result, with_rows=False).sections()["outside"].parts()
    assert parts[1].table["rows"].tolist() == ["120", "60", "114"]
    assert "pair.csv" in result.picture(view="outside").table
    assert not any("pair.csv" in part.table for part in parts if getattr(part, "table", None) is not None)
    result = result_of(workspace(HERE, {"north.csv": NORTH, "pair.csv": few}))
    assert "large enough" in reporter_of(result, with_rows=False).sections()["outside"].parts()[-1].text


def test_a_method_that_takes_no_gaps_is_compared_on_files_that_have_some():
    result = result_of(workspace(HERE, {"north.csv": NORTH.assign(age=NORTH.age.mask(NORTH.index < 9))}))
    assert len(scores_of(voting(result, 5)).wrong) == 60


def test_a_category_that_training_never_saw_is_told_of_but_not_named():
    here, north = (table.assign(ward=np.resize(["east", "west"], len(table))) for table in (HERE, NORTH))
    north.loc[0, "ward"] = "isolation"
    text = report_of(result_of(workspace(here, {"north.csv": north})), with_rows=False)
    assert "Under “ward”, categories that training never saw" in text and "isolation" not in text
