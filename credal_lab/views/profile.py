"""What sets each cluster apart."""

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.clustering import best_fits
from credal_lab.analysis.group_columns import MAX_COLUMNS
from credal_lab.analysis.privacy import FEWEST_DESCRIBED
from credal_lab.analysis.view import Picture, View
from credal_lab.charts import charts, maps
from credal_lab.charts.figure import Panels, Spec
from credal_lab.phrases import cut_note, number
from credal_lab.views.drawing import has_features
from credal_lab.wording.clusters import portrait
from credal_lab.wording.group_table import group_table, table_note
from evcore._utils.types import Array

_MAX_DRAWN = 15


def _standard_means(X: Array, clusters: Array) -> pd.DataFrame:
    spread = X.std(axis=0)
    standard = (X - X.mean(axis=0)) / np.where(spread > 0, spread, 1)
    return pd.DataFrame(standard).groupby(clusters).mean().drop(-1, errors="ignore")


def _with_prototypes(result: Clustering, table: pd.DataFrame) -> pd.DataFrame:
    prototypes = result.method.prototypes(result.model)
    if not (prototypes and len(prototypes.X) == len(result.titles) and result.shows_rows):
        return table
    encoder = result.data.encoder
    centres = encoder.decode(prototypes.X).iloc[:, :MAX_COLUMNS]
    numbers = centres.drop(columns=list(encoder.categories), errors="ignore")
    lines = numbers.map(number).add_suffix(": prototype").T.set_axis(result.titles, axis=1)
    return pd.concat([table, lines.reindex(columns=table.columns, fill_value="")]).rename_axis(
        table.index.name
    )


def _figure(result: Clustering, means: pd.DataFrame) -> Spec:
    panels = Panels(height=min(430, 150 + 34 * means.shape[1]))
    for k in means.index[: maps.MAX_LEGEND]:
        style = {"mode": "markers", "marker": {"size": 13} | maps.class_style(k), "hovertemplate": "%{x:.2f}"}
        panels.add(charts.curve(means.loc[k], np.arange(means.shape[1]), result.titles[k], k) | style)
    panels.categories("y", [result.data.encoder.titles[j] for j in means]).axis("y", showgrid=True)
    panels.axis("x", "standard deviations from the overall mean").rule("x", 0)
    return panels.spec()


def _profile(result: Clustering) -> Picture:
    clusters = best_fits(result)
    means = _standard_means(result.data.filled, clusters)
    sizes = np.bincount(clusters + 1)[means.index + 1]
    # Weighted by size, this is the share of each feature's spread that the clusters account for.
    explained = sizes @ (means - sizes @ means / max(sizes.sum(), 1)) ** 2
    ranked = np.argsort(-np.asarray(explained), kind="stable")
    finding = f"The clusters differ most in {result.data.encoder.titles[ranked[0]]}."
    if len(means) < 2:
        finding = "Fewer than two clusters have rows of their own."
    notes = (
        result.task.rule_note(result),
        cut_note(_MAX_DRAWN, len(ranked), "features, those that differ most,"),
        cut_note(maps.MAX_LEGEND, len(means), "clusters"),
    )
    table = group_table(result, result.shows_rows)
    portraits = (
        [portrait(result, clusters, k) for k in means.index[: maps.MAX_LEGEND]] if len(means) > 1 else []
    )
    return Picture(
        _figure(result, means[np.sort(ranked[:_MAX_DRAWN])]),
        f"{finding} The table beneath says what each is, in your units.",
        notes,
        _with_prototypes(result, table),
        lines=[*portraits, table_note(result, table, result.shows_rows)],
    )


def _describes_few_rows(result: Clustering) -> bool:
    """Whether a cluster or a category is so small that its averages would tell of its rows."""
    categories = [result.data.frame[name].value_counts().min() for name in result.data.encoder.categories]
    sizes = np.bincount(best_fits(result) + 1, minlength=len(result.titles) + 1)[1:]
    return min([*sizes, *categories]) < FEWEST_DESCRIBED


PROFILE = View(
    group="Clusters",
    label="Profiles",
    guide="A marker far from the dotted line means that the cluster is unusual in that feature.",
    draw=_profile,
    reveals_rows=_describes_few_rows,
    suits=has_features,
)
