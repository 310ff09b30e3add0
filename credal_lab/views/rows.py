"""Views of single rows: one case explained, and the table of all."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Analysis, Classification, Clustering
from credal_lab.analysis.case import CASE_CONTROLS, case_of
from credal_lab.analysis.classification import SECOND_LOOK, second_look_reasons
from credal_lab.analysis.decisions import acts_of
from credal_lab.analysis.plane_choice import PLANE_CONTROLS, plane_of
from credal_lab.analysis.row_table import row_table
from credal_lab.analysis.view import Picture, View, always
from credal_lab.phrases import cut_note
from credal_lab.settings.controls import Choice
from credal_lab.views.card import explain
from credal_lab.views.drawing import MAX_POINTS, clickable, data_dots
from credal_lab.wording.clusters import status_line
from credal_lab.wording.group_table import described_rows
from evcore._utils.types import Array

_MAX_LINES = 5000
_MAX_COLUMNS = 40
_HELD_OUT = "A row with a label is judged by a model that was fitted without it."
_STATUSES = {
    "unsure": "Doubtful rows",
    "between": "Between clusters",
    "outliers": "Outliers",
    "sure": "Sure",
    "all": "All rows",
}


def _case(result: Analysis) -> Picture:
    card = explain(result, case_of(result.setup))
    return Picture(card.figure, f"{card.case.title}. {card.sentence}", table=card.parts, card=card)


def _label_kinds(result: Classification) -> dict[str, str]:
    unlabelled = {} if result.data.labelled.all() else {"unlabelled": "Rows without a class"}
    return unlabelled | {
        "all": "All rows",
        "misjudged": "Misjudged rows",
        "doubtful": "Rows for a second look",
    }


LISTED_STATUS = Choice("list", "List", "Which rows the table holds.", default="unsure", options=_STATUSES)
LISTED_LABELS: Choice[Classification] = Choice(
    LISTED_STATUS.key,
    LISTED_STATUS.label,
    LISTED_STATUS.help,
    reads=Classification,
    default=lambda result: next(iter(_label_kinds(result))),
    options=_label_kinds,
)


def _row_table(result: Analysis, matches: Array, sentence: str) -> Picture:
    """The rows in a table beside the plot; selecting in either selects in both."""
    listed = np.flatnonzero(matches)[:_MAX_LINES]
    plane = plane_of(result)
    dots, thinned = data_dots(plane, result, MAX_POINTS)
    panels = plane.panels([""]).add(dots)
    panels.layout["height"] = 300
    if not len(listed):
        picture = clickable(result, plane, panels, sentence, thinned)
        return replace(picture, hint="No row is of the kind chosen under “List”.")

    table = row_table(result, listed, with_masses=False)
    columns = list(table)
    table = table[columns[:_MAX_COLUMNS]].set_axis(pd.Index(result.data.names[listed], name="row"))
    cuts = [cut_note(len(listed), matches.sum(), "lines"), cut_note(_MAX_COLUMNS, len(columns), "columns")]
    if any(cuts):
        cuts.append("Export has the whole table.")
    picture = clickable(result, plane, panels, sentence, result.task.rule_note(result), thinned, *cuts)
    return replace(
        picture, table=table, rows=listed, hint="Click a point or tick a line to find it in the other."
    )


def _classified_rows(result: Classification) -> Picture:
    kind = result[LISTED_LABELS]
    if kind == "misjudged":
        truth = result.data.codes
        matches = (truth >= 0) & acts_of(result, result.fit.of_rows()).wrong(truth)
        n_known = (truth >= 0).sum()
        sentence = f"{matches.sum():,} of the {n_known:,} rows with a known class were misjudged."
    elif kind == "doubtful":
        reasons = second_look_reasons(result.fit.of_rows())
        matches = reasons != ""
        sentence = f"{matches.sum():,} of the {len(matches):,} rows most deserve a second look. {SECOND_LOOK}"
    else:
        matches = ~result.data.labelled | (kind == "all")
        sentence = "The table gives the decision for each row, with belief and plausibility."
    picture = _row_table(result, matches, sentence)
    if kind == "doubtful" and picture.table is not None:
        picture.table.insert(1, "why", reasons[picture.rows])
    return replace(picture, notes=(_HELD_OUT if result.fit.holds_rows_out else "", *picture.notes))


def _clustered_rows(result: Clustering) -> Picture:
    sizes = result.statuses.sizes
    kinds = {
        "unsure": ~described_rows(result),
        "between": sizes > 1,
        "outliers": sizes == 0,
        "sure": result.statuses.is_sure,
        "all": sizes >= 0,
    }
    picture = _row_table(result, kinds[result[LISTED_STATUS]], status_line(result, result.statuses))
    if picture.table is not None and "conflict" in picture.table:
        picture.table.insert(2, "fits no cluster", picture.table.pop("conflict"))
    return picture


def _table_view(draw: Callable[[Any], Picture], listed: Choice[Any]) -> View:
    return View(
        group="Explain",
        label="Table of rows",
        guide="Each line gives one row's result.",
        draw=draw,
        reveals_rows=always,
        controls=(listed, *PLANE_CONTROLS),
    )


CLASSIFIED_ROWS = _table_view(_classified_rows, LISTED_LABELS)
CLUSTERED_ROWS = _table_view(_clustered_rows, LISTED_STATUS)
ONE_CASE = View(
    group="Explain",
    label="One case",
    guide="On the left, a solid bar is what the evidence supports, and its pale end is what it still allows. "
    "The rest shows where that comes from: as masses, with grey for “cannot tell”, or as weights laid end to "
    "end, where a weight of 1 multiplies the odds by 2.7.",
    draw=_case,
    reveals_rows=always,
    controls=CASE_CONTROLS,
)
