"""The evidential K-nearest-neighbour rule."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from credal_lab.analysis.method import ClassifyingMethod, Sweep, around
from credal_lab.inputs.setup import THE_UNITS, Setup
from credal_lab.methods._neighbors import (
    K_SWEEP,
    NEIGHBOR_VIEWS,
    K,
    n_neighbors,
    suggested,
)
from credal_lab.phrases import first_few, number
from credal_lab.settings.common import rounded
from credal_lab.settings.context import Family
from credal_lab.settings.controls import Choice, Number
from credal_lab.settings.owners import Owner
from evcore._utils.cache import remembered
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
    default=lambda setup: suggested(setup).alpha,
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
    default=lambda setup: suggested(setup).gamma,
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
    source = "Denœux 1995; Zouhal and Denœux 1998."
    estimator = EKNN
    maps_outline_rows = True
    keeps_gaps = True
    formulas = (
        (
            "A neighbour of class k, at distance d, gives",
            r"m_j(\{k\}) = \alpha\, e^{-\gamma_k d^2}, \quad m_j(\Omega) = 1 - m_j(\{k\})",
        ),
        (
            "Dempster's rule pools the K nearest; rows that tie for the last places share them:",
            r"m = m_1 \oplus \dots \oplus m_K",
        ),
    )
    controls = (K, ALPHA, GAMMA_MODE, GAMMA, CLASS_GAMMAS)
    tuned = controls
    sweeps = {
        "gamma": Sweep(
            GAMMA.label, "gamma", lambda setup, model: around(_shared_gamma(setup), 30, 30), log=True
        ),
        "alpha": Sweep(ALPHA.label, "alpha", lambda setup, model: [step / 10 for step in range(1, 11)]),
        "k": K_SWEEP,
    }
    views = NEIGHBOR_VIEWS

    def build(self, setup: Setup) -> EKNN:
        gamma: float | list[float] | str = setup[GAMMA_MODE]
        if gamma == "shared":
            gamma = setup[GAMMA] if setup.is_set(GAMMA) else "auto"
        elif gamma == "each":
            gamma = [setup[slider] for slider in CLASS_GAMMAS.members(setup)]
        alpha = setup[ALPHA] if setup.is_set(ALPHA) else "auto"
        return EKNN(n_neighbors(setup), alpha, gamma, gaps=setup.dataset.gap_rule)

    def remarks(self, model: EKNN, setup: Setup) -> list[str]:
        if not isinstance(model.gamma, str) or model.gamma == "auto":
            return []
        return [f"The fit chose γ = {first_few([number(gamma, 3) for gamma in model.gamma_], 12)}."]
