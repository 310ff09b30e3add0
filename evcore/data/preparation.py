"""From a table and the roles of its columns to what a model needs, keeping track of the user's rows."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from evcore._utils.cache import digest
from evcore._utils.checks import check_choice
from evcore._utils.groups import group_numbers
from evcore._utils.marked_rows import filled_cells, marked
from evcore._utils.progress import reported
from evcore._utils.types import Array
from evcore.belief.masses import Masses, on_classes
from evcore.data.cells import is_numeric, with_gaps
from evcore.data.choices import ColumnChoices, checked_titles, chosen_roles, selected_rows
from evcore.data.encoding import Encoder
from evcore.data.filters import Filter
from evcore.data.findings import (
    ClassesFromNames,
    Finding,
    InRuns,
    LostClasses,
    ManyClasses,
    UnlabelledRows,
)
from evcore.data.gap_codes import code_findings, guessed_gap_codes
from evcore.data.guards import compare_left_out, find_leak, find_leaky_split, find_wild_values
from evcore.data.kind_guesses import MAX_CATEGORIES
from evcore.data.kinds import KINDS, Scaling
from evcore.data.prepared import Prepared, are_labelled, as_table, table_digest, training_rows
from evcore.data.rows import finite_frame, index_of, row_names, without_gaps
from evcore.data.runs import find_runs
from evcore.data.soft_labels import class_codes, hardened
from evcore.data.table import Table
from evcore.data.variables import Categories, Variable
from evcore.errors import InputError

_MANY_CLASSES = 20


def prepare(
    table: Table | pd.DataFrame,
    features: Sequence[str] | Literal[False] | None = None,
    target: str | None = None,
    names: str | None = None,
    scale: bool = True,
    gaps: str = "marked",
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
    features : sequence of str or False, optional
        The columns that describe a row. By default, those that look like features. False is for none.
    target : str, optional
        The class column.
    names : str, optional
        The column that names the rows. It is guessed when the features are.
    scale : bool, default True
        Standardise the numeric and ordered features, and guess which to put on a logarithmic scale.
    gaps : {"marked", "unknown", "fill", "drop"}, default "marked"
        "marked" fills a gap in `X` with the median or the commonest category, so that any estimator takes it,
        and marks it, so that evcore's take it as no evidence. "unknown" keeps it as NaN, "fill" only fills
        it, and "drop" leaves its row out.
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
        the next two; without such a column, so are runs of rows that repeat each other. False is for none.
    split : str or False, optional
        The column that marks the test rows: by a word such as "test", or else by its last category.
    counts : str or False, optional
        The column that says how many cases each row stands for.
    categories : mapping, optional
        For a feature or the target, its values in order, as a list or as a mapping to their names. Values
        with the same name are merged.
    gap_codes : mapping, optional
        For a column, the values that stand for a gap in it. For other features, a code such as −9 is guessed.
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
    check_choice("gaps", gaps, ("marked", "drop", "fill", "unknown"))
    gap_codes = gap_codes or {}
    guessed = guessed_gap_codes(given, {target, *gap_codes, *(categories or {})})
    columns = ColumnChoices(given, kinds or {}, categories or {}, {**guessed, **gap_codes})
    shown = checked_titles(given.frame, titles or {}, units or {})
    roles, findings = chosen_roles(
        columns, features, target, names, groups=groups, split=split, counts=counts
    )
    variables, guesses = columns.features(roles.features, scale, shown)
    outcome = None if target is None else columns.classes(target, cuts)

    repeats, excluded, selection = selected_rows(columns, filters, roles.counts)
    whole, infinities = finite_frame(
        {
            shown.get(each.column, each.column): each.read(given.frame[each.column])
            for each in reported(variables, "Reading the features")
        }
    )
    whole = whole if variables else given.frame[[]].reset_index(drop=True)
    selected = whole[repeats > 0]
    frame, incomplete, gap_findings = without_gaps(selected, gaps)
    rows = np.repeat(frame.index.to_numpy(), repeats[frame.index])
    frame = whole.iloc[rows].reset_index(drop=True)
    findings += [*code_findings(guessed, roles.features), *guesses, *selection, *infinities, *gap_findings]

    said = None if outcome is None else outcome.read(given.frame[outcome.column])
    classes, codes, soft = _labels(len(whole), rows, said, outcome, soft_labels)
    training = training_rows(are_labelled(codes, soft), supervised)
    variables = [_checked(each, frame[title]) for each, title in zip(variables, frame, strict=True)]
    scaling = Scaling(scale, robust, fills=gaps in ("fill", "drop"), marks=gaps == "marked")
    encoder = _encoder(frame[training], variables, scaling)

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
    subject = roles.groups
    is_unnamed = groups is None and not roles.groups and not roles.counts
    if is_unnamed and (runs := find_runs(with_gaps(given.frame, columns.gap_codes), target)):
        group_codes = runs.numbers[rows]
        subject = runs.column
        findings.append(InRuns(runs.column, len(np.unique(group_codes))))
    is_test = None if roles.split is None else columns.is_test(roles.split)[rows]
    X = encoder.encode(frame)
    if roles.split and is_test is not None and supervised and not roles.counts:
        findings += find_leaky_split(frame, is_test, group_codes, roles.split, subject)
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
        X=marked(X, filled_cells(X), group_codes),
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
