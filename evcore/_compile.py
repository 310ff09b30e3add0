"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any

import numba

# Sums may be reordered, which lets them vectorise. Infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use. Never `parallel=True`: two users at once can abort its threading layer."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # No folder is writable: a read-only install compiles at each start.
        return numba.njit(**_OPTIONS)(function)
