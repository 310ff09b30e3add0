"""A task: the methods and views of one page, and all that sets classifying apart from clustering."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from credal_lab.analysis.case import Case
from credal_lab.analysis.fit import Fit
from credal_lab.analysis.method import Method
from credal_lab.analysis.verdicts import Verdicts
from credal_lab.analysis.view import View
from credal_lab.inputs.columns import Columns
from credal_lab.inputs.setup import Setup, require_features, set_up
from credal_lab.settings.context import Declared
from credal_lab.settings.controls import Choice, Names
from evcore._utils.cache import cached_property
from evcore._utils.limits import require_memory
from evcore._utils.types import Array
from evcore.classify.base import Prediction
from evcore.data.prepared import Prepared
from evcore.errors import InputError

A = TypeVar("A")

# A fit, its test and its picture hold about this many copies of the encoded table at their peak.
_COPIES = 10


def _require_room(data: Prepared) -> None:
    n_rows, n_columns = data.X.shape
    remedy = "On the Data page, choose fewer features or filter the rows."
    if n_columns > data.frame.shape[1]:
        remedy += " A category takes a column for each of its values, unless its kind is “Ordered”."
    require_memory(_COPIES * data.X.size, f"Analysing {n_rows:,} rows of {n_columns:,} columns", remedy)


@dataclass(frozen=True, eq=False, kw_only=True)
class Task(Generic[A]):
    """`A` is the task's kind of `Analysis`."""

    key: str
    supervised: bool
    noun: str  # What its answers are called.
    conflict_name: str  # What the mass on ∅ is called.
    methods: Mapping[str, Method[Any]]
    views: Mapping[str, View[Any]]  # Those that suit every method.
    main_views: Sequence[str]  # Those in sight; the others are under “More views”.
    rare_methods: Sequence[str] = ()
    opening_view: Callable[[A], str]
    names_control: Names[Any]
    rule_controls: Sequence[Declared]  # They hold in every view.

    require_usable: Callable[[Prepared], None] = lambda data: None
    fit_type: type[Fit]
    external_fit_type: type[Fit]  # For results that were computed elsewhere.
    verdicts: Callable[[A, Prediction], Verdicts]
    outcome_columns: Callable[[A, Prediction], dict[str, Array]]

    headline: Callable[[A], str]  # How far the result can be trusted.
    brief_headline: Callable[[A], str]  # As much of that as stands by the picture.
    rule_note: Callable[[A], str]
    case_sentence: Callable[[A, Case, Prediction], str]
    reporter: Callable[[A, bool], Any]
    script_lines: Callable[[A, bool], list[str]]

    @property
    def result_controls(self) -> list[Declared]:
        return [*self.rule_controls, self.names_control]

    @cached_property
    def method_choice(self) -> Choice[Setup]:
        return Choice(
            "method",
            "Method",
            "How the evidence is gathered.",
            reads=Setup,
            default=lambda setup: next(iter(self._usable_methods(setup))),
            options=self._usable_methods,
        )

    def _usable_methods(self, setup: Setup) -> dict[str, str]:
        """Raises the reason, if the data suits none."""
        try:
            require_features(setup.data)
            self.require_usable(setup.data)
        except InputError:
            alone = {
                key: each.label
                for key, each in self.methods.items()
                if each.stands_alone and each.suits(setup)
            }
            if not alone:
                raise
            return alone
        return {key: method.label for key, method in self.methods.items() if method.suits(setup)}

    @property
    def fitted_methods(self) -> dict[str, Method[Any]]:
        return {key: method for key, method in self.methods.items() if method.needs_a_fit}

    def set_up(self, columns: Columns) -> Setup:
        setup = set_up(columns, self.key, self.supervised, needs_labels=self.supervised, needs_features=False)
        if self.method(setup).needs_a_fit and not setup.data.is_matrix:
            _require_room(setup.data)
        return self.for_its_method(setup)

    def for_its_method(self, setup: Setup) -> Setup:
        return setup if self.method(setup).keeps_gaps else setup.with_gaps_filled()

    def method(self, setup: Setup) -> Method[Any]:
        return self.methods[setup[self.method_choice]]

    def method_controls(self, setup: Setup) -> list[Declared]:
        return [self.method_choice, *self.method(setup).controls_for(setup)]

    def method_of(self, model: Any) -> Method[Any] | None:
        for kind in type(model).__mro__:
            for method in self.methods.values():
                if method.estimator is kind:
                    return method
        return None
