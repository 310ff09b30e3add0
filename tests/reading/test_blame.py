"""A mistake of the reader's own is never blamed on the user's file."""

import io

import pandas as pd
import pyreadstat
import pytest
from PIL import Image

from credal_lab.files.images import read_images
from credal_lab.files.reading import read_table
from credal_lab.files.reading.child import ReaderFailure
from tests.support import CASES

FRAME = pd.DataFrame({"x": [1.5, 2.5]})
CHANGED_CALAMINE = """
class CalamineError(Exception): ...
class MergedCellsNotSupported(CalamineError): ...
SheetTypeEnum = SheetVisibleEnum = None
class CalamineWorkbook:
    def from_filelike(file): raise MergedCellsNotSupported("not for this format")
"""


@pytest.mark.parametrize(
    ("library", "code", "cause"),
    [
        ("python_calamine", CHANGED_CALAMINE, "MergedCellsNotSupported"),
        ("python_calamine", "", "ImportError"),
        ("pyreadstat", "def read_sav(): ...", "TypeError"),
    ],
    ids=["interface", "import", "signature"],
)
def test_a_changed_library_in_the_child_process(library, code, cause, tmp_path, monkeypatch):
    pyreadstat.write_sav(FRAME, tmp_path / "pyreadstat.data")
    (tmp_path / "python_calamine.data").write_bytes((CASES / "second_sheet.xlsx").read_bytes())
    (tmp_path / f"{library}.py").write_text(code)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(ReaderFailure, match=cause):
        read_table(tmp_path / f"{library}.data")


def png():
    file = io.BytesIO()
    Image.new("L", (2, 2)).save(file, "PNG")
    return {"a.png": file.getvalue()}


@pytest.mark.parametrize("kind", [TypeError, ValueError])
@pytest.mark.parametrize(
    ("broken", "read"),
    [
        ("arff.load", lambda: read_table(CASES / "exports" / "weka.arff")),
        ("credal_lab.files.reading.parquet._plain_columns", lambda: read_table(FRAME.to_parquet())),
        ("pyarrow.parquet.ParquetFile", lambda: read_table(FRAME.to_parquet())),
        ("PIL.Image.open", lambda: read_images(png())),
        ("PIL.ImageOps.exif_transpose", lambda: read_images(png())),
    ],
)
def test_a_wrong_call_stays_an_error_of_the_program(broken, read, kind, monkeypatch):
    def fail(*arguments, **keywords):
        raise kind

    monkeypatch.setattr(broken, fail)
    with pytest.raises(kind) as caught:
        read()
    assert caught.type is kind
