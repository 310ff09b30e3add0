"""The app's settings, pictures and scores, for scripts and notebooks."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from credal_lab.analysis.case import CASE_CONTROLS
from credal_lab.analysis.classification import Classification
from credal_lab.analysis.findings import findings
from credal_lab.analysis.folds import GROUP
from credal_lab.analysis.method import ORDINARY
from credal_lab.analysis.result import Result
from credal_lab.analysis.scores import as_table
from credal_lab.charts.figure import with_slider
from credal_lab.inputs.beside import usable_rows
from credal_lab.inputs.plain import as_prepared
from credal_lab.inputs.setup import Setup
from credal_lab.inputs.source import Source
from credal_lab.methods._clustering import CLUSTERS
from credal_lab.methods.given import Given
from credal_lab.settings.controls import Declared
from credal_lab.settings.settings import Settings, unknown_keys
from credal_lab.settings.values import as_given
from credal_lab.tasks import CLASSIFY, CLUSTER, GIVEN
from credal_lab.views.curves import POSITIVE, roc_table
from credal_lab.views.scores import confusion_table
from evcore._utils.cache import cached_property, remembering
from evcore._utils.checks import check_choice
from evcore.belief.masses import Masses
from evcore.data.preparation import Prepared
from evcore.errors import InputError

_NEEDS_A_LOSS_RULE = 'It needs a rule that uses losses, such as decide="pignistic".'
_NEEDS_COVERAGE = 'It needs decide="coverage", which CalibratedFusion has.'
_NEEDS = {
    "coverage": _NEEDS_COVERAGE,
    "by_class": _NEEDS_COVERAGE,
    "pessimism": 'It needs decide="hurwicz".',
    "reject_cost": "It needs reject=True, under a rule that uses losses.",
    "unknown_cost": "It needs unknown=True, under a rule that uses losses.",
    "group": 'It needs test="folds" or test="holdout".',
    "names": "Rename the classes in the table.",
}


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
    return Setup(given=as_given(keys), source=source, data=data)


def _require_usable(settings: Settings, controls: Sequence[Declared], owner: str) -> None:
    unknown = unknown_keys(settings.given, controls)
    problems = [f"{owner} has no setting “{key}”." for key in unknown]
    review = settings.review(controls)
    problems += review.unusable.values()
    if problems:
        raise InputError(" ".join(problems))
    for note in review.orphaned:
        warnings.warn(note, stacklevel=4)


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
    task.result_type.require_usable(data)
    task.methods[method].require_usable(data)
    _require_usable(
        setup.changed(method=method),
        [task.method_choice, *task.methods[method].controls_for(setup)],
        "This method",
    )
    return task.methods[method].build(setup)


def _result_of_masses(masses: Masses, setup: Setup, view: str | None) -> Result[Any]:
    """Views that count errors read them as predictions, and the others as a partition."""
    is_about_errors = (
        view in CLASSIFY.methods[GIVEN].only_views and view not in CLUSTER.methods[GIVEN].only_views
    )
    task = CLASSIFY if is_about_errors else CLUSTER
    task.result_type.require_usable(setup.data)
    method = task.methods[GIVEN]
    assert isinstance(method, Given)
    return task.result(setup, method.of(masses[usable_rows(len(masses), setup.data)], setup.data)).refitted()


@remembering()
def plot(model: Any, data: Any, view: str | None = None, **settings: Any) -> go.Figure:
    """A Plotly figure of a model fitted on `data`, or of `Masses` for its rows.

    `data` comes from `prepare`; or it is an array or a data frame, alone or with its classes as `(X, y)`.
    `view` and `settings` take the keys of the app's links, as in `view="mass", subsets=["1", "2-3"]`.
    """
    if isinstance(model, Masses):
        result = _result_of_masses(model, _set_up(as_prepared(data, model), settings), view)
    else:
        task = CLASSIFY if hasattr(model, "__sklearn_tags__") and is_classifier(model) else CLUSTER
        task.method_of(model)
        check_is_fitted(model)
        result = task.result(_set_up(as_prepared(data, model), settings), model)
        result.require_fitted_here()
    if view:
        result = result.changed(view=check_choice("view", view, result.views))
    _require_usable(result, [*result.picture_controls, *CASE_CONTROLS], "This view")
    figure = go.Figure(with_slider(result.picture().figure))
    return figure.update_layout(paper_bgcolor="white", modebar_remove=["sendChartToCloud"])


class Evaluation:
    """Tables of how a classifier does on held-out rows: figures, confusion, reliability, roc and rows."""

    def __init__(self, result: Classification[Any]) -> None:
        self._result = result
        self._positive = int(result[POSITIVE]) - 1
        scores = result.scores
        self.positive = result.data.classes[self._positive]
        self.figures = as_table(scores.figures | scores.for_class(self._positive))
        self.confusion = confusion_table(result)
        self.reliability = scores.reliability

    @property
    def roc(self) -> pd.DataFrame:
        return roc_table(self._result.scores, self._positive)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Each usable row's result, as the app exports it. This fits the models again."""
        data = self._result.data
        with remembering():
            found = findings(self._result.refitted(), np.arange(len(data.X)))
        return found.set_axis(pd.Index(data.names, name="row"))

    def __repr__(self) -> str:
        return f"On held-out rows, with “{self.positive}” as the positive class:\n{self.figures.round(3)}"


@remembering()
def evaluate(estimator: Any, data: Prepared, **settings: Any) -> Evaluation:
    """Fit copies of any classifier without some rows of `data`, and score its decisions on those.

    `settings` take the keys of the app's links for the rule and the test, as in
    `decide="pignistic", reject=True, group="patient", positive="ill"`.
    """
    if not (hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)):
        raise InputError(
            f"{type(estimator).__name__} is not a classifier. Pass one, as evcore.suggest gives."
        )
    setup = _set_up(data, settings)
    Classification.require_usable(data)
    result = CLASSIFY.result(setup, estimator, otherwise=ORDINARY)
    assert isinstance(result, Classification)
    controls = [*CLASSIFY.result_controls, POSITIVE]
    _require_usable(result, controls, "evaluate")
    if idle := unknown_keys(result.given, result.in_force(controls)):
        raise InputError(f"“{idle[0]}” would have no effect. {_NEEDS.get(idle[0], _NEEDS_A_LOSS_RULE)}")
    return Evaluation(result)
