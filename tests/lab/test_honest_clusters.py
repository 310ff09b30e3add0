"""What the Cluster page says of a table's groups."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import evcore
from credal_lab.analysis.stability import STEADY, own_stability
from credal_lab.export import tables
from credal_lab.methods._clustering import count_advice
from credal_lab.tasks import from_link
from credal_lab.wording.quality import quality_line
from credal_lab.wording.warnings import remarks_of, warnings_of
from evcore.cluster.clarity import Measure
from evcore.cluster.findings import NoClearGroups
from tests.support import CASES, FAULTS, dataset, three_groups, uploaded

pytestmark = pytest.mark.usefixtures("store")


@pytest.mark.parametrize("method", ["ecm", "evclus", "mixture"])
def test_sixty_features_give_their_three_groups_as_opened(method):
    result = from_link("cluster", {"method": method}, uploaded(FAULTS / "wide_clusters.csv"))
    assert (len(result.titles), warnings_of(result)) == (3, [])
    assert adjusted_rand_score(result.data.codes, result.model.labels_) == 1


def test_eknnclus_opens_at_a_k_that_finds_the_wines():
    result = from_link("cluster", {"data": "wine", "method": "eknnclus"})
    assert len(result.titles) == 3
    assert adjusted_rand_score(result.data.codes, result.model.labels_) > 0.8


def test_noise_has_no_sure_row_and_one_warning_says_why():
    source = uploaded(pd.DataFrame(three_groups(150, 6, gap=0)[0]).add_prefix("x"))
    result = from_link("cluster", {}, source)
    assert warnings_of(result) == [str(NoClearGroups())]
    assert "clear groups" not in result.picture().sentence + quality_line(result)
    assert "sure" not in set(tables.full_table(result)["status"])
    assert "only a place to start" in count_advice(result.setup)
    assert own_stability(result) < STEADY


@pytest.mark.parametrize("method", ["ecm", "evclus", "mixture", "eknnclus"])
def test_the_page_opens_with_the_bare_estimator_and_counts_the_same_sure_rows(method):
    result = from_link(
        "cluster", {"method": method}, uploaded(CASES / "results" / "blobs_with_unrelated_town.csv")
    )
    bare = type(result.model)().fit(result.data.X)
    np.testing.assert_array_equal(result.model.masses_.values, bare.masses_.values)
    np.testing.assert_array_equal(result.statuses.is_sure, evcore.summarize(bare).lower.any(axis=1))
    assert any("town" in remark for remark in remarks_of(result))


@pytest.mark.parametrize(
    ("name", "c", "strays"),
    [
        ("iris_typos", 3, [9, 69, 119]),
        ("strays_on_one_side", 4, [0, 29, 128, 150, 177, 206, 305, 310, 320, 351]),
    ],
)
def test_a_share_of_outliers_finds_the_strays_of_an_upload(name, c, strays):
    source = uploaded(CASES / "results" / f"{name}.csv")
    result = from_link("cluster", {"c": c, "by_share": 1, "share": 2}, source)
    assert np.flatnonzero(result.statuses.sizes == 0).tolist() == strays


def test_the_best_count_for_uniform_noise_is_not_called_clear():
    result = from_link("cluster", {}, uploaded(CASES / "results" / "uniform_noise.csv"))
    assert result.fit.is_chance and not result.statuses.is_sure.any()


@pytest.mark.parametrize(("gap", "stretch", "method"), [(0, 1, "ecm"), (5, 1, "ecm"), (0, 30, "mixture")])
def test_the_figure_shown_is_the_one_that_decided(gap, stretch, method):
    rows, groups = three_groups(300, 2, gap)
    if stretch > 1:
        rows = (rows * [stretch, 1] + np.outer(groups, [0, 9])) @ [[1, 1], [-1, 1]]
    result = from_link("cluster", {"c": 3, "method": method}, uploaded(pd.DataFrame(rows).add_prefix("x")))
    test = result.model.clarity_.deciding_test
    value, limit = map(float, re.findall(r"\d+\.\d+", quality_line(result))[:2])
    assert (value, limit) == pytest.approx((test.value, test.limit), abs=0.005)
    assert (test.measure is Measure.SEPARATION) == (stretch == 1)
    is_ahead = value < limit if test.measure is Measure.CROSSINGS else value > limit
    assert is_ahead == (not result.fit.is_chance) == (gap > 0 or stretch > 1)


def test_another_count_is_advised_only_where_one_stands_out():
    source = uploaded(pd.DataFrame(three_groups(300, 2, gap=4)[0]).add_prefix("x"))
    assert warnings_of(from_link("cluster", {"c": 2}, source)) == [f"{NoClearGroups()} Try 3 clusters."]


def test_sure_needs_belief():
    result = from_link("cluster", {"data": "wine", "lecture": 1})
    table = tables.full_table(result)
    belief = table.filter(like="belief").max(axis=1)
    assert belief[table["status"] == "sure"].min() >= 0.5 > belief[table["status"] == "leaning"].max()
    assert ((table["status"] == "leaning") == evcore.summarize(result.model).leaning).all()
    assert f"{(table['status'] == 'leaning').sum()} only lean" in result.picture().sentence


def test_an_upload_opens_at_the_count_that_its_rows_suggest():
    rows, _ = three_groups(150, 4, gap=8)
    source = uploaded(pd.DataFrame(rows).add_prefix("x").assign(**{"class": ["yes", "no"] * 75}))
    assert len(from_link("cluster", {}, source).titles) == 3
    assert len(from_link("cluster", {"c": 2}, source).titles) == 2


def test_profiles_and_doubtful_rows_name_their_features():
    penguins = dataset("penguins").dropna()[["flipper_length_mm", "body_mass_g", "island"]]
    result = from_link(
        "cluster", {"c": 2, "target": "none", "features": ["c1", "c2", "c3"]}, uploaded(penguins)
    )
    large = result.model.labels_[penguins["body_mass_g"].argmax()]
    line = result.picture(view="profile").lines[large]
    assert "higher flipper_length_mm" in line and "more often island = Biscoe" in line

    rows = pd.DataFrame(
        np.vstack([three_groups(40, 2, gap=0)[0] + [[0, 0], [9, 9]] * 20, [8, 1]]), columns=["a", "b"]
    )
    result = from_link("cluster", {"c": 2, "row": 41, "delta": 9, "lecture": 0}, uploaded(rows))
    assert "Towards Cluster 1: b (1). Towards Cluster 2: a (8)." in result.picture().card.sentence


def test_suggest_tells_the_two_mixtures_apart():
    data = evcore.prepare(dataset("iris"), target="species")
    assert isinstance(evcore.suggest(data, "mixture"), evcore.SoftLabelMixture)
    assert isinstance(evcore.suggest(data, "mixture", c=3), evcore.BootstrapMixture)
