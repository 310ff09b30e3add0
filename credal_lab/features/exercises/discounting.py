"""Discounting a source, and what that does to belief and to conflict."""

from fractions import Fraction

from credal_lab.features.exercises.draws import Draws, require
from credal_lab.features.exercises.model import Exercise, Step
from credal_lab.features.exercises.paper import added, weighted, worked, written
from credal_lab.features.exercises.stories import draw_story

# Not a half, with which a student who keeps the wrong share would still be right.
_RATES = [Fraction(twentieths, 20) for twentieths in (2, 4, 5, 6, 8, 12)]


def exercise(draws: Draws) -> Exercise:
    story, frame = draw_story(draws, 3)
    source, other = draws.some(story.sources, 2)
    masses = draws.masses(frame, 4, parts=10)
    rate, further = draws.some(_RATES, 2)
    kept = 1 - rate
    *informative, whole = masses
    boxes = [weighted(f"m({frame.name(subset)})", [(kept, masses[subset])]) for subset in informative]
    ignorance = f"{written(kept)} × {written(masses[whole])} + {written(rate)}"
    boxes.append(worked("m(Ω)", ignorance, kept * masses[whole] + rate))
    discounted = {subset: box.number for subset, box in zip(masses, boxes, strict=True)}
    asked, certain = draws.some(informative, 2)
    clashing = [subset for subset in masses if not subset & certain]
    require(bool(clashing) and not all(subset & asked for subset in masses))
    kept_twice = kept * (1 - further)
    require(100 % kept_twice.denominator == 0)
    steps = [
        Step(
            f"The chance that {source} is unreliable is {written(rate)}. Discount the masses at that rate.",
            "Multiply every mass by 1 − rate. Then add the rate to the mass of Ω.",
            boxes,
        ),
        Step(
            f"Find the belief and plausibility of {frame.name(asked)} after discounting.",
            "Use the discounted masses. For belief, add those of the sets that lie wholly inside this one. "
            "For plausibility, add those of the sets that share an answer with it.",
            [frame.belief(discounted, asked), frame.plausibility(discounted, asked)],
        ),
        Step(
            f"A second source, {other}, puts all its mass on {frame.name(certain)}. "
            "How much does it conflict with the first, before and after the first is discounted?",
            f"Add the first source's masses on the sets that share no answer with {frame.name(certain)}.",
            [
                added("Conflict before", [masses[subset] for subset in clashing]),
                added("Conflict after", [discounted[subset] for subset in clashing]),
            ],
        ),
        Step(
            f"The discounted masses are discounted again, at the rate {written(further)}. "
            "Which single rate does the same as both?",
            "Each discount keeps the share 1 − rate. Multiply the two shares, and take that from 1.",
            [worked("Single rate", f"1 − {written(kept)} × {written(1 - further)}", 1 - kept_twice)],
        ),
    ]
    return Exercise(f"{story.opening} {frame.sentence}", [frame.table(f"From {source}", masses)], steps)
