"""Whether `find_groupings` finds the known classes, sees through noise, and is quick."""

import time
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import evcore
from benchmarks.groups import GROUPLESS, prepared, three_groups
from benchmarks.timing import Row, duration
from benchmarks.trust import real_tables

_NOISE_SIZES = ((100, 2), (300, 2), (300, 5), (150, 20))
_DRAWS = 4


def _on_real_tables() -> Row:
    lines = []
    for data in map(prepared, real_tables().values()):
        found = [adjusted_rand_score(data.codes, model.labels_) for model in evcore.find_groupings(data.X)]
        told = KMeans(len(data.classes), n_init=10, random_state=0).fit_predict(data.X)
        lines.append((found[0], max(found), adjusted_rand_score(data.codes, told)))
    measured = "first {:.2f}; best of three {:.2f}; k-means, told c, {:.2f}".format(*np.mean(lines, axis=0))
    return "Index on the real tables", measured, "the best above k-means"


def _among_noise() -> Row:
    tables = (three_groups(width, scale=True) for width in (2, 50))
    alone, hidden = (
        adjusted_rand_score(each.codes, evcore.find_groupings(each.X)[0].labels_) for each in tables
    )
    return (
        "Index on three groups among 48 scaled features of noise",
        f"{hidden:.2f}; {alone:.2f} without",
        "alike",
    )


def _false_alarms() -> Row:
    rng = np.random.default_rng(0)
    draws = [draw(rng, size) for draw in GROUPLESS.values() for size in _NOISE_SIZES for _ in range(_DRAWS)]
    tables = [pd.DataFrame(rows).add_prefix("x") for rows in draws]
    found = [evcore.find_groupings(evcore.prepare(table, list(table)).X) for table in tables]
    n_clear = sum(not all(model.clarity_.is_chance for model in models) for models in found)
    return "Tables without groups that have a grouping called clear", f"{n_clear} of {len(tables)}", "4%"


def _speed(n_rows: int, target: str) -> Row:
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(n_rows, 30)) + rng.normal(0, 0.7, (5, 30))[np.arange(n_rows) % 5]
    start = time.process_time()
    evcore.find_groupings(rows)
    return f"The search on {n_rows:,} × 30, in processor time", duration(time.process_time() - start), target


def measure() -> Iterator[Row]:
    with warnings.catch_warnings(action="ignore"):
        yield _among_noise()  # It also compiles the loops.
        yield _speed(2000, "5 s")
        yield _speed(100_000, "")
        yield _on_real_tables()
        yield _false_alarms()
