"""Data and slow, obvious oracles that several test files share."""

import json
import math
import re
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from evcore import ECM, EVCLUS, Masses

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases"
FAULTS = CASES / "faults"
DATASETS = ROOT / "datasets"


def published_ecm(*arguments, **settings):
    """ECM with the arguments that its docstring gives for the published method, run to its end."""
    published = {"alpha": 1, "beta": 2, "focal": "full", "subspace": False, "robust": False, "tol": 1e-7}
    return ECM(*arguments, **published | settings)


def published_evclus(*arguments, **settings):
    return EVCLUS(*arguments, **{"focal": "simple", "robust": False} | settings)


def reference(name):
    return json.loads((ROOT / "tests" / "reference" / f"{name}.json").read_text())


def dataset(name):
    return pd.read_csv(DATASETS / f"{name}.csv")


def uploaded(table, name="table.csv"):
    """A data frame or a path as the app reads it."""
    from credal_lab.files.options import read
    from credal_lab.workspace import File

    if isinstance(table, Path):
        return read(File(table.name, table.read_bytes()), {})
    return read(File(name, table.to_csv(index=False).encode()), {})


def workspace_of(result):
    """A workspace that holds just this result."""
    from credal_lab.workspace import OWN, Workspace

    source = result.source
    return Workspace(source.key or OWN, None if source.key else source).with_given(
        result.task.key, result.given
    )


def rows_in(trace):
    """A marker stands for all its kind's rows at one spot, and its name says how many."""
    more = (re.search(r" and ([\d,]+) more$", text) for text in trace["text"])
    return sum(1 + int(found[1].replace(",", "")) if found else 1 for found in more)


def petals():
    iris = dataset("iris")
    return iris[["petal_length", "petal_width"]].to_numpy(), iris["species"].to_numpy(str)


def three_groups(n_rows, n_features, gap=3.2):
    """Unit Gaussians at the corners of a triangle, in the first two features. The others are noise."""
    groups = np.arange(n_rows) % 3
    rows = np.random.default_rng(0).normal(size=(n_rows, n_features))
    rows[:, :2] += gap * np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])[groups]
    return rows, groups


def clinic(n_rows, seed):
    """Made-up patients, of whom the old, the heavy and smokers are more often ill."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.normal(55, 9, n_rows).round(),
            "weight": rng.normal(78, 12, n_rows).round(1),
            "chol": rng.normal(240, 40, n_rows).round(),
            "temperature": rng.normal(37, 0.6, n_rows).round(1),
            "smoker": rng.integers(2, size=n_rows),
            "pain": rng.integers(1, 5, n_rows),
        }
    )
    risk = (table.age - 55) / 9 + (table.weight - 78) / 12 + 3 * (table.smoker - 0.5)
    return table.assign(outcome=np.where(risk + rng.normal(size=n_rows) > 0, "ill", "well"))


def columns(masses, focal_sets):
    """The masses of the listed subsets, each given as class positions."""
    return np.column_stack([masses.mass([masses.classes[k] for k in subset]) for subset in focal_sets])


def as_dict(masses, row=0):
    names = np.array(masses.classes, dtype=object)
    return {
        frozenset(names[members]): mass
        for members, mass in zip(masses.focal, masses.values[row], strict=True)
    }


def assert_same(actual, expected, tolerance=1e-9):
    actual, expected = (as_dict(m) if isinstance(m, Masses) else m for m in (actual, expected))
    for subset in actual.keys() | expected.keys():
        assert abs(actual.get(subset, 0) - expected.get(subset, 0)) <= tolerance, set(subset)


def slow_combine(sources, rule, frame):
    """Each rule straight from its definition, on dictionaries keyed by sets."""
    pooled = defaultdict(float)
    for picks in product(*(source.items() for source in sources)):
        subsets, masses = zip(*picks, strict=True)
        meet, join, weight = frozenset.intersection(*subsets), frozenset.union(*subsets), math.prod(masses)
        if rule == "disjunctive" or (rule == "dubois_prade" and not meet):
            pooled[join] += weight
        elif meet or rule == "conjunctive":
            pooled[meet] += weight
        elif rule == "yager":
            pooled[frozenset(frame)] += weight
        elif rule == "pcr6" and weight:
            for subset, mass in picks:
                pooled[subset] += weight * mass / sum(masses)
    total = sum(pooled.values())
    return {subset: mass / total for subset, mass in pooled.items()}


def assert_gradient(cost, point):
    steps = 1e-6 * np.eye(len(point))
    numeric = [(cost(point + step)[0] - cost(point - step)[0]) / 2e-6 for step in steps]
    assert np.abs(numeric).max() > 1e-5
    np.testing.assert_allclose(cost(point)[1], numeric, atol=1e-7, rtol=1e-5)


def random_labels(n_rows, classes, seed=0):
    """General soft labels: three random subsets and Ω in every row."""
    rng = np.random.default_rng(seed)
    focal = np.array(list(product([False, True], repeat=len(classes))))[1:]
    values = np.zeros((n_rows, len(focal)))
    for row in values:
        row[[*rng.choice(len(focal) - 1, 3, replace=False), -1]] = rng.dirichlet(np.ones(4))
    return Masses(values, focal, classes)


def finding(result, kind):
    """What the held-out rows show of an analysis, of that type; None if nothing is."""
    from credal_lab.analysis.classification import scores_of
    from evcore.evaluation.findings import findings_of

    return next((each for each in findings_of(scores_of(result)) if isinstance(each, kind)), None)


def visits(n_patients, n_visits, seed=0, name="patient"):
    """Noise, but each patient's visits are alike and share a class."""
    rng = np.random.default_rng(seed)
    X = np.repeat(rng.normal(size=(n_patients, 4)), n_visits, axis=0)
    frame = pd.DataFrame(X + 0.1 * rng.normal(size=X.shape)).add_prefix("x")
    frame[name] = np.repeat([f"P{number}" for number in range(n_patients)], n_visits)
    return frame.assign(outcome=np.repeat(rng.choice(["ill", "well"], n_patients), n_visits))
