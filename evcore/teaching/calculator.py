"""Mass functions typed by hand, combined with the working shown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from evcore._types import Array
from evcore.analysis.settings import Choice, Choices, Flag, Form, Grid, Number, Text, encode
from evcore.belief import focal as sets
from evcore.belief.combination import RULE_NAMES, combine
from evcore.belief.masses import Masses, on_power_set, stack, without_idle_sets
from evcore.errors import InputError
from evcore.viz import charts
from evcore.viz.figure import Panels, Spec

MAX_ELEMENTS, MAX_SOURCES = 5, 4
_LATEX_ESCAPES = {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
}


@dataclass(frozen=True)
class Classic:
    """`sources` maps positions in binary order (1 is the first element, 3 the first two) to masses."""

    title: str
    story: str
    frame: str
    sources: Sequence[dict[int, float]]
    rule: str = "dempster"


CLASSICS = {
    "witness": Classic(
        "An unreliable witness",
        "A witness who is 60% reliable saw the butler. "
        "A footprint, 50% reliable, fits the cook or the gardener.",
        "butler, cook, gardener",
        [{1: 0.6, 7: 0.4}, {6: 0.5, 7: 0.5}],
    ),
    "coin": Classic(
        "A coin and a witness",
        "A witness who is 60% reliable says heads. Knowing nothing else changes nothing.",
        "heads, tails",
        [{1: 0.6, 3: 0.4}, {3: 1.0}],
    ),
    "doctors": Classic(
        "Zadeh's two doctors",
        "Both doctors think a cold very unlikely, yet it is all that they agree on. "
        "Try discounting them a little.",
        "flu, cold, allergy",
        [{1: 0.999, 2: 0.001}, {4: 0.999, 2: 0.001}],
    ),
    "sensors": Classic(
        "Dependent sensors",
        "Two alarms share one smoke detector. Dempster's rule counts its evidence twice; "
        "the cautious rule does not.",
        "fire, no fire",
        [{1: 0.7, 3: 0.3}, {1: 0.6, 3: 0.4}],
        "cautious",
    ),
}


class MassTable(Grid):
    """Always holds MAX_SOURCES columns, with rows in binary order, so that adding or removing an element or
    a source keeps what was typed."""

    def parse(self, texts: Sequence[str]) -> list[list[str]]:
        size = len(self.rows) * MAX_SOURCES
        whole = Grid(self.key, "", "", None, self.rows, [""] * MAX_SOURCES)
        return whole.parse([*texts, *["0"] * size][:size])


def ask_frame(form: Form, classic: Classic) -> tuple[str, ...]:
    help_ = "The possible answers, separated by commas. Exactly one of them is true."
    text = form.ask(Text("frame", "Frame: the possible answers", help_, classic.frame))
    frame = tuple(name.strip() for name in text.split(",") if name.strip())
    if not 2 <= len(frame) <= MAX_ELEMENTS or len(set(frame)) < len(frame):
        raise InputError(
            f"The frame needs 2 to {MAX_ELEMENTS} different names, separated by commas. "
            "Your masses are kept meanwhile."
        )
    return frame


def ask_count(form: Form, classic: Classic) -> int:
    return form.ask(
        Number(
            "sources", "Sources", "How many mass functions to combine.", len(classic.sources), 2, MAX_SOURCES
        )
    )


def ask_masses(form: Form, classic: Classic, frame: tuple[str, ...], count: int) -> Array:
    """(sources, 2^c − 1), as typed."""
    subsets = sets.power_set(len(frame))[1:]
    padded = [*classic.sources, *[{len(subsets): 1.0}] * MAX_SOURCES][:MAX_SOURCES]
    start = [encode([source.get(row + 1, 0) for source in padded]) for row in range(len(subsets))]
    rows, columns = (
        [sets.subset_name(row, frame) for row in subsets],
        [f"Source {n + 1}" for n in range(count)],
    )
    table = MassTable(
        "m", "Masses", "Each column must add up to 1. The last row means “unknown”.", start, rows, columns
    )
    return table.numbers(form.ask(table)).T


def ask_sources(form: Form, frame: tuple[str, ...], typed: Array) -> list[Masses]:
    """The typed masses, checked and discounted."""
    contextual = form.ask(
        Flag(
            "contextual",
            "Discount by context",
            "Gives each source one discount rate for each true answer.",
            False,
        )
    )
    rates: list[Any] = []
    for number in range(1, len(typed) + 1):
        contexts = (
            {f"_{k}": f", if the truth is {name}" for k, name in enumerate(frame, 1)}
            if contextual
            else {"": ""}
        )
        help_ = "The chance that the source is unreliable. A rate of 0.1 keeps 90% of its evidence."
        rates.append(
            [
                form.ask(
                    Number(
                        f"discount{number}{key}",
                        f"Discount source {number}{when}",
                        help_,
                        0.0,
                        0.0,
                        1.0,
                        0.01,
                    )
                )
                for key, when in contexts.items()
            ]
        )
    sources = []
    for number, (values, rate) in enumerate(zip(typed, rates, strict=True), 1):
        try:
            source = Masses(values, sets.power_set(len(frame))[1:], frame)
        except InputError as error:
            raise InputError(f"Source {number}: {error}") from error
        sources.append(
            without_idle_sets(source.discount_contextually(rate) if contextual else source.discount(rate[0]))
        )
    return sources


@dataclass(frozen=True)
class Calculation:
    sources: list[Masses]
    rule: str
    given: list[str]  # The answers to condition on; none for no conditioning.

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
        title = RULE_NAMES[self.rule] + ", conditioned" * bool(self.given)
        return {f"Source {number}": source for number, source in enumerate(self.sources, 1)} | {
            title: self.result()
        }


def ask_rule(form: Form, classic: Classic, frame: tuple[str, ...]) -> tuple[str, list[str]]:
    rule = form.ask(
        Choice(
            "rule",
            "Combination rule",
            "The rules differ mainly in what they do with conflict.",
            classic.rule,
            RULE_NAMES,
        )
    )
    options = {str(k): name for k, name in enumerate(frame, 1)}
    given = form.ask(
        Choices(
            "given",
            "Condition on",
            "Suppose that you then learn for certain that the truth is among these.",
            [],
            options,
        )
    )
    return rule, [options[key] for key in given]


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
    return [kind for kind, true in holds.items() if true] or ["none of the special kinds"]


def functions(masses: Masses) -> pd.DataFrame:
    """Mass, belief, plausibility, commonality and pignistic probability of every subset."""
    subsets = sets.power_set(len(masses.classes))
    table = pd.DataFrame(
        {kind: masses.to_frame(kind).iloc[0] for kind in ("belief", "plausibility", "commonality")}
    )
    table.insert(0, "mass", on_power_set(masses)[0])
    if masses.plausibility(masses.classes)[0] > 0:
        table["pignistic"] = subsets @ masses.pignistic()[0]
    return table.iloc[np.argsort(subsets.sum(axis=1), kind="stable")].rename_axis("set")


def picture(named: dict[str, Masses]) -> Spec:
    """A Venn diagram for each mass function; bars when the frame is too large for one."""
    frame = [str(name) for name in next(iter(named.values())).classes]
    if len(frame) > 3:
        every = stack(list(named.values()))
        names = [sets.subset_name(row, frame) for row in every.focal]
        return (
            Panels(height=300)
            .add(charts.stacked_masses(every.values, every.focal, names, list(named)))
            .categories("y", list(named))
            .spec()
        )
    panels = Panels(list(named), height=230 if len(named) <= 3 else 440)
    for panel, masses in enumerate(named.values()):
        charts.add_venn(panels, panel, frame, on_power_set(masses)[0])
    panels.layout["grid"] |= {"xgap": 0.04, "ygap": 0.12}
    return panels.spec(margin={"l": 4, "r": 4, "t": 28, "b": 4})


def all_rules(calculation: Calculation) -> tuple[pd.DataFrame, list[str]]:
    """The masses under each rule that answers, and why the others do not."""
    results, refusals = {}, []
    for rule, name in RULE_NAMES.items():
        try:
            results[name] = calculation.result(rule)
        except InputError as error:
            refusals.append(f"{name}: {error}")
    table = (
        without_idle_sets(stack(list(results.values()))).to_frame().set_axis(list(results)).T
        if results
        else pd.DataFrame()
    )
    return table[(table > 1e-12).any(axis=1)].rename_axis("set"), refusals


@dataclass(frozen=True)
class Step:
    """A table of intersections. Each entry is a set's name and its mass; "∅" marks conflict."""

    title: str
    rows: list[tuple[str, float]]
    columns: list[tuple[str, float]]
    cells: list[list[tuple[str, float]]]


def decimal(number: float) -> str:
    """Six significant digits, written out: 0.000001, not 1e-06."""
    return np.format_float_positional(number, precision=6, fractional=False, trim="-")


def _entries(focal: Array, values: Array, frame: Sequence[Any]) -> list[tuple[str, float]]:
    return [
        (sets.subset_name(members, frame), float(mass)) for members, mass in zip(focal, values, strict=True)
    ]


def intersections(sources: list[Masses]) -> list[Step]:
    steps = []
    for count, right in enumerate(sources[1:], 1):
        left, frame = combine(sources[:count], "conjunctive"), right.classes
        cells = [
            _entries(members & right.focal, mass * right.values[0], frame)
            for members, mass in zip(left.focal, left.values[0], strict=True)
        ]
        title = (
            f"{'Source 1' if count == 1 else f'Sources 1 to {count} pooled'} down the side, source "
            f"{count + 1} along the top"
        )
        steps.append(
            Step(
                title,
                _entries(left.focal, left.values[0], frame),
                _entries(right.focal, right.values[0], frame),
                cells,
            )
        )
    return steps


def normalisation(sources: list[Masses]) -> list[str]:
    """Dempster's rule worked out from the last table of intersections, a line at a time."""
    products: dict[str, list[float]] = {}
    for name, product in (cell for row in intersections(sources)[-1].cells for cell in row):
        products.setdefault(name, []).append(product)

    def added(terms: list[float]) -> str:
        return " + ".join(f"{decimal(term)}" for term in terms) + f" = {decimal(sum(terms))}" * (
            len(terms) > 1
        )

    lines = [f"Conflict, the cells marked ∅: {added(products.pop('∅', [0.0]))}."]
    if not products:
        return [
            *lines,
            "That is total conflict: nothing remains to divide by, so Dempster's rule is undefined. "
            "Discount a source, or use another rule.",
        ]
    remaining = [sum(terms) for terms in products.values()]
    total = sum(remaining)
    lines.append(f"What remains: {added(remaining)}. Each set's mass is divided by that.")
    return lines + [
        f"{name}: {added(terms)}, and {decimal(sum(terms))} / {decimal(total)} = {sum(terms) / total:.4f}"
        for name, terms in products.items()
    ]


def latex(named: dict[str, Masses]) -> str:
    def escaped(text: str) -> str:
        return re.sub(
            r"[\\^~<>#$%&_{}]", lambda found: _LATEX_ESCAPES.get(found[0], "\\" + found[0]), text
        ).replace("–", "--")

    every = without_idle_sets(stack(list(named.values())))
    lines = [
        rf"\begin{{tabular}}{{l{'r' * len(named)}}}",
        r"\hline",
        " & ".join(["$A$", *map(escaped, named)]) + r" \\",
        r"\hline",
    ]
    for members, values in zip(every.focal, every.values.T, strict=True):
        name = escaped(sets.subset_name(members, every.classes)) if members.any() else r"$\emptyset$"
        lines.append(" & ".join([name, *(f"{value:.4f}" for value in values)]) + r" \\")
    return "\n".join([*lines, r"\hline", r"\end{tabular}"])
