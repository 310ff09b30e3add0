"""Saved analyses: a ZIP of JSON and Parquet, with no code in it. docs/files.md describes the format."""

import io
import json
import zipfile
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

import evcore
from evcore.analysis.analysis import Analysis, analyse, split_settings
from evcore.analysis.methods import METHODS
from evcore.analysis.settings import Form, Given
from evcore.analysis.source import NAMED_SOURCES, Source, example
from evcore.data.examples import EXAMPLES
from evcore.data.preparation import Prepared
from evcore.data.reading import Table
from evcore.errors import InputError, TooLargeError
from evcore.limits import MEGABYTE, limit, require_memory

FORMAT, VERSION, SUFFIX = "credal-lab-analysis", 1, ".credal"
_DESCRIPTION = "analysis.json"


@dataclass(frozen=True)
class Saved:
    task: str
    settings: Given
    source: Source
    new_cases: Source | None

    def run(self) -> Analysis:
        data_form, form = (Form(part) for part in split_settings(self.settings))
        return analyse(self.task, self.source, data_form, form, self.new_cases)


def save(analysis: Analysis) -> bytes:
    sources = {"table": analysis.source} | ({"new_cases": analysis.new_cases} if analysis.new_cases else {})
    description = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": f"evcore {evcore.__version__}",
        "task": analysis.task,
        "settings": analysis.settings(),
    } | {name: _describe(source) for name, source in sources.items()}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(_DESCRIPTION, json.dumps(description, indent=1, ensure_ascii=False))
        for name, source in sources.items():
            archive.writestr(f"{name}.parquet", source.table.frame.to_parquet(index=False))
    return buffer.getvalue()


def _describe(source: Source) -> dict[str, Any]:
    table = source.table
    return {
        "title": source.title,
        "example": source.key,
        "credit": source.credit,
        "fingerprint": source.fingerprint,
        "is_file": source.is_file,
        "is_matrix": table.is_matrix,
        "notes": list(table.notes),
        "options": dict(table.options),
    }


@dataclass(frozen=True)
class Opened:
    model: Any
    data: Prepared


def open_analysis(source: str | PathLike[str] | bytes) -> Opened:
    """Reopen a saved analysis and fit it again. The result has `.model`, and `.data` as from `prepare`."""
    analysis = read_saved(source if isinstance(source, bytes) else Path(source).read_bytes()).run()
    return Opened(analysis.model, analysis.data)


def read_saved(content: bytes) -> Saved:
    if len(content) > limit("MAX_FILE_MB") * MEGABYTE:
        raise TooLargeError(
            f"This file is larger than {limit('MAX_FILE_MB')} MB. Ask the host to raise the limit."
        )
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _read(archive)
    except InputError:
        raise
    except Exception as error:  # ZIP, JSON and Parquet each fail in many ways, and all mean the same here.
        raise InputError(
            f"This is not a saved analysis, or it is damaged. Open an intact {SUFFIX} file."
        ) from error


def _read(archive: zipfile.ZipFile) -> Saved:
    if sum(member.file_size for member in archive.infolist()) > limit("MAX_UNPACKED_MB") * MEGABYTE:
        raise TooLargeError(
            f"This file unpacks to more than {limit('MAX_UNPACKED_MB'):,} MB. "
            "Ask the host to raise the limit."
        )
    description = json.loads(archive.read(_DESCRIPTION))
    _require(description["format"] == FORMAT and description["version"] >= 1)
    if description["version"] > VERSION:
        raise InputError(
            f"This analysis was saved by a newer Credal Lab (format {description['version']}). "
            "Update the app to open it."
        )
    settings = description["settings"]
    _require(description["task"] in METHODS)
    _require(
        all(
            isinstance(texts, list) and all(isinstance(text, str) for text in texts)
            for texts in settings.values()
        )
    )
    extra = _source(archive, "new_cases", description["new_cases"]) if "new_cases" in description else None
    return Saved(description["task"], settings, _source(archive, "table", description["table"]), extra)


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("unexpected content")


def _source(archive: zipfile.ZipFile, name: str, about: dict[str, Any]) -> Source:
    import pyarrow.parquet as pq

    stored = pq.ParquetFile(io.BytesIO(archive.read(f"{name}.parquet")))
    size = stored.metadata
    require_memory(
        size.num_rows * size.num_columns, "Opening this analysis", "Ask the host to raise the budget."
    )
    frame: pd.DataFrame = stored.read().to_pandas(ignore_metadata=True)
    _require(frame.columns.is_unique and all(kind.kind in "iufM" or kind == "str" for kind in frame.dtypes))
    table = Table(
        frame, tuple(map(str, about["notes"])), dict(about["options"]), is_matrix=bool(about["is_matrix"])
    )
    key = about["example"]
    _require(key is None or key in NAMED_SOURCES)
    source = Source(
        str(about["title"]),
        table,
        key,
        str(about["credit"]),
        {},
        str(about["fingerprint"]),
        bool(about["is_file"]),
    )
    return example(key) if key in EXAMPLES and example(key).digest == source.digest else source
