"""What a user waits for, in Chromium."""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.datasets import make_blobs, make_classification

from benchmarks.scale import many_clusters
from benchmarks.timing import Row, duration, four
from tests.browser.driver import ROOT, User, chromium, serving

# From the pointer's release to the frame after all four maps have changed.
_WATCH = """() => { window.painted = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error("The maps did not change.")), 10000);
    const maps = () => [...document.querySelectorAll('.hm image')].map((image) => image.href.baseVal);
    const before = maps();
    addEventListener('pointerup', ({ timeStamp }) => {
        const look = () => {
            const now = maps();
            const done = now.length === 4 && now.every((map, i) => map !== before[i]);
            requestAnimationFrame(done ? () => resolve(performance.now() - timeStamp) : look);
        };
        look();
    }, { once: true, capture: true });
}) }"""
_HOME_DRAWN = "document.querySelector('.credal-home[data-drawn]') && performance.now()"


def _slider_to_paint(browser: Any, address: str) -> float:
    page = User(browser, address).page
    page.goto(f"{address}/classify?data=iris&view=overview")
    page.wait_for_function("document.querySelectorAll('.hm image').length === 4")
    page.wait_for_timeout(8000)  # The server finishes warming up.
    slider, times = page.get_by_test_id("stSlider").first, []
    for move in range(15):
        handle, track = slider.get_by_role("slider").bounding_box(), slider.bounding_box()
        page.mouse.move(track["x"] + track["width"] * (0.35 + 0.04 * (move * 7 % 15)), handle["y"] + 8)
        page.mouse.down()
        page.wait_for_timeout(200)
        page.evaluate(_WATCH)
        page.mouse.up()
        times.append(page.evaluate("window.painted") / 1000)
        page.wait_for_timeout(500)
    page.close()
    return statistics.median(times)


def _timed(action: Any, *arguments: Any) -> str:
    start = time.perf_counter()
    action(*arguments)
    return duration(time.perf_counter() - start)


def _csv(points: Any, classes: Any) -> bytes:
    return pd.DataFrame(points).add_prefix("x").round(4).assign(group=classes).to_csv(index=False).encode()


def _home(browser: Any) -> Row:
    waits = []
    for _ in range(5):
        with (
            tempfile.TemporaryDirectory() as folder,
            serving(Path(folder) / "log", env={"NUMBA_CACHE_DIR": folder}) as (address, _),
        ):
            page = User(browser, address).page
            page.goto(address, wait_until="commit")
            waits.append(page.wait_for_function(_HOME_DRAWN).json_value() / 1000)
            page.close()
    return (
        "Home's picture, on five servers that have just started and compiled nothing",
        f"median {duration(statistics.median(waits))}, worst {duration(max(waits))}",
        "within 2.5 s",
    )


def _first_picture(browser: Any, address: str) -> Row:
    """Each table is new to the server, so nothing comes from its cache."""
    user = User(browser, address).open("/data")
    pictures, pages = [], []
    for seed in range(5):
        table = _csv(*make_classification(2000, 30, n_informative=10, n_classes=3, random_state=seed))
        user.upload((f"wide{seed}.csv", table))
        start = time.perf_counter()
        with user.running():
            user.page.get_by_test_id("stTopNavLink").filter(has_text="Classify").last.click()
            user.page.wait_for_selector("[data-lasso]")
            pictures.append(time.perf_counter() - start)
        pages.append(time.perf_counter() - start)
        user.go("Data")
    user.page.close()
    return (
        "An upload of 2,000 × 30 opens on Classify",
        f"picture in {duration(statistics.median(pictures))}, "
        f"held-out error in {duration(statistics.median(pages))}",
        "picture within 3 s",
    )


def _large_uploads(browser: Any, address: str) -> Iterator[Row]:
    user = User(browser, address).open("/data")
    steps = {
        "upload": _timed(user.upload, ("large.csv", _csv(*four(100_000)))),
        "Cluster": _timed(user.go, "Cluster"),
        "move δ": _timed(user.slide, "Outlier distance", 0.3),
        "EVCLUS": _timed(user.choose, "Method", "Dissimilarities"),
        "Classify": _timed(user.go, "Classify"),
        "move γ": _timed(user.slide, "Fading with distance", 0.4),
    }
    yield (
        "100,000 uploaded rows in the app",
        ", ".join(f"{name} {took}" for name, took in steps.items()),
        "usable",
    )
    user.go("Data").upload(("many.csv", _csv(*many_clusters(2)))).go("Cluster")
    user.unfold("More settings").press("Type exact values")
    yield (
        "20,000 uploaded rows in 200 clusters, in the app",
        f"{_timed(user.type, 'Clusters (c)', '200')}: “{user.sentence}”",
        "works",
    )
    user.page.close()


def _steering(user: User) -> Iterator[Row]:
    points, groups = make_blobs(2000, 20, centers=4, cluster_std=6, random_state=0)
    user.open("/data").upload(("steer.csv", _csv(points, groups))).go("Cluster").view("Pairs").press("Ask me")
    times = []
    for label in ("Different", "Same") * 5:
        # A button is inert until it can have been seen.
        user.page.wait_for_selector("body:not([data-pressed])", state="attached")
        drawn = user.page.locator(".credal-chart").first.get_attribute("data-drawn")
        start = time.perf_counter()
        with user.running():
            user.unfold(label)
            user.page.wait_for_function(f"document.querySelector('.credal-chart').dataset.drawn > {drawn}")
            times.append(time.perf_counter() - start)
    found = f"median {duration(statistics.median(times))}, worst {duration(max(times))}"
    yield "An answer repaints 2,000 rows of 20 features", found, "1 s"


def measure() -> Iterator[Row]:
    def plain(port: int) -> list[str]:
        return [
            sys.executable,
            "-m",
            "streamlit",
            "run",
            "benchmarks/plain_chart_app.py",
            f"--server.port={port}",
            "--server.headless=true",
        ]

    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        log = Path(folder) / "log"
        yield _home(browser)
        with serving(log, plain, env={"PYTHONPATH": str(ROOT)}) as (address, _):
            theirs = _slider_to_paint(browser, address)
        with serving(log) as (address, _):
            ours = _slider_to_paint(browser, address)
            yield (
                "Slider released to four maps painted, against `st.plotly_chart`",
                f"{duration(ours)} against {duration(theirs)}: {ours / theirs:.2f}×",
                "at most 0.5×",
            )
            yield _first_picture(browser, address)
            yield from _steering(User(browser, address))
            yield from _large_uploads(browser, address)
