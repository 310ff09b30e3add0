"""What the Cluster page says of a table's groups."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import evcore
from credal_lab.export import tables
from credal_lab.methods._clustering import count_advice
from credal_lab.tasks import from_link
from credal_lab.wording.quality import quality_line
from credal_lab.wording.warnings import warnings_of
from tests.support import FAULTS, dataset, three_groups, uploaded

pytestmark = pytest.mark.usefixtures("store")


@pytest.mark.parametrize("method", ["ecm", "evclus", "mixture"])
def test_sixty_features_give_their_three_groups_as_opened(method):
    result = from_link("cluster", {"method": method}, uploaded(FAULTS / "wide_clusters.csv"))
    assert (len(result.titles), warnings_of(result)) == (3, [])
    assert adjusted_rand_score(result.data.codes, result.model.labels_) == 1


def test_eknnclus_opens_at_a_k_that_finds_the_wines():
    result = from_link("cluster", {"data": "wine", "method": "eknnclus"})
    assert len(result.titles) == 3 > evcore.EKNNClus().fit(result.data.X).n_clusters_
    assert adjusted_rand_score(result.data.codes, result.model.labels_) > 0.8


def test_noise_has_no_sure_row_and_the_headline_says_why():
    source = uploaded(pd.DataFrame(three_groups(150, 6, gap=0)[0]).add_prefix("x"))
    result = from_link("cluster", {}, source)
    assert result.picture().sentence.startswith("There are no clear groups")
    assert "sure" not in set(tables.full_table(result)["status"])
    assert "only a place to start" in count_advice(result.setup)
    assert "where chance gives" in quality_line(result) and "much the same" not in quality_line(result)


def test_sure_needs_belief():
    result = from_link("cluster", {"data": "wine", "lecture": 1})
    table = tables.full_table(result)
    belief = table.filter(like="belief").max(axis=1)
    assert belief[table["status"] == "sure"].min() >= 0.5 > belief[table["status"] == "leaning"].max()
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
