"""Clustering by the EK-NN rule."""

from typing import Any

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.method import Sweep, counts_up_to
from credal_lab.analysis.view import Picture, View, never
from credal_lab.charts import charts
from credal_lab.charts.figure import Panels
from credal_lab.inputs.setup import Setup
from credal_lab.methods._clustering import (
    GROUPING_CONTROLS,
    GUARDED,
    METRIC,
    RelationalMethod,
    grouping_keywords,
    ignored_columns,
    ignored_remarks,
    metric_of,
    space_for,
    starts_slider,
)
from credal_lab.settings.common import SEED
from credal_lab.settings.controls import Flag, Number, Whole
from credal_lab.views.pairs import convergence_view
from evcore._utils.cache import remembered
from evcore.cluster.eknnclus import EKNNClus, rule_of_thumb_k, usual_neighbors
from evcore.data.prepared import Prepared
from evcore.errors import InputError

_FEWEST_NEIGHBORS = 10


@remembered
def _best_k(data: Prepared, metric: str, robust: bool, ignore: list[int] | None) -> int:
    return usual_neighbors(space_for(data, metric, robust, ignore), robust)


def _usual_k(setup: Setup) -> int:
    metric = metric_of(setup)
    try:
        return _best_k(setup.data, metric, setup[GUARDED], ignored_columns(setup, metric))
    except InputError:  # The fit says what is wrong, once the controls that can mend it are drawn.
        return rule_of_thumb_k(len(setup.data.X))


def _most_neighbors(setup: Setup) -> int:
    n_rows = len(setup.data.X)
    return max(2, min(n_rows - 1, 2 * rule_of_thumb_k(n_rows)))


def _ks(setup: Setup) -> list[int]:
    most = _most_neighbors(setup)
    return counts_up_to(min(len(setup.data.X) - 1, most), max(2, most // 12))


K = Whole(
    "k",
    "Neighbours (K)",
    "Each row joins the heaviest cluster among this many neighbours. More neighbours give fewer clusters.",
    reads=Setup,
    default=_usual_k,
    low=1,
    high=_most_neighbors,
    allowed=(1, 10_000),
)
REACH = Number(
    "quantile",
    "Reach (quantile)",
    "The share of neighbours that count as close. Higher values give far neighbours more say.",
    default=0.9,
    low=0.1,
    high=1.0,
    step=0.05,
)
JOIN = Flag(
    "join",
    "Join the pieces of a group",
    "The published method cuts up a group that has many more rows than K. This joins clusters that touch, "
    "unless the rows thin out between them.",
    default=True,
    place="fold",
)
STARTS = starts_slider(5)


def _clusters_by_k(result: Clustering[EKNNClus]) -> Picture:
    model = result.model
    ks = _ks(result.setup)
    counts = [result.refitted(n_neighbors=k, test_groups=False).model.n_clusters_ for k in ks]
    panels = Panels().add(charts.curve(ks, counts)).rule("x", model.n_neighbors_, label="now")
    panels.axis("x", "neighbours (K)").axis("y", "clusters found", rangemode="tozero")
    found = "one cluster" if model.n_clusters_ == 1 else f"{model.n_clusters_} clusters"
    sentence = (
        f"K = {model.n_neighbors_} gives {found}. A long flat stretch marks a number that the data supports."
    )
    return Picture(panels.spec(), sentence)


class NeighbourClusters(RelationalMethod[EKNNClus]):
    label = "Neighbours (EK-NNclus)"
    summary = (
        "Every row starts alone and joins its neighbours' cluster, so the number of clusters finds itself."
    )
    source = "Denœux, Kanjanatarakul and Sriboonchitta 2015."
    estimator = EKNNClus
    maps_outline_rows = True
    formulas = (
        (
            "A row moves to the cluster whose neighbours weigh most, each weighing",
            r"-\ln\left(1 - e^{-\gamma d^2}\right)",
        ),
    )
    controls = (K, REACH, METRIC, JOIN, GUARDED, *GROUPING_CONTROLS, SEED, STARTS)
    sweeps = {"k": Sweep(K.label, "n_neighbors", lambda setup, model: _ks(setup))}
    views = {
        "by_k": View(
            group="Evaluate",
            label="Clusters against K",
            guide="Each point is a fit with another number of neighbours.",
            draw=_clusters_by_k,
            reveals_rows=never,
        ),
        "convergence": convergence_view("number of clusters", "sweep"),
    }
    far_rows_are_ignorant = True

    def build(self, setup: Setup) -> EKNNClus:
        return EKNNClus(
            setup[K],
            setup[REACH],
            metric_of(setup),
            setup[SEED],
            setup[STARTS],
            robust=setup[GUARDED],
            join=setup[JOIN],
            gaps=setup.dataset.gap_rule,
            **grouping_keywords(setup, metric_of(setup)),
        )

    def adopting(self, model: EKNNClus, setup: Setup) -> Setup:
        return super().adopting(model, setup).changed(**{K.key: model.n_neighbors})

    def remarks(self, model: EKNNClus, setup: Setup) -> list[str]:
        return ignored_remarks(model, setup.data)

    def for_a_part(self, model: EKNNClus, share: float) -> dict[str, Any]:
        """A small K is kept, since with fewer neighbours any group shatters."""
        n_rows = round(share * len(model.labels_))
        least = min(model.n_neighbors_, _FEWEST_NEIGHBORS, n_rows - 1)
        return {"n_neighbors": max(1, least, int(model.n_neighbors_ * share))}
