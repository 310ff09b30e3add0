"""The estimators against scikit-learn, and against the recorded times of the R packages."""

import os
import subprocess
import sys
import tempfile
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

from benchmarks.timing import PUBLISHED, PUBLISHED_ECM, Row, duration, four, seconds
from credal_lab.inputs.generators import FOUR_CENTRES
from evcore import ECM, EKNN, EVCLUS, EKNNClus, EvidentialLogistic, EvidentialNetwork, load_example, prepare

_FIRST_USE = """
import time, numpy as np, evcore
X = np.random.default_rng(0).normal(size=(30, 2))
models = evcore.EKNN(), evcore.ECM(2), evcore.EVCLUS(2), evcore.EKNNClus(), evcore.EvidentialNetwork()
start = time.perf_counter()
for model in models:
    model.fit(X, X[:, 0] > 0).predict_mass(X)
print(time.perf_counter() - start)
"""


def _compiling() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        run = partial(
            subprocess.check_output,
            [sys.executable, "-c", _FIRST_USE],
            env=os.environ | {"NUMBA_CACHE_DIR": folder},
        )
        yield (
            "Compiling every kernel",
            f"{duration(float(run()))} once; {duration(float(run()))} to load at later starts",
            "reported apart",
        )


def _published_evclus(points: Any) -> EVCLUS:
    return EVCLUS(4, np.quantile(pdist(points), 0.9), "simple", n_init=1, **PUBLISHED).fit(points)


def _against_r() -> Iterator[Row]:
    points, file_points = four(2000)[0], load_example("fourclass").frame[["x1", "x2"]].to_numpy()
    iris = prepare(load_example("iris"), ["petal_length", "petal_width"], "species", scale=False)
    vehicles = prepare(load_example("vehicles"), target="class", scale=False)
    training = vehicles.table.frame["split"].eq("train").to_numpy()
    grid = np.column_stack(
        [axis.ravel() for axis in np.meshgrid(np.linspace(0, 8, 100), np.linspace(0, 3, 100))]
    )
    eknn, softmax = (
        model.fit(iris.X, iris.y_train)
        for model in (EKNN(9, 0.95, "learn"), EvidentialLogistic(ridge=0, fade=False))
    )
    stress = _published_evclus(file_points).stress_
    # R's processor seconds for one start were recorded on another day, so no ratio is taken of them.
    cases: list[tuple[str, Callable[[], Any], float]] = [
        (
            "ECM, 2,000 points, all subsets",
            lambda: ECM(4, delta=5, init=FOUR_CENTRES, **PUBLISHED_ECM).fit(points),
            6.2,
        ),
        (
            f"EVCLUS, 400 points, all pairs (stress {stress:.6f}; R 0.023998)",
            lambda: _published_evclus(file_points),
            1.2,
        ),
        ("EVCLUS, 2,000 points, 100 partners", lambda: _published_evclus(points), 4.8),
        (
            "EK-NNclus, 2,000 points, K = 100",
            lambda: EKNNClus(100, n_init=1, join=False, **PUBLISHED).fit(points),
            3.3,
        ),
        (
            "Learning γ on Vehicles, K = 9",
            lambda: EKNN(9, 0.95, "learn").fit(vehicles.X[training], np.asarray(vehicles.y_train)[training]),
            1.6,
        ),
        ("EK-NN map, 100 × 100", lambda: eknn.predict_mass(grid), 20.9),
        ("Softmax map, 100 × 100", lambda: softmax.predict_mass(grid), 1.0),
        (
            "Network on Iris, 6 prototypes",
            lambda: EvidentialNetwork(6, 0, fade=False).fit(iris.X, iris.y_train),
            0.27,
        ),
    ]
    for name, work, theirs in cases:
        yield name, duration(seconds(work)), f"R took {duration(theirs)}"


def _per_iteration(make: Callable[[int], Any], points: Any) -> float:
    """From the difference between a long and a short fit, so that setting up does not count."""
    short, long = make(2), make(202)
    elapsed = seconds(lambda: long.fit(points)) - seconds(lambda: short.fit(points))
    return elapsed / (long.n_iter_ - short.n_iter_)


def _against_scikit_learn() -> Iterator[Row]:
    points = four(100_000)[0]
    endless: dict[str, Any] = PUBLISHED_ECM | {"tol": 0}
    ours = _per_iteration(lambda steps: ECM(4, delta=5, init=FOUR_CENTRES, max_iter=steps, **endless), points)
    for threads in (1, 2):
        with threadpool_limits(threads, "openmp"):
            theirs = _per_iteration(
                lambda steps: KMeans(15, init=points[:15], n_init=1, tol=0, max_iter=steps), points
            )
        yield (
            f"One ECM iteration, 100,000 points, against k-means on {threads} of 2 cores",
            f"{duration(ours)} against {duration(theirs)}: {ours / theirs:.1f}×",
            "at most 2×",
        )
    training, queries = four(5000), four(50_000, 1)[0]
    eknn, voting = EKNN(9, 0.95, "heuristic").fit(*training), KNeighborsClassifier(9).fit(*training)
    ours, theirs = seconds(lambda: eknn.predict_mass(queries)), seconds(lambda: voting.predict_proba(queries))
    yield (
        "EK-NN masses for 50,000 points, against `predict_proba`",
        f"{duration(ours)} against {duration(theirs)}: {ours / theirs:.1f}×",
        "at most 1.3×",
    )


def _growth() -> Iterator[Row]:
    works: dict[str, Callable[..., Any]] = {
        "ECM": lambda X, y: ECM(4).fit(X),
        "k-EVCLUS": lambda X, y: EVCLUS(4).fit(X),
        "EK-NN": lambda X, y: EKNN(9, 0.95, "heuristic").fit(X, y).predict_mass(X),
    }
    for name, work in works.items():
        times, peaks = [], []
        for n_rows in (10_000, 100_000):
            times.append(seconds(run := partial(work, *four(n_rows)), 5))
            tracemalloc.start()
            run()
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
        measured = (
            f"{duration(times[0])} to {duration(times[1])}: "
            f"{times[1] / times[0]:.1f}× the time, {peaks[1] / peaks[0]:.1f}× the memory"
        )
        yield f"{name}, 10,000 to 100,000 rows", measured, "at most 15× and 11×"


def measure() -> Iterator[Row]:
    with warnings.catch_warnings(action="ignore"):  # Fits are cut short on purpose.
        for part in (_compiling, _against_r, _against_scikit_learn, _growth):
            yield from part()
