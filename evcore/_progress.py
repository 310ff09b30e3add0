"""Lets a caller watch, and end, long work, however deeply an estimator is nested."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_callback: ContextVar[Callable[[str, float], None] | None] = ContextVar("progress", default=None)


@contextmanager
def progress(callback: Callable[[str, float], None]) -> Iterator[None]:
    """Call `callback(step, share_done)` during fits in this block. An exception from it ends the fit."""
    token = _callback.set(callback)
    try:
        yield
    finally:
        _callback.reset(token)


def report(step: str, share_done: float) -> None:
    if callback := _callback.get():
        callback(step, min(share_done, 1.0))
