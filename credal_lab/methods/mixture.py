"""A Gaussian mixture, learnt from soft labels."""

from collections.abc import Sequence

from credal_lab.analysis.case_context import CaseContext
from credal_lab.analysis.method import ClassifyingMethod, NotConverged
from credal_lab.inputs.setup import Setup
from credal_lab.methods._gaussians import SMOOTHING_SWEEPS, smoothing_of
from credal_lab.methods._tuning import EXTRAPOLATE, or_auto
from credal_lab.phrases import number
from credal_lab.settings.controls import Choice
from evcore.classify.base import Evidence
from evcore.classify.mixture import SoftLabelMixture

COVARIANCE = Choice(
    "covariance",
    "Shape of the classes",
    "A shared shape needs fewer rows.",
    default="full",
    options={"full": "Each class has its own", "tied": "All classes share one"},
)
SMOOTHING = smoothing_of(
    lambda setup: SoftLabelMixture(setup[COVARIANCE], fade=False, gaps=setup.dataset.gap_rule)
)


class Mixture(ClassifyingMethod[SoftLabelMixture]):
    label = "Gaussian mixture"
    summary = (
        "One bell-shaped cloud a class, learnt from labels that may be doubtful. "
        "Among the rows it gives plain probabilities."
    )
    source = "Côme, Oukhellou, Denœux and Aknin 2009."
    estimator = SoftLabelMixture
    formulas = (
        (
            "EM maximises, over the shares π and the Gaussians f,",
            r"\sum_i \ln \sum_k pl_{ik}\, \pi_k\, f_k(x_i)",
        ),
    )
    controls = (COVARIANCE, SMOOTHING, EXTRAPOLATE)
    tuned = (SMOOTHING,)
    sweeps = SMOOTHING_SWEEPS

    def build(self, setup: Setup) -> SoftLabelMixture:
        return SoftLabelMixture(
            setup[COVARIANCE],
            or_auto(setup, SMOOTHING),
            fade=not setup[EXTRAPOLATE],
            gaps=setup.dataset.gap_rule,
        )

    def settings_of(self, model: SoftLabelMixture) -> str:
        return f"a smoothing of {number(model.reg_covar_, 3)}"

    def piece_names(self, context: CaseContext, evidence: Evidence, titles: Sequence[str]) -> list[str]:
        if len(evidence.masses) == 1:
            return ["the mixture, discounted for distance or gaps"]
        return ["how common each class is", "how well the case fits"]

    def warnings(self, model: SoftLabelMixture) -> list[NotConverged]:
        if model.n_iter_ >= model.max_iter:
            return [NotConverged("Raise the smoothing, or use fewer features.")]
        return []
