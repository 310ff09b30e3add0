import io
import sys
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from credal_lab.charts.style import IGNORANCE, colour
from credal_lab.features.gallery.gallery import GALLERY
from credal_lab.features.home.opening import opening_map
from evcore import EKNN
from tests.browser.driver import serving
from tests.support import dataset

ALWAYS_CROWDED = """
from credal_lab.server.launcher import main
from credal_lab.sessions.render_queue import RenderQueue
RenderQueue.is_crowded = True
main()
"""


def link(user):
    return parse_qs(urlsplit(user.page.url).query)


def test_the_picture_follows_a_held_slider_and_is_exact_at_rest(visit):
    user = visit("/classify?data=iris&alpha=0.9&gamma=2")
    before, address, figures = user.picture, user.page.url, user.page.locator(".trust")
    said = figures.inner_text()
    bars = user.page.locator(".credal-case")
    weighed = bars.text_content()
    with user.dragging(*user.along("Greatest trust", 0.6, 0.3, 0.02)):
        expect(figures).not_to_have_text(said)
        user.page.wait_for_selector(".credal-chart[data-previews]:not([data-sketch])")
        assert (user.picture != before, user.page.url) == (True, address)
        while_held = figures.inner_text()
        weighed_while_held = bars.text_content()
    at_rest = user.picture
    assert figures.inner_text() == while_held
    assert bars.text_content() == weighed_while_held != weighed
    assert user.reload().picture == at_rest
    assert (user.back().picture, figures.inner_text()) == (before, said)


def test_what_a_crowded_server_leaves_out_comes_when_it_is_wanted(visit, tmp_path):
    def command(port):
        return [sys.executable, "-c", ALWAYS_CROWDED, "--no-browser", f"--port={port}"]

    def cells_across():
        return user.plot("plot._fullData[0].z.length")

    with serving(tmp_path / "log", command, env={"EVCORE_WORKERS": "1"}) as (address, _):
        user = visit("/classify?data=iris", server=address)
        fine = cells_across()
        assert user.slide("Greatest trust", 0.5) and cells_across() < fine
        assert user.press("Export").download("Table as CSV") and cells_across() == fine
        user.page.keyboard.press("Escape")
        user.slide("Greatest trust", 0.9).page.get_by_role("button", name="More views").click()
        expect(user.page.get_by_text("Decision regions")).to_be_visible()
        user.settle().page.keyboard.press("Escape")
        user.unfold("More settings").slide("Greatest trust", 0.3)
        expect(user.page.get_by_text("Type exact values")).to_be_visible()
        assert user.settle().slide("Greatest trust", 0.7) and cells_across() == fine
        user.page.goto("about:blank")


def test_a_case_is_dragged_with_its_masses_and_witnesses(visit):
    user = visit("/classify?data=iris&k=5&alpha=0.9&gamma=2").click_at(2.2, 0.6)
    readout = user.page.locator(".case")
    expect(readout).to_contain_text("setosa")
    with user.dragging(user.pixel(*user.plot("plot.layout.meta.case")), user.pixel(6.2, 2.1)):
        expect(readout).to_contain_text("virginica = 1.000")
        expect(user.page.locator(".credal-case")).to_contain_text("virginica1.00")
        expect(user.page.locator("svg.credal-overlay path")).to_have_count(5)
    assert user.plot("plot.layout.meta.case") == pytest.approx([6.2, 2.1], abs=0.05)
    expect(readout).to_contain_text("virginica = 1.000")
    user.back()
    expect(readout).to_contain_text("setosa")


def test_a_lasso_lists_compares_and_exports_rows(visit):
    user = visit("/classify?data=iris").unfold("Select rows")
    user.page.wait_for_function("document.querySelector('.credal-plot').layout.dragmode === 'lasso'")
    with user.dragging(*(user.pixel(x, y) for x, y in [(2.5, 0.9), (0.7, 0.9), (0.7, 0.0), (2.5, 0.0)])):
        pass
    assert "You selected 50 rows: 50 “setosa”. Beside the rest:" in user.text
    exported = pd.read_csv(io.BytesIO(user.download("Selected rows as CSV")))
    assert exported["species"].tolist() == ["setosa"] * 50
    assert "You selected" not in user.back().text


def test_home_works_out_the_masses_that_the_package_does(visit):
    user, given, iris = visit("/"), opening_map(), dataset("iris")
    model = EKNN(n_neighbors=given["k"], alpha=given["alpha"], gamma=given["gamma"])
    model.fit(iris[["petal_length", "petal_width"]].to_numpy(), iris["species"])
    assert given["tints"] == [*map(colour, range(3)), IGNORANCE]
    layer = user.page.get_by_role("application")
    layer.press("ArrowUp")
    for place in (None, {"x": 333, "y": 181}, {"x": 101, "y": 47}):
        if place:
            layer.click(position=place)
        spot, masses = user.page.locator(".credal-home").evaluate("(root) => [root.spot, root.masses]")
        found = model.predict_interval([spot])
        assert spot != given["start"]
        assert masses == pytest.approx([*found.belief[0], found.ignorance[0]], abs=1e-9)
    assert "I don't know" in user.page.locator("output").inner_text()
    user.upload(("flowers.csv", iris.to_csv(index=False).encode()))
    expect(user.page.locator(".sentence")).to_contain_text("flowers.csv: 150 of 150 rows in use")


def test_a_figure_opens_from_its_thumbnail_and_saves_as_one_image(visit):
    user = visit("/figures")
    expect(user.page.locator("[class*=st-key-thumbnail] img")).to_have_count(len(GALLERY))
    user.press(GALLERY["butterfly-ecm"].title)
    image = np.asarray(Image.open(io.BytesIO(user.download("Download as one image"))).convert("L"))
    height, width = image.shape
    corners = [
        image[100 : height // 2, : width // 2],
        image[100 : height // 2, width // 2 :],
        image[height // 2 : -60],
    ]
    assert all(part.min() < 128 for part in corners)
