"""A model fitted without some rows, so that it may speak of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evcore._utils.cache import remembered
from evcore._utils.parallel import long_work
from evcore._utils.types import Array
from evcore.belief.labels import bayesian, class_support, with_doubt
from evcore.belief.masses import on_fewer_classes, on_more_classes
from evcore.belief.weights import Interval
from evcore.classify._training import UnsupportedClassError, fit_on_labels, probabilities
from evcore.classify.base import EvidentialClassifier, Prediction
from evcore.data.encoding import Encoder
from evcore.data.prepared import Prepared
from evcore.evaluation.adapter import prediction_of
from evcore.evaluation.folds import Fold, encoded, training_labels


def predicted(model: EvidentialClassifier, X: Array, with_masses: bool) -> Prediction:
    model.calibrate()
    return long_work(model.prediction, X, with_masses)


@dataclass(frozen=True, eq=False)
class FoldModel:
    """model: any classifier; None if too few classes were left to fit it. rows: those it learnt from.

    classes: the data's. The model may know fewer.
    """

    model: Any
    rows: Array
    encoder: Encoder
    classes: tuple[str, ...]

    @property
    def known(self) -> Array:
        return np.isin(self.classes, self.model.classes_)

    def of_frame(self, frame: pd.DataFrame, with_masses: bool) -> Prediction:
        return self.of_encoded(self.encoder.encode(frame), with_masses)

    def of_encoded(self, X: Array, with_masses: bool) -> Prediction:
        if self.model is None:
            return prediction_of(with_doubt(np.full(len(X), -1), 1.0, self.classes))
        if not isinstance(self.model, EvidentialClassifier):
            return prediction_of(bayesian(probabilities(self.model, X, self.classes), self.classes))
        found = predicted(self.model, X, with_masses)
        return found if self.known.all() else self._with_every_class(found)

    def _widened(self, values: Array, for_unknown: Any) -> Array:
        wide = np.empty((len(values), len(self.classes), *values.shape[2:]), dtype=values.dtype)
        wide[:, self.known] = values
        wide[:, ~self.known] = np.asarray(for_unknown)[:, None]
        return wide

    def _with_every_class(self, found: Prediction) -> Prediction:
        narrow = found.interval
        belief = self._widened(narrow.belief, [0])
        plausibility = self._widened(narrow.plausibility, narrow.ignorance)
        return Prediction(
            Interval(belief, plausibility, narrow.ignorance, narrow.conflict),
            self._widened(found.sets, narrow.ignorance >= belief.max(axis=1)),
            None if found.masses is None else on_more_classes(found.masses, self.classes),
            # No held-out row had such a class: overall it is never needed, and within itself always.
            None if found.p_values is None else self._widened(found.p_values, [[0, 1]]),
        )


@remembered
def fit_fold(estimator: Any, data: Prepared, fold: Fold, hard: bool = False) -> FoldModel:
    """With `hard`, each soft label is first replaced by its most plausible class."""
    X = encoded(data, fold, fold.train)
    labels = training_labels(data, hard)[fold.train]
    supported = class_support(labels).sum(axis=0) > 0
    model = None
    if supported.sum() > 1:
        try:
            model = long_work(fit_on_labels, estimator, X, labels, fold.groups)
        except UnsupportedClassError:
            model = long_work(fit_on_labels, estimator, X, on_fewer_classes(labels, supported), fold.groups)
    if isinstance(model, EvidentialClassifier):
        model.suit_sets_to(data.labels_train)
    return FoldModel(model, fold.train, fold.encoder, data.classes)
