"""Each rule of combination worked out as on a blackboard: tables of products, and lines of arithmetic."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from evcore.belief import focal as sets
from evcore.belief.combination import combine
from evcore.belief.masses import Masses, on_classes, without_idle_sets

# A set is a number whose bits mark its answers, so 0 is ∅, & intersects and | unites.
MassFunction = dict[int, float]
Terms = dict[int, list[float]]

_EMPTY = 0
_OPERATIONS = {"∩": operator.and_, "∪": operator.or_}
_MOST_TERMS = 16
_MOST_CONFLICTS = 30
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Step:
    """A table of products. Each entry is a set's name and its mass; "∅" marks conflict."""

    title: str
    rows: list[tuple[str, float]]
    columns: list[tuple[str, float]]
    cells: list[list[tuple[str, float]]]
    operation: str  # The sign in the corner.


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


def decimal(number: float) -> str:
    """Six significant digits, written out: 0.000001, not 1e-06."""
    return np.format_float_positional(number, precision=6, fractional=False, trim="-")


def working(typed: list[Source], rule: str, given: list[str]) -> list[Step | str]:
    """Tables and lines, in reading order. The last line gives the result, or says why there is none."""
    sources = [source.discounted for source in typed]
    classes = sources[0].classes
    board = _Board([sets.subset_name(members, classes) for members in sets.power_set(len(classes))])
    for number, source in enumerate(typed, 1):
        _discount(board, number, source)
    try:
        worked = _RULES[rule](board, [_mass_function(on_classes(source, classes)) for source in sources])
        if given:
            worked = _condition(board, worked, sum(1 << classes.index(answer) for answer in set(given)))
    except _Undefined as reason:
        return [*board.written, str(reason)]
    # Sums taken in another order could round the last digit the other way.
    pooled = combine(sources, rule)
    result = _mass_function(pooled.condition(given) if given else pooled)
    return [*board.written, f"Result: {board.listed('m', {key: result.get(key, 0.0) for key in worked})}."]


class _Undefined(Exception):
    """The rule has no answer for these sources."""


@dataclass
class _Board:
    names: list[str]  # Of every set.
    written: list[Step | str] = field(default_factory=list)

    @property
    def frame(self) -> int:
        return len(self.names) - 1

    def write(self, item: Step | str) -> None:
        self.written.append(item)

    def entries(self, masses: MassFunction) -> list[tuple[str, float]]:
        return [(self.names[subset], masses[subset]) for subset in _in_order(masses)]

    def listed(self, symbol: str, values: dict[int, float]) -> str:
        return "; ".join(f"{symbol}({name}) = {decimal(value)}" for name, value in self.entries(values))

    def add_up(self, terms: Terms) -> MassFunction:
        """Write each set's sum on a line of its own."""
        for subset in _in_order(terms):
            self.write(f"{self.names[subset]}: {_sum(terms[subset])}")
        return {subset: total for subset in terms if (total := math.fsum(terms[subset]))}


def _mass_function(masses: Masses) -> MassFunction:
    pairs = zip(sets.binary_positions(masses.focal).tolist(), masses.values[0].tolist(), strict=True)
    return {subset: mass for subset, mass in pairs if mass}


def _in_order(subsets: Iterable[int]) -> list[int]:
    return sorted(subsets, key=lambda subset: (subset.bit_count(), subset))


def _sum(terms: Sequence[float]) -> str:
    total = decimal(math.fsum(terms))
    if len(terms) > _MOST_TERMS:
        return f"the sum of {len(terms):,} terms = {total}"
    return f"{' + '.join(map(decimal, terms))} = {total}" if len(terms) > 1 else total


def _discount(board: _Board, number: int, source: Source) -> None:
    masses = _mass_function(source.typed)
    for k, rate in enumerate(source.rates):
        if not rate:
            continue
        if len(source.rates) == 1:
            added = board.frame
            how = ": that share of each mass moves to the whole frame"
        else:
            added = 1 << k
            how = f" if the truth is {board.names[added]}: that share of each mass also allows that answer"
        board.write(f"Source {number} is discounted by {decimal(rate)}{how}.")
        masses = _widen(board, masses, added, rate)
        board.write(f"Source {number} is now: {board.listed('m', masses)}.")


def _widen(board: _Board, masses: MassFunction, added: int, rate: float) -> MassFunction:
    widened: MassFunction = defaultdict(float)
    for subset in _in_order(masses):
        kept = masses[subset] * (1 - rate)
        moved = masses[subset] * rate
        widened[subset] += kept
        widened[subset | added] += moved
        if subset | added != subset:
            board.write(
                f"{board.names[subset]}: {_product([masses[subset], 1 - rate])} = {decimal(kept)} stays, "
                f"and {decimal(moved)} moves to {board.names[subset | added]}."
            )
    return {subset: mass for subset, mass in widened.items() if mass}


def _sides(n_pooled: int) -> str:
    side = "Source 1" if n_pooled == 1 else f"Sources 1 to {n_pooled} pooled"
    return f"{side} down the side, source {n_pooled + 1} along the top"


def _multiply(board: _Board, title: str, side: MassFunction, top: MassFunction, sign: str) -> MassFunction:
    """Write a table of products, and add up the cells of each set."""
    terms: Terms = defaultdict(list)
    cells = []
    for left in _in_order(side):
        row = [(_OPERATIONS[sign](left, right), side[left] * top[right]) for right in _in_order(top)]
        cells.append([(board.names[subset], product) for subset, product in row])
        for subset, product in row:
            terms[subset].append(product)
    board.write(Step(title, board.entries(side), board.entries(top), cells, sign))
    board.write("Add up the cells of each set.")
    return board.add_up(terms)


def _pool(board: _Board, sources: list[MassFunction], sign: str) -> MassFunction:
    pooled = sources[0]
    for n_pooled, source in enumerate(sources[1:], 1):
        pooled = _multiply(board, _sides(n_pooled), pooled, source, sign)
    return pooled


def _intersect(board: _Board, sources: list[MassFunction]) -> MassFunction:
    board.write("Each cell keeps what two sets have in common, and multiplies their masses.")
    return _pool(board, sources, "∩")


def _without_conflict(masses: MassFunction) -> MassFunction:
    return {subset: masses[subset] for subset in _in_order(masses) if subset != _EMPTY}


def _normalise(board: _Board, masses: MassFunction, if_undefined: str) -> MassFunction:
    remaining = _without_conflict(masses)
    if not remaining:
        raise _Undefined(f"That is total conflict: nothing remains to divide by, so {if_undefined}")
    if _EMPTY not in masses:
        board.write("No mass is on ∅, so there is no conflict to remove.")
        return masses
    total = math.fsum(remaining.values())
    board.write(
        f"The conflict, {decimal(masses[_EMPTY])} on ∅, is removed. "
        f"What remains: {_sum(list(remaining.values()))}. Each set's mass is divided by that."
    )
    for name, mass in board.entries(remaining):
        board.write(f"{name}: {decimal(mass)} / {decimal(total)} = {decimal(mass / total)}")
    return {subset: mass / total for subset, mass in remaining.items()}


def _condition(board: _Board, masses: MassFunction, given: int) -> MassFunction:
    name = board.names[given]
    board.write(f"Now learn that the truth is in {name}: each set keeps only what it shares with that one.")
    title = "The combination down the side, the certain set along the top"
    narrowed = _multiply(board, title, masses, {given: 1.0}, "∩")
    return _normalise(board, narrowed, f"conditioning on {name} is undefined. Condition on another set.")


def _dempster(board: _Board, sources: list[MassFunction]) -> MassFunction:
    if_undefined = "Dempster's rule is undefined. Discount a source, or use another rule."
    return _normalise(board, _intersect(board, sources), if_undefined)


def _conjunctive(board: _Board, sources: list[MassFunction]) -> MassFunction:
    pooled = _intersect(board, sources)
    board.write("The conjunctive rule leaves any conflict on ∅, and rescales nothing.")
    return pooled


def _disjunctive(board: _Board, sources: list[MassFunction]) -> MassFunction:
    board.write("At least one source is right, so each cell unites two sets, and multiplies their masses.")
    return _pool(board, sources, "∪")


def _yager(board: _Board, sources: list[MassFunction]) -> MassFunction:
    pooled = _intersect(board, sources)
    if _EMPTY not in pooled:
        board.write("No mass is on ∅, so there is no conflict to move.")
        return pooled
    board.write("Yager's rule takes the conflict for ignorance, and moves it from ∅ to the whole frame.")
    terms = [pooled[subset] for subset in (board.frame, _EMPTY) if subset in pooled]
    return _without_conflict(pooled) | board.add_up({board.frame: terms})


def _dubois_prade(board: _Board, sources: list[MassFunction]) -> MassFunction:
    """The rule cannot be applied two sources at a time, so a row carries an intersection and a union."""
    board.write(
        "Each cell multiplies the masses of its sets. The product goes to what they have in common or, "
        "where that is nothing, to their union."
    )
    if len(sources) > 2:
        board.write("Only the last table can tell which, so until then a cell keeps both: ∩ first, then ∪.")

    def both(common: int, union: int) -> str:
        return f"∩ {board.names[common]}, ∪ {board.names[union]}"

    def outcome(common: int, union: int) -> str:
        return board.names[common] if common else f"∅ → {board.names[union]}"

    pooled = {(subset, subset): sources[0][subset] for subset in _in_order(sources[0])}
    rows = board.entries(sources[0])
    terms: Terms = defaultdict(list)
    for n_pooled, source in enumerate(sources[1:], 1):
        is_last = n_pooled == len(sources) - 1
        name = outcome if is_last else both
        products = [
            [((common & subset, union | subset), mass * source[subset]) for subset in _in_order(source)]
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


def _pcr6(board: _Board, sources: list[MassFunction]) -> MassFunction:
    pooled = _intersect(board, sources)
    if _EMPTY not in pooled:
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
        names = [board.names[subset] for subset in subsets[:, choice]]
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
    conflicting = np.flatnonzero(np.bitwise_and.reduce(subsets) == _EMPTY)
    order = conflicting[np.argsort(-masses.prod(axis=0)[conflicting], kind="stable")]
    return subsets[:, order], masses[:, order]


def _cautious(board: _Board, sources: list[MassFunction]) -> MassFunction:
    board.write(
        "The cautious rule splits each source into simple pieces of evidence, one for each set A. "
        "A piece has a weight w(A): 1 says nothing, and the smaller it is, the more it supports A."
    )
    for number, source in enumerate(sources, 1):
        if board.frame not in source:
            raise _Undefined(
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
    for subset in _in_order(set().union(*logs)):
        each = [source.get(subset, 0.0) for source in logs]
        board.write(f"w({board.names[subset]}) = min({', '.join(map(_weight, each))}) = {_weight(min(each))}")
        if min(each):
            smallest[subset] = min(each)
    return _from_commonalities(board, _pooled_commonalities(board, smallest))


def _weight(logarithm: float) -> str:
    with np.errstate(over="ignore"):
        return decimal(np.exp(logarithm))


def _supersets(board: _Board, subset: int) -> tuple[list[int], list[int]]:
    """The sets that contain this one: those with an even number of further answers, and the others."""
    above = _in_order(other for other in range(board.frame + 1) if other & subset == subset)
    even = [other for other in above if (other ^ subset).bit_count() % 2 == 0]
    return even, [other for other in above if other not in even]


def _product(factors: Iterable[float]) -> str:
    return " × ".join(map(decimal, factors))


def _log_weights(board: _Board, number: int, source: MassFunction) -> dict[int, float]:
    """ln w(A), wherever w(A) is not 1."""
    q = {
        subset: math.fsum(mass for other, mass in source.items() if other & subset == subset)
        for subset in range(board.frame + 1)
    }
    board.write(f"Source {number}: {board.listed('q', q)}.")
    logs = {}
    for subset in _in_order(range(board.frame)):
        even, odd = _supersets(board, subset)
        above = [q[other] for other in odd]
        below = [q[other] for other in even]
        logarithm = math.fsum(map(math.log, above)) - math.fsum(map(math.log, below))
        if abs(logarithm) > _ROUNDING:
            logs[subset] = logarithm
            ratio = f"({_product(above)}) / ({_product(below)})"
            if len(above) == 1:
                ratio = f"{_product(above)} / {_product(below)}"
            board.write(f"w({board.names[subset]}) = {ratio} = {_weight(logarithm)}")
    if len(logs) < board.frame:
        board.write(f"Every {'other ' if logs else ''}weight of source {number} is 1.")
    return logs


def _pooled_commonalities(board: _Board, log_weights: dict[int, float]) -> dict[int, float]:
    board.write("Pool the pieces: q(B) is the product of the weights of the sets that do not contain B.")
    q = {}
    for subset in _in_order(range(board.frame + 1)):
        logs = [value for other, value in log_weights.items() if other & subset != subset]
        q[subset] = math.exp(math.fsum(logs))
        factors = f"{' × '.join(map(_weight, logs))} = " if len(logs) > 1 else ""
        board.write(f"q({board.names[subset]}) = {factors}{decimal(q[subset])}")
    return q


def _from_commonalities(board: _Board, q: dict[int, float]) -> MassFunction:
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
            board.write(f"{board.names[subset]}: {added}{subtracted}{total}")
    return masses


def _average(board: _Board, sources: list[MassFunction]) -> MassFunction:
    board.write("Each set gets the mean of the masses that the sources give it.")
    means = {}
    for subset in _in_order(set().union(*sources)):
        masses = [source.get(subset, 0.0) for source in sources]
        means[subset] = math.fsum(masses) / len(masses)
        added = " + ".join(map(decimal, masses))
        board.write(f"{board.names[subset]}: ({added}) / {len(masses)} = {decimal(means[subset])}")
    return means


_RULES: dict[str, Callable[[_Board, list[MassFunction]], MassFunction]] = {
    "dempster": _dempster,
    "conjunctive": _conjunctive,
    "disjunctive": _disjunctive,
    "yager": _yager,
    "dubois_prade": _dubois_prade,
    "pcr6": _pcr6,
    "cautious": _cautious,
    "average": _average,
}
