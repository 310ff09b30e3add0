"""The cautious rule worked out: from masses to weights, and back."""

import math

import numpy as np

from credal_lab.features.calculator.board import (
    Board,
    MassFunction,
    UndefinedError,
    decimal,
    in_order,
    product_of,
)

_ROUNDING = 1e-12


def cautious(board: Board, sources: list[MassFunction]) -> MassFunction:
    board.write(
        "The cautious rule splits each source into simple pieces of evidence, one for each set A. "
        "A piece has a weight w(A): 1 says nothing, and the smaller it is, the more it supports A."
    )
    for number, source in enumerate(sources, 1):
        if board.frame not in source:
            raise UndefinedError(
                f"Source {number} has no mass on the whole frame, so it has no weights, "
                "and the cautious rule is undefined. Discount that source a little."
            )
    board.write(
        "The commonality q(B) adds up the masses of the sets that contain B. For w(A), take the sets that "
        "contain A: multiply q of those with an odd number of further answers, and divide by q of the others."
    )
    logs = [_log_weights(board, number, source) for number, source in enumerate(sources, 1)]
    board.write("Keep the smallest weight of each set, so that shared evidence counts once.")
    smallest = {}
    for subset in in_order(set().union(*logs)):
        each = [source.get(subset, 0.0) for source in logs]
        board.write(f"w({board.name(subset)}) = min({', '.join(map(_weight, each))}) = {_weight(min(each))}")
        if min(each):
            smallest[subset] = min(each)
    return _from_commonalities(board, _pooled_commonalities(board, smallest))


def _weight(logarithm: float) -> str:
    with np.errstate(over="ignore"):
        return decimal(np.exp(logarithm))


def _supersets(board: Board, subset: int) -> tuple[list[int], list[int]]:
    """The sets that contain this one: those with an even number of further answers, and the others."""
    above = in_order(other for other in range(board.frame + 1) if other & subset == subset)
    even = [other for other in above if (other ^ subset).bit_count() % 2 == 0]
    return even, [other for other in above if other not in even]


def _log_weights(board: Board, number: int, source: MassFunction) -> dict[int, float]:
    """ln w(A), wherever w(A) is not 1."""
    q = {
        subset: math.fsum(mass for other, mass in source.items() if other & subset == subset)
        for subset in range(board.frame + 1)
    }
    board.write(f"Source {number}: {board.listed('q', q)}.")
    logs = {}
    for subset in in_order(range(board.frame)):
        even, odd = _supersets(board, subset)
        above = [q[other] for other in odd]
        below = [q[other] for other in even]
        logarithm = math.fsum(map(math.log, above)) - math.fsum(map(math.log, below))
        if abs(logarithm) > _ROUNDING:
            logs[subset] = logarithm
            ratio = f"({product_of(above)}) / ({product_of(below)})"
            if len(above) == 1:
                ratio = f"{product_of(above)} / {product_of(below)}"
            board.write(f"w({board.name(subset)}) = {ratio} = {_weight(logarithm)}")
    if len(logs) < board.frame:
        board.write(f"Every {'other ' if logs else ''}weight of source {number} is 1.")
    return logs


def _pooled_commonalities(board: Board, log_weights: dict[int, float]) -> dict[int, float]:
    board.write("Pool the pieces: q(B) is the product of the weights of the sets that do not contain B.")
    q = {}
    for subset in in_order(range(board.frame + 1)):
        logs = [value for other, value in log_weights.items() if other & subset != subset]
        q[subset] = math.exp(math.fsum(logs))
        factors = f"{' × '.join(map(_weight, logs))} = " if len(logs) > 1 else ""
        board.write(f"q({board.name(subset)}) = {factors}{decimal(q[subset])}")
    return q


def _from_commonalities(board: Board, q: dict[int, float]) -> MassFunction:
    board.write(
        "Return to masses: over the sets that contain A, add q of those with an even number of further "
        "answers, and subtract q of the others. Sets that come to 0 are not shown."
    )
    masses = {}
    for subset in q:
        even, odd = _supersets(board, subset)
        mass = math.fsum([q[other] for other in even] + [-q[other] for other in odd])
        if mass > _ROUNDING * q[subset]:
            masses[subset] = mass
            added = " + ".join(decimal(q[other]) for other in even)
            subtracted = "".join(f" − {decimal(q[other])}" for other in odd)
            total = f" = {decimal(mass)}" if odd else ""
            board.write(f"{board.name(subset)}: {added}{subtracted}{total}")
    return masses
