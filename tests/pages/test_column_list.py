"""The Data page's list of columns: what its lines say, and what each edit does to the prepared rows."""

import numpy as np
import pandas as pd
import pytest

from credal_lab.examples import EXAMPLES
from credal_lab.features.data.edits import edited, with_class
from credal_lab.features.data.lines import ColumnLines
from credal_lab.inputs.columns import CUTS, columns_of
from credal_lab.inputs.setup import set_up
from credal_lab.inputs.source import example
from evcore.data.examples import MATRICES, TABLES
from evcore.data.findings import PossibleCodes
from evcore.data.reasons import Reason
from tests.support import CASES, uploaded

pytestmark = pytest.mark.usefixtures("store")
RNG = np.random.default_rng(0)
CLINIC = pd.DataFrame(
    {
        "change": RNG.normal(size=80).round(2),
        "cp": np.tile([1, 2, 3, 4], 20),
        "chol": [999, 200, *RNG.integers(150, 300, 78)],
        "pulse": [*RNG.integers(50, 99, 79), 999],
        "ward": np.repeat(["north", "south"], 40),
        "seen": pd.date_range("2024-01-01", periods=80),
        "diagnosis": RNG.choice(["ill", "well"], 80),
    }
)


@pytest.fixture
def columns():
    return columns_of(uploaded(CLINIC), {})


def lines(columns):
    return {line["name"]: line for line in ColumnLines(columns).as_json()["lines"]}


def asked(columns):
    return [name for name, line in lines(columns).items() if "question" in line]


def after(columns, what, names, value):
    changed, refusal = edited(columns, {"what": what, "keys": columns.source.keys_of(names), "value": value})
    assert not refusal
    return changed


def answered(columns, name, position):
    return edited(columns, lines(columns)[name]["question"]["answers"][position]["edit"])[0]


def test_a_line_shows_the_distribution_by_class_the_role_and_the_reason(columns):
    iris = lines(columns_of(example("iris"), {}))
    assert iris["species"]["bars"] == ["z00", "0z0", "00z"]
    setosa, *others = iris["petal_length"]["bars"]
    assert all(set(bars[: len(setosa.rstrip("0"))]) == {"0"} for bars in others)
    assert (iris["petal_length"]["ends"], iris["sepal_width"]["role"]) == (["1", "6.9"], "unused")
    seen = lines(columns)["seen"]
    assert (seen["role"], seen["reason"], "feature" in seen["barred"]) == ("unused", str(Reason.DATE), True)


@pytest.mark.parametrize(("position", "kind"), [(0, "category"), (1, "ordered"), (2, "number")])
def test_one_click_answers_a_question_for_good(columns, position, kind):
    assert asked(columns) == ["cp", "chol", "pulse"] and set_up(columns).data.finding(PossibleCodes)
    settled = answered(columns, "cp", position)
    data = set_up(settled).data
    assert (data.kinds["cp"], data.finding(PossibleCodes), asked(settled)) == (kind, None, ["chol", "pulse"])


@pytest.mark.parametrize(
    ("position", "gaps", "left"),
    [(0, [1, 0], ["cp", "pulse"]), (1, [1, 1], ["cp"]), (2, [0, 0], ["cp", "pulse"])],
)
def test_a_code_becomes_a_gap_in_one_column_or_in_all(columns, position, gaps, left):
    settled = answered(columns, "chol", position)
    assert set_up(settled).data.frame[["chol", "pulse"]].isna().sum().tolist() == gaps
    assert asked(settled) == left


def test_the_old_class_is_offered_as_a_feature_and_other_choices_stay(columns):
    changed = with_class(after(columns, "role", ["pulse"], "unused"), "c5")
    assert (changed.target, list(set_up(changed).data.frame)) == ("ward", ["change", "cp", "chol"])
    assert "diagnosis" in asked(changed)
    assert "diagnosis" in set_up(answered(changed, "diagnosis", 0)).data.frame
    assert "diagnosis" not in asked(answered(changed, "diagnosis", 1))
    assert list(set_up(with_class(changed, "c7")).data.frame) == ["change", "cp", "chol", "ward"]


@pytest.mark.parametrize(
    ("role", "field"),
    [("groups", "groups"), ("split", "split"), ("counts", "counts"), ("names", "name_column")],
)
def test_a_column_has_one_role_and_can_go_back(columns, role, field):
    changed = after(columns, "role", ["cp"], role)
    data = set_up(changed).data
    assert (getattr(data, field), "cp" in data.frame, lines(changed)["cp"]["role"]) == ("cp", False, role)
    assert after(changed, "role", ["cp"], "feature").given == {}


def test_a_guessed_role_can_be_overruled():
    columns = columns_of(uploaded(CASES / "columns" / "frequency_table.csv"), {})
    data = set_up(answered(columns, "Freq", 1)).data
    assert (data.counts, len(data.X), "Freq" in data.frame) == (None, 12, True)


def test_categories_names_units_cuts_and_filters_reach_the_prepared_rows(columns):
    pairs = [["4", "none"], ["1", "angina"], ["2", " angina "], ["3", ""]]
    columns = after(after(columns, "categories", ["cp"], pairs), "title", ["cp"], "Chest pain")
    columns = after(after(columns, "unit", ["chol"], "mg/dL"), "add_filter", ["ward"], ["==", "south"])
    columns = after(after(columns, "role", ["change"], "class"), "cuts", ["change"], "0")
    columns = after(columns, "categories", ["change"], [["under 0", "fell"], ["0 or more", "rose"]])
    data = set_up(columns).data
    assert data.encoder.categories["Chest pain"] == ["none", "angina", "3"]
    assert (data.classes, data.rows[0], "chol (mg/dL)" in data.frame) == (("fell", "rose"), 40, True)
    assert set_up(after(columns, "cuts", ["change"], "0.5")).data.classes == ("under 0.5", "0.5 or more")
    (condition,) = ColumnLines(columns).as_json()["filters"]
    assert len(set_up(edited(columns, condition["edit"])[0]).data.X) == 80


def test_a_change_in_bulk_skips_the_columns_that_cannot_take_it(columns):
    changed, refusal = edited(columns, {"what": "kind", "keys": ["c1", "c2", "c5"], "value": "log"})
    kinds = set_up(changed).data.kinds
    assert [kinds[name] for name in ("change", "cp", "ward")] == ["number", "log", "category"]
    assert "“change”, “ward”" in refusal


@pytest.mark.parametrize(
    ("what", "key", "value"),
    [
        ("role", "c6", "feature"),
        ("role", "c1", "counts"),
        ("title", "c1", "cp"),
        ("codes", "c3", "-9,99"),
        ("add_code", "c3", "777"),
        ("cuts", "c1", "1,5"),
        ("add_filter", "c3", [">", "many"]),
        ("add_filter", "c3", [">", "999"]),
    ],
)
def test_an_edit_that_cannot_stand_changes_nothing_and_says_why(columns, what, key, value):
    changed, refusal = edited(columns, {"what": what, "keys": [key], "value": value})
    assert refusal and changed.given == {}


def test_the_page_opens_on_every_example_and_a_matrix_has_a_picture_instead(visit):
    user = visit("/data")
    assert tuple(EXAMPLES) == TABLES + MATRICES
    for key in EXAMPLES:
        screen = user.set("Data", key).screen
        assert (bool(screen.charts), bool(screen.columns)) == (key in MATRICES, key in TABLES)


def test_a_link_to_an_upload_holds_no_name_or_value_and_asks_for_the_cuts(visit):
    file = ("clinic.csv", CLINIC.to_csv(index=False).encode())
    said = {"categories": 'c5:{"north":"Nord"}', "gap_codes": "c3:-9", "filters": "c5:!=south"}
    sender = visit("/data").upload(file).edit(target="c4", cuts="72.5", kinds="c2:category", **said)
    link = sender.go("/classify?method=bayes").url
    assert not any(text in link for text in ("north", "Nord", "south", "72.5", "pulse", "c3%3A-9"))
    receiver = visit(link).upload(file)
    assert not receiver.screen.charts and receiver[CUTS.label] == CUTS.WITHHELD
    assert receiver.set(CUTS.label, "72.5").screen.charts
    data = set_up(receiver.tab.workspace.columns("classify")).data
    assert (data.classes, data.kinds["cp"]) == (("under 72.5", "72.5 or more"), "category")


def test_a_link_without_one_of_many_features_gives_the_same_features(visit):
    wide = pd.DataFrame(RNG.normal(size=(6, 1100)).round(2)).add_prefix("x")
    file = ("wide.csv", wide.to_csv(index=False).encode())
    sender = visit("/data").upload(file)
    sender.edit(features=[f"c{number}" for number in range(1, 1101) if number != 7])
    assert len(sender.url) < 400
    roles = visit(sender.url).upload(file).roles
    assert [name for name, role in roles.items() if role != "feature"] == ["x6"]
