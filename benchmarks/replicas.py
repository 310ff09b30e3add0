"""Two replicas behind the nginx configuration of docs/hosting.md, on loopback."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks.timing import Row
from tests.browser.driver import ROOT, User, chromium, free_port, serving

USERS = 8
_WORK = "Upload, fit, reload and download through nginx to two replicas"


def measure() -> Iterator[Row]:
    if shutil.which("nginx") is None:
        yield _WORK, "not run: nginx is not on the PATH", "works"
        return
    (block,) = re.findall(
        r"```nginx\n(.*?)```", (ROOT / "docs" / "hosting.md").read_text(encoding="utf-8"), re.DOTALL
    )
    with ExitStack() as stack:
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        for usual in ("8501", "8502"):
            address, _ = stack.enter_context(serving(folder / usual))
            block = block.replace(f"127.0.0.1:{usual}", address.removeprefix("http://"))
        block = block.replace("listen 80;", f"listen 127.0.0.1:{port}; access_log {folder}/access replica;")
        settings = (
            f"daemon off; pid {folder}/pid; "
            f"events {{}} http {{ log_format replica $upstream_addr; access_log off; {block} }}"
        )
        (folder / "nginx.conf").write_text(settings)
        proxy = stack.enter_context(
            subprocess.Popen(["nginx", "-e", folder / "errors", "-c", folder / "nginx.conf"])
        )
        stack.callback(proxy.terminate)
        browser, served = stack.enter_context(chromium()), 0
        for number in range(USERS):
            user = User(browser, f"http://127.0.0.1:{port}").open("/data")
            user.upload(("mine.csv", f"x,user{number}\n1,1\n2,4\n8,2\n9,5\n".encode()))
            user.go("Cluster").reload().unfold("Export")
            served += f"user{number}".encode() in user.download("Table as CSV")
            user.context.close()
        replicas = len(set((folder / "access").read_text().split()))
    yield _WORK, f"{served} of {USERS} users got their own table, from {replicas} replicas", "works"
