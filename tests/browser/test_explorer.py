"""What only a browser can show: the chart, the history, cookies, and text as it is rendered."""

import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support import CASES, DATASETS, FAULTS


def outliers(user):
    return int(re.findall(r"\d+", user.sentence)[3])


def test_an_upload_is_clustered_and_classified(visit):
    user = visit("/data").upload(DATASETS / "penguins_raw.csv")
    assert "344 of 344 rows in use" in user.text
    before = outliers(user.go("Cluster"))
    after = outliers(user.slide("Outlier distance (δ)", 0.35))
    assert after > before + 10

    seen = {user.go("Classify").picture}
    assert "Adelie Penguin" in user.text
    for label in ("Neighbours (K)", "Fading with distance (γ)", "Greatest trust (α)"):
        seen.add(user.slide(label, 0.7).picture)
    assert len(seen) == 4
    assert outliers(user.go("Cluster")) == after


def screen_of(user):
    """Home and Data draw without Plotly."""
    has_a_chart = user.page.locator(".credal-plot").count()
    return user.page.url, user.sentence, user.picture if has_a_chart else None


def test_one_press_of_back_undoes_one_thing(visit):
    user = visit("/lessons?lesson=partitions")
    screens = []
    for act in (
        lambda: user.slide("Outlier distance (δ)", 0.8),
        lambda: user.press("Carry on in the explorer"),
        lambda: user.slide("Clusters (c)", 0.1),
        lambda: user.go("Home"),
        lambda: user.go("Data"),
        lambda: user.upload(FAULTS / "two_sheets.xlsx"),
        lambda: user.unfold("How the file was read").choose("Sheet", "Heart"),
        lambda: user.press("Scale the features"),
    ):
        screens.append(screen_of(user))
        act()
    for screen in reversed(screens):
        assert screen_of(user.back()) == screen

    # Quick presses end on the right screen too, and leave the history whole.
    length = user.page.evaluate("history.length")
    for direction, presses, (url, sentence, _) in (("forward", 7, screens[7]), ("back", 6, screens[1])):
        for _ in range(presses):
            user.page.evaluate(f"history.{direction}()")
            user.page.wait_for_timeout(90)
        expect(user.page.locator(".sentence").first).to_have_text(sentence)
        assert (user.settle().page.url, user.page.evaluate("history.length")) == (url, length)


def test_an_upload_survives_a_reload_reaches_no_other_browser_and_can_be_forgotten(visit):
    user = visit("/data").upload(FAULTS / "customers.csv").go("Cluster")
    picture = user.unfold("More settings").type("Cluster 2", "Savers").picture
    assert user.reload().picture == picture and "Savers" in picture
    assert user.page.evaluate("document.cookie").count("credal") == 0
    link = user.page.url
    assert "This link needs the file “customers.csv”" in visit(link).text

    second_tab = user.context.new_page()
    second_tab.goto(link)
    expect(second_tab.locator(".sentence").first).to_contain_text("Of 500 rows")
    user.go("Data").press("Forget my data").press("Forget it all")
    expect(second_tab.locator(".sentence").first).to_contain_text("Of 150 rows")
    expect(second_tab.get_by_test_id("stAlert")).to_contain_text("forgotten from another tab")
    assert "This link needs the file" in user.back().text


def test_the_chart_keeps_its_zoom_and_swaps_its_maps_without_blanking(visit):
    user = visit("/classify?data=iris&view=overview")
    maps = user.page.locator(".credal-plot")
    user.plot("(window.react = Plotly.react, Plotly.react = (...given) => (window.later = given))")
    before = maps.screenshot()
    user.slide("Fading with distance (γ)", 0.7)
    early = maps.screenshot()
    user.page.evaluate("(Plotly.react = react)(...later).then(() => null)")
    old, swapped, final = (
        np.asarray(Image.open(io.BytesIO(shot)), int) for shot in (before, early, maps.screenshot())
    )
    assert np.abs(swapped - final).max() <= 3 < np.abs(old - final).max()

    mouse = user.page.mouse
    mouse.move(*user.pixel(3, 2.2))
    mouse.down()
    mouse.move(*user.pixel(6, 0.8), steps=5)
    mouse.up()
    user.page.wait_for_function("document.querySelector('.credal-plot')._fullLayout.xaxis.range[0] > 2")
    zoom, before = user.plot("plot._fullLayout.xaxis.range"), user.picture
    # The box keeps the map's proportions, so its height decides its width.
    assert [zoom[0], *user.plot("plot._fullLayout.yaxis.range")] == pytest.approx([3, 0.8, 2.2], abs=0.1)
    user.plot(
        "(window.fewest = 9, setInterval(() => fewest = Math.min(fewest, plot.isConnected * "
        "plot.querySelectorAll('image').length), 4))"
    )
    assert user.slide("Neighbours (K)", 0.5).picture != before
    assert user.plot("plot._fullLayout.xaxis.range") == zoom
    assert user.page.evaluate("fewest") == 4
    user.page.get_by_role("button", name="Reset zoom").click()
    user.page.wait_for_function("document.querySelector('.credal-plot')._fullLayout.xaxis.range[0] < 2")


def test_hovering_and_clicking_give_the_same_masses_at_a_spot(visit):
    user = visit("/classify?data=iris&k=9&alpha=0.95&gamma=20&view=overview").hover_at(1.05, 0.55)
    expect(user.page.locator(".hovertext")).to_contain_text("Mass on setosa: 0.")
    hovered = re.search(r"0\.\d{3}", user.page.locator(".hovertext").text_content())[0]
    assert 0.02 < float(hovered) < 0.98
    assert f"setosa = {hovered}" in user.click_at(1.05, 0.55).text
    assert "no evidence about this case, so no class is named" in user.click_at(7, 0.2).text
    # A row is no witness to itself, or its own class would get at least α.
    assert re.search(r"Row 119 .*Masses: .*virginica = 0\.396", user.click_at(6.9, 2.3).text)
    user.press("Start a new case from it").type("petal_length", "69")
    assert "petal_length = 69 lies outside the data" in user.text


def test_the_table_of_rows_and_the_plot_select_each_other(visit):
    user = visit("/cluster?data=butterfly&view=rows").click_at(10, 10)
    assert "Row 12" in user.text and "It is an outlier" in user.text
    expect(user.page.locator("[role=row][aria-selected=true]")).to_contain_text("outlier")
    box = user.page.get_by_test_id("stDataFrame").bounding_box()
    with user.running():
        user.page.mouse.move(box["x"] + 15, box["y"] + 50)
        user.page.mouse.click(box["x"] + 15, box["y"] + 50, delay=80)
    assert "lies between Cluster 1 and Cluster 2" in user.text
    assert user.plot("plot._fullData.at(-1).x[0]") == 0

    user.view("Sweep a setting").context.set_offline(True)
    before = user.picture
    user.page.get_by_role("slider", name="Step").press("Home")
    assert user.picture != before
    user.page.get_by_role("button", name="Play").last.click()
    expect(user.page.get_by_role("slider", name="Step")).to_have_value("12")


def test_a_long_fit_shows_progress_and_a_newer_setting_ends_it(visit):
    user = visit("/cluster?data=generated&points=60000&method=ecm&c=2&beta=1.7&row=5")
    slider = user.page.get_by_role("slider", name="Clusters (c)")
    with user.running():
        slider.press("End")
        expect(user.page.get_by_test_id("stProgress")).to_be_visible()
        slider.press("Home")
    assert "c=2" in user.page.url
    expect(user.unfold("About this picture").page.locator(".detail").first).to_contain_text("rows are drawn")
    # Of the 20,000 spots, a few hold two rows.
    assert re.search(r"20,0\d\d of the 60,000 rows are drawn", user.text)
    assert "Cluster 3" not in user.text
    assert user.plot("plot.data.filter(({name}) => name).slice(-2).map(({name, type}) => [name, type])") == [
        ["prototypes", "scattergl"],
        ["chosen case", "scattergl"],
    ]


def test_controls_are_few_and_have_names_and_help(visit):
    user = visit("/")
    user.page.set_viewport_size({"width": 1440, "height": 900})
    for title in ("Classify", "Cluster", "Data", "Labels", "Combine"):
        sidebar = user.go(title).page.get_by_test_id("stSidebar")
        kinds = r"- (slider|combobox|switch|checkbox|textbox|spinbutton)( \")?"
        controls = re.findall(kinds, sidebar.aria_snapshot())
        assert len(controls) >= 5
        assert all(named for _, named in controls)
        self_evident = re.findall(r'- combobox "(?:Data|Method)"', sidebar.aria_snapshot())
        assert sidebar.get_by_test_id("stTooltipIcon").count() >= len(controls) - len(self_evident)
        if title in ("Classify", "Cluster"):
            assert {"Home", "Learn", "Select rows"} <= set(user.controls)
            assert len(user.controls) <= 30, user.controls


def test_names_from_a_file_stay_text(visit):
    user = (
        visit("/data")
        .upload(CASES / "awkward_names.csv")
        .go("Classify")
        .unfold("More settings")
        .choose("How γ is set", "One a class")
    )
    assert all(name in user.text for name in ("<b>size</b>", "$cost$ *net*", "=1+1", "[a](b)"))
    assert "<b>size</b>" in user.page.locator(".g-x3title, .g-xtitle").last.text_content()
    assert "Fading (γ) for [a](b)" in user.page.get_by_test_id("stSidebar").inner_text()
    tricky = b"x,class\n1,![i](http://example.invalid/i.png) :smile: www.example.invalid a->b\n"
    user.go("Data").upload(("one.csv", tricky)).go("Classify")
    assert "![i](http://example.invalid/i.png) :smile: www.example.invalid a->b" in user.text
    assert user.page.get_by_test_id("stAlert").locator("a, img").count() == 0


def test_a_poor_setting_shows_its_cost_and_brings_an_offer(visit):
    user = visit("/classify?data=iris")
    suggested = user.picture
    sidebar = user.slide("Greatest trust (α)", 0.02).page.get_by_test_id("stSidebar")
    before, after = re.search(r"log loss goes from (0\.\d+) to (0\.\d+)", sidebar.inner_text()).groups()
    assert float(after) > 2 * float(before)
    expect(user.page.locator(".st-key-offer")).to_contain_text(f"log loss goes from {after} to")
    assert "method=combined" in user.press("Use it").page.url
    assert user.back().press("Back to the suggested settings").picture == suggested


def test_a_settings_box_takes_a_decimal_comma(visit):
    user = visit("/classify?data=iris").unfold("More settings").press("Type exact values")
    user.page.get_by_role("spinbutton", name="Fading with distance").select_text()
    with user.running():
        user.page.keyboard.type("0,5\n")
    assert "gamma=0.5&" in user.page.url
