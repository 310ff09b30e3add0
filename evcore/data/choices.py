"""What the user has said of a table's columns and rows, checked, with guesses for the rest."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from evcore._utils.checks import check_choice
from evcore._utils.types import Array
from evcore.data.cells import with_gaps, without_codes
from evcore.data.filters import Filter, meets
from evcore.data.findings import (
    Counted,
    Filtered,
    Finding,
    Grouped,
    Logarithms,
    PossibleCodes,
    UnusedColumns,
)
from evcore.data.kind_guesses import guess_kinds
from evcore.data.kinds import KINDS
from evcore.data.roles import Suggestion, suggest_roles, value_for_testing
from evcore.data.rows import row_counts
from evcore.data.table import Table
from evcore.data.variables import Categories, Variable, class_variable, variable_of
from evcore.errors import InputError


@dataclass(frozen=True)
class ColumnChoices:
    """A table, with what the user has said of its columns."""

    table: Table
    kinds: Mapping[str, str]
    categories: Mapping[str, Categories]
    gap_codes: Mapping[str, Collection[Any]]

    def __post_init__(self) -> None:
        self.require([*self.kinds, *self.categories, *self.gap_codes])
        for kind in self.kinds.values():
            check_choice("kinds", kind, KINDS)
        for option, lists in (("categories", self.categories), ("gap_codes", self.gap_codes)):
            if any(isinstance(each, str) or not isinstance(each, Collection) for each in lists.values()):
                raise InputError(f"{option} must give a list of values for each column.", option)

    def require(self, names: Iterable[str]) -> None:
        frame = self.table.frame
        for name in names:
            if name not in frame:
                raise InputError(
                    f"There is no column named {name!r}. The first ones are: {', '.join(frame.columns[:10])}."
                )

    def cells(self, name: str) -> pd.Series:
        return without_codes(self.table.frame[name], self.gap_codes.get(name, ()))

    def features(
        self, names: Sequence[str], scale: bool, titles: Mapping[str, str]
    ) -> tuple[list[Variable], list[Finding]]:
        guesses = guess_kinds(
            self.table,
            [name for name in names if name not in self.kinds],
            scale,
            self.gap_codes,
            self.categories,
        )
        kinds = {name: guess.kind for name, guess in guesses.items()} | dict(self.kinds)
        findings: list[Finding] = []
        if logarithmic := tuple(titles.get(name, name) for name in names if kinds[name] == "log"):
            findings.append(Logarithms(logarithmic))
        if unsure := tuple(
            titles.get(name, name)
            for name, guess in guesses.items()
            if guess.may_be_codes and guess.kind != "category"
        ):
            findings.append(PossibleCodes(unsure))
        variables = [
            variable_of(
                self.table, name, kinds[name], self.categories.get(name, ()), self.gap_codes.get(name, ())
            )
            for name in names
        ]
        return variables, findings

    def classes(self, name: str, cuts: Sequence[float] = ()) -> Variable:
        return class_variable(
            self.table, name, self.categories.get(name, ()), self.gap_codes.get(name, ()), cuts
        )

    def is_test(self, name: str) -> Array:
        """The rows marked so in words; or else those of the last category."""
        variable = self.classes(name)
        values = variable.read(self.table.frame[name])
        present = variable.limited_to(values).categories
        if len(present) < 2:
            raise InputError(f"“{name}” needs two values to split the rows. Choose another column.", "split")
        return (values == (value_for_testing(present) or present[-1])).to_numpy()


def chosen_roles(
    columns: ColumnChoices,
    features: Sequence[str] | Literal[False] | None,
    target: str | None,
    names: str | None,
    **others: str | Literal[False] | None,
) -> tuple[Suggestion, list[Finding]]:
    """Those that are given, and guesses for the rest."""
    frame = columns.table.frame
    if isinstance(features, str) or (features is not None and features is not False and not len(features)):
        raise InputError("No feature is chosen. Choose one or more columns as features.", "features")
    chosen = [] if features is None or features is False else list(dict.fromkeys(features))
    with_roles = [name for name in others.values() if name]
    columns.require([*chosen, *with_roles, *(name for name in (target, names) if name is not None)])
    if target in chosen:
        raise InputError(f"“{target}” cannot be both the class and a feature. Remove it from the features.")
    if target in with_roles:
        raise InputError(f"“{target}” is the class, so it can have no other role. Choose another column.")
    is_settled = features is not None and None not in others.values()
    taken = frame.columns if is_settled else [*chosen, *with_roles]
    guess = suggest_roles(frame if is_settled else with_gaps(frame, columns.gap_codes), target, taken)
    settled: dict[str, Any] = {
        role: getattr(guess, role) if name is None else name or None for role, name in others.items()
    }
    findings: list[Finding] = []
    if features is None:
        names = guess.names if names is None else names
        chosen = [name for name in guess.features if name != names]
        used = {*chosen, target, names, *settled.values()}
        if unused := {name: reason for name, reason in guess.reasons.items() if name not in used}:
            findings.append(UnusedColumns(unused))
        if not chosen:
            raise InputError("No column looks like a feature. Choose one or more as features.", "features")
    for name in chosen:
        if frame[name].dtype.kind == "M":
            raise InputError(f"“{name}” holds dates. Leave it out, or turn it into a number such as an age.")
    if others["groups"] is None and guess.groups:
        findings.append(Grouped(guess.groups))
    return replace(guess, features=tuple(chosen), target=target, names=names, **settled), findings


def selected_rows(
    columns: ColumnChoices, filters: Sequence[Filter], counts: str | None
) -> tuple[Array, pd.Series, list[Finding]]:
    """How many times each row stands, and the reason for each that does not."""
    n_rows = len(columns.table.frame)
    reasons = np.full(n_rows, "", dtype=object)
    findings: list[Finding] = []
    if any(isinstance(each, str) or len(each) != 3 for each in filters):
        raise InputError('filters must be a list of conditions, such as [("age", ">=", 18)].', "filters")
    for name, comparison, value in filters:
        columns.require([name])
        reasons[~meets(columns.cells(name), comparison, value)] = f"a value of {name} that is filtered out"
    repeats = (reasons == "").astype(int)
    if len(filters):
        findings.append(Filtered(tuple(map(tuple, filters)), int(repeats.sum()), n_rows))
    if counts is not None:
        times = row_counts(columns.cells(counts))
        reasons[times == 0] = "no count above 0"
        repeats *= times
        findings.append(Counted(counts, int(repeats.sum()), int((times == 0).sum())))
    if not repeats.any():
        raise InputError("No row meets all of the conditions. Loosen or remove one.", "filters")
    return repeats, pd.Series(reasons, dtype="str")[repeats == 0], findings


def checked_titles(
    frame: pd.DataFrame, titles: Mapping[str, str], units: Mapping[str, str]
) -> dict[str, str]:
    if strangers := [name for name in (*titles, *units) if name not in frame]:
        raise InputError(
            f"There is no column named {strangers[0]!r} to give a title or unit to. Check its spelling.",
            "titles",
        )
    suffixes = {name: f" ({unit})" for name, unit in units.items() if unit}
    shown = pd.Index([(titles.get(name) or name) + suffixes.get(name, "") for name in frame])
    if not shown.is_unique:
        raise InputError(
            f"Two columns would be shown as “{shown[shown.duplicated()][0]}”. Rename one.", "titles"
        )
    return {name: title for name, title in zip(frame, shown, strict=True) if title != name}
