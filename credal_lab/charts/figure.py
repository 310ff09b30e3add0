"""A grid of panels, built as a plain dictionary: many times faster than Plotly's own classes."""

import base64
import math
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from credal_lab.charts.style import GRID, HOVER_X, HOVER_Y, INK, PAPER, plain, short
from credal_lab.charts.ticks import ticks_of
from credal_lab.phrases import cell
from evcore._utils.types import Array
from evcore.data.kinds import Kind

Spec = dict[str, Any]
# Marks the traces that show individual rows, so that a report can leave them out.
ROWS = "rows"
# Those of the traces that stand in for them.
COUNTS = "counts"
REGION = "region"
_HEIGHT = 420
_PANEL_HEIGHT = 210
# The letters that fit beside one of several rows of panels.
_LOW_TITLE = 24
_LONG_TITLE = 36
_RANKS_A_PANEL = 50
_PLAIN = {str, int, float, bool}


class Panels:
    """Panels in reading order. With `linked`, they share their axes, so zooming one zooms all."""

    def __init__(
        self, titles: Sequence[str] = ("",), columns: int = 0, linked: bool = False, height: int = 0
    ) -> None:
        self.count = len(titles)
        self._linked = linked
        self.columns = columns or (2 if self.count == 4 else min(self.count, 3))
        rows = math.ceil(self.count / self.columns)
        self.data: list[Spec] = []
        self._in_legend: set[str] = set()
        self._with_webgl: set[int] = set()
        # By axis, such as "x2": the values that its positions stand for, where the two differ.
        self._readings: dict[str, Callable[[Array], Array]] = {}
        self.layout: Spec = {
            "template": {},
            "height": height or max(_HEIGHT, rows * (_PANEL_HEIGHT if linked else _PANEL_HEIGHT + 60)),
            "grid": {
                "rows": rows,
                "columns": self.columns,
                "pattern": "independent",
                "xgap": 0.06 if linked else 0.24,
                "ygap": 0.17 if linked else 0.42,
            },
            "margin": {"l": 56, "r": 12, "t": 28, "b": 44},
            "font": {
                "color": INK,
                "size": 13,
                "family": "'Source Sans', 'Source Sans Pro', Arial, sans-serif",
            },
            "paper_bgcolor": "rgba(0,0,0,0)",
            "plot_bgcolor": "rgba(0,0,0,0)",
            "legend": {"itemsizing": "constant", "y": 1, "yanchor": "top", "tracegroupgap": 0},
            "hovermode": "closest",
            "hoverdistance": 8,
            "hoverlabel": {"bgcolor": PAPER, "font": {"color": INK}, "namelength": -1},
            "barmode": "relative",
            "annotations": [],
            "shapes": [],
        }
        for panel, title in enumerate(titles):
            for axis in "xy":
                self.layout[f"{axis}axis{_suffix(panel)}"] = {
                    "gridcolor": GRID,
                    "linecolor": GRID,
                    "showline": True,
                    "zeroline": False,
                    "exponentformat": "power",
                    "minexponent": 7,
                    **({"matches": axis} if linked and panel else {}),
                }
            if title:
                self.note(
                    f"<b>{short(title, 110 // self.columns)}</b>",
                    0,
                    1,
                    panel,
                    relative=True,
                    xanchor="left",
                    yanchor="bottom",
                )

    def add(self, traces: Spec | Sequence[Spec], panel: int = 0) -> "Panels":
        """A name that appears in several panels gets one legend entry, which switches them together."""
        for trace in [traces] if isinstance(traces, dict) else traces:
            name = trace.get("name", "")
            listed = bool(name) and name not in self._in_legend and trace.get("showlegend", True)
            if listed:
                self._in_legend.add(name)
            if trace["type"] == "scattergl":
                self._with_webgl.add(panel)
            elif panel in self._with_webgl and trace.get("mode") == "markers":
                # WebGL paints over everything else, so what must show above a cloud has to join it.
                trace = trace | {"type": "scattergl"}
            axes = {"xaxis": f"x{_suffix(panel)}", "yaxis": f"y{_suffix(panel)}"}
            legend = {} if trace["type"] == "image" else {"showlegend": listed, "legendgroup": name}
            if "legendrank" in trace:
                legend["legendrank"] = trace["legendrank"] + _RANKS_A_PANEL * panel
            self.data.append(trace | axes | legend)
        return self

    def axis(self, which: str, title: str = "", panel: int | None = None, **settings: Any) -> "Panels":
        """Set the "x" or "y" axis of one panel, or of all. Linked panels are labelled on the outside only."""
        for index in range(self.count) if panel is None else [panel]:
            outer = index % self.columns == 0 if which == "y" else index + self.columns >= self.count
            target = self.layout[f"{which}axis{_suffix(index)}"]
            if self._linked and not outer:
                target["showticklabels"] = False
            elif title and which == "y" and (self.count > self.columns or len(title) > _LONG_TITLE):
                lines = textwrap.wrap(title, _LOW_TITLE, max_lines=2, placeholder="…")
                target["title"] = {
                    "text": "<br>".join(map(plain, lines)),
                    "standoff": 6,
                    "font": {"size": 13},
                }
                self.layout["margin"]["l"] = max(self.layout["margin"]["l"], 42 + 14 * len(lines))
            elif title:
                target["title"] = {"text": short(title, 48), "standoff": 6}
            target.update(settings)
        return self

    def lead_with_the_first(self) -> None:
        """Of three panels, the first is large, and the others stand one above the other beside it."""
        places = [([0, 0.66], [0, 1]), ([0.7, 1], [0.545, 1]), ([0.7, 1], [0, 0.455])]
        for panel, (across, up) in enumerate(places):
            self.axis("x", panel=panel, domain=across).axis("y", panel=panel, domain=up)
            if panel:
                self.layout[f"xaxis{_suffix(panel)}"] |= {"title": None, "showticklabels": False}

    def categories(
        self, which: str, names: Sequence[str], panel: int | None = None, title: str = ""
    ) -> "Panels":
        """Label positions 0, 1, … with names, so that none is mistaken for a number or a date."""
        ends = [-0.5, len(names) - 0.5]
        ticks = {"tickvals": list(range(len(names))), "ticktext": [short(name, 32) for name in names]}
        shape = {"range": ends if which == "x" else ends[::-1], "automargin": True, "showgrid": False}
        return self.axis(which, title, panel, **ticks, **shape)

    def note(
        self, markup: str, x: float, y: float, panel: int = 0, relative: bool = False, **style: Any
    ) -> "Panels":
        scope = _suffix(panel) + (" domain" if relative else "")
        place = {"x": x, "y": y, "xref": f"x{scope}", "yref": f"y{scope}"}
        self.layout["annotations"].append({"text": markup, "showarrow": False, **place, **style})
        return self

    def rule(self, which: str, at: float, panel: int = 0, label: str = "") -> "Panels":
        """A dotted line across the panel, at a value of its "x" or "y" axis."""
        other = "y" if which == "x" else "x"
        suffix = _suffix(panel)
        ends = {f"{which}0": at, f"{which}1": at, f"{other}0": 0, f"{other}1": 1}
        scope = {f"{which}ref": f"{which}{suffix}", f"{other}ref": f"{other}{suffix} domain"}
        text = {
            "text": f" {plain(label)} ",
            "textangle": 0,
            "textposition": "start",
            "xanchor": "left",
            "yanchor": "bottom",
        }
        self.layout["shapes"].append(
            {
                "type": "line",
                "line": {"color": INK, "width": 1, "dash": "dot"},
                "label": text,
                **ends,
                **scope,
            }
        )
        return self

    def feature_axis(
        self, axis: str, title: str, kind: Kind | None, ends: Sequence[float], panel: int | None = None
    ) -> "Panels":
        """Labelled in the user's units or categories, though positions may be logarithms or ranks."""
        ticks = ticks_of(kind, *ends) if kind else None
        if kind is None or ticks is None:
            return self.axis(axis, title, panel)
        self._read_with(kind.from_axis, axis, panel)
        return self.axis(axis, title, panel, tickvals=list(ticks), ticktext=list(map(short, ticks.values())))

    def banded_axis(
        self,
        axis: str,
        kind: Kind | None,
        levels: Array,
        nearest: Callable[[Array], Array],
        panel: int | None,
    ) -> None:
        """Each position stands for the nearest of a few levels."""

        def read(positions: Array) -> Array:
            return kind.from_axis(nearest(positions)) if kind else nearest(positions)

        self._read_with(read, axis, panel)
        self.axis(axis, panel=panel, tickvals=levels.tolist(), ticktext=_values_at(read, levels))

    def _read_with(self, read: Callable[[Array], Array], axis: str, panel: int | None) -> None:
        for each in range(self.count) if panel is None else [panel]:
            self._readings[f"{axis}{_suffix(each)}"] = read

    def _hovering_in_units(self, trace: Spec) -> Spec:
        """Plotly would show a position, where the user expects a value."""
        across, up = (self._readings.get(trace.get(f"{axis}axis", "")) for axis in "xy")
        template = trace.get("hovertemplate") or ""
        if not (across or up) or HOVER_X not in template:
            return trace
        spot = f"({HOVER_X}, {HOVER_Y})"
        if trace["type"] == "heatmap":
            return trace | {"hovertemplate": template.replace(f"<br>at {spot}", "")}
        texts = _values_at(across, trace["x"])
        if spot in template:
            texts = [f"({x}, {y})" for x, y in zip(texts, _values_at(up, trace["y"]), strict=True)]
        template = template.replace(spot if spot in template else HOVER_X, "%{hovertext}")
        return trace | {"hovertext": texts, "hovertemplate": template}

    def spec(self, **layout: Any) -> Spec:
        data = list(map(self._hovering_in_units, self.data)) if self._readings else self.data
        return {"data": data, "layout": self.layout | {"showlegend": bool(self._in_legend)} | layout}


def _values_at(read: Callable[[Array], Array] | None, positions: Any) -> list[str]:
    values = np.asarray(positions, dtype=float)
    return [plain(cell(value, 4)) for value in (read(values) if read else values).tolist()]


def _suffix(panel: int) -> str:
    return str(panel + 1) if panel else ""


def animated(steps: Sequence[Spec], labels: Sequence[str], start: int = 0) -> Spec:
    """One figure that holds all its steps, so that the browser can play them without asking again."""
    frames = [{"name": label, **step} for label, step in zip(labels, steps, strict=True)]
    return {
        "data": steps[start]["data"],
        "layout": steps[start]["layout"] | {"meta": {"start": start}},
        "frames": frames,
    }


def without_rows(figure: Spec) -> Spec:
    """The figure as it opens, less the traces that show individual rows."""
    return {
        "data": [trace for trace in figure["data"] if trace.get("meta") != ROWS],
        "layout": {key: value for key, value in figure["layout"].items() if key != "meta"},
    }


def portable(value: Any) -> Any:
    """A figure as JSON-ready values, with numeric arrays in Plotly's compact binary form."""
    if isinstance(value, dict):
        return {key: item if type(item) in _PLAIN else portable(item) for key, item in value.items()}
    if isinstance(value, np.ndarray) and value.dtype.kind in "fiu":
        # Single precision is ample for a grid of colours, but not for coordinates far from 0.
        code = "i4" if value.dtype.kind != "f" else "f4" if value.dtype == np.float32 else "f8"
        packed = base64.b64encode(np.ascontiguousarray(value, dtype=f"<{code}").tobytes()).decode()
        return {"dtype": code, "bdata": packed, "shape": ",".join(map(str, value.shape))}
    if isinstance(value, list | tuple | np.ndarray):
        return [item if type(item) in _PLAIN else portable(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _padded(frame: Spec, n_traces: int) -> Spec:
    """Plotly animates trace by trace, so every step needs the same number of them."""
    shown = [trace | {"visible": True} for trace in frame["data"]]
    hidden = [{"type": "scatter", "visible": False}] * (n_traces - len(shown))
    return frame | {"name": plain(frame["name"]), "data": shown + hidden}


def with_slider(figure: Spec) -> Spec:
    """An animated figure with Plotly's own slider, for use outside the app."""
    if "frames" not in figure:
        return figure
    jump = {"mode": "immediate", "frame": {"duration": 0, "redraw": True}, "transition": {"duration": 0}}
    most = max(len(frame["data"]) for frame in figure["frames"])
    frames = [_padded(frame, most) for frame in figure["frames"]]
    steps = [
        {"label": frame["name"], "method": "animate", "args": [[frame["name"]], jump]} for frame in frames
    ]
    start = figure["layout"]["meta"]["start"]
    slider = {
        "steps": steps,
        "active": start,
        "y": 1.3,
        "ticklen": 0,
        "minorticklen": 0,
        "font": {"color": "rgba(0,0,0,0)"},
        "currentvalue": {"font": {"color": INK}},
    }
    return {
        "data": frames[start]["data"],
        "frames": frames,
        "layout": figure["layout"] | {"sliders": [slider], "height": figure["layout"]["height"] + 90},
    }
