"""Each of Streamlit's internals that the app leans on. Mend these first after an upgrade."""

import asyncio
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import streamlit as st
from starlette.requests import Request
from streamlit import config, net_util
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.runtime import Runtime, RuntimeConfig
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.uploaded_file_manager import UploadedFileRec
from streamlit.web import cli

from credal_lab.paths import ASSETS
from credal_lab.sessions import runtime
from tests.pages.driver import run_loop
from tests.support import ROOT

PAGE = """
import streamlit as st
from credal_lab.sessions import runtime

@st.fragment
def part():
    runtime.release_uploads(["sent"])
    st.text(f"{runtime.session_id()} {runtime.is_history_navigation()} {runtime.is_fragment_run()}")
    st.text(runtime.is_reconnection())

part()
"""


class Client:
    def __init__(self, protocols):
        headers = [("sec-websocket-protocol", protocols)]
        self.client_context = SimpleNamespace(headers=headers, cookies={}, remote_ip=None)
        self.messages = asyncio.Queue()

    def write_forward_msg(self, message):
        self.messages.put_nowait(message)

    async def run(self, session, **state):
        Runtime.instance().handle_backmsg(session, BackMsg(rerun_script=state))
        words = []
        while (message := await self.messages.get()).WhichOneof("type") != "script_finished":
            words += message.delta.new_element.text.body.split()
            self.fragment = message.delta.fragment_id or getattr(self, "fragment", "")
        return words


def test_a_real_session_tells_how_it_was_run_and_can_be_ended(tmp_path, monkeypatch):
    (tmp_path / "page.py").write_text(PAGE)
    uploads = MemoryUploadedFileManager("/upload")
    monkeypatch.setattr(Runtime, "_instance", None)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])

    async def use():
        monkeypatch.setattr(runtime, "LOOPS", [asyncio.get_running_loop()])
        assert not runtime.is_running()
        server = Runtime(RuntimeConfig(str(tmp_path / "page.py"), MemoryMediaFileStorage("/media"), uploads))
        await server.start()
        client = Client("streamlit, token")
        session = server.connect_session(client, {})
        assert runtime.is_running() and runtime.is_connected(session)
        for name in ("sent", "other"):
            uploads.add_file(session, UploadedFileRec(name, name, "text/csv", b"x"))

        assert await client.run(session) == [session, "False", "False", "False"]
        assert [each.name for each in uploads.get_files(session, ["sent", "other"])] == ["other"]
        assert (await client.run(session, is_history_navigation=True))[1:3] == ["True", "False"]
        assert (await client.run(session, fragment_id=client.fragment))[1:3] == ["False", "True"]
        returning = Client("streamlit, token, earlier-session")
        assert (await returning.run(server.connect_session(returning, {})))[3] == "True"

        await asyncio.to_thread(runtime.close_session, session)
        assert not runtime.is_connected(session)
        server.stop()
        await server.stopped

    run_loop(asyncio.wait_for(use(), 60))


def test_the_largest_upload_never_waits_on_disk(monkeypatch):
    monkeypatch.setattr(runtime.MultiPartParser, "spool_max_size", runtime.MultiPartParser.spool_max_size)
    usual = st.get_option("server.maxUploadSize")
    runtime.keep_uploads_in_memory(3)
    most = st.get_option("server.maxUploadSize")
    config.set_option("server.maxUploadSize", usual)
    head = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'

    async def receive():
        return {"type": "http.request", "body": head + bytes(most * 2**20) + b"\r\n--edge--\r\n"}

    async def is_on_disk():
        headers = [(b"content-type", b"multipart/form-data; boundary=edge")]
        async with Request({"type": "http", "headers": headers}, receive).form() as form:
            return form["file"].file._rolled

    assert most == 3 and not run_loop(is_on_disk())


def test_the_command_hands_its_options_to_streamlit(monkeypatch):
    parsed = SimpleNamespace()
    monkeypatch.setattr(sys, "argv", [])
    monkeypatch.setattr(cli.main_run, "callback", lambda **given: vars(parsed).update(given))
    with pytest.raises(SystemExit, match="0"):
        runtime.run_server(ROOT / "app.py", [("server.port", 8600), ("server.headless", None)])
    assert (parsed.target, parsed.server_port, parsed.server_headless) == (str(ROOT / "app.py"), 8600, None)


def test_the_network_address_is_streamlits(monkeypatch):
    monkeypatch.setattr(net_util, "get_internal_ip", lambda: "192.0.2.7")
    assert runtime.network_address() == "192.0.2.7"


def test_streamlit_still_has_each_element_that_our_styles_and_scripts_name():
    ours = "".join(path.read_text() for path in ASSETS.iterdir())
    names = set(re.findall(r"(?:data-testid=\"?|\.)(st[A-Z]\w+)", ours))
    theirs = "".join(path.read_text() for path in (Path(st.__file__).parent / "static").rglob("*.js"))
    assert len(names) > 10
    assert names - set(re.findall(r"st[A-Z]\w+", theirs)) == set()


def test_no_other_file_reaches_into_streamlit():
    sources = [ROOT / "app.py", *(ROOT / "credal_lab").rglob("*.py"), *(ROOT / "pages").glob("*.py")]
    internal = re.compile(r"from streamlit(?!\.delta_generator )|import streamlit\.|\bst\.(runtime|_)")
    assert [path.name for path in sources if internal.search(path.read_text())] == ["runtime.py"]
