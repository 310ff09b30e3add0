"""What a link's parameters do to a workspace."""

from collections.abc import Sequence
from dataclasses import replace

from credal_lab.files.options import READING_CONTROLS
from credal_lab.inputs.columns import CATEGORIES, CUTS, DATA_CONTROLS, FILTERS, GAP_CODES
from credal_lab.phrases import joined
from credal_lab.sessions.browsers import Address, Note, Tab
from credal_lab.settings.context import Declared, unknown_keys
from credal_lab.settings.controls import Flag
from credal_lab.settings.values import Given, as_given
from credal_lab.workspace import OWN, TABLE_PAGES, Workspace

PRESENT = Flag("present", "Presenting", "A larger picture and type, without the exports.", default=False)
EXACT = Flag(
    "exact",
    "Type exact values",
    "Turns the sliders into boxes, which also take values beyond a slider's ends.",
    default=False,
    place="fold",
)
LINKED_DISPLAY = (PRESENT,)
_WAY_IN = "way"  # The Data page's choice of upload, paste or draw, which says nothing of a table.
_NAMES_THE_TABLE = ("data", "file", "digest")


def in_a_new_tab(page: str, link: Address) -> Address:
    """A link with settings stands alone: it does not act on whatever the browser last worked on."""
    if not link:
        return link
    names_no_table = page in TABLE_PAGES and not {"data", "file"} & link.keys()
    has_settings = set(unknown_keys(link, LINKED_DISPLAY)) - {_WAY_IN}
    table: Address = {"data": (Workspace.choice,)} if names_no_table and has_settings else {}
    return {PRESENT.key: ("0",), **table, **link}


def follow(tab: Tab, page: str, controls: Sequence[Declared], link: Address) -> None:
    """Take on a link's settings, or wait for the file that it needs."""
    rest = {key: link[key] for key in unknown_keys(link, LINKED_DISPLAY)}
    display = {key: link[key] for key in link if key not in rest}
    workspace = replace(tab.workspace.changed("display", **display), open_draft="")
    tab.workspace = workspace
    tab.is_unchecked |= bool(link)
    if not rest:
        return
    if page == "images":
        names = tuple(file.name for file in workspace.images)
        tab.workspace = replace(workspace, images_in_use=rest.get("files") == names)
    elif page in TABLE_PAGES and "file" in rest:
        if not _has_the_table(workspace, rest):
            tab.pending_link = rest
            return
        tab.workspace = replace(workspace, choice=OWN)
    elif page in TABLE_PAGES and "data" in rest:
        _choose_example(tab, rest["data"][-1])
    apply(tab, page, controls, rest)


def reading_of(link: Address) -> Given:
    others = unknown_keys(link, READING_CONTROLS)
    return as_given({key: texts for key, texts in link.items() if key not in others})


def _has_the_table(workspace: Workspace, link: Address) -> bool:
    own = workspace.own
    return own is not None and link.get("digest") == (own.fingerprint,) and own.reading == reading_of(link)


def _choose_example(tab: Tab, key: str) -> None:
    if key in tab.workspace.named_sources:
        tab.workspace = replace(tab.workspace, choice=key)
    else:
        tab.notes.append(Note(f"There is no example called “{key[:40]}”."))


def apply(tab: Tab, page: str, controls: Sequence[Declared], link: Address) -> None:
    """The link's settings replace the page's. One that says nothing of the data leaves its columns alone."""
    before = tab.workspace.given(page)
    given = as_given({key: texts for key, texts in link.items() if key != "withheld"})
    if page in TABLE_PAGES:
        page_keys = [key for key in unknown_keys(link, DATA_CONTROLS) if key not in _NAMES_THE_TABLE]
        if len(page_keys) == len(link):
            others = unknown_keys(before, DATA_CONTROLS)
            given |= {key: value for key, value in before.items() if key not in others}
        kept = unknown_keys(given, READING_CONTROLS if "file" in link else ())
        given = {key: given[key] for key in kept if key not in _NAMES_THE_TABLE}

    withheld = link.get("withheld", ())
    if withheld:
        public = unknown_keys(before, [each for each in controls if each.private])
        given |= {key: value for key, value in before.items() if key not in public}
    lacking = set(withheld) - set(before)
    if CUTS.key in lacking:
        given |= as_given({CUTS.key: CUTS.WITHHELD})
    if lacking - {CUTS.key}:
        matter = [f"“{each.label}”" for each in (FILTERS, GAP_CODES, CATEGORIES) if each.key in lacking]
        differ = f" Without their {joined(matter)}, your results may differ." if matter else ""
        note = "The sender's own names or typed values stay out of links: ask for the saved analysis."
        tab.notes.append(Note(note + differ))
    tab.workspace = tab.workspace.with_given(page, given)
    tab.is_unchecked = True
