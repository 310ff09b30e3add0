"""Tables as people bring them, each of which once got a confident wrong result."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from evcore import EKNN, evaluate, prepare, read_table
from evcore.data.findings import (
    LostClasses,
    PossibleCodes,
    UnseenCategory,
    UnusedColumns,
    WildValue,
    WildValues,
)
from evcore.data.reasons import Reason
from evcore.data.roles import suggest_roles
from tests.support import CASES


def table_of(name):
    return read_table(CASES / "columns" / name)


def guessed(name, **keywords):
    table = table_of(name)
    return prepare(table, target=suggest_roles(table.frame).target, **keywords)


def error(data):
    return evaluate(EKNN(n_neighbors=9), data).figures.loc["error", "value"]


def index(data):
    found = KMeans(len(data.classes), n_init=3, random_state=0).fit_predict(data.X)
    return adjusted_rand_score(data.codes, found)


@pytest.mark.parametrize(
    ("name", "column", "kind", "most"),
    [
        ("region_as_numbers.csv", "region", "category", 0.25),
        ("refusal_codes_labelled.dta", "satisfaction", "number", 0.1),
        ("one_height_in_cm.csv", "height_m", "number", 0.05),
        ("time_of_day.csv", "time", "number", 0.12),
    ],
)
def test_the_telling_feature_tells(name, column, kind, most):
    data = guessed(name)
    assert data.kinds[column] == kind
    assert error(data) < most


def test_codes_without_a_telling_name_are_asked_about_and_can_be_declared():
    frame = table_of("region_as_numbers.csv").frame.rename(columns={"region": "v1"})
    assert prepare(frame, target="outcome").finding(PossibleCodes) == PossibleCodes(("v1",))
    told = prepare(frame, target="outcome", kinds={"v1": "category"})
    np.testing.assert_array_equal(told.X, guessed("region_as_numbers.csv").X)


def test_flags_give_the_same_rows_as_numbers_and_as_words():
    frame = table_of("rare_flags_as_01.csv").frame
    worded = frame.assign(
        **{name: frame[name].map({0: "no", 1: "yes"}) for name in frame.filter(like="allergy")}
    )
    np.testing.assert_array_equal(guessed("rare_flags_as_01.csv").X, prepare(worded, target="class").X)


def test_a_files_scales_are_ordered_columns():
    data = guessed("likert_ordinal.sav")
    assert (set(data.kinds.values()), data.X.shape[1]) == ({"ordered"}, 4)
    assert data.encoder.categories["q1"][::3] == ["Strongly disagree", "Neutral", "Strongly agree"]
    assert index(data) > 0.65
    assert len(np.unique(guessed("scale_middle_labels_alike.dta").X[:, 0])) == 7


def test_skewed_groups_are_found_in_logarithms():
    data = guessed("skewed_spend.csv")
    assert set(data.kinds.values()) == {"log"}
    assert index(data) > 0.98


def test_a_slip_of_unit_is_named_by_its_row():
    assert guessed("one_height_in_cm.csv").finding(WildValues).values == (
        WildValue("height_m", 18, 180, 100, 0),
    )


def test_a_total_that_is_one_but_for_rounding_is_constant():
    name = "total_is_one_but_for_rounding.csv"
    assert guessed(name).finding(UnusedColumns).reasons == {"total": Reason.CONSTANT}
    for scale in (True, False):
        assert np.ptp(guessed(name, features=["total"], scale=scale).X) == 0


def test_numbered_subjects_are_groups():
    data = guessed("repeated_subject_numbers.csv")
    assert (data.groups, len(set(data.groups_train)), list(data.frame)) == (
        "subject",
        30,
        ["m0", "m1", "m2", "m3"],
    )
    assert error(data) > 0.3


@pytest.mark.parametrize("name", ["rownames", "seqno", "first"])
def test_row_numbers_with_gaps_name_the_rows(name):
    data = prepare(
        table_of("row_numbers_with_gaps.csv").frame.rename(columns={"rownames": name}), target="outcome"
    )
    assert (list(data.frame), data.names[:3].tolist()) == (["age", "weight"], ["2", "4", "5"])


def test_a_frequency_table_stands_for_its_cases():
    data = guessed("frequency_table.csv")
    assert (data.counts, len(data.X), list(data.frame)) == ("Freq", 553, ["treatment", "site"])
    assert error(data) == pytest.approx(93 / 553)


def test_a_split_may_be_capitalised():
    data = guessed("split_capitalised.csv")
    assert (data.split, list(data.frame)) == ("Set", ["a", "b"])
    assert data.is_test.tolist() == (data.table.frame["Set"] == "Test").tolist()


def test_a_trait_is_not_taken_for_the_class():
    frame = table_of("class_first_sex_last.csv").frame
    for name in ("default", "late"):
        assert suggest_roles(frame.rename(columns={"default": name})).target == name


def test_gaps_remove_no_class_unless_asked_and_then_not_in_silence():
    data = guessed("gaps_remove_a_class.csv")
    assert (len(data.X), "van" in data.classes, np.isnan(data.X).any()) == (104, True, False)
    assert guessed("gaps_remove_a_class.csv", gaps="drop").finding(LostClasses) == LostClasses(("van",))


def test_a_second_file_is_typed_as_the_first():
    cases = guessed("padded_codes_train.csv").new_cases(table_of("padded_codes_new.csv"))
    assert (cases.frame["ward"][:3].tolist(), len(cases.X)) == (["01", "02", "11"], 6)
    cases = guessed("labelled_train.sav").new_cases(table_of("labelled_new.sav"))
    assert (cases.frame["site"].count(), len(cases.X)) == (3, 4)
    assert cases.finding(UnseenCategory) == UnseenCategory("site", ("3",), 1)


def test_cut_classes_go_from_low_to_high_and_repeat_no_subject():
    data = prepare(read_table(CASES / "files" / "survey.sav"), target="sbp", cuts=[145, 130])
    assert (data.classes, data.groups) == (("under 130", "130 to under 145", "145 or more"), None)


def test_common_categories_gappy_measurements_and_area_codes_are_kept():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "make": rng.choice([f"make {chr(65 + k)}" for k in range(25)], 300),
            "crp": np.where(rng.random(300) < 0.4, np.nan, rng.normal(size=300)),
            "area_code": rng.choice(["area_code_408", "area_code_415"], 300),
            "class": rng.choice(["a", "b"], 300),
        }
    )
    assert prepare(frame, target="class").kinds == {
        "make": "category",
        "crp": "number",
        "area_code": "category",
    }
