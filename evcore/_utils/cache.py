"""A bounded store of results, keyed on a full digest of their inputs, so never stale.

Nothing is remembered unless a caller opens `caching(store)`: the app does, the estimators do not.
"""

import functools
import hashlib
import threading
from collections.abc import Callable, Collection, Container, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from types import FunctionType, ModuleType, NoneType
from typing import Any, ParamSpec, TypeVar

import numpy as np
from cachetools import LRUCache

P = ParamSpec("P")
T = TypeVar("T")
_OBJECT_BYTES = 200
_REFERENCE_BYTES = 32
_NODE_BYTES = 64
_OWN_STORE_BYTES = 200_000_000
_PLAIN = (str, int, float, NoneType, np.generic, np.ufunc, type)
_SEQUENCES = (list, tuple, np.ndarray)
# Code is shared by everyone, and leads on to every library.
_WEIGHTLESS = (int, float, NoneType, ModuleType, FunctionType, type)
_dtype_name = functools.cache(str)


class _NoDigestError(TypeError):
    pass


def digest(*parts: Any) -> str:
    """A hash of all of plain values, arrays, masses, estimators' settings and objects with a `digest`."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, _PLAIN):
            hasher.update(repr(part).encode())
        elif isinstance(part, np.ndarray) and part.dtype != object:
            hasher.update(f"{_dtype_name(part.dtype)}{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        elif isinstance(part, bytes):
            hasher.update(hashlib.sha256(part).digest())
        elif isinstance(part, _SEQUENCES):
            hasher.update(digest(*part).encode())
        elif isinstance(part, Mapping):
            hasher.update(digest(*part.items()).encode())
        elif hasattr(part, "contour"):
            hasher.update(digest(part.values, part.focal, part.classes).encode())
        elif hasattr(part, "get_params"):
            hasher.update(digest(type(part), part.get_params(deep=False)).encode())
        elif hasattr(part, "digest"):
            hasher.update(part.digest.encode())
        else:
            raise _NoDigestError(type(part).__name__)
        hasher.update(b"|")
    return hasher.hexdigest()


def bytes_held(value: Any) -> int:
    """An estimate of the memory behind a value, counting each object once."""
    seen: set[int] = set()
    waiting = [value]
    total = 0
    while waiting:
        item = waiting.pop()
        if id(item) in seen or isinstance(item, _WEIGHTLESS):
            continue
        seen.add(id(item))
        if isinstance(item, np.ndarray):
            total += item.nbytes
        elif isinstance(item, str | bytes):
            total += len(item)
        elif hasattr(item, "memory_usage"):
            total += int(np.sum(item.memory_usage(deep=True)))
        elif hasattr(item, "node_count"):  # A decision tree, whose arrays are hidden.
            total += item.node_count * _NODE_BYTES + item.value.nbytes
        elif hasattr(item, "nbytes"):
            total += int(item.nbytes)
        else:
            parts = _parts(item)
            total += _OBJECT_BYTES + _REFERENCE_BYTES * len(parts)
            waiting += parts
    return total


def _parts(item: Any) -> Collection[Any]:
    if isinstance(item, Mapping):
        return item.values()
    return item if isinstance(item, list | tuple) else getattr(item, "__dict__", {}).values()


class Store:
    """Keeps the most recently used results, up to `max_bytes`. Safe to share between threads."""

    def __init__(self, max_bytes: int) -> None:
        self._entries: LRUCache[tuple[str, str], Any] = LRUCache(max_bytes, getsizeof=lambda entry: entry[1])
        self._lock = threading.Lock()

    def get(self, user: str, key: str) -> Any:
        """Raises KeyError if it is not kept."""
        with self._lock:
            return self._entries[user, key][0]

    def put(self, user: str, key: str, value: Any) -> None:
        size = bytes_held(value)
        if size <= self._entries.maxsize:
            with self._lock:
                self._entries[user, key] = (value, size)

    def keep_only(self, users: Container[str]) -> None:
        with self._lock:
            for key in [key for key in self._entries if key[0] not in users]:
                del self._entries[key]


_active: ContextVar[tuple[Store, str] | None] = ContextVar("store", default=None)


@contextmanager
def caching(store: Store, user: str = "") -> Iterator[None]:
    """Results are found again only under the same `user`."""
    token = _active.set((store, user))
    try:
        yield
    finally:
        _active.reset(token)


@contextmanager
def remembering() -> Iterator[None]:
    """Keep results until this block ends, unless a store is open already."""
    with nullcontext() if _active.get() else caching(Store(_OWN_STORE_BYTES)):
        yield


class cached_property(functools.cached_property[T]):  # noqa: TID251
    """Python 3.11's own has one lock for all instances, so one user's slow value would hold up everyone's."""

    def __init__(self, function: Callable[[Any], T]) -> None:
        super().__init__(function)
        self.lock = nullcontext()


def remembered(function: Callable[P, T]) -> Callable[P, T]:
    """Keep a pure function's results in the open store. Callers must not change what it returns."""

    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        active = _active.get()
        if active is None:
            return function(*args, **kwargs)
        store, user = active
        try:
            key = digest(function.__module__, function.__qualname__, args, kwargs)
        except _NoDigestError:  # A user's estimator may hold anything, such as a function.
            return function(*args, **kwargs)
        with suppress(KeyError):
            return store.get(user, key)
        value = function(*args, **kwargs)
        store.put(user, key, value)
        return value

    return wrapper
