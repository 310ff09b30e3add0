"""The result of a classifier."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone

from evcore._cache import remembered
from evcore._types import Array
from evcore.belief.combination import combine
from evcore.belief.masses import stack
from evcore.classify.base import Evidence, Prediction
from evcore.data.preparation import Prepared
from evcore.errors import InputError
from evcore.lab.inputs.setup import class_names
from evcore.lab.results.card import Pieces
from evcore.lab.results.case import Case
from evcore.lab.results.decisions import DECIDE, DECISION_RULES, decisions
from evcore.lab.results.method import C, ClassifyingMethod
from evcore.lab.results.result import MAX_RENAMED, PRINT_MASSES, Result
from evcore.lab.results.verdicts import NO_EVIDENCE, Verdicts
from evcore.lab.results.wording import joined, percent, sentences
from evcore.lab.settings.controls import Names
from evcore.lab.settings.owners import Owner

# Beyond this many classes, methods whose masses fill every subset are read through their closed forms.
MAX_CLASSES_FOR_ALL_SUBSETS = 8
_NEARLY_TOTAL = 0.99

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
    method: ClassifyingMethod[C]

    noun: ClassVar[str] = "class"
    conflict_name: ClassVar[str] = "conflict"
    names_control: ClassVar[Names] = CLASS_NAMES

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
        if tuple(self.usual_titles) != self.data.classes:
            raise InputError(
                "The model's classes are not the data's. Fit it on data.X_train and data.y_train."
            )

    def fitted(self, estimator: C) -> C:
        return _fitted(estimator, self.data, self.row_data)

    @property
    def training_rows(self) -> Array:
        return np.flatnonzero(self.data.labelled)

    @property
    def usual_titles(self) -> dict[str, str]:
        return {str(name): str(name) for name in self.model.classes_}

    @property
    def lists_subsets(self) -> bool:
        return not self.method.fills_subsets or len(self.data.classes) <= MAX_CLASSES_FOR_ALL_SUBSETS

    @property
    def warnings(self) -> list[str]:
        return self.method.warnings(self.model)

    def predict(self, X: Array) -> Prediction:
        return _predicted(self, X)

    def verdicts(self, prediction: Prediction) -> Verdicts:
        return decisions(self, prediction)

    def outcome_columns(self, verdicts: Verdicts) -> dict[str, Array]:
        return {"decision": verdicts.row_names}

    def doubts(self, prediction: Prediction) -> Array:
        interval = prediction.interval
        reasons = {
            "": (self.verdicts(prediction).sizes == 1) & (interval.conflict < 0.5),
            "There is no evidence.": interval.ignorance >= NO_EVIDENCE,
            "The evidence disagrees.": interval.conflict > interval.ignorance,
        }
        return np.select(list(reasons.values()), list(reasons), "There is too little evidence.")

    @property
    def rule_note(self) -> str:
        """Names the rule of decision, unless it is the usual one."""
        rule = self[DECIDE]
        return "" if rule == DECIDE.default else f"Decisions follow the rule “{DECISION_RULES[rule]}”."

    def script_lines(self, row_data: str) -> list[str]:
        fit = f"model.fit(data.X_train, data.y_train{row_data})"
        if not self.lists_subsets:
            return [fit, "print(model.predict_interval(data.X))"]
        return [fit, "masses = model.predict_mass(data.X)", PRINT_MASSES]

    def pieces(self, case: Case, name_rows: bool) -> Pieces | None:
        if not self.lists_subsets:
            return None
        evidence = self.model.explain(case.X)
        if evidence.kind == "neighbour":
            # Two rows may share a name, and are still two witnesses.
            return Pieces(self.neighbour_names(evidence, name_rows), evidence.masses)
        names = self.method.piece_names(self, case, evidence)
        distinct = list(dict.fromkeys(names))
        if len(distinct) == len(names):
            return Pieces(names, evidence.masses)
        pooled = [combine(list(evidence.masses[np.array(names) == name])) for name in distinct]
        return Pieces(distinct, stack(pooled))

    def neighbour_names(self, evidence: Evidence, name_rows: bool = True) -> list[str]:
        if name_rows:
            names = [f"row {name}" for name in self.data.names[self.training_rows[evidence.sources]]]
        else:
            names = [f"neighbour {rank + 1}" for rank in range(len(evidence.sources))]
        if evidence.copies is None:
            return names
        counted = zip(names, evidence.copies, strict=True)
        return [f"{name} and {copies - 1:,} like it" if copies > 1 else name for name, copies in counted]

    def case_sentence(self, case: Case, prediction: Prediction, pieces: Pieces | None) -> str:
        interval = prediction.interval
        decision = ""
        if self.rule_note:
            decision = f"The decision is “{self.verdicts(prediction).names[0]}”. {self.rule_note}"
        if interval.ignorance[0] >= NO_EVIDENCE:
            return sentences("There is no evidence about this case, so no class is named.", decision)
        if self.method.conflict_is_novelty and interval.conflict[0] >= _NEARLY_TOTAL:
            return sentences("The case fits none of the known classes: it may be of a new kind.", decision)
        best = int(interval.plausibility[0].argmax())
        return sentences(
            decision,
            self._classes_kept(prediction.sets[0]),
            self._extent(best, interval.belief[0], interval.plausibility[0]),
            _doubts(interval.ignorance[0], interval.conflict[0]),
            self._strongest(best, pieces),
        )

    def _classes_kept(self, kept: Array) -> str:
        names = [self.titles[k] for k in np.flatnonzero(kept)]
        if not names:
            return "The model keeps no class."
        if len(names) == 1:
            return f"The evidence points to {names[0]}."
        listed = joined(names) if len(names) <= 4 else f"{len(names)} classes"
        return f"The evidence cannot decide between {listed}."

    def _extent(self, best: int, belief: Array, plausibility: Array) -> str:
        name = self.titles[best]
        least = f"{belief[best]:.0%}"
        most = f"{plausibility[best]:.0%}"
        if least == most:
            return f"The chance of {name} is {percent(belief[best])}."
        extent = f"The chance of {name} is at least {least} and at most {most}."
        if self.method.gives_probability:
            extent += f" The ordinary probability is {percent(plausibility[best] / plausibility.sum())}."
        return extent

    def _strongest(self, best: int, pieces: Pieces | None) -> str:
        # Where each piece only speaks against its own class, none is in favour of anything.
        if pieces is None or self.method.conflict_is_novelty:
            return ""
        contour = pieces.masses.contour()
        lead = contour[:, best] - np.delete(contour, best, axis=1).max(axis=1)
        found = []
        if lead.max() > 0.01:
            found.append(f"Most in favour of {self.titles[best]}: {pieces.names[int(lead.argmax())]}.")
        if lead.min() < -0.01:
            found.append(f"Most against: {pieces.names[int(lead.argmin())]}.")
        return sentences(*found)

    def case_remarks(self, case: Case) -> list[str]:
        if case.position is None or self.data.codes[case.position] < 0:
            return [self.method.case_remark]
        recorded = self.titles[self.data.codes[case.position]]
        return [
            f"Its recorded class is {recorded}, and the model learnt from this row.",
            self.method.case_remark,
        ]


def _doubts(ignorance: float, conflict: float) -> str:
    doubts = []
    if ignorance >= 0.3:
        doubts.append(f"much is simply unknown (ignorance {percent(ignorance)})")
    if conflict >= 0.15:
        doubts.append(f"the pieces of evidence disagree (conflict {percent(conflict)})")
    return f"Note that {', and '.join(doubts)}." if doubts else ""


@remembered
def _fitted(estimator: Any, data: Prepared, row_data: dict[str, Any]) -> Any:
    return clone(estimator).fit(data.X_train, data.y_train, **row_data)


@remembered
def _predicted(result: Classification[Any], X: Array) -> Prediction:
    return result.model.prediction(X, with_masses=result.lists_subsets)
