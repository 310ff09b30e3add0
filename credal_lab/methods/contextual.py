"""EK-NN with contextual discounting."""

from dataclasses import replace

from credal_lab.analysis.method import ClassifyingMethod
from credal_lab.inputs.setup import Setup
from credal_lab.methods._neighbors import (
    K_SWEEP,
    NEIGHBOR_VIEWS,
    K,
    neighbour_settings,
    suggested,
)
from credal_lab.methods._tuning import FADE, or_auto
from evcore.classify.contextual import ContextualEKNN

UNWEIGHTED_K = replace(K, default=lambda setup: suggested(setup, weigh=False).n_neighbors)


class ContextualNeighbours(ClassifyingMethod[ContextualEKNN]):
    label = "Contextual EK-NN"
    summary = (
        "Like EK-NN, but how far a neighbour is trusted depends on the true class, "
        "and is learnt from the labels."
    )
    source = "Denœux, Kanjanatarakul and Sriboonchitta 2019."
    estimator = ContextualEKNN
    maps_outline_rows = True
    formulas = (
        (
            "If the true class is k, a neighbour is trusted to the degree",
            r"\beta_k = \alpha\, e^{-\gamma_k d^2}",
        ),
        ("The pooled plausibility is", r"pl(k) \propto \prod_j \left(1 - \beta_k + \beta_k\, pl_j(k)\right)"),
    )
    controls = (UNWEIGHTED_K, FADE)
    tuned = controls
    sweeps = {"k": K_SWEEP}
    views = NEIGHBOR_VIEWS

    def build(self, setup: Setup) -> ContextualEKNN:
        return ContextualEKNN(or_auto(setup, UNWEIGHTED_K), fade=setup[FADE], gaps=setup.dataset.gap_rule)

    def settings_of(self, model: ContextualEKNN) -> str:
        return neighbour_settings(model)
