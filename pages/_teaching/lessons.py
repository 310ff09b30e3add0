"""The course."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from evcore.lab.results.view import Picture
from evcore.lab.settings.controls import Choice, Control, Number, Whole
from pages._teaching import lesson_pictures as pictures


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """link: what opens `page` on the same numbers; the controls' values are added to it, or given to it.

    picture: drawn from those values, where it is not the page's own.
    """

    title: str
    text: str
    controls: Sequence[Control[Any]]
    question: str
    answers: tuple[str, ...]
    solve: Callable[[Sequence[str]], pictures.Solution]
    page: str
    link: Mapping[str, Any] | Callable[..., Mapping[str, Any]]
    picture: Callable[..., Picture] | None = None

    def link_for(self, values: Mapping[str, Any]) -> Mapping[str, Any]:
        return self.link(**values) if callable(self.link) else {**self.link, **values}

    def draw(self, values: Mapping[str, Any]) -> Picture:
        if self.picture:
            return self.picture(**values)
        return pictures.explorer_picture(self.page, self.link_for(values))


def _reliability(key: str, label: str, default: float) -> Number:
    help_ = "The chance that the witness really saw it, and is not just guessing."
    return Number(key, label, help_, default=default, low=0.0, high=0.99, step=0.01)


LESSONS = {
    "ignorance": Lesson(
        title="Ignorance is not probability",
        text="A probability must share all its weight among single answers, even when you know nothing. "
        "A **mass function** may leave weight on a *set* of answers: “heads or tails, I cannot say which”. "
        "**Belief** in an answer is the mass that points to it. "
        "**Plausibility** adds all the mass that might.",
        controls=[_reliability("reliability", "The witness's reliability", 0.3)],
        question="A witness who is 60% reliable says heads. What is your belief in tails?",
        answers=("0", "0.2", "0.4"),
        solve=pictures.solve_coins,
        page="combine",
        link=pictures.link_coins,
        picture=pictures.draw_coins,
    ),
    "combining": Lesson(
        title="Combining and conflict",
        text="One witness accuses the butler and another the cook. "
        "To pool independent evidence, take a set from each, keep what the two have in common, and "
        "multiply their masses. When they have nothing in common, the product is **conflict**.",
        controls=[
            _reliability("first", "First witness's reliability", 0.6),
            _reliability("second", "Second witness's reliability", 0.5),
        ],
        question="Make both witnesses 90% reliable. How large will the conflict be?",
        answers=("0.1", "0.5", "0.81"),
        solve=pictures.solve_witnesses,
        page="combine",
        link=pictures.link_witnesses,
        picture=pictures.draw_witnesses,
    ),
    "neighbours": Lesson(
        title="Neighbours as evidence",
        text="To name a flower, ask the K most similar flowers that you know. "
        "Each is a witness for its own species, and the further away it is, the less you trust "
        "it; γ sets how fast that trust fades. Dempster's rule pools what they say.",
        controls=[
            Whole("k", "Neighbours (K)", "How many flowers are heard.", default=9, low=1, high=30),
            Number(
                "gamma",
                "Fading with distance (γ)",
                "The larger, the sooner ignorance takes over.",
                default=2.0,
                low=0.05,
                high=50.0,
                log=True,
            ),
        ],
        question="A flower has petals 15 cm long, twice the longest known. What gets most of the mass?",
        answers=("Virginica, the nearest species", "Ignorance", "Conflict"),
        solve=pictures.solve_far_flower,
        page="classify",
        link=pictures.IRIS,
    ),
    "prototypes": Lesson(
        title="A few prototypes are enough",
        text="In place of every flower, keep a few typical ones, the stars in the picture. "
        "Training moves them and learns how far each can be trusted. A **penalty** "
        "charges for that trust, so prototypes that add little fall silent.",
        controls=[
            Whole("prototypes", "Prototypes", "How many typical flowers to keep.", default=6, low=2, high=15),
            Number(
                "penalty",
                "Penalty (λ)",
                "The price of trusting a prototype.",
                default=0.0,
                low=0.0,
                high=5.0,
                step=0.25,
            ),
        ],
        question="Raise the penalty from 0 to 5. What happens to ignorance about the flowers in the data?",
        answers=("It falls", "It rises"),
        solve=pictures.solve_penalty,
        page="classify",
        link=pictures.NETWORK,
    ),
    "logistic": Lesson(
        title="What logistic regression hides",
        text="Ordinary logistic regression already pools evidence: "
        "each feature is a witness for or against the disease. It then reports one probability, and so "
        "hides whether the witnesses were silent or were contradicting each other.",
        controls=[
            Whole("v0_1", "Age", "The patient's age in years.", default=60, low=15, high=64),
            Number(
                "v0_2", "LDL cholesterol", "The “bad” cholesterol.", default=3.0, low=1.0, high=15.0, step=0.1
            ),
        ],
        question="A man of 20 has a very high LDL of 12. Which will be larger?",
        answers=("Ignorance", "Conflict"),
        solve=pictures.solve_young_man,
        page="classify",
        link=pictures.HEART,
    ),
    "labels": Lesson(
        title="Doubtful labels",
        text="Experts are often unsure, and usually know when. A label with doubt 0.3 is a mass function: "
        "0.7 on the named class, and 0.3 on “any class”. "
        "Here a simulated expert is wrong exactly as often as they doubt.",
        controls=[
            Number(
                "doubt",
                "The expert's mean doubt",
                "Also the share of labels that are wrong.",
                default=0.3,
                low=0.0,
                high=0.7,
                step=0.05,
            )
        ],
        question="At a mean doubt of 0.6, most labels are wrong. "
        "If the doubt is kept, how often will the classifier be wrong?",
        answers=("Less than a quarter of the time", "A quarter of the time or more"),
        solve=pictures.solve_labels,
        page="labels",
        link=pictures.NOISY,
    ),
    "partitions": Lesson(
        title="Credal partitions",
        text="Point 6 is as close to one wing as to the other. Point 12 is close to neither. "
        "Fuzzy clustering would call both “about half and half”. A **credal partition** "
        "gives each point a mass function, so 6 can belong to *either* cluster and 12 to *none*.",
        controls=[
            Number(
                "delta",
                "Outlier distance (δ)",
                "A point further than this from every cluster is an outlier.",
                default=5.0,
                low=1.0,
                high=20.0,
                step=0.5,
            ),
            Number(
                "alpha",
                "Cost of hesitating (α)",
                "The higher, the fewer points are left between clusters.",
                default=1.0,
                low=0.0,
                high=5.0,
                step=0.25,
            ),
        ],
        question="Raise δ to 20. What becomes of point 12?",
        answers=("It stays an outlier", "It is taken in by the clusters"),
        solve=pictures.solve_delta,
        page="cluster",
        link=pictures.BUTTERFLY,
    ),
    "dissimilarity": Lesson(
        title="Dissimilarity as conflict",
        text="Sometimes you only know how different each two objects are. "
        "EVCLUS looks for mass functions that **conflict** as much as their objects differ. Beyond "
        "the distance d0, two objects should almost surely be in different clusters. "
        "These are the butterfly's twelve points again.",
        controls=[
            Number(
                "d0",
                "Far apart from (d0)",
                "The distance at which conflict should be nearly total.",
                default=11.0,
                low=2.0,
                high=25.0,
                step=0.5,
            )
        ],
        question="Point 1 is the left wing's tip, 3 is beside it, 6 is the bridge and 11 the other tip. "
        "With d0 lowered to 4, which pair will conflict most?",
        answers=("Points 1 and 3", "Points 1 and 6", "Points 1 and 11"),
        solve=pictures.solve_pairs,
        page="cluster",
        link=pictures.CONFLICTS,
    ),
}
TITLES = {key: f"{number}. {lesson.title}" for number, (key, lesson) in enumerate(LESSONS.items(), 1)}
TITLES["glossary"] = "Glossary"
LESSON = Choice(
    "lesson", "Lesson", "Which lesson is open.", default="ignorance", options=TITLES, place="nowhere"
)
CONTROLS = (LESSON, *(control for lesson in LESSONS.values() for control in lesson.controls))
