"""Runs a reader of compiled code in a process of its own, so that a bad file cannot end the server."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from credal_lab.files.reading.child_program import BAD_FILE
from evcore._utils.limits import MEGABYTE
from evcore._utils.progress import report
from evcore.errors import InputError, TooLargeError

BASE_SECONDS = 30
USUAL_BYTES_PER_SECOND = 15 * MEGABYTE
SECONDS_BETWEEN_REPORTS = 0.1
# The signals by which a process ends itself. Any other comes from outside.
CRASHES = (signal.SIGABRT, signal.SIGFPE, signal.SIGILL, signal.SIGSEGV)
OUT_OF_MEMORY = (b"memory allocation", b"MemoryError", b"capacity overflow", b"limit exceeded")
ChildResult = subprocess.CompletedProcess[bytes]


class ReaderFailure(InputError):
    """The reader itself went wrong, and nothing is known against the file."""


def run_child(kind: str, option: Any, data: bytes, size: int, memory: int) -> ChildResult:
    """kind: "workbook" or "file". Data pass through pipes alone. The child never outlives this call."""
    with _start(kind, option, memory) as child, ThreadPoolExecutor(1) as thread:
        try:
            output = thread.submit(child.communicate, data)
            start = time.monotonic()
            while not output.done():
                seconds = time.monotonic() - start
                if seconds > BASE_SECONDS + size / MEGABYTE:
                    raise TooLargeError(f"The {kind} takes too long to read. Save the table as CSV.")
                report(f"Opening the {kind}", seconds / (seconds + 0.1 + size / USUAL_BYTES_PER_SECOND))
                wait([output], SECONDS_BETWEEN_REPORTS)
        finally:
            child.kill()
    process = subprocess.CompletedProcess(child.args, child.returncode, *output.result())
    if process.returncode in (0, BAD_FILE) or -process.returncode in CRASHES or ran_out_of_memory(process):
        return process
    if process.returncode < 0:
        raise ReaderFailure(
            f"The process that read the {kind} was killed (signal {-process.returncode}), "
            "as happens when the server runs short of memory. Try again, or save the table as CSV."
        )
    cause = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    raise ReaderFailure(
        f"Credal Lab failed while reading the {kind}, through a fault of its own ({cause[:200]}). "
        "Save the table as CSV, or install Credal Lab afresh."
    )


def ran_out_of_memory(process: ChildResult) -> bool:
    return any(sign in process.stderr for sign in OUT_OF_MEMORY)


def _start(kind: str, option: Any, memory: int) -> subprocess.Popen[bytes]:
    program = Path(__file__).with_name("child_program.py")
    try:
        return subprocess.Popen(
            [sys.executable, "-P", str(program), json.dumps([kind, option, memory])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # A backtrace needs memory, just when there is none; and so does each of NumPy's threads.
            env={**os.environ, "RUST_BACKTRACE": "0", "OPENBLAS_NUM_THREADS": "1"},
        )
    except OSError as error:
        raise ReaderFailure(
            f"The process that reads {kind}s cannot start ({error.strerror}). Try again, "
            "or save the table as CSV."
        ) from error
