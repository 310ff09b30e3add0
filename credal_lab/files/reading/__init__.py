"""Read tables and dissimilarity matrices from files as people save them."""

from credal_lab.files.reading.api import read_dissimilarities, read_table, read_table_or_matrix, sheet_names
from credal_lab.files.reading.decoding import ENCODINGS
from credal_lab.files.reading.matrix import looks_like_matrix
from credal_lab.files.reading.parquet import read_stored

__all__ = [
    "ENCODINGS",
    "looks_like_matrix",
    "read_dissimilarities",
    "read_stored",
    "read_table",
    "read_table_or_matrix",
    "sheet_names",
]
