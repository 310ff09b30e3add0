"""Several classifiers, each counted as far as it earns on held-out rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from credal_lab.analysis.case_context import CaseContext, Waterfall
from credal_lab.analysis.method import ClassifyingMethod
from credal_lab.inputs.setup import Setup
from credal_lab.methods._weights import by_feature, witness_kind
from credal_lab.phrases import joined
from credal_lab.settings.common import SEED
from evcore.classify._training import through_pipeline
from evcore.classify.base import Evidence
from evcore.classify.calibrated import CalibratedFusion
from evcore.classify.eknn import EKNN
from evcore.classify.logistic import EvidentialLogistic

_MAX_OPENED = 2
_LEAST_WEIGHT = 0.005


def _inside(context: CaseContext, position: int, weight: float) -> Waterfall | None:
    """A member's own pieces, scaled so that they add up to the weight that it was given."""
    model = context.fold.model
    X, member = through_pipeline(model.estimators_[position], model.fill_gaps(context.X))
    if isinstance(member, EKNN):
        evidence = member.explain(X)
        best, rival = np.log(evidence.masses.contour()[:, context.finalists()]).T
        names, weights = context.neighbour_names(evidence), best - rival
    elif member is model.estimators_[position] and isinstance(member, EvidentialLogistic):
        if witness_kind(member) != "feature":
            return None
        names, weights = by_feature(member, replace(context, X=X))
    else:
        return None
    return Waterfall(f"Inside {model.names_[position]}", names, weights * weight / weights.sum())


def _exponents(model: CalibratedFusion) -> str:
    return joined([f"{name} {tau:.2f}" for name, tau in zip(model.names_, model.exponents_, strict=True)])


class Combined(ClassifyingMethod[CalibratedFusion]):
    label = "Combined (for prediction)"
    summary = (
        "Neighbours, logistic regression and a forest all testify, "
        "each counted only as far as it has earned on held-out rows."
    )
    source = "Weights of evidence as in Denœux 2019; sets by conformal prediction (Vovk et al. 2005)."
    estimator = CalibratedFusion
    formulas = (
        (
            "Member s, with probabilities p, weighs against class k by",
            r"w_{sk} = \tau_s \left(\max_l \ln p_{sl} - \ln p_{sk}\right)",
        ),
        (
            "Dempster's rule pools them. The exponents τ ≥ 0 give held-out rows the greatest likelihood:",
            r"pl(k) \propto \prod_s p_{sk}^{\tau_s}",
        ),
    )
    controls = (SEED,)
    maps_outline_rows = True
    gives_probability = True

    def build(self, setup: Setup) -> CalibratedFusion:
        return CalibratedFusion(random_state=setup[SEED], gaps=setup.dataset.gap_rule)

    def settings_of(self, model: CalibratedFusion) -> str:
        return f"its own weights for the members: {_exponents(model)}"

    def remarks(self, model: CalibratedFusion, setup: Setup) -> list[str]:
        return [f"How far each member counts, where 1 takes it at its word: {_exponents(model)}."]

    def piece_names(self, context: CaseContext, evidence: Evidence, titles: Sequence[str]) -> list[str]:
        return list(context.fold.model.names_)

    def waterfalls(self, context: CaseContext) -> list[Waterfall]:
        model = context.fold.model
        against_best, against_rival = model.weights_against(context.X)[:, 0, context.finalists()].T
        weights = against_rival - against_best
        loudest = [s for s in np.argsort(-np.abs(weights)) if abs(weights[s]) >= _LEAST_WEIGHT]
        opened = [found for s in loudest if (found := _inside(context, s, weights[s]))]
        return [Waterfall("Weight of each member", list(model.names_), weights), *opened[:_MAX_OPENED]]
