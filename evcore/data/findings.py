"""What `prepare` did to a table, or noticed in it. Each finding's `str` is its sentence."""

from collections.abc import Sequence
from dataclasses import dataclass

_MAX_NAMED = 3
_MAX_LISTED = 20
_GAP_TREATMENTS = {
    "drop": "left out",
    "fill": "filled with the median or the commonest category",
    "unknown": "kept, and a missing value gives no evidence",
}


class Finding:
    """Programs test its type and fields; people read its `str`."""


def _first_few(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MAX_NAMED:,} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(f"“{name}”" for name in names[:_MAX_NAMED]) + more


@dataclass(frozen=True)
class UnusedColumns(Finding):
    columns: tuple[str, ...]

    def __str__(self) -> str:
        listed = ", ".join(self.columns[:_MAX_LISTED])
        return f"These columns do not look like features, and are not used: {listed}."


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
            f"{self.count} left out: “{self.categories[0]}” never occurs under “{self.feature}” in training."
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
