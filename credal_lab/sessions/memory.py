"""Handing freed memory back to the system."""

import ctypes
import platform

import pyarrow

_C_LIBRARY = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def release_freed_memory() -> None:
    """Each user's thread frees into a pool of its own, which would keep gigabytes after large files."""
    pyarrow.default_memory_pool().release_unused()
    if _C_LIBRARY:
        _C_LIBRARY.malloc_trim(0)
