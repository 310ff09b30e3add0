"""Views of what a partition says about pairs of rows, and of how its fit went."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.clustering import unplaced
from credal_lab.analysis.view import Picture, View, always, never
from credal_lab.charts import charts
from credal_lab.charts.figure import ROWS, Panels
from credal_lab.charts.style import CONFLICT, IGNORANCE, faded
from credal_lab.phrases import number
from credal_lab.settings.context import Declared
from evcore._utils.cache import remembered
from evcore._utils.types import Array
from evcore.cluster._partners import conflict_target
from evcore.cluster._trimmed_kmeans import sample_positions
from evcore.cluster.comparison import conflict_matrix, pair_conflict, some_pairs

_MATRIX_ROWS = 300
_MAX_NAMED_ROWS = 40
_SHEPARD_PAIRS = 100_000
# For a method with no curve φ of its own: so much plausibility is left at this quantile of dissimilarity.
_USUAL_LEFT = 0.05
_USUAL_QUANTILE = 0.9


def _conflicts(result: Clustering) -> Picture:
    masses = result.model.masses_
    shown = sample_positions(len(masses), _MATRIX_ROWS)
    is_placed = result.statuses.sizes[shown] > 0
    clusters = np.where(is_placed, result.model.labels_[shown], len(result.titles))
    order = np.lexsort((-masses[shown].singletons().max(axis=1), clusters))
    shown = shown[order]
    panels = Panels().add(charts.matrix(conflict_matrix(masses[shown]), CONFLICT, "conflict", 1, meta=ROWS))
    for axis in "xy":
        if len(shown) <= _MAX_NAMED_ROWS:
            panels.categories(axis, list(result.data.names[shown]), title="row")
        else:
            _name_blocks(panels, axis, clusters[order], (*result.titles, unplaced(result)))
    panels.axis("x", constrain="domain").axis("y", scaleanchor="x", constrain="domain")
    sentence = (
        "Blocks with little colour are groups of rows that could share a cluster. "
        "The stronger the colour, the surer it is that two rows do not."
    )
    note = (
        f"An ordered sample of {len(shown)} of the {len(masses):,} rows." if len(shown) < len(masses) else ""
    )
    return Picture(panels.spec(), sentence, (note,))


def _name_blocks(panels: Panels, axis: str, clusters: Array, titles: tuple[str, ...]) -> None:
    named = np.unique(clusters)[:: 1 + len(titles) // 17]
    middles = [np.flatnonzero(clusters == k).mean() for k in named]
    ends = [-0.5, len(clusters) - 0.5]
    panels.categories(axis, [titles[k] for k in named])
    panels.axis(axis, tickvals=middles, range=ends if axis == "x" else ends[::-1])


@remembered
def _pairs(result: Clustering) -> tuple[Array, Array, float]:
    """The dissimilarities and conflicts of many pairs, and the usual d0."""
    space = result.fit.space(result.fit.training_rows)
    first, second = some_pairs(len(space), _SHEPARD_PAIRS)
    blocks = zip(np.array_split(first, 20), np.array_split(second, 20), strict=True)
    conflict = np.concatenate([pair_conflict(result.model.masses_, a, b) for a, b in blocks])
    return space.between(first, second), conflict, space.quantile(_USUAL_QUANTILE)


def shepard(result: Clustering, d0: float, gamma: float, remark: str) -> Picture:
    """Conflict against φ(d) = 1 − exp(−γ d²)."""
    dissimilarities, conflict, _ = _pairs(result)
    panels = Panels(["Shepard diagram", "From dissimilarity to wanted conflict, φ"])
    are_dots = result.shows_rows and len(conflict) <= charts.MAX_SHEPARD_DOTS
    charts.add_shepard(panels, conflict_target(dissimilarities, gamma), conflict, are_dots)

    reach = np.linspace(0, max(dissimilarities.max(), 1.4 * d0), 200)
    counts, edges = np.histogram(dissimilarities, 30, (0, reach[-1]))
    histogram = {
        "type": "bar",
        "x": (edges[1:] + edges[:-1]) / 2,
        "y": 0.35 * counts / counts.max(),
        "name": "share of pairs",
        "marker": {"color": faded(IGNORANCE, 0.35)},
        "hoverinfo": "skip",
    }
    panels.add([histogram, charts.curve(reach, conflict_target(reach, gamma), "φ(d)")], 1)
    at_d0 = 1 - np.exp(-gamma * d0**2)
    panels.rule("x", d0, 1, f"d0 = {number(d0, 3)}").rule("y", at_d0, 1, f"1 − α = {at_d0:.2f}")
    panels.axis("x", "dissimilarity d", 1).axis("y", "wanted conflict", 1, range=[0, 1.05])

    opening = "Each dot is a pair of rows" if are_dots else "The shading counts pairs of rows"
    sentence = f"{opening}: the nearer the diagonal, the better their conflict mirrors their dissimilarity."
    note = f"A sample of {len(conflict):,} pairs." if len(conflict) == _SHEPARD_PAIRS else ""
    return Picture(panels.spec(bargap=0.05), f"{sentence} {remark}", (note,))


def _usual_shepard(result: Clustering) -> Picture:
    d0 = _pairs(result)[2]
    return shepard(result, d0, -np.log(_USUAL_LEFT) / d0**2, "This method does not aim for the diagonal.")


def watch_view(draw: Callable[[Any], Picture], controls: Sequence[Declared] = ()) -> View:
    return View(
        group="Play",
        label="Watch it work",
        guide="The dotted line marks the step shown on the left.",
        draw=draw,
        reveals_rows=always,
        controls=controls,
    )


def convergence_view(measure: str, step: str) -> View:
    """For an estimator whose `history_` holds a measure before its first step and after each."""

    def draw(result: Clustering) -> Picture:
        history = result.model.history_
        n_steps = len(history) - 1
        panels = Panels().add(charts.curve(np.arange(len(history)), history))
        steps = f"1 {step}" if n_steps == 1 else f"{n_steps} {step}s"
        sentence = f"The {measure} went from {number(history[0])} to {number(history[-1])} in {steps}."
        return Picture(panels.axis("x", step).axis("y", measure).spec(), sentence)

    guide = "A flat end means that the fit has settled."
    return View(group="Evaluate", label="Convergence", guide=guide, draw=draw, reveals_rows=never)


SHEPARD = View(
    group="Evaluate",
    label="Shepard diagram",
    guide="On the right, the curve turns a dissimilarity into the conflict that two rows should have.",
    draw=_usual_shepard,
    reveals_rows=never,
)
CONFLICTS = View(
    group="Evaluate",
    label="Conflict matrix",
    guide="Each cell stands for two rows.",
    draw=_conflicts,
    reveals_rows=always,
)
