"""Several classifiers, discounted and combined."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from credal_lab.analysis.case_context import CaseContext
from credal_lab.analysis.method import ClassifyingMethod, Method
from credal_lab.inputs.setup import Setup
from credal_lab.methods.own import OwnClassifier
from credal_lab.phrases import joined
from credal_lab.settings.context import Control, Declared
from credal_lab.settings.controls import Choice, Choices
from evcore.belief.combination import RULE_NAMES
from evcore.classify.base import Evidence
from evcore.classify.fusion import EvidentialFusion

RULE = Choice(
    "fusion_rule",
    "Combination rule",
    "The cautious rule does not count shared evidence twice.",
    default="dempster",
    options={key: name for key, name in RULE_NAMES.items() if key != "conjunctive"},
)


class Fusion(ClassifyingMethod[EvidentialFusion]):
    label = "Fusion (to study combining)"
    summary = "Several classifiers testify, each discounted by its error on held-out rows."
    source = "Discounting and combination as in Denœux's lectures of 2009 and 2019."
    estimator = EvidentialFusion
    maps_outline_rows = True
    formulas = (
        (
            "A classifier with error ε is discounted before all are combined:",
            r"m' = (1 - \varepsilon)\, m + \varepsilon\, m_\Omega",
        ),
    )

    def __init__(self, classifiers: Mapping[str, Method[Any]]) -> None:
        self._classifiers = classifiers
        self._members = Choices(
            "members",
            "Classifiers to fuse",
            "Each runs with its own settings, which are under “More settings”.",
            reads=Setup,
            default=["eknn", "logistic"],
            options=lambda setup: self._options(),
        )
        self.controls = (self._members, RULE)

    def _options(self) -> dict[str, str]:
        methods = self._classifiers.items()
        ours = ((key, each) for key, each in methods if not isinstance(each, OwnClassifier))
        return {key: each.label for key, each in ours if each is not self and each.needs_a_fit}

    def _chosen(self, setup: Setup) -> list[Method[Any]]:
        return [self._classifiers[key] for key in setup[self._members]]

    def controls_for(self, setup: Setup) -> Sequence[Declared]:
        theirs = [control for method in self._chosen(setup) for control in method.controls]
        folded = [replace(each, place="fold") if isinstance(each, Control) else each for each in theirs]
        return [*self.controls, *folded]

    def build(self, setup: Setup) -> EvidentialFusion:
        members = [method.build(setup) for method in self._chosen(setup)]
        return EvidentialFusion(members, setup[RULE], gaps=setup.dataset.gap_rule)

    def settings_of(self, model: EvidentialFusion) -> str:
        rates = joined([f"{rate:.0%}" for rate in model.discount_rates_])
        return f"members of its own, discounted by {rates}"

    def piece_names(self, context: CaseContext, evidence: Evidence, titles: Sequence[str]) -> list[str]:
        labels = {method.estimator: method.label for method in self._classifiers.values()}
        # From Python, a member may be any classifier.
        names = [labels.get(type(member), type(member).__name__) for member in context.fold.model.estimators_]
        # Two members of one kind are still two witnesses.
        return [name if names.count(name) == 1 else f"{name} {j}" for j, name in enumerate(names, 1)]
