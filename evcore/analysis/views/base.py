"""What a view is, and the drawing steps that views share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evcore._types import Array
from evcore.analysis.case import Case, ask_case
from evcore.analysis.explanation import Card
from evcore.analysis.plane import Plane, ask_plane
from evcore.analysis.result import Result
from evcore.analysis.settings import Form
from evcore.analysis.verdicts import Verdicts
from evcore.errors import InputError
from evcore.viz import maps
from evcore.viz.figure import Panels, Spec
from evcore.viz.style import SEVERAL, colour

MAX_POINTS, MAX_POINTS_ON_MAPS = 20_000, 1000


@dataclass(frozen=True)
class Picture:
    """A figure with the sentence that reads it.

    plane: set when a click selects a case. card: the case explained. rows: the place among the usable rows
    of each line of `table`, when table and figure are linked.
    """

    figure: Spec
    sentence: str
    notes: tuple[str, ...] = ()
    table: pd.DataFrame | None = None
    plane: Plane | None = None
    card: Card | None = None
    rows: Array | None = None


@dataclass(frozen=True)
class View:
    """guide: how to read the picture, for someone new to the theory."""

    group: str
    label: str
    guide: str
    draw: Callable[[Form, Result], Picture]
    suits: Callable[[Result], bool] = lambda result: True


def has_features(result: Result) -> bool:
    return not result.data.is_matrix


def is_a(*kinds: type) -> Callable[[Result], bool]:
    return lambda result: isinstance(result.model, kinds)


def plane_of(form: Form, result: Result) -> Plane:
    # With many features held at their medians, a slice can miss whole classes.
    return ask_plane(form, result.data, not result.is_clustering and result.data.X.shape[1] <= 4)


def picked_case(form: Form, result: Result) -> Case | None:
    """The case that the user has clicked on, if any."""
    try:
        with form.quietly():
            return ask_case(form, result.data) if "row" in form.given else None
    except InputError as error:  # Other features have left the row out; the picture still stands.
        form.notes.append(str(error))
        return None


def mark_case(panels: Panels, plane: Plane, case: Case | None) -> None:
    if case is not None:
        spot = plane.project(case.X) if case.position is None else plane.xy[[case.position]]
        for panel in range(panels.count):
            panels.add(maps.rings(spot, "chosen case"), panel)


def sample(n_rows: int, at_most: int, sizes: Array | None = None) -> Array:
    """Positions of the rows to draw. Given each row's number of clusters, outliers come first, and
    ambiguous rows may fill up to three quarters."""
    if n_rows <= at_most:
        return np.arange(n_rows)
    order = np.random.default_rng(0).permutation(n_rows)
    if sizes is not None:
        unusual = np.concatenate([order[sizes[order] == 0], order[sizes[order] > 1]])
        kept = 3 * at_most // 4
        order = np.concatenate([unusual[:kept], order[sizes[order] == 1], unusual[kept:]])
    return np.sort(order[:at_most])


def thinning_note(shown: Array, n_rows: int, favoured: bool = False) -> str:
    first = ", outliers and ambiguous rows first" * favoured
    return f"{len(shown):,} of the {n_rows:,} rows are drawn{first}. Results use them all." * (
        len(shown) < n_rows
    )


def _dots(plane: Plane, rows: Array, label: str, style: Spec, total: int) -> Spec:
    return maps.dots(plane.xy[rows], plane.data.names[rows], rows, label, style, total)


def _coloured(plane: Plane, rows: Array, codes: Array, label: str, total: int) -> Spec:
    return _dots(plane, rows, label, {"color": [colour(k) for k in codes]}, total)


def class_dots(plane: Plane, codes: Array, titles: tuple[str, ...], shown: Array) -> list[Spec]:
    """Rows by class; those without one are hollow."""
    present = np.unique(codes[shown])
    if len(present) > maps.MAX_LEGEND:
        return [_coloured(plane, shown, codes[shown], "coloured by class", len(shown))]
    order = sorted(present, key=lambda k: k < 0)
    return [
        _dots(
            plane,
            shown[codes[shown] == k],
            titles[k] if k >= 0 else "no class",
            maps.class_style(k),
            len(shown),
        )
        for k in order
    ]


def status_dots(plane: Plane, verdicts: Verdicts, shown: Array) -> list[Spec]:
    """Rows by their set of clusters. When the sets are many, they are grouped by kind."""
    codes, sizes, traces = verdicts.codes[shown], verdicts.members.sum(axis=1), []
    many_sure, many_between = (sizes == 1).sum() > maps.MAX_LEGEND, (sizes > 1).sum() > maps.MAX_LEGEND - 5
    grouped = ((sizes == 1) & many_sure) | ((sizes > 1) & many_between)
    if many_sure:
        sure = sizes[codes] == 1
        traces.append(
            _coloured(
                plane, shown[sure], verdicts.members.argmax(axis=1)[codes[sure]], "in one cluster", len(shown)
            )
        )
    for code in np.unique(codes[~grouped[codes]]):
        traces.append(
            _dots(
                plane,
                shown[codes == code],
                verdicts.names[code],
                maps.set_style(verdicts.members[code]),
                len(shown),
            )
        )
    if many_between:
        hollow = {"color": SEVERAL, "symbol": "diamond-open", "line": {"width": 1.2}}
        traces.append(_dots(plane, shown[sizes[codes] > 1], "between clusters", hollow, len(shown)))
    return traces


def prototypes(plane: Plane, result: Result, centres: Array | None = None) -> list[Spec]:
    model = result.model
    if hasattr(model, "prototypes_"):
        owners, spots = model.memberships_.argmax(axis=1), plane.project(model.prototypes_)
        names = [f"Prototype {i + 1}, mostly {result.titles[k]}" for i, k in enumerate(owners)]
    elif hasattr(model, "cluster_centers_"):
        spots = plane.project(model.cluster_centers_ if centres is None else centres)
        owners, names = range(len(spots)), [f"Prototype of {title}" for title in result.titles]
    else:
        return []
    return [maps.landmarks(spots, "prototypes", names, [colour(k) for k in owners])]
