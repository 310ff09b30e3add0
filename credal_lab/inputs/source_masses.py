"""The chosen sources as masses on one frame and the table's rows, and the controls that match them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from credal_lab.inputs.external import (
    ExternalResults,
    describe_rows,
    external_results,
    masses_in,
    on_the_rows_of,
    row_options,
)
from credal_lab.inputs.external_classes import class_codes
from credal_lab.inputs.matching.classes import paired_by_name
from credal_lab.inputs.matching.frames import Meanings, shared_frame, usual_meanings
from credal_lab.inputs.matching.rows import BY_POSITION, RowKey
from credal_lab.inputs.matching.sources import NO_AND_YES
from credal_lab.inputs.offered_sources import Offered, chosen_sources
from credal_lab.inputs.setup import Setup
from credal_lab.inputs.source import Source
from credal_lab.phrases import first_few
from credal_lab.settings.context import Family
from credal_lab.settings.controls import Choice, Choices
from credal_lab.settings.owners import Owner
from evcore._utils.cache import digest, remembered
from evcore._utils.types import Array
from evcore.belief.masses import Masses
from evcore.data.prepared import Prepared
from evcore.errors import InputError
from evcore.evaluation.scores import usual_positive


@dataclass(frozen=True, eq=False)
class MatchedSource:
    """meanings: of its own classes. parts: the same, in their order, with the classes that it never met."""

    name: str
    results: ExternalResults
    meanings: Meanings
    unmet: list[str]
    parts: list[list[str]]

    @property
    def digest(self) -> str:
        return digest(self.name, self.results, self.parts)


def _rows_control(setup: Setup, number: int, file: Source) -> Choice[Setup]:
    options = {option: describe_rows(key) for option, key in row_options(file, setup.data).items()}
    return Choice(
        f"source_rows{number}",
        f"Match the rows of {file.title} by",
        "How each result finds its row of the table.",
        default=next(iter(options)),
        options=options,
        when=len(options) > 1,
        owner=Owner("another file or table", Setup, lambda _: [file.title, file.digest, setup.source.digest]),
        place="fold",
    )


SOURCE_ROWS = Family(
    key="source_rows<file>",
    pattern=r"source_rows\d+",
    label="How a file's rows are matched",
    reads=Setup,
    make=lambda setup: [_rows_control(setup, *each) for each in enumerate(setup.dataset.external, 1)],
)


def _row_key(setup: Setup, file: Source) -> RowKey:
    for each, control in zip(setup.dataset.external, SOURCE_ROWS.members(setup), strict=True):
        if each.title == file.title and each.digest == file.digest:
            return row_options(file, setup.data)[setup[control]]
    return BY_POSITION


def _own_classes(source: Offered) -> list[str]:
    columns = source.columns
    if columns.kind in ("risk", "probabilities"):
        return list(columns.members or columns.names)
    try:
        return [str(name) for name in masses_in(source.file, columns).classes]
    except InputError:  # Reading it says why.
        return []


def _frame(setup: Setup) -> list[str]:
    if setup.data.classes:
        return list(setup.data.classes)
    named = [_own_classes(each) for each in chosen_sources(setup).values() if each.columns.kind != "risk"]
    return shared_frame(named) or list(NO_AND_YES)


@remembered
def _usual(names: list[str], is_a_risk: bool, frame: list[str], data: Prepared) -> Meanings:
    codes = class_codes(data)
    if not is_a_risk:
        return usual_meanings(names, frame, codes)
    by_name = paired_by_name(names, frame, codes).get(names[0])
    positive = frame[usual_positive(data) if data.classes else -1]
    return Meanings({names[0]: [by_name or positive]}, not by_name and frame != list(NO_AND_YES))


def _class_controls(setup: Setup, key: str, source: Offered, frame: list[str]) -> list[Choices[Setup]]:
    is_a_risk = source.columns.kind == "risk"
    usual = _usual(_own_classes(source), is_a_risk, frame, setup.data)
    keys = {name: str(number) for number, name in enumerate(frame, 1)}
    is_plain = not usual.is_guessed and sorted(usual.parts.values()) == sorted([name] for name in frame)

    def control(number: int, name: str, part: list[str]) -> Choices[Setup]:
        return Choices(
            f"source_class{key[1:]}_{number}",
            f"{source.name}: “{name}” {'is the risk of' if is_a_risk else 'stands for'}",
            "Choose several classes if the source cannot tell them apart, or all for “I don't know”.",
            default=[keys[each] for each in part],
            options={key: each for each, key in keys.items()},
            when=not is_plain,
            owner=Owner("other sources or classes", Setup, lambda _: [source.name, name, *frame]),
            place="fold" if all(usual.parts.values()) else "side",
        )

    return [control(number, *entry) for number, entry in enumerate(usual.parts.items(), 1)]


def _all_class_controls(setup: Setup) -> list[Choices[Setup]]:
    frame = _frame(setup)
    chosen = chosen_sources(setup).items()
    return [control for key, source in chosen for control in _class_controls(setup, key, source, frame)]


SOURCE_CLASSES = Family(
    key="source_class<source>_<n>",
    pattern=r"source_class\d+_\d+",
    label="A source's classes",
    reads=Setup,
    make=_all_class_controls,
)


def _meanings(setup: Setup, key: str, source: Offered, frame: list[str]) -> Meanings:
    usual = _usual(_own_classes(source), source.columns.kind == "risk", frame, setup.data)
    controls = _class_controls(setup, key, source, frame)
    members = {each.key: each for each in SOURCE_CLASSES.members(setup)} if controls else {}
    chosen = [[frame[int(number) - 1] for number in setup[members[each.key]]] for each in controls]
    parts = dict(zip(usual.parts, chosen, strict=True))
    if unpaired := [f"“{name}”" for name, part in parts.items() if not part]:
        raise InputError(
            f"“{source.name}” speaks of {first_few(unpaired, 4)}, and the classes are {first_few(frame, 8)}. "
            "Say in the sidebar which classes each stands for."
        )
    return usual if parts == usual.parts else Meanings(parts)


def _read(setup: Setup, source: Offered) -> ExternalResults:
    try:
        return external_results(source.file, source.columns, _row_key(setup, source.file), setup.data)
    except InputError as error:
        raise InputError(f"“{source.name}” cannot be used. {error}") from error


def matched_sources(setup: Setup) -> tuple[list[MatchedSource], list[str]]:
    """With the classes on which they are pooled."""
    frame = _frame(setup)
    chosen = chosen_sources(setup)
    results = [_read(setup, source) for source in chosen.values()]
    meanings = [_meanings(setup, key, source, frame) for key, source in chosen.items()]
    named = {name for each in meanings for part in each.parts.values() for name in part}
    if not setup.data.classes and all(each.columns.kind != "risk" for each in results):
        # A class that the user has spelt out as several others is none itself.
        frame = [name for name in frame if name in named]
    matched = []
    for source, read, meant in zip(chosen.values(), results, meanings, strict=True):
        parts = list(meant.parts.values())
        others = [name for name in frame if not any(name in part for part in parts)]
        if read.columns.kind == "risk":
            parts.append(others or frame)
        # A rater who never says "c" may well know it; a model without a column for it does not.
        unmet = others if read.columns.kind in ("masses", "probabilities") else []
        matched.append(MatchedSource(source.name, read, meant, unmet, [[*part, *unmet] for part in parts]))
    return matched, frame


def on_the_frame(masses: Masses, parts: Sequence[Sequence[str]], frame: Sequence[str]) -> Masses:
    """A further class, which has no mass, brings in the whole frame in its order."""
    numbered = Masses(masses.values, np.insert(masses.focal, 0, False, axis=1), range(len(parts) + 1))
    return numbered.refine(dict(enumerate([frame, *parts])))


def placed(source: MatchedSource, frame: Sequence[str], data: Prepared) -> tuple[Masses, Array]:
    """Its masses for each row in use, and which rows have a result."""
    results = source.results
    try:
        return on_the_rows_of(
            data, on_the_frame(results.masses, source.parts, frame), results.rows_with_results
        )
    except InputError as error:
        raise InputError(f"“{source.name}” cannot be used. {error}") from error
