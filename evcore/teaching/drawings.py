"""The gallery's pictures that are not views of the explorer."""

import numpy as np
import pandas as pd

from evcore.analysis.analysis import Analysis
from evcore.analysis.views.base import Picture, class_dots, plane_of
from evcore.analysis.views.maps import layer
from evcore.analysis.views.scores import error_curves
from evcore.belief import focal as sets
from evcore.belief.masses import Masses
from evcore.belief.weights import Interval, pooled_interval
from evcore.cluster.summary import summarize
from evcore.teaching import experiments
from evcore.viz import charts, maps
from evcore.viz.figure import Panels
from evcore.viz.style import CONFLICT, IGNORANCE, colour, plain, set_colour

# The two small credal partitions of the lectures, on all subsets in binary order.
SMALL_PARTITIONS = {
    ("3", "5", "6", "12"): Masses(
        [[0, 1.0, 0, 0], [0, 0.5, 0, 0.5], [0, 0, 0, 1.0], [0.9, 0, 0.1, 0]], sets.power_set(2), (1, 2)
    ),
    ("1", "2", "3", "4", "5"): Masses(
        [
            [0, 0, 0, 0.7, 0, 0, 0, 0.3],
            [0, 0, 1.0, 0, 0, 0, 0, 0],
            [0, 0, 0, 0, 0.2, 0.5, 0, 0.3],
            [0, 0.2, 0.4, 0, 0.4, 0, 0, 0],
            [0, 0, 0, 0, 0, 0, 0, 1.0],
        ],
        sets.power_set(3),
        (1, 2, 3),
    ),
}


def the_data(analysis: Analysis, sentence: str) -> Picture:
    plane, data = plane_of(analysis.fresh_form(), analysis.result), analysis.data
    dots = class_dots(plane, data.codes, analysis.result.titles, np.arange(len(data.X)))
    return Picture(plane.panels([""]).add(dots).spec(), sentence)


def mass_curves(analysis: Analysis) -> Picture:
    masses, panels = analysis.model.masses_, Panels(height=340)
    for j, k in zip(range(len(masses.focal)), (3, 0, 1, 2), strict=True):
        members = masses.focal[j]
        panels.add(
            charts.curve(
                np.arange(1, len(masses) + 1),
                masses.values[:, j],
                analysis.result.set_title(members),
                k,
                set_colour(members),
            )
        )
    bridge, stray = (masses.mass(subset) for subset in (masses.classes, ()))
    sentence = (
        f"Point {bridge.argmax() + 1} gives {bridge.max():.2f} of its mass to both clusters together, and "
        f"point {stray.argmax() + 1} "
        f"gives {stray.max():.2f} to neither. Nonspecificity is {masses.nonspecificity().mean():.2f}."
    )
    return Picture(panels.axis("x", "point", dtick=1).axis("y", "mass", range=[-0.03, 1.03]).spec(), sentence)


def pair_masses(analysis: Analysis) -> Picture:
    """The masses on pairs are small, so here they get a scale of their own, and no rows hide them."""
    result, data = analysis.result, analysis.data
    plane, pairs = plane_of(analysis.fresh_form(), result), sets.family(3, sets.all_pairs(3))[4:7]
    xs, ys, cases = plane.grid()
    layers = [layer(result, "mass", members) for members in pairs]
    values = [each.read(result.predict(cases)) for each in layers]
    top, panels = float(np.max(values)), plane.panels([each.title for each in layers])
    for panel, each in enumerate(layers):
        panels.add(
            maps.shading(xs, ys, values[panel], each.tint, each.title) | {"zmax": top, "meta": None}, panel
        )
        for k, title in enumerate(result.titles):
            x, y = plane.xy[data.codes == k].mean(axis=0)
            panels.note(f"<b>{plain(title)}</b>", x, y, panel)
    sentence = "The mass on two classes together lies along the border between them."
    return Picture(
        panels.spec(height=320),
        sentence,
        (f"Letters mark the classes' centres. Here full colour is {top:.2f}, not 1.",),
    )


def binomial(support: np.ndarray, against: np.ndarray) -> Interval:
    """Two classes, with the total weights w⁺ for the first and w⁻ for the second."""
    weights = np.column_stack([support, against])
    return pooled_interval(weights, np.zeros_like(weights))


def evidence_weights() -> list[Picture]:
    steps = np.linspace(0, 4, 81)
    found = binomial(np.tile(steps, len(steps)), np.repeat(steps, len(steps)))
    layers = {
        "Mass on the first class": (found.belief[:, 0], colour(0)),
        "Ignorance": (found.ignorance, IGNORANCE),
        "Conflict": (found.conflict, CONFLICT),
    }
    panels = Panels(list(layers), linked=True, height=340)
    for panel, (title, (values, tint)) in enumerate(layers.items()):
        panels.add(maps.shading(steps, steps, values, tint, title), panel)
    panels.add(maps.shading_key()).axis("x", "weight for (w⁺)", range=[0, 4], showgrid=False).axis(
        "y", "weight against (w⁻)", range=[0, 4], showgrid=False
    )
    return [
        Picture(
            panels.spec(),
            "Along the diagonal the probability is always one half, yet it runs from total ignorance to "
            "deep conflict.",
        )
    ]


def errors_by_k(table: pd.DataFrame, from_k: int = 1) -> Picture:
    means = table.loc[from_k:].mean().sort_values()
    listed = "; ".join(f"{name} {error:.1%}" for name, error in means.items())
    sentence = f"Mean error for K from {max(from_k, table.index[0])} to {table.index[-1]}: {listed}."
    return Picture(
        error_curves(list(table.index), {name: list(table[name]) for name in table}).spec(),
        sentence,
        table=table,
    )


def soft_em() -> list[Picture]:
    panels, findings = Panels(["Iris", "Wine"], linked=True), []
    for panel, name in enumerate(("iris", "wine")):
        grouped = experiments.soft_em(name).groupby(level=0)
        means, spreads = grouped.mean(), grouped.std()
        for k, kind in enumerate(means):
            panels.add(
                charts.curve(
                    means.index,
                    means[kind],
                    kind,
                    k,
                    error_y={"array": spreads[kind].to_numpy(), "thickness": 1, "color": colour(k)},
                ),
                panel,
            )
        findings.append(
            f"from {means.loc[0.4, 'noisy hard labels']:.0%} to {means.loc[0.4, 'soft labels']:.0%} on "
            f"{name.capitalize()}"
        )
    panels.axis("x", "the expert's mean doubt").axis("y", "test error", tickformat=".0%", rangemode="tozero")
    note = (
        f"Means and standard deviations over {experiments.REPEATS} simulated experts and splits. "
        "“Dropped” leaves out labels with a doubt of 0.5 or more."
    )
    return [
        Picture(
            panels.spec(),
            f"At a mean doubt of 0.4, keeping the doubt takes the error {' and '.join(findings)}.",
            (note,),
        )
    ]


def partition_views() -> list[Picture]:
    pictures = []
    for names, masses in SMALL_PARTITIONS.items():
        summary, count = summarize(masses), len(masses.classes)
        views = {
            "Hard": np.eye(count)[summary.hard],
            "Fuzzy": summary.fuzzy,
            "Possibilistic": summary.possibilistic,
            "Rough": (summary.lower + 1.0 * summary.upper) / 2,
        }
        panels = Panels(list(views), columns=4, linked=True, height=250)
        for panel, (title, values) in enumerate(views.items()):
            words = np.array(["", "possibly", "surely"])[(2 * values).astype(int)].tolist()
            written = (
                {"text": words, "texttemplate": "%{text}"}
                if title == "Rough"
                else {"texttemplate": "%{z:.2~f}"}
            )
            panels.add(charts.written_matrix(values, 1.3, **written), panel)
        panels.categories("x", [str(name) for name in masses.classes], title="cluster").categories(
            "y", names, title="object"
        )
        sentence = (
            f"One credal partition of {len(names)} objects, listed below, read in four simpler ways. "
            "Each loses something."
        )
        note = (
            "Hard: the most plausible cluster, the first if tied. Fuzzy: plausibilities rescaled to add up "
            "to 1. Possibilistic: the plausibilities. Rough: the set of greatest mass, the larger if tied."
        )
        pictures.append(
            Picture(
                panels.spec(), sentence, (note,), masses.to_frame().set_axis(pd.Index(names, name="object"))
            )
        )
    return pictures
