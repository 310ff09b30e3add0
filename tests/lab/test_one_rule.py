"""Every view of one result tells the same story."""

import re
from collections import Counter

import numpy as np
import pytest

import evcore
from credal_lab.analysis.case import settings_for_click
from credal_lab.analysis.clustering import unplaced
from credal_lab.analysis.row_table import row_table
from credal_lab.export import tables
from credal_lab.export.report import reporter_of
from credal_lab.phrases import number
from credal_lab.tasks import CLUSTER, from_link
from credal_lab.wording.warnings import warnings_of
from tests.support import FAULTS, dataset, rows_in, uploaded

pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.filterwarnings("ignore::evcore.FitWarning")]


def dots_by_name(figure):
    first_panel = [trace for trace in figure["data"] if "customdata" in trace and trace["xaxis"] == "x"]
    return sum((Counter({trace["name"]: rows_in(trace)}) for trace in first_panel), Counter())


@pytest.mark.parametrize("rule", ["mass", "dominance"])
@pytest.mark.parametrize("method", CLUSTER.fitted_methods)
def test_every_view_of_a_partition_gives_the_same_counts(method, rule):
    result = from_link(
        "cluster", {"data": "generated", "strays": 8, "points": 60, "method": method, "rule": rule}
    )
    table = tables.full_table(result)
    statuses = Counter(table["status"])
    counts = [
        statuses["sure"] + statuses["leaning"],
        statuses["between clusters"],
        statuses[unplaced(result)],
    ]
    leaning = table["status"].map({"leaning": "leans to "}).fillna("")
    outcomes = Counter(leaning + table["cluster"].replace("", unplaced(result)))
    for key in ("partition", "rows"):
        picture = result.picture(view=key)
        assert [int(n) for n in re.findall(r"\d+", picture.sentence)[1:4]] == counts, key
    for key in ("partition", "rows", "mass", "compare"):
        assert dots_by_name(result.picture(view=key).figure) == outcomes, key
    assert result.picture(view="compare").table.sum(axis=1).to_dict() == outcomes
    groups, cases = (reporter_of(result).sections()[key].parts()[0] for key in ("groups", "cases"))
    assert groups.table["surely"].sum() == statuses["sure"]
    assert sum(map(int, re.findall(r"\d+", cases.text))) == 68 - statuses["sure"]
    for row, status in table["status"].iloc[::4].items():
        opening = {
            "sure": "It best fits",
            "leaning": "It only leans",
            "between clusters": "It lies between",
            "outlier": "It is an outlier",
        }
        assert result.picture(view="explain", row=row + 1).card.sentence.startswith(
            opening.get(status, "There is no")
        )


def test_the_two_rules_differ_so_the_law_above_can_fail():
    results = [
        from_link("cluster", {"data": "generated", "points": 60, "rule": rule, "lecture": 1})
        for rule in ("mass", "dominance")
    ]
    assert (results[0].statuses.sizes != results[1].statuses.sizes).any()


def test_a_click_under_a_loss_gives_the_decision_there():
    result = from_link(
        "classify", {"data": "heart", "view": "decision", "decide": "pignistic", "loss": [0, 9, 1, 0]}
    )
    plane = result.picture().plane
    card = result.changed(**settings_for_click(plane, 40, 4, None)).picture().card
    assert card.sentence.startswith("The decision is “heart disease”")
    assert result.fit.predict(card.case.X).interval.plausibility[0].argmax() == 0


def test_eknnclus_shows_real_clusters_and_far_rows_have_no_evidence():
    for result in (
        from_link("cluster", {"data": "butterfly", "method": "eknnclus"}),
        from_link("cluster", {"method": "eknnclus"}, uploaded(FAULTS / "customers.csv")),
    ):
        assert set(result.model.labels_) == set(result.model.masses_.classes)
        assert result.titles[0] == "Cluster 1"
        assert not re.search("δ|Clusters \\(c\\)|fewer clusters", " ".join(warnings_of(result)))
    far = result.changed(row=0, v0_1=1e6).picture(view="explain")
    assert "no evidence for any cluster" in far.sentence


def test_the_principal_plane_admits_the_text_feature_that_it_leaves_out():
    link = {"data": "penguins", "features": ["bill_length_mm", "body_mass_g", "sex"], "plane": "principal"}
    statement = from_link("cluster", link).picture().plane.statement
    assert "100%" not in statement and "sex = " in statement


def test_rows_with_total_doubt_are_unlabelled_everywhere():
    table = dataset("iris").assign(doubt=[1.0] * 10 + [0.1] * 140)
    result = from_link(
        "classify", {"labels": "doubt", "label_columns": "c6", "target": "c5"}, uploaded(table)
    )
    assert row_table(result, np.arange(12))["used for training"].tolist() == ["no"] * 10 + ["yes"] * 2
    assert "fitted without" not in " ".join(result.picture(view="explain", row=1).card.remarks)
    assert sum(trace["z"].sum() for trace in result.picture(view="confusion").figure["data"]) == 140


def test_a_tie_among_methods_names_no_winner():
    sentence = (
        from_link("classify", {"data": "generated", "noise": 0.1, "points": 60, "view": "methods"})
        .picture()
        .sentence
    )
    assert "(0.0%), but 9 others come within chance" in sentence


def test_a_cost_follows_the_losses_and_none_may_be_negative():
    result = from_link("classify", {"data": "heart", "decide": "upper", "reject": 1, "loss": [0, 5, 1, 0]})
    (cost,) = [control for control in result.task.result_controls if control.key == "reject_cost"]
    assert cost.ends(result) == (0, 5)
    with pytest.raises(evcore.InputError, match="is negative"):
        result.picture(view="decision", loss=[0, -1, 1, 0])


def test_ordinary_numbers_have_no_exponent():
    assert [number(108_412), number(0.00123456), number(2e-9)] == ["108,400", "0.001235", "2e-09"]


def test_plot_reports_a_setting_that_it_cannot_use():
    data = evcore.prepare(evcore.load_example("iris"))
    model = evcore.ECM(3).fit(data.X)
    with pytest.raises(evcore.InputError, match=r"no setting “detla”.*“plane” must be"):
        evcore.plot(model, data, detla=3, plane="flat")
