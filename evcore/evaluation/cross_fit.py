"""A result for every row of a table, each from a model that did not learn from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from evcore._utils.cache import cached_property, digest, remembered
from evcore._utils.parallel import long_work
from evcore._utils.progress import part_of
from evcore._utils.types import Array
from evcore.classify._training import last_step
from evcore.classify.base import EvidentialClassifier, Prediction
from evcore.data.prepared import Prepared
from evcore.errors import InputError
from evcore.evaluation.fold_model import FoldModel, fit_fold
from evcore.evaluation.folds import Design, Fold, covering_folds
from evcore.evaluation.rules import lists_subsets

_STEP = "Judging each row by a model fitted without it"


def fit_keywords(estimator: Any, design: Design) -> dict[str, Array]:
    """For a fit on all labelled rows."""
    groups = design.training_groups
    return {"groups": groups} if groups is not None and has_fit_parameter(estimator, "groups") else {}


@remembered
def fit_on_all(estimator: Any, data: Prepared, keywords: dict[str, Array]) -> Any:
    # Only masses carry the order of the classes. Our own classifiers take them, and check them sooner.
    takes_masses = isinstance(estimator, EvidentialClassifier) or (
        isinstance(last_step(estimator), EvidentialClassifier) and not data.has_sorted_classes
    )
    labels = data.labels_train if takes_masses else data.y_train
    return long_work(clone(estimator).fit, data.X_train, labels, **keywords)


@dataclass(frozen=True, eq=False)
class CrossFit:
    """`model` has learnt from every labelled row, so it speaks only of the others."""

    model: Any
    design: Design

    @cached_property
    def digest(self) -> str:
        return digest(self.model, self.design)

    @cached_property
    def _folds(self) -> list[Fold]:
        # A model that was wrapped ready-made cannot be fitted again without a row.
        return [] if getattr(self.model, "is_adopted_", False) else covering_folds(self.design)

    @cached_property
    def fold_of_row(self) -> Array:
        """−1 for a row that the full model has not learnt from."""
        numbers = np.full(len(self.design.data.X), -1)
        for number, fold in enumerate(self._folds):
            numbers[fold.test] = number
        return numbers

    def fold_model(self, number: int) -> FoldModel:
        """That of the fold with this number; for −1, the full model."""
        data = self.design.data
        if number < 0:
            return FoldModel(self.model, np.flatnonzero(data.labelled), data.encoder, data.classes)
        try:
            with part_of(_STEP, number, len(self._folds)):
                return fit_fold(self.model, data, self._folds[number], False)
        except InputError as error:
            raise InputError(
                f"A row's result needs a model fitted without it, which failed. {error}"
            ) from error

    @remembered
    def of_rows(self, rows: Array) -> Prediction:
        data = self.design.data
        with_masses = lists_subsets(self.model, len(data.classes))
        numbers = self.fold_of_row[rows]
        parts = [
            self.fold_model(number).of_frame(data.frame.iloc[rows[numbers == number]], with_masses)
            for number in np.unique(numbers)
        ]
        by_fold = np.argsort(numbers, kind="stable")
        return Prediction.join(parts)[np.argsort(by_fold)]
