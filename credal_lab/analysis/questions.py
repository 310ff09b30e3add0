"""Choosing the pair of rows to ask an expert about."""

import numpy as np
from scipy.special import entr, softmax

from evcore._utils.kmeans import standard_frame
from evcore._utils.types import Array
from evcore.belief.masses import Masses
from evcore.cluster._metric_learning import MetricLearner
from evcore.cluster._trimmed_kmeans import sample_positions
from evcore.cluster.constraints import Pairs

_CANDIDATES = 4000
_SAMPLE = 2000
# The rows' own doubt counts for this much beside the doubt between partitions.
_OWN_DOUBT = 0.3


def _entropy(chance: Array) -> Array:
    return entr(chance) + entr(1 - np.minimum(chance, 1))


def next_question(
    masses: Masses, pairs: Pairs, declined: Array, X: Array | None = None
) -> tuple[int, int] | None:
    """The pair whose answer would settle most doubt. None if every pair has been answered or `declined`.

    Given the rows X, a metric can be learnt, so the doubt that counts is between the partitions that the
    answers so far allow. Without them, it is the doubt of the two rows themselves.
    """
    contour = masses.contour() + 1e-12
    shares = contour / contour.sum(axis=1, keepdims=True)
    learner = None if X is None else MetricLearner(standard_frame(X)[0], pairs, len(masses.classes))
    positions = learner.positions if learner else sample_positions(len(masses), _SAMPLE)
    first, second = np.random.default_rng(len(pairs.rows)).integers(len(positions), size=(2, _CANDIDATES))
    asked = np.vstack([pairs.rows, declined, pairs.rows[:, ::-1], declined[:, ::-1]]) @ [len(masses), 1]
    is_new = (first != second) & ~np.isin(positions[first] * len(masses) + positions[second], asked)
    if not is_new.any():
        return None
    first, second = first[is_new], second[is_new]

    own = shares[positions]
    # An answer about two doubtful rows settles neither, so one of them should be sure.
    gain = _entropy((own[first] * own[second]).sum(axis=1)) * np.maximum(own[first], own[second]).max(axis=1)
    if learner:
        gain = _OWN_DOUBT * gain + _disagreement(learner, shares.argmax(axis=1), first, second)
    fits = 1 - masses.mass(())[positions]
    best = (gain * fits[first] * fits[second]).argmax()
    low, high = sorted(positions[[first[best], second[best]]].tolist())
    return low, high


def _disagreement(learner: MetricLearner, labels: Array, first: Array, second: Array) -> Array:
    """What each pair's answer would tell of which partition is right: their mutual information."""
    costs = [metric.costs(learner.rows) for metric in learner.candidates(labels, 0)]
    broken = [learner.pairs.broken_by(each.argmin(axis=1)).sum() for each in costs]
    credit = softmax(-np.array(broken, dtype=float))
    shares = softmax(-np.array(costs), axis=2)
    same = (shares[:, first] * shares[:, second]).sum(axis=2)
    return _entropy(credit @ same) - credit @ _entropy(same)
