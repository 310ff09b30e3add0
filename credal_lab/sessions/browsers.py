"""What the server remembers of each browser, in memory only, and when it lets go."""

import gc
import secrets
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from credal_lab.limits import limit
from credal_lab.sessions.memory import release_freed_memory
from credal_lab.sessions.merging import merged, seen_from
from credal_lab.settings.values import Texts
from credal_lab.workspace import File, Workspace
from evcore._utils.cache import Store, bytes_held
from evcore._utils.limits import MEGABYTE
from evcore.errors import TooLargeError

Address = dict[str, Texts]
# The user under whom results on the examples are cached.
SHARED = ""
RESULT_SECONDS = 4
TAB_SECONDS = 120
BROWSER_SECONDS = 3600
_MAX_STEPS = 200


class Note(NamedTuple):
    """finding: a sentence, or a typed value whose `str` is one."""

    finding: object
    is_refusal: bool = False


class Confirmation(NamedTuple):
    """A question to the user. `work` is done if they press `yes`."""

    question: str
    yes: str
    work: Callable[[Any], None]


@dataclass
class Step:
    """One entry of the browser's history. addresses: those that it has been shown under."""

    page: str
    workspace: Workspace
    addresses: list[Address]
    session: str


@dataclass(eq=False)
class Browser:
    """latest: the one workspace, with the changes of all its tabs. steps: by the token in their address.

    life: names this memory of the browser, and `revision` counts its changes; a tab's backup carries both.
    restored: by earlier life, the latest revision that a tab has given back, and the work in it.
    """

    key: str
    seen: float
    latest: Workspace = field(default_factory=Workspace)
    steps: dict[str, Step] = field(default_factory=dict)
    tabs: list["Tab"] = field(default_factory=list)
    life: str = field(default_factory=secrets.token_hex)
    revision: int = 0
    restored: dict[str, tuple[int, Workspace]] = field(default_factory=dict)
    has_forgotten: bool = False

    @property
    def workspaces(self) -> list[Workspace]:
        of_steps = [step.workspace for step in list(self.steps.values())]
        return [self.latest, *of_steps, *(each for tab in self.tabs for each in (tab.workspace, tab.base))]

    @property
    def holds_files(self) -> bool:
        return any(workspace.uploads for workspace in self.workspaces)


@dataclass(eq=False)
class Tab:
    """step: its token; blank once the user has done something, until that is recorded as a new step.

    base: the workspace as it last agreed with the browser's. session: Streamlit's.
    pending: slow work that a widget asked for. pending_link: a link to a file that is not here yet.
    is_unchecked: the settings come from a link or a file, and have not been checked yet.
    is_entering: no run has finished since the browser came to an address, whose token was `entered_at`.
    secret: lets its script fetch and return a backup. returned: its parts, while a run waits for them.
    """

    browser: Browser
    session: str
    seen: float
    workspace: Workspace
    base: Workspace
    page: str = ""
    step: str = ""
    pending: Callable[[Any], None] | None = None
    pending_link: Address | None = None
    confirmation: Confirmation | None = None
    is_unchecked: bool = False
    is_entering: bool = True
    entered_at: str | None = None
    notes: list[Note] = field(default_factory=list)
    finished_runs: int = 0
    announces_forgetting: bool = False
    secret: str = field(default_factory=secrets.token_urlsafe)
    returned: dict[str, bytes] | None = None


class Browsers:
    """`is_open` says whether a session is still connected, and `close` ends one."""

    def __init__(
        self,
        is_open: Callable[[str], bool],
        close: Callable[[str], None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.store = Store(limit("CACHE_MB") * MEGABYTE)
        self._is_open = is_open
        self._close = close
        self._clock = clock
        self._browsers: dict[str, Browser] = {}
        self._lock = threading.RLock()
        self._has_let_go = False

    def open_tab(self, key: str, session: str) -> Tab:
        with self._lock:
            browser = self._browsers.setdefault(key, Browser(key, self._clock()))
            browser.tabs.append(Tab(browser, session, self._clock(), browser.latest, browser.latest))
            return browser.tabs[-1]

    def step(self, key: str, token: str) -> tuple[Step, str]:
        """A browser's own step, and the user whose results are worked out for it. Or a KeyError."""
        step = self._browsers[key].steps[token]
        return step, key if step.workspace.uploads else SHARED

    def tab(self, secret: str) -> Tab | None:
        with self._lock:
            return next((tab for tab in self._tabs if tab.secret == secret), None)

    def restore(self, tab: Tab, backup: Workspace, life: str, revision: int) -> None:
        """Add a tab's backup to the workspace, unless a later one has come. The tab then shows it again."""
        browser = tab.browser
        with self._lock:
            self.admit(tab, backup)
            known_revision, known = browser.restored.get(life, (-1, Workspace()))
            if life != browser.life and revision > known_revision:
                browser.restored[life] = revision, backup.without_files()
                browser.latest = merged(known, browser.latest, backup)
            tab.base = backup

    def catch_up(self, tab: Tab) -> None:
        """Take in what other tabs have done. This tab's history does too, so that Back undoes none of it."""
        with self._lock:
            latest = tab.browser.latest
            if latest == tab.base:
                return
            for step in tab.browser.steps.values():
                if step.session == tab.session:
                    step.workspace = seen_from(
                        merged(tab.base, step.workspace, latest), step.workspace, step.page
                    )
            tab.workspace = seen_from(merged(tab.base, tab.workspace, latest), tab.workspace, tab.page)
            tab.base = latest

    def record(self, tab: Tab, address: Address) -> None:
        with self._lock:
            if tab not in tab.browser.tabs:  # Another tab has had everything forgotten meanwhile.
                return
            steps = tab.browser.steps
            earlier = steps.pop(tab.step, None)
            others = [each for each in earlier.addresses if each != address] if earlier else []
            steps[tab.step] = Step(tab.page, tab.workspace, [*others[-2:], address], tab.session)
            tab.browser.latest = merged(tab.base, tab.workspace, tab.browser.latest)
            tab.browser.revision += 1
            tab.base = tab.workspace
            if len(steps) > _MAX_STEPS:
                del steps[next(iter(steps))]

    def forget(self, tab: Tab) -> None:
        """Drop all that this browser has sent or set, and end its other tabs."""
        with self._lock:
            self._empty(tab.browser, keep=tab)

    def _empty(self, browser: Browser, keep: Tab | None = None) -> None:
        for tab in list(browser.tabs):
            if tab is not keep:
                self._end(tab)
        if keep:
            keep.workspace = keep.base = Workspace()
            keep.announces_forgetting = browser.has_forgotten = True
            browser.life = secrets.token_hex()
        else:
            del self._browsers[browser.key]
        browser.latest = Workspace()
        browser.steps.clear()
        browser.restored.clear()
        self._has_let_go = True
        self._drop_orphaned_results()

    def _drop_orphaned_results(self) -> None:
        """Results can be worked out again, so they wait only for a reload, and not for a later return."""
        since = self._clock() - RESULT_SECONDS
        present = [each for each in self._browsers.values() if each.seen >= since or self._has_open_tab(each)]
        self.store.keep_only({SHARED, *(each.key for each in present if each.holds_files)})

    def _has_open_tab(self, browser: Browser) -> bool:
        return any(self._is_open(tab.session) for tab in browser.tabs)

    def _end(self, tab: Tab) -> None:
        tab.browser.tabs.remove(tab)
        tab.workspace = tab.base = Workspace()
        tab.pending = tab.confirmation = tab.returned = None
        self._close(tab.session)
        self._has_let_go = True

    def sweep(self) -> None:
        """Let go of the tabs and browsers that left long enough ago."""
        now = self._clock()
        with self._lock:
            # What was let go before this sweep has by now been closed on Streamlit's own thread.
            has_garbage = self._has_let_go
            self._has_let_go = False
            for tab in self._tabs:
                if self._is_open(tab.session):
                    tab.seen = tab.browser.seen = now
                elif now - tab.seen >= TAB_SECONDS:
                    self._end(tab)
            for browser in list(self._browsers.values()):
                if now - browser.seen >= BROWSER_SECONDS:
                    self._empty(browser)
            self._drop_orphaned_results()
        if has_garbage:
            gc.collect()  # A session is full of cycles, and nothing else may trigger a collection for hours.
        release_freed_memory()

    @property
    def _tabs(self) -> list[Tab]:
        return [tab for browser in self._browsers.values() for tab in browser.tabs]

    def require_room(self, tab: Tab, workspace: Workspace) -> None:
        """Refuse a workspace that does not fit beside those of the other open tabs."""
        budget = limit("SESSIONS_MB") * MEGABYTE
        with self._lock:
            if _size([workspace, *(each.workspace for each in self._open_beside(tab))]) > budget:
                raise _no_room(_size([workspace]), budget)

    def _open_beside(self, tab: Tab) -> list[Tab]:
        return [each for each in self._tabs if each is not tab and self._is_open(each.session)]

    def admit(self, tab: Tab, workspace: Workspace) -> None:
        """Give a tab a new workspace, at the cost of those who have left, and then of Back."""
        budget = limit("SESSIONS_MB") * MEGABYTE
        with self._lock:
            self.require_room(tab, workspace)
            if tab not in tab.browser.tabs:
                return
            tab.workspace = workspace
            open_tabs = [tab, *self._open_beside(tab)]
            present = {each.browser for each in open_tabs}
            left = [each for each in self._browsers.values() if each not in present and each.holds_files]
            for browser in sorted(left, key=lambda browser: browser.seen):
                if self._held > budget:
                    self._empty(browser)
            if self._held > budget:
                self._keep_only(open_tabs)
        release_freed_memory()

    @property
    def _held(self) -> int:
        return _size(each for browser in self._browsers.values() for each in browser.workspaces)

    def _keep_only(self, open_tabs: list[Tab]) -> None:
        wanted = {upload for tab in open_tabs for upload in tab.workspace.uploads}
        for tab in self._tabs:
            if tab not in open_tabs:
                self._end(tab)
        for browser in self._browsers.values():
            steps = browser.steps.items()
            browser.steps = {
                token: step for token, step in steps if wanted.issuperset(step.workspace.uploads)
            }
            if not wanted.issuperset(browser.latest.uploads):
                # Each tab then brings its own files to the workspace again.
                browser.latest = browser.latest.without_files()
                for tab in browser.tabs:
                    tab.base = tab.base.without_files()


def _size(workspaces: Iterable[Workspace]) -> int:
    uploads = {upload for workspace in workspaces for upload in workspace.uploads}
    return bytes_held([each.content if isinstance(each, File) else each.table for each in uploads])


def _no_room(needed: int, budget: int) -> TooLargeError:
    if needed > budget:
        remedy = "Use a smaller file, or ask the host to raise the limit."
    else:
        remedy = "Others are using the rest: try again when they have left, or use a smaller file."
    return TooLargeError(
        f"Your files would take {needed / MEGABYTE:,.1f} MB of the server's memory, "
        f"which keeps {budget // MEGABYTE:,} MB for all users together. {remedy}"
    )
