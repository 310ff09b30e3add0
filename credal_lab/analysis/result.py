"""A fitted model with its data and settings. A subclass for each task says how it is read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self

import numpy as np
from sklearn.base import clone

from credal_lab.analysis.case import Case
from credal_lab.analysis.method import M, Method
from credal_lab.analysis.selection import SELECTED
from credal_lab.analysis.task import Task
from credal_lab.analysis.verdicts import Verdicts
from credal_lab.analysis.view import Picture, View
from credal_lab.inputs.setup import Setup
from credal_lab.settings.controls import Declared, Names, current
from credal_lab.settings.settings import Review, unknown_keys, unknown_note
from evcore._utils.cache import cached_property, digest
from evcore._utils.types import Array
from evcore.belief.masses import Masses
from evcore.classify.base import Prediction
from evcore.data.preparation import Prepared

if TYPE_CHECKING:
    from credal_lab.analysis.card import Pieces

MAX_RENAMED = 20
PRINT_MASSES = "print(masses.to_frame().set_index(data.names))"
_MAX_NAMED_IN_A_SET = 4


@dataclass(frozen=True, eq=False, kw_only=True)
class Result(Setup, Generic[M]):
    """noun: what its answers are called. conflict_name: what the mass on ∅ is called."""

    task: Task
    method: Method[M]
    model: M

    noun: ClassVar[str]
    conflict_name: ClassVar[str]
    names_control: ClassVar[Names]

    @staticmethod
    def require_usable(data: Prepared) -> None:
        """Refuse data that the task cannot work on."""

    def require_fitted_here(self) -> None:
        """Refuse a model that was fitted on other data."""
        raise NotImplementedError

    def fitted(self, estimator: M) -> M:
        """A copy of the estimator, fitted on this data."""
        raise NotImplementedError

    @property
    def usual_titles(self) -> dict[str, str]:
        raise NotImplementedError

    @property
    def identities(self) -> Sequence[str]:
        """What tells each class or cluster again in another result, as words for `heirs` to match."""
        return [digest(name) for name in self.usual_titles]

    def predict(self, X: Array) -> Prediction:
        raise NotImplementedError

    def of_rows(self, positions: Array | slice = slice(None)) -> Prediction:
        """What is said of the data's own rows."""
        raise NotImplementedError

    def of_case(self, case: Case) -> Prediction:
        return self.predict(case.X) if case.position is None else self.of_rows(np.array([case.position]))

    def verdicts(self, prediction: Prediction) -> Verdicts:
        """The outcome of each row, under the rule that the user has chosen."""
        raise NotImplementedError

    def outcome_columns(self, verdicts: Verdicts) -> dict[str, Array]:
        raise NotImplementedError

    def record_columns(self, positions: Array, prediction: Prediction) -> dict[str, Array]:
        """How the outcomes of these rows compare with what the table records."""
        return {}

    def doubts(self, prediction: Prediction) -> Array:
        """Why each row deserves a second look; blank where it does not."""
        raise NotImplementedError

    def pieces(self, case: Case, name_rows: bool) -> Pieces | None:
        """The evidence behind the case's masses, if the model pools any."""
        return None

    def case_sentence(self, case: Case, prediction: Prediction, pieces: Pieces | None) -> str:
        raise NotImplementedError

    def case_remarks(self, case: Case) -> list[str]:
        return []

    @property
    def warnings(self) -> Sequence[str]:
        raise NotImplementedError

    @property
    def rule_note(self) -> str:
        """Names the rule behind the verdicts."""
        raise NotImplementedError

    def script_lines(self, row_data: str) -> list[str]:
        """The Python that fits `model` on `data` and prints the result. `row_data` ends the call of `fit`."""
        raise NotImplementedError

    @property
    def groups(self) -> Array:
        """Each row's class or cluster, or −1."""
        return self.data.codes

    @property
    def separates_in_spreads(self) -> bool:
        """Whether the plane that separates the groups should allow for their shape."""
        return True

    @property
    def lists_subsets(self) -> bool:
        return True

    @property
    def training_rows(self) -> Array:
        return np.arange(len(self.data.X))

    @property
    def row_data(self) -> dict[str, Any]:
        return self.method.row_data(self, self.training_rows)

    @cached_property
    def digest(self) -> str:
        return digest(self.model, self.data, self.row_data)

    def refitted(self, **parameters: Any) -> Self:
        return replace(self, model=self.fitted(clone(self.model).set_params(**parameters)))

    @cached_property
    def _typed_titles(self) -> tuple[str, ...]:
        typed = self[self.names_control]
        return tuple(typed[key] or usual for key, usual in self.usual_titles.items())

    @cached_property
    def titles(self) -> tuple[str, ...]:
        """The names shown for the classes or clusters."""
        distinct = len(set(self._typed_titles)) == len(self._typed_titles)
        return self._typed_titles if distinct else tuple(self.usual_titles.values())

    @property
    def remarks(self) -> list[str]:
        remarks = self.method.remarks(self.model, self)
        if self.titles != self._typed_titles:
            remarks.append(f"Each {self.noun} needs a name of its own, so the usual names are shown.")
        return remarks

    def set_title(self, members: Array) -> str:
        chosen = self._names_in_a_set(np.flatnonzero(members))
        if not chosen:
            return self.conflict_name
        if members.all() and len(chosen) > 1:
            return f"any {self.noun}"
        if len(chosen) > _MAX_NAMED_IN_A_SET:
            return f"{chosen[0]} or {len(chosen) - 1} others"
        return " or ".join(chosen)

    def _names_in_a_set(self, positions: Array) -> list[str]:
        return [self.titles[k] for k in positions]

    def titled(self, masses: Masses) -> Masses:
        return Masses(masses.values, masses.focal, self.titles)

    @cached_property
    def views(self) -> dict[str, View]:
        """Those that suit this result, the method's own among them, group by group."""
        every = {**self.task.views, **self.method.views}
        every = {key: every[key] for key in self.method.only_views or every}
        groups = list(dict.fromkeys(view.group for view in every.values()))
        suited = [key for key, view in every.items() if current(view.suits, self)]
        return {key: every[key] for key in sorted(suited, key=lambda key: groups.index(every[key].group))}

    @cached_property
    def view(self) -> View:
        return self.views[self[self.task.view_choice]]

    def picture(self, **changes: Any) -> Picture:
        result = self.changed(**changes) if changes else self
        return result.view.draw(result)

    @property
    def picture_controls(self) -> list[Declared]:
        return [self.task.view_choice, *self.view.controls, *self.task.result_controls]

    @property
    def controls(self) -> list[Declared]:
        """All that this picture depends on."""
        return [*self.data_controls, *self.task.method_controls(self), *self.picture_controls]

    def review_all(self) -> Review:
        other_views = [control for view in self.views.values() for control in view.controls]
        usable = [*self.picture_controls, *self.controls, *other_views, SELECTED]
        return self.review(usable, dormant=self.task.declared)

    def problems(self) -> list[str]:
        """Why any given setting is not being used."""
        review = self.review_all()
        unknown = unknown_keys(self.given, self.task.declared)
        return [*review.unusable.values(), *review.orphaned, *map(unknown_note, unknown)]
