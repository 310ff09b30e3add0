"""The controls that several clustering methods share."""

from collections.abc import Callable
from typing import Any

from evcore._kmeans import count_distinct
from evcore.cluster.base import FAMILIES, family_size
from evcore.lab.inputs.setup import Setup
from evcore.lab.results.method import ClusteringMethod, K
from evcore.lab.settings.controls import Choice, Varying, Whole
from evcore.limits import fits_in_memory

_MAX_SETS = 2048
_FAMILY_NAMES = {
    "simple": "Single clusters only",
    "neighbors": "Also neighbouring pairs",
    "pairs": "Also all pairs",
    "full": "Every set of clusters",
}
METRICS = {
    "euclidean": "Euclidean",
    "manhattan": "Manhattan",
    "chebyshev": "Chebyshev",
    "cosine": "Cosine",
    "correlation": "Correlation",
    "gower": "Gower (mixed columns)",
}


def _usual_count(setup: Setup) -> int:
    n_classes = len(setup.data.classes)
    return n_classes if 2 <= n_classes <= 8 else min(3, count_distinct(setup.data.X, 3))


CLUSTERS = Whole(
    "c",
    "Clusters (c)",
    "How many groups to look for. For more than 12, turn on “Type exact values”.",
    default=_usual_count,
    low=2,
    high=12,
    allowed=(1, 1000),
)
METRIC = Choice(
    "metric",
    "Dissimilarity",
    "How the difference between two rows is measured.",
    default="euclidean",
    options=METRICS,
    when=lambda setup: not setup.data.is_matrix,
    place="fold",
)


def metric_of(setup: Setup) -> str:
    return "precomputed" if setup.data.is_matrix else setup[METRIC]


def family_choice(default: str | Callable[[Setup], str]) -> Choice:
    return Choice(
        "focal",
        "Sets of clusters",
        "Which sets of clusters a row may hesitate between. Outliers and total ignorance are always allowed.",
        default=default,
        options=_FAMILY_NAMES,
        place="fold",
    )


def affordable_family(setup: Setup, choice: Choice) -> str:
    """The family chosen, or else the largest that fits in memory."""
    for name in reversed(FAMILIES[: FAMILIES.index(setup[choice]) + 1]):
        size = family_size(name, setup[CLUSTERS])
        if size <= _MAX_SETS and fits_in_memory(6 * size * (len(setup.data.X) + size)):
            return name
    return FAMILIES[0]


def family_remarks(setup: Setup, choice: Choice) -> list[str]:
    wanted = _FAMILY_NAMES[setup[choice]]
    used = _FAMILY_NAMES[affordable_family(setup, choice)]
    return (
        []
        if used == wanted
        else [f"“{wanted}” is too large for {setup[CLUSTERS]} clusters, so “{used}” is used."]
    )


def starts_slider(default: Varying[int]) -> Whole:
    help_ = "The best of this many attempts is kept."
    return Whole("starts", "Starts", help_, default=default, low=1, high=30, place="fold")


def steps_box(default: int) -> Whole:
    help_ = "The fit stops here even if it has not settled."
    return Whole("steps", "Most steps", help_, default=default, low=1, high=100_000, typed=True, place="fold")


class RelationalMethod(ClusteringMethod[K]):
    """Its estimator needs only dissimilarities, and has a `metric`."""

    takes_matrix = True

    def metric(self, model: Any) -> str:
        return model.metric

    def takes_own_columns(self, model: Any) -> bool:
        return model.metric == "gower"
