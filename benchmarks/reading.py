"""Time the reader and the exports: how they grow, and how long they go without reporting progress."""

import io
import time
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from credal_lab.export.sheets import to_csv, to_xlsx
from credal_lab.files.reading import read_table, read_table_or_matrix
from evcore._utils.progress import progress


def _frame(n_rows: int) -> pd.DataFrame:
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(n_rows, 11)).round(6)).add_prefix("x")
    return frame.assign(kind=generator.choice(["setosa", "versicolor", "virginica"], n_rows))


def _xlsx(frame: pd.DataFrame) -> bytes:
    file = io.BytesIO()
    frame.to_excel(file, index=False, engine="xlsxwriter")
    return file.getvalue()


FORMATS: list[tuple[str, Callable[[pd.DataFrame], bytes], int]] = [
    ("CSV", lambda frame: frame.to_csv(index=False).encode(), 10_000),
    (
        "CSV with decimal commas",
        lambda frame: frame.to_csv(index=False, sep=";", decimal=",").encode(),
        10_000,
    ),
    ("Parquet", lambda frame: frame.to_parquet(), 10_000),
    ("xlsx", _xlsx, 2_000),
]


def _watched(name: str, work: Callable[[], object]) -> tuple[str, str, str]:
    moments = [time.perf_counter()]
    with progress(lambda step, share: moments.append(time.perf_counter())):
        work()
    moments.append(time.perf_counter())
    measured = f"{moments[-1] - moments[0]:.1f} s; longest silence {np.diff(moments).max():.2f} s"
    return name, measured, "a report every 0.5 s"


def _long_work() -> list[tuple[str, str, str]]:
    frame = _frame(1_000_000).replace({"kind": {"setosa": "sétosa"}})
    text = to_csv(frame).decode("utf-8-sig").encode("cp1252")
    points = np.random.default_rng(0).random(5_000)
    matrix = to_csv(pd.DataFrame(np.abs(points[:, None] - points).round(4)).add_prefix("object "))
    return [
        _watched("Read 1,000,000 rows of 12 columns in cp1252", partial(read_table, text)),
        _watched("Read a 5,000 × 5,000 matrix", partial(read_table_or_matrix, matrix, repairs={})),
        _watched("Write 1,000,000 rows of 12 columns as CSV", partial(to_csv, frame)),
        _watched("Write 100,000 of them as a workbook", partial(to_xlsx, {"Results": frame.head(100_000)})),
    ]


def measure() -> list[tuple[str, str, str]]:
    """Rows of work, measured value and target."""
    return _growth() + _long_work()


def _growth() -> list[tuple[str, str, str]]:
    rows = []
    for name, write, n_rows in FORMATS:
        small, large = (
            min(timeit.repeat(partial(read_table, write(_frame(size))), number=1, repeat=3))
            for size in (n_rows, 10 * n_rows)
        )
        work = f"Read {name}, {n_rows:,} then {10 * n_rows:,} rows of 12 columns"
        rows.append((work, f"{small:.2f} s, {large:.2f} s ({large / small:.1f}×)", "about 10× or less"))
    return rows


if __name__ == "__main__":
    for row in measure():
        print(*row, sep=" | ")
