"""Where the witnesses of a case lie in the plane, and how much each says."""

from dataclasses import dataclass

import numpy as np

from credal_lab.analysis.analysis import Analysis, is_classification
from credal_lab.analysis.case import Case
from credal_lab.analysis.plane import Plane
from credal_lab.charts.style import INK, colour
from evcore._utils.types import Array

_MAX_DRAWN = 15
_FAINTEST = 0.01


@dataclass(frozen=True)
class Witness:
    """weight: from 0 to 1."""

    x: float
    y: float
    weight: float
    tint: str


def witnesses(result: Analysis, case: Case, plane: Plane) -> list[Witness]:
    """The strongest neighbours or prototypes. A method whose witnesses are features has none to draw."""
    xy, weights, owners = _heard(result, case, plane)
    strongest = [j for j in np.argsort(-weights, kind="stable")[:_MAX_DRAWN] if weights[j] >= _FAINTEST]
    return [
        Witness(
            float(xy[j, 0]), float(xy[j, 1]), float(weights[j]), colour(owners[j]) if owners[j] >= 0 else INK
        )
        for j in strongest
    ]


def _heard(result: Analysis, case: Case, plane: Plane) -> tuple[Array, Array, Array]:
    prototypes = result.method.prototypes(result.model)
    if not is_classification(result):
        if prototypes:
            return (
                plane.project(prototypes.X),
                result.fit.of_case(case).interval.plausibility[0],
                prototypes.labels,
            )
    elif result.fit.lists_subsets and (context := result.fit.case_context(case)):
        model = context.fold.model
        evidence = model.explain(context.X)
        weights = 1 - evidence.masses.mass(evidence.masses.classes)
        if evidence.kind == "neighbour":
            rows = context.fold.rows[evidence.sources]
            return plane.xy[rows], weights, result.data.codes[rows]
        # A held-out row was heard by other prototypes than those on the map.
        if prototypes and model is result.model:
            return plane.project(prototypes.X[evidence.sources]), weights, prototypes.labels[evidence.sources]
    return np.empty((0, 2)), np.empty(0), np.empty(0)
