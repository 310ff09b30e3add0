"""Belief and plausibility from one mass function."""

from credal_lab.features.exercises.draws import Draws, require, winner
from credal_lab.features.exercises.model import Exercise, Step
from credal_lab.features.exercises.paper import worked, written
from credal_lab.features.exercises.stories import draw_story


def exercise(draws: Draws) -> Exercise:
    story, frame = draw_story(draws, 4)
    masses = draws.masses(frame, 5, parts=20)
    pair = draws.one(frame.of_size(2))
    asked = [pair, draws.one(frame.of_size(3))]
    beliefs = [frame.belief(masses, subset) for subset in asked]
    plausibilities = [frame.plausibility(masses, subset) for subset in asked]
    require(0 < beliefs[0].number < beliefs[1].number and plausibilities[0].number < 1)
    known = " + ".join(written(mass) for subset, mass in masses.items() if subset != frame.whole)
    rest = frame.name(frame.whole - pair)
    opposites = {"bel": plausibilities[0].number, "pl": beliefs[0].number}
    contour = [frame.plausibility(masses, single) for single in frame.of_size(1)]
    steps = [
        Step(
            "Find the missing mass. It is the share of the evidence that says nothing.",
            "The masses add up to 1.",
            [worked("m(Ω)", f"1 − ({known})", masses[frame.whole])],
        ),
        Step(
            "Find the belief in each of these sets: how far the evidence proves it.",
            "For bel(A), add the masses of the sets that lie wholly inside A. A itself is one of them.",
            beliefs,
        ),
        Step(
            "Find their plausibility: how far the evidence leaves each possible.",
            "For pl(A), add the masses of the sets that share an answer with A. Ω is one of them.",
            plausibilities,
        ),
        Step(
            f"Without the table, find the belief and plausibility of {rest}.",
            f"This set is the opposite of {frame.name(pair)}. "
            "bel(not A) = 1 − pl(A), and pl(not A) = 1 − bel(A).",
            [worked(f"{kind}({rest})", f"1 − {written(x)}", 1 - x) for kind, x in opposites.items()],
        ),
        Step(
            "Which single answer is the most plausible?",
            "For each answer, add the masses of the sets that contain it.",
            [*contour, winner("Best answer", frame.answers, contour, max, "the greatest plausibility")],
        ),
    ]
    given = frame.table(f"From {story.sources[0]}", masses, hidden=frame.whole)
    return Exercise(f"{story.opening} {frame.sentence}", [given], steps)
