"""Sources pooled in the app: rules, views, exports and the calculator."""

import io
import re

import numpy as np
import pandas as pd
import pytest

import evcore
from credal_lab.analysis.pooling import POOLING_RULES, disagreement
from credal_lab.export import script, tables
from credal_lab.features.calculator.pooled_case import pooled_case
from credal_lab.features.calculator.working import working
from credal_lab.tasks import CLASSIFY
from credal_lab.views.sources import most_conflicting, side_by_side
from tests.pages.checks import report_of, run_script
from tests.pages.pooling import SOURCES, WIDE, alone, assert_close, learnt, on_a_table, pooled
from tests.pages.sources import (
    CLASSES,
    CODES,
    FRAMES,
    IDS,
    TABLE,
    TRUTH,
    N,
    csv,
    files,
)

pytestmark = pytest.mark.usefixtures("store")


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


def test_without_classes_a_copied_source_does_not_count_twice():
    first, second, *_ = files()
    assert pooled(alone([first, second])).model.rule == "dempster"
    assert_close(pooled(alone([first, ("again.csv", first[1])])).fit.of_rows().masses, SOURCES[0].normalize())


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


def test_conflicts_print_three_digits_and_only_total_conflict_as_one(visit):
    sure = pd.DataFrame({"flu": [1, 0.99999, 0.6], "cold": [0, 0.00001, 0.4]})
    given = [("a.csv", csv(sure)), ("b.csv", csv(1 - sure))]
    table = visit("/combine").upload(*given).view("conflicts").app.dataframe[0]
    assert "%.3f" in table.proto.columns
    assert table.value["conflict"].tolist() == pytest.approx([1, 0.999, 0.52])


def test_of_cases_in_total_conflict_the_most_divided_comes_first():
    votes = pd.DataFrame({"ann": TRUTH, "bob": TRUTH, "cy": TRUTH})
    votes.loc[2] = ["flu", "flu", "cold"]
    votes.loc[9] = CLASSES
    result = pooled(alone([("raters.csv", csv(votes))], pooling_rule="dempster"))
    assert most_conflicting(result).tolist() == [9, 2]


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


def test_a_link_to_a_case_needs_its_sources(visit):
    user = visit("/combine?case=3")
    assert user.messages and "case" not in user.query and user.sentence
