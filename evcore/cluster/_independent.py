"""Rows that repeat each other form lumps by themselves, so a test for groups must count them once."""

import numpy as np

from evcore._utils.groups import FEWEST_SUBJECTS, group_numbers, with_copies_together
from evcore._utils.types import Array
from evcore.cluster._trimmed_kmeans import group_means, sample_positions

# A subject's rows keep at most this share of the variance among them. A site's keep nearly all.
_ALIKE = 0.5
# Fewer units, or under ten larger ones, are sites, batches or flat colours, which may well be the groups.
_FEWEST_UNITS = 5
_MOST_VISITS = 20


def independent_sample(points: Array, groups: Array | None, at_most: int) -> Array:
    """The positions of some rows: one for each subject and each set of copies."""
    chosen = sample_positions(len(points), at_most)
    if groups is not None and _are_subjects(points[chosen], group_numbers(groups[chosen])):
        chosen = _one_of_each(chosen, groups[chosen])
    copies = with_copies_together(points[chosen])
    return chosen if copies is None else _one_of_each(chosen, copies)


def _one_of_each(positions: Array, numbers: Array) -> Array:
    firsts = np.sort(np.unique(numbers, return_index=True)[1])
    fewest = np.clip(len(positions) / _MOST_VISITS, _FEWEST_UNITS, FEWEST_SUBJECTS)
    return positions[firsts] if len(firsts) >= fewest else positions


def _are_subjects(points: Array, groups: Array) -> bool:
    n_groups = groups.max() + 1
    if n_groups == len(points):
        return False
    within = ((points - group_means(points, groups)[groups]) ** 2).sum() / (len(points) - n_groups)
    return bool(within < _ALIKE * points.var(axis=0).sum())
