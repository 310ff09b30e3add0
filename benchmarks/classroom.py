"""A class on one local server. Users speak Streamlit's protocol, so no browser takes up the cores."""

import asyncio
import json
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect
from websockets.typing import Subprotocol

from benchmarks.timing import Row, duration
from credal_lab.sessions.runtime import COOKIE
from credal_lab.ui.components import FRAME_PATH
from tests.browser.driver import serving

USERS, MOVES, PAUSE = 30, 1020, (2.0, 4.0)
DRAG_SECONDS = 0.7
_KEYS = {"Neighbours": "k", "Greatest": "alpha"}
_LONG_FIT = "data=generated&points=100000&method=ecm&c=12&beta=1.7&steps=100000"


class Student:
    def __init__(self, socket: Any, page: str, query: str) -> None:
        self._socket, self._page, self._query = socket, page, query
        self._sliders: dict[str, str] = {}
        self.errors = 0

    async def drag(self, address: str, cookie: str, key: str, values: list[float]) -> int:
        """Ask for pictures as a browser does while a slider is held. Returns how many came."""
        step, server = parse_qs(self._query)["step"][0], urlsplit(address)
        start, pictures = time.perf_counter(), 0
        while (share := (time.perf_counter() - start) / DRAG_SECONDS) < 1:
            body = json.dumps({"step": step, "key": key, "value": values[int(share * len(values))]})
            reader, writer = await asyncio.open_connection(server.hostname, server.port)
            head = f"POST /{FRAME_PATH} HTTP/1.1\r\nHost: {server.netloc}\r\nCookie: {COOKIE}={cookie}"
            writer.write(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            answer = await reader.read()
            writer.close()
            is_busy = answer.endswith(b'{"busy":true}')
            has_picture = b'"figure"' in answer
            self.errors += not (is_busy or has_picture)
            pictures += has_picture
            await asyncio.sleep(0.08 if is_busy else 0.02)
        return pictures

    async def run(self, **values: float) -> float:
        """Set the sliders whose labels start with these words, and time the answer."""
        request = BackMsg()
        request.rerun_script.page_name, request.rerun_script.query_string = self._page, self._query
        for word, value in values.items():
            request.rerun_script.widget_states.widgets.add(
                id=self._sliders[word]
            ).double_array_value.data.append(value)
        start = time.perf_counter()
        await self._socket.send(request.SerializeToString())
        drawn = False
        while not (message := ForwardMsg.FromString(await self._socket.recv())).HasField("script_finished"):
            element = message.delta.new_element
            drawn |= element.bidi_component.component_name == "credal_chart"
            self.errors += element.HasField("exception") or element.HasField("alert")
            if element.HasField("slider"):
                self._sliders[element.slider.label.split()[0]] = element.slider.id
            if element.bidi_component.component_name == "credal_tab":
                self._query = json.loads(element.bidi_component.json)["query"]
        self.errors += not drawn
        return time.perf_counter() - start


def _connection(address: str, cookie: str = "lecturer") -> Any:
    return connect(
        address.replace("http", "ws") + "/_stcore/stream",
        subprotocols=[Subprotocol("streamlit")],
        additional_headers={"Cookie": f"{COOKIE}={cookie}"},
        max_size=None,
        ping_interval=None,
        proxy=None,
    )


async def _attend(
    address: str,
    seed: int,
    moves: int,
    pause: tuple[float, float],
    log: list[float],
    seen: list[int] | None = None,
) -> int:
    """Random settings, so that few answers come from the cache. Returns the number of errors.

    log: the seconds from each release to its page. seen: the pictures that came during each drag.
    """
    rng = random.Random(seed)
    await asyncio.sleep(rng.uniform(0, pause[1]))
    async with _connection(address, f"student{seed}") as socket:
        student, settings = Student(socket, "classify", "data=iris"), dict[str, float]()
        await student.run()
        for _ in range(moves):
            await asyncio.sleep(rng.uniform(*pause))
            word = rng.choice(list(_KEYS))
            path = [
                rng.randint(1, 40) if word == "Neighbours" else rng.randint(5, 100) / 100 for _ in range(30)
            ]
            if seen is not None:
                seen.append(await student.drag(address, f"student{seed}", _KEYS[word], path))
            settings[word] = path[-1]
            log.append(await student.run(**settings))
        return student.errors


async def _measure(address: str, server: psutil.Process) -> list[Row]:
    alone, together, beside = list[float](), list[float](), list[float]()
    seen_alone, seen = list[int](), list[int]()
    await _attend(address, -1, 20, (0.4, 0.5), [])  # The server warms up meanwhile.
    await _attend(address, -2, 40, (0.2, 0.3), alone, seen_alone)
    lesson = asyncio.gather(
        *(_attend(address, seed, MOVES // USERS, PAUSE, together, seen) for seed in range(USERS))
    )
    memory: list[str] = []
    while len(memory) < 4 and not lesson.done():
        await asyncio.sleep(0.2)
        if len(together) >= 250 * (len(memory) + 1):
            memory.append(f"{server.memory_info().rss / 1e6:.0f}")
    errors = sum(await lesson)
    async with _connection(address) as socket:
        fit = asyncio.ensure_future(Student(socket, "cluster", _LONG_FIT).run())
        await _attend(address, -3, 15, (0.2, 0.3), beside)
        assert not fit.done(), "The long fit ended before the measurement did."
        fit.cancel()
    one, many, slowed = (statistics.median(times) for times in (alone, together, beside))
    worst = statistics.quantiles(together, n=20)[-1]
    return [
        (
            f"{USERS} users, each dragging a slider for {DRAG_SECONDS} s every 2 to 4 s",
            f"release to page: median {duration(many)} against {duration(one)} alone: {many / one:.1f}×; "
            f"95% within {duration(worst)}; {errors} errors",
            "at most 5×; no error",
        ),
        (
            "Pictures during one such drag",
            f"mean {statistics.mean(seen):.1f}, against {statistics.mean(seen_alone):.1f} alone",
            "",
        ),
        ("The server's memory after 250, 500, 750 and 1,000 moves", f"{', '.join(memory)} MB", "level"),
        (
            "One user beside another's long fit",
            f"median {duration(slowed)}: {slowed / one:.1f}×",
            "not frozen",
        ),
    ]


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder) / "log") as (address, process):
        yield from asyncio.run(asyncio.wait_for(_measure(address, psutil.Process(process.pid)), 600))
