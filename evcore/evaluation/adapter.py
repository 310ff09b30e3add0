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

from evcore._utils.gaps import Gaps, gaps_of
from evcore._utils.marked_rows import unmarked
from evcore._utils.types import Array
from evcore.belief.decisions import undominated
from evcore.belief.labels import class_support
from evcore.belief.masses import Masses, on_classes, on_more_classes, with_index
from evcore.belief.weights import Interval
from evcore.classify._conformal import covering_sets
from evcore.classify._training import fit_in_place, last_step, through_pipeline
from evcore.classify.base import Evidence, EvidentialClassifier, Prediction
from evcore.data.cells import cell_text
from evcore.data.encoding import Encoder
from evcore.data.prepared import Prepared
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


def _discounted(found: Prediction, completeness: Array) -> Prediction:
    """What each row lacks goes to Ω."""
    if (completeness == 1).all():
        return found
    lack = 1 - completeness
    bounds = found.interval
    belief = bounds.belief * completeness[:, None]
    plausibility = bounds.plausibility * completeness[:, None] + lack[:, None]
    ignorance = bounds.ignorance * completeness + lack
    reopened = undominated(belief, plausibility) & (lack > 0)[:, None]
    return Prediction(
        Interval(belief, plausibility, ignorance, bounds.conflict * completeness),
        found.sets | reopened,
        None if found.masses is None else found.masses.discount(lack),
        # The weight against a class, −ln p, shrinks as a weight of evidence does.
        None if found.p_values is None else found.p_values ** completeness[:, None, None],
    )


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

    @property
    def allows_for_gaps(self) -> bool:
        last = last_step(self.estimator)
        return hasattr(last, "__sklearn_tags__") and get_tags(last).input_tags.allow_nan

    def readable(self, X: Array, gaps: Gaps | None) -> Array:
        """With the gaps filled, unless the estimator takes them or its pipeline has an imputer."""
        imputes = any(hasattr(step, "missing_values") for _, step in getattr(self.estimator, "steps", ()))
        return X if gaps is None or imputes else gaps.filled(X)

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
    """It answers as the estimator does. `classes_` has those that the estimator knows, in our order.

    If the estimator does not allow for gaps, its answer is discounted by what the row lacks.
    """

    gaps = "unknown"

    def __init__(self, foreign: Foreign) -> None:
        self.foreign = foreign
        self._passes_gaps_on = foreign.allows_for_gaps
        for trait in ("fills_subsets", "conflict_is_novelty") if self._is_ours else ():
            setattr(self, trait, getattr(last_step(foreign.estimator), trait))

    @property
    def _is_ours(self) -> bool:
        return isinstance(last_step(self.foreign.estimator), EvidentialClassifier)

    @property
    def _takes_marked_gaps(self) -> bool:
        """A pipeline that ends in one of ours is judged as it acts by itself: on the filled values."""
        return not self._is_ours or self.foreign.allows_for_gaps

    def _read(self, X: Any, fitting: bool) -> Array:
        # Which values it takes is for the estimator to say.
        rows = np.asarray(unmarked(X, with_gaps=self._takes_marked_gaps), dtype=float)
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
        self._take(fitted, X, labels.classes)

    def _fit_with_gaps(self, gaps: Gaps, X: Array, labels: Masses) -> None:
        self._fit(self.foreign.readable(X, gaps), labels)

    def adopt(self, fitted: Any, data: Prepared) -> Self:
        """Take an estimator as it is, fitted on this data."""
        if self.foreign.allows_for_gaps:
            self._gaps = None
        elif data.labelled.any():
            self._gaps = gaps_of(data.X_train, class_support(data.labels_train))
        else:
            self._gaps = gaps_of(data.X, np.ones((len(data.X), 1)))
        self._take(fitted, self.foreign.readable(data.X[:1], self._gaps), data.classes)
        self.suit_sets_to(data.labels_train)
        return self

    def _take(self, fitted: Any, X: Array, order: Sequence[Any]) -> None:
        """X: some rows that it can read."""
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

    def usual_coverage(self, labels: Masses) -> float | None:
        return last_step(self.foreign.estimator).usual_coverage(labels) if self._is_ours else None

    def suit_sets_to(self, labels: Masses) -> None:
        self._coverage = self.usual_coverage(labels)
        if self._is_ours:
            last_step(self.estimator_).suit_sets_to(labels)

    def calibrate(self) -> None:
        if self._is_ours:
            last_step(self.estimator_).calibrate()

    @property
    def small_classes_(self) -> Array:
        return last_step(self.estimator_).small_classes_

    def predict_set(self, X: Any) -> Array:
        found = self.prediction(X, with_masses=False)
        if self._coverage is None or found.p_values is None:
            return found.sets
        return covering_sets(found.p_values, self._coverage, by_class=True)

    def _completeness(self, X: Array) -> Array:
        return self._gaps.completeness(X) if self._gaps else np.ones(len(X))

    def prediction(self, X: Any, with_masses: bool = True) -> Prediction:
        rows = self._checked(X)
        found = self._own_prediction(self.foreign.readable(rows, self._gaps), with_masses)
        return _discounted(found, self._completeness(rows))

    def _own_prediction(self, X: Array, with_masses: bool) -> Prediction:
        classes = self.classes_.tolist()
        if not self._is_ours:
            return prediction_of(on_named_classes(self.foreign.masses(self.estimator_, X), classes))
        rows, last = through_pipeline(self.estimator_, self.foreign.rows(X))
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
        # A discount applies to the pooled answer, and cannot be shared out among its pieces.
        if not self._is_ours or (self._gaps and np.isnan(case).any()):
            return Evidence("model", np.zeros(1, dtype=int), self._pool(case)[0])
        rows, last = through_pipeline(self.estimator_, self.foreign.rows(case))
        evidence = last.explain(rows)
        return replace(evidence, masses=on_named_classes(evidence.masses, self.classes_.tolist()))
