"""The report on pooled sources."""

from dataclasses import dataclass
from functools import partial

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.pooling import is_pooled, pooling_of
from credal_lab.export.reporters.base import Part, Section, counted
from credal_lab.export.reporters.classification import ClassificationReporter
from credal_lab.phrases import first_few, sentences
from credal_lab.views.sources import CONFLICTS, DISSENT, OUTCOMES, SOURCES_AND_RULES, answered_in_words
from credal_lab.wording.pooling import NO_CLASSES, pooled_by, spoilt_rows
from credal_lab.wording.warnings import remarks_of

_MAX_NAMED = 8
_TITLES = {
    "sources": ("Each source, and each way of pooling them", SOURCES_AND_RULES),
    "dissent": ("How far the sources agree", DISSENT),
    "conflicts": ("Cases of highest conflict", CONFLICTS),
}


@dataclass(frozen=True, eq=False)
class PoolingReporter(ClassificationReporter):
    @property
    def _has_classes(self) -> bool:
        return bool(self.result.data.classes)

    @property
    def title(self) -> str:
        return f"Pooled sources for {self.result.source.title}"

    def analysed(self) -> str:
        result = self.result
        names = first_few([f"“{name}”" for name in pooling_of(result).panel.names], _MAX_NAMED)
        classes = first_few([f"“{title}”" for title in result.titles], _MAX_NAMED)
        return sentences(
            f"The analysis used {counted(len(result.data.rows))} of “{result.source.title}”.",
            f"The sources were {names}, and the classes {classes}.",
            pooled_by(result),
        )

    def finding(self) -> str:
        return super().finding() if self._has_classes else answered_in_words(self.result)

    def trust(self) -> str:
        return super().trust() if self._has_classes else NO_CLASSES

    def limits(self) -> list[str]:
        untested = "Sources that share their errors agree too readily, and then the result is too sure."
        return [spoilt_rows(self.result), *(super().limits() if self._has_classes else [untested])]

    def sections(self) -> dict[str, Section]:
        own = {
            key: Section(title, partial(self.viewed, view))
            for key, (title, view) in _TITLES.items()
            if view.suits(self.result)
        }
        if not self._has_classes:
            own["outcomes"] = Section("The pooled result", lambda: self.viewed(OUTCOMES))
        usual = super().sections() if self._has_classes else {}
        # The table's features may have played no part.
        usual.pop("cohort", None)
        return own | usual | {"method": Section("Method and settings", self.method)}

    def method(self) -> list[Part]:
        return [*super().method(), Part(note=sentences(*remarks_of(self.result)))]


def classification_reporter(result: Classification, with_rows: bool) -> ClassificationReporter:
    return (PoolingReporter if is_pooled(result) else ClassificationReporter)(result, with_rows)
