"""The additive model of the page for new cases: its features, its fit, and its own held-out results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.features import most_telling
from credal_lab.analysis.privacy import FEWEST_DESCRIBED
from credal_lab.analysis.scales import Scale, common, scale_of
from credal_lab.inputs.setup import Setup
from credal_lab.settings.controls import Choices, Whole
from credal_lab.settings.owners import Owner, by_name
from evcore._utils.cache import remembered
from evcore._utils.parallel import long_work
from evcore._utils.progress import part_of
from evcore._utils.types import Array
from evcore.belief.labels import class_support
from evcore.belief.masses import on_fewer_classes
from evcore.classify._training import fit_on_labels
from evcore.classify.additive import EvidentialAdditive
from evcore.classify.base import Prediction
from evcore.data.prepared import Prepared
from evcore.errors import InputError
from evcore.evaluation.fold_model import FoldModel
from evcore.evaluation.folds import Design, scoring_folds, training_labels
from evcore.evaluation.held_out import HeldOut
from evcore.evaluation.rules import DecisionRule
from evcore.evaluation.scores import Scores

MAX_FEATURES = 100
_USUAL_FEATURES = 20
_MAX_ROWS = 10_000
# This rule takes a prediction's sets as they are, and here those are the page's.
_ITS_OWN_SETS = DecisionRule("dominance")

LEFT_OFF = Choices(
    "left_off",
    "Never ask for",
    "Features that the page must do without, such as one that is costly or comes too late.",
    reads=Setup,
    default=(),
    options=lambda setup: {str(number): name for number, name in enumerate(setup.data.frame, 1)},
    owner=Owner("other features", Setup, lambda setup: setup.data.feature_columns, by_name()),
)
KEPT = Whole(
    "kept",
    "Features to keep",
    "The page asks for this many, the strongest first. In the test, each fold makes its own choice.",
    reads=Setup,
    default=lambda setup: min(_USUAL_FEATURES, setup.data.frame.shape[1]),
    low=1,
    high=lambda setup: min(MAX_FEATURES, setup.data.frame.shape[1]),
    allowed=(1, MAX_FEATURES),
    when=lambda setup: setup.data.frame.shape[1] > 1,
)


@dataclass(frozen=True, eq=False)
class Scorecard:
    """rows: the positions of those that the model learnt from. It takes a column for each of `scales`."""

    scales: Sequence[Scale]
    model: EvidentialAdditive
    rows: Array

    def read(self, frame: pd.DataFrame) -> Array:
        return _read(self.scales, frame)

    def predict(self, frame: pd.DataFrame, data: Prepared, coverage: float | None) -> Prediction:
        """On all of the data's classes. A value that the page would decline is left empty."""
        on_all_classes = FoldModel(self.model, self.rows, data.encoder, data.classes)
        X = self.read(frame)
        found = on_all_classes.of_encoded(X, with_masses=False)
        sets = found.sets.copy()
        sets[:, on_all_classes.known] = self.model.predict_set(X, coverage)
        return replace(found, sets=sets)

    def strengths(self, data: Prepared) -> pd.Series:
        """How far each feature's weight usually sets the classes apart."""
        X = self.read(data.frame.iloc[self.rows])
        found = {}
        for j, (scale, table) in enumerate(zip(self.scales, self.model.weights_, strict=True)):
            known = X[~np.isnan(X[:, j]), j]
            weights = np.column_stack([np.interp(known, scale.knots, column) for column in table.T])
            found[scale.name] = np.ptp(weights, axis=1).sum() / len(X)
        return pd.Series(found).sort_values(ascending=False, kind="stable")


def _read(scales: Sequence[Scale], frame: pd.DataFrame) -> Array:
    return np.column_stack([scale.read(frame[scale.name]) for scale in scales])


def _subjects(design: Design, rows: Array) -> Array:
    units = design.units(rows)
    return np.arange(len(rows)) if units is None else units


@remembered
def _fitted(design: Design, rows: Array, names: Sequence[str]) -> Scorecard:
    data = design.data
    labels = training_labels(data)
    likeliest = class_support(labels[rows]).argmax(axis=1)
    # The weights of a class of two or three would describe those people.
    is_named = np.isin(np.arange(len(data.classes)), list(common(likeliest, _subjects(design, rows))))
    rows = rows[is_named[likeliest]]
    if is_named.sum() < 2:
        raise InputError(
            f"There are too few rows for a page: two classes need {FEWEST_DESCRIBED} each, also when some "
            "are held out, or it would tell of single people. Add rows."
        )
    frame = data.frame.iloc[rows]
    subjects = _subjects(design, rows)
    tried = most_telling(data, data.codes, MAX_FEATURES, names, rows)
    scales = [found for name in tried if (found := scale_of(frame[name], data.encoder.kinds[name], subjects))]
    if not scales:
        raise InputError("Any feature that is left differs among too few rows. Leave fewer off, or add rows.")
    unordered = [j for j, scale in enumerate(scales) if not scale.is_ordered]
    unfitted = EvidentialAdditive([scale.knots for scale in scales], unordered, gaps="unknown", fade=False)
    named = labels[rows] if is_named.all() else on_fewer_classes(labels[rows], is_named)
    model = long_work(fit_on_labels, unfitted, _read(scales, frame), named, design.groups(rows))
    return Scorecard(scales, model, rows)


def _strongest(design: Design, rows: Array, names: Sequence[str], most: int) -> Scorecard:
    whole = _fitted(design, rows, names)
    if len(whole.scales) <= most:
        return whole
    kept = set(whole.strengths(design.data).index[:most])
    return _fitted(design, rows, [name for name in names if name in kept])


def _allowed(result: Classification) -> list[str]:
    left_off = set(result[LEFT_OFF])
    return [name for key, name in LEFT_OFF.offered(result).items() if key not in left_off]


def _learnt_rows(result: Classification) -> Array:
    return np.sort(np.random.default_rng(0).permutation(result.fit.training_rows)[:_MAX_ROWS])


def strengths_of(result: Classification) -> pd.Series:
    """Of all the features that the page could ask for, the strongest first."""
    return _fitted(result.fit.design, _learnt_rows(result), _allowed(result)).strengths(result.data)


def scorecard_of(result: Classification) -> Scorecard:
    return _strongest(result.fit.design, _learnt_rows(result), _allowed(result), result[KEPT])


def scorecard_scores(result: Classification) -> Scores:
    """On the table's own folds, which all follow the rule of the page itself."""
    coverage = scorecard_of(result).model.coverage_
    held = _held_out(result.fit.design, _allowed(result), result[KEPT], coverage)
    return Scores(held, _ITS_OWN_SETS, result.titles)


def scorecard_scores_elsewhere(result: Classification) -> Scores | None:
    """On the other files, if they are the test."""
    other = result.fit.other
    if other is None:
        return None
    card = scorecard_of(result)
    prediction = card.predict(other.frame, result.data, card.model.coverage_)
    held = HeldOut(np.arange(len(other.codes)), other.codes, other.units, prediction)
    return Scores(held, _ITS_OWN_SETS, result.titles)


@remembered
def _held_out(design: Design, names: Sequence[str], most: int, coverage: float | None) -> HeldOut:
    data = design.data
    folds = scoring_folds(design, False)
    tested = [fold.test[data.codes[fold.test] >= 0] for fold in folds]
    parts = []
    for number, (fold, test) in enumerate(zip(folds, tested, strict=True)):
        with part_of("Testing the page's model", number, len(folds)):
            card = _strongest(design, fold.train, names, most)
        parts.append(card.predict(data.frame.iloc[test], data, coverage))
    rows = np.concatenate(tested)
    return HeldOut(rows, data.codes[rows], design.units(rows), Prediction.join(parts))
