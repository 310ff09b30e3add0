"""Closed forms for pooled weights of evidence.

With total weights w⁺_k for each class and w⁻_k against it, the pooled mass function is
⊕_k {k}^{w⁺_k} ⊕ {not k}^{w⁻_k}, where A^w gives 1 − e^{−w} to A and the rest to Ω.
All is done in logarithms, so huge weights stay finite.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from evcore._utils.limits import require_memory
from evcore._utils.types import Array
from evcore.belief import focal as sets
from evcore.belief.masses import Masses

# Stands for ln 0: its exponential is exactly 0, yet it can be multiplied by 0.
_LOG_ZERO = -1e300


@dataclass(frozen=True)
class Interval:
    """What the evidence says of each class, without the 2^c masses.

    belief, plausibility: (n, c), normalised. ignorance: (n,), m(Ω). conflict: (n,), before normalising.
    """

    belief: Array
    plausibility: Array
    ignorance: Array
    conflict: Array

    def __repr__(self) -> str:
        n_rows, n_classes = self.belief.shape
        return f"<Interval ({n_rows:,} rows, {n_classes} classes): belief, plausibility, ignorance, conflict>"

    @classmethod
    def of(cls, masses: Masses, conflict: Array) -> "Interval":
        return cls(masses.singletons(), masses.contour(), masses.mass(masses.classes), conflict)

    @classmethod
    def join(cls, parts: Sequence["Interval"]) -> "Interval":
        return cls(
            np.concatenate([part.belief for part in parts]),
            np.concatenate([part.plausibility for part in parts]),
            np.concatenate([part.ignorance for part in parts]),
            np.concatenate([part.conflict for part in parts]),
        )

    def __getitem__(self, rows: Array) -> "Interval":
        return Interval(self.belief[rows], self.plausibility[rows], self.ignorance[rows], self.conflict[rows])


def _log_support(weights: Array) -> Array:
    """ln(1 − e^{−w})."""
    with np.errstate(divide="ignore"):
        return np.maximum(np.log(-np.expm1(-weights)), _LOG_ZERO)


def _sums_before(terms: Array) -> Array:
    return np.hstack([np.zeros((len(terms), 1)), np.cumsum(terms[:, :-1], axis=1)])


def _log_not_all_ruled_out(against: Array) -> Array:
    """ln(1 − Π(1 − e^{−w⁻})), as a telescoping sum that cannot cancel."""
    return logsumexp(_sums_before(_log_support(against)) - against, axis=1)


def pooled_interval(support: Array, against: Array) -> Interval:
    """Belief, plausibility, ignorance and conflict in O(c) a row."""
    log_for = support - against + _log_support(support)
    log_undecided = _log_not_all_ruled_out(against)
    shift = np.maximum(log_for.max(axis=1), log_undecided)[:, None]
    total = np.exp(log_for - shift).sum(axis=1, keepdims=True) + np.exp(log_undecided[:, None] - shift)
    ruled_out = _log_support(against)
    others_ruled_out = _sums_before(ruled_out) + _sums_before(ruled_out[:, ::-1])[:, ::-1]
    plausibility = np.minimum(np.exp(support - against - shift) / total, 1)
    belief = (np.exp(log_for - shift) + np.exp(others_ruled_out - against - shift)) / total
    ignorance = np.exp(-against.sum(axis=1, keepdims=True) - shift) / total
    conflict = 1 - total[:, 0] * np.exp(shift[:, 0] - support.sum(axis=1))
    return Interval(
        np.minimum(belief, plausibility),
        plausibility,
        np.minimum(ignorance[:, 0], 1),
        np.clip(conflict, 0, 1),
    )


def pooled_masses(support: Array, against: Array, classes: Sequence[Hashable]) -> Masses:
    """The whole normalised mass function, on the 2^c − 1 non-empty subsets."""
    focal = sets.power_set(len(classes))[1:]
    require_memory(3 * len(support) * len(focal), "The full mass function", "Use fewer rows or classes.")
    log_masses = _log_support(against) @ ~focal.T - against @ focal.T
    singles = (1 << np.arange(len(classes))) - 1
    log_masses[:, singles] = np.logaddexp(log_masses[:, singles], support - against + _log_support(support))
    values = np.exp(log_masses - log_masses.max(axis=1, keepdims=True))
    return Masses._of(values / values.sum(axis=1, keepdims=True), focal, classes)


def supported_masses(support: Array, log_frame: Array, classes: Sequence[Hashable]) -> tuple[Masses, Array]:
    """The masses and conflict when no weight is against a class: m({k}) ∝ e^{w⁺_k} − 1 and m(Ω) ∝ 1.

    `log_frame` is ln m(Ω) before normalising.
    """
    n_rows, n_classes = support.shape
    if n_classes == 1:
        return Masses._of(np.ones((n_rows, 1)), sets.singletons_and_frame(1), classes), np.zeros(n_rows)
    # Classes run along the first axis: NumPy reduces across a few long rows far faster.
    weights = np.ascontiguousarray(support.T)
    shift = weights.max(axis=0)
    values = np.vstack([-np.expm1(-weights) * np.exp(weights - shift), np.exp(-shift)])
    total = values.sum(axis=0)
    conflict = np.clip(1 - total * np.exp(shift + log_frame), 0, 1)
    return Masses._of((values / total).T, sets.singletons_and_frame(n_classes), classes), conflict
