import io
import subprocess
import sys
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from credal_lab.files.reading import read_dissimilarities, read_table
from evcore.errors import TooLargeError


def workbook(frame):
    file = io.BytesIO()
    frame.to_excel(file, index=False, engine="openpyxl")
    return file.getvalue()


@pytest.mark.parametrize(
    "write", [lambda f: f.to_csv(index=False).encode(), pd.DataFrame.to_parquet, workbook]
)
@pytest.mark.parametrize(("variable", "size", "noun"), [("ROWS", 4, "rows"), ("COLUMNS", 3, "columns")])
def test_shape_is_allowed_up_to_the_limit(monkeypatch, write, variable, size, noun):
    data = write(pd.DataFrame(1.5, index=range(4), columns=list("abc")))
    monkeypatch.setenv(f"EVCORE_MAX_{variable}", str(size))
    assert read_table(data).frame.shape == (4, 3)
    monkeypatch.setenv(f"EVCORE_MAX_{variable}", str(size - 1))
    with pytest.raises(TooLargeError, match=f"{size - 1} {noun}"):
        read_table(data)


def test_file_size(monkeypatch, tmp_path):
    monkeypatch.setenv("EVCORE_MAX_FILE_MB", "1")
    data = b"1,2\n" * 250_001
    path = tmp_path / "large.csv"
    path.write_bytes(data)
    for source in (data, path, io.BytesIO(data)):
        with pytest.raises(TooLargeError, match="1 MB"):
            read_table(source)


def test_matrix_is_checked_against_the_memory_budget(monkeypatch):
    monkeypatch.setenv("EVCORE_MEMORY_MB", "1")
    with pytest.raises(TooLargeError, match="150 objects"):
        read_dissimilarities((b"0," * 149 + b"0\n") * 150)


def far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(path)


def repeated_rows(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            '<office:document-content><table:table table:name="Data">'
            '<table:table-row table:number-rows-repeated="1000000">'
            '<table:table-cell table:number-columns-repeated="90" '
            'office:value-type="float" office:value="1"/>'
            "</table:table-row></table:table></office:document-content>",
        )


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", b" " * 11_000_000)


def repeated_text(path):
    column = pa.DictionaryArray.from_arrays([0] * 100_000, ["x" * 100_000])
    pq.write_table(pa.table({"text": column}), path, store_schema=False)


def wide_line(path):
    path.write_bytes(b"1," * 20_000_000)


def wide_record(path):
    path.write_bytes((b'"\n"' + b",1" * 1_000 + b",") * 20_000)


CAPPED_READER = """
import resource, sys
from credal_lab.files.reading import read_table
from evcore.errors import TooLargeError
import psutil, pyarrow.parquet
cap = psutil.Process().memory_info().vms + 300_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in sys.argv[1:]:
    try:
        read_table(path)
    except TooLargeError:
        print(path)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_small_files_that_expand_are_refused_under_a_cap(monkeypatch, tmp_path):
    monkeypatch.setenv("EVCORE_MAX_UNPACKED_MB", "10")
    monkeypatch.setenv("ARROW_DEFAULT_MEMORY_POOL", "system")
    paths = []
    for write in (far_cell, repeated_rows, zip_bomb, repeated_text, wide_line, wide_record):
        write(tmp_path / write.__name__)
        paths.append(str(tmp_path / write.__name__))
    refused = subprocess.check_output([sys.executable, "-c", CAPPED_READER, *paths], text=True, timeout=120)
    assert refused.splitlines() == paths
