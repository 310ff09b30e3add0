"""Progress reports from inside scikit-learn's own training loops, so that a caller can end them."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any

from sklearn.callback import FitCallback
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from evcore._utils.progress import is_watched, report

# Every solver calls these: the first once a batch, the second once a layer.
_PERCEPTRON_STEPS = ("_forward_pass", "_compute_loss_grad")


def reporting(model: Any) -> AbstractContextManager[None]:
    """Within this block, `model.fit` reports as it goes, and gives the same numbers."""
    if not is_watched():
        return nullcontext()
    report(f"Fitting {type(model).__name__}", 0.0)
    if isinstance(model, MLPClassifier):
        return _at_each_layer(model)
    if _takes_callbacks(model):
        return _after_each_iteration(model)
    return nullcontext()


def _takes_callbacks(model: Any) -> bool:
    """Only L-BFGS does, and the user's own must not be replaced."""
    is_lbfgs = type(model) is LogisticRegression and model.solver == "lbfgs"
    return is_lbfgs and not hasattr(model, "_skl_callbacks")


@contextmanager
def _at_each_layer(model: MLPClassifier) -> Iterator[None]:
    """A perceptron takes no callback, and `partial_fit` would change its numbers, so steps are wrapped.

    Left alone, the app's is silent for 4 s on 50,000 rows, and for longer on more.
    """

    def reported(step: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        report("Training the perceptron", model.n_iter_ / model.max_iter)
        return step(*args, **kwargs)

    names = [name for name in _PERCEPTRON_STEPS if hasattr(model, name)]
    for name in names:
        setattr(model, name, partial(reported, getattr(model, name)))
    try:
        yield
    finally:
        for name in names:
            delattr(model, name)


class _IterationReporter(FitCallback):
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
    model.set_callbacks(_IterationReporter())
    try:
        yield
    finally:
        model.set_callbacks()
