"""What the benchmarks share."""

import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

from credal_lab.inputs.generators import four_classes
from evcore._utils.types import Array

# The work, what was measured, and the target.
Row = tuple[str, str, str]
# Other libraries run the published methods, and test nothing against chance.
PUBLISHED: dict[str, Any] = {"robust": False, "test_groups": False}
PUBLISHED_ECM: dict[str, Any] = PUBLISHED | {
    "alpha": 1,
    "beta": 2,
    "focal": "full",
    "subspace": False,
    "tol": 1e-7,
}


def seconds(work: Callable[[], Any], repeats: int = 7) -> float:
    """The best of several runs, after one that warms up compiled code."""
    work()
    return min(timeit.repeat(work, number=1, repeat=repeats))


def duration(elapsed: float) -> str:
    """Two digits: a third would be noise."""
    rounded = float(f"{elapsed:.2g}")
    return f"{rounded:g} s" if rounded >= 1 else f"{1000 * rounded:g} ms"


def four(n_rows: int, seed: int = 0) -> tuple[Array, Array]:
    return four_classes(n_rows, np.random.default_rng(seed))
