"""One case before one model: the evidence, piece by piece and feature by feature."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from credal_lab.analysis.case import Case
from evcore._utils.types import Array
from evcore.belief.masses import Masses
from evcore.classify.base import Evidence
from evcore.data.prepared import Prepared
from evcore.evaluation.fold_model import FoldModel

# The step of a waterfall that is the same for every case.
BASE_RATE = "the base rate"
# In log odds. A lighter reason is not worth naming.
LEAST_WEIGHT = 0.05
# As a share of the heaviest reason, what sampling alone can give another.
_NOISE = 0.05


@dataclass(frozen=True)
class Waterfall:
    """How far each piece tips the scales from the runner-up to the best class: ln of a ratio of pl."""

    title: str
    names: list[str]
    weights: Array


@dataclass(frozen=True)
class CaseContext:
    """X: the case as this model sees it."""

    case: Case
    fold: FoldModel
    X: Array
    data: Prepared

    def neighbour_names(self, evidence: Evidence) -> list[str]:
        names = [f"row {name}" for name in self.data.names[self.fold.rows[evidence.sources]]]
        if evidence.copies is None:
            return names
        counted = zip(names, evidence.copies, strict=True)
        return [f"{name} and {copies - 1:,} like it" if copies > 1 else name for name, copies in counted]

    def finalists(self) -> Array:
        """The best class and the runner-up, by their positions among the model's own classes."""
        return np.argsort(-self.fold.model.predict_proba(self.X)[0], kind="stable")[:2]


@dataclass(frozen=True)
class Pieces:
    """masses: None with too many classes to list them. finalists: the best class and the runner-up."""

    names: list[str]
    masses: Masses | None
    finalists: Array
    waterfalls: Sequence[Waterfall] = ()


@dataclass(frozen=True, eq=False)
class Reasons:
    """weights: by feature, the heaviest first. Positive ones speak for `best`, and negative ones for `rival`.

    others: the joint weight of the known features that were too many to weigh one by one.
    """

    best: int
    rival: int
    weights: pd.Series
    others: float

    @property
    def notable(self) -> pd.Series:
        sizes = self.weights.abs()
        return self.weights[sizes >= max(LEAST_WEIGHT, _NOISE * sizes.max())]

    @property
    def total(self) -> float:
        return float(self.weights.sum()) + self.others
