"""The columns of a table with a line for each row's result."""

from collections.abc import Sequence

import numpy as np

from evcore._utils.types import Array
from evcore.belief.masses import Masses
from evcore.classify.base import Prediction
from evcore.evaluation.held_out import probabilities_of
from evcore.evaluation.rules import NO_EVIDENCE_NAME, Acts

MAX_MASS_COLUMNS = 512
# A larger set is too long to take in at a glance, so its likeliest members come first.
SMALL_SET = 4


def set_names(members: Array, plausibility: Array, titles: Sequence[str], noun: str = "class") -> Array:
    """Each row's set with all of its members, as "a or b"; blank for the empty set."""
    n_rows, n_classes = members.shape
    is_large = (members.sum(axis=1) > SMALL_SET) & ~members.all(axis=1)
    order = np.tile(np.arange(n_classes), (n_rows, 1))
    order[is_large] = np.argsort(-plausibility[is_large], axis=1, kind="stable")
    listed = np.where(np.take_along_axis(members, order, axis=1), order, -1)
    distinct, codes = np.unique(listed, axis=0, return_inverse=True)
    names = np.array([" or ".join(titles[k] for k in row if k >= 0) for row in distinct], dtype=object)
    names[(distinct >= 0).all(axis=1) & (n_classes > 1)] = f"any {noun}"
    return names[codes]


def decision_names(acts: Acts, titles: Sequence[str]) -> Array:
    names = set_names(acts.chosen[:, : acts.n_classes], acts.plausibility, titles)
    for other, chosen in zip(acts.others, acts.chosen[:, acts.n_classes :].T, strict=True):
        names[chosen] = [f"{name} or {other}" if name else other for name in names[chosen]]
    names[acts.blank] = NO_EVIDENCE_NAME
    return names


def record_columns(
    acts: Acts, prediction: Prediction, truth: Array, titles: Sequence[str], is_held_out: Array | None
) -> dict[str, Array]:
    """How the decisions compare with the recorded classes, which are −1 where unknown."""
    how = np.where(acts.undecided, "undecided, leaning wrong", "yes")
    misjudged = np.where(acts.wrong(truth), how, "no")
    columns = {
        "confidence": probabilities_of(prediction.interval).max(axis=1),
        "recorded class": np.array([*titles, ""], dtype=object)[truth],
        "misjudged": np.where(truth >= 0, misjudged, ""),
    }
    if is_held_out is not None:
        columns["result from"] = np.where(is_held_out, "a model fitted without it", "the full model")
    return columns


def evidence_columns(
    prediction: Prediction, titles: Sequence[str], with_masses: bool = True
) -> dict[str, Array]:
    interval = prediction.interval
    columns: dict[str, Array] = {}
    for kind, values in (("belief", interval.belief), ("plausibility", interval.plausibility)):
        columns |= {f"{kind}: {title}": values[:, k] for k, title in enumerate(titles)}
    columns |= {"ignorance": interval.ignorance, "conflict": interval.conflict}
    masses = prediction.masses
    if with_masses and masses is not None and len(masses.focal) <= MAX_MASS_COLUMNS:
        named = Masses(masses.values, masses.focal, titles).to_frame()
        columns |= {f"mass: {name}": values.to_numpy() for name, values in named.items()}
    return columns


def training_column(is_labelled: Array) -> dict[str, Array]:
    return {"used for training": np.where(is_labelled, "yes", "no")}
