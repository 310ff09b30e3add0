"""Logistic regression and neural networks read as pooled evidence (Denœux 2019)."""

from collections.abc import Hashable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_array, check_is_fitted

from evcore._utils.blocks import block_size, blocks
from evcore._utils.checks import check_number, is_word
from evcore._utils.limits import require_memory
from evcore._utils.marked_rows import unmarked
from evcore._utils.types import Array
from evcore.belief.masses import Masses
from evcore.belief.weights import pooled_masses
from evcore.classify._covering import CoveringByRefits
from evcore.classify._familiarity import Familiarity, familiarity_of_a_sample
from evcore.classify._frames import take, with_column_names
from evcore.classify._ridge import chosen_ridge, inverse_ridge, penalised_regression
from evcore.classify._training import (
    fit_in_place,
    last_step,
    probabilities,
    require_support,
    through_pipeline,
)
from evcore.classify.base import Evidence, WeighingClassifier
from evcore.errors import InputError

# Just enough to keep the coefficients finite when the classes can be separated.
_TRACE_OF_RIDGE = 1e-4
_ACTIVATIONS: dict[str, Any] = {
    "relu": lambda z: np.maximum(z, 0),
    "tanh": np.tanh,
    "logistic": expit,
    "identity": lambda z: z,
}


class EvidentialLogistic(CoveringByRefits, WeighingClassifier):
    """Logistic regression, or a perceptron, read as a pooling of evidence by Dempster's rule.

    Feature φ_j has the weight of evidence w_jk = β_jk φ_j + α_jk for class k, or against it if negative.
    The offsets α are the least informative ones that leave the model's probabilities unchanged.
    `predict_mass` costs 2^c; the other predictions cost c. The published method, which grows more certain
    far from the data, is `EvidentialLogistic(ridge=0, fade=False)`.

    Parameters
    ----------
    estimator : LogisticRegression, MLPClassifier, or a Pipeline that ends in one, optional
        φ is what the earlier steps give, or the last hidden layer. None takes the features as they are.
    ridge : float, "cv" or None, default None
        Adds ridge × ‖β‖² / 2 to the summed log loss; with no estimator, β is that of the standardised
        features. "cv" chooses it by five-fold log loss. So does None, unless there is an estimator,
        which then keeps its own. 0 is maximum likelihood, with just enough penalty to stay finite.
    gaps : "refuse" or "unknown", default "refuse"
        With "unknown", a missing feature has no weight, and the others fade with what the row lacks.
    fade : bool, default True
        Whether the weights fade away from the training rows, which leaves ignorance there.

    Attributes
    ----------
    estimator_, coef_, intercept_
        The fitted estimator, and its coefficients on φ, shaped as in scikit-learn.
    alpha_, base_weights_ : arrays shaped as `coef_` and as `intercept_`
        The offsets, and the total weights at the mean of φ.
    ridge_ : float
        The penalty in use, unless it is the estimator's own.
    is_adopted_ : bool
        Whether the coefficients came from `from_fitted` or `from_coefficients`.

    References
    ----------
    T. Denœux, "Logistic regression, neural networks and Dempster-Shafer theory: a new perspective",
    Knowledge-Based Systems 176, 2019.

    Examples
    --------
    >>> from evcore import EvidentialLogistic
    >>> X, y = [[0], [1], [2], [7], [8], [9]], list("aaabbb")
    >>> EvidentialLogistic(ridge=1).fit(X, y).predict_interval([[1], [4.5]]).ignorance.round(1)
    array([0.3, 1. ])
    """

    estimator_: Any
    _familiarity: Familiarity | None = None

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        ridge: float | str | None = None,
        gaps: str = "refuse",
        fade: bool = True,
    ) -> None:
        self.estimator = estimator
        self.ridge = ridge
        self.gaps = gaps
        self.fade = fade

    @classmethod
    def from_coefficients(
        cls,
        coef: ArrayLike,
        intercept: ArrayLike,
        feature_means: ArrayLike,
        classes: Sequence[Hashable] | None = None,
    ) -> Self:
        """A fitted model from published numbers: coef is (1, J) for two classes, else (c, J)."""
        slopes = np.atleast_2d(np.array(coef, dtype=float))
        constants = np.array(intercept, dtype=float).ravel()
        means = np.array(feature_means, dtype=float).ravel()
        names = np.arange(max(len(slopes), 2)) if classes is None else np.array(classes)
        shaped = slopes.shape == (len(constants), len(means)) and len(names) == max(len(slopes), 2)
        if not shaped or not all(np.isfinite(part).all() for part in (slopes, constants, means)):
            raise InputError(
                "Give finite numbers: one intercept for each row of coef and one mean for each column. "
                "Two classes take one row; more take one row each."
            )
        model = cls(fade=False)
        model.estimator_ = None
        model.is_adopted_ = True
        model.classes_ = names
        model.n_features_in_ = len(means)
        model._set_coefficients(slopes, constants, means)
        return model

    @classmethod
    def from_fitted(cls, estimator: BaseEstimator, X: ArrayLike) -> Self:
        """Wrap a fitted model without changing it. X, its training rows, sets the offsets."""
        check_is_fitted(estimator)
        model = cls(FrozenEstimator(estimator), fade=False)
        model.is_adopted_ = True
        model.classes_ = estimator.classes_
        model._adopt(estimator, model._read(unmarked(X), fitting=True))
        return model

    def _wraps_estimators(self) -> bool:
        return self.estimator is not None

    def _numbers_per_row(self) -> int:
        last = last_step(self.estimator_)
        n_units = sum(map(len, last.intercepts_)) if isinstance(last, MLPClassifier) else 0
        return super()._numbers_per_row() + 3 * n_units + self._slopes.size

    def _fit(self, X: Any, labels: Masses) -> None:
        # `_adopt` checks the probabilities, and must find them unfaded.
        self._familiarity = None
        self._fit_coefficients(X, labels)
        if self.fade:
            self._familiarity = familiarity_of_a_sample(X, labels, self._groups)

    def _fit_coefficients(self, X: Any, labels: Masses) -> None:
        self.is_adopted_ = isinstance(self.estimator, FrozenEstimator)
        if isinstance(self.estimator, FrozenEstimator):
            self.classes_ = self.estimator.classes_
            self._adopt(self.estimator.estimator, X)
            return
        require_support(labels)
        if self.estimator is not None:
            self._adopt(self._trained(self.estimator, X, labels), X)
        else:
            regression = make_pipeline(StandardScaler(), penalised_regression(1.0, tol=1e-8, max_iter=1000))
            scaler, fitted = self._trained(regression, X, labels)
            self.estimator_ = None
            slopes = fitted.coef_ / scaler.scale_
            constants = fitted.intercept_ - slopes @ scaler.mean_
            self._set_coefficients(*self._in_our_order(fitted, slopes, constants), X.mean(axis=0))

    def _trained(self, estimator: Any, X: Any, labels: Masses) -> Any:
        model = clone(estimator)
        if self.ridge is not None or self.estimator is None:
            if not isinstance(last_step(model), LogisticRegression):
                raise InputError("ridge needs a LogisticRegression. Set this model's own penalty.", "ridge")
            if self.ridge is None or is_word(self.ridge, "cv"):
                self.ridge_ = chosen_ridge(model, X, labels, self._groups)
            else:
                self.ridge_ = check_number("ridge", self.ridge, 0) or _TRACE_OF_RIDGE
            last_step(model).set_params(C=inverse_ridge(self.ridge_))
        return fit_in_place(model, X, labels)

    def usual_coverage(self, labels: Masses) -> float | None:
        # Coefficients from elsewhere cannot be learnt again without a row.
        is_adopted = getattr(self, "is_adopted_", isinstance(self.estimator, FrozenEstimator))
        return None if is_adopted else super().usual_coverage(labels)

    def _prepare_sets(self, X: Any, labels: Masses) -> None:
        if not self.is_adopted_:
            super()._prepare_sets(X, labels)

    def _tuned_parameters(self) -> dict[str, Any]:
        return {"ridge": self.ridge_} if hasattr(self, "ridge_") else {}

    def _adopt(self, fitted: Any, X: Any) -> None:
        self.estimator_ = fitted
        if hasattr(fitted, "feature_names_in_") and not hasattr(self, "feature_names_in_"):
            # Later frames are then held to the order of columns that the wrapped model knows.
            self.feature_names_in_ = fitted.feature_names_in_
        last = last_step(fitted)
        if isinstance(last, MLPClassifier):
            slopes = last.coefs_[-1].T
            constants = last.intercepts_[-1]
        elif hasattr(last, "coef_") and hasattr(last, "predict_proba"):
            slopes = last.coef_
            constants = np.broadcast_to(last.intercept_, len(last.coef_))
        else:
            raise InputError(
                f"{type(last).__name__} has no softmax. Use LogisticRegression or MLPClassifier."
            )
        sample = take(X, slice(100))
        # The wrapped model refuses here any columns that are not the ones it was fitted on.
        expected = probabilities(fitted, self._as_given(sample), self.classes_.tolist())
        slopes, constants = self._in_our_order(last, slopes, constants)
        self._set_coefficients(slopes, constants, self._mean_features(X, slopes.shape[1]))
        if not np.allclose(softmax(self._log_contour(sample), axis=1), expected, atol=1e-4):
            raise InputError(
                f"{type(last).__name__}'s probabilities are not a softmax. Use a multinomial model."
            )

    def _in_our_order(self, fitted: Any, slopes: Array, constants: Array) -> tuple[Array, Array]:
        """scikit-learn sorts the classes. With two, its one row of coefficients speaks for the second."""
        rows = [fitted.classes_.tolist().index(name) for name in self.classes_.tolist()]
        if len(slopes) > 1:
            return slopes[rows], constants[rows]
        return (slopes, constants) if rows == [0, 1] else (-slopes, -constants)

    def _set_coefficients(self, slopes: Array, constants: Array, means: Array) -> None:
        """α*_jk = (β_0k + Σ_q β_qk μ_q) / J − β_jk μ_j, after centring β over the classes."""
        self.coef_ = slopes
        self.intercept_ = constants
        if len(slopes) > 1:
            slopes = slopes - slopes.mean(axis=0)
            constants = constants - constants.mean()
        self.base_weights_ = constants + slopes @ means
        self.alpha_ = (self.base_weights_ / len(means))[:, None] - slopes * means
        self._slopes = slopes
        self._offsets = self.alpha_
        if len(slopes) == 1:
            # With two classes, half a weight for one and half against the other is the same evidence.
            self._slopes = np.vstack([-slopes, slopes]) / 2
            self._offsets = np.vstack([-self.alpha_, self.alpha_]) / 2

    def _as_given(self, X: Any) -> Any:
        """X in the form that the wrapped model was fitted on: with column names, or without."""
        if hasattr(self.estimator_, "feature_names_in_"):
            return with_column_names(X, self.estimator_)
        # A pipeline that starts with "passthrough" does not say which names it knows.
        if isinstance(self.estimator_, Pipeline) and not hasattr(self.estimator_, "n_features_in_"):
            return X
        return np.asarray(X)

    def _mean_features(self, X: Any, n_features: int) -> Array:
        parts = blocks(len(X), block_size(3 * (n_features + X.shape[1])), "Centring the evidence")
        return np.sum([self._features(take(X, block)).sum(axis=0) for block in parts], axis=0) / len(X)

    def _features(self, X: Any) -> Array:
        made, last = through_pipeline(self.estimator_, self._as_given(X))
        features = check_array(made.toarray() if issparse(made) else made, dtype=np.float64)
        if isinstance(last, MLPClassifier):
            for weights, biases in zip(last.coefs_[:-1], last.intercepts_[:-1], strict=True):
                features = _ACTIVATIONS[last.activation](features @ weights + biases)
        return features

    def _features_and_factors(self, X: Array) -> tuple[Array, Array]:
        """φ, and how far the weight of each counts: both (n, J)."""
        filled, completeness = self._completed(X)
        features = self._features(filled)
        if self.fade and self._familiarity:
            completeness = completeness * self._familiarity(filled)
        factors = np.broadcast_to(completeness[:, None], features.shape)
        if self._gaps and self._is_linear():
            factors = factors * ~np.isnan(np.asarray(X, dtype=float))
        return features, factors

    def weight_factors(self, X: ArrayLike) -> Array:
        """(n, J): how far the weight of each φ counts, which is 1 unless a row has gaps or lies far out."""
        return self._features_and_factors(self._checked(X))[1]

    def _is_linear(self) -> bool:
        """Whether each φ is one of the features, at most rescaled."""
        if not isinstance(self.estimator_, Pipeline):
            return not isinstance(self.estimator_, MLPClassifier)
        *earlier, last = self.estimator_
        only_rescales = all(isinstance(step, StandardScaler) for step in earlier)
        return only_rescales and not isinstance(last, MLPClassifier)

    def weights_of_evidence(self, X: ArrayLike) -> tuple[Array, Array]:
        """The features φ (n, J), and their weights (n, J, c): positive for a class, negative against it.

        With two classes the weights are (n, J, 1), and positive ones support the second class.
        """
        rows = self._checked(X)
        require_memory(
            2 * len(rows) * self._slopes.size, "Listing every weight of evidence", "Use fewer rows."
        )
        features, weights = self._weights(rows)
        if len(self.classes_) == 2:
            weights = 2 * weights[:, :, 1:]
        return features, weights

    def _weights(self, X: Array) -> tuple[Array, Array]:
        features, factors = self._features_and_factors(X)
        return features, factors[:, :, None] * (features[:, :, None] * self._slopes.T + self._offsets.T)

    def _totals(self, X: Array) -> tuple[Array, Array]:
        support, against = np.zeros((2, len(X), len(self.classes_)))
        features, factors = self._features_and_factors(X)
        for j, (slopes, offsets) in enumerate(zip(self._slopes.T, self._offsets.T, strict=True)):
            weights = factors[:, j, None] * (features[:, j, None] * slopes + offsets)
            support += np.maximum(weights, 0)
            against += np.maximum(-weights, 0)
        return support, against

    def _log_contour(self, X: Array) -> Array:
        features, factors = self._features_and_factors(X)
        return (factors * features) @ self._slopes.T + factors @ self._offsets.T

    def _evidence(self, case: Array) -> Evidence:
        weights = self._weights(case)[1][0]
        pieces = pooled_masses(np.maximum(weights, 0), np.maximum(-weights, 0), self.classes_.tolist())
        return Evidence("feature", np.arange(len(weights)), pieces)
