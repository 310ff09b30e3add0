import json

import numpy as np
import plotly.graph_objects as go
import pytest

from evcore.analysis.analysis import from_link
from evcore.analysis.methods import METHODS
from evcore.analysis.views import views_for
from evcore.viz.figure import portable, with_slider

LINKS = [(task, {"data": "iris", "method": key}) for task, methods in METHODS.items() for key in methods]
LINKS += [
    ("classify", {"data": "heart", "basis": basis})
    for basis in ("linear", "splines", "rbf", "kernel", "perceptron")
]
LINKS += [
    ("classify", {"data": "penguins_raw", "row": 1}),
    (
        "classify",
        {"data": "penguins_raw", "method": "logistic", "plane": "principal", "witnesses": ["1", "7"]},
    ),
    ("classify", {"data": "lung_nodules"}),
    ("classify", {"data": "iris", "features": "petal_width", "row": 0}),
    ("cluster", {"data": "butterfly", "row": 12}),
    ("cluster", {"data": "protein", "row": 3}),
    ("cluster", {"data": "penguins_raw", "method": "evclus", "metric": "gower", "most": 3}),
    ("cluster", {"data": "iris", "c": 1}),
    ("cluster", {"data": "fourclass", "c": 20, "most": 3, "starts": 1, "steps": 50}),
]


def numbers_in(value):
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from numbers_in(item)


@pytest.mark.filterwarnings("ignore::evcore.FitWarning")
@pytest.mark.parametrize(
    ("task", "link"),
    LINKS,
    ids=lambda value: "-".join(map(str, value.values())) if isinstance(value, dict) else value,
)
def test_every_view_draws_a_valid_finite_figure_with_a_sentence(task, link, store):
    analysis = from_link(task, link)
    assert not analysis.form.rejected
    for key in views_for(analysis.result):
        picture = analysis.picture(view=key)
        assert picture.sentence.endswith("."), key
        assert "nan" not in " ".join([picture.sentence, *picture.notes]).split(), key
        assert all(np.isfinite(array).all() for array in numbers_in(picture.figure)), key
        json.dumps(portable(picture.figure), allow_nan=False)
        figure = with_slider(picture.figure)
        assert go.Figure(figure["data"], figure["layout"]).data, key
