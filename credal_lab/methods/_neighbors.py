"""What the two nearest-neighbour classifiers share."""

from collections.abc import Mapping

import numpy as np
from sklearn.base import clone

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.case import CASE_CONTROLS, case_of, require_values
from credal_lab.analysis.classification import internal_scores, scores_of, with_estimator
from credal_lab.analysis.design import fewest_training_rows
from credal_lab.analysis.method import Sweep, counts_up_to
from credal_lab.analysis.plane_choice import PLANE_CONTROLS, plane_of
from credal_lab.analysis.view import Picture, View, always
from credal_lab.charts import charts, maps
from credal_lab.charts.figure import Panels, animated
from credal_lab.inputs.setup import Setup
from credal_lab.methods._feature_weights import learns_weights
from credal_lab.methods._tuning import FADE, training_rows, tuning_groups
from credal_lab.phrases import cut_note, first_few, joined, number
from credal_lab.settings.controls import Whole
from credal_lab.views.card import BOUNDS_TITLE, most_plausible_few
from credal_lab.views.contest import VOTING, voting
from credal_lab.views.drawing import MAX_STEPS, data_dots, plane_and_panel
from credal_lab.views.scores import badness, evaluated, evaluation_view, internal_curve
from credal_lab.wording.cases import which_model
from evcore._utils.cache import remembered
from evcore._utils.gaps import gaps_of
from evcore._utils.parallel import long_work
from evcore._utils.types import Array
from evcore.belief.combination import combine
from evcore.belief.labels import class_support
from evcore.belief.weights import Interval
from evcore.classify._eknn_tuning import Tuning, best_tuning
from evcore.classify._neighbor_base import without_gaps
from evcore.classify.contextual import ContextualEKNN
from evcore.classify.eknn import EKNN
from evcore.data.prepared import Prepared
from evcore.errors import InputError


def suggested(setup: Setup, weigh: bool) -> Tuning:
    return _tuning(setup.data, tuning_groups(setup), weigh, setup[FADE])


@remembered
def _tuning(data: Prepared, groups: Array | None, weigh: bool, fade: bool) -> Tuning:
    rows, labels = training_rows(data)
    if data.has_gaps:
        rows, labels = without_gaps(gaps_of(data.X_train, class_support(labels)), data.X_train, labels)
    return long_work(best_tuning, rows, labels, groups, weigh, fade)


K = Whole(
    "k",
    "Neighbours (K)",
    "How many of the nearest rows are heard as witnesses.",
    reads=Setup,
    default=lambda setup: suggested(setup, learns_weights(setup)).n_neighbors,
    low=1,
    high=lambda setup: max(2, min(50, setup.dataset.n_labelled)),
    allowed=(1, 10_000),
    automatic=True,
)
K_SWEEP = Sweep(
    K.label, "n_neighbors", lambda setup, model: counts_up_to(max(1, min(40, setup.dataset.n_labelled // 2)))
)


def neighbour_settings(model: EKNN | ContextualEKNN) -> str:
    gammas = [number(gamma, 3) for gamma in (model.gamma_ if np.ptp(model.gamma_) else model.gamma_[:1])]
    return f"K = {model.n_neighbors_}, α = {model.alpha_:.2f} and γ = {first_few(gammas, 12)}"


def error_curves(ks: list[int], errors: Mapping[str, list[float]]) -> Panels:
    panels = Panels().add([charts.curve(ks, errors[name], name, k) for k, name in enumerate(errors)])
    return panels.axis("x", "neighbours (K)").axis("y", "error on held-out rows", tickformat=".1~%")


def _lowest(ks: list[int], errors: list[float], digits: str) -> str:
    best = [str(k) for k, error in zip(ks, errors, strict=True) if error == min(errors)]
    return f"K = {joined(best)} ({min(errors):{digits}})"


def _error_by_k(result: Classification) -> Picture:
    measure, digits = badness(result)
    ks = [
        k for k in (*range(1, 16), 20, 25, 30, 40) if k <= max(1, fewest_training_rows(result.fit.design) - 1)
    ]
    entrants = {
        result.method.label: [
            with_estimator(result, clone(result.model).set_params(n_neighbors=k)) for k in ks
        ],
        VOTING: [voting(result, k) for k in ks],
    }
    errors = {name: [scores_of(each).figures[measure].value for each in entrants[name]] for name in entrants}
    own, by_vote = (_lowest(ks, each, digits) for each in errors.values())
    sentence = f"The {measure} is lowest at {own}; a plain vote does best at {by_vote}."
    panels = error_curves(ks, errors).axis("y", f"{measure} on held-out rows", tickformat=digits)
    internal = [
        each.figures[measure].value for each in map(internal_scores, entrants[result.method.label]) if each
    ]
    if len(internal) == len(ks):
        panels.add(internal_curve(ks, internal))
    return evaluated(result, panels.spec(), sentence)


def _watch(result: Classification) -> Picture:
    case = case_of(result.setup)
    require_values(case)
    plane = plane_of(result)
    context = result.fit.case_context(case)
    if context is None:
        raise InputError("Without this row, too few classes are left. Add rows, or choose another.")
    evidence = context.fold.model.explain(context.X)
    neighbors = context.fold.rows[evidence.sources][:MAX_STEPS]
    listed = most_plausible_few(result.fit.of_case(case).interval)
    dots, thinned = data_dots(plane, result)
    spot = plane.project(case.X)

    pooled = evidence.masses[0].discount(1)
    agreement = 1.0
    frames = []
    for n_heard in range(len(neighbors) + 1):
        if n_heard:
            joint = combine([pooled, evidence.masses[n_heard - 1]], "conjunctive")
            pooled = joint.normalize()
            agreement *= 1 - joint.mass(())[0]
        panels = plane_and_panel(plane, [f"{case.title} and its neighbours", BOUNDS_TITLE])
        panels.layout["grid"]["xgap"] = 0.3
        panels.add([*dots, maps.rings(spot, "the case")])
        panels.add([maps.trail(np.vstack([spot, plane.xy[[j]]])) for j in neighbors[:n_heard]])
        so_far = Interval.of(pooled, np.array([1 - agreement]))
        charts.add_intervals(panels, 1, listed, result.titles, so_far, result.task.conflict_name)
        frames.append(panels.spec())

    names = context.neighbour_names(evidence)[: len(neighbors)]
    labels = [f"Neighbour {rank}: {name}" for rank, name in enumerate(names, 1)]
    sentence = (
        "Before any neighbour speaks, all is ignorance. "
        "Each one turns some of it into belief, or into conflict if it disagrees."
    )
    notes = (
        which_model(result, case),
        plane.statement,
        thinned,
        cut_note(len(neighbors), len(evidence.sources), "neighbours"),
    )
    return Picture(animated(frames, ["No neighbour yet", *labels]), sentence, notes, plane=plane)


NEIGHBOR_VIEWS = {
    "error_k": evaluation_view("Error against K", "Lower is better.", _error_by_k),
    "watch": View(
        group="Play",
        label="Watch it work",
        guide="Each line joins the case to a neighbour that has been heard.",
        draw=_watch,
        reveals_rows=always,
        controls=(*CASE_CONTROLS, *PLANE_CONTROLS),
    ),
}
