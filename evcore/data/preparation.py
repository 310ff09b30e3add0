"""From a table and the roles of its columns to what a model needs, keeping track of the user's rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from evcore._utils.cache import cached_property, digest
from evcore._utils.checks import check_choice
from evcore._utils.types import Array
from evcore.belief.masses import Masses, on_classes
from evcore.data.encoding import Encoder
from evcore.data.findings import (
    ClassesFromNames,
    Finding,
    Infinities,
    LeftOutRowsDiffer,
    ManyClasses,
    RowsWithGaps,
    UnlabelledRows,
    UnseenCategory,
    UnusedColumns,
)
from evcore.data.guards import compare_left_out, find_leak
from evcore.data.roles import as_text, is_numeric, suggest_roles
from evcore.data.soft_labels import class_codes, cut_into_classes, hardened
from evcore.data.table import Table
from evcore.errors import InputError

_LARGEST = 1e100
_MANY_CLASSES = 20
_F = TypeVar("_F", bound=Finding)


@dataclass(frozen=True, eq=False, repr=False)
class Prepared:
    """The usable rows of a table, as `prepare` returns them.

    Attributes
    ----------
    X : ndarray of shape (n, p)
        The rows as a model takes them; or the (n, n) dissimilarities.
    X_train, y_train
        The rows that have a label, and their classes or soft labels.
    classes : tuple of str
        The names of the classes.
    frame : DataFrame
        The features of the same rows, in the user's units.
    rows : ndarray of shape (n,)
        Their positions in the table.
    index : Index
        Their labels in the data frame that was given.
    names : ndarray of shape (n,)
        What to call each in results: its cell in the column of names, or its number from 1.
    left_out : Series
        The reason for each other row, indexed by its position.
    findings : tuple
        What was done to the data or noticed in it, as values from `evcore.data.findings`.
    notes : tuple of str
        The same, as sentences.
    table : Table
        The whole table.
    encoder : Encoder
        Its `decode(X)` goes back to the user's units.

    Examples
    --------
    >>> from evcore import load_example, prepare
    >>> iris = load_example("iris").frame
    >>> data = prepare(iris, target="species")
    >>> data.new_cases(iris.tail(2)).index.tolist()
    [148, 149]
    """

    table: Table
    frame: pd.DataFrame
    X: Array
    rows: Array
    index: pd.Index
    names: Array
    left_out: pd.Series
    findings: tuple[Finding, ...]
    digest: str
    classes: tuple[str, ...]
    codes: Array  # Each row's known class, or −1. A label of total doubt gives no class.
    soft_labels: Masses | None = None
    name_column: str | None = None
    gaps: str = "drop"
    _encoder: Encoder | None = None
    titles: Mapping[str, str] = field(default_factory=dict)  # The names to show, by the table's own.
    feature_columns: tuple[str, ...] = ()  # The table's own names for the columns of `frame`.

    def __repr__(self) -> str:
        if self.is_matrix:
            return f"Prepared(objects={len(self.rows)})"
        sizes = {"rows": len(self.rows), "features": self.frame.shape[1], "classes": len(self.classes)}
        return f"Prepared({', '.join(f'{name}={size}' for name, size in sizes.items())})"

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(map(str, self.findings))

    def finding(self, kind: type[_F]) -> _F | None:
        """The first of that type, if there is one."""
        return next((each for each in self.findings if isinstance(each, kind)), None)

    def title(self, column: str) -> str:
        return self.titles.get(column, column)

    @cached_property
    def filled(self) -> Array:
        """X without gaps: not for a model, but for pictures and for the scales of settings."""
        return self.X if self.is_matrix else self.encoder.filled(self.X)

    @property
    def has_gaps(self) -> bool:
        return self.gaps == "unknown" and bool(np.isnan(self.X).any())

    @property
    def is_matrix(self) -> bool:
        return self.table.is_matrix

    @property
    def encoder(self) -> Encoder:
        if self._encoder is None:
            raise InputError("A dissimilarity matrix has no features. Cluster it with EVCLUS or EK-NNclus.")
        return self._encoder

    @cached_property
    def labelled(self) -> Array:
        return _labelled(self.codes, self.soft_labels)

    @property
    def X_train(self) -> Array:
        return self.X[self.labelled]

    @property
    def y_train(self) -> Array | Masses:
        if self.soft_labels is None:
            return np.array(self.classes)[self.codes[self.labelled]]
        return self.soft_labels[self.labelled]

    def new_cases(self, table: Table | pd.DataFrame) -> "Prepared":
        """Other rows, matched by column name and prepared exactly as the training rows were."""
        given = _as_table(table)
        encoder = self.encoder
        frame = pd.DataFrame(
            {
                title: _matching(given.frame, name, encoder.categories.get(title))
                for name, title in zip(self.feature_columns, self.frame, strict=True)
            }
        )
        frame, left_out, findings = _usable(frame, self.gaps)
        for name, levels in encoder.categories.items():
            if unseen := sorted(set(frame[name].dropna()) - set(levels)):
                strangers = frame.index[frame[name].isin(unseen)]
                reasons = pd.Series(f"a category of {name} never seen in training", strangers)
                left_out = pd.concat([left_out, reasons])
                frame = frame.drop(strangers)
                findings.append(UnseenCategory(name, tuple(unseen), len(strangers)))
        if frame.empty:
            raise InputError(
                f"None of the new cases can be used. {' '.join(map(str, findings))} Mend the file."
            )
        rows = frame.index.to_numpy()
        name_column = self.name_column if self.name_column in given.frame else None
        return replace(
            self,
            table=given,
            frame=frame.reset_index(drop=True),
            X=encoder.encode(frame),
            rows=rows,
            index=_index_of(table)[rows],
            names=_row_names(given.frame, name_column)[rows],
            left_out=left_out.sort_index(),
            findings=tuple(findings),
            digest=digest(self.digest, table_digest(given)),
            codes=np.full(len(rows), -1),
            soft_labels=None,
        )


def table_digest(table: Table) -> str:
    cells = pd.util.hash_pandas_object(table.frame, index=False).to_numpy()
    return digest(list(table.frame), [kind.kind for kind in table.frame.dtypes], cells, table.is_matrix)


def prepare(
    table: Table | pd.DataFrame,
    features: Sequence[str] | None = None,
    target: str | None = None,
    names: str | None = None,
    scale: bool = True,
    gaps: str = "drop",
    soft_labels: Masses | None = None,
    supervised: bool = True,
    cuts: Sequence[float] = (),
    titles: Mapping[str, str] | None = None,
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
        The column that names the rows.
    scale : bool, default True
        Standardise the numeric features.
    gaps : {"drop", "fill", "unknown"}, default "drop"
        Leave out a row with a gap; fill the gap with the median or the commonest category; or keep it as
        NaN in `X`.
    soft_labels : Masses, optional
        One for each row of the table, as from `read_labels`.
    supervised : bool, default True
        Learn the filling and scaling on labelled rows only. Turn it off for clustering.
    cuts : sequence of float, optional
        Thresholds that turn a numeric target into classes.
    titles : mapping of str to str, optional
        Names to show in place of the columns' own.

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
    """
    given = _as_table(table)
    if given.is_matrix:
        return _prepare_matrix(given)
    whole = given.frame
    if whole.empty:
        raise InputError("The table is empty. Add some rows.")
    guessed: list[Finding] = []
    if features is None:
        if soft_labels is not None:
            raise InputError(
                "With soft labels, name the features, so that no column of labels is among them."
            )
        roles = suggest_roles(whole)
        # Once the user has named the class, the column that was guessed to be it is a feature.
        usable = roles.features if target is None else (*roles.features, roles.target)
        features = [name for name in whole if name in usable and name not in (target, names)]
        if unused := [name for name in whole if name not in (*features, target, names)]:
            guessed = [UnusedColumns(tuple(unused))]
    _check_roles(whole, features, target, names)
    shown = _checked_titles(whole, titles or {})
    chosen = pd.DataFrame(
        {
            shown.get(name, name): whole[name] if is_numeric(whole[name]) else as_text(whole[name])
            for name in features
        }
    )
    outcome = (
        None if target is None else cut_into_classes(whole[target], cuts) if len(cuts) else whole[target]
    )
    frame, left_out, findings = _usable(chosen, check_choice("gaps", gaps, ("drop", "fill", "unknown")))
    rows = frame.index.to_numpy()
    classes, codes, soft = _labels(len(whole), rows, outcome, soft_labels)
    leak = find_leak(frame, codes) if supervised else None
    dropped = _how_dropped_rows_differ(chosen, outcome, shown, left_out)
    if (
        outcome is not None
        and is_numeric(outcome)
        and len(classes) > _MANY_CLASSES
        and soft is None
        and supervised
    ):
        findings.append(ManyClasses(str(target), len(classes)))
    labelled = _labelled(codes, soft)
    training = labelled if supervised and labelled.any() else np.ones(len(frame), dtype=bool)
    if not training.all():
        findings.append(UnlabelledRows(int((~training).sum())))
    encoder = Encoder(frame, training, scale, keeps_gaps=gaps == "unknown")
    soft_key = None if soft is None else (soft.values, soft.focal, classes)
    return Prepared(
        table=given,
        frame=frame.reset_index(drop=True),
        X=encoder.encode(frame),
        rows=rows,
        index=_index_of(table)[rows],
        names=_row_names(whole, names)[rows],
        left_out=left_out,
        findings=(*guessed, *findings, *filter(None, [dropped, leak])),
        digest=digest(
            table_digest(given),
            list(features),
            target,
            names,
            scale,
            gaps,
            soft_key,
            supervised,
            list(cuts),
            shown,
        ),
        classes=classes,
        codes=codes,
        soft_labels=soft,
        name_column=names,
        gaps=gaps,
        _encoder=encoder,
        titles=shown,
        feature_columns=tuple(dict.fromkeys(features)),
    )


def _checked_titles(frame: pd.DataFrame, titles: Mapping[str, str]) -> dict[str, str]:
    if strangers := [name for name in titles if name not in frame]:
        raise InputError(
            f"There is no column named {strangers[0]!r} to give a title to. Check its spelling.", "titles"
        )
    shown = pd.Index([titles.get(name) or name for name in frame])
    if not shown.is_unique:
        raise InputError(
            f"Two columns would be shown as “{shown[shown.duplicated()][0]}”. Rename one.", "titles"
        )
    return {name: title for name, title in zip(frame, shown, strict=True) if title != name}


def _how_dropped_rows_differ(
    features: pd.DataFrame, outcome: pd.Series | None, titles: Mapping[str, str], left_out: pd.Series
) -> LeftOutRowsDiffer | None:
    if left_out.empty:
        return None
    if outcome is not None:
        features = features.assign(**{titles.get(outcome.name, outcome.name): as_text(outcome)})
    return compare_left_out(features.replace([np.inf, -np.inf], np.nan), features.index.isin(left_out.index))


def _as_table(table: Table | pd.DataFrame) -> Table:
    if isinstance(table, Table):
        return table
    if not isinstance(table, pd.DataFrame) or not table.columns.astype(str).is_unique:
        raise InputError("Pass a table from read_table, or a DataFrame whose columns have different names.")
    return Table(table.reset_index(drop=True).rename(columns=str))


def _index_of(table: Table | pd.DataFrame) -> pd.Index:
    return (table.frame if isinstance(table, Table) else table).index


def _labelled(codes: Array, soft_labels: Masses | None) -> Array:
    return codes >= 0 if soft_labels is None else soft_labels.mass(soft_labels.classes) < 1


def _check_roles(frame: pd.DataFrame, features: Sequence[str], target: str | None, names: str | None) -> None:
    if isinstance(features, str) or not len(features):
        raise InputError("No feature is chosen. Choose one or more columns as features.", "features")
    for name in (*features, target, names):
        if name is not None and name not in frame:
            raise InputError(
                f"There is no column named {name!r}. The first ones are: {', '.join(frame.columns[:10])}."
            )
    if target in features:
        raise InputError(f"“{target}” cannot be both the class and a feature. Remove it from the features.")
    for name in features:
        if frame[name].dtype.kind == "M":
            raise InputError(f"“{name}” holds dates. Leave it out, or turn it into a number such as an age.")


def _usable(frame: pd.DataFrame, gaps: str) -> tuple[pd.DataFrame, pd.Series, list[Finding]]:
    """The rows to keep, the reason for each other, and findings. An infinity counts as a gap."""
    findings: list[Finding] = []
    numbers = frame.select_dtypes("number").astype(float)
    infinite = numbers.abs() == np.inf
    if count := int(infinite.to_numpy().sum()):
        findings.append(Infinities(count, infinite.any().idxmax()))
    frame = frame.assign(**{name: numbers[name].mask(infinite[name]) for name in numbers})
    if (huge := (frame[numbers.columns].abs() > _LARGEST).any()).any():
        raise InputError(
            f"“{huge.idxmax()}” holds numbers beyond {_LARGEST:g}. Use a larger unit, or logarithms."
        )
    missing = frame.isna()
    incomplete = missing.any(axis=1)
    if count := int(incomplete.sum()):
        findings.append(RowsWithGaps(count, len(frame), gaps))
    if gaps != "drop":
        incomplete[:] = False
    if incomplete.all():
        raise InputError(
            f"Every row has a gap, most often under “{missing.sum().idxmax()}”. "
            "Leave that column out, or fill the gaps.",
            "gaps",
        )
    reasons = "no usable value for " + missing[incomplete].idxmax(axis=1).astype("str")
    return frame[~incomplete], reasons, findings


def _labels(
    n_rows: int, rows: Array, outcome: pd.Series | None, soft: Masses | None
) -> tuple[tuple[str, ...], Array, Masses | None]:
    classes, codes = ((), np.full(len(rows), -1)) if outcome is None else class_codes(outcome.iloc[rows])
    if soft is None:
        return classes, codes, None
    if len(soft) != n_rows:
        raise InputError(
            f"There are {len(soft)} soft labels. Give one for each of the table's {n_rows} rows."
        )
    frame = tuple(sorted(map(str, soft.classes)))
    soft = on_classes(Masses._of(soft.values, soft.focal, map(str, soft.classes)), frame)[rows]
    if classes and set(classes) <= set(frame):
        codes = np.array([*map(frame.index, classes), -1])[codes]
    else:
        codes = hardened(soft)
    return frame, np.where(_labelled(codes, soft), codes, -1), soft


def _row_names(frame: pd.DataFrame, column: str | None) -> Array:
    numbers = pd.Series(np.arange(1, len(frame) + 1)).astype("str")
    return (numbers if column is None else as_text(frame[column]).fillna("row " + numbers)).to_numpy(object)


def _matching(frame: pd.DataFrame, name: str, levels: list[str] | None) -> pd.Series:
    alike = (
        [name]
        if name in frame
        else [other for other in frame if other.strip().lower() == name.strip().lower()]
    )
    if len(alike) != 1:
        raise InputError(
            f"The new cases have no column “{name}”. Add it, under the same name as in the data."
        )
    column = frame[alike[0]]
    if levels:
        cells = as_text(column)
        spelling = {level.strip().casefold(): level for level in levels}
        return cells.where(cells.isin(levels), cells.str.strip().str.casefold().map(spelling).fillna(cells))
    if not is_numeric(column) and column.notna().any():
        raise InputError(f"“{name}” holds numbers in the data but text in the new cases. Mend that column.")
    return column.astype(float)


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
