"""Lets a caller watch, and end, long work, however deeply an estimator is nested."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
_ITEMS_A_REPORT = 50
_SECONDS_A_REPORT = 0.3


@dataclass
class _Watcher:
    callback: Callable[[str, float], None]
    step: str = "Working"
    share_done: float = 0.0


_watcher: ContextVar[_Watcher | None] = ContextVar("progress", default=None)


@contextmanager
def progress(callback: Callable[[str, float], None]) -> Iterator[None]:
    """Watch the fits and predictions in a `with` block, and end them if need be.

    Parameters
    ----------
    callback : callable
        Called as `callback(step, share_done)`, in the caller's thread. An exception from it ends the work.
        With `n_jobs` above 1, it is called as each start or fold ends.

    Examples
    --------
    >>> import evcore
    >>> steps = []
    >>> with evcore.progress(lambda step, share_done: steps.append(step)):
    ...     model = evcore.SoftLabelMixture().fit([[0], [1], [4], [5]], list("aabb"))
    >>> steps[0]
    'Fitting the mixture'
    """
    token = _watcher.set(_Watcher(callback))
    try:
        yield
    finally:
        _watcher.reset(token)


def is_watched() -> bool:
    return _watcher.get() is not None


def report(step: str, share_done: float) -> None:
    if watcher := _watcher.get():
        watcher.step = step
        watcher.share_done = min(share_done, 1.0)
        keep_alive()


def reported(items: Collection[T], step: str) -> Iterator[T]:
    """Each item in turn. Only a long or slow list is worth reporting on."""
    due = time.monotonic() + _SECONDS_A_REPORT
    for done, item in enumerate(items, 1):
        if done % _ITEMS_A_REPORT == 0 or time.monotonic() > due:
            report(step, done / len(items))
            due = time.monotonic() + _SECONDS_A_REPORT
        yield item


def keep_alive() -> None:
    """Repeat the last report, so that the caller can end the work in the middle of a long step."""
    if watcher := _watcher.get():
        watcher.callback(watcher.step, watcher.share_done)


@contextmanager
def part_of(step: str, number: int, n_parts: int) -> Iterator[None]:
    """Whatever this block reports is shown as part `number`, from 0, of one longer step."""
    outer = _watcher.get()
    if outer is None:
        yield
        return
    outer.step = step
    outer.share_done = number / n_parts
    with progress(lambda *_: outer.callback(outer.step, outer.share_done)):
        keep_alive()
        yield
