"""Starting the app, and using it through Chromium. The benchmarks use this too."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parent.parent.parent
CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
LAPTOP = {"width": 1280, "height": 720}
IDLE = """() => document.querySelector('[data-testid=stApp]')?.dataset.testScriptState === 'notRunning'
    && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]')
    && document.querySelector('[data-testid=stMain] :is(.sentence, [data-testid=stAlert], h2, pre)')
    && [...document.querySelectorAll('.credal-chart')].every((chart) => chart.dataset.drawn)"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(log, command=None, cwd=ROOT, env=None):
    """A cold server, as its address and process. `command` takes the port and gives the arguments."""
    port = free_port()
    usual = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        "app.py",
        f"--server.port={port}",
        "--server.headless=true",
    ]
    with open(log, "w") as output:
        process = subprocess.Popen(
            command(port) if command else usual,
            cwd=cwd,
            stdout=output,
            stderr=output,
            env=os.environ | (env or {}),
        )
    try:
        address, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 90
        while True:
            try:
                urllib.request.urlopen(f"{address}/_stcore/health", timeout=5).close()
                break
            except OSError:
                assert process.poll() is None and time.monotonic() < deadline, Path(log).read_text()
                time.sleep(0.1)
        yield address, process
    finally:
        process.kill()
        process.wait()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        quiet = [
            "--disable-background-networking",
            "--disable-component-update",
            "--enable-unsafe-swiftshader",
            "--disable-gpu-compositing",
            "--disable-gpu-rasterization",
            "--disable-accelerated-2d-canvas",
        ]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)
        yield browser
        browser.close()


class User:
    """One browser session. `faults` collects console errors and requests to anywhere but the server."""

    def __init__(self, browser, address, **options):
        self.address, self.faults = address, []
        self.context = browser.new_context(**{"viewport": LAPTOP} | options)
        self.context.set_default_timeout(60_000)
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", self._logged)
        self.page.on("request", self._requested)

    def _logged(self, message):
        # On a deep link, Streamlit first probes for its endpoints below the page's own path.
        if message.type == "error" and "/_stcore/" not in message.location.get("url", ""):
            self.faults.append(f"{message.text} {message.location.get('url')}")

    def _requested(self, request):
        if not request.url.startswith((self.address, "data:", "blob:", "file:")):
            self.faults.append(f"outside request: {request.url}")

    def settle(self):
        """Wait until the app has been idle twice in a row, since a rerun starts a moment after its cause."""
        for _ in range(2):
            self.page.wait_for_timeout(220)
            self.page.wait_for_function(IDLE)
        assert "fault of its own" not in self.text
        return self

    def open(self, link):
        self.page.goto(link if link.startswith("http") else self.address + link)
        return self.settle()

    def go(self, title):
        self.page.get_by_test_id("stTopNavLink").filter(has_text=title).last.click()
        return self.settle()

    def press(self, label):
        page = self.page
        controls = page.locator("button, a, summary, label").filter(visible=True)
        controls.filter(has=page.get_by_text(label, exact=True)).first.click()
        return self.settle()

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label).first.click()
        self.page.keyboard.type(option)
        self.page.get_by_role("option", name=option).first.click()
        self.page.keyboard.press("Escape")
        return self.settle()

    def slide(self, label, steps):
        slider = self.page.get_by_role("slider", name=label)
        for _ in range(abs(steps)):
            slider.press("ArrowRight" if steps > 0 else "ArrowLeft")
        self.page.wait_for_timeout(250)
        return self.settle()

    def type(self, label, text):
        box = self.page.locator("input, textarea").and_(self.page.get_by_label(label, exact=True))
        box.fill(text)
        box.blur()
        return self.settle()

    def upload(self, *files, index=0):
        """Each file is a path, or a name with its bytes."""
        pairs = [(file.name, file.read_bytes()) if isinstance(file, Path) else file for file in files]
        payload = [
            {"name": name, "mimeType": "application/octet-stream", "buffer": content}
            for name, content in pairs
        ]
        with self.page.expect_response(
            lambda response: "upload_file" in response.url and response.request.method == "PUT"
        ):
            self.page.locator("input[type=file]").nth(index).set_input_files(payload)
        self.page.wait_for_timeout(300)
        return self.settle()

    def download(self, label):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=label).click()
        return Path(started.value.path()).read_bytes()

    def plot(self, expression):
        return self.page.locator(".credal-plot").first.evaluate(f"(plot) => {expression}")

    def pixel(self, x, y):
        """Where a spot of the first panel is on screen."""
        box = self.page.locator(".credal-plot").first.bounding_box()
        across, down = self.plot(
            f"[[plot._fullLayout.xaxis, {x}], [plot._fullLayout.yaxis, {y}]].map(([a, v]) => "
            "a._offset + a.l2p(v))"
        )
        return box["x"] + across, box["y"] + down

    def click_at(self, x, y):
        self.page.mouse.move(*self.pixel(x, y))
        self.page.wait_for_timeout(150)
        self.page.mouse.click(*self.pixel(x, y))
        return self.settle()

    @property
    def text(self):
        return self.page.get_by_test_id("stMain").inner_text().replace("\u2060", "")

    @property
    def sentence(self):
        return self.page.locator(".sentence").first.inner_text()

    @property
    def picture(self):
        """Every number that the first chart draws."""
        return self.plot("JSON.stringify(plot._fullData.map((t) => [t.name, t.x, t.y, t.z]))")
