"""A program that prints one sheet of the workbook on its standard input, as lines of JSON.

Calamine lays out a sheet as a full rectangle and aborts when that cannot be allocated, so one far-away
cell would end the whole server. Here it ends only this process, under a cap on memory. The program
imports nothing from evcore, so that it starts quickly.
"""

import contextlib
import io
import json
import sys
import unicodedata
from typing import Any


def _cap_memory(n_bytes: int) -> None:
    # Windows has no such cap, and a host may have set a lower one.
    with contextlib.suppress(ImportError, OSError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (n_bytes, n_bytes))


def _plain(cell: Any) -> str | float:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, int | float):
        return int(cell) if abs(cell) < 1e15 and cell == int(cell) else float(cell)
    return unicodedata.normalize("NFC", str(cell))


def main(wanted: str | None, memory: int) -> None:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    _cap_memory(memory)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    print(json.dumps(names), flush=True)
    if wanted is not None and wanted not in names:
        return
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    candidates = (visible or names) if wanted is None else [wanted]
    sheet = max(map(workbook.get_sheet_by_name, candidates), key=lambda sheet: sheet.height * sheet.width)
    print(json.dumps(sheet.name))
    if sheet.start is not None:
        for number, row in enumerate(sheet.iter_rows(), 1):
            if row.count("") < len(row):
                print(json.dumps([number, [_plain(cell) for cell in row]]))


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
