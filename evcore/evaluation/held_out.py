"""What a classifier says of rows that it was not trained on."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evcore._utils.cache import cached_property, remembered
from evcore._utils.parallel import run_each
from evcore._utils.types import Array
from evcore.belief.masses import Masses
from evcore.belief.weights import Interval
from evcore.classify.base import EvidentialClassifier, Prediction
from evcore.data.prepared import Prepared
from evcore.data.result_rows import rows_of_masses
from evcore.errors import InputError
from evcore.evaluation.adapter import on_named_classes, prediction_of
from evcore.evaluation.cross_fit import CrossFit, fit_keywords, fit_on_all
from evcore.evaluation.fold_model import fit_fold
from evcore.evaluation.folds import Design, Fold, encoded, scoring_folds, whole_fold
from evcore.evaluation.other_data import OtherData
from evcore.evaluation.rules import NO_EVIDENCE


def probabilities_of(interval: Interval) -> Array:
    """(n, c): the plausibilities, rescaled to add up to 1. The greatest is the stated confidence."""
    return interval.plausibility / interval.plausibility.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """rows: positions among the usable ones, or among those of other tables. truth: their classes.

    groups: a number for each, if any. sites: a name for each, if figures are to be broken down.
    """

    rows: Array
    truth: Array
    groups: Array | None
    prediction: Prediction
    sites: Array | None = None

    def __getitem__(self, chosen: Array) -> "HeldOut":
        groups = None if self.groups is None else self.groups[chosen]
        return HeldOut(self.rows[chosen], self.truth[chosen], groups, self.prediction[chosen])

    @property
    def interval(self) -> Interval:
        return self.prediction.interval

    @cached_property
    def probabilities(self) -> Array:
        return probabilities_of(self.interval)

    @cached_property
    def confidence(self) -> Array:
        return self.probabilities.max(axis=1)

    @cached_property
    def blank(self) -> Array:
        """The rows about which there is no evidence."""
        return self.interval.ignorance >= NO_EVIDENCE

    @cached_property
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
    units = design.within_sites.units(rows)
    return HeldOut(rows, data.codes[rows], units, Prediction.join(parts), design.sites(rows))


def of_masses(masses: Masses, design: Design) -> HeldOut:
    """Masses that were worked out elsewhere, for the rows that have both one and a class."""
    data = design.data
    places = np.arange(len(masses))
    if len(masses) != len(data.rows):
        places = pd.Index(rows_of_masses(masses, data)).get_indexer(data.rows)
    rows = np.flatnonzero((places >= 0) & (data.codes >= 0))
    if not len(rows):
        raise InputError("None of these masses is for a row with a known class. Give the data its classes.")
    prediction = prediction_of(on_named_classes(masses, data.classes)[places[rows]])
    return HeldOut(rows, data.codes[rows], design.within_sites.units(rows), prediction, design.sites(rows))


@remembered
def try_on(estimator: Any, design: Design, other: OtherData, hard: bool, with_masses: bool) -> HeldOut:
    """What the model says of other tables' rows, once it has learnt from all of this one's."""
    data = design.data
    if isinstance(estimator, EvidentialClassifier) and not hard:
        # The very model that answers new cases, which is fitted already.
        model = fit_on_all(estimator, data, fit_keywords(estimator, design))
        full = CrossFit(model, design).fold_model(-1)
    else:
        full = fit_fold(estimator, data, whole_fold(design, hard), hard)
    prediction = full.of_frame(other.frame, with_masses)
    return HeldOut(np.arange(len(other.codes)), other.codes, other.units, prediction, other.sites)
