"""A few rows, or a few patients, are tested against chance like any others."""

import numpy as np
import pytest

import evcore
from credal_lab.inputs.source import example
from credal_lab.methods._clustering import CLUSTERS
from credal_lab.tasks import from_link
from credal_lab.wording.quality import quality_line
from tests.support import dataset, uploaded, visits

pytestmark = pytest.mark.filterwarnings("ignore::evcore.FitWarning")


def has_sure_rows(model):
    return bool(evcore.summarize(model).lower.any())


@pytest.mark.parametrize("n_rows", [6, 10, 19])
def test_short_noise_seldom_has_sure_rows(n_rows):
    tables = np.random.default_rng(0).normal(size=(12, n_rows, 3))
    assert sum(has_sure_rows(evcore.ECM(2).fit(X)) for X in tables) <= 2


@pytest.mark.parametrize(("n_groups", "size"), [(2, 5), (3, 4), (3, 8), (4, 5)])
def test_a_short_table_opens_on_its_plain_groups(n_groups, size):
    frame = visits(n_groups * size, 1)[["x0", "x1"]]
    frame += 30 * np.repeat([[0, 0], [1, 1], [0, 1], [1, 0]][:n_groups], size, axis=0)
    result = from_link("cluster", {}, uploaded(frame))
    assert result[CLUSTERS] == n_groups and result.statuses.is_sure.mean() > 0.8


def test_too_many_clusters_for_the_rows_are_not_clear():
    model = evcore.ECM(10).fit(dataset("iris").iloc[::6, :4])
    assert "with only 25 rows" in model.warnings_[0] and not has_sure_rows(model)


@pytest.mark.parametrize("n_patients", [6, 12])
def test_a_few_patients_are_not_themselves_the_groups(n_patients):
    X = evcore.prepare(visits(n_patients, 10), target="outcome").X
    for model in [evcore.ECM(3).fit(X), evcore.BootstrapMixture(2).fit(X), *evcore.find_groupings(X)]:
        assert f"with only {n_patients} subjects" in model.warnings_[0]


def test_a_few_patients_can_still_fall_into_groups():
    frame = visits(12, 10)
    frame.loc[60:, ["x0", "x1", "x2"]] += 12
    assert has_sure_rows(evcore.ECM(2).fit(evcore.prepare(frame, target="outcome").X))


def test_the_butterfly_is_a_drawing_and_says_that_it_is_not_tested():
    result = from_link("cluster", {}, example("butterfly"))
    assert result.statuses.is_sure.any() and not result.fit.warnings
    assert "not tested against chance" in quality_line(result, is_brief=True)
    assert not from_link("cluster", {"tested": 1}, example("butterfly")).statuses.is_sure.any()


def test_a_few_large_sites_may_be_the_groups():
    assert has_sure_rows(evcore.ECM(6).fit(evcore.prepare(visits(6, 50, name="site"), groups="site").X))


def test_a_patient_that_stands_last_is_not_the_class_and_so_makes_no_groups():
    result = from_link("cluster", {}, uploaded(visits(12, 8).drop(columns="outcome")))
    assert (result.data.groups, result.data.classes) == ("patient", ())
    assert not result.statuses.is_sure.any()
