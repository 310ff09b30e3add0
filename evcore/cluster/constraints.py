"""Pairs of rows that an expert puts together or apart, as evidence about those rows."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from evcore._utils.checks import check_number
from evcore._utils.progress import keep_alive
from evcore._utils.types import Array
from evcore.belief.masses import Masses
from evcore.cluster.findings import ContradictoryPairs, Finding
from evcore.errors import InputError

Links = Iterable[Iterable[int]] | None
DEFAULT_STRENGTH = 0.99
# However sure a fit is of a row, it may have used the wrong features: its weight of evidence levels off here.
_SUREST = 4.0
_ROUNDS = 40


@dataclass(frozen=True)
class Pairs:
    """rows: (m, 2) positions. together: (m,) booleans. strength: the mass that each gives to what it says."""

    rows: Array
    together: Array
    strength: float = DEFAULT_STRENGTH

    @classmethod
    def checked(cls, must_link: Links, cannot_link: Links, n_rows: int, strength: float) -> "Pairs":
        must = _positions("must_link", must_link, n_rows)
        cannot = _positions("cannot_link", cannot_link, n_rows)
        strength = check_number("pair_strength", strength, 0, 1)
        together = np.arange(len(must) + len(cannot)) < len(must)
        return cls(np.vstack([must, cannot]), together, strength)

    def __bool__(self) -> bool:
        return len(self.rows) > 0 and self.strength > 0

    @property
    def weight(self) -> float:
        return float(-np.log(max(1 - self.strength, 1e-9)))

    def broken_by(self, labels: Array) -> Array:
        return (labels[self.rows[:, 0]] == labels[self.rows[:, 1]]) != self.together

    def contradictory(self) -> Array:
        """Which pairs part two rows that others join, directly or through further rows."""
        named, among = self.among_themselves()
        ends = among.rows
        chains = _linked(ends[self.together], len(named))
        return ~self.together & (chains[ends[:, 0]] == chains[ends[:, 1]])

    def findings(self) -> list[Finding]:
        clashing = self.rows[self.contradictory()].tolist() if len(self.rows) else []
        return [ContradictoryPairs(tuple(map(tuple, clashing)))] if clashing else []

    def settled_costs(self, costs: Array, n_rounds: int = _ROUNDS) -> Array:
        """(n, c) costs of each row in each cluster, once its partners have adapted as best they can.

        This is min-sum message passing, which is exact when the pairs form no loop.
        """
        distinct = self.rows[:, 0] != self.rows[:, 1]
        senders = self.rows[distinct].T.ravel()
        receivers = self.rows[distinct, ::-1].T.ravel()
        together = np.tile(self.together[distinct], 2)[:, None]
        own = _levelled(costs)
        n_clusters = own.shape[1]
        cells = (receivers[:, None] * n_clusters + np.arange(n_clusters)).ravel()
        messages = np.zeros((len(senders), n_clusters))
        settled = own
        for step in range(n_rounds if n_clusters > 1 else 0):
            keep_alive()
            views = settled[senders] - np.roll(messages, len(senders) // 2, axis=0)
            views -= views.min(axis=1, keepdims=True)
            runner_up = np.partition(views, 1, axis=1)[:, 1:2]
            fresh = np.minimum(np.where(together, views, runner_up * (views == 0)), self.weight)
            if np.abs(fresh - messages).max(initial=0) < 1e-6:
                break
            # Damping keeps the messages round a loop from swinging for ever.
            messages = fresh if step == 0 else 0.7 * fresh + 0.3 * messages
            settled = own + np.bincount(cells, messages.ravel(), own.size).reshape(own.shape)
        return settled - settled.min(axis=1, keepdims=True)

    def _best_costs(self, costs: Array) -> Array:
        """Round a loop of pairs that cannot all hold, messages may end worse than none. Those are dropped."""
        components = _linked(self.rows, len(costs))
        own = _levelled(costs)

        def totals(labels: Array) -> Array:
            broken = np.bincount(components[self.rows[:, 0]], self.broken_by(labels), components.max() + 1)
            return np.bincount(components, own[np.arange(len(own)), labels]) + self.weight * broken

        settled = self.settled_costs(costs)
        is_better = totals(settled.argmin(axis=1)) <= totals(own.argmin(axis=1))
        return np.where(is_better[components, None], settled, own)

    def among_themselves(self) -> tuple[Array, "Pairs"]:
        """The rows that are named, and the same pairs as positions among those."""
        named, ends = np.unique(self.rows.ravel(), return_inverse=True)
        return named, Pairs(ends.reshape(-1, 2), self.together, self.strength)

    def applied_to(self, masses: Masses) -> Masses:
        """Each named row gives its mass to its two most plausible clusters, given all the pairs."""
        if not self or len(masses.classes) < 2:
            return masses
        named, pairs = self.among_themselves()
        own = masses[named]
        plausibility = np.exp(-pairs._best_costs(-np.log(own.contour() + 1e-300)))
        best = np.argsort(-plausibility, axis=1, kind="stable")[:, :2]
        rival = np.take_along_axis(plausibility, best[:, 1:], axis=1)[:, 0]
        column_of = {tuple(np.flatnonzero(members)): j for j, members in enumerate(masses.focal)}
        values = masses.values.copy()
        values[named] = 0
        for row, (first, second), doubt, empty in zip(named, best, rival, pairs._outlying(own), strict=True):
            both = column_of.get((min(first, second), max(first, second)))
            hesitant = doubt / (1 + doubt) if both is None else doubt
            values[row, column_of[()]] = empty
            values[row, column_of[first,]] = (1 - empty) * (1 - hesitant)
            values[row, column_of[second,] if both is None else both] = (1 - empty) * hesitant
        return Masses._of(values, masses.focal, masses.classes)

    def _outlying(self, masses: Masses) -> Array:
        """A row stays an outlier only as far as the rows that it is put with are outliers too."""
        empty = np.minimum(masses.mass(()), 1 - 1e-6)
        partners = np.ones(len(empty))
        for row, partner in (self.rows[self.together].T, self.rows[self.together, ::-1].T):
            np.minimum.at(partners, row, empty[partner])
        return empty * (1 - self.strength * (1 - partners))


def _levelled(costs: Array) -> Array:
    excess = costs - costs.min(axis=1, keepdims=True)
    # The trace keeps rows in order where their costs have levelled off.
    return _SUREST * np.tanh(excess / _SUREST) + 1e-3 * np.log1p(excess)


def _linked(pairs: Array, n_rows: int) -> Array:
    """A number for each row, shared by those that the pairs connect."""
    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), (n_rows, n_rows))
    return connected_components(graph, directed=False)[1]


def _positions(name: str, given: Links, n_rows: int) -> Array:
    wrong_form = InputError(f"{name} must be pairs of row positions, such as [(0, 5), (2, 7)].", name)
    try:
        listed = list(given) if isinstance(given, set | zip) else given
        pairs = np.array([] if listed is None else listed)
    except ValueError:
        raise wrong_form from None
    if not pairs.size:
        return np.empty((0, 2), dtype=np.intp)
    if pairs.shape[1:] != (2,) or pairs.dtype.kind not in "iuf" or (pairs != pairs.round()).any():
        raise wrong_form
    if (outside := (pairs < 0) | (pairs >= n_rows)).any():
        raise InputError(
            f"{name} names the position {pairs[outside][0]:.0f}, which is out of range. "
            f"Use positions from 0 to {n_rows - 1}.",
            name,
        )
    return pairs.astype(np.intp)
