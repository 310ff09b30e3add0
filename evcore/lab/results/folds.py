"""Which rows are held out together, and what is left to learn from."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evcore._cache import cached_property, digest, remembered
from evcore._types import Array
from evcore.belief.labels import with_doubt
from evcore.belief.masses import Masses
from evcore.classify._training import N_FOLDS, folds
from evcore.data.encoding import Encoder
from evcore.data.preparation import Prepared
from evcore.data.roles import split_column
from evcore.data.soft_labels import hardened
from evcore.errors import InputError
from evcore.lab.inputs.columns import A_COLUMN
from evcore.lab.inputs.setup import Setup
from evcore.lab.settings.common import SEED
from evcore.lab.settings.controls import Choice, Control

MAX_SCORED_ROWS = 5000
MAX_LEARNT_ROWS = 50_000
SCHEMES = {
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
        key: text for key, text in SCHEMES.items() if key != "split" or _split_of(setup.data)
    },
)
GROUP = Choice(
    "group",
    "Keep together",
    "Rows with the same value here, such as one patient's or one site's, are held out together.",
    default="none",
    options=lambda setup: {"none": "Nothing: each row stands alone"} | setup.source.columns,
    when=lambda setup: setup[TEST] != "split",
    owner=A_COLUMN,
)
TRIAL_CONTROLS = (TEST, GROUP, SEED)
FOLDED_TRIAL_CONTROLS: tuple[Control[str] | Control[int], ...] = (
    replace(TEST, place="fold"),
    replace(GROUP, place="fold"),
    SEED,
)


@dataclass(frozen=True, eq=False)
class Design:
    """group: the column whose values keep rows together."""

    data: Prepared
    scheme: str
    seed: int
    group: str | None

    @classmethod
    def of(cls, setup: Setup) -> "Design":
        group = setup.source.columns.get(setup[GROUP]) if setup.in_force([GROUP]) else None
        return cls(setup.data, setup[TEST], setup[SEED], group)

    @cached_property
    def digest(self) -> str:
        return digest(self.data, self.scheme, self.seed, self.group)

    def groups(self, rows: Array) -> Array | None:
        """A number from 0 for each of these rows. One with a gap in the column is a group of its own."""
        if self.group is None:
            return None
        numbers, named = pd.factorize(self.data.table.frame[self.group].iloc[self.data.rows[rows]])
        gaps = numbers < 0
        numbers[gaps] = len(named) + np.arange(gaps.sum())
        return numbers


@dataclass(frozen=True, eq=False)
class Fold:
    """Positions among the usable rows. Filling and scaling are learnt again, without the test rows."""

    train: Array
    test: Array
    encoder: Encoder
    digest: str


@remembered
def encoded(data: Prepared, fold: Fold, rows: Array) -> Array:
    """These rows as the fold's models see them."""
    return fold.encoder.encode(data.frame.iloc[rows])


def training_labels(data: Prepared, hard: bool = False) -> Masses:
    """With `hard`, each soft label is replaced by its most plausible class."""
    if data.soft_labels is None:
        return with_doubt(data.codes, 0.0, data.classes)
    return with_doubt(hardened(data.soft_labels), 0.0, data.classes) if hard else data.soft_labels


def _shared_out(design: Design, rows: Array, n_folds: int) -> list[Array]:
    strata = design.data.codes[rows] + 1
    groups = design.groups(rows)
    if groups is None:
        return folds(strata, n_folds, design.seed)
    _, first_rows = np.unique(groups, return_index=True)
    if len(first_rows) < 2:
        raise InputError(f"All rows have the same “{design.group}”. Keep another column together, or none.")
    # Groups are dealt out class by class, so that each fold gets its share of a rare one.
    shuffled = np.random.default_rng(design.seed).permutation(len(first_rows))
    dealt = shuffled[np.argsort(strata[first_rows][shuffled], kind="stable")]
    fold = np.argsort(dealt)[groups] % n_folds
    return [fold == number for number in np.unique(fold)]


def _test_masks(design: Design, rows: Array) -> list[Array]:
    data = design.data
    if design.scheme == "split":
        masks = [data.table.frame[_split_of(data)].to_numpy()[data.rows[rows]] == "test"]
    elif design.scheme == "holdout":
        masks = _shared_out(design, rows, 3)[:1]
    else:
        masks = _shared_out(design, rows, N_FOLDS)
    return [mask for mask in masks if mask.any() and not mask.all()]


def _sample(rows: Array, at_most: int, seed: int) -> Array:
    return np.sort(np.random.default_rng(seed).permutation(rows)[:at_most])


def _fold(design: Design, others: Array, test: Array, telling: Array) -> Fold:
    data = design.data
    others = _sample(others, MAX_LEARNT_ROWS, design.seed)
    train = others[telling[others]]
    encoder = Encoder(data.frame, others, data.encoder.scale) if len(others) else data.encoder
    return Fold(train, test, encoder, digest(data, others, train, test))


def _telling(data: Prepared, hard: bool) -> Array:
    labels = training_labels(data, hard)
    return labels.mass(labels.classes) < 1


@remembered
def scoring_folds(design: Design, hard: bool = False) -> list[Fold]:
    """Those that measure a model: the user's scheme, on a sample if the table is large."""
    data = design.data
    rows = _sample(np.flatnonzero(data.labelled), MAX_SCORED_ROWS, design.seed)
    masks = [held for held in _test_masks(design, rows) if (data.codes[rows[held]] >= 0).any()]
    if not masks:
        raise InputError(
            "There are too few labelled rows to hold any out. Add rows, at least two of a class."
        )
    telling = _telling(data, hard)
    found = [_fold(design, rows[~held], rows[held], telling) for held in masks]
    if not all(len(fold.train) for fold in found):
        raise InputError("Too few labels favour one class to test this way. Add rows with clearer labels.")
    return found


@remembered
def covering_folds(design: Design) -> list[Fold]:
    """Each labelled row is held out in just one: the scheme's own folds, then others for the rest."""
    rows = np.flatnonzero(design.data.labelled)
    telling = _telling(design.data, hard=False)
    waiting = np.ones(len(rows), dtype=bool)
    found = []
    for mask in (*_test_masks(design, rows), *_shared_out(design, rows, N_FOLDS), waiting):
        held = mask & waiting
        if held.any():
            found.append(_fold(design, rows[~held], rows[held], telling))
            waiting &= ~held
    return found
