"""The course. Every answer is computed when it is checked; none is written down."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evcore.analysis.analysis import from_link
from evcore.analysis.evaluation import Trial
from evcore.analysis.labelling import hard_and_soft
from evcore.analysis.settings import Form, Number
from evcore.analysis.verdicts import statuses
from evcore.analysis.views.base import Picture
from evcore.belief.combination import combine
from evcore.belief.masses import Masses, stack
from evcore.cluster.comparison import conflict_matrix
from evcore.viz import charts
from evcore.viz.figure import Panels

COIN, SUSPECTS = ("heads", "tails"), ("the butler", "the cook")
_IRIS = {"data": "iris", "method": "eknn"}
_NETWORK = {"data": "iris", "method": "network"}
_HEART = {"data": "heart", "method": "logistic", "view": "explain", "row": 0}
_NOISY = {"data": "iris", "labels": "simulated", "method": "mixture", "covariance": "tied"}
_ECM = {"data": "butterfly", "method": "ecm"}
_EVCLUS = {"data": "butterfly", "method": "evclus", "view": "conflict"}


@dataclass(frozen=True)
class Lesson:
    """`solve` gives the right answer's position, and the working. `link` opens the explorer's `page`."""

    title: str
    text: str
    draw: Callable[[Form], Picture]
    question: str
    answers: tuple[str, ...]
    solve: Callable[["Lesson"], tuple[int, str]]
    page: str
    link: Mapping[str, Any]


def _witness(frame: tuple[str, ...], says: str, reliability: float) -> Masses:
    return Masses.from_dict({says: 1}, frame).discount(1 - reliability)


def _reliability(key: str, label: str, default: float) -> Number:
    return Number(
        key,
        label,
        "The chance that the witness really saw it, and is not just guessing.",
        default,
        0.0,
        0.99,
        0.01,
    )


def _stacked(masses: Masses, rows: list[str]) -> Panels:
    names = [" or ".join(np.array(masses.classes)[members]) or "conflict" for members in masses.focal]
    panels = Panels(height=300).add(charts.stacked_masses(masses.values, masses.focal, names, rows))
    return panels.categories("y", rows).axis("x", "mass", range=[0, 1])


def _nearest(lesson: Lesson, value: float) -> int:
    return int(np.abs(np.array(lesson.answers, dtype=float) - value).argmin())


def _draw_coins(form: Form) -> Picture:
    reliability = form.ask(_reliability("reliability", "The witness's reliability", 0.3))
    seen = _witness(COIN, "heads", reliability)
    sources = stack([Masses.from_dict({"heads": 0.5, "tails": 0.5}, COIN), _witness(COIN, "heads", 0), seen])
    sentence = (
        "You would bet evenly on both coins, but only the first is known to be fair. "
        f"The witness moves {reliability:.0%} of the mass to heads."
    )
    return Picture(
        _stacked(sources, ["a coin tested as fair", "a coin never seen", "a witness says heads"]).spec(),
        sentence,
    )


def _solve_coins(lesson: Lesson) -> tuple[int, str]:
    seen = _witness(COIN, "heads", 0.6)
    belief, plausibility = seen.belief("tails")[0], seen.plausibility("tails")[0]
    return (
        _nearest(lesson, belief),
        f"Belief in tails is {belief:g}: a witness who may be guessing is no evidence for the opposite. "
        f"Its plausibility is {plausibility:g}.",
    )


def _testimonies(first: float, second: float) -> list[Masses]:
    return [_witness(SUSPECTS, says, trust) for says, trust in zip(SUSPECTS, (first, second), strict=True)]


def _draw_witnesses(form: Form) -> Picture:
    sources = _testimonies(
        form.ask(_reliability("first", "First witness's reliability", 0.6)),
        form.ask(_reliability("second", "Second witness's reliability", 0.5)),
    )
    joint = combine(sources, "conjunctive")
    rows = ["first witness", "second witness", "both, multiplied", "conflict removed"]
    sentence = (
        f"They cannot both be right, so {joint.mass(())[0]:.0%} of the joint mass is conflict. "
        "Dempster's rule removes it and rescales the rest."
    )
    return Picture(_stacked(stack([*sources, joint, joint.normalize()]), rows).spec(), sentence)


def _solve_witnesses(lesson: Lesson) -> tuple[int, str]:
    joint = combine(_testimonies(0.9, 0.9), "conjunctive")
    conflict, left = joint.mass(())[0], joint.normalize().mass(SUSPECTS[0])[0]
    return (
        _nearest(lesson, conflict),
        f"The conflict is 0.9 × 0.9 = {conflict:.2f}. Each suspect then keeps {left:.2f}, which looks calm: "
        "always read the conflict too.",
    )


def _live(task: str, link: Mapping[str, Any], *controls: Number) -> Callable[[Form], Picture]:
    def draw(form: Form) -> Picture:
        picture = from_link(
            task, {**link, **{control.key: form.ask(control) for control in controls}}
        ).picture()
        return replace(picture, plane=None, table=None)

    return draw


def _solve_far_flower(lesson: Lesson) -> tuple[int, str]:
    found = from_link("classify", _IRIS).model.predict_interval([[15, 2]])
    masses = [found.belief[0, 2], found.ignorance[0], found.conflict[0]]
    return (
        int(np.argmax(masses)),
        f"Ignorance is {masses[1]:.3f}. "
        "Its nearest neighbours are all virginica, but they are too far away to be trusted.",
    )


def _solve_penalty(lesson: Lesson) -> tuple[int, str]:
    free, penalised = (
        from_link("classify", {**_NETWORK, "penalty": penalty}).result.of_rows().interval.ignorance.mean()
        for penalty in (0, 5)
    )
    return (
        int(penalised > free),
        f"Mean ignorance goes from {free:.3f} to {penalised:.3f}: "
        "fewer and fainter witnesses leave more unsaid.",
    )


def _solve_young_man(lesson: Lesson) -> tuple[int, str]:
    found = from_link("classify", _HEART).model.predict_interval([[20, 12]])
    ignorance, conflict = found.ignorance[0], found.conflict[0]
    return (
        int(conflict > ignorance),
        f"Conflict is {conflict:.2f} and ignorance {ignorance:.2f}: "
        "his age speaks loudly against disease, and his cholesterol for it.",
    )


def _draw_labels(form: Form) -> Picture:
    doubt = form.ask(
        Number(
            "doubt",
            "The expert's mean doubt",
            "Also the share of labels that are wrong.",
            0.3,
            0.0,
            0.7,
            0.05,
        )
    )
    return hard_and_soft(from_link("classify", {**_NOISY, "doubt": doubt}))


def _solve_labels(lesson: Lesson) -> tuple[int, str]:
    analysis = from_link("classify", {**_NOISY, "doubt": 0.6})
    hard, soft = (Trial(analysis.data).run(analysis.model, is_hard).error for is_hard in (True, False))
    return (
        int(soft >= 0.25),
        f"With the doubt kept, the error is {soft:.0%}; without it, {hard:.0%}. "
        "The few confident labels anchor the classes, and the data's shape does the rest.",
    )


def _solve_delta(lesson: Lesson) -> tuple[int, str]:
    verdicts = statuses(from_link("cluster", {**_ECM, "delta": 20}).result)
    return (
        int(verdicts.sizes[11] > 0),
        f"With δ = 20, point 12 is assigned to: {verdicts.row_names[11]}. "
        "A row is an outlier only while every cluster is further away than δ.",
    )


def _solve_pairs(lesson: Lesson) -> tuple[int, str]:
    conflicts = conflict_matrix(from_link("cluster", {**_EVCLUS, "d0": 4}).model.masses_)[0, [2, 5, 10]]
    return int(
        conflicts.argmax()
    ), "With d0 = 4, the three conflicts are {:.2f}, {:.2f} and {:.2f}: they grow with distance.".format(
        *conflicts
    )


LESSONS = {
    "ignorance": Lesson(
        "Ignorance is not probability",
        "A probability must share all its weight among single answers, even when you know nothing. "
        "A **mass function** may leave weight on a *set* "
        "of answers: “heads or tails, I cannot say which”. **Belief** in an answer is the mass that points "
        "to it. **Plausibility** adds all the mass that might.",
        _draw_coins,
        "A witness who is 60% reliable says heads. What is your belief in tails?",
        ("0", "0.2", "0.4"),
        _solve_coins,
        "combine",
        {"example": "coin"},
    ),
    "combining": Lesson(
        "Combining and conflict",
        "One witness accuses the butler and another the cook. "
        "To pool independent evidence, take a set from each, keep what the two have in common, and "
        "multiply their masses. When they have nothing in common, the product is **conflict**.",
        _draw_witnesses,
        "Make both witnesses 90% reliable. How large will the conflict be?",
        ("0.1", "0.5", "0.81"),
        _solve_witnesses,
        "combine",
        {"example": "doctors"},
    ),
    "neighbours": Lesson(
        "Neighbours as evidence",
        "To name a flower, ask the K most similar flowers that you know. "
        "Each is a witness for its own species, and the further away it is, the less you trust "
        "it; γ sets how fast that trust fades. Dempster's rule pools what they say.",
        _live(
            "classify",
            _IRIS,
            Number("k", "Neighbours (K)", "How many flowers are heard.", 9, 1, 30),
            Number(
                "gamma",
                "Fading with distance (γ)",
                "The larger, the sooner ignorance takes over.",
                2.0,
                0.05,
                50.0,
                log=True,
            ),
        ),
        "A flower has petals 15 cm long, twice the longest known. What gets most of the mass?",
        ("Virginica, the nearest species", "Ignorance", "Conflict"),
        _solve_far_flower,
        "classify",
        _IRIS,
    ),
    "prototypes": Lesson(
        "A few prototypes are enough",
        "In place of every flower, keep a few typical ones, the stars in the picture. "
        "Training moves them and learns how far each can be trusted. A **penalty** "
        "charges for that trust, so prototypes that add little fall silent.",
        _live(
            "classify",
            _NETWORK,
            Number("prototypes", "Prototypes", "How many typical flowers to keep.", 6, 2, 15),
            Number("penalty", "Penalty (λ)", "The price of trusting a prototype.", 0.0, 0.0, 5.0, 0.25),
        ),
        "Raise the penalty from 0 to 5. What happens to ignorance about the flowers in the data?",
        ("It falls", "It rises"),
        _solve_penalty,
        "classify",
        _NETWORK,
    ),
    "logistic": Lesson(
        "What logistic regression hides",
        "Ordinary logistic regression already pools evidence: "
        "each feature is a witness for or against the disease. It then reports one probability, and so "
        "hides whether the witnesses were silent or were contradicting each other.",
        _live(
            "classify",
            _HEART,
            Number("v0_1", "Age", "The patient's age in years.", 60, 15, 64),
            Number("v0_2", "LDL cholesterol", "The “bad” cholesterol.", 3.0, 1.0, 15.0, 0.1),
        ),
        "A man of 20 has a very high LDL of 12. Which will be larger?",
        ("Ignorance", "Conflict"),
        _solve_young_man,
        "classify",
        _HEART,
    ),
    "labels": Lesson(
        "Doubtful labels",
        "Experts are often unsure, and usually know when. A label with doubt 0.3 is a mass function: "
        "0.7 on the named class, and 0.3 on “any class”. Here a "
        "simulated expert is wrong exactly as often as they doubt.",
        _draw_labels,
        "At a mean doubt of 0.6, most labels are wrong. "
        "If the doubt is kept, how often will the classifier be wrong?",
        ("Less than a quarter of the time", "A quarter of the time or more"),
        _solve_labels,
        "labels",
        _NOISY,
    ),
    "partitions": Lesson(
        "Credal partitions",
        "Point 6 is as close to one wing as to the other. Point 12 is close to neither. "
        "Fuzzy clustering would call both “about half and half”. A **credal "
        "partition** gives each point a mass function, so 6 can belong to *either* cluster and 12 to *none*.",
        _live(
            "cluster",
            _ECM,
            Number(
                "delta",
                "Outlier distance (δ)",
                "A point further than this from every cluster is an outlier.",
                5.0,
                1.0,
                20.0,
                0.5,
            ),
            Number(
                "alpha",
                "Cost of hesitating (α)",
                "The higher, the fewer points are left between clusters.",
                1.0,
                0.0,
                5.0,
                0.25,
            ),
        ),
        "Raise δ to 20. What becomes of point 12?",
        ("It stays an outlier", "It is taken in by the clusters"),
        _solve_delta,
        "cluster",
        _ECM,
    ),
    "dissimilarity": Lesson(
        "Dissimilarity as conflict",
        "Sometimes you only know how different each two objects are. "
        "EVCLUS looks for mass functions that **conflict** as much as their objects differ. Beyond "
        "the distance d0, two objects should almost surely be in different clusters. "
        "These are the butterfly's twelve points again.",
        _live(
            "cluster",
            _EVCLUS,
            Number(
                "d0",
                "Far apart from (d0)",
                "The distance at which conflict should be nearly total.",
                11.0,
                2.0,
                25.0,
                0.5,
            ),
        ),
        "Point 1 is the left wing's tip, 3 is beside it, 6 is the bridge and 11 the other tip. "
        "With d0 lowered to 4, which pair will conflict most?",
        ("Points 1 and 3", "Points 1 and 6", "Points 1 and 11"),
        _solve_pairs,
        "cluster",
        _EVCLUS,
    ),
}
