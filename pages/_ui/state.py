"""Everything that one user has chosen. It lives in their session, and nowhere else."""

from collections import defaultdict
from dataclasses import dataclass, field

import streamlit as st

from evcore._cache import Store, digest
from evcore._types import Array
from evcore.analysis.settings import Given
from evcore.analysis.source import DRAWN, Source
from evcore.analysis.upload import Upload
from evcore.data.images import Channels
from evcore.limits import MEGABYTE, limit

OWN = "own"
# Pages whose settings belong to a data set, and are kept for each one.
DATA_PAGES = ("data", "classify", "cluster", "labels")
# Shared by all users, which is safe: a result is only found by someone who holds every byte of its input.
STORE = Store(limit("CACHE_MB") * MEGABYTE)


@dataclass
class Reading:
    """The user's latest file, and how the latest attempt to read it went."""

    upload: Upload
    options: dict[str, object] | None = None
    sheets: tuple[str, ...] = ()
    may_be_matrix: bool = False
    error: str = ""


@dataclass
class Workspace:
    choice: str = "iris"  # One of the named sources, or OWN.
    own: Source | None = None
    reading: Reading | None = None
    images: Channels | None = None
    mask: Array | None = None
    page: str = ""
    awaited: tuple[str, Given] | None = None  # A page, and its link to a file that is not here yet.
    new_cases: dict[str, Source] = field(default_factory=dict)
    follow_data: set[str] = field(default_factory=set)
    _settings: dict[tuple[str, str], Given] = field(default_factory=lambda: defaultdict(dict))

    @property
    def shelf(self) -> str:
        """Where the current data's settings are kept. A new file with the same columns inherits them."""
        if self.choice != OWN or self.own is None:
            return self.choice
        return digest(list(self.own.columns.items()), self.own.table.is_matrix)

    def settings(self, scope: str) -> Given:
        """What the user has set, for "columns" (the data's own settings), a page, or anything else."""
        return self._settings[self.shelf if scope in ("columns", *DATA_PAGES[1:]) else "", scope]

    @property
    def drawing(self) -> Given:
        return self._settings[DRAWN, "columns"]

    def replace(self, scope: str, given: Given) -> None:
        self.settings(scope).clear()
        self.settings(scope).update(given)

    def adopt(self, source: Source) -> None:
        self.own, self.choice = source, OWN

    def forget_scale(self) -> None:
        """After a change of features, a δ or γ set for the old ones would be meaningless."""
        for page in DATA_PAGES:
            for key in self.follow_data:
                self.settings(page).pop(key, None)


def workspace() -> Workspace:
    return st.session_state.setdefault("workspace", Workspace())
