"""Two first pictures of mass functions: a coin with one witness, and two witnesses who disagree."""

from typing import Any

from credal_lab.analysis.view import Picture
from credal_lab.features.calculator import diagrams
from credal_lab.features.calculator.calculator import mass_texts
from credal_lab.settings.common import rounded
from credal_lab.settings.controls import Number
from evcore.belief.combination import combine
from evcore.belief.masses import Masses

COIN = ("heads", "tails")
SUSPECTS = ("the butler", "the cook")


def _reliability(key: str, label: str, default: float) -> Number:
    help_ = "The chance that the witness really saw it, and is not just guessing."
    return Number(key, label, help_, default=default, low=0.0, high=0.99, step=0.01)


RELIABILITY = _reliability("reliability", "The witness's reliability", 0.3)
FIRST = _reliability("first", "First witness's reliability", 0.6)
SECOND = _reliability("second", "Second witness's reliability", 0.5)


def _witness(frame: tuple[str, ...], says: str, reliability: float) -> Masses:
    return Masses.from_dict({says: 1}, frame).discount(1 - reliability)


def _in_the_calculator(frame: tuple[str, str], first: float, second: float) -> dict[str, Any]:
    """Two witnesses of these reliabilities, each for one of the two answers."""
    sources = [{1: first, 3: rounded(1 - first, 12)}, {2: second, 3: rounded(1 - second, 12)}]
    return {"example": "coin", "frame": ", ".join(frame), "m": mass_texts(sources, len(frame))}


def draw_coins(reliability: float) -> Picture:
    fair = Masses.from_dict({"heads": 0.5, "tails": 0.5}, COIN)
    coins = {
        "a coin tested as fair": fair,
        "a coin never seen": _witness(COIN, "heads", 0),
        "a witness says heads": _witness(COIN, "heads", reliability),
    }
    sentence = (
        "You would bet evenly on both coins, but only the first is known to be fair. "
        f"The witness moves {reliability:.0%} of the mass to heads."
    )
    return Picture(diagrams.picture(coins), sentence)


def link_coins(reliability: float) -> dict[str, Any]:
    return _in_the_calculator(COIN, reliability, 0)


def draw_witnesses(first: float, second: float) -> Picture:
    sources = [_witness(SUSPECTS, SUSPECTS[0], first), _witness(SUSPECTS, SUSPECTS[1], second)]
    joint = combine(sources, "conjunctive")
    rows = ["first witness", "second witness", "both, multiplied", "conflict removed"]
    named = dict(zip(rows, [*sources, joint, joint.normalize()], strict=True))
    sentence = (
        f"They cannot both be right, so {joint.mass(())[0]:.2f} of the joint mass is conflict. "
        "Dempster's rule removes it and rescales the rest."
    )
    return Picture(diagrams.picture(named), sentence)


def link_witnesses(first: float, second: float) -> dict[str, Any]:
    return _in_the_calculator(SUSPECTS, first, second)
