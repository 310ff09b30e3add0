"""Every decimal and percentage in our lessons is a given of its example, or is worked out here."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binomtest

from credal_lab.analysis.classification import scores_of
from credal_lab.features.course.folder import OUR_COURSE, all_mistakes, served
from credal_lab.features.course.live import drawn
from credal_lab.features.course.questions import Question
from credal_lab.views.steer import question as next_question
from evcore import EKNN, Masses, combine
from evcore.evaluation.held_out import hold_out

pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.filterwarnings("ignore::evcore.FitWarning")]
FRAME = ("a", "b")
LESSONS = served().lessons


def witness(says, trust):
    return Masses.from_dict({says: 1}, FRAME).discount(1 - trust)


def split(first):
    return Masses.from_dict({"a": first, "b": 1 - first}, FRAME)


def conflict(*sources):
    return combine(list(sources), "conjunctive").mass(())[0]


def result_of(key, picture=0, **changes):
    return drawn(LESSONS[key].pictures[picture], changes).settings


def right(key, number):
    question = [block for block in LESSONS[key].blocks if isinstance(block, Question)][number - 1]
    (answer,) = [each for each in question.answers if each.is_right]
    return pytest.approx(sum(answer.span) / 2) if answer.span else answer.text


def ignorance():
    seen = witness("a", 0.6)
    assert (f"{seen.belief('b')[0]:g}", seen.plausibility("a")[0]) == (
        right("ignorance", 1),
        right("ignorance", 2),
    )
    return [0.3, 0.6, *witness("a", 0.3).plausibility("b"), *seen.plausibility("b"), seen.pignistic()[0, 1]]


def combining():
    sources = [witness("a", 0.6), witness("b", 0.5)]
    agreeing = combine([witness("a", 0.6), witness("a", 0.5)]).mass("a")[0]
    strong = conflict(witness("a", 0.9), witness("b", 0.9))
    assert (strong, agreeing) == (right("combining", 1), right("combining", 2))
    assert combine(sources, "yager").mass(FRAME)[0] == pytest.approx(0.5)
    assert combine(sources, "disjunctive").mass(FRAME)[0] == pytest.approx(1)
    products = combine(sources, "conjunctive").values[0]
    return [
        0.4,
        0.5,
        0.6,
        0.9,
        *products,
        1 - conflict(*sources),
        *combine(sources).values[0],
        strong,
        agreeing,
    ]


def neighbours():
    model = EKNN(n_neighbors=2, alpha=0.95, gamma=2).fit([[0.2], [-0.5]], ["a", "b"])
    found = model.predict_interval([[0]])
    far = result_of("neighbours").model.predict_interval([[15, 2]])
    assert far.ignorance[0] > 0.5 and right("neighbours", 1) == "Ignorance"
    pooled = combine([witness("a", 0.5)] * 2).values[0]
    assert pooled.max() == right("neighbours", 2)
    trusts = 1 - model.explain([[0]]).masses.mass(("a", "b"))
    return [0.95, 0.2, 0.5, 2 * 0.2**2, *trusts, *found.belief[0], *found.ignorance, *found.conflict, *pooled]


def prototypes():
    free, penalised = (result_of("prototypes", penalty=penalty) for penalty in (0, 5))
    means = [each.fit.predict(free.data.X).interval.ignorance.mean() for each in (free, penalised)]
    assert means == pytest.approx([0.013, 0.021], abs=0.001) and right("prototypes", 1) == "It rises"
    assert split(0.75).discount(0.8).mass("a")[0] == right("prototypes", 2)
    return [*means, 0.6, 0.75, 0.25, 0.2, *split(0.75).discount(0.4).values[0]]


def logistic():
    result = result_of("logistic")
    young = result.model.predict_interval([[20, 12]])
    assert young.conflict[0] > young.ignorance[0] and right("logistic", 1) == "Conflict"
    assert (len(result.data.X), expit(0)) == (462, right("logistic", 2))
    low, one, high, two = 1 - np.exp([-0.5, -1, -1.5, -2])
    return [0.5, 1.5, low, 1 - low, one, high, high * one, two**2, expit(0.5)]


def labels():
    result = result_of("labels", doubt=0.6)
    hard, soft = (hold_out(result.model, result.fit.design, is_hard).error for is_hard in (True, False))
    assert soft < 0.25 <= hard and right("labels", 1).startswith("Less")
    assert witness("a", 0.8).discount(0.75).mass("a")[0] == right("labels", 2)
    return [0.8, 0.3, 0.7, 0.6, 0.75, 0.25, 0.2, *witness("a", 0.8).discount(0.3).values[0]]


def partitions():
    assert result_of("partitions").statuses.sizes.tolist() == [1] * 5 + [2] + [1] * 5 + [0]
    assert result_of("partitions", delta=20).statuses.sizes[11] > 0 and "taken in" in right("partitions", 2)
    assert right("partitions", 1) == "Both wings together"
    shares = np.array([1 / 6**2, 1 / 2**2, 1 / (2 * 2**2), 1 / 5**2])
    return shares / shares.sum()


def dissimilarity():
    masses = result_of("dissimilarity", d0=4).model.masses_
    assert np.argmax([conflict(masses[0], masses[other]) for other in (2, 5, 10)]) == 2
    a, b, c = witness("a", 0.9), witness("b", 0.8), witness("a", 0.7)
    assert (conflict(a, c), conflict(b, c), "Points 1 and 11") == (
        0,
        right("dissimilarity", 1),
        right("dissimilarity", 2),
    )
    return [0.9, 0.8, 0.7, conflict(a, b), conflict(b, c)]


def decisions():
    man = Masses.from_dict({"a": 0.1, "b": 0.6, ("a", "b"): 0.3}, FRAME)
    ill, well = (
        [man.belief(k)[0], man.pignistic()[0, j], man.plausibility(k)[0]] for j, k in enumerate(FRAME)
    )
    home = 5 * np.array(ill)
    assert (home < well).tolist() == (np.minimum(home, well) < 0.7).tolist() == [True, False, False]
    assert 5 * witness("b", 0.9).plausibility("a")[0] == right("decisions", 1)
    assert right("decisions", 2) == "All but the optimist"
    rejected = [scores_of(result_of("decisions", reject_cost=cost)).rejected.value for cost in (0.4, 0.6)]
    assert rejected[0] > rejected[1]
    return [0.3, 0.7, *ill, *well, *home]


def trust():
    interval = binomtest(14, 20).proportion_ci(method="wilson")
    bold, modest = (scores_of(result_of("trust", alpha=alpha)) for alpha in (0.95, 0.1))
    assert round(bold.error.value, 2) == round(modest.error.value, 2) and "claims" in right("trust", 2)
    assert right("trust", 1) == 50 * 0.2
    confidences = [each.held.confidence.mean() for each in (bold, modest)]
    return [0.9, 0.95, 0.8, 0.2, 0.1, 14 / 20, *interval, bold.error.value, *confidences]


def steering():
    alone, steered = result_of("steering"), result_of("steering", 1)
    together = [
        pd.crosstab(each.model.labels_, each.data.codes).max(axis=1).sum() for each in (alone, steered)
    ]
    assert together == [125, 146]
    assert sorted(alone.data.rows[next_question(alone)] + 1) == [142, 150]
    assert "petal" in steered.picture().sentence
    torn, sure = conflict(split(0.6), split(0.3)), conflict(split(0.9), split(0.9))
    assert 1 - sure == right("steering", 1)
    return [0.6, 0.4, 0.3, 0.7, 0.9, 0.1, 0.9 * 0.1, 0.9**2, torn, 1 - torn, sure, 1 - sure]


@pytest.mark.parametrize("key", [key for key in LESSONS if key != "glossary"])
def test_the_numbers_of_a_lesson(key):
    numbers = globals()[key]()
    text = re.sub(r"!\[.*", "", (OUR_COURSE / f"{key}.md").read_text(encoding="utf-8"))
    written = [float(each) for each in re.findall(r"\d\.\d+", text)]
    written += [int(each) / 100 for each in re.findall(r"(\d+)%", text)]
    assert written
    assert [each for each in written if np.abs(np.array(numbers) - each).min() > 0.005] == []


def test_each_lesson_opens_on_its_picture():
    assert [key for key, lesson in LESSONS.items() if lesson.blocks[0] not in lesson.pictures] == ["glossary"]


def test_our_course_has_no_mistake():
    assert all_mistakes(served()) == []
