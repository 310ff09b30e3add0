"""The parts of a saved file's description that the steps change."""

from collections.abc import Iterator
from typing import Any

Description = dict[str, Any]
Json = dict[str, Any]


def setting(*texts: str) -> Json:
    return {"value": list(texts), "set_for": None}


def tables(about: Description) -> Iterator[tuple[str, Json]]:
    """Each table's description, with the member of the archive that holds its cells."""
    for field in ("table", "own"):
        if about[field]:
            yield f"{field}.parquet", about[field]
    for field in ("new_cases", "results"):
        for choice, table in about[field].items():
            yield f"{field}/{choice}.parquet", table


def all_settings(about: Description) -> Iterator[tuple[str, Json]]:
    """Those of each page, and of each picture in a report, with their scope."""
    yield from about["settings"].items()
    for scope, report in about["reports"].items():
        for picture in report["pictures"]:
            yield scope, picture["settings"]
