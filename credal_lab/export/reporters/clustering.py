"""The report on a clustering."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.answers import KINDS, answers_of, pairs_of, uses_classes
from credal_lab.analysis.case import row_case
from credal_lab.analysis.group_columns import Role
from credal_lab.analysis.privacy import FEWEST_DESCRIBED
from credal_lab.analysis.stability import SHAKY, owes_its_groups_to_pairs, stability_of_each
from credal_lab.export.reporters.base import MAX_CASES, NO_ROWS, Part, Section, counted, tabled
from credal_lab.export.reporters.of_a_table import TableReporter
from credal_lab.methods._clustering import CLUSTERS
from credal_lab.phrases import cut_note, first_few, joined, sentences
from credal_lab.views.card import in_words
from credal_lab.views.partition import PARTITION
from credal_lab.views.steer import answer_outcome
from credal_lab.wording.clusters import traits
from credal_lab.wording.group_table import (
    P_VALUE,
    ROLE,
    described_rows,
    group_table,
    mere_group_warnings,
    table_note,
)
from credal_lab.wording.quality import quality_line
from credal_lab.wording.warnings import warnings_of
from evcore._utils.cache import remembered
from evcore._utils.types import Array
from evcore.cluster.findings import NoClearGroups
from evcore.data.prepared import Prepared
from evcore.errors import InputError

_FEW_ROWS = 50
_SMALL_GROUP = 10
_MAX_ABREAST = 5
_MAX_FEATURE_LINES = 60
_MAX_NAMED = 6


def stabilities(result: Clustering) -> list[float]:
    """One for each cluster; none if they cannot be measured."""
    try:
        return stability_of_each(result) if result.method.needs_a_fit and len(result.titles) > 1 else []
    except InputError:
        return []


def shaky_note(result: Clustering) -> str:
    found = zip(result.titles, stabilities(result), strict=False)
    shaky = first_few([f"“{title}”" for title, value in found if value < SHAKY], _MAX_NAMED)
    return f"Some groups change much from one sample to the next: {shaky}." if shaky else ""


@dataclass(frozen=True, eq=False)
class ClusteringReporter(TableReporter):
    result: Clustering

    @property
    def title(self) -> str:
        return f"Groups in {self.result.source.title}"

    @property
    def _members(self) -> dict[str, Any]:
        """For each cluster, the rows that fit it and no other."""
        statuses = self.result.statuses
        alone = statuses.members[statuses.codes] & (statuses.sizes == 1)[:, None]
        return dict(zip(self.result.titles, alone.T, strict=True))

    def analysed(self) -> str:
        result = self.result
        return sentences(
            self.rows_and_features(),
            "The aim was to find groups of similar rows, called clusters. The method was "
            f"“{result.method.label}”.",
            "It was steered by pairs of rows said to be alike or different."
            if result.fit.is_steered
            else "No known class was used to form the groups.",
        )

    def finding(self) -> str:
        result = self.result
        if result.fit.is_chance:
            why = "those are no more distinct than in a table without groups"
            if not result.model.clarity_.is_testable:
                why = "the cases are too few to tell those from chance"
            return (
                f"There are no clear groups. The rows can be cut into {len(result.titles)} parts, but "
                f"{why}, so no row is surely in one."
            )
        statuses = result.statuses
        sizes = [f"“{title}” ({counted(rows.sum())})" for title, rows in self._members.items()]
        others = {"between groups": statuses.sizes > 1, "in no group": statuses.sizes == 0}
        rest = [f"{counted(rows.sum())} {where}" for where, rows in others.items() if rows.any()]
        n_leaning = statuses.leans.sum()
        verdict = "The rows fall into groups that are clearer than chance would give."
        if owes_its_groups_to_pairs(result):
            verdict = "The table has no clear groups of its own: these follow from the pairs that were given."
        return sentences(
            verdict if result.fit.is_tested and result.model.clarity_.n_groups > 1 else "",
            f"The analysis gives {counted(len(sizes), 'group')}: {first_few(sizes, _MAX_NAMED)}.",
            f"For {n_leaning:,} of those rows the evidence is weak." if n_leaning else "",
            f"It leaves {joined(rest)}." if rest else "",
        )

    def highlights(self) -> list[str]:
        result = self.result
        if result.fit.is_chance or result.data.is_matrix or len(result.titles) > _MAX_NAMED:
            return []
        found = zip(result.titles, self._traits(most=2), strict=True)
        return [f"“{title}”, beside the others: {words}." for title, words in found if words != "–"]

    def trust(self) -> str:
        return quality_line(self.result)

    def limits(self) -> list[str]:
        result = self.result
        n_rows = len(result.data.rows)
        small = [f"“{title}”" for title, rows in self._members.items() if rows.sum() < _SMALL_GROUP]
        has_a_count = CLUSTERS in result.method.controls
        return [
            *warnings_of(result, self.with_rows, but=NoClearGroups),
            f"There are only {counted(n_rows)}, so other rows could give other groups."
            if n_rows < _FEW_ROWS
            else "",
            f"Some groups have under {_SMALL_GROUP} rows: {first_few(small, _MAX_NAMED)}." if small else "",
            shaky_note(result),
            *mere_group_warnings(result),
            *self.limits_of_the_data(),
            "The groups partly reflect the pairs that were given, so they do not confirm them."
            if result.fit.is_steered
            else "",
            f"The method was asked for {counted(len(result.titles), 'group')}. Another number may fit as "
            "well."
            if has_a_count
            else "",
            "The result holds for these rows and features. It was not checked on outside data.",
        ]

    def sections(self) -> dict[str, Section]:
        sections = {
            "groups": Section("The groups, and what sets each apart", self._groups),
            "partition": Section("The groups in a picture", lambda: self.viewed(PARTITION)),
            "cases": Section("Doubtful rows and outliers", self._cases),
        }
        if self.result.fit.is_steered:
            sections["pairs"] = Section("The expert's pairs", self._pairs)
        return sections | {"method": Section("Method and settings", self.method)}

    def _traits(self, most: int = 3) -> list[str]:
        data = self.result.data
        placed = described_rows(self.result)
        fewest = 1 if self.with_rows else FEWEST_DESCRIBED
        return [_traits_of(data, placed, rows, most, fewest) for rows in self._members.values()]

    def _groups(self) -> list[Part]:
        result = self.result
        data = result.data
        members = self._members
        surely, possibly = result.statuses.approximation_sizes().T
        columns = {"rows": [rows.sum() for rows in members.values()], "surely": surely, "possibly": possibly}
        note = (
            "“Rows” fit the group and no other; “surely” counts those with strong evidence, and “possibly” "
            "adds the rows that it shares with another group."
        )
        if found := stabilities(result):
            columns["stability"] = [f"{value:.2f}" for value in found]
            note += " A group's stability is its overlap with the most similar group of a refit, from 0 to 1."
        if not data.is_matrix:
            columns["beside the other groups"] = self._traits()
        warning = "These parts are not clear groups: any cut of a table gives parts that differ."
        table = pd.DataFrame(columns, pd.Index(result.titles, name="group"))
        parts = [tabled(table, warning if result.fit.is_chance else "", note)]
        return parts if data.is_matrix else [*parts, *self._described()]

    def _described(self) -> list[Part]:
        """The table of the groups, in as many pieces as the width of a page needs."""
        table = group_table(self.result, self.with_rows)
        note = table_note(self.result, table, self.with_rows)
        # If the lines are too many, features go first: the other columns are the news.
        is_feature = table[ROLE].isin([Role.FEATURE.value, Role.SET_ASIDE.value]).to_numpy()
        shown = table[~is_feature | (is_feature.cumsum() <= _MAX_FEATURE_LINES)]
        if len(shown) < len(table):
            note = sentences(note, cut_note(len(shown), len(table), "lines"), "The workbook has them all.")
        groups = [name for name in table if name not in (ROLE, P_VALUE)]
        pieces = [groups[start : start + _MAX_ABREAST] for start in range(0, len(groups), _MAX_ABREAST)]
        *first, last = (shown[[ROLE, *piece]] for piece in pieces)
        last = last.assign(**{P_VALUE: shown[P_VALUE].to_numpy()}) if P_VALUE in table else last
        return [*(Part(table=each) for each in first), Part(table=last, note=note)]

    def _cases(self) -> list[Part]:
        result = self.result
        data = result.data
        statuses = result.statuses
        interval = result.fit.of_rows().interval
        kinds = {"far from every group": statuses.sizes == 0, "between groups": statuses.sizes > 1}
        if not result.fit.is_chance:
            kinds["only leaning to a group"] = statuses.leans
        found = [f"{counted(rows.sum())} {kind}" for kind, rows in kinds.items() if rows.any()]
        if not found:
            return [Part("No row lies between groups, or far from them all.")]
        text = f"The analysis leaves {joined(found)}."
        if not self.with_rows:
            return [Part(text, note=NO_ROWS)]
        order = np.argsort(interval.belief.max(axis=1), kind="stable")
        # Each kind gets its share of the list.
        listed = np.concatenate([order[rows[order]][: MAX_CASES // len(found)] for rows in kinds.values()])
        cases = [row_case(result.setup, int(data.rows[i]) + 1) for i in listed]
        reasons = [in_words(result, case, result.fit.of_case(case))[0] for case in cases]
        name = data.title(data.name_column) if data.name_column else "row"
        is_cut = len(listed) < sum(rows.sum() for rows in kinds.values())
        table = pd.DataFrame({"why": reasons}, pd.Index(data.names[listed], name=name))
        return [
            tabled(table, text, f"These are the {len(listed)} least clear of their kinds." if is_cut else "")
        ]

    def _pairs(self) -> list[Part]:
        result = self.result
        pairs = pairs_of(result.setup)
        n_kept = (~pairs.broken_by(result.model.labels_)).sum()
        text = sentences(
            f"The groups honour {n_kept:,} of the {counted(len(pairs.rows), 'pair')} given.",
            "The known classes supplied pairs." if uses_classes(result.setup) else "",
        )
        lines = [
            (each.names(result.data), KINDS[each.kind], answer_outcome(result, each) or "honoured")
            for each in answers_of(result.setup)
            if each.kind != "skip"
        ]
        if not (lines and self.with_rows):
            return [Part(text, note=NO_ROWS if lines else "")]
        return [
            tabled(pd.DataFrame(lines, columns=["rows", "said to belong", "outcome"]).set_index("rows"), text)
        ]


@remembered
def _traits_of(data: Prepared, placed: Array, rows: Array, most: int, fewest: int) -> str:
    """The report's preview is written again at each edit, and this is much of its work."""
    if min((placed & rows).sum(), (placed & ~rows).sum()) < fewest:
        return "–"
    return traits(data.encoder.kinds, data.frame[placed], rows[placed], most, fewest)
