"""Views that help to choose a clustering: curves against c or K, and one partition beside another."""

from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import parse_qs

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture

from evcore._cache import remembered
from evcore._kmeans import count_distinct, standard_frame
from evcore._parallel import run_each
from evcore._types import Array
from evcore.analysis.methods import ask_estimator
from evcore.analysis.methods.clusterers import model_input
from evcore.analysis.result import Result, ask_titles, fit
from evcore.analysis.settings import Choice, Form, Number, Text
from evcore.analysis.verdicts import statuses
from evcore.analysis.views.base import Picture, plane_of, sample
from evcore.analysis.views.pairs import space_of
from evcore.analysis.views.partition import add_partition
from evcore.belief.labels import bayesian, with_doubt
from evcore.belief.masses import Masses
from evcore.cluster._numbering import stable_order
from evcore.cluster.comparison import Comparison, compare_partitions
from evcore.data.preparation import Prepared
from evcore.errors import InputError
from evcore.viz import charts
from evcore.viz.figure import Panels

_GUIDE_ROWS, _RESAMPLES, _COMPARED_POINTS = 1000, 5, 3000


def _fit_part(estimator: Any, data: Prepared, rows: Array) -> Any:
    return clone(estimator).fit(
        data.X[np.ix_(rows, rows)] if data.is_matrix else model_input(estimator, data, data.X[rows])
    )


def _qualities(estimator: Any, data: Prepared, rows: Array, n_clusters: int) -> tuple[float, float, float]:
    """Nonspecificity, silhouette, and the mean agreement with fits on 80% of the rows."""
    trial = clone(estimator).set_params(n_clusters=n_clusters)
    model, rng, agreements = _fit_part(trial, data, rows), np.random.default_rng(0), []
    for _ in range(_RESAMPLES):
        part = np.sort(rng.permutation(len(rows))[: 4 * len(rows) // 5])
        agreements.append(
            adjusted_rand_score(model.labels_[part], _fit_part(trial, data, rows[part]).labels_)
        )
    space = space_of(model, data.X[rows])
    distances = space.to(space.rows, slice(None)) * (1 - np.eye(len(rows)))
    silhouette = (
        silhouette_score(distances, model.labels_, metric="precomputed")
        if len(set(model.labels_)) > 1
        else 0.0
    )
    return float(model.masses_.nonspecificity().mean()), float(silhouette), float(np.mean(agreements))


@remembered
def _curves(estimator: Any, data: Prepared, most: int, n_jobs: int | None) -> pd.DataFrame:
    rows = sample(len(data.X), _GUIDE_ROWS)
    # A resample must still hold c distinct rows, whichever it loses.
    most = min(most, len(rows) // 2, count_distinct(data.X[rows], len(rows)) - 1)
    if most < 2:
        raise InputError("There are too few distinct rows to compare numbers of clusters. Add rows.")
    counts = range(2, most + 1)
    values = run_each(
        partial(_qualities, estimator, data, rows), counts, n_jobs, "Trying numbers of clusters"
    )
    return pd.DataFrame(
        values, pd.Index(counts, name="clusters"), ["nonspecificity", "silhouette", "stability"]
    )


def how_many(form: Form, result: Result) -> Picture:
    model, data = result.model, result.data
    if "n_clusters" not in model.get_params():
        return _clusters_by_k(result)
    most = form.ask(Number("most", "Try up to", "The largest number of clusters to try.", 6, 3, 10))
    table = _curves(clone(model).set_params(n_clusters=2), data, most, model.n_jobs)
    panels = Panels(
        [
            "Nonspecificity: lower is crisper",
            "Silhouette: higher is tighter",
            "Stability: higher repeats better",
        ],
        height=360,
    )
    for panel, (name, values) in enumerate(table.items()):
        panels.add(charts.curve(table.index, values, name, panel, showlegend=False), panel)
        if model.n_clusters <= most:
            panels.rule("x", model.n_clusters, panel, "now")
    sentence = (
        f"Nonspecificity is lowest at {table['nonspecificity'].idxmin()} clusters, the silhouette highest "
        f"at {table['silhouette'].idxmax()}, "
        f"and stability highest at {table['stability'].idxmax()}. "
        "They measure different things, so weigh them against what you know."
    )
    note = f"Measured on a sample of {_GUIDE_ROWS:,} rows." * (len(data.X) > _GUIDE_ROWS)
    return Picture(panels.axis("x", "clusters (c)", dtick=1).spec(), sentence, (note,), table)


def _clusters_by_k(result: Result) -> Picture:
    ks = result.method.sweeps["k"].values(result.model, result.data)
    counts = [fit(clone(result.model).set_params(n_neighbors=k), result.data).n_clusters_ for k in ks]
    panels = Panels().add(charts.curve(ks, counts)).rule("x", result.model.n_neighbors_, label="now")
    panels.axis("x", "neighbours (K)").axis("y", "clusters found", rangemode="tozero")
    return Picture(
        panels.spec(),
        f"K = {result.model.n_neighbors_} gives {result.model.n_clusters_} clusters. "
        "A long flat stretch marks a number that the data supports.",
    )


@remembered
def _baseline(data: Prepared, kind: str, n_clusters: int) -> Masses:
    rows = standard_frame(data.X)[0]
    if kind == "kmeans":
        shares = np.eye(n_clusters)[KMeans(n_clusters, n_init=5, random_state=0).fit_predict(rows)]
    else:
        shares = GaussianMixture(n_clusters, random_state=0).fit(rows).predict_proba(rows)
    return bayesian(shares[:, stable_order(shares, rows)], [f"Group {k + 1}" for k in range(n_clusters)])


@remembered
def _compare(values: tuple[Array, Array], focal: tuple[Array, Array]) -> Comparison:
    return compare_partitions(
        *(Masses._of(v, f, range(f.shape[1])) for v, f in zip(values, focal, strict=True))
    )


def _ask_other(form: Form, result: Result) -> tuple[str, Result | None, Masses]:
    """The other partition's label, its result if it is one of ours, and its masses under their titles."""
    data, count = result.data, len(result.titles)
    with form.quietly():
        pinned = form.ask(
            Text(
                "pinned",
                "Pinned result",
                "The settings of the result to compare with.",
                "",
                follows_data=True,
            )
        )
    options = {"pinned": "The pinned result"} if pinned else {}
    options |= {"classes": "The known classes"} if data.classes else {}
    options |= {} if data.is_matrix else {"kmeans": "k-means", "mixture": "A Gaussian mixture"}
    if not options:
        raise InputError("There is nothing to compare with yet. Pin this result, then change a setting.")
    key = form.ask(
        Choice(
            "against",
            "Compare with",
            "To compare two settings, pin one and then move a slider.",
            next(iter(options)),
            options,
        )
    )
    if key == "pinned":
        other = ask_titles(Form(), fit(ask_estimator(Form(parse_qs(pinned)), "cluster", data), data), data)
        return f"Pinned: {other.method.label}, {len(other.titles)} clusters", other, other.model.masses_
    if key == "classes":
        return options[key], None, with_doubt(data.codes, 0.0, data.classes)
    return options[key], None, _baseline(data, key, count)


def compare(form: Form, result: Result) -> Picture:
    (label, other, theirs), ours = _ask_other(form, result), result.model.masses_
    named = other or replace(result, titles=tuple(map(str, theirs.classes)))
    plane, sides = plane_of(form, result), [statuses(result), statuses(named, masses=theirs)]
    if other is None:
        sides[1].names[:] = ["no class" if name == "any cluster" else name for name in sides[1].names]
    panels = plane.panels(["This result", label])
    note = add_partition(panels, 0, plane, result, sides[0], _COMPARED_POINTS)
    add_partition(panels, 1, plane, other, sides[1], _COMPARED_POINTS)
    counts = pd.crosstab(sides[0].codes, sides[1].codes)
    table = counts.set_axis([sides[0].names[j] for j in counts.index]).set_axis(
        [sides[1].names[j] for j in counts.columns], axis=1
    )
    indices = _compare((ours.values, theirs.values), (ours.focal, theirs.focal))
    known = theirs.mass(theirs.classes) < 1 if other is None and len(theirs.classes) > 1 else slice(None)
    agreement = adjusted_rand_score(result.model.labels_[known], theirs.contour().argmax(axis=1)[known])
    sentence = (
        f"Forced to one cluster a row, the two agree with an adjusted Rand index of {agreement:.2f}, where "
        "1 is identical and 0 is chance."
    )
    scores = (
        "Credal Rand indices: "
        f"consistency {indices.consistency:.3f} (they do not contradict each other) and similarity "
        f"{indices.similarity:.3f} (they say the same). Pairwise nonspecificity, or vagueness: "
        f"{indices.nonspecificity[0]:.3f} here, "
        f"{indices.nonspecificity[1]:.3f} there.{' Estimated on two million pairs.' * (not indices.exact)}"
    )
    return Picture(
        panels.spec(height=360), sentence, (scores, plane.statement, note), table.rename_axis("this result")
    )
