"""Traces for curves, bars and matrices."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from credal_lab.charts.figure import Panels, Spec
from credal_lab.charts.style import (
    CONFLICT,
    HOVER_X,
    HOVER_Y,
    IGNORANCE,
    INK,
    PAPER,
    colour,
    faded,
    marker,
    plain,
    set_colour,
    short,
)
from evcore._utils.types import Array
from evcore.belief.weights import Interval

_DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
_PATTERNS = ("/", "\\", "-", "|", "+")
_DENSITY_BINS = 70
_VISIBLE_MASS = 5e-4
_NO_HOVER: Spec = {"hoverinfo": "skip", "hovertemplate": None}
MAX_SHEPARD_DOTS = 2000


def curve(x: ArrayLike, y: ArrayLike, name: str = "", k: int = 0, tint: str = "", **more: Any) -> Spec:
    """Series k has its own colour, dash and marker."""
    xs = np.asarray(x, dtype=float)
    tint = tint or colour(k)
    return {
        "type": "scatter",
        "mode": "lines+markers" if len(xs) <= 40 else "lines",
        "x": xs,
        "y": np.asarray(y, dtype=float),
        "name": short(name, 44),
        "line": {"color": tint, "width": 2.2, "dash": _DASHES[k % len(_DASHES)]},
        "marker": {"color": tint, "symbol": marker(k), "size": 7},
        "hovertemplate": f"{plain(name)}<br>{HOVER_X}: {HOVER_Y}<extra></extra>",
    } | more


def bars(values: ArrayLike, tints: Any, name: str = "", digits: str = ".2f", **more: Any) -> Spec:
    """Horizontal bars at positions 0, 1, …, labelled with their values."""
    lengths = np.asarray(values, dtype=float)
    return {
        "type": "bar",
        "orientation": "h",
        "x": lengths,
        "y": np.arange(len(lengths)),
        "name": short(name),
        "marker": {"color": tints},
        "texttemplate": f"%{{x:{digits}}}",
        "textposition": "outside",
        "cliponaxis": False,
        "hovertemplate": f"{plain(name)} %{{x:{digits}}}<extra></extra>",
    } | more


def error_bars(values: ArrayLike, low: ArrayLike, high: ArrayLike) -> Spec:
    sizes = {"array": np.subtract(high, values), "arrayminus": np.subtract(values, low)}
    return {name: np.asarray(size) for name, size in sizes.items()} | {
        "color": INK,
        "thickness": 1,
        "width": 3,
    }


def stacked_masses(
    values: Array, focal: Array, set_names: Sequence[str], row_names: Sequence[str], across: bool = True
) -> list[Spec]:
    """One bar a mass function. Sets of several classes are hatched, Ω is grey and ∅ is crossed."""
    position, length = ("y", "x") if across else ("x", "y")
    sizes = np.where(focal.any(axis=1), focal.sum(axis=1), np.inf)
    traces = []
    for j in np.argsort(sizes, kind="stable"):
        if values[:, j].max() < _VISIBLE_MASS:
            continue
        trace: Spec = {
            "type": "bar",
            "orientation": "h" if across else "v",
            position: np.arange(len(values)),
            length: values[:, j],
            "name": short(set_names[j]),
            "marker": _set_fill(focal[j], j),
            "hovertext": [plain(name) for name in row_names],
            "hovertemplate": f"%{{hovertext}}<br>{plain(set_names[j])}: %{{{length}:.3f}}<extra></extra>",
        }
        if across:
            trace["text"] = [f"{mass:.2f}" if mass >= 0.12 else "" for mass in values[:, j]]
            trace |= {"textposition": "inside", "insidetextanchor": "middle", "textangle": 0}
        if focal[j].all():
            trace["textfont"] = {"color": INK}  # Plotly's own choice ignores that this bar is see-through.
        traces.append(trace)
    return traces


def _set_fill(members: Array, number: int) -> Spec:
    size = int(members.sum())
    if size == 1:
        return {"color": set_colour(members)}
    if members.all():
        return {"color": faded(IGNORANCE, 0.45)}
    shape = _PATTERNS[number % len(_PATTERNS)] if size else "x"
    pattern = {"shape": shape, "fillmode": "overlay", "fgcolor": PAPER, "fgopacity": 0.25}
    return {"color": set_colour(members), "pattern": pattern}


def add_intervals(
    panels: Panels,
    panel: int,
    classes: list[int],
    names: Sequence[str],
    interval: Interval,
    conflict_name: str,
) -> None:
    """For one case: belief as a solid bar, pale on to plausibility; below them, ignorance and conflict."""
    doubts = [interval.ignorance[0], interval.conflict[0]]
    belief = interval.belief[0, classes]
    plausibility = interval.plausibility[0, classes]
    labels = [f"{least:.2f} to {most:.2f}" for least, most in zip(belief, plausibility, strict=True)]
    labels += [f"{doubt:.2f}" for doubt in doubts]
    tints = [*map(colour, classes), IGNORANCE, CONFLICT]
    pale = [faded(tint, 0.3) for tint in tints]
    panels.add(bars([*belief, *doubts], tints, texttemplate="", textposition="none", **_NO_HOVER), panel)
    panels.add(
        bars([*(plausibility - belief), 0, 0], pale, texttemplate="%{text}", text=labels, **_NO_HOVER), panel
    )
    panels.categories("y", [*(names[k] for k in classes), "ignorance", conflict_name], panel)
    panels.axis("x", "", panel, range=[0, 1.4], tickvals=[0, 0.25, 0.5, 0.75, 1])


def matrix(values: Array, tint: str, name: str, top: float, **more: Any) -> Spec:
    return {
        "type": "heatmap",
        "z": values.astype(np.float32),
        "zmin": 0,
        "zmax": top,
        "colorscale": [[0, faded(tint, 0.03)], [1, faded(tint, 0.9)]],
        "colorbar": {"thickness": 12, "outlinewidth": 0, "title": {"text": name}},
        "hovertemplate": f"{name}: %{{z:.3g}}<extra></extra>",
    } | more


def written_matrix(values: Array, top: float, **more: Any) -> Spec:
    """Cells that are light enough to write in."""
    cells = {"showscale": False, "xgap": 2, "ygap": 2, "textfont": {"color": INK}}
    return matrix(values, colour(4), "value", top, **cells, **more)


def add_counts(
    panels: Panels, counts: Array, rows: Sequence[str], columns: Sequence[str], panel: int = 0
) -> None:
    """A cross-table."""
    text = {
        "texttemplate": "%{z:,d}" if counts.size <= 400 else "",
        "hovertemplate": "%{z:,d} rows<extra></extra>",
    }
    panels.add(written_matrix(counts, max(1, 1.3 * counts.max()), **text), panel)
    panels.categories("y", rows, panel).categories("x", columns, panel)


def add_shepard(panels: Panels, wanted: Array, conflict: Array, as_dots: bool = True) -> None:
    """Each pair's conflict against its transformed dissimilarity; a density when the pairs are many."""
    draw = _pair_dots if as_dots and len(wanted) <= MAX_SHEPARD_DOTS else _pair_density
    panels.add(draw(wanted, conflict))
    panels.add(curve([0, 1], [0, 1], k=2, tint=INK, mode="lines", **_NO_HOVER))
    panels.axis("x", "dissimilarity, as wanted conflict φ(d)", 0, range=[-0.02, 1.02])
    panels.axis("y", "conflict between the two rows", 0, range=[-0.02, 1.02])


def _pair_dots(wanted: Array, conflict: Array) -> Spec:
    return {
        "type": "scatter",
        "mode": "markers",
        "x": wanted,
        "y": conflict,
        "marker": {"color": faded(colour(0), 0.6), "size": 7 if len(wanted) < 200 else 4},
        "hovertemplate": "wanted %{x:.3f}, conflict %{y:.3f}<extra></extra>",
    }


def _pair_density(wanted: Array, conflict: Array) -> Spec:
    counts = np.histogram2d(conflict, wanted, _DENSITY_BINS, [[0, 1], [0, 1]])[0]
    shade = np.log1p(counts)
    cell = 1 / _DENSITY_BINS
    place = {"x0": cell / 2, "dx": cell, "y0": cell / 2, "dy": cell}
    hover = {"customdata": counts, "hovertemplate": "%{customdata:,d} pairs<extra></extra>"}
    return matrix(shade, colour(0), "pairs", shade.max(), showscale=False, **place, **hover)


def set_bars(masses: Array, focal: Array) -> Spec:
    return bars(masses, [set_colour(members) for members in focal], digits=".3f")
