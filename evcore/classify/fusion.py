"""Several classifiers as witnesses, each trusted as far as it has earned."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from evcore._blocks import block_size, blocks
from evcore._checks import check_choice
from evcore._types import Array
from evcore.belief.combination import RULES, combine
from evcore.belief.labels import bayesian
from evcore.belief.masses import Masses, stack
from evcore.belief.weights import Interval
from evcore.classify._frames import take
from evcore.classify._training import fit_on_labels, last_step, out_of_fold_error, through_pipeline
from evcore.classify.base import Evidence, EvidentialClassifier, join_pooled
from evcore.classify.eknn import EKNN
from evcore.classify.logistic import EvidentialLogistic
from evcore.errors import InputError


class EvidentialFusion(EvidentialClassifier):
    """Turn each classifier's output into masses, discount it by its out-of-fold error, and combine.

    estimators: classifiers, or (name, classifier) pairs. Ordinary ones give their probabilities, or else
        their decision. None fuses EK-NN with logistic regression. A member's parameters are nested under its
        name, or else under its class in lower case, as in `eknn__n_neighbors`.
    rule: any rule of `combine`; "cautious" suits classifiers that learnt from the same rows.

    Fitted: estimators_, discount_rates_. No rate is below 0.5 / n, so no witness is infallible.
    """

    def __init__(
        self, estimators: Sequence[Any] | None = None, rule: str = "dempster", n_jobs: int | None = None
    ) -> None:
        self.estimators = estimators
        self.rule = rule
        self.n_jobs = n_jobs

    def _named_members(self) -> list[tuple[str, Any]]:
        if not isinstance(self.estimators, list | tuple):
            return []
        named = [
            entry if _is_pair(entry) else (type(entry).__name__.lower(), entry) for entry in self.estimators
        ]
        totals = Counter(name for name, _ in named)
        seen: Counter[str] = Counter()
        members = []
        for name, member in named:
            seen[name] += 1
            members.append((name if totals[name] == 1 else f"{name}-{seen[name]}", member))
        return members

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = super().get_params(deep)
        if deep:
            for name, member in self._named_members():
                if hasattr(member, "get_params") and not isinstance(member, type):
                    params.setdefault(name, member)
                    params |= {f"{name}__{key}": value for key, value in member.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        # The list, then whole members, then their parameters: each may depend on the one before.
        self.estimators = params.pop("estimators", self.estimators)
        members = self._named_members()
        replaced = (params.keys() & dict(members).keys()) - self.get_params(deep=False).keys()
        if replaced:
            self.estimators = [
                (name, params.pop(name) if name in replaced else member) for name, member in members
            ]
        return super().set_params(**params)

    def _wraps_estimators(self) -> bool:
        return self.estimators is not None

    def _fit(self, X: Any, labels: Masses) -> None:
        check_choice("rule", self.rule, RULES)
        if self.estimators is None:
            members = [EKNN(min(5, len(X) // 2 or 1)), EvidentialLogistic()]
        else:
            members = [member for _, member in self._named_members()]
        if not members or not all(hasattr(member, "predict") for member in members):
            raise InputError("estimators must be a list of one or more classifiers.", "estimators")
        self.estimators_ = [fit_on_labels(member, X, labels) for member in members]
        errors = [out_of_fold_error(member, X, labels, self.n_jobs) for member in members]
        self.discount_rates_ = np.clip(errors, 0.5 / len(X), 1)

    def _testimony(self, member: Any, X: Any) -> Masses:
        if isinstance(last_step(member), EvidentialClassifier):
            features, last = through_pipeline(member, X)
            return last.predict_mass(features)
        if hasattr(member, "predict_proba"):
            shares = member.predict_proba(X) @ (member.classes_[:, None] == self.classes_)
        else:
            shares = member.predict(X)[:, None] == self.classes_
        return bayesian(shares, self.classes_.tolist())

    def _testimonies(self, X: Any) -> list[Masses]:
        rated = zip(self.estimators_, self.discount_rates_, strict=True)
        return [self._testimony(member, X).discount(rate) for member, rate in rated]

    def _combined(self, X: Any) -> tuple[Masses, Array]:
        testimonies = self._testimonies(X)
        return combine(testimonies, self.rule).normalize(), combine(testimonies, "conjunctive").mass(())

    def _block_size(self, X: Any) -> int:
        """The cost of a row is known only once the members have said which focal sets they use."""
        n_sets = [len(testimony.focal) for testimony in self._testimonies(take(X, slice(1)))]
        n_subsets = 2 ** len(self.classes_)
        n_products = math.prod(n_sets)
        if self.rule not in ("dubois_prade", "pcr6"):
            # The other rules take two sources at a time.
            n_products = min(n_products, n_subsets * max(n_sets))
        if self.rule == "cautious":
            n_products = max(n_products, n_subsets)
        return block_size(n_products * (len(n_sets) + 3))

    def _pool(self, X: Any) -> tuple[Masses, Array]:
        parts = blocks(len(X), self._block_size(X), "Combining the classifiers")
        return join_pooled((self._combined(take(X, block)) for block in parts), len(X))

    def _interval(self, X: Any) -> Interval:
        parts = blocks(len(X), self._block_size(X), "Combining the classifiers")
        return Interval.join([Interval.of(*self._combined(take(X, block))) for block in parts])

    def _evidence(self, case: Array) -> Evidence:
        return Evidence(
            "classifier", np.arange(len(self.estimators_)), stack(self._testimonies(case)), self.rule
        )


def _is_pair(entry: Any) -> bool:
    return isinstance(entry, tuple) and len(entry) == 2
