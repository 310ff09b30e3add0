"""What pairs do for a clustering, and how fast."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

import evcore
from benchmarks.groups import prepared
from benchmarks.timing import Row, duration, seconds
from benchmarks.trust import real_tables
from credal_lab.analysis.questions import next_question
from evcore._utils.types import Array
from evcore.cluster.constraints import Pairs

# Seconds and adjusted Rand index, for one start.
_R = {"ecm": (1.5, 0.85), "evclus": (0.6, 0.39)}
_DRAWS = 5
_QUESTIONS = 30


def _random_pairs(data: Any, count: int, seed: int) -> Array:
    rng = np.random.default_rng(seed)
    return np.array([rng.choice(len(data.X), 2, replace=False) for _ in range(count)])


def _answers(data: Any, rows: Array) -> Pairs:
    return Pairs(rows, data.codes[rows[:, 0]] == data.codes[rows[:, 1]])


def _index(model: Any, data: Any, rows: Array) -> float:
    """Of the model, once it is fitted with these pairs answered from the known classes."""
    together = _answers(data, rows).together
    model.fit(data.X, must_link=rows[together], cannot_link=rows[~together])
    return float(adjusted_rand_score(data.codes, model.labels_))


def _against_r() -> Iterator[Row]:
    data = prepared(real_tables()["iris"])
    draws = [_random_pairs(data, 100, seed) for seed in range(_DRAWS)]
    for method, (r_seconds, r_index) in _R.items():
        model = evcore.suggest(data, method, c=3, starts=1).set_params(test_groups=False)
        if method == "evclus":  # R is given its d0.
            model.set_params(d0=model.fit(data.X).d0_)
        elapsed = float(np.mean([seconds(partial(_index, model, data, rows)) for rows in draws]))
        index = np.mean([_index(model, data, rows) for rows in draws])
        found = f"{duration(elapsed)}; index {index:.2f}"
        yield f"{method} on Iris, 100 pairs", found, f"R took {duration(r_seconds)}; index {r_index}"


def _asked(model: Any, data: Any) -> tuple[float, float, float]:
    none = np.empty((0, 2), dtype=np.intp)
    at_random = np.mean(
        [_index(model, data, _random_pairs(data, _QUESTIONS, seed)) for seed in range(_DRAWS)]
    )
    rows = none
    indices = [_index(model, data, rows)]
    for _ in range(_QUESTIONS):
        X = data.X if isinstance(model, evcore.ECM) else None
        question = next_question(model.masses_, _answers(data, rows), none, X)
        rows = np.vstack([rows, np.array(question)])
        indices.append(_index(model, data, rows))
    return indices[0], float(at_random), indices[-1]


def measure() -> Iterator[Row]:
    with warnings.catch_warnings(action="ignore"):
        yield from _against_r()
        tables = [prepared(table) for table in real_tables().values()]
        for method in _R:
            found = np.array(
                [_asked(evcore.suggest(data, method, c=len(data.classes)), data) for data in tables]
            )
            none, at_random, asked = found.mean(axis=0)
            wins = f"asking is ahead on {(found[:, 2] > found[:, 1]).sum()} of {len(tables)} tables"
            figures = f"index {none:.3f}; {at_random:.3f}; {asked:.3f}: {wins}"
            yield f"{method} with no pairs; {_QUESTIONS} random; {_QUESTIONS} asked", figures, "asked ahead"
