"""Traces for curves, bars and matrices."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evcore._types import Array
from evcore.viz.figure import Panels, Spec
from evcore.viz.style import CONFLICT, IGNORANCE, INK, PAPER, colour, faded, marker, plain, set_colour, short

_DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
_PATTERNS = ("/", "\\", "-", "|", "+")
_DENSITY_BINS = 70


def curve(x: ArrayLike, y: ArrayLike, name: str = "", k: int = 0, tint: str = "", **more: Any) -> Spec:
    """Series k has its own colour, dash and marker."""
    xs, tint = np.asarray(x, dtype=float), tint or colour(k)
    return {
        "type": "scatter",
        "mode": "lines+markers" if len(xs) <= 40 else "lines",
        "x": xs,
        "y": np.asarray(y, dtype=float),
        "name": short(name, 44),
        "line": {"color": tint, "width": 2.2, "dash": _DASHES[k % len(_DASHES)]},
        "marker": {"color": tint, "symbol": marker(k), "size": 7},
        "hovertemplate": f"{plain(name)}<br>%{{x:.4g}}: %{{y:.4g}}<extra></extra>",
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


def stacked_masses(
    values: Array, focal: Array, set_names: Sequence[str], row_names: Sequence[str], across: bool = True
) -> list[Spec]:
    """One bar a mass function. Sets of several classes are hatched, Ω is grey and ∅ is crossed."""
    traces = []
    for j in np.argsort(np.where(focal.any(axis=1), focal.sum(axis=1), np.inf), kind="stable"):
        if values[:, j].max() < 5e-4:
            continue
        size = int(focal[j].sum())
        shape = "x" if size == 0 else "" if size in (1, focal.shape[1]) else _PATTERNS[j % len(_PATTERNS)]
        position, length = ("y", "x") if across else ("x", "y")
        tint = faded(IGNORANCE, 0.45) if focal[j].all() and size > 1 else set_colour(focal[j])
        traces.append(
            {
                "type": "bar",
                "orientation": "h" if across else "v",
                position: np.arange(len(values)),
                length: values[:, j],
                "name": short(set_names[j]),
                "marker": {
                    "color": tint,
                    "pattern": {"shape": shape, "fillmode": "overlay", "fgcolor": PAPER, "fgopacity": 0.25},
                },
                "hovertext": [plain(name) for name in row_names],
                "hovertemplate": f"%{{hovertext}}<br>{plain(set_names[j])}: %{{{length}:.3f}}<extra></extra>",
            }
            | (
                {
                    "text": [f"{v:.2f}" if v >= 0.12 else "" for v in values[:, j]],
                    "textposition": "inside",
                    "insidetextanchor": "middle",
                    "textangle": 0,
                }
                if across
                else {}
            )
        )
    return traces


def add_intervals(
    panels: Panels,
    panel: int,
    classes: Sequence[int],
    names: Sequence[str],
    belief: Array,
    plausibility: Array,
    ignorance: float,
    conflict: float,
    conflict_name: str = "conflict",
) -> None:
    """Belief as a solid bar, pale on to plausibility; below them, ignorance and conflict apart."""
    low = np.append(belief[classes], [ignorance, conflict])
    high = np.append(plausibility[classes], [ignorance, conflict])
    tints = [*map(colour, classes), IGNORANCE, CONFLICT]
    labels = [f"{a:.2f} to {b:.2f}" for a, b in zip(low[:-2], high[:-2], strict=True)] + [
        f"{v:.2f}" for v in low[-2:]
    ]
    quiet: Spec = {"hoverinfo": "skip", "hovertemplate": None}
    panels.add(bars(low, tints, texttemplate="", textposition="none", **quiet), panel)
    panels.add(
        bars(high - low, [faded(tint, 0.3) for tint in tints], texttemplate="%{text}", text=labels, **quiet),
        panel,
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


def add_counts(panels: Panels, counts: Array, rows: Sequence[str], columns: Sequence[str]) -> None:
    """A cross-table."""
    text = {
        "texttemplate": "%{z:,d}" if counts.size <= 400 else "",
        "hovertemplate": "%{z:,d} rows<extra></extra>",
    }
    panels.add(written_matrix(counts, max(1, 1.3 * counts.max()), **text))
    panels.categories("y", rows).categories("x", columns)


def add_shepard(panels: Panels, wanted: Array, conflict: Array, panel: int = 0) -> None:
    """Each pair's conflict against its transformed dissimilarity; a density when the pairs are many."""
    if len(wanted) <= 2000:
        style = {"color": faded(colour(0), 0.6), "size": 7 if len(wanted) < 200 else 4}
        hover = "wanted %{x:.3f}, conflict %{y:.3f}<extra></extra>"
        panels.add(
            {
                "type": "scatter",
                "mode": "markers",
                "x": wanted,
                "y": conflict,
                "marker": style,
                "hovertemplate": hover,
            },
            panel,
        )
    else:
        counts = np.histogram2d(conflict, wanted, _DENSITY_BINS, [[0, 1], [0, 1]])[0]
        cell = 1 / _DENSITY_BINS
        place = {
            "x0": cell / 2,
            "dx": cell,
            "y0": cell / 2,
            "dy": cell,
            "showscale": False,
            "customdata": counts,
        }
        shade = np.log1p(counts)
        panels.add(
            matrix(
                shade,
                colour(0),
                "pairs",
                shade.max(),
                hovertemplate="%{customdata:,d} pairs<extra></extra>",
                **place,
            ),
            panel,
        )
    panels.add(
        curve([0, 1], [0, 1], k=2, tint=INK, mode="lines", hovertemplate=None, hoverinfo="skip"), panel
    )
    panels.axis("x", "dissimilarity, as wanted conflict φ(d)", panel, range=[-0.02, 1.02])
    panels.axis("y", "conflict between the two rows", panel, range=[-0.02, 1.02])


def add_venn(panels: Panels, panel: int, names: Sequence[str], masses: Array) -> None:
    """The masses of two or three classes, in binary order, written in the regions of a Venn diagram."""
    count = len(names)
    angles = np.pi * (np.array([1, 0]) if count == 2 else np.array([5, 1, 9]) / 6)
    directions, turn = np.column_stack([np.cos(angles), np.sin(angles)]), np.linspace(0, 2 * np.pi, 80)
    for k, (x, y) in enumerate(0.58 * directions):
        disc: Spec = {
            "fill": "toself",
            "fillcolor": faded(colour(k), 0.16),
            "hovertemplate": None,
            "hoverinfo": "skip",
        }
        panels.add(curve(x + np.cos(turn), y + np.sin(turn), tint=colour(k), **disc), panel)
        panels.note(f"<b>{short(names[k], 16)}</b>", 1.9 * x, 1.5 if y > -0.1 else -1.8, panel)
    for position, mass in enumerate(masses):
        members = position >> np.arange(count) & 1
        x, y = directions.T @ members * {1: 1.05, 2: 0.72}.get(int(members.sum()), 0)
        if position and mass >= 5e-4:
            panels.note(f"<b>{mass:.3f}</b>".replace("0.", "."), x, y, panel, font={"size": 12})
        elif mass >= 5e-4:
            panels.note(f"∅ (conflict): <b>{mass:.3f}</b>", 0, -2.15, panel)
    panels.axis("x", "", panel, visible=False, range=[-1.8, 1.8], constrain="domain")
    panels.axis(
        "y",
        "",
        panel,
        visible=False,
        range=[-2.3, 1.7],
        scaleanchor=f"x{panel + 1 if panel else ''}",
        constrain="domain",
    )


def set_bars(masses: Array, focal: Array) -> Spec:
    return bars(masses, [set_colour(members) for members in focal], digits=".3f")
