"""The app's settings and pictures, for scripts and notebooks."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from credal_lab.analysis.analysis import Analysis, with_model
from credal_lab.analysis.case import CASE_CONTROLS
from credal_lab.analysis.design import GROUP
from credal_lab.analysis.page_controls import picture_controls
from credal_lab.analysis.task import Task
from credal_lab.charts.figure import with_slider
from credal_lab.inputs.external import usable_rows
from credal_lab.inputs.plain import as_prepared
from credal_lab.inputs.setup import Dataset, Setup
from credal_lab.inputs.source import Source
from credal_lab.methods._clustering import CLUSTERS
from credal_lab.methods.given import Given
from credal_lab.settings.context import Context, Declared, unknown_keys
from credal_lab.settings.review import review
from credal_lab.settings.values import Settings, as_given
from credal_lab.tasks import CLASSIFY, CLUSTER, GIVEN, TASKS
from credal_lab.views.curves import POSITIVE
from evcore._utils.cache import remembering
from evcore._utils.checks import check_choice
from evcore.belief.masses import Masses
from evcore.data.preparation import Prepared
from evcore.errors import InputError


def _set_up(data: Prepared, settings: Mapping[str, Any]) -> Setup:
    """Where a link has a position, Python has the name of the group's column or of the positive class."""
    if not isinstance(data, Prepared):
        raise InputError(
            "Pass the data as evcore.prepare returns it, so that axes and rows have their names."
        )
    source = Source("", data.table)
    keys = {key: value for key, value in settings.items() if value is not None}
    if GROUP.key in keys:
        keys[GROUP.key] = source.keys_of([check_choice("group", keys[GROUP.key], list(data.table.frame))])
    if POSITIVE.key in keys:
        name = check_choice("positive", str(keys[POSITIVE.key]), data.classes)
        keys[POSITIVE.key] = data.classes.index(name) + 1
    return Setup(settings=Settings(as_given(keys)), dataset=Dataset(source, data))


def _require_usable(settings: Context, controls: Sequence[Declared], subject: str) -> None:
    unknown = unknown_keys(settings.given, controls)
    problems = [f"{subject} has no setting “{key}”." for key in unknown]
    found = review(settings, controls)
    problems += map(str, found.unusable.values())
    if problems:
        raise InputError(" ".join(problems))
    for note in found.orphaned:
        warnings.warn(str(note), stacklevel=4)


@remembering()
def suggest(data: Prepared, method: str = "combined", **settings: Any) -> Any:
    """The estimator with which the app opens `method` on this data, not yet fitted.

    `method` and `settings` take the keys of the app's links, as in `suggest(data, "eknn", k=5)`. Both pages
    have a "mixture": it is the clusterer when `c` is given, or the data has no classes.
    """
    check_choice("method", method, CLASSIFY.fitted_methods | CLUSTER.fitted_methods)
    setup = _set_up(data, settings)
    is_clustering = method in CLUSTER.methods and (CLUSTERS.key in settings or not data.classes)
    task = CLUSTER if is_clustering or method not in CLASSIFY.methods else CLASSIFY
    task.require_usable(data)
    task.methods[method].require_usable(data)
    _require_usable(
        setup.changed(method=method),
        [task.method_choice, *task.methods[method].controls_for(setup)],
        "This method",
    )
    return task.methods[method].build(setup)


def _result_of_masses(masses: Masses, setup: Setup, view: str | None) -> Analysis:
    """Views that count errors read them as predictions, and the others as a partition."""
    is_about_errors = (
        view in CLASSIFY.methods[GIVEN].only_views and view not in CLUSTER.methods[GIVEN].only_views
    )
    task: Task[Any] = CLASSIFY if is_about_errors else CLUSTER
    task.require_usable(setup.data)
    method = task.methods[GIVEN]
    assert isinstance(method, Given)
    return with_model(
        task, setup, method.of(masses[usable_rows(len(masses), setup.data)], setup.data)
    ).refitted()


@remembering()
def plot(model: Any, data: Any, view: str | None = None, **settings: Any) -> go.Figure:
    """A Plotly figure of a model fitted on `data`, or of `Masses` for its rows.

    `data` comes from `prepare`; or it is an array or a data frame, alone or with its classes as `(X, y)`.
    `view` and `settings` take the keys of the app's links, as in `view="mass", subsets=["1", "2-3"]`.
    """
    if isinstance(model, Masses):
        result = _result_of_masses(model, _set_up(as_prepared(data, model), settings), view)
    else:
        classifies = hasattr(model, "__sklearn_tags__") and is_classifier(model)
        task = TASKS["classify" if classifies else "cluster"]
        task.method_of(model)
        check_is_fitted(model)
        result = with_model(task, _set_up(as_prepared(data, model), settings), model)
        result.fit.require_fitted_here()
    if view:
        result = result.changed(view=check_choice("view", view, result.views))
    _require_usable(result, [*picture_controls(result), *CASE_CONTROLS], "This view")
    figure = go.Figure(with_slider(result.picture().figure))
    return figure.update_layout(paper_bgcolor="white", modebar_remove=["sendChartToCloud"])
