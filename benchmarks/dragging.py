"""How closely the picture follows a slider that is held, in Chromium."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser

from benchmarks.timing import Row
from tests.browser.driver import User, chromium, serving

_SECONDS = 2.0
# K has so few values that a slower sweep would not ask for 25 pictures a second.
_SECONDS_FOR_K = 1.2
_MOVES_A_SECOND = 60
_SWEEPS = 3
_WINDOW = {"width": 1440, "height": 900}
_SHOWN = "Number(document.querySelector('.credal-chart').dataset.previews ?? 0)"
_DRAGS = [
    (
        "EK-NN's four maps on Iris",
        "/classify?data=iris&view=overview",
        ["Neighbours", "Greatest trust", "Fading"],
        25,
    ),
    ("the opening map and its bars", "/classify?data=iris", ["Neighbours", "Greatest trust", "Fading"], 25),
    ("ECM on the penguins", "/cluster?data=penguins", ["Outlier distance", "Cost of hesitating"], 10),
]


def _pictures_a_second(user: User, label: str) -> float:
    """One sweep along the track, so that no value comes twice."""
    seconds = _SECONDS_FOR_K if label == "Neighbours" else _SECONDS
    (left, level), (right, _) = user.slide(label, 0.1).along(label, 0.95)
    with user.dragging((left, level)):
        before, start = user.page.evaluate(_SHOWN), time.perf_counter()
        while (share := (time.perf_counter() - start) / seconds) < 1:
            user.page.mouse.move(left + share * (right - left), level)
            time.sleep(max(0, 1 / _MOVES_A_SECOND - (time.perf_counter() - start - share * seconds)))
        return (user.page.evaluate(_SHOWN) - before) / (time.perf_counter() - start)


def _typical_rate(browser: Browser, address: str, link: str, label: str) -> float:
    """Each sweep is by a new user, who finds no picture in the cache."""
    rates = []
    for _ in range(_SWEEPS):
        user = User(browser, address, viewport=_WINDOW)
        rates.append(_pictures_a_second(user.open(link), label))
        user.context.close()
    return median(rates)


def measure() -> Iterator[Row]:
    with (
        tempfile.TemporaryDirectory() as folder,
        chromium() as browser,
        serving(Path(folder) / "log") as (address, _),
    ):
        user = User(browser, address, viewport=_WINDOW).open("/classify?data=iris")
        user.page.wait_for_timeout(8000)  # The server finishes warming up.
        height = user.plot("plot.getBoundingClientRect().height / innerHeight")
        yield "The picture's share of the window's height, at 1440 × 900", f"{height:.0%}", "at least 60%"
        user.context.close()
        for name, link, labels, target in _DRAGS:
            rates = [f"{label} {_typical_rate(browser, address, link, label):.0f}" for label in labels]
            yield f"Pictures a second while dragging: {name}", ", ".join(rates), f"at least {target}"
