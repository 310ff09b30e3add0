"""Each row's status in a credal partition: sure, leaning, between clusters, or in none."""

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.verdicts import Verdicts
from credal_lab.charts.style import IGNORANCE, LEANING_OPACITY, faded, set_colour
from credal_lab.settings.controls import Choice, Number
from evcore._utils.types import Array
from evcore.belief.decisions import undominated
from evcore.classify.base import Prediction
from evcore.cluster.summary import SURE_FROM, is_sure
from evcore.evaluation.rows import SMALL_SET, set_names
from evcore.evaluation.rules import distinct_outcomes

STATUS_RULES = {"mass": "Its set of greatest mass", "dominance": "Its clusters not ruled out"}
STATUS_RULE = Choice(
    "rule",
    "A row is assigned to",
    "Which clusters a row may belong to. "
    "Interval dominance, the second rule, usually leaves more rows undecided.",
    default="mass",
    options=STATUS_RULES,
    place="fold",
)
SURE = Number(
    "sure",
    "Sure from a belief of",
    "A row that best fits one cluster, but with less belief than this, only leans to it.",
    default=SURE_FROM,
    low=0.0,
    high=0.95,
    step=0.05,
    allowed=(0.0, 1.0),
    place="fold",
)


def kept_clusters(result: Clustering, prediction: Prediction) -> Array:
    """(n, c). Under either rule, a row whose greatest mass is on ∅ is in no cluster."""
    interval = prediction.interval
    placed = prediction.sets.sum(axis=1) > 0
    if result.method.far_rows_are_ignorant and len(result.titles) > 1:
        placed &= ~prediction.sets.all(axis=1)
    by_mass = result[STATUS_RULE] == "mass"
    kept = prediction.sets if by_mass else undominated(interval.belief, interval.plausibility)
    return kept & placed[:, None]


def sure_rows(result: Clustering, sets: Array, belief: Array) -> Array:
    return is_sure(sets, belief, result[SURE], groups_are_clear=not result.fit.is_chance)


def unplaced(result: Clustering) -> str:
    """The status of a row that is in no cluster."""
    return "no evidence" if result.method.far_rows_are_ignorant else "outlier"


def statuses(result: Clustering, prediction: Prediction) -> Verdicts:
    kept = kept_clusters(result, prediction)
    sets, set_of_row = distinct_outcomes(kept)
    leans = (kept.sum(axis=1) == 1) & ~sure_rows(result, kept, prediction.interval.belief)
    # An outcome is a set, and whether the row only leans to it.
    outcomes, codes = np.unique(2 * set_of_row + leans, return_inverse=True)
    set_of_outcome, leaning = np.divmod(outcomes, 2)
    members = sets[set_of_outcome]
    plausibilities = pd.DataFrame(prediction.interval.plausibility).groupby(codes).mean().to_numpy()
    names = [result.set_title(*each) for each in zip(members, plausibilities, strict=True)]
    tints = [set_colour(row) for row in members]
    for code in np.flatnonzero(leaning):
        names[code] = f"leans to {names[code]}"
        tints[code] = faded(tints[code], LEANING_OPACITY)
    if result.method.far_rows_are_ignorant and not members[-1].any():
        names[-1] = unplaced(result)
        tints[-1] = IGNORANCE
    return Verdicts(codes, members, names, tints, leaning == 1)


def best_fits(result: Clustering) -> Array:
    """Each row's cluster, or −1 unless it best fits a single one."""
    verdicts = result.statuses
    return np.where(verdicts.sizes == 1, verdicts.members.argmax(axis=1)[verdicts.codes], -1)


def status_columns(result: Clustering, prediction: Prediction) -> dict[str, Array]:
    verdicts = statuses(result, prediction)
    kinds = {unplaced(result): verdicts.sizes == 0, "sure": verdicts.is_sure, "leaning": verdicts.leans}
    labels = [result.set_title(row) if row.any() else "" for row in verdicts.members]
    clusters = np.array(labels, dtype=object)[verdicts.codes]
    # A label would cut a large set short.
    is_large = verdicts.sizes > SMALL_SET
    members = verdicts.members[verdicts.codes[is_large]]
    plausibility = prediction.interval.plausibility[is_large]
    clusters[is_large] = set_names(members, plausibility, result.titles, "cluster")
    return {"status": np.select(list(kinds.values()), list(kinds), "between clusters"), "cluster": clusters}
