"""Limits on files, sessions and workers, beside the library's. A host changes one with EVCORE_<NAME>."""

import os
from typing import Literal

from evcore._utils.limits import MAX_ROWS, MEMORY_MB, from_environment

Limit = Literal[
    "MAX_FILE_MB",
    "MAX_UNPACKED_MB",
    "MAX_ROWS",
    "MAX_COLUMNS",
    "MAX_MEGAPIXELS",
    "MEMORY_MB",
    "CACHE_MB",
    "SESSIONS_MB",
    "BACKUP_MB",
    "WORKERS",
]
DEFAULTS: dict[Limit, int] = {
    "MAX_FILE_MB": 200,
    "MAX_UNPACKED_MB": 1_000,
    "MAX_ROWS": MAX_ROWS,
    "MAX_COLUMNS": 5_000,
    "MAX_MEGAPIXELS": 25,
    "MEMORY_MB": MEMORY_MB,
    "CACHE_MB": 500,
    "SESSIONS_MB": 2_000,
    "BACKUP_MB": 50,
    # One more than the cores, so that short work can pass as many long fits.
    "WORKERS": min(os.cpu_count() or 1, 4) + 1,
}


def limit(name: Limit) -> int:
    return from_environment(name, DEFAULTS[name])
