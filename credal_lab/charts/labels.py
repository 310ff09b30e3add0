"""Keeping the words in a panel off one another."""

from typing import Any

import numpy as np

from evcore._utils.types import Array

# As shares of a small panel, since only the browser knows its size.
LETTER = 7 / 380
LINE = 22 / 300


class Room:
    """The places that labels have taken, in a panel whose axes have these ends."""

    def __init__(self, extent: Array) -> None:
        width, height = np.ptp(extent, axis=1)
        self._letter = LETTER * width
        self._line = LINE * height
        self._taken: list[tuple[float, float, int]] = []

    def is_free(self, x: Any, y: Any, letters: int) -> Array:
        """Whether a label could be centred on each spot."""
        free = np.ones(np.broadcast(x, y).shape, dtype=bool)
        for across, up, others in self._taken:
            free &= (abs(x - across) > self._letter * (1 + (letters + others) / 2)) | (
                abs(y - up) > self._line
            )
        return free

    def take(self, x: float, y: float, letters: int) -> None:
        self._taken.append((x, y, letters))
