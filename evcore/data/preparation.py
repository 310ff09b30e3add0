"""From a table and the roles of its columns to what a model needs, keeping track of the user's rows."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from evcore._utils.cache import digest
from evcore._utils.checks import check_choice
from evcore._utils.groups import group_numbers
from evcore._utils.progress import reported
from evcore._utils.types import Array
from evcore.belief.masses import Masses, on_classes
from evcore.data.cells import is_numeric, with_gaps, without_codes
from evcore.data.encoding import Encoder
from evcore.data.filters import Filter, meets
from evcore.data.findings import (
    ClassesFromNames,
    Counted,
    Filtered,
    Finding,
    Grouped,
    Logarithms,
    LostClasses,
    ManyClasses,
    PossibleCodes,
    UnlabelledRows,
    UnusedColumns,
)
from evcore.data.guards import compare_left_out, find_leak, find_wild_values
from evcore.data.kind_guesses import MAX_CATEGORIES, guess_kinds
from evcore.data.kinds import KINDS, Scaling
from evcore.data.prepared import Prepared, are_labelled, as_table, table_digest, training_rows
from evcore.data.roles import Suggestion, suggest_roles, value_for_testing
from evcore.data.rows import finite_frame, index_of, row_counts, row_names, without_gaps
from evcore.data.soft_labels import class_codes, hardened
from evcore.data.table import Table
from evcore.data.variables import Categories, Variable, class_variable, variable_of
from evcore.errors import InputError

_MANY_CLASSES = 20


def prepare(
    table: Table | pd.DataFrame,
    features: Sequence[str] | None = None,
    target: str | None = None,
    names: str | None = None,
    scale: bool = True,
    gaps: str = "fill",
    soft_labels: Masses | None = None,
    supervised: bool = True,
    cuts: Sequence[float] = (),
    titles: Mapping[str, str] | None = None,
    *,
    kinds: Mapping[str, str] | None = None,
    groups: str | Literal[False] | None = None,
    split: str | Literal[False] | None = None,
    counts: str | Literal[False] | None = None,
    categories: Mapping[str, Categories] | None = None,
    gap_codes: Mapping[str, Collection[Any]] | None = None,
    filters: Sequence[Filter] = (),
    robust: bool = True,
    units: Mapping[str, str] | None = None,
) -> Prepared:
    """Choose, clean and encode the columns of a table; a dissimilarity matrix is taken as it is.

    Parameters
    ----------
    table : Table or DataFrame
        From `read_table`, `read_dissimilarities` or `load_example`, or any data frame.
    features : sequence of str, optional
        The columns that describe a row. By default, those that look like features.
    target : str, optional
        The class column.
    names : str, optional
        The column that names the rows. It is guessed when the features are.
    scale : bool, default True
        Standardise the numeric and ordered features, and guess which to put on a logarithmic scale.
    gaps : {"fill", "unknown", "drop"}, default "fill"
        Fill a gap in `X` with the median or the commonest category; keep it as NaN, for a model that takes it
        as no evidence; or leave its row out.
    soft_labels : Masses, optional
        One for each row of the table, as from `read_labels`.
    supervised : bool, default True
        Learn the filling and scaling on labelled rows only. Turn it off for clustering.
    cuts : sequence of float, optional
        Thresholds that turn a numeric target into classes.
    titles : mapping of str to str, optional
        Names to show in place of the columns' own.
    kinds : mapping of str to {"number", "log", "category", "ordered"}, optional
        The kinds of some features. The others' are guessed.
    groups : str or False, optional
        The column of subjects or sites, whose rows are held out together. By default it is guessed, as are
        the next two; False is for none.
    split : str or False, optional
        The column that marks the test rows: by a word such as "test", or else by its last category.
    counts : str or False, optional
        The column that says how many cases each row stands for.
    categories : mapping, optional
        For a feature or the target, its values in order, as a list or as a mapping to their names. Values
        with the same name are merged.
    gap_codes : mapping, optional
        For a column, the values that stand for a gap in it.
    filters : sequence of (column, comparison, value), optional
        Only rows that meet them all are used. A comparison is "==", "!=", "<", "<=", ">" or ">=".
    robust : bool, default True
        Keep a few wild values from setting a feature's scale.
    units : mapping of str to str, optional
        Units to show after the columns' names. Two axes with the same unit are drawn to one scale.

    Returns
    -------
    Prepared

    Examples
    --------
    >>> from evcore import load_example, prepare
    >>> data = prepare(load_example("iris"), target="species")
    >>> data
    Prepared(rows=150, features=4, classes=3)
    >>> data.classes
    ('setosa', 'versicolor', 'virginica')
    >>> heart = prepare(load_example("heart"), ["ldl", "alcohol", "famhist"], filters=[("age", ">=", 40)])
    >>> heart.kinds
    {'ldl': 'number', 'alcohol': 'log', 'famhist': 'category'}
    """
    given = as_table(table)
    if given.is_matrix:
        return _prepare_matrix(given)
    if given.frame.empty:
        raise InputError("The table is empty. Add some rows.")
    if features is None and soft_labels is not None:
        raise InputError("With soft labels, name the features, so that no column of labels is among them.")
    check_choice("gaps", gaps, ("drop", "fill", "unknown"))
    columns = _Columns(given, kinds or {}, categories or {}, gap_codes or {})
    shown = _checked_titles(given.frame, titles or {}, units or {})
    roles, findings = _roles(columns, features, target, names, groups=groups, split=split, counts=counts)
    variables, guesses = columns.features(roles.features, scale, shown)
    outcome = None if target is None else columns.classes(target, cuts)

    repeats, excluded, selection = _selected(columns, filters, roles.counts)
    whole, infinities = finite_frame(
        {
            shown.get(each.column, each.column): each.read(given.frame[each.column])
            for each in reported(variables, "Reading the features")
        }
    )
    selected = whole[repeats > 0]
    frame, incomplete, gap_findings = without_gaps(selected, gaps)
    rows = np.repeat(frame.index.to_numpy(), repeats[frame.index])
    frame = whole.iloc[rows].reset_index(drop=True)
    findings += [*guesses, *selection, *infinities, *gap_findings]

    said = None if outcome is None else outcome.read(given.frame[outcome.column])
    classes, codes, soft = _labels(len(whole), rows, said, outcome, soft_labels)
    training = training_rows(are_labelled(codes, soft), supervised)
    variables = [_checked(each, frame[title]) for each, title in zip(variables, frame, strict=True)]
    encoder = _encoder(frame[training], variables, Scaling(scale, robust, fills=gaps != "unknown"))

    if (
        target
        and is_numeric(given.frame[target])
        and len(classes) > _MANY_CLASSES
        and supervised
        and soft is None
    ):
        findings.append(ManyClasses(target, len(classes)))
    if not training.all():
        findings.append(UnlabelledRows(int((~training).sum())))
    if len(incomplete):
        findings += _cost_of_dropping(selected, incomplete.index, said, shown)
    findings += find_wild_values(frame, rows, encoder)
    if supervised and (leak := find_leak(frame, codes)):
        findings.append(leak)

    group_codes = None if roles.groups is None else group_numbers(columns.cells(roles.groups))[rows]
    is_test = None if roles.split is None else columns.is_test(roles.split)[rows]
    X = encoder.encode(frame)
    soft_key = None if soft is None else (soft.values, soft.focal)
    readings = [
        (each.column, each.kind, each.names, list(each.gap_codes), list(each.cuts))
        for each in (*variables, outcome)
        if each
    ]
    choices = (roles.names, roles.groups, roles.split, roles.counts, scale, robust, gaps, supervised, shown)
    return Prepared(
        table=given,
        frame=frame,
        X=X,
        rows=rows,
        index=index_of(table)[rows],
        names=row_names(given.frame, roles.names)[rows],
        left_out=pd.concat([excluded, incomplete]).sort_index(),
        findings=tuple(findings),
        digest=digest(
            table_digest(given), repr(readings), choices, rows, classes, soft_key, group_codes, is_test
        ),
        classes=classes,
        codes=codes,
        soft_labels=soft,
        name_column=roles.names,
        gaps=gaps,
        _encoder=encoder,
        titles=shown,
        units={shown[name]: unit for name, unit in (units or {}).items() if unit},
        variables=tuple(variables),
        target=outcome,
        groups=roles.groups,
        group_codes=None if group_codes is None else group_numbers(group_codes),
        split=roles.split,
        is_test=is_test,
        counts=roles.counts,
        supervised=supervised,
    )


@dataclass(frozen=True)
class _Columns:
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
            if guess.question and guess.kind != "category"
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


def _roles(
    columns: _Columns,
    features: Sequence[str] | None,
    target: str | None,
    names: str | None,
    **others: str | Literal[False] | None,
) -> tuple[Suggestion, list[Finding]]:
    """Those that are given, and guesses for the rest."""
    frame = columns.table.frame
    if isinstance(features, str) or (features is not None and not len(features)):
        raise InputError("No feature is chosen. Choose one or more columns as features.", "features")
    chosen = [] if features is None else list(dict.fromkeys(features))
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


def _selected(
    columns: _Columns, filters: Sequence[Filter], counts: str | None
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


def _checked(variable: Variable, values: pd.Series) -> Variable:
    """With only the categories in use; but the unused steps of a scale keep their places."""
    if variable.kind == "category":
        variable = variable.limited_to(values)
    if (count := len(variable.categories)) > MAX_CATEGORIES:
        raise InputError(
            f"The column “{values.name}” has {count:,} different values, and a feature can have "
            f"{MAX_CATEGORIES} categories. Leave it out; or, if it should be numbers, mend any stray text.",
            "kinds",
        )
    if variable.kind == "log" and (values < 0).any():
        raise InputError(
            f"“{values.name}” holds {values.min():g}, which has no logarithm. Make it a plain number, "
            "or mark that value as a gap.",
            "kinds",
        )
    return variable


def _encoder(training: pd.DataFrame, variables: Sequence[Variable], scaling: Scaling) -> Encoder:
    if (is_empty := training.isna().all()).any():
        raise InputError(f"The column “{is_empty.idxmax()}” is empty in the training rows. Leave it out.")
    kinds = {
        title: KINDS[variable.kind](column, variable.categories, scaling)
        for variable, (title, column) in zip(
            reported(variables, "Learning the scales"), training.items(), strict=True
        )
    }
    return Encoder(kinds, scaling)


def _checked_titles(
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


def _cost_of_dropping(
    features: pd.DataFrame, dropped: pd.Index, said: pd.Series | None, titles: Mapping[str, str]
) -> list[Finding]:
    findings: list[Finding] = []
    is_dropped = features.index.isin(dropped)
    if said is not None:
        said = said[features.index]
        if lost := sorted(set(said[is_dropped].dropna()) - set(said[~is_dropped])):
            findings.append(LostClasses(tuple(lost)))
        features = pd.concat([features, said.rename(titles.get(said.name, said.name))], axis=1)
    difference = compare_left_out(features, is_dropped)
    return [*findings, difference] if difference else findings


def _labels(
    n_rows: int, rows: Array, said: pd.Series | None, outcome: Variable | None, soft: Masses | None
) -> tuple[tuple[str, ...], Array, Masses | None]:
    order = outcome.categories if outcome else []
    classes, codes = ((), np.full(len(rows), -1)) if said is None else class_codes(said.iloc[rows], order)
    if soft is None:
        return classes, codes, None
    if len(soft) != n_rows:
        raise InputError(
            f"There are {len(soft)} soft labels. Give one for each of the table's {n_rows} rows."
        )
    named = list(map(str, soft.classes))
    frame = tuple(sorted(named, key=order.index if set(named) <= set(order) else str))
    soft = on_classes(Masses._of(soft.values, soft.focal, named), frame)[rows]
    if classes and set(classes) <= set(frame):
        codes = np.array([*map(frame.index, classes), -1])[codes]
    else:
        codes = hardened(soft)
    return frame, np.where(are_labelled(codes, soft), codes, -1), soft


def _prepare_matrix(table: Table) -> Prepared:
    """Names such as "HA-1" and "HB-7" reveal known groups, by what stands before the dash."""
    names = pd.Series(table.frame.columns)
    groups = names.str.extract(r"^(.+)[-_]\d+$")[0]
    grouped = groups.notna().all() and 1 < groups.nunique() <= len(names) / 3
    classes, codes = class_codes(groups) if grouped else ((), np.full(len(names), -1))
    return Prepared(
        table=table,
        frame=table.frame,
        X=table.frame.to_numpy(float),
        rows=np.arange(len(names)),
        index=table.frame.columns,
        names=names.to_numpy(object),
        left_out=pd.Series(dtype="str"),
        findings=(ClassesFromNames(),) if grouped else (),
        digest=table_digest(table),
        classes=classes,
        codes=codes,
    )
