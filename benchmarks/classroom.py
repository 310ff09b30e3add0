"""A class on one local server: users who drag sliders, and users who fit the slowest method."""

import asyncio
import random
import statistics
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import psutil
from sklearn.datasets import make_classification

from benchmarks.student import DRAG_SECONDS, Student, connection
from benchmarks.timing import Row, duration
from tests.browser.driver import serving

PAUSE = (2.0, 4.0)
# By the number of users: the moves that each makes, and the target.
_CLASSES = {30: (34, ""), 60: (12, "at most 4×"), 100: (8, "")}
_KEYS = {"Neighbours": "k", "Greatest": "alpha"}
_WARMING_UP_SECONDS = 30


@dataclass
class _Log:
    """waits: the seconds from each release to its page. pictures: how many came during each drag."""

    waits: list[float] = field(default_factory=list)
    pictures: list[int] = field(default_factory=list)
    errors: int = 0

    @property
    def median(self) -> float:
        return statistics.median(self.waits)


async def _drag(
    address: str, name: str, pause: tuple[float, float], log: _Log, goes_on: Callable[[int], bool]
) -> None:
    """Random settings, so that few answers come from the cache. goes_on: is given the moves made so far."""
    rng = random.Random(name)
    await asyncio.sleep(rng.uniform(0, pause[1]))
    async with connection(address, name) as socket:
        student = Student(socket, "classify", "data=iris")
        settings: dict[str, float] = {}
        await student.run()
        moves = 0
        while goes_on(moves):
            await asyncio.sleep(rng.uniform(*pause))
            word = rng.choice(list(_KEYS))
            path = [
                rng.randint(1, 40) if word == "Neighbours" else rng.randint(5, 100) / 100 for _ in range(30)
            ]
            log.pictures.append(await student.drag(address, name, _KEYS[word], path))
            settings[word] = path[-1]
            log.waits.append(await student.run(**settings))
            moves += 1
        log.errors += student.errors


async def _drag_together(address: str, n_users: int, goes_on: Callable[[int], bool]) -> _Log:
    log = _Log()
    await asyncio.gather(*(_drag(address, f"{n}of{n_users}", PAUSE, log, goes_on) for n in range(n_users)))
    return log


async def _drag_alone(address: str, name: str) -> _Log:
    log = _Log()
    await _drag(address, name, (0.2, 0.3), log, lambda moves: moves < 20)
    return log


async def _choose_combined(address: str, seed: int, together: asyncio.Barrier) -> float:
    rows, classes = make_classification(2000, 30, n_informative=10, n_classes=3, random_state=seed)
    table = pd.DataFrame(rows).add_prefix("x").assign(kind=["abc"[k] for k in classes])
    async with connection(address, f"analyst{seed}") as socket:
        student = Student(socket, "data", "way=upload")
        await student.upload(address, table.to_csv(index=False, float_format="%.4f").encode())
        await together.wait()
        seconds = await student.open("classify", method="combined")
        assert not student.errors
        return seconds


async def _ten_on_combined(address: str, alone: _Log) -> list[Row]:
    work = statistics.mean([await _choose_combined(address, seed, asyncio.Barrier(1)) for seed in (10, 11)])
    together = asyncio.Barrier(11)
    ten = asyncio.gather(*(_choose_combined(address, seed, together) for seed in range(10)))
    await together.wait()
    others = await _drag_together(address, 20, lambda moves: not ten.done())
    last = max(await ten)
    return [
        ("Ten of 30 choose Combined: the others' wait", _against(others, alone), "at most 5×"),
        (
            f"The last of the ten, against ten times the {duration(work)} of one alone",
            f"{duration(last)}: {last / (10 * work):.1f}×",
            "at most 1.5×",
        ),
    ]


def _against(log: _Log, alone: _Log) -> str:
    worst = statistics.quantiles(log.waits, n=20)[-1]
    ratio = log.median / alone.median
    return f"{duration(log.median)}: {ratio:.1f}×; 95% within {duration(worst)}; {log.errors} errors"


async def _measure(address: str, server: psutil.Process) -> list[Row]:
    await asyncio.gather(_drag_alone(address, "early"), asyncio.sleep(_WARMING_UP_SECONDS))
    alone = await _drag_alone(address, "alone")
    rows = [
        ("One user's wait, from release to page", duration(alone.median), ""),
        (f"Pictures during a drag of {DRAG_SECONDS} s", f"{statistics.mean(alone.pictures):.0f}", ""),
    ]
    for n_users, (n_moves, target) in _CLASSES.items():
        log = await _drag_together(address, n_users, n_moves.__gt__)
        rows.append((f"{n_users} users: the wait", _against(log, alone), target))
        rows.append((f"{n_users} users: pictures in a drag", f"{statistics.mean(log.pictures):.1f}", ""))
        rows.append((f"{n_users} users: the server's memory", f"{server.memory_info().rss / 1e9:.1f} GB", ""))
    rows += await _ten_on_combined(address, alone)
    of_workers = sum(child.memory_info().rss for child in server.children())
    return [*rows, ("The workers' memory after that", f"{of_workers / 1e9:.1f} GB", "")]


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder) / "log") as (address, process):
        yield from asyncio.run(asyncio.wait_for(_measure(address, psutil.Process(process.pid)), 1200))
