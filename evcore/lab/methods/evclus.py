"""Evidential clustering of dissimilarities."""

from dataclasses import replace

import numpy as np

from evcore._cache import remembered
from evcore.cluster._partners import conflict_target
from evcore.cluster.comparison import pair_conflict
from evcore.cluster.evclus import DEFAULT_PARTNERS, EVCLUS, MAX_ROWS_FOR_ALL_PAIRS, default_d0
from evcore.cluster.space import space_of
from evcore.data.preparation import Prepared
from evcore.lab.charts import charts
from evcore.lab.charts.figure import Panels, animated
from evcore.lab.inputs.setup import THE_UNITS, Setup
from evcore.lab.methods._clustering import (
    CLUSTERS,
    METRIC,
    METRICS,
    RelationalMethod,
    affordable_family,
    family_choice,
    family_remarks,
    metric_of,
    starts_slider,
    steps_box,
)
from evcore.lab.results.clustering import Clustering
from evcore.lab.results.method import Sweep, around
from evcore.lab.results.view import Picture, View
from evcore.lab.results.wording import number
from evcore.lab.settings.common import SEED, rounded
from evcore.lab.settings.controls import Number, Whole
from evcore.lab.views.pairs import SHEPARD, convergence_view, shepard


@remembered
def _typical_d0(data: Prepared, metric: str, n_clusters: int) -> float:
    rows = data.encoder.decode(data.X) if metric == "gower" else data.X
    return default_d0(space_of(rows, metric), n_clusters)


def _usual_d0(setup: Setup) -> float:
    return _typical_d0(setup.data, metric_of(setup), setup[CLUSTERS])


def _d0_key(metric: str) -> str:
    """Each metric has its own scale, and so its own d0."""
    return "d0" if metric in ("euclidean", "precomputed") else f"d0_{metric}"


def _d0_slider(key: str) -> Number:
    return Number(
        key,
        "Far apart from (d0)",
        "Two rows further apart than this are almost surely in different clusters. "
        "Lower it when clusters are many.",
        default=lambda setup: rounded(_usual_d0(setup)),
        low=lambda setup: _usual_d0(setup) / 12,
        high=lambda setup: _usual_d0(setup) * 4,
        log=True,
        when=lambda setup: _d0_key(metric_of(setup)) == key,
        owner=THE_UNITS,
    )


def _has_many_rows(setup: Setup) -> bool:
    return len(setup.data.X) > MAX_ROWS_FOR_ALL_PAIRS


D0_SLIDERS = {key: _d0_slider(key) for key in map(_d0_key, METRICS)}
LEFT_AT_D0 = Number(
    "at_d0",
    "Plausibility left at d0 (α)",
    "How plausible it may still be that two rows at distance d0 share a cluster.",
    default=0.05,
    low=0.01,
    high=0.5,
    step=0.01,
    allowed=(1e-9, 0.99),
    place="fold",
)
PARTNERS = Whole(
    "partners",
    "Partners for each row",
    "Each row is compared with about this many others, which keeps time and memory low.",
    default=DEFAULT_PARTNERS,
    low=20,
    high=400,
    step=10,
    when=_has_many_rows,
    place="fold",
)
FAMILY = family_choice("simple")
STARTS = starts_slider(lambda setup: 3 if len(setup.data.X) <= 5000 else 1)
STEPS = steps_box(500)


def _d0_values(result: Clustering[EVCLUS]) -> list[float]:
    return around(_typical_d0(result.data, result.model.metric, result.model.n_clusters), 4, 2)


def _shepard(result: Clustering[EVCLUS]) -> Picture:
    model = result.model
    return shepard(result, model.d0_, model.gamma_, f"The stress, or misfit, is {model.stress_:.2g}.")


def _watch(result: Clustering[EVCLUS]) -> Picture:
    model = result.model
    rows = model.replay_rows_
    first, second = np.triu_indices(len(rows), 1)
    dissimilarities = result.space(result.training_rows).between(rows[first], rows[second])
    wanted = conflict_target(dissimilarities, model.gamma_)
    stress = charts.curve(np.arange(len(model.history_)), model.history_)
    frames = []
    for sweep, masses in enumerate(model.replay_):
        panels = Panels(["Shepard diagram", "The stress falls"])
        charts.add_shepard(panels, wanted, pair_conflict(masses, first, second))
        panels.add(stress, 1).rule("x", sweep, 1).axis("x", "sweep", 1)
        panels.axis("y", "", 1, type="log" if model.stress_ > 0 else "linear")
        frames.append(panels.spec())
    sentence = (
        "EVCLUS starts from a hard partition, where conflict is 0 or 1. "
        "Each sweep pulls the pairs towards the diagonal."
    )
    note = f"The pairs among {len(rows)} of the rows are drawn." if len(rows) < len(model.labels_) else ""
    return Picture(animated(frames, [f"Sweep {sweep}" for sweep in range(len(frames))]), sentence, (note,))


WATCH = View(
    group="Play",
    label="Watch it work",
    guide="The dotted line marks the step shown on the left.",
    draw=_watch,
    reveals_rows=True,
)


class Dissimilarities(RelationalMethod[EVCLUS]):
    label = "Dissimilarities (EVCLUS)"
    summary = (
        "The more two rows differ, the more their masses should conflict. "
        "It needs no features, only dissimilarities."
    )
    source = "Denœux and Masson 2004; Denœux, Sriboonchitta and Kanjanatarakul 2016."
    estimator = EVCLUS
    formulas = (
        (
            "Two rows conflict, and should conflict, by",
            r"\kappa_{ij} = \sum_{A \cap B = \emptyset} m_i(A)\, m_j(B), "
            r"\quad \varphi(d) = 1 - e^{-\gamma d^2}",
        ),
        (
            "EVCLUS minimises the stress",
            r"\sum_{i<j} \left(\kappa_{ij} - \varphi(d_{ij})\right)^2 \Big/ \sum_{i<j} \varphi(d_{ij})^2",
        ),
    )
    controls = (CLUSTERS, METRIC, *D0_SLIDERS.values(), LEFT_AT_D0, PARTNERS, FAMILY, STARTS, SEED, STEPS)
    sweeps = {"d0": Sweep("Far apart from (d0)", "d0", _d0_values, log=True)}
    views = {
        "shepard": replace(SHEPARD, draw=_shepard),
        "convergence": convergence_view("stress", "sweep"),
        "watch": WATCH,
    }

    def build(self, setup: Setup) -> EVCLUS:
        return EVCLUS(
            n_clusters=setup[CLUSTERS],
            d0=setup[D0_SLIDERS[_d0_key(metric_of(setup))]],
            focal=affordable_family(setup, FAMILY),
            metric=metric_of(setup),
            n_partners=setup[PARTNERS] if _has_many_rows(setup) else "auto",
            n_init=setup[STARTS],
            random_state=setup[SEED],
            alpha=setup[LEFT_AT_D0],
            max_iter=setup[STEPS],
        )

    def remarks(self, model: EVCLUS, setup: Setup) -> list[str]:
        rate = (
            f"d0 = {number(model.d0_, 6)} gives γ = −ln α / d0² = {model.gamma_:.3g}, "
            "the rate at which conflict grows with distance."
        )
        return [rate, *family_remarks(setup, FAMILY)]
