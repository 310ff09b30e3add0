"""Pages are drawn in the order that they were asked for. Drawn together, all of them would finish last."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass
class _Turn:
    ends: float = 0.0
    has_begun: threading.Event = field(default_factory=threading.Event)
    is_done: threading.Event = field(default_factory=threading.Event)


class RenderQueue:
    """A turn lasts `seconds` at most. Longer work then goes on beside the next, and holds nobody up."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._lock = threading.Lock()
        self._last = _Turn()
        self._last.has_begun.set()

    @property
    def is_taken(self) -> bool:
        last = self._last
        if not last.has_begun.is_set():
            return True
        return not last.is_done.is_set() and time.monotonic() < last.ends

    @contextmanager
    def taking(self) -> Iterator[None]:
        turn = _Turn()
        with self._lock:
            ahead = self._last
            self._last = turn
        ahead.has_begun.wait()
        ahead.is_done.wait(ahead.ends - time.monotonic())
        turn.ends = time.monotonic() + self._seconds
        turn.has_begun.set()
        try:
            yield
        finally:
            turn.is_done.set()


PAGES = RenderQueue(seconds=0.3)
