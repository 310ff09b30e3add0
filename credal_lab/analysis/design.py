"""The controls that say which rows a classifier is tested on."""

import re
from collections.abc import Iterable

import pandas as pd

from credal_lab.inputs.columns import GROUP, NO_COLUMN
from credal_lab.inputs.on_a_table import A_COLUMN
from credal_lab.inputs.setup import Setup
from credal_lab.inputs.source import Source
from credal_lab.settings.common import SEED
from credal_lab.settings.controls import Choice
from credal_lab.settings.owners import Owner, by_name
from evcore._utils.cache import remembered
from evcore._utils.progress import reported
from evcore.data.cells import is_numeric, is_whole
from evcore.data.prepared import Prepared
from evcore.errors import InputError
from evcore.evaluation.folds import MAX_SITES, Design, schemes_for, scoring_folds
from evcore.evaluation.other_data import OtherData, other_data

FILES = "files"
SITES = "sites"
SCHEME_NAMES = {
    "folds": "Five-fold cross-validation",
    "holdout": "A third held out",
    "split": "The table's own split",
    SITES: "Each site in turn",
    FILES: "Your other files",
}
_NAMED_A_SITE = re.compile(
    r"site|cent(re|er)|hospital|clinic|cohort|study|country|region|batch", re.IGNORECASE
)
_FIRST_ROWS = 1000


@remembered
def has_the_outcome(source: Source, data: Prepared) -> bool:
    """Whether any row of a second file has a class that the model knows."""
    if data.target is None or data.target.column not in source.table.frame:
        return False
    try:
        return bool(data.target.read(source.table.frame[data.target.column]).isin(data.classes).any())
    except InputError:  # Text, where numbers are cut into classes.
        return False


def files_to_test_on(setup: Setup) -> list[Source]:
    return [source for source in setup.dataset.others if has_the_outcome(source, setup.data)]


def _could_tell_sites(column: pd.Series) -> bool:
    # The first rows rule most columns out at little cost.
    return all(
        (is_whole(cells) or not is_numeric(cells)) and cells.nunique() <= MAX_SITES
        for cells in (column.head(_FIRST_ROWS), column)
    )


@remembered
def _site_columns(source: Source) -> list[str]:
    frame = source.table.frame
    return [name for name in reported(list(frame), "Looking for sites") if _could_tell_sites(frame[name])]


def _sites_of(source: Source, names: Iterable[str], setup: Setup) -> dict[str, str]:
    outcome = setup.data.target and setup.data.target.column
    wanted = set(names) - {outcome}
    return {key: name for key, name in source.columns.items() if name in wanted}


@remembered
def _varied(source: Source) -> list[str]:
    return [name for name in _site_columns(source) if source.table.frame[name].nunique() > 1]


def _own_sites(setup: Setup) -> dict[str, str]:
    return _sites_of(setup.source, _varied(setup.source), setup)


def _usual_site(setup: Setup) -> str:
    def unlikeliness(name: str) -> tuple[bool, bool, bool, bool]:
        is_feature = name in setup.data.feature_columns
        is_an_amount = setup.data.kinds.get(name) in ("number", "log")
        return not _NAMED_A_SITE.search(name), name != setup.data.groups, is_feature, is_an_amount

    offered = _own_sites(setup)
    return min(offered, key=lambda key: unlikeliness(offered[key]), default=NO_COLUMN)


def _sites_in_files(setup: Setup) -> dict[str, str]:
    files = files_to_test_on(setup)
    if not files:
        return {}
    return _sites_of(files[0], set.intersection(*(set(_site_columns(each)) for each in files)), setup)


def _usual_site_in_files(setup: Setup) -> str:
    files = files_to_test_on(setup)
    varied = _varied(files[0]) if len(files) == 1 else []
    spare = set(varied) - set(setup.data.feature_columns)
    named = (
        key for key, name in _sites_in_files(setup).items() if name in spare and _NAMED_A_SITE.search(name)
    )
    return next(named, NO_COLUMN)


def _schemes(setup: Setup) -> list[str]:
    """The usual one first."""
    files = [FILES] if files_to_test_on(setup) else []
    return [*files, *schemes_for(setup.data), *([SITES] if _own_sites(setup) else [])]


TEST = Choice(
    "test",
    "Tested by",
    "Errors are always measured on rows that the model did not learn from.",
    reads=Setup,
    default=lambda setup: _schemes(setup)[0],
    options=lambda setup: {key: SCHEME_NAMES[key] for key in _schemes(setup)},
)
SITE = Choice(
    "site",
    "Site",
    "Each value of this column is the test in turn, for a model that learns from the others.",
    reads=Setup,
    default=_usual_site,
    options=_own_sites,
    when=lambda setup: setup[TEST] == SITES,
    owner=A_COLUMN,
)
SITE_IN_FILES = Choice(
    "site_in_files",
    "A line for each",
    "Each file is one site, unless a column of theirs tells the sites.",
    reads=Setup,
    default=_usual_site_in_files,
    options=lambda setup: {NO_COLUMN: "File"} | _sites_in_files(setup),
    when=lambda setup: setup[TEST] == FILES and bool(_sites_in_files(setup)),
    owner=Owner(
        "a column of another file",
        Setup,
        lambda setup: [name for each in files_to_test_on(setup)[:1] for name in each.table.frame] or [""],
        by_name("c"),
    ),
)
KEEP_TOGETHER = GROUP.only_when(Setup, lambda setup: setup[TEST] != "split")


def site_column(setup: Setup) -> str | None:
    """The one that gives each site its line, in the table or in the other files."""
    if setup[TEST] == FILES:
        return _sites_in_files(setup).get(setup[SITE_IN_FILES])
    return _own_sites(setup)[setup[SITE]] if setup[TEST] == SITES else None


def design_of(setup: Setup) -> Design:
    """For the table's own rows, which go by five folds when other files are the test."""
    group = setup.source.columns.get(setup[GROUP]) if setup.in_force([KEEP_TOGETHER]) else None
    if setup[TEST] == FILES:
        return Design(setup.data, "folds", setup[SEED], group)
    return Design(setup.data, setup[TEST], setup[SEED], group, site_column(setup))


def other_data_of(setup: Setup) -> OtherData | None:
    if setup[TEST] != FILES:
        return None
    files = files_to_test_on(setup)
    return _other_data(setup.data, {source.title: source for source in files}, site_column(setup))


@remembered
def _other_data(data: Prepared, files: dict[str, Source], by: str | None) -> OtherData:
    return other_data(data, {title: source.table for title, source in files.items()}, by)


def fewest_training_rows(design: Design) -> int:
    """The fewest rows with one likeliest class that any training part holds."""
    return min(len(fold.train) for fold in scoring_folds(design, True))
