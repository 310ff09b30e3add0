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
from evcore._utils.types import Array

_MAX_DRAWN = 15
_MAX_LISTED = 200


def _members(result: Clustering) -> Array:
    """Each row's cluster, or −1 unless it best fits a single one."""
    verdicts = result.statuses
    return np.where(verdicts.sizes == 1, verdicts.members.argmax(axis=1)[verdicts.codes], -1)


def _standard_means(X: Array, clusters: Array) -> pd.DataFrame:
    spread = X.std(axis=0)
    standard = (X - X.mean(axis=0)) / np.where(spread > 0, spread, 1)
    return pd.DataFrame(standard).groupby(clusters).mean().drop(-1, errors="ignore")


def _typical(values: pd.Series) -> str:
    if values.empty:
        return "no rows"
    if values.dtype.kind == "f":
        return f"{number(values.mean())} ± {number(values.std(ddof=0), 3)}"
    shares = values.value_counts(normalize=True)
    return f"{shares.index[0]} ({shares.iloc[0]:.0%})"


def _table(result: Clustering, clusters: Array) -> pd.DataFrame:
    encoder = result.data.encoder
    surely, possibly = result.statuses.approximation_sizes().T
    lines = {
        "rows surely in it": [f"{n:,}" for n in surely],
        "rows possibly in it": [f"{n:,}" for n in possibly],
    }
    for name, column in result.data.frame.iloc[:, :_MAX_LISTED].items():
        measure = "commonest" if name in encoder.categories else "mean ± s.d."
        lines[f"{name}: {measure}"] = [_typical(column[clusters == k].dropna()) for k in range(len(surely))]
    prototypes = result.method.prototypes(result.model)
    if prototypes and len(prototypes.X) == len(surely):
        centres = encoder.decode(prototypes.X).iloc[:, :_MAX_LISTED].select_dtypes("number")
        lines |= {
            f"{name}: prototype": [number(value) for value in column] for name, column in centres.items()
        }
    return pd.DataFrame(lines, index=list(result.titles)).T.rename_axis("in your units")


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
    ranked = np.argsort(-means.std(ddof=0).fillna(0).to_numpy(), kind="stable")
    finding = f"The clusters differ most in {result.data.encoder.titles[ranked[0]]}."
    if len(means) < 2:
        finding = "Fewer than two clusters have rows of their own."
    notes = (
        result.task.rule_note(result),
        cut_note(_MAX_DRAWN, len(ranked), "features, those that differ most,"),
        cut_note(maps.MAX_LEGEND, len(means), "clusters"),
        cut_note(_MAX_LISTED, result.data.frame.shape[1], "features in the table"),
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
