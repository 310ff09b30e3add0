"""Take the cells of an Excel or ODS sheet."""

import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from evcore.data.reading.grid import Grid, build_grid
from evcore.data.reading.source import SAVE_AS, require_shape, require_unpacked_size
from evcore.data.reading.table import Reading, listed, quoted
from evcore.errors import InputError, TooLargeError
from evcore.limits import MEGABYTE, limit

# An honest sheet needs memory and time in proportion to its unpacked size.
BASE_MEMORY = 250 * MEGABYTE
MEMORY_PER_BYTE = 20
BASE_SECONDS = 30
OUT_OF_MEMORY = (b"memory allocation", b"MemoryError", b"capacity overflow", b"limit exceeded")
DAMAGED = "The workbook is damaged or protected by a password. Open it and save a plain copy."


def read_workbook(data: bytes, reading: Reading) -> Grid:
    size = _unpacked_size(data)
    require_unpacked_size(size)
    process = _run_sheet_process(data, size, reading.sheet)
    lines = io.BytesIO(process.stdout)
    reading.sheets = tuple(json.loads(lines.readline() or "[]"))
    sheets = listed([quoted(name) for name in reading.sheets], most=20)
    if process.returncode:
        if any(sign in process.stderr for sign in OUT_OF_MEMORY):
            several = len(reading.sheets) > 1
            raise TooLargeError(
                "A sheet spans too many cells to fit in memory. Delete stray cells far from the table, "
                + (f"or choose one of the sheets {sheets}." if several else "or save the table as CSV."),
                "sheet" if several else None,
            )
        raise InputError(DAMAGED)
    if reading.sheet is not None and reading.sheet not in reading.sheets:
        raise InputError(f"There is no sheet {quoted(reading.sheet)}. Choose one of {sheets}.", "sheet")

    name = json.loads(lines.readline())
    if reading.sheet is None and len(reading.sheets) > 1:
        reading.notes.append(f"The sheet {quoted(name)} was read, as the largest of {sheets}.")
    reading.sheet = name
    n_rows = process.stdout.count(b"\n") - 2
    if not n_rows:
        raise InputError(f"The sheet {quoted(name)} is empty. Choose one that holds data.", "sheet")
    require_shape(n_rows, 1, spare=True)
    rows = (row for row in map(json.loads, lines) if row[0] > (reading.skip_rows or 0))
    return build_grid(rows, reading, typed=True)


def _unpacked_size(data: bytes) -> int:
    if not data.startswith(b"PK"):
        return len(data)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(DAMAGED) from error
    if not any(member.filename.lower().startswith(("xl", "content.xml")) for member in members):
        raise InputError(f"The file is an archive or a document, not a workbook. {SAVE_AS}")
    return sum(member.file_size for member in members)


def _run_sheet_process(data: bytes, size: int, sheet: str | None) -> subprocess.CompletedProcess[bytes]:
    memory = min(BASE_MEMORY + MEMORY_PER_BYTE * size, max(BASE_MEMORY, limit("MEMORY_MB") * MEGABYTE))
    program = Path(__file__).with_name("sheet_process.py")
    try:
        return subprocess.run(
            [sys.executable, "-P", str(program), json.dumps([sheet, memory])],
            input=data,
            # A backtrace needs memory, just when there is none.
            env={**os.environ, "RUST_BACKTRACE": "0"},
            capture_output=True,
            timeout=BASE_SECONDS + size / MEGABYTE,
        )
    except subprocess.TimeoutExpired as error:
        raise TooLargeError("The workbook takes too long to read. Save the table as CSV.") from error
