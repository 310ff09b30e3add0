"""The ways in which a table can be grouped, as small pictures; and how one splits another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.clustering import best_fits
from credal_lab.analysis.groupings import Split, groupings_of, splits_among
from credal_lab.analysis.plane_choice import PLANE_CONTROLS, plane_of
from credal_lab.analysis.stability import own_stability
from credal_lab.analysis.view import Picture, View, always
from credal_lab.charts.figure import ROWS, Panels, Spec
from credal_lab.charts.style import IGNORANCE, PAPER, SEVERAL, colour, faded, plain
from credal_lab.wording.groupings import (
    doubtful_share,
    group_count,
    grouping_title,
    groupings_sentence,
    split_sentence,
    verdict,
)
from evcore.cluster._trimmed_kmeans import sample_positions
from evcore.cluster.groupings import FEWEST_ROWS

_IN_BETWEEN = faded(SEVERAL, 0.45)
_MAX_DOTS = 500
_SMALL_HEIGHT = 150
_SPLIT_HEIGHT = 110


def _add_dots(panels: Panels, grouping: Clustering, panel: int = 0) -> None:
    """Each on the plane that shows it best. An even sample keeps the groups' sizes true."""
    plane = plane_of(grouping.without(*PLANE_CONTROLS))
    shown = sample_positions(len(plane.xy), _MAX_DOTS)
    x, y = plane.spots[shown].T
    tints = [colour(k) if k >= 0 else _IN_BETWEEN for k in best_fits(grouping)[shown].tolist()]
    marker = {"color": tints, "size": 5}
    dots = {"type": "scatter", "mode": "markers", "hoverinfo": "skip", "meta": ROWS}
    panels.add(dots | {"x": x, "y": y, "marker": marker}, panel)
    for axis in "xy":
        panels.axis(axis, panel=panel, showticklabels=False, showgrid=False, mirror=True, fixedrange=True)


def small_picture(grouping: Clustering) -> Spec:
    panels = Panels(height=_SMALL_HEIGHT)
    _add_dots(panels, grouping)
    return panels.spec(margin=dict.fromkeys("lrtb", 2), dragmode=False)


class _Stretch(NamedTuple):
    rows: int
    name: str
    tint: str


def _stretches(split: Split) -> tuple[list[_Stretch], list[_Stretch]]:
    """The coarse groups, and beneath each the fine ones that its rows go to."""
    coarse = []
    fine = []
    for k, counts in enumerate(split.counts[:-1]):
        coarse.append(_Stretch(counts.sum(), f"group {k + 1}", colour(k)))
        children = np.flatnonzero(split.parents == k).tolist()
        first, *others = (_Stretch(counts[child], f"group {child + 1}", colour(child)) for child in children)
        elsewhere = _Stretch(counts[:-1].sum() - counts[children].sum(), "in another group", IGNORANCE)
        fine += [
            first,
            _Stretch(counts[-1], "in no single group", _IN_BETWEEN),
            *others,
            elsewhere,
        ]
    last = split.counts[-1]
    coarse.append(_Stretch(last.sum(), "in no single group", _IN_BETWEEN))
    fine += [_Stretch(count, f"group {k + 1}", colour(k)) for k, count in enumerate(last[:-1])]
    return coarse, [*fine, coarse[-1]._replace(rows=last[-1])]


def _add_split(panels: Panels, split: Split, groupings: Sequence[Clustering], panel: int) -> None:
    for level, stretches in enumerate(_stretches(split)):
        rows, names, tints = zip(*(each for each in stretches if each.rows), strict=True)
        bars = {
            "type": "bar",
            "orientation": "h",
            "x": np.array(rows),
            "y": np.full(len(rows), level),
            "marker": {"color": tints, "line": {"color": PAPER, "width": 1}},
            "text": [f"{count:,}" for count in rows],
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
            "hovertext": list(map(plain, names)),
            "hovertemplate": "%{hovertext}: %{x:,} rows<extra></extra>",
        }
        panels.add(bars, panel)
    coarse = group_count(groupings[split.coarse]).lower()
    ways = [f"Way {split.coarse + 1}: {coarse}", f"Way {split.fine + 1} splits them"]
    panels.categories("y", ways, panel).axis("y", panel=panel, showline=False, fixedrange=True)
    panels.axis("x", panel=panel, visible=False, fixedrange=True, range=[0, int(split.counts.sum())])


def split_picture(split: Split, groupings: Sequence[Clustering]) -> Spec:
    panels = Panels(height=_SPLIT_HEIGHT - 30)
    _add_split(panels, split, groupings, 0)
    return panels.spec(margin=dict.fromkeys("lrtb", 2), bargap=0.12, dragmode=False)


def _figure(groupings: Sequence[Clustering], splits: Sequence[Split]) -> Spec:
    """A row of small pictures, over the splits."""
    titles = [f"{number}. {group_count(each)}" for number, each in enumerate(groupings, 1)]
    height = 2 * _SMALL_HEIGHT + _SPLIT_HEIGHT * len(splits)
    panels = Panels([*titles, *[""] * len(splits)], len(titles), height=height)
    band = _SPLIT_HEIGHT / height
    for panel, grouping in enumerate(groupings):
        _add_dots(panels, grouping, panel)
        across = [panel / len(titles), (panel + 0.96) / len(titles)]
        panels.axis("x", panel=panel, domain=across).axis("y", panel=panel, domain=[band * len(splits), 1])
    for number, split in enumerate(splits):
        panel = len(titles) + number
        bottom = band * (len(splits) - number - 1)
        _add_split(panels, split, groupings, panel)
        panels.axis("x", panel=panel, domain=[0, 1]).axis(
            "y", panel=panel, domain=[bottom, bottom + 0.8 * band]
        )
    return panels.spec(margin={"l": 2, "r": 2, "t": 28, "b": 8}, bargap=0.12)


def _ways(result: Clustering) -> Picture:
    groupings = groupings_of(result)
    splits = splits_among(groupings)
    lines = [
        (grouping_title(each), own_stability(each), doubtful_share(each), verdict(each), each.method.label)
        for each in groupings
    ]
    columns = ["grouping", "stability", "share of doubtful rows", "against chance", "method"]
    table = pd.DataFrame(lines, pd.RangeIndex(1, len(lines) + 1, name="way"), columns)
    return Picture(
        _figure(groupings, splits),
        groupings_sentence(groupings),
        table=table,
        lines=list(map(split_sentence, splits)),
    )


WAYS_TO_GROUP = View(
    group="Clusters",
    label="Ways to group",
    guide="Several methods and numbers of clusters were tried, and the most credible comes first. "
    "Stability is 1 if trying again on part of the rows always gives the same groups. "
    "A doubtful row is not surely in one group.",
    draw=_ways,
    reveals_rows=always,
    suits=lambda result: result.method.needs_a_fit and len(result.data.X) >= FEWEST_ROWS,
)
