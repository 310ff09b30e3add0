"""Steps of training that several classifiers share."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from evcore._parallel import run_each
from evcore._progress import report
from evcore._types import Array
from evcore.belief.labels import class_support
from evcore.belief.masses import Masses
from evcore.classify.base import EvidentialClassifier
from evcore.errors import InputError

N_FOLDS = 5


def minimise(
    cost: Callable[[Array], tuple[float, Array]], start: Array, bounds: Any, step: str, max_iter: int = 200
) -> OptimizeResult:
    """L-BFGS-B on a cost that also returns its gradient."""
    iterations = count(1)
    return minimize(
        cost,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        callback=lambda _: report(step, next(iterations) / max_iter),
        options={"maxiter": max_iter, "ftol": 1e-8, "gtol": 1e-6},
    )


def folds(strata: Array, n_folds: int = N_FOLDS, seed: int = 0) -> list[Array]:
    """Test masks that share out each stratum evenly. A stratum of one row is never held out."""
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    fold = np.empty(len(strata), dtype=int)
    fold[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata)) % n_folds
    fold[np.bincount(strata)[strata] == 1] = -1
    return [fold == number for number in np.unique(fold[fold >= 0])]


def require_support(labels: Masses) -> None:
    """For methods that must describe every class."""
    if (totals := class_support(labels).sum(axis=0)).min() == 0:
        name = labels.classes[totals.argmin()]
        raise InputError(f"No label supports the class “{name}”. Label a row with it, or use EK-NN.")


def fit_on_labels(estimator: Any, X: Array, labels: Masses, **row_data: Any) -> Any:
    """Fit a copy of any classifier. An ordinary one sees each row once a class, weighted by its support.

    `row_data` goes to the `fit` of an evidential one.
    """
    model = clone(estimator)
    last = model[-1] if isinstance(model, Pipeline) else model
    if isinstance(last, EvidentialClassifier):
        return model.fit(X, labels, **row_data)
    support = class_support(labels)
    rows, codes = np.nonzero(support)
    weights = support[rows, codes]
    classes = np.array(labels.classes)
    if len(set(codes)) < 2:
        raise InputError(
            "These labels support only one class, so there is nothing to tell apart. Add others."
        )
    if (weights == 1).all():
        return model.fit(X[rows], classes[codes])
    if not has_fit_parameter(last, "sample_weight"):
        raise InputError(
            f"{type(last).__name__} cannot weigh rows, so it needs hard labels. Use another model."
        )
    name = f"{model.steps[-1][0]}__sample_weight" if isinstance(model, Pipeline) else "sample_weight"
    return model.fit(X[rows], classes[codes], **{name: weights})


def _fold_misses(estimator: Any, X: Array, labels: Masses, test: Array) -> float:
    predicted = fit_on_labels(estimator, X[~test], labels[~test]).predict(X[test])
    return float(class_support(labels[test])[predicted[:, None] != np.array(labels.classes)].sum())


def out_of_fold_error(estimator: Any, X: Array, labels: Masses, n_jobs: int | None) -> float:
    """The share of the labels' support that cross-validated predictions miss."""
    support = class_support(labels)
    tests = folds(support.argmax(axis=1))
    misses = run_each(partial(_fold_misses, estimator, X, labels), tests, n_jobs, "Cross-validating")
    return sum(misses) / max(support.sum(), np.finfo(float).tiny)


def best_by_folds(estimator: Any, name: str, candidates: Sequence[Any], X: Array, labels: Masses) -> Any:
    """The first of the `candidates` for the parameter `name` that has the least out-of-fold error."""
    if len(X) < 2 * N_FOLDS:
        raise InputError(f"Cross-validation needs {2 * N_FOLDS} rows or more. Set {name} yourself.", name)
    trials = [clone(estimator).set_params(**{name: value}) for value in candidates]
    return candidates[int(np.argmin([out_of_fold_error(t, X, labels, estimator.n_jobs) for t in trials]))]
