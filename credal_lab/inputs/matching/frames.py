"""The classes on which sources are pooled, and which of them each source's own classes stand for."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from credal_lab.inputs.matching.classes import guess_pairs, paired_by_name

_CHANCE_OF = re.compile(r"\.?(?:pred|proba?|probability|pr?|score)(?:[\s_.:]+(.+)|\((.+)\))", re.IGNORECASE)
_NEGATED = re.compile(r"(?:not|non)[\s_.-]+(.+)", re.IGNORECASE)
_THE_REST = re.compile(r"others?|(the )?rest|else", re.IGNORECASE)
_NO_OPINION = re.compile(r"unsure|not sure|unknown|undecided|abstain|don.?t know|\?", re.IGNORECASE)


class Meanings(NamedTuple):
    """parts: for each of a source's names, the classes that it stands for; none where nothing tells."""

    parts: dict[str, list[str]]
    is_guessed: bool = False


def _bare(name: str) -> str:
    found = _CHANCE_OF.fullmatch(name)
    return found[1] or found[2] if found else name


def usual_meanings(names: Sequence[str], classes: Sequence[str], codes: Mapping[str, str]) -> Meanings:
    spelt = {name.casefold() for name in classes}
    bare = {name: _bare(name) for name in names if not {name.casefold(), _bare(name).casefold()} & spelt}
    parts = {name: list(classes) for name, text in bare.items() if _NO_OPINION.fullmatch(text)}
    for name, text in bare.items():
        negated = _NEGATED.fullmatch(text)
        if negated and (opposite := paired_by_name([negated[1]], classes, codes).get(negated[1])):
            parts[name] = [each for each in classes if each != opposite]
    rests = [name for name, text in bare.items() if _THE_REST.fullmatch(text)]
    plain = [name for name in names if name not in (*parts, *rests)]
    pairs, is_guessed = guess_pairs(plain, classes, codes) if plain else ({}, False)
    parts |= {name: [paired] if paired else [] for name, paired in pairs.items()}
    parts |= {name: [each for each in classes if each not in pairs.values()] for name in rests}
    return Meanings({name: parts[name] for name in names}, is_guessed)


def shared_frame(frames: Sequence[Sequence[str]]) -> list[str]:
    """For sources whose true classes nobody knows: all that they name, each once."""

    def is_a_class(name: str) -> bool:
        return not (_NO_OPINION.fullmatch(name) or _THE_REST.fullmatch(name))

    def unlikeliness(frame: Sequence[str]) -> tuple[bool, int]:
        return all(_bare(name).isdecimal() for name in frame), -len(frame)

    classes: list[str] = []
    for frame in sorted(frames, key=unlikeliness):
        parts = usual_meanings(frame, classes, {}).parts if classes else {name: [] for name in frame}
        # A source that shares no class with the others has only named them otherwise. The user must say how.
        if not classes or any(parts.values()):
            classes += filter(is_a_class, (_bare(name) for name in frame if not parts[name]))
    ordered = sorted(set(classes))
    return sorted(ordered, key=int) if all(map(str.isdecimal, ordered)) else ordered
