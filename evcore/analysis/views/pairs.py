"""Views of what a partition says about pairs of rows, and of how its fit went."""

from typing import Any

import numpy as np

from evcore._cache import remembered
from evcore._types import Array
from evcore.analysis.result import Result
from evcore.analysis.settings import Form
from evcore.analysis.verdicts import statuses
from evcore.analysis.views.base import Picture, sample
from evcore.cluster._partners import conflict_target
from evcore.cluster.comparison import conflict_matrix, pair_conflict, some_pairs
from evcore.cluster.ecm import ECM
from evcore.cluster.evclus import EVCLUS
from evcore.cluster.space import Space
from evcore.viz import charts
from evcore.viz.figure import ROWS, Panels
from evcore.viz.style import CONFLICT, IGNORANCE, faded

_MATRIX_ROWS, _SHEPARD_PAIRS = 300, 100_000


def conflicts(form: Form, result: Result) -> Picture:
    masses, verdicts = result.model.masses_, statuses(result)
    shown = sample(len(masses), _MATRIX_ROWS)
    cluster = np.where(verdicts.sizes[shown] == 0, len(result.titles), result.model.labels_[shown])
    order = np.lexsort((-masses[shown].singletons().max(axis=1), cluster))
    shown, cluster = shown[order], cluster[order]
    panels = Panels().add(charts.matrix(conflict_matrix(masses[shown]), CONFLICT, "conflict", 1, meta=ROWS))
    for axis in "xy":
        if len(shown) <= 40:
            panels.categories(axis, list(result.data.names[shown]), title="row")
        else:
            present = np.unique(cluster)[:: 1 + len(result.titles) // 16]
            panels.categories(axis, [(*result.titles, "outliers")[k] for k in present])
            ends = [-0.5, len(shown) - 0.5]
            panels.axis(
                axis,
                tickvals=[np.flatnonzero(cluster == k).mean() for k in present],
                range=ends if axis == "x" else ends[::-1],
            )
    panels.axis("x", constrain="domain").axis("y", scaleanchor="x", constrain="domain")
    sentence = (
        "Pale blocks are groups of rows that could share a cluster. "
        "The darker a cell, the surer it is that two rows do not."
    )
    return Picture(
        panels.spec(),
        sentence,
        (f"An ordered sample of {len(shown)} of the {len(masses):,} rows." * (len(shown) < len(masses)),),
    )


def space_of(model: Any, X: Array) -> Space:
    """The dissimilarities that a model fitted on X went by; ECM's are Euclidean."""
    return Space(EVCLUS(), X) if isinstance(model, ECM) else model._space


@remembered
def _pairs(result: Result) -> tuple[Array, Array, float, float]:
    """Dissimilarities and conflicts of many pairs, with γ and d0. Other methods borrow EVCLUS's usual φ."""
    model = result.model
    space = space_of(model, result.data.X)
    first, second = some_pairs(len(space), _SHEPARD_PAIRS)
    d0 = model.d0_ if isinstance(model, EVCLUS) else space.quantile(0.9)
    gamma = model.gamma_ if isinstance(model, EVCLUS) else -np.log(EVCLUS().alpha) / d0**2
    blocks = [
        pair_conflict(model.masses_, a, b)
        for a, b in zip(np.array_split(first, 20), np.array_split(second, 20), strict=True)
    ]
    return space.between(first, second), np.concatenate(blocks), gamma, d0


def shepard(form: Form, result: Result) -> Picture:
    dissimilarities, conflict, gamma, d0 = _pairs(result)
    wanted, panels = (
        conflict_target(dissimilarities, gamma),
        Panels(["Shepard diagram", "From dissimilarity to wanted conflict, φ"]),
    )
    charts.add_shepard(panels, wanted, conflict)
    reach = np.linspace(0, max(dissimilarities.max(), 1.4 * d0), 200)
    counts, edges = np.histogram(dissimilarities, 30, (0, reach[-1]))
    spread = {
        "type": "bar",
        "x": (edges[1:] + edges[:-1]) / 2,
        "y": 0.35 * counts / counts.max(),
        "hoverinfo": "skip",
    }
    panels.add(
        [
            spread | {"name": "share of pairs", "marker": {"color": faded(IGNORANCE, 0.35)}},
            charts.curve(reach, conflict_target(reach, gamma), "φ(d)"),
        ],
        1,
    )
    left = np.exp(-gamma * d0**2)
    panels.rule("x", d0, 1, f"d0 = {d0:.3g}").rule("y", 1 - left, 1, f"1 − α = {1 - left:.2f}")
    panels.axis("x", "dissimilarity d", 1).axis("y", "wanted conflict", 1, range=[0, 1.05])
    stress = getattr(result.model, "stress_", None)
    sentence = "Each dot is a pair of rows" if len(wanted) <= 2000 else "The shading counts pairs of rows"
    sentence += ": the nearer the diagonal, the better their conflict mirrors their dissimilarity."
    sentence += (
        f" The stress, or misfit, is {stress:.2g}."
        if stress is not None
        else " This method does not aim for the diagonal; EVCLUS does."
    )
    return Picture(
        panels.spec(bargap=0.05),
        sentence,
        (f"A sample of {len(wanted):,} pairs." * (len(wanted) == _SHEPARD_PAIRS),),
    )


def convergence(form: Form, result: Result) -> Picture:
    model = result.model
    measure, step = (
        ("objective", "step")
        if isinstance(model, ECM)
        else ("stress", "sweep")
        if isinstance(model, EVCLUS)
        else ("number of clusters", "sweep")
    )
    panels = (
        Panels()
        .add(charts.curve(np.arange(len(model.history_)), model.history_))
        .axis("x", step)
        .axis("y", measure)
    )
    return Picture(
        panels.spec(),
        f"The {measure} went from {model.history_[0]:.4g} to {model.history_[-1]:.4g} in {model.n_iter_} "
        f"{step}{'s' * (model.n_iter_ != 1)}.",
    )
