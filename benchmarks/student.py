"""A user who speaks Streamlit's protocol, so that no browser takes up the cores."""

import asyncio
import json
import time
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit
from urllib.request import Request, urlopen

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect
from websockets.typing import Subprotocol

from credal_lab.sessions.runtime import COOKIE
from credal_lab.ui.components import FRAME_PATH

DRAG_SECONDS = 0.7
# By the number of refusals in a row. After a picture, a browser paints it; the rest is as in follow.js.
_PAUSES = (0.02, 0.08, 0.24, 0.5)


class Student:
    def __init__(self, socket: Any, page: str, query: str) -> None:
        self._socket, self._page, self._query = socket, page, query
        self._sliders: dict[str, str] = {}
        self._uploader = ""
        self._session = ""
        self.errors = 0
        # Of the last run.
        self.seconds_to_picture = 0.0

    async def upload(self, address: str, content: bytes) -> None:
        """From the Data page."""
        await self.run()
        path = f"/_stcore/upload_file/{self._session}/table"
        head = b'--cut\r\nContent-Disposition: form-data; name="file"; filename="table.csv"\r\n\r\n'
        kind = {"Content-Type": "multipart/form-data; boundary=cut"}
        put = Request(address + path, head + content + b"\r\n--cut--\r\n", kind, method="PUT")
        await asyncio.to_thread(urlopen, put)
        request = BackMsg()
        uploader = request.rerun_script.widget_states.widgets.add(id=self._uploader)
        uploader.file_uploader_state_value.uploaded_file_info.add(file_id="table", name="table.csv")
        await self._answer_to(request)

    async def open(self, page: str, **settings: str) -> float:
        """That page, on the table that was uploaded."""
        link = parse_qs(self._query)
        self._page = page
        self._query = urlencode({"file": link["file"], "digest": link["digest"], **settings}, doseq=True)
        return await self.run()

    async def drag(self, address: str, cookie: str, key: str, values: list[float]) -> int:
        """Ask for pictures as a browser does while a slider is held. Returns how many came."""
        step, server = parse_qs(self._query)["step"][0], urlsplit(address)
        start, pictures, refusals = time.perf_counter(), 0, 0
        while (share := (time.perf_counter() - start) / DRAG_SECONDS) < 1:
            body = json.dumps({"step": step, "key": key, "value": values[int(share * len(values))]})
            reader, writer = await asyncio.open_connection(server.hostname, server.port)
            head = f"POST /{FRAME_PATH} HTTP/1.1\r\nHost: {server.netloc}\r\nCookie: {COOKIE}={cookie}"
            writer.write(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            answer = await reader.read()
            writer.close()
            if answer.endswith(b"{}"):  # The browser then waits for the release.
                await asyncio.sleep(start + DRAG_SECONDS - time.perf_counter())
                break
            is_busy = answer.endswith(b'{"busy":true}')
            has_picture = b'"figure"' in answer
            self.errors += not (is_busy or has_picture)
            pictures += has_picture
            refusals = min(refusals + 1, len(_PAUSES) - 1) if is_busy else 0
            await asyncio.sleep(min(_PAUSES[refusals], start + DRAG_SECONDS - time.perf_counter()))
        return pictures

    async def run(self, **values: float) -> float:
        """Set the sliders whose labels start with these words, and time the answer."""
        request = BackMsg()
        for word, value in values.items():
            request.rerun_script.widget_states.widgets.add(
                id=self._sliders[word]
            ).double_array_value.data.append(value)
        return await self._answer_to(request)

    async def _answer_to(self, request: BackMsg) -> float:
        request.rerun_script.page_name, request.rerun_script.query_string = self._page, self._query
        start = time.perf_counter()
        await self._socket.send(request.SerializeToString())
        drawn = False
        while not (message := ForwardMsg.FromString(await self._socket.recv())).HasField("script_finished"):
            element = message.delta.new_element
            if not drawn and (drawn := element.bidi_component.component_name == "credal_chart"):
                self.seconds_to_picture = time.perf_counter() - start
            self.errors += element.HasField("exception") or element.HasField("alert")
            self._session = message.new_session.initialize.session_id or self._session
            self._uploader = element.file_uploader.id or self._uploader
            if element.HasField("slider"):
                self._sliders[element.slider.label.split()[0]] = element.slider.id
            if element.bidi_component.component_name == "credal_tab":
                self._query = json.loads(element.bidi_component.json)["query"]
        self.errors += not drawn and self._page != "data"
        return time.perf_counter() - start


def connection(address: str, cookie: str) -> Any:
    return connect(
        address.replace("http", "ws") + "/_stcore/stream",
        subprotocols=[Subprotocol("streamlit")],
        additional_headers={"Cookie": f"{COOKIE}={cookie}"},
        max_size=None,
        ping_interval=None,
        proxy=None,
    )
