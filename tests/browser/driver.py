"""Starting the app, and using it through Chromium. The benchmarks use this too."""

import copy
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parent.parent.parent
CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
LAPTOP = {"width": 1280, "height": 720}
MENUS = {"Lessons": "Learn", "Figures": "Learn", "Exercises": "Learn", "Labels": "More", "Images": "More"}
STILL = "() => document.getAnimations().every(({ playState }) => playState !== 'running')"
# tab.js counts the runs that have finished, and a chart is busy until it has drawn its latest figure.
FINISHED = """(before) => Number(document.body.dataset.runs ?? 0) > before
    && document.querySelector('[data-testid=stApp]').dataset.testScriptState === 'notRunning'
    && !document.querySelector('[data-stale=true], [data-testid=stSkeleton], .credal-chart[data-busy]')
    && !window.credalTab.backup.renewing
    && [...document.querySelectorAll('.credal-chart')].every((chart) => chart.dataset.drawn)
    || document.querySelector('[data-testid=stMain]')?.textContent.includes('fault of its own')"""
CONTROLS = """() => {
    const kinds = 'a[href], button, input, select, textarea, summary, [role=button], [tabindex="0"]';
    const seen = [...document.querySelectorAll(kinds)].filter((each) => {
        const { top, bottom, width } = each.getBoundingClientRect();
        return width > 1 && bottom > 1 && top < innerHeight
            && each.checkVisibility({ visibilityProperty: true })
            && !each.querySelector(kinds) && !each.closest('[aria-hidden=true]');
    });
    // A list's box and its arrow are one control.
    const whole = new Set(seen.map((each) => each.closest('[data-testid=stSelectbox] > div') ?? each));
    return [...whole].map((each) => each.ariaLabel || each.textContent || each.outerHTML.slice(0, 80));
}"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(log, command=None, cwd=ROOT, env=None, port=None):
    """A cold server, as its address and process. `command` takes the port and gives the arguments."""
    port = port or free_port()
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
        # A cold server compiles in a process of its own, which would outlive it.
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(process.pid).children():
                child.kill()
        process.kill()
        process.wait()


@contextmanager
def chromium(*flags):
    with sync_playwright() as playwright:
        quiet = [
            "--disable-background-networking",
            "--disable-component-update",
            "--enable-unsafe-swiftshader",
            "--disable-gpu-compositing",
            "--disable-gpu-rasterization",
            "--disable-accelerated-2d-canvas",
        ]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[*quiet, *flags])
        yield browser
        browser.close()


class User:
    """One browser session. `faults` collects console errors and requests to anywhere but the server."""

    def __init__(self, browser, address, **options):
        self.address, self.faults = address, []
        self.context = browser.new_context(**{"viewport": LAPTOP, "reduced_motion": "reduce"} | options)
        self.context.set_default_timeout(60_000)
        self._open_page()

    def _open_page(self):
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", self._logged)
        self.page.on("request", self._requested)

    def _logged(self, message):
        # On a deep link, Streamlit first probes for its endpoints below the page's own path.
        if message.type == "error" and "/_stcore/" not in message.location.get("url", "") + self.page.url:
            self.faults.append(f"{message.text} {message.location.get('url')}")

    def _requested(self, request):
        if not request.url.startswith((self.address, "data:", "blob:", "file:")):
            self.faults.append(f"outside request: {request.url}")

    @contextmanager
    def running(self):
        """Around an action that makes the page run: waits until that run has been drawn."""
        before = self.page.evaluate("Number(document.body?.dataset.runs ?? 0)")
        yield
        self.settle(before)

    def settle(self, runs_before=0):
        self.page.wait_for_function(FINISHED, arg=runs_before, polling=30)
        assert "fault of its own" not in self.text
        return self

    def open(self, link):
        self.page.goto(link if link.startswith("http") else self.address + link)
        return self.settle()

    def start_afresh(self):
        """As a new browser, but for the scripts that it has compiled."""
        self.context.set_offline(False)
        for page in self.context.pages[1:]:
            page.close()
        self.page.set_viewport_size(LAPTOP)
        self.page.emulate_media(color_scheme="light")
        self.page.goto(f"{self.address}/_stcore/health")
        self.context.clear_cookies()
        self.faults.clear()

    def new_tab(self, link):
        other = copy.copy(self)
        other._open_page()
        return other.open(link)

    def reload(self):
        self.page.reload()
        return self.settle()

    def back(self):
        with self.running():
            self.page.evaluate("history.back()")
        return self

    def go(self, title):
        if title in MENUS:
            self.page.get_by_test_id("stTopNavSection").filter(has_text=MENUS[title]).last.click()
        links = self.page.locator("[data-testid=stTopNavLink], [data-testid=stTopNavDropdownLink]")
        with self.running():
            links.filter(has_text=title).last.click()
        return self

    def view(self, label):
        """One of those under “More views”."""
        return self.unfold("More views").press(label)

    def unfold(self, label):
        """Presses what only opens or closes in the browser."""
        controls = self.page.locator("button, a, summary, label").filter(visible=True)
        controls.filter(has=self.page.get_by_text(label, exact=True)).first.click()
        return self

    def press(self, label):
        with self.running():
            self.unfold(label)
        return self

    def choose(self, label, option):
        with self.running():
            self.page.wait_for_function(STILL)
            self.page.get_by_role("combobox", name=label).first.click()
            self.page.keyboard.type(option)
            self.page.get_by_role("option", name=option).first.click()
            self.page.keyboard.press("Escape")
        return self

    def slide(self, label, share):
        """Clicks a slider's track, at this share of its length."""
        self.page.get_by_role("slider", name=label).locator("../..").scroll_into_view_if_needed()
        with self.running():
            self.page.mouse.click(*self.along(label, share)[-1])
        return self

    @contextmanager
    def dragging(self, *pixels):
        """Holds the pointer down along a path. After the block it lets go, and the page runs."""
        self.page.mouse.move(*pixels[0])
        self.page.mouse.down()
        for pixel in pixels[1:]:
            self.page.mouse.move(*pixel, steps=3)
        yield
        with self.running():
            self.page.mouse.up()

    def along(self, label, *shares):
        """The pixels of a slider's thumb, and then of these shares of its track."""
        slider = self.page.get_by_test_id("stSlider").filter(has=self.page.get_by_role("slider", name=label))
        track, handle = slider.bounding_box(), slider.get_by_role("slider").locator("../..").bounding_box()
        level = handle["y"] + handle["height"] / 2
        places = [track["x"] + 8 + share * (track["width"] - 16) for share in shares]
        return [(x, level) for x in (handle["x"] + handle["width"] / 2, *places)]

    def type(self, label, text):
        box = self.page.locator("input, textarea").and_(self.page.get_by_label(label, exact=True))
        with self.running():
            box.fill(text)
            box.blur()
        return self

    def upload(self, *files, index=0):
        """Each file is a path, or a name with its bytes."""
        pairs = [(file.name, file.read_bytes()) if isinstance(file, Path) else file for file in files]
        payload = [
            {"name": name, "mimeType": "application/octet-stream", "buffer": content}
            for name, content in pairs
        ]
        with self.running():
            self.page.locator("input[type=file]").nth(index).set_input_files(payload)
        return self

    def download(self, label):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=label).first.click()
        self.settle()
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

    def hover_at(self, x, y):
        self.page.mouse.move(*self.pixel(x, y))
        self.page.wait_for_timeout(120)  # Plotly looks at the pointer every 50 ms.
        return self

    def click_at(self, x, y):
        with self.hover_at(x, y).running():
            self.page.mouse.click(*self.pixel(x, y))
        return self

    @property
    def text(self):
        return self.page.get_by_test_id("stMain").inner_text().replace("\u2060", "")

    @property
    def controls(self):
        """The names of all that can be pressed, typed in or tabbed to, without scrolling or unfolding."""
        return self.page.evaluate(CONTROLS)

    @property
    def sentence(self):
        return self.page.locator(".sentence").first.inner_text()

    @property
    def readouts(self):
        """What the page says. An offer of another method comes in its own time, and is left out."""
        return self.page.locator(".sentence, .readout:not(.st-key-offer *)").all_inner_texts()

    @property
    def picture(self):
        """Every number that the first chart draws."""
        return self.plot("JSON.stringify(plot._fullData.map((t) => [t.name, t.x, t.y, t.z]))")
