"""A long read is done once, can be watched and ended, and says why it failed."""

import sys

import numpy as np
import pandas as pd
import pytest

from credal_lab.files.reading import child as runner
from credal_lab.files.reading import read_dissimilarities, read_table, read_table_or_matrix, sheet_names
from credal_lab.files.reading.numerals import Numerals
from evcore._utils.progress import progress
from evcore.errors import InputError
from tests.support import CASES

POINTS = np.arange(60.0) ** 1.5
NAMES = [f"town {number}" for number in range(60)]
MATRIX = pd.DataFrame(np.abs(POINTS[:, None] - POINTS), NAMES, NAMES)
WORKBOOK = (CASES / "second_sheet.xlsx").read_bytes()
LAYOUTS = {
    "named": MATRIX.to_csv(),
    "bare": MATRIX.to_csv(header=False, index=False),
    "triangle": MATRIX.where(np.tri(60, dtype=bool)).to_csv(),
    "decimal commas": MATRIX.to_csv(sep=";", decimal=","),
}


class Ended(BaseException):
    pass


@pytest.fixture
def children(monkeypatch):
    """The processes that the reader starts."""
    started = []
    start = runner._start

    def recorded(*arguments):
        started.append(start(*arguments))
        return started[-1]

    monkeypatch.setattr(runner, "_start", recorded)
    return started


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_cell_of_a_large_matrix_is_parsed_once(layout, monkeypatch):
    parsed = []
    find = Numerals.find

    def counted(cells):
        parsed.append(len(cells.texts))
        return find(cells)

    monkeypatch.setattr(Numerals, "find", counted)
    table = read_table_or_matrix(LAYOUTS[layout].encode(), repairs={})
    assert table.is_matrix
    np.testing.assert_array_equal(table.frame, MATRIX)
    assert sum(parsed) == MATRIX.size


def test_a_square_table_of_features_stays_a_table():
    features = pd.DataFrame(np.random.default_rng(0).random((60, 60)), columns=NAMES)
    table = read_table_or_matrix(features.to_csv(index=False).encode(), repairs={})
    assert not table.is_matrix
    assert table.frame.equals(features)


def test_a_fault_in_a_large_matrix_names_its_repair():
    content = (MATRIX + np.tri(60, k=-1)).to_csv().encode()
    with pytest.raises(InputError, match="not symmetric") as refusal:
        read_table_or_matrix(content, repairs={})
    assert refusal.value.option == "symmetrize"
    table = read_table_or_matrix(content, repairs={"symmetrize": True})
    np.testing.assert_allclose(table.frame, MATRIX + (1 - np.eye(60)) / 2)


def test_a_matrix_reports_each_batch(monkeypatch):
    monkeypatch.setattr("credal_lab.files.reading.grid.CELLS_PER_BATCH", 600)
    monkeypatch.setattr("credal_lab.files.reading.matrix_layout.CELLS_PER_BATCH", 600)
    shares = {}
    with progress(lambda step, share: shares.setdefault(step, []).append(share)):
        table = read_dissimilarities(LAYOUTS["named"].encode())
    np.testing.assert_array_equal(table.frame, MATRIX)
    for step in ("Reading the rows", "Finding the numbers", "Converting the numbers"):
        assert shares[step] == sorted(shares[step])
        assert np.diff([0, *shares[step], 1]).max() < 0.2


@pytest.mark.parametrize(
    "content", [b"day,x,kind\n2024-01-31,1.5,a\n", MATRIX.iloc[:3, :3].to_parquet()], ids=["text", "parquet"]
)
def test_a_read_can_be_ended_at_any_report(content):
    reports = []
    with progress(lambda step, share: reports.append(step)):
        read_table(content)
    assert len(reports) > 3
    for last in range(len(reports)):
        remaining = iter(range(last))

        def end(step, share, remaining=remaining):
            if next(remaining, None) is None:
                raise Ended

        with progress(end), pytest.raises(Ended):
            read_table(content)


def test_ending_a_read_ends_the_workbooks_process(children):
    def end(step, share):
        raise Ended

    with progress(end), pytest.raises(Ended):
        read_table(WORKBOOK)
    assert children[0].returncode not in (None, 0)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signal")
def test_a_killed_process_is_not_blamed_on_the_workbook(children):
    def kill(step, share):
        children[0].kill()

    with progress(kill), pytest.raises(InputError, match=r"killed \(signal 9\).*short of memory"):
        read_table(WORKBOOK)


def test_sheets_are_listed_without_reading_one():
    assert sheet_names(WORKBOOK) == read_table(WORKBOOK).sheets
    assert "Data" in sheet_names(WORKBOOK)
    assert sheet_names(b"a,b\n1,2\n") == sheet_names(WORKBOOK[:700]) == ()
