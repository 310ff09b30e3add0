"""Where work runs: starts, folds and sweeps through joblib, and long work wherever the caller says."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, ParamSpec, TypeVar

from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend

from evcore._utils.progress import report

P = ParamSpec("P")
T = TypeVar("T")
Runner = Callable[[partial[Any]], Any]
_runner: ContextVar[Runner | None] = ContextVar("runner", default=None)


@contextmanager
def running_with(runner: Runner | None) -> Iterator[None]:
    token = _runner.set(runner)
    try:
        yield
    finally:
        _runner.reset(token)


def long_work(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """A plain call, which the app may cut short and repeat in another process: use only what it returns."""
    work = partial(function, *args, **kwargs)
    runner = _runner.get()
    with running_with(None):
        return runner(work) if runner else work()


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
