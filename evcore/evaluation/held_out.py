"""What a classifier says of rows that it was not trained on."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from evcore._utils.cache import cached_property, remembered
from evcore._utils.parallel import run_each
from evcore._utils.types import Array
from evcore.belief.weights import Interval
from evcore.classify.base import Prediction
from evcore.data.prepared import Prepared
from evcore.evaluation.fold_model import fit_fold
from evcore.evaluation.folds import Design, Fold, encoded, scoring_folds
from evcore.evaluation.rules import NO_EVIDENCE


def probabilities_of(interval: Interval) -> Array:
    """(n, c): the plausibilities, rescaled to add up to 1. The greatest is the stated confidence."""
    return interval.plausibility / interval.plausibility.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """rows: positions among the usable ones. truth: their classes. groups: a number for each, if any."""

    rows: Array
    truth: Array
    groups: Array | None
    prediction: Prediction

    @property
    def interval(self) -> Interval:
        return self.prediction.interval

    @cached_property
    def probabilities(self) -> Array:
        return probabilities_of(self.interval)

    @property
    def confidence(self) -> Array:
        return self.probabilities.max(axis=1)

    @property
    def blank(self) -> Array:
        """The rows about which there is no evidence."""
        return self.interval.ignorance >= NO_EVIDENCE

    @property
    def best_is_right(self) -> Array:
        return self.probabilities.argmax(axis=1) == self.truth

    @property
    def error(self) -> float:
        """Of the most plausible class. None is named without evidence, so those rows count as wrong."""
        return float((~self.best_is_right | self.blank).mean())


def _scored_rows(data: Prepared, fold: Fold) -> Array:
    return fold.test[data.codes[fold.test] >= 0]


def _test_fold(estimator: Any, data: Prepared, hard: bool, with_masses: bool, fold: Fold) -> Prediction:
    X = encoded(data, fold, _scored_rows(data, fold))
    return fit_fold(estimator, data, fold, hard).of_encoded(X, with_masses)


@remembered
def hold_out(estimator: Any, design: Design, hard: bool = False, with_masses: bool = False) -> HeldOut:
    """Fit a copy of the estimator in each fold, and predict that fold's rows. `hard` is as for `fit_fold`."""
    data = design.data
    folds = scoring_folds(design, hard)
    work = partial(_test_fold, estimator, data, hard, with_masses)
    parts = run_each(work, folds, estimator.get_params().get("n_jobs"), "Testing on held-out rows")
    rows = np.concatenate([_scored_rows(data, fold) for fold in folds])
    return HeldOut(rows, data.codes[rows], design.units(rows), Prediction.join(parts))
