"""Logistic regression, read as a pooling of evidence."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.case_context import CaseContext, Waterfall
from credal_lab.analysis.method import ClassifyingMethod, NotConverged
from credal_lab.analysis.plane_choice import PLANE_CONTROLS, plane_of
from credal_lab.analysis.view import Picture, View, always
from credal_lab.charts import charts, maps
from credal_lab.charts.figure import Panels
from credal_lab.charts.style import CONFLICT, IGNORANCE, INK
from credal_lab.inputs.setup import Setup
from credal_lab.methods._resampling import A_FEATURE, RESAMPLED_BAND, cases_along, feature_options
from credal_lab.methods._tuning import EXTRAPOLATE, training_rows, tuning_groups
from credal_lab.methods._weights import by_feature, origins, steps_of, unfaded, witness_kind, witness_names
from credal_lab.phrases import cut_note, number
from credal_lab.settings.common import SEED
from credal_lab.settings.controls import Choice, Choices, Number, Whole
from credal_lab.views.drawing import clickable, data_dots
from credal_lab.views.maps import MAX_MAPS
from evcore._utils.cache import remembered
from evcore._utils.limits import require_memory
from evcore._utils.parallel import long_work
from evcore._utils.types import Array
from evcore.belief.weights import pooled_interval
from evcore.classify._ridge import chosen_ridge, penalised_regression
from evcore.classify.base import Evidence
from evcore.classify.logistic import EvidentialLogistic
from evcore.classify.radial_basis import RadialBasis
from evcore.data.prepared import Prepared
from evcore.errors import InputError

Logistic = Classification[EvidentialLogistic]
_PERCEPTRON_RIDGE = 0.1
_BASES = {
    "linear": "The features as they are",
    "splines": "Splines",
    "rbf": "Radial bases",
    "kernel": "Gaussian kernel",
    "perceptron": "A perceptron's last layer",
}


def _basis_is(*bases: str) -> Callable[[Setup], bool]:
    return lambda setup: setup[BASIS] in bases


BASIS = Choice(
    "basis",
    "Evidence comes from",
    "Anything but the plain features allows curved borders.",
    default="linear",
    options=_BASES,
)
RIDGE = Number(
    "ridge",
    "Penalty on large weights",
    "Shrinks the weights of evidence. 0 is plain maximum likelihood.",
    reads=Setup,
    default=lambda setup: _suggested_ridge(setup),
    low=0.01,
    high=2000.0,
    log=True,
    allowed=(0.0, 1e6),
    automatic=True,
)
FIRST_LAYER = Whole(
    "layer1",
    "Units in the first layer",
    "More units can draw more intricate borders.",
    reads=Setup,
    default=20,
    low=2,
    high=50,
    when=_basis_is("perceptron"),
)
LAST_LAYER = Whole(
    "layer2",
    "Units in the last layer",
    "Each of these units is one witness.",
    reads=Setup,
    default=10,
    low=1,
    high=20,
    when=_basis_is("perceptron"),
)
KNOTS = Whole(
    "knots",
    "Knots",
    "More knots let each feature's effect bend more often.",
    reads=Setup,
    default=4,
    low=2,
    high=10,
    when=_basis_is("splines"),
)
CENTRES = Whole(
    "centres",
    "Centres",
    "Each centre gives one bump-shaped feature.",
    reads=Setup,
    default=12,
    low=2,
    high=60,
    when=_basis_is("rbf", "kernel"),
)
BASIS_SEED = SEED.only_when(Setup, _basis_is("rbf", "kernel", "perceptron"))


def _perceptron(setup: Setup) -> MLPClassifier:
    n_rows = setup.dataset.n_labelled
    # Large tables need fewer passes, and get larger batches.
    return MLPClassifier(
        (setup[FIRST_LAYER], setup[LAST_LAYER]),
        alpha=setup[RIDGE],
        learning_rate_init=0.01,
        batch_size=min(n_rows, max(100, n_rows // 100)),
        max_iter=max(30, min(500, 2_000_000 // n_rows)),
        random_state=setup[SEED],
    )


def _basis_steps(setup: Setup) -> list[Any]:
    n_centres = min(setup.dataset.n_labelled, setup[CENTRES])
    if setup[BASIS] == "rbf":
        return [RadialBasis(n_centres, setup[SEED])]
    if setup[BASIS] == "kernel":
        return [Nystroem(n_components=n_centres, random_state=setup[SEED])]
    if setup[BASIS] == "splines":
        n_numbers = 3 * setup.data.X.size * (setup[KNOTS] + 2)
        require_memory(n_numbers, "Building the splines", "Use fewer knots or features.")
        return [SplineTransformer(n_knots=setup[KNOTS])]
    return []


def _regression(setup: Setup, ridge: float) -> Pipeline:
    return make_pipeline(StandardScaler(), *_basis_steps(setup), penalised_regression(ridge, max_iter=1000))


@remembered
def _cross_validated_ridge(regression: Pipeline, data: Prepared, groups: Array | None) -> float:
    return long_work(chosen_ridge, regression, *training_rows(data), groups)


def _suggested_ridge(setup: Setup) -> float:
    if setup[BASIS] == "perceptron":
        return _PERCEPTRON_RIDGE
    return _cross_validated_ridge(_regression(setup, 1.0), setup.data, tuning_groups(setup))


def _has_units(result: Logistic) -> bool:
    return witness_kind(result.model) != "feature"


def _strongest_unit(result: Logistic) -> str:
    _, weights = result.model.weights_of_evidence(result.data.filled[:1000])
    return str(np.abs(weights).std(axis=0).sum(axis=1).argmax() + 1)


def _units(result: Logistic) -> dict[str, str]:
    kind = witness_kind(result.model).capitalize()
    return {str(j): f"{kind} {j}" for j in range(1, result.model.coef_.shape[1] + 1)}


UNIT = Choice(
    "unit",
    "Witness",
    "The hidden unit or basis function to look at.",
    reads=Classification,
    default=_strongest_unit,
    options=_units,
    when=_has_units,
)
WITNESSES = Choices(
    "witnesses",
    "Features to show",
    "Each feature is one witness.",
    reads=Classification,
    default=lambda result: list(feature_options(result))[:2],
    options=feature_options,
    at_most=3,
    when=lambda result: not _has_units(result),
    owner=A_FEATURE,
)


def _unit_maps(result: Logistic) -> Picture:
    """One unit's output, and its weight for each class."""
    unit = int(result[UNIT]) - 1
    name = _units(result)[result[UNIT]]
    plane = plane_of(result)
    xs, ys, cases = plane.grid()
    outputs, weights = (values[:, unit] for values in unfaded(result.model).weights_of_evidence(cases))
    # With two classes there is one weight, for the second.
    titles = result.titles[-weights.shape[1] :][: MAX_MAPS - 1]
    dots, thinned = data_dots(plane, result)
    panels = plane.panels([f"Output of {name.lower()}", *(f"Its weight for {title}" for title in titles)])
    panels.add([maps.signed(xs, ys, outputs, np.abs(outputs).max(), "output", (CONFLICT, IGNORANCE)), *dots])
    for k, title in enumerate(titles):
        weight_map = maps.signed(
            xs, ys, weights[:, k], np.abs(weights).max(), f"weight for {title}", key=k == 0
        )
        panels.add([weight_map, *dots], k + 1)
    sentence = f"{name} is one witness: blue where it speaks for a class, red where it speaks against."
    return clickable(
        result, plane, panels, sentence, thinned, cut_note(len(titles), weights.shape[1], "classes")
    )


def _along(result: Logistic, name: str) -> tuple[Array, Array]:
    """Positions across a feature's axis, and the weights (positions, its φ, classes) that they carry."""
    positions, cases = cases_along(result.data, name)
    _, weights = unfaded(result.model).weights_of_evidence(cases)
    return positions, weights[:, origins(result.model, result.data) == name]


def _only_zero(x: Array, y: Array) -> float | None:
    crossings = np.flatnonzero(np.diff(np.sign(y)))
    if len(crossings) != 1:
        return None
    i = crossings[0]
    return float(x[i] + (x[i + 1] - x[i]) * y[i] / (y[i] - y[i + 1]))


def _add_feature(panels: Panels, panel: int, result: Logistic, name: str) -> float | None:
    """Its weights above, and the masses that they give below. Returns the value at which it says nothing."""
    x, weights = _along(result, name)
    kind = result.data.encoder.kinds[name]
    totals = weights.sum(axis=1)
    titles = result.titles[: maps.MAX_LEGEND]
    silent_at = None
    if len(titles) == 2:
        panels.add(charts.curve(x, totals[:, 0], f"weight for {titles[1]}", tint=INK), panel)
        weights = np.concatenate([-weights, weights], axis=2) / 2
        silent_at = None if kind.categories else _only_zero(x, totals[:, 0])
    else:
        panels.add([charts.curve(x, totals[:, k], title, k) for k, title in enumerate(titles)], panel)
    panels.rule("y", 0, panel)
    silent_value = None
    if silent_at is not None:
        silent_value = float(kind.from_axis(np.array([silent_at]))[0])
        panels.rule("x", silent_at, panel, number(silent_value, 3))

    below = panel + panels.columns
    found = pooled_interval(np.maximum(weights, 0).sum(axis=1), np.maximum(-weights, 0).sum(axis=1))
    panels.add([charts.curve(x, found.belief[:, k], title, k) for k, title in enumerate(titles)], below)
    panels.add(charts.curve(x, found.ignorance, "ignorance", 2, IGNORANCE), below)
    panels.axis("y", "", below, range=[-0.03, 1.03])
    for each in (panel, below):
        panels.feature_axis("x", name, kind, (x[0], x[-1]), each)
    return silent_value


def _feature_curves(result: Logistic) -> Picture:
    names = [feature_options(result)[key] for key in result[WITNESSES]]
    if not names:
        raise InputError("No feature is chosen. Pick one or more under “Features to show”.")
    titles = [f"{kind} {name}" for kind in ("Weight of", "Masses from") for name in names]
    panels = Panels(titles, len(names), height=470)
    zeros = {name: _add_feature(panels, panel, result, name) for panel, name in enumerate(names)}
    sentence = "Each feature speaks for a class where its weight is above 0, and against it below."
    if silent := [f"{name} {number(zero, 3)}" for name, zero in zeros.items() if zero is not None]:
        sentence += f" At {' and at '.join(silent)}, it says nothing: ignorance is total."
    return Picture(panels.spec(), sentence, (cut_note(maps.MAX_LEGEND, len(result.titles), "classes"),))


WEIGHTS = View[Logistic](
    group="Explain",
    label="Weights of evidence",
    guide="A weight of 0 says nothing; the further from 0, the stronger the evidence.",
    draw=lambda result: _unit_maps(result) if _has_units(result) else _feature_curves(result),
    reveals_rows=always,  # A curve runs from a feature's least value to its greatest.
    controls=(UNIT, WITNESSES, *(control.only_when(Logistic, _has_units) for control in PLANE_CONTROLS)),
)


class LogisticEvidence(ClassifyingMethod[EvidentialLogistic]):
    label = "Logistic regression"
    summary = (
        "Each feature is a witness for or against each class; "
        "the usual probability is their pooled plausibility."
    )
    source = "Denœux 2019."
    estimator = EvidentialLogistic
    formulas = (
        (
            "Feature j weighs for class k, or against it when negative:",
            r"w_{jk} = \beta_{jk}\, \phi_j(x) + \alpha_{jk}",
        ),
        ("A weight w gives the mass 1 − e⁻ʷ. With all pooled,", r"p(k) = pl(k) \Big/ \sum_l pl(l)"),
    )
    controls = (BASIS, RIDGE, FIRST_LAYER, LAST_LAYER, KNOTS, CENTRES, BASIS_SEED, EXTRAPOLATE)
    tuned = (RIDGE,)
    views = {"weights": WEIGHTS, "band": RESAMPLED_BAND}
    gives_probability = True
    case_remark = (
        "The waterfall shows the base rate apart. In the masses it is shared out among the features, so one "
        "that says nothing itself still leans towards the commoner class."
    )

    def build(self, setup: Setup) -> EvidentialLogistic:
        return self._model(setup).set_params(gaps=setup.dataset.gap_rule, fade=not setup[EXTRAPOLATE])

    def _model(self, setup: Setup) -> EvidentialLogistic:
        if setup[BASIS] == "perceptron":
            return EvidentialLogistic(make_pipeline(StandardScaler(), _perceptron(setup)))
        is_linear = setup[BASIS] == "linear"
        if not setup.is_fixed(RIDGE):
            return (
                EvidentialLogistic() if is_linear else EvidentialLogistic(_regression(setup, 1.0), ridge="cv")
            )
        if is_linear and setup[RIDGE] == 0:
            return EvidentialLogistic(ridge=0)
        return EvidentialLogistic(_regression(setup, max(setup[RIDGE], 1e-4)))

    def settings_of(self, model: EvidentialLogistic) -> str:
        is_chosen = hasattr(model, "ridge_") and model.ridge in (None, "cv")
        return f"a penalty of {number(model.ridge_, 3)}" if is_chosen else ""

    def piece_names(self, context: CaseContext, evidence: Evidence, titles: Sequence[str]) -> list[str]:
        return witness_names(context.fold.model, context)

    def waterfalls(self, context: CaseContext) -> list[Waterfall]:
        return [Waterfall("Weights of evidence", *by_feature(context.fold.model, context))]

    def warnings(self, model: EvidentialLogistic) -> list[NotConverged]:
        if any(np.max(last.n_iter_) >= last.max_iter for last in steps_of(model)[-1:]):
            return [NotConverged("Raise the penalty, or use fewer features.")]
        return []
