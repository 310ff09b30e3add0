"""One run of one page: how the user arrived, their checked settings, and the step that it leaves."""

import re
import secrets
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import streamlit as st

from credal_lab.analysis.selection import SELECTED
from credal_lab.inputs.columns import CUTS
from credal_lab.sessions import runtime, typed_work
from credal_lab.sessions.browsers import Address, Confirmation, Note, Step
from credal_lab.sessions.merging import seen_from
from credal_lab.sessions.sessions import BROWSERS, current_tab
from credal_lab.settings.context import Context, Declared, unknown_keys
from credal_lab.settings.findings import Defaulted, UnknownKey
from credal_lab.settings.review import Review, at_their_defaults, linked, review
from credal_lab.settings.values import Given, encode
from credal_lab.ui import links
from credal_lab.workspace import Workspace

S = TypeVar("S", bound=Context)
_MAX_SPELT_OUT = 150
_LONGEST_DEFAULT = 2000
_TOKEN = re.compile(r"[0-9a-f]{8}")


class PageRun:
    """controls: all whose keys a link to the page may hold. link: the address so far.

    keeps_private: the data is the user's, so nothing made of it goes in.
    """

    def __init__(self, name: str, controls: Sequence[Declared]) -> None:
        self.controls = controls
        self.name = name
        self.tab = current_tab()
        self.link: Address = {}
        self.keeps_private = False
        self.came_by_menu = False
        self._address = {key: tuple(st.query_params.get_all(key)) for key in st.query_params}

    def enter(self) -> None:
        BROWSERS.catch_up(self.tab)
        self.came_by_menu = self.tab.page != self.name and not self._address
        # Within a page the address can lag behind the sliders, so only Back and Forward are followed.
        if self.tab.page != self.name or runtime.is_history_navigation():
            self._arrive()

    def _arrive(self) -> None:
        tab = self.tab
        link = dict(self._address)
        token = link.pop("step", ("",))[-1]
        step = tab.browser.steps.get(token)
        if link.pop("forgotten", None):
            self.tell("Your files were forgotten from another tab, so this page shows an example.")
        is_new_tab = not tab.page
        tab.page = self.name
        tab.is_entering = True
        tab.entered_at = token or None
        tab.pending_link = None
        tab.step = token if _TOKEN.fullmatch(token) else ""
        if step and is_new_tab:
            tab.workspace = seen_from(tab.workspace, step.workspace, step.page)
        elif step:
            self._return_to(step)
        if not (step and step.page == self.name and self._address in step.addresses):
            tab.step = "" if step else tab.step
            self._follow(links.in_a_new_tab(self.name, link) if is_new_tab else link)

    def _return_to(self, step: Step) -> None:
        left = self.workspace
        self.tab.confirmation = None
        self.amend(step.workspace.with_reports_of(left))
        if changed := typed_work.in_words(typed_work.replaced(left, self.workspace)):
            self.tell(f"That step of the history changed {changed}. A step the other way undoes it.")

    def _follow(self, link: Address) -> None:
        before = self.workspace
        links.follow(self.tab, self.name, self.controls, link)
        as_sent = typed_work.as_saved(self.workspace, typed_work.replaced(self.workspace, before))
        at_stake = typed_work.unsaved(before, typed_work.replaced(before, as_sent))
        self.amend(typed_work.put_back(as_sent, before, at_stake))
        if at_stake:
            self.confirm(at_stake, "This link replaces", "Follow the link", lambda ui: ui.change(as_sent))

    def confirm(self, at_stake: typed_work.Items, doing: str, yes: str, work: Callable[[Any], None]) -> None:
        """Do the work, but ask first if it would cost typed work that is not saved."""
        if words := typed_work.in_words(typed_work.unsaved(self.workspace, at_stake)):
            self.tab.confirmation = Confirmation(f"{doing} {words}, which you have not saved.", yes, work)
        else:
            work(self)

    @property
    def workspace(self) -> Workspace:
        return self.tab.workspace

    @property
    def given(self) -> Given:
        return self.workspace.given(self.name)

    @property
    def display(self) -> Context:
        return Context.of(given=self.workspace.given("display"))

    def change(self, workspace: Workspace) -> None:
        """Something that the user did, and that Back undoes."""
        self.tab.workspace = workspace
        self.tab.step = ""

    def amend(self, workspace: Workspace) -> None:
        """A consequence of what the user did, and part of the same step."""
        self.tab.workspace = workspace

    def set(self, **settings: Any) -> None:
        self.change(self.workspace.changed(self.name, **settings))

    def unset(self, *keys: str) -> None:
        self.change(self.workspace.without(self.name, *keys))

    def later(self, work: Callable[[Any], None]) -> None:
        """Slow work waits for the run, where it can show progress. It is given that run's page."""
        self.tab.pending = work

    def tell(self, finding: object, is_refusal: bool = False) -> None:
        self.tab.notes.append(Note(finding, is_refusal))

    def drop_unknown_settings(self) -> None:
        unknown = unknown_keys(self.given, self.controls)
        for key in unknown:
            self.tell(UnknownKey(key))
        self.amend(self.workspace.without(self.name, *unknown))
        self._take(self.display, review(self.display, links.LINKED_DISPLAY), "display")

    def check(self, settings: S, declared: Iterable[Declared], found: Review | None = None) -> S:
        """The settings, less those of these controls that cannot stand. They go into the address."""
        controls = list(declared)
        settings = self._take(settings, found or review(settings, controls), self.name)
        if self.tab.is_unchecked:
            # A link spells out defaults too. Without those, they follow other settings, as for the sender.
            fixed = [each for each in settings.in_force(controls) if not each.automatic]
            usual = at_their_defaults(settings, fixed)
            self.amend(self.workspace.without(self.name, *usual))
            settings = settings.with_given(self.given)
        spelt_out = linked(settings, controls)
        # A default list of hundreds of columns would make the address too long for a proxy.
        self.link |= {
            key: texts
            for key, texts in spelt_out.items()
            if len("".join(texts)) <= _LONGEST_DEFAULT and len(texts) <= _MAX_SPELT_OUT
        }
        return settings

    def _take(self, settings: S, found: Review, scope: str) -> S:
        for unusable in found.unusable.values():
            self.tell(Defaulted(unusable, was_typed=self.tab.is_unchecked or unusable.key == CUTS.key))
        for note in found.orphaned:
            self.tell(note)
        given = {
            key: value for key, value in settings.given.items() if key not in found.replaced
        } | found.kept
        self.amend(self.workspace.with_given(scope, given))
        return settings if given == settings.given else settings.with_given(given)

    @property
    def display_link(self) -> Address:
        display = self.display
        unusual = [flag for flag in links.LINKED_DISPLAY if display[flag] != flag.default]
        return {flag.key: encode(display[flag]) for flag in unusual}

    @property
    def link_for_an_audience(self) -> Address:
        """Short: without defaults. Nobody else has the user's own data, so then it holds nothing."""
        if self.keeps_private:
            return {}
        keys = [key for key in self._address if key in ("data", "lecture", *self.given)]
        return {key: self._address[key] for key in keys}

    def begin_step(self) -> None:
        """Recorded before any slow fit, so that Back and reload already work during it."""
        if not self.tab.step and not self.tab.pending_link:
            self.tab.step = secrets.token_hex(4)
            self._show(self._address)

    def end_step(self) -> Address:
        """The address of what is on screen, with the settings of the page's other views."""
        if self.tab.pending_link:
            return self._address
        given = self.given
        link = self.link | {key: value.texts for key, value in given.items() if key not in self.link}
        if len(link.get(SELECTED.key, ())) > _MAX_SPELT_OUT:
            del link[SELECTED.key]  # A reload still finds them, by the step.
        if self.keeps_private:
            public = unknown_keys(link, [each for each in self.controls if each.private])
            withheld = tuple(key for key in given if key not in public)[:_MAX_SPELT_OUT]
            link = {key: link[key] for key in public} | ({"withheld": withheld} if withheld else {})
        self.tab.step = self.tab.step or secrets.token_hex(4)
        self._show(link | self.display_link)
        return self._address

    def _show(self, link: Address) -> None:
        address = {key: texts for key, texts in link.items() if key != "step"} | {"step": (self.tab.step,)}
        BROWSERS.record(self.tab, address)
        # On entering a page, Streamlit would add a stray entry to the history. tab.js sets that address.
        if not self.tab.is_entering and address != self._address:
            st.query_params.from_dict(address)
        self._address = address
