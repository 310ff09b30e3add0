"""The evidential K-nearest-neighbour rule."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from credal_lab.analysis.method import ClassifyingMethod, Sweep, around
from credal_lab.inputs.setup import THE_UNITS, Setup
from credal_lab.methods._feature_weights import (
    FEATURE_WEIGHTS,
    WEIGHTS_VIEW,
    has_weights,
    learns_weights,
    weights_remark,
)
from credal_lab.methods._neighbors import (
    K_SWEEP,
    NEIGHBOR_VIEWS,
    K,
    neighbour_settings,
    suggested,
)
from credal_lab.methods._tuning import FADE, or_auto
from credal_lab.phrases import first_few, number
from credal_lab.settings.common import rounded
from credal_lab.settings.context import Family
from credal_lab.settings.controls import Choice, Number
from credal_lab.settings.owners import Owner
from evcore._utils.cache import remembered
from evcore.classify._eknn_tuning import Tuning
from evcore.classify._neighbor_base import heuristic_gamma
from evcore.classify.eknn import EKNN
from evcore.data.prepared import Prepared
from evcore.evaluation.folds import training_labels

_MAX_GAMMA_SLIDERS = 12
_MODES = {
    "shared": "One for all classes",
    "each": "One a class",
    "heuristic": "From each class's spread",
    "learn": "Learnt",
}


@remembered
def _typical_gammas(data: Prepared) -> list[float]:
    return heuristic_gamma(
        data.filled[data.labelled], training_labels(data, hard=False)[data.labelled]
    ).tolist()


def _shared_gamma(setup: Setup) -> float:
    return float(np.exp(np.log(_typical_gammas(setup.data)).mean()))


def _suggested(setup: Setup) -> Tuning:
    return suggested(setup, learns_weights(setup))


def _modes(setup: Setup) -> dict[str, str]:
    has_few_classes = len(setup.data.classes) <= _MAX_GAMMA_SLIDERS
    return {key: text for key, text in _MODES.items() if key != "each" or has_few_classes}


def _gamma_slider(key: str, label: str, typical: Callable[[Setup], float], mode: str) -> Number[Setup]:
    return Number(
        key,
        label,
        "How fast trust fades with distance. The larger γ is, the sooner ignorance takes over.",
        reads=Setup,
        default=lambda setup: rounded(typical(setup), 2),
        low=lambda setup: typical(setup) / 100,
        high=lambda setup: typical(setup) * 100,
        log=True,
        when=lambda setup: setup[GAMMA_MODE] == mode,
        owner=THE_UNITS,
    )


def _class_gamma(k: int, name: str) -> Number[Setup]:
    slider = _gamma_slider(
        f"gamma{k + 1}", f"Fading (γ) for {name}", lambda s: _typical_gammas(s.data)[k], "each"
    )
    return replace(
        slider, owner=Owner("another class or other units", Setup, lambda s: [name, *THE_UNITS.names(s)])
    )


ALPHA = Number(
    "alpha",
    "Greatest trust (α)",
    "How far a neighbour is trusted when it lies exactly on the case.",
    reads=Setup,
    default=lambda setup: _suggested(setup).alpha,
    low=0.05,
    high=1.0,
    step=0.01,
    allowed=(1e-6, 1.0),
    automatic=True,
)
GAMMA_MODE = Choice(
    "gamma_mode",
    "How γ is set",
    "γ says how fast trust fades with distance.",
    reads=Setup,
    default="shared",
    options=_modes,
    place="fold",
)
GAMMA = replace(
    _gamma_slider("gamma", "Fading with distance (γ)", _shared_gamma, "shared"),
    default=lambda setup: _suggested(setup).gamma,
    high=lambda setup: max(100 * _shared_gamma(setup), 10 * _suggested(setup).gamma),
    automatic=True,
)
CLASS_GAMMAS = Family(
    reads=Setup,
    key="gamma<class>",
    pattern=r"gamma\d+",
    label="Fading (γ) for each class",
    make=lambda setup: [_class_gamma(k, name) for k, name in enumerate(setup.data.classes)],
)


class NearestNeighbours(ClassifyingMethod[EKNN]):
    label = "Nearest neighbours (EK-NN)"
    summary = "Each nearby row is a witness for its own class, trusted less the further away it is."
    source = "Denœux 1995; Zouhal and Denœux 1998; for the feature weights, Lian, Ruan and Denœux 2016."
    estimator = EKNN
    maps_outline_rows = True
    formulas = (
        (
            "A neighbour of class k, at distance d, gives",
            r"m_j(\{k\}) = \alpha\, e^{-\gamma_k d^2}, \quad m_j(\Omega) = 1 - m_j(\{k\})",
        ),
        ("Each feature has a weight w in that distance:", r"d^2 = \sum_f (w_f\, \Delta x_f)^2"),
        (
            "Dempster's rule pools the K nearest; rows that tie for the last places share them:",
            r"m = m_1 \oplus \dots \oplus m_K",
        ),
    )
    controls = (K, ALPHA, GAMMA_MODE, GAMMA, CLASS_GAMMAS, FEATURE_WEIGHTS, FADE)
    tuned = controls
    sweeps = {
        "gamma": Sweep(
            GAMMA.label,
            "gamma",
            lambda setup, model: around(max(_shared_gamma(setup), _suggested(setup).gamma), 30, 30),
            log=True,
            fixed=lambda model: {"feature_weights": "learn"} if model.learns_weights() else {},
        ),
        "alpha": Sweep(ALPHA.label, "alpha", lambda setup, model: [step / 10 for step in range(1, 11)]),
        "k": K_SWEEP,
    }
    views = NEIGHBOR_VIEWS | {"weights": WEIGHTS_VIEW}

    def build(self, setup: Setup) -> EKNN:
        gamma: float | list[float] | str = setup[GAMMA_MODE]
        if gamma == "shared":
            gamma = or_auto(setup, GAMMA)
        elif gamma == "each":
            gamma = [setup[slider] for slider in CLASS_GAMMAS.members(setup)]
        weights: str | None = "auto"
        if FEATURE_WEIGHTS.applies(setup) and not setup[FEATURE_WEIGHTS]:
            weights = None
        elif learns_weights(setup) and gamma != "auto":
            weights = "learn"  # Moving γ must not switch them off.
        return EKNN(
            or_auto(setup, K),
            or_auto(setup, ALPHA),
            gamma,
            gaps=setup.dataset.gap_rule,
            feature_weights=weights,
            fade=setup[FADE],
        )

    def settings_of(self, model: EKNN) -> str:
        weights = "feature weights of its own" if has_weights(model) else "no feature weights"
        return neighbour_settings(model) + (f", and {weights}" if model.learns_weights() else "")

    def remarks(self, model: EKNN, setup: Setup) -> list[str]:
        remarks = [weights_remark(model, setup.data)]
        if isinstance(model.gamma, str) and model.gamma != "auto":
            remarks.append(
                f"The fit chose γ = {first_few([number(gamma, 3) for gamma in model.gamma_], 12)}."
            )
        return [remark for remark in remarks if remark]
