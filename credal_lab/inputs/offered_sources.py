"""The sources that a table and its files of results offer, and the control that chooses among them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from credal_lab.inputs.external import row_options
from credal_lab.inputs.matching.columns import PREDICTED, ResultColumns
from credal_lab.inputs.matching.rows import RowKey, table_rows
from credal_lab.inputs.matching.sources import (
    MAX_COLUMNS_SEARCHED,
    SourceColumns,
    sources_in,
    with_one_likely,
)
from credal_lab.inputs.setup import Setup
from credal_lab.inputs.source import Source
from credal_lab.phrases import distinct_names
from credal_lab.settings.controls import Choices
from credal_lab.settings.owners import Owner, by_name
from evcore._utils.cache import remembered
from evcore.data.cells import as_text
from evcore.data.prepared import Prepared
from evcore.errors import InputError

MAX_SOURCES = 20
_TOO_MANY_FOR_LUCK = 30


@dataclass(frozen=True)
class Offered:
    """file: the table itself, or one of results."""

    name: str
    file: Source
    columns: ResultColumns
    is_likely: bool


def _in_the_table(table: Source, data: Prepared, label_columns: Sequence[str]) -> list[SourceColumns]:
    """A table's columns are features unless they speak of its classes."""
    frame = table.table.frame
    if data.is_matrix or frame.shape[1] > MAX_COLUMNS_SEARCHED:
        return []
    target = data.target and data.target.column
    roles = {target, data.name_column, data.groups, data.split, data.counts, *label_columns}
    found = sources_in(frame[[name for name in frame if name not in roles]], data.classes)
    return [each for each in found if each.fits or (each.is_likely and not data.feature_columns)]


def _usual_key(file: Source, data: Prepared) -> RowKey:
    return next(iter(row_options(file, data).values()))


def _in_a_file(file: Source, data: Prepared, repeated: set[str]) -> list[SourceColumns]:
    frame = file.table.frame
    key = _usual_key(file, data)
    results = frame[[name for name in frame if name not in (key.column, "row name", *repeated)]]
    found = sources_in(results, data.classes)
    if sum(each.is_likely for each in found) > 1:
        found = [
            replace(each, is_likely=each.is_likely and not _is_the_class(each, file, data)) for each in found
        ]
    return with_one_likely(found, results, data.classes)


@remembered
def rows_alike(file: Source, column: str, data: Prepared, table_column: str) -> int:
    """On how many rows a file's labels repeat a column of the table; or 0, if they ever differ."""
    frame = file.table.frame
    try:
        rows = table_rows(frame, data, _usual_key(file, data))
    except InputError:  # Reading the source says why.
        return 0
    expected = as_text(data.table.frame[table_column]).reindex(rows).reset_index(drop=True)
    is_known = expected.notna()
    return int(is_known.sum()) if expected[is_known].equals(as_text(frame[column])[is_known]) else 0


def _is_the_class(source: SourceColumns, file: Source, data: Prepared) -> bool:
    """Labels that are never wrong are the table's own classes, under another name."""
    if source.columns.kind != "labels" or data.target is None:
        return False
    return rows_alike(file, source.columns.names[0], data, data.target.column) >= _TOO_MANY_FOR_LUCK


def _with_one_copy(offered: list[Offered], table: Source, data: Prepared) -> list[Offered]:
    """Labels that files repeat from the table, beside their own results, count once: as the first file's."""
    n_likely = Counter(each.file for each in offered if each.is_likely)
    labels = [each for each in offered if each.is_likely and each.columns.kind == "labels"]
    spare = []
    for original in (each for each in labels if each.file is table):
        name = original.columns.names[0]
        namesakes = (each for each in labels if each.file is not table and each.columns == original.columns)
        copies = [
            each for each in namesakes if n_likely[each.file] > 1 and rows_alike(each.file, name, data, name)
        ]
        spare += [original, *copies[1:]] if copies else []
    return [replace(each, is_likely=False) if each in spare else each for each in offered]


@remembered
def _offered(
    table: Source, files: tuple[Source, ...], data: Prepared, label_columns: Sequence[str]
) -> list[Offered]:
    own = _in_the_table(table, data, label_columns)
    in_files = {name for file in files for name in file.table.frame}
    # A file may repeat the table's features and class beside its results.
    repeated = set(table.table.frame) - {name for each in own for name in each.columns.names}

    def is_likely(each: SourceColumns) -> bool:
        """Features of "yes" and "no" look like raters."""
        name = each.columns.names[0]
        is_plain = each.columns.kind != "labels" or name in in_files or bool(PREDICTED.search(name))
        return each.is_likely and (is_plain or not files or name not in data.feature_columns)

    found = [(table, [replace(each, is_likely=is_likely(each)) for each in own])]
    found += [(file, _in_a_file(file, data, repeated)) for file in files]
    offered = [
        Offered(_name(file, each, sources, bool(files)), file, each.columns, each.is_likely)
        for file, sources in found
        for each in sources
    ]
    names = distinct_names([each.name for each in offered])
    named = [replace(each, name=name) for each, name in zip(offered, names, strict=True)]
    return _with_one_copy(named, table, data)


def _name(file: Source, own: SourceColumns, all_in_file: list[SourceColumns], has_files: bool) -> str:
    stem = PurePath(file.title).stem
    if own.is_likely and sum(each.is_likely for each in all_in_file) == 1:
        return stem
    title = own.title
    # Without a name, or with the number that the reader gives to a repeated one.
    if re.fullmatch(r"\W*\d*\W*", title):
        first, *others = (file.table.frame.columns.get_loc(name) + 1 for name in own.columns.names)
        title = f"columns {first} to {others[-1]}" if others else f"column {first}"
    return f"{title} ({stem})" if has_files else title


def offered_sources(setup: Setup) -> dict[str, Offered]:
    """By link key. The keys are positions, so a link names none of the user's files."""
    label_columns = (setup.dataset.recipe.labels or {}).get("columns", [])
    offered = _offered(setup.source, setup.dataset.external, setup.data, label_columns)
    return {f"s{number}": each for number, each in enumerate(offered, 1)}


def _names(setup: Setup) -> dict[str, str]:
    return {key: each.name for key, each in offered_sources(setup).items()}


SOURCES = Choices(
    "sources",
    "Sources to pool",
    "Each is a file, or some columns of one. Add files under “More settings”.",
    reads=Setup,
    default=lambda setup: [key for key, each in offered_sources(setup).items() if each.is_likely][
        :MAX_SOURCES
    ],
    options=_names,
    at_most=MAX_SOURCES,
    owner=Owner("a source that has gone", Setup, lambda setup: list(_names(setup).values()), by_name("s")),
)


def chosen_sources(setup: Setup) -> dict[str, Offered]:
    chosen = setup[SOURCES]
    return {key: each for key, each in offered_sources(setup).items() if key in chosen}


def holds_sources(setup: Setup) -> bool:
    """Without classes, a few features that share their categories are not taken for raters."""
    if setup.data.is_matrix or setup.dataset.external:
        return not setup.data.is_matrix
    likely = [each.columns for each in offered_sources(setup).values() if each.is_likely]
    features = set(setup.data.feature_columns)
    raters = {each.names[0] for each in likely if each.kind == "labels"}
    are_only_features = (
        len(raters) == len(likely) and raters & features and features - raters and not setup.data.classes
    )
    return len(likely) > 1 and not are_only_features
