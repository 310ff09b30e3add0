"""Weights laid end to end, so that their sum can be seen to build up."""

from collections.abc import Sequence

import numpy as np

from credal_lab.charts.charts import bars
from credal_lab.charts.figure import Panels, Spec
from credal_lab.charts.style import INK, colour
from evcore._utils.types import Array

_MAX_STEPS = 9
_LONGEST_TITLE = 20


def add_waterfall(
    panels: Panels, panel: int, names: Sequence[str], weights: Array, finalists: Array, titles: Sequence[str]
) -> None:
    """Positive weights favour the first of the two `finalists`. The lightest are summed into one step."""
    best, rival = finalists
    order = np.argsort(-np.abs(weights), kind="stable")
    n_named = len(order) if len(order) <= _MAX_STEPS else _MAX_STEPS - 1
    labels = [names[j] for j in order[:n_named]]
    steps = weights[order[:n_named]]
    if n_named < len(order):
        labels.append(f"{len(order) - n_named:,} others")
        steps = np.append(steps, weights[order[n_named:]].sum())
    ends = np.cumsum(steps)
    lengths = np.append(steps, ends[-1])
    tints = [colour(best if step >= 0 else rival) for step in steps]
    texts: Spec = {
        "text": [f"{length:+.2f}" if round(length, 2) else "0" for length in lengths],
        "texttemplate": "%{text}",
        "hovertemplate": "%{text}<extra></extra>",
    }
    panels.add(bars(lengths, [*tints, INK], base=np.append(ends - steps, 0), **texts), panel)
    panels.categories("y", [*labels, "all together"], panel).rule("x", 0, panel)
    low, high = min(ends.min(), 0), max(ends.max(), 0)
    margin = 0.25 * (high - low) or 1
    sides = f"← {titles[rival][:_LONGEST_TITLE]} · {titles[best][:_LONGEST_TITLE]} →"
    panels.axis("x", sides, panel, range=[low - margin, high + margin])
