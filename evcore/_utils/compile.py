"""The one way in which kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

# Sums may be reordered, which lets them vectorise. Infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


class _LabelledFiles(IndexDataCacheFile):
    """Processes that share the folder take no lock, so the index may name another kernel's file."""

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (self._source_stamp, key, data))

    def load(self, key: Any) -> Any:
        found = super().load(key)
        return found[2] if found and found[:2] == (self._source_stamp, key) else None


class _OptionalCache(FunctionCache):
    """Numba's disk cache, as a mere saving of time: when it fails, the kernel is compiled in memory."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _LabelledFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # A damaged pickle can raise almost anything.
            self._forget()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:  # The disk is full, or a damaged index could not be replaced.
            self._forget()

    def _forget(self) -> None:
        """Empty the index, which may now name a file that is damaged or out of date."""
        with suppress(OSError):
            self.flush()


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use. Never `parallel=True`: two users at once can abort its threading layer."""
    compiled = numba.njit(**_OPTIONS)(function)
    # This is what `cache=True` does. With no writable folder, the kernel is compiled at each start.
    with suppress(RuntimeError, OSError):
        compiled._cache = _OptionalCache(function)
    return compiled
