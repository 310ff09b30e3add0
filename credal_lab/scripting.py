"""The app's settings and pictures, for scripts and notebooks."""

import warnings
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import plotly.graph_objects as go
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from credal_lab.analysis.analysis import Analysis, with_model
from credal_lab.analysis.case import CASE_CONTROLS
from credal_lab.analysis.design import SITE, SITE_IN_FILES, SITES, TEST
from credal_lab.analysis.page_controls import picture_controls
from credal_lab.analysis.task import Task
from credal_lab.charts.figure import Spec, with_slider
from credal_lab.inputs.columns import GROUP, NO_COLUMN, RUNS, TARGET
from credal_lab.inputs.plain import as_prepared
from credal_lab.inputs.setup import Dataset, Setup
from credal_lab.inputs.source import Source
from credal_lab.methods._clustering import CLUSTERS
from credal_lab.methods.given import GIVEN, Given
from credal_lab.methods.own import ClusterAdapter, OwnMethod, own_method
from credal_lab.settings.context import Context, Declared, unknown_keys
from credal_lab.settings.controls import Choice
from credal_lab.settings.review import review
from credal_lab.settings.values import Settings, as_given
from credal_lab.tasks import CLASSIFY, CLUSTER, TASKS
from credal_lab.views.curves import POSITIVE
from credal_lab.views.mass_function import mass_figure
from evcore._utils.cache import remembering
from evcore._utils.checks import check_choice
from evcore._utils.gaps import keeps_gaps
from evcore.belief.masses import Masses
from evcore.data.findings import InRuns
from evcore.data.prepared import Prepared, as_table
from evcore.data.result_rows import rows_of_masses
from evcore.data.second_table import typed_like
from evcore.data.table import Table
from evcore.errors import InputError
from evcore.evaluation.adapter import Adapter, Foreign, learns_classes
from evcore.evaluation.other_data import Tables, by_name, other_data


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
    roles = {TARGET.key: data.target and data.target.column, GROUP.key: data.groups}
    presets = {key: source.keys_of([name]) if name else NO_COLUMN for key, name in roles.items()}
    if data.finding(InRuns):
        presets[GROUP.key] = RUNS
    return Setup(settings=Settings(as_given(keys), presets), dataset=Dataset(source, data))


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
def suggest(data: Prepared, method: Any = "combined", **settings: object) -> Any:
    """The estimator with which the app opens a method on this data, not yet fitted.

    It suits the data's gaps, or its being a matrix. To change its arguments, call `set_params` on it.

    Parameters
    ----------
    data : Prepared
        From `prepare`.
    method : str or estimator
        A classifier: "eknn", "combined", "contextual", "network", "logistic", "mixture", "bayes" or "fusion".
        Or a clusterer: "ecm", "evclus", "mixture" or "eknnclus". "mixture" is the clusterer when `c` is
        given, or the data has no classes.
        An estimator of your own, with `predict_mass`, is wrapped so that it takes a gap as no evidence.
    **settings
        To repeat a page's settings, as they stand in its address: `c=3` or `basis="splines"`.

    Returns
    -------
    estimator

    Examples
    --------
    >>> import evcore
    >>> data = evcore.prepare(evcore.load_example("iris"), target="species")
    >>> evcore.suggest(data, "eknn").set_params(n_neighbors=15).n_neighbors
    15
    """
    if not isinstance(method, str):
        setup = _set_up(data, settings)
        _require_usable(setup, [], "A model of your own")
        return own_method(Foreign(method)).build(setup)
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
    model = method.of(masses, rows_of_masses(masses, setup.data), setup.data)
    return with_model(task, setup, model, method).refitted()


def _result_of_model(model: Any, data: Any, settings: Mapping[str, Any]) -> Analysis:
    task = TASKS["classify" if learns_classes(model) else "cluster"]
    is_wrapped = isinstance(model, Adapter | ClusterAdapter)
    # Anything but one of our own is refused here, if it gives no masses.
    method = own_method(model.foreign) if is_wrapped else task.method_of(model) or own_method(Foreign(model))
    if isinstance(model, BaseEstimator):
        check_is_fitted(model)
    data = as_prepared(data, model)
    if isinstance(data, Prepared) and not isinstance(method, OwnMethod) and keeps_gaps(model):
        # Views make new arrays of the rows, which would lose their marks.
        data = data.with_gaps_kept()
        model = copy(model).set_params(gaps="unknown")
    setup = _set_up(data, settings)
    if isinstance(method, OwnMethod) and not is_wrapped:
        model = method.adopted(setup.data)
    result = with_model(task, setup, model, method)
    result.fit.require_fitted_here()
    return result


def _figure(spec: Spec) -> go.Figure:
    figure = go.Figure(with_slider(spec))
    return figure.update_layout(paper_bgcolor="white", modebar_remove=["sendChartToCloud"])


def _tested(result: Analysis, on: Tables | None, by: str | None) -> Analysis:
    if not (result.task.supervised and result.method.needs_a_fit):
        raise InputError("“on” and “by” test a classifier. Pass one, or leave them out.")
    if on is None:
        return _by_site(result.changed(**{TEST.key: SITES}), SITE, by)
    tables = {name: typed_like(as_table(table), result.data.table) for name, table in by_name(on).items()}
    other_data(result.data, tables, by)  # It says why any cannot be a test.
    others = tuple(Source(name, table) for name, table in tables.items())
    return _by_site(replace(result, dataset=replace(result.dataset, others=others)), SITE_IN_FILES, by)


def _by_site(result: Analysis, control: Choice[Setup], by: str | None) -> Analysis:
    keys = {name: key for key, name in control.offered(result).items() if key != NO_COLUMN}
    return result.changed(**{control.key: NO_COLUMN if by is None else keys[check_choice("by", by, keys)]})


@remembering()
def plot(
    model: Any,
    data: Prepared | Table | ArrayLike | tuple[ArrayLike, ArrayLike] | None = None,
    view: str | None = None,
    *,
    on: Tables | None = None,
    by: str | None = None,
    **settings: object,
) -> go.Figure:
    """Any view of the app, as a Plotly figure.

    Parameters
    ----------
    model : estimator or Masses
        One of our classifiers or clusterers, a pipeline that ends in one, or any object with `predict_mass`,
        fitted on `data`; or masses for its rows.
    data : Prepared, array, data frame or (X, y), optional
        The rows as the model saw them. Without it, up to 30 mass functions are drawn as they are.
    view : str, optional
        Such as "mass", "plausibility", "doubt", "decision", "confusion", "partition", "approximations" or
        "shepard". By default, the one that opens the page.
    on, by : optional
        Other data to test on, and a column of sites, as for `evaluate`.
    **settings
        The view's controls, as they stand in the page's address: `subsets=["1", "2-3"]`. One that the view
        cannot use raises `InputError`.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import evcore
    >>> data = evcore.prepare(evcore.load_example("iris"), ["petal_length", "petal_width"], "species")
    >>> model = evcore.EKNN().fit(data.X_train, data.y_train)
    >>> evcore.plot(model, data, view="doubt").data[0].type
    'heatmap'
    >>> evcore.plot(evcore.Masses.from_dict({"a": 0.7, ("a", "b"): 0.3}, ["a", "b"])).data[0].x.tolist()
    [0.7, 0.3]
    """
    if data is None:
        if not isinstance(model, Masses) or view or settings or on is not None or by is not None:
            raise InputError("Only masses are drawn alone, and in one way. Pass the data too.", "data")
        return _figure(mass_figure(model))
    if isinstance(model, Masses):
        result = _result_of_masses(model, _set_up(as_prepared(data, model), settings), view)
    else:
        result = _result_of_model(model, data, settings)
    if on is not None or by is not None:
        result = _tested(result, on, by)
    if view:
        result = result.changed(view=check_choice("view", view, result.views))
    _require_usable(result, [*picture_controls(result), *CASE_CONTROLS], "This view")
    return _figure(result.picture().figure)
