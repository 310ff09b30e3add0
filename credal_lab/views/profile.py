"""What sets each cluster apart."""

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.privacy import FEWEST_DESCRIBED
from credal_lab.analysis.view import Picture, View
from credal_lab.charts import charts, maps
from credal_lab.charts.figure import Panels, Spec
from credal_lab.phrases import cut_note, number
from credal_lab.views.drawing import has_features
from credal_lab.wording.clusters import portrait
from credal_lab.wording.description import MAX_FEATURES, describe_groups
from evcore._utils.types import Array

_MAX_DRAWN = 15


def _members(result: Clustering) -> Array:
    """Each row's cluster, or −1 unless it best fits a single one."""
    verdicts = result.statuses
    return np.where(verdicts.sizes == 1, verdicts.members.argmax(axis=1)[verdicts.codes], -1)


def _standard_means(X: Array, clusters: Array) -> pd.DataFrame:
    spread = X.std(axis=0)
    standard = (X - X.mean(axis=0)) / np.where(spread > 0, spread, 1)
    return pd.DataFrame(standard).groupby(clusters).mean().drop(-1, errors="ignore")


def _table(result: Clustering, clusters: Array) -> pd.DataFrame:
    members = {title: clusters == k for k, title in enumerate(result.titles)}
    surely, possibly = result.statuses.approximation_sizes().T
    sizes = pd.DataFrame([surely, possibly], ["rows surely in it", "rows possibly in it"], list(members))
    parts = [sizes.map("{:,}".format), describe_groups(result.data, members, result.shows_rows)]
    prototypes = result.method.prototypes(result.model)
    if prototypes and len(prototypes.X) == len(members) and result.shows_rows:
        encoder = result.data.encoder
        centres = encoder.decode(prototypes.X).iloc[:, :MAX_FEATURES]
        numbers = centres.drop(columns=list(encoder.categories), errors="ignore")
        parts.append(numbers.map(number).add_suffix(": prototype").T.set_axis(list(members), axis=1))
    return pd.concat(parts).rename_axis("in your units")


def _figure(result: Clustering, means: pd.DataFrame) -> Spec:
    panels = Panels(height=min(430, 150 + 34 * means.shape[1]))
    for k in means.index[: maps.MAX_LEGEND]:
        style = {"mode": "markers", "marker": {"size": 13} | maps.class_style(k), "hovertemplate": "%{x:.2f}"}
        panels.add(charts.curve(means.loc[k], np.arange(means.shape[1]), result.titles[k], k) | style)
    panels.categories("y", [result.data.encoder.titles[j] for j in means]).axis("y", showgrid=True)
    panels.axis("x", "standard deviations from the overall mean").rule("x", 0)
    return panels.spec()


def _profile(result: Clustering) -> Picture:
    clusters = _members(result)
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
        cut_note(MAX_FEATURES, result.data.frame.shape[1], "features in the table"),
    )
    return Picture(
        _figure(result, means[np.sort(ranked[:_MAX_DRAWN])]),
        f"{finding} The table describes the rows that best fit each cluster, in your units.",
        notes,
        _table(result, clusters),
        lines=[portrait(result, clusters, k) for k in means.index[: maps.MAX_LEGEND]]
        if len(means) > 1
        else (),
    )


def _describes_few_rows(result: Clustering) -> bool:
    """Whether a cluster or a category is so small that its averages would tell of its rows."""
    categories = [result.data.frame[name].value_counts().min() for name in result.data.encoder.categories]
    sizes = np.bincount(_members(result) + 1, minlength=len(result.titles) + 1)[1:]
    return min([*sizes, *categories]) < FEWEST_DESCRIBED


PROFILE = View(
    group="Clusters",
    label="Profiles",
    guide="A marker far from the dotted line means that the cluster is unusual in that feature.",
    draw=_profile,
    reveals_rows=_describes_few_rows,
    suits=has_features,
)
