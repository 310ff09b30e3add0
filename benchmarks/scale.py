"""The largest sizes, each in a process of its own so that its peak memory is its own."""

import io
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from benchmarks.timing import Row, duration, four
from credal_lab.examples import BRAIN_IMAGES
from credal_lab.features.images import segmentation
from credal_lab.files.images import read_images
from credal_lab.settings.context import Context
from evcore import EVCLUS, prepare, suggest
from evcore._utils.paths import DATASETS
from evcore._utils.types import Array


def many_clusters(n_features: int) -> tuple[Array, Array]:
    """20,000 points in 200 unit Gaussians: on a plane grid of step 12, or at random in a wide box."""
    centres = 12.0 * np.indices((20, 10)).reshape(2, -1).T if n_features == 2 else 200
    return make_blobs(20_000, n_features, centers=centres, center_box=(-20, 20), random_state=0)


def _cluster(make: Callable[[], tuple[Array, Array]], n_clusters: int) -> tuple[float, str]:
    points, truth = make()
    EVCLUS(2).fit(four(50)[0])
    start = time.perf_counter()
    model = EVCLUS(n_clusters).fit(points)
    return (
        time.perf_counter() - start,
        f", adjusted Rand index {adjusted_rand_score(truth, model.labels_):.3f}",
    )


def _as_opened(method: str) -> tuple[float, str]:
    points, truth = four(100_000)
    data = prepare(pd.DataFrame(points))
    suggest(prepare(pd.DataFrame(points[:50])), method, c=2).fit(data.X[:50])
    start = time.perf_counter()
    model = suggest(data, method, c=4).fit(data.X)
    return (
        time.perf_counter() - start,
        f", adjusted Rand index {adjusted_rand_score(truth, model.labels_):.3f}",
    )


def _segment() -> tuple[float, str]:
    files = {}
    for name in BRAIN_IMAGES.values():
        Image.open(DATASETS / name).resize((2000, 2000)).save(buffer := io.BytesIO(), "PNG")
        files[name] = buffer.getvalue()
    start = time.perf_counter()
    channels = read_images(files)
    inside = segmentation.pixels_inside(Context.of(), channels)
    found = segmentation.segment(segmentation.set_up(Context.of(), channels, inside), channels, inside)
    assert found.winners.size == 4_000_000
    return time.perf_counter() - start, ""


def _with_peak(work: Callable[[], tuple[float, str]]) -> str:
    elapsed, remark = work()
    # Linux only. The portable getrusage would count the parent's peak too.
    kilobytes = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return f"{duration(elapsed)}, peak {kilobytes / 1000:,.0f} MB{remark}"


def measure() -> Iterator[Row]:
    cases: list[tuple[str, Callable[[], tuple[float, str]], str]] = [
        (
            "k-EVCLUS, 100,000 points in 4 overlapping clusters",
            partial(_cluster, partial(four, 100_000), 4),
            "within 2 GB",
        ),
        *(
            (
                f"k-EVCLUS, 20,000 points in 200 clusters, {p} features",
                partial(_cluster, partial(many_clusters, p), 200),
                "within 2 GB; index 0.9",
            )
            for p in (2, 10)
        ),
        *(
            (
                f"The same 100,000 points, by {method} as the app opens it",
                partial(_as_opened, method),
                "within 2 GB",
            )
            for method in ("ecm", "evclus", "mixture")
        ),
        ("ECM on a pair of 4-megapixel images", _segment, "works"),
    ]
    for name, work, target in cases:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            yield name, pool.submit(_with_peak, work).result(), target
