"""Sources from files, pooled in the app."""

import io
import re

import numpy as np
import pandas as pd
import pytest

import evcore
from credal_lab.analysis.analysis import analyse
from credal_lab.analysis.pooling import POOLING_RULES, disagreement
from credal_lab.export import script, tables
from credal_lab.features.calculator.files import with_sources
from credal_lab.features.calculator.pooled_case import pooled_case
from credal_lab.features.calculator.working import working
from credal_lab.files.options import read_results
from credal_lab.files.saved import save
from credal_lab.inputs.matching.frames import shared_frame, usual_meanings
from credal_lab.tasks import CLASSIFY
from credal_lab.views.sources import most_conflicting, side_by_side
from credal_lab.workspace import OWN, File, Workspace
from tests.pages.checks import reopened, report_of, run_script
from tests.pages.sources import (
    BROKEN,
    CLASSES,
    CODES,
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
    in_python,
)
from tests.support import uploaded

SOURCES = in_python()
pytestmark = pytest.mark.usefixtures("store")


def on_a_table(given, table=TABLE, **settings):
    external = tuple(read_results(File(*each), len(table)) for each in given)
    workspace = Workspace(OWN, uploaded(table)).with_external(external)
    return workspace.changed("classify", method="pooled", **settings)


def alone(given, **settings):
    return with_sources(Workspace(), [File(*each) for each in given]).changed("classify", **settings)


def pooled(workspace):
    return analyse(CLASSIFY, CLASSIFY.set_up(workspace.columns("classify")))


def assert_close(actual, expected):
    assert evcore.distance(actual, expected).max() < 1e-9


def learnt(sources=SOURCES, truth=TRUTH):
    combiner = evcore.SourceCombiner().fit(sources, truth)
    return combiner.combine(sources, combiner.held_out_weights(sources, truth))


def wide(name_of, **frames):
    named = [
        frame.rename(columns=lambda column, name=name: name_of(name, column))
        for name, frame in frames.items()
    ]
    return pd.concat(named, axis=1)


WIDE = wide("{}_{}".format, **FRAMES)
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


@pytest.mark.parametrize("rule", list(POOLING_RULES)[1:])
def test_discounts_and_rules_are_those_of_the_library(rule):
    rates = {f"source_discount{number}": number / 10 for number in range(1, 5)}
    result = pooled(on_a_table(files(), pooling_rule=rule, **rates))
    discounted = [source.discount(rate) for source, rate in zip(SOURCES, rates.values(), strict=True)]
    assert_close(result.fit.of_rows().masses, evcore.combine(discounted, rule).normalize())
    conflict = evcore.combine(discounted, "conjunctive").mass(())
    np.testing.assert_allclose(result.fit.of_rows().interval.conflict, conflict)
    assert most_conflicting(result).tolist() == np.argsort(-conflict)[:100].tolist()


def test_sources_and_rules_are_scored_on_the_same_rows():
    sources, rules, _ = side_by_side(pooled(on_a_table(files())))
    expected = dict(zip(FRAMES, SOURCES, strict=True)) | {
        "learnt": learnt(),
        "murphy": evcore.combine(SOURCES, "murphy"),
    }
    for name, masses in expected.items():
        kept = evcore.decide(masses, "dominance")
        answered = kept.sum(axis=1) == 1
        figures = (sources | rules)[name].figures
        assert figures["answered"].value == pytest.approx(answered.mean())
        assert 1 - figures["error when answered"].value == pytest.approx(
            kept[np.arange(N), CODES][answered].mean()
        )
    assert set(POOLING_RULES) - set(rules) == {"cautious"}  # Probabilities leave nothing on Ω.
    assert rules["learnt"].held.error < min(each.held.error for each in sources.values())


def test_a_rows_own_class_never_reaches_its_weights_or_a_classifier_that_joins():
    noise = TABLE.assign(fever=TABLE["cough"][::-1].to_numpy())
    result = pooled(on_a_table(files()[3:], noise, joined="eknn", k=1, alpha=0.95))
    assert result.model.panel.names == ["broken", CLASSIFY.methods["eknn"].label]
    sources, rules, _ = side_by_side(result)
    assert min(each.held.error for each in (*sources.values(), *rules.values())) > 0.5


SCRIPTED = {
    "learnt": lambda: on_a_table(files(), source_discount2=0.3, seed=3),
    "joined": lambda: on_a_table(
        files()[:1],
        TABLE.assign(cough=TABLE["cough"].mask(CODES + np.arange(N) < 9), ward=np.arange(N) // 4),
        features=["c2", "c3"],
        group="c5",
        joined=["eknn", "bayes"],
    ),
    "no classes": lambda: alone(
        [("all.csv", csv(WIDE.mask(WIDE.index.to_series() == 5, axis=0).assign(id=IDS)))]
    ),
}


@pytest.mark.parametrize("way", SCRIPTED)
def test_every_view_and_export_works_and_the_script_gives_the_same_masses(way, tmp_path):
    workspace = SCRIPTED[way]()
    result = pooled(workspace)
    for source in (workspace.source, *workspace.external):
        (tmp_path / source.title).write_bytes(csv(source.table.frame))
    assert_close(run_script(script.script(result), tmp_path)["masses"], result.fit.of_rows().masses)
    assert all("nan" not in result.picture(view=key).sentence for key in result.views)
    assert len(tables.full_table(result)) == N
    report = report_of(result.changed(view="conflicts"), with_rows=False)
    assert "svm" in report and not re.search(r"P\d{3}\b", report)


def test_without_classes_the_shuffled_source_dissents():
    result = pooled(alone(files()))
    assert (result.titles, result.model.rule, next(iter(result.views))) == (
        tuple(CLASSES),
        "average",
        "dissent",
    )
    found = disagreement(result.model.panel, np.arange(N))
    assert found.dissenter == 3
    assert found.between[0, 1] == pytest.approx(evcore.distance(*SOURCES[:2]).mean())
    assert disagreement(pooled(alone(files()[:3])).model.panel, np.arange(N)).dissenter is None


def test_total_conflict_spoils_only_its_row():
    votes = pd.DataFrame({"ann": TRUTH, "bob": TRUTH, "cy": [None, *TRUTH[1:]]})
    votes.loc[4, "bob"] = CLASSES[CODES[4] - 1]
    workspace = alone([("raters.csv", csv(votes))], pooling_rule="dempster")
    result = pooled(workspace)
    decided = tables.full_table(result)["decision"]
    assert decided.tolist() == [*TRUTH[:4], "no evidence", *TRUTH[5:]]
    assert most_conflicting(result).tolist() == [4]
    case = pooled_case(workspace, 5).calculation
    assert "total conflict" in working(case.typed, case.rule, [])[-1]


def test_cases_are_listed_by_their_conflict_as_given_and_the_calculator_agrees():
    workspace = on_a_table(files())
    picture = pooled(workspace).picture(view="conflicts")
    conflict = evcore.combine(SOURCES, "conjunctive").mass(())
    np.testing.assert_allclose(picture.table["conflict"], np.sort(conflict)[::-1][:100])
    assert f"over 0.5 on {(conflict > 0.5).sum()} of" in picture.sentence
    for column, is_weighted in {"conflict": False, "after learnt weights": True}.items():
        case = pooled_case(workspace, picture.rows[0] + 1, is_weighted).calculation
        assert evcore.combine(case.sources, "conjunctive").mass(()) == pytest.approx(
            picture.table[column].iloc[0]
        )


def test_of_cases_in_total_conflict_the_most_divided_comes_first():
    votes = pd.DataFrame({"ann": TRUTH, "bob": TRUTH, "cy": TRUTH})
    votes.loc[2] = ["flu", "flu", "cold"]
    votes.loc[9] = CLASSES
    result = pooled(alone([("raters.csv", csv(votes))], pooling_rule="dempster"))
    assert most_conflicting(result).tolist() == [9, 2]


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


def test_a_case_in_the_calculator_ends_at_its_pooled_masses():
    workspace = on_a_table(files(), joined="eknn", source_discount1=0.2)
    case = pooled_case(workspace, 8).calculation
    assert len(case.typed) == 5
    assert_close(case.result(), pooled(workspace).fit.of_rows().masses[7])
    assert working(case.typed, case.rule, [])[-1].startswith("Result")


def test_sources_are_added_chosen_removed_and_opened_in_the_calculator(visit):
    user = visit("/data").upload(("table.csv", csv(TABLE))).go("/classify")
    assert user.upload(files()[0], index=-1)["Method"] == "given"
    user.upload(*files()[1:3], index=-1).set("Sources to pool", ["s1", "s3"]).set("Discount nurse", 0.25)
    assert user.upload(files()[3], index=-1)["Sources to pool"] == ["s1", "s3", "s4"]
    before = user.sentence
    user.press("Remove sensor.csv")
    assert (user["Sources to pool"], user["Discount nurse"], user.sentence) == (
        ["s1", "s2", "s3"],
        0.25,
        before,
    )
    assert "nurse" not in user.url
    assert user.reload().sentence == before
    assert visit("/data?way=open").upload(("a.credal", user.download("Save the analysis"))).sentence == before

    exported = pd.read_csv(io.BytesIO(user.view("conflicts").download("Table as CSV")))
    as_given = evcore.combine([SOURCES[0], SOURCES[2].discount(0.25), SOURCES[3]], "conjunctive").mass(())
    worst = exported.loc[as_given.argmax()]
    user.press(f"Open case {worst['id']} in the calculator")
    assert (user.tab.page, user["Row of the case"], "m" in user.query) == ("combine", worst.name + 1, False)
    assert f"{as_given.max():.6g}" in " ".join(user.paragraphs)
    result = user.set("Apply the learnt weights", True).paragraphs[-1]
    assert float(re.search(r"m\(\{flu\}\) = ([\d.]+\d)", result)[1]) == pytest.approx(
        worst["mass: {flu}"], rel=1e-5
    )
    assert result in user.press("Edit these masses").paragraphs and "case" not in user.query
    assert user.back().back().back().tab.page == "classify"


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


def test_a_link_to_a_case_needs_its_sources(visit):
    user = visit("/combine?case=3")
    assert user.messages and "case" not in user.query and user.sentence
