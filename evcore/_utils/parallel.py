"""Repeated work (starts, folds, sweeps) through joblib, so that any of its back ends can run it."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from functools import partial
from threading import Event
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend

from evcore._utils.progress import is_watched, progress, report

_REPORT_SECONDS = 0.1


def run_each(work: Callable[..., Any], items: Sequence[Any], n_jobs: int | None, step: str) -> list[Any]:
    """`[work(item) for item in items]`, with progress reported as `step`."""
    report(step, 0.0)
    # The kernels release the interpreter lock, so threads suffice unless the caller picks a back end.
    backend, _ = get_active_backend(prefer="threads")
    if effective_n_jobs(n_jobs) > 1:
        work = partial(_in_one_worker, work)
        if is_watched() and getattr(backend, "uses_threads", False):
            return _in_watched_threads(work, items, n_jobs, step)
    return_as = "generator" if backend.supports_return_generator else "list"
    pool = Parallel(n_jobs=n_jobs, prefer="threads", return_as=return_as)
    results: list[Any] = []
    for result in pool(delayed(work)(item) for item in items):
        results.append(result)
        report(step, len(results) / len(items))
    return results


def _in_one_worker(work: Callable[..., Any], item: Any) -> Any:
    """Workers that waited for each other's help could wait for ever."""
    with parallel_config("sequential"):
        return work(item)


def _in_watched_threads(
    work: Callable[..., Any], items: Sequence[Any], n_jobs: int | None, step: str
) -> list[Any]:
    """The callback runs in the caller's thread only. Once it raises, each worker ends at its next report."""
    ended = Event()
    finished: list[Any] = []

    def stop_if_ended(*_: object) -> None:
        if ended.is_set():
            raise CancelledError

    def run(item: Any) -> Any:
        stop_if_ended()
        with progress(stop_if_ended):
            result = work(item)
        finished.append(item)
        return result

    pool = Parallel(n_jobs=n_jobs, prefer="threads")
    # joblib blocks the thread that calls it, and this one must stay free to report.
    with ThreadPoolExecutor(1) as dispatcher:
        results = dispatcher.submit(pool, [delayed(run)(item) for item in items])
        try:
            while not results.done():
                wait([results], _REPORT_SECONDS)
                report(step, len(finished) / max(len(items), 1))
        finally:
            ended.set()
    return results.result()
