"""Evidential c-means."""

from dataclasses import replace
from typing import Any

import numpy as np

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.answers import STEERING_CONTROLS, STRENGTH
from credal_lab.analysis.clusterer_fit import read_partition
from credal_lab.analysis.crowds import fair_sample
from credal_lab.analysis.method import Prototypes, Sweep, around
from credal_lab.analysis.plane_choice import PLANE_CONTROLS, plane_of
from credal_lab.analysis.view import Picture
from credal_lab.charts import charts, maps
from credal_lab.charts.figure import animated
from credal_lab.inputs.setup import THE_UNITS, Setup
from credal_lab.methods._clustering import (
    BY_SHARE,
    CLUSTERS,
    GROUPING_CONTROLS,
    GUARDED_OUTSIDE_LECTURES,
    LECTURE,
    SHARE,
    SearchedMethod,
    affordable_family,
    distance_or_none,
    family_choice,
    family_remarks,
    grouping_keywords,
    ignored_columns,
    ignored_remarks,
    is_guarded,
    space_for,
    starts_slider,
    steps_box,
)
from credal_lab.phrases import number
from credal_lab.settings.common import SEED, rounded
from credal_lab.settings.controls import Number
from credal_lab.views.dots import status_dots
from credal_lab.views.drawing import MAX_POINTS_ON_MAPS, MAX_STEPS, plane_and_panel, stars, thinning_note
from credal_lab.views.pairs import convergence_view, watch_view
from credal_lab.views.steer import STEER
from evcore._utils.cache import remembered
from evcore._utils.types import Array
from evcore.cluster._trimmed_kmeans import outlier_radius
from evcore.cluster.ecm import ECM, TOL, usual_exponents
from evcore.data.prepared import Prepared
from evcore.errors import InputError

_LECTURE_TOL = 1e-7


@remembered
def _radius(data: Prepared, robust: bool, ignore: list[int] | None) -> float:
    return outlier_radius(space_for(data, "euclidean", robust, ignore).rows)


def typical_delta(setup: Setup) -> float:
    try:
        return _radius(setup.data, is_guarded(setup), ignored_columns(setup))
    except InputError:  # The fit says what is wrong, once the controls that can mend it are drawn.
        return _radius(setup.data, False, None)


@remembered
def diameter(data: Prepared) -> float:
    """No two rows are further apart, so with this δ none is an outlier."""
    return float(np.linalg.norm(np.ptp(data.filled, axis=0)))


def _usual_exponents(setup: Setup) -> tuple[float, float]:
    return (1.0, 2.0) if setup[LECTURE] else usual_exponents(setup[CLUSTERS], setup.data.X.shape[1])


def _usual_family(setup: Setup) -> str:
    if not setup[LECTURE]:
        return "adjacent"
    if setup[CLUSTERS] <= 5:
        return "full"
    return "pairs" if setup[CLUSTERS] <= 12 else "simple"


DELTA = Number(
    "delta",
    "Outlier distance (δ)",
    "A row further than this from every cluster is an outlier. "
    "It is in standard deviations if the features are scaled, and otherwise in their own units.",
    reads=Setup,
    default=lambda setup: rounded(typical_delta(setup), 2),
    low=lambda setup: typical_delta(setup) / 12,
    high=lambda setup: max(4 * typical_delta(setup), diameter(setup.data)),
    log=True,
    when=lambda setup: not setup[BY_SHARE],
    owner=THE_UNITS,
    automatic=True,
)
ALPHA = Number(
    "alpha",
    "Cost of hesitating (α)",
    "The higher it is, the fewer rows are left between clusters. Until you move it, it follows c.",
    reads=Setup,
    default=lambda setup: _usual_exponents(setup)[0],
    low=0.0,
    high=5.0,
    step=0.1,
    allowed=(0.0, 100.0),
)
BETA = Number(
    "beta",
    "Softness (β)",
    "Near 1, each row commits to one set. Higher values spread its mass. Until you move it, it follows c.",
    reads=Setup,
    default=lambda setup: _usual_exponents(setup)[1],
    low=1.1,
    high=4.0,
    step=0.05,
    allowed=(1.001, 100.0),
    place="fold",
)
FAMILY = family_choice(_usual_family)
STARTS = starts_slider(6)
STEPS = steps_box(1000)


def _some_steps(count: int) -> list[int]:
    """All the early steps, where most happens, then ever fewer."""
    if count <= MAX_STEPS:
        return list(range(count))
    return np.unique(np.geomspace(1, count, MAX_STEPS).round().astype(int) - 1).tolist()


def _watch(result: Clustering[ECM]) -> Picture:
    model = result.model
    plane = plane_of(result)
    shown = fair_sample(result.statuses.codes, MAX_POINTS_ON_MAPS)
    named = replace(result.data, names=result.data.names[shown])
    thinned = replace(plane, xy=plane.xy[shown], data=named, fixed_extent=plane.extent)
    clusters = np.arange(len(result.titles))
    objective = charts.curve(np.arange(len(model.history_)), model.history_)
    steps = _some_steps(len(model.history_))
    frames = []
    for step in steps:
        verdicts = result.verdicts(read_partition(model.masses_at_step(result.data.filled[shown], step)))
        panels = plane_and_panel(plane, ["Prototypes, and rows by status", "The objective falls"])
        panels.add(status_dots(thinned, verdicts, np.arange(len(shown))))
        paths = model.center_path_[: step + 1]
        panels.add([maps.trail(plane.project(paths[:, k])) for k in clusters[: maps.MAX_LEGEND]])
        panels.add(stars(plane, result, Prototypes(paths[-1], clusters)))
        panels.add(objective, 1).rule("x", step, 1).axis("x", "step", 1)
        frames.append(panels.spec())
    sentence = (
        "ECM repeats two moves: rows share out their mass among the prototypes, "
        "then the prototypes follow the mass."
    )
    notes = (plane.statement, thinning_note(shown, len(plane.xy)))
    return Picture(animated(frames, [f"Step {step}" for step in steps]), sentence, notes)


class CMeans(SearchedMethod[ECM]):
    label = "Prototypes (ECM)"
    summary = (
        "Each cluster has a prototype. A row between prototypes belongs to the set of them; "
        "a far one to none."
    )
    source = "Masson and Denœux 2008."
    estimator = ECM
    formulas = (
        (
            "With d the distance to the centre of a set A of clusters, ECM minimises",
            r"\sum_{i,A} |A|^\alpha\, m_i(A)^\beta\, d_{iA}^2 + \delta^2 \sum_i m_i(\emptyset)^\beta",
        ),
        (
            "which gives",
            r"m_i(A) \propto \left(|A|^\alpha d_{iA}^2\right)^{-1/(\beta-1)}, \quad "
            r"m_i(\emptyset) \propto \delta^{-2/(\beta-1)}",
        ),
        (
            "Unless it runs as in the lectures, d is measured within the span of the prototypes, which the "
            "single clusters place. A row's distance r to that span only makes it more of an outlier:",
            r"m_i(\emptyset) \propto \left(\delta^2 - r_i^2\right)^{-1/(\beta-1)}",
        ),
    )
    controls = (
        CLUSTERS,
        BY_SHARE,
        SHARE,
        DELTA,
        ALPHA,
        BETA,
        LECTURE,
        *STEERING_CONTROLS,
        GUARDED_OUTSIDE_LECTURES,
        *GROUPING_CONTROLS,
        FAMILY,
        STARTS,
        STEPS,
        SEED,
    )
    takes_pairs = True
    sweeps = {
        "delta": Sweep(
            DELTA.label,
            "delta",
            lambda setup, model: around(typical_delta(setup), 6, 1.5),
            log=True,
            fixed={"outlier_share": None},
        ),
        "alpha": Sweep(ALPHA.label, "alpha", lambda setup, model: [step / 4 for step in range(13)]),
        "beta": Sweep(BETA.label, "beta", lambda setup, model: [step / 5 for step in range(6, 16)]),
    }
    views = {
        "steer": STEER,
        "convergence": convergence_view("objective", "step"),
        "watch": watch_view(_watch, PLANE_CONTROLS),
    }

    def build(self, setup: Setup) -> ECM:
        return ECM(
            n_clusters=setup[CLUSTERS],
            alpha=setup[ALPHA],
            beta=setup[BETA],
            delta=distance_or_none(setup, DELTA),
            outlier_share=setup[SHARE] / 100 if setup[BY_SHARE] else None,
            focal=affordable_family(setup, FAMILY),
            n_init=setup[STARTS],
            max_iter=setup[STEPS],
            tol=_LECTURE_TOL if setup[LECTURE] else TOL,
            random_state=setup[SEED],
            subspace=not setup[LECTURE],
            pair_strength=setup[STRENGTH],
            gaps=setup.dataset.gap_rule,
            robust=is_guarded(setup),
            **grouping_keywords(setup),
        )

    def for_a_part(self, model: ECM, share: float) -> dict[str, Any]:
        return {"delta": model.delta_ if model.outlier_share is None else None}

    def prototypes(self, model: ECM) -> Prototypes:
        return Prototypes(model.cluster_centers_, np.arange(model.n_clusters))

    def feature_shares(self, model: ECM) -> Array:
        return model.feature_shares()

    def remarks(self, model: ECM, setup: Setup) -> list[str]:
        chosen = [f"The fit chose δ = {number(model.delta_, 3)}."] if model.outlier_share is not None else []
        return [*chosen, *ignored_remarks(model, setup.data), *family_remarks(setup, FAMILY)]
