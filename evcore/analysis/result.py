"""A fitted model with its data, and what it says of any case."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline

from evcore._cache import digest, remembered
from evcore._types import Array
from evcore.analysis.methods import method_of
from evcore.analysis.methods.base import Method
from evcore.analysis.methods.clusterers import model_input
from evcore.analysis.settings import Form, Names
from evcore.belief.masses import Masses
from evcore.belief.weights import Interval
from evcore.classify.base import WeighingClassifier
from evcore.data.preparation import Prepared

# Beyond this many classes, methods whose masses fill every subset are read through their closed forms.
MAX_CLASSES_FOR_ALL_SUBSETS = 8
_MAX_RENAMED = 20


@dataclass(frozen=True)
class Prediction:
    """`masses` is None when there are too many subsets to list. In clustering, conflict is the mass of ∅."""

    interval: Interval
    masses: Masses | None


@dataclass(frozen=True, eq=False)
class Result:
    """`titles` are the names shown for the classes or clusters."""

    model: Any
    data: Prepared
    titles: tuple[str, ...]

    @cached_property
    def digest(self) -> str:
        return digest(self.model, self.data)

    @property
    def is_clustering(self) -> bool:
        return not is_classifier(self.model)

    @property
    def method(self) -> Method:
        return method_of(self.model)

    @property
    def lists_subsets(self) -> bool:
        closed_form = isinstance(self.model, WeighingClassifier)
        return not closed_form or len(self.titles) <= MAX_CLASSES_FOR_ALL_SUBSETS

    def predict(self, X: Array) -> Prediction:
        return _predict(self, X)

    def of_rows(self, positions: Array | slice = slice(None)) -> Prediction:
        """What the full model says of the data's own rows."""
        return (
            _clustered(self.model.masses_[positions])
            if self.is_clustering
            else self.predict(self.data.X[positions])
        )

    def set_title(self, members: Array) -> str:
        chosen = [self.titles[k] for k in np.flatnonzero(members)]
        if not chosen:
            return "outlier" if self.is_clustering else "none of the classes"
        if members.all() and len(chosen) > 1:
            return "any cluster" if self.is_clustering else "any class"
        if all(title == f"Cluster {k + 1}" for k, title in zip(np.flatnonzero(members), chosen, strict=True)):
            chosen[1:] = [title.removeprefix("Cluster ") for title in chosen[1:]]
        return " or ".join(chosen) if len(chosen) <= 4 else f"{chosen[0]} or {len(chosen) - 1} others"

    @property
    def warnings(self) -> tuple[str, ...]:
        inner = getattr(self.model, "estimator_", self.model)
        inner = inner[-1] if isinstance(inner, Pipeline) else inner
        if self.is_clustering:
            return self.model.warnings_
        # The network is stopped early on purpose; the others should settle.
        if hasattr(inner, "tol") and np.max(inner.n_iter_) >= inner.max_iter:
            return ("The fit has not converged. Raise the penalty or smoothing, or use fewer features.",)
        return ()


def _clustered(masses: Masses) -> Prediction:
    return Prediction(Interval.of(masses, masses.mass(())), masses)


@remembered
def _predict(result: Result, X: Array) -> Prediction:
    if result.is_clustering:
        return _clustered(result.model.predict_mass(model_input(result.model, result.data, X)))
    if not result.lists_subsets:
        return Prediction(result.model.predict_interval(X), None)
    masses, conflict = result.model._pool(X)
    return Prediction(Interval.of(masses, conflict), masses)


@remembered
def fit(estimator: Any, data: Prepared) -> Any:
    model = clone(estimator)
    return (
        model.fit(data.X_train, data.y_train)
        if is_classifier(model)
        else model.fit(model_input(model, data, data.X))
    )


def ask_titles(form: Form, model: Any, data: Prepared) -> Result:
    """The result of a fitted model, under the names that the user gives its classes or clusters."""
    if is_classifier(model):
        kind, usual = "class", {str(name): str(name) for name in model.classes_}
    else:
        kind, usual = "cluster", {str(k + 1): f"Cluster {k + 1}" for k in model.masses_.classes}
    titles = tuple(usual.values())
    if len(usual) <= _MAX_RENAMED:
        help_ = f"The name to show for each {kind}, in pictures, tables and reports."
        typed = form.ask(Names("names", "Names to show", help_, usual, usual, folded=True, private=True))
        chosen = tuple(typed[key] or name for key, name in usual.items())
        if len(set(chosen)) == len(chosen):
            return Result(model, data, chosen)
        form.notes.append(f"Each {kind} needs a name of its own, so the usual names are shown.")
    return Result(model, data, titles)
