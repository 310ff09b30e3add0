"""The app's pictures, for scripts and notebooks."""

from typing import Any

import plotly.graph_objects as go
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from evcore._checks import check_choice
from evcore.data.preparation import Prepared
from evcore.errors import InputError
from evcore.lab.charts.figure import with_slider
from evcore.lab.inputs.setup import Setup
from evcore.lab.inputs.source import Source
from evcore.lab.results.case import CASE_CONTROLS
from evcore.lab.settings.settings import unknown_keys
from evcore.lab.settings.values import as_given
from evcore.lab.tasks import CLASSIFY, CLUSTER


def plot(model: Any, data: Prepared, view: str | None = None, **settings: Any) -> go.Figure:
    """A Plotly figure of a model fitted on `data`, which comes from `prepare`.

    `view` and `settings` take the keys of the app's links, as in `view="mass", subsets=["1", "2-3"]`.
    """
    task = CLASSIFY if hasattr(model, "__sklearn_tags__") and is_classifier(model) else CLUSTER
    task.method_of(model)
    check_is_fitted(model)
    if not isinstance(data, Prepared):
        raise InputError(
            "Pass the data as evcore.prepare returns it, so that axes and rows have their names."
        )
    result = task.result(Setup(given=as_given(settings), source=Source("", data.table), data=data), model)
    result.require_fitted_here()
    if view:
        result = result.changed(view=check_choice("view", view, result.views))

    controls = [*result.picture_controls, *CASE_CONTROLS]
    problems = [f"This view has no setting “{key}”." for key in unknown_keys(settings, controls)]
    problems += result.review(controls).unusable.values()
    if problems:
        raise InputError(" ".join(problems))
    figure = go.Figure(with_slider(result.picture().figure))
    return figure.update_layout(paper_bgcolor="white", modebar_remove=["sendChartToCloud"])
