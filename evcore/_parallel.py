"""Repeated work (starts, folds, sweeps) through joblib, so that any of its back ends can run it."""

from collections.abc import Callable, Sequence
from typing import Any

from joblib import Parallel, delayed

from evcore._progress import report


def run_each(work: Callable[..., Any], items: Sequence[Any], n_jobs: int | None, step: str) -> list[Any]:
    """`[work(item) for item in items]`, with progress reported as `step`."""
    results: list[Any] = []
    # The kernels release the interpreter lock, so threads suffice unless the caller picks a back end.
    pool = Parallel(n_jobs=n_jobs, prefer="threads", return_as="generator")
    for result in pool(delayed(work)(item) for item in items):
        results.append(result)
        report(step, len(results) / len(items))
    return results
