"""The one type that serves as soft label, prediction and credal partition."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from evcore._utils.checks import check_choice
from evcore._utils.limits import require_memory
from evcore._utils.types import Array
from evcore.belief import focal as sets
from evcore.belief._checks import (
    ROUNDING,
    SUM_TOLERANCE,
    Subset,
    as_numbers,
    checked_classes,
    checked_focal,
    checked_parts,
    checked_rates,
    checked_values,
    members_among,
    plain_names,
)
from evcore.belief._summary import summary
from evcore.belief.set_names import EXPORTED, named_sets
from evcore.errors import InputError, TotalConflictError

if TYPE_CHECKING:
    import pandas as pd

# Masses rounded to two decimals may miss their total by this much.
ROUNDED_TOTAL = 0.025
_ROWS_SHOWN = 10
_SETS_SHOWN = 16


class Masses:
    """n mass functions on one frame Ω: a soft label, a prediction or a credal partition. Immutable.

    A mass function shares one unit of belief among subsets of the classes: m(A) is what the evidence
    commits to "the truth is in A", and to nothing narrower. Methods take a subset as one class or as a
    collection of classes, with `()` for ∅. `m[rows]` picks rows by position.

    Parameters
    ----------
    values : array of shape (n, f)
        The masses. Each row adds up to 1.
    focal : boolean array of shape (f, c)
        Row j marks the classes of the subset that column j of `values` weighs.
    classes : sequence
        The c class names.

    Attributes
    ----------
    values, focal, classes
        As given, and read-only.
    index : pandas.Index or None
        The rows' names, if the masses came from a data frame or were predicted for one.
    shape : tuple
        (n,).

    References
    ----------
    G. Shafer, A Mathematical Theory of Evidence, Princeton University Press, 1976.

    Examples
    --------
    >>> from evcore import Masses
    >>> m = Masses.from_dict({"flu": 0.6, ("flu", "cold"): 0.4}, ["flu", "cold"])
    >>> m.belief("flu"), m.plausibility("cold")
    (array([0.6]), array([0.4]))
    >>> m.discount(0.5)
    <Masses {flu}: 0.3, {flu, cold}: 0.7>
    """

    _index: pd.Index | None = None

    def __init__(self, values: ArrayLike, focal: ArrayLike, classes: Iterable[Hashable]) -> None:
        self._classes = checked_classes(classes)
        self._focal = checked_focal(focal, len(self._classes))
        self._values = checked_values(values, len(self._focal))
        self._index = _index_of(values)
        self._values.flags.writeable = False
        self._focal.flags.writeable = False

    @classmethod
    def _of(cls, values: Array, focal: Array, classes: Iterable[Hashable]) -> Masses:
        """Wrap arrays that evcore has just computed, without copying or checking them."""
        masses = cls.__new__(cls)
        masses._values = values
        masses._focal = focal.view()
        masses._classes = plain_names(classes)
        masses._values.flags.writeable = False
        masses._focal.flags.writeable = False
        return masses

    @classmethod
    def _merged(cls, values: Array, focal: Array, classes: Iterable[Hashable]) -> Masses:
        """Like `_of`, adding up the columns whose subsets are equal."""
        unique, position = sets.distinct(focal)
        merged = np.zeros((len(unique), len(values)))
        np.add.at(merged, position, values.T)
        return cls._of(np.minimum(merged.T, 1.0), unique, classes)

    @classmethod
    def from_dict(cls, masses: Mapping[Any, float], classes: Iterable[Hashable]) -> Masses:
        """One mass function, as in `{"flu": 0.6, ("flu", "cold"): 0.4}`."""
        names = checked_classes(classes)
        focal = np.array([members_among(subset, names) for subset in masses], dtype=bool).reshape(
            -1, len(names)
        )
        return cls([list(masses.values())], focal, names)

    @classmethod
    def from_set_function(cls, table: ArrayLike, classes: Iterable[Hashable], kind: str) -> Masses:
        """The Möbius inverse of `to_frame(kind)`: `table` has a column for every subset, in binary order."""
        check_choice("kind", kind, ("belief", "plausibility", "commonality"))
        names = checked_classes(classes)
        focal = sets.power_set(len(names))
        given = np.atleast_2d(as_numbers(table, kind))
        if given.shape[1:] != (len(focal),):
            raise InputError(f"Give the {kind} of all {len(focal)} subsets, in binary order.")
        if kind == "commonality":
            values = sets.sum_over(given, "supersets", inverse=True)
        else:
            implied = given + 1 - given[:, -1:] if kind == "belief" else 1 - given[:, ::-1]
            values = sets.sum_over(implied, "subsets", inverse=True)
        if (values < -ROUNDING).any():
            raise InputError(f"This is not a {kind} function: it implies a negative mass. Check its values.")
        return cls(values, focal, names)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, classes: Iterable[Hashable] | None = None) -> Masses:
        """The inverse of `to_frame()`: a row a mass function, and a column a set, named {a, b} or a|b.

        Columns with other names must be every subset in binary order, with or without ∅ in front. Of a table
        that the app exported, the masses are taken. Rounding of up to 0.025 in a row's total is undone.
        """
        if not hasattr(frame, "columns"):
            raise InputError("Give a data frame, with a column for each set of classes.")
        exported = [str(name).startswith(EXPORTED) for name in frame.columns]
        table = frame.loc[:, exported] if any(exported) else frame
        given = None if classes is None else checked_classes(classes)
        focal, names = named_sets(list(map(str, table.columns)), given, frame.attrs.get("classes"))
        values = as_numbers(table.to_numpy(), "masses")
        totals = values.sum(axis=1, keepdims=True)
        is_rounded = (np.abs(totals - 1) > SUM_TOLERANCE) & (np.abs(totals - 1) <= ROUNDED_TOTAL)
        return with_index(cls(values / np.where(is_rounded, totals, 1), focal, names), frame)

    @property
    def values(self) -> Array:
        return self._values

    @property
    def focal(self) -> Array:
        return self._focal

    @property
    def classes(self) -> tuple[Hashable, ...]:
        return self._classes

    @property
    def index(self) -> pd.Index | None:
        return self._index

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, rows: int | slice | Sequence[int] | Array) -> Masses:
        if isinstance(rows, tuple) and rows[1:] != (...,):
            raise InputError("Masses are indexed by rows only. For a column, use .mass(subset).")
        picked = self._of(np.atleast_2d(self._values[rows]), self._focal, self._classes)
        if self._index is not None:
            positions: Any = rows[0] if isinstance(rows, tuple) else rows
            is_one_row = isinstance(positions, int | np.integer)
            picked._index = self._index[[positions] if is_one_row else positions]
        return picked

    def __iter__(self) -> Iterator[Masses]:
        return (self[row] for row in range(len(self)))

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise InputError(
            "Masses cannot become an array without losing their doubt. Use .values or .contour(). To "
            "cross-validate, score against hard labels y and pass params={'soft_labels': masses}."
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Masses._of, (self._values, self._focal, self._classes), {"_index": self._index}

    def __repr__(self) -> str:
        return summary(self._values, self._focal, self._classes)

    def _repr_html_(self) -> str:
        table = self[:_ROWS_SHOWN].to_frame().to_html(float_format="{:.4g}".format, max_cols=_SETS_SHOWN)
        return (
            table
            if len(self) <= _ROWS_SHOWN
            else f"{table}<p>The first {_ROWS_SHOWN} of {len(self):,} rows.</p>"
        )

    def _total(self, counted: ArrayLike) -> Array:
        return np.minimum(self._values @ np.asarray(counted, dtype=float), 1.0)

    def mass(self, subset: Subset) -> Array:
        """(n,): m(A), the mass of exactly this subset."""
        return self._total((self._focal == members_among(subset, self._classes)).all(axis=1))

    def belief(self, subset: Subset) -> Array:
        """(n,): bel(A) = Σ m(B) over non-empty B ⊆ A, how far the evidence supports the subset."""
        outside = ~members_among(subset, self._classes)
        return self._total(self._focal.any(axis=1) & ~(self._focal & outside).any(axis=1))

    def plausibility(self, subset: Subset) -> Array:
        """(n,): pl(A) = Σ m(B) over B that meet A, how far the evidence leaves the subset possible."""
        return self._total((self._focal & members_among(subset, self._classes)).any(axis=1))

    def commonality(self, subset: Subset) -> Array:
        """(n,): q(A) = Σ m(B) over B ⊇ A."""
        return self._total((self._focal | ~members_among(subset, self._classes)).all(axis=1))

    def contour(self) -> Array:
        """(n, c): the plausibility of each class."""
        return self._total(self._focal)

    def singletons(self) -> Array:
        """(n, c): the mass, which is also the belief, of each class alone."""
        return self._total(self._focal & (self._focal.sum(axis=1, keepdims=True) == 1))

    def pignistic(self) -> Array:
        """(n, c): each normalised mass shared equally among its classes."""
        normal = self.normalize()
        return normal._total(normal._focal / normal._focal.sum(axis=1, keepdims=True))

    def nonspecificity(self) -> Array:
        """(n,): [Σ m(A) ln|A| + m(∅) ln c] / ln c, from 0 (precise) to 1."""
        sizes = self._focal.sum(axis=1)
        n_classes = len(self._classes)
        return self._total(np.log(np.where(sizes == 0, n_classes, sizes)) / np.log(max(n_classes, 2)))

    def normalize(self, total_conflict: str = "raise") -> Masses:
        """Drop the mass of ∅ and rescale. A row with nothing else will "raise", or become "ignorance"."""
        check_choice("total_conflict", total_conflict, ("raise", "ignorance"))
        kept = self._focal.any(axis=1)
        remaining = self._values[:, kept]
        totals = remaining.sum(axis=1, keepdims=True)
        if (totals == 0).any():
            if total_conflict == "ignorance":
                return self.discount(totals[:, 0] == 0).normalize()
            where = f" in row {np.argmin(totals)}" if len(self) > 1 else ""
            raise TotalConflictError(
                f"There is total conflict{where}: all the mass is on the empty set, so Dempster's rule and "
                "normalisation are undefined. Discount a source, or use another rule such as Yager's."
            )
        return with_index(self._of(remaining / totals, self._focal[kept], self._classes), self)

    def discount(self, rate: ArrayLike) -> Masses:
        """Move the share `rate` (one number, or one a row) of every mass to Ω: 0.1 keeps 90%."""
        rates = checked_rates(rate, len(self), "row")[:, None]
        frame = np.ones(len(self._classes), dtype=bool)
        values = np.hstack([self._values * (1 - rates), rates])
        return with_index(self._merged(values, np.vstack([self._focal, frame]), self._classes), self)

    def discount_contextually(self, rates: ArrayLike) -> Masses:
        """Discount with one rate a class: the chance that the source is unreliable when that class is true.

        This is the disjunctive combination with m0(A) = Π_{k∈A} rate_k Π_{k∉A} (1 − rate_k).
        """
        result = self
        for k, rate in enumerate(checked_rates(rates, len(self._classes), "class")):
            if rate > 0:
                if 2 * len(result._focal) > sets.MAX_FOCAL_SETS:
                    sets.power_set(len(self._classes))  # Refuses a frame that is too large.
                require_memory(4 * result._values.size, "Contextual discounting", "Use fewer rows.")
                widened = result._focal | (np.arange(len(self._classes)) == k)
                values = np.hstack([result._values * (1 - rate), result._values * rate])
                result = self._merged(values, np.vstack([result._focal, widened]), self._classes)
        return with_index(result, self)

    def condition(self, subset: Subset) -> Masses:
        """Dempster's conditioning: the masses once the truth is known to lie in `subset`."""
        narrowed = self._focal & members_among(subset, self._classes)
        return with_index(self._merged(self._values, narrowed, self._classes).normalize(), self)

    def refine(self, parts: Mapping[Any, Subset]) -> Masses:
        """On a finer frame, as in `{"ill": ["flu", "cold"]}`: each class gives way to its parts.

        No knowledge is added, as the mass of "ill" goes to {flu, cold}. A class that is not named stays.
        Parts may overlap: give every class one that the source has never met, and it is never ruled out.
        """
        listed = checked_parts(parts)
        members_among(listed, self._classes)
        return self._mapped([listed.get(name, [name]) for name in self._classes])

    def coarsen(self, parts: Mapping[Any, Subset]) -> Masses:
        """The reverse of `refine`: each set goes to the coarse classes that it meets."""
        listed = checked_parts(parts)
        members_among([name for part in listed.values() for name in part], self._classes)
        wholes = {name: [whole for whole in listed if name in listed[whole]] for name in self._classes}
        return self._mapped([wholes[name] or [name] for name in self._classes])

    def _mapped(self, images: list[list[Hashable]]) -> Masses:
        """Each set goes to the union of its classes' images."""
        classes = plain_names(dict.fromkeys(name for image in images for name in image))
        relation = np.array([members_among(image, classes) for image in images])
        return with_index(self._merged(self._values, self._focal @ relation, classes), self)

    def to_frame(self, kind: str = "mass") -> pd.DataFrame:
        """Masses by focal set; or "belief", "plausibility" or "commonality" of all 2^c subsets."""
        import pandas as pd

        check_choice("kind", kind, ("mass", "belief", "plausibility", "commonality"))
        focal = self._focal
        table = self._values
        if kind != "mass":
            focal = sets.power_set(len(self._classes))
            dense = on_power_set(self)
            table = sets.sum_over(dense, "supersets" if kind == "commonality" else "subsets")
            if kind == "belief":
                table = table - dense[:, :1]
            elif kind == "plausibility":
                table = table[:, -1:] - table[:, ::-1]
        names = [sets.subset_name(row, self._classes) for row in focal]
        frame = pd.DataFrame(np.clip(table, 0, 1), index=self._index, columns=names)
        # Names alone lose the classes' types and order.
        frame.attrs["classes"] = self._classes
        return frame


def with_index(masses: Masses, source: object) -> Masses:
    """The same masses, with their rows named as in `source`, if that is a data frame or has come from one."""
    named = Masses._of(masses.values, masses.focal, masses.classes)
    named._index = _index_of(source)
    return named


def _index_of(source: object) -> pd.Index | None:
    index = getattr(source, "index", None)
    return None if callable(index) else index  # A list's `index` is a method.


def on_power_set(masses: Masses) -> Array:
    """(n, 2^c): the masses of all subsets, in binary order."""
    n_subsets = len(sets.power_set(len(masses.classes)))
    require_memory(3 * len(masses) * n_subsets, "Listing every subset", "Use fewer rows or classes.")
    dense = np.zeros((len(masses), n_subsets))
    dense[:, sets.binary_positions(masses.focal)] = masses.values
    return dense


def on_classes(masses: Masses, classes: Sequence[Hashable]) -> Masses:
    """The same masses on a frame that lists their classes in another order."""
    if set(masses.classes) != set(classes):
        raise InputError(
            f"The frames differ: {list(masses.classes)} and {list(classes)}. Give both the same classes, "
            "with `refine` or `coarsen` if need be."
        )
    order = [masses.classes.index(name) for name in classes]
    return Masses._of(masses.values, masses.focal[:, order], classes)


def on_fewer_classes(masses: Masses, kept: Array) -> Masses:
    """Without the classes that belong to no focal set but Ω. `kept` marks the others."""
    used = without_idle_sets(masses)
    return Masses._merged(used.values, used.focal[:, kept], np.array(masses.classes)[kept])


def on_more_classes(masses: Masses, classes: Sequence[Hashable]) -> Masses:
    """The reverse: each further class joins Ω, and no other set. The masses' own keep their order."""
    focal = np.repeat(masses.focal.all(axis=1, keepdims=True), len(classes), axis=1)
    focal[:, [classes.index(name) for name in masses.classes]] = masses.focal
    return Masses._of(masses.values, focal, classes)


def without_idle_sets(masses: Masses) -> Masses:
    used = masses.values.any(axis=0)
    return masses if used.all() else Masses._of(masses.values[:, used], masses.focal[used], masses.classes)


def stack(parts: Sequence[Masses]) -> Masses:
    """The rows of all `parts`, which share a frame, one after another."""
    focal, position = sets.distinct(np.vstack([part.focal for part in parts]))
    n_rows = sum(len(part) for part in parts)
    require_memory(n_rows * len(focal), "Holding these masses", "Use fewer rows, or simpler labels.")
    values = np.zeros((n_rows, len(focal)))
    row = 0
    column = 0
    for part in parts:
        values[row : row + len(part), position[column : column + len(part.focal)]] = part.values
        row += len(part)
        column += len(part.focal)
    return Masses._of(values, focal, parts[0].classes)
