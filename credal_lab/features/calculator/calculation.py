"""Combining the calculator's sources, and the result in words, tables and LaTeX."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from string import ascii_uppercase

import numpy as np
import pandas as pd

from credal_lab.features.calculator.board import decimal
from credal_lab.features.calculator.working import Source
from credal_lab.phrases import joined
from evcore.belief import focal as sets
from evcore.belief.combination import RULE_NAMES, combine
from evcore.belief.masses import Masses, stack, without_idle_sets
from evcore.errors import InputError

_ROUNDING = 1e-12
_MOST_FOR_EVERY_SET = 5
_SHORT_NAME = 10
_SHORT_FRAME = 24
_LATEX_ESCAPES = {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
}


@dataclass(frozen=True)
class Calculation:
    """given: the answers to condition on; none for no conditioning. names: the sources', if they have any."""

    typed: list[Source]
    rule: str
    given: list[str]
    names: Sequence[str] = ()

    @property
    def sources(self) -> list[Masses]:
        return [source.discounted for source in self.typed]

    def result(self, rule: str | None = None) -> Masses:
        pooled = combine(self.sources, rule or self.rule)
        if self.given and not pooled.plausibility(self.given)[0]:
            raise InputError(
                "The result rules out everything that you condition on: total conflict. "
                "Condition on another set."
            )
        return pooled.condition(self.given) if self.given else pooled

    def everything(self) -> dict[str, Masses]:
        """The sources and their result, by name."""
        titles = [f"{number}: {name}" for number, name in enumerate(self.names, 1)]
        titles = titles or [f"Source {number}" for number in range(1, len(self.typed) + 1)]
        named = {
            f"{title}{', discounted' if any(source.rates) else ''}": source.discounted
            for title, source in zip(titles, self.typed, strict=True)
        }
        title = f"{RULE_NAMES[self.rule]}, conditioned" if self.given else RULE_NAMES[self.rule]
        return named | {title: self.result()}

    @property
    def sentence(self) -> str:
        conflict = combine(self.sources, "conjunctive").mass(())[0]
        masses = self.result().to_frame().iloc[0]
        winners = list(masses.index[masses >= masses.max() - _ROUNDING])
        where = f"on {winners[0]}" if len(winners) == 1 else f"a tie between {joined(winners)}"
        return (
            f"The sources conflict by {decimal(conflict)}. "
            f"Under the rule “{RULE_NAMES[self.rule]}”, the greatest mass is {masses.max():.4f}, {where}."
        )


def short_names(answers: Sequence[Hashable]) -> list[str]:
    """Names that leave room for the numbers: letters, if any answer is long."""
    frame = list(map(str, answers))
    is_short = max(map(len, frame)) <= _SHORT_NAME and sum(map(len, frame)) <= _SHORT_FRAME
    return frame if is_short or len(frame) > len(ascii_uppercase) else list(ascii_uppercase[: len(frame)])


def key_to_letters(frame: Sequence[str]) -> str:
    pairs = zip(short_names(frame), frame, strict=True)
    return "; ".join(f"{letter}: {name}" for letter, name in pairs if letter != name)


def special_kinds(masses: Masses) -> list[str]:
    focal = without_idle_sets(masses).focal
    focal = focal[np.argsort(focal.sum(axis=1))]
    holds = {
        "vacuous": len(focal) == 1 and focal.all(),
        "categorical": len(focal) == 1,
        "simple": (~focal.all(axis=1)).sum() <= 1,
        "Bayesian": (focal.sum(axis=1) == 1).all(),
        "consonant": all((inner <= outer).all() for inner, outer in pairwise(focal)),
    }
    return [kind for kind, true in holds.items() if true]


def _shortened(masses: Masses) -> Masses:
    return Masses(masses.values, masses.focal, short_names(masses.classes))


def functions(masses: Masses) -> pd.DataFrame:
    """Mass, belief, plausibility, commonality and pignistic probability: of every subset, if they are few."""
    short = _shortened(without_idle_sets(masses))
    n_answers = len(short.classes)
    if n_answers <= _MOST_FOR_EVERY_SET:
        subsets = sets.power_set(n_answers)
    else:
        subsets = sets.distinct(np.vstack([sets.singletons_and_frame(n_answers), short.focal]))[0]
    subsets = subsets[np.argsort(subsets.sum(axis=1), kind="stable")]
    measures = (short.mass, short.belief, short.plausibility, short.commonality)
    listed = [list(compress(short.classes, members)) for members in subsets]
    columns = {measure.__name__: [measure(subset)[0] for subset in listed] for measure in measures}
    if short.plausibility(short.classes)[0] > 0:
        columns["pignistic"] = subsets @ short.pignistic()[0]
    names = [sets.subset_name(members, short.classes) for members in subsets]
    return pd.DataFrame(columns, pd.Index(names, name="set"))


def all_rules(calculation: Calculation) -> tuple[pd.DataFrame, list[str]]:
    """A column of masses for each rule that answers, and why the others do not."""
    results = {}
    refusals = []
    for rule, name in RULE_NAMES.items():
        try:
            results[name] = calculation.result(rule)
        except InputError as error:
            refusals.append(f"{name}: {error}")
    if not results:
        return pd.DataFrame(), refusals
    table = _shortened(stack(list(results.values()))).to_frame().set_axis(list(results)).T
    return table[(table > _ROUNDING).any(axis=1)].rename_axis("set"), refusals


def _for_latex(text: str) -> str:
    escaped = re.sub(r"[\\^~<>#$%&_{}]", lambda found: _LATEX_ESCAPES.get(found[0], "\\" + found[0]), text)
    return escaped.replace("–", "--")


def latex(named: dict[str, Masses]) -> str:
    every = without_idle_sets(stack(list(named.values())))
    heading = " & ".join(["$A$", *map(_for_latex, named)])
    lines = [rf"\begin{{tabular}}{{l{'r' * len(named)}}}", r"\hline", rf"{heading} \\", r"\hline"]
    for members, values in zip(every.focal, every.values.T, strict=True):
        name = _for_latex(sets.subset_name(members, every.classes)) if members.any() else r"$\emptyset$"
        lines.append(" & ".join([name, *(f"{value:.4f}" for value in values)]) + r" \\")
    return "\n".join([*lines, r"\hline", r"\end{tabular}"])
