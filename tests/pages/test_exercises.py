"""The exercises agree with the library, suit paper, and are checked step by step in the app."""

import hashlib
import html
import math
import re
from fractions import Fraction

import numpy as np
import pytest

from credal_lab.features.exercises.marking import mark
from credal_lab.features.exercises.model import Box
from credal_lab.features.exercises.sheets import sheet
from credal_lab.features.exercises.topics import TITLES, exercise
from credal_lab.settings.findings import Defaulted
from evcore import EKNN, Masses, combine, decide

SEEDS = range(60)


def boxes_of(shown):
    return [box for step in shown.steps for box in step.boxes]


def frame_of(shown):
    return re.search(r"Ω = \{(.*?)\}", shown.story)[1].split(", ")


def set_in(text, frame):
    """The first set that a text names."""
    name = re.search(r"\{.*?\}|Ω|∅", text)[0]
    return {"Ω": tuple(frame), "∅": ()}.get(name, tuple(name[1:-1].split(", ")))


def masses_in(table, frame):
    """From the printed table, which is all that a student has."""
    known = {set_in(name, frame): float(mass) for name, mass in table.rows[1:] if mass != "?"}
    return Masses.from_dict({tuple(frame): 1 - sum(known.values())} | known, frame)


def assert_read_from(masses, boxes):
    functions = {"m": masses.mass, "bel": masses.belief, "pl": masses.plausibility}
    found = [functions[box.label.partition("(")[0]](set_in(box.label, masses.classes))[0] for box in boxes]
    assert_numbers(boxes, found)


def assert_numbers(boxes, numbers):
    assert [float(box.expected) for box in boxes] == pytest.approx(list(numbers), abs=1e-9)


def assert_only_choice(box, mask):
    assert np.array(box.options)[mask[0]].tolist() == [box.expected]


def test_belief_agrees_with_the_library():
    for seed in SEEDS:
        shown = exercise("belief", seed)
        masses = masses_in(shown.given[0], frame_of(shown))
        *numbers, best = boxes_of(shown)
        assert_read_from(masses, numbers)
        assert_only_choice(best, decide(masses, "plausibility"))


def test_combination_agrees_with_the_library():
    rules = ["conjunctive", "conjunctive", "dempster", "yager", "disjunctive"]
    for seed in SEEDS:
        shown = exercise("combination", seed)
        sources = [masses_in(table, frame_of(shown)) for table in shown.given]
        for rule, step in zip(rules, shown.steps, strict=True):
            assert_read_from(combine(sources, rule), step.boxes)
        totals = [sum(box.expected for box in step.boxes) for step in shown.steps]
        assert totals[0] + totals[1] == totals[2] == totals[4] == 1


def test_discounting_agrees_with_the_library():
    for seed in SEEDS:
        shown = exercise("discounting", seed)
        frame = frame_of(shown)
        once, bounds, conflict, twice = shown.steps
        rate, further = (float(re.search(r"0\.\d+", step.prompt)[0]) for step in (once, twice))
        masses = masses_in(shown.given[0], frame)
        discounted = masses.discount(rate)
        assert_read_from(discounted, [*once.boxes, *bounds.boxes])
        certain = Masses.from_dict({set_in(conflict.prompt, frame): 1}, frame)
        pooled = [combine([each, certain], "conjunctive") for each in (masses, discounted)]
        assert_numbers(conflict.boxes, [each.mass(())[0] for each in pooled])
        single = masses.discount(float(twice.boxes[0].expected))
        assert single.values == pytest.approx(discounted.discount(further).values)


def test_decisions_agree_with_the_library():
    for seed in SEEDS:
        shown = exercise("decisions", seed)
        masses = masses_in(shown.given[0], frame_of(shown))
        losses = np.array([row[1:] for row in shown.given[1].rows[1:]], dtype=float)
        assert_numbers(shown.steps[0].boxes, masses.pignistic()[0])
        for rule, step in zip(["pignistic", "lower", "upper"], shown.steps[1:], strict=True):
            *expected, best = step.boxes
            assert_only_choice(best, decide(masses, rule, losses))
            # `decide` gives no losses, but an act ties only with a fixed cost of just its expected loss.
            for box, loss in zip(expected, losses, strict=True):
                assert decide(masses, rule, [loss, np.full(3, float(box.expected))]).all()


def test_eknn_agrees_with_the_library():
    for seed in SEEDS:
        shown = exercise("eknn", seed)
        distances, ranks, trusts, agreeing, pooled = (step.boxes for step in shown.steps)
        names, *scores, labels = np.array(shown.given[0].rows[1:]).T
        X = np.array(scores, dtype=float).T
        new = np.array([re.findall(r"(\d+) for", shown.story)], dtype=float)
        alpha = float(Fraction(re.search(r"α = ([\d/]+)", shown.story)[1]))
        spans = {label: float(text.partition("/")[2] or 1) for label, text in shown.given[1].rows[1:]}
        gammas = {label: math.log(2) / spans[label] for label in sorted(spans)}
        masses = EKNN(3, alpha, list(gammas.values())).fit(X, labels).predict_mass(new)
        assert_read_from(masses, pooled[1:-1])
        assert np.array(masses.classes)[decide(masses)[0]].tolist() == [pooled[-1].expected]

        squared = ((X - new) ** 2).sum(axis=1)
        assert_numbers(distances, squared)
        assert len(set(squared)) == len(squared)
        near = np.argsort(squared)[:3]
        assert [box.expected for box in ranks] == names[near].tolist()
        assert_numbers(trusts, [alpha * math.exp(-gammas[labels[row]] * squared[row]) for row in near])
        witnesses = [
            Masses.from_dict({label: 1}, gammas).discount(float(1 - trust.expected))
            for label, trust in zip(labels[near], trusts, strict=True)
        ]
        assert_numbers(pooled[:1], combine(witnesses, "conjunctive").mass(()))
        shared = sorted(labels[near])[1]
        pair = combine([each for each in witnesses if each.mass(shared)[0]])
        assert_numbers(agreeing, [pair.mass(gammas)[0], pair.mass(shared)[0]])


@pytest.mark.parametrize("topic", TITLES)
def test_numbers_are_pleasant_and_each_line_of_working_is_true(topic):
    for seed in SEEDS:
        for box in boxes_of(exercise(topic, seed)):
            if box.options:
                continue
            assert 1000 % box.expected.denominator == 0 or box.expected.denominator <= 40
            sides = [side for side in box.working.split(" = ")[1:] if "exp" not in side]
            assert Fraction(sides[-1]) == box.expected
            for side in sides:
                python = side.replace("×", "*").replace("−", "-").replace("²", "**2")
                assert eval(python) == pytest.approx(float(box.expected)), box.working


@pytest.mark.parametrize("topic", TITLES)
def test_other_seeds_give_other_numbers(topic):
    answers = {
        tuple(box.expected for box in boxes_of(exercise(topic, seed)) if not box.options) for seed in SEEDS
    }
    assert len(answers) >= 0.95 * len(SEEDS)


def test_no_story_comes_twice_on_a_sheet():
    for seed in SEEDS:
        assert len({exercise(topic, seed).story.partition(".")[0] for topic in TITLES}) == len(TITLES)


def test_a_seed_keeps_its_sheet():
    """A teacher may print the blank sheet this year, and its working the next."""
    shown = exercise("combination", 1)
    assert [table.rows[1:] for table in shown.given] == [
        [["{starter}", "0.4"], ["{battery, starter}", "0.2"], ["Ω", "0.4"]],
        [["{battery}", "0.5"], ["{starter}", "0.1"], ["Ω", "0.4"]],
    ]
    every = [exercise(topic, 1) for topic in TITLES]
    numbers = [
        ([t.rows for t in each.given], [str(box.expected) for box in boxes_of(each)]) for each in every
    ]
    assert hashlib.sha256(repr(numbers).encode()).hexdigest()[:12] == "40bb78374907"


@pytest.mark.parametrize("form", ["html", "tex"])
def test_a_blank_sheet_does_not_depend_on_the_answers(form, monkeypatch):
    before = [sheet(list(TITLES), 3, form, with_working) for with_working in (False, True)]

    def spoilt(topic, seed):
        shown = exercise.__wrapped__(topic, seed)
        for step in shown.steps:
            vars(step)["hint"] = "spoilt"
            for row in step.table.rows if step.table else ():
                row[:] = ["spoilt"]
            for box in step.boxes:
                vars(box).update(expected="spoilt", working="spoilt")
        return shown

    monkeypatch.setattr("credal_lab.features.exercises.sheets.exercise", spoilt)
    assert sheet(list(TITLES), 3, form, with_working=False) == before[0]
    assert sheet(list(TITLES), 3, form, with_working=True) != before[1]


def test_the_web_page_stands_alone_and_holds_all_the_working():
    page = html.unescape(sheet(list(TITLES), 12, "html", with_working=True))
    assert "seed 12" in page
    assert not re.search("<script|<link|src=|url\\(|http", page)
    assert all(box.working in page for topic in TITLES for box in boxes_of(exercise(topic, 12)))


def test_the_latex_needs_no_package_and_no_sign_is_left_untranslated():
    for seed in SEEDS:
        source = sheet(list(TITLES), seed, "tex", with_working=seed % 2)
        assert source.isascii()
        assert f"seed {seed}" in source
        assert not re.search(r"usepackage|[_#<>]|.%", source)
        assert source.count("{") == source.count("}")


@pytest.mark.parametrize(
    ("expected", "verdict", "answers"),
    [
        ("1/4", "right", ["0.25", "0,25", "1/4", "25%", " 25 % ", ".250", "2/8"]),
        ("1/4", "wrong", ["0.3", "0.251", "25", "-0.25", "1e308"]),
        ("2/3", "right", ["2/3", "0.67", "0.667", "66.7%", "0.6666666666"]),
        ("2/3", "wrong", ["0.66", "0.7", "0.666", "0.671"]),
        ("1/8", "right", ["0.12", "0.13"]),
        ("3/25", "wrong", ["1/8", "2/17"]),
        ("0", "blank", ["", "  "]),
        ("0", "unreadable", ["none", "1/0", "nan", "inf", "0.1 + 0.2", "%"]),
    ],
)
def test_marking(expected, verdict, answers):
    box = Box("m", Fraction(expected), "")
    assert {answer: mark(box, answer) for answer in answers} == dict.fromkeys(answers, verdict)


def verdicts(user):
    return re.findall("Right|Not yet|not a number", " ".join(each.value for each in user.app.markdown))


@pytest.mark.parametrize("topic", TITLES)
def test_the_right_answers_are_all_accepted(topic, visit):
    user = visit(f"/exercises?topic={topic}&seed=5")
    boxes = boxes_of(exercise(topic, 5))
    assert (verdicts(user), user.messages) == ([], "")
    in_order = sorted(boxes, key=lambda box: bool(box.options))
    for box, widget in zip(in_order, [*user.app.text_input, *user.app.main.radio], strict=True):
        widget.set_value(str(box.expected))
    assert verdicts(user.run()) == ["Right"] * len(boxes)
    assert f"{len(boxes)} of {len(boxes)} answers are right" in user.text


def test_answers_are_checked_kept_and_left_out_of_the_address(visit):
    user = visit("/exercises?topic=belief&seed=4")
    right = str(exercise("belief", 4).steps[0].boxes[0].expected)
    assert verdicts(user.set("m(Ω)", "a lot")) == ["not a number"]
    assert verdicts(user.set("m(Ω)", "2")) == ["Not yet"]
    assert verdicts(user.set("m(Ω)", right)) == ["Right"]
    assert set(user.query) == {"topic", "seed", "step"}
    assert user.reload()["m(Ω)"] == right
    assert user.back()["m(Ω)"] == "2"
    assert visit(user.url)["m(Ω)"] == ""


def test_answers_belong_to_their_topic_and_seed(visit):
    user = visit("/exercises?topic=belief&seed=11").set("m(Ω)", "2")
    assert verdicts(user.set("**Topic**", "discounting")) == []
    assert verdicts(user.set("**Topic**", "belief").set("Seed", 1)) == []
    assert verdicts(user.set("m(Ω)", "3").press("Clear my answers")) == []
    assert user.set("Seed", 11)["m(Ω)"] == "2"


def test_the_downloads_follow_the_switches(visit):
    user = visit("/exercises?topic=eknn&seed=9")
    assert user.download("Download to print").decode() == sheet(["eknn"], 9, "html", with_working=False)
    user.set("All five topics", True).set("With the working", True)
    assert user.download("Download LaTeX").decode() == sheet(list(TITLES), 9, "tex", with_working=True)


def test_a_bad_link_falls_back_with_a_note(visit):
    user = visit("/exercises?topic=magic&seed=-1")
    assert len(user.told(Defaulted)) == 2
    assert user.sentence == exercise("belief", 1).story
