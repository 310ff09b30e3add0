"""What every report must answer, and the parts that its sections are made of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import pandas as pd

from credal_lab.analysis.analysis import Analysis
from credal_lab.analysis.privacy import FEWEST_DESCRIBED
from credal_lab.analysis.view import Picture
from credal_lab.charts.figure import COUNTS, REGION, Spec, portable, without_rows
from credal_lab.export.tables import settings_in_words
from credal_lab.inputs.columns import CATEGORIES, FILTERS
from credal_lab.phrases import cut_note, sentences
from credal_lab.settings.values import Given

MAX_CASES = 30
NO_ROWS = "Individual rows are not included in this report."
_MAX_LINES = 60
_MAX_COLUMNS = 6


@dataclass(frozen=True)
class Part:
    """A paragraph, over a figure or a table, with small print beneath. Any of them may be missing."""

    text: str = ""
    figure: Spec | None = None
    table: pd.DataFrame | None = None
    note: str = ""
    caption: str = ""
    warning: str = ""

    @property
    def words(self) -> str:
        return sentences(self.text, self.note, "" if self.table is None else self.table.to_csv())


class Section(NamedTuple):
    title: str
    parts: Callable[[], Sequence[Part]]


WITHHELD = Part(note="A picture is left out here, as it would show individual rows.")


def counted(n: int, thing: str = "row") -> str:
    return f"{n:,} {thing}{'' if n == 1 else 's'}"


def tabled(table: pd.DataFrame, text: str = "", note: str = "", most_lines: int = _MAX_LINES) -> Part:
    """As much of the table as a page can take."""
    cuts = cut_note(most_lines, len(table), "lines"), cut_note(_MAX_COLUMNS, table.shape[1], "columns")
    return Part(text, table=table.iloc[:most_lines, :_MAX_COLUMNS], note=sentences(note, *cuts))


@dataclass(frozen=True, eq=False)
class Reporter:
    """Without `with_rows`, no row's name, values or position appears, in the text or in a figure."""

    result: Analysis
    with_rows: bool

    @property
    def title(self) -> str:
        raise NotImplementedError

    @property
    def credit(self) -> str:
        return self.result.source.credit

    def analysed(self) -> str:
        raise NotImplementedError

    def finding(self) -> str:
        raise NotImplementedError

    def highlights(self) -> list[str]:
        """Details of the finding that belong on the first page."""
        return []

    def trust(self) -> str:
        raise NotImplementedError

    def limits(self) -> list[str]:
        """Blank ones are passed over."""
        raise NotImplementedError

    def sections(self) -> Mapping[str, Section]:
        """By the key under which an author leaves one out."""
        raise NotImplementedError

    def redrawn(self, given: Given) -> list[Part]:
        """The picture that the page showed with these settings."""
        raise NotImplementedError

    def pictured(self, picture: Picture, guide: str = "") -> Part:
        figure = {name: picture.figure[name] for name in ("data", "layout")}
        return Part(
            "\n".join([picture.sentence, *picture.lines]),
            portable(figure if self.with_rows else without_rows(figure)),
            note=sentences(guide, self._in_place_of_rows(figure), *picture.notes),
        )

    @staticmethod
    def _in_place_of_rows(figure: Spec) -> str:
        kinds = [trace.get("meta") for trace in figure["data"]]
        markers = f"a marker is the average of {FEWEST_DESCRIBED} or more nearby rows, and gives their number"
        return sentences(
            f"No single row is drawn: {markers}." if COUNTS in kinds else "",
            "Outlines run through such averages." if REGION in kinds else "",
        )

    def settings(self, result: Analysis) -> dict[str, str]:
        """Those that the numbers depend on, in words."""
        task = result.task
        controls = [
            *result.setup.columns.data_controls,
            *task.method_controls(result.setup),
            *task.result_controls,
        ]
        if not self.with_rows:  # These can quote a value that only one row has.
            controls = [each for each in controls if each not in (FILTERS, CATEGORIES)]
        return dict(settings_in_words(result, self.with_rows, controls))

    def warned_if_another_model(self, parts: list[Part], other: Analysis) -> list[Part]:
        """The parts of a picture, under a warning if it was drawn from another model than the report's."""
        ours = self.settings(self.result)
        changes = [
            f"{label}: {text}" for label, text in self.settings(other).items() if ours.get(label) != text
        ]
        if not changes and other.digest == self.result.digest:
            return parts
        listed = f" ({'; '.join(changes)})" if changes else ""
        warning = f"This picture comes from other settings than the rest of the report{listed}."
        return [replace(parts[0], warning=warning), *parts[1:]]

    def method(self) -> list[Part]:
        method = self.result.method
        settings = "; ".join(f"{label}: {text}" for label, text in self.settings(self.result).items())
        text = f"The method is “{method.label}”. {method.summary}"
        return [Part(text, note=f"Source: {method.source}"), Part(note=f"{settings}.")]
