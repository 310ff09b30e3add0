"""EK-NN with three neighbours, of which two agree. Each γ makes the trust halve over a whole d²."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import product

from credal_lab.features.exercises.draws import Draws, require, winner
from credal_lab.features.exercises.model import Box, Exercise, Step, Table
from credal_lab.features.exercises.paper import Frame, is_pleasant, worked

# What is classified, its classes, and what is measured.
_STORIES = (
    ("patient", ("flu", "cold"), ("fever", "cough")),
    ("apple", ("eating", "cooking"), ("size", "sourness")),
    ("bird", ("finch", "sparrow"), ("wing", "beak")),
    ("wine", ("young", "aged"), ("colour", "tannin")),
)
_ALPHAS = (Fraction(1, 2), Fraction(2, 3), Fraction(4, 5), Fraction(1))
_RANKS = ("Nearest", "Second", "Third")
_NAMES = "ABCDE"
_worked = partial(worked, as_fraction=True)


@dataclass(frozen=True)
class _Case:
    """A known case, placed relative to the new one."""

    label: str
    across: int
    up: int

    @property
    def squared(self) -> int:
        return self.across**2 + self.up**2


def _cases(draws: Draws, halving: dict[str, int]) -> list[_Case]:
    """Five cases at different distances, nearest first."""
    every = [_Case(*each) for each in product(halving, range(-4, 5), range(-4, 5))]
    simple = [case for case in every if case.squared in range(0, 11, halving[case.label])]
    near = draws.some(simple, len(_RANKS))
    require(len({case.label for case in near}) == 2)
    reach = max(case.squared for case in near)
    far = draws.some([case for case in every if reach < case.squared <= 20], 2)
    require(len({case.squared for case in near + far}) == len(_NAMES))
    return sorted(near + far, key=lambda case: case.squared)


def _pooling(frame: Frame, labels: Sequence[str], trusts: Sequence[Fraction]) -> list[Step]:
    lone, shared = sorted(frame.answers, key=labels.count)
    first, second = (trust for label, trust in zip(labels, trusts, strict=True) if label == shared)
    other = trusts[labels.index(lone)]
    doubt = (1 - first) * (1 - second)
    support = 1 - doubt
    kept = 1 - support * other
    factors = {f"{{{shared}}}": (support, 1 - other), f"{{{lone}}}": (doubt, other), "Ω": (doubt, 1 - other)}
    masses = {
        name: _worked(f"m({name})", f"({left} × {right}) / ({kept})", left * right / kept)
        for name, (left, right) in factors.items()
    }
    require(all(map(is_pleasant, [kept, *(box.number for box in masses.values())])))
    by_class = [masses[f"{{{label}}}"] for label in frame.answers]
    return [
        Step(
            "Each neighbour puts the mass φ on its class, and the rest on Ω. "
            "Two of them agree: combine those two by Dempster's rule.",
            "They do not conflict. Ω gets the product of their masses on Ω, and their class gets the rest.",
            [
                _worked("m(Ω)", f"(1 − {first}) × (1 − {second})", doubt),
                _worked("m(their class)", f"1 − {doubt}", support),
            ],
        ),
        Step(
            "Combine that result with the remaining neighbour by Dempster's rule, and choose a class.",
            "The conflict is the product of the masses on the two classes. "
            "Divide each of the other three products by 1 − conflict.",
            [
                _worked("Conflict", f"{support} × {other}", 1 - kept),
                *by_class,
                masses["Ω"],
                winner("Best class", frame.answers, by_class, max, "the greater mass"),
            ],
        ),
    ]


def exercise(draws: Draws) -> Exercise:
    thing, classes, features = draws.one(_STORIES)
    halving = {label: draws.one([1, 2, 4, 5]) for label in classes}
    alpha = draws.one(_ALPHAS)
    cases = dict(zip(draws.some(_NAMES, len(_NAMES)), _cases(draws, halving), strict=True))
    x, y = draws.one(product(range(4, 7), repeat=2))
    rows, distances, ranks, trusts = [], [], [], []
    for name, case in sorted(cases.items()):
        rows.append([name, str(x + case.across), str(y + case.up), case.label])
        arithmetic = f"({x + case.across} − {x})² + ({y + case.up} − {y})²"
        distances.append(_worked(f"d²({name})", arithmetic, Fraction(case.squared)))
    for rank, (name, case) in zip(_RANKS, cases.items(), strict=False):
        ranks.append(Box(rank, name, f"{rank}, at d² = {case.squared}: {name}", list(_NAMES)))
        divisor = 2 ** (case.squared // halving[case.label])
        arithmetic = f"{alpha} × exp(−{case.squared} × γ({case.label})) = {alpha} × {Fraction(1, divisor)}"
        trusts.append(_worked(f"φ({rank.lower()})", arithmetic, alpha / divisor))
    require(all(Fraction(1, 10) <= trust.number < 1 for trust in trusts))
    labels = [case.label for case in cases.values()][: len(_RANKS)]
    steps = [
        Step(
            f"Find the squared distance, d², from the new {thing} to each known one.",
            "Take the difference in each score. Square the two differences, and add them.",
            distances,
        ),
        Step("Which are the three neighbours?", "They have the three smallest values of d².", ranks),
        Step(
            "Find how far each neighbour is trusted: φ = α exp(−γ d²), with the γ of its class.",
            "exp(−n ln 2) is 1 halved n times. So write γ d² as n ln 2, and halve α that many times.",
            trusts,
        ),
        *_pooling(Frame(classes), labels, [trust.number for trust in trusts]),
    ]
    gammas = [[label, f"(ln 2) / {span}" if span > 1 else "ln 2"] for label, span in halving.items()]
    story = (
        f"A new {thing} scores {x} for {features[0]} and {y} for {features[1]}. "
        f"{Frame(classes).sentence} Classify the {thing} by EK-NN, the evidential nearest-neighbour rule, "
        f"with K = 3 and α = {alpha}. Use the scores as they are, without scaling."
    )
    known = Table("The known cases", [["case", *features, "class"], *rows])
    return Exercise(story, [known, Table("How fast trust fades", [["class", "γ"], *gammas])], steps)
