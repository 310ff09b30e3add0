"""Pages are drawn in the order that they were asked for. Drawn together, all of them would finish last."""

import threading
import time
from bisect import insort
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from operator import attrgetter

_POLL_SECONDS = 0.3


@dataclass(eq=False)
class Turn:
    """while_waiting: is called now and then. It may raise, to leave the queue."""

    while_waiting: Callable[[], object]
    due: float = 0.0
    ends: float = 0.0
    wake: threading.Event = field(default_factory=threading.Event)


class RenderQueue:
    """A turn lasts `seconds` at most. Longer work then goes on beside the next, and holds nobody up."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._lock = threading.Lock()
        self._waiting: list[Turn] = []
        self._current: Turn | None = None

    @property
    def is_taken(self) -> bool:
        return bool(self._waiting) or self._seconds_left() > 0

    @contextmanager
    def taking(self, while_waiting: Callable[[], object] = lambda: None) -> Iterator[Turn]:
        turn = Turn(while_waiting)
        try:
            self.let_pass(turn, 0)
            yield turn
        finally:
            with self._lock:
                self._leave(turn)

    def let_pass(self, turn: Turn, seconds: float) -> None:
        """Go on after the pages that wait, and after those that come within so many seconds."""
        turn.due = time.monotonic() + seconds
        with self._lock:
            insort(self._waiting, turn, key=attrgetter("due"))
            self._end(turn)
        while (pause := self._try_to_begin(turn)) > 0:
            if not turn.wake.wait(min(pause, _POLL_SECONDS)):
                turn.while_waiting()

    def _try_to_begin(self, turn: Turn) -> float:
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

    def _leave(self, turn: Turn) -> None:
        if turn in self._waiting:
            self._waiting.remove(turn)
        self._end(turn)

    def _end(self, turn: Turn) -> None:
        if self._current is turn:
            self._current = None
        if self._waiting:
            self._waiting[0].wake.set()


PAGES = RenderQueue(seconds=0.3)
