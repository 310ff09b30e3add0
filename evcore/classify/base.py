"""What every evidential classifier shares: checks, soft labels, and the ways to read a prediction."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from evcore._types import Array
from evcore.belief.decisions import undominated
from evcore.belief.labels import with_doubt
from evcore.belief.masses import Masses, on_classes
from evcore.belief.weights import Interval, pooled_interval, pooled_masses
from evcore.errors import InputError


@dataclass(frozen=True)
class Evidence:
    """The pieces behind one prediction: `combine(list(masses), rule)`, normalised, gives it back.

    Row i of `masses` comes from the `kind` of source (neighbour, prototype, …) numbered `sources[i]`.
    """

    kind: str
    sources: Array
    masses: Masses
    rule: str = "dempster"


@dataclass(frozen=True)
class Prediction:
    """All that a model says of some rows.

    sets: (n, c) booleans, the answers that the model itself keeps. masses: None if they were not listed.
    """

    interval: Interval
    sets: Array
    masses: Masses | None


class EvidentialClassifier(ClassifierMixin, BaseEstimator):
    """A subclass supplies `_fit`, `_pool` and `_evidence`, and may give cheaper closed forms."""

    def _fit(self, X: Array, labels: Masses) -> None:
        raise NotImplementedError

    def _pool(self, X: Array) -> tuple[Masses, Array]:
        """The normalised masses, and the conflict that normalising removed."""
        raise NotImplementedError

    def _evidence(self, case: Array) -> Evidence:
        raise NotImplementedError

    def _interval(self, X: Array) -> Interval:
        return Interval.of(*self._pool(X))

    def _log_contour(self, X: Array) -> Array:
        """ln pl of each class, up to a constant in each row."""
        with np.errstate(divide="ignore"):
            return np.log(self._interval(X).plausibility)

    def fit(self, X: ArrayLike, y: ArrayLike | Masses, soft_labels: Masses | None = None) -> Self:
        """Learn from hard labels `y`, or from `Masses` given as `y` or as `soft_labels`."""
        if isinstance(y, Masses) and soft_labels is None:
            rows = validate_data(self, X, dtype=np.float64)
            soft_labels = y
            seen = set()
        else:
            rows, hard = validate_data(self, X, y, dtype=np.float64)
            check_classification_targets(hard)
            self.classes_, codes = np.unique(hard, return_inverse=True)
            seen = set(self.classes_)
        if soft_labels is None:
            labels = with_doubt(codes, 0.0, self.classes_.tolist())
        else:
            if not isinstance(soft_labels, Masses) or len(soft_labels) != len(rows):
                raise InputError(f"Soft labels must be Masses with one row for each of the {len(rows)} of X.")
            if strangers := seen - set(soft_labels.classes):
                raise InputError(f"y has the class {strangers.pop()!r}. Add it to the soft labels' frame.")
            self.classes_ = np.array(sorted(soft_labels.classes))  # type: ignore[type-var]
            labels = on_classes(soft_labels, self.classes_.tolist()).normalize()
        if len(self.classes_) < 2:
            raise InputError(
                f"There is only one class, “{self.classes_[0]}”, so there is nothing to tell apart. "
                "Use data with at least two classes."
            )
        self._fit(rows, labels)
        return self

    def _checked(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def predict_mass(self, X: ArrayLike) -> Masses:
        """The normalised mass function of each row."""
        return self._pool(self._checked(X))[0]

    def predict_interval(self, X: ArrayLike) -> Interval:
        """Belief and plausibility of each class, ignorance and conflict."""
        return self._interval(self._checked(X))

    def predict_conflict(self, X: ArrayLike) -> Array:
        """(n,): the mass that fell on ∅ when the pieces of evidence were pooled."""
        return self.predict_interval(X).conflict

    def predict_proba(self, X: ArrayLike) -> Array:
        """(n, c): the plausibilities, rescaled to add up to 1."""
        return softmax(self._log_contour(self._checked(X)), axis=1)

    def predict(self, X: ArrayLike) -> Array:
        """The most plausible class. It names one even without evidence: see `predict_set`."""
        best = self._log_contour(self._checked(X)).argmax(axis=1)
        return self.classes_[best]

    def predict_set(self, X: ArrayLike) -> Array:
        """(n, c) booleans: the classes that no other class dominates."""
        interval = self.predict_interval(X)
        return undominated(interval.belief, interval.plausibility)

    def prediction(self, X: ArrayLike, with_masses: bool = True) -> Prediction:
        # For the app, which needs several readings of the same rows and should pool the evidence once.
        rows = self._checked(X)
        if with_masses:
            masses, conflict = self._pool(rows)
            interval = Interval.of(masses, conflict)
        else:
            masses = None
            interval = self._interval(rows)
        if type(self).predict_set is EvidentialClassifier.predict_set:
            return Prediction(interval, undominated(interval.belief, interval.plausibility), masses)
        return Prediction(interval, self.predict_set(X), masses)

    def explain(self, X: ArrayLike) -> Evidence:
        """The pieces of evidence about the one row of X."""
        case = self._checked(X)
        if len(case) != 1:
            raise InputError(f"explain takes one row at a time, not {len(case)}. Pass X[[i]].")
        return self._evidence(case)

    def score(self, X: ArrayLike, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Accuracy; against soft labels, the mean pignistic probability of the predicted class."""
        if not isinstance(y, Masses):
            return super().score(X, y, sample_weight)
        chosen = self.predict(X)[:, None] == self.classes_
        hits = on_classes(y, self.classes_.tolist()).pignistic()[chosen]
        return float(np.average(hits, weights=None if sample_weight is None else np.asarray(sample_weight)))


class WeighingClassifier(EvidentialClassifier):
    """Pools weights for and against each class. Its masses fill every subset, but its intervals cost O(c)."""

    def _totals(self, X: Array) -> tuple[Array, Array]:
        """(n, c) each: the total weight for, and against, each class."""
        raise NotImplementedError

    def _interval(self, X: Array) -> Interval:
        return pooled_interval(*self._totals(X))

    def _pool(self, X: Array) -> tuple[Masses, Array]:
        totals = self._totals(X)
        return pooled_masses(*totals, self.classes_.tolist()), pooled_interval(*totals).conflict
