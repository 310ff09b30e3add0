"""Take the cells of an Excel or ODS sheet."""

import io
import json
import os
import signal
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from evcore._progress import report
from evcore.data.reading.grid import Grid, build_grid
from evcore.data.reading.source import SAVE_AS, require_shape, require_unpacked_size
from evcore.data.reading.table import Reading, listed, quoted
from evcore.errors import InputError, TooLargeError
from evcore.limits import MEGABYTE, limit

# An honest sheet needs memory and time in proportion to its unpacked size.
BASE_MEMORY = 250 * MEGABYTE
MEMORY_PER_BYTE = 20
BASE_SECONDS = 30
USUAL_BYTES_PER_SECOND = 15 * MEGABYTE
SECONDS_BETWEEN_REPORTS = 0.1
# The signals by which a process ends itself. Any other comes from outside.
CRASHES = (signal.SIGABRT, signal.SIGFPE, signal.SIGILL, signal.SIGSEGV)
OUT_OF_MEMORY = (b"memory allocation", b"MemoryError", b"capacity overflow", b"limit exceeded")
DAMAGED = "The workbook is damaged or protected by a password. Open it and save a plain copy."


def read_workbook(data: bytes, reading: Reading) -> Grid:
    process = _run_sheet_process(data, reading.sheet)
    lines = io.BytesIO(process.stdout)
    reading.sheets = _sheets(lines.readline())
    if process.returncode:
        raise _failure(process, reading.sheets)
    sheets = _listed_sheets(reading.sheets)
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
    return build_grid(rows, reading, n_rows, typed=True)


def list_sheets(data: bytes) -> tuple[str, ...]:
    # No sheet has an empty name, so the child stops after the list.
    return _sheets(_run_sheet_process(data, "").stdout)


def _sheets(line: bytes) -> tuple[str, ...]:
    """The child's first line, unless it ended before writing all of it."""
    return tuple(json.loads(line)) if line.endswith(b"\n") else ()


def _listed_sheets(sheets: tuple[str, ...]) -> str:
    return listed([quoted(name) for name in sheets], most=20)


def _failure(process: subprocess.CompletedProcess[bytes], sheets: tuple[str, ...]) -> InputError:
    if any(sign in process.stderr for sign in OUT_OF_MEMORY):
        cause = "A sheet spans too many cells to fit in memory. Delete stray cells far from the table"
        if len(sheets) > 1:
            return TooLargeError(f"{cause}, or choose one of the sheets {_listed_sheets(sheets)}.", "sheet")
        return TooLargeError(f"{cause}, or save the table as CSV.")
    signal_number = -process.returncode
    if signal_number > 0 and signal_number not in CRASHES:
        return InputError(
            f"The process that read the workbook was killed (signal {signal_number}), as happens when the "
            "server runs short of memory. Try again, or save the table as CSV."
        )
    return InputError(DAMAGED)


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


def _run_sheet_process(data: bytes, sheet: str | None) -> subprocess.CompletedProcess[bytes]:
    """The workbook and its cells pass through pipes alone. The child never outlives this call."""
    size = _unpacked_size(data)
    require_unpacked_size(size)
    with _start_sheet_process(size, sheet) as child, ThreadPoolExecutor(1) as thread:
        try:
            output = thread.submit(child.communicate, data)
            start = time.monotonic()
            while not output.done():
                seconds = time.monotonic() - start
                if seconds > BASE_SECONDS + size / MEGABYTE:
                    raise TooLargeError("The workbook takes too long to read. Save the table as CSV.")
                report("Opening the workbook", seconds / (seconds + 0.1 + size / USUAL_BYTES_PER_SECOND))
                wait([output], SECONDS_BETWEEN_REPORTS)
        finally:
            child.kill()
    return subprocess.CompletedProcess(child.args, child.returncode, *output.result())


def _start_sheet_process(size: int, sheet: str | None) -> subprocess.Popen[bytes]:
    memory = min(BASE_MEMORY + MEMORY_PER_BYTE * size, max(BASE_MEMORY, limit("MEMORY_MB") * MEGABYTE))
    program = Path(__file__).with_name("sheet_process.py")
    try:
        return subprocess.Popen(
            [sys.executable, "-P", str(program), json.dumps([sheet, memory])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # A backtrace needs memory, just when there is none.
            env={**os.environ, "RUST_BACKTRACE": "0"},
        )
    except OSError as error:
        raise InputError(
            f"The process that reads workbooks cannot start ({error.strerror}). "
            "Try again, or save the table as CSV."
        ) from error
