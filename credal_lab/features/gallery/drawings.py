"""The gallery's pictures that are not views of the explorer."""

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Analysis
from credal_lab.analysis.plane_choice import plane_of
from credal_lab.analysis.view import Picture
from credal_lab.charts import charts, maps
from credal_lab.charts.figure import Panels
from credal_lab.charts.style import CONFLICT, IGNORANCE, colour, plain, set_colour
from credal_lab.features.gallery import experiments
from credal_lab.methods._neighbors import error_curves
from credal_lab.views.dots import class_dots
from credal_lab.views.maps import layer
from evcore.belief import focal as sets
from evcore.belief.masses import Masses
from evcore.belief.weights import Interval, pooled_interval
from evcore.cluster.summary import summarize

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


def the_data(result: Analysis, sentence: str) -> Picture:
    plane = plane_of(result)
    dots = class_dots(plane, result.data.codes, result.titles, np.arange(len(plane.xy)))
    return Picture(plane.panels([""]).add(dots).spec(), sentence)


def mass_curves(result: Analysis) -> Picture:
    masses = result.model.masses_
    points = np.arange(1, len(masses) + 1)
    panels = Panels(height=340)
    for members, values, look in zip(masses.focal, masses.values.T, (3, 0, 1, 2), strict=True):
        panels.add(charts.curve(points, values, result.set_title(members), look, set_colour(members)))
    both = masses.mass(masses.classes)
    neither = masses.mass(())
    sentence = (
        f"Point {both.argmax() + 1} gives {both.max():.2f} of its mass to both clusters together, and "
        f"point {neither.argmax() + 1} gives {neither.max():.2f} to neither. "
        f"Nonspecificity is {masses.nonspecificity().mean():.2f}."
    )
    return Picture(panels.axis("x", "point", dtick=1).axis("y", "mass", range=[-0.03, 1.03]).spec(), sentence)


def pair_masses(result: Analysis) -> Picture:
    """The masses on pairs are small, so here they get a scale of their own, and no rows hide them."""
    plane = plane_of(result)
    xs, ys, cases = plane.grid()
    layers = [layer(result, "mass", members) for members in sets.power_set(3) if members.sum() == 2]
    values = [each.read(result.fit.evidence_at(cases)) for each in layers]
    top = float(np.max(values))
    panels = plane.panels([each.title for each in layers])
    for panel, each in enumerate(layers):
        shading = maps.shading(xs, ys, values[panel], each.tint, each.title)
        panels.add(shading | {"zmax": top, "meta": None}, panel)
        for k, title in enumerate(result.titles):
            x, y = plane.xy[result.data.codes == k].mean(axis=0)
            panels.note(f"<b>{plain(title)}</b>", x, y, panel)
    sentence = "The mass on two classes together lies along the border between them."
    note = f"Letters mark the classes' centres. Here full colour is {top:.2f}, not 1."
    return Picture(panels.spec(height=320), sentence, (note,))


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
    panels.add(maps.shading_key())
    panels.axis("x", "weight for (w⁺)", range=[0, 4], showgrid=False)
    panels.axis("y", "weight against (w⁻)", range=[0, 4], showgrid=False)
    sentence = (
        "Along the diagonal the probability is always one half, "
        "yet it runs from total ignorance to deep conflict."
    )
    return [Picture(panels.spec(), sentence)]


def errors_by_k(table: pd.DataFrame, from_k: int = 1) -> Picture:
    means = table.loc[from_k:].mean().sort_values()
    listed = "; ".join(f"{name} {error:.1%}" for name, error in means.items())
    sentence = f"Mean error for K from {max(from_k, table.index[0])} to {table.index[-1]}: {listed}."
    return Picture(error_curves(list(table.index), table.to_dict("list")).spec(), sentence, table=table)


def raters_beside_the_lecture() -> Picture:
    tables = {"ours": experiments.raters(), "published": experiments.PUBLISHED_ON_EEG}
    panels = Panels(["Ours, on lung nodules", "Published, on EEG signals"], linked=True, height=340)
    for panel, table in enumerate(tables.values()):
        panels.add([charts.curve(table.index, table[name], name, k) for k, name in enumerate(table)], panel)
    panels.axis("x", "neighbours (K)", tickvals=list(tables["ours"].index))
    panels.axis("y", "error on held-out rows", tickformat=".0%", rangemode="tozero")
    ours, published = (
        "from {:.1%} to {:.1%}".format(
            *table[["EK-NN, majority labels", "EK-NN, possibilistic labels"]].mean()
        )
        for table in tables.values()
    )
    sentence = (
        f"Keeping the raters' disagreement takes EK-NN's mean error {published} in the lecture, "
        f"and {ours} on our data."
    )
    columns = {
        f"K = {k}, {whose}": table.loc[k] for k in tables["ours"].index for whose, table in tables.items()
    }
    return Picture(panels.spec(), sentence, table=pd.DataFrame(columns).rename_axis("method"))


def soft_em() -> list[Picture]:
    titles = ["Iris", "Wine"]
    panels = Panels(titles, linked=True)
    findings = []
    for panel, title in enumerate(titles):
        by_doubt = experiments.soft_em(title.lower()).groupby(level=0)
        means = by_doubt.mean()
        for k, kind in enumerate(means):
            bars = {"array": by_doubt.std()[kind].to_numpy(), "thickness": 1, "color": colour(k)}
            panels.add(charts.curve(means.index, means[kind], kind, k, error_y=bars), panel)
        errors = means.loc[0.4]
        findings.append(f"from {errors['noisy hard labels']:.0%} to {errors['soft labels']:.0%} on {title}")
    panels.axis("x", "the expert's mean doubt").axis("y", "test error", tickformat=".0%", rangemode="tozero")
    sentence = f"At a mean doubt of 0.4, keeping the doubt takes the error {' and '.join(findings)}."
    note = (
        f"Means and standard deviations over {experiments.REPEATS} simulated experts and splits. "
        "“Dropped” leaves out labels with a doubt of 0.5 or more."
    )
    return [Picture(panels.spec(), sentence, (note,))]


def _four_readings(names: tuple[str, ...], masses: Masses) -> Picture:
    summary = summarize(masses, sure_from=0)
    shares = {
        "Hard": np.eye(len(masses.classes))[summary.hard],
        "Fuzzy": summary.fuzzy,
        "Possibilistic": summary.possibilistic,
    }
    panels = Panels([*shares, "Rough"], columns=4, linked=True, height=250)
    for panel, values in enumerate(shares.values()):
        panels.add(charts.written_matrix(values, 1.3, texttemplate="%{z:.2~f}"), panel)
    degrees = summary.lower.astype(int) + summary.upper
    words = np.array(["", "possibly", "surely"])[degrees].tolist()
    panels.add(charts.written_matrix(degrees / 2, 1.3, text=words, texttemplate="%{text}"), len(shares))
    panels.categories("x", [str(name) for name in masses.classes], title="cluster")
    panels.categories("y", names, title="object")
    sentence = (
        f"One credal partition of {len(names)} objects, listed below, read in four simpler ways. "
        "Each loses something."
    )
    note = (
        "Hard: the most plausible cluster, the first if tied. Fuzzy: plausibilities rescaled to add up "
        "to 1. Possibilistic: the plausibilities. Rough: the set of greatest mass, the larger if tied."
    )
    return Picture(
        panels.spec(), sentence, (note,), masses.to_frame().set_axis(pd.Index(names, name="object"))
    )


def partition_views() -> list[Picture]:
    return [_four_readings(names, masses) for names, masses in SMALL_PARTITIONS.items()]
