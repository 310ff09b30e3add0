"""Which rows are held out together, and what is left to learn from."""

from dataclasses import dataclass, replace

import numpy as np

from credal_lab.inputs.columns import A_COLUMN
from credal_lab.inputs.setup import Setup
from credal_lab.settings.common import SEED
from credal_lab.settings.controls import Choice, Control
from evcore._utils.cache import cached_property, digest, remembered
from evcore._utils.types import Array
from evcore.belief.labels import with_doubt
from evcore.belief.masses import Masses
from evcore.classify._folds import N_FOLDS, checked_groups, folds, group_numbers
from evcore.data.encoding import Encoder
from evcore.data.preparation import Prepared
from evcore.data.roles import is_numeric, is_whole, split_column
from evcore.data.soft_labels import hardened
from evcore.errors import InputError

MAX_SCORED_ROWS = 5000
MAX_LEARNT_ROWS = 50_000
_FEWEST_GROUPS = 10
_MOST_GROUPS_A_ROW = 0.6
_MOST_MIXED = 0.05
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
    when=lambda setup: setup.holds_rows_out,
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
        if self.group is None:
            return None
        return group_numbers(self.data.table.frame[self.group].iloc[self.data.rows[rows]])

    @property
    def training_groups(self) -> Array | None:
        """Those of all labelled rows, as a fit on them takes them."""
        return checked_groups(self.groups(np.flatnonzero(self.data.labelled)), int(self.data.labelled.sum()))


@remembered
def likely_group(data: Prepared) -> str | None:
    """A column, not in use, that looks like a patient's name: many values, repeated, each of one class."""
    rows = _sample(np.flatnonzero(data.codes >= 0), MAX_SCORED_ROWS, 0)
    # The columns behind soft labels settle the class too.
    if len(rows) < _FEWEST_GROUPS or data.soft_labels is not None:
        return None
    codes = data.codes[rows]
    n_in_minority = len(rows) - np.bincount(codes).max()
    unused = data.table.frame.drop(columns=list(data.feature_columns)).iloc[data.rows[rows]]
    for name, column in unused.items():
        if is_numeric(column) and not is_whole(column):
            continue
        groups = group_numbers(column)
        n_groups = groups.max() + 1
        if max(_FEWEST_GROUPS, 2 * len(data.classes)) <= n_groups <= _MOST_GROUPS_A_ROW * len(rows):
            counts = np.zeros((n_groups, len(data.classes)))
            np.add.at(counts, (groups, codes), 1)
            if len(rows) - counts.max(axis=1).sum() < _MOST_MIXED * n_in_minority:
                return str(name)
    return None


@dataclass(frozen=True, eq=False)
class Fold:
    """Positions among the usable rows. Filling and scaling are learnt again, without the test rows.

    groups: those of the training rows.
    """

    train: Array
    test: Array
    encoder: Encoder
    groups: Array | None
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
    if groups is not None and not groups.any():
        raise InputError(f"All rows have the same “{design.group}”. Keep another column together, or none.")
    return folds(strata, n_folds, design.seed, groups)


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
    encoder = (
        Encoder(data.frame, others, data.encoder.scale, data.encoder.keeps_gaps)
        if len(others)
        else data.encoder
    )
    groups = design.groups(train)
    return Fold(train, test, encoder, groups, digest(data, others, train, test, groups))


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
