"""Maps of what the model would say anywhere in the plane."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evcore._types import Array
from evcore.analysis.case import ask_case
from evcore.analysis.explanation import explain
from evcore.analysis.plane import GRID_SIDE, Plane
from evcore.analysis.result import Prediction, Result
from evcore.analysis.settings import Choices, Form
from evcore.analysis.verdicts import NO_EVIDENCE, Decision, ask_decision, statuses
from evcore.analysis.views.base import (
    MAX_POINTS_ON_MAPS,
    Picture,
    class_dots,
    mark_case,
    picked_case,
    plane_of,
    prototypes,
    sample,
    status_dots,
    thinning_note,
)
from evcore.belief import focal as sets
from evcore.errors import InputError
from evcore.viz import maps
from evcore.viz.figure import Panels, Spec
from evcore.viz.style import CONFLICT, IGNORANCE, set_colour

MAX_MAPS = 9
_SENTENCE_ROWS = 2000


@dataclass(frozen=True)
class Layer:
    title: str
    tint: str
    read: Callable[[Prediction], Array]


IGNORANCE_LAYER = Layer("Ignorance: too little evidence", IGNORANCE, lambda found: found.interval.ignorance)
CONFLICT_LAYER = Layer("Conflict: the evidence disagrees", CONFLICT, lambda found: found.interval.conflict)


def layer(result: Result, kind: str, members: Array) -> Layer:
    """The "mass", "belief" or "plausibility" of a set of classes."""
    if kind == "mass" and members.all() and len(members) > 1:
        return IGNORANCE_LAYER
    if not members.any():
        return replace(CONFLICT_LAYER, title="Outlier: fits no cluster")

    def read(found: Prediction) -> Array:
        if found.masses is None:
            return (found.interval.plausibility if kind == "plausibility" else found.interval.belief)[
                :, members.argmax()
            ]
        return getattr(found.masses, kind)([found.masses.classes[k] for k in np.flatnonzero(members)])

    opening = {"mass": "Mass on", "belief": "Belief in", "plausibility": "Plausibility of"}[kind]
    return Layer(f"{opening} {result.set_title(members)}", set_colour(members), read)


def data_dots(plane: Plane, result: Result) -> tuple[list[Spec], str]:
    """The rows to draw over a map, and a note if they are thinned."""
    n_rows = len(plane.xy)
    if result.is_clustering:
        verdicts = statuses(result)
        shown = sample(n_rows, MAX_POINTS_ON_MAPS, verdicts.sizes)
        dots = status_dots(plane, verdicts, shown)
    else:
        shown = sample(n_rows, MAX_POINTS_ON_MAPS)
        dots = class_dots(plane, result.data.codes, result.titles, shown)
    return dots + prototypes(plane, result), thinning_note(shown, n_rows, result.is_clustering)


def finish(
    form: Form, result: Result, plane: Plane, panels: Panels, sentence: str, note: str = ""
) -> Picture:
    """A picture in which a click selects a case."""
    case = picked_case(form, result)
    mark_case(panels, plane, case)
    return Picture(
        panels.spec(),
        sentence,
        (plane.statement, note),
        plane=plane,
        card=explain(result, case) if case else None,
    )


def shaded_maps(result: Result, plane: Plane, layers: Sequence[Layer]) -> tuple[Panels, str]:
    xs, ys, cases = plane.grid()
    found, (dots, note) = result.predict(cases), data_dots(plane, result)
    panels = plane.panels([each.title for each in layers])
    for panel, each in enumerate(layers):
        panels.add([maps.shading(xs, ys, each.read(found), each.tint, each.title), *dots], panel)
    return panels.add(maps.shading_key(layers[0].tint if len(layers) == 1 else IGNORANCE)), note


def _maps(form: Form, result: Result, layers: Sequence[Layer], sentence: str) -> Picture:
    plane = plane_of(form, result)
    panels, note = shaded_maps(result, plane, layers)
    return finish(form, result, plane, panels, sentence, note)


def _ask_subsets(form: Form, result: Result, kind: str) -> list[Array]:
    count = len(result.titles)
    offered = (
        sets.power_set(count)
        if count <= 6
        else sets.family(count, sets.all_pairs(count) if count <= 12 and result.lists_subsets else ())
    )
    offered = offered[np.argsort(offered.sum(axis=1), kind="stable")]
    keys = {
        "-".join(map(str, np.flatnonzero(row) + 1))
        if 0 < row.sum() < max(count, 2)
        else "all"
        if row.any()
        else "none": row
        for row in offered
    }
    if kind != "mass":
        keys.pop("all", None)
    if kind != "mass" or not result.is_clustering:
        del keys["none"]
    usual = ([str(k + 1) for k in range(count)] + [key for key in ("none", "all") if key in keys])[:4]
    options = {key: result.set_title(row) for key, row in keys.items()}
    name = "subsets" if kind == "mass" else "classes"
    chosen = form.ask(
        Choices(
            name,
            "Maps of",
            "One map for each class, or set of classes, that you choose.",
            usual,
            options,
            MAX_MAPS,
            follows_data=True,
        )
    )
    if not chosen:
        raise InputError("No map is chosen. Pick one or more under “Maps of”.")
    return [keys[key] for key in chosen]


def subset_maps(kind: str, sentence: str) -> Callable[[Form, Result], Picture]:
    def draw(form: Form, result: Result) -> Picture:
        return _maps(
            form,
            result,
            [layer(result, kind, members) for members in _ask_subsets(form, result, kind)],
            sentence,
        )

    return draw


def rows_sentence(result: Result, decision: Decision | None = None) -> str:
    n_rows = len(result.data.X)
    rows = sample(n_rows, _SENTENCE_ROWS)
    found = result.of_rows(rows)
    decided = int(((decision or Decision()).apply(result, found).sizes == 1).sum())
    scope = f"{n_rows:,} rows" if len(rows) == n_rows else f"{len(rows):,} sampled rows"
    blank = int((found.interval.ignorance >= NO_EVIDENCE).sum())
    share = f"all {scope}" if decided == len(rows) else f"{decided:,} of the {scope}"
    return (
        f"One class stands out for {share}"
        + f"; on {blank:,} there is no evidence at all" * bool(blank)
        + "."
    )


def overview(form: Form, result: Result) -> Picture:
    singles = np.eye(len(result.titles), dtype=bool)[:7]
    layers = [layer(result, "mass", members) for members in singles] + [IGNORANCE_LAYER]
    sentence = (
        f"Colour marks evidence for a class, and grey marks too little evidence. {rows_sentence(result)}"
    )
    return _maps(form, result, layers + [CONFLICT_LAYER] * (len(singles) != 3), sentence)


def doubt(form: Form, result: Result) -> Picture:
    sentence = (
        "There are two reasons to be unsure: "
        "too little evidence (ignorance), or evidence on several sides (conflict)."
    )
    return _maps(form, result, [IGNORANCE_LAYER, CONFLICT_LAYER], sentence)


def add_decisions(
    panels: Panels, panel: int, result: Result, plane: Plane, decision: Decision, side: int = GRID_SIDE
) -> None:
    xs, ys, cases = plane.grid(side)
    verdicts = decision.apply(result, result.predict(cases))
    maps.add_regions(
        panels, xs, ys, verdicts.codes, verdicts.names, verdicts.tints, panel, hover=side == GRID_SIDE
    )


def decisions(form: Form, result: Result) -> Picture:
    decision, plane = ask_decision(form, result), plane_of(form, result)
    panels, (dots, note) = plane.panels([""]), data_dots(plane, result)
    add_decisions(panels, 0, result, plane, decision)
    sentence = f"Each region is named after the decision for a case in it. {rows_sentence(result, decision)}"
    return finish(form, result, plane, panels.add(dots), sentence, note)


def case_card(form: Form, result: Result) -> Picture:
    card = explain(result, ask_case(form, result.data))
    return Picture(card.figure, f"{card.case.title}. {card.sentence}", table=card.parts, card=card)
