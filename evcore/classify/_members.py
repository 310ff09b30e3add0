"""The classifiers that a fusion pools: how their parameters are named, and the usual ones."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.ensemble import RandomForestClassifier

from evcore._utils.blocks import timed_blocks
from evcore._utils.limits import require_memory
from evcore._utils.types import Array
from evcore.belief.labels import class_support
from evcore.belief.masses import Masses
from evcore.classify.base import EvidentialClassifier
from evcore.errors import InputError

_LEAST_SHRINKAGE = 1e-3
_MAX_ROWS_A_TREE = 10_000

Members = Sequence[BaseEstimator | tuple[str, BaseEstimator]]


class Ensemble(EvidentialClassifier):
    """`estimators` holds classifiers or (name, classifier) pairs, whose parameters nest as in a pipeline."""

    estimators: Members | None

    def _named_members(self) -> list[tuple[str, Any]]:
        if not isinstance(self.estimators, list | tuple):
            return []
        named = [_with_name(entry) for entry in self.estimators]
        totals = Counter(name for name, _ in named)
        seen: Counter[str] = Counter()
        members = []
        for name, member in named:
            seen[name] += 1
            members.append((name if totals[name] == 1 else f"{name}-{seen[name]}", member))
        return members

    def _given_members(self) -> dict[str, Any]:
        members = dict(self._named_members())
        if not members or not all(hasattr(member, "predict") for member in members.values()):
            raise InputError("estimators must be a list of one or more classifiers.", "estimators")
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


def _with_name(entry: Any) -> tuple[str, Any]:
    is_pair = isinstance(entry, tuple) and len(entry) == 2
    return entry if is_pair else (type(entry).__name__.lower(), entry)


class DiscriminantMetric(TransformerMixin, BaseEstimator):
    """The directions that separate the class means, in units of the spread within a class.

    It is linear discriminant analysis that takes soft labels. The features should be standardised.
    """

    def fit(self, X: Array, y: Masses) -> Self:
        n_rows, n_features = X.shape
        require_memory(4 * n_features**2, "Learning a metric", "Choose fewer features.")
        support = class_support(y)
        support = support[:, support.any(axis=0)] / support.sum()
        shares = support.sum(axis=0)
        weights = support.sum(axis=1)
        centred = X - weights @ X
        means = support.T @ centred / shares[:, None]
        within = (centred.T * weights) @ centred - (means.T * shares) @ means
        # The fewer rows there are for each feature, the less their correlations are believed.
        within += (n_features / n_rows + _LEAST_SHRINKAGE) * np.eye(n_features)
        directions = np.linalg.solve(within, means.T)
        variances, axes = np.linalg.eigh(means @ directions)
        kept = variances > 1e-9 * variances.max()
        self.components_ = directions @ axes[:, kept] / np.sqrt(variances[kept]) if kept.any() else directions
        return self

    def transform(self, X: Array) -> Array:
        # Not a matrix product, whose rounding depends on a row's position: equal rows must stay equal.
        return np.einsum("ij,jk->ik", X, self.components_)


class Forest(RandomForestClassifier):
    """A random forest that is grown a few trees at a time, so that it reports progress and can be ended.

    scikit-learn's takes no callback, and its `fit` is silent for 6 s on 10,000 rows of 30 features.
    """

    n_estimators: int
    oob_score: bool

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        asked = self.get_params()
        if len(X) > _MAX_ROWS_A_TREE:
            self.max_samples = _MAX_ROWS_A_TREE
        try:
            for trees in timed_blocks(asked["n_estimators"], asked["n_estimators"], "Growing the forest"):
                self.n_estimators = trees.stop
                self.warm_start = trees.start > 0
                self.oob_score = asked["oob_score"] and trees.stop == asked["n_estimators"]
                super().fit(X, y, sample_weight)
        finally:
            self.set_params(**asked)
        return self
