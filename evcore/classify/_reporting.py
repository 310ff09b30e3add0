"""Progress reports from inside scikit-learn's own training loops, so that a caller can end them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from evcore._progress import is_watched, report


def reporting(model: Any) -> AbstractContextManager[None]:
    """Within this block, `model.fit` reports as it goes, and gives the same numbers."""
    if not is_watched():
        return nullcontext()
    report(f"Fitting {type(model).__name__}", 0.0)
    if isinstance(model, MLPClassifier):
        return _after_each_batch(model)
    # Callbacks came with scikit-learn 1.9, for this solver alone.
    if type(model) is LogisticRegression and model.solver == "lbfgs" and hasattr(model, "set_callbacks"):
        return _after_each_iteration(model)
    return nullcontext()


@contextmanager
def _after_each_batch(model: MLPClassifier) -> Iterator[None]:
    """A perceptron takes no callback, and `partial_fit` would change its numbers, so a step is wrapped."""
    backprop = model._backprop

    def reporting_backprop(*args: Any, **kwargs: Any) -> Any:
        report("Training the perceptron", model.n_iter_ / model.max_iter)
        return backprop(*args, **kwargs)

    model._backprop = reporting_backprop
    try:
        yield
    finally:
        del model._backprop


class _IterationReporter:
    """A `sklearn.callback.FitCallback`."""

    def __init__(self) -> None:
        self._n_done = 0

    def setup(self, estimator: Any, context: Any) -> None:
        self._n_done = 0

    def on_fit_task_begin(self, estimator: Any, context: Any) -> None:
        report("Fitting the regression", self._n_done / max(estimator.max_iter, 1))

    def on_fit_task_end(self, estimator: Any, context: Any) -> None:
        self._n_done += 1

    def teardown(self, estimator: Any, context: Any) -> None:
        """The protocol asks for this, though there is nothing to release."""


@contextmanager
def _after_each_iteration(model: LogisticRegression) -> Iterator[None]:
    users_own = getattr(model, "_skl_callbacks", [])
    model.set_callbacks(*users_own, _IterationReporter())
    try:
        yield
    finally:
        model.set_callbacks(*users_own)
