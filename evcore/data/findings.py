"""What `prepare` did to a table, or noticed in it. Each finding's `str` is its sentence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from evcore.data.cells import cell_text
from evcore.data.reasons import Reason

_MAX_NAMED = 3
_MAX_LISTED = 20
COMPARISON_WORDS = {
    "==": "is",
    "!=": "is not",
    "<": "is under",
    "<=": "is at most",
    ">": "is over",
    ">=": "is at least",
}
_GAP_TREATMENTS = {
    "drop": "left out",
    "fill": "filled with the median or the commonest category",
    "marked": "kept, and a missing value gives evcore's models no evidence",
    "unknown": "kept, and a missing value gives no evidence",
}


class Finding:
    """Programs test its type and fields; people read its `str`."""


def _first_few(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MAX_NAMED:,} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(f"“{name}”" for name in names[:_MAX_NAMED]) + more


@dataclass(frozen=True)
class UnusedColumns(Finding):
    reasons: Mapping[str, Reason]

    def __str__(self) -> str:
        listed = "; ".join([f"{name} ({reason})" for name, reason in self.reasons.items()][:_MAX_LISTED])
        return f"These columns do not look like features, and are not used: {listed}."


@dataclass(frozen=True)
class Grouped(Finding):
    """The column of subjects, where it was guessed."""

    column: str

    def __str__(self) -> str:
        return f"Rows with the same “{self.column}” are taken for one subject's, and are held out together."


@dataclass(frozen=True)
class InRuns(Finding):
    """column: the one that is constant in a run; None if a run's rows are near copies."""

    column: str | None
    n_runs: int

    def __str__(self) -> str:
        alike = "alike values" if self.column is None else f"the same “{self.column}”"
        return (
            f"The rows come in {self.n_runs:,} runs of {alike}, as repeated visits do. "
            "Each run is held out together."
        )


@dataclass(frozen=True)
class LeakySplit(Finding):
    """subject: the column whose values lie on both sides of the split; None if copied rows do."""

    split: str
    subject: str | None

    def __str__(self) -> str:
        alike = "copies of a row" if self.subject is None else f"rows of the same “{self.subject}”"
        return (
            f"“{self.split}” puts {alike} in both training and test, which flatters a model. "
            "So the usual test is five folds."
        )


@dataclass(frozen=True)
class GuessedGapCodes(Finding):
    code: float
    columns: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.code:g} is taken for a gap in {_first_few(self.columns)}."


@dataclass(frozen=True)
class Counted(Finding):
    column: str
    total: int
    n_without: int

    def __str__(self) -> str:
        without = f" It is 0 or missing in {self.n_without:,} of the rows." if self.n_without else ""
        return f"Each row stands for as many cases as “{self.column}” says: {self.total:,} in all.{without}"


@dataclass(frozen=True)
class Filtered(Finding):
    filters: tuple[tuple[Any, ...], ...]
    count: int
    n_rows: int

    def __str__(self) -> str:
        conditions = (
            f"“{name}” {COMPARISON_WORDS[sign]} {cell_text(value)}" for name, sign, value in self.filters
        )
        return f"The filter keeps {self.count:,} of {self.n_rows:,} rows, where {' and '.join(conditions)}."


@dataclass(frozen=True)
class Logarithms(Finding):
    features: tuple[str, ...]

    def __str__(self) -> str:
        verb = "is" if len(self.features) == 1 else "are"
        return f"{_first_few(self.features)} {verb} on a logarithmic scale."


@dataclass(frozen=True)
class PossibleCodes(Finding):
    """Features whose few whole numbers were taken to have an order."""

    features: tuple[str, ...]

    def __str__(self) -> str:
        return (
            f"The few whole numbers of {_first_few(self.features)} are taken to have an order. "
            "Where they are only codes, make the column a category."
        )


@dataclass(frozen=True)
class WildValue:
    """A feature's wildest value. row: counted from 1. factor: how many times too large it may be."""

    feature: str
    row: int
    value: float
    factor: float | None
    n_others: int

    def __str__(self) -> str:
        others = f", and {self.n_others:,} more like it" if self.n_others else ""
        slip = f" (a slip of unit? {self.value / self.factor:.6g} would fit)" if self.factor else ""
        return f"row {self.row:,} of “{self.feature}” is {self.value:.6g}{slip}{others}"


@dataclass(frozen=True)
class WildValues(Finding):
    values: tuple[WildValue, ...]
    is_scaled: bool

    def __str__(self) -> str:
        n_more = len(self.values) - _MAX_NAMED
        more = f"; and values in {n_more:,} more of the features" if n_more > 0 else ""
        handling = " Such values are kept, but do not set the scale." if self.is_scaled else ""
        return f"Far from all the others: {'; '.join(map(str, self.values[:_MAX_NAMED]))}{more}.{handling}"


@dataclass(frozen=True)
class Infinities(Finding):
    count: int
    first_feature: str

    def __str__(self) -> str:
        return f"{self.count:,} infinite values, the first under “{self.first_feature}”, count as gaps."


@dataclass(frozen=True)
class RowsWithGaps(Finding):
    count: int
    n_rows: int
    gaps: str  # As for `prepare`.

    def __str__(self) -> str:
        return (
            f"{self.count:,} of {self.n_rows:,} rows have a gap in a feature: {_GAP_TREATMENTS[self.gaps]}."
        )


@dataclass(frozen=True)
class UnseenCategory(Finding):
    feature: str
    categories: tuple[str, ...]
    count: int

    def __str__(self) -> str:
        return (
            f"Training never saw {_first_few(self.categories)} under “{self.feature}”, so that counts as a "
            f"gap, in {self.count:,} of the rows."
        )


@dataclass(frozen=True)
class Retyped(Finding):
    """How a second table was made to agree with the first."""

    note: str

    def __str__(self) -> str:
        return self.note


@dataclass(frozen=True)
class UnseenClasses(Finding):
    classes: tuple[str, ...]
    count: int

    def __str__(self) -> str:
        return f"Training never saw {_first_few(self.classes)} as a class: {self.count:,} rows go untested."


@dataclass(frozen=True)
class LostClasses(Finding):
    classes: tuple[str, ...]

    def __str__(self) -> str:
        return (
            f"Every row of {_first_few(self.classes)} has a gap, so none is left. Keep the rows with a gap."
        )


@dataclass(frozen=True)
class ManyClasses(Finding):
    target: str
    count: int

    def __str__(self) -> str:
        return (
            f"Each of the {self.count} values of “{self.target}” is a class. If it is a measurement, "
            "cut it at thresholds."
        )


@dataclass(frozen=True)
class UnlabelledRows(Finding):
    count: int

    def __str__(self) -> str:
        return f"{self.count:,} of the rows have no class: they are predicted, not learnt from."


@dataclass(frozen=True)
class Leak(Finding):
    """Features that all but repeat the class."""

    features: tuple[str, ...]

    def __str__(self) -> str:
        verb = "all but repeats" if len(self.features) == 1 else "each all but repeat"
        return (
            f"{_first_few(self.features)} {verb} the class. A feature that was derived from the class, or "
            "recorded after it, makes any result too good: if so, remove it from the features."
        )


@dataclass(frozen=True)
class Difference:
    """A column's mean, or the share of one category, in the rows left out and in those kept."""

    column: str
    left_out: float
    kept: float
    category: str | None = None

    def __str__(self) -> str:
        if self.category is None:
            return f"mean “{self.column}” {self.left_out:,.4g} against {self.kept:,.4g}"
        return f"“{self.column}” is {self.category} for {self.left_out:.0%} against {self.kept:.0%}"


@dataclass(frozen=True)
class LeftOutRowsDiffer(Finding):
    differences: tuple[Difference, ...]  # The largest first.

    def __str__(self) -> str:
        listed = "; ".join(map(str, self.differences[:_MAX_NAMED]))
        return f"The rows left out differ from those kept ({listed}), so the results may not hold for them."


@dataclass(frozen=True)
class ClassesFromNames(Finding):
    """Of a dissimilarity matrix."""

    def __str__(self) -> str:
        return "Known groups are taken from the start of each name; clustering does not use them."
