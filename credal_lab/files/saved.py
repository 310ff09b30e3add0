"""Saved workspaces: a ZIP of JSON, Parquet and images, with no code in it. See docs/files.md."""

import io
import json
import warnings
import zipfile
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import asdict, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import evcore
from credal_lab.analysis.analysis import analyse
from credal_lab.analysis.decisions import DECIDE
from credal_lab.analysis.page_controls import unused_settings
from credal_lab.drafts import Added, Draft
from credal_lab.examples import EXAMPLES
from credal_lab.files import migrations
from credal_lab.files.reading import read_stored
from credal_lab.inputs.columns import GAP_CODES, KINDS
from credal_lab.inputs.setup import Setup
from credal_lab.inputs.source import Source, example, is_built_in
from credal_lab.limits import limit
from credal_lab.settings.context import Declared
from credal_lab.settings.review import at_their_defaults, spelt_out
from credal_lab.settings.values import Given, Texts, Value
from credal_lab.tasks import TASKS
from credal_lab.workspace import OWN, SUFFIX, File, Workspace
from evcore._utils.cache import remembering
from evcore._utils.limits import MEGABYTE
from evcore._utils.progress import report
from evcore.classify._covering import CoveringClassifier
from evcore.data.prepared import Prepared
from evcore.data.table import Declaration, Table
from evcore.errors import FitWarning, InputError, TooLargeError

FORMAT = "credal-lab-analysis"
VERSION = 8
_IMAGES = "images"
_WORDS = ("title", "author", "question", "conclusion", "concluded_on")
_DESCRIPTION = "analysis.json"
MAX_DESCRIPTION_BYTES = 50 * MEGABYTE


@dataclass(frozen=True)
class Saved:
    """task: the page that it was saved from. notes: on what could not be used as it was."""

    task: str
    workspace: Workspace
    notes: list[str]


@dataclass(frozen=True)
class Opened:
    model: Any
    data: Prepared


@remembering()
def open_analysis(source: str | PathLike[str] | bytes) -> Opened:
    """Open a file that the app saved, and fit its model again.

    A setting that is unknown or unusable gives a `FitWarning`, and its default stands in.

    Parameters
    ----------
    source : path or bytes
        A .credal file of any release, saved from Classify or Cluster.

    Returns
    -------
    Opened
        `model` is the fitted estimator, and `data` is as from `prepare`.

    Examples
    --------
    >>> import evcore
    >>> from credal_lab.files.saved import Workspace, save
    >>> content = save("cluster", Workspace("butterfly"))  # What Export gives on that page.
    >>> evcore.open_analysis(content).model.n_clusters
    2
    """
    saved = read_saved(source if isinstance(source, bytes) else Path(source).read_bytes())
    if saved.task == _IMAGES:
        raise InputError("This analysis is of images. Open it in the app, on the Images page.")
    task = TASKS[saved.task]
    result = analyse(task, task.set_up(saved.workspace.columns(saved.task)))
    for problem in (*saved.notes, *unused_settings(result)):
        warnings.warn(f"Part of the saved analysis was not used. {problem}", FitWarning, stacklevel=2)
    if (
        isinstance(result.model, CoveringClassifier)
        and result.model.coverage_
        and result[DECIDE] != "coverage"
    ):
        result = replace(result, model=copy(result.model))
        result.model.coverage_ = None  # Its `predict_set` must not cover what the saved rule did not.
    return Opened(result.model, result.data)


def _fitting_controls(workspace: Workspace) -> Iterator[tuple[str, Setup, list[Declared]]]:
    """For each task that can run, all that its numbers depend on."""
    for task in TASKS.values():
        with suppress(InputError):
            setup = task.set_up(workspace.columns(task.key))
            yield task.key, setup, [*setup.columns.data_controls, *task.method_controls(setup)]


def _with_defaults(workspace: Workspace) -> Workspace:
    """The file holds these too, so that it keeps its numbers if one of them changes."""
    for page, setup, controls in _fitting_controls(workspace):
        # These two are set for some columns, and guessed for the others.
        unset = [
            each for each in setup.in_force(controls) if each in (KINDS, GAP_CODES) or not setup.is_set(each)
        ]
        workspace = workspace.changed(page, **spelt_out(setup, unset))
    return workspace


def _without_defaults(workspace: Workspace, chosen: Container[tuple[str, str]]) -> Workspace:
    """A default that still holds is left to follow the other settings again, or to be tuned in each fit."""
    for page, setup, controls in _fitting_controls(workspace):
        scopes = workspace.scope(page), workspace.scope("columns")
        usual = at_their_defaults(setup, controls)
        unchosen = [key for key in usual if not any((scope, key) in chosen for scope in scopes)]
        workspace = workspace.without(page, *unchosen)
    return workspace


def save(task: str, workspace: Workspace, with_defaults: bool = True) -> bytes:
    """Defaults are learnt from the table, which takes seconds. A copy of the files alone needs none."""
    workspace = workspace.with_ids("", "")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def table(stem: str, source: Source) -> dict[str, Any]:
            report("Saving the tables", 0)
            member = f"{stem}.parquet"
            archive.writestr(member, source.table.frame.to_parquet(index=False))
            return {"member": member, **_described(source)}

        def tables(folder: str, by_choice: Mapping[str, tuple[Source, ...]]) -> dict[str, Any]:
            return {
                key: [table(f"{folder}/{key}/{number}", each) for number, each in enumerate(files, 1)]
                for key, files in by_choice.items()
            }

        def image(member: str, file: File) -> str:
            archive.writestr(member, file.content)
            return file.name

        own = workspace.own if workspace.choice != OWN else None
        description = {
            "format": FORMAT,
            "version": VERSION,
            "written_by": f"evcore {evcore.__version__}",
            "task": task,
            "choice": workspace.choice,
            **work_as_json(_with_defaults(workspace) if with_defaults else workspace, chosen=workspace),
            "table": table("table", workspace.source),
            "own": own and table("own", own),
            "new_cases": tables("new_cases", workspace.new_cases),
            "results": tables("results", workspace.results),
            "images": [image(f"images/{number}", file) for number, file in enumerate(workspace.images, 1)],
            "mask": workspace.mask and image("mask", workspace.mask),
            "images_in_use": workspace.images_in_use,
        }
        archive.writestr(_DESCRIPTION, json.dumps(description, indent=1, ensure_ascii=False))
    return buffer.getvalue()


def _as_json(given: Given) -> dict[str, Any]:
    return {key: {"value": value.texts, "set_for": value.owner} for key, value in given.items()}


def work_as_json(workspace: Workspace, chosen: Workspace) -> dict[str, Any]:
    """The settings and reports. chosen: the same workspace, less any defaults that were written in."""
    scopes = {scope: _as_json(given) for scope, given in workspace.settings.items()}
    for scope, settings in scopes.items():
        for key, setting in settings.items():
            setting["chosen"] = key in chosen.settings.get(scope, {})
    reports = {scope: _draft_as_json(draft) for scope, draft in workspace.drafts.items()}
    return {"settings": scopes, "reports": reports}


def work_from_json(about: dict[str, Any]) -> Workspace:
    return Workspace(
        settings={scope: _given(values) for scope, values in about["settings"].items()},
        drafts={scope: _draft(each) for scope, each in about["reports"].items()},
    )


def _draft_as_json(draft: Draft) -> dict[str, Any]:
    pictures = [{"settings": _as_json(each.given), "caption": each.caption} for each in draft.pictures]
    return {name: getattr(draft, name) for name in _WORDS} | {"omitted": draft.omitted, "pictures": pictures}


def _draft(about: dict[str, Any]) -> Draft:
    return Draft(
        **{name: str(about[name]) for name in _WORDS},
        omitted=_texts(about["omitted"]),
        pictures=tuple(Added(_given(each["settings"]), str(each["caption"])) for each in about["pictures"]),
    )


def _described(source: Source) -> dict[str, Any]:
    table = source.table
    return {
        "title": source.title,
        "example": source.key,
        "credit": source.credit,
        "fingerprint": source.fingerprint,
        "is_file": source.is_file,
        "is_matrix": table.is_matrix,
        "notes": table.notes,
        "options": dict(table.options),
        "reading": _as_json(source.reading),
        "unread": table.unread,
        "labels": dict(table.labels),
        "declared": {name: _declaration_as_json(each) for name, each in table.declared.items()},
    }


def _declaration_as_json(declared: Declaration) -> dict[str, Any]:
    """As pairs, since a key in JSON cannot be a number."""
    return asdict(declared) | {"value_labels": list(declared.value_labels.items())}


def _declaration(about: dict[str, Any]) -> Declaration:
    _require(
        about["level"] in (None, "nominal", "ordinal", "scale") and about["unit"] in ("", "hours", "seconds")
    )
    return Declaration(
        about["level"],
        _texts(about["categories"]),
        {code if isinstance(code, str) else float(code): str(label) for code, label in about["value_labels"]},
        tuple(map(float, about["gap_codes"])),
        about["unit"],
        bool(about["is_time_of_day"]),
    )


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
    _require(archive.getinfo(_DESCRIPTION).file_size <= MAX_DESCRIPTION_BYTES)
    about = json.loads(archive.read(_DESCRIPTION))
    _require(about["format"] == FORMAT and about["version"] >= 1)
    if about["version"] > VERSION:
        raise InputError(
            f"This analysis was saved by a newer Credal Lab (format {about['version']}). "
            "Update the app to open it."
        )
    _require(about["task"] in (*TASKS, _IMAGES))
    version = about["version"]
    about, notes = migrations.upgraded(about)
    table = _source(archive, about["table"])
    workspace = migrations.completed(_workspace(archive, about, table), version)
    scopes = about["settings"]
    chosen = {(scope, key) for scope in scopes for key, each in scopes[scope].items() if each["chosen"]}
    notes += [f"There is no page “{scope[:40]}” to take settings." for scope in workspace.unknown_scopes]
    if workspace.source.digest != table.digest:
        if workspace.own:
            notes.append(f"“{table.title}” has changed since this was saved, so its results may differ.")
        else:
            chosen = {(scope.replace(workspace.choice, OWN), key) for scope, key in chosen}
            workspace = _as_own_table(workspace, table)
    return Saved(about["task"], _without_defaults(workspace, chosen), notes)


def _workspace(archive: zipfile.ZipFile, about: dict[str, Any], table: Source) -> Workspace:
    _require(about["choice"] in (OWN, table.key) or is_built_in(about["choice"]))
    is_of_a_course = about["choice"] != OWN and not is_built_in(about["choice"])
    other_table = about["own"] and _source(archive, about["own"])
    return replace(
        work_from_json(about),
        choice=about["choice"],
        carried=table if is_of_a_course else None,
        own=table if about["choice"] == OWN else other_table,
        new_cases=_sources(archive, about["new_cases"]),
        results=_sources(archive, about["results"]),
        images=tuple(
            File(str(name), archive.read(f"images/{n}")) for n, name in enumerate(about["images"], 1)
        ),
        mask=File(str(about["mask"]), archive.read("mask")) if about["mask"] else None,
        images_in_use=bool(about["images_in_use"]),
    )


def _as_own_table(workspace: Workspace, table: Source) -> Workspace:
    """For saved rows that their example or generator no longer gives."""
    moved = replace(workspace.without_own_settings(), choice=OWN, own=table)
    for task in TASKS:
        moved = moved.with_given(task, workspace.given(task)).with_draft(task, workspace.draft(task))
    if results := workspace.results.get(workspace.choice):
        moved = replace(moved, results={**moved.results, OWN: results})
    cases = workspace.new_cases.get(workspace.choice)
    return replace(moved, new_cases={**moved.new_cases, OWN: cases}) if cases else moved


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("unexpected content")


def _texts(values: Any) -> Texts:
    _require(isinstance(values, list) and all(isinstance(text, str) for text in values))
    return tuple(values)


def _given(values: Mapping[str, Any]) -> Given:
    _require(all(each["value"] for each in values.values()))
    return {
        key: Value(_texts(each["value"]), None if each["set_for"] is None else _texts(each["set_for"]))
        for key, each in values.items()
    }


def _sources(archive: zipfile.ZipFile, about: dict[str, Any]) -> dict[str, tuple[Source, ...]]:
    return {key: tuple(_source(archive, each) for each in files) for key, files in about.items()}


def _source(archive: zipfile.ZipFile, about: dict[str, Any]) -> Source:
    is_matrix = bool(about["is_matrix"])
    frame = read_stored(archive.read(about["member"]), is_matrix)
    unread = {
        name: {int(row): str(text) for row, text in cells.items()} for name, cells in about["unread"].items()
    }
    _require(all(0 <= row < len(frame) for cells in unread.values() for row in cells))
    labels = {name: str(label) for name, label in about["labels"].items()}
    key = about["example"]
    _require(key is None or is_built_in(key) or (isinstance(key, str) and about["is_file"]))
    source = Source(
        title=str(about["title"]),
        table=Table(
            frame,
            _texts(about["notes"]),
            dict(about["options"]),
            is_matrix=is_matrix,
            unread=unread,
            labels=labels,
            declared={name: _declaration(each) for name, each in about["declared"].items()},
        ),
        key=key,
        credit=str(about["credit"]),
        fingerprint=str(about["fingerprint"]),
        is_file=bool(about["is_file"]),
        reading=_given(about["reading"]),
    )
    return example(key) if key in EXAMPLES and example(key).digest == source.digest else source
