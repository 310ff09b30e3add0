"""The calculator's controls: mass functions typed by hand. Each mass belongs to its set of answers."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from credal_lab.features.calculator.calculation import Calculation, short_names
from credal_lab.features.calculator.working import Source
from credal_lab.inputs.setup import Setup
from credal_lab.settings.cells import Cells, NumberTable
from credal_lab.settings.common import rounded
from credal_lab.settings.context import Context, Declared, Family
from credal_lab.settings.controls import Choice, Choices, Flag, Number, Text, Whole
from credal_lab.settings.owners import Carried, Owner, by_name
from credal_lab.settings.review import spelt_out
from credal_lab.settings.values import Texts, Value, encode
from evcore._utils.numerals import typed_number
from evcore.belief import focal as sets
from evcore.belief.combination import RULE_NAMES
from evcore.belief.masses import Masses
from evcore.errors import InputError

MAX_ANSWERS = 5
MAX_SOURCES = 4
VIEWS = {"result": "Result", "working": "The working", "rules": "All rules", "latex": "LaTeX"}


@dataclass(frozen=True)
class Classic:
    """`sources` maps sets in binary order (1 is the first answer, 3 the first two) to masses."""

    title: str
    story: str
    frame: str
    sources: Sequence[Mapping[int, float]]
    rule: str = "dempster"


CLASSICS = {
    "witness": Classic(
        "An unreliable witness",
        "A witness who is 60% reliable saw the butler. "
        "A footprint, 50% reliable, fits the cook or the gardener.",
        "butler, cook, gardener",
        [{1: 0.6, 7: 0.4}, {6: 0.5, 7: 0.5}],
    ),
    "coin": Classic(
        "A coin and a witness",
        "A witness who is 60% reliable says heads. Knowing nothing else changes nothing.",
        "heads, tails",
        [{1: 0.6, 3: 0.4}, {3: 1.0}],
    ),
    "doctors": Classic(
        "Zadeh's two doctors",
        "Both doctors think a cold very unlikely, yet it is all that they agree on. "
        "Try discounting them a little.",
        "flu, cold, allergy",
        [{1: 0.999, 2: 0.001}, {4: 0.999, 2: 0.001}],
    ),
    "sensors": Classic(
        "Dependent sensors",
        "Two alarms share one smoke detector. Dempster's rule counts its evidence twice; "
        "the cautious rule does not.",
        "fire, no fire",
        [{1: 0.7, 3: 0.3}, {1: 0.6, 3: 0.4}],
        "cautious",
    ),
}


def _answers(text: str) -> Texts:
    return tuple(name.strip() for name in text.split(",") if name.strip())


def frame_of(settings: Context) -> Texts:
    frame = _answers(settings[FRAME])
    if not 2 <= len(frame) <= MAX_ANSWERS or len(set(frame)) < len(frame):
        raise InputError(
            f"The frame needs 2 to {MAX_ANSWERS} different names, separated by commas. "
            "Your masses are kept meanwhile."
        )
    return frame


def classic_of(settings: Context) -> Classic:
    return CLASSICS[settings[EXAMPLE]]


def mass_texts(sources: Sequence[Mapping[int, float]], n_answers: int) -> Texts:
    """As a link holds them: for each set in binary order, MAX_SOURCES masses. Spare sources know nothing."""
    whole = 2**n_answers - 1
    padded = [*sources, *[{whole: 1.0}] * (MAX_SOURCES - len(sources))]
    return encode([source.get(subset, 0) for subset in range(1, whole + 1) for source in padded])


def _renamed(before: Texts, now: Texts) -> Texts:
    """The old answers, with any that has gone taken to be renamed to one that is new."""
    new_names = iter(name for name in now if name not in before)
    return tuple(name if name in now else next(new_names, name) for name in before)


def _added(cells: list[str]) -> str:
    if len(cells) < 2:
        return cells[0] if cells else "0"
    total = sum(map(typed_number, cells))
    return encode(rounded(total, 12))[0] if math.isfinite(total) else " + ".join(cells)


def _follow_sets(texts: Texts, before: Texts, now: Texts) -> Carried:
    """Mass on Ω stays on Ω. A set keeps the answers that remain; if none does, its mass goes to Ω."""
    bits = [1 << now.index(name) if name in now else 0 for name in _renamed(before, now)]
    old_whole = 2 ** len(before) - 1
    new_whole = 2 ** len(now) - 1
    moved = defaultdict(list)
    intact = True
    for position, text in enumerate(texts[: old_whole * MAX_SOURCES]):
        row, source = divmod(position, MAX_SOURCES)
        if typed_number(text) == 0:
            continue
        members = [bit for k, bit in enumerate(bits) if (row + 1) >> k & 1]
        is_whole = row + 1 == old_whole
        intact &= is_whole or all(members)
        moved[new_whole if is_whole else sum(members) or new_whole, source].append(text)
    cells = [moved[subset, source] for subset in range(1, new_whole + 1) for source in range(MAX_SOURCES)]
    return Carried(tuple(map(_added, cells)), intact)


class MassTable(NumberTable):
    """Always holds MAX_SOURCES columns, so that a source that is taken away and added again is as it was."""

    def parse(self, texts: Texts, settings: Any) -> Cells:
        size = len(self.headings(settings)[0]) * MAX_SOURCES
        if any(map(typed_number, texts[size:])):
            raise ValueError(f"{MAX_SOURCES} numbers for each set of answers")
        padded = [*texts, *["0"] * size]
        return [padded[start : start + MAX_SOURCES] for start in range(0, size, MAX_SOURCES)]


def _classic_masses(settings: Context) -> Cells:
    classic = classic_of(settings)
    answers = _answers(classic.frame)
    carried = _follow_sets(mass_texts(classic.sources, len(answers)), answers, frame_of(settings))
    return MASSES.parse(carried.texts or (), settings)


def _set_names(settings: Context) -> list[str]:
    frame = short_names(frame_of(settings))
    names = [sets.subset_name(members, frame) for members in sets.power_set(len(frame))[1:-1]]
    return [*names, "Ω: any of them"]


def _discount(key: str, label: str, when: bool, owner: Owner | None = None) -> Number:
    help_ = "The chance that the source is unreliable. A rate of 0.1 keeps 90% of its evidence."
    return Number(key, label, help_, default=0.0, low=0.0, high=1.0, step=0.01, when=when, owner=owner)


def _plain_discount(settings: Context, source: int) -> Number:
    in_force = source <= settings[SOURCES] and not settings[CONTEXTUAL]
    return _discount(f"discount{source}", f"Discount source {source}", in_force)


def _context_discounts(settings: Context, source: int) -> list[Number]:
    def discount(number: int, answer: str) -> Number:
        return _discount(
            f"discount{source}_{number}",
            f"Discount source {source}, if the truth is {answer}",
            source <= settings[SOURCES] and settings[CONTEXTUAL],
            Owner("another answer", Setup, lambda _: [str(source), answer]),
        )

    return [discount(number, answer) for number, answer in enumerate(frame_of(settings), 1)]


_SOURCE_NUMBERS = range(1, MAX_SOURCES + 1)
_AN_ANSWER = "an answer that has gone"
VIEW = Choice("view", "View", "What is shown.", default="result", options=VIEWS, place="nowhere")
EXAMPLE = Choice(
    "example",
    "Start from",
    "A classic example. Choosing one replaces the table.",
    default="witness",
    options={key: classic.title for key, classic in CLASSICS.items()},
    place="nowhere",
)
FRAME = Text(
    "frame",
    "Frame: the possible answers",
    "The possible answers, separated by commas. Exactly one of them is true.",
    reads=Context,
    default=lambda settings: classic_of(settings).frame,
)
SOURCES = Whole(
    "sources",
    "Sources",
    "How many mass functions to combine.",
    reads=Context,
    default=lambda settings: len(classic_of(settings).sources),
    low=2,
    high=MAX_SOURCES,
)
RULE = Choice(
    "rule",
    "Combination rule",
    "The rules differ mainly in what they do with conflict.",
    reads=Context,
    default=lambda settings: classic_of(settings).rule,
    options=RULE_NAMES,
)
GIVEN = Choices(
    "given",
    "Condition on",
    "Suppose that you then learn for certain that the truth is among these.",
    reads=Context,
    default=[],
    options=lambda settings: {str(number): name for number, name in enumerate(frame_of(settings), 1)},
    owner=Owner(
        _AN_ANSWER, Context, frame_of, lambda texts, before, now: by_name()(texts, _renamed(before, now), now)
    ),
)
CONTEXTUAL = Flag(
    "contextual",
    "Discount by context",
    "Gives each source one discount rate for each true answer.",
    default=False,
)
DISCOUNTS = Family(
    reads=Context,
    key="discount<source>",
    pattern=r"discount\d",
    label="Discount of a source",
    make=lambda settings: [_plain_discount(settings, source) for source in _SOURCE_NUMBERS],
)
CONTEXT_DISCOUNTS = Family(
    reads=Context,
    key="discount<source>_<answer>",
    pattern=r"discount\d_\d",
    label="Discount of a source, for one true answer",
    make=lambda settings: [
        each for source in _SOURCE_NUMBERS for each in _context_discounts(settings, source)
    ],
)
MASSES: MassTable = MassTable(
    "m",
    "Masses",
    "Each column must add up to 1.",
    reads=Context,
    default=_classic_masses,
    rows=_set_names,
    columns=lambda settings: [f"Source {source}" for source in range(1, settings[SOURCES] + 1)],
    owner=Owner(_AN_ANSWER, Context, frame_of, _follow_sets),
    place="nowhere",
)
CASE = Whole(
    "case",
    "Row of the case",
    "A row of the sources that Classify pools, counted from the first below the column names.",
    default=1,
    low=1,
    high=10**9,
    typed=True,
    selects=True,
)
WEIGHTED = Flag(
    "weighted",
    "Apply the learnt weights",
    "As Classify does. Without them, each source is taken at its word.",
    default=True,
)
BEFORE_THE_FRAME: tuple[Declared, ...] = (VIEW, EXAMPLE, FRAME, SOURCES, RULE)
ON_THE_FRAME: tuple[Declared, ...] = (GIVEN, CONTEXTUAL, DISCOUNTS, CONTEXT_DISCOUNTS, MASSES)
CONTROLS = (*BEFORE_THE_FRAME, *ON_THE_FRAME, CASE, WEIGHTED)


def tied_to_their_sets(settings: Context) -> Value:
    """The masses on screen, so that even a classic's follow later changes of the frame."""
    return Value(encode(settings[MASSES]), frame_of(settings))


def is_the_classic(settings: Context) -> bool:
    untouched = Context.of().changed(example=settings[EXAMPLE])
    typed = (FRAME, SOURCES, MASSES)
    return spelt_out(settings, typed) == spelt_out(untouched, typed)


def calculation_of(settings: Context) -> Calculation:
    """The typed masses, checked, with their discounts."""
    frame = frame_of(settings)
    sources = []
    for number, values in enumerate(MASSES.numbers(settings).T, 1):
        try:
            source = Masses(values, sets.power_set(len(frame))[1:], frame)
        except InputError as error:
            raise InputError(f"Source {number}: {error}") from error
        by_context = _context_discounts(settings, number)
        rates = by_context if settings[CONTEXTUAL] else [_plain_discount(settings, number)]
        sources.append(Source(source, [settings[rate] for rate in rates]))
    return Calculation(sources, settings[RULE], [frame[int(key) - 1] for key in settings[GIVEN]])
