"""A tab that was open before its session gives the server back what that has forgotten."""

import secrets
import time

from credal_lab.phrases import joined
from credal_lab.sessions import backup, runtime, typed_work
from credal_lab.sessions.browsers import Tab
from credal_lab.sessions.sessions import BROWSERS
from credal_lab.ui.components import BACKUP_PATH, component
from credal_lab.ui.page_run import PageRun
from evcore._utils.cache import caching
from evcore._utils.progress import report
from evcore.errors import InputError

_SECONDS = {"work": 30, "files": 600}
_POLL_SECONDS = 0.03


def resume(ui: PageRun) -> None:
    """Before anything is drawn, so that the page never shows an example in place of the user's work."""
    tab = ui.tab
    if tab.page or not runtime.is_reconnection():
        return
    try:
        if content := _given_back(tab, "work"):
            _resume(ui, backup.read_work(content))
    except InputError as error:
        ui.tell(error, is_refusal=True)
    tab.returned = None


def _resume(ui: PageRun, work: backup.Work) -> None:
    tab = ui.tab
    if tab.browser.has_forgotten and work.life != tab.browser.life:
        return
    if step := tab.browser.steps.get(work.step):
        tab.workspace = tab.base = step.workspace
    elif not _restore(ui, work):
        return  # The address is then followed as a link is, and asks for its file.
    if work.page == ui.name:
        tab.page = ui.name
        tab.is_entering = False
        tab.step = work.step if step else ""


def _restore(ui: PageRun, work: backup.Work) -> bool:
    """Whether the files came back too."""
    workspace = work.workspace
    try:
        if work.file_names and (content := _given_back(ui.tab, "files")):
            with caching(BROWSERS.store, ui.tab.browser.key):
                whole = backup.with_files(work, content)
            BROWSERS.require_room(ui.tab, whole)
            workspace = whole
    except InputError as error:
        ui.tell(error, is_refusal=True)
    BROWSERS.restore(ui.tab, workspace, work.life, work.revision)
    if work.file_names and not workspace.uploads:
        ui.tell(
            "The server had forgotten your work. This tab gave back your settings, answers and reports, "
            f"but not the files. Upload {joined(work.file_names)} again, and the rest follows."
        )
        return False
    if workspace.uploads or typed_work.items(workspace):
        ui.tell("The server had forgotten your work, and this tab has given it back.")
    return True


def _given_back(tab: Tab, part: str) -> bytes:
    """Empty if the tab has none. A run that is cut short leaves what has come to the next."""
    returned = tab.returned = tab.returned or {}
    if part not in returned:
        request = {"path": BACKUP_PATH, "part": part, "secret": tab.secret, "attempt": secrets.token_hex(4)}
        component("restore")(key=part, data=request)
    deadline = time.monotonic() + _SECONDS[part]
    while part not in returned and time.monotonic() < deadline:
        report("Getting your work back from this tab", 0)
        time.sleep(_POLL_SECONDS)
    return returned.get(part, b"")
