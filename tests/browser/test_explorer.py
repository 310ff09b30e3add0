import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from evcore.analysis.methods import CLASSIFIERS, CLUSTERERS
from evcore.data.examples import EXAMPLES
from tests.support import CASES, DATASETS


def counts(user):
    """Sure rows, rows between clusters and outliers."""
    return [int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", user.sentence)][1:4]


def test_an_upload_is_clustered_and_classified(visit):
    user = visit("/data").upload(DATASETS / "penguins_raw.csv")
    assert "324 of 344 rows in use" in user.text
    before, hulls = counts(user.go("Cluster")), user.press("Approximations").sentence
    user.slide("Outlier distance (δ)", -8)
    assert user.sentence != hulls
    after = counts(user.press("Partition"))
    assert after[2] > before[2] + 10

    seen = {user.go("Classify").picture}
    assert "Adelie Penguin" in user.text
    for label in ("Neighbours (K)", "Fading with distance (γ)", "Greatest trust (α)"):
        seen.add(user.slide(label, -3).picture)
    assert len(seen) == 4
    assert counts(user.go("Cluster")) == after
    assert "penguins_raw.csv: 324 of 344" in user.go("Data").text


def test_the_chart_keeps_its_zoom_and_never_blanks(visit):
    user = visit("/classify?data=iris&method=eknn&k=9&alpha=0.95")
    mouse = user.page.mouse
    mouse.move(*user.pixel(3, 2.2))
    mouse.down()
    mouse.move(*user.pixel(6, 0.8), steps=5)
    mouse.up()
    zoom, before = user.settle().plot("plot._fullLayout.xaxis.range"), user.picture
    assert zoom == pytest.approx([3, 6], abs=0.1)
    user.plot(
        "(window.fewest = 9, setInterval(() => fewest = Math.min(fewest, plot.isConnected * "
        "plot.querySelectorAll('image').length), 4))"
    )
    assert user.slide("Neighbours (K)", 2).picture != before
    assert user.plot("plot._fullLayout.xaxis.range") == zoom
    assert user.page.evaluate("fewest") == 4


def test_maps_swapped_ahead_of_plotly_match_its_own(visit):
    user = visit("/classify?data=iris")
    user.plot("(window.react = Plotly.react, Plotly.react = (...given) => (window.later = given))")
    maps = user.page.locator(".credal-plot")
    before = maps.screenshot()
    user.slide("Fading with distance (γ)", 8)
    early = maps.screenshot()
    user.page.evaluate("react(...later).then(() => null)")
    old, swapped, final = (
        np.asarray(Image.open(io.BytesIO(shot)), int) for shot in (before, early, maps.screenshot())
    )
    assert np.abs(swapped - final).max() <= 3 < np.abs(old - final).max()


def test_back_undoes_a_change(visit):
    user = visit("/cluster?data=butterfly")
    before = user.picture
    assert user.slide("Clusters (c)", 1).picture != before
    user.page.go_back()
    assert user.settle().picture == before


def test_hovering_and_clicking_give_the_masses_at_a_spot(visit):
    user = visit("/classify?data=iris&gamma=20")
    user.page.mouse.move(*user.pixel(1.0, 0.9))
    expect(user.page.locator(".hovertext")).to_contain_text("Mass on setosa: 0.")
    assert "no evidence about this case, so no class is named" in user.click_at(7, 0.2).text
    assert re.search(r"Row 119 .*Masses: virginica = 0\.9", user.click_at(6.9, 2.3).text)
    user.press("Change its values").type("petal_length", "69")
    assert "petal_length = 69 lies outside the data" in user.text


def test_the_table_of_rows_and_the_plot_select_each_other(visit):
    user = visit("/cluster?data=butterfly&view=rows").click_at(10, 10)
    assert "Row 12" in user.text and "It is an outlier" in user.text
    expect(user.page.locator("[role=row][aria-selected=true]")).to_contain_text("outlier")
    box = user.page.get_by_test_id("stDataFrame").bounding_box()
    user.page.mouse.move(box["x"] + 15, box["y"] + 50)
    user.page.mouse.click(box["x"] + 15, box["y"] + 50, delay=80)
    assert "lies between Cluster 1 and Cluster 2" in user.settle().text
    assert user.plot("plot._fullData.at(-1).x[0]") == 0


def test_a_pinned_result_stays_beside_the_current_one(visit):
    user = visit("/cluster?data=fourclass&view=compare").press("Pin this result")
    assert "adjusted Rand index of 1.00" in user.sentence
    assert "adjusted Rand index of 0." in user.slide("Clusters (c)", -1).sentence
    assert "Pinned: Prototypes (ECM), 4 clusters" in user.text


def test_a_sweep_plays_without_the_server(visit):
    user = visit("/cluster?data=butterfly&view=sweep")
    user.context.set_offline(True)
    before = user.picture
    user.page.get_by_role("slider", name="Step").press("Home")
    assert user.picture != before
    user.page.get_by_role("button", name="Play").last.click()
    expect(user.page.get_by_role("slider", name="Step")).to_have_value("12")


def test_a_long_fit_shows_progress_and_a_newer_setting_ends_it(visit):
    user = visit("/cluster?data=generated&points=60000&method=ecm&c=2&beta=1.7")
    slider = user.page.get_by_role("slider", name="Clusters (c)")
    slider.press("End")
    expect(user.page.get_by_test_id("stProgress")).to_be_visible(timeout=30_000)
    slider.press("Home")
    user.settle()
    assert "c=2" in user.page.url
    assert "20,000 of the 60,000 rows are drawn" in user.text
    assert "Cluster 3" not in user.text


@pytest.mark.parametrize("data", EXAMPLES)
def test_every_method_opens_on_every_example_that_suits_it(data, visit):
    suited = {"cluster": [key for key in CLUSTERERS if (data, key) != ("protein", "ecm")]}
    suited |= {} if data in ("protein", "butterfly") else {"classify": list(CLASSIFIERS)}
    for task, (first, *others) in suited.items():
        user = visit(f"/{task}?data={data}&method={first}")
        for key in others:
            user.choose("Method", (CLASSIFIERS | CLUSTERERS)[key].label)
            user.page.wait_for_url(f"**method={key}**")
            assert user.plot("plot._fullData.length") > 1


def test_controls_have_names_and_help(visit):
    for link in ("/classify", "/cluster?method=evclus", "/data", "/labels", "/combine"):
        sidebar = visit(link).page.get_by_test_id("stSidebar")
        controls = re.findall(
            r"- (slider|combobox|switch|checkbox|textbox|spinbutton)( \")?", sidebar.aria_snapshot()
        )
        assert len(controls) >= 5
        assert all(named for _, named in controls)
        assert sidebar.get_by_test_id("stTooltipIcon").count() >= len(controls)


def test_a_refused_file_changes_nothing_and_a_control_settles_it(visit):
    user = visit("/data").upload(DATASETS / "wine.csv")
    user.upload(("odd.csv", b"a;b\n1.234;2.500\n3.456;1.250\n5.678;4.125\n"))
    assert "“odd.csv” was not read" in user.text and "Decimal mark" in user.text
    assert "wine.csv: 178 of 178" in user.text
    assert "odd.csv: 3 of 3" in user.choose("Decimal mark", "Point").text


def test_a_changed_file_gives_new_results_and_other_users_never_see_it(visit):
    content = (DATASETS / "butterfly.csv").read_bytes()
    user = visit("/data").upload(("mine.csv", content))
    first = user.go("Cluster").picture
    assert (
        user.go("Data").upload(("mine.csv", content.replace(b"10.0,10.0", b"10.0,9.0"))).go("Cluster").picture
        != first
    )
    other = visit(user.page.url)
    assert "This link needs the file “mine.csv”" in other.text
    assert "Iris" in other.press("Ignore this link").go("Data").text


def test_names_from_a_file_stay_text(visit):
    user = (
        visit("/data")
        .upload(CASES / "awkward_names.csv")
        .go("Classify")
        .choose("How γ is set", "One a class")
    )
    assert all(name in user.text for name in ("<b>size</b>", "$cost$ *net*", "=1+1", "[a](b)"))
    assert "<b>size</b>" in user.page.locator(".g-x3title, .g-xtitle").last.text_content()
    assert "Fading (γ) for [a](b)" in user.page.get_by_test_id("stSidebar").inner_text()
    tricky = b"x,class\n1,![i](http://example.invalid/i.png) :smile: www.example.invalid a->b\n"
    user.go("Data").upload(("one.csv", tricky)).go("Classify")
    assert "![i](http://example.invalid/i.png) :smile: www.example.invalid a->b" in user.text
    assert user.page.get_by_test_id("stAlert").locator("a, img").count() == 0


def test_pasted_cells_a_matrix_and_new_cases(visit):
    user = visit("/data?way=paste").type(
        "Cells copied from a spreadsheet", "x\tkind\n1\ta\n2\ta\n8\tb\n9\tb\n1.5\t\n"
    )
    assert "Pasted cells: 5 of 5 rows" in user.text
    user.go("Classify").press("Explain").press("Table of rows")
    assert "Decisions for the 2 new cases" in user.upload(("new.csv", b"note,x\np,8.5\nq,1\n")).text
    assert b"p,8.5,b," in user.download("New cases as CSV")
    user.go("Data").press("Upload a file").upload(("m.csv", b",a,b,c\na,0,2,5\nb,3,0,4\nc,5,4,0\n"))
    assert "Average opposite cells" in user.text
    assert "dissimilarities of 3 objects" in user.press("Average opposite cells").text


def test_a_malformed_link_falls_back_with_a_note(visit):
    user = visit("/cluster?data=nowhere&c=many&delta=-3")
    assert all(
        part in user.text
        for part in ("no example called “nowhere”", "“c” must be a whole number", "Of 150 rows")
    )


def test_labels_feed_the_classify_page(visit):
    user = visit("/labels")
    before = user.sentence
    assert user.slide("Mean doubt", 2).sentence != before
    assert (
        "simulated doubtful expert" in user.press("Use these labels on the Classify page").go("Classify").text
    )
    assert "no true class" in visit("/labels?data=lung_nodules").text


def test_doubt_recorded_in_a_spreadsheet_becomes_labels(visit):
    rows = "".join(f"{i * 0.37:.2f},{i % 5 * 1.1:.1f},{'ab'[i // 15]},{60 + i}\n" for i in range(30))
    user = visit("/data").upload(("doubts.csv", f"u,v,class,sure\n{rows}".encode())).go("Labels")
    assert (
        "Choose the one column" in user.choose("Labels come from", "A class, and a column of confidence").text
    )
    assert "keeping the doubt gives" in user.choose("Label columns", "sure").sentence
    assert (
        "Features, scaled: u, v. Labels come from: a class, and a column of confidence"
        in user.go("Classify").text
    )


def test_images_are_uploaded_and_their_masks_downloaded(visit):
    user = visit("/images").upload(DATASETS / "brain_pd.png")
    assert "Of 39,277 pixels" in user.sentence
    assert b"cluster_1_lower.png" in user.download("Download masks")
    assert "not a readable image" in user.upload(("broken.png", b"no")).text
    assert "Of 39,277 pixels" in user.sentence
