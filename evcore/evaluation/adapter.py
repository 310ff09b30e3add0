"""Anyone's model as one of ours: a pipeline, an estimator that has `predict_mass`, or masses alone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from inspect import Parameter, signature
from typing import Any, Self
from uuid import uuid4

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from evcore._utils.types import Array
from evcore.belief.decisions import undominated
from evcore.belief.masses import Masses, on_classes, on_more_classes, with_index
from evcore.belief.weights import Interval
from evcore.classify._training import fit_in_place, last_step, through_pipeline
from evcore.classify.base import Evidence, EvidentialClassifier, Prediction
from evcore.data.cells import cell_text
from evcore.data.encoding import Encoder
from evcore.errors import InputError


def learns_classes(model: Any) -> bool:
    """As scikit-learn's tags say; or else if it has classes, or its `fit` needs them."""
    last = last_step(model)
    if isinstance(last, BaseEstimator) and (kind := get_tags(last).estimator_type):
        return kind == "classifier"
    if hasattr(last, "classes_") or not hasattr(last, "fit"):
        return hasattr(last, "classes_")
    return sum(each.default is each.empty for each in _named_parameters(last.fit)) > 1


def _named_parameters(function: Any) -> list[Parameter]:
    every = signature(function).parameters.values()
    return [each for each in every if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]


def prediction_of(masses: Masses) -> Prediction:
    """The mass of ∅ is the conflict. A row in total conflict says nothing."""
    conflict = masses.mass(())
    if conflict.any():
        masses = masses.discount((conflict > 1 - 1e-9).astype(float)).normalize()
    interval = Interval.of(masses, conflict)
    return Prediction(interval, undominated(interval.belief, interval.plausibility), masses)


def on_named_classes(masses: Masses, classes: Sequence[str]) -> Masses:
    """Matched by their names as text. A class that the masses lack is left open by their Ω alone."""
    names = [cell_text(name) for name in masses.classes]
    if strangers := [name for name in names if name not in classes]:
        raise InputError(
            f"The masses have the class “{strangers[0]}”, which the data lacks. Name their classes as the "
            f"data does: {', '.join(classes[:10])}."
        )
    named = Masses._of(masses.values, masses.focal, names)
    return on_more_classes(on_classes(named, sorted(names, key=classes.index)), classes)


@dataclass(frozen=True, eq=False)
class Foreign:
    """A user's estimator, of which nothing is assumed: not even that its settings can be listed.

    encoder: given if it takes a data frame in the user's units, and not the encoded rows.
    code: what makes it in a script, if it was named to the app.
    """

    estimator: Any
    encoder: Encoder | None = None
    code: str = ""
    digest: str = field(default_factory=lambda: uuid4().hex)

    def __sklearn_clone__(self) -> Self:
        return self

    @property
    def name(self) -> str:
        return type(last_step(self.estimator)).__name__

    @property
    def gives_masses(self) -> bool:
        return hasattr(last_step(self.estimator), "predict_mass") and not isinstance(self.estimator, type)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """In the app, a fault of its code is shown as its own. In a script, it is raised as it is."""
        try:
            yield
        except Exception as error:
            if not self.code or isinstance(error, InputError):
                raise
            raise InputError(f"{self.name} failed on this data. {type(error).__name__}: {error}") from error

    def copy(self) -> Any:
        if not hasattr(self.estimator, "fit"):
            raise InputError(f"{self.name} has no `fit`, so it cannot be tested. Pass its masses instead.")
        return clone(self.estimator, safe=False)

    def rows(self, X: Array) -> Any:
        return X if self.encoder is None else self.encoder.decode(X)

    def masses(self, fitted: Any, X: Array) -> Masses:
        with self.blamed():
            rows, last = through_pipeline(fitted, self.rows(X))
            masses = last.predict_mass(rows)
        if not isinstance(masses, Masses) or len(masses) != len(X):
            raise InputError(f"{self.name}.predict_mass must return evcore.Masses, with a row for each of X.")
        return with_index(masses, None)


class Adapter(EvidentialClassifier):
    """It answers as the estimator does. `classes_` has those that the estimator knows, in our order."""

    def __init__(self, foreign: Foreign) -> None:
        self.foreign = foreign
        for trait in ("fills_subsets", "conflict_is_novelty", "gives_coverage"):
            setattr(self, trait, self._is_ours and getattr(last_step(foreign.estimator), trait))

    @property
    def _is_ours(self) -> bool:
        return isinstance(last_step(self.foreign.estimator), EvidentialClassifier)

    def _read(self, X: Any, fitting: bool) -> Array:
        # Whether it takes gaps is for the estimator to say.
        rows = np.asarray(X, dtype=float)
        if fitting:
            self.n_features_in_ = rows.shape[1]
        return rows

    def _fit(self, X: Array, labels: Masses) -> None:
        sure = labels.singletons()
        # A step that learns from the classes, as a selection of features does, cannot read masses.
        is_plain = self._is_ours and (sure.max(axis=1) == 1).all()
        y: Any = np.array(labels.classes)[sure.argmax(axis=1)] if is_plain else labels
        fitted = self.foreign.copy()
        with self.foreign.blamed():
            fit_in_place(fitted, self.foreign.rows(X), y, self._groups)
        self.adopt(fitted, X, labels.classes)

    def adopt(self, fitted: Any, X: Array, order: Sequence[Any] = ()) -> Self:
        """Take a fitted estimator as it is. X: some rows that it can read."""
        names = getattr(last_step(fitted), "classes_", None) if self._is_ours else None
        names = self.foreign.masses(fitted, X[:1]).classes if names is None else names
        own = [cell_text(name) for name in names]
        wanted = [cell_text(name) for name in order] or own
        if strangers := [name for name in own if name not in wanted]:
            raise InputError(
                f"{self.foreign.name} gives masses on “{strangers[0]}”, which is not a class of the data. "
                "Give its Masses the classes that `fit` was given."
            )
        self.estimator_ = fitted
        self.classes_ = np.array([name for name in wanted if name in own])
        self.n_features_in_ = X.shape[1]
        self.is_adopted_ = not hasattr(fitted, "fit")
        self._order = [own.index(name) for name in self.classes_]
        return self

    def prediction(self, X: Any, with_masses: bool = True) -> Prediction:
        classes = self.classes_.tolist()
        if not self._is_ours:
            masses = self.foreign.masses(self.estimator_, self._checked(X))
            return prediction_of(on_named_classes(masses, classes))
        rows, last = through_pipeline(self.estimator_, self.foreign.rows(self._checked(X)))
        found = last.prediction(rows, with_masses)
        bounds = found.interval
        order = self._order
        return Prediction(
            Interval(
                bounds.belief[:, order], bounds.plausibility[:, order], bounds.ignorance, bounds.conflict
            ),
            found.sets[:, order],
            None if found.masses is None else on_named_classes(found.masses, classes),
            None if found.p_values is None else found.p_values[:, order],
        )

    def _interval(self, X: Array) -> Interval:
        return self.prediction(X, with_masses=False).interval

    def _pool(self, X: Array) -> tuple[Masses, Array]:
        found = self.prediction(X)
        assert found.masses is not None
        return found.masses, found.interval.conflict

    def _evidence(self, case: Array) -> Evidence:
        if not self._is_ours:
            return Evidence("model", np.zeros(1, dtype=int), self._pool(case)[0])
        rows, last = through_pipeline(self.estimator_, self.foreign.rows(case))
        evidence = last.explain(rows)
        return replace(evidence, masses=on_named_classes(evidence.masses, self.classes_.tolist()))
