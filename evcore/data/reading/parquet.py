"""Take the columns of a Parquet file."""

import re
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evcore.data.reading.columns import ROW_NAME, assemble, convert
from evcore.data.reading.grid import TEXT, Cells, Grid, build_grid, trimmed
from evcore.data.reading.source import require_shape, require_unpacked_size
from evcore.data.reading.table import Reading, listed, quoted, unique_names
from evcore.errors import InputError

PANDAS_INDEX = re.compile(r"__index_level_\d+__")
LARGEST_EXACT_INTEGER = 2**53


def read_parquet(data: bytes, reading: Reading) -> pd.DataFrame:
    try:
        columns = _load(data, reading)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError("The Parquet file is damaged or encrypted. Export it again.") from error
    n_rows = len(next(iter(columns.values())))
    texts = {
        name: Cells(trimmed(column.fill_null("")), np.zeros(n_rows, dtype=bool))
        for name, column in columns.items()
        if column.type == TEXT
    }
    converted = convert(texts, np.arange(1, n_rows + 1), reading) if texts else {}
    series = {name: converted[name] if name in texts else columns[name].to_pandas() for name in columns}
    return assemble(series, reading)


def as_grid(frame: pd.DataFrame, reading: Reading) -> Grid:
    cells = ([("" if pd.isna(cell) else cell) for cell in row] for row in frame.itertuples(index=False))
    return build_grid(enumerate(chain([list(frame.columns)], cells)), reading, typed=True)


def _load(data: bytes, reading: Reading) -> dict[str, pa.Array]:
    import pyarrow.parquet as pq

    metadata = pq.read_metadata(pa.BufferReader(data))
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    n_rows = max(metadata.num_rows, sum(group.num_rows for group in groups))
    require_shape(n_rows, metadata.num_columns)
    fixed_width = sum(max(metadata.schema.column(index).length, 0) for index in range(metadata.num_columns))
    size = max(sum(group.total_byte_size for group in groups), n_rows * fixed_width)
    require_unpacked_size(size)

    # Texts stay packed until their full size is known: one long text can be repeated in every row.
    file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=range(metadata.num_columns))
    nested = [field.name for field in file.schema_arrow if field.type.num_fields]
    if nested:
        reading.notes.append(f"Columns of lists or records were left out: {listed([*map(quoted, nested)])}.")
    flat = dict.fromkeys(name for name in file.schema_arrow.names if name not in nested)
    table = file.read(columns=list(flat), use_threads=False)
    table.validate(full=True)
    if not table.num_rows or not table.num_columns:
        raise InputError("The Parquet file has no rows of plain values. Export it again with its data.")
    require_unpacked_size(sum(_text_size(chunk) for column in table.columns for chunk in column.chunks))

    order = sorted(range(table.num_columns), key=lambda i: not PANDAS_INDEX.fullmatch(table.field(i).name))
    names = [PANDAS_INDEX.sub(ROW_NAME, table.field(i).name).strip() or f"column {i + 1}" for i in order]
    columns = {}
    for name, index in zip(unique_names(names, reading), order, strict=True):
        try:
            column = _plain(table.column(index))
            columns[name] = (column.cast(TEXT) if name == ROW_NAME else column).combine_chunks()
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise InputError(
                f"Column {quoted(name)} holds neither numbers, dates nor text. Export the table without it."
            ) from error
    return columns


def _text_size(chunk: pa.Array) -> int:
    if not pa.types.is_dictionary(chunk.type):
        return chunk.nbytes
    return pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    kind = column.type
    if pa.types.is_integer(kind):
        extremes = [abs(value.as_py() or 0) for value in pc.min_max(column).values()]
        return column.cast(pa.int64() if max(extremes) <= LARGEST_EXACT_INTEGER else TEXT)
    if pa.types.is_floating(kind):
        return column.cast(pa.float64())
    if pa.types.is_timestamp(kind) and kind.tz:
        column = pc.local_timestamp(column)
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return column.cast(pa.timestamp("us"), safe=False)
    if pa.types.is_dictionary(kind):
        column = column.cast(pa.dictionary(pa.int32(), TEXT))
    return column.cast(TEXT)
