"""Axes, profiles, forms and reports speak in each column's own kind, units and categories."""

import numpy as np
import pandas as pd
import pytest

from credal_lab.analysis.case import VALUES
from credal_lab.export import report
from credal_lab.tasks import from_link
from credal_lab.wording.clusters import traits
from tests.support import uploaded

pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.filterwarnings("ignore::evcore.FitWarning")]
RNG = np.random.default_rng(0)
IS_ILL = np.arange(120) % 2
WARD = pd.DataFrame(
    {
        "crp": np.exp(RNG.normal(2 * IS_ILL, 1.2)).round(3),
        "age": RNG.normal(60, 9, 120).round(1),
        "pain": np.array(["low", "medium", "high"])[RNG.integers(2, size=120) + IS_ILL],
        "site": RNG.choice(["arm", "leg", "head"], 120),
        "outcome": np.where(IS_ILL, "ill", "well"),
    }
)


def ward(task="classify", **link):
    return from_link(task, link, uploaded(WARD))


def test_a_skewed_feature_has_a_logarithmic_axis_in_its_own_units():
    result = ward(plane="features", x=1, y=2, view="doubt")
    assert result.data.kinds["crp"] == "log"
    figure = result.picture().figure
    axis = figure["layout"]["xaxis"]
    labelled = {at: float(text) for at, text in zip(axis["tickvals"], axis["ticktext"], strict=True)}
    within = {at: value for at, value in labelled.items() if value >= WARD.crp.min()}
    assert len(within) > 2 and np.exp(list(within)) == pytest.approx(list(within.values()))
    dots = next(trace for trace in figure["data"] if "customdata" in trace)
    row = WARD.iloc[dots["customdata"][0]]
    assert dots["hovertext"][0] == f"({row.crp:.4g}, {row.age:.4g})"


def test_a_report_gives_medians_means_and_counts_by_kind():
    (_, part) = report.reporter_of(ward()).sections()["cohort"].parts()
    lines = part.table.iloc[:, 0]
    ill = WARD[WARD.outcome == "ill"]
    assert lines["crp, median (quartiles)"].startswith(f"{ill.crp.median():.4g} (")
    assert lines["age, mean ± s.d."] == f"{ill.age.mean():.4g} ± {ill.age.std():.3g}"
    assert [name for name in lines.index if "pain" in name] == ["pain: low", "pain: medium", "pain: high"]
    assert lines["site: arm"] == f"{(ill.site == 'arm').sum()} ({(ill.site == 'arm').mean():.0%})"


def test_a_profile_has_the_same_lines():
    table = ward("cluster", c=2, view="profile").picture().table
    assert {"crp, median (quartiles)", "pain: high", "age: prototype"} <= set(table.index)


def test_a_trait_is_told_by_its_kinds_average():
    data = ward().data
    found = traits(data.encoder.kinds, data.frame, IS_ILL == 1)
    ill, well = WARD.crp.groupby(WARD.outcome).median()
    assert f"higher crp (median {ill:.3g} against {well:.3g})" in found


def test_a_case_chooses_its_categories_from_lists_in_their_order():
    result = ward(view="explain")
    (pain,) = [control for control in VALUES.members(result) if control.label == "pain"]
    assert list(pain.offered(result).values())[1:] == ["low", "medium", "high"]


def test_gowers_dissimilarity_sees_logarithms_and_ranks():
    result = ward("cluster", method="evclus", metric="gower", c=2, guarded=False)
    ranks = WARD.pain.map({"low": 0, "medium": 1, "high": 2})
    amounts = np.column_stack([np.log(WARD.crp), WARD.age, ranks])
    differences = [*np.abs(amounts[0] - amounts[1]) / np.ptp(amounts, axis=0), WARD.site[0] != WARD.site[1]]
    space = result.fit.space(result.fit.training_rows)
    assert space.between(np.array([0]), np.array([1]))[0] == pytest.approx(np.mean(differences))


def test_a_report_says_which_values_a_class_stands_for():
    merged = 'c3:{"low":"mild","medium":"bad","high":"bad"}'
    said = report.reporter_of(ward(target="c3", categories=merged), with_rows=False).analysed()
    assert "“bad” stands for the values medium and high" in said


def test_a_profile_names_the_feature_that_the_clusters_account_for_best():
    result = from_link("cluster", {"data": "penguins_raw", "view": "profile", "c": 3})
    frame = pd.DataFrame(result.data.filled, columns=result.data.encoder.titles)
    explained = frame.groupby(result.model.labels_).transform("mean").var() / frame.var()
    assert any(name in result.picture().sentence for name in explained.nlargest(2).index)
