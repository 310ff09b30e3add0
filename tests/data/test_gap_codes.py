"""Numbers that stand for a gap are gaps, and numbers that may be meant are not."""

import numpy as np
import pandas as pd
import pytest

import evcore
from credal_lab.features.data.edits import _EDITS
from credal_lab.inputs.columns import columns_of
from credal_lab.inputs.setup import set_up
from evcore.data.findings import GuessedGapCodes
from evcore.data.gap_codes import guessed_gap_codes, likely_gap_codes
from evcore.data.prepared import as_table
from tests.support import clinic, uploaded, visits

BELL = np.random.default_rng(0).normal(size=100).round(2)
ANSWERS = [1, 2, 3, 4, 5] * 20


def guessed(name, values):
    return guessed_gap_codes(as_table(pd.DataFrame({name: values}))).get(name, [])


@pytest.mark.parametrize(
    ("name", "values", "codes"),
    [
        ("depression", 3 * BELL / 2.5, [-9]),
        ("length", 10 + BELL, [-9, -8]),
        ("length", 10 + BELL, [-1]),
        ("length", 10 + BELL, [888, 999]),
        ("length", 10 + BELL, [-99, 999]),
        ("sugar", 200 + 60 * BELL, [999]),
        ("answer", ANSWERS, [-9, -8, -1]),
        ("answer", ANSWERS, [97, 98, 99]),
        ("serum_chol", 240 + 50 * BELL, [0]),
        ("BloodPressure", 70 + 12 * BELL, [-9, 0]),
    ],
)
def test_repeated_codes_are_gaps(name, values, codes):
    assert guessed(name, [*values, *codes * 6]) == codes


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("trend", [-1, 0, 1] * 20),
        ("side", [-1, 1] * 20),
        ("opinion", [-3, -2, -1, 1, 2, 3] * 20),
        ("frost", [*range(-3, 30)] * 6),
        ("frost", [*range(-9, 30)] * 6),
        ("mark", [*range(40, 100)] * 6),
        ("age", [*range(20, 80), *[88] * 6]),
        ("score", np.maximum(BELL, -1)),
        ("hours", [*40 + BELL, *[0] * 30]),
        ("bag_weight", [*20 + BELL, *[0] * 30]),
        ("profit", [*np.abs(BELL), *[-1] * 100]),
        ("reward", [-1, 10, 10, 10] * 20),
        ("points", [-2, 0, 2, 4, 6] * 20),
        ("octane", [92, 93, 98] * 20),
        ("change", [-9, -3, *range(5, 50)]),
    ],
)
def test_true_values_stay(name, values):
    assert guessed(name, values) == []


def test_a_far_zero_is_asked_about():
    assert likely_gap_codes(pd.Series([*40 + BELL, 0], name="hours")) == [0]


CODED = visits(100, 1).assign(dose=[-9] * 30 + [*range(1, 71)], beds=[999, *range(1, 10), *[5] * 90])


def test_a_code_that_leaves_little_doubt_is_a_gap():
    data = evcore.prepare(CODED, target="outcome")
    assert data.frame.isna().sum()[["dose", "beds"]].tolist() == [30, 0]
    assert data.finding(GuessedGapCodes) == GuessedGapCodes(-9, ("dose",))
    assert evcore.prepare(CODED, target="outcome", gap_codes={"dose": []}).frame["dose"].min() == -9
    table = evcore.read_table(CODED.to_csv(index=False).encode(), not_gaps=[-9])
    assert evcore.prepare(table, target="outcome").frame["dose"].min() == -9


def test_a_value_that_may_be_meant_is_no_gap():
    frame = pd.DataFrame(
        {"price": [19, 29, 49, 99] * 10, "cold": [-9, *range(39)], "dx": [1, 2, 3, 3, 99] * 8}
    )
    data = evcore.prepare(frame, ["price", "cold"], "dx")
    assert (data.classes, data.frame.isna().any(axis=None)) == (("1", "2", "3", "99"), False)
    named = evcore.prepare(frame, ["dx"], categories={"dx": {1: "a", 2: "b", 3: "c", 99: "other"}})
    assert named.frame["dx"].notna().all()


def test_the_page_guesses_that_code_too_and_lets_it_go():
    columns = columns_of(uploaded(CODED), {})
    assert set_up(columns).data.frame["dose"].min() == 1
    declined = _EDITS["codes"](columns, columns.source.keys_of(["dose"]), "")
    assert set_up(declined).data.frame["dose"].min() == -9


def test_a_second_file_has_the_gaps_that_it_would_have_among_the_first():
    first = clinic(100, 0)
    data = evcore.prepare(first, target="outcome")
    cases = data.new_cases(first.head(10).assign(chol=0, pain=[-8, -1] * 5, temperature=0))
    assert cases.frame.isna().all().to_dict() == {name: name in ("chol", "pain") for name in data.frame}
