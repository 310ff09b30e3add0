"""Two sources under the conjunctive, Dempster's, Yager's and the disjunctive rule."""

import operator
from collections import defaultdict
from fractions import Fraction

from credal_lab.features.exercises.draws import Draws, require
from credal_lab.features.exercises.model import Box, Exercise, Step, Table
from credal_lab.features.exercises.paper import (
    EMPTY,
    Frame,
    MassFunction,
    added,
    is_pleasant,
    worked,
    written,
)
from credal_lab.features.exercises.stories import draw_story

_OPERATIONS = {"∩": operator.and_, "∪": operator.or_}


def _pooled(frame: Frame, side: MassFunction, top: MassFunction, sign: str) -> tuple[Table, dict[int, Box]]:
    """The table of products, and the sum of each set's cells."""
    terms = defaultdict(list)
    rows = [[sign, *(f"{frame.name(right)}: {written(top[right])}" for right in top)]]
    for left in side:
        rows.append([f"{frame.name(left)}: {written(side[left])}"])
        for right in top:
            subset = _OPERATIONS[sign](left, right)
            terms[subset].append(side[left] * top[right])
            rows[-1].append(f"{frame.name(subset)}: {written(terms[subset][-1])}")
    sums = {subset: added(f"m({frame.name(subset)})", terms[subset]) for subset in frame.in_order(terms)}
    return Table("The table of products", rows), sums


def exercise(draws: Draws) -> Exercise:
    story, frame = draw_story(draws, 3)
    first = draws.masses(frame, 3, parts=10)
    second = draws.masses(frame, draws.one([2, 3]), parts=10)
    intersections, conjunctive = _pooled(frame, first, second, "∩")
    # With less conflict, rounding would hide the difference between the rules.
    require(EMPTY in conjunctive and conjunctive[EMPTY].number >= Fraction(1, 10))
    conflict = conjunctive.pop(EMPTY)
    kept = 1 - conflict.number
    dempster = [
        worked(box.label, f"{written(box.number)} / {written(kept)}", box.number / kept)
        for box in conjunctive.values()
    ]
    require(all(is_pleasant(box.number) for box in dempster))
    unions, disjunctive = _pooled(frame, first, second, "∪")
    require(len(disjunctive) > 1)
    smallest, *_, ignorance = conjunctive.values()
    steps = [
        Step(
            "Trust both sources: combine them by the conjunctive rule.",
            "Pair each set of one source with each set of the other. Multiply their masses, and give the "
            "product to what the two sets have in common. Then add up each set's products.",
            list(conjunctive.values()),
            intersections,
        ),
        Step(
            "Find the conflict: the mass that the conjunctive rule leaves on the empty set.",
            "Add the products of the pairs that have nothing in common.",
            [conflict],
        ),
        Step(
            "Combine the sources by Dempster's rule.",
            "Remove the conflict. Divide each other conjunctive mass by what remains, 1 − m(∅).",
            dempster,
        ),
        Step(
            "Find these two masses under Yager's rule.",
            "Start from the conjunctive masses, and move the conflict to Ω. No other mass changes.",
            [added(smallest.label, [smallest.number]), added("m(Ω)", [ignorance.number, conflict.number])],
        ),
        Step(
            "Suppose only that at least one source is right: combine them by the disjunctive rule.",
            "Take the same products, but give each to the union of its two sets.",
            list(disjunctive.values()),
            unions,
        ),
    ]
    given = [frame.table(f"From {story.sources[k]}", masses) for k, masses in enumerate([first, second])]
    return Exercise(f"{story.opening} {frame.sentence} The two sources are independent.", given, steps)
