"""Rows that are ready for a model, and the preparation of further rows in the same way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from evcore._utils.cache import cached_property, digest
from evcore._utils.marked_rows import marked
from evcore._utils.types import Array
from evcore.belief.labels import with_doubt
from evcore.belief.masses import Masses, on_classes
from evcore.data.cells import cell_text, is_numeric
from evcore.data.encoding import Encoder
from evcore.data.findings import Finding, Retyped, RowsWithGaps, UnseenCategory, UnseenClasses
from evcore.data.rows import finite_frame, index_of, row_names, without_gaps
from evcore.data.second_table import typed_like
from evcore.data.table import Declaration, Table
from evcore.data.variables import Variable
from evcore.errors import InputError

_F = TypeVar("_F", bound=Finding)


@dataclass(frozen=True, eq=False, repr=False)
class Prepared:
    """The usable rows of a table, as `prepare` returns them.

    Attributes
    ----------
    X : ndarray of shape (n, p)
        The rows as a model takes them; or the (n, n) dissimilarities. It tells evcore's models which cells
        were gaps, and which rows are one subject's. Indexing keeps those marks; arithmetic drops them.
    X_train, y_train
        The rows that have a label, and their classes or soft labels.
    classes : tuple of str
        The names of the classes, in their order: numbers and cuts from low to high, a scale in its own order,
        and other text by the alphabet. A model lists them in its `classes_`, which may be sorted instead.
    labels_train : Masses
        `y_train` as masses. A classifier that is fitted on these keeps the order of `classes`.
    kinds : dict
        Each feature's kind, as given or guessed.
    groups, split, counts : str or None
        The columns with those roles, as given or guessed.
    groups_train : ndarray or None
        A number for each training row's subject or site, for the `groups` of a splitter.
    frame : DataFrame
        The features of the same rows, in the user's units.
    rows : ndarray of shape (n,)
        Their positions in the table. A row with a count stands that many times.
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
    gaps: str = "fill"
    _encoder: Encoder | None = None
    titles: Mapping[str, str] = field(default_factory=dict)  # The names to show, by the table's own.
    units: Mapping[str, str] = field(default_factory=dict)  # By the names to show, which end in them.
    variables: tuple[Variable, ...] = ()  # One for each column of `frame`.
    target: Variable | None = None
    groups: str | None = None
    group_codes: Array | None = None
    split: str | None = None
    is_test: Array | None = None
    counts: str | None = None
    supervised: bool = True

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
    def feature_columns(self) -> tuple[str, ...]:
        """The table's own names for the columns of `frame`."""
        return tuple(variable.column for variable in self.variables)

    @property
    def kinds(self) -> dict[str, str]:
        return {variable.column: variable.kind for variable in self.variables}

    @cached_property
    def filled(self) -> Array:
        """X without gaps: not for a model, but for pictures and for the scales of settings."""
        return self.X if self.is_matrix else self.encoder.filled(self.X)

    @property
    def gaps_are_unknown(self) -> bool:
        """Whether evcore's models take them as no evidence."""
        return self.gaps in ("marked", "unknown")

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
        return are_labelled(self.codes, self.soft_labels)

    @property
    def X_train(self) -> Array:
        return self.X[self.labelled]

    @property
    def y_train(self) -> Array | Masses:
        if self.soft_labels is None:
            return np.array(self.classes)[self.codes[self.labelled]]
        return self.soft_labels[self.labelled]

    @property
    def has_sorted_classes(self) -> bool:
        return list(self.classes) == sorted(self.classes)

    @cached_property
    def labels_train(self) -> Masses:
        if self.soft_labels is None:
            return with_doubt(self.codes[self.labelled], 0.0, self.classes)
        return self.soft_labels[self.labelled]

    @property
    def groups_train(self) -> Array | None:
        return None if self.group_codes is None else self.group_codes[self.labelled]

    def with_gaps_filled(self) -> "Prepared":
        """As if it had been prepared with gaps="fill", for a model that cannot take a gap as unknown."""
        if not self.gaps_are_unknown:
            return self
        training = np.flatnonzero(training_rows(self.labelled, self.supervised))
        encoder = self.encoder.refit(
            self.frame, training, replace(self.encoder.scaling, fills=True, marks=False)
        )
        return self._with_gaps("fill", encoder)

    def with_gaps_kept(self) -> "Prepared":
        """With NaN for each gap that was marked."""
        if self.gaps != "marked":
            return self
        return self._with_gaps(
            "unknown", Encoder(self.encoder.kinds, replace(self.encoder.scaling, marks=False))
        )

    def _with_gaps(self, gaps: str, encoder: Encoder) -> "Prepared":
        findings = [
            replace(each, gaps=gaps) if isinstance(each, RowsWithGaps) else each for each in self.findings
        ]
        X = marked(encoder.encode(self.frame), groups=self.group_codes)
        return replace(
            self, X=X, gaps=gaps, _encoder=encoder, findings=tuple(findings), digest=digest(self, gaps)
        )

    def in_class_order(self, classes: Sequence[str]) -> "Prepared":
        """The same data with its classes in another order, such as that of a model's `classes_`."""
        order = tuple(classes)
        if order == self.classes:
            return self
        codes = np.array([*map(order.index, self.classes), -1])[self.codes]
        soft = None if self.soft_labels is None else on_classes(self.soft_labels, order)
        return replace(self, classes=order, codes=codes, soft_labels=soft, digest=digest(self, order))

    def new_cases(self, table: Table | pd.DataFrame, with_classes: bool = False) -> "Prepared":
        """Other rows, matched by column name and prepared exactly as the training rows were.

        Parameters
        ----------
        table : Table or DataFrame
            It needs each feature's column. A category that training never saw counts as a gap.
        with_classes : bool, default False
            Read the class column too, so that a model can be tested on these rows.

        Returns
        -------
        Prepared
        """
        encoder = self.encoder
        wanted = list(self.variables)
        if with_classes:
            if self.target is None:
                raise InputError(
                    "The data has no class column to look for. Name one as the target.", "target"
                )
            wanted.append(self.target)
        second = as_table(table)
        given = typed_like(second, _with_names_as_labels(self.table, wanted))
        if absent := [each.column for each in wanted if each.column not in given.frame]:
            raise InputError(
                f"The new cases have no column “{absent[0]}”. Add it, under the same name as in the data."
            )
        if given.frame.empty:
            raise InputError("There are no new cases. Add some rows.")
        columns = {}
        findings: list[Finding] = [Retyped(note) for note in given.notes[len(second.notes) :]]
        for variable in self.variables:
            title = self.title(variable.column)
            values = variable.read(given.frame[variable.column])
            if variable.names and len(unseen := values[~values.isin(variable.categories)].dropna()):
                findings.append(UnseenCategory(title, tuple(sorted(set(unseen))), len(unseen)))
                values = values.where(values.isin(variable.categories))
            columns[title] = values
        whole, infinities = finite_frame(columns)
        frame, left_out, gaps = without_gaps(whole, self.gaps)
        rows = frame.index.to_numpy()
        codes = np.full(len(rows), -1)
        if with_classes and self.target:
            said = self.target.read(given.frame[self.target.column]).iloc[rows]
            codes = pd.Index(self.classes).get_indexer(said)
            if len(unseen := said[codes < 0].dropna()):
                findings.append(UnseenClasses(tuple(sorted(set(unseen))), len(unseen)))
        name_column = self.name_column if self.name_column in given.frame else None
        return replace(
            self,
            table=given,
            frame=frame.reset_index(drop=True),
            X=encoder.encode(frame),
            rows=rows,
            index=index_of(table)[rows],
            names=row_names(given.frame, name_column)[rows],
            left_out=left_out,
            findings=(*findings, *infinities, *gaps),
            digest=digest(self.digest, table_digest(given), with_classes),
            codes=codes,
            soft_labels=None,
            groups=None,
            group_codes=None,
            split=None,
            is_test=None,
            counts=None,
        )


def are_labelled(codes: Array, soft_labels: Masses | None) -> Array:
    return codes >= 0 if soft_labels is None else soft_labels.mass(soft_labels.classes) < 1


def training_rows(labelled: Array, supervised: bool) -> Array:
    """Marks those on which the filling and the scale are learnt."""
    return labelled if supervised and labelled.any() else np.ones(len(labelled), dtype=bool)


def table_digest(table: Table) -> str:
    cells = pd.util.hash_pandas_object(table.frame, index=False).to_numpy()
    declared = [
        (name, each.level, each.categories, len(each.value_labels), *each.value_labels.values())
        for name, each in table.declared.items()
    ]
    return digest(
        list(table.frame), [kind.kind for kind in table.frame.dtypes], cells, table.is_matrix, *declared
    )


def as_table(table: Table | pd.DataFrame) -> Table:
    """A data frame's ordered categories stay ordered, and its durations become seconds."""
    if isinstance(table, Table):
        return table
    if not isinstance(table, pd.DataFrame) or not table.columns.astype(str).is_unique:
        raise InputError("Pass a table from read_table, or a DataFrame whose columns have different names.")
    frame = table.reset_index(drop=True).rename(columns=str)
    declared = {}
    for name, dtype in frame.dtypes.items():
        if dtype.kind == "m":
            frame[name] = frame[name].dt.total_seconds()
        elif isinstance(dtype, pd.CategoricalDtype):
            categories = tuple(map(cell_text, dtype.categories))
            frame[name] = frame[name].cat.rename_categories(categories).astype("str")
            declared[name] = Declaration("ordinal" if dtype.ordered else "nominal", categories)
    return Table(frame, declared=declared)


def _with_names_as_labels(table: Table, variables: Sequence[Variable]) -> Table:
    """So that a second table may hold either the codes or the names that were given to them."""
    declared = dict(table.declared)
    for variable in variables:
        if variable.names and not variable.cuts and is_numeric(table.frame[variable.column]):
            own = declared.get(variable.column, Declaration())
            codes = pd.to_numeric(pd.Series(list(variable.names)), errors="coerce").tolist()
            labels = dict(zip(codes, variable.names.values(), strict=True))
            words = {code: name for code, name in labels.items() if name not in variable.names}
            declared[variable.column] = replace(own, value_labels={**own.value_labels, **words})
    return replace(table, declared=declared)
