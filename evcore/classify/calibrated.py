"""Several classifiers pooled, each counted only as far as it earns on held-out rows."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evcore._utils.checks import check_choice
from evcore._utils.parallel import run_each
from evcore._utils.progress import part_of
from evcore._utils.types import Array
from evcore.belief.decisions import undominated
from evcore.belief.labels import class_support
from evcore.belief.masses import Masses
from evcore.belief.weights import pooled_interval, pooled_masses
from evcore.classify._conformal import CalibrationScores, covering_sets
from evcore.classify._exponents import best_exponents, lags_of
from evcore.classify._familiarity import Familiarity
from evcore.classify._folds import usable_folds
from evcore.classify._members import DiscriminantMetric, Ensemble, Forest, Members
from evcore.classify._training import (
    fit_on_labels,
    held_out_logs,
    last_step,
    log_probabilities,
    log_shares,
    through_pipeline,
    with_tuned_parameters,
)
from evcore.classify.base import (
    Evidence,
    EvidentialClassifier,
    Prediction,
    WeighingClassifier,
    require_room_for_masses,
)
from evcore.classify.eknn import EKNN
from evcore.classify.logistic import EvidentialLogistic
from evcore.errors import InputError

_UNFAMILIAR = 0.5
_USUAL_COVERAGE = 0.95


class CalibratedFusion(Ensemble, WeighingClassifier):
    """Calibrated fusion, the app's "combined" method: each classifier counts as far as it earns.

    Member s, with probabilities p, weighs against class k by τ_s (max_l ln p_sl − ln p_sk), and Dempster's
    rule pools the weights, so that pl ∝ Π p^τ. The exponents τ are learnt on held-out rows. Far from the
    training rows the weights fade, which leaves ignorance. `predict_set` gives conformal sets.

    Parameters
    ----------
    estimators : list of classifiers or of (name, classifier) pairs, optional
        A lone one is calibrated. None takes two kinds of EK-NN, logistic regression and a forest.
    random_state : int, default 0
        Draws the five folds and the forest.
    n_jobs : int, optional
        How many folds to fit at once.
    gaps : "refuse" or "unknown", default "refuse"
        With "unknown", NaN is no evidence: the weights fade with what a row lacks.

    Attributes
    ----------
    estimators_, names_, exponents_
        The fitted members, their names, and the τ of each.
    small_classes_ : array
        The classes with under 20 held-out rows, which share one threshold in `predict_set`.

    References
    ----------
    T. Denœux, Knowledge-Based Systems 176, 2019, for weights of evidence. V. Vovk, "Cross-conformal
    predictors", Annals of Mathematics and Artificial Intelligence 74, 2015, for the sets.

    Examples
    --------
    >>> from evcore import CalibratedFusion
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> CalibratedFusion().fit(X, y).predict_set([X[0], [20, 20, 20, 20]]).tolist()
    [[True, False, False], [True, True, True]]
    """

    def __init__(
        self,
        estimators: Members | None = None,
        random_state: int = 0,
        n_jobs: int | None = None,
        gaps: str = "refuse",
    ) -> None:
        self.estimators = estimators
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.gaps = gaps

    def usual_coverage(self, labels: Masses) -> float:
        return _USUAL_COVERAGE

    def _members(self) -> dict[str, Any]:
        if self.estimators is not None:
            return self._given_members()
        # The fusion fades by itself, and its second member and its forest weigh the features.
        neighbors = EKNN(feature_weights=None, fade=False)
        forest = Forest(oob_score=True, random_state=self.random_state)
        return {
            "nearest neighbours": neighbors,
            "learnt-metric neighbours": make_pipeline(StandardScaler(), DiscriminantMetric(), neighbors),
            "logistic regression": EvidentialLogistic(ridge=1.0, fade=False),
            "random forest": make_pipeline(StandardScaler(), forest),
        }

    def _fit(self, X: Any, labels: Masses) -> None:
        members = self._members()
        support = class_support(labels)
        tests = usable_folds(support, self.random_state, self._groups)
        self.names_ = list(members)
        self.estimators_ = []
        held_out = []
        for number, (name, member) in enumerate(members.items()):
            with part_of(f"Fitting {name}", number, len(members)):
                self.estimators_.append(fit_on_labels(member, X, labels, self._groups))
                held_out.append(self._held_out_logs(member, self.estimators_[-1], X, labels, tests))
        tested = np.any([np.zeros(len(X), dtype=bool), *tests], axis=0)
        lags = lags_of(np.array(held_out)[:, tested])
        self.exponents_ = best_exponents(lags, labels[tested].contour())
        pooled_logs = -np.tensordot(self.exponents_, lags, 1)
        self._calibration = CalibrationScores(lags_of(pooled_logs), support[tested])
        self.small_classes_ = self.classes_[self._calibration.is_small]
        self._familiarity = Familiarity(X, [] if self._groups is None else tests)

    def _held_out_logs(self, member: Any, fitted: Any, X: Any, labels: Masses, tests: list[Array]) -> Array:
        last = last_step(fitted)
        # A forest's trees each leave rows out; but not groups, nor a soft label that entered as several rows.
        has_hard_labels = (np.count_nonzero(class_support(labels), axis=1) == 1).all()
        if isinstance(last, Forest) and has_hard_labels and self._groups is None:
            return log_shares(last.oob_decision_function_, last, labels.classes)
        logs = np.zeros((len(X), len(labels.classes)))
        work = partial(held_out_logs, with_tuned_parameters(member, fitted), X, labels, self._groups)
        parts = run_each(work, tests, self.n_jobs, "Cross-validating")
        for test, part in zip(tests, parts, strict=True):
            logs[test] = part
        return logs

    def _weights(self, X: Any) -> tuple[Array, Array]:
        """(members, n, c); and how far they count for each row, as it is familiar and complete."""
        X, familiarity = self._heeded(X)
        weights = np.zeros((len(self.estimators_), len(X), len(self.classes_)))
        for position in np.flatnonzero(self.exponents_):
            logs = log_probabilities(self.estimators_[position], X, self.classes_.tolist())
            weights[position] = self.exponents_[position] * familiarity[:, None] * lags_of(logs)
        return weights, familiarity

    def weights_against(self, X: ArrayLike) -> Array:
        """(members, n, c): each member's weight of evidence against each class, as it is pooled."""
        return self._weights(self._checked(X))[0]

    def _totals(self, X: Array) -> tuple[Array, Array]:
        against = self._weights(X)[0].sum(axis=0)
        return np.zeros_like(against), against

    def _log_contour(self, X: Array) -> Array:
        return -self._totals(X)[1]

    def _evidence(self, case: Array) -> Evidence:
        against = self._weights(case)[0][:, 0]
        pieces = pooled_masses(np.zeros_like(against), against, self.classes_.tolist())
        return Evidence("classifier", np.arange(len(against)), pieces)

    def explain(self, X: ArrayLike, member: str | None = None) -> Evidence:
        """One piece of evidence a member; or an evidential `member`'s own pieces, before its exponent."""
        by_member = super().explain(X)
        if member is None:
            return by_member
        fitted = self.estimators_[self.names_.index(check_choice("member", member, self.names_))]
        case, last = through_pipeline(fitted, self.fill_gaps(X))
        if not isinstance(last, EvidentialClassifier):
            raise InputError(f"“{member}” pools no evidence of its own. Choose another member.", "member")
        return last.explain(case)

    def fill_gaps(self, X: ArrayLike) -> Any:
        """The rows as the members get them, with any gaps filled."""
        return self._completed(self._checked(X))[0]

    def _prediction(self, X: Any, with_masses: bool) -> Prediction:
        weights, familiarity = self._weights(X)
        against = weights.sum(axis=0)
        totals = np.zeros_like(against), against
        interval = pooled_interval(*totals)
        sets = undominated(interval.belief, interval.plausibility)
        p_values = self._calibration.p_values(lags_of(-against))
        # Held-out rows promise nothing about a case unlike them all: it keeps whatever is not ruled out.
        p_values[sets & (familiarity < _UNFAMILIAR)[:, None]] = 1
        masses = pooled_masses(*totals, self.classes_.tolist()) if with_masses else None
        return Prediction(interval, sets, masses, p_values)

    def prediction(self, X: ArrayLike, with_masses: bool = True) -> Prediction:
        rows = self._checked(X)
        if with_masses:
            require_room_for_masses(len(rows), 2 ** len(self.classes_))
        return Prediction.join(
            [self._prediction(part, with_masses) for part in self._blocks(rows, with_masses)]
        )

    def predict_set(self, X: ArrayLike, coverage: float = _USUAL_COVERAGE, by_class: bool = True) -> Array:
        """(n, c) booleans that hold the true class for about the share `coverage` of new cases, or more.

        That is an average over cases like the training rows, and no promise about any one of them. It holds
        within each true class, but the classes of `small_classes_` have it only together. Without
        `by_class` it holds over all cases: the sets are smaller, and may often miss a rare class.
        """
        p_values = self.prediction(X, with_masses=False).p_values
        assert p_values is not None
        return covering_sets(p_values, coverage, by_class)
