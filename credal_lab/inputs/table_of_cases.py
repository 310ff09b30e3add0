"""A table of cases for sources that come without one: their names, and any true classes."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import reduce
from pathlib import PurePath

import numpy as np
import pandas as pd

from credal_lab.inputs.matching.columns import TRUTH, could_be_labels
from credal_lab.inputs.matching.roles import OF_THE_TRUTH, named_truth, source_columns, unnamed_truth
from credal_lab.inputs.matching.rows import ids_of
from credal_lab.inputs.matching.sources import sources_in
from credal_lab.inputs.source import Source
from evcore.data import vocabulary
from evcore.data.cells import as_text
from evcore.errors import InputError


def _id_column(file: Source) -> str | None:
    """Not one that only counts the rows, since programs start at 0 or at 1."""
    frame = file.table.frame
    name = "row name" if "row name" in frame else None
    if name and pd.to_numeric(frame[name], errors="coerce").diff().dropna().eq(1).all():
        name = None
    named = (each for each in frame if each != "row name" and _names_rows(frame[each], file))
    return next(named, name)


def _names_rows(column: pd.Series, file: Source) -> bool:
    last_word = re.split(r"[\W_]+", str(column.name).lower())[-1]
    is_named_so = last_word in vocabulary.IDENTIFIERS | vocabulary.CASES
    return column.name == file.suggestion.names or (is_named_so and column.nunique() > len(column) / 2)


def truth_in(file: Source, ids: str | None = None) -> str | None:
    """A file may be named as the truth, in place of its column."""
    frame = file.table.frame
    labels = [name for name in frame if name != ids and could_be_labels(frame[name])]
    if labels and OF_THE_TRUTH.search(PurePath(file.title).stem) and not any(map(TRUTH.fullmatch, labels)):
        return file.suggestion.target if file.suggestion.target in labels else labels[-1]
    return named_truth(frame, ids)


def _is_only_the_truth(file: Source, truth: str, ids: str | None) -> bool:
    others = set(file.table.frame) - {truth, ids, "row name"}
    return not others or bool(
        OF_THE_TRUTH.search(PurePath(file.title).stem) and not source_columns(file.table.frame, truth, ids)
    )


def _repeated_labels(ids: Mapping[Source, str | None]) -> dict[Source, str]:
    """A column of classes that several files have beside their results: the truth, if they agree on it."""
    holders = defaultdict(list)
    for file, own_ids in ids.items():
        found = sources_in(file.table.frame.drop(columns=own_ids or []), ())
        likely = [each.columns for each in found if each.is_likely]
        for columns in likely if len(likely) > 1 else ():
            if columns.kind == "labels":
                holders[columns.names[0]].append(file)
    # Of each file's own labels and the truth, only the truth comes equally often in all.
    for name, files in holders.items():
        counts = [file.table.frame[name].value_counts().sort_index() for file in files]
        if len(files) > 1 and all(each.equals(counts[0]) for each in counts):
            return dict.fromkeys(files, name)
    return {}


def _lone_labels(ids: Mapping[Source, str | None]) -> dict[Source, str]:
    return {file: name for file in ids if (name := unnamed_truth(file.table.frame, ids[file]))}


def _by_case(file: Source, ids: str | None, cases: pd.Index) -> pd.DataFrame:
    frame = file.table.frame
    if ids is None:
        return frame.set_axis(cases)
    keys = ids_of(frame[ids])
    if len(repeated := as_text(frame[ids][keys.duplicated() & keys.notna()])):
        raise InputError(
            f"“{file.title}” has “{repeated.iloc[0]}” more than once in “{ids}”. Keep one row for each case."
        )
    return frame.set_axis(pd.Index(keys))[keys.notna().to_numpy()]


def _names(ids: Mapping[Source, str | None]) -> pd.Series:
    """Each case's name, by its key."""
    named = [
        _by_case(file, column, pd.Index([]))[column] for file, column in ids.items() if column is not None
    ]
    n_rows = len(next(iter(ids)).table.frame)
    if not named:
        named = [pd.Series(np.arange(1, n_rows + 1), name="case")]
    is_one_order = all(each.index.equals(named[0].index) for each in named)
    for file, column in ids.items():
        if column is None and not (is_one_order and len(file.table.frame) == len(named[0])):
            raise InputError(
                f"“{file.title}” has no column of names, and the files differ in the number or the order of "
                "their rows. Give each file a column “id”, or the same rows in the same order."
            )
    if is_one_order:
        return named[0]
    names = pd.concat(named if len({each.dtype.kind for each in named}) == 1 else map(as_text, named))
    return names[~names.index.duplicated()].sort_values().rename(named[0].name)


def table_of_cases(files: list[Source]) -> tuple[pd.DataFrame, list[Source]]:
    """Its columns are the names, and then any true classes. With the files that hold more than those."""
    ids = {file: _id_column(file) for file in files}
    names = _names(ids)
    truths = {file: name for file in files if (name := truth_in(file, ids[file]))}
    truths = truths or _repeated_labels(ids) or _lone_labels(ids)
    columns = [
        _by_case(file, ids[file], names.index)[name].reindex(names.index) for file, name in truths.items()
    ]
    table = names.to_frame()
    if columns:
        said = [as_text(column) for column in columns]
        first = reduce(pd.Series.fillna, said)
        differs = np.any([each.ne(first) & each.notna() for each in said], axis=0)
        if not differs.any():
            table[columns[0].name] = first
        elif any(TRUTH.fullmatch(name) for name in truths.values()):
            raise InputError(
                f"The files differ on the true class of case “{names[differs].iloc[0]}”. Check that their "
                "rows are the same cases, or keep the true classes in one file only."
            )
        else:  # Each model's own decision, then.
            truths = {}
    sources = [
        file for file in files if file not in truths or not _is_only_the_truth(file, truths[file], ids[file])
    ]
    return table.reset_index(drop=True), sources
