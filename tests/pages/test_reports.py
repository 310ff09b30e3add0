"""A report's figures are those of `evaluate` and of the exported table, and its words are the author's."""

import html
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import evcore
from credal_lab.export import report, tables
from credal_lab.files.saved import read_saved
from credal_lab.tasks import from_link
from evcore.evaluation.findings import VersusGuessing
from tests.pages.checks import body, report_of
from tests.support import DATASETS, dataset, finding, uploaded

pytestmark = pytest.mark.usefixtures("store")
MEASURES = ["sensitivity", "specificity", "positive predictive value", "negative predictive value"]
RULES = [{}, {"decide": "upper", "reject": True, "reject_cost": 0.4}, {"test": "holdout"}]


def reporter(task, source=None, **link):
    return report.reporter_of(from_link(task, link, source))


def table_of(found, section, number=0):
    return found.sections()[section].parts()[number].table


def text_of(page):
    return html.unescape(re.sub(r"<script>.*?</script>|<[^>]+>", " ", page, flags=re.DOTALL))


@pytest.mark.parametrize("rule", RULES, ids=str)
def test_the_measures_are_those_of_evaluate(rule):
    found = reporter("classify", data="heart", **rule)
    result = found.result
    expected = evcore.evaluate(
        result.model, result.data, positive="1", names=dict(zip("01", result.titles, strict=True)), **rule
    )
    page = text_of(report_of(result))
    for name in (*MEASURES, "error when answered"):
        value, low, high = expected.figures.loc[name]
        assert re.search(rf"{value:.1%}\s\({low:.1%} to {high:.1%}\)", page), name
    assert table_of(found, "measures").index[0] == "heart disease"
    counts = expected.confusion.to_numpy()
    np.testing.assert_array_equal(table_of(found, "measures", 1), counts)
    right, wrong = np.trace(counts), counts[:, :2].sum() - np.trace(counts)
    totals = expected.by_class.sum()
    assert (totals["answered"], totals["wrong when answered"]) == (right + wrong, wrong)
    assert str(expected.headline) in found.finding()


@pytest.mark.parametrize("rule", RULES, ids=str)
def test_the_cases_give_the_exported_prediction_beside_the_record(rule):
    found = reporter("classify", data="heart", **rule)
    exported = tables.full_table(found.result)
    part = found.sections()["cases"].parts()[0]
    listed = exported.iloc[pd.Index(found.result.data.names).get_indexer(part.table.index)]
    assert part.table["predicted"].tolist() == listed["decision"].tolist()
    assert part.table["confidence"].tolist() == [f"{int(100 * each)}%" for each in listed["confidence"]]
    assert part.table["recorded"].tolist() == listed["recorded class"].tolist()
    assert f"differs from the record ({(exported['misjudged'] == 'yes').sum()})" in part.text


def test_rejecting_most_rows_does_not_make_a_useless_model_look_good():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(400, 3))).add_prefix("x").assign(kind=rng.choice(["a", "b"], 400))
    found = reporter(
        "classify",
        uploaded(noise),
        k=5,
        alpha=0.6,
        gamma=0.01,
        decide="pignistic",
        reject=True,
        reject_cost=0.1,
    )
    exported = tables.full_table(found.result)
    kept = exported[exported["decision"] != "rejected"]
    assert 0 < len(kept) < 200
    verdict = finding(found.result, VersusGuessing)
    assert verdict.error.value == pytest.approx((kept["misjudged"] == "yes").mean())
    assert not verdict.is_lower and str(verdict) in found.trust()


def test_a_far_outlier_is_compared_with_the_cluster_that_is_nearest():
    table = pd.concat(
        [dataset("iris").iloc[:, 2:4], pd.DataFrame({"petal_length": [900], "petal_width": [2]})]
    )
    found = reporter("cluster", uploaded(table), c=3, scale=False, delta=3, lecture=True)
    longest = found.result.titles[found.result.model.labels_[118]]
    assert f"differs most from {longest}, the nearest" in table_of(found, "cases")["why"]["151"]


def test_a_report_without_rows_gives_no_count_under_five():
    table = dataset("iris").assign(smoker=[1] * 3 + [0] * 47 + [1, 0] * 50)
    result = from_link("classify", {"target": "c5", "features": ["c1", "c6"]}, uploaded(table))
    shown, withheld = (table_of(report.reporter_of(result, rows), "cohort", 1) for rows in (True, False))
    assert shown.loc["smoker: 1"].tolist() == ["3 (6%)", "25 (50%)", "25 (50%)"]
    assert withheld.loc[["smoker: 0", "smoker: 1"]].iloc[:, 0].tolist() == ["–", "–"]


def test_the_cohort_counts_gaps_and_exclusions_by_class():
    penguins = dataset("penguins")
    dropped = penguins[penguins["bill_length_mm"].isna()]["species"].value_counts()
    found = reporter("classify", data="penguins", gaps="drop")
    sizes = table_of(found, "cohort").drop("all")
    assert sizes["in the table"].to_dict() == penguins["species"].value_counts().to_dict()
    assert sizes["left out"][dropped.index].tolist() == dropped.tolist()
    masses = penguins[penguins["species"] == "Gentoo"]["body_mass_g"]
    assert (
        table_of(found, "cohort", 1).loc["body_mass_g, mean ± s.d."].iloc[2]
        == f"{masses.mean():,.0f} ± {masses.std():.0f}"
    )
    kept = table_of(reporter("classify", data="penguins", gaps="unknown"), "cohort")
    assert kept.loc["all"].tolist() == [344, 0, 344, 2]


def test_only_the_feature_that_decides_the_class_is_named():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 70))).add_prefix("x")
    table["class"] = np.where(table["x68"] + 0.3 * rng.normal(size=300) > 0, "ill", "well")
    picture = from_link("classify", {"method": "logistic"}, uploaded(table)).picture(view="features")
    assert "With x68 shuffled" in picture.sentence
    first, second = picture.figure["data"][0]["x"][:2]
    assert first > 10 * second


def test_the_limits_come_from_the_analysis():
    def limits(table, **link):
        return " ".join(reporter("classify", uploaded(table), **link).limits())

    heart = dataset("heart")[["age", "ldl", "chd"]]
    troubled = heart.sort_values("chd").iloc[230:312].assign(treated=lambda rows: rows["chd"] * 2.5)
    troubled.iloc[:3, 0] = np.nan
    said = ["Only 79 rows", "“1” (10 rows)", "“treated” all but repeats", "3 rows being left out", "by hand"]
    assert [words for words in said if words not in limits(troubled, target="c3", k=7, gaps="drop")] == []
    assert [
        words for words in ("Only", "rare", "repeats", "left out", "by hand") if words in limits(heart)
    ] == []
    assert "no outside data" in limits(heart)


def test_a_clustering_is_reported_as_it_is_exported():
    found = reporter("cluster", data="penguins", by_share=True)
    exported = tables.full_table(found.result)
    statuses = Counter(exported["status"])
    groups = table_of(found, "groups")
    sure = exported[exported["status"] == "sure"]["cluster"].value_counts()
    assert groups["surely"].to_dict() == sure.to_dict()
    assert groups["rows"].sum() == statuses["sure"] + statuses["leaning"]
    assert (
        f"{statuses['between clusters']} rows between groups and {statuses['outlier']} rows in no"
        in found.finding()
    )
    openings = {
        "outlier": "It is an outlier",
        "between clusters": "It lies between",
        "leaning": "It only leans",
    }
    for name, reason in table_of(found, "cases")["why"].items():
        assert reason.startswith(openings[exported["status"][int(name) - 1]])


def test_noise_is_reported_as_having_no_groups():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 6))).add_prefix("x")
    found = reporter("cluster", uploaded(noise), c=3)
    assert found.finding().startswith("There are no clear groups")
    assert (found.highlights(), table_of(found, "groups")["surely"].sum()) == ([], 0)


def test_contradictory_pairs_are_named_only_with_rows():
    people = dataset("iris").assign(patient_id=[f"secret{row}" for row in range(150)])
    result = from_link("cluster", {"pairs": ["same_1_2", "apart_1_2"]}, uploaded(people))
    assert "secret0 and secret1" in report_of(result)
    withheld = report_of(result, with_rows=False)
    assert "contradict" in withheld and "secret" not in withheld


def add_picture(user, caption):
    user.widgets["Caption"].set_value(caption)
    return user.press("Add this picture")


def test_the_authors_choices_are_kept_and_stay_text(visit):
    user = add_picture(visit("/classify?data=iris&k=3&view=roc"), "<i>With three</i>").set(
        "Neighbours (K)", 12
    )
    user.press("Edit report").set("Title", "<script>Petals</script>").set("Your conclusion", "**Good**")
    user.set("Which features matter", False)
    assert "Petals" not in user.url and user.reload()["Title"] == "<script>Petals</script>"
    page = body(user.download("Download report"))
    assert "<script>Petals" not in page and "<i>" not in page
    for words in ("<script>Petals</script>", "**Good**", "<i>With three</i>", "(Neighbours (K): 3)"):
        assert words in text_of(page)
    assert "Which features matter" not in page
    assert user.back().press("Edit report")["Which features matter"] is False

    saved = (
        user.set("Which features matter", False).press("Back to the picture").download("Save the analysis")
    )
    assert body(visit("/data").upload(("iris.credal", saved)).download("Download report")) == page
    assert user.set("Data", "wine").press("Edit report")["Title"] == ""


def test_a_conclusion_is_questioned_once_the_finding_has_changed(visit):
    user = visit("/classify?data=heart").press("Edit report").set("Your conclusion", "It works.")
    assert "Check your conclusion" not in user.messages
    assert "Check your conclusion" in user.set("Method", "eknn").messages
    assert "Check your conclusion" not in user.press("It still holds").messages


def test_labels_have_a_report_with_the_pages_figures(visit):
    user = visit("/labels?data=iris")
    hard, soft = re.findall(r"[\d.]+%", user.sentence)
    page = text_of(body(add_picture(user, "Both").download("Download report")))
    assert f"errs on {soft} of rows" in page and f"certain, on {hard}" in page and f"error of {soft}" in page
    assert "simulated" in page and "other settings" not in page


def test_images_are_reported_saved_and_reopened(visit):
    user = visit("/images").upload(DATASETS / "brain_t1.png").set("Clusters (c)", 2)
    user.set("Individual rows in the report", True)
    page = body(add_picture(user, "Two kinds").download("Download report"))
    assert user.sentence in text_of(page) and "Two kinds" in page and "other settings" not in page
    saved = user.download("Save the analysis")
    for start in ("/images", "/data"):
        other = visit(start).upload(("scan.credal", saved))
        assert (other.tab.page, other.picture) == ("images", user.picture)
    assert body(other.set("Individual rows in the report", True).download("Download report")) == page
    assert read_saved(saved).notes == []
    with pytest.raises(evcore.InputError, match="Images page"):
        evcore.open_analysis(saved)
    withheld = body(visit("/data").upload(("scan.credal", saved)).download("Download report"))
    assert "brain_t1" not in withheld and "data:image" not in withheld
