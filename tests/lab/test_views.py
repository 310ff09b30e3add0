import json

import numpy as np
import plotly.graph_objects as go
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from credal_lab.analysis.decisions import DECISION_RULES
from credal_lab.analysis.groupings import groupings_of
from credal_lab.analysis.page_controls import unused_settings
from credal_lab.analysis.row_table import row_table
from credal_lab.charts.figure import portable, with_slider
from credal_lab.tasks import TASKS, from_link
from evcore import EKNN, InputError
from evcore.classify._folds import folds
from evcore.evaluation.held_out import hold_out

pytestmark = pytest.mark.usefixtures("store")
LINKS = [
    (key, {"data": "iris", "method": method}) for key, task in TASKS.items() for method in task.fitted_methods
]
LINKS += [
    ("classify", {"data": "heart", "basis": basis})
    for basis in ("linear", "splines", "rbf", "kernel", "perceptron")
]
LINKS += [
    ("classify", {"data": "penguins_raw", "row": 2}),
    (
        "classify",
        {"data": "penguins_raw", "method": "logistic", "plane": "principal", "witnesses": ["1", "7"]},
    ),
    ("classify", {"data": "lung_nodules"}),
    ("classify", {"data": "iris", "features": "petal_width", "row": 0, "like": "typical"}),
    ("cluster", {"data": "butterfly", "row": 12}),
    ("cluster", {"data": "protein", "row": 3}),
    ("cluster", {"data": "penguins_raw", "method": "evclus", "metric": "gower"}),
    ("cluster", {"data": "iris", "c": 1}),
    ("cluster", {"data": "fourclass", "c": 20, "starts": 1, "steps": 50}),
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
def test_every_view_draws_a_valid_finite_figure_with_a_sentence(task, link):
    result = from_link(task, link)
    assert unused_settings(result) == []
    # “All methods” fits every classifier, whichever is chosen: try it on hard labels, and on soft.
    is_repeated = link not in ({"data": "iris", "method": "eknn"}, {"data": "lung_nodules"})
    for key in [key for key in result.views if not (key == "methods" and is_repeated)]:
        picture = result.picture(view=key)
        assert picture.sentence.endswith("."), key
        assert "nan" not in " ".join([picture.sentence, *picture.notes]).split(), key
        assert all(np.isfinite(array).all() for array in numbers_in(picture.figure)), key
        json.dumps(portable(picture.figure), allow_nan=False)
        figure = with_slider(picture.figure)
        assert go.Figure(figure["data"], figure["layout"]).data, key


def test_a_value_in_the_wrong_unit_gets_a_warning():
    usual, odd = (
        from_link("classify", {"data": "heart", "row": 0, "like": 1, "v0_2": ldl}).picture().card
        for ldl in (5, 190)
    )
    assert usual.warning == ""
    assert "ldl = 190 lies outside the data" in odd.warning


def test_far_from_the_data_no_class_is_named():
    link = {"data": "iris", "row": 0, "v0_1": 100, "v0_2": 100}
    result = from_link("classify", link)
    for rule in DECISION_RULES:
        verdicts = result.changed(decide=rule).verdicts(result.fit.predict(np.array([[100.0, 100]])))
        assert verdicts.names == ["no evidence"]
        card = result.changed(decide=rule).picture().card
        assert card.sentence == "There is no evidence about this case, so no class is named."


def test_an_edited_loss_moves_the_decision():
    def diagnosed(loss):
        result = from_link("classify", {"data": "heart", "decide": "pignistic", "loss": loss})
        return row_table(result, result.fit.training_rows)["decision"].eq("heart disease").sum()

    assert diagnosed([0, 5, 1, 0]) > diagnosed([0, 1, 1, 0]) + 100


def test_the_penguins_can_be_grouped_in_two_and_by_species(store):
    ways = groupings_of(from_link("cluster", {"data": "penguins"}))
    assert 2 in [len(way.titles) for way in ways]
    assert max(adjusted_rand_score(way.data.codes, way.model.labels_) for way in ways) > 0.75


def test_the_protein_families_come_out_in_the_app():
    """One protein lies within 0.002 of a tie, and takes the index to 0.98 or to 0.99."""
    result = from_link("cluster", {"data": "protein"})
    index = adjusted_rand_score(result.data.codes, result.model.labels_)
    assert round(index, 2) >= 0.98
    assert f"adjusted Rand index of {index:.2f}" in result.picture(view="compare").sentence


def test_evaluation_agrees_with_folds_done_by_hand():
    result = from_link("classify", {"data": "wine"})
    data = result.data
    held, tests = hold_out(EKNN(5, gamma=0.1), result.fit.design), folds(data.codes + 1)
    pipeline, raw, y = (
        make_pipeline(StandardScaler(), EKNN(5, gamma=0.1)),
        data.frame.to_numpy(),
        data.y_train,
    )
    by_hand = []
    for test in tests:
        pipeline.fit(raw[~test], y[~test])
        by_hand.append(pipeline[-1].predict_conflict(pipeline[0].transform(raw[test])))
    np.testing.assert_allclose(held.interval.conflict, np.concatenate(by_hand), atol=1e-9)


def test_a_selected_row_that_was_left_out_is_explained_but_blocks_no_map():
    result = from_link("classify", {"data": "penguins_raw", "gaps": "drop", "row": 1})
    assert result.picture().card is None
    with pytest.raises(InputError, match="Row 1 was left out"):
        result.picture(view="explain")


def test_a_map_that_looks_empty_says_why():
    def notes(alpha):
        figure = (
            from_link("classify", {"data": "iris", "k": 1, "alpha": alpha}).picture(view="overview").figure
        )
        return sum("on this plane" in note["text"] for note in figure["layout"]["annotations"])

    assert (notes(0.01), notes(0.9)) == (3, 0)
