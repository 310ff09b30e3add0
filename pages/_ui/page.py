"""What happens around every page: its link, its forms, progress, and messages in place of errors."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.scriptrunner import get_script_run_ctx

from evcore._cache import caching
from evcore._progress import progress
from evcore.analysis.analysis import split_settings
from evcore.analysis.settings import Control, Flag, Form, Given, encode
from evcore.analysis.source import NAMED_SOURCES
from evcore.errors import InputError
from pages._ui.controls import LiveForm, synced
from pages._ui.server import asset
from pages._ui.state import DATA_PAGES, STORE, workspace
from pages._ui.text import literal

_PRESENT = Flag("present", "Presenting", "A larger picture and type, with only the main controls.", False)
_EXACT = Flag(
    "exact",
    "Type exact values",
    "Turns the sliders into boxes, which also take values beyond a slider's ends.",
    False,
)
_PROGRESS_DELAY, _PROGRESS_INTERVAL = 0.4, 0.15


class Page:
    """Containers are made in a fixed order: a chart that changed its place would be drawn from scratch."""

    def __init__(self, name: str) -> None:
        self.name, self.workspace = name, workspace()
        self.link: Given = {}
        self.keeps_private = False  # The data is the user's own, so settings made of it stay out of the link.
        self._forms: list[Form] = []
        self._link_notes: list[str] = []
        # Within a page the address can lag behind the sliders, so only Back and Forward are followed.
        went_back = getattr(get_script_run_ctx(), "is_history_navigation", False)
        self._arrived = (self.workspace.page != name or went_back) and bool(st.query_params)
        self.entered_by_menu = self.workspace.page != name and not st.query_params
        if self._arrived:
            self.follow(_address())
        self.workspace.page = name

        self.top, self.main, lower, switches = (st.sidebar.container() for _ in range(4))
        display = LiveForm(self.workspace.settings("display"), "display", switches)
        self.presenting = display.ask(_PRESENT)
        self._lower, self._display = lower, display
        self.header, self.messages, self.body = st.container(), st.container(), st.container()
        self._progress = st.container(key="progress").empty()
        if self.presenting:
            st.html(f"<style>{asset('presenting.css')}</style>")
            self.link["present"] = ["1"]

    def follow(self, link: Given) -> None:
        """Take on a link's settings."""
        if "present" in link:
            self.workspace.settings("display")["present"] = link.pop("present")
        if self.name not in DATA_PAGES:
            self.workspace.replace(self.name, link)
            return
        self.workspace.awaited = (self.name, link) if "file" in link else None
        if "file" in link:
            return
        if key := link.get("data", [""])[-1]:
            if key in NAMED_SOURCES:
                self.workspace.choice = key
            else:
                self._link_notes.append(f"There is no example called “{key[:40]}”.")
        self.apply(self.name, link)

    def apply(self, page: str, link: Given) -> None:
        if link.pop("withheld", None):
            self._link_notes.append(
                "The sender's own names or typed values stay out of links: ask for the saved analysis."
            )
        columns, rest = split_settings(link)
        if columns or "data" in link or "file" in link:
            if self.workspace.settings("columns") != columns:
                self.workspace.forget_scale()
            self.workspace.replace("columns", columns)
        self.workspace.replace(
            page, {key: texts for key, texts in rest.items() if key not in ("data", "file", "digest")}
        )
        self._arrived = True

    @cached_property
    def fold(self) -> DeltaGenerator | None:
        if self.presenting:
            return None
        self._display.main = fold = self._lower.expander("More settings")
        self._display.ask(_EXACT)
        return fold

    def form(
        self,
        scope: str = "",
        place: DeltaGenerator | None = None,
        hidden: bool = False,
        on_change: Callable[[Control], None] = lambda control: None,
    ) -> LiveForm:
        """A form on the page's settings, or those of `scope`. Controls go to the sidebar or to `place`."""
        scope = scope or self.name
        main, fold = (None, None) if hidden else (place, place) if place else (self.main, self.fold)
        exact = Form(self._display.given).ask(_EXACT) and not self.presenting
        self._forms.append(
            form := LiveForm(self.workspace.settings(scope), scope, main, fold, exact, on_change)
        )
        return form

    def set(self, **settings: Any) -> None:
        self.workspace.settings(self.name).update({key: encode(value) for key, value in settings.items()})

    def unset(self, key: str) -> None:
        self.workspace.settings(self.name).pop(key, None)

    def switch(
        self, key: str, label: str, options: Mapping[str, str], value: str, widget: Any = st.segmented_control
    ) -> None:
        """A row of buttons for one of the page's settings."""
        shown = {"format_func": options.get, "required": True, "label_visibility": "collapsed"}
        synced(
            widget,
            label,
            f"{self.name}/{label}",
            value,
            lambda chosen: self.set(**{key: chosen}),
            options=list(options),
            **shown,
        )

    def open(self, key: str, value: str) -> None:
        """Go to another lesson or figure, with its own settings at their defaults."""
        self.workspace.replace(self.name, {key: [value]})

    def menu(self, heading: str, key: str, options: Mapping[str, str], value: str) -> None:
        with self.top:
            labels = {"format_func": lambda option: literal(options[option])}
            chosen = value if value in options else None
            synced(
                st.radio,
                f"**{heading}**",
                f"{self.name}/{heading}",
                chosen,
                lambda new: self.open(key, new),
                options=list(options),
                **labels,
            )

    @contextmanager
    def refusals(self) -> Iterator[None]:
        """Show a refusal where it happens, and carry on with the rest of the page."""
        try:
            yield
        except InputError as error:
            st.warning(literal(str(error)), icon=":material/info:")

    def watcher(self) -> Callable[[str, float], None]:
        """Shows progress. Each update also lets Streamlit end this run when a newer setting has arrived."""
        due = time.monotonic() + _PROGRESS_DELAY

        def show(step: str, share: float) -> None:
            nonlocal due
            if time.monotonic() >= due:
                self._progress.progress(share, f"{step}…")
                due = time.monotonic() + _PROGRESS_INTERVAL

        return show

    def close(self) -> None:
        self._progress.empty()
        for form in self._forms:
            self.link |= form.values(with_private=not self.keeps_private)
            self.workspace.follow_data |= {
                key for key, (control, _) in form.asked.items() if control.follows_data
            }
            changed = form.changed()
            if self.keeps_private and (withheld := [key for key in changed if changed[key].private]):
                self.link["withheld"] = [*self.link.get("withheld", []), *withheld]
            if self._arrived:
                self._link_notes += form.rejected.values()
                # A link spells out defaults too. Forgetting those lets them follow c again, as they did for
                # the sender. A chosen row stays: without it, no case is selected.
                for key in form.asked.keys() - changed.keys() - ({"row"} - form.rejected.keys()):
                    form.given.pop(key, None)
        if self._link_notes:
            self.messages.info(
                literal(
                    "Part of this link could not be used, so defaults stand in. "
                    f"{' '.join(dict.fromkeys(self._link_notes))}"
                )
            )
        waiting = self.workspace.awaited is not None and self.name in DATA_PAGES
        if not waiting and self.link != _address():
            st.query_params.from_dict(self.link)


def _address() -> Given:
    return {key: st.query_params.get_all(key) for key in st.query_params}


@contextmanager
def page(name: str) -> Iterator[Page]:
    if task := st.session_state.pop("opened", None):  # A saved analysis has just been read.
        st.switch_page(f"pages/{task}.py")
    current = Page(name)
    with caching(STORE), progress(current.watcher()), current.body, current.refusals():
        yield current
    current.close()


def link_to(name: str, label: str, settings: Mapping[str, Any] | None = None) -> None:
    st.page_link(
        f"pages/{name}.py",
        label=label,
        icon=":material/arrow_forward:",
        query_params=Form.of(settings or {}).given,
    )
