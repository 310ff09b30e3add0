"""How a classifier does on rows that it was not trained on."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from evcore._cache import remembered
from evcore._parallel import run_each
from evcore._types import Array
from evcore.belief.labels import with_doubt
from evcore.belief.masses import Masses
from evcore.belief.weights import Interval
from evcore.classify._training import fit_on_labels, folds
from evcore.data.encoding import Encoder
from evcore.data.preparation import Prepared
from evcore.data.roles import as_text, split_column
from evcore.data.soft_labels import hardened
from evcore.errors import InputError
from evcore.lab.inputs.setup import Setup
from evcore.lab.results.method import Method
from evcore.lab.results.verdicts import NO_EVIDENCE
from evcore.lab.settings.common import SEED
from evcore.lab.settings.controls import Choice, Declared

MAX_ROWS = 5000
_SCHEMES = {
    "folds": "Five-fold cross-validation",
    "holdout": "A third held out",
    "split": "The table's own split",
}


@remembered
def _split_of(data: Prepared) -> str | None:
    return split_column(data.table.frame)


TEST = Choice(
    "test",
    "Tested by",
    "Errors are always measured on rows that the model did not learn from.",
    default=lambda setup: "split" if _split_of(setup.data) else "folds",
    options=lambda setup: {
        key: text for key, text in _SCHEMES.items() if key != "split" or _split_of(setup.data)
    },
)
TRIAL_CONTROLS: tuple[Declared, ...] = (TEST, SEED)


@dataclass(frozen=True)
class HeldOut:
    """Each held-out row's true class, predicted class and (n, c) predicted set.

    `interval` is None for an ordinary classifier.
    """

    truth: Array
    predicted: Array
    sets: Array
    interval: Interval | None

    @property
    def blank(self) -> Array:
        """The rows about which there is no evidence."""
        if self.interval is None:
            return np.zeros(len(self.truth), dtype=bool)
        return self.interval.ignorance >= NO_EVIDENCE

    @property
    def wrong(self) -> Array:
        """No class is named without evidence, so those rows count as wrong."""
        return (self.truth != self.predicted) | self.blank

    @property
    def error(self) -> float:
        return float(self.wrong.mean())

    @property
    def covered(self) -> Array:
        return self.sets[np.arange(len(self.truth)), self.truth]


class _Fold(NamedTuple):
    train: Array
    test: Array
    X_train: Array
    X_test: Array


@dataclass(frozen=True)
class Trial:
    """The user's way of holding rows out. Filling and scaling are learnt again on each training part."""

    setup: Setup

    @property
    def truth(self) -> str:
        """What errors are counted against."""
        data = self.setup.data
        target = self.setup.recipe.roles.get("target")
        if data.soft_labels is None:
            return "the recorded class"
        # A column whose values are not the labels' classes cannot be their truth.
        if target and set(as_text(data.table.frame[target].iloc[data.rows]).dropna()) <= set(data.classes):
            return f"the column “{target}”"
        return "each label's likeliest class, which may itself be wrong"

    @property
    def statement(self) -> str:
        data = self.setup.data
        scheme = _SCHEMES[self.setup[TEST]]
        if self.setup.n_labelled > MAX_ROWS:
            scheme += f", on a sample of {MAX_ROWS:,} of the {self.setup.n_labelled:,} labelled rows"
        statement = f"{scheme}: no row is scored by a model that learnt from it."
        if data.soft_labels is not None:
            statement += f" Errors are counted against {self.truth}."
        if 1 in np.bincount(data.codes[data.codes >= 0]):
            statement += " A class of one row cannot be held out."
        return statement

    @property
    def fewest_rows(self) -> int:
        """The fewest rows with one likeliest class that any training part holds."""
        return min(len(fold.train) for fold in _folds(*self._design(hard=True)))

    def _design(self, hard: bool) -> tuple[Prepared, str, int, bool]:
        return self.setup.data, self.setup[TEST], self.setup[SEED], hard

    def run(self, estimator: Any, hard: bool = False, method: Method[Any] | None = None) -> HeldOut:
        """With `hard`, each soft label is first replaced by its most plausible class.

        `method` supplies the estimator's data about rows, if it takes any.
        """
        design = self._design(hard)
        row_data = [method.row_data(self.setup, fold.train) if method else {} for fold in _folds(*design)]
        return _held_out(estimator, design, row_data)


def training_labels(data: Prepared, hard: bool) -> Masses:
    if data.soft_labels is None:
        return with_doubt(data.codes, 0.0, data.classes)
    return with_doubt(hardened(data.soft_labels), 0.0, data.classes) if hard else data.soft_labels


def _test_masks(data: Prepared, rows: Array, scheme: str, seed: int) -> list[Array]:
    if scheme == "split":
        return [data.table.frame[_split_of(data)].to_numpy()[data.rows[rows]] == "test"]
    strata = data.codes[rows] + 1
    return folds(strata, 5, seed) if scheme == "folds" else folds(strata, 3, seed)[:1]


@remembered
def _folds(data: Prepared, scheme: str, seed: int, hard: bool) -> list[_Fold]:
    labels = training_labels(data, hard)
    telling = labels.mass(labels.classes) < 1
    labelled = np.flatnonzero(data.labelled)
    rows = np.sort(np.random.default_rng(seed).permutation(labelled)[:MAX_ROWS])
    found = []
    for held in _test_masks(data, rows, scheme, seed):
        test = rows[held & (data.codes[rows] >= 0)]
        if held.all() or not len(test):
            continue
        train = rows[~held & telling[rows]]
        if not len(train):
            raise InputError(
                "Too few labels favour one class to test this way. Add rows with clearer labels."
            )
        encoder = Encoder(data.frame.iloc[rows], ~held, data.encoder.scale)
        X_train, X_test = (encoder.encode(data.frame.iloc[part]) for part in (train, test))
        found.append(_Fold(train, test, X_train, X_test))
    if not found:
        raise InputError(
            "There are too few labelled rows to hold any out. Add rows, at least two of a class."
        )
    return found


def _test_fold(estimator: Any, labels: Masses, truth: Array, job: tuple[_Fold, dict[str, Any]]) -> HeldOut:
    fold, row_data = job
    model = fit_on_labels(estimator, fold.X_train, labels[fold.train], **row_data)
    classes = np.array(labels.classes)
    predicted = np.searchsorted(classes, model.predict(fold.X_test))
    if not hasattr(model, "prediction"):
        return HeldOut(truth[fold.test], predicted, np.eye(len(classes), dtype=bool)[predicted], None)
    prediction = model.prediction(fold.X_test, with_masses=False)
    return HeldOut(truth[fold.test], predicted, prediction.sets, prediction.interval)


@remembered
def _held_out(
    estimator: Any, design: tuple[Prepared, str, int, bool], row_data: list[dict[str, Any]]
) -> HeldOut:
    data, _, _, hard = design
    work = partial(_test_fold, estimator, training_labels(data, hard), data.codes)
    jobs = list(zip(_folds(*design), row_data, strict=True))
    parts = run_each(work, jobs, estimator.get_params().get("n_jobs"), "Testing on held-out rows")
    intervals = [part.interval for part in parts if part.interval]
    return HeldOut(
        np.concatenate([part.truth for part in parts]),
        np.concatenate([part.predicted for part in parts]),
        np.concatenate([part.sets for part in parts]),
        Interval.join(intervals) if intervals else None,
    )
