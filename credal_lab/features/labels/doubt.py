"""The doubt in labels, drawn row by row and as a histogram."""

import numpy as np
import pandas as pd

from credal_lab.analysis.privacy import FEWEST_DESCRIBED
from credal_lab.charts.figure import ROWS, Spec
from credal_lab.charts.style import CONFLICT, IGNORANCE, faded
from evcore._utils.types import Array
from evcore.belief.masses import Masses

# A marker needs room for two colours.
_ENLARGED = 1.7
_EDGES = np.linspace(0, 1, 6)


def doubts(labels: Masses) -> Array:
    """1 less the lead of the likeliest class over the next, in plausibility: 0 if sure, and 1 if torn."""
    second, first = np.sort(labels.contour(), axis=1)[:, -2:].T
    return np.clip(1 - (first - second), 0, 1)


def averaged(doubt: Array, piles: Array, said: Array) -> Array:
    """Rows at one spot with one label share a marker, which shows their mean doubt."""
    return pd.Series(doubt).groupby([piles, said]).transform("mean").to_numpy()


def greyed(dots: list[Spec], doubt: Array) -> list[Spec]:
    """Each row's marker becomes a grey one, with a coloured core that shrinks as its doubt grows."""
    rims = []
    cores = []
    for trace in dots:
        if trace.get("meta") != ROWS or "customdata" not in trace:
            cores.append(trace)
            continue
        trust = 1 - doubt[trace["customdata"]]
        whole = _ENLARGED * np.broadcast_to(trace["marker"]["size"], trust.shape)
        flat = trace["marker"] | {"line": {"width": 0}, "opacity": 1}
        grey = flat | {"size": whole, "color": faded(IGNORANCE, 0.35)}
        rims.append(trace | {"marker": grey, "mode": "markers", "showlegend": False})
        cores.append(trace | {"marker": flat | {"size": whole * trust}})
    return rims + cores


def histogram(doubt: Array, is_wrong: Array, hides_few: bool) -> list[Spec]:
    """Labels by their doubt. Those that name another class than the recorded one stand apart."""
    kinds = [("", ~is_wrong, faded(IGNORANCE, 0.6)), ("wrong labels", is_wrong, CONFLICT)]
    traces = []
    for name, chosen, tint in kinds:
        counts = np.histogram(doubt[chosen], _EDGES)[0]
        if hides_few:
            counts[counts < FEWEST_DESCRIBED] = 0
        if counts.any():
            bars = {"type": "bar", "x": (_EDGES[:-1] + _EDGES[1:]) / 2, "y": counts, "width": 0.18}
            hover = f"%{{y:,d}} {name or 'labels'}<extra></extra>"
            traces.append(bars | {"name": name, "marker": {"color": tint}, "hovertemplate": hover})
    return traces
