"""The result of a classifier."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from credal_lab.analysis import case_words
from credal_lab.analysis.card import Pieces
from credal_lab.analysis.case import Case
from credal_lab.analysis.decisions import DECIDE, acts_of, decisions, rule_note, uses_a_loss
from credal_lab.analysis.evaluation import Trial, probabilities_of
from credal_lab.analysis.folds import Design, Fold, covering_folds
from credal_lab.analysis.hearing import Hearing
from credal_lab.analysis.judge import Judge, judge_of
from credal_lab.analysis.method import C, ClassifyingMethod
from credal_lab.analysis.result import MAX_RENAMED, Result
from credal_lab.analysis.scores import Scores
from credal_lab.analysis.verdicts import NO_EVIDENCE, Verdicts
from credal_lab.inputs.setup import class_names
from credal_lab.inputs.source import is_built_in
from credal_lab.settings.controls import Names
from credal_lab.settings.owners import Owner
from evcore._utils.cache import cached_property, remembered
from evcore._utils.progress import part_of
from evcore._utils.types import Array
from evcore.belief.combination import combine
from evcore.belief.masses import on_more_classes, stack
from evcore.classify.base import Prediction
from evcore.data.findings import Leak
from evcore.data.preparation import Prepared
from evcore.errors import InputError

# Beyond this many classes, methods whose masses fill every subset are read through their closed forms.
MAX_CLASSES_FOR_ALL_SUBSETS = 8
_SECOND_LOOK_SHARE = 0.05
SECOND_LOOK = (
    f"They are those without evidence, and at most {_SECOND_LOOK_SHARE:.0%} each of the closest calls "
    "and of those with most conflict."
)
_CLEAR_CALL = 0.9
_JUDGING = "Judging each row by a model fitted without it"

CLASS_NAMES = Names(
    "names",
    "Names to show",
    "The name to show for each class, in pictures, tables and reports.",
    default=lambda result: result.usual_titles,
    options=lambda result: result.usual_titles,
    when=lambda result: len(result.usual_titles) <= MAX_RENAMED,
    owner=Owner("the classes of another column", lambda result: class_names(result)[:1]),
    place="fold",
    private=True,
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Classification(Result[C]):
    """`model` has learnt from every labelled row, so it draws the maps and speaks only of other cases."""

    method: ClassifyingMethod[C]

    noun: ClassVar[str] = "class"
    conflict_name: ClassVar[str] = "conflict"
    names_control: ClassVar[Names] = CLASS_NAMES
    scored_rows: ClassVar[str] = "held-out rows"

    @staticmethod
    def require_usable(data: Prepared) -> None:
        if data.is_matrix:
            raise InputError(
                "A dissimilarity matrix has no features to classify by. Cluster it, or choose other data."
            )
        if not data.labelled.any():
            raise InputError(
                "This data has no classes to learn from. "
                "Choose a class column on the Data page, or other data."
            )

    def require_fitted_here(self) -> None:
        if tuple(map(str, self.model.classes_)) != self.data.classes:
            raise InputError(
                "The model's classes are not the data's. Fit it on data.X_train and data.y_train."
            )

    def fitted(self, estimator: C) -> C:
        return _fitted(estimator, self.data, self.row_data)

    def using(self, estimator: Any, method: Any = None) -> "Classification[Any]":
        """For scoring another estimator, not yet fitted, under the same rule and on the same folds."""
        same_rule = self.changed(**{DECIDE.key: self[DECIDE]})
        return replace(same_rule, model=estimator, method=method or self.method)

    @property
    def training_rows(self) -> Array:
        return np.flatnonzero(self.data.labelled)

    @cached_property
    def row_data(self) -> dict[str, Any]:
        own = self.method.row_data(self, self.training_rows)
        groups = Design.of(self).training_groups
        takes_groups = groups is not None and has_fit_parameter(self.model, "groups")
        return own | {"groups": groups} if takes_groups else own

    @property
    def usual_titles(self) -> dict[str, str]:
        return {name: name for name in self.data.classes}

    @property
    def lists_subsets(self) -> bool:
        return not self.method.fills_subsets or len(self.data.classes) <= MAX_CLASSES_FOR_ALL_SUBSETS

    @property
    def warnings(self) -> list[str]:
        # Points that were generated or drawn are often parted by one axis, and by design.
        leak = None if is_built_in(self.source.key) else self.data.finding(Leak)
        return [*([str(leak)] if leak else []), *self.method.warnings(self.model)]

    def predict(self, X: Array) -> Prediction:
        return _predicted(self, X)

    @cached_property
    def scores(self) -> Scores:
        held = Trial(self).run(self.model, self.method.needs_hard_labels, self.method, uses_a_loss(self))
        return Scores(held, acts_of(self, held.prediction))

    @cached_property
    def _folds(self) -> list[Fold]:
        return [] if self.method.was_fitted_elsewhere(self.model) else covering_folds(Design.of(self))

    @cached_property
    def _fold_of_row(self) -> Array:
        """−1 for a row that the full model has not learnt from."""
        numbers = np.full(len(self.data.X), -1)
        for number, fold in enumerate(self._folds):
            numbers[fold.test] = number
        return numbers

    def _judge(self, number: int) -> Judge:
        if number < 0:
            return Judge(self.model, self.training_rows, self.data.encoder, self.data.classes)
        fold = self._folds[number]
        try:
            with part_of(_JUDGING, number, len(self._folds)):
                return judge_of(self.model, self.data, fold, False, self.method.row_data(self, fold.train))
        except InputError as error:
            raise InputError(
                f"A row's result needs a model fitted without it, which failed. {error}"
            ) from error

    def of_rows(self, positions: Array | slice = slice(None)) -> Prediction:
        """Each from a model that did not learn from it."""
        rows = np.arange(len(self.data.X))[positions]
        return self._cross_fitted(Design.of(self), rows)

    @remembered
    def _cross_fitted(self, design: Design, rows: Array) -> Prediction:
        """The design is given so that it is part of the key."""
        numbers = self._fold_of_row[rows]
        parts = [
            self._judge(number).of_frame(self.data.frame.iloc[rows[numbers == number]], self.lists_subsets)
            for number in np.unique(numbers)
        ]
        return Prediction.join(parts)[np.argsort(np.argsort(numbers, kind="stable"))]

    def _judge_of_case(self, case: Case) -> tuple[Judge, pd.DataFrame]:
        """A changed row is still too like itself to be judged by a model that learnt from it."""
        if case.origin is None:
            return self._judge(-1), self.data.encoder.decode(case.X)
        is_unchanged = np.array_equal(case.X[0], self.data.X[case.origin], equal_nan=True)
        frame = self.data.frame.iloc[[case.origin]] if is_unchanged else self.data.encoder.decode(case.X)
        return self._judge(self._fold_of_row[case.origin]), frame

    def of_case(self, case: Case) -> Prediction:
        judge, frame = self._judge_of_case(case)
        return judge.of_frame(frame, self.lists_subsets)

    def hearing(self, case: Case, name_rows: bool = True) -> Hearing | None:
        """None if no model could be fitted without the row."""
        judge, frame = self._judge_of_case(case)
        if judge.model is None:
            return None
        return Hearing(case, judge, judge.encoder.encode(frame), self.data, name_rows)

    def verdicts(self, prediction: Prediction) -> Verdicts:
        return decisions(self, prediction)

    def outcome_columns(self, verdicts: Verdicts) -> dict[str, Array]:
        return {"decision": verdicts.row_names}

    def misjudged(self, positions: Array, prediction: Prediction) -> Array:
        """Whether each row has a known class, and the rule went wrong on it."""
        truth = self.data.codes[positions]
        return (truth >= 0) & acts_of(self, prediction).wrong(truth)

    def record_columns(self, positions: Array, prediction: Prediction) -> dict[str, Array]:
        truth = self.data.codes[positions]
        how = np.where(acts_of(self, prediction).undecided, "undecided, leaning wrong", "yes")
        verdict = np.where(self.misjudged(positions, prediction), how, "no")
        is_held_out = self._fold_of_row[positions] >= 0
        return {
            "confidence": probabilities_of(prediction.interval).max(axis=1),
            "recorded class": np.array([*self.titles, ""], dtype=object)[truth],
            "misjudged": np.where(truth >= 0, verdict, ""),
            "result from": np.where(is_held_out, "a model fitted without it", "the full model"),
        }

    def doubts(self, prediction: Prediction) -> Array:
        """Conflict and closeness are ranked among the rows given, so that the list stays short."""
        interval = prediction.interval
        confidence = probabilities_of(interval).max(axis=1)
        conflict_rank = case_words.rank_among(interval.conflict, interval.conflict)
        closeness_rank = case_words.rank_among(-confidence, -confidence)
        is_notable = interval.conflict >= case_words.LEAST_NOTABLE_CONFLICT
        top = 1 - _SECOND_LOOK_SHARE
        reasons = {
            "There is no evidence.": interval.ignorance >= NO_EVIDENCE,
            "It is among the closest calls.": (closeness_rank >= top) & (confidence < _CLEAR_CALL),
            "The evidence disagrees more than usual.": (conflict_rank >= top) & is_notable,
        }
        return np.select(list(reasons.values()), list(reasons), "")

    @property
    def rule_note(self) -> str:
        return rule_note(self)

    def script_lines(self, row_data: str) -> list[str]:
        if "groups" in self.row_data:
            row_data += f", groups=data.table.frame[{Design.of(self).group!r}].iloc[data.rows[data.labelled]]"
        fit = f"model.fit(data.X_train, data.y_train{row_data})"
        reading = "masses = model.predict_mass" if self.lists_subsets else "interval = model.predict_interval"
        return [fit, f"{reading}(data.X)  # Flattering for the rows that it learnt from."]

    def pieces(self, case: Case, name_rows: bool) -> Pieces | None:
        hearing = self.hearing(case, name_rows)
        if hearing is None:
            return None
        waterfalls = self.method.waterfalls(hearing)
        finalists = np.flatnonzero(hearing.judge.known)[hearing.finalists()]
        if not self.lists_subsets:
            return Pieces([], None, finalists, waterfalls) if waterfalls else None
        evidence = hearing.judge.model.explain(hearing.X)
        masses = on_more_classes(evidence.masses, self.data.classes)
        if evidence.kind == "neighbour":
            # Two rows may share a name, and are still two witnesses.
            return Pieces(hearing.neighbour_names(evidence), masses, finalists)
        names = self.method.piece_names(self, hearing, evidence)
        distinct = list(dict.fromkeys(names))
        if len(distinct) < len(names):
            masses = stack([combine(list(masses[np.array(names) == name])) for name in distinct])
        return Pieces(distinct, masses, finalists, waterfalls)

    def case_sentence(self, case: Case, prediction: Prediction, pieces: Pieces | None) -> str:
        return case_words.case_sentence(self, case, prediction, pieces)

    def held_out_note(self, case: Case) -> str:
        if case.origin is None or self._fold_of_row[case.origin] < 0:
            return ""
        return (
            "This comes from a model fitted without the row, and others of its fold; the maps use every row."
        )

    def case_remarks(self, case: Case) -> list[str]:
        remarks = []
        if case.position is not None and self.data.codes[case.position] >= 0:
            remarks.append(f"Its recorded class is {self.titles[self.data.codes[case.position]]}.")
        remarks.append(self.held_out_note(case))
        if self[DECIDE] == "coverage":
            remarks.append(self.rule_note)
        return [*remarks, case_words.NO_CONFIDENCE_INTERVAL, self.method.case_remark]


@remembered
def _fitted(estimator: Any, data: Prepared, row_data: dict[str, Any]) -> Any:
    return clone(estimator).fit(data.X_train, data.y_train, **row_data)


@remembered
def _predicted(result: Classification[Any], X: Array) -> Prediction:
    return result.model.prediction(X, with_masses=result.lists_subsets)
