"""Downloads, and the server as a host runs it."""

import io
import subprocess
import sys
import zipfile

import openpyxl
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.driver import User, serving
from tests.support import DATASETS, ROOT

BUTTERFLY = DATASETS / "butterfly.csv"


def test_downloads_leave_the_chart_as_it_is(visit):
    user = visit("/cluster?data=penguins")
    user.page.emulate_media(color_scheme="dark")
    user.page.wait_for_function("document.querySelector('.credal-plot')._fullLayout.font.color === '#E8EBF0'")
    user.settle()
    drawn = user.page.locator(".credal-chart").get_attribute("data-drawn")
    assert user.unfold("Export").download("as SVG").count(b'class="point') >= 342
    picture = Image.open(io.BytesIO(user.unfold("Export").download("as PNG"))).convert("RGB")
    assert (picture.width, picture.getpixel((0, 0))) == (3000, (255, 255, 255))
    assert user.unfold("Export").download("Table as CSV").decode("utf-8-sig").startswith("species,island,")
    assert (
        openpyxl.load_workbook(io.BytesIO(user.unfold("Export").download("Excel workbook"))).active.max_row
        == 345
    )
    assert user.page.locator(".credal-chart").get_attribute("data-drawn") == drawn
    assert b"evcore.ECM(" in user.unfold("Export").press("Show the Python").download("Download the script")


def test_reports_open_offline_with_live_figures_and_fit_a_phone(visit, tmp_path):
    user = visit("/classify?data=heart&view=explain&row=3")
    user.unfold("Export").press("Add this picture")
    user.press("Edit report").type("Title", "Hearts")
    preview = user.page.frame_locator("iframe")
    expect(preview.locator("h1")).to_have_text("Hearts")
    expect(preview.locator(".js-plotly-plot")).to_have_count(3)
    user.press("Back to the picture")
    pages = {
        "report": (user.unfold("Export").download("Download report"), 3),
        "case": (user.download("Download this case"), 1),
    }
    user.context.set_offline(True)
    for name, (content, n_figures) in pages.items():
        (path := tmp_path / f"{name}.html").write_bytes(content)
        user.page.goto(path.as_uri())
        expect(user.page.locator(".js-plotly-plot")).to_have_count(n_figures)
        expect(user.page.locator("body")).to_contain_text("How to read it")
    without_webgl = "HTMLCanvasElement.prototype.getContext = () => null; drawable([{ type: 'scattergl' }])"
    assert user.page.evaluate(without_webgl) == [{"type": "scatter"}]
    assert user.page.pdf().count(b"/Type /Page\n") == 1
    user.page.set_viewport_size({"width": 390, "height": 844})
    user.page.goto((tmp_path / "report.html").as_uri())
    assert user.page.evaluate("document.documentElement.scrollWidth") == 390


def test_charts_load_under_a_prefix_and_say_so_when_they_cannot(browser, address):
    """The browser itself plays the proxy, which serves the app only under /lab/ and strips that."""
    user = User(browser, address)
    blocked = []

    def proxy(route):
        path = route.request.url.removeprefix(address)
        if not path.startswith("/lab/") or (blocked and "plotly" in path):
            route.fulfill(status=404)
        else:
            route.continue_(url=address + path.removeprefix("/lab"))

    user.page.route(f"{address}/**", proxy)
    user.page.add_init_script(
        "WebSocket = new Proxy(WebSocket, {construct: "
        "(to, [url, ...rest]) => new to(url.replace('/lab', ''), ...rest)})"
    )
    assert user.open("/lab/cluster?data=butterfly").plot("plot._fullData.length") > 1
    blocked.append(True)
    user.page.reload()
    expect(user.page.locator(".credal-plot")).to_contain_text(f"cannot be drawn: {address}/lab/credal/plotly")
    user.context.close()


@pytest.fixture
def installed(tmp_path):
    """The wheel, unpacked."""
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name.split("/")[0].split("-")[0] for name in wheel.namelist()} == {"evcore", "credal_lab"}
        wheel.extractall(site)
    return site


def test_a_cold_server_from_the_wheel_opens_another_servers_links_and_files(visit, installed, tmp_path):
    sender = visit("/classify?data=iris&view=decision").choose("Decision rule", "Least average")
    sender.press("Allow rejection").click_at(3, 2).page.mouse.move(0, 0)
    analyst = (
        visit("/data").upload(BUTTERFLY).go("Cluster").unfold("More settings").type("Cluster 2", "Right wing")
    )
    saved = analyst.unfold("Export").download("Save the analysis")

    launch = (
        "import sys, credal_lab.server.launcher as launcher; "
        f"assert launcher.__file__.startswith({str(installed)!r}); "
        "sys.addaudithook(lambda event, what: "
        "event == 'tempfile.mkstemp' and print('Temporary file', flush=True)); "
        "launcher.main()"
    )
    # Compiling every kernel afresh would take longer than the rest; tests/machinery covers that.
    environment = {"PYTHONPATH": str(installed), "NUMBA_DISABLE_JIT": "1", "EVCORE_MAX_FILE_MB": "300"}
    environment["EVCORE_WORKERS"] = "1"  # Each would load the libraries.

    def command(port):
        return [sys.executable, "-c", launch, "--port", str(port), "--no-browser"]

    with serving(tmp_path / "log", command, tmp_path, environment) as (address, _):
        receiver = visit(sender.page.url.replace(sender.address, address), address)
        assert (receiver.picture, receiver.readouts) == (sender.picture, sender.readouts)
        assert (
            receiver.plot("getComputedStyle(plot).getPropertyValue('--st-primary-color')").upper()
            == "#0067A3"
        )
        assert "300MB" in receiver.go("Data").text
        log = (tmp_path / "log").read_text()
        assert (
            "120,000 of 120,000"
            in receiver.upload(("large.csv", b"x,y\n" + b"1.25,2.5\n3.5,4.75\n" * 60_000)).text
        )
        assert "Temporary file" not in (tmp_path / "log").read_text().removeprefix(log)
        receiver.upload(("analysis.credal", saved)).page.wait_for_url("**/cluster?**")
        assert receiver.sentence == analyst.sentence and "Right wing" in receiver.picture
        receiver.page.close()
    assert "URL: http://127.0.0.1" in (tmp_path / "log").read_text()


def test_plain_python_starts_the_app_too():
    usage = subprocess.run([sys.executable, "app.py", "--help"], cwd=ROOT, capture_output=True, text=True)
    assert (usage.returncode, usage.stderr) == (0, "")
    assert "Start Credal Lab" in usage.stdout
