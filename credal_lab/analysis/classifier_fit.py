"""A classifier with its rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from credal_lab.analysis.case import Case
from credal_lab.analysis.case_context import CaseContext
from credal_lab.analysis.design import design_of, other_data_of
from credal_lab.analysis.fit import Answering, Fit
from credal_lab.analysis.method import ClassifyingMethod
from credal_lab.inputs.source import is_built_in
from evcore._utils.cache import cached_property, remembered
from evcore._utils.parallel import long_work
from evcore._utils.types import Array
from evcore.classify.base import Prediction
from evcore.data.findings import Leak
from evcore.errors import InputError
from evcore.evaluation.cross_fit import CrossFit, fit_keywords, fit_on_all
from evcore.evaluation.fold_model import FoldModel, predicted
from evcore.evaluation.folds import Design
from evcore.evaluation.held_out import HeldOut, hold_out, try_on
from evcore.evaluation.other_data import OtherData
from evcore.evaluation.outside import OutsideTest, outside_test
from evcore.evaluation.rules import lists_subsets


@dataclass(frozen=True, eq=False)
class ClassifierFit(Fit):
    """`model` has learnt from every labelled row, so it draws the maps and speaks only of other cases."""

    method: ClassifyingMethod[Any]

    @cached_property
    def design(self) -> Design:
        return design_of(self.setup)

    @cached_property
    def other(self) -> OtherData | None:
        """The rows of the other files, if they are the test."""
        return other_data_of(self.setup) if self.method.needs_a_fit else None

    @cached_property
    def outside(self) -> OutsideTest | None:
        return outside_test(self.design, self.other) if self.method.needs_a_fit else None

    @cached_property
    def _cross_fit(self) -> CrossFit:
        return CrossFit(self.model, self.design)

    @property
    def training_rows(self) -> Array:
        return np.flatnonzero(self.data.labelled)

    @cached_property
    def row_data(self) -> dict[str, Any]:
        return fit_keywords(self.model, self.design)

    def fitted(self, estimator: Any) -> Any:
        return fit_on_all(estimator, self.data, self.row_data)

    def require_fitted_here(self) -> None:
        if tuple(map(str, self.model.classes_)) != self.data.classes:
            raise InputError(
                "The model's classes are not the data's. Fit it on data.X_train and data.y_train."
            )

    @property
    def warnings(self) -> Sequence[object]:
        # Points that were generated or drawn are often parted by one axis, and by design.
        leak = None if is_built_in(self.setup.source.key) else self.data.finding(Leak)
        return [*([leak] if leak else []), *self.method.warnings(self.model)]

    @property
    def usual_titles(self) -> dict[str, str]:
        return {name: name for name in self.data.classes}

    @property
    def lists_subsets(self) -> bool:
        return lists_subsets(self.model, len(self.data.classes))

    @remembered
    def predict(self, X: Array) -> Prediction:
        return predicted(self.model, X, self.lists_subsets)

    @remembered
    def evidence_at(self, X: Array) -> Prediction:
        return long_work(self.model.prediction_by_dominance, X, self.lists_subsets)

    def held_out(self, with_masses: bool) -> HeldOut:
        """The rows of the test that the user chose."""
        hard = self.method.needs_hard_labels
        if self.other:
            return try_on(self.model, self.design, self.other, hard, with_masses)
        return hold_out(self.model, self.design, hard, with_masses)

    def is_held_out(self, positions: Array) -> Array:
        return self._cross_fit.fold_of_row[positions] >= 0

    def of_rows(self, positions: Array | slice = slice(None)) -> Prediction:
        """Each from a model that did not learn from it."""
        return self._cross_fit.of_rows(np.arange(len(self.data.X))[positions])

    def _model_for(self, case: Case) -> FoldModel:
        """A row is judged by a model that did not learn from it, and any other case by the final one."""
        fits = self._cross_fit
        return fits.fold_model(-1 if case.position is None else fits.fold_of_row[case.position])

    def answering(self, case: Case) -> Answering:
        fold = self._model_for(case)
        return Answering(fold.encoder, lambda X: fold.of_encoded(X, with_masses=False).interval)

    def case_context(self, case: Case) -> CaseContext | None:
        """None if no model could be fitted without the row."""
        fold = self._model_for(case)
        if fold.model is None:
            return None
        X = case.X if case.position is None else fold.encoder.encode(self.data.frame.iloc[[case.position]])
        return CaseContext(case, fold, X, self.data)
