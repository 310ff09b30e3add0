"""Copied rows must not vouch for each other, unless chance explains them."""

import numpy as np
import pandas as pd
import pytest

from evcore import EKNN, CalibratedFusion, EvidentialLogistic
from evcore._utils.groups import with_copies_together
from tests.support import dataset, petals

RNG = np.random.default_rng(0)
TOWNS = RNG.integers(20, size=500)
PASTED = {
    "measurements": RNG.normal(size=(40, 2)),
    "rounded": RNG.normal(size=(40, 4)).round(1),
    "answers": RNG.integers(1, 6, (40, 10)).astype(float),
    "with gaps": np.where(RNG.random((40, 5)) < 0.1, np.nan, RNG.normal(size=(40, 5))),
}
HONEST = {
    "flags": RNG.integers(2, size=(500, 6)),
    "many flags": RNG.integers(2, size=(500, 12)),
    "answers": RNG.integers(1, 6, (500, 5)),
    "categories": np.hstack([np.eye(8)[RNG.integers(8, size=500)] for _ in range(3)]),
    "nested categories": np.hstack([np.eye(20)[TOWNS // size] for size in (1, 2, 4)]),
    "mostly zeros": RNG.exponential(size=(500, 8)) * (RNG.random((500, 8)) < 0.1),
    "petals": petals()[0],
    "iris": dataset("iris"),
}


@pytest.mark.parametrize("name", PASTED)
def test_pasted_rows_share_a_group(name):
    rows = np.tile(PASTED[name], (3, 1))
    for X in (rows, pd.DataFrame(rows).assign(site="here")):
        assert with_copies_together(X).tolist() == list(range(40)) * 3


@pytest.mark.parametrize("name", HONEST)
def test_rows_that_coincide_by_chance_are_left_apart(name):
    assert with_copies_together(HONEST[name]) is None


def test_copies_join_patients_but_not_whole_sites():
    X = np.tile(PASTED["rounded"], (2, 1))
    patients = np.arange(80) // 2
    assert with_copies_together(X, patients).tolist() == (patients % 20).tolist()
    sites = np.arange(80) % 3
    assert with_copies_together(X, sites) is sites


@pytest.mark.parametrize("kind", [EKNN, EvidentialLogistic, CalibratedFusion])
def test_pasted_noise_teaches_a_bare_fit_nothing(kind):
    rng = np.random.default_rng(0)
    noise, labels = rng.normal(size=(360, 20)), rng.integers(2, size=60)
    model = kind().fit(np.tile(noise[:60], (3, 1)), np.tile(labels, 3))
    assert model.predict_proba(noise[60:]).max(axis=1).mean() < 0.7
