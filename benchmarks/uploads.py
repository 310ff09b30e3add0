"""The server's memory when many users upload a large file and leave."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.timing import Row
from tests.browser.driver import User, chromium, serving

USERS = 50
BUDGET_MB = 500
_SHAPE = (330_000, 12)


def measure() -> Iterator[Row]:
    table = pd.DataFrame(np.random.default_rng(0).normal(size=_SHAPE)).add_prefix("x")
    content = table.to_csv(index=False, float_format="%.4f").encode() + b"\n"
    settings = {"EVCORE_SESSIONS_MB": str(BUDGET_MB)}
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder) / "log", env=settings) as (address, process),
        chromium() as browser,
    ):
        file = Path(folder) / "large.csv"
        served = 0
        for number in range(USERS):
            # A row of their own, so that no two users' results could be shared.
            file.write_bytes(content + ",".join([str(number)] * _SHAPE[1]).encode())
            user = User(browser, address).open("/data")
            with user.running():
                user.page.locator("input[type=file]").set_input_files(file)
            served += f"{_SHAPE[0] + 1:,} rows in use" in user.text
            user.context.close()
        at_the_end = psutil.Process(process.pid).memory_info().rss / 1e6
        peak = int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    yield (
        f"{USERS} users upload {len(content) / 1e6:.0f} MB each and leave, with a budget of {BUDGET_MB} MB",
        f"{served} served; peak {peak:,.0f} MB, {at_the_end:,.0f} MB at the end",
        "under 1,500 MB",
    )
