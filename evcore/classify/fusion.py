"""Several classifiers as witnesses, each trusted as far as it has earned."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from evcore._checks import check_choice
from evcore._progress import report
from evcore._types import Array
from evcore.belief.combination import RULES, combine
from evcore.belief.labels import bayesian
from evcore.belief.masses import Masses, stack
from evcore.classify._training import fit_on_labels, out_of_fold_error
from evcore.classify.base import Evidence, EvidentialClassifier
from evcore.classify.eknn import EKNN
from evcore.classify.logistic import EvidentialLogistic
from evcore.errors import InputError

# Rows are combined in blocks of about this many products.
_BLOCK = 4_000_000


class EvidentialFusion(EvidentialClassifier):
    """Turn each classifier's output into masses, discount it by its out-of-fold error, and combine.

    estimators: classifiers, or (name, classifier) pairs. Ordinary ones give their probabilities, or else
        their decision. None fuses EK-NN with logistic regression.
    rule: any rule of `combine`; "cautious" suits classifiers that learnt from the same rows.

    Fitted: estimators_, discount_rates_. No rate is below 0.5 / n, so no witness is infallible.
    """

    def __init__(
        self, estimators: Sequence[Any] | None = None, rule: str = "dempster", n_jobs: int | None = None
    ) -> None:
        self.estimators = estimators
        self.rule = rule
        self.n_jobs = n_jobs

    def _fit(self, X: Array, labels: Masses) -> None:
        check_choice("rule", self.rule, RULES)
        given = (
            [EKNN(min(5, len(X) // 2 or 1)), EvidentialLogistic()]
            if self.estimators is None
            else self.estimators
        )
        listed = given if isinstance(given, list | tuple) else []
        members = [entry[1] if isinstance(entry, tuple) else entry for entry in listed]
        if not members or not all(hasattr(member, "predict") for member in members):
            raise InputError("estimators must be a list of one or more classifiers.", "estimators")
        self.estimators_ = [fit_on_labels(member, X, labels) for member in members]
        errors = [out_of_fold_error(member, X, labels, self.n_jobs) for member in members]
        self.discount_rates_ = np.clip(errors, 0.5 / len(X), 1)

    def _testimony(self, member: Any, X: Array) -> Masses:
        while isinstance(member, Pipeline) and isinstance(member[-1], EvidentialClassifier):
            X = member[:-1].transform(X) if len(member) > 1 else X
            member = member[-1]
        if isinstance(member, EvidentialClassifier):
            return member.predict_mass(X)
        if hasattr(member, "predict_proba"):
            shares = member.predict_proba(X) @ (member.classes_[:, None] == self.classes_)
        else:
            shares = member.predict(X)[:, None] == self.classes_
        return bayesian(shares, self.classes_.tolist())

    def _testimonies(self, X: Array) -> list[Masses]:
        rated = zip(self.estimators_, self.discount_rates_, strict=True)
        return [self._testimony(member, X).discount(rate) for member, rate in rated]

    def _pool(self, X: Array) -> tuple[Masses, Array]:
        products = math.prod(len(testimony.focal) for testimony in self._testimonies(X[:1]))
        size = max(1, _BLOCK // min(products, 4 ** len(self.classes_)))
        pooled = []
        conflicts = []
        for start in range(0, len(X), size):
            report("Combining the classifiers", start / len(X))
            testimonies = self._testimonies(X[start : start + size])
            pooled.append(combine(testimonies, self.rule).normalize())
            conflicts.append(combine(testimonies, "conjunctive").mass(()))
        return stack(pooled), np.concatenate(conflicts)

    def _evidence(self, case: Array) -> Evidence:
        return Evidence(
            "classifier", np.arange(len(self.estimators_)), stack(self._testimonies(case)), self.rule
        )
