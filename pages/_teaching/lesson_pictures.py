"""Each lesson's picture, and the answer to its question. Every answer is computed; none is written down.

A function that solves a question gives the position of the right answer, and the working.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evcore.belief.combination import combine
from evcore.belief.masses import Masses, stack
from evcore.cluster.comparison import conflict_matrix
from evcore.lab.charts import charts
from evcore.lab.charts.figure import Panels, Spec
from evcore.lab.results.evaluation import Trial
from evcore.lab.results.view import Picture
from evcore.lab.settings.common import rounded
from evcore.lab.tasks import from_link
from pages._teaching.calculator import mass_texts
from pages._tools.labelling import hard_and_soft

Solution = tuple[int, str]
COIN = ("heads", "tails")
SUSPECTS = ("the butler", "the cook")
IRIS = {"data": "iris", "method": "eknn", "k": 9, "alpha": 0.95, "gamma": 2}
NETWORK = {"data": "iris", "method": "network", "prototypes": 6}
HEART = {"data": "heart", "method": "logistic", "ridge": 0, "view": "explain", "row": 0}
NOISY = {"data": "iris", "labels": "simulated", "method": "mixture", "covariance": "tied"}
BUTTERFLY = {"data": "butterfly", "method": "ecm"}
CONFLICTS = {"data": "butterfly", "method": "evclus", "view": "conflict"}


def _witness(frame: tuple[str, ...], says: str, reliability: float) -> Masses:
    return Masses.from_dict({says: 1}, frame).discount(1 - reliability)


def _stacked(sources: list[Masses], rows: list[str]) -> Spec:
    masses = stack(sources)
    names = [" or ".join(np.array(masses.classes)[members]) or "conflict" for members in masses.focal]
    panels = Panels(height=300).add(charts.stacked_masses(masses.values, masses.focal, names, rows))
    return panels.categories("y", rows).axis("x", "mass", range=[0, 1]).spec()


def _nearest(answers: Sequence[str], value: float) -> int:
    return int(np.abs(np.array(answers, dtype=float) - value).argmin())


def _in_the_calculator(frame: tuple[str, str], first: float, second: float) -> dict[str, Any]:
    """Two witnesses of these reliabilities, each for one of the two answers."""
    sources = [{1: first, 3: rounded(1 - first, 12)}, {2: second, 3: rounded(1 - second, 12)}]
    return {"example": "coin", "frame": ", ".join(frame), "m": mass_texts(sources, len(frame))}


def draw_coins(reliability: float) -> Picture:
    fair = Masses.from_dict({"heads": 0.5, "tails": 0.5}, COIN)
    sources = [fair, _witness(COIN, "heads", 0), _witness(COIN, "heads", reliability)]
    sentence = (
        "You would bet evenly on both coins, but only the first is known to be fair. "
        f"The witness moves {reliability:.0%} of the mass to heads."
    )
    return Picture(
        _stacked(sources, ["a coin tested as fair", "a coin never seen", "a witness says heads"]), sentence
    )


def link_coins(reliability: float) -> dict[str, Any]:
    return _in_the_calculator(COIN, reliability, 0)


def solve_coins(answers: Sequence[str]) -> Solution:
    seen = _witness(COIN, "heads", 0.6)
    belief = seen.belief("tails")[0]
    working = (
        f"Belief in tails is {belief:g}: a witness who may be guessing is no evidence for the opposite. "
        f"Its plausibility is {seen.plausibility('tails')[0]:g}."
    )
    return _nearest(answers, belief), working


def _testimonies(first: float, second: float) -> list[Masses]:
    return [_witness(SUSPECTS, SUSPECTS[0], first), _witness(SUSPECTS, SUSPECTS[1], second)]


def draw_witnesses(first: float, second: float) -> Picture:
    sources = _testimonies(first, second)
    joint = combine(sources, "conjunctive")
    rows = ["first witness", "second witness", "both, multiplied", "conflict removed"]
    sentence = (
        f"They cannot both be right, so {joint.mass(())[0]:.0%} of the joint mass is conflict. "
        "Dempster's rule removes it and rescales the rest."
    )
    return Picture(_stacked([*sources, joint, joint.normalize()], rows), sentence)


def link_witnesses(first: float, second: float) -> dict[str, Any]:
    return _in_the_calculator(SUSPECTS, first, second)


def solve_witnesses(answers: Sequence[str]) -> Solution:
    joint = combine(_testimonies(0.9, 0.9), "conjunctive")
    conflict = joint.mass(())[0]
    kept = joint.normalize().mass(SUSPECTS[0])[0]
    working = (
        f"The conflict is 0.9 × 0.9 = {conflict:.2f}. Each suspect then keeps {kept:.2f}, which looks calm: "
        "always read the conflict too."
    )
    return _nearest(answers, conflict), working


def explorer_picture(page: str, link: Mapping[str, Any]) -> Picture:
    if page == "labels":
        return hard_and_soft(from_link("classify", link))
    return replace(from_link(page, link).picture(), plane=None, table=None)


def solve_far_flower(answers: Sequence[str]) -> Solution:
    found = from_link("classify", IRIS).model.predict_interval([[15, 2]])
    masses = [found.belief[0, 2], found.ignorance[0], found.conflict[0]]
    working = (
        f"Ignorance is {found.ignorance[0]:.3f}. "
        "Its nearest neighbours are all virginica, but they are too far away to be trusted."
    )
    return int(np.argmax(masses)), working


def solve_penalty(answers: Sequence[str]) -> Solution:
    def mean_ignorance(penalty: float) -> float:
        result = from_link("classify", {**NETWORK, "penalty": penalty})
        return result.predict(result.data.X).interval.ignorance.mean()

    free = mean_ignorance(0)
    penalised = mean_ignorance(5)
    working = (
        f"Mean ignorance goes from {free:.3f} to {penalised:.3f}: "
        "fewer and fainter witnesses leave more unsaid."
    )
    return int(penalised > free), working


def solve_young_man(answers: Sequence[str]) -> Solution:
    found = from_link("classify", HEART).model.predict_interval([[20, 12]])
    working = (
        f"Conflict is {found.conflict[0]:.2f} and ignorance {found.ignorance[0]:.2f}: "
        "his age speaks loudly against disease, and his cholesterol for it."
    )
    return int(found.conflict[0] > found.ignorance[0]), working


def solve_labels(answers: Sequence[str]) -> Solution:
    result = from_link("classify", {**NOISY, "doubt": 0.6})
    hard = Trial(result).run(result.model, hard=True).error
    soft = Trial(result).run(result.model).error
    working = (
        f"With the doubt kept, the error is {soft:.0%}; without it, {hard:.0%}. "
        "The few confident labels anchor the classes, and the data's shape does the rest."
    )
    return int(soft >= 0.25), working


def solve_delta(answers: Sequence[str]) -> Solution:
    result = from_link("cluster", {**BUTTERFLY, "delta": 20})
    verdicts = result.verdicts(result.of_rows())
    working = (
        f"With δ = 20, point 12 is assigned to: {verdicts.row_names[11]}. "
        "A row is an outlier only while every cluster is further away than δ."
    )
    return int(verdicts.sizes[11] > 0), working


def solve_pairs(answers: Sequence[str]) -> Solution:
    masses = from_link("cluster", {**CONFLICTS, "d0": 4}).model.masses_
    conflicts = conflict_matrix(masses)[0, [2, 5, 10]]
    listed = "{:.2f}, {:.2f} and {:.2f}".format(*conflicts)
    return int(conflicts.argmax()), f"With d0 = 4, the three conflicts are {listed}: they grow with distance."
