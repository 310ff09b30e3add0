"""Tell a library's complaint about a file from a mistake in the code that calls it."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from evcore.errors import InputError


@contextmanager
def refusing_errors_of(library: str, message: Callable[[], str]) -> Iterator[None]:
    """For a parser in Python, which may stumble on a damaged file with any class of error.

    An error that arose outside the library, as that of a wrong call does, says nothing about the file.
    """
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
        if not any(module.partition(".")[0] == library for module in modules):
            raise
        raise InputError(message()) from error
