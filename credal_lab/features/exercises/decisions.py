"""Choosing an act by its pignistic, lower and upper expected loss."""

from collections.abc import Callable, Mapping
from fractions import Fraction

from credal_lab.features.exercises.draws import Draws, require, winner
from credal_lab.features.exercises.model import Box, Exercise, Step, Table
from credal_lab.features.exercises.paper import weighted, worked, written
from credal_lab.features.exercises.stories import draw_story

# An act's loss under each answer.
Losses = Mapping[str, Fraction]


def exercise(draws: Draws) -> Exercise:
    story, frame = draw_story(draws, 3)
    masses = draws.masses(frame, 4, parts=20)
    require(all(20 % (mass / subset.bit_count()).denominator == 0 for subset, mass in masses.items()))
    acts: dict[str, Losses] = {
        story.act.format(guess): {
            truth: Fraction(0 if truth == guess else draws.one(range(2, 11))) for truth in frame.answers
        }
        for guess in frame.answers
    }
    acts[story.fallback] = dict.fromkeys(frame.answers, Fraction(draws.one(range(3, 6))))

    def probability(answer: str) -> Box:
        shares = [(mass, key.bit_count()) for key, mass in masses.items() if answer in frame.members(key)]
        arithmetic = " + ".join(written(mass) + (f" / {size}" if size > 1 else "") for mass, size in shares)
        return worked(f"BetP({answer})", arithmetic, sum((mass / size for mass, size in shares), Fraction()))

    def bound(losses: Losses, pick: Callable[..., Fraction]) -> list[tuple[Fraction, Fraction]]:
        return [(mass, pick(losses[each] for each in frame.members(key))) for key, mass in masses.items()]

    def choice(terms: Callable[[Losses], list[tuple[Fraction, Fraction]]]) -> list[Box]:
        expected = [weighted(f"Loss({act})", terms(losses)) for act, losses in acts.items()]
        return [*expected, winner("Best act", list(acts), expected, min, "the least loss")]

    pignistic = {answer: probability(answer) for answer in frame.answers}
    steps = [
        Step(
            "Find the pignistic probability, BetP, of each answer.",
            "Share each set's mass equally among its answers. Then add up each answer's shares.",
            list(pignistic.values()),
        ),
        Step(
            "Find each act's expected loss under those probabilities, and choose an act.",
            "Multiply each answer's probability by the act's loss for that answer, and add up.",
            choice(lambda losses: [(pignistic[answer].number, loss) for answer, loss in losses.items()]),
        ),
        Step(
            "Be an optimist: find each act's lower expected loss, and choose an act.",
            "Multiply each set's mass by the act's smallest loss within that set, and add up.",
            choice(lambda losses: bound(losses, min)),
        ),
        Step(
            "Be a pessimist: find each act's upper expected loss, and choose an act.",
            "Multiply each set's mass by the act's greatest loss within that set, and add up.",
            choice(lambda losses: bound(losses, max)),
        ),
    ]
    # The point of the exercise is that the attitude matters.
    require(len({step.boxes[-1].expected for step in steps[1:]}) > 1)
    rows = [[act, *map(written, losses.values())] for act, losses in acts.items()]
    table = Table("The loss of each act, for each true answer", [["act", *frame.answers], *rows])
    given = [frame.table(f"From {story.sources[0]}", masses), table]
    return Exercise(f"{story.opening} {frame.sentence} One act must be chosen.", given, steps)
