"""Time the reader on a table, and on one with ten times the rows."""

import io
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from evcore.data.reading import read_table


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


def measure() -> list[tuple[str, str, str]]:
    """Rows of work, measured value and target."""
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
