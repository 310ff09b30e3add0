"""What runs in a worker process. It reports to the server, and shares the server's store, over a line."""

import os
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from multiprocessing.connection import Client, Connection
from typing import Any

from credal_lab.sessions.memory import release_freed_memory
from evcore._utils.cache import Store, caching
from evcore._utils.progress import progress

_REPORT_INTERVAL = 0.1
_NICENESS = 10


@dataclass(frozen=True)
class Line:
    """How to reach the server, and the name of the job there."""

    address: Any
    secret: bytes
    job: str


@dataclass(frozen=True)
class Outcome:
    value: Any = None
    error: BaseException | None = None
    seconds: float = 0.0


class Stopped(BaseException):
    """Like KeyboardInterrupt, it must pass through any `except Exception`."""


class _Server(Store):
    """The server, as a worker sees it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._due = 0.0

    def get(self, user: str, key: str) -> Any:
        self._connection.send(("get", key))
        found = self._connection.recv()
        if not found:
            raise KeyError(key)
        return found[0]

    def put(self, user: str, key: str, value: Any) -> None:
        self._connection.send(("put", key, value))

    def report(self, step: str, share_done: float) -> None:
        if time.monotonic() < self._due:
            return
        self._connection.send(("report", step, share_done))
        if not self._connection.recv():
            raise Stopped
        self._due = time.monotonic() + _REPORT_INTERVAL


def perform(work: Callable[[], Any], line: Line) -> Outcome:
    """It never raises, since joblib would then end every other user's work too."""
    start = time.thread_time()
    try:
        with ExitStack() as stack:
            # A Dask worker on another machine has no line. It works in silence, to the end.
            with suppress(FileNotFoundError):
                connection = stack.enter_context(Client(line.address, authkey=line.secret))
                connection.send(line.job)
                server = _Server(connection)
                stack.enter_context(caching(server))
                stack.enter_context(progress(server.report))
            return Outcome(work(), seconds=time.thread_time() - start)
    except (Exception, Stopped) as error:
        error.add_note(traceback.format_exc())
        return Outcome(error=error)
    finally:
        release_freed_memory()


def settle(server: int) -> None:
    """Run once in each new worker: sliders come first, and no worker outlives the server."""
    if sys.platform != "win32":
        os.nice(_NICENESS)
    # The pages show a fit's warnings themselves.
    warnings.simplefilter("ignore")
    threading.Thread(target=_leave_with, args=[server], daemon=True).start()


def _leave_with(server: int) -> None:
    while os.getppid() == server:
        time.sleep(1)
    os.kill(os.getpid(), signal.SIGTERM)
