"""The one way in which kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache

# Sums may be reordered, which lets them vectorise. Infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


class _OptionalCache(FunctionCache):
    """Numba's disk cache, as a mere saving of time: when it fails, the kernel is compiled in memory."""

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
