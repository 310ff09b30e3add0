import csv
import datetime
import io
import json
import tempfile
import tracemalloc
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from credal_lab.export.sheets import WORKBOOK_CELLS, WORKBOOK_ROWS, as_written, to_csv, to_xlsx
from credal_lab.files.reading import read_table
from evcore._utils.progress import progress
from evcore.errors import TooLargeError

LINES = [
    "ldl,age,seen,born,region",
    "<2.0,31,2024-01-31 08:30:00,1850-06-01,NA",
    "-4.5,,2024-02-01 00:00:00,1990-01-02,EU",
    "3,40,,?,EU",
    "5.25,52,2024-02-03 23:59:59,1900-02-28,",
]
TABLE = read_table("\n".join(LINES).encode())
WRITERS = [to_csv, lambda table: to_xlsx({"Results": table})]


def sheet_of(table):
    return openpyxl.load_workbook(io.BytesIO(to_xlsx({"Results": table}))).active


def numbers(n_rows, n_columns=10):
    return pd.DataFrame(np.random.default_rng(0).random((n_rows, n_columns))).add_prefix("x")


def test_the_csv_gives_back_the_users_cells():
    assert to_csv(as_written(TABLE)).decode("utf-8-sig").splitlines() == LINES
    assert TABLE.frame["ldl"].dtype == TABLE.frame["age"].dtype == float


def test_unread_cells_survive_json():
    stored = replace(TABLE, unread=json.loads(json.dumps(TABLE.unread)))
    assert to_csv(as_written(stored)) == to_csv(as_written(TABLE))


def test_the_workbook_gives_back_the_users_cells():
    sheet = sheet_of(as_written(TABLE))
    assert list(sheet.values)[1:] == [
        ("<2.0", 31, datetime.datetime(2024, 1, 31, 8, 30), "1850-06-01", "NA"),
        (-4.5, None, datetime.datetime(2024, 2, 1), datetime.datetime(1990, 1, 2), "EU"),
        (3, 40, None, "?", "EU"),
        (5.25, 52, datetime.datetime(2024, 2, 3, 23, 59, 59), "1900-02-28", None),
    ]
    assert [cell.number_format for cell in sheet[3][1:4]] == ["General", "yyyy-mm-dd hh:mm:ss", "yyyy-mm-dd"]


def test_text_is_never_a_formula():
    texts = ["=1+1", "+x", "@y", "-z", "{=A1}", "http://a.example", "<r><t>a</t></r>"]
    table = pd.DataFrame({"=title": texts, "mixed": [-1, *texts[1:]]})
    cells = [cell for cell, _ in sheet_of(table)]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in ["=title", *texts]]
    assert to_csv(table).decode("utf-8-sig").splitlines()[:3] == ["'=title,mixed", "'=1+1,-1", "'+x,'+x"]


def test_signs_alone_are_written_as_they_were():
    assert to_csv(pd.DataFrame({"grade": ["-", "++"]})).decode("utf-8-sig").split() == ["grade", "-", "++"]


def test_awkward_text_survives():
    texts = ["a<b>&c", " spaced ", 'two\r\nlines, "quoted"', "bell\x07", "_x0041_", "日本 ∅", "x" * 40_000]
    table = pd.DataFrame({"text": texts, "after": 1})
    book = CalamineWorkbook.from_filelike(io.BytesIO(to_xlsx({"Results": table})))
    assert book.get_sheet_by_index(0, load_merged_cells=False).to_python()[1:] == [
        [text[:32_767], 1] for text in texts
    ]
    assert pd.read_csv(io.BytesIO(to_csv(table))).equals(table)


def test_every_type_of_column():
    table = pd.DataFrame(
        {
            "flag": [True, False],
            "infinite": [-np.inf, 1e-300],
            "long": [2**53 + 1, 7],
            "kind": pd.Categorical(["a", None]),
            "zoned": pd.to_datetime(["2024-01-31 08:30+02:00", None]),
            "empty": None,
            "belief: a": [0.25, 1.0],
        }
    )
    sheet = sheet_of(table)
    assert list(sheet.values)[1:] == [
        (True, "-inf", str(2**53 + 1), "a", datetime.datetime(2024, 1, 31, 8, 30), None, 0.25),
        (False, 1e-300, 7, None, None, None, 1),
    ]
    assert sheet["G2"].number_format == "0.000"
    assert to_csv(table).decode().splitlines()[1:] == [
        f"True,-inf,{2**53 + 1},a,2024-01-31 08:30:00,,0.25",
        "False,1e-300,7,,,,1",
    ]


def test_sheets_keep_their_names_and_may_be_empty():
    content = to_xlsx({"Rows": numbers(3, 2), "No rows": numbers(0, 2), "Nothing": pd.DataFrame()})
    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True)
    assert [(sheet.title, sheet.max_row) for sheet in book] == [("Rows", 4), ("No rows", 1), ("Nothing", 1)]


@pytest.mark.parametrize("write", WRITERS)
def test_blocks_join_exactly_and_each_is_reported(write, monkeypatch):
    monkeypatch.setattr("credal_lab.export.sheets._CELLS_PER_BLOCK", 100)
    table = numbers(95)
    shares = []
    with progress(lambda step, share: shares.append(share) if step.startswith("Writing") else None):
        content = write(table)
    # A workbook is written with 16 digits, one more than a spreadsheet keeps.
    digits = {"check_exact": True} if write is to_csv else {"rtol": 1e-15, "atol": 0}
    pd.testing.assert_frame_equal(read_table(content).frame, table, **digits)
    assert shares == [start / 95 for start in range(0, 95, 10)]


def test_a_workbook_reports_while_it_is_packed():
    shares = []
    with progress(lambda step, share: shares.append(share) if step.startswith("Packing") else None):
        to_xlsx({"Results": numbers(9)})
    assert shares == [row / 10 for row in range(10)]


@pytest.mark.parametrize("write", WRITERS)
def test_a_file_past_the_budget_is_refused_within_it(write, monkeypatch):
    monkeypatch.setattr("credal_lab.export.sheets._CELLS_PER_BLOCK", 1_000)
    monkeypatch.setenv("EVCORE_MEMORY_MB", "2")
    table = numbers(50_000)
    write(table.head(10))
    tracemalloc.start()
    try:
        with pytest.raises(TooLargeError, match="budget is 2 MB"):
            write(table)
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("shape", [(WORKBOOK_ROWS + 1, 1), (WORKBOOK_CELLS // 100 + 1, 100), (1, 16_385)])
def test_a_table_past_the_workbooks_limits_is_refused(shape):
    with pytest.raises(TooLargeError, match="Download it as CSV"):
        to_xlsx({"Results": numbers(*shape)})


def test_no_temporary_file_is_needed_even_when_the_work_is_ended(monkeypatch, tmp_path):
    class Stale(BaseException):
        pass

    def end(step, share):
        if step.startswith("Writing"):
            raise Stale

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert read_table(to_xlsx({"Results": numbers(5)})).frame.shape == (5, 10)
    with progress(end), pytest.raises(Stale):
        to_xlsx({"Results": numbers(5)})


@pytest.mark.parametrize("text", ["seen;=1+1;ok", "a;;@b", 'a;"=1+1"', "a\n+b", "a\t-b", "a; =b", " =b"])
@pytest.mark.parametrize("separator", ",;\t")
def test_no_formula_appears_wherever_a_spreadsheet_splits_the_csv(text, separator):
    content = to_csv(pd.DataFrame({"n": [1], text: [text]})).decode("utf-8-sig")
    cells = [cell for row in csv.reader(io.StringIO(content), delimiter=separator) for cell in row]
    assert not any(cell.lstrip(' "').startswith(("=", "+", "-", "@")) for cell in cells)
    assert pd.read_csv(io.StringIO(content)).iloc[0, 1].replace("'", "") == text


@pytest.mark.parametrize("times", [["07:14", "", "18:00"], ["30:00:00", "00:01:26.4", "05:00:01"]])
def test_times_are_exported_as_times(times):
    lines = ["time,n", *(f"{time},1" for time in times)]
    table = read_table("\n".join(lines).encode())
    assert table.frame["time"].dtype == float
    assert to_csv(as_written(table)).decode("utf-8-sig").splitlines() == lines
