"""The topics, the page's controls, and the exercise that a topic and a seed give."""

from contextlib import suppress
from functools import lru_cache

from credal_lab.features.exercises import belief, combination, decisions, discounting, eknn
from credal_lab.features.exercises.draws import Draws, Unsuitable
from credal_lab.features.exercises.model import Exercise
from credal_lab.settings.controls import Choice, Whole

_TOPICS = {
    "belief": ("Belief and plausibility", belief.exercise),
    "combination": ("Rules of combination", combination.exercise),
    "discounting": ("Discounting", discounting.exercise),
    "decisions": ("Decisions", decisions.exercise),
    "eknn": ("EK-NN by hand", eknn.exercise),
}
TITLES = {topic: title for topic, (title, _) in _TOPICS.items()}
TOPIC = Choice("topic", "Topic", "What to practise.", default="belief", options=TITLES, place="nowhere")
SEED = Whole(
    "seed",
    "Seed",
    "Another seed gives another exercise. The same seed always gives the same one.",
    default=1,
    low=0,
    high=999_999,
    typed=True,
)
CONTROLS = (TOPIC, SEED)


@lru_cache(maxsize=256)
def exercise(topic: str, seed: int) -> Exercise:
    # Each topic has its own draws, and the next topic or the next seed has the next story.
    draws = Draws(101 * seed + list(_TOPICS).index(topic))
    _, make = _TOPICS[topic]
    while True:
        with suppress(Unsuitable):
            return make(draws)
