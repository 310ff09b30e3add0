"""Soft labels: what people know about a class, as mass functions."""

from collections.abc import Hashable, Sequence

import numpy as np

from evcore._utils.limits import require_memory
from evcore._utils.types import Array
from evcore.belief import focal as sets
from evcore.belief.masses import Masses

DOUBT_SPREAD = 0.2


def from_weighted_sets(members: Array, weights: Array, classes: Sequence[Hashable]) -> Masses:
    """Row i gives `weights[i, s]` to the subset `members[i, s]`."""
    rows, slots = np.nonzero(weights)
    focal, position = sets.distinct(members[rows, slots])
    require_memory(len(weights) * len(focal), "Holding these labels", "Use fewer classes or rows.")
    values = np.zeros((len(weights), len(focal)))
    np.add.at(values, (rows, position), weights[rows, slots])
    return Masses._of(values, focal, classes)


def with_doubt(codes: Array, doubt: Array | float, classes: Sequence[Hashable]) -> Masses:
    """m({class}) = 1 − doubt and m(Ω) = doubt. The code −1 means no label."""
    focal = sets.singletons_and_frame(len(classes))
    require_memory(len(codes) * len(focal), "Holding these labels", "Use fewer classes or rows.")
    values = np.zeros((len(codes), len(focal)))
    values[:, -1] = np.where(codes < 0, 1.0, doubt)
    values[np.arange(len(codes)), codes] += 1 - values[:, -1]
    return Masses._of(values, focal, classes)


def bayesian(probabilities: Array, classes: Sequence[Hashable]) -> Masses:
    return Masses._of(np.array(probabilities, dtype=float), np.eye(len(classes), dtype=bool), classes)


def consonant(possibilities: Array, classes: Sequence[Hashable]) -> Masses:
    """The mass function with nested focal sets whose contour is `possibilities`, rescaled to peak at 1."""
    require_memory(possibilities.size * len(classes) / 4, "Building these labels", "Use fewer classes.")
    levels = -np.sort(-possibilities, axis=1)
    members = possibilities[:, None, :] >= levels[:, :, None]
    return from_weighted_sets(members, -np.diff(levels, axis=1, append=0) / levels[:, :1], classes)


def from_votes(votes: Array, classes: Sequence[Hashable]) -> Masses:
    """Possibilistic labels, π_k = Σ_l min(p_k, p_l), whose pignistic probability is the share of votes."""
    return consonant(
        np.column_stack([np.minimum(own[:, None], votes).sum(axis=1) for own in votes.T]), classes
    )


def doubtful_expert(
    codes: Array, n_classes: int, mean_doubt: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Simulated labels and their doubts: each label is changed to another with its doubt as probability."""
    if mean_doubt in (0, 1):
        doubt = np.full(len(codes), float(mean_doubt))
    else:
        # A Beta law's variance must stay below mean × (1 − mean), so it narrows near 0 and 1.
        concentration = max(mean_doubt * (1 - mean_doubt) / DOUBT_SPREAD**2 - 1, 0.5)
        doubt = rng.beta(mean_doubt * concentration, (1 - mean_doubt) * concentration, len(codes))
    shift = rng.integers(1, max(n_classes, 2), len(codes)) * (rng.random(len(codes)) < doubt)
    return np.where(codes < 0, codes, (codes + shift) % n_classes), doubt


def class_support(labels: Masses) -> Array:
    """(n, c): the pignistic shares of all mass outside Ω. A row's sum is how much its label says."""
    sizes = labels.focal.sum(axis=1, keepdims=True)
    is_informative = sizes < max(len(labels.classes), 2)
    return labels.values @ (labels.focal * is_informative / np.maximum(sizes, 1))
