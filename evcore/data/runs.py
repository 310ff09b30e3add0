"""Finding subjects that no column names: their rows stand together, and repeat each other."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evcore._utils.groups import FEWEST_SUBJECTS
from evcore._utils.types import Array
from evcore.data.kind_guesses import MAX_CATEGORIES

_FIRST_ROWS = 5000
_MAX_COLUMNS = 200
_FEWEST_VALUES = 10
_FEWEST_FOR_NEAR_COPIES = 3
# A step is the squared difference in rank from the row above, as a share of that between any two rows.
_SMALL_STEP = 0.25
# A table that is only sorted moves on by smaller steps than a new subject brings.
_FRESH_START = 0.7
_MOST_RUNS_A_ROW = 0.55
_MOST_ALONE = 0.1
_LONGEST_RUN = 0.2
# The chance that any two rows share a value.
_COMMON_TIES = 0.15
_RUNS_A_CLASS = 4
# Fewer or longer runs of alike rows are likelier clusters, stored in order.
_FEWEST_ALIKE_RUNS = 25
_LONGEST_ALIKE_RUN = 20


@dataclass(frozen=True, eq=False)
class Runs:
    """numbers: one for each row. column: what is constant in a run; None if its rows are near copies."""

    numbers: Array
    column: str | None


def find_runs(frame: pd.DataFrame, target: str | None) -> Runs | None:
    if len(frame) > _FIRST_ROWS and find_runs(frame.head(_FIRST_ROWS), target) is None:
        return None
    classes = np.zeros(len(frame), dtype=int)
    if target is not None and frame[target].nunique() <= MAX_CATEGORIES:
        classes = pd.factorize(frame[target])[0]
    numbers = frame.select_dtypes("number").drop(columns=target or [], errors="ignore")
    numbers = numbers.iloc[:, :_MAX_COLUMNS].astype(float)
    ranks = numbers.loc[:, numbers.nunique() >= _FEWEST_VALUES].rank()
    spreads = (ranks - ranks.groupby(classes).transform("mean")).std()
    steps = (ranks / spreads.where(spreads > 0)).diff() ** 2 / 2
    found = [
        Runs(runs, str(name))
        for name, own in steps.items()
        if (runs := _runs(own, 0, classes)) is not None
        and (ranks[name].value_counts(normalize=True) ** 2).sum() < _COMMON_TIES
    ]
    if found:
        # Two subjects in one run do no harm, whereas one subject in two runs vouches for itself.
        return min(found, key=lambda each: each.numbers[-1])
    if steps.shape[1] < _FEWEST_FOR_NEAR_COPIES:
        return None
    runs = _runs(steps.mean(axis=1), _SMALL_STEP, classes)
    if runs is None or runs[-1] + 1 < max(_FEWEST_ALIKE_RUNS, len(frame) / _LONGEST_ALIKE_RUN):
        return None
    return Runs(runs, None)


def _runs(steps: pd.Series, small: float, classes: Array) -> Array | None:
    """Each step that is not small starts a run. None unless the runs look like subjects."""
    starts = (steps > small).to_numpy()
    runs = starts.cumsum()
    sizes = np.bincount(runs)
    fewest = max(FEWEST_SUBJECTS, _RUNS_A_CLASS * (classes.max(initial=0) + 1))
    if not fewest <= len(sizes) <= _MOST_RUNS_A_ROW * steps.count():
        return None
    if (sizes == 1).sum() > _MOST_ALONE * len(runs) or sizes.max() > _LONGEST_RUN * len(runs):
        return None
    is_labelled = classes >= 0
    is_fresh = steps[starts].mean() >= _FRESH_START
    return runs if is_fresh and _keep_their_class(runs[is_labelled], classes[is_labelled]) else None


def _keep_their_class(runs: Array, classes: Array) -> bool:
    """Where it changes about as often as between any two rows, the runs cannot give it away."""
    changes = (np.diff(classes) != 0)[np.diff(runs) == 0]
    by_chance = 1 - ((np.bincount(classes) / len(classes)) ** 2).sum()
    return bool(changes.sum() <= len(changes) * by_chance / 2)
