"""Each rule of combination worked out on the board, after any discounts and before any conditioning."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from credal_lab.features.calculator.board import (
    EMPTY,
    Board,
    MassFunction,
    Step,
    Terms,
    UndefinedError,
    decimal,
    in_order,
    mass_function,
    product_of,
    sum_of,
)
from credal_lab.features.calculator.cautious import cautious
from evcore.belief.combination import combine
from evcore.belief.masses import Masses, on_classes, without_idle_sets

_OPERATIONS = {"∩": operator.and_, "∪": operator.or_}
_MOST_CONFLICTS = 30
_MOST_ANSWERS_FOR_EVERY_SET = 7


@dataclass(frozen=True)
class Source:
    """Masses as typed, with their discount: one rate, or one for each true answer."""

    typed: Masses
    rates: Sequence[float]

    @property
    def discounted(self) -> Masses:
        if len(self.rates) == 1:
            return without_idle_sets(self.typed.discount(self.rates[0]))
        return without_idle_sets(self.typed.discount_contextually(self.rates))


def working(typed: list[Source], rule: str, given: list[str]) -> list[Step | str]:
    """Tables and lines, in reading order. The last line gives the result, or says why there is none."""
    sources = [source.discounted for source in typed]
    classes = sources[0].classes
    if rule in ("pcr6", "cautious") and len(classes) > _MOST_ANSWERS_FOR_EVERY_SET:
        return [f"This rule is worked out for up to {_MOST_ANSWERS_FOR_EVERY_SET} answers. See “Result”."]
    board = Board(classes)
    for number, source in enumerate(typed, 1):
        _discount(board, number, source)
    try:
        worked = _RULES[rule](board, [mass_function(on_classes(source, classes)) for source in sources])
        if given:
            worked = _condition(board, worked, sum(1 << classes.index(answer) for answer in set(given)))
    except UndefinedError as reason:
        return [*board.written, str(reason)]
    # Sums taken in another order could round the last digit the other way.
    pooled = combine(sources, rule)
    result = mass_function(pooled.condition(given) if given else pooled)
    return [*board.written, f"Result: {board.listed('m', {key: result.get(key, 0.0) for key in worked})}."]


def _discount(board: Board, number: int, source: Source) -> None:
    masses = mass_function(source.typed)
    for k, rate in enumerate(source.rates):
        if not rate:
            continue
        if len(source.rates) == 1:
            added = board.frame
            how = ": that share of each mass moves to the whole frame"
        else:
            added = 1 << k
            how = f" if the truth is {board.name(added)}: that share of each mass also allows that answer"
        board.write(f"Source {number} is discounted by {decimal(rate)}{how}.")
        masses = _widen(board, masses, added, rate)
        board.write(f"Source {number} is now: {board.listed('m', masses)}.")


def _widen(board: Board, masses: MassFunction, added: int, rate: float) -> MassFunction:
    widened: MassFunction = defaultdict(float)
    for subset in in_order(masses):
        kept = masses[subset] * (1 - rate)
        moved = masses[subset] * rate
        widened[subset] += kept
        widened[subset | added] += moved
        if subset | added != subset:
            board.write(
                f"{board.name(subset)}: {product_of([masses[subset], 1 - rate])} = {decimal(kept)} stays, "
                f"and {decimal(moved)} moves to {board.name(subset | added)}."
            )
    return {subset: mass for subset, mass in widened.items() if mass}


def _sides(n_pooled: int) -> str:
    side = "Source 1" if n_pooled == 1 else f"Sources 1 to {n_pooled} pooled"
    return f"{side} down the side, source {n_pooled + 1} along the top"


def _multiply(board: Board, title: str, side: MassFunction, top: MassFunction, sign: str) -> MassFunction:
    """Write a table of products, and add up the cells of each set."""
    terms: Terms = defaultdict(list)
    cells = []
    for left in in_order(side):
        row = [(_OPERATIONS[sign](left, right), side[left] * top[right]) for right in in_order(top)]
        cells.append([(board.name(subset), product) for subset, product in row])
        for subset, product in row:
            terms[subset].append(product)
    board.write(Step(title, board.entries(side), board.entries(top), cells, sign))
    board.write("Add up the cells of each set.")
    return board.add_up(terms)


def _pool(board: Board, sources: list[MassFunction], sign: str) -> MassFunction:
    pooled = sources[0]
    for n_pooled, source in enumerate(sources[1:], 1):
        pooled = _multiply(board, _sides(n_pooled), pooled, source, sign)
    return pooled


def _intersect(board: Board, sources: list[MassFunction]) -> MassFunction:
    board.write("Each cell keeps what two sets have in common, and multiplies their masses.")
    return _pool(board, sources, "∩")


def _without_conflict(masses: MassFunction) -> MassFunction:
    return {subset: masses[subset] for subset in in_order(masses) if subset != EMPTY}


def _normalise(board: Board, masses: MassFunction, if_undefined: str) -> MassFunction:
    remaining = _without_conflict(masses)
    if not remaining:
        raise UndefinedError(f"That is total conflict: nothing remains to divide by, so {if_undefined}")
    if EMPTY not in masses:
        board.write("No mass is on ∅, so there is no conflict to remove.")
        return masses
    total = math.fsum(remaining.values())
    board.write(
        f"The conflict, {decimal(masses[EMPTY])} on ∅, is removed. "
        f"What remains: {sum_of(list(remaining.values()))}. Each set's mass is divided by that."
    )
    for name, mass in board.entries(remaining):
        board.write(f"{name}: {decimal(mass)} / {decimal(total)} = {decimal(mass / total)}")
    return {subset: mass / total for subset, mass in remaining.items()}


def _condition(board: Board, masses: MassFunction, given: int) -> MassFunction:
    name = board.name(given)
    board.write(f"Now learn that the truth is in {name}: each set keeps only what it shares with that one.")
    title = "The combination down the side, the certain set along the top"
    narrowed = _multiply(board, title, masses, {given: 1.0}, "∩")
    return _normalise(board, narrowed, f"conditioning on {name} is undefined. Condition on another set.")


def _dempster(board: Board, sources: list[MassFunction]) -> MassFunction:
    if_undefined = "Dempster's rule is undefined. Discount a source, or use another rule."
    return _normalise(board, _intersect(board, sources), if_undefined)


def _conjunctive(board: Board, sources: list[MassFunction]) -> MassFunction:
    pooled = _intersect(board, sources)
    board.write("The conjunctive rule leaves any conflict on ∅, and rescales nothing.")
    return pooled


def _disjunctive(board: Board, sources: list[MassFunction]) -> MassFunction:
    board.write("At least one source is right, so each cell unites two sets, and multiplies their masses.")
    return _pool(board, sources, "∪")


def _yager(board: Board, sources: list[MassFunction]) -> MassFunction:
    pooled = _intersect(board, sources)
    if EMPTY not in pooled:
        board.write("No mass is on ∅, so there is no conflict to move.")
        return pooled
    board.write("Yager's rule takes the conflict for ignorance, and moves it from ∅ to the whole frame.")
    terms = [pooled[subset] for subset in (board.frame, EMPTY) if subset in pooled]
    return _without_conflict(pooled) | board.add_up({board.frame: terms})


def _dubois_prade(board: Board, sources: list[MassFunction]) -> MassFunction:
    """The rule cannot be applied two sources at a time, so a row carries an intersection and a union."""
    board.write(
        "Each cell multiplies the masses of its sets. The product goes to what they have in common or, "
        "where that is nothing, to their union."
    )
    if len(sources) > 2:
        board.write("Only the last table can tell which, so until then a cell keeps both: ∩ first, then ∪.")

    def both(common: int, union: int) -> str:
        return f"∩ {board.name(common)}, ∪ {board.name(union)}"

    def outcome(common: int, union: int) -> str:
        return board.name(common) if common else f"∅ → {board.name(union)}"

    pooled = {(subset, subset): sources[0][subset] for subset in in_order(sources[0])}
    rows = board.entries(sources[0])
    terms: Terms = defaultdict(list)
    for n_pooled, source in enumerate(sources[1:], 1):
        is_last = n_pooled == len(sources) - 1
        name = outcome if is_last else both
        products = [
            [((common & subset, union | subset), mass * source[subset]) for subset in in_order(source)]
            for (common, union), mass in pooled.items()
        ]
        cells = [[(name(*pair), product) for pair, product in row] for row in products]
        board.write(Step(_sides(n_pooled), rows, board.entries(source), cells, "∩ or ∪"))
        pooled = defaultdict(float)
        for (common, union), product in (cell for row in products for cell in row):
            pooled[common, union] += product
            if is_last:
                terms[common or union].append(product)
        rows = [(both(*pair), mass) for pair, mass in pooled.items()]
        board.write("Add up the cells of each set." if is_last else "Cells that are alike add up to one row.")
    return board.add_up(terms)


def _pcr6(board: Board, sources: list[MassFunction]) -> MassFunction:
    pooled = _intersect(board, sources)
    if EMPTY not in pooled:
        board.write("No mass is on ∅, so there is no conflict to give back.")
        return pooled
    board.write(
        "PCR6 takes each choice of one set from every source that has nothing in common, "
        "and gives its product back to those sets, in proportion to their masses."
    )
    subsets, masses = _conflicts(sources)
    returned = masses * (masses.prod(axis=0) / masses.sum(axis=0))
    terms: Terms = defaultdict(list, {subset: [mass] for subset, mass in _without_conflict(pooled).items()})
    for choice in range(min(subsets.shape[1], _MOST_CONFLICTS)):
        names = [board.name(subset) for subset in subsets[:, choice].tolist()]
        factors = [decimal(mass) for mass in masses[:, choice]]
        shares = [f"{decimal(part)} to {name}" for part, name in zip(returned[:, choice], names, strict=True)]
        board.write(
            f"{' ∩ '.join(names)} = ∅. Its product, {' × '.join(factors)} = "
            f"{decimal(masses[:, choice].prod())}, is shared as {' : '.join(factors)}, "
            f"which gives {' and '.join(shares)}."
        )
        for subset, share in zip(subsets[:, choice].tolist(), returned[:, choice].tolist(), strict=True):
            terms[subset].append(share)
    if (n_others := subsets.shape[1] - _MOST_CONFLICTS) > 0:
        totals = np.bincount(subsets[:, _MOST_CONFLICTS:].ravel(), returned[:, _MOST_CONFLICTS:].ravel())
        others = {subset: total for subset, total in enumerate(totals.tolist()) if total}
        shares = [f"{decimal(total)} to {name}" for name, total in board.entries(others)]
        board.write(f"Shared in the same way, the rest ({n_others:,} more) gives {'; '.join(shares)}.")
        for subset, total in others.items():
            terms[subset].append(total)
    board.write("Add what each set gets back to what it had.")
    return board.add_up(terms)


def _conflicts(sources: list[MassFunction]) -> tuple[np.ndarray, np.ndarray]:
    """(sources, choices): the sets and masses of each conflicting choice, largest product first."""
    subsets = np.reshape(np.meshgrid(*(list(source) for source in sources)), (len(sources), -1))
    masses = np.reshape(np.meshgrid(*(list(source.values()) for source in sources)), subsets.shape)
    conflicting = np.flatnonzero(np.bitwise_and.reduce(subsets) == EMPTY)
    order = conflicting[np.argsort(-masses.prod(axis=0)[conflicting], kind="stable")]
    return subsets[:, order], masses[:, order]


def _average(board: Board, sources: list[MassFunction]) -> MassFunction:
    board.write("Each set gets the mean of the masses that the sources give it.")
    means = {}
    for subset in in_order(set().union(*sources)):
        masses = [source.get(subset, 0.0) for source in sources]
        means[subset] = math.fsum(masses) / len(masses)
        added = " + ".join(map(decimal, masses))
        board.write(f"{board.name(subset)}: ({added}) / {len(masses)} = {decimal(means[subset])}")
    return means


def _murphy(board: Board, sources: list[MassFunction]) -> MassFunction:
    mean = _average(board, sources)
    board.write(f"Murphy's rule lets that mean stand in for each of the {len(sources)} sources.")
    return _normalise(board, _intersect(board, [mean] * len(sources)), "Murphy's rule is undefined.")


_RULES: dict[str, Callable[[Board, list[MassFunction]], MassFunction]] = {
    "dempster": _dempster,
    "conjunctive": _conjunctive,
    "disjunctive": _disjunctive,
    "yager": _yager,
    "dubois_prade": _dubois_prade,
    "pcr6": _pcr6,
    "cautious": cautious,
    "average": _average,
    "murphy": _murphy,
}
