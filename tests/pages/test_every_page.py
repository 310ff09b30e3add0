"""Every page, method, example, lesson and figure opens, and no state is a dead end."""

import re

import pytest

from credal_lab.charts.figure import portable
from credal_lab.examples import EXAMPLES
from credal_lab.features.course.folder import served
from credal_lab.features.course.questions import Question
from credal_lab.features.gallery.gallery import GALLERY
from credal_lab.settings.findings import UnusedSetting
from credal_lab.tasks import TASKS, from_link
from tests.pages.driver import plain
from tests.support import DATASETS, FAULTS

pytestmark = pytest.mark.filterwarnings("ignore::evcore.FitWarning")


@pytest.mark.parametrize("data", EXAMPLES)
def test_every_method_opens_on_every_example_that_suits_it(data, visit):
    for task in ["cluster"] if data in ("protein", "butterfly") else TASKS:
        user = visit(f"/{task}?data={data}")
        for key, method in TASKS[task].fitted_methods.items():
            if data != "protein" or method.takes_matrix:
                assert len(user.set("Method", key).picture["data"]) > 1
                assert user.query["method"] == [key]
                assert not user.told(UnusedSetting)


@pytest.mark.parametrize("task", TASKS)
def test_every_view_opens_and_its_link_gives_the_same_picture(task, visit):
    user = visit(f"/{task}?data=iris")
    offered = [view for menu in user.app.button_group for view in menu.format_func.__self__]
    assert set(offered) == set(from_link(task, {"data": "iris"}).views)
    for view in offered:
        next(menu for menu in user.app.button_group if view in menu.format_func.__self__).set_value(view)
        other = visit(user.run().url)
        assert other.query["view"] == [view]
        assert other.text == user.text, view
        # The blank form of a new case has nothing to draw yet.
        assert other.screen.charts == [] if view == "new" else other.picture == user.picture, view


@pytest.mark.parametrize("task", TASKS)
def test_every_slider_moves_the_picture_of_an_upload(task, visit):
    user = visit("/data").upload(DATASETS / "penguins_raw.csv").go(f"/{task}")
    user.view("mass")
    sliders = [*user.app.slider, *user.app.select_slider]
    assert len(sliders) >= 3
    for label in [slider.label for slider in sliders if slider.label != "Starts"]:
        before, slider = user.picture, user.widgets[label]
        lowest = slider.min if slider.type == "slider" else float(slider.options[0])
        assert user.set(label, type(slider.value)(lowest)).picture != before, label
        assert user.back().picture == before


@pytest.mark.parametrize("key", [key for key, lesson in served().lessons.items() if lesson.pictures])
def test_a_lesson_asks_checks_and_ends_in_the_explorer(key, visit):
    lesson, user = served().lessons[key], visit(f"/lessons?lesson={key}&present=1")
    assert user.messages == ""
    questions = [block for block in lesson.blocks if isinstance(block, Question)]
    assert 2 <= len(questions) <= 3
    for answer in questions[0].answers[:2]:
        guess = answer.text.replace("other", "123")
        assert user.set("Your answer to question 1", guess).messages == plain(answer.verdict)
    before, slider = (
        portable(user.screen.charts[-1]["figure"]),
        [*user.app.slider, *user.app.select_slider][0],
    )
    end = (
        (slider.min if slider.value > slider.min else slider.max)
        if slider.type == "slider"
        else slider.options[0]
    )
    moved = portable(user.set(slider.label, type(slider.value)(end)).screen.charts[-1]["figure"])
    assert moved != before
    user.follow("Carry on in the explorer")
    assert user.query["present"] == ["1"]
    assert not user.told(UnusedSetting)
    # The explorer's opening map adds its ring.
    n_traces = len(moved["data"]) if user.query.get("view") == ["all"] else None
    assert user.tab.page == "combine" or user.picture["data"][:n_traces] == moved["data"]


def test_the_first_two_lessons_keep_their_numbers_in_the_calculator(visit):
    coins = visit("/lessons?lesson=ignorance&reliability=0.8").follow("Carry on in the explorer")
    assert "0.8000, on {heads}" in coins.sentence
    witnesses = visit("/lessons?lesson=combining&first=0.9&second=0.7")
    assert "0.63 of the joint mass is conflict" in witnesses.sentence
    assert "conflict by 0.63" in witnesses.follow("Carry on in the explorer").sentence


@pytest.mark.parametrize("key", GALLERY)
def test_a_figure_opens_with_its_credit_and_leads_to_the_explorer(key, visit):
    user = visit(f"/figures?figure={key}")
    assert "After Denœux" in user.text or "This example is ours" in user.text
    shown = user.picture
    assert not user.follow("Open in the explorer").told(UnusedSetting)
    assert key not in ("butterfly-ecm", "butterfly-evclus", "iris-network") or user.picture == shown


def test_the_heart_figure_leads_to_its_model(visit):
    user = visit("/figures?figure=heart")
    assert "At age 49.7 and at ldl 6.87" in user.text
    assert "At age 49.7 and at ldl 6.87" in user.follow("Open in the explorer").view("weights").text


def test_a_pinned_result_stays_beside_the_current_one(visit):
    user = visit("/cluster?data=fourclass&view=compare").press("Pin this result")
    assert "adjusted Rand index of 1.00" in user.sentence
    assert "adjusted Rand index of 0." in user.set("Clusters (c)", 3).sentence
    assert "Pinned: Prototypes (ECM), 4" in str(user.picture)


def test_the_labels_page_says_that_it_simulates_and_feeds_classify(visit):
    user = visit("/data").upload(DATASETS / "iris.csv").go("/labels")
    before = user.sentence
    assert before.startswith("A simulated expert")
    assert user.set("Mean doubt", 0.6).sentence != before
    assert "simulated" not in user.go("/classify").text
    user.go("/labels").press("Use these labels on the Classify page").follow("Classify with these labels")
    assert "simulated doubtful expert" in user.text
    assert "no true class" in visit("/labels?data=lung_nodules").text


def test_doubt_recorded_in_a_spreadsheet_becomes_labels(visit):
    rows = "".join(f"{i * 0.37:.2f},{i % 5 * 1.1:.1f},{'ab'[i // 15]},{60 + i}\n" for i in range(30))
    user = visit("/data").upload(("doubts.csv", f"u,v,class,sure\n{rows}".encode())).go("/labels")
    assert "Choose the one column" in user.set("Labels come from", "confidence").messages
    assert "keeping the doubt gives" in user.set("Label columns", ["c4"]).sentence
    assert "learn from: u, v." in user.text
    assert (
        "Features, scaled: u, v. Labels come from: a class, and a column of conf" in user.go("/classify").text
    )


def test_raters_are_scored_against_their_majority_or_a_named_column(visit):
    user = visit("/data").upload(FAULTS / "raters_yn.csv").go("/labels").set("Labels come from", "raters")
    columns = user.widgets["Label columns"].format_func.__self__
    user.set("Label columns", [key for key, name in columns.items() if name.startswith("rater")])
    assert float(re.findall(r"([\d.]+)%", user.sentence)[-1]) < 6
    assert "counted against each label's likeliest class" in user.text
    assert "counted against the column “smoker”" in user.choose("True class, if known", "smoker").text


def test_unfinished_labels_offer_a_way_on(visit):
    user = visit("/labels").set("Labels come from", "raters").go("/classify")
    assert not user.screen.charts
    assert user.press("Use the class column instead").screen.charts


def test_pasted_cells_survive_a_reload_and_can_be_read_again(visit):
    user = visit("/data?way=paste")
    user.app.text_area[0].set_value("x\tkind\n1\té\n2\té\n8\tb\n9\tb\n1.5\t\n")
    assert "Pasted cells: 5 of 5 rows" in user.press("Read the cells").reload().sentence
    link = user.url
    assert "Pasted cells: 5 of 5 rows" in user.set("Data", "wine").press("Read the cells").sentence
    other = visit(link)
    other.app.text_area[0].set_value(user.app.text_area[0].value)
    assert "Pasted cells: 5 of 5 rows" in other.press("Read the cells").sentence


def test_drawn_points_become_a_data_set(visit):
    user = visit("/data?way=draw").set("Shape", "moons").press("Start from a blank canvas")
    user.click_at(-3, 0).click_at(-3, 2).set("A click will", "B").click_at(3, 0).click_at(3, 2)
    assert user.sentence.startswith("4 points, over the classes")
    assert user.set("A click will", "remove").click_at(3, 2).sentence.startswith("3 points")
    assert "Of 3 rows" in user.go("/cluster").sentence
    assert visit(user.url).picture == user.picture
    assert "Wine: 178" in user.set("Data", "wine").go("/data").sentence


def test_too_many_clusters_for_an_image_are_no_dead_end(visit):
    user = visit("/images?c=9")
    assert "from 1 to 8" in user.messages
    assert user.widgets["Clusters (c)"].max == 8
    assert b"cluster_1_lower.png" in user.download("Download masks")


def test_an_edited_example_can_be_chosen_again(visit):
    user = visit("/combine")
    before = user.sentence
    assert "Source 1: The masses add up to 1.3" in user.edit(m=[0.8, 1, 0, 0, 0.5, 0, 0, 0]).messages
    assert user["Start from"] is None
    assert user.set("Start from", "witness").sentence == before
    assert "1.0000, on {cold}" in user.set("Start from", "doctors").sentence


@pytest.mark.parametrize("view", ["result", "working", "latex"])
def test_the_calculator_ends_on_the_chosen_rules_numbers(view, visit):
    user = visit(f"/combine?rule=yager&given=1&given=2&view={view}")
    text = user.app.code[0].value if view == "latex" else user.text
    assert "0.5" in text and "0.4286" not in text
