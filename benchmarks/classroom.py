"""A class on one local server: users who drag sliders, and users who fit the slowest method."""

import asyncio
import random
import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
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
_CLASSES = {30: (12, ""), 60: (12, "at most 4×"), 100: (6, "")}
_KEYS = {"Neighbours": "k", "Greatest": "alpha"}
_WARMING_UP_SECONDS = 30


@dataclass
class _Log:
    """waits: the seconds from each release. frames: how many pictures came during each drag."""

    waits: dict[str, list[float]] = field(default_factory=lambda: {"picture": [], "whole page": []})
    frames: list[int] = field(default_factory=list)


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
            log.frames.append(await student.drag(address, name, _KEYS[word], path))
            settings[word] = path[-1]
            log.waits["whole page"].append(await student.run(**settings))
            log.waits["picture"].append(student.seconds_to_picture)
            moves += 1
        assert not student.errors


async def _drag_together(addresses: Sequence[str], n_users: int, goes_on: Callable[[int], bool]) -> _Log:
    log = _Log()
    names = [f"{n}of{n_users}on{len(addresses)}" for n in range(n_users)]
    await asyncio.gather(
        *(_drag(addresses[n % len(addresses)], name, PAUSE, log, goes_on) for n, name in enumerate(names))
    )
    return log


async def _drag_alone(address: str, name: str) -> _Log:
    log = _Log()
    await _drag(address, name, (0.1, 0.2), log, lambda moves: moves < 20)
    return log


async def _warm_up(address: str) -> None:
    """Also fills the cache with neighbours, or the lone user would be slower than a class's users are."""
    async with connection(address, "early") as socket:
        student = Student(socket, "classify", "data=iris")
        await student.run()
        for k in range(1, 41):
            await student.run(Neighbours=k)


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
    others = await _drag_together([address], 20, lambda moves: not ten.done())
    last = max(await ten)
    return [
        *_against("20 users, beside ten on Combined", others, alone, "at most 5×"),
        (
            f"The last of the ten, against ten times the {duration(work)} of one alone",
            f"{duration(last)}: {last / (10 * work):.1f}×",
            "at most 1.5×",
        ),
    ]


def _against(who: str, log: _Log, alone: _Log, target: str = "") -> list[Row]:
    rows = []
    for part, waits in log.waits.items():
        median, worst = statistics.median(waits), statistics.quantiles(waits, n=20)[-1]
        ratio = median / statistics.median(alone.waits[part])
        found = f"{duration(median)}: {ratio:.1f}×; 95% within {duration(worst)}"
        rows.append((f"{who}: the wait for the {part}", found, target))
    return [
        *rows,
        (f"{who}: pictures in a drag of {DRAG_SECONDS} s", f"{statistics.mean(log.frames):.1f}", ""),
    ]


async def _measure(addresses: Sequence[str], server: psutil.Process) -> list[Row]:
    await asyncio.gather(*map(_warm_up, addresses))
    await asyncio.sleep(_WARMING_UP_SECONDS)
    alone = await _drag_alone(addresses[0], "alone")
    rows = _against("One user", alone, alone)
    for n_users, (n_moves, target) in _CLASSES.items():
        log = await _drag_together(addresses[:1], n_users, n_moves.__gt__)
        rows += _against(f"{n_users} users", log, alone, target)
    rows.append(("The server's memory after that", f"{server.memory_info().rss / 1e9:.1f} GB", ""))
    shared = await _drag_together(addresses, 60, _CLASSES[60][0].__gt__)
    rows += _against("60 users on two replicas", shared, alone)
    rows += await _ten_on_combined(addresses[0], alone)
    of_workers = sum(child.memory_info().rss for child in server.children())
    return [*rows, ("The workers' memory after that", f"{of_workers / 1e9:.1f} GB", "")]


def measure() -> Iterator[Row]:
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder) / "log") as (address, process),
        serving(Path(folder) / "other") as (replica, _),
    ):
        yield from asyncio.run(
            asyncio.wait_for(_measure([address, replica], psutil.Process(process.pid)), 1200)
        )
