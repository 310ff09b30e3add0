"""Evidential clustering of dissimilarities."""

from dataclasses import replace
from typing import Any

import numpy as np

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.answers import STEERING_CONTROLS, STRENGTH
from credal_lab.analysis.method import Sweep, around
from credal_lab.analysis.view import Picture
from credal_lab.charts import charts
from credal_lab.charts.figure import Panels, animated
from credal_lab.inputs.setup import THE_UNITS, Setup
from credal_lab.methods._clustering import (
    BY_SHARE,
    CLUSTERS,
    GROUPING_CONTROLS,
    GUARDED,
    GUARDED_OUTSIDE_LECTURES,
    LECTURE,
    METRIC,
    METRICS,
    SHARE,
    RelationalMethod,
    affordable_family,
    distance_or_none,
    family_choice,
    family_remarks,
    grouping_keywords,
    ignored_columns,
    ignored_remarks,
    is_guarded,
    metric_of,
    space_for,
    starts_slider,
    steps_box,
)
from credal_lab.phrases import number
from credal_lab.settings.common import SEED, rounded
from credal_lab.settings.controls import Number, Whole
from credal_lab.views.pairs import SHEPARD, convergence_view, shepard, watch_view
from credal_lab.views.steer import STEER
from evcore._utils.cache import remembered
from evcore.cluster._evclus_descent import DEFAULT_PARTNERS, USUAL_ALPHA, quantile_d0, usual_d0, usual_family
from evcore.cluster._partners import conflict_target
from evcore.cluster.base import require_distinct_rows
from evcore.cluster.comparison import pair_conflict
from evcore.cluster.evclus import EVCLUS, MAX_ROWS_FOR_ALL_PAIRS
from evcore.data.prepared import Prepared
from evcore.errors import InputError


@remembered
def _typical_d0(data: Prepared, metric: str, n_clusters: int) -> float:
    return quantile_d0(space_for(data, metric, False, None), n_clusters)


@remembered
def _fitted_d0(data: Prepared, metric: str, n_clusters: int, robust: bool, ignore: list[int] | None) -> float:
    require_distinct_rows(data.filled, n_clusters)
    return usual_d0(space_for(data, metric, robust, ignore), n_clusters, robust)


def _usual_family(setup: Setup) -> str:
    return "simple" if setup[LECTURE] else usual_family(setup[CLUSTERS], len(setup.data.X))


def _lecture_d0(setup: Setup) -> float:
    return _typical_d0(setup.data, metric_of(setup), setup[CLUSTERS])


def _usual_d0(setup: Setup) -> float:
    if setup[LECTURE]:
        return _lecture_d0(setup)
    try:
        metric = metric_of(setup)
        return _fitted_d0(setup.data, metric, setup[CLUSTERS], setup[GUARDED], ignored_columns(setup, metric))
    except InputError:  # The fit says what is wrong, once the controls that can mend it are drawn.
        return _lecture_d0(setup)


def _d0_key(metric: str) -> str:
    """Each metric has its own scale, and so its own d0."""
    return "d0" if metric in ("euclidean", "precomputed") else f"d0_{metric}"


def _d0_slider(key: str) -> Number[Setup]:
    return Number(
        key,
        "Far apart from (d0)",
        "Two rows further apart than this are almost surely in different clusters. "
        "Raise it for fewer outliers.",
        reads=Setup,
        default=lambda setup: rounded(_usual_d0(setup)),
        low=lambda setup: _lecture_d0(setup) / 12,
        high=lambda setup: _lecture_d0(setup) * 6,
        log=True,
        when=lambda setup: _d0_key(metric_of(setup)) == key and not setup[BY_SHARE],
        owner=THE_UNITS,
        automatic=True,
    )


def _has_many_rows(setup: Setup) -> bool:
    return len(setup.data.X) > MAX_ROWS_FOR_ALL_PAIRS


D0_SLIDERS = {key: _d0_slider(key) for key in map(_d0_key, METRICS)}
LEFT_AT_D0 = Number(
    "at_d0",
    "Plausibility left at d0 (α)",
    "How plausible it may still be that two rows at distance d0 share a cluster.",
    default=USUAL_ALPHA,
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
    reads=Setup,
    default=DEFAULT_PARTNERS,
    low=20,
    high=400,
    step=10,
    when=_has_many_rows,
    place="fold",
)
FAMILY = family_choice(_usual_family)
STARTS = starts_slider(lambda setup: 3 if len(setup.data.X) <= 5000 else 1)
STEPS = steps_box(500)


def _d0_values(setup: Setup, model: EVCLUS) -> list[float]:
    return around(_typical_d0(setup.data, model.metric, model.n_clusters), 4, 3)


def _shepard(result: Clustering[EVCLUS]) -> Picture:
    model = result.model
    return shepard(result, model.d0_, model.gamma_, f"The stress, or misfit, is {model.stress_:.2g}.")


def _watch(result: Clustering[EVCLUS]) -> Picture:
    model = result.model
    rows = model.replay_rows_
    first, second = np.triu_indices(len(rows), 1)
    dissimilarities = result.fit.space(result.fit.training_rows).between(rows[first], rows[second])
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
    controls = (
        CLUSTERS,
        METRIC,
        BY_SHARE,
        SHARE,
        *D0_SLIDERS.values(),
        LECTURE,
        *STEERING_CONTROLS,
        GUARDED_OUTSIDE_LECTURES,
        *GROUPING_CONTROLS,
        LEFT_AT_D0,
        PARTNERS,
        FAMILY,
        STARTS,
        SEED,
        STEPS,
    )
    takes_pairs = True
    sweeps = {"d0": Sweep("Far apart from (d0)", "d0", _d0_values, log=True, fixed={"outlier_share": None})}
    views = {
        "steer": STEER,
        "shepard": replace(SHEPARD, draw=_shepard),
        "convergence": convergence_view("stress", "sweep"),
        "watch": watch_view(_watch),
    }

    def build(self, setup: Setup) -> EVCLUS:
        return EVCLUS(
            n_clusters=setup[CLUSTERS],
            d0=distance_or_none(setup, D0_SLIDERS[_d0_key(metric_of(setup))]),
            outlier_share=setup[SHARE] / 100 if setup[BY_SHARE] else None,
            focal=affordable_family(setup, FAMILY),
            metric=metric_of(setup),
            n_partners=setup[PARTNERS] if _has_many_rows(setup) else "auto",
            n_init=setup[STARTS],
            random_state=setup[SEED],
            alpha=setup[LEFT_AT_D0],
            max_iter=setup[STEPS],
            pair_strength=setup[STRENGTH],
            robust=is_guarded(setup),
            gaps=setup.dataset.gap_rule,
            **grouping_keywords(setup, metric_of(setup)),
        )

    def for_a_part(self, model: EVCLUS, share: float) -> dict[str, Any]:
        return {"d0": model.d0_, "outlier_share": None, "n_init": 1}

    def remarks(self, model: EVCLUS, setup: Setup) -> list[str]:
        rate = (
            f"d0 = {number(model.d0_, 6)} gives γ = −ln α / d0² = {model.gamma_:.3g}, "
            "the rate at which conflict grows with distance."
        )
        return [rate, *ignored_remarks(model, setup.data), *family_remarks(setup, FAMILY)]
