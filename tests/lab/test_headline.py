"""One headline for abstaining, and sets that keep their members: in Python, on the page and in reports."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import evcore
from credal_lab.export import report
from credal_lab.tasks import from_link
from evcore.belief.weights import Interval
from evcore.classify.base import Prediction
from evcore.evaluation.findings import KeptTogether, VersusGuessing
from tests.support import CASES, uploaded

pytestmark = pytest.mark.usefixtures("store")


def test_the_headline_is_a_direct_count_and_the_same_everywhere():
    result = from_link("classify", {"data": "heart", "names": ["0:0", "1:1"], "view": "rejection"})
    found = evcore.evaluate(result.model, result.data)
    rows = found.rows
    answered = rows[rows["decision"].isin(["0", "1"])]
    is_wrong = answered["decision"] != answered["recorded class"]
    assert 0 < len(answered) < len(rows)
    assert found.figures.loc["answered", "value"] == pytest.approx(len(answered) / len(rows))
    assert found.figures.loc["error when answered", "value"] == pytest.approx(is_wrong.mean())
    by_class = is_wrong.groupby(answered["recorded class"]).agg(["size", "sum"])
    assert [(each.n_answered, each.n_wrong) for each in found.headline.classes] == list(
        map(tuple, by_class.values)
    )
    assert str(found.headline) in result.task.headline(result)
    assert str(found.headline) in report.reporter_of(result).finding()
    (rule,) = [trace for trace in result.picture().figure["data"] if trace["name"] == "the rule"]
    assert (1 - rule["x"][0], rule["y"][0]) == pytest.approx((len(answered) / len(rows), is_wrong.mean()))


def test_the_line_by_the_picture_names_a_class_that_is_mostly_answered_wrongly():
    heart, iris = (from_link("classify", {"data": name, "decide": "dominance"}) for name in ("heart", "iris"))
    ill = evcore.evaluate(heart.model, heart.data, decide="dominance").headline.classes[1]
    assert ill.n_wrong > ill.n_right
    assert f"{ill.n_wrong} of the {ill.n_answered}" in heart.task.brief_headline(heart)
    assert "Among" not in iris.task.brief_headline(iris)


def test_the_line_says_why_few_rows_are_answered():
    heart, iris = (from_link("classify", {"data": name}) for name in ("heart", "iris"))
    assert "to keep the true class for 90% of each class" in heart.task.brief_headline(heart)
    assert "holds back" not in iris.task.brief_headline(iris)


def test_an_error_above_guessing_is_called_higher_and_python_warns():
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(size=200), "y": ["a"] * 150 + ["b"] * 50})
    with pytest.warns(evcore.FitWarning) as caught:
        found = evcore.evaluate(
            DummyClassifier(strategy="constant", constant="b"), evcore.prepare(table, ["x"], "y")
        )
    (verdict,) = [each for each in found.findings if isinstance(each, VersusGuessing)]
    assert verdict.is_higher and str(verdict) in [str(each.message) for each in caught]
    assert {each.filename for each in caught} == {__file__}


def test_large_sets_keep_their_members_and_start_with_the_likeliest():
    result = from_link("classify", {"method": "bayes"}, uploaded(CASES / "results" / "twelve_classes.csv"))
    kept = ("beech", "birch", "elm", "fir", "oak", "pine")
    masses = evcore.Masses.from_dict({kept: 0.7, "pine": 0.2, "oak": 0.1}, result.titles)
    prediction = Prediction(Interval.of(masses, np.zeros(1)), masses.contour() > 0, masses)
    (exported,) = result.task.outcome_columns(result, prediction)["decision"]
    assert exported == "pine or oak or beech or birch or elm or fir"
    assert result.verdicts(prediction).names == ["pine or 5 others"]


def test_a_cases_sheet_lists_a_large_set():
    source = uploaded(CASES / "results" / "twelve_classes.csv")
    result = from_link("classify", {"decide": "coverage", "method": "combined", "coverage": 0.99}, source)
    row = int(result.verdicts(result.fit.of_rows()).sizes.argmax())
    kept = result.verdicts(result.fit.of_rows([row])).members[0]
    sheet = report.case_report(result.changed(row=row + 1)).decode()
    (listed,) = re.findall("Not ruled out: (.*)", sheet)
    assert kept.sum() > 4 and [title in listed for title in result.titles] == kept.tolist()


def test_the_rows_of_an_evaluation_keep_a_data_frames_index():
    iris = evcore.load_example("iris").frame.rename(index="flower {}".format)
    rows = evcore.evaluate(GaussianNB(), evcore.prepare(iris, target="species")).rows
    assert rows.index.equals(iris.index)


def test_copied_rows_stay_in_one_fold():
    table = evcore.read_table(CASES / "results" / "rows_pasted_three_times.csv")
    data = evcore.prepare(table, target=table.frame.columns[-1])
    with pytest.warns(evcore.FitWarning):
        found = evcore.evaluate(KNeighborsClassifier(1), data)
    error = found.figures.loc["error"]
    assert (
        error.low < 0.5 < error.high and KeptTogether(None, has_copies=True, has_runs=False) in found.findings
    )
    once = evcore.prepare(table.frame.drop_duplicates(), target=table.frame.columns[-1])
    with pytest.warns(evcore.FitWarning):
        alone = evcore.evaluate(KNeighborsClassifier(1), once).figures.loc["error"]
    assert error.high - error.low == pytest.approx(alone.high - alone.low, rel=0.1)
