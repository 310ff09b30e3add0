"""A user's own estimator as a method. It gets every view that needs only its masses."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from credal_lab.analysis.case_context import CaseContext
from credal_lab.analysis.method import ClassifyingMethod, ClusteringMethod, Method
from credal_lab.inputs.setup import Setup
from evcore._utils.gaps import gaps_of
from evcore._utils.types import Array
from evcore.belief.masses import Masses, with_index
from evcore.classify._training import last_step, through_pipeline
from evcore.classify.base import Evidence
from evcore.cluster.base import EvidentialClusterer
from evcore.data.prepared import Prepared
from evcore.errors import InputError
from evcore.evaluation.adapter import Adapter, Foreign, learns_classes


class ClusterAdapter(EvidentialClusterer):
    """It clusters as the estimator does, and numbers the clusters in the order of their frame.

    If the estimator does not allow for gaps, its answer is discounted by what the row lacks.
    """

    gaps = "unknown"

    def __init__(self, foreign: Foreign) -> None:
        self.foreign = foreign

    def fit(self, X: Array, y: Any = None) -> Self:
        fitted = self.foreign.copy()
        rows = self._learn_to_fill(X)
        with self.foreign.blamed():
            fitted.fit(self.foreign.rows(rows))
        return self.adopt(fitted, X)

    def _learn_to_fill(self, X: Array) -> Array:
        self._gaps = None if self.foreign.allows_for_gaps else gaps_of(X)
        return self.foreign.readable(X, self._gaps)

    def adopt(self, fitted: Any, X: Array) -> Self:
        """Take an estimator as it is, fitted on X."""
        self.estimator_ = fitted
        rows = self._learn_to_fill(X)
        last = last_step(fitted)
        is_ours = isinstance(last, EvidentialClusterer)
        masses = with_index(last.masses_, None) if is_ours else self._own_masses(rows)
        self._heeded_gaps = None
        if self._gaps and len(masses) == len(X):
            self._learn_gaps(X, masses, ignored=np.empty(0, dtype=int))
        masses = self._allowing_for_gaps(masses, X)
        if is_ours:
            self.masses_ = masses
            self.labels_, self.clarity_, self.findings_ = last.labels_, last.clarity_, last.findings_
            self.test_groups = getattr(last, "test_groups", True)
            return self
        points = np.asarray(through_pipeline(fitted, self.foreign.rows(rows))[0], dtype=float)
        self._conclude(masses, np.where(np.isnan(points), np.nanmean(points, axis=0), points), [])
        return self

    def predict_mass(self, X: Any) -> Masses:
        given = np.asarray(X, dtype=float)
        return self._allowing_for_gaps(self._own_masses(self.foreign.readable(given, self._gaps)), given)

    def _own_masses(self, X: Array) -> Masses:
        masses = self.foreign.masses(self.estimator_, X)
        return Masses(masses.values, masses.focal, range(len(masses.classes)))


class OwnMethod(Method[Any]):
    summary = "An estimator of your own, with the settings that its code gives it."
    source = "Your own."
    # Nothing is known of what it keeps, so a report must assume that it is the rows.
    maps_outline_rows = True
    keeps_gaps = True

    def __init__(self, foreign: Foreign, label: str) -> None:
        self.foreign = foreign
        self.label = label

    def build(self, setup: Setup) -> Any:
        return self.estimator(self.foreign)

    def adopted(self, data: Prepared) -> Any:
        """The estimator as it is, already fitted on this data, or on a data frame of its features."""
        fitted = self.foreign.estimator
        takes_a_frame = list(getattr(fitted, "feature_names_in_", ())) == list(data.frame)
        foreign = Foreign(fitted, data.encoder if takes_a_frame else None)
        if self.estimator is Adapter:
            return Adapter(foreign).adopt(fitted, data)
        return ClusterAdapter(foreign).adopt(fitted, data.X)


class OwnClassifier(OwnMethod, ClassifyingMethod[Any]):
    estimator = Adapter

    def piece_names(self, context: CaseContext, evidence: Evidence, titles: Sequence[str]) -> list[str]:
        return [self.label] if evidence.kind == "model" else super().piece_names(context, evidence, titles)


class OwnClusterer(OwnMethod, ClusteringMethod[Any]):
    estimator = ClusterAdapter


def own_method(foreign: Foreign, label: str = "") -> OwnMethod:
    if not foreign.gives_masses:
        raise InputError(
            f"{foreign.name} has no `predict_mass`. Use one of evcore's models, a pipeline that ends in one, "
            "or an estimator that has it; evcore.CalibratedFusion([model]) gives any classifier masses."
        )
    kind = OwnClassifier if learns_classes(foreign.estimator) else OwnClusterer
    return kind(foreign, label or foreign.name)
