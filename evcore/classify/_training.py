"""Steps of training that several classifiers share."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from evcore._utils.parallel import run_each
from evcore._utils.progress import report
from evcore._utils.types import Array
from evcore.belief.labels import class_support
from evcore.belief.masses import Masses
from evcore.classify._folds import folds, group_folds
from evcore.classify._frames import take
from evcore.classify._reporting import reporting
from evcore.classify.base import EvidentialClassifier
from evcore.errors import InputError

_SAMPLE = 1000
# No class is ever wholly ruled out. An ordinary classifier's shares may be counts of votes, and so often 0.
_LEAST_SHARE = 0.005
_LEAST_CONTOUR = 1e-12


def minimise(
    cost: Callable[[Array], tuple[float, Array]],
    start: Array,
    bounds: Any,
    step: str,
    max_iter: int = 200,
    slope: float = 1e-6,
) -> OptimizeResult:
    """L-BFGS-B on a cost that also returns its gradient. It ends once no slope is steeper than `slope`."""
    report(step, 0.0)
    iterations = count(1)
    return minimize(
        cost,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        callback=lambda _: report(step, next(iterations) / max_iter),
        options={"maxiter": max_iter, "ftol": 1e-8, "gtol": slope},
    )


def spread_sample(X: Array, at_most: int = _SAMPLE) -> Array:
    """Positions of rows at evenly spaced ranks of distance from the mean, which their order cannot change."""
    if len(X) <= at_most:
        return np.arange(len(X))
    ranked = np.argsort(((X - X.mean(axis=0)) ** 2).sum(axis=1), kind="stable")
    return ranked[np.linspace(0, len(X) - 1, at_most).round().astype(int)]


def canonical_order(X: Array, labels: Masses) -> Array:
    """An order in which to deal rows into folds, so that their order in the table cannot matter."""
    rows = X[:, np.ptp(X, axis=0) > 0]
    rows = (rows - rows.mean(axis=0)) / np.ptp(rows, axis=0)
    # The second key parts rows that mirror each other. Rounded, so that no unit decides a tie.
    keys = np.round([(rows**2).sum(axis=1), rows @ (rows**4).mean(axis=0)], 9)
    return np.lexsort((*labels.contour().T, *keys[::-1]))


class UnsupportedClassError(InputError):
    pass


def require_support(labels: Masses) -> None:
    """For methods that must describe every class."""
    if (totals := class_support(labels).sum(axis=0)).min() == 0:
        name = labels.classes[totals.argmin()]
        raise UnsupportedClassError(
            f"No label supports the class “{name}”. Label a row with it, or use EK-NN."
        )


def last_step(estimator: Any) -> Any:
    return last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def through_pipeline(fitted: Any, X: Any) -> tuple[Any, Any]:
    """X as the last step of a fitted pipeline sees it, and that step. A lone model is its own last step."""
    while isinstance(fitted, Pipeline):
        for _, step in fitted.steps[:-1]:
            if step is not None and step != "passthrough":
                X = step.transform(X)
        fitted = fitted[-1]
    return X, fitted


def with_tuned_parameters(estimator: Any, fitted: Any) -> Any:
    """A copy that keeps the K, α, γ or penalty that `fitted` chose for itself.

    So few numbers, chosen on held-out rows, can hardly overfit; choosing again in each fold costs most.
    """
    copy = clone(estimator)
    last = last_step(fitted)
    if isinstance(last, EvidentialClassifier):
        last_step(copy).set_params(**last._tuned_parameters())
    return copy


def _for_last_step(estimator: Any, argument: str) -> str:
    """The name under which pipelines pass `argument` on to their last step."""
    if not isinstance(estimator, Pipeline):
        return argument
    name, step = estimator.steps[-1]
    return f"{name}__{_for_last_step(step, argument)}"


def fit_on_labels(estimator: Any, X: Any, labels: Masses, groups: Array | None = None) -> Any:
    """Fit a copy of any classifier. An ordinary one sees each row once a class, weighted by its support.

    X is an array or a data frame. `groups` goes to the `fit` of an evidential one.
    """
    return fit_in_place(clone(estimator), X, labels, groups)


def fit_in_place(model: Any, X: Any, labels: Masses, groups: Array | None = None) -> Any:
    last = last_step(model)
    if isinstance(last, EvidentialClassifier):
        takes_groups = groups is not None and has_fit_parameter(last, "groups")
        row_data = {_for_last_step(model, "groups"): groups} if takes_groups else {}
        with config_context(enable_metadata_routing=False):
            return model.fit(X, labels, **row_data)
    support = class_support(labels)
    rows, codes = np.nonzero(support)
    weights = support[rows, codes]
    targets = np.array(labels.classes)[codes]
    if len(np.unique(codes)) < 2:
        raise InputError(
            "These labels support only one class, so there is nothing to tell apart. Add others."
        )
    if (weights == 1).all():
        with reporting(last):
            return model.fit(take(X, rows), targets)
    if not has_fit_parameter(last, "sample_weight"):
        raise InputError(
            f"{type(last).__name__} cannot weigh rows, so it needs hard labels. Use another model."
        )
    # The weights are ours, not the user's metadata, so no step should have to request them.
    with config_context(enable_metadata_routing=False), reporting(last):
        return model.fit(take(X, rows), targets, **{_for_last_step(model, "sample_weight"): weights})


def probabilities(fitted: Any, X: Any, classes: Sequence[Hashable]) -> Array:
    """(n, c) on these classes, from any classifier. One without probabilities gives all to its decision."""
    if hasattr(fitted, "predict_proba"):
        return fitted.predict_proba(X) @ (fitted.classes_[:, None] == np.array(classes))
    return (fitted.predict(X)[:, None] == np.array(classes)).astype(float)


def log_probabilities(fitted: Any, X: Any, classes: Sequence[Hashable]) -> Array:
    """Finite, and up to a constant in each row. A classifier's margins stand in for those it lacks."""
    if not hasattr(fitted, "predict_proba") and hasattr(fitted, "decision_function"):
        return _margins(fitted, X, classes)
    return np.log(probabilities(fitted, X, classes) + _floor(last_step(fitted)))


def _margins(fitted: Any, X: Any, classes: Sequence[Hashable]) -> Array:
    margins = fitted.decision_function(X)
    if margins.ndim == 1:
        margins = np.column_stack([np.zeros(len(margins)), margins])
    is_pairwise = getattr(last_step(fitted), "decision_function_shape", "") == "ovo" and margins.shape[1] > 2
    if is_pairwise or margins.shape[1] != len(fitted.classes_):
        raise InputError(f"{type(last_step(fitted)).__name__} needs decision_function_shape=“ovr”.")
    # A class that it never saw counts as its least likely one.
    return (margins - margins.min(axis=1, keepdims=True)) @ (fitted.classes_[:, None] == np.array(classes))


def log_shares(shares: Array, fitted: Any, classes: Sequence[Hashable]) -> Array:
    """The same, of probabilities that the model has given already."""
    return np.log(shares @ (fitted.classes_[:, None] == np.array(classes)) + _floor(fitted))


def _floor(model: Any) -> float:
    return _LEAST_CONTOUR if isinstance(model, EvidentialClassifier | LogisticRegression) else _LEAST_SHARE


def fit_without(estimator: Any, X: Any, labels: Masses, groups: Array | None, test: Array) -> Any:
    """A copy, fitted on the rows outside the mask `test`."""
    return fit_on_labels(estimator, take(X, ~test), labels[~test], None if groups is None else groups[~test])


def held_out_logs(estimator: Any, X: Any, labels: Masses, groups: Array | None, test: Array) -> Array:
    """`log_probabilities` of the rows in the mask `test`, from a copy that is fitted without them."""
    fitted = fit_without(estimator, X, labels, groups, test)
    return log_probabilities(fitted, take(X, test), labels.classes)


def _fold_misses(estimator: Any, X: Any, labels: Masses, groups: Array | None, test: Array) -> float:
    predicted = fit_without(estimator, X, labels, groups, test).predict(take(X, test))
    return float(class_support(labels[test])[predicted[:, None] != np.array(labels.classes)].sum())


def out_of_fold_error(
    estimator: Any, X: Any, labels: Masses, groups: Array | None, n_jobs: int | None
) -> float:
    """The share of the labels' support that cross-validated predictions miss."""
    support = class_support(labels)
    of_groups = group_folds(support, groups)
    tests = of_groups or folds(support.argmax(axis=1))
    tested = support[np.any(of_groups, axis=0)] if of_groups else support
    misses = run_each(partial(_fold_misses, estimator, X, labels, groups), tests, n_jobs, "Cross-validating")
    return sum(misses) / max(tested.sum(), np.finfo(float).tiny)
