"""Long work leaves the server for worker processes, and waits for them in a queue."""

import logging
import os
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener
from typing import Any

import numpy as np
from cachetools import LRUCache
from joblib import Parallel, delayed, parallel_config

from credal_lab.sessions.worker import Line, Outcome, Stopped, perform, settle
from evcore._utils.cache import Store
from evcore._utils.parallel import Runner
from evcore._utils.progress import keep_alive, progress, report
from evcore.errors import TooLargeError

# Shorter work is not worth sending away.
_LONG_SECONDS = 0.2
_POLL_SECONDS = 0.1
# A worker that dies takes the other workers' jobs with it, so one death proves nothing against a job.
_ATTEMPTS = 3
# A drag is taken to go on for this long after each of its pictures.
_DRAG_SECONDS = 0.5
_A_WEEK = 7 * 24 * 3600
_DIED = (
    "This work ended the process that ran it, probably for lack of memory. Your data and settings are kept. "
    "Use fewer rows or features, or a simpler method."
)


class _LongWork(BaseException):
    pass


class _CannotTravelError(Exception):
    """A researcher's own estimator may hold something that cannot be pickled."""


@dataclass(eq=False)
class _Job:
    work: Callable[[], Any]
    user: str
    is_asked_for: bool
    name: str = field(default_factory=secrets.token_hex)
    progress: tuple[str, float] = ("Working", 0.0)
    is_abandoned: bool = False


class Workers:
    """Until it is started, all work stays in the caller's thread.

    A tab has one job at a time, such as one fold's fit, and its next joins the end of the queue. So users
    take turns, however much work each has.
    """

    def __init__(self, store: Store, long_seconds: float = _LONG_SECONDS) -> None:
        self._store = store
        self._long_seconds = long_seconds
        self._size = 0
        self._changed = threading.Condition()
        self._waiting: list[_Job] = []
        self._running: dict[str, _Job] = {}
        self._was_long: LRUCache[tuple[Any, ...], bool] = LRUCache(10_000)
        self._cannot_travel: set[type] = set()
        self._dragged_until = 0.0

    def start(self, size: int, warm_up: Callable[[], None], on_dask: bool = False) -> None:
        """on_dask: use the Dask client that is open, in place of local processes."""
        self._secret = secrets.token_bytes()
        self._listener = Listener(authkey=self._secret, backlog=size)
        _in_background(self._answer_workers)
        # With one job, joblib would stay in this process. With max_nbytes, it would put large arrays on disk.
        local: dict[str, Any] = {"max_nbytes": None, "idle_worker_timeout": _A_WEEK}
        local |= {"initializer": settle, "initargs": (os.getpid(),)}
        options = {"backend": "dask"} if on_dask else {"backend": "loky", **local}
        self._options = options | {"n_jobs": max(size, 2)}
        self._through_joblib([delayed(warm_up)()] * size)
        self._size = size

    def _through_joblib(self, tasks: list[Any]) -> list[Any]:
        with parallel_config(**self._options):
            return Parallel(batch_size=1)(tasks)

    @property
    def is_behind(self) -> bool:
        """Whether work that somebody asked for has no worker."""
        with self._changed:
            return any(each.is_asked_for and not self._has_a_worker(each) for each in self._waiting)

    def make_way_for_a_drag(self) -> None:
        """Work that nobody asked for pauses, as it would take the processor from the pictures."""
        self._dragged_until = time.monotonic() + _DRAG_SECONDS

    def _must_pause(self, job: _Job) -> bool:
        return not job.is_asked_for and time.monotonic() < self._dragged_until

    def runner(self, user: str, show_place: Callable[[int], None], is_asked_for: bool = True) -> Runner:
        """show_place: is told, again and again, how many jobs wait ahead. It may raise, to end the work."""
        return lambda work: self._run(work, _Job(work, user, is_asked_for), show_place)

    def _run(self, work: partial[Any], job: _Job, show_place: Callable[[int], None]) -> Any:
        if not self._size or _type_of_model(work) in self._cannot_travel:
            return work()
        keep_alive()
        while self._must_pause(job):
            time.sleep(_POLL_SECONDS)
            keep_alive()
        kind = (job.user, *_kind_of(work))
        with self._changed:
            was_long = self._was_long.get(kind, False)
        outcome = None if was_long else self._tried_here(work)
        while outcome is None or isinstance(outcome.error, Stopped):
            self._wait_for_a_worker(job, show_place)
            outcome = self._followed(job)
        if isinstance(outcome.error, _CannotTravelError):
            self._cannot_travel.add(_type_of_model(work))
            return work()
        if outcome.error:
            raise outcome.error
        with self._changed:
            self._was_long[kind] = outcome.seconds > self._long_seconds
        return outcome.value

    def _tried_here(self, work: Callable[[], Any]) -> Outcome | None:
        """None if it proves long. Only this thread's own time counts, so a busy server changes nothing."""
        began = time.monotonic()
        start: float | None = None

        def seconds() -> float:
            nonlocal start
            # A thread's clock is slow to read, and most work is over before it is needed.
            if start is None and time.monotonic() - began > self._long_seconds / 10:
                start = time.thread_time() - self._long_seconds / 10
            return 0.0 if start is None else time.thread_time() - start

        def watch(step: str, share_done: float) -> None:
            if seconds() > self._long_seconds:
                raise _LongWork

        with suppress(_LongWork), progress(watch):
            value = work()
            return Outcome(value, seconds=time.monotonic() - began if start is None else seconds())
        return None

    def _wait_for_a_worker(self, job: _Job, show_place: Callable[[int], None]) -> None:
        with self._changed:
            self._waiting.append(job)
            self._waiting.sort(key=lambda each: not each.is_asked_for)
        try:
            while True:
                with self._changed:
                    if self._changed.wait_for(partial(self._has_a_worker, job), _POLL_SECONDS):
                        self._waiting.remove(job)
                        self._running[job.name] = job
                        return
                    n_ahead = self._waiting.index(job)
                show_place(n_ahead)
        except BaseException:
            with self._changed:
                self._waiting.remove(job)
            raise

    def _has_a_worker(self, job: _Job) -> bool:
        return job in self._waiting[: self._size - len(self._running)]

    def _followed(self, job: _Job) -> Outcome:
        """The worker is held until it has stopped, but the page is free as soon as its user moves on."""
        outcome: Future[Outcome] = Future()
        _in_background(self._carry, job, outcome)
        try:
            while not wait([outcome], _POLL_SECONDS).done:
                report(*job.progress)
        except BaseException:
            job.is_abandoned = True
            raise
        return outcome.result()

    def _carry(self, job: _Job, outcome: Future[Outcome]) -> None:
        try:
            found = self._performed(job)
        except Exception:
            logging.getLogger("evcore").warning(
                "Work stays in the server, as it cannot be sent", exc_info=True
            )
            found = Outcome(error=_CannotTravelError())
        with self._changed:
            del self._running[job.name]
            self._changed.notify_all()
        outcome.set_result(found)

    def _performed(self, job: _Job) -> Outcome:
        task = delayed(perform)(job.work, Line(self._listener.address, self._secret, job.name))
        for _ in range(_ATTEMPTS):
            # `perform` never raises, so this is a broken pool. joblib starts a new one.
            with suppress(RuntimeError):
                return self._through_joblib([task])[0]
        return Outcome(error=TooLargeError(_DIED))

    def _answer_workers(self) -> None:
        while True:
            try:
                _in_background(self._answer, self._listener.accept())
            except (EOFError, OSError, AuthenticationError):  # It died as it called, or no file is free.
                time.sleep(_POLL_SECONDS)

    def _answer(self, connection: Connection) -> None:
        with connection, suppress(EOFError, OSError, KeyError):
            job = self._running[connection.recv()]
            while True:
                match connection.recv():
                    case "get", key:
                        connection.send(self._kept(job.user, key))
                    case "put", key, value:
                        self._store.put(job.user, key, value)
                    case "report", step, share_done:
                        job.progress = step, share_done
                        while self._must_pause(job) and self._may_go_on(job):
                            time.sleep(_POLL_SECONDS)
                        connection.send(self._may_go_on(job))

    def _kept(self, user: str, key: str) -> list[Any]:
        with suppress(KeyError):
            return [self._store.get(user, key)]
        return []

    def _may_go_on(self, job: _Job) -> bool:
        return not job.is_abandoned and (job.is_asked_for or not self.is_behind)


def _type_of_model(work: partial[Any]) -> type:
    return type(getattr(work.func, "__self__", next(iter(work.args), None)))


def _kind_of(work: partial[Any]) -> tuple[Any, ...]:
    """Work of one kind takes about as long: the same call, on the same type of model, with as many rows."""
    sizes = [len(each).bit_length() for each in work.args if isinstance(each, np.ndarray)]
    return work.func.__qualname__, _type_of_model(work), *sizes


def _in_background(function: Callable[..., None], *args: Any) -> None:
    threading.Thread(target=function, args=args, daemon=True).start()
