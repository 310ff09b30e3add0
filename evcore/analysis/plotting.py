"""The app's pictures, for scripts and notebooks."""

from typing import Any

import plotly.graph_objects as go
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from evcore._checks import check_choice
from evcore.analysis.methods import method_of
from evcore.analysis.result import ask_titles
from evcore.analysis.settings import Form
from evcore.analysis.views import views_for
from evcore.data.preparation import Prepared
from evcore.errors import InputError
from evcore.viz.figure import with_slider


def plot(model: Any, data: Prepared, view: str | None = None, **settings: Any) -> go.Figure:
    """A Plotly figure of a model fitted on `data`, which comes from `prepare`.

    `view` and `settings` take the keys of the app's links, as in `view="mass", subsets=["1", "2-3"]`.
    """
    method_of(model)
    check_is_fitted(model)
    if not isinstance(data, Prepared):
        raise InputError(
            "Pass the data as evcore.prepare returns it, so that axes and rows have their names."
        )
    if is_classifier(model) and tuple(map(str, model.classes_)) != data.classes:
        raise InputError("The model's classes are not the data's. Fit it on data.X_train and data.y_train.")
    if not is_classifier(model) and len(model.labels_) != len(data.X):
        raise InputError("The model was fitted on other rows. Fit it on data.X.")
    form = Form.of(settings)
    result = ask_titles(form, model, data)
    views = views_for(result)
    picture = views[check_choice("view", view or next(iter(views)), views)].draw(form, result)
    problems = [
        *form.rejected.values(),
        *(f"This view has no setting “{key}”." for key in settings if key not in form.asked),
    ]
    if problems:
        raise InputError(" ".join(problems))
    return go.Figure(with_slider(picture.figure)).update_layout(paper_bgcolor="white")
