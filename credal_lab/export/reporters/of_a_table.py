"""What the reports on a table share, whatever the task."""

from dataclasses import replace

from credal_lab.analysis.analysis import A, Analysis, analyse
from credal_lab.analysis.case import CASE_CONTROLS, ROW
from credal_lab.analysis.plane_choice import HOLD
from credal_lab.analysis.privacy import FEWEST_DESCRIBED
from credal_lab.analysis.selection import SELECTED
from credal_lab.analysis.view import Picture, View
from credal_lab.export.reporters.base import WITHHELD, Part, Reporter, counted, tabled
from credal_lab.inputs.columns import Columns, columns_of
from credal_lab.phrases import first_few, sentences
from credal_lab.settings.values import Given
from credal_lab.views.steer import ASKING, PICKED
from evcore.data.cells import as_text, cell_text
from evcore.data.findings import (
    Counted,
    Filtered,
    GuessedGapCodes,
    LeftOutRowsDiffer,
    LostClasses,
    RowsWithGaps,
)
from evcore.errors import InputError

_NAMED_FEATURES = 6


class TableReporter(Reporter):
    def rows_and_features(self) -> str:
        data = self.result.data
        rows = counted(len(data.rows))
        if len(data.left_out) and not data.counts:
            rows = f"{len(data.rows):,} of the {len(data.table.frame):,} rows"
        features = (
            f"{counted(data.frame.shape[1], 'feature')} ({first_few(list(data.frame), _NAMED_FEATURES)})"
        )
        described = "how much each differs from each other" if data.is_matrix else features
        unused = first_few(self.result.dataset.unused_columns, _NAMED_FEATURES)
        return sentences(
            f"The analysis used {rows} of “{self.result.source.title}”, described by {described}.",
            f"Columns not used as features: {unused}." if unused else "",
        )

    def limits_of_the_data(self) -> list[str]:
        data = self.result.data
        n_gapped = int(data.frame.isna().any(axis=1).sum())
        gaps = "was treated as no evidence" if data.gaps_are_unknown else "was filled with a typical value"
        with_gaps = data.finding(RowsWithGaps)
        n_dropped = with_gaps.count if with_gaps and data.gaps == "drop" else 0
        dropped = f"Missing values led to {counted(n_dropped)} being left out."
        return [
            sentences(dropped, str(data.finding(LeftOutRowsDiffer) or "")) if n_dropped else "",
            self._filter(),
            *(
                str(each)
                for each in data.findings
                if isinstance(each, Counted | LostClasses | GuessedGapCodes)
            ),
            f"In {counted(n_gapped)}, a missing value {gaps}." if n_gapped else "",
        ]

    def _filter(self) -> str:
        data = self.result.data
        found = data.finding(Filtered)
        if found is None or self.with_rows:
            return str(found or "")
        told = []
        for name, sign, value in found.filters:
            n_alike = (as_text(data.table.frame[name]) == cell_text(value)).sum()
            is_telling = sign in ("==", "!=") and n_alike < FEWEST_DESCRIBED
            told.append((name, sign, "(withheld)" if is_telling else value))
        return str(replace(found, filters=tuple(told)))

    def viewed(self, view: View, result: Analysis | None = None) -> list[Part]:
        """Without a `result`, the view of the report's own, with no case selected."""
        result = result or self.result.without(*CASE_CONTROLS, SELECTED)
        if not self.with_rows:
            result = self.without_rows(result)
            if view.reveals_rows(result):
                return [WITHHELD]
        try:
            picture = view.draw(result.without(ASKING, PICKED))
        except InputError as error:
            return [Part(f"“{view.label}” could not be drawn. {error}")]
        parts = [self.pictured(picture, view.guide)]
        if picture.card and ROW not in view.controls:
            card = picture.card
            parts.append(self.pictured(Picture(card.figure, f"{card.case.title}. {card.sentence}")))
        return parts if picture.table is None else [*parts, tabled(picture.table)]

    def without_rows(self, result: A) -> A:
        return replace(result.without(HOLD, SELECTED, *CASE_CONTROLS), shows_rows=False)

    def columns(self, given: Given) -> Columns:
        dataset = self.result.dataset
        return columns_of(dataset.source, given, dataset.external, dataset.others)

    def refitted(self, given: Given) -> Analysis:
        task = self.result.task
        return analyse(task, task.set_up(self.columns(given)))

    def redrawn(self, given: Given) -> list[Part]:
        result = self.refitted(given)
        return self.warned_if_another_model(self.viewed(result.view, result), result)
