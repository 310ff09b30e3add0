"""The ways in which a table can be grouped, each as the settings that give it; and how they nest."""

from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np

from credal_lab.analysis.analysis import Clustering, analyse
from credal_lab.analysis.answers import STEERING_CONTROLS
from credal_lab.analysis.clustering import best_fits
from credal_lab.inputs.setup import Setup
from evcore._utils.cache import remembered
from evcore._utils.parallel import long_work
from evcore._utils.progress import report
from evcore._utils.types import Array
from evcore.cluster._trimmed_kmeans import group_means
from evcore.cluster.groupings import find_groupings
from evcore.data.prepared import Prepared

# One grouping splits another if this share of the rows keep to their group's parent.
_NESTED_FROM = 0.9
_MAX_NAMED = 3
# A further feature is named if it adds this much, beside what the first accounts for.
_ADDS_ENOUGH = 0.25


@remembered
def _searched(data: Prepared, gaps: str) -> list[Any]:
    report("Looking for ways to group", 0)
    return long_work(find_groupings, data.X, "precomputed" if data.is_matrix else "euclidean", gaps)


def _with_its_gaps(result: Clustering, setup: Setup) -> Setup:
    """The present method may have filled them. A script's data has no recipe to prepare it again by."""
    task = result.task
    if result.method.keeps_gaps or not setup.dataset.recipe.roles or setup.data.is_matrix:
        return setup
    return task.set_up(setup.columns.changed(method=next(iter(task.methods))))


def groupings_of(result: Clustering) -> list[Clustering]:
    """Each is the analysis that the page shows once it is adopted."""
    task = result.task
    setup = _with_its_gaps(result, result.setup)
    found = []
    for model in _searched(setup.data, setup.dataset.gap_rule):
        method: Any = task.method_of(model)
        key = next(key for key, each in task.methods.items() if each is method)
        # The user's pairs are work of theirs, and stay.
        cleared = setup.without(*(each for each in method.controls if each not in STEERING_CONTROLS))
        adopted = method.adopting(model, cleared.having(task.method_choice, key))
        # The search knew nothing of an example's presets.
        for control in adopted.in_force(method.controls):
            if control.key in adopted.settings.presets and not adopted.is_set(control):
                adopted = adopted.having(control, control.current(control.default, adopted))
        found.append(analyse(task, adopted))
    return found


def telling_features(result: Clustering) -> list[str]:
    """The feature in which the groups differ most, then those that part the groups that it does not."""
    data = result.data
    spreads = data.filled.std(axis=0)
    spreads[result.model.ignored_features_] = 0
    standard = (data.filled - data.filled.mean(axis=0)) / np.where(spreads > 0, spreads, np.inf)
    labels = result.fit.labels
    sizes = np.unique(labels, return_counts=True)[1]
    offsets = group_means(standard, labels) * np.sqrt(sizes / len(labels))[:, None]
    least = _ADDS_ENOUGH * (offsets**2).sum(axis=0).max()
    names: dict[str, None] = {}
    while len(names) < _MAX_NAMED and (explained := (offsets**2).sum(axis=0)).max() > least:
        best = explained.argmax()
        names[data.encoder.columns[best][0]] = None
        offsets = offsets - np.outer(offsets[:, best], offsets[:, best] @ offsets) / explained[best]
    return list(names)


@dataclass(frozen=True)
class Split:
    """coarse, fine: positions among the groupings. parents: the coarse group of each fine one.

    counts: the rows by coarse group and by fine one. The last of each is for rows in no single group.
    """

    coarse: int
    fine: int
    parents: Array
    counts: Array


def splits_among(groupings: list[Clustering]) -> list[Split]:
    """For each grouping that splits others, the finest of those."""
    sizes = [len(each.titles) for each in groupings]
    members = [best_fits(each) for each in groupings]
    splits = {}
    for coarse, fine in sorted(permutations(range(len(groupings)), 2), key=lambda pair: sizes[pair[0]]):
        counts = np.zeros((sizes[coarse] + 1, sizes[fine] + 1), dtype=int)
        np.add.at(counts, (members[coarse], members[fine]), 1)
        placed = counts[:-1, :-1]
        parents = placed.argmax(axis=0)
        has_children = len(np.unique(parents)) == sizes[coarse] < sizes[fine]
        if has_children and placed.max(axis=0).sum() >= _NESTED_FROM * placed.sum():
            splits[fine] = Split(coarse, fine, parents, counts)
    return list(splits.values())
