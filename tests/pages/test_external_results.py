"""Results from elsewhere, as scikit-learn, tidymodels and spreadsheets write them."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import evcore
from credal_lab.analysis.analysis import analyse
from credal_lab.analysis.classification import scores_of
from credal_lab.export import script, tables
from credal_lab.files.options import read_second
from credal_lab.inputs.columns import columns_of
from credal_lab.inputs.matching.classes import guess_pairs
from credal_lab.tasks import CLASSIFY, CLUSTER
from credal_lab.workspace import File
from tests.pages.checks import report_of, run_script
from tests.support import CASES, ROOT, uploaded

RANDOM = np.random.default_rng(0)
N = 60
TABLE = pd.DataFrame(
    {
        "id": [f"{number:03}" for number in range(7, 7 + N)],
        "x": RANDOM.normal(size=N).round(2),
        "z": RANDOM.normal(size=N).round(2),
        "outcome": RANDOM.permutation(["ill"] * 20 + ["well"] * 40),
    }
)
# Every sixth row is misjudged.
IS_WRONG = np.arange(N) % 6 == 0
SAYS_ILL = (TABLE["outcome"] == "ill") ^ IS_WRONG
RISK = (0.1 + 0.5 * SAYS_ILL + 0.3 * RANDOM.random(N)).round(2)
SAID = pd.Series(np.where(SAYS_ILL, "ill", "well"))
SOME = RANDOM.permutation(np.arange(1, N - 1))[:25]
ALL = np.arange(N)


def csv(columns, rows=ALL, index=False, **options):
    return pd.DataFrame(columns).iloc[rows].to_csv(index=index, **options).encode()


BOTH = {"ill": RISK, "well": 1 - RISK}
TIDY = {".pred_class": SAID, ".pred_ill": RISK, ".pred_well": 1 - RISK}
WRITTEN = {
    "predict_proba": (csv({0: RISK, 1: 1 - RISK}), ALL),
    "savetxt": (csv(BOTH, header=False, sep=" "), ALL),
    "with y_pred": (csv({"y_pred": 1 - SAYS_ILL, "p_0": RISK, "p_1": 1 - RISK}), ALL),
    "predict": (csv({0: 1 - SAYS_ILL}, index=True), ALL),
    "labels and truth": (csv({"y_true": TABLE["outcome"], "y_pred": SAID}), ALL),
    "test rows": (csv(BOTH, SOME, index=True), SOME),
    "test rows from R": (csv({"": ALL + 1, "truth": TABLE["outcome"], **BOTH}, SOME), SOME),
    "augment": (csv(TIDY | dict(TABLE), ALL[::-1]), ALL),
    "collect_predictions": (csv({"id": "Fold1", **TIDY, ".row": ALL + 1}, SOME), SOME),
    "risks": (csv({"risk": RISK}), ALL),
    "risk of the other": (csv({"P(well)": 1 - RISK}), ALL),
    "percentages": (csv({name: (100 * p).map("{:.0f}%".format) for name, p in BOTH.items()}, sep=";"), ALL),
    "ids without zeros": (csv({"Patient": ALL + 7, "risk (%)": (100 * RISK).round()}, SOME), SOME),
    "blank rows": (csv({"id": TABLE["id"], "risk": RISK.where(ALL < 40)}), ALL[:40]),
}


def given(content, table=TABLE, task=CLASSIFY, **settings):
    columns = columns_of(uploaded(table), {}, (read_second(File("results.csv", content)),))
    return analyse(task, task.set_up(columns).changed(method="given", **settings))


@pytest.mark.parametrize("name", WRITTEN)
def test_each_form_gives_the_true_error_on_the_page_and_in_its_script(name, tmp_path, store):
    content, rows = WRITTEN[name]
    result = given(content)
    assert np.flatnonzero(result.model.has_result).tolist() == sorted(rows)
    assert scores_of(result).error.value == pytest.approx(IS_WRONG[rows].mean())
    TABLE.to_csv(tmp_path / "table.csv", index=False)
    (tmp_path / "results.csv").write_bytes(content)
    found = run_script(script.script(result), tmp_path)
    assert found["masses"].index.tolist() == sorted(rows)
    np.testing.assert_allclose(found["masses"].mass("ill"), result.model.masses.mass("ill")[sorted(rows)])
    assert found["figure"].data == go.Figure(result.picture().figure).data


@pytest.mark.parametrize("task", [CLASSIFY, CLUSTER], ids=lambda task: task.key)
def test_results_for_some_rows_have_every_view_and_export(task, store):
    result = given(csv({"id": TABLE["id"].replace("008", "OO8"), **BOTH}, [1, *SOME]), task=task)
    assert all(result.picture(view=key).sentence for key in set(result.views) - {"consensus"})
    assert "OO8" not in report_of(result)
    assert len(tables.full_table(result)) == N


def test_numbered_columns_follow_the_classes_as_numbers():
    table = pd.DataFrame({"x": RANDOM.normal(size=100), "class": np.tile(np.arange(1, 11), 10)})
    chances = 0.01 + 0.9 * np.eye(10)[table["class"] - 1]
    assert scores_of(given(pd.DataFrame(chances).to_csv(index=False).encode(), table)).error.value == 0


@pytest.mark.parametrize(
    ("names", "classes", "expected", "is_guessed"),
    [
        ([".pred_very.ill", ".pred_ill"], ["ill", "very ill"], ["very ill", "ill"], False),
        (["p(ER-)", "p(ER+)"], ["ER+", "ER-"], ["ER-", "ER+"], False),
        (["p_1.0", "p_-1.0"], ["-1", "1"], ["1", "-1"], False),
        (["1", "2"], ["01", "02"], ["01", "02"], False),
        (["V1", "V2", "V3"], ["low", "mid", "high"], ["high", "low", "mid"], True),
        (["0", "2"], ["a", "b", "c"], ["a", "c"], True),
        (["1", "2"], ["a", "b", "c"], ["", ""], False),
        (["yes", "no"], ["0", "1"], ["", ""], False),
    ],
    ids=str,
)
def test_classes_are_paired_by_name_or_else_by_number(names, classes, expected, is_guessed):
    assert guess_pairs(names, classes, {}) == (dict(zip(names, expected, strict=True)), is_guessed)


def test_numbered_columns_follow_the_codes_of_classes_with_other_names():
    codes = {"1": "well", "2": "ill"}
    assert guess_pairs(["p_0", "p_1"], ["ill", "well"], codes)[0] == {"p_0": "well", "p_1": "ill"}
    assert guess_pairs(["p_2", "p_1"], ["ill", "well"], codes)[0] == {"p_2": "ill", "p_1": "well"}
    table = CASES / "columns" / "labelled_train.sav"
    is_ill = uploaded(table).table.frame["out"] == "ill"
    content = (
        pd.DataFrame({"p_0": 0.9 - 0.8 * is_ill, "p_1": 0.1 + 0.8 * is_ill}).to_csv(index=False).encode()
    )
    assert scores_of(given(content, table)).error.value == 0


def test_an_older_file_keeps_its_matching():
    """Format 2 wrote it. It went by position for one mistyped id, and by the alphabet for ten classes."""
    result = evcore.open_analysis(ROOT / "tests" / "saved" / "results2.credal")
    masses = result.model.masses
    assert [masses.classes[k] for k in masses.contour().argmax(axis=1)[:12]] == [
        "8",
        "9",
        "10",
        "5",
        "7",
        "2",
        "2",
        "2",
        "2",
        "8",
        "2",
        "2",
    ]


def test_a_mistyped_id_costs_only_its_own_row(visit):
    ids = TABLE["id"].replace("008", "OO8")
    user = visit("/data").upload(("table.csv", csv(TABLE))).go("/classify")
    user.upload(("results.csv", csv({"id": ids, **BOTH}, ALL[::-1])), index=-1)
    assert "“OO8”" in user.messages
    assert scores_of(given(csv({"id": ids, **BOTH}, ALL[::-1]))).error.value == pytest.approx(10 / 59)


def test_one_choice_swaps_a_pairing_and_is_saved(visit):
    user = visit("/data").upload(("table.csv", csv(TABLE))).go("/classify")
    before = user.upload(("results.csv", csv({0: 1 - RISK, 1: RISK})), index=-1).sentence
    swapped = user.choose("“0” stands for", "well").sentence
    assert (user["“0” stands for"], user["“1” stands for"]) == ("2", "1") and swapped != before
    assert (
        visit("/data?way=open").upload(("a.credal", user.download("Save the analysis"))).sentence == swapped
    )
    assert user.upload(("results.csv", csv({0: RISK, 1: 1 - RISK})), index=-1).sentence == swapped


def test_results_that_cannot_be_paired_leave_the_controls_in_reach(visit):
    user = visit("/data").upload(("table.csv", csv(TABLE))).go("/classify")
    user.upload(("results.csv", csv({"said": SAID.map({"ill": "pos", "well": "neg"})})), index=-1)
    assert "“neg”, “pos”" in user.messages and "Remove results.csv" in user.buttons
    assert user.choose("“pos” stands for", "ill").sentence == given(csv({"said": SAID})).picture().sentence


def test_repeated_ids_are_refused_by_name():
    with pytest.raises(evcore.InputError, match="“007” more than once"):
        given(csv({"id": TABLE["id"], **BOTH}, [0, 1, 2, 0]))


def test_clusters_for_some_rows_leave_the_others_unknown():
    result = given(csv({"id": TABLE["id"], "cluster": ALL % 3}, SOME), task=CLUSTER)
    ignorance = result.model.masses_.mass(range(3))
    assert np.flatnonzero(ignorance == 0).tolist() == sorted(SOME)


def test_new_cases_are_read_like_the_table(visit):
    table = TABLE.assign(ward=np.where(ALL % 2, "01", "02"))
    user = visit("/data").upload(("table.csv", csv(table))).go("/classify").view("new")
    user.upload(("new.csv", b"X,z,ward\n0.5,-999,1\n0.1,0.2,2\n"))
    (cases,) = user.tab.workspace.others
    assert cases.table.frame.fillna(0).to_dict("list") == {
        "x": [0.5, 0.1],
        "z": [0, 0.2],
        "ward": ["01", "02"],
    }
