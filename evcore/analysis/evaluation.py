"""How a classifier does on rows that it was not trained on."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from evcore._cache import remembered
from evcore._parallel import run_each
from evcore._types import Array
from evcore.analysis.settings import Choice, Form, seed_control
from evcore.analysis.verdicts import NO_EVIDENCE
from evcore.belief.decisions import undominated
from evcore.belief.labels import with_doubt
from evcore.belief.masses import Masses
from evcore.belief.weights import Interval
from evcore.classify._training import fit_on_labels, folds
from evcore.data.encoding import Encoder
from evcore.data.preparation import Prepared
from evcore.data.roles import split_column
from evcore.data.soft_labels import hardened
from evcore.errors import InputError

MAX_ROWS = 5000
_SCHEMES = {
    "folds": "Five-fold cross-validation",
    "holdout": "A third held out",
    "split": "The table's own split",
}


@dataclass(frozen=True)
class HeldOut:
    """The true and predicted class of each held-out row; `interval` is None for an ordinary classifier."""

    truth: Array
    predicted: Array
    interval: Interval | None

    @property
    def blank(self) -> Array:
        """The rows about which there is no evidence."""
        ignorance = np.zeros(len(self.truth)) if self.interval is None else self.interval.ignorance
        return ignorance >= NO_EVIDENCE

    @property
    def wrong(self) -> Array:
        """No class is named without evidence, so those rows count as wrong."""
        return (self.truth != self.predicted) | self.blank

    @property
    def error(self) -> float:
        return float(self.wrong.mean())

    @property
    def sets(self) -> Array:
        """(n, c): the classes not ruled out."""
        if self.interval is None:
            return self.predicted[:, None] == np.arange(max(self.truth.max(), self.predicted.max()) + 1)
        return undominated(self.interval.belief, self.interval.plausibility)

    @property
    def covered(self) -> Array:
        return self.sets[np.arange(len(self.truth)), self.truth]


@dataclass(frozen=True)
class Trial:
    """A way of holding rows out. Filling and scaling are learnt again on each training part."""

    data: Prepared
    scheme: str = "folds"
    seed: int = 0

    @property
    def statement(self) -> str:
        labelled, text = int(self.data.labelled.sum()), _SCHEMES[self.scheme]
        sample = f", on a sample of {MAX_ROWS:,} of the {labelled:,} labelled rows" * (labelled > MAX_ROWS)
        lonely = " A class of one row cannot be held out." * bool(
            (np.bincount(self.data.codes + 1)[1:] == 1).any()
        )
        return f"{text}{sample}: no row is scored by a model that learnt from it.{lonely}"

    @property
    def fewest_rows(self) -> int:
        """The fewest rows with one likeliest class that any training part holds."""
        said = hardened(training_labels(self.data, hard=True)) >= 0
        return min(int(said[train].sum()) for train, *_ in _parts(self.data, self.scheme, self.seed))

    def run(self, estimator: Any, hard: bool = False) -> HeldOut:
        """With `hard`, each soft label is first replaced by its most plausible class."""
        return _held_out(estimator, self.data, self.scheme, self.seed, hard)


def ask_trial(form: Form, data: Prepared, folded: bool = False) -> Trial:
    schemes = {key: text for key, text in _SCHEMES.items() if key != "split" or _split_of(data)}
    help_ = "Errors are always measured on rows that the model did not learn from."
    scheme = form.ask(
        Choice("test", "Tested by", help_, "split" if "split" in schemes else "folds", schemes, folded=folded)
    )
    return Trial(data, scheme, form.ask(seed_control()))


@remembered
def _split_of(data: Prepared) -> str | None:
    return split_column(data.table.frame)


def training_labels(data: Prepared, hard: bool) -> Masses:
    if data.soft_labels is None:
        return with_doubt(data.codes, 0.0, data.classes)
    return with_doubt(hardened(data.soft_labels), 0.0, data.classes) if hard else data.soft_labels


@remembered
def _parts(data: Prepared, scheme: str, seed: int) -> list[tuple[Array, Array, Array, Array]]:
    """For each fold: the training rows, the test rows, and both encoded."""
    rows = np.flatnonzero(data.labelled | (data.codes >= 0))
    rows = np.sort(np.random.default_rng(seed).permutation(rows)[:MAX_ROWS])
    if scheme == "split":
        tests = [data.table.frame[_split_of(data)].to_numpy()[data.rows[rows]] == "test"]
    else:
        tests = folds(data.codes[rows] + 1, 5 if scheme == "folds" else 3, seed)[
            : 5 if scheme == "folds" else 1
        ]
    parts = []
    for held in tests:
        train, test = rows[~held & data.labelled[rows]], rows[held & (data.codes[rows] >= 0)]
        if len(train) and len(test):
            encoder = Encoder(data.frame.iloc[rows], np.isin(rows, train), data.encoder.scale)
            parts.append(
                (train, test, encoder.encode(data.frame.iloc[train]), encoder.encode(data.frame.iloc[test]))
            )
    if not parts:
        raise InputError(
            "There are too few labelled rows to hold any out. Add rows, at least two of a class."
        )
    return parts


def _test_part(
    estimator: Any, labels: Masses, part: tuple[Array, Array, Array, Array]
) -> tuple[Array, Interval | None]:
    train, _, X_train, X_test = part
    telling = labels[train].mass(labels.classes) < 1
    if not telling.any():
        raise InputError("Too few labels favour one class to test this way. Add rows with clearer labels.")
    model = fit_on_labels(estimator, X_train[telling], labels[train[telling]])
    predicted = np.searchsorted(np.array(labels.classes), model.predict(X_test))
    return predicted, model.predict_interval(X_test) if hasattr(model, "predict_interval") else None


@remembered
def _held_out(estimator: Any, data: Prepared, scheme: str, seed: int, hard: bool) -> HeldOut:
    parts = _parts(data, scheme, seed)
    work = partial(_test_part, estimator, training_labels(data, hard))
    n_jobs = getattr(estimator, "n_jobs", None)
    predicted, intervals = zip(*run_each(work, parts, n_jobs, "Testing on held-out rows"), strict=True)
    truth = data.codes[np.concatenate([part[1] for part in parts])]
    return HeldOut(
        truth, np.concatenate(predicted), None if intervals[0] is None else Interval.join(intervals)
    )
