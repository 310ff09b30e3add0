"""What surrounds every page: places for controls and messages, progress, and refusals."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import urlencode

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from credal_lab.sessions import render_queue
from credal_lab.sessions.browsers import SHARED, Note
from credal_lab.sessions.sessions import BROWSERS, WORKERS
from credal_lab.settings.context import AnyControl, Context, Declared
from credal_lab.settings.controls import Slider
from credal_lab.settings.findings import Defaulted
from credal_lab.settings.values import Given, encode
from credal_lab.ui import confirmation, qr_code, restoring, widgets
from credal_lab.ui.components import BACKUP_PATH, asset, component
from credal_lab.ui.links import EXACT, PRESENT
from credal_lab.ui.page_run import PageRun
from credal_lab.ui.text import literal
from evcore._utils.cache import cached_property, caching
from evcore._utils.parallel import running_with
from evcore._utils.progress import progress
from evcore.errors import InputError

_PROGRESS_DELAY = 0.4
_PROGRESS_INTERVAL = 0.15


Watcher = Callable[[str, float], Any]


def throttled(show: Watcher) -> Watcher:
    """Shows progress now and then. Each update also lets Streamlit end the run for a newer request."""
    due = time.monotonic() + _PROGRESS_DELAY

    def watch(step: str, share: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            show(step, share)
            due = time.monotonic() + _PROGRESS_INTERVAL

    return watch


@dataclass(frozen=True)
class Refused:
    """source: an uploader's label, or a control's key."""

    source: str
    reason: str

    def __str__(self) -> str:
        return f"{self.reason} Nothing was changed."


def _source_of(note: Note) -> str | None:
    if isinstance(note.finding, Refused):
        return note.finding.source
    return note.finding.cause.key if isinstance(note.finding, Defaulted) else None


def _note_open_folds() -> None:
    st.session_state["has_open_folds"] = True


class Page(PageRun):
    """Containers are made in a fixed order: a chart that changed its place would be drawn from scratch.

    signals: for tab.js. The page scrolls to its top when its "scene" changes.
    is_calm: “Presenting” is folded away until it is on.
    is_hurried: a main slider moved while other pages wait. What is folded away is then left out, and tab.js
        asks for it once it is wanted.
    """

    def __init__(self, name: str, controls: Sequence[Declared], is_calm: bool = False) -> None:
        super().__init__(name, controls)
        self._is_calm = is_calm
        self.is_hurried = False
        self.signals: dict[str, Any] = {"scene": name}
        self._shown: set[str] = set()
        self._placed: set[Note] = set()
        self._has_failed = False
        # The control that started this run, and the settings before it.
        self._last_move: tuple[AnyControl, Given] | None = st.session_state.pop("last_move", None)
        self.header = st.container()
        self.messages = st.container()
        self.body = st.container()
        self.below = st.container()
        self.corner = st.container(key="corner")
        self._script = self.corner.container()
        self._progress = self.corner.empty()
        self.returns = self.corner.container()

    @cached_property
    def _sidebar(self) -> list[DeltaGenerator]:
        code = st.sidebar.container()
        places = [st.sidebar.container() for _ in range(4)]
        if self.presenting or not self._is_calm:
            self.draw(self.display, PRESENT, places[-1], "display")
        return [*places, code]

    @property
    def top(self) -> DeltaGenerator:
        return self._sidebar[0]

    @property
    def side(self) -> DeltaGenerator:
        return self._sidebar[1]

    @cached_property
    def fold(self) -> DeltaGenerator:
        fold = self._sidebar[2].expander("More settings")
        if self.is_hurried:
            return fold
        settings = fold.container()
        self.draw(self.display, EXACT, fold, "display")
        if self._is_calm and not self.presenting:
            self.draw(self.display, PRESENT, fold, "display")
        return settings

    @property
    def presenting(self) -> bool:
        return self.display[PRESENT]

    @property
    def with_rows(self) -> bool:
        return self.workspace.reports_rows(self.name)

    def draw(self, settings: Context, control: AnyControl, place: DeltaGenerator, scope: str = "") -> None:
        """One widget, for a setting of this page or of another `scope`."""
        scope = scope or self.name

        def store(value: Any) -> None:
            if not self._has_failed:
                st.session_state["last_move"] = control, self.given
            self.change(self.workspace.changed(scope, **{control.key: value}))

        with place:
            widgets.draw(control, settings, scope, store, exact=self.display[EXACT])
            # Who arrives by a link is at the top, and may have the sidebar shut.
            is_in_sight = control.place == "below" and not self.tab.is_unchecked
            if is_in_sight or any(isinstance(note.finding, Refused) for note in self.tab.notes):
                self.show_notes_on(control.key)

    def show_notes_on(self, source: str) -> None:
        """Here, and not at the page's top. source: a control's key, or an uploader's label."""
        for note in dict.fromkeys(self.tab.notes):
            if _source_of(note) == source and note not in self._placed:
                self._placed.add(note)
                (st.error if note.is_refusal else st.info)(literal(str(note.finding)))

    def show(
        self, settings: Context, declared: Iterable[Declared], side: DeltaGenerator | None = None
    ) -> None:
        """The widgets of the controls in force, each in its place. `side` stands in for the sidebar."""
        places = {"side": side or self.side, "fold": self.fold, "below": self.below}
        for control in settings.in_force(declared):
            # One setting, such as the seed, may serve the method, the view and the test.
            if control.place in places and control.key not in self._shown:
                self._shown.add(control.key)
                if not (self.is_hurried and places[control.place] is self.fold):
                    self.draw(settings, control, places[control.place])

    def switch(
        self,
        key: str,
        label: str,
        options: Mapping[str, str],
        value: str,
        widget: Callable[..., Any] = st.segmented_control,
    ) -> None:
        """A row of buttons for one of the page's settings."""
        looks = {"required": True, "label_visibility": "collapsed", "wrap": True}
        widgets.choose(widget, label, self.name, options, value, partial(self._set_one, key), **looks)

    def menu(
        self,
        heading: str,
        key: str,
        options: Mapping[str, str],
        value: str,
        store: widgets.Store | None = None,
    ) -> None:
        labels = {option: literal(label) for option, label in options.items()}
        chosen = value if value in options else None
        self.signals["scene"] = value
        with self.top:
            widgets.choose(
                st.radio, f"**{heading}**", self.name, labels, chosen, store or partial(self._set_one, key)
            )

    def _set_one(self, key: str, value: str) -> None:
        self.set(**{key: value})

    def link_to(self, name: str, label: str, settings: Mapping[str, Any] | None = None) -> None:
        link = {key: encode(value) for key, value in (settings or {}).items()} | self.display_link
        st.page_link(f"pages/{name}.py", label=label, icon=":material/arrow_forward:", query_params=link)

    @contextmanager
    def refusals(self) -> Iterator[None]:
        """Show a refusal where it happens, and carry on with the rest of the page."""
        try:
            yield
        except InputError as error:
            st.warning(literal(str(error)), icon=":material/info:")

    @contextmanager
    def trying(self, controls: Sequence[Declared]) -> Iterator[None]:
        """If moving one of these has the work refused, it moves back and says why, and the picture stays."""
        try:
            yield
        except InputError as error:
            self._has_failed = True
            moved, before = self._last_move or (None, {})
            if not (moved and any(control.claims(moved.key) for control in controls)):
                raise
            self.amend(self.workspace.with_given(self.name, before))
            self.tell(Refused(moved.key, str(error)), is_refusal=True)
            st.rerun()

    def hurry_if_busy(self) -> None:
        """Unless its user keeps a fold open, which would blink at each move."""
        moved = self._last_move[0] if self._last_move else None
        is_a_main_slider = isinstance(moved, Slider) and moved.place == "side"
        self.is_hurried = (
            is_a_main_slider and render_queue.PAGES.is_crowded and "has_open_folds" not in st.session_state
        )

    def watcher(self) -> Watcher:
        return throttled(lambda step, share: self._progress.progress(share, f"{step}…"))

    @contextmanager
    def working(self, watcher: Watcher, is_asked_for: bool = True) -> Iterator[None]:
        """Work in this block reports to the watcher, is remembered, and goes to a worker if it is long."""
        # Results on the examples are shared by all. Those on a browser's own files go when the files go.
        user = self.tab.browser.key if self.workspace.uploads else SHARED

        def show_place(n_ahead: int) -> None:
            watcher(f"The server is busy, and you are number {n_ahead + 1} in the queue", 0.0)

        runner = WORKERS.runner(user, show_place, is_asked_for)
        with caching(BROWSERS.store, user), running_with(runner), progress(watcher):
            yield

    def do_pending_work(self) -> None:
        """Work that a newer request cuts short stays pending."""
        if work := self.tab.pending:
            try:
                work(self)
            except InputError as error:
                self.tell(f"{error} Nothing was changed.", is_refusal=True)
            except Exception:
                self.tab.pending = None
                raise
            self.tab.pending = None

    def go_to(self, name: str) -> None:
        self.tab.pending = None
        if name != self.name:
            st.switch_page(f"pages/{name}.py")

    def close(self) -> None:
        self._progress.empty()
        tab = self.tab
        notes = [note for note in dict.fromkeys(tab.notes) if note not in self._placed]
        for note in notes:
            if note.is_refusal:
                self.messages.error(literal(str(note.finding)))
        if remarks := [str(note.finding) for note in notes if not note.is_refusal]:
            self.messages.info(literal(" ".join(remarks)))
        if tab.confirmation:
            confirmation.ask(self, tab.confirmation)
        query = urlencode(self.end_step(), doseq=True)
        if self.presenting:
            with self._sidebar[-1]:
                qr_code.show_code(self.link_for_an_audience)
        self.signals |= {
            "query": query,
            "path": "" if self.name == "home" else self.name,
            "runs": tab.finished_runs,
            "hurried": self.is_hurried,
        }
        self.signals |= {"entering": tab.is_entering, "enteredAt": tab.entered_at}
        self.signals |= {"forgotten": tab.announces_forgetting, "backup": BACKUP_PATH, "secret": tab.secret}
        with self._script:
            component("tab")(
                key="tab.js",
                data=self.signals,
                on_refresh_change=lambda: None,
                on_unfolded_change=_note_open_folds,
            )
        tab.notes.clear()
        tab.announces_forgetting = False
        tab.is_unchecked = False
        tab.is_entering = False
        tab.finished_runs += 1


@contextmanager
def page(name: str, controls: Sequence[Declared] = (), is_calm: bool = False) -> Iterator[Page]:
    ui = Page(name, controls, is_calm)
    with progress(ui.watcher()), ui.returns:
        restoring.resume(ui)
    ui.enter()
    # Any look at the session's state lets Streamlit end the run for a newer request.
    with render_queue.PAGES.taking(lambda: "tab" in st.session_state), progress(ui.watcher()):
        ui.do_pending_work()
        ui.begin_step()
        ui.drop_unknown_settings()
        if ui.presenting:
            st.html(f"<style>{asset('presenting.css')}</style>")
        with ui.working(ui.watcher()), ui.body, ui.refusals():
            yield ui
    ui.close()
