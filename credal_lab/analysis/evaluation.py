"""What a classifier says of rows that it was not trained on."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from credal_lab.analysis.folds import MAX_SCORED_ROWS, SCHEMES, Design, Fold, encoded, scoring_folds
from credal_lab.analysis.judge import judge_of
from credal_lab.analysis.method import Method
from credal_lab.analysis.verdicts import NO_EVIDENCE
from credal_lab.inputs.setup import Setup
from evcore._utils.cache import cached_property, remembered
from evcore._utils.parallel import run_each
from evcore._utils.types import Array
from evcore.belief.weights import Interval
from evcore.classify.base import Prediction
from evcore.data.preparation import Prepared
from evcore.data.roles import as_text

UNTESTED = "These results were computed elsewhere. If their model learnt from these rows, they flatter it."
_RECORDED = "the recorded class"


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


@dataclass(frozen=True)
class Trial:
    """The user's way of holding rows out."""

    setup: Setup

    @property
    def truth(self) -> str:
        """What errors are counted against."""
        data = self.setup.data
        target = self.setup.recipe.roles.get("target")
        if data.soft_labels is None:
            return _RECORDED
        # A column whose values are not the labels' classes cannot be their truth.
        is_cut = "cuts" in (self.setup.recipe.labels or ())
        if target and (
            is_cut or set(as_text(data.table.frame[target].iloc[data.rows]).dropna()) <= set(data.classes)
        ):
            return f"the column “{data.title(target)}”"
        return "each label's likeliest class, which may itself be wrong"

    @property
    def truth_note(self) -> str:
        return "" if self.truth == _RECORDED else f"Errors are counted against {self.truth}."

    @property
    def statement(self) -> str:
        data = self.setup.data
        if not self.setup.holds_rows_out:
            return f"{UNTESTED} {self.truth_note}".strip()
        design = Design.of(self.setup)
        scheme = SCHEMES[design.scheme]
        if design.group:
            scheme += f", keeping each “{design.group}” together"
        if self.setup.n_labelled > MAX_SCORED_ROWS:
            scheme += f", on a sample of {MAX_SCORED_ROWS:,} of the {self.setup.n_labelled:,} labelled rows"
        statement = f"{scheme}: no row is scored by a model that learnt from it. {self.truth_note}".strip()
        if not design.group and design.scheme != "split" and 1 in np.bincount(data.codes[data.codes >= 0]):
            statement += " A class of one row is not scored."
        return statement

    @property
    def fewest_rows(self) -> int:
        """The fewest rows with one likeliest class that any training part holds."""
        return min(len(fold.train) for fold in scoring_folds(Design.of(self.setup), True))

    def run(
        self, estimator: Any, hard: bool = False, method: Method[Any] | None = None, with_masses: bool = False
    ) -> HeldOut:
        """With `hard`, each soft label is first replaced by its most plausible class.

        `method` supplies the estimator's data about rows, if it takes any.
        """
        design = Design.of(self.setup)
        folds = scoring_folds(design, hard)
        jobs = [(fold, method.row_data(self.setup, fold.train) if method else {}) for fold in folds]
        return _held_out(estimator, design, jobs, hard, with_masses)


def _scored_rows(data: Prepared, fold: Fold) -> Array:
    return fold.test[data.codes[fold.test] >= 0]


def _test_fold(
    estimator: Any, data: Prepared, hard: bool, with_masses: bool, job: tuple[Fold, dict[str, Any]]
) -> Prediction:
    fold, row_data = job
    judge = judge_of(estimator, data, fold, hard, row_data)
    return judge.of_encoded(encoded(data, fold, _scored_rows(data, fold)), with_masses)


@remembered
def _held_out(
    estimator: Any, design: Design, jobs: list[tuple[Fold, dict[str, Any]]], hard: bool, with_masses: bool
) -> HeldOut:
    data = design.data
    work = partial(_test_fold, estimator, data, hard, with_masses)
    parts = run_each(work, jobs, estimator.get_params().get("n_jobs"), "Testing on held-out rows")
    rows = np.concatenate([_scored_rows(data, fold) for fold, _ in jobs])
    return HeldOut(rows, data.codes[rows], design.groups(rows), Prediction.join(parts))
