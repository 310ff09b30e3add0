"""Maps of what the model would say anywhere in the plane."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from credal_lab.analysis.analysis import Analysis
from credal_lab.analysis.cluster_names import match_clusters
from credal_lab.analysis.plane import GRID_SIDE, Plane
from credal_lab.analysis.plane_choice import PLANE_CONTROLS, plane_of
from credal_lab.analysis.view import Picture, View, never
from credal_lab.charts import maps
from credal_lab.charts.figure import Panels
from credal_lab.charts.style import CONFLICT, IGNORANCE, PAPER, set_colour
from credal_lab.settings.controls import Choices
from credal_lab.settings.owners import Carried, Owner
from credal_lab.settings.values import Texts
from credal_lab.views.drawing import clickable, data_dots, has_features
from evcore._utils.numerals import percent
from evcore._utils.types import Array
from evcore.belief import focal as sets
from evcore.classify.base import Prediction
from evcore.cluster._trimmed_kmeans import sample_positions
from evcore.errors import InputError

MAX_MAPS = 9
_CHECKED_ROWS = 500
OVERVIEW_CLASSES = 7
# A map that stays under this looks empty, so it says why.
_FAINTEST = 0.05
_SHADING = "The stronger the colour, the nearer the value is to 1. Markers stand for the rows of the data."
_OPENINGS = {"mass": "Mass on", "belief": "Belief in", "plausibility": "Plausibility of"}


@dataclass(frozen=True)
class Layer:
    title: str
    tint: str
    read: Callable[[Prediction], Array]


IGNORANCE_LAYER = Layer("Ignorance: too little evidence", IGNORANCE, lambda found: found.interval.ignorance)
CONFLICT_LAYER = Layer("Conflict: the evidence disagrees", CONFLICT, lambda found: found.interval.conflict)


def layer(result: Analysis, kind: str, members: Array) -> Layer:
    """The "mass", "belief" or "plausibility" of a set of classes."""
    if kind == "mass" and members.all() and len(members) > 1:
        return IGNORANCE_LAYER
    if not members.any():
        return replace(CONFLICT_LAYER, title="Outlier: fits no cluster")

    def read(found: Prediction) -> Array:
        if found.masses is None:
            bound = found.interval.plausibility if kind == "plausibility" else found.interval.belief
            return bound[:, members.argmax()]
        return getattr(found.masses, kind)([found.masses.classes[k] for k in np.flatnonzero(members)])

    return Layer(f"{_OPENINGS[kind]} {result.set_title(members)}", set_colour(members), read)


def agreement(result: Analysis) -> float:
    """For how many rows the map, at their spot, favours the same answer as the model does for the row."""
    plane = plane_of(result)
    rows = sample_positions(len(plane.xy), _CHECKED_ROWS)
    on_the_map, own = (
        result.fit.evidence_at(X).interval.plausibility
        for X in (plane.cases(plane.xy[rows]), result.data.X[rows])
    )
    return float((on_the_map.argmax(axis=1) == own.argmax(axis=1)).mean())


def agreement_note(result: Analysis) -> str:
    if result.data.X.shape[1] <= 2 or result.is_draft:
        return ""
    return f"The map agrees with the rows' own results for {percent(agreement(result))} of them."


def shaded_maps(result: Analysis, layers: Sequence[Layer], sentence: str, note: str = "") -> Picture:
    plane = plane_of(result)
    xs, ys, cases = plane.grid()
    found = result.fit.evidence_at(cases)
    is_blank = plane.blank(xs, ys)
    dots, thinned = data_dots(plane, result)
    panels = plane.panels([each.title for each in layers])
    for panel, each in enumerate(layers):
        values = np.where(is_blank, 0, each.read(found))
        panels.add([maps.shading(xs, ys, values, each.tint, each.title), *dots], panel)
        if values.max() < _FAINTEST and not is_blank.any():
            panels.note(f"below {_FAINTEST} on this plane", 0.5, 0.06, panel, relative=True)
    panels.add(maps.shading_key(layers[0].tint if len(layers) == 1 else IGNORANCE))
    return clickable(result, plane, panels, sentence, agreement_note(result), note, thinned)


def _left_out_note(result: Analysis, layers_of: Sequence[Array], where: str) -> str:
    drawn = int(np.any([members for members in layers_of if not members.all()], axis=0).sum())
    if not 0 < drawn < len(result.titles):
        return ""
    return (
        f"Only {drawn} of the {len(result.titles)} answers have a map here: "
        f"see “All in one”, or choose others under {where}."
    )


def _set_key(members: Array) -> str:
    if not members.any():
        return "none"
    if members.all() and len(members) > 1:
        return "all"
    return "-".join(map(str, np.flatnonzero(members) + 1))


def _sets_on_offer(result: Analysis, with_ends: bool) -> dict[str, Array]:
    """By link key. The ends are Ω, and in a clustering ∅."""
    count = len(result.titles)
    if count <= 6:
        offered = sets.power_set(count)
    else:
        offered = sets.family(
            count, sets.all_pairs(count) if count <= 12 and result.fit.lists_subsets else ()
        )
    by_key = {_set_key(members): members for members in sorted(offered, key=np.sum)}
    if not with_ends:
        by_key.pop("all", None)
    if not with_ends or result.task.supervised:
        del by_key["none"]
    return by_key


def _follow_members(texts: Texts, before: Texts, now: Texts) -> Carried:
    moves = match_clusters(before, now)
    kept = []
    for text in texts:
        if not text[:1].isdecimal():
            kept.append(text)
        elif set(text.split("-")) <= set(moves):
            kept.append("-".join(sorted((moves[number] for number in text.split("-")), key=int)))
    return Carried(tuple(kept) or None, whole=len(kept) == len(texts))


def _set_choice(key: str, with_ends: bool) -> Choices[Analysis]:
    def usual(result: Analysis) -> list[str]:
        singles = [str(k + 1) for k in range(len(result.titles))]
        ends = [end for end in ("none", "all") if end in _sets_on_offer(result, with_ends)]
        return [*singles, *ends][:4]

    def options(result: Analysis) -> dict[str, str]:
        return {key: result.set_title(members) for key, members in _sets_on_offer(result, with_ends).items()}

    return Choices(
        key,
        "Maps of",
        "One map for each class, or set of classes, that you choose.",
        reads=Analysis,
        default=usual,
        options=options,
        at_most=MAX_MAPS,
        owner=Owner(
            "other classes or clusters", Analysis, lambda result: result.fit.identities, _follow_members
        ),
    )


SUBSETS = _set_choice("subsets", with_ends=True)
CLASSES = _set_choice("classes", with_ends=False)


def _subset_view(kind: str, choice: Choices[Analysis], sentence: str) -> View:
    def draw(result: Analysis) -> Picture:
        offered = _sets_on_offer(result, with_ends=choice is SUBSETS)
        chosen = [offered[key] for key in result[choice]]
        if not chosen:
            raise InputError("No map is chosen. Pick one or more under “Maps of”.")
        layers = [layer(result, kind, members) for members in chosen]
        return shaded_maps(result, layers, sentence, _left_out_note(result, chosen, "“Maps of”"))

    return View(
        group="Maps",
        label=kind.capitalize(),
        guide=_SHADING,
        draw=draw,
        reveals_rows=never,
        controls=(choice, *PLANE_CONTROLS),
        suits=has_features,
    )


def _overview(result: Analysis) -> Picture:
    singles = list(np.eye(len(result.titles), dtype=bool)[:OVERVIEW_CLASSES])
    layers = [*(layer(result, "mass", members) for members in singles), IGNORANCE_LAYER]
    sentence = "A class's colour marks evidence for it, and grey marks too little evidence."
    if len(layers) != 4:  # Four maps fill the screen.
        layers.append(CONFLICT_LAYER)
        sentence += " The last map marks evidence that disagrees."
    return shaded_maps(result, layers, sentence, _left_out_note(result, singles, "Mass"))


def _doubt(result: Analysis) -> Picture:
    sentence = (
        "There are two reasons to be unsure: "
        "too little evidence (ignorance), or evidence on several sides (conflict)."
    )
    return shaded_maps(result, [IGNORANCE_LAYER, CONFLICT_LAYER], sentence)


def add_decisions(panels: Panels, panel: int, result: Analysis, plane: Plane, side: int = GRID_SIDE) -> None:
    xs, ys, cases = plane.grid(side)
    verdicts = result.verdicts(result.fit.predict(cases))
    codes, names, tints = verdicts.codes, verdicts.names, verdicts.tints
    if (is_blank := plane.blank(xs, ys)).any():
        codes = np.where(is_blank, len(names), codes)
        names, tints = [*names, "too few rows to show"], [*tints, PAPER]
    maps.add_regions(panels, xs, ys, codes, names, tints, panel, side == GRID_SIDE)


def _decisions(result: Analysis) -> Picture:
    plane = plane_of(result)
    panels = plane.panels([""])
    add_decisions(panels, 0, result, plane)
    dots, thinned = data_dots(plane, result)
    sentence = "Each region is named after the decision for a case in it."
    return clickable(
        result,
        plane,
        panels.add(dots),
        sentence,
        agreement_note(result),
        result.task.rule_note(result),
        thinned,
    )


OVERVIEW = View(
    group="Maps",
    label="Overview",
    guide="Each map shows how much of the evidence would point to one class, or to none in particular, for a "
    f"case at that spot. {_SHADING}",
    draw=_overview,
    reveals_rows=never,
    controls=PLANE_CONTROLS,
)
MASS = _subset_view(
    "mass",
    SUBSETS,
    "Mass is the share of the evidence that points to exactly this set, and to nothing more precise.",
)
BELIEF = _subset_view(
    "belief",
    CLASSES,
    "Belief is the share of the evidence that speaks for it: the least support that it has.",
)
PLAUSIBILITY = _subset_view(
    "plausibility",
    CLASSES,
    "Plausibility is the share of the evidence that does not speak against it: "
    "the most support that it could have.",
)
DOUBT = View(
    group="Maps",
    label="Ignorance and conflict",
    guide=_SHADING,
    draw=_doubt,
    reveals_rows=never,
    controls=PLANE_CONTROLS,
)
DECISIONS = View(
    group="Decide",
    label="Decision regions",
    guide="Where several classes are named, the evidence cannot choose between them. “Any class” means that "
    "the evidence is too weak to rule one out; “no evidence”, that there is none; “rejected”, that the "
    "case is passed to a person.",
    draw=_decisions,
    reveals_rows=never,
    controls=PLANE_CONTROLS,
)
