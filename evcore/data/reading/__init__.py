"""Read tables and dissimilarity matrices from files as people save them."""

from evcore.data.reading.api import read_dissimilarities, read_table, read_table_or_matrix, sheet_names
from evcore.data.reading.decoding import ENCODINGS
from evcore.data.reading.matrix import looks_like_matrix
from evcore.data.reading.parquet import read_stored
from evcore.data.reading.table import Table

__all__ = [
    "ENCODINGS",
    "Table",
    "looks_like_matrix",
    "read_dissimilarities",
    "read_stored",
    "read_table",
    "read_table_or_matrix",
    "sheet_names",
]
