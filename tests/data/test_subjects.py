"""A patient's visits stay together, whatever is left of the patient's number."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

import evcore
from credal_lab.analysis.classification import scores_of
from credal_lab.inputs.columns import GROUP, NO_COLUMN, RUNS
from credal_lab.tasks import from_link
from credal_lab.wording.trust import repeated_subject_note
from evcore.data.findings import InRuns, LeakySplit
from evcore.data.runs import find_runs
from tests.support import dataset, uploaded, visits

pytestmark = pytest.mark.filterwarnings("ignore::evcore.FitWarning")
RNG = np.random.default_rng(0)
NEAR_COPIES = visits(60, 4).drop(columns="patient")
# Only what was noted on admission tells whose row it is.
ADMITTED = NEAR_COPIES[["outcome"]].assign(
    age=np.repeat(RNG.uniform(20, 80, 60).round(1), 4),
    height=np.repeat(RNG.integers(150, 200, 60), 4),
    weight=np.repeat(RNG.integers(50, 120, 60), 4),
    score=np.repeat(RNG.integers(0, 40, 60), 4),
    pulse=RNG.normal(70, 10, 240),
)
DOSES = pd.MultiIndex.from_product([range(12), range(10), range(4)], names=["dose", "heat", "plate"])
NO_SUBJECTS = {
    "iris": dataset("iris").drop(columns="species"),
    "sorted by age": dataset("heart").sort_values("age"),
    "sorted twice": dataset("heart").sort_values(["famhist", "age"]),
    "a walk": pd.DataFrame(RNG.normal(size=(400, 4)).cumsum(axis=0)).add_prefix("x"),
    "clusters in order": pd.DataFrame(make_blobs(200, 5, centers=10, shuffle=False, random_state=0)[0]),
    "a design": DOSES.to_frame(index=False).assign(growth=RNG.normal(size=len(DOSES))),
    "mostly zeros": pd.DataFrame(RNG.exponential(size=(400, 4)) * (RNG.random((400, 4)) < 0.1)).add_prefix(
        "x"
    ),
}


def error_of(data):
    return evcore.evaluate(evcore.EKNN(), data).figures.loc["error", "value"]


@pytest.mark.parametrize(
    ("frame", "columns"), [(NEAR_COPIES, [None]), (ADMITTED, ["age", "height", "weight", "score"])]
)
def test_visits_without_a_patient_do_not_vouch_for_each_other(frame, columns):
    data = evcore.prepare(frame, target="outcome")
    assert data.finding(InRuns).column in columns
    assert len(data.kinds) == frame.shape[1] - 1
    assert not np.ptp(data.group_codes.reshape(60, 4), axis=1).any()
    assert error_of(evcore.prepare(frame, target="outcome", groups=False)) < 0.2 < 0.35 < error_of(data)


@pytest.mark.parametrize("name", NO_SUBJECTS)
def test_an_ordered_table_has_no_subjects(name):
    assert find_runs(NO_SUBJECTS[name], None) is None


def test_runs_that_are_the_classes_are_not_held_out_whole():
    assert find_runs(visits(40, 5), None) is not None
    assert find_runs(visits(40, 5), "patient") is None


def test_runs_that_tell_nothing_of_the_class_are_left_alone():
    assert find_runs(ADMITTED.assign(outcome=RNG.permutation(ADMITTED["outcome"])), "outcome") is None


def test_a_long_table_has_its_runs_to_the_end():
    assert find_runs(pd.concat([ADMITTED[["age"]]] * 30, ignore_index=True), None).numbers[-1] > 1700


def test_such_visits_are_no_clusters_and_no_test_of_each_other():
    with pytest.warns(evcore.FitWarning, match="no clear groups"):
        evcore.ECM(6).fit(evcore.prepare(visits(30, 8).drop(columns="patient")).X)
    data = evcore.prepare(ADMITTED.assign(part=["train", "train", "train", "test"] * 60), target="outcome")
    assert data.finding(LeakySplit)


def test_the_page_keeps_the_runs_together_until_told_not_to():
    result = from_link("classify", {}, uploaded(NEAR_COPIES))
    assert result[GROUP] == RUNS
    assert scores_of(result).error.value == error_of(evcore.prepare(NEAR_COPIES, target="outcome"))
    assert from_link("classify", {"group": NO_COLUMN}, uploaded(NEAR_COPIES)).data.group_codes is None


@pytest.mark.parametrize(("name", "place"), [("PTID", 4), ("chart_no", 4), ("donor", 0)])
def test_scattered_numbers_can_name_patients(name, place):
    frame = NEAR_COPIES.copy()
    frame.insert(place, name, np.repeat(RNG.integers(100_000, 999_999, 60), 4))
    data = evcore.prepare(frame.sample(frac=1, random_state=0), target="outcome")
    assert data.groups == name and name not in data.kinds


@pytest.mark.parametrize("doses", [np.arange(100, 700, 50), np.outer(10 ** np.arange(4), [1, 2, 5]).ravel()])
def test_the_doses_of_an_experiment_are_a_feature(doses):
    frame = visits(12, 10).drop(columns="patient")
    frame.insert(0, "dose", np.repeat(doses, 10))
    assert "dose" in evcore.prepare(frame, target="outcome").kinds


def test_runs_are_found_though_half_of_the_rows_have_no_class():
    assert find_runs(NEAR_COPIES.assign(outcome=NEAR_COPIES["outcome"][::2]), "outcome") is not None


@pytest.mark.parametrize("frame", [NEAR_COPIES, visits(60, 4)])
def test_python_and_the_page_warn_when_told_to_part_a_patients_visits(frame):
    with pytest.warns(evcore.FitWarning, match="too good") as caught:
        error_of(evcore.prepare(frame, target="outcome", groups=False))
    note = repeated_subject_note(from_link("classify", {"group": NO_COLUMN}, uploaded(frame)))
    assert note.startswith(str(caught[0].message))
