"""Which rows are held out together, and what is left to learn from."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evcore._utils.cache import cached_property, digest, remembered
from evcore._utils.groups import group_numbers, with_copies_together
from evcore._utils.types import Array
from evcore.belief.labels import with_doubt
from evcore.belief.masses import Masses
from evcore.classify._folds import N_FOLDS, checked_groups, folds
from evcore.data.cells import as_text
from evcore.data.encoding import Encoder
from evcore.data.findings import InRuns, LeakySplit
from evcore.data.prepared import Prepared
from evcore.data.soft_labels import hardened
from evcore.errors import InputError

MAX_SCORED_ROWS = 5000
MAX_LEARNT_ROWS = 50_000
MAX_SITES = 50
# The scheme of five folds among the rows that the table's split leaves for training.
TRAINING_PART = "training part"


def schemes_for(data: Prepared) -> list[str]:
    """The ways to hold its rows out, the usual one first."""
    if not data.split:
        return ["folds", "holdout"]
    return ["folds", "holdout", "split"] if data.finding(LeakySplit) else ["split", "folds", "holdout"]


def require_classes(data: Prepared) -> None:
    if data.is_matrix:
        raise InputError(
            "A dissimilarity matrix has no features to classify by. Cluster it, or choose other data."
        )
    if not data.labelled.any():
        raise InputError(
            "This data has no classes to learn from. Choose a class column, or other data.", "target"
        )


def site_names(data: Prepared, cells: pd.Series) -> Array:
    """Under the names that the column's categories were given, if it is a feature."""
    named = {each.column: each for each in data.variables if each.names}.get(str(cells.name))
    return (named.read(cells) if named else as_text(cells)).fillna("not recorded").to_numpy(object)


def require_few_sites(sites: Array) -> Array:
    if (count := len(pd.unique(sites))) > MAX_SITES:
        raise InputError(
            f"That column has {count:,} values, and a test can have {MAX_SITES} sites. Choose another, or "
            "keep its rows together in five folds.",
            "by",
        )
    return sites


@dataclass(frozen=True, eq=False)
class Design:
    """scheme: one of `schemes_for`, "sites" or TRAINING_PART.

    group: the column whose values keep rows together. site: the one by which figures are broken down, and
    whose values the scheme "sites" holds out in turn.
    """

    data: Prepared
    scheme: str
    seed: int
    group: str | None
    site: str | None = None

    @cached_property
    def digest(self) -> str:
        return digest(self.data, self.scheme, self.seed, self.group, self.site)

    def sites(self, rows: Array) -> Array | None:
        if self.site is None:
            return None
        cells = self.data.table.frame[self.site].iloc[self.data.rows[rows]]
        return require_few_sites(site_names(self.data, cells))

    @cached_property
    def within_sites(self) -> "Design":
        """A site's own interval cannot count the site as one case."""
        return replace(self, group=None) if self.site and self.group == self.site else self

    def groups(self, rows: Array) -> Array | None:
        if self.group == self.data.groups and self.data.group_codes is not None:
            return group_numbers(self.data.group_codes[rows])
        if self.group is None:
            return None
        return group_numbers(self.data.table.frame[self.group].iloc[self.data.rows[rows]])

    @cached_property
    def _with_copies(self) -> Array | None:
        """For every usable row; None if no labelled row has a copy that chance cannot explain."""
        data = self.data
        labelled = np.flatnonzero(data.labelled)
        named = self.groups(labelled)
        # Rows that a count repeats are so many cases.
        together = named if data.counts else with_copies_together(data.X[labelled], named)
        if together is None or together is named:
            return None
        numbers = np.full(len(data.X), -1)
        numbers[labelled] = together
        return numbers

    @property
    def has_runs(self) -> bool:
        """Whether subjects that no column names stay together."""
        return self.group is None and self.data.finding(InRuns) is not None

    @property
    def has_copies(self) -> bool:
        return self._with_copies is not None

    def units(self, rows: Array) -> Array | None:
        """Numbers the sets of these labelled rows that are held out, and count in an interval, as one."""
        return self.groups(rows) if self._with_copies is None else group_numbers(self._with_copies[rows])

    @property
    def training_groups(self) -> Array | None:
        """Those of all labelled rows, as a fit on them takes them."""
        return checked_groups(self.groups(np.flatnonzero(self.data.labelled)), int(self.data.labelled.sum()))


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


@remembered
def training_labels(data: Prepared, hard: bool = False) -> Masses:
    """With `hard`, each soft label is replaced by its most plausible class."""
    if data.soft_labels is None:
        return with_doubt(data.codes, 0.0, data.classes)
    return with_doubt(hardened(data.soft_labels), 0.0, data.classes) if hard else data.soft_labels


def _stratified_masks(design: Design, rows: Array, n_folds: int) -> list[Array]:
    strata = design.data.codes[rows] + 1
    groups = design.units(rows)
    if groups is not None and not groups.any():
        raise InputError(f"All rows have the same “{design.group}”. Keep another column together, or none.")
    return folds(strata, n_folds, design.seed, groups)


def _test_masks(design: Design, rows: Array) -> list[Array]:
    data = design.data
    if design.scheme == "split" and data.is_test is not None:
        masks = [data.is_test[rows]]
    elif design.scheme == "sites" and (sites := design.sites(rows)) is not None:
        masks = [sites == site for site in pd.unique(sites)]
        if len(masks) == 1:
            raise InputError(f"All rows have the same “{design.site}”. Choose another column.", "by")
    elif design.scheme == "holdout":
        masks = _stratified_masks(design, rows, 3)[:1]
    else:
        masks = _stratified_masks(design, rows, N_FOLDS)
    return [mask for mask in masks if mask.any() and not mask.all()]


def _sample(rows: Array, at_most: int, seed: int) -> Array:
    return np.sort(np.random.default_rng(seed).permutation(rows)[:at_most])


class _AtANewSite(Encoder):
    """Where the site is also a feature, one that was not learnt from is a gap, as it is for a new case."""

    def __init__(self, encoder: Encoder, learnt: pd.Series) -> None:
        super().__init__(encoder.kinds, encoder.scaling)
        self._learnt = learnt.drop_duplicates()

    def encode(self, frame: pd.DataFrame) -> Array:
        sites = frame[self._learnt.name]
        return super().encode(frame.assign(**{sites.name: sites.where(sites.isin(self._learnt))}))


def _fold(design: Design, others: Array, test: Array, informative: Array) -> Fold:
    data = design.data
    others = _sample(others, MAX_LEARNT_ROWS, design.seed)
    train = others[informative[others]]
    encoder = data.encoder.refit(data.frame, others) if len(others) else data.encoder
    site = design.site if design.scheme == "sites" and design.site in data.feature_columns else None
    if site:
        encoder = _AtANewSite(encoder, data.frame[data.title(site)].iloc[others])
    groups = design.groups(train)
    return Fold(train, test, encoder, groups, digest(data, others, train, test, groups, site))


def _informative(data: Prepared, hard: bool) -> Array:
    """Whether each row's label says anything."""
    labels = training_labels(data, hard)
    return labels.mass(labels.classes) < 1


@remembered
def scoring_folds(design: Design, hard: bool = False) -> list[Fold]:
    """Those that measure a model: the user's scheme, on a sample if the table is large."""
    data = design.data
    is_used = data.labelled
    if design.scheme == TRAINING_PART and data.is_test is not None:
        is_used = is_used & ~data.is_test
    rows = _sample(np.flatnonzero(is_used), MAX_SCORED_ROWS, design.seed)
    masks = [held for held in _test_masks(design, rows) if (data.codes[rows[held]] >= 0).any()]
    if not masks:
        raise InputError(
            "There are too few labelled rows to hold any out. Add rows, at least two of a class."
        )
    informative = _informative(data, hard)
    found = [_fold(design, rows[~held], rows[held], informative) for held in masks]
    if not all(len(fold.train) for fold in found):
        raise InputError("Too few labels favour one class to test this way. Add rows with clearer labels.")
    return found


def whole_fold(design: Design, hard: bool) -> Fold:
    """It learns from every row whose label says anything, and tests none."""
    data = design.data
    train = np.flatnonzero(data.labelled & _informative(data, hard))
    groups = design.groups(train)
    return Fold(train, train[:0], data.encoder, groups, digest(data, train, groups))


@remembered
def covering_folds(design: Design) -> list[Fold]:
    """Each labelled row is held out in just one: the scheme's own folds, then others for the rest."""
    rows = np.flatnonzero(design.data.labelled)
    informative = _informative(design.data, hard=False)
    waiting = np.ones(len(rows), dtype=bool)
    found = []
    for mask in (*_test_masks(design, rows), *_stratified_masks(design, rows, N_FOLDS), waiting):
        held = mask & waiting
        if held.any():
            found.append(_fold(design, rows[~held], rows[held], informative))
            waiting &= ~held
    return found
