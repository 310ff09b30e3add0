"""Views of a credal partition."""

import numpy as np
import pandas as pd

from evcore._types import Array
from evcore.analysis.explanation import explain
from evcore.analysis.plane import Plane
from evcore.analysis.result import Result
from evcore.analysis.settings import Choice, Form
from evcore.analysis.tables import findings
from evcore.analysis.verdicts import STATUS_RULES, Verdicts, ask_status_rule, status_sentence, statuses
from evcore.analysis.views.base import (
    MAX_POINTS,
    Picture,
    class_dots,
    mark_case,
    picked_case,
    plane_of,
    prototypes,
    sample,
    status_dots,
    thinning_note,
)
from evcore.analysis.views.maps import finish
from evcore.viz import charts, maps
from evcore.viz.figure import ROWS, Panels

_MAX_BARS, _MAX_LISTED = 400, 5000


def _rule_note(rule: str) -> str:
    return f"Each row is assigned to {STATUS_RULES[rule].lower()}."


def add_hulls(panels: Panels, panel: int, plane: Plane, verdicts: Verdicts, lower: bool) -> None:
    for k, holds in enumerate(verdicts.members.T):
        chosen = holds & (verdicts.members.sum(axis=1) == 1) if lower else holds
        panels.add(maps.hull(plane.xy[chosen[verdicts.codes]], k, lower), panel)


def add_partition(
    panels: Panels,
    panel: int,
    plane: Plane,
    result: Result | None,
    verdicts: Verdicts,
    at_most: int = MAX_POINTS,
) -> str:
    """The rows by status, with the prototypes. Returns a note if they are thinned."""
    shown = sample(len(plane.xy), at_most, verdicts.sizes)
    panels.add(status_dots(plane, verdicts, shown) + (prototypes(plane, result) if result else []), panel)
    return thinning_note(shown, len(plane.xy), favoured=True)


def partition(form: Form, result: Result) -> Picture:
    rule, plane = ask_status_rule(form), plane_of(form, result)
    verdicts, panels = statuses(result, rule), plane.panels([""])
    add_hulls(panels, 0, plane, verdicts, lower=False)
    add_hulls(panels, 0, plane, verdicts, lower=True)
    note = add_partition(panels, 0, plane, result, verdicts)
    return finish(form, result, plane, panels, status_sentence(verdicts), f"{_rule_note(rule)} {note}")


def approximations(form: Form, result: Result) -> Picture:
    rule, plane = ask_status_rule(form), plane_of(form, result)
    verdicts = statuses(result, rule)
    panels = plane.panels(["Surely in: the lower approximations", "Possibly in: the upper approximations"])
    for panel in (0, 1):
        add_hulls(panels, panel, plane, verdicts, lower=panel == 0)
        note = add_partition(panels, panel, plane, result, verdicts, MAX_POINTS // 2)
    sizes = cluster_sizes(verdicts)
    listed = "; ".join(
        f"{title}: {low:,} to {high:,}" for title, (low, high) in zip(result.titles[:6], sizes, strict=False)
    )
    sentence = (
        "Each cluster has rows that are surely in it and rows that possibly are. "
        f"{listed}{'; …' * (len(sizes) > 6)}."
    )
    return finish(form, result, plane, panels, sentence, f"{_rule_note(rule)} {note}")


def cluster_sizes(verdicts: Verdicts) -> Array:
    """(c, 2): how many rows are surely, and possibly, in each cluster."""
    counts = np.bincount(verdicts.codes, minlength=len(verdicts.names))
    return np.column_stack(
        [counts * (verdicts.members.sum(axis=1) == 1) @ verdicts.members, counts @ verdicts.members]
    )


def status_counts(form: Form, result: Result) -> Picture:
    verdicts = statuses(result, ask_status_rule(form))
    counts = np.bincount(verdicts.codes)
    common = np.sort(np.argsort(-counts, kind="stable")[:20])
    panels = Panels().add(charts.bars(counts[common], [verdicts.tints[j] for j in common], digits=",d"))
    panels.categories("y", [verdicts.names[j] for j in common]).axis(
        "x", "rows", range=[0, 1.12 * counts.max()]
    )
    return Picture(
        panels.spec(), status_sentence(verdicts), ("Only the 20 commonest are shown." * (len(counts) > 20),)
    )


def masses_by_row(form: Form, result: Result) -> Picture:
    verdicts, masses = statuses(result), result.model.masses_
    shown, few = sample(len(masses), _MAX_BARS, verdicts.sizes), len(masses) <= 40
    if not few:
        shown = shown[np.lexsort((-masses.values[shown].max(axis=1), verdicts.codes[shown]))]
    heavy = np.sort(np.argsort(-masses.values[shown].sum(axis=0), kind="stable")[:40])
    names, titles = (
        list(result.data.names[shown]),
        [result.set_title(members) for members in masses.focal[heavy]],
    )
    traces = charts.stacked_masses(
        masses.values[shown][:, heavy], masses.focal[heavy], titles, names, across=False
    )
    panels = Panels().add([trace | {"meta": ROWS} for trace in traces]).axis("y", "mass", range=[0, 1])
    panels.categories("x", names, title="row") if few else panels.axis(
        "x", "rows, grouped by status", showticklabels=False, showgrid=False
    )
    notes = (
        thinning_note(shown, len(masses), True),
        "Only the 40 heaviest sets are drawn." * (len(masses.focal) > 40),
    )
    return Picture(
        panels.spec(bargap=0.15 if few else 0),
        f"Each bar is one row's mass, shared out. {status_sentence(verdicts)}",
        notes,
    )


def row_table(form: Form, result: Result) -> Picture:
    """The rows in a table beside the plot; selecting in either selects in both."""
    data, plane = result.data, plane_of(form, result)
    if result.is_clustering:
        kinds = {
            "unsure": "Ambiguous rows and outliers",
            "between": "Between clusters",
            "outliers": "Outliers",
            "sure": "Sure",
            "all": "All rows",
        }
        verdicts = statuses(result, ask_status_rule(form))
        sizes = verdicts.sizes
        masks = {
            "unsure": sizes != 1,
            "between": sizes > 1,
            "outliers": sizes == 0,
            "sure": sizes == 1,
            "all": sizes >= 0,
        }
    else:
        kinds = ({} if data.labelled.all() else {"unlabelled": "Rows without a class"}) | {"all": "All rows"}
        masks = {"unlabelled": ~data.labelled, "all": np.ones(len(data.X), dtype=bool)}
    matching = np.flatnonzero(
        masks[form.ask(Choice("list", "List", "Which rows the table holds.", next(iter(kinds)), kinds))]
    )
    listed, panels = matching[:_MAX_LISTED], plane.panels([""])
    if result.is_clustering:
        note, sentence = add_partition(panels, 0, plane, result, verdicts), status_sentence(verdicts)
    else:
        shown = sample(len(data.X), MAX_POINTS)
        panels.add(class_dots(plane, data.codes, result.titles, shown))
        note, sentence = (
            thinning_note(shown, len(data.X)),
            "The table gives the decision for each row, with belief and plausibility.",
        )
    table = pd.DataFrame()
    if len(listed):
        table = findings(form, result, positions=listed)
        if result.is_clustering:
            table.insert(2, "fits no cluster", table.pop("conflict"))
        table = table[[name for name in table if not name.startswith("mass: ")][:40]]
        table = table.set_axis(pd.Index(data.names[listed], name="row"))
    case = picked_case(form, result)
    mark_case(panels, plane, case)
    cut = f"The table lists the first {len(listed):,} of {len(matching):,}; the download has them all." * (
        len(listed) < len(matching)
    )
    notes = plane.statement, note, cut, "No row is of the kind chosen under “List”." * (not len(listed))
    figure = panels.spec(height=300)
    return Picture(
        figure,
        f"{sentence} Click a point or tick a line to find it in the other.",
        notes,
        table if len(listed) else None,
        plane,
        explain(result, case) if case else None,
        listed,
    )


def profile(form: Form, result: Result) -> Picture:
    data, verdicts = result.data, statuses(result, ask_status_rule(form))
    sure = verdicts.sizes == 1
    owner, sizes = verdicts.members.argmax(axis=1)[verdicts.codes[sure]], cluster_sizes(verdicts)
    lines = {
        "rows surely in it": [f"{n:,}" for n in sizes[:, 0]],
        "rows possibly in it": [f"{n:,}" for n in sizes[:, 1]],
    }
    clusters = range(len(result.titles))
    for name, column in data.frame[sure].iloc[:, :200].items():
        groups = [column[owner == k].dropna() for k in clusters]
        lines[f"{name}: {'commonest' if name in data.encoder.categories else 'mean ± s.d.'}"] = [
            _typical(group) for group in groups
        ]
    if hasattr(result.model, "cluster_centers_"):
        centres = data.encoder.decode(result.model.cluster_centers_).select_dtypes("number").iloc[:, :200]
        lines |= {
            f"{name}: prototype": [f"{value:.4g}" for value in column] for name, column in centres.items()
        }

    spread = data.X.std(axis=0)
    means = (
        pd.DataFrame((data.X[sure] - data.X.mean(axis=0)) / np.where(spread > 0, spread, 1))
        .groupby(owner)
        .mean()
    )
    telling = np.sort(np.argsort(-np.nan_to_num(means.std(ddof=0).to_numpy()), kind="stable")[:15])
    titles, panels = (
        [data.encoder.titles[j] for j in telling],
        Panels(height=min(430, 150 + 34 * len(telling))),
    )
    for k in means.index[: maps.MAX_LEGEND]:
        style = {"size": 13} | maps.class_style(k)
        panels.add(
            charts.curve(
                means.loc[k, telling],
                np.arange(len(telling)),
                result.titles[k],
                k,
                mode="markers",
                marker=style,
                hovertemplate="%{x:.2f}",
            )
        )
    panels.categories("y", titles).axis("y", showgrid=True).axis(
        "x", "standard deviations from the overall mean"
    ).rule("x", 0)
    sentence = (
        f"The clusters differ most in {data.encoder.titles[int(means.std(ddof=0).argmax())]}."
        if len(means) > 1
        else "Fewer than two clusters have sure rows."
    )
    table = pd.DataFrame(lines, index=list(result.titles)).T.rename_axis("in your units")
    return Picture(
        panels.spec(), f"{sentence} The table describes each cluster's sure rows in your units.", table=table
    )


def _typical(values: pd.Series) -> str:
    if values.empty:
        return "no sure rows"
    if values.dtype.kind == "f":
        return f"{values.mean():.4g} ± {values.std(ddof=0):.3g}"
    shares = values.value_counts(normalize=True)
    return f"{shares.index[0]} ({shares.iloc[0]:.0%})"
