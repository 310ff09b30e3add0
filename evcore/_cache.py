"""A bounded store of results, keyed on a full digest of their inputs, so never stale.

Nothing is remembered unless a caller opens `caching(store)`: the app does, the library does not.
"""

import hashlib
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np
from cachetools import LRUCache

P = ParamSpec("P")
T = TypeVar("T")
_MISSING = object()
_OBJECT_BYTES = 200


def digest(*parts: Any) -> str:
    """A hash of every byte of plain values, arrays, estimators' settings and objects with a `digest`."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray) and part.dtype != object:
            hasher.update(f"{part.dtype}{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        elif isinstance(part, bytes):
            hasher.update(hashlib.sha256(part).digest())
        elif part is None or isinstance(part, str | int | float | np.generic | np.ufunc | type):
            hasher.update(repr(part).encode())
        elif isinstance(part, Mapping):
            hasher.update(digest(*part.items()).encode())
        elif isinstance(part, list | tuple | np.ndarray):
            hasher.update(digest(*part).encode())
        elif hasattr(part, "get_params"):
            hasher.update(digest(type(part), part.get_params(deep=False)).encode())
        else:
            hasher.update(part.digest.encode())
        hasher.update(b"|")
    return hasher.hexdigest()


def _bytes_held(value: Any, seen: set[int]) -> int:
    if id(value) in seen:
        return 0
    seen.add(id(value))
    if isinstance(value, str | bytes):
        return len(value)
    if hasattr(value, "memory_usage"):
        return int(np.sum(value.memory_usage(deep=True)))
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if isinstance(value, Mapping):
        children = value.values()
    else:
        children = value if isinstance(value, list | tuple) else getattr(value, "__dict__", {}).values()  # type: ignore[assignment]
    return _OBJECT_BYTES + sum(_bytes_held(child, seen) for child in children)


class Store:
    """Keeps the most recently used results, up to `max_bytes`. Safe to share between threads."""

    def __init__(self, max_bytes: int) -> None:
        self._entries: LRUCache[str, Any] = LRUCache(max_bytes, getsizeof=lambda entry: entry[1])
        self._lock = threading.Lock()

    def fetch(self, key: str, compute: Callable[[], T]) -> T:
        with self._lock:
            value, _ = self._entries.get(key, (_MISSING, 0))
        if value is _MISSING:
            value = compute()
            size = _bytes_held(value, set())
            if size <= self._entries.maxsize:
                with self._lock:
                    self._entries[key] = (value, size)
        return value


_active: ContextVar[Store | None] = ContextVar("store", default=None)


@contextmanager
def caching(store: Store | None) -> Iterator[None]:
    token = _active.set(store)
    try:
        yield
    finally:
        _active.reset(token)


def remembered(function: Callable[P, T]) -> Callable[P, T]:
    """Keep a pure function's results in the open store. Callers must not change what it returns."""

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        store = _active.get()
        if store is None:
            return function(*args, **kwargs)
        key = digest(function.__module__, function.__qualname__, args, kwargs)
        return store.fetch(key, lambda: function(*args, **kwargs))

    return wrapper
