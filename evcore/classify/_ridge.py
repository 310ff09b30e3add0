"""The penalty of a logistic regression: setting it, and choosing it by cross-validation."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from scipy.special import log_softmax
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline

from evcore._cache import remembered
from evcore._checks import check_number
from evcore._progress import report
from evcore._types import Array
from evcore.belief.labels import class_support
from evcore.belief.masses import Masses
from evcore.classify._training import fit_in_place, log_probabilities, spread_sample, usable_folds

RIDGE_CANDIDATES = (2000.0, 500.0, 200.0, 50.0, 20.0, 5.0, 2.0, 0.5, 0.2, 0.05, 0.02)
_WITHOUT_FOLDS = 2.0
_MAX_ROWS = 5000
# The search ends once the loss has risen this many times in a row.
_PATIENCE = 2


def ridge_parameter(ridge: Any) -> dict[str, float]:
    """For a summed log loss that is penalised by ridge × ‖β‖² / 2.

    scikit-learn calls the penalty `alpha` from 1.10; before that it takes its inverse, `C`.
    """
    ridge = check_number("ridge", ridge, 0)
    if "alpha" in LogisticRegression().get_params():
        return {"alpha": ridge}
    # An infinite C draws a false warning from scikit-learn 1.8.
    return {"C": 1 / max(ridge, 1e-100)}


def penalised_regression(ridge: float, **options: Any) -> LogisticRegression:
    return LogisticRegression(**ridge_parameter(ridge), **options)


def chosen_ridge(estimator: Any, X: Any, labels: Masses) -> float:
    """The candidate with the least five-fold log loss, for a regression or a pipeline that ends in one."""
    features = X
    if isinstance(estimator, Pipeline) and len(estimator) > 1:
        features = clone(estimator[:-1]).fit_transform(X, labels.contour().argmax(axis=1))
    return _best_ridge(
        np.asarray(features.toarray() if issparse(features) else features, dtype=float), labels
    )


@remembered
def _best_ridge(features: Array, labels: Masses) -> float:
    rows = spread_sample(features, _MAX_ROWS)
    features = features[rows]
    labels = labels[rows]
    support = class_support(labels)
    tests = usable_folds(support)
    if not tests:
        return _WITHOUT_FOLDS
    # Each fit starts from its fold's last one, which had a little more penalty.
    models = [LogisticRegression(warm_start=True, tol=1e-3, max_iter=1000) for _ in tests]
    losses: list[float] = []
    for ridge in RIDGE_CANDIDATES:
        report("Choosing the penalty", len(losses) / len(RIDGE_CANDIDATES))
        loss = 0.0
        for model, test in zip(models, tests, strict=True):
            fit_in_place(model.set_params(**ridge_parameter(ridge)), features[~test], labels[~test])
            logs = log_softmax(log_probabilities(model, features[test], labels.classes), axis=1)
            loss -= (support[test] * logs).sum()
        losses.append(loss)
        if len(losses) - np.argmin(losses) > _PATIENCE:
            break
    return RIDGE_CANDIDATES[int(np.argmin(losses))]
