"""A task: the methods and views of one page, and how its models are fitted."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from credal_lab.analysis.method import Method
from credal_lab.analysis.selection import SELECTED
from credal_lab.analysis.view import View
from credal_lab.inputs.columns import DATA_CONTROLS, Columns
from credal_lab.inputs.setup import Setup, set_up
from credal_lab.settings.controls import Choice, Declared
from evcore._utils.cache import cached_property
from evcore.errors import InputError

if TYPE_CHECKING:
    from credal_lab.analysis.result import Result


@dataclass(frozen=True, eq=False, kw_only=True)
class Task:
    """views: those that suit every method. opening_view: the key of the one that opens the page.

    result_controls: the names and the rule of assignment, which hold in every view.
    """

    key: str
    supervised: bool
    methods: Mapping[str, Method[Any]]
    views: Mapping[str, View]
    opening_view: Callable[[Result[Any]], str]
    result_type: type[Result[Any]]
    result_controls: Sequence[Declared]

    @cached_property
    def method_choice(self) -> Choice:
        return Choice(
            "method",
            "Method",
            "How the evidence is gathered. Its formulas are under the picture.",
            default=lambda setup: next(iter(self._usable_methods(setup))),
            options=self._usable_methods,
        )

    @cached_property
    def view_choice(self) -> Choice:
        return Choice(
            "view",
            "View",
            "What the picture shows.",
            default=lambda result: next(iter(result.method.only_views), "") or self.opening_view(result),
            options=lambda result: {key: f"{view.group}: {view.label}" for key, view in result.views.items()},
            place="nowhere",
        )

    def _usable_methods(self, setup: Setup) -> dict[str, str]:
        return {key: method.label for key, method in self.methods.items() if method.suits(setup)}

    @property
    def fitted_methods(self) -> dict[str, Method[Any]]:
        return {key: method for key, method in self.methods.items() if method.needs_a_fit}

    @property
    def declared(self) -> list[Declared]:
        """Every control of the page, whether or not it is in force."""
        methods = self.methods.values()
        views = [*self.views.values(), *(view for method in methods for view in method.views.values())]
        controls = [*DATA_CONTROLS, self.method_choice, self.view_choice, *self.result_controls, SELECTED]
        controls += [control for method in methods for control in method.controls]
        controls += [control for view in views for control in view.controls]
        return list(dict.fromkeys(controls))

    def set_up(self, columns: Columns) -> Setup:
        setup = set_up(columns, self.key, self.supervised, needs_labels=self.supervised)
        self.result_type.require_usable(setup.data)
        return setup

    def method(self, setup: Setup) -> Method[Any]:
        return self.methods[setup[self.method_choice]]

    def method_controls(self, setup: Setup) -> list[Declared]:
        return [self.method_choice, *self.method(setup).controls_for(setup)]

    def method_of(self, model: Any, otherwise: Method[Any] | None = None) -> Method[Any]:
        for kind in type(model).__mro__:
            for method in self.methods.values():
                if method.estimator is kind:
                    return method
        if otherwise:
            return otherwise
        raise InputError(
            f"{type(model).__name__} is not one of evcore's classifiers or clusterers. Pass one, fitted."
        )

    def result(self, setup: Setup, model: Any, otherwise: Method[Any] | None = None) -> Result[Any]:
        method = self.method_of(model, otherwise)
        return (method.result_type or self.result_type)(
            given=setup.given,
            presets=setup.presets,
            source=setup.source,
            beside=setup.beside,
            data=setup.data,
            recipe=setup.recipe,
            task=self,
            method=method,
            model=model,
        )

    def fit(self, setup: Setup) -> Result[Any]:
        self.method(setup).require_usable(setup.data)
        return self.result(setup, self.method(setup).build(setup)).refitted()
