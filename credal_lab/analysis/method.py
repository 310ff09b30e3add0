"""A method: all that the app knows of one estimator. docs/architecture.md shows how to add one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from inspect import signature
from typing import Any, Generic, TypeVar

import numpy as np

from credal_lab.analysis.answers import pair_keywords
from credal_lab.analysis.case_context import CaseContext, Waterfall
from credal_lab.analysis.contracts import Classifier, Clusterer, Estimator
from credal_lab.analysis.view import View
from credal_lab.inputs.setup import Setup
from credal_lab.settings.common import rounded
from credal_lab.settings.context import Declared
from evcore._utils.cache import cached_property
from evcore._utils.types import Array
from evcore.classify.base import Evidence
from evcore.data.prepared import Prepared
from evcore.errors import InputError

M = TypeVar("M", bound=Estimator)
C = TypeVar("C", bound=Classifier)
K = TypeVar("K", bound=Clusterer)
SWEEP_STEPS = 13


@dataclass(frozen=True)
class Sweep:
    """A parameter of the estimator, and the values to play through, given the data and the model.

    fixed: other parameters to set meanwhile, or a function of the model that gives them.
    """

    label: str
    parameter: str
    values: Callable[[Setup, Any], Sequence[float]]
    log: bool = False
    fixed: Mapping[str, Any] | Callable[[Any], Mapping[str, Any]] = field(default_factory=dict)


def around(centre: float, below: float, above: float) -> list[float]:
    return [rounded(value, 2) for value in np.geomspace(centre / below, centre * above, SWEEP_STEPS)]


def counts_up_to(most: int, least: int = 1) -> list[int]:
    counts = np.geomspace(min(least, most), most, SWEEP_STEPS).round()
    return np.unique(counts).astype(int).tolist()


@dataclass(frozen=True)
class Prototypes:
    """X: (r, p) points in the model's space. labels: the class or cluster that each stands for."""

    X: Array
    labels: Array


@dataclass(frozen=True)
class NotConverged:
    remedy: str

    def __str__(self) -> str:
        return f"The fit has not converged. {self.remedy}"


class Method(Generic[M]):
    """formulas: (words, LaTeX) pairs. views: its own, by link key; one may replace a shared view.

    tuned: the controls whose defaults are chosen for the table.
    only_views: for a method that lacks most views.
    stands_alone: it needs neither classes nor features. fit_type: its own kind of `Fit`, if it has one.
    maps_outline_rows: it keeps the rows themselves, so its maps can show where a lone one lies.
    """

    label: str
    summary: str
    source: str
    estimator: type[M]
    formulas: Sequence[tuple[str, str]] = ()
    controls: Sequence[Declared] = ()
    tuned: Sequence[Declared] = ()
    sweeps: Mapping[str, Sweep] = {}
    views: Mapping[str, View[Any]] = {}
    takes_matrix = False
    needs_a_fit = True
    stands_alone = False
    fit_type: type | None = None
    maps_outline_rows = False
    only_views: Sequence[str] = ()

    @cached_property
    def keeps_gaps(self) -> bool:
        """Whether a missing value can count as no evidence."""
        return hasattr(self, "estimator") and "gaps" in signature(self.estimator).parameters

    def suits(self, setup: Setup) -> bool:
        return self.takes_matrix or not setup.data.is_matrix

    def build(self, setup: Setup) -> M:
        """The estimator that the controls describe, not yet fitted."""
        raise NotImplementedError

    def require_usable(self, data: Prepared) -> None:
        if data.has_gaps and not self.keeps_gaps:
            raise InputError(
                f"“{self.label}” cannot treat a gap as unknown. Fill the gaps, or choose another method.",
                "gaps",
            )

    def controls_for(self, setup: Setup) -> Sequence[Declared]:
        """Its own, and those of any method that it runs."""
        return self.controls

    def remarks(self, model: M, setup: Setup) -> list[str]:
        """Sentences for under the picture, such as what the fit chose for itself."""
        return []

    def prototypes(self, model: M) -> Prototypes | None:
        return None


class ClassifyingMethod(Method[C]):
    """gives_probability: people know its rescaled plausibility as a probability.

    case_remark: said of any case."""

    gives_probability = False
    needs_hard_labels = False
    case_remark = ""

    def warnings(self, model: C) -> list[NotConverged]:
        return []

    def settings_of(self, model: C) -> str:
        """What a fit may choose for itself, in words, as each fold's model has its own."""
        return ""

    def piece_names(self, context: CaseContext, evidence: Evidence, titles: Sequence[str]) -> list[str]:
        """A name for each piece of evidence. Pieces with the same name are shown as one."""
        return [f"{evidence.kind} {source + 1}" for source in evidence.sources]

    def waterfalls(self, context: CaseContext) -> list[Waterfall]:
        """Shown in place of the pieces' masses, for a method whose masses would all read 1."""
        return []


class _Voter(ClassifyingMethod[Any]):
    needs_hard_labels = True


# For scoring a scikit-learn classifier, whose probabilities are read as masses. A voter cannot weigh rows.
ORDINARY: ClassifyingMethod[Any] = ClassifyingMethod()
VOTER = _Voter()


class ClusteringMethod(Method[K]):
    """far_rows_are_ignorant: a row far from all clusters has its mass on Ω, and none is an outlier.

    takes_pairs: its `fit` has must_link and cannot_link. fits_shapes: its clusters need not be round.
    """

    far_rows_are_ignorant = False
    takes_pairs = False
    fits_shapes = False

    def row_data(self, setup: Setup, rows: Array) -> dict[str, Any]:
        """Further keywords of `fit`, when it is given the rows at these positions of `setup.data`."""
        return pair_keywords(setup, rows) if self.takes_pairs else {}

    def metric(self, model: K) -> str:
        """The dissimilarity that the model goes by."""
        return "euclidean"

    def takes_own_columns(self, model: K) -> bool:
        """Whether it is fitted on the user's columns, text included, and not on the encoded ones."""
        return False

    def model_input(self, model: K, data: Prepared, X: Array) -> Any:
        return data.encoder.mixed(X) if self.takes_own_columns(model) else X

    def feature_shares(self, model: K) -> Array | None:
        """For a method that learns a metric from pairs: how much each feature parts the clusters."""
        return None

    def adopting(self, model: K, setup: Setup) -> Setup:
        """With the settings that build a model that `find_groupings` gave."""
        raise NotImplementedError

    def for_a_part(self, model: K, share: float) -> dict[str, Any]:
        """The parameters to change when only the clusters of this share of the rows are wanted."""
        return {}
