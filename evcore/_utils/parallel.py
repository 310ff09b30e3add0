"""Repeated work (starts, folds, sweeps) through joblib, so that any of its back ends can run it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend

from evcore._utils.progress import report


def run_each(work: Callable[..., Any], items: Sequence[Any], n_jobs: int | None, step: str) -> list[Any]:
    """`[work(item) for item in items]`, with progress reported as `step`."""
    report(step, 0.0)
    # The kernels release the interpreter lock, so threads suffice unless the caller picks a back end.
    backend, _ = get_active_backend(prefer="threads")
    if effective_n_jobs(n_jobs) > 1:
        work = partial(_in_one_worker, work)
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
