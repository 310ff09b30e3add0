"""Take the cells of an Excel or ODS sheet."""

import io
import json

from credal_lab.files.reading.child import ChildResult, ran_out_of_memory, run_child
from credal_lab.files.reading.grid import Grid, build_grid
from credal_lab.files.reading.source import SAVE_AS, require_shape, require_unpacked_size, zipped
from credal_lab.files.reading.table import ReadState, counted, listed, quoted
from credal_lab.limits import limit
from evcore._utils.limits import MEGABYTE
from evcore.errors import InputError, TooLargeError

# An honest sheet needs memory and time in proportion to its unpacked size.
BASE_MEMORY = 250 * MEGABYTE
MEMORY_PER_BYTE = 20
DAMAGED = "The workbook is damaged or protected by a password. Open it and save it again, as a plain copy."
_SAVE_AGAIN = "Open the workbook in a spreadsheet, and save it again."
_REMARKS = {
    "merged": ("merged cell", "The value of {} was repeated in each row that it spans."),
    "unfilled": (
        "merged cell",
        "The value of {} counts for its first row only. Save as xlsx to fill the rest.",
    ),
    "hidden": ("", "The sheet has hidden or filtered rows or columns, which were read like the others."),
    "uncomputed": ("formula", f"The sheet has {{}} without a stored value, read as gaps. {_SAVE_AGAIN}"),
    "zeroed": ("formula", f"The sheet has {{}} never worked out, and stored as 0. {_SAVE_AGAIN}"),
}


def read_workbook(data: bytes, reading: ReadState) -> Grid:
    # Calamine knows the merged cells of Excel's formats only.
    loads_merged = reading.fill_merged is not False and not _is_ods(data)
    process = _run_sheet_process(data, reading.sheet, loads_merged)
    lines = io.BytesIO(process.stdout)
    reading.sheets = _sheets(lines.readline())
    if process.returncode:
        raise _failure(process, reading.sheets)
    sheets = _listed_sheets(reading.sheets)
    if reading.sheet is not None and reading.sheet not in reading.sheets:
        raise InputError(f"There is no sheet {quoted(reading.sheet)}. Choose one of {sheets}.", "sheet")

    name, counts = json.loads(lines.readline())
    for kind, (noun, sentence) in _REMARKS.items():
        if counts.get(kind):
            reading.notes.append(sentence.format(counted(counts[kind], noun)))
    if reading.sheet is None and len(reading.sheets) > 1:
        reading.notes.append(f"The sheet {quoted(name)} was read, as the largest of {sheets}.")
    reading.sheet = name
    n_rows = process.stdout.count(b"\n") - 2
    if not n_rows:
        raise InputError(f"The sheet {quoted(name)} is empty. Choose one that holds data.", "sheet")
    require_shape(n_rows, 1, spare=True)
    rows = (row for row in map(json.loads, lines) if row[0] > (reading.skip_rows or 0))
    return build_grid(rows, reading, n_rows, typed=True)


def list_sheets(data: bytes) -> tuple[str, ...]:
    # No sheet has an empty name, so the child stops after the list.
    return _sheets(_run_sheet_process(data, "").stdout)


def _is_ods(data: bytes) -> bool:
    return any(member.filename == "content.xml" for member in zipped(data))


def _sheets(line: bytes) -> tuple[str, ...]:
    """The child's first line, unless it ended before writing all of it."""
    return tuple(json.loads(line)) if line.endswith(b"\n") else ()


def _listed_sheets(sheets: tuple[str, ...]) -> str:
    return listed([quoted(name) for name in sheets], most=20)


def _failure(process: ChildResult, sheets: tuple[str, ...]) -> InputError:
    if ran_out_of_memory(process):
        cause = "A sheet spans too many cells to fit in memory. Delete stray cells far from the table"
        if len(sheets) > 1:
            return TooLargeError(f"{cause}, or choose one of the sheets {_listed_sheets(sheets)}.", "sheet")
        return TooLargeError(f"{cause}, or save the table as CSV.")
    return InputError(DAMAGED)


def _unpacked_size(data: bytes) -> int:
    if not data.startswith(b"PK"):
        return len(data)
    members = zipped(data)
    if not members:
        raise InputError(DAMAGED)
    if not any(
        member.filename.lower().startswith(("xl", "content.xml", "workbook.xml")) for member in members
    ):
        raise InputError(f"The file is an archive or a document, not a workbook. {SAVE_AS}")
    return sum(member.file_size for member in members)


def _run_sheet_process(data: bytes, sheet: str | None, loads_merged: bool = False) -> ChildResult:
    size = _unpacked_size(data)
    require_unpacked_size(size)
    memory = min(BASE_MEMORY + MEMORY_PER_BYTE * size, max(BASE_MEMORY, limit("MEMORY_MB") * MEGABYTE))
    return run_child("workbook", [sheet, loads_merged], data, size, memory)
