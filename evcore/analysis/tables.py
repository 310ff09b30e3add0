"""Results as tables: the user's own rows and columns, with what the model says beside them."""

import io
from typing import Any

import numpy as np
import pandas as pd

from evcore.analysis.result import Result
from evcore.analysis.settings import Form
from evcore.analysis.verdicts import ask_verdicts
from evcore.data.preparation import Prepared
from evcore.errors import TooLargeError

_MAX_MASS_COLUMNS = 512
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_575, 16_384, 32_767
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def findings(
    form: Form, result: Result, cases: Prepared | None = None, positions: np.ndarray | None = None
) -> pd.DataFrame:
    """The results for usable rows of the data, or of new `cases`, indexed by their places in the file."""
    data, chosen = cases or result.data, slice(None) if positions is None else positions
    prediction = result.predict(cases.X[chosen]) if cases else result.of_rows(chosen)
    verdicts, interval, masses = (
        ask_verdicts(form, result, prediction),
        prediction.interval,
        prediction.masses,
    )
    if result.is_clustering:
        status = np.array(["outlier", "sure", "between clusters"], dtype=object)[
            np.minimum(verdicts.sizes, 2)
        ]
        columns = {"status": status, "cluster": np.where(verdicts.sizes > 0, verdicts.row_names, "")}
    else:
        columns = {"decision": verdicts.row_names}
    for kind, values in (("belief", interval.belief), ("plausibility", interval.plausibility)):
        columns |= {f"{kind}: {title}": values[:, k] for k, title in enumerate(result.titles)}
    columns |= {"ignorance": interval.ignorance, "conflict": interval.conflict}
    if masses is not None and len(masses.focal) <= _MAX_MASS_COLUMNS:
        named = type(masses)._of(masses.values, masses.focal, result.titles).to_frame()
        columns |= {f"mass: {name}": values.to_numpy() for name, values in named.items()}
    if not result.is_clustering and cases is None:
        columns["used for training"] = np.where(data.labelled[chosen], "yes", "no")
    return pd.DataFrame(columns, index=data.rows[chosen])


def full_table(form: Form, result: Result, cases: Prepared | None = None) -> pd.DataFrame:
    """Every row of the user's table, in order. Rows that were left out carry the reason."""
    data = cases or result.data
    own = pd.DataFrame({"name": data.names}) if data.is_matrix else data.table.frame
    added = findings(form, result, cases).reindex(own.index)
    if len(data.left_out):
        added.iloc[data.left_out.index, 0] = "left out"
        added.insert(1, "left out because of", data.left_out.reindex(own.index))
    while clashes := set(added) & set(own):
        added = added.rename(columns={name: f"{name} (result)" for name in clashes})
    return pd.concat([own, added], axis=1)


def to_csv(table: pd.DataFrame) -> bytes:
    """UTF-8 with a mark, for Excel. An apostrophe keeps text that looks like a formula from being run."""

    def guarded(text: pd.Series) -> pd.Series:
        return text.mask(text.str.startswith(_FORMULA_STARTS, na=False), "'" + text)

    safe = table.apply(lambda column: guarded(column.astype("str")) if column.dtype.kind == "O" else column)
    return safe.to_csv(index=False, header=list(guarded(pd.Series(table.columns, dtype="str")))).encode(
        "utf-8-sig"
    )


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> int:
    """Text stays text, whatever it starts with. A cell that is too long would end the row early."""
    return sheet.write_string(row, column, text[:_CELL_CHARACTERS], style)


def to_xlsx(sheets: dict[str, pd.DataFrame]) -> bytes:
    import xlsxwriter

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(
        buffer, {"constant_memory": True, "default_date_format": "yyyy-mm-dd", "remove_timezone": True}
    ) as book:
        heading, share = (
            book.add_format({"bold": True, "text_wrap": True, "valign": "top", "align": "center"}),
            book.add_format({"num_format": "0.000"}),
        )
        for name, table in sheets.items():
            if len(table) > _SHEET_ROWS or table.shape[1] > _SHEET_COLUMNS:
                raise TooLargeError("This table is larger than a worksheet can be. Download it as CSV.")
            sheet = book.add_worksheet(name)
            sheet.add_write_handler(str, _write_text)
            for j, (title, column) in enumerate(table.items()):
                computed = title.startswith(("belief: ", "plausibility: ", "mass: ", "ignorance", "conflict"))
                longest = column.head(200).astype("str").str.len().max() if column.dtype.kind in "OM" else 0
                sheet.set_column(
                    j, j, min(max(14, np.nan_to_num(longest) + 2), 45), share if computed else None
                )
            sheet.set_row(0, 48)
            sheet.write_row(0, 0, list(table), heading)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
            cells = table.astype(object).where(table.notna(), None).replace({np.inf: "inf", -np.inf: "-inf"})
            for i, row in enumerate(cells.itertuples(index=False), 1):
                sheet.write_row(i, 0, row)
    return buffer.getvalue()
