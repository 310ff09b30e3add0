"""Lets a caller watch, and end, long work, however deeply an estimator is nested."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class _Watcher:
    callback: Callable[[str, float], None]
    step: str = "Working"
    share_done: float = 0.0


_watcher: ContextVar[_Watcher | None] = ContextVar("progress", default=None)


@contextmanager
def progress(callback: Callable[[str, float], None]) -> Iterator[None]:
    """Call `callback(step, share_done)` during fits in this block. An exception from it ends the fit."""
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
