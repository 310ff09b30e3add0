"""What is guessed of a table's columns, and what the user can say of them."""

import numpy as np
import pandas as pd
import pytest

from credal_lab.features.data.questions import Question, questions_about
from evcore import InputError, TooLargeError, prepare, read_labels
from evcore.data.findings import Counted, Filtered, Grouped, PossibleCodes, UnseenClasses
from evcore.data.kind_guesses import guess_kinds
from evcore.data.reasons import Reason
from evcore.data.roles import suggest_roles
from evcore.data.table import Table

N = 120
RNG = np.random.default_rng(0)
PLAIN = pd.DataFrame(
    {"u": RNG.normal(size=N), "v": RNG.normal(size=N), "outcome": RNG.choice(["ill", "well"], N)}
)


def drawn(values, chances=None):
    return np.random.default_rng(1).choice(values, N, p=chances)


def visits(subjects):
    """Four alike rows for each of 30 subjects."""
    table = PLAIN.iloc[np.repeat(np.arange(30), 4)].reset_index(drop=True)
    table[["u", "v"]] += 0.1 * np.random.default_rng(2).normal(size=(N, 2))
    return table.assign(**{name: np.repeat(values, 4) for name, values in subjects.items()})


@pytest.mark.parametrize(
    ("name", "values", "kind", "may_be_codes"),
    [
        ("sex", drawn([1, 2]), "category", False),
        ("cp", drawn([1, 2, 3, 4]), "ordered", True),
        ("dose", drawn([10, 20, 50]), "number", True),
        ("hospital", drawn([1, 2, 3, 4]), "category", False),
        ("zip_code", drawn(np.arange(20) + 10_001), "category", False),
        ("number_of_children", drawn([0, 1, 2, 3]), "number", False),
        ("calls", [*drawn([0, 1, 2, 3])[1:], 7], "number", False),
        ("pain", drawn(["severe", "Mild", "moderate"]), "ordered", False),
        ("band", drawn(["<18", "18-64", "65+", "5 to 17"]), "ordered", False),
        ("town", drawn(["Ely", "Rye", "Wells"]), "category", False),
    ],
)
def test_kinds_are_guessed_and_doubts_become_questions(name, values, kind, may_be_codes):
    table = PLAIN.assign(**{name: values})
    guess = guess_kinds(Table(table), [name], True, {})[name]
    assert (guess.kind, guess.may_be_codes) == (kind, may_be_codes)
    data = prepare(table, target="outcome")
    assert data.kinds[name] == kind
    assert data.finding(PossibleCodes) == (PossibleCodes((name,)) if may_be_codes else None)
    assert prepare(table, target="outcome", kinds={name: "category"}).finding(PossibleCodes) is None


def test_the_items_of_one_test_are_scores_and_raise_no_question():
    items = pd.DataFrame(RNG.integers(1, 6, (N, 8))).add_prefix("q")
    data = prepare(items, ["q0"])
    assert (data.kinds, data.findings) == ({"q0": "number"}, ())


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("patient", np.arange(30), Reason.NAMED_SUBJECT),
        ("family_id", np.arange(30) * 17, Reason.NAMED_SUBJECT),
        ("who", [f"P{k}" for k in range(30)], Reason.ALIKE_ROWS),
        ("who", [f"pupil {chr(65 + k)}" for k in range(30)], Reason.ALIKE_ROWS),
        ("k", np.arange(30) + 101, Reason.ALIKE_ROWS),
    ],
)
def test_repeated_subjects_are_found(name, values, reason):
    table = visits({name: values})
    assert suggest_roles(table).reasons[name] is reason
    for features in (None, ["u", "v"]):
        data = prepare(table, features, "outcome")
        assert (data.groups, list(data.frame), data.finding(Grouped)) == (name, ["u", "v"], Grouped(name))
        assert data.groups_train.tolist() == np.repeat(np.arange(30), 4).tolist()
    assert prepare(table, target="outcome", groups=False).groups_train is None


def test_a_telling_feature_is_not_taken_for_subjects():
    score = drawn(np.arange(25))
    tables = [
        PLAIN.assign(score=score, u=score + PLAIN.u / 2, outcome=np.where(score > 12, "ill", "well")),
        PLAIN.assign(
            score=[f"make {chr(65 + k)}" for k in score], outcome=np.where(score % 2, "ill", "well")
        ),
        PLAIN.assign(subject=drawn(["art", "maths", "French", "music", "law"]), patient_age=score),
    ]
    for table in tables:
        roles = suggest_roles(table)
        assert (roles.groups, len(roles.features)) == (None, table.shape[1] - 1)


@pytest.mark.parametrize(
    ("time", "event"),
    [("edrel", "rel"), ("time", "status"), ("futime", "outcome"), ("days_to_death", "death")],
)
def test_a_follow_up_time_is_left_out(time, event):
    happened = drawn([0, 1], [0.8, 0.2])
    days = RNG.integers(1, np.where(happened, 500, 5000))
    table = PLAIN.drop(columns="outcome").assign(
        **{event: happened, time: days, "sampled": drawn(["no", "yes"])}
    )
    roles = suggest_roles(table)
    assert (roles.target, roles.features) == (event, ("u", "v", "sampled"))
    assert (roles.reasons[time], questions_about(roles)[time]) == (Reason.FOLLOW_UP, Question.IS_FOLLOW_UP)
    assert time in suggest_roles(table, target="sampled").features or time == "futime"


def test_a_class_that_is_only_a_guess_is_asked_about():
    table = PLAIN.rename(columns={"outcome": "health"}).assign(sex=drawn(["f", "m"]))
    roles = suggest_roles(table)
    assert (roles.target, questions_about(roles)) == ("health", {"health": Question.IS_CLASS})
    assert questions_about(suggest_roles(PLAIN)) == {}


@pytest.mark.parametrize(
    ("values", "classes"),
    [
        ([10, 2, 1], ("1", "2", "10")),
        (["high", "low", "medium"], ("low", "medium", "high")),
        (pd.Categorical(["b", "a", "c"], ["c", "b", "a"], ordered=True), ("c", "b", "a")),
        (pd.Categorical(["b", "a", "c"], ["c", "b", "a"]), ("a", "b", "c")),
    ],
)
def test_classes_are_in_their_order(values, classes):
    table = pd.DataFrame({"x": [1.5, 2, 3], "y": values, "doubt": 0.1})
    for soft in (None, read_labels(table, "doubt", "y", ["doubt"])):
        data = prepare(table, ["x"], "y", soft_labels=soft)
        assert data.classes == data.labels_train.classes == classes
        assert [classes[code] for code in data.codes] == list(map(str, values))
        turned = data.in_class_order(sorted(classes))
        assert [turned.classes[code] for code in turned.codes] == list(map(str, values))


def test_classes_are_named_and_merged_in_labels_and_in_a_second_table():
    table = pd.DataFrame({"x": [1.5, 2, 3, 4], "y": [0, 1, 2, -9], "doubt": 0.1})
    said = {"categories": {"y": {0: "well", 1: "ill", 2: "ill"}}, "gap_codes": {"y": [-9]}}
    data = prepare(table, ["x"], "y", **said)
    assert (data.classes, data.codes.tolist()) == (("well", "ill"), [0, 1, 1, -1])
    soft = prepare(table, ["x"], "y", soft_labels=read_labels(table, "doubt", "y", ["doubt"], **said), **said)
    assert (soft.classes, soft.codes.tolist()) == (data.classes, data.codes.tolist())
    other = data.new_cases(table.assign(y=[2, 0, 3, -9]), with_classes=True)
    assert (other.codes.tolist(), other.finding(UnseenClasses)) == ([1, 0, -1, -1], UnseenClasses(("3",), 1))


def test_a_code_is_a_gap_in_its_own_column_alone_and_in_new_cases():
    table = pd.DataFrame({"chol": [0, 200, 250], "peak": [0, 1.5, 2], "ward": ["?", "a", "b"]})
    data = prepare(table, list(table), gap_codes={"chol": ["0"], "ward": ["?"]}, gaps="unknown")
    for X in (data.X, data.new_cases(table).X):
        assert np.isnan(X[0]).tolist() == [True, False, True]


def test_roles_are_guessed_without_the_codes_for_gaps():
    table = PLAIN.assign(ca=[0, 1] * 5 + [-9] * (N - 10))
    assert "ca" not in prepare(table, target="outcome", gap_codes={"ca": [-9]}).kinds


def test_filters_keep_the_rows_that_meet_them_all():
    table = pd.DataFrame(
        {"age": [10, 20, 30, None, 50], "site": list("aaaab"), "seen": pd.date_range("2024-01-01", periods=5)}
    )
    filters = (("age", ">=", 20), ("site", "!=", "b"))
    data = prepare(table, ["age"], filters=filters)
    assert (data.rows.tolist(), data.left_out.index.tolist()) == ([1, 2], [0, 3, 4])
    assert (data.X[:, 0].tolist(), data.findings) == ([-1, 1], (Filtered(filters, 2, 5),))
    assert prepare(table, ["age"], filters=[("seen", "<", "2024-01-03")]).rows.tolist() == [0, 1]
    assert len(data.new_cases(table).rows) == 5


def test_a_count_repeats_its_row():
    table = pd.DataFrame({"x": [1.0, 2, 4], "y": list("aab"), "times": [2, 0, 1]})
    data = prepare(table, ["x"], "y", counts="times")
    assert (data.rows.tolist(), data.left_out.index.tolist()) == ([0, 0, 2], [1])
    assert data.findings == (Counted("times", 3, 1),)
    np.testing.assert_allclose(data.X, prepare(table.iloc[[0, 0, 2]], ["x"], "y").X)
    assert prepare(table.assign(times=[2, None, 1]), ["x"], "y", counts="times").findings == data.findings
    with pytest.raises(TooLargeError):
        prepare(table.assign(times=10**18), ["x"], counts="times")


def test_any_column_can_split_by_its_last_category():
    table = PLAIN.assign(study=drawn([3, 4]))
    assert prepare(table, ["u"], split="study").is_test.tolist() == (table.study == 4).tolist()
    turned = prepare(table, ["u"], split="study", categories={"study": [4, 3]})
    assert turned.is_test.tolist() == (table.study == 3).tolist()


@pytest.mark.parametrize(
    ("keywords", "option"),
    [
        ({"kinds": {"u": "nominal"}}, "kinds"),
        ({"kinds": {"u": "category"}}, "kinds"),
        ({"features": ["outcome"], "kinds": {"outcome": "number"}}, "kinds"),
        ({"target": "outcome", "categories": {"outcome": ["sick"]}}, "categories"),
        ({"gap_codes": {"u": -9}}, "gap_codes"),
        ({"filters": ("u", ">", 0)}, "filters"),
        ({"filters": [("u", "=>", 0)]}, "filters"),
        ({"filters": [("u", ">", "many")]}, "filters"),
        ({"filters": [("u", ">", 99)]}, "filters"),
        ({"filters": [("outcome", ">", "ill")]}, "filters"),
        ({"counts": "v"}, "counts"),
        ({"groups": "nobody"}, None),
        ({"target": "outcome", "groups": "outcome"}, None),
    ],
)
def test_what_cannot_be_used_is_refused(keywords, option):
    with pytest.raises(InputError) as refusal:
        prepare(PLAIN, **{"features": ["u"]} | keywords)
    assert refusal.value.option == option


def test_a_second_outcome_and_both_times_are_left_out():
    recurred = drawn([0, 1])
    died = recurred * drawn([0, 1], [0.2, 0.8])
    rtime, dtime = (RNG.integers(1, np.where(event, 500, 5000)) for event in (recurred, died))
    table = PLAIN.drop(columns="outcome").assign(rtime=rtime, recur=recurred, dtime=dtime, death=died)
    roles = suggest_roles(table)
    assert (roles.target, roles.features) == ("death", ("u", "v"))
    assert questions_about(roles) == dict.fromkeys(["rtime", "recur", "dtime"], Question.IS_FOLLOW_UP)
    assert "recur" in suggest_roles(table.drop(columns="rtime")).features


def test_rows_go_by_their_names_rather_than_their_numbers():
    table = PLAIN.assign(rownames=np.arange(len(PLAIN)), name=[f"animal {k}" for k in range(len(PLAIN))])
    assert suggest_roles(table).names == "name"


def test_a_site_that_stands_last_is_not_the_class():
    assert suggest_roles(PLAIN.rename(columns={"outcome": "hospital"})).target is None
