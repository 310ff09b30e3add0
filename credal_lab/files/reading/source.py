"""Take a file's bytes, tell its format and keep it within the limits."""

import io
import os
import re
import zipfile
from typing import BinaryIO

from credal_lab.limits import limit
from evcore._utils.limits import MEGABYTE, require_memory
from evcore.errors import InputError, TooLargeError

Source = str | os.PathLike[str] | bytes | BinaryIO

SAVE_AS = "Save the table as CSV, Excel, ODS or Parquet."
# Titles, headers and row names may come on top of the limits until the table is found among them.
SPARE_ROWS = 1_000
SPARE_COLUMNS = 2
# A cell is held as text and as a number at once, with its position.
NUMBERS_PER_CELL = 4
COMPRESSED = (b"\x1f\x8b", b"BZh91AY", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!\x1a", b"\x28\xb5\x2f\xfd")
ZIP_WITH_CATALOGUE = "Put the .sas7bdat table and its .sas7bcat catalogue in one ZIP file, and use that."
_SAS_CATALOGUE = bytes(12) + b"\xc2\xea\x81\x63"
_STATISTICAL = {
    "sav": rb"\$FL[23]@",
    "por": rb".{0,199}SPSS PORT FILE",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01[\x00-\x1f]",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}


def load(source: Source) -> bytes:
    most = limit("MAX_FILE_MB") * MEGABYTE
    try:
        if isinstance(source, str | os.PathLike):
            _require_file_size(os.path.getsize(source), most)
            with open(source, "rb") as file:
                data = _read_at_most(file, most)
        elif isinstance(source, bytes | bytearray | memoryview):
            data = bytes(source)
        elif hasattr(source, "read"):
            # An upload is read again whenever one of its options changes.
            if hasattr(source, "seekable") and source.seekable():
                source.seek(0)
            data = _read_at_most(source, most)
        else:
            raise TypeError
    except InputError:
        raise
    except TypeError as error:
        raise InputError("Give a path, bytes or a file opened in binary mode.") from error
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"The file cannot be opened ({cause}). Check its name and place.") from error
    _require_file_size(len(data), most)
    return data


def _read_at_most(file: BinaryIO, most: int) -> bytes:
    pieces = []
    size = 0
    while size <= most and (piece := file.read(MEGABYTE)):
        pieces.append(piece)
        size += len(piece)
    _require_file_size(size, most)
    return b"".join(pieces)


def format_of(data: bytes) -> str:
    """Either "text", "workbook", "parquet", "sas_zip", or a key of _STATISTICAL."""
    if zipped(data, ".sas7bdat"):
        return "sas_zip"
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "workbook"
    # A column may well be called PAR1.
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or data[4:5] == b"\x15"):
        return "parquet"
    for kind, opening in _STATISTICAL.items():
        if re.match(opening, data[:600], re.DOTALL):
            return kind
    if data.startswith(_SAS_CATALOGUE):
        raise InputError(f"The file holds SAS value labels, but no table. {ZIP_WITH_CATALOGUE}")
    if data.startswith(COMPRESSED):
        raise InputError("The file is compressed. Unpack it and use the table inside.")
    return "text"


def zipped(data: bytes, suffix: str = "") -> list[zipfile.ZipInfo]:
    """The files with this suffix in a ZIP archive. Anything else has none, nor has a damaged archive."""
    if not data.startswith(b"PK"):
        return []
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return []
    # macOS adds a shadow of each file, under the same name.
    members = [member for member in members if not member.filename.startswith("__MACOSX/")]
    return [member for member in members if member.filename.lower().endswith(suffix)]


def _require_file_size(size: int, most: int) -> None:
    if size > most:
        raise TooLargeError(
            f"The file is larger than the limit of {most // MEGABYTE:,} MB. Keep fewer rows or columns."
        )


def require_unpacked_size(size: int) -> None:
    if size > limit("MAX_UNPACKED_MB") * MEGABYTE:
        raise TooLargeError(
            f"The file unpacks to {size / MEGABYTE:,.0f} MB, and the limit is "
            f"{limit('MAX_UNPACKED_MB'):,} MB. Keep fewer rows, columns or sheets."
        )


def require_shape(n_rows: int, n_columns: int, *, spare: bool = False) -> None:
    spare_rows = SPARE_ROWS if spare else 0
    spare_columns = SPARE_COLUMNS if spare else 0
    if n_rows > limit("MAX_ROWS") + spare_rows:
        raise TooLargeError(f"The file has more than the limit of {limit('MAX_ROWS'):,} rows. Use a sample.")
    if n_columns > limit("MAX_COLUMNS") + spare_columns:
        raise TooLargeError(
            f"The file has more than the limit of {limit('MAX_COLUMNS'):,} columns. Keep those you need."
        )
    require_memory(
        NUMBERS_PER_CELL * n_rows * n_columns,
        f"Reading {n_rows:,} rows of {n_columns:,} columns",
        "Keep fewer rows or columns.",
    )
