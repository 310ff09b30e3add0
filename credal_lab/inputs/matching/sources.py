"""Which columns of a file belong to which source, when it may hold several."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from credal_lab.inputs.matching.classes import paired_by_name
from credal_lab.inputs.matching.columns import (
    CHANCE,
    NEARLY_ALL,
    PREDICTED,
    RECORDED,
    SAMPLE_ROWS,
    ResultColumns,
    as_risk,
    could_be_labels,
    result_columns,
    runs_that_add_up,
)
from evcore.belief.masses import ROUNDED_TOTAL
from evcore.belief.set_names import is_set_name, is_whole_frame, members_of
from evcore.data.cells import as_text, is_whole
from evcore.data.mass_columns import mass_columns
from evcore.data.mass_columns import result_columns as exported_columns
from evcore.data.vocabulary import words_of

# What risks speak of, where nothing names the classes.
NO_AND_YES = ("no", "yes")
# A wider table is one of features, and searching it would slow every page.
MAX_COLUMNS_SEARCHED = 500
_SEPARATOR = re.compile(r"[\s_.:/-]+")
# As in textbooks: m(a, b), and m1(a, b) for the first source.
_MASS_OF = re.compile(r"m(\d*)(\(.*\))")


@dataclass(frozen=True)
class SourceColumns:
    """title: what the file calls the source, if anything. fits: it speaks of the classes, by their names.

    is_likely: it is pooled until the user says otherwise.
    """

    title: str
    columns: ResultColumns
    fits: bool = False
    is_likely: bool = False


def sources_in(results: pd.DataFrame, classes: Sequence[str]) -> list[SourceColumns]:
    """All that could be one, in the file's order. `classes` is empty if they are not known."""
    results = results[[name for name in results if not RECORDED.fullmatch(name)]]
    sample = results.dropna(how="all").head(SAMPLE_ROWS)
    if exported_columns(sample):
        return [SourceColumns("", ResultColumns("masses", tuple(mass_columns(sample))), True, True)]
    groups = _groups(sample)
    taken = {name for group in groups for name in group.columns.names}
    singles = [column for name, column in results.items() if name not in taken]
    risks = [risk for column in singles if (risk := as_risk(column, classes or NO_AND_YES))]
    taken.update(risk.names[0] for risk in risks)
    labels = {
        str(column.name): _classes_named(column)
        for column in singles
        if column.name not in taken and could_be_labels(column)
    }
    answers = classes or _commonest([group.columns.members for group in groups] or list(labels.values()))
    found = [replace(group, fits=_speak_of(_members(group), answers), is_likely=True) for group in groups]
    for risk in risks:
        fits = bool(CHANCE.search(risk.names[0]))
        # With no other result in the file, each column of shares is a sensor's.
        is_likely = not groups and (fits or (risk.full_scale == 1 and not any(map(_is_named, risks))))
        found.append(SourceColumns(risk.names[0], risk, fits, is_likely))
    scored = [each.title for each in found if each.is_likely]
    for name, values in labels.items():
        fits = _speak_of(values, answers)
        # Beside its probabilities, a model's decision is no further source.
        repeats = scored and (PREDICTED.search(name) or any(_is_named_after(name, title) for title in scored))
        found.append(SourceColumns(name, ResultColumns("labels", (name,)), fits, fits and not repeats))
    order = {name: position for position, name in enumerate(results)}
    return sorted(found, key=lambda each: order[each.columns.names[0]])


def has_rival_masses(frame: pd.DataFrame) -> bool:
    """Whether a group of masses has another group on its classes. Shares alone may be features."""
    if frame.shape[1] > MAX_COLUMNS_SEARCHED or exported_columns(frame):
        return False
    # The names settle it for most tables, and sooner than the sums.
    parts = (part for members in _namesakes(list(frame)).values() for part in members.values())
    if not any(map(_names_a_set, [*frame, *parts])) and not mass_columns(frame):
        return False
    groups = _groups(frame.dropna(how="all").head(SAMPLE_ROWS))
    frames = [_members(group) for group in groups if group.columns.kind == "masses"]
    return any(sum(_speak_of(_members(group), classes) for group in groups) > 1 for classes in frames)


def with_one_likely(
    found: list[SourceColumns], results: pd.DataFrame, classes: Sequence[str]
) -> list[SourceColumns]:
    """A file that was given as a source holds one, even if its classes have other names."""
    if any(each.is_likely for each in found):
        return found
    readings = result_columns(results, classes or NO_AND_YES, [])
    first = next((reading.names for reading in readings if not RECORDED.fullmatch(reading.names[0])), ())
    if first and all(each.columns.names != first for each in found):
        return [SourceColumns("", readings[0], is_likely=True), *found]
    return [replace(each, is_likely=each.columns.names == first) for each in found]


def _is_named_after(name: str, title: str) -> bool:
    """A short title must be a word of its own: the rater “ann” is not the source “a”."""
    return title in name if len(title) > 2 else title.lower() in words_of(name)


def _is_named(risk: ResultColumns) -> bool:
    return bool(CHANCE.search(risk.names[0]))


def _classes_named(column: pd.Series) -> list[str]:
    cells = as_text(column).dropna().unique()
    return list(dict.fromkeys(member for cell in cells for member in members_of(cell)))


def _members(group: SourceColumns) -> list[str]:
    return list(dict.fromkeys(member for name in group.columns.members for member in members_of(name)))


def _speak_of(names: Sequence[str], classes: Sequence[str]) -> bool:
    """Whether half of them or more name a class, or are named by one: p_flu for flu."""
    paired = len(paired_by_name(names, classes, {})) or len(paired_by_name(classes, names, {}))
    return 2 * paired >= len(names) > 0


def _commonest(frames: Sequence[Sequence[str]]) -> Sequence[str]:
    """The names that most of the others share."""
    sets = [set(frame) for frame in frames]
    shared = [sum(2 * len(own & other) >= len(own | other) for other in sets) for own in sets]
    return frames[int(np.argmax(shared))] if frames else ()


def _groups(sample: pd.DataFrame) -> list[SourceColumns]:
    """Columns that add up to 1 or 100: those with a start or an end in common, and then neighbours."""
    numbers = sample.select_dtypes("number")
    shares = numbers.loc[:, ((numbers >= 0) & (numbers <= 100) | numbers.isna()).mean() >= NEARLY_ALL]
    named = []
    taken: set[str] = set()
    for title, members in sorted(_namesakes(list(shares)).items(), key=lambda entry: -len(entry[1])):
        if len(members) > 1 and taken.isdisjoint(members) and (scale := _total(shares[list(members)])):
            named.append(_group(title[0], members, scale))
            taken.update(members)
    rest = shares.drop(columns=list(taken))
    unnamed = []
    if masses := mass_columns(rest):
        unnamed.append(ResultColumns("masses", tuple(masses), members=tuple(masses)))
        taken.update(masses)
    runs = sorted(runs_that_add_up(rest), key=lambda run: -len(run.names))
    for run in runs:
        # Columns of 0 and 1 alone are likelier two raters who always disagree, or a category.
        is_binary = run.full_scale == 1 and all(is_whole(rest[name]) for name in run.names)
        if taken.isdisjoint(run.names) and not is_binary:
            unnamed.append(_group("", dict(zip(run.names, run.names, strict=True)), run.full_scale).columns)
            taken.update(run.names)
    if len(named) == 1 and not unnamed:
        # What a lone source's columns have in common may be part of the classes' names, as in class_1.
        only = named[0].columns
        return [
            replace(named[0], columns=only if only.kind == "masses" else replace(only, members=only.names))
        ]
    return [*named, *(SourceColumns("", columns) for columns in unnamed)]


def _namesakes(names: list[str]) -> dict[tuple[str, bool], dict[str, str]]:
    """By each start and each end of a name: the columns that have it, with the rest of their names."""
    found: dict[tuple[str, bool], dict[str, str]] = defaultdict(dict)
    for name in names:
        if (mass := _MASS_OF.fullmatch(name)) and mass[1]:
            found[f"m{mass[1]}", True][name] = f"m{mass[2]}"
        for gap in _SEPARATOR.finditer(name):
            start, end = name[: gap.start()], name[gap.end() :]
            if start and end and start.count("{") == start.count("}"):
                found[start, True][name] = end
                found[end, False][name] = start
    return found


def _total(columns: pd.DataFrame) -> int:
    """1 or 100, if nearly every row that is not blank adds up to that; or else 0."""
    totals = columns.dropna(how="all").sum(axis=1)
    scales = (
        scale for scale in (1, 100) if ((totals / scale - 1).abs() <= ROUNDED_TOTAL).mean() >= NEARLY_ALL
    )
    return next(scales, 0)


def _names_a_set(name: str) -> bool:
    return is_set_name(name) or is_whole_frame(name) or bool(_MASS_OF.fullmatch(name))


def _group(title: str, members: dict[str, str], full_scale: int) -> SourceColumns:
    are_sets = any(map(_names_a_set, members.values()))
    columns = ResultColumns("probabilities", tuple(members), full_scale, tuple(members.values()))
    return SourceColumns(title, replace(columns, kind="masses") if are_sets else columns)
