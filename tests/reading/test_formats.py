import datetime
import decimal
import io
import subprocess
import sys
import uuid
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt

from credal_lab.files.reading import read_dissimilarities, read_table
from evcore.errors import InputError

FRAME = pd.DataFrame(
    {
        "id": ["007", "008", "009"],
        "x": [1.234, np.nan, 0.1],
        "n": [0, 2, 3],
        "kind": ["Adélie", "None", "Adélie"],
        "day": pd.to_datetime(["2024-01-02", "2024-02-03", "2024-03-04"]),
    }
)
KEY = uuid.UUID("f81d4fae-7dec-11d0-a765-00a0c91e6bf6")


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def parquet(**columns):
    return saved(lambda file: pq.write_table(pa.table(columns), file))


def xlsx(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book.save)


def xls(frame):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    date_style = xlwt.easyxf(num_format_str="YYYY-MM-DD")
    for row, values in enumerate([frame.columns, *frame.itertuples(index=False)]):
        for column, value in enumerate(values):
            if isinstance(value, pd.Timestamp):
                sheet.write(row, column, value, date_style)
            elif not pd.isna(value):
                sheet.write(row, column, value)
    return saved(book.save)


WRITERS = {
    "xlsx": lambda frame: saved(lambda file: frame.to_excel(file, index=False, engine="openpyxl")),
    "ods": lambda frame: saved(lambda file: frame.to_excel(file, index=False, engine="odf")),
    "xls": xls,
    "parquet": lambda frame: frame.to_parquet(),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_format_is_found_from_content(kind, tmp_path):
    path = tmp_path / "misnamed.csv"
    path.write_bytes(WRITERS[kind](FRAME))
    table = read_table(path, separator=";")
    pd.testing.assert_frame_equal(table.frame, FRAME, check_exact=True)
    assert "separator" not in table.options


@pytest.mark.parametrize("kind", WRITERS)
def test_matrix_in_each_format(kind):
    matrix = pd.DataFrame({"a": [0, 1.234], "b": [1.234, 0]})
    assert read_dissimilarities(WRITERS[kind](matrix)).frame.equals(matrix)


@pytest.mark.parametrize("kind", WRITERS)
def test_truncated_file_is_refused(kind):
    with pytest.raises(InputError, match="damaged"):
        read_table(WRITERS[kind](FRAME)[:700])


def test_choice_of_sheet():
    data = xlsx(Empty=[], Small=[["a"], [1]], Large=[["b", "c"], [2, 3]])
    table = read_table(data)
    assert (table.sheets, table.options["sheet"]) == (("Empty", "Small", "Large"), "Large")
    assert read_table(data, sheet="Small").frame.to_dict("list") == {"a": [1]}
    for sheet, message in (("Empty", "is empty"), ("Other", '"Small", "Large"')):
        with pytest.raises(InputError, match=message) as refusal:
            read_table(data, sheet=sheet)
        assert refusal.value.option == "sheet"


def test_typed_text_among_stored_numbers_is_named_by_its_row_in_the_sheet():
    values = [1.234, "2,5", "high", 4, 5]
    table = read_table(xlsx(Data=[[], [], [None, "x", "ok"], *([None, value, True] for value in values)]))
    expected = pd.DataFrame({"x": [1.234, 2.5, np.nan, 4, 5], "ok": "TRUE"})
    pd.testing.assert_frame_equal(table.frame, expected, check_exact=True)
    assert '"high" in row 3 (line 6)' in " ".join(table.notes)
    assert table.options["skip_rows"] == 2


def test_other_archives_are_refused():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("data.csv", "a,b\n1,2\n")
    with pytest.raises(InputError, match="not a workbook"):
        read_table(file)


def test_parquet_types():
    columns = {
        "flag": [True, None],
        "count": pa.array([1, None], pa.int8()),
        "key": pa.array([2**63, 1], pa.uint64()),
        "price": [decimal.Decimal("1.250"), decimal.Decimal("2.500")],
        "kind": pa.array(["a", "b"]).dictionary_encode(),
        "day": [datetime.date(2024, 1, 2), None],
        "list": [[1], [2]],
    }
    table = read_table(parquet(**columns))
    expected = {
        "flag": ["true", None],
        "count": [1, None],
        "key": [str(2**63), "1"],
        "price": [1.25, 2.5],
        "kind": ["a", "b"],
        "day": pd.to_datetime(["2024-01-02", None]),
    }
    pd.testing.assert_frame_equal(table.frame, pd.DataFrame(expected), check_exact=True)
    assert 'left out: "list"' in " ".join(table.notes)


def test_parquet_index_becomes_row_names():
    table = read_table(pd.DataFrame({"x": [1.5, 2.5]}, index=["u", "v"]).to_parquet())
    assert list(table.frame.to_dict("list").items()) == [("row name", ["u", "v"]), ("x", [1.5, 2.5])]


def test_a_parquet_decimal_ignores_the_decimal_mark_of_text():
    table = read_table(parquet(price=[decimal.Decimal("1.234")], typed=["1,5"]))
    assert table.frame.to_dict("list") == {"price": [1.234], "typed": [1.5]}


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (pd.Index([17, 4, 9], name="patient"), {"row name": ["17", "4", "9"]}),
        (pd.Index(["u", "v", "w"], name="patient"), {"row name": ["u", "v", "w"]}),
        (
            pd.date_range("2024-01-30", periods=3, name="day"),
            {"row name": ["2024-01-30", "2024-01-31", "2024-02-01"]},
        ),
        (pd.Index(["a", "a", "b"], name="kind"), {"kind": ["a", "a", "b"]}),
    ],
)
def test_a_named_parquet_index_names_the_rows_if_it_tells_them_apart(index, expected):
    table = read_table(pd.DataFrame({"x": 1.5}, index=index).to_parquet())
    assert table.frame.to_dict("list") == {**expected, "x": [1.5] * 3}


@pytest.mark.parametrize(
    ("column", "expected", "note"),
    [
        (pa.array([90_500], pa.duration("ms")), 90.5, "read as seconds"),
        (pa.array([2], pa.duration("s")), 2.0, "read as seconds"),
        (pa.array([KEY.bytes], pa.uuid()), str(KEY), "UUIDs"),
        (pa.array([KEY.bytes], pa.binary(16)), str(KEY), "UUIDs"),
    ],
)
def test_parquet_durations_and_uuids_are_converted_with_a_note(column, expected, note):
    table = read_table(parquet(value=column))
    assert table.frame["value"].tolist() == [expected]
    assert note in " ".join(table.notes)


def test_parquet_bytes_are_left_out_with_a_note():
    table = read_table(parquet(photo=[b"\xff\xd8"], x=[1]))
    assert list(table.frame) == ["x"]
    assert '"photo"' in " ".join(table.notes)


def test_reading_text_imports_no_workbook_or_parquet_library():
    program = (
        "import sys; from credal_lab.files.reading import read_table; read_table(b'a,b\\n1,2');"
        "print({'python_calamine', 'pyarrow.parquet'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
