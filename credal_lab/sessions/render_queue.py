"""Pages are drawn in the order that they were asked for. Drawn together, all of them would finish last."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

_POLL_SECONDS = 0.3
_CROWD = 3
_CROWDED_SECONDS = 1.0


@dataclass(eq=False)
class _Turn:
    ends: float = 0.0
    wake: threading.Event = field(default_factory=threading.Event)


class RenderQueue:
    """A turn lasts `seconds` at most. Longer work then goes on beside the next, and holds nobody up."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._lock = threading.Lock()
        self._waiting: list[_Turn] = []
        self._current: _Turn | None = None
        self._crowded_until = 0.0

    @property
    def is_taken(self) -> bool:
        return bool(self._waiting) or self._seconds_left() > 0

    @property
    def is_crowded(self) -> bool:
        """Whether several pages have just been waiting at once."""
        return time.monotonic() < self._crowded_until

    @contextmanager
    def taking(self, while_waiting: Callable[[], object] = lambda: None) -> Iterator[None]:
        """while_waiting: is called now and then. It may raise, to leave the queue."""
        turn = _Turn()
        with self._lock:
            self._waiting.append(turn)
            if len(self._waiting) >= _CROWD:
                self._crowded_until = time.monotonic() + _CROWDED_SECONDS
        try:
            while (pause := self._try_to_begin(turn)) > 0:
                if not turn.wake.wait(min(pause, _POLL_SECONDS)):
                    while_waiting()
            yield
        finally:
            with self._lock:
                self._leave(turn)

    def _try_to_begin(self, turn: _Turn) -> float:
        """0 if it has begun, and otherwise how long it may sleep."""
        with self._lock:
            turn.wake.clear()
            pause = self._seconds_left() if self._waiting[0] is turn else _POLL_SECONDS
            if pause <= 0:
                self._leave(turn)
                turn.ends = time.monotonic() + self._seconds
                self._current = turn
            return pause

    def _seconds_left(self) -> float:
        current = self._current
        return current.ends - time.monotonic() if current else 0

    def _leave(self, turn: _Turn) -> None:
        if turn in self._waiting:
            self._waiting.remove(turn)
        if self._current is turn:
            self._current = None
        if self._waiting:
            self._waiting[0].wake.set()


PAGES = RenderQueue(seconds=0.3)
