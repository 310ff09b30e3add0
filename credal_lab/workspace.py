"""Everything that one user has chosen, as one value. A change makes a new one, which shares the rest."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from credal_lab.drafts import Draft
from credal_lab.inputs.columns import DATA_CONTROLS, Columns, columns_of
from credal_lab.inputs.source import NAMED_SOURCES, Source, is_built_in, named_source
from credal_lab.settings.context import unknown_keys
from credal_lab.settings.values import Given, as_given
from evcore._utils.cache import cached_property, digest

T = TypeVar("T")
OWN = "own"
SUFFIX = ".credal"  # Of a saved workspace.
# Pages whose settings are kept apart for each table. All of them share its "columns" settings.
TABLE_PAGES = ("data", "classify", "cluster", "labels")
_OWN_IMAGES = "images/own"
_ID = re.compile(r":\w+")


@dataclass(frozen=True, eq=False)
class File:
    """is_file: not pasted, so a script can read it again by its name."""

    name: str
    content: bytes = field(repr=False)
    is_file: bool = True

    @cached_property
    def digest(self) -> str:
        return digest(self.content)


@dataclass(frozen=True)
class Refusal:
    """A file that was not read, kept so that the controls for reading can settle the matter."""

    message: str
    file: File | None = None
    reading: Given = field(default_factory=dict)
    may_be_matrix: bool = False


@dataclass(frozen=True)
class Workspace:
    """choice: the table in use, a named source or OWN. own: the user's table. upload: the file behind it.

    new_cases, results: by choice of table; results were computed elsewhere.
    images_in_use: False while the example stands in for the images and mask.
    settings: by scope, such as "iris/columns", "own/cluster", "combine" or "display".
    carried: a course's table that came in a saved file, as this server may lack it.
    drafts, with_rows: by `report_scope`. open_draft: the page whose report is being edited.
    own_id, images_id: added to scopes, so that work stays with the table or images that it was done on.
    saved: digests of the typed work that is safe in a file or a link.
    """

    choice: str = "iris"
    own: Source | None = None
    upload: File | None = None
    refusal: Refusal | None = None
    new_cases: Mapping[str, tuple[Source, ...]] = field(default_factory=dict)
    images: tuple[File, ...] = ()
    mask: File | None = None
    images_in_use: bool = True
    settings: Mapping[str, Given] = field(default_factory=dict)
    results: Mapping[str, tuple[Source, ...]] = field(default_factory=dict)
    drafts: Mapping[str, Draft] = field(default_factory=dict)
    open_draft: str = ""
    carried: Source | None = None
    with_rows: Mapping[str, bool] = field(default_factory=dict)
    own_id: str = ""
    images_id: str = ""
    saved: frozenset[str] = frozenset()

    @property
    def source(self) -> Source:
        if self.choice == OWN and self.own:
            return self.own
        if self.carried and self.choice == self.carried.key:
            return self.carried
        return named_source(self.choice, self.given("data"))

    @property
    def named_sources(self) -> dict[str, str]:
        """The titles of the tables on offer, but for the user's own."""
        carried = self.carried
        return NAMED_SOURCES | ({carried.key: carried.title} if carried and carried.key else {})

    def columns(self, page: str) -> Columns:
        return columns_of(self.source, self.given(page), self.external, self.others)

    @property
    def external(self) -> tuple[Source, ...]:
        """The files of results for the table in use."""
        return self.results.get(self.choice, ())

    def with_external(self, external: tuple[Source, ...]) -> "Workspace":
        every = {**self.results, self.choice: external}
        return replace(self, results={choice: files for choice, files in every.items() if files})

    @property
    def others(self) -> tuple[Source, ...]:
        """The further files of the table in use."""
        return self.new_cases.get(self.choice, ())

    def with_others(self, others: tuple[Source, ...]) -> "Workspace":
        every = {**self.new_cases, self.choice: others}
        return replace(self, new_cases={choice: files for choice, files in every.items() if files})

    def given(self, page: str) -> Given:
        """What the user has set on a page, or under another name such as "display"."""
        shared = self.settings.get(self.scope("columns"), {}) if page in TABLE_PAGES else {}
        return {**shared, **self.settings.get(self.scope(page), {})}

    def with_given(self, page: str, given: Given) -> "Workspace":
        """All of a page's settings replaced."""
        own_keys = unknown_keys(given, DATA_CONTROLS) if page in TABLE_PAGES else list(given)
        settings = {**self.settings, self.scope(page): {key: given[key] for key in own_keys}}
        if page in TABLE_PAGES:
            settings[self.scope("columns")] = {key: given[key] for key in given if key not in own_keys}
        return replace(self, settings={scope: values for scope, values in settings.items() if values})

    def changed(self, page: str, /, **settings: Any) -> "Workspace":
        return self.with_given(page, {**self.given(page), **as_given(settings)})

    def without(self, page: str, *keys: str) -> "Workspace":
        return self.with_given(
            page, {key: value for key, value in self.given(page).items() if key not in keys}
        )

    def draft(self, page: str) -> Draft:
        return self.drafts.get(self.report_scope(page), Draft())

    def with_draft(self, page: str, draft: Draft) -> "Workspace":
        return replace(self, drafts={**self.drafts, self.report_scope(page): draft})

    def earlier_drafts(self, page: str) -> list[Draft]:
        """This page's, on the tables or images that those in use have replaced."""
        current = self.report_scope(page)
        alike = [scope for scope in self.drafts if _ID.sub("", scope) == _ID.sub("", current)]
        return [self.drafts[scope] for scope in alike if scope != current]

    def reports_rows(self, page: str) -> bool:
        """Whether the page's report may show individual rows. A user's own are private until they ask."""
        is_own = self.scope(page) == _OWN_IMAGES if page == "images" else not is_built_in(self.choice)
        return self.with_rows.get(self.report_scope(page), not is_own)

    def scope(self, page: str) -> str:
        if page in (*TABLE_PAGES, "columns") and page != "data":
            return f"{self.choice}{self.own_id if self.choice == OWN else ''}/{page}"
        if page == "images" and self.images and self.images_in_use:
            return _OWN_IMAGES
        return page

    def report_scope(self, page: str) -> str:
        scope = self.scope(page)
        return scope + self.images_id if scope == _OWN_IMAGES else scope

    @property
    def unknown_scopes(self) -> list[str]:
        """Those that look like a table's, but name no table or none of its pages."""
        known = {
            f"{table}/{page}" for table in (OWN, *self.named_sources) for page in ("columns", *TABLE_PAGES)
        }
        return [scope for scope in self.settings if "/" in scope and scope not in (*known, _OWN_IMAGES)]

    @property
    def own_settings(self) -> dict[str, Given]:
        return {scope: given for scope, given in self.settings.items() if self.is_of_own_table(scope)}

    def is_of_own_table(self, scope: str) -> bool:
        return scope.startswith(f"{OWN}{self.own_id}/")

    def without_own_settings(self) -> "Workspace":
        """Without all that was set for the user's table, its new cases and its results."""
        new_cases = {choice: cases for choice, cases in self.new_cases.items() if choice != OWN}
        settings = {scope: given for scope, given in self.settings.items() if not self.is_of_own_table(scope)}
        results = {choice: files for choice, files in self.results.items() if choice != OWN}
        return replace(self, new_cases=new_cases, results=results, settings=settings)

    def with_ids(self, own_id: str, images_id: str) -> "Workspace":
        """The work on the files in use, under other ids; that on earlier files is left out.

        A saved file holds one table and one set of images, so its ids are blank.
        """
        names = {f"{OWN}{self.own_id}/{page}": f"{OWN}{own_id}/{page}" for page in ("columns", *TABLE_PAGES)}
        settings = _renamed(self.settings, names)
        drafts = _renamed(self.drafts, names | {_OWN_IMAGES + self.images_id: _OWN_IMAGES + images_id})
        return replace(self, own_id=own_id, images_id=images_id, settings=settings, drafts=drafts)

    def without_files(self) -> "Workspace":
        """The work on them stays, and is in use again once they are."""
        choice = self.choice if self.choice in NAMED_SOURCES else Workspace.choice
        bare = Workspace(choice, settings=self.settings, open_draft=self.open_draft)
        return replace(bare, images_in_use=self.images_in_use).with_reports_of(self)

    def with_reports_of(self, later: "Workspace") -> "Workspace":
        """These stand outside the history: Back neither reverts an author's words nor lets rows out."""
        return replace(self, drafts=later.drafts, with_rows=later.with_rows, saved=later.saved)

    @property
    def further_files(self) -> list[Source]:
        """The new cases and the results of every table."""
        return [each for files in (*self.new_cases.values(), *self.results.values()) for each in files]

    @property
    def uploads(self) -> list[Source | File]:
        """All that came from the user's files."""
        refused = self.refusal.file if self.refusal else None
        held = [
            self.own,
            self.carried,
            self.upload,
            refused,
            *self.further_files,
            *self.images,
            self.mask,
        ]
        return [each for each in held if each is not None]


def _renamed(by_scope: Mapping[str, T], names: Mapping[str, str]) -> dict[str, T]:
    kept = [scope for scope in by_scope if scope in names or not _ID.search(scope)]
    return {names.get(scope, scope): by_scope[scope] for scope in kept}


def table_id(source: Source | None) -> str:
    """One for each sheet of each file, however it is read."""
    return f":{digest(source.fingerprint, source.table.options.get('sheet'))[:12]}" if source else ""


def images_id(images: tuple[File, ...]) -> str:
    return f":{images[0].digest[:12]}" if images else ""
