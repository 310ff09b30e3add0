"""Finding the sources in files, and matching their rows and classes."""

import io

import numpy as np
import pandas as pd
import pytest

import evcore
from credal_lab.files.saved import save
from credal_lab.inputs.matching.frames import shared_frame, usual_meanings
from credal_lab.tasks import CLASSIFY, TASKS
from credal_lab.workspace import OWN, Workspace
from tests.pages.checks import reopened
from tests.pages.pooling import SOURCES, WIDE, alone, assert_close, learnt, on_a_table, pooled, wide
from tests.pages.sources import (
    BROKEN,
    CLASSES,
    FRAMES,
    IDS,
    NURSE,
    SENSOR,
    SVM,
    TABLE,
    TRUTH,
    N,
    csv,
    files,
)
from tests.support import uploaded

pytestmark = pytest.mark.usefixtures("store")


WAYS_IN = {
    "files and a table": lambda: on_a_table(files()),
    "files that repeat the table": lambda: on_a_table(files(**TABLE.drop(columns="id"))),
    "files and the classes alone": lambda: on_a_table(files(), TABLE[["id", "diagnosis"]]),
    "one file and a table": lambda: on_a_table([("all.csv", csv(WIDE))]),
    "columns of the table": lambda: on_a_table([], pd.concat([WIDE, TABLE], axis=1)),
    "the first file as the table": lambda: on_a_table(
        files(truth=TRUTH)[1:], SVM.assign(id=IDS, truth=TRUTH)
    ),
    "files with the class under another name": lambda: on_a_table(files(illness=TRUTH)),
    "files alone that repeat the class": lambda: alone(files(illness=TRUTH)),
    "files alone": lambda: alone(files(y_true=TRUTH)),
    "files and one of the truth": lambda: alone([*files(), ("gold.csv", csv(TABLE[["id", "diagnosis"]]))]),
    "one file alone": lambda: alone([("all.csv", csv(WIDE.assign(truth=TRUTH)))]),
}


@pytest.mark.parametrize("way", WAYS_IN)
def test_each_way_in_agrees_with_python_and_is_saved(way):
    workspace = WAYS_IN[way]()
    result = pooled(workspace)
    assert_close(result.fit.of_rows().masses, learnt())
    assert reopened(save("classify", workspace)).digest == result.digest


BARRED = SENSOR.set_axis(["cold", "flu", "well", "cold|flu", "cold|flu|well"], axis=1)
RIVALS = wide("{}_{}".format, a=BARRED, b=BARRED[::-1].reset_index(drop=True))
ONE_FILE = {
    "bars": RIVALS,
    "percentages": 100 * RIVALS,
    "m(…)": RIVALS.rename(columns=lambda name: f"{name[0]}: m({name[2:].replace('|', ', ')})"),
    "m1(…)": RIVALS.rename(columns=lambda name: f"m{1 + (name[0] == 'b')}({name[2:].replace('|', ', ')})"),
    "set by set": RIVALS.iloc[:, np.arange(10).reshape(2, 5).T.ravel()],
    "ids and features": RIVALS.assign(id=IDS, fever=TABLE["fever"], ward=["north", "south"] * (N // 2)),
    "a rater last": RIVALS.assign(nurse=NURSE["said"]),
    "the truth": RIVALS.assign(truth=TRUTH, nurse=NURSE["said"]),
    "with probabilities": wide("{}_{}".format, a=BARRED, svm=SVM),
}


@pytest.mark.parametrize("layout", ONE_FILE)
def test_groups_of_masses_are_sources_wherever_they_are_uploaded(layout):
    frame = ONE_FILE[layout]
    as_a_table = pooled(Workspace(OWN, uploaded(frame)))
    assert as_a_table.model.panel.names[0] in ("a", "m1")
    assert_close(as_a_table.model.panel.masses[0], SOURCES[1])
    assert as_a_table.model.panel.digest == pooled(alone([("table.csv", csv(frame))])).model.panel.digest


def test_a_workbook_with_two_header_rows_pools_as_the_clean_file():
    file = io.BytesIO()
    pd.concat({**FRAMES, "truth": pd.DataFrame({"class": TRUTH})}, axis=1).set_axis(IDS).to_excel(file)
    result = pooled(alone([("all.xlsx", file.getvalue())]))
    assert result.model.panel.names == list(FRAMES)
    assert_close(result.fit.of_rows().masses, learnt())


def test_one_group_of_masses_beside_other_shares_is_the_labels():
    soil = BROKEN.set_axis(["soil_sand", "soil_silt", "soil_clay"], axis=1)
    data = CLASSIFY.set_up(Workspace(OWN, uploaded(soil.join(BARRED))).columns("classify")).data
    assert (list(data.feature_columns), list(data.classes)) == (list(soil), CLASSES)


def two(name_of, scale=1):
    return wide(name_of, svm=scale * SVM, broken=scale * BROKEN)


LAYOUTS = {
    "class first": csv(two(lambda source, name: f"{name}.{source}")),
    "class by class": csv(two("{}_{}".format).iloc[:, [0, 3, 1, 4, 2, 5]]),
    "merged by pandas": csv(two(lambda source, name: f"p_{name}_{'x' if source == 'svm' else 'y'}")),
    "the same names again": csv(two(lambda source, name: name)),
    "numbered": csv(two(lambda source, name: f"{source}_{CLASSES.index(name)}")),
    "percentages": csv(two("{}: P({})".format, 100), sep=";", decimal=","),
    "with decisions": csv(two("{}_{}".format).assign(svm=SVM.idxmax(axis=1), y_pred=BROKEN.idxmax(axis=1))),
    "merged cells above": b"svm,,,broken,,\n" + csv(two(lambda source, name: name)),
    "repeated above": csv(pd.concat({"svm": SVM, "broken": BROKEN}, axis=1)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_groups_of_one_file_are_told_apart(layout):
    found = pooled(on_a_table([("all.csv", LAYOUTS[layout])])).model.panel.masses
    for actual, expected in zip(found, SOURCES[::3], strict=True):
        assert_close(actual, expected)


def test_sources_that_know_different_classes_are_refined():
    screen = pd.DataFrame({"well": SVM["well"], "not well": 1 - SVM["well"]})
    narrow = SVM[["cold", "flu"]].div(1 - SVM["well"], axis=0)
    stuck = pd.DataFrame({"id": IDS, "said": ["flu", "don't know", None] * (N // 3)})
    given = [("screen.csv", csv(screen)), ("narrow.csv", csv(narrow)), ("stuck.csv", csv(stuck))]
    first, second, third = pooled(on_a_table(given)).model.panel.masses
    np.testing.assert_allclose(first.mass(["cold", "flu"]), screen["not well"])
    np.testing.assert_allclose(second.mass(["flu", "well"]), narrow["flu"])
    assert third.mass("flu")[:3].tolist() == (1 - third.mass(CLASSES)[:3]).tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        ([["0", "1"], [".pred_flu", ".pred_cold"]], ["cold", "flu"]),
        ([["flu", "cold"], ["Flu", "well", "unsure"]], ["Flu", "cold", "well"]),
        ([["P(flu)", "P(other)"], ["flu", "cold", "well"]], ["cold", "flu", "well"]),
        ([["yes", "no"], ["pos", "neg"]], ["no", "yes"]),
        ([["10", "9"], ["9"]], ["9", "10"]),
    ],
    ids=str,
)
def test_without_classes_the_frame_is_all_that_the_sources_name(frames, expected):
    assert shared_frame(frames) == expected


def test_a_class_is_never_taken_for_a_negation_or_for_the_rest():
    classes = ["non-smoker", "other", "smoker", "unknown"]
    assert usual_meanings(classes, classes, {}).parts == {name: [name] for name in classes}


def test_risks_of_two_classes_pool_with_and_without_a_table():
    risks = pd.DataFrame({"alarm": SVM["flu"], "camera": SENSOR["{flu}"]})
    table = TABLE.assign(diagnosis=np.where(TRUTH == "flu", "flu", "healthy"))
    for workspace, name in [
        (on_a_table([("r.csv", csv(risks))], table), "flu"),
        (alone([("r.csv", csv(risks))]), "yes"),
    ]:
        found = [masses.mass(name) for masses in pooled(workspace).model.panel.masses]
        np.testing.assert_allclose(np.transpose(found), risks)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([("a.csv", csv(SVM)), ("b.csv", csv(SVM[:50]))], "b.csv"),
        ([*files()[:2], ("c.csv", csv(NURSE))], "c.csv"),
        ([files(truth=TRUTH)[0], files(truth=TRUTH[::-1])[1]], "true class"),
        ([files()[0], ("b.csv", csv(SVM.assign(id=["P000", *IDS[:-1]])))], "P000"),
        ([("a.csv", csv(SVM))], "two sources"),
    ],
    ids=["lengths", "orders", "truths", "repeated", "one source"],
)
def test_files_that_do_not_line_up_are_refused_by_name(given, cause):
    with pytest.raises(evcore.InputError, match=cause):
        alone(given)


@pytest.mark.parametrize("slip", [np.inf, -1, 5, 999])
def test_a_slip_in_one_cell_is_named_and_never_hides_its_source(slip):
    slipped = SVM.assign(flu=SVM["flu"].mask(SVM.index == 6, slip))
    in_one = [("all.csv", csv(wide("{}_{}".format, svm=slipped, broken=BROKEN, nurse=NURSE)))]
    for given in (in_one, [("svm.csv", csv(slipped.assign(truth=TRUTH))), ("b.csv", csv(BROKEN))]):
        with pytest.raises(evcore.InputError, match=r"“svm”.*[Rr]ow 7"):
            pooled(alone(given))


def test_a_file_without_a_source_is_named(visit):
    scores = ("scores.csv", csv((SVM - 7).assign(id=IDS, truth=TRUTH)))
    assert "scores.csv" in visit("/combine").upload(*files()[:2], scores).messages


def test_features_of_yes_and_no_are_not_taken_for_raters():
    answers = pd.DataFrame(np.where(SVM > 0.3, "yes", "no"), columns=["smokes", "drinks", "runs"])
    with pytest.raises(evcore.InputError, match="no classes"):
        CLASSIFY.set_up(
            Workspace(OWN, uploaded(answers.assign(age=TABLE["fever"])))
            .changed("classify", target="none")
            .columns("classify")
        )
    table = answers.assign(outcome=answers["runs"][::-1].to_numpy())
    workspace = on_a_table([("a.csv", csv(pd.DataFrame({"risk": SVM["flu"]})))], table)
    assert pooled(workspace).model.panel.names == ["a"]


def test_files_alone_open_from_the_calculator_and_ask_what_other_names_mean(visit):
    coded = ("coded.csv", csv(NURSE.replace({"cold": "C", "flu": "F", "well": "W"}).assign(id=IDS)))
    user = visit("/combine").upload(files()[0], coded)
    assert user.tab.page == "classify" and "“C”, “F”, “W”" in user.messages
    for number, code in enumerate("CFW", 1):
        user.set(f"coded: “{code}” stands for", [str(number)])
    assert_close(pooled(user.tab.workspace).model.panel.masses[1], SOURCES[2])
    assert user.sentence and not user.messages
    assert not user.go("/data").messages and "“svm”, “coded”" in " ".join(user.paragraphs)
    for page in ("/cluster", "/labels"):
        assert user.go(page).messages


@pytest.mark.parametrize("task", ["classify", "cluster"])
def test_several_groups_of_masses_are_not_offered_as_one_result(task):
    def methods(frame):
        setup = TASKS[task].set_up(Workspace(OWN, uploaded(frame)).columns(task))
        return TASKS[task].method_choice.offered(setup)

    assert "given" not in methods(TABLE.join(RIVALS))
    assert "given" in methods(TABLE.join(SENSOR))


@pytest.mark.filterwarnings("ignore::evcore.FitWarning")
def test_a_saved_analysis_that_took_them_as_one_result_still_does():
    workspace = Workspace(OWN, uploaded(TABLE.join(RIVALS))).changed("cluster", method="given")
    assert reopened(save("cluster", workspace)).method is TASKS["cluster"].methods["given"]
