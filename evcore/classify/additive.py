"""A generalised additive model read as pooled evidence: a table of weights that holds no row."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from evcore._utils.checks import check_number, is_word
from evcore._utils.gaps import Gaps
from evcore._utils.limits import require_memory
from evcore._utils.types import Array
from evcore.belief.labels import class_support
from evcore.belief.masses import Masses
from evcore.belief.weights import pooled_masses
from evcore.classify._covering import CoveringClassifier
from evcore.classify._familiarity import familiarity_of_a_sample
from evcore.classify._folds import group_folds, usable_folds
from evcore.classify._ridge import chosen_ridge, penalised_regression
from evcore.classify._training import fit_in_place, held_out_logs, require_support
from evcore.classify.base import Evidence, WeighingClassifier
from evcore.errors import InputError

KNOT_QUANTILES = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)


class EvidentialAdditive(CoveringClassifier, WeighingClassifier):
    """An additive logistic model: each value of each feature is a weight of evidence for or against a class.

    Each of a row's J known features weighs w_jk = f_jk(x_j) + b_k / J for class k, and Dempster's rule pools
    the weights. f_jk is straight between knots, level beyond them, and averages 0 over the training rows.
    b is the base rate, which counts in full however few features are known.

    Parameters
    ----------
    knots : list of increasing arrays, one a feature, optional
        None takes seven quantiles of each feature, or all values of a categorical one.
    categorical : sequence of int, default ()
        The columns that hold codes without an order. A code that is no knot has no weight.
    ridge : float or "cv", default "cv"
        The penalty, as for `EvidentialLogistic`. It draws each curve towards a steady trend, and that to 0.
    gaps : "refuse" or "unknown", default "refuse"
        With "unknown", NaN has no weight.
    fade : bool, default True
        Whether the weights fade away from the training rows. Without it, the model keeps none of them.

    Attributes
    ----------
    knots_, weights_ : lists with an array for each feature
        The knots, and the (knots, c) values of f there: positive for a class, negative against it.
    base_ : array of shape (c,)
        b.
    ridge_ : float
        The penalty in use.

    References
    ----------
    T. Denœux, "Logistic regression, neural networks and Dempster-Shafer theory: a new perspective",
    Knowledge-Based Systems 176, 2019. T. Hastie and R. Tibshirani, Generalized Additive Models, 1990.

    Examples
    --------
    >>> from evcore import EvidentialAdditive
    >>> X, y = [[0], [1], [4], [5], [8], [9]], list("aabbaa")
    >>> EvidentialAdditive([[0, 4.5, 9]], ridge=0.1).fit(X, y).predict([[0], [4], [9]]).tolist()
    ['a', 'b', 'a']
    """

    def __init__(
        self,
        knots: Sequence[ArrayLike] | None = None,
        categorical: Sequence[int] = (),
        ridge: float | str = "cv",
        gaps: str = "refuse",
        fade: bool = True,
    ) -> None:
        self.knots = knots
        self.categorical = categorical
        self.ridge = ridge
        self.gaps = gaps
        self.fade = fade

    def _knots(self, X: Array) -> list[Array]:
        if self.knots is not None:
            knots = [np.array(each, dtype=float).ravel() for each in self.knots]
            if len(knots) != X.shape[1] or not all(len(at) and (np.diff(at) > 0).all() for at in knots):
                raise InputError("Give one list of increasing knots for each feature.", "knots")
            return knots
        known = [np.zeros(1) if np.isnan(column).all() else column[~np.isnan(column)] for column in X.T]
        return [
            np.unique(values if j in self.categorical else np.quantile(values, KNOT_QUANTILES))
            for j, values in enumerate(known)
        ]

    def _basis(self, j: int) -> Array:
        """(knots, terms): an indicator a category; or a trend, and a rise from each knot to the next."""
        n_knots = len(self.knots_[j])
        if j in self.categorical or n_knots < 3:
            return np.eye(n_knots)
        return np.column_stack([np.linspace(-2, 2, n_knots), np.tri(n_knots, n_knots - 1, -1)])

    def _is_known(self, j: int, values: Array) -> Array:
        return np.isin(values, self.knots_[j]) if j in self.categorical else ~np.isnan(values)

    def _look_up(self, j: int, table: Array, values: Array) -> Array:
        """(n, columns of the table), given its lines at the knots. 0 for a value that is not known."""
        found = np.column_stack([np.interp(values, self.knots_[j], column) for column in table.T])
        return np.where(self._is_known(j, values)[:, None], found, 0)

    def _fit_with_gaps(self, gaps: Gaps, X: Array, labels: Masses) -> None:
        self._fit(X, labels)

    def _fit(self, X: Array, labels: Masses) -> None:
        require_support(labels)
        self.knots_ = self._knots(X)
        require_memory(4 * len(X) * sum(map(len, self.knots_)), "The additive model", "Use fewer features.")
        bases = [self._basis(j) for j in range(X.shape[1])]
        for j, basis in enumerate(bases):
            basis -= self._look_up(j, basis, X[:, j]).sum(axis=0) / max(1, self._is_known(j, X[:, j]).sum())
        design = np.hstack([self._look_up(j, basis, X[:, j]) for j, basis in enumerate(bases)])
        regression = penalised_regression(1.0)
        if is_word(self.ridge, "cv"):
            self.ridge_ = chosen_ridge(regression, design, labels, self._groups)
        else:
            self.ridge_ = check_number("ridge", self.ridge, 0, above=True)
        fitted = fit_in_place(penalised_regression(self.ridge_, tol=1e-6, max_iter=2000), design, labels)
        self._hold_out(design, labels)

        coefficients = np.column_stack([fitted.coef_, fitted.intercept_])
        if len(coefficients) == 1:
            coefficients = np.vstack([np.zeros_like(coefficients), coefficients])
        ours = [fitted.classes_.tolist().index(name) for name in self.classes_.tolist()]
        # The least informative weights add up to 0 over the classes.
        coefficients = (coefficients - coefficients.mean(axis=0))[ours].T
        *slopes, base = np.split(coefficients, np.cumsum([basis.shape[1] for basis in bases]))
        self.weights_ = [basis @ own for basis, own in zip(bases, slopes, strict=True)]
        self.base_ = base[0]
        self._familiarity = (
            familiarity_of_a_sample(self._filled(X), labels, self._groups) if self.fade else None
        )

    def _hold_out(self, design: Array, labels: Masses) -> None:
        """Now, since the rows are not kept."""
        support = class_support(labels)
        tests = group_folds(support, self._groups) or usable_folds(support)
        regression = penalised_regression(self.ridge_, max_iter=2000)
        logs = [held_out_logs(regression, design, labels, self._groups, test) for test in tests]
        supports = [support[test] for test in tests]
        self._judged = np.vstack([support[:0], *logs]), np.vstack([support[:0], *supports])

    def _held_out(self) -> tuple[Array, Array]:
        return self._judged

    def _filled(self, X: Array) -> Array:
        return self._gaps.filled(X) if self._gaps else X

    def weights_of_evidence(self, X: ArrayLike) -> Array:
        """(n, features, c): positive for a class, negative against it."""
        return self._weights(self._checked(X))

    def _weights(self, X: Array) -> Array:
        weights = np.stack(
            [self._look_up(j, table, X[:, j]) for j, table in enumerate(self.weights_)], axis=1
        )
        is_known = np.column_stack([self._is_known(j, values) for j, values in enumerate(X.T)])
        shares = is_known / np.maximum(is_known.sum(axis=1, keepdims=True), 1)
        weights += shares[..., None] * self.base_
        return weights * self._familiarity(self._filled(X))[:, None, None] if self._familiarity else weights

    def _numbers_per_row(self) -> int:
        return super()._numbers_per_row() + 3 * self.n_features_in_ * len(self.classes_)

    def _totals(self, X: Array) -> tuple[Array, Array]:
        weights = self._weights(X)
        return np.maximum(weights, 0).sum(axis=1), np.maximum(-weights, 0).sum(axis=1)

    def _evidence(self, case: Array) -> Evidence:
        weights = self._weights(case)[0]
        pieces = pooled_masses(np.maximum(weights, 0), np.maximum(-weights, 0), self.classes_.tolist())
        return Evidence("feature", np.arange(len(weights)), pieces)
