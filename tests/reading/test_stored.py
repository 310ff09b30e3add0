"""The Parquet member of a saved analysis."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from credal_lab.files.reading import read_stored
from evcore.errors import InputError, TooLargeError

FRAME = pd.DataFrame(
    {
        " text ": ["1,5", "NA", " Case ", "case", "", None],
        "no text": pd.Series([None] * 6, dtype="str"),
        "__index_level_0__": [2**60, 1, 2, 3, 4, 5],
        "x": [1.234, np.nan, np.inf, 0, 1, 2],
        "day": pd.to_datetime(["1850-01-02 08:30", *[None] * 5]),
    }
)


def parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, store_schema=False)
    return file.getvalue()


@pytest.mark.parametrize("frame", [FRAME, FRAME.head(0)])
def test_a_table_comes_back_as_it_was(frame):
    pd.testing.assert_frame_equal(read_stored(frame.to_parquet(index=False), False), frame, check_exact=True)


def test_a_matrix_comes_back_as_it_was():
    matrix = pd.DataFrame({"a": [0, 1.5], "b": [1.5, 0]})
    assert read_stored(matrix.to_parquet(index=False), True).equals(matrix)


def test_the_limits_hold():
    with pytest.raises(TooLargeError, match="unpacks to 1,500 MB"):
        read_stored(parquet(text=pa.DictionaryArray.from_arrays([0] * 15_000, ["x" * 100_000])), False)
    with pytest.raises(TooLargeError, match="1,000,000 rows"):
        read_stored(parquet(x=np.zeros(5_000_000, np.int8)), False)


@pytest.mark.parametrize(
    ("content", "is_matrix"),
    [
        (b"a,b\n1,2\n", False),
        (parquet(x=[1])[:-20], False),
        (parquet(x=[[1]], y=[1]), False),
        (parquet(x=[True]), False),
        (parquet(x=[0.0, 1.0]), True),
        (parquet(x=["a"]), True),
        (parquet(x=[np.nan]), True),
    ],
    ids=range(7),
)
def test_what_no_analysis_holds_is_refused(content, is_matrix):
    with pytest.raises(InputError, match="damaged"):
        read_stored(content, is_matrix)
