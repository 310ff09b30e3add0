"""Curves that help to choose the number of clusters."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import silhouette_score

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.stability import stability
from credal_lab.analysis.view import Picture, View, never
from credal_lab.charts import charts
from credal_lab.charts.figure import Panels
from credal_lab.phrases import joined
from credal_lab.settings.controls import Whole
from evcore._utils.cache import remembered
from evcore._utils.kmeans import count_distinct
from evcore._utils.parallel import run_each
from evcore._utils.types import Array
from evcore.cluster._trimmed_kmeans import sample_positions
from evcore.errors import InputError

_MAX_ROWS = 1000
_TITLES = {
    "nonspecificity": "Nonspecificity: lower is crisper",
    "silhouette": "Silhouette: higher is tighter",
    "stability": "Stability: higher repeats better",
}

MOST = Whole("most", "Try up to", "The largest number of clusters to try.", default=6, low=3, high=10)


def _qualities(result: Clustering, rows: Array, n_clusters: int) -> tuple[float, float, float]:
    """Nonspecificity, silhouette, and stability."""
    estimator = clone(result.model).set_params(n_clusters=n_clusters)
    model = result.fit.trial_on(estimator, rows)
    silhouette = 0.0
    if len(set(model.labels_)) > 1:
        space = result.fit.space(rows)
        distances = space.to(space.rows, slice(None)) * (1 - np.eye(len(rows)))
        silhouette = float(silhouette_score(distances, model.labels_, metric="precomputed"))
    return float(model.masses_.nonspecificity().mean()), silhouette, stability(result, model, rows)


@remembered
def _curves(result: Clustering, most: int) -> pd.DataFrame:
    rows = sample_positions(len(result.data.X), _MAX_ROWS)
    # Half of the rows should still hold c distinct ones.
    most = min(most, count_distinct(result.data.filled[rows], len(rows)) // 2)
    if most < 2:
        raise InputError("There are too few distinct rows to compare numbers of clusters. Add rows.")
    counts = range(2, most + 1)
    n_jobs = result.model.get_params().get("n_jobs")
    values = run_each(partial(_qualities, result, rows), counts, n_jobs, "Trying numbers of clusters")
    return pd.DataFrame(values, pd.Index(counts, name="clusters"), list(_TITLES))


def _highest(values: pd.Series) -> str:
    shown = values.round(3)
    return joined([str(count) for count in shown.index[shown == shown.max()]])


def _how_many(result: Clustering) -> Picture:
    # The curves do not depend on the present c, so moving its slider finds them remembered.
    table = _curves(replace(result, model=clone(result.model).set_params(n_clusters=2)), result[MOST])
    panels = Panels(list(_TITLES.values()), height=360)
    for panel, (name, values) in enumerate(table.items()):
        panels.add(charts.curve(table.index, values, name, panel, showlegend=False), panel)
        if len(result.titles) <= result[MOST]:
            panels.rule("x", len(result.titles), panel, "now")
    sentence = (
        f"Nonspecificity is lowest at {_highest(-table['nonspecificity'])} clusters, "
        f"the silhouette highest at {_highest(table['silhouette'])}, "
        f"and stability highest at {_highest(table['stability'])}. "
        "They measure different things, so weigh them against what you know."
    )
    note = f"Measured on a sample of {_MAX_ROWS:,} rows." if len(result.data.X) > _MAX_ROWS else ""
    return Picture(panels.axis("x", "clusters (c)", dtick=1).spec(), sentence, (note,), table)


HOW_MANY = View(
    group="Evaluate",
    label="How many clusters?",
    guide="No single curve gives the answer.",
    draw=_how_many,
    reveals_rows=never,
    controls=(MOST,),
    suits=lambda result: "n_clusters" in result.model.get_params(),
)
