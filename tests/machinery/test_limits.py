"""Work stays within the memory budget, and what cannot be done is refused."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import evcore
from credal_lab.inputs.setup import set_up
from credal_lab.tasks import TASKS, columns_from_link
from evcore import EvidentialNetwork, InputError, TooLargeError, progress
from tests.support import petals, uploaded

X, Y = petals()
CLASSIFIERS = [
    "EKNN",
    "ContextualEKNN",
    "EvidentialNetwork",
    "EvidentialLogistic",
    "SoftLabelMixture",
    "GeneralizedBayes",
    "EvidentialFusion",
]
MODELS = [*CLASSIFIERS, "ECM", "EVCLUS", "EKNNClus"]


def test_a_large_network_predicts_within_the_budget(monkeypatch):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(10_000, 2))
    model = EvidentialNetwork(500, max_iter=1).fit(rows[:600], rng.integers(0, 3, 600))
    monkeypatch.setenv("EVCORE_MEMORY_MB", "10")  # The distances alone would take 40.
    tracemalloc.start()
    masses = model.predict_mass(rows)
    shares = model.predict_proba(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000
    contour = masses.contour()
    np.testing.assert_allclose(shares, contour / contour.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("name", MODELS)
def test_blocks_do_not_change_a_prediction(name, monkeypatch):
    model = getattr(evcore, name)().fit(X, Y)
    whole = model.predict_mass(X)
    monkeypatch.setattr("evcore._utils.blocks._MAX_NUMBERS", 2_000)
    monkeypatch.setattr("evcore._utils.blocks._MAX_OPERATIONS", 2_000)
    in_blocks = model.predict_mass(X)
    np.testing.assert_array_equal(in_blocks.focal, whole.focal)
    # EVCLUS places a row to within 1e-14 of its least squared error, so to about 1e-7 in mass.
    np.testing.assert_allclose(in_blocks.values, whole.values, atol=1e-6 if name == "EVCLUS" else 1e-9)


@pytest.mark.parametrize("name", MODELS)
def test_features_that_cannot_be_squared_are_refused(name):
    model = getattr(evcore, name)()
    with pytest.raises(InputError, match="too small to square"):
        model.fit(X * 1e-160, Y)
    with pytest.raises(InputError, match="too large to square"):
        model.fit(X * 1e160, Y)
    with pytest.raises(InputError, match="too large to square"):
        model.fit(X, Y).predict_mass(X * 1e160)


@pytest.mark.parametrize("name", ["EKNN", "ContextualEKNN", "EKNNClus"])
def test_a_huge_k_is_refused_before_any_search(name):
    rows = np.random.default_rng(0).normal(size=(100_000, 2))
    steps = []
    with progress(lambda step, _: steps.append(step)), pytest.raises(TooLargeError, match="Lower K"):
        getattr(evcore, name)(10_000).fit(rows, rows[:, 0] > 0)
    assert steps == []


@pytest.mark.parametrize("task", ["classify", "cluster"])
def test_a_table_of_many_categories_is_refused_before_any_fit(task, monkeypatch):
    answers = np.random.default_rng(0).choice(list("abcdefghijkl"), (500, 10))
    source = uploaded(pd.DataFrame(answers).add_prefix("q").assign(outcome=answers[:, 0] > "f"))
    monkeypatch.setenv("EVCORE_MEMORY_MB", "3")
    columns = columns_from_link({}, source)
    assert set_up(columns).data.X.shape == (500, 120)
    with pytest.raises(TooLargeError):
        TASKS[task].set_up(columns)
