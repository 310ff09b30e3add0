"""The copy of a workspace that a tab holds, in two parts made of a saved analysis.

The work is its settings and reports, and changes with each run. The files are the rest, and seldom change.
Both come back as any upload does: nothing in them is trusted.
"""

import io
import json
import zipfile
from dataclasses import replace
from typing import NamedTuple

from credal_lab.files import saved
from credal_lab.files.options import fingerprint
from credal_lab.limits import limit
from credal_lab.sessions import typed_work
from credal_lab.sessions.browsers import Tab
from credal_lab.sessions.merging import seen_from
from credal_lab.workspace import OWN, File, Workspace, images_id, table_id
from evcore._utils.cache import bytes_held, digest
from evcore._utils.limits import MEGABYTE
from evcore.errors import InputError

# The user's table as they sent it, which a saved analysis lacks. Another sheet is read from it.
_UPLOAD = "upload"


class Work(NamedTuple):
    """workspace: without files. choice, images_id: as they were with them. file_names: of those.

    page: the one on screen; blank if that is still asking for a file.
    """

    workspace: Workspace
    choice: str
    images_id: str
    file_names: list[str]
    page: str
    step: str
    life: str
    revision: int


def max_bytes(part: str) -> int:
    return saved.MAX_DESCRIPTION_BYTES if part == "work" else limit("MAX_FILE_MB") * MEGABYTE


def _workspace_of(tab: Tab) -> Workspace:
    """With what other tabs have done since its last run."""
    return replace(seen_from(tab.browser.latest, tab.base, tab.page), refusal=None)


def _files_id(workspace: Workspace) -> str:
    """Blank if there are none, or if a tab would have to hold too much."""
    sent = [each for each in workspace.uploads if each is not workspace.own or not workspace.upload]
    size = bytes_held([each.content if isinstance(each, File) else each.table.frame for each in sent])
    if not sent or size > limit("BACKUP_MB") * MEGABYTE:
        return ""
    return digest(workspace.uploads, _names(workspace), repr(workspace.own and workspace.own.reading))


def _names(workspace: Workspace) -> list[str]:
    return list(
        dict.fromkeys(each.name if isinstance(each, File) else each.title for each in workspace.uploads)
    )


def write_work(tab: Tab) -> bytes:
    workspace = _workspace_of(tab)
    about = {
        **saved.work_as_json(workspace, chosen=workspace),
        **{name: getattr(workspace, name) for name in ("choice", "open_draft", "images_in_use", "images_id")},
        "with_rows": dict(workspace.with_rows),
        "saved": list(workspace.saved),
        "is_unsaved": bool(typed_work.unsaved(workspace, typed_work.items(workspace))),
        "files": _files_id(workspace),
        "file_names": _names(workspace),
        "page": "" if tab.pending_link else tab.page,
        "step": tab.step,
        "life": tab.browser.life,
        "revision": tab.browser.revision,
    }
    return json.dumps(about, separators=(",", ":")).encode()


def read_work(content: bytes) -> Work:
    try:
        about = json.loads(content)
        workspace = replace(
            saved.work_from_json(about),
            choice=str(about["choice"]),
            open_draft=str(about["open_draft"]),
            images_in_use=bool(about["images_in_use"]),
            with_rows={scope: is_on is True for scope, is_on in about["with_rows"].items()},
            saved=frozenset(map(str, about["saved"])),
        )
        names = [str(name) for name in about["file_names"]]
        page, step, life = (str(about[key]) for key in ("page", "step", "life"))
        last = workspace.choice, str(about["images_id"])
        return Work(workspace.without_files(), *last, names, page, step, life, int(about["revision"]))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError("This tab's copy of your work is damaged. Open your saved analysis.") from error


def write_files(tab: Tab) -> bytes:
    workspace = _workspace_of(tab)
    if not _files_id(workspace):
        return b""
    choice = workspace.carried.key if workspace.carried else None
    files = replace(workspace, choice=choice or Workspace.choice, settings={}, drafts={})
    buffer = io.BytesIO(saved.save("cluster", files, with_defaults=False))
    if workspace.upload:
        with zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(_UPLOAD, workspace.upload.content)
    return buffer.getvalue()


def with_files(work: Work, content: bytes) -> Workspace:
    files = saved.read_saved(content).workspace
    is_on_offer = bool(files.own) if work.choice == OWN else work.choice in files.named_sources
    return replace(
        files.with_reports_of(work.workspace),
        choice=work.choice if is_on_offer else Workspace.choice,
        upload=_upload(content, files),
        own_id=table_id(files.own),
        images_id=(files.images and work.images_id) or images_id(files.images),
        settings=work.workspace.settings,
        open_draft=work.workspace.open_draft,
        images_in_use=work.workspace.images_in_use,
    )


def _upload(content: bytes, files: Workspace) -> File | None:
    """`read_saved` has checked the archive's size. Without this member, the table is still whole."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if not files.own or _UPLOAD not in archive.namelist():
            return None
        try:
            upload = File(files.own.title, archive.read(_UPLOAD), files.own.is_file)
        except Exception:  # A damaged ZIP fails in many ways.
            return None
    is_its_file = len(upload.content) <= max_bytes("files") and fingerprint(upload) == files.own.fingerprint
    return upload if is_its_file else None
