import numpy as np
import pandas as pd
import pytest

from evcore import ECM, InputError, load_example, prepare, read_labels, read_table
from evcore.data.findings import Infinities, RowsWithGaps, UnlabelledRows, UnseenCategory
from evcore.data.reasons import Reason
from evcore.data.roles import suggest_roles
from tests.support import CASES, assert_same

TABLE = pd.DataFrame(
    {
        "size": [1.0, 2, 3, np.nan, 100, np.inf],
        "colour": ["red", "blue", "green", "red", "red", "blue"],
        "kind": ["a", "a", "b", "b", None, "b"],
    }
)


def frozen(**masses):
    return {frozenset(name.split("_")): mass for name, mass in masses.items()}


def test_roles_leave_out_identifiers_dates_and_constants():
    roles = suggest_roles(load_example("penguins_raw").frame)
    assert roles.target == "Species"
    assert {"Culmen Length (mm)", "Body Mass (g)", "Island"} <= set(roles.features)
    reasons = {
        "Sample Number": Reason.IDENTIFIER,
        "Individual ID": Reason.NAMED_SUBJECT,
        "Date Egg": Reason.DATE,
        "Region": Reason.CONSTANT,
        "Comments": Reason.GAPS,
    }
    assert reasons.items() <= roles.reasons.items()
    assert suggest_roles(load_example("butterfly").frame).features == ("x1", "x2")


def test_identifiers_name_the_rows_with_their_zeros():
    table = read_table(CASES / "gaps_ids_and_none.csv")
    roles = suggest_roles(table.frame)
    data = prepare(table, roles.features, roles.target, roles.names, gaps="drop")
    assert (data.names.tolist(), data.classes) == (["007", "009", "010"], ("None", "severe"))


def test_gaps_and_infinities_are_dropped_or_filled_and_counted():
    dropped, filled = (prepare(TABLE, ["size"], scale=False, gaps=gaps) for gaps in ("drop", "fill"))
    assert dropped.names.tolist() == ["1", "2", "3", "5"]
    assert dropped.left_out.to_dict() == dict.fromkeys([3, 5], "no usable value for size")
    assert dropped.findings == (Infinities(1, "size"), RowsWithGaps(2, 6, "drop"))
    assert dropped.notes == tuple(map(str, dropped.findings))
    assert filled.X[:, 0].tolist() == [1, 2, 3, 2.5, 100, 2.5]


@pytest.mark.parametrize("supervised", [True, False])
def test_gaps_can_be_filled_afterwards(supervised):
    kept, filled = (
        prepare(TABLE, ["size", "colour"], "kind", gaps=gaps, supervised=supervised)
        for gaps in ("unknown", "fill")
    )
    np.testing.assert_array_equal(kept.with_gaps_filled().X, filled.X)
    assert kept.with_gaps_filled().findings == filled.findings


def test_preparation_is_learnt_on_labelled_rows_and_the_rest_are_kept():
    data = prepare(TABLE, ["size"], "kind", gaps="drop")
    assert (data.X_train.mean(), data.X_train.std()) == pytest.approx((0, 1))
    assert (len(data.X), data.y_train.tolist()) == (4, ["a", "a", "b"])
    assert prepare(TABLE, ["size"], "kind", gaps="fill", supervised=False).X.mean() == pytest.approx(0)


def test_categories_are_encoded_and_come_back_in_the_users_units():
    data = prepare(TABLE, ["size", "colour"], gaps="unknown")
    assert data.encoder.titles == ["size", "colour = blue", "colour = green", "colour = red"]
    pd.testing.assert_frame_equal(data.encoder.decode(data.X), data.frame)


def test_new_cases_are_matched_by_name():
    data = prepare(TABLE, ["size", "colour"], "kind", gaps="unknown")
    cases = data.new_cases(pd.DataFrame({"extra": 0, "Colour ": ["BLUE", "pink"], "size": [2, 1]}))
    np.testing.assert_array_equal(cases.X, [data.X[1], [data.X[0, 0], *[np.nan] * 3]])
    assert cases.finding(UnseenCategory) == UnseenCategory("colour", ("pink",), 1)
    with pytest.raises(InputError, match="no column “colour”"):
        data.new_cases(pd.DataFrame({"size": [1]}))


def test_the_index_of_a_data_frame_is_remembered():
    table = TABLE.set_axis(list("uvwxyz"))
    data = prepare(table, ["size"], gaps="drop")
    assert data.index.tolist() == list("uvwy")
    assert data.new_cases(table.iloc[[4, 3, 0]]).index.tolist() == ["y", "u"]


def test_outliers_are_named_by_their_rows_in_the_file():
    table = load_example("penguins").frame.copy()
    table.loc[300, "body_mass_g"] = 60_000
    data = prepare(table, ["bill_length_mm", "body_mass_g"], scale=False, gaps="drop")
    assert data.names[ECM(2).fit(data.X).masses_.mass(()) > 0.9].tolist() == ["301"]
    assert list(data.left_out.index + 1) == [4, 272]


@pytest.mark.parametrize(
    ("table", "keywords", "message"),
    [
        (TABLE, {"features": []}, "No feature"),
        (TABLE, {"features": ["kind"], "target": "kind"}, "both the class and a feature"),
        (TABLE, {"features": ["weight"]}, "no column named 'weight'"),
        (TABLE.assign(size=np.nan), {"features": ["size"], "gaps": "drop"}, "Every row has a gap"),
        (TABLE.assign(size=np.nan), {"features": ["size"]}, "is empty"),
        (TABLE.assign(size=1e200), {"features": ["size"]}, "larger unit"),
        (pd.DataFrame({"note": [f"n{i}" for i in range(60)]}), {"features": ["note"]}, "60 different values"),
    ],
)
def test_unusable_choices_get_a_plain_message(table, keywords, message):
    with pytest.raises(InputError, match=message):
        prepare(table, **keywords)


def test_doubt_confidence_and_blanks():
    table = pd.DataFrame({"said": ["a", "b", None], "score": [20, 100, 50]})
    doubt, confidence = (
        read_labels(table, kind, "said", ["score"], full_scale=100) for kind in ("doubt", "confidence")
    )
    assert_same(doubt[0], frozen(a=0.8, a_b=0.2))
    assert_same(confidence[0], frozen(a=0.2, a_b=0.8))
    assert_same(confidence[2], frozen(a_b=1))
    with pytest.raises(InputError, match="Row 1 of “score” is 20, outside 0 to 1"):
        read_labels(table, "doubt", "said", ["score"])


@pytest.mark.parametrize(
    ("kind", "keywords"),
    [
        ("doubt", {"target": "kind", "columns": ["doubt"]}),
        ("confidence", {"target": "kind", "columns": ["confidence"]}),
        ("sets", {"target": "said"}),
        ("plausibilities", {"columns": ["a", "b"]}),
        ("raters", {"columns": ["r1", "r2"], "ratings": {"a": "a", "b": "b", "unsure": None}}),
    ],
)
def test_a_row_of_total_doubt_is_unlabelled(kind, keywords):
    table = pd.DataFrame(
        {
            "size": [1.0, 3, 100],
            "kind": ["a", "b", "b"],
            "doubt": [0.1, 0.9, 1],
            "confidence": [0.9, 0.1, 0],
            "said": ["a", "b", "a|b"],
            "a": [1, 0.2, 0.7],
            "b": [0.3, 1, 0.7],
            "r1": ["a", "b", "unsure"],
            "r2": ["a", "unsure", "unsure"],
        }
    )
    data = prepare(table, ["size"], "kind", soft_labels=read_labels(table, kind, **keywords))
    assert data.codes.tolist() == [0, 1, -1]
    assert data.labelled.tolist() == [True, True, False]
    assert data.X_train[:, 0].tolist() == [-1, 1]
    assert len(data.y_train) == 2
    assert data.findings == (UnlabelledRows(1),)


def test_a_simulated_expert_repeats_only_with_a_seed():
    table = pd.DataFrame({"kind": ["a", "b"] * 50})

    def simulated(seed):
        return read_labels(table, "simulated", "kind", random_state=seed).values

    assert np.array_equal(simulated(3), simulated(3))
    assert not np.array_equal(simulated(None), simulated(None))


def test_sets_of_classes():
    labels = read_labels(pd.DataFrame({"said": ["a|b", "B | c", None, "c"]}), "sets", "said")
    for row, expected in enumerate(["a_b", "b_c", "a_b_c", "c"]):
        assert_same(labels[row], frozen(**{expected: 1}))


def test_a_column_for_each_class():
    table = pd.DataFrame({"p_a": [0.7, np.nan], "p_b": [0.3, np.nan]})
    assert_same(read_labels(table, "probabilities", columns=list(table))[0], frozen(a=0.7, b=0.3))
    assert_same(read_labels(table, "probabilities", columns=list(table))[1], frozen(a_b=1))
    assert_same(
        read_labels(table.assign(p_a=1), "plausibilities", columns=list(table))[0], frozen(a=0.7, a_b=0.3)
    )
    with pytest.raises(InputError, match=r"row 1 add up to 1\.3"):
        read_labels(table.assign(p_a=1), "probabilities", columns=list(table))


def test_raters_who_do_not_know_add_ignorance():
    table = pd.DataFrame({"r1": [1, 3], "r2": [1, 3], "r3": [5, 3], "r4": [3, np.nan]})
    labels = read_labels(table, "raters", columns=list(table), ratings={1: "a", 3: None, 5: "b"})
    assert_same(labels[0], frozen(a=0.75 / 3, a_b=0.75))
    assert_same(labels[1], frozen(a_b=1))
    with pytest.raises(InputError, match="“5” has no meaning"):
        read_labels(table, "raters", columns=list(table), ratings={1: "a", 3: "b"})


def test_other_ways_of_writing_labels():
    sets = read_labels(
        pd.DataFrame({"said": ["a", "b", "a or b", "{a, c}", "mild, chronic"]}), "sets", "said"
    )
    assert sets.classes == ("a", "b", "c", "mild, chronic")
    assert sets[2].mass(["a", "b"]) == sets[3].mass(["a", "c"]) == 1
    scores = read_labels(
        pd.DataFrame({"P(flu)": [0.5], "P(cold)": [np.nan]}), "plausibilities", columns=["P(flu)", "P(cold)"]
    )
    assert_same(scores, frozen(cold=0.5, flu_cold=0.5))
    raters = pd.DataFrame({"r1": ["Flu", "cold"], "r2": ["flu", "cold"]})
    assert read_labels(raters, "raters", columns=["r1", "r2"]).classes == ("Flu", "cold")


def test_categories_that_differ_in_case_can_be_kept_apart():
    table = read_table(b"gene,x\nAA,1\nAa,2\naa,3\nAA,4\n", keep_case=True)
    data = prepare(table, ["gene"])
    assert data.encoder.categories == {"gene": ["AA", "Aa", "aa"]}
    np.testing.assert_array_equal(data.new_cases(table).X, data.X)


def test_a_category_seen_only_in_unlabelled_rows_is_its_own():
    data = prepare(pd.DataFrame({"sex": ["F", "M", "X"], "class": ["a", "b", None]}), ["sex"], "class")
    assert len(np.unique(data.X, axis=0)) == 3


def test_guessed_features_keep_all_but_the_given_class():
    table = pd.DataFrame({"sick": [0, 1] * 6, "age": np.arange(12) * 1.5, "sex": ["F", "F", "M"] * 4})
    assert list(prepare(table, target="sick").frame) == ["age", "sex"]
