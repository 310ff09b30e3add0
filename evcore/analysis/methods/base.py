"""How a method is described. A new method costs one estimator file and one `Method`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evcore.analysis.settings import Form, rounded
from evcore.data.preparation import Prepared

SWEEP_STEPS = 13


@dataclass(frozen=True)
class Sweep:
    """A parameter of the estimator, and the values to play through, given the fitted model and the data."""

    label: str
    parameter: str
    values: Callable[[Any, Prepared], Sequence[float]]
    log: bool = False


@dataclass(frozen=True)
class Method:
    """build: asks for the method's settings and returns the estimator. formulas: (words, LaTeX) pairs."""

    label: str
    summary: str
    estimator: type
    build: Callable[[Form, Prepared], Any]
    formulas: Sequence[tuple[str, str]]
    source: str
    sweeps: Mapping[str, Sweep] = field(default_factory=dict)


def around(centre: float, below: float, above: float) -> list[float]:
    return [rounded(value, 2) for value in np.geomspace(centre / below, centre * above, SWEEP_STEPS)]


def counts_up_to(most: int, least: int = 1) -> list[int]:
    return np.unique(np.geomspace(min(least, most), most, SWEEP_STEPS).round().astype(int)).tolist()
