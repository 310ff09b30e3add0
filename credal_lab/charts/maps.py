"""Traces for the plane: maps of values and of regions, points, hulls and images."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.ndimage import distance_transform_edt, uniform_filter
from scipy.spatial import ConvexHull, QhullError

from credal_lab.charts.figure import COUNTS, REGION, ROWS, Panels, Spec
from credal_lab.charts.labels import LETTER, LINE, Room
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
    set_number,
    short,
)
from evcore._utils.types import Array

MAX_LEGEND = 16
MAX_NAMED = 30
_MAX_VECTOR_POINTS = 3000
# Up to so many markers, of this size.
_DOT_SIZES = ((MAX_NAMED, 11), (500, 7), (_MAX_VECTOR_POINTS, 5), (np.inf, 3))
# So that no shape takes more ink than a circle, and makes its class look commoner.
_WIDTHS = {"square": 0.89, "triangle": 1.3, "x": 1.3}
_MAX_TALLIED = 3
_NAMING_SIDE = 60
_LONGEST_NAME = 34
# The opacity of a value of 1: a class's markers must still show on its own colour.
_FULL = 0.7
_SMALLEST_CIRCLE = 12
_CIRCLE_GROWTH = 14
_SET_MARKERS = (
    "diamond-open",
    "square-open",
    "triangle-up-open",
    "hexagram-open",
    "triangle-down-open",
    "pentagon-open",
)


def _grid(xs: Array, ys: Array, values: Array) -> Spec:
    steps = {"x0": xs[0], "dx": xs[1] - xs[0], "y0": ys[0], "dy": ys[1] - ys[0]}
    # "fast" paints one pixel a cell and lets the browser stretch it.
    return {
        "type": "heatmap",
        "z": values.reshape(len(ys), len(xs)).astype(np.float32),
        "zsmooth": "fast",
        **steps,
    }


def shading(xs: Array, ys: Array, values: Array, tint: str, name: str) -> Spec:
    """Values from 0, clear, to 1, in full colour."""
    return _grid(xs, ys, values) | {
        "meta": "shading",
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, faded(tint, 0)], [1, faded(tint, _FULL)]],
        "showscale": False,
        "hovertemplate": f"{plain(name)}: %{{z:.3f}}<br>at ({HOVER_X}, {HOVER_Y})<extra></extra>",
    }


def shading_key(tint: str = IGNORANCE) -> Spec:
    """The one colour bar of a figure whose maps all run from 0 to 1."""
    bar = {
        "len": 0.36,
        "y": 0,
        "yanchor": "bottom",
        "thickness": 12,
        "outlinewidth": 0,
        "tickvals": [0, 0.5, 1],
    }
    bar |= {"ticktext": ["0 no colour", "0.5", "1 full colour"]}
    scale = {"color": [0], "cmin": 0, "cmax": 1, "colorscale": [[0, faded(tint, 0)], [1, faded(tint, _FULL)]]}
    key = scale | {"showscale": True, "colorbar": bar}
    return {
        "type": "scatter",
        "x": [None],
        "y": [None],
        "mode": "markers",
        "marker": key,
        "hoverinfo": "skip",
    }


def tinted_classes(xs: Array, ys: Array, classes: Array, strengths: Array, n_classes: int) -> Spec:
    """From the grey of ignorance, at a strength of 0, to each cell's class's colour. Class −1 is clear."""
    bands = [(faded(IGNORANCE, 0.22), faded(colour(k), _FULL * 0.75)) for k in range(n_classes)]
    bands.insert(0, (faded(IGNORANCE, 0),) * 2)
    scale = [[(k + edge) / len(bands), band[edge]] for k, band in enumerate(bands) for edge in (0, 1)]
    colours = {"zmin": -1, "zmax": n_classes, "colorscale": scale, "showscale": False, "hoverinfo": "none"}
    return _grid(xs, ys, classes + np.clip(strengths, 0.002, 0.998)) | colours


def marks(x: Array, y: Array, label: str) -> Spec:
    style = {"symbol": "x-thin", "size": 5, "line": {"color": CONFLICT, "width": 1.2}}
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "name": label,
        "marker": style,
        "hoverinfo": "skip",
    }


def legend_entry(label: str, k: int) -> Spec:
    return marks(np.empty(0), np.empty(0), short(label)) | {
        "x": [None],
        "y": [None],
        "marker": class_style(k),
    }


def add_regions(
    panels: Panels,
    xs: Array,
    ys: Array,
    codes: Array,
    names: Sequence[str],
    tints: Sequence[str],
    panel: int = 0,
    hover: bool = True,
) -> None:
    """Flat regions, each large one named in place so that colour is not the only cue."""
    scale = [[(k + edge) / len(names), faded(tint, 0.36)] for k, tint in enumerate(tints) for edge in (0, 1)]
    grid = codes.reshape(len(ys), len(xs))
    text = {
        "text": np.array([plain(name) for name in names])[grid].tolist(),
        "hovertemplate": "%{text}<extra></extra>",
    }
    colours = {"zmin": -0.5, "zmax": len(names) - 0.5, "colorscale": scale, "showscale": False}
    panels.add(_grid(xs, ys, codes) | colours | (text if hover else {"hoverinfo": "none"}), panel)
    name_regions(panels, xs, ys, codes, names, panel)


def name_regions(
    panels: Panels, xs: Array, ys: Array, codes: Array, names: Sequence[str], panel: int = 0
) -> None:
    """The larger first, each deep inside itself, off the other names, and off the rows drawn so far."""
    room = Room(np.array([xs[[0, -1]], ys[[0, -1]]]))
    # A name needs no fine grid, though a thin region can lose a column on the coarse one.
    step = 2 if len(xs) > _NAMING_SIDE else 1
    least_depth = len(xs) / 50 - (step - 1) / 2
    grid = codes.reshape(len(ys), len(xs))[::step, ::step]
    xs, ys = xs[::step], ys[::step]
    drawn = [(trace["y"], trace["x"]) for trace in panels.data if "customdata" in trace]
    up, across = np.hstack([np.empty((2, 0)), *drawn])
    rows = np.histogram2d(up, across, grid.shape, [ys[[0, -1]], xs[[0, -1]]])[0]
    for code in np.argsort(-np.bincount(codes[codes >= 0], minlength=len(names)))[:MAX_LEGEND]:
        letters = min(len(names[code]), _LONGEST_NAME)
        depth = distance_transform_edt(np.pad(grid == code, 1), sampling=(step, 0.4 * step))[1:-1, 1:-1]
        depth *= room.is_free(xs, ys[:, None], letters)
        if depth.max() >= least_depth:
            box = np.ceil([LINE * len(ys), LETTER * letters * len(xs)]).astype(int)
            covered = uniform_filter(rows, box, mode="constant") * box.prod()
            merit = np.where(depth >= least_depth, depth / (1 + covered), 0)
            row, column = np.unravel_index(merit.argmax(), merit.shape)
            x, y = float(xs[column]), float(ys[row])
            room.take(x, y, letters)
            name = short(names[code], _LONGEST_NAME)
            panels.note(name, x, y, panel, bgcolor=PAPER, opacity=0.85, borderpad=2)


def _dot_size(total: int) -> int:
    return next(size for most, size in _DOT_SIZES if total <= most)


def dots(
    xy: Array,
    names: Sequence[str],
    positions: Array,
    label: str,
    style: Spec,
    total: int,
    growth: Array | float = 1,
) -> Spec:
    """Rows as markers. `positions` identifies them to a click; `total` is how many the panel holds.

    growth: how many times as wide as a single row's each marker is.
    """
    sizes = _dot_size(total) * (growth if np.any(growth != 1) else 1.0)
    sizes = sizes * _WIDTHS.get(str(style.get("symbol")).partition("-")[0], 1)
    line = {"color": PAPER, "width": 0.7 if total <= _MAX_VECTOR_POINTS else 0}
    if total > _MAX_VECTOR_POINTS and style.get("line", {}).get("width"):
        style = style | {"line": style["line"] | {"width": 0.8}}
    return {
        "type": "scatter" if total <= _MAX_VECTOR_POINTS else "scattergl",
        "mode": "markers",
        "x": xy[:, 0],
        "y": xy[:, 1],
        "text": [plain(name) for name in names],
        "customdata": positions,
        "name": short(label),
        "meta": ROWS,
        "marker": {"size": sizes, "line": line, "opacity": 1} | style,
        "hovertemplate": f"Row %{{text}}: {plain(label)}<br>({HOVER_X}, {HOVER_Y})<extra></extra>",
    }


def named(dots: Spec) -> Spec:
    return dots | {"mode": "markers+text", "textposition": "top center", "cliponaxis": False}


def at_the_edge(dots: Spec) -> Spec:
    """Their spots are not their values."""
    return dots | {
        "hovertemplate": dots["hovertemplate"].replace(f"({HOVER_X}, {HOVER_Y})", "beyond the axes")
    }


def tally(parts: Sequence[tuple[int, str]]) -> tuple[str, int]:
    """A pile's rows, by colour if the colours are a few; and how many letters that takes."""
    if not 1 < len(parts) <= _MAX_TALLIED or not all(tint for _, tint in parts):
        text = f"{sum(count for count, _ in parts):,}"
        return text, len(text)
    text = " ".join(f'<span style="color:{tint}">●</span>{count:,}' for count, tint in parts)
    return text, sum(len(f"● {count:,}") for count, _ in parts)


def tallies(xy: Array, texts: list[str], growth: Array, total: int) -> Spec:
    """Each stands above an unseen marker as large as its pile's."""
    unseen = {"size": _dot_size(total) * growth, "opacity": 0}
    words = {
        "text": texts,
        "textfont": {"size": 12, "color": INK, "shadow": "auto"},
        "hoverinfo": "skip",
        "meta": ROWS,
    }
    return named({"type": "scatter", "x": xy[:, 0], "y": xy[:, 1], "marker": unseen, **words})


def circles(xy: Array, counts: Array, label: str, style: Spec, largest: int) -> Spec:
    """Each marker stands for several rows, and gives their number."""
    sizes = _SMALLEST_CIRCLE + _CIRCLE_GROWTH * np.sqrt(counts / largest)
    is_hollow = style.get("symbol", "").endswith("-open")
    look: Spec = {"color": faded(style["color"], 0.15 if is_hollow else 0.5 * style.get("opacity", 1))}
    look |= {"line": {"color": style["color"], "width": 1.5}, "size": sizes.tolist() or _SMALLEST_CIRCLE}
    # A trace without a point would lose its entry in the legend.
    x, y = xy.T.tolist() if len(xy) else ([None], [None])
    return {
        "type": "scatter",
        "mode": "markers+text",
        "x": x,
        "y": y,
        "text": [f"{count:,}" for count in counts],
        "textfont": {"size": 10, "color": INK},
        "name": label,
        "showlegend": True,
        "meta": COUNTS,
        "marker": look
        | {"symbol": style.get("symbol", "circle").removesuffix("-open").replace("x-thin", "x")},
        "hovertemplate": "%{text} rows around here<extra></extra>",
    }


def class_style(k: int) -> Spec:
    if k < 0:
        return {"color": INK, "symbol": "circle-open", "line": {"width": 1.2}}
    return {"color": colour(k), "symbol": marker(k)}


def set_style(members: Array, tint: str) -> Spec:
    """Filled for one cluster, hollow for several, a cross for an outlier."""
    chosen = np.flatnonzero(members)
    if len(chosen) == 1:
        return class_style(chosen[0])
    if len(chosen) == 0:
        return {"symbol": "x-thin", "color": tint, "line": {"color": tint, "width": 2.2}}
    symbol = "circle-open" if members.all() else _SET_MARKERS[set_number(members) % len(_SET_MARKERS)]
    return {"color": tint, "symbol": symbol, "line": {"width": 1.6}}


def landmarks(xy: Array, label: str, names: Sequence[str] = (), tints: Any = INK) -> Spec:
    """Prototypes. They count as rows, since one can sit exactly on a lone row."""
    style = {"symbol": "star", "size": 15, "color": tints, "line": {"color": INK, "width": 1.3}}
    hover = {
        "text": [plain(name) for name in names],
        "hovertemplate": f"%{{text}}<br>({HOVER_X}, {HOVER_Y})<extra></extra>",
    }
    return {
        "type": "scatter",
        "mode": "markers",
        "x": xy[:, 0],
        "y": xy[:, 1],
        "name": label,
        "marker": style,
        "meta": ROWS,
        **hover,
    }


def rings(xy: Array, label: str, size: int = 17) -> Spec:
    style = {"symbol": "circle-open", "size": size, "color": INK, "line": {"width": size / 8}}
    shown = {"name": label, "marker": style, "hoverinfo": "skip", "meta": ROWS}
    return {"type": "scatter", "mode": "markers", "x": xy[:, 0], "y": xy[:, 1], **shown}


def trail(xy: Array) -> Spec:
    line = {"line": {"color": INK, "width": 1.5}, "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "lines", "x": xy[:, 0], "y": xy[:, 1], **line}


def ties(ends: Array, label: str, tint: str, is_dotted: bool) -> Spec:
    """ends: (m, 2, 2), the two spots of each line."""
    x, y = ([value for pair in ends[..., axis].tolist() for value in (*pair, None)] for axis in (0, 1))
    line = {"color": tint, "width": 1.4, "dash": "dot" if is_dotted else "solid"}
    return trail(ends[0]) | {"x": x, "y": y, "line": line, "name": label, "showlegend": True, "meta": ROWS}


def hull(xy: Array, k: int, filled: bool, of_rows: bool = True) -> list[Spec]:
    """The convex hull of a cluster's points: solid and filled, or dashed."""
    if len(xy) == 0:
        return []
    unit = (xy - xy.mean(axis=0)) / np.where(np.ptp(xy, axis=0) > 0, np.ptp(xy, axis=0), 1)
    try:
        corners = ConvexHull(unit).vertices
    except QhullError:  # Fewer than three points, or all on a line.
        corners = np.lexsort(unit.T)[[0, -1]]
    outline = _outline(xy[[*corners, corners[0]]], k, filled)
    return outline if of_rows else [trace | {"meta": REGION} for trace in outline]


def ellipse(centre: Array, covariance: Array, share: float, k: int, filled: bool) -> list[Spec]:
    """The outline that holds `share` of a Gaussian."""
    variances, axes = np.linalg.eigh(covariance)
    radii = np.sqrt(-2 * np.log1p(-share) * np.maximum(variances, 0))
    angles = np.linspace(0, 2 * np.pi, 73)
    return _outline(centre + np.column_stack([np.cos(angles), np.sin(angles)]) * radii @ axes.T, k, filled)


def _outline(ring: Array, k: int, filled: bool) -> list[Spec]:
    x, y = ring.T
    line = {"color": colour(k), "width": 2, "dash": "solid" if filled else "dash"}
    fill = {"fill": "toself", "fillcolor": faded(colour(k), 0.16 if filled else 0.06)}
    return [
        {
            "type": "scatter",
            "mode": "lines",
            "x": x,
            "y": y,
            "line": line,
            "hoverinfo": "skip",
            "meta": ROWS,
            **fill,
        }
    ]


def signed(
    xs: Array,
    ys: Array,
    values: Array,
    extreme: float,
    name: str,
    tints: tuple[str, str] = (CONFLICT, colour(0)),
    key: bool = False,
) -> Spec:
    """Values of either sign: clear at 0, in one colour below it and another above."""
    scale = [
        [0, faded(tints[0], _FULL)],
        [0.5, faded(tints[0], 0)],
        [0.5, faded(tints[1], 0)],
        [1, faded(tints[1], _FULL)],
    ]
    bar = {
        "len": 0.45,
        "y": 0,
        "yanchor": "bottom",
        "thickness": 12,
        "outlinewidth": 0,
        "title": {"text": "weight"},
    }
    top = float(extreme) or 1.0
    return shading(xs, ys, values, tints[1], name) | {
        "meta": "signed",
        "zmin": -top,
        "zmax": top,
        "colorscale": scale,
        "showscale": key,
        "colorbar": bar,
    }
