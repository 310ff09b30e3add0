"""Take the columns of a Parquet file."""

import json
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from credal_lab.files.reading.columns import ROW_NAME, typed_frame
from credal_lab.files.reading.grid import TEXT, Grid, build_grid
from credal_lab.files.reading.source import require_shape, require_unpacked_size
from credal_lab.files.reading.table import ReadState, listed, quoted, unique_names
from evcore._utils.progress import report
from evcore.data.table import Declaration
from evcore.errors import InputError

PANDAS_INDEX = re.compile(r"__index_level_\d+__")
LARGEST_EXACT_INTEGER = 2**53
CELLS_PER_READ = 1_000_000
DAMAGED = "The Parquet file is damaged or encrypted. Export it again."

Column = tuple[str, pa.ChunkedArray]


@dataclass(frozen=True)
class _Loaded:
    columns: list[Column]
    nested: list[str]  # The columns of lists or records, which are not read.
    index: list[str]  # The columns that were the index of a pandas frame.
    ordered: list[str]  # The ordered factors.


def read_parquet(data: bytes, reading: ReadState) -> pd.DataFrame:
    loaded = _load(data)
    columns = _plain_columns(loaded, reading)
    frame = typed_frame(
        {name: each if each.type == TEXT else each.to_pandas() for name, each in columns.items()}, reading
    )
    for name, column in loaded.columns:
        if name in frame and name in loaded.ordered and pa.types.is_dictionary(column.type):
            levels = dict.fromkeys(str(level) for chunk in column.chunks for level in chunk.dictionary)
            is_text = frame[name].dtype == "str" and frame[name].dropna().isin(levels).all()
            reading.declared[name] = Declaration("ordinal", tuple(levels) if is_text else ())
    return frame


def read_stored(content: bytes, is_matrix: bool) -> pd.DataFrame:
    """The frame that `frame.to_parquet(index=False)` wrote, within the limits. No text is interpreted."""
    require_unpacked_size(len(content))
    loaded = _load(content)
    names = [name for name, _ in loaded.columns]
    with _refusing_damage():
        arrays = [_unpacked(column) for _, column in loaded.columns]
        frame = pa.table(arrays, names=names).to_pandas(use_threads=False)
    is_plain = all(dtype.kind in "iufM" or dtype == "str" for dtype in frame.dtypes)
    if loaded.nested or not is_plain or not frame.columns.is_unique:
        raise InputError("The saved table is damaged: its columns are not those of a table. Save it again.")
    if is_matrix and not _is_square_and_finite(frame):
        raise InputError("The saved matrix is damaged: it is not a square of numbers. Save it again.")
    return frame


def full_square(frame: pd.DataFrame) -> tuple[np.ndarray, list[str]] | None:
    """The values and names of a matrix that has no layout to work out, and so need not become text."""
    names = list(frame.columns)
    if frame.iloc[:, 0].astype("str").tolist() == names[1:]:
        frame = frame.iloc[:, 1:]
    if len(frame) < 2 or not _is_square_and_finite(frame):
        return None
    return frame.to_numpy(float), list(frame.columns)


def as_grid(frame: pd.DataFrame, reading: ReadState) -> Grid:
    cells = ([("" if pd.isna(cell) else cell) for cell in row] for row in frame.itertuples(index=False))
    return build_grid(enumerate(chain([list(frame.columns)], cells)), reading, len(frame), typed=True)


def _is_square_and_finite(frame: pd.DataFrame) -> bool:
    is_numeric = all(dtype.kind in "iuf" for dtype in frame.dtypes)
    return is_numeric and len(frame) == frame.shape[1] and bool(np.isfinite(frame.to_numpy()).all())


@contextmanager
def _refusing_damage() -> Iterator[None]:
    """Only for Arrow's calls on the file's bytes, so that no error of the reader is blamed on the file."""
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(DAMAGED) from error


def _load(data: bytes) -> _Loaded:
    import pyarrow.parquet as pq

    with _refusing_damage():
        metadata = pq.read_metadata(pa.BufferReader(data))
        groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        fixed_width = sum(max(column.length, 0) for column in metadata.schema)
    n_rows = max(metadata.num_rows, sum(group.num_rows for group in groups))
    require_shape(n_rows, metadata.num_columns)
    require_unpacked_size(max(sum(group.total_byte_size for group in groups), n_rows * fixed_width))

    with _refusing_damage():
        # Texts stay packed until their full size is known: one long text can be repeated in every row.
        file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=range(metadata.num_columns))
        schema = file.schema_arrow
        as_written = pq.read_schema(pa.BufferReader(data))
        ordered = [field.name for field in as_written if getattr(field.type, "ordered", False)]
        nested = [field.name for field in schema if _storage_type(field.type).num_fields]
    flat = list(dict.fromkeys(name for name in schema.names if name not in nested))
    columns: list[Column] = []
    size = 0
    step = max(1, CELLS_PER_READ // max(1, n_rows))
    for start in range(0, len(flat), step):
        report("Reading the columns", start / len(flat))
        with _refusing_damage():
            part = file.read(columns=flat[start : start + step], use_threads=False)
            part.validate(full=True)
        stored = [_storage(column) for column in part.columns]
        size += sum(_unpacked_size(chunk) for column in stored for chunk in column.chunks)
        require_unpacked_size(size)
        columns += zip(part.column_names, part.columns, strict=True)
    if len({len(column) for _, column in columns}) > 1:
        raise InputError(DAMAGED)
    return _Loaded(columns, nested, _index_columns(schema), ordered)


def _storage_type(kind: pa.DataType) -> pa.DataType:
    return kind.storage_type if isinstance(kind, pa.BaseExtensionType) else kind


def _storage(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not isinstance(column.type, pa.BaseExtensionType):
        return column
    return pa.chunked_array([chunk.storage for chunk in column.chunks], column.type.storage_type)


def _unpacked_size(chunk: pa.Array) -> int:
    if not pa.types.is_dictionary(chunk.type):
        return chunk.nbytes
    return pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0


def _unpacked(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        return column.cast(pa.dictionary(pa.int32(), TEXT)).cast(TEXT)
    return column


def _index_columns(schema: pa.Schema) -> list[str]:
    try:
        declared = list(json.loads(schema.metadata[b"pandas"])["index_columns"])
    except (KeyError, TypeError, ValueError):
        declared = []
    return [name for name in schema.names if name in declared or PANDAS_INDEX.fullmatch(name)]


def _plain_columns(loaded: _Loaded, reading: ReadState) -> dict[str, pa.Array]:
    """Each column as numbers, dates or text, with the index first."""
    if not loaded.columns or not len(loaded.columns[0][1]):
        raise InputError("The Parquet file has no rows of plain values. Export it again with its data.")
    if loaded.nested:
        nested = listed([quoted(name) for name in loaded.nested])
        reading.notes.append(f"Columns of lists or records were left out: {nested}.")
    numbered = sorted(enumerate(loaded.columns, 1), key=lambda entry: entry[1][0] not in loaded.index)
    names = []
    arrays = []
    for done, (number, (name, column)) in enumerate(numbered):
        report("Converting the columns", done / len(numbered))
        try:
            plain = _plain(name, column, reading).combine_chunks()
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            reading.notes.append(f"Column {quoted(name)} holds no numbers, dates or text, and was left out.")
            continue
        if PANDAS_INDEX.fullmatch(name):
            name = ROW_NAME
        elif loaded.index == [name] and _is_unique(plain):
            reading.notes.append(f"The index {quoted(name)} was read as row names.")
            name = ROW_NAME
        names.append(name.strip() or f"column {number}")
        arrays.append(_row_names(plain) if names[-1] == ROW_NAME else plain)
    if not names:
        raise InputError("The Parquet file holds no numbers, dates or text. Export it again with its data.")
    return dict(zip(unique_names(names, reading), arrays, strict=True))


def _is_unique(column: pa.Array) -> bool:
    return pc.count_distinct(column).as_py() == len(column)


def _row_names(column: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring_regex(column.cast(TEXT), r"( 00:00:00)?\.000000$", "")
    return column.cast(TEXT)


def _plain(name: str, column: pa.ChunkedArray, reading: ReadState) -> pa.ChunkedArray:
    kind = column.type
    if pa.types.is_integer(kind) or (pa.types.is_decimal(kind) and kind.scale == 0):
        extremes = [abs(value.as_py() or 0) for value in pc.min_max(column).values()]
        return column.cast(pa.int64() if max(extremes) <= LARGEST_EXACT_INTEGER else TEXT)
    if pa.types.is_decimal(kind):
        # Arrow's direct cast can miss the nearest double.
        return column.cast(TEXT).cast(pa.float64())
    if pa.types.is_floating(kind):
        return column.cast(pa.float64())
    if pa.types.is_duration(kind):
        reading.notes.append(f"Column {quoted(name)} holds durations, which were read as seconds.")
        reading.declared[name.strip()] = Declaration(unit="seconds")
        per_second = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        return pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), per_second)
    if pa.types.is_timestamp(kind) and kind.tz:
        column = pc.local_timestamp(column)
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return column.cast(pa.timestamp("us"), safe=False)
    if pa.types.is_time(kind):
        return pc.replace_substring_regex(column.cast(TEXT), r"\.0+$", "")
    if _storage_type(kind) == pa.binary(16):
        reading.notes.append(f"Column {quoted(name)} holds UUIDs, which were read as text.")
        return _uuids(_storage(column))
    if getattr(kind, "extension_name", "") == "pandas.period":
        return pa.chunked_array([pa.array(pd.Series(column.to_pandas()).astype("str"), TEXT)])
    return _unpacked(_storage(column)).cast(TEXT)


def _uuids(column: pa.ChunkedArray) -> pa.ChunkedArray:
    step = 50_000
    chunks = []
    for start in range(0, len(column), step):
        report("Converting the columns", start / len(column))
        cells = column.slice(start, step).to_pylist()
        chunks.append(pa.array([cell and str(uuid.UUID(bytes=cell)) for cell in cells], TEXT))
    return pa.chunked_array(chunks)
