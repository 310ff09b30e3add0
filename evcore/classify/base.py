"""What every evidential classifier shares: checks, soft labels, and the ways to read a prediction."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from evcore._utils.blocks import block_size, blocks
from evcore._utils.gaps import Gaps, checked_rows, gaps_of, keeps_gaps
from evcore._utils.groups import with_copies_together
from evcore._utils.limits import require_memory
from evcore._utils.marked_rows import groups_of
from evcore._utils.types import Array
from evcore.belief.decisions import undominated
from evcore.belief.labels import class_support, with_doubt
from evcore.belief.masses import Masses, on_classes, stack, with_index
from evcore.belief.weights import Interval, pooled_interval, pooled_masses
from evcore.classify._folds import checked_groups
from evcore.classify._frames import checked_frame, has_column_names, take, with_column_names
from evcore.errors import InputError


@dataclass(frozen=True)
class Evidence:
    """The pieces behind one prediction: `combine(list(masses), rule)`, normalised, gives it back.

    Row i of `masses` comes from the `kind` of source (neighbour, prototype, …) numbered `sources[i]`.

    Neighbours also have `copies`, the number of identical rows that a piece stands for (`sources` names the
    first), and `shares`, how many of the K places it fills. Both are 1 unless rows tie at the K-th distance.
    """

    kind: str
    sources: Array
    masses: Masses
    rule: str = "dempster"
    copies: Array | None = None
    shares: Array | None = None

    def __repr__(self) -> str:
        return f"<Evidence: {len(self.masses)} pieces of the kind {self.kind!r}, pooled by {self.rule!r}>"


@dataclass(frozen=True)
class Prediction:
    """All that a model says of some rows.

    sets: (n, c) booleans, the answers that the model itself keeps. masses: None if they were not listed.
    p_values: (n, c, 2), from a model that can give sets of any coverage.
    """

    interval: Interval
    sets: Array
    masses: Masses | None
    p_values: Array | None = None

    def __repr__(self) -> str:
        return "<Prediction for {:,} rows and {} classes>".format(*self.sets.shape)

    @classmethod
    def join(cls, parts: Sequence["Prediction"]) -> "Prediction":
        masses = [part.masses for part in parts if part.masses is not None]
        p_values = [part.p_values for part in parts if part.p_values is not None]
        return cls(
            Interval.join([part.interval for part in parts]),
            np.vstack([part.sets for part in parts]),
            _joined(masses) if len(masses) == len(parts) else None,
            np.concatenate(p_values) if len(p_values) == len(parts) else None,
        )

    def __getitem__(self, rows: Array) -> "Prediction":
        return Prediction(
            self.interval[rows],
            self.sets[rows],
            None if self.masses is None else self.masses[rows],
            None if self.p_values is None else self.p_values[rows],
        )


def _joined(masses: Sequence[Masses]) -> Masses:
    first = masses[0]
    if all(np.array_equal(part.focal, first.focal) for part in masses):
        # Unlike `stack`, this keeps the order of the focal sets.
        return Masses._of(np.vstack([part.values for part in masses]), first.focal, first.classes)
    return stack(masses)


def require_room_for_masses(n_rows: int, n_sets: int) -> None:
    require_memory(2 * n_rows * n_sets, "Holding these masses", "Use fewer rows or classes.")


def join_pooled(parts: Iterable[tuple[Masses, Array]], n_rows: int) -> tuple[Masses, Array]:
    """The masses and conflict of blocks of rows, refused after the first if all would not fit in memory."""
    masses = []
    conflicts = []
    for part, conflict in parts:
        require_room_for_masses(n_rows, len(part.focal))
        masses.append(part)
        conflicts.append(conflict)
    return _joined(masses), np.concatenate(conflicts)


class EvidentialClassifier(ClassifierMixin, BaseEstimator):
    """A subclass supplies `_fit`, `_pool` and `_evidence`, and may give cheaper closed forms.

    Predictions call these on blocks of rows, sized by `_numbers_per_row` and `_numbers_per_mass`.
    """

    fills_subsets = False  # Its masses take 2^c columns.
    conflict_is_novelty = False  # Conflict means that no class fits.
    # Whether `_interval` has to list the masses first.
    _interval_needs_masses = True
    _passes_gaps_on = False  # To the estimators that it wraps.
    _gaps: Gaps | None = None
    _familiarity: Callable[[Any], Array] | None = None
    # With metadata routing, groups that are meant for a splitter come here only on request.
    __metadata_request__fit: ClassVar = {"groups": False}

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:
        """scikit-learn reads the signature again for each clone, and one move of a slider makes dozens."""
        return super()._get_param_names()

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

    def _numbers_per_row(self) -> int:
        """About how many numbers are held while one row's contour is worked out."""
        return 3 * self.n_features_in_ + 12 * len(self.classes_)

    def _numbers_per_mass(self) -> int:
        """How many more are held while its masses are listed."""
        return 0

    def _tuned_parameters(self) -> dict[str, Any]:
        """What the fit chose for itself, and may keep when it is cross-validated."""
        return {}

    def _wraps_estimators(self) -> bool:
        """Whether the rows go to other estimators, which may pick columns by name and encode text."""
        return False

    def _read(self, X: Any, fitting: bool) -> Any:
        """The checked rows: an array, or the data frame itself when it is for wrapped estimators."""
        if self._wraps_estimators() and has_column_names(X):
            validate_data(self, X, skip_check_array=True, reset=fitting)
            return checked_frame(X, fitting=fitting)
        return checked_rows(self, X, fitting=fitting)

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | Masses,
        soft_labels: Masses | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn from hard labels `y`, or from `Masses` given as `y` or as `soft_labels`.

        groups: a value a row, such as its patient. Whatever the fit tunes, it holds those out together,
            and copied rows too. Rows from `prepare` bring their own.
        """
        if isinstance(y, Masses) and soft_labels is None:
            rows = self._read(X, fitting=True)
            labels = self._soft_labels(y, len(rows), [])
        else:
            # This comes first, because checking y alone forgets the names of the features.
            hard = validate_data(self, y=y)
            rows = self._read(X, fitting=True)
            check_consistent_length(rows, hard)
            check_classification_targets(hard)
            self.classes_, codes = np.unique(hard, return_inverse=True)
            if soft_labels is None:
                labels = with_doubt(codes, 0.0, self.classes_.tolist())
            else:
                labels = self._soft_labels(soft_labels, len(rows), self.classes_.tolist())
        if len(self.classes_) < 2:
            raise InputError(
                f"There is only one class, “{self.classes_[0]}”, so there is nothing to tell apart. "
                "Use data with at least two classes."
            )
        named = checked_groups(groups_of(X) if groups is None else groups, len(rows))
        self._groups = with_copies_together(rows, named)
        self._gaps = None
        if keeps_gaps(self) and not self._passes_gaps_on:
            rows = np.asarray(rows, dtype=float)
            self._gaps = gaps_of(rows, class_support(labels))
            self._fit_with_gaps(self._gaps, rows, labels)
        else:
            self._fit(rows, labels)
        self._prepare_sets(rows, labels)
        return self

    def _prepare_sets(self, X: Any, labels: Masses) -> None:
        self.suit_sets_to(labels)

    def usual_coverage(self, labels: Masses) -> float | None:
        """That of its sets, if on such labels its predictions carry p-values for sets of any coverage."""
        return None

    def suit_sets_to(self, labels: Masses) -> None:
        """A fold's model is given the whole table's labels here, so that all folds follow one rule."""

    def calibrate(self) -> None:
        """Work out now what its usual sets need. A prediction in another process would do so each time."""

    def _fit_with_gaps(self, gaps: Gaps, X: Array, labels: Masses) -> None:
        self._fit(gaps.filled(X), labels)

    def _completed(self, X: Any) -> tuple[Any, Array]:
        """The rows without their gaps, and how far the evidence about each still counts."""
        if not self._gaps:
            return X, np.ones(len(X))
        rows = np.asarray(X, dtype=float)
        return self._gaps.filled(rows), self._gaps.completeness(rows)

    def _heeded(self, X: Any) -> tuple[Any, Array]:
        """The same, where a row also counts for less the further it lies from the training rows."""
        filled, completeness = self._completed(X)
        return filled, completeness * self._familiarity(filled) if self._familiarity else completeness

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = getattr(self, "gaps", None) == "unknown"
        return tags

    def _soft_labels(self, given: Any, n_rows: int, seen: list[Any]) -> Masses:
        """The labels, normalised and on `classes_`: in their own order, or sorted if there is a `y` too."""
        if not isinstance(given, Masses) or len(given) != n_rows:
            raise InputError(f"Soft labels must be Masses with one row for each of the {n_rows} of X.")
        if strangers := set(seen) - set(given.classes):
            raise InputError(f"y has the class {strangers.pop()!r}. Add it to the soft labels' frame.")
        self.classes_ = np.array(sorted(given.classes) if seen else given.classes)  # type: ignore[type-var]
        return on_classes(given, self.classes_.tolist()).normalize()

    def _checked(self, X: ArrayLike) -> Any:
        check_is_fitted(self)
        rows = self._read(X, fitting=False)
        return with_column_names(rows, self) if self._wraps_estimators() else rows

    def _blocks(self, rows: Any, with_masses: bool) -> Iterator[Any]:
        numbers = self._numbers_per_row()
        if with_masses:
            numbers += self._numbers_per_mass()
        for block in blocks(len(rows), block_size(numbers), "Predicting"):
            yield take(rows, block)

    def _pool_in_blocks(self, rows: Any) -> tuple[Masses, Array]:
        return join_pooled(map(self._pool, self._blocks(rows, with_masses=True)), len(rows))

    def _interval_in_blocks(self, rows: Any) -> Interval:
        return Interval.join(
            [self._interval(part) for part in self._blocks(rows, self._interval_needs_masses)]
        )

    def _log_contours(self, X: ArrayLike) -> Iterator[Array]:
        # The default `_log_contour` goes through `_interval`.
        is_default = type(self)._log_contour is EvidentialClassifier._log_contour
        parts = self._blocks(self._checked(X), with_masses=is_default and self._interval_needs_masses)
        return map(self._log_contour, parts)

    def predict_mass(self, X: ArrayLike) -> Masses:
        """The normalised mass function of each row."""
        return with_index(self._pool_in_blocks(self._checked(X))[0], X)

    def predict_interval(self, X: ArrayLike) -> Interval:
        """Belief and plausibility of each class, ignorance and conflict."""
        return self._interval_in_blocks(self._checked(X))

    def predict_conflict(self, X: ArrayLike) -> Array:
        """(n,): the mass that fell on ∅ when the pieces of evidence were pooled."""
        return self.predict_interval(X).conflict

    def predict_proba(self, X: ArrayLike) -> Array:
        """(n, c): the plausibilities, rescaled to add up to 1."""
        return np.vstack([softmax(part, axis=1) for part in self._log_contours(X)])

    def predict(self, X: ArrayLike) -> Array:
        """The most plausible class. It names one even without evidence: see `predict_set`."""
        best = np.concatenate([part.argmax(axis=1) for part in self._log_contours(X)])
        return self.classes_[best]

    def predict_set(self, X: ArrayLike) -> Array:
        """(n, c) booleans: the classes that no other class dominates."""
        interval = self.predict_interval(X)
        return undominated(interval.belief, interval.plausibility)

    def prediction(self, X: ArrayLike, with_masses: bool = True) -> Prediction:
        # For the app, which needs several readings of the same rows and should pool the evidence once.
        found = self.prediction_by_dominance(X, with_masses)
        return replace(found, sets=self.predict_set(X)) if self._has_its_own_sets else found

    @property
    def _has_its_own_sets(self) -> bool:
        return type(self).predict_set is not EvidentialClassifier.predict_set

    def prediction_by_dominance(self, X: ArrayLike, with_masses: bool) -> Prediction:
        rows = self._checked(X)
        if with_masses:
            masses, conflict = self._pool_in_blocks(rows)
            interval = Interval.of(masses, conflict)
        else:
            masses = None
            interval = self._interval_in_blocks(rows)
        return Prediction(interval, undominated(interval.belief, interval.plausibility), masses)

    def explain(self, X: ArrayLike) -> Evidence:
        """The pieces of evidence about the one row of X."""
        case = self._checked(X)
        if len(case) != 1:
            raise InputError(f"explain takes one row at a time, not {len(case)}. Pass X[[i]].")
        return self._evidence(case)

    def score(self, X: ArrayLike, y: ArrayLike | Masses, sample_weight: ArrayLike | None = None) -> float:
        """Accuracy; against soft labels, the mean pignistic probability of the predicted class."""
        if not isinstance(y, Masses):
            return super().score(X, y, sample_weight)
        chosen = self.predict(X)[:, None] == self.classes_
        hits = on_classes(y, self.classes_.tolist()).pignistic()[chosen]
        return float(np.average(hits, weights=None if sample_weight is None else np.asarray(sample_weight)))


class WeighingClassifier(EvidentialClassifier):
    """Pools weights for and against each class. Its masses fill every subset, but its intervals cost O(c)."""

    fills_subsets = True
    _interval_needs_masses = False

    def _numbers_per_mass(self) -> int:
        return 4 * 2 ** min(len(self.classes_), 62)

    def _totals(self, X: Array) -> tuple[Array, Array]:
        """(n, c) each: the total weight for, and against, each class."""
        raise NotImplementedError

    def _interval(self, X: Array) -> Interval:
        return pooled_interval(*self._totals(X))

    def _pool(self, X: Array) -> tuple[Masses, Array]:
        totals = self._totals(X)
        return pooled_masses(*totals, self.classes_.tolist()), pooled_interval(*totals).conflict
