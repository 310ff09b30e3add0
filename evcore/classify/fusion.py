"""Several classifiers, each trusted as far as it has earned."""

import math
from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.frozen import FrozenEstimator

from evcore._utils.blocks import block_size, blocks
from evcore._utils.checks import check_choice
from evcore._utils.marked_rows import filled_cells, marked, unmarked
from evcore._utils.types import Array
from evcore.belief.combination import RULES, combine
from evcore.belief.labels import bayesian
from evcore.belief.masses import Masses, stack
from evcore.belief.weights import Interval
from evcore.classify._covering import CoveringByRefits
from evcore.classify._frames import take
from evcore.classify._members import Ensemble, Members
from evcore.classify._training import (
    fit_on_labels,
    fit_without,
    last_step,
    out_of_fold_error,
    probabilities,
    through_pipeline,
    with_tuned_parameters,
)
from evcore.classify.base import Evidence, EvidentialClassifier, join_pooled
from evcore.classify.eknn import EKNN
from evcore.classify.logistic import EvidentialLogistic


class EvidentialFusion(CoveringByRefits, Ensemble):
    """Classifier fusion by discounting.

    A member with the out-of-fold error ε gives (1 − ε) m + ε m_Ω, and a rule of `combine` pools these.

    Parameters
    ----------
    estimators : list of classifiers or of (name, classifier) pairs, optional
        Ordinary ones give their probabilities, or else their decision. None takes EK-NN and logistic
        regression. Parameters nest under a member's name or class, as in `eknn__n_neighbors`.
    rule : str, default "dempster"
        Any rule of `combine`. "cautious" does not count shared evidence twice.
    n_jobs : int, optional
        How many folds to fit at once.
    gaps : "refuse" or "unknown", default "refuse"
        With "unknown", NaN reaches the members, and each must take it in its own way.

    Attributes
    ----------
    estimators_, discount_rates_
        The fitted members, and the ε of each. None is below 0.5 / n, so no member is infallible.

    References
    ----------
    Z. Elouedi, K. Mellouli and P. Smets, "Assessing sensor reliability for multisensor data fusion within
    the transferable belief model", IEEE Trans. SMC B 34, 2004.

    Examples
    --------
    >>> from evcore import EvidentialFusion
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> EvidentialFusion().fit(X, y).predict(X[[0, 60]])
    array([0, 1])
    """

    _passes_gaps_on = True

    def __init__(
        self,
        estimators: Members | None = None,
        rule: str = "dempster",
        n_jobs: int | None = None,
        gaps: str = "refuse",
    ) -> None:
        self.estimators = estimators
        self.rule = rule
        self.n_jobs = n_jobs
        self.gaps = gaps

    def _read(self, X: Any, fitting: bool) -> Any:
        if filled_cells(X) is None or self.gaps == "unknown":
            return super()._read(X, fitting)
        # Each member makes of the marks what it can.
        return marked(super()._read(unmarked(X), fitting), filled_cells(X))

    def _members(self) -> list[Any]:
        if self.estimators is None:
            return [EKNN(gaps=self.gaps), EvidentialLogistic(gaps=self.gaps)]
        return list(self._given_members().values())

    def usual_coverage(self, labels: Masses) -> float | None:
        # A ready-made member cannot be fitted again without a row.
        is_ready_made = any(isinstance(member, FrozenEstimator) for _, member in self._named_members())
        return None if is_ready_made else super().usual_coverage(labels)

    def _without(self, X: Any, labels: Masses, test: Array) -> Self:
        """It keeps the discount rates, which would cost five more fits of each member."""
        fusion = copy(self)
        trials = map(with_tuned_parameters, self._members(), self.estimators_)
        fusion.estimators_ = [fit_without(trial, X, labels, self._groups, test) for trial in trials]
        return fusion

    def _fit(self, X: Any, labels: Masses) -> None:
        check_choice("rule", self.rule, RULES)
        members = self._members()
        self.estimators_ = [fit_on_labels(member, X, labels, self._groups) for member in members]
        trials = map(with_tuned_parameters, members, self.estimators_)
        errors = [out_of_fold_error(trial, X, labels, self._groups, self.n_jobs) for trial in trials]
        self.discount_rates_ = np.clip(errors, 0.5 / len(X), 1)

    def _member_masses(self, member: Any, X: Any) -> Masses:
        if isinstance(last_step(member), EvidentialClassifier):
            features, last = through_pipeline(member, X)
            return last.predict_mass(features)
        classes = self.classes_.tolist()
        return bayesian(probabilities(member, X, classes), classes)

    def _pieces(self, X: Any) -> list[Masses]:
        rated = zip(self.estimators_, self.discount_rates_, strict=True)
        return [self._member_masses(member, X).discount(rate) for member, rate in rated]

    def _combined(self, X: Any) -> tuple[Masses, Array]:
        pieces = self._pieces(X)
        return combine(pieces, self.rule).normalize(), combine(pieces, "conjunctive").mass(())

    def _block_size(self, X: Any) -> int:
        """The cost of a row is known only once the members have said which focal sets they use."""
        n_sets = [len(piece.focal) for piece in self._pieces(take(X, slice(1)))]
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
        return Evidence("classifier", np.arange(len(self.estimators_)), stack(self._pieces(case)), self.rule)
