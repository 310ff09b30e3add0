"""Rows as markers, by class or by status. A crowd hides neither its size nor its rarer kinds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from credal_lab.analysis.plane import Plane
from credal_lab.analysis.privacy import FEWEST_DESCRIBED, microaggregate
from credal_lab.analysis.verdicts import Verdicts
from credal_lab.charts import maps
from credal_lab.charts.figure import Spec
from credal_lab.charts.labels import Room
from credal_lab.charts.style import LEANING_OPACITY, SEVERAL, colour, marker, short
from evcore._utils.cache import remembered
from evcore._utils.types import Array

_LEANING_STYLE = {"opacity": LEANING_OPACITY}
_BETWEEN_STYLE = {"color": SEVERAL, "symbol": "diamond-open", "line": {"width": 1.2}}
# Among more spots than this, only a pile of so many rows has its number written.
_FEW_SPOTS = 40
_LARGE_PILE = 10
# A marker's width goes as this power of its rows, or a lower one if the largest would grow too much.
_PILE_POWER = 0.4
_MOST_GROWTH = 4.5
_LEAST_GROWTH = 0.8
_SHARE_POWER = 0.6


@dataclass(frozen=True)
class _Series:
    """One entry of the legend.

    classes: of each row, if they differ in look. is_scattered: no average would show where the rows lie.
    """

    rows: Array
    label: str
    style: Spec
    classes: Array | None = None
    is_scattered: bool = False


def _counts(plane: Plane, series: _Series, total: int) -> list[Spec]:
    largest = max(total // 8, 2 * FEWEST_DESCRIBED)
    spots = plane.spots[series.rows]
    if series.classes is not None:
        return [
            maps.circles(
                *microaggregate(spots[series.classes == k]),
                series.label,
                series.style | maps.class_style(k),
                largest,
            )
            | {"showlegend": False}
            for k in np.unique(series.classes)
        ]
    centres, counts = microaggregate(spots[:0] if series.is_scattered else spots)
    legend = f"{short(series.label)} ({len(spots):,}{'' if len(counts) else ', not drawn'})"
    return [maps.circles(centres, counts, legend, series.style, largest)]


def _growth(plane: Plane, piles: Array, depths: Array) -> Array:
    """A kind's marker takes its share of the pile's, so that those under it show around it."""
    sizes = np.bincount(plane.piles)
    whole = sizes[piles] ** min(_PILE_POWER, np.log(_MOST_GROWTH) / np.log(max(2, sizes.max())))
    return np.maximum(whole * (depths / sizes[piles]) ** _SHARE_POWER, _LEAST_GROWTH)


def _markers(plane: Plane, series: _Series, depths: Array, total: int) -> list[Spec]:
    """One for each pile. depths: by pile, the rows of this series and of those drawn over it."""
    piles, first, counts = np.unique(plane.piles[series.rows], return_index=True, return_counts=True)
    is_far = plane.is_far[series.rows[first]]
    growth = _growth(plane, piles, depths[piles])
    traces = []
    for chosen in filter(np.any, (~is_far, is_far)):
        rows = series.rows[first[chosen]]
        style = series.style
        if series.classes is not None:
            classes = series.classes[first[chosen]]
            style = style | {"color": list(map(colour, classes)), "symbol": list(map(marker, classes))}
        names = [
            f"{name} and {count - 1:,} more" if count > 1 else name
            for name, count in zip(plane.data.names[rows], counts[chosen].tolist(), strict=True)
        ]
        dots = maps.dots(plane.spots[rows], names, rows, series.label, style, total, growth[chosen])
        traces.append(maps.at_the_edge(dots) if chosen is is_far else dots)
    return traces


def pile_labels(plane: Plane, series: Sequence[tuple[Array, str]], total: int) -> list[Spec]:
    """The numbers of rows in the largest piles. series: the rows and the colour of each kind."""
    sizes = np.bincount(plane.piles)
    fewest = 2 if len(sizes) <= _FEW_SPOTS else _LARGE_PILE
    if sizes.max() < fewest or len(plane.xy) <= maps.MAX_NAMED:
        return []
    counts = np.array([np.bincount(plane.piles[rows], minlength=len(sizes)) for rows, _ in series])
    sizes = counts.sum(axis=0)
    largest = np.argsort(-sizes, kind="stable")[:_FEW_SPOTS]
    spots = np.empty((len(sizes), 2))
    spots[plane.piles] = plane.spots
    room = Room(plane.extent)
    texts = {}
    for pile in largest[sizes[largest] >= fewest]:
        parts = [(count, tint) for count, (_, tint) in zip(counts[:, pile], series, strict=True) if count]
        text, letters = maps.tally(parts)
        x, y = spots[pile]
        if room.is_free(x, y, letters):
            room.take(x, y, letters)
            texts[pile] = text
    chosen = np.array(list(texts), dtype=int)
    growth = _growth(plane, chosen, sizes[chosen])
    return [maps.tallies(spots[chosen], list(texts.values()), growth, total)] if texts else []


def _drawn(plane: Plane, every: list[_Series], shown: Array) -> list[Spec]:
    """The rarer is drawn over the commoner, whose marker is the larger where they share a spot."""
    if not plane.shows_rows:
        return [trace for series in every for trace in _counts(plane, series, len(shown))]
    total = int(np.count_nonzero(np.bincount(plane.piles[shown])))
    depths = np.zeros(plane.piles.max() + 1, dtype=int)
    traces: list[Spec] = []
    for rank, series in sorted(enumerate(every), key=lambda each: (len(each[1].rows), -each[0])):
        depths += np.bincount(plane.piles[series.rows], minlength=len(depths))
        traces[:0] = [trace | {"legendrank": rank + 1} for trace in _markers(plane, series, depths, total)]
    if len(plane.xy) <= maps.MAX_NAMED:
        traces = list(map(maps.named, traces))
    return traces + pile_labels(plane, [(each.rows, each.style.get("color", "")) for each in every], total)


@remembered
def class_dots(plane: Plane, codes: Array, titles: tuple[str, ...], shown: Array) -> list[Spec]:
    """Rows by class; those without one are hollow."""
    codes = codes[shown]
    classes = np.unique(codes[codes >= 0])
    if len(classes) > maps.MAX_LEGEND:
        every = [_Series(shown[codes >= 0], "coloured by class", {}, codes[codes >= 0])]
    else:
        every = [_Series(shown[codes == k], titles[k], maps.class_style(k)) for k in classes]
    if (codes < 0).any():
        every.append(_Series(shown[codes < 0], "no class", maps.class_style(-1)))
    return _drawn(plane, every, shown)


def status_dots(plane: Plane, verdicts: Verdicts, shown: Array) -> list[Spec]:
    """Rows by their set of clusters. When the sets are many, they are grouped by kind."""
    codes = verdicts.codes[shown]
    sizes = verdicts.members.sum(axis=1)
    leaning = (sizes == 1) & ~verdicts.sure_outcomes
    groups_sure = verdicts.members[sizes == 1].any(axis=0).sum() > maps.MAX_LEGEND
    groups_leaning = groups_sure or (sizes == 1).sum() > maps.MAX_LEGEND - 5
    groups_between = (sizes > 1).sum() > maps.MAX_LEGEND - 5
    grouped = np.select(
        [leaning, sizes == 1, sizes > 1], [groups_leaning, groups_sure, groups_between], False
    )
    clusters = verdicts.members.argmax(axis=1)[codes]
    every = []
    if groups_sure:
        sure = verdicts.sure_outcomes[codes]
        every.append(_Series(shown[sure], "in one cluster", {}, clusters[sure]))
    for code in np.unique(codes[~grouped[codes]]):
        style = maps.set_style(verdicts.members[code], verdicts.tints[code])
        style |= _LEANING_STYLE if leaning[code] else {}
        every.append(_Series(shown[codes == code], verdicts.names[code], style, is_scattered=not sizes[code]))
    if groups_leaning and leaning.any():
        leans = leaning[codes]
        every.append(_Series(shown[leans], "leans to one cluster", _LEANING_STYLE, clusters[leans]))
    if groups_between:
        every.append(_Series(shown[sizes[codes] > 1], "between clusters", _BETWEEN_STYLE))
    return _drawn(plane, every, shown)
