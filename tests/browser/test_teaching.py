"""The lab of docs/lab.md on a projector, and a lesson on a phone."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from credal_lab.features.course import commands
from credal_lab.features.course.folder import OUR_COURSE
from evcore import EKNN
from tests.support import ROOT, dataset

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
LAB_LINKS = re.findall(r"`(/[^`]*)`", (ROOT / "docs" / "lab.md").read_text(encoding="utf-8"))


def type_mass(user, row, value):
    box = user.page.get_by_test_id("stDataFrame").first.bounding_box()
    spot = box["x"] + box["width"] - 130, box["y"] + 35 + 28 * row + 14
    user.page.mouse.move(*spot)
    user.page.mouse.click(*spot, delay=80)
    expect(user.page.locator(f"#glide-cell-1-{row}").first).to_have_attribute("aria-selected", "true")
    user.page.keyboard.press("Enter")
    with user.running():
        user.page.locator(".gdg-input, .gdg-clip-region input").fill(value)
        user.page.wait_for_timeout(200)  # The grid takes in what was typed a moment later.
        user.page.keyboard.press("Enter")
    return user


def test_the_lab_can_be_followed_with_the_pointer_while_presenting(visit):
    patients, ignorance, doctors, neighbours, canvas, logistic, partitions, penguins = LAB_LINKS
    user = visit(patients)
    assert "same probability of heart disease" in user.text

    assert "Right." in user.open(ignorance).press("0").text
    assert re.search("moves (7|8).%", user.slide("reliability", 0.8).sentence)
    user.press("Next: 2. Combining and conflict").slide("First witness", 0.9)
    conflict = float(re.search(r"(0\.\d+) of the joint mass", user.sentence)[1])
    in_calculator = re.search(r"conflict by (0\.\d+)", user.press("Carry on in the explorer").sentence)[1]
    assert abs(float(in_calculator) - conflict) < 0.0051
    assert "present=1" in user.page.url

    assert "Result: m({cold}) = 1" in user.open(doctors).press("The working").text
    user.slide("Discount source 1", 0.1).slide("Discount source 2", 0.1).press("All rules")
    last_rule = user.page.locator(".products th").nth(8)
    assert last_rule.bounding_box()["x"] + last_rule.bounding_box()["width"] <= 1280

    assert user.open(neighbours).picture != user.slide("Fading", 0.9).picture
    assert user.plot("plot._fullLayout.font.size") > 13
    assert "stars" in user.press("4. A few prototypes are enough").text

    user.open(canvas).press("Start from a blank canvas").click_at(-3, 0).click_at(-3, 2)
    user.choose("A click will", "Add a point of class B").click_at(-2, 1)
    assert "two reasons to be unsure" in user.go("Classify").press("Ignorance and conflict").sentence
    assert user.plot("plot._fullLayout.yaxis.range") == [-6, 6]

    assert "any class = 0.9" in user.open(logistic).slide("Age", 0.7).slide("LDL", 0.42).sentence
    assert "Errors are counted against" in user.press("6. Doubtful labels").slide("mean doubt", 0.9).text

    assert "0 are outliers" in user.open(partitions).slide("Outlier distance", 0.95).sentence
    assert "little colour" in user.press("8. Dissimilarity as conflict").sentence

    assert "stand out from chance" in user.open(penguins).view("Ways to group").sentence
    user.view("Table of rows")
    user.unfold("More settings").press("Choose a share of outliers").choose("List", "Outliers")
    outliers = "plot._fullData.find((trace) => trace.name === 'outlier')"
    x, y = max(zip(user.plot(f"[...{outliers}.x]"), user.plot(f"[...{outliers}.y]"), strict=True))
    assert "It is an outlier" in user.click_at(x, y).text
    assert "Export" not in user.text
    assert "Export" in user.press("Presenting").text


def test_a_lesson_scrolls_by_touch_and_the_next_starts_at_its_top(visit):
    user = visit("/lessons?lesson=neighbours", **PHONE)
    main = user.page.get_by_test_id("stMain")
    if user.page.get_by_test_id("stSidebar").get_attribute("aria-expanded") == "true":
        user.page.get_by_test_id("stSidebarCollapseButton").get_by_role("button").tap()
    assert main.evaluate("main => main.scrollWidth <= main.clientWidth")
    zoom = user.plot("plot._fullLayout.yaxis.range")
    main.evaluate("(main, top) => main.scrollBy(0, top - 400)", user.plot("plot.getBoundingClientRect().top"))
    start = main.evaluate("main => main.scrollTop")
    x, y = user.pixel(4, 1)
    touch = user.context.new_cdp_session(user.page)
    points = [[{"x": x, "y": y - 25 * step}] for step in range(12)]
    for kind, at in [("touchStart", points[0]), *(("touchMove", at) for at in points), ("touchEnd", [])]:
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": at})
    user.page.wait_for_function(f"document.querySelector('[data-testid=stMain]').scrollTop > {start + 150}")
    assert user.plot("plot._fullLayout.yaxis.range") == zoom
    assert "A few prototypes" in user.press("Next: 4. A few prototypes are enough").text
    assert main.evaluate("main => main.scrollTop") == 0
    assert user.open("/classify?view=overview").plot("plot._fullLayout.grid.columns") == 1


def test_the_calculator_explains_a_wrong_sum_and_keeps_what_was_typed(visit):
    user = visit("/combine")
    assert "0.4286, on {butler}" in user.sentence
    assert "Source 1: The masses add up to 1.2" in type_mass(user, 0, "0.8").text
    assert "0.6667, on {butler}" in type_mass(user, 6, "0.2").sentence
    assert "0.6667" in user.go("Home").go("Combine").sentence
    expect(user.page.locator("#glide-cell-0-0").first).to_have_attribute("aria-readonly", "true")
    assert "0.4286, on {butler}" in user.choose("Start from", "An unreliable").sentence


def test_an_exported_lesson_works_with_no_server(visit, tmp_path):
    (course := tmp_path / "course").mkdir()
    shutil.copy(OUR_COURSE / "ignorance.md", course)
    commands.export(commands.checked(course), tmp_path / "site")
    user = visit("/exercises")
    user.context.set_offline(True)
    page = user.page
    page.goto((tmp_path / "site" / "index.html").as_uri())
    opening = page.locator(".credal-home[data-drawn]")
    for label, key in {"Neighbours": "Home", "Trust": "Home", "Fading": "End"}.items():
        page.get_by_role("slider", name=label).press(key)
    spot, masses = opening.evaluate("(root) => [root.spot, root.masses]")
    iris = dataset("iris")
    model = EKNN(1, 0.05, 20).fit(iris[["petal_length", "petal_width"]].to_numpy(), iris["species"])
    assert masses[-1] == pytest.approx(model.predict_interval([spot]).ignorance[0])
    page.get_by_role("link", name="1. Ignorance").click()
    expect(page.locator(".sentence")).to_contain_text("moves 30%")
    page.get_by_role("slider").press("End")
    expect(page.locator(".sentence")).to_contain_text("moves 99%")
    expect(page.locator(".js-plotly-plot")).to_contain_text("0.99")
    verdicts = page.locator(".verdict").filter(visible=True)
    page.get_by_role("radio", name="0.4").click()
    expect(verdicts).to_contain_text("That is the plausibility")
    page.get_by_role("button", name="Clear").first.click()
    expect(verdicts).to_have_count(0)
    for guess, said in {
        "60%": "That is the belief",
        "2/2": "Right.",
        "0,1": "Add the masses",
        "a": "Type a",
    }.items():
        page.get_by_label("Your answer").fill(guess)
        page.get_by_role("button", name="Check").click()
        expect(verdicts.last).to_contain_text(said)
