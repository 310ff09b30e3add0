import io
import os
import subprocess
import sys
import zipfile

import openpyxl
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.driver import serving
from tests.support import DATASETS, ROOT

PENGUINS = DATASETS / "penguins_raw.csv"


@pytest.mark.parametrize(
    ("link", "text"),
    [
        ("/", "same probability of heart disease, 0.47"),
        ("/data?data=wine", "178 of 178 rows"),
        ("/classify?data=iris&method=eknn&k=9&alpha=0.95", "Mass on setosa"),
        ("/cluster?data=butterfly&method=ecm&delta=5", "1 is an outlier"),
        ("/labels", "keeping the doubt"),
        ("/images", "pixels"),
        ("/combine", "The sources conflict"),
        ("/figures?figure=heart", "462 men"),
        ("/lessons?lesson=glossary", "Pignistic"),
    ],
)
def test_a_cold_server_opens_each_deep_link(link, text, visit, tmp_path):
    with serving(tmp_path / "log") as (address, _):
        user = visit(link, address)
        expect(user.page.get_by_test_id("stMain")).to_contain_text(text, timeout=60_000)
        expect(user.page.get_by_test_id("stTopNavLink").filter(has_text="Calculator").last).to_be_visible()
        user.page.close()


def test_links_and_saved_files_survive_a_restart(visit, tmp_path):
    sender = (
        visit("/classify?data=wine")
        .slide("Neighbours (K)", 3)
        .press("Decide")
        .choose("Decision rule", "Least average")
    )
    sender.press("Allow rejection").click_at(0.3, 3).page.mouse.move(0, 0)
    analyst = (
        visit("/data")
        .upload(PENGUINS)
        .choose("Rows with a gap", "Fill")
        .go("Cluster")
        .slide("Outlier distance (δ)", -5)
    )
    analyst.press("More settings").type("Cluster 2", "Big birds").press("Approximations")
    saved = analyst.press("Export").download("Save the analysis")
    assert not any(word in analyst.page.url for word in ("Culmen", "Big"))

    with serving(tmp_path / "log") as (address, _):
        receiver = visit(sender.page.url.replace(sender.address, address), address)
        assert (receiver.picture, receiver.text) == (sender.picture, sender.text)

        receiver.go("Data").press("Open a saved analysis").upload(("cut.credal", saved[:-40]))
        assert "damaged" in receiver.text and "Wine: 178" in receiver.text
        receiver.upload(("analysis.credal", saved)).page.wait_for_url("**/cluster?**")
        assert (receiver.settle().picture, receiver.sentence) == (analyst.picture, analyst.sentence)
        assert "Big birds" in receiver.sentence

        colleague = visit(analyst.page.url.replace(analyst.address, address), address)
        assert "needs the file “penguins_raw.csv”" in colleague.text
        assert colleague.upload(PENGUINS).sentence == analyst.sentence.replace("Big birds", "Cluster 2")
        for user in (receiver, colleague):
            user.page.close()


def test_downloads_leave_the_page_as_it_is(visit):
    user = visit("/cluster?data=penguins", color_scheme="dark")
    drawn = user.page.locator(".credal-chart").get_attribute("data-drawn")
    assert b"Cluster 1" in user.download("as SVG")
    picture = Image.open(io.BytesIO(user.download("as PNG"))).convert("RGB")
    assert (picture.width, picture.getpixel((0, 0))) == (3000, (255, 255, 255))
    assert user.press("Export").download("Table as CSV").decode("utf-8-sig").startswith("species,island,")
    assert openpyxl.load_workbook(io.BytesIO(user.download("Excel workbook"))).active.max_row == 345
    assert user.settle().page.locator(".credal-chart").get_attribute("data-drawn") == drawn
    expect(user.page.get_by_role("switch", name="Include individual rows")).to_be_checked()
    assert b'"meta": "rows"' not in user.press("Include individual rows in reports").download(
        "Download report"
    )
    user.press("Export").press("Show the Python")
    assert b"evcore.ECM(" in user.download("Download the script")


def test_reports_open_offline_with_live_figures(visit, tmp_path):
    user = visit("/classify?data=heart&view=explain&row=3")
    pages = {
        "report": (user.download("Download report"), 5),
        "case": (user.download("Download this case"), 1),
    }
    user.context.set_offline(True)
    for name, (content, n_figures) in pages.items():
        (path := tmp_path / f"{name}.html").write_bytes(content)
        user.page.goto(path.as_uri())
        expect(user.page.locator(".js-plotly-plot")).to_have_count(n_figures)
        expect(user.page.locator("body")).to_contain_text("How to read it")
    assert user.page.pdf().count(b"/Type /Page\n") == 1


def test_presenting_is_kept_in_the_link_and_a_phone_needs_no_sideways_scroll(visit):
    user = visit("/classify")
    usual = user.plot("[plot._fullLayout.font.size, plot._fullLayout.height]")
    follower = visit(user.press("Presenting").page.url)
    large = follower.plot("[plot._fullLayout.font.size, plot._fullLayout.height]")
    assert large[0] > usual[0] and large[1] > usual[1]
    assert "Download report" not in follower.text
    phone = visit("/classify", viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True)
    assert phone.plot("plot._fullLayout.grid.columns") == 1
    assert phone.page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")


def test_the_wheel_runs_from_any_folder_with_its_data_and_theme(visit, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name.split("/")[0].split("-")[0] for name in wheel.namelist()} == {"evcore"}
        wheel.extractall(site)
    # Nowhere to keep compiled code, as in a read-only install; a file in the way stops even the root user.
    for folder in [*site.rglob("evcore/*/"), site / "evcore"]:
        (folder / "__pycache__").touch()
    environment = {"PYTHONPATH": str(site), "XDG_CACHE_HOME": os.devnull}
    launch = (
        f"import evcore._launcher as launcher; assert launcher.__file__.startswith({str(site)!r}); "
        "launcher.main()"
    )
    with serving(
        tmp_path / "log",
        lambda port: [sys.executable, "-c", launch, "--port", str(port), "--no-browser"],
        tmp_path,
        environment,
    ) as (address, _):
        user = visit("/cluster?data=butterfly", address)
        assert "1 is an outlier" in user.sentence
        assert user.plot("getComputedStyle(plot).getPropertyValue('--st-primary-color')").upper() == "#0067A3"
        user.page.close()
    assert "URL: http://127.0.0.1" in (tmp_path / "log").read_text()
