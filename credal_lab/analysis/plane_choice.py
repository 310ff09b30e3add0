"""The controls that choose the plane."""

from dataclasses import replace

import numpy as np

from credal_lab.analysis.analysis import Analysis
from credal_lab.analysis.plane import (
    Plane,
    drawable,
    most_telling,
    principal_plane,
    scaled_plane,
    separating_plane,
    slice_plane,
)
from credal_lab.analysis.privacy import COARSE_SIDE, FEWEST_DESCRIBED
from credal_lab.inputs.generators import CANVAS
from credal_lab.inputs.setup import THE_ROWS, Setup
from credal_lab.inputs.source import DRAWN
from credal_lab.phrases import sentences
from credal_lab.settings.context import AnyControl
from credal_lab.settings.controls import Choice, Whole
from credal_lab.settings.owners import Owner, by_name
from evcore._utils.types import Array

_DRAFT_SIDE = 32
# With more features than this held at their medians, a slice can miss whole classes.
_MAX_SLICED_FEATURES = 4


def _has_a_choice(result: Analysis) -> bool:
    return not result.data.is_matrix and len(result.data.encoder.titles) > 2


def _is_a_slice(result: Analysis) -> bool:
    return _has_a_choice(result) and result[PLANE] == "features"


def _usual_plane(result: Analysis) -> str:
    is_narrow = result.data.X.shape[1] <= _MAX_SLICED_FEATURES
    # Any other plane would only tilt these two.
    has_only_two = len(drawable(result.data)) == 2
    return (
        "features" if has_only_two or (result.task.supervised and is_narrow) else next(iter(_planes(result)))
    )


def _planes(result: Analysis) -> dict[str, str]:
    labels = result.fit.labels
    has_groups = len(np.unique(labels[labels >= 0])) > 1
    separating = {"separating": "The plane that separates best"} if has_groups else {}
    return separating | {"principal": "The principal plane", "features": "Two features"}


def _axes(result: Analysis) -> dict[str, str]:
    titles = result.data.encoder.titles
    return {str(j + 1): titles[j] for j in drawable(result.data)}


def _usual_x(result: Analysis) -> str:
    return str(most_telling(result.data)[0] + 1)


def _usual_y(result: Analysis) -> str:
    first, second = (str(j + 1) for j in most_telling(result.data))
    return first if result[ACROSS] == second else second


def _own_titles(result: Setup) -> list[str]:
    """Under the table's own names, so that a choice outlasts a new name to show."""
    if result.data.is_matrix:
        return []
    own = dict(zip(result.data.frame, result.data.feature_columns, strict=True))
    return [
        own[name] if level is None else f"{own[name]} = {level}"
        for name, level in result.data.encoder.columns
    ]


_A_FEATURE = Owner(
    "a feature that is no longer used",
    Setup,
    _own_titles,
    by_name(),
)
PLANE = Choice(
    "plane",
    "Draw on",
    "The model uses every feature; a picture shows two directions. "
    "The principal plane shows most of the spread.",
    reads=Analysis,
    default=_usual_plane,
    options=_planes,
    when=_has_a_choice,
)
ACROSS = Choice(
    "x",
    "Across",
    "The feature on the horizontal axis.",
    reads=Analysis,
    default=_usual_x,
    options=_axes,
    when=_is_a_slice,
    owner=_A_FEATURE,
)
UP = Choice(
    "y",
    "Up",
    "The feature on the vertical axis.",
    reads=Analysis,
    default=_usual_y,
    options=lambda result: {key: title for key, title in _axes(result).items() if key != result[ACROSS]},
    when=_is_a_slice,
    owner=_A_FEATURE,
)
HOLD = Whole(
    "hold",
    "Hold the rest at row",
    "In a map, the features that are not drawn keep this row's values. 0 keeps them at their medians.",
    reads=Analysis,
    default=0,
    low=0,
    high=lambda result: len(result.data.table.frame),
    typed=True,
    when=_is_a_slice,
    owner=THE_ROWS,
    place="fold",
    about_a_row=True,
)
PLANE_CONTROLS: tuple[AnyControl, ...] = (PLANE, ACROSS, UP, HOLD)


def plane_of(result: Analysis) -> Plane:
    plane = _chosen_plane(result)
    if result.source.key == DRAWN and plane.titles == ("x", "y"):
        plane = plane.within(-CANVAS, CANVAS)  # What was left empty is part of the drawing.
    if not result.shows_rows:
        plane = replace(plane, shows_rows=False)
        if result.method.maps_outline_rows:
            blank = (
                f"Any map is left blank where under {FEWEST_DESCRIBED} rows lie near, as it would show them."
            )
            statement = sentences(plane.statement, blank)
            plane = replace(plane, statement=statement, hides_lone_rows=True, finest_grid=COARSE_SIDE)
    if result.is_draft:
        plane = replace(plane, finest_grid=_DRAFT_SIDE)
    if not result.data.has_gaps:
        return plane
    return replace(
        plane, statement=f"{plane.statement} A row is drawn at the median of a feature that it lacks.".strip()
    )


def rows_within(result: Analysis, outline: Array) -> Array:
    return plane_of(result).rows_within(outline)


def _chosen_plane(result: Analysis) -> Plane:
    data = result.data
    if data.is_matrix:
        return scaled_plane(data)
    if not _has_a_choice(result):
        return slice_plane(data, 0, len(data.encoder.titles) - 1, 0)
    if result[PLANE] == "separating":
        return separating_plane(data, result.fit.labels, result.fit.separates_in_spreads, result.task.noun)
    if result[PLANE] == "principal":
        return principal_plane(data)
    return slice_plane(data, int(result[ACROSS]) - 1, int(result[UP]) - 1, result[HOLD])
