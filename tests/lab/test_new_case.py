"""One answer for a new case, with reasons by feature."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from credal_lab.analysis.case import case_of, new_case, row_case, settings_for_click
from credal_lab.analysis.plane_choice import plane_of
from credal_lab.analysis.reasons import log_odds
from credal_lab.analysis.row_table import row_table
from credal_lab.export.report import case_report
from credal_lab.export.script import script
from credal_lab.files.migrations.to_format_5 import _gather_the_typed_case
from credal_lab.tasks import TASKS, from_link
from credal_lab.views.card import explain
from credal_lab.views.new_case import answer_of, reasons_html
from credal_lab.wording.cases import which_model
from credal_lab.wording.reasons import reasons_table
from tests.patients import MARKUP, patients, ward
from tests.support import uploaded

pytestmark = pytest.mark.usefixtures("store")
METHODS = [(key, method) for key, task in TASKS.items() for method in task.fitted_methods]


def two_groups():
    """“strong” and “weak” are higher in “b”, and “noise” is alike in both."""
    rng = np.random.default_rng(0)
    y = np.arange(120) % 2
    columns = {"noise": rng.normal(size=120), "strong": rng.normal(6 * y), "weak": rng.normal(2 * y)}
    return uploaded(pd.DataFrame(columns).assign(group=np.array(["a", "b"])[y]))


def on_two_groups(task="classify", **link):
    return from_link(task, {"target": "c4", "scale": 0, "c": 2, **link}, two_groups())


def test_a_typed_patient_gets_the_final_models_answer_whichever_row_it_starts_from():
    typed = {"v0_1": 5.0, "v0_2": 1.7}
    for start in ("", "typical", 1, 2, 3, 71):
        result = from_link("classify", {"data": "iris", "row": 0, "like": start, **typed})
        X = result.data.new_cases(pd.DataFrame({"petal_length": [5.0], "petal_width": [1.7]})).X
        found = result.fit.of_case(case_of(result.setup)).masses
        np.testing.assert_array_equal(found.values, result.model.predict_mass(X).values)


@pytest.mark.parametrize(
    ("task", "method"), [("classify", "eknn"), ("classify", "bayes"), ("cluster", "ecm")]
)
def test_a_case_has_one_answer_typed_dragged_or_in_a_file(task, method):
    result = ward(task=task, method=method, c=2)
    plane = plane_of(result)
    dragged = result.changed(**settings_for_click(plane, *plane.extent.mean(axis=1), None))
    for typed in (dragged, result.changed(v0_2=61.5, v0_6=1)):
        case = new_case(typed.setup)
        in_a_file = result.data.new_cases(pd.concat([pd.DataFrame([case.values]), patients(5)]))
        listed = row_table(result, np.array([0]), in_a_file)
        assert listed["ignorance"].item() == pytest.approx(typed.fit.of_case(case).interval.ignorance[0])
        np.testing.assert_array_equal(in_a_file.X[:1], case.X)


def test_an_explained_row_names_its_own_models_weights_and_the_new_case_the_final_model():
    result = on_two_groups(method="combined", like=1)
    row, new = row_case(result.setup, 1), new_case(result.setup)
    answering = result.fit.case_context(row).fold.model
    assert result.method.settings_of(answering) in explain(result, row).remarks
    assert not np.allclose(answering.exponents_, result.model.exponents_)
    assert result.fit.case_context(new).fold.model is result.model
    assert which_model(result, new) not in explain(result, row).remarks


@pytest.mark.parametrize(("task", "method"), METHODS)
def test_every_method_gives_features_as_reasons_and_asks_for_the_most_telling(task, method):
    result = on_two_groups(task, method=method)
    blank = answer_of(result)
    assert blank.card is None and blank.to_ask == "strong"
    assert answer_of(result.changed(v0_1=0.1)).to_ask == "strong"
    answer = answer_of(result.changed(v0_1=0.0, v0_2=5.5, v0_3=0.5))
    reasons = answer.card.reasons
    assert reasons.best == result.fit.labels[1] and answer.to_ask is None
    assert reasons.weights.index[0] == "strong" and reasons.weights["strong"] > 0.5
    assert reasons.weights[["noise", "weak"]].max() < 0.15 * reasons.weights["strong"]


def test_the_weights_are_shapley_values_and_stand_beside_what_is_usual(monkeypatch):
    monkeypatch.setattr("credal_lab.analysis.reasons._N_STARTS", 1200)
    result = on_two_groups(method="logistic", v0_1=0.5, v0_2=4.5, v0_3=-0.5)
    card = answer_of(result).card
    exact = np.zeros(3)
    for order in permutations(range(3)):
        rows = result.data.X.copy()
        for j in order:
            before = log_odds(result.model.predict_interval(rows), 1, 0)
            rows[:, j] = card.case.X[0, j]
            exact[j] += (log_odds(result.model.predict_interval(rows), 1, 0) - before).mean() / 6
    np.testing.assert_allclose(
        card.reasons.weights[["noise", "strong", "weak"]], exact, atol=0.01 * exact.max()
    )
    table = reasons_table(result, card.case, card.reasons)
    assert table["speaks for"][["strong", "weak"]].tolist() == ["b", "a"]
    ends = [float(word) for word in table["in b"]["strong"].split()[1::2]]
    assert ends == pytest.approx(np.quantile(result.data.frame.strong[1::2], [0.25, 0.75]), abs=0.1)


def test_on_a_wide_table_the_lesser_features_are_weighed_together():
    rng = np.random.default_rng(0)
    y = np.arange(80) % 2
    table = pd.DataFrame(rng.normal(size=(80, 60))).add_prefix("gene").assign(kind=np.array(["a", "b"])[y])
    table["gene50"] += 8 * y
    result = from_link("classify", {"method": "logistic", "like": 2}, uploaded(table))
    reasons = answer_of(result).card.reasons
    assert reasons.weights.index[0] == "gene50" and len(reasons.weights) < 60 and reasons.others != 0
    lead = log_odds(result.fit.of_case(new_case(result.setup)).interval, 1, 0)[0]
    assert reasons.total == pytest.approx(lead, rel=0.1)


def test_an_empty_field_is_no_reason_and_a_filled_one_is_declared():
    open_, filling = (answer_of(ward(method="bayes", gaps=gaps, v0_2=80)) for gaps in ("unknown", "fill"))
    assert list(open_.card.reasons.weights.index) == list(filling.card.reasons.weights.index) == ["marker"]
    assert np.isnan(open_.case.X).any() and "noise" not in open_.support
    assert "noise" in filling.support


def test_a_clicked_value_gets_no_warning_after_another_is_edited():
    result = from_link("classify", {"data": "penguins", "plane": "principal"})
    plane = plane_of(result)
    clicked = result.changed(**settings_for_click(plane, *plane.extent[:, 1] * 1.5, None))
    values = pd.Series(new_case(clicked.setup).values)
    assert (values > result.data.frame.max()).iloc[1:].any()
    assert answer_of(clicked.changed(v0_1=44)).card.warning == ""
    warning = answer_of(clicked.changed(v0_1=440)).card.warning
    assert [name for name in values.index if name in warning] == [values.index[0]]


def test_names_stay_text_and_a_script_repeats_a_case_with_gaps():
    result = ward(patients(n_classes=3), v0_2=95, v0_4=0, row=0, view="new")
    card = answer_of(result).card
    assert card.case.values["pain"] == MARKUP
    assert "<img" not in reasons_html(result, card) and b"<img src=x" not in case_report(result)
    code = script(from_link("classify", {"data": "iris", "view": "new", "like": 71, "v0_1": "nan"}))
    names = {}
    exec(code.replace("figure.show()", "").replace("sys.stdout.reconfigure", "dict"), names)
    assert names["figure"].data


def test_values_typed_over_a_row_become_the_new_case():
    def saved(value, *owner):
        return {"value": [value], "set_for": list(owner) or None}

    edited = {"row": saved("7", "d"), "v7_2": saved("1.5", "d", "7", "width"), "v9_1": saved("2")}
    clicked = {"row": saved("0", "d"), "v0_1": saved("4", "d", "0", "length")}
    plain = {"row": saved("7", "d")}
    scopes = {"a/classify": edited, "a/cluster": dict(clicked), "b/classify": dict(plain)}
    notes = []
    _gather_the_typed_case({"settings": scopes, "reports": {}}, notes)
    assert edited == {
        "row": saved("0", "d"),
        "like": saved("7", "d"),
        "v0_2": saved("1.5", "d", "0", "width"),
        "v9_1": saved("2"),
    }
    assert scopes["a/cluster"] == clicked | {"like": saved("typical", "d")}
    assert scopes["b/classify"] == plain and len(notes) == 2


def test_a_code_for_a_gap_is_one_when_it_is_typed_too():
    case = new_case(on_two_groups(gap_codes="c2:-99", v0_1=0.5, v0_2=-99, v0_3=-99).setup)
    assert case.unknown == ["strong"] and np.isnan(case.X[0]).tolist() == [False, True, False]
