"""The partition with the expert's pairs, what their last answer changed, and what to ask next."""

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.answers import (
    ANSWERS,
    KINDS,
    MAX_TOGETHER,
    Answer,
    answered,
    answers_of,
    pairs_of,
    usable_positions,
    uses_classes,
)
from credal_lab.analysis.features import by_feature
from credal_lab.analysis.plane_choice import PLANE_CONTROLS, plane_of
from credal_lab.analysis.questions import next_question
from credal_lab.analysis.selection import row_numbers
from credal_lab.analysis.view import Picture, View, always
from credal_lab.charts import maps
from credal_lab.phrases import cell, joined, sentences
from credal_lab.settings.controls import Flag
from credal_lab.views.drawing import MAX_POINTS, data_dots
from credal_lab.wording.clusters import status_line
from evcore._utils.cache import remembered
from evcore._utils.numerals import percent
from evcore._utils.types import Array
from evcore.cluster.constraints import Pairs

_NOTABLE_RISE = 0.05
_MAX_NAMED = 3


PICKED = row_numbers("picked", "Chosen rows", "The rows to put together or apart.", MAX_TOGETHER)
ASKING = Flag(
    "ask", "Ask me", "Proposes the pair whose answer would settle most doubt.", default=False, place="nowhere"
)


def question(result: Clustering) -> Array | None:
    """The positions of the two rows to ask about."""
    found = _question(result, answered(result.setup, "skip"))
    return None if found is None else np.array(found)


@remembered
def _question(result: Clustering, declined: Array) -> tuple[int, int] | None:
    learns_a_metric = result.method.feature_shares(result.model) is not None and len(result.titles) > 1
    return next_question(
        result.model.masses_,
        pairs_of(result.setup),
        declined,
        result.data.filled if learns_a_metric else None,
    )


def side_by_side(result: Clustering, positions: Array) -> pd.DataFrame:
    """Two rows in the user's units."""
    data = result.data
    columns = [f"A: {data.names[positions[0]]}", f"B: {data.names[positions[1]]}"]
    if data.is_matrix:
        return pd.DataFrame([[cell(data.filled[tuple(positions)])] * 2], ["dissimilarity"], columns)
    return data.frame.iloc[positions].map(cell, na_action="ignore").T.set_axis(columns, axis=1)


def answer_outcome(result: Clustering, answer: Answer) -> str:
    """Blank if the fit honours it."""
    rows = answer.pairs(result.data)
    if answer.kind == "skip":
        return ""
    if not len(rows):
        return "not used"
    broken = Pairs(rows, np.full(len(rows), answer.kind == "same")).broken_by(result.model.labels_)
    if not broken.any():
        return ""
    return "not honoured" if broken.all() else f"not honoured for {broken.sum()} of its {len(rows)} pairs"


def _risen(result: Clustering, before: Clustering) -> str:
    now = result.method.feature_shares(result.model)
    then = before.method.feature_shares(before.model)
    if now is None or then is None:
        return ""
    shares = pd.DataFrame(
        {"then": by_feature(result.data.encoder, then), "now": by_feature(result.data.encoder, now)}
    )
    rises = (shares["now"] - shares["then"]).nlargest(_MAX_NAMED)
    risen = shares.loc[rises.index[rises > _NOTABLE_RISE]]
    if risen.empty:
        return "No feature counts much more than it did."
    named = [f"{name} (from {percent(old)} to {percent(new)})" for name, old, new in risen.itertuples()]
    return f"{'This feature now counts' if len(named) == 1 else 'These now count'} more: {joined(named)}."


def _change(result: Clustering) -> str:
    said = [answer.text for answer in answers_of(result.setup) if answer.kind != "skip"]
    if said:
        was_skipped = answers_of(result.setup)[-1].kind == "skip"
        cause = "The last answer that you knew" if was_skipped else "Your last answer"
        before = result.changed(pairs=said[:-1])
    elif uses_classes(result.setup):
        cause, before = "The known classes", result.changed(from_classes=False)
    else:
        return ""
    before = before.refitted()
    n_moved = (result.model.labels_ != before.model.labels_).sum()
    moved = f"{cause} moved {n_moved:,} {'row' if n_moved == 1 else 'rows'} to another cluster."
    return sentences(moved, _risen(result, before))


def _steer(result: Clustering) -> Picture:
    plane = plane_of(result)
    dots, thinned = data_dots(plane, result, MAX_POINTS)
    panels = plane.panels([""]).add(dots)
    marked = question(result) if result[ASKING] else usable_positions(result.data, result[PICKED])
    if marked is not None and len(marked):
        panels.add(maps.rings(plane.spots[marked], "asked about" if result[ASKING] else "chosen"))
    lines = [
        (each.names(result.data), KINDS[each.kind], answer_outcome(result, each))
        for each in answers_of(result.setup)
    ]
    table = pd.DataFrame(lines, columns=["rows", "answer", "remark"]).set_index("rows") if lines else None
    pairs = pairs_of(result.setup)
    n_kept = (~pairs.broken_by(result.model.labels_)).sum()
    kept = f"The fit honours {n_kept:,} of the {len(pairs.rows):,} pairs." if len(pairs.rows) > 1 else ""
    sentence = sentences(_change(result), kept) or status_line(result, result.statuses)
    panels.layout["legend"] |= {"orientation": "h", "y": 1, "yanchor": "bottom", "x": 0, "xanchor": "left"}
    return Picture(panels.spec(), sentence, (plane.statement, thinned), table)


STEER = View(
    group="Steer",
    label="Pairs",
    guide="Solid lines join rows that were put together, and dotted ones rows that were put apart. "
    "A red line is a pair that the fit could not honour.",
    draw=_steer,
    reveals_rows=always,
    controls=(ANSWERS, PICKED, ASKING, *PLANE_CONTROLS),
)
