"""A test on rows from elsewhere: other tables, the table's own split, or each of its sites in turn."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from evcore._utils.cache import cached_property, digest, remembered
from evcore._utils.groups import FEWEST_SUBJECTS, group_numbers, with_copies_together
from evcore._utils.types import Array
from evcore.data.cells import as_text
from evcore.evaluation.causes import GapCode
from evcore.evaluation.folds import TRAINING_PART, Design
from evcore.evaluation.other_data import OtherData
from evcore.evaluation.shift import Sample, Shift, find_shifts

TEST_PART = "the test rows"


class _Rows(NamedTuple):
    """The table's own labelled rows, followed by those of the other tables."""

    frame: pd.DataFrame
    codes: Array
    subjects: pd.Series


@dataclass(frozen=True, eq=False)
class OutsideTest:
    """design: how the table's own rows are held out. With `other`, that gives only the internal figures."""

    design: Design
    other: OtherData | None = None

    @cached_property
    def digest(self) -> str:
        return digest(self.design, self.other)

    @property
    def internal(self) -> Design:
        """The cross-validation that would be all there was to go by, without the outside rows."""
        design = self.design
        if self.other:
            return design
        if design.scheme == "split":
            return Design(design.data, TRAINING_PART, design.seed, design.data.groups)
        return replace(design.within_sites, scheme="folds", site=None)

    @cached_property
    def _own(self) -> Array:
        return np.flatnonzero(self.design.data.codes >= 0)

    @cached_property
    def _rows(self) -> _Rows:
        data = self.design.data
        frame = data.frame.iloc[self._own]
        subjects = pd.Series(None, range(len(frame)), object)
        if group := self.internal.group:
            subjects = as_text(data.table.frame[group].iloc[data.rows[self._own]])
        if not self.other:
            return _Rows(frame, data.codes[self._own], subjects)
        return _Rows(
            pd.concat([frame, self.other.frame]),
            np.concatenate([data.codes[self._own], self.other.codes]),
            pd.concat([subjects, as_text(self.other.subjects)]),
        )

    def _parts(self) -> Iterator[tuple[str, Array, Array]]:
        """Each site's name, and masks of `_rows`: those that were learnt from, and its own."""
        design = self.design
        if self.other:
            is_test = np.arange(len(self._rows.codes)) >= len(self._own)
            sites = np.concatenate([np.full(len(self._own), None), self.other.sites])
        else:
            split = design.data.is_test if design.scheme == "split" else None
            is_test = np.ones(len(self._own), dtype=bool) if split is None else split[self._own]
            named = design.sites(self._own)
            sites = np.full(len(self._own), TEST_PART, dtype=object) if named is None else named
        for site in pd.unique(sites[is_test]):
            tested = is_test & (sites == site)
            yield site, ~tested if is_test.all() else ~is_test, tested

    def _sample(self, chosen: Array) -> Sample:
        """One row a subject: their others would pass for more evidence of a difference than they are."""
        rows = np.random.default_rng(0).permutation(np.flatnonzero(chosen))
        subjects = self._rows.subjects.iloc[rows]
        if _are_subjects(self._rows.subjects):
            rows = rows[np.unique(group_numbers(subjects), return_index=True)[1]]
        # That sites differ in the column that tells them is no news.
        site = self.design.data.title((self.other.by if self.other else self.design.site) or "")
        return Sample(self._rows.frame.iloc[rows].drop(columns=site, errors="ignore"), self._rows.codes[rows])

    @remembered
    def shifts(self) -> list[Shift]:
        pairs = {site: (self._sample(learnt), self._sample(own)) for site, learnt, own in self._parts()}
        found = find_shifts(pairs)
        if self.design.scheme != "sites":
            return found
        # The site that holds such a code is told of it in its own turn.
        return [each for each in found if not (isinstance(each.cause, GapCode) and each.cause.is_here)]

    @remembered
    def overlap(self) -> tuple[int, int]:
        """How many tested rows copy one that was learnt from, and how many share its subject."""
        rows = self._rows
        copies = None if self.design.data.counts else with_copies_together(rows.frame)
        subjects = group_numbers(rows.subjects) if _are_subjects(rows.subjects) else None
        return self._n_shared(copies), self._n_shared(subjects)

    def _n_shared(self, numbers: Array | None) -> int:
        if numbers is None:
            return 0
        return sum(int(np.isin(numbers[own], numbers[learnt]).sum()) for _, learnt, own in self._parts())


def _are_subjects(groups: pd.Series) -> bool:
    """As against a few sites or batches, of which one row each would show nothing."""
    return groups.nunique() >= FEWEST_SUBJECTS


def outside_test(design: Design, other: OtherData | None) -> OutsideTest | None:
    """None for a test on rows that were dealt at random."""
    return OutsideTest(design, other) if other or design.scheme in ("split", "sites") else None
