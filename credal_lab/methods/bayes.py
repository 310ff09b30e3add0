"""The generalised Bayes theorem."""

from collections.abc import Sequence

from credal_lab.analysis.case_context import CaseContext
from credal_lab.analysis.method import ClassifyingMethod
from credal_lab.inputs.setup import Setup
from credal_lab.methods._gaussians import SMOOTHING_SWEEPS, smoothing_of
from credal_lab.methods._tuning import EXTRAPOLATE, or_auto
from credal_lab.phrases import number
from evcore.classify.base import Evidence
from evcore.classify.bayes import GeneralizedBayes

SMOOTHING = smoothing_of(lambda setup: GeneralizedBayes(fade=False, gaps=setup.dataset.gap_rule))


class Bayes(ClassifyingMethod[GeneralizedBayes]):
    label = "Generalised Bayes"
    summary = (
        "Each class says how well the case would fit in it. When none fits, the conflict flags something new."
    )
    source = "Appriou 1991; Denœux and Smets 2006."
    estimator = GeneralizedBayes
    formulas = (
        (
            "With pl the χ² tail of the Mahalanobis distance to each class,",
            r"m(A) = \prod_{k \in A} pl_k \prod_{k \notin A} (1 - pl_k)",
        ),
    )
    controls = (SMOOTHING, EXTRAPOLATE)
    tuned = (SMOOTHING,)
    sweeps = SMOOTHING_SWEEPS

    def build(self, setup: Setup) -> GeneralizedBayes:
        return GeneralizedBayes(
            or_auto(setup, SMOOTHING), fade=not setup[EXTRAPOLATE], gaps=setup.dataset.gap_rule
        )

    def settings_of(self, model: GeneralizedBayes) -> str:
        return f"a smoothing of {number(model.reg_covar_, 3)}"

    def piece_names(self, context: CaseContext, evidence: Evidence, titles: Sequence[str]) -> list[str]:
        return [f"fit to {title}" for title, known in zip(titles, context.fold.known, strict=True) if known]
