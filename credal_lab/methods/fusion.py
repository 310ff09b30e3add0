"""Several classifiers, discounted and combined."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from credal_lab.analysis.classification import Classification
from credal_lab.analysis.hearing import Hearing
from credal_lab.analysis.method import ClassifyingMethod, Method
from credal_lab.inputs.setup import Setup
from credal_lab.settings.controls import Choice, Choices
from evcore.belief.combination import RULE_NAMES
from evcore.classify.base import Evidence
from evcore.classify.fusion import EvidentialFusion
from evcore.errors import InputError

_TUNED = "_tuned"
RULE = Choice(
    "fusion_rule",
    "Combination rule",
    "The cautious rule does not count shared evidence twice.",
    default="dempster",
    options={key: name for key, name in RULE_NAMES.items() if key != "conjunctive"},
)


class Fusion(ClassifyingMethod[EvidentialFusion]):
    label = "Fusion of classifiers"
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
            "A tuned one runs with the settings suggested for this table; the others with fixed ones.",
            default=[f"eknn{_TUNED}", f"logistic{_TUNED}"],
            options=lambda setup: self._options(),
        )
        self.controls = (self._members, RULE)

    def _options(self) -> dict[str, str]:
        methods = {
            key: each for key, each in self._classifiers.items() if each is not self and each.needs_a_fit
        }
        tuned = {f"{key}{_TUNED}": f"{each.label}, tuned" for key, each in methods.items() if each.tuned}
        return tuned | {key: each.label for key, each in methods.items()}

    def _member(self, key: str, setup: Setup) -> Any:
        method = self._classifiers[key.removesuffix(_TUNED)]
        return method.build(
            setup if key.endswith(_TUNED) else setup.changed(**method.lecture_settings(setup))
        )

    def build(self, setup: Setup) -> EvidentialFusion:
        members = [self._member(key, setup.at_defaults()) for key in setup[self._members]]
        return EvidentialFusion(members, setup[RULE])

    def piece_names(
        self, result: Classification[EvidentialFusion], hearing: Hearing, evidence: Evidence
    ) -> list[str]:
        names = [type(member).__name__ for member in result.model.estimators_]
        for position, member in enumerate(result.model.estimators_):
            with suppress(InputError):  # From Python, a member may be any classifier.
                names[position] = result.task.method_of(member).label
        # Two members of one kind are still two witnesses.
        return [name if names.count(name) == 1 else f"{name} {j}" for j, name in enumerate(names, 1)]
