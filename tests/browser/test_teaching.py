import pytest

from evcore.teaching.gallery import GALLERY
from evcore.teaching.lessons import LESSONS

# What each lesson sets out to teach. The app computes its answers; here they are pinned.
ANSWERS = {
    "ignorance": "0",
    "combining": "0.81",
    "neighbours": "Ignorance",
    "prototypes": "It rises",
    "logistic": "Conflict",
    "labels": "Less than a quarter of the time",
    "partitions": "It is taken in by the clusters",
    "dissimilarity": "Points 1 and 11",
}


@pytest.mark.parametrize("key", LESSONS)
def test_a_lesson_asks_checks_and_ends_in_the_explorer(key, visit):
    lesson, user = LESSONS[key], visit(f"/lessons?lesson={key}")
    assert lesson.title in user.text
    assert "Right." not in user.text
    wrong = next(answer for answer in lesson.answers if answer != ANSWERS[key])
    assert "Not quite" in user.press(wrong).text
    assert "Right." in user.press(ANSWERS[key]).text
    before = user.picture
    user.page.get_by_test_id("stMain").get_by_role("slider").first.press("Home")
    assert user.settle().picture != before
    user.press("Carry on in the explorer")
    assert f"/{lesson.page}?" in user.page.url
    assert "could not be used" not in user.text


def test_every_figure_opens_with_its_credit(visit):
    user = visit("/figures")
    for key, exhibit in GALLERY.items():
        user.press(exhibit.title).page.wait_for_url(f"**figure={key}")
        assert "After Denœux" in user.settle().text
        assert user.page.locator(".credal-plot .main-svg").count()


@pytest.mark.parametrize("key", ["butterfly-ecm", "butterfly-evclus", "iris-network"])
def test_a_figure_leads_to_the_same_picture_in_the_explorer(key, visit):
    user = visit(f"/figures?figure={key}")
    shown = user.picture
    assert user.press("Open in the explorer").picture == shown


def test_the_heart_figure_leads_to_its_model(visit):
    user = visit("/figures?figure=heart")
    assert "At age 49.7 and at ldl 6.87" in user.text
    assert (
        "At age 49.7 and at ldl 6.87"
        in user.press("Open in the explorer").press("Explain").press("Weights of evidence").text
    )


def type_mass(user, row, value):
    box = user.page.get_by_test_id("stDataFrame").first.bounding_box()
    spot = box["x"] + box["width"] * 0.6, box["y"] + 35 + 28 * row + 14
    user.page.mouse.move(*spot)
    user.page.mouse.click(*spot, delay=80)
    user.page.wait_for_timeout(300)
    user.page.keyboard.press("Enter")
    user.page.locator(".gdg-input, .gdg-clip-region input").fill(value)
    user.page.wait_for_timeout(200)
    user.page.keyboard.press("Enter")
    return user.settle()


def test_the_calculator_explains_a_wrong_sum_and_keeps_what_was_typed(visit):
    user = visit("/combine")
    assert "0.4286, on {butler}" in user.sentence
    assert "Source 1: The masses add up to 1.2" in type_mass(user, 0, "0.8").text
    assert "0.6667, on {butler}" in type_mass(user, 6, "0.2").sentence
    assert "0.4 / 0.6 = 0.6667" in user.press("The working").text
    assert "0.6667" in user.go("Home").go("Calculator").press("LaTeX").text
    assert "1.0000, on {cold}" in user.press("Result").choose("Start from", "Zadeh").sentence


def test_drawn_points_become_a_data_set(visit):
    user = visit("/data?way=draw").choose("Shape", "Moons").press("Start from a blank canvas")
    user.click_at(-3, 0).click_at(-3, 2).choose("A click will", "Add a point of class B").click_at(
        3, 0
    ).click_at(3, 2)
    assert user.sentence.startswith("4 points, over the classes")
    assert user.choose("A click will", "Remove").click_at(3, 2).sentence.startswith("3 points")
    assert "Of 3 rows" in user.go("Cluster").sentence
    assert visit(user.page.url).picture == user.picture
    assert "Wine: 178" in user.choose("Data", "Wine").go("Data").text
