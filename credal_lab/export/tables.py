"""Results as tables: the user's own rows and columns, with what the model says beside them."""

from collections.abc import Sequence
from typing import TypeGuard

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Analysis, Clustering, is_clustering
from credal_lab.analysis.page_controls import controls_of
from credal_lab.analysis.row_table import row_blocks, row_table
from credal_lab.export.sheets import as_written, to_csv, to_xlsx
from credal_lab.inputs.source import Source
from credal_lab.settings.context import Declared
from credal_lab.wording.group_table import group_table, table_note
from evcore._utils.limits import fits_in_memory, require_memory
from evcore._utils.parallel import long_work
from evcore.data.prepared import Prepared
from evcore.errors import InputError


def settings_in_words(
    result: Analysis, with_rows: bool = True, declared: Sequence[Declared] = ()
) -> list[tuple[str, str]]:
    """Those of the `declared` controls, or else all that the picture depends on."""
    in_force = result.in_force(declared or controls_of(result))
    controls = [control for control in in_force if with_rows or not control.about_a_row]
    described = [(control.label, control.describe(result[control], result)) for control in controls]
    return [(label, text) for label, text in described if text]


def _all_findings(result: Analysis, cases: Prepared | None) -> pd.DataFrame:
    n_rows = len((cases or result.data).X)
    n_columns = row_table(result, np.arange(1), cases).shape[1]
    # The blocks, their join and the file's text all exist at once.
    with_masses = fits_in_memory(5 * n_rows * n_columns)
    n_columns = row_table(result, np.arange(1), cases, with_masses).shape[1]
    require_memory(3 * n_rows * n_columns, "This table of results", "Use fewer rows or classes.")
    found = pd.concat(row_table(result, positions, cases, with_masses) for positions in row_blocks(n_rows))
    if not with_masses:
        found["masses"] = "too many to list"
    # A set that has no mass in one block may have no column there.
    return found.fillna({name: 0.0 for name in found if name.startswith("mass: ")})


def full_table(result: Analysis, cases: Prepared | None = None) -> pd.DataFrame:
    """Every row of the user's table, in order. Rows that were left out carry the reason.

    A row with a count stands once for each of its cases, which may have been held out apart.
    """
    data = cases or result.data
    own = pd.DataFrame({"name": data.names}) if data.is_matrix else as_written(data.table)
    added = _all_findings(result, cases)
    if len(data.left_out):
        added = pd.concat([added, added.iloc[:0].reindex(data.left_out.index)]).sort_index(kind="stable")
        added.loc[data.left_out.index, added.columns[0]] = "left out"
        added.insert(1, "left out because of", added.index.map(data.left_out))
    if data.counts:
        own = own.iloc[added.index].drop(columns=data.counts).reset_index(drop=True)
        added = added.reset_index(drop=True)
    while clashes := set(added) & set(own):
        added = added.rename(columns={name: f"{name} (result)" for name in clashes})
    return pd.concat([own, added], axis=1)


def csv_file(result: Analysis, cases: Prepared | None = None) -> bytes:
    return long_work(to_csv, full_table(result, cases))


def _new_cases_sheet(result: Analysis, source: Source) -> pd.DataFrame:
    """The features may have changed since the file was given. The other sheets stand all the same."""
    try:
        cases = result.data.new_cases(source.table)
    except InputError as error:
        return pd.DataFrame({"note": [f"“{source.title}” could not be predicted. {error}"]})
    return full_table(result, cases)


def has_groups_to_describe(result: Analysis) -> TypeGuard[Clustering]:
    return is_clustering(result) and not result.data.is_matrix


def groups_sheet(result: Clustering) -> pd.DataFrame:
    """With its note, as the last line."""
    table = group_table(result)
    note = pd.DataFrame("", pd.Index([table_note(result, table)], name=table.index.name), table.columns)
    return pd.concat([table, note]).reset_index(allow_duplicates=True)


def groups_file(result: Clustering) -> bytes:
    return to_csv(groups_sheet(result))


def workbook(result: Analysis) -> bytes:
    sheets = {"Results": full_table(result)}
    others = result.dataset.others if result.method.needs_a_fit else ()
    for number, source in enumerate(others, 1):
        sheets["New cases" if len(others) == 1 else f"New cases {number}"] = _new_cases_sheet(result, source)
    files = [(name, source.title) for name, source in zip(list(sheets)[1:], others, strict=True)]
    if has_groups_to_describe(result):
        sheets["Groups"] = groups_sheet(result)
    sheets["Settings"] = pd.DataFrame([*settings_in_words(result), *files], columns=["setting", "value"])
    return long_work(to_xlsx, sheets)
