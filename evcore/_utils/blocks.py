"""Cutting work on many rows into blocks that need little memory and end soon enough to report progress."""

from collections.abc import Iterator
from time import monotonic

from evcore._utils.limits import memory_budget
from evcore._utils.progress import keep_alive, report

_MAX_NUMBERS = 4_000_000
# A compiled loop gets through about this many multiplications in a tenth of a second.
_MAX_OPERATIONS = 50_000_000
_SECONDS = 0.1
_GROWTH = 8


def block_size(numbers_per_row: float) -> int:
    """How many rows to take at once. The rest of the memory budget is left for the input and the result."""
    quarter_of_budget = memory_budget() // 8 // 4
    return max(1, int(min(_MAX_NUMBERS, quarter_of_budget) // max(numbers_per_row, 1)))


def kernel_block_size(operations_per_row: float) -> int:
    """How many rows to give at once to a compiled loop, which needs time but no memory."""
    return max(1, int(_MAX_OPERATIONS // max(operations_per_row, 1)))


def blocks(n_rows: int, size: int, step: str | None = None) -> Iterator[slice]:
    """Slices of `size` rows. Progress is reported as `step`, or else as part of the step under way."""
    for start in range(0, n_rows, size):
        if step is None:
            keep_alive()
        else:
            report(step, start / n_rows)
        yield slice(start, min(start + size, n_rows))


def timed_blocks(n_rows: int, max_size: int, step: str) -> Iterator[slice]:
    """Slices sized by the clock, for work whose speed cannot be foreseen.

    The sizes differ from run to run, so no digit of the result may depend on them.
    """
    start = 0
    size = _GROWTH
    while start < n_rows:
        report(step, start / n_rows)
        stop = min(start + min(size, max_size), n_rows)
        began = monotonic()
        yield slice(start, stop)
        elapsed = max(monotonic() - began, _SECONDS / _GROWTH)
        size = max(1, int((stop - start) * _SECONDS / elapsed))
        start = stop
