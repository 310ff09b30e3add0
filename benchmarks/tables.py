"""Long, wide and categorical tables, from the upload to the report. Times are the processor's."""

import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.timing import Row
from credal_lab.drafts import Draft
from credal_lab.export import report, tables
from credal_lab.files.options import read
from credal_lab.limits import limit
from credal_lab.tasks import from_link
from credal_lab.workspace import File
from evcore._utils.cache import Store, caching
from evcore._utils.limits import MEGABYTE
from evcore._utils.progress import progress
from evcore.errors import TooLargeError


class Cost(NamedTuple):
    """silence: the longest time between two reports of progress. peak: of the process so far, in MB."""

    seconds: float
    silence: float
    peak: float
    is_refused: bool

    def __str__(self) -> str:
        said = f"{self.seconds:.1f} s; longest silence {self.silence:.1f} s; peak {self.peak:,.0f} MB"
        return f"refused after {said}" if self.is_refused else said


def measurements(n_rows: int, n_features: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=n_rows)
    X = rng.normal(size=(n_rows, n_features))
    X[:, :3] += 3 * np.eye(3)[kind]
    return pd.DataFrame(X.round(3)).add_prefix("x").assign(outcome=np.array(["a", "b", "c"])[kind])


def survey(n_rows: int, n_questions: int) -> pd.DataFrame:
    """Each question has 12 answers."""
    answers = np.random.default_rng(0).integers(12, size=(n_rows, n_questions))
    table = pd.DataFrame(np.array([f"a{letter}" for letter in "abcdefghijkl"])[answers]).add_prefix("q")
    return table.assign(outcome=np.where(answers[:, :3].sum(axis=1) > 16, "yes", "no"))


def _cost(work: Callable[[], Any]) -> Cost:
    moments = [time.process_time()]
    is_refused = False
    try:
        with progress(lambda *_: moments.append(time.process_time())):
            work()
    except TooLargeError:
        is_refused = True
    moments.append(time.process_time())
    # Linux only. The portable getrusage would count the parent's peak too.
    kilobytes = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return Cost(moments[-1] - moments[0], np.diff(moments).max(), kilobytes / 1000, is_refused)


def _steps(task: str, content: bytes) -> dict[str, Callable[[], Any]]:
    made: dict[str, Any] = {}

    def open_the_page() -> None:
        source = read(File("table.csv", content), {})
        result = made["result"] = from_link(task, {}, source)
        result.picture()
        result.task.headline(result)

    return {
        "opening": open_the_page,
        "CSV": lambda: tables.csv_file(made["result"]),
        "report": lambda: report.write(report.reporter_of(made["result"]), Draft()),
    }


def costs(task: str, content: bytes) -> dict[str, Cost]:
    """Of each step in turn, until one is refused."""
    found = {}
    with warnings.catch_warnings(action="ignore"), caching(Store(limit("CACHE_MB") * MEGABYTE)):
        for work in _steps(task, measurements(60, 20).to_csv(index=False).encode()).values():
            work()  # Loads the kernels.
        for name, work in _steps(task, content).items():
            found[name] = _cost(work)
            if found[name].is_refused:
                break
    return found


def _in_a_fresh_process(task: str, table: pd.DataFrame) -> dict[str, Cost]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(costs, task, table.to_csv(index=False).encode()).result()


def measure() -> Iterator[Row]:
    for task in ("classify", "cluster"):
        run = partial(_in_a_fresh_process, task)
        few, many = (run(measurements(n_rows, 20)) for n_rows in (20_000, 200_000))
        for step in many:
            times = f"{few[step].seconds:.1f} s, then {many[step].seconds:.1f} s"
            ratio = many[step].seconds / few[step].seconds
            yield f"{task}, 20,000 then 200,000 × 20: {step}", f"{times}: {ratio:.0f}×", "at most 15×"
        for name, table in (
            ("200 × 4,999", measurements(200, 4_999)),
            ("5,000 rows of 90 questions", survey(5_000, 90)),
            ("75,000 rows of 90 questions", survey(75_000, 90)),
        ):
            for step, cost in run(table).items():
                yield f"{task}, {name}: {step}", str(cost), "no silence of 2 s; within 2 GB, or refused"
