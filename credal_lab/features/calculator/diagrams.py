"""The calculator's pictures and ruled tables."""

import html
from collections.abc import Sequence

import numpy as np
import pandas as pd

from credal_lab.charts import charts
from credal_lab.charts.figure import Panels, Spec
from credal_lab.charts.style import colour, faded, short
from credal_lab.features.calculator.calculation import short_names
from credal_lab.features.calculator.working import Step, decimal
from evcore._utils.types import Array
from evcore.belief import focal as sets
from evcore.belief.masses import Masses, on_power_set, stack

_VISIBLE_MASS = 5e-4
# By the size of a set, how far its number stands from the centre.
_REACH = {1: 1.05, 2: 0.72, 3: 0.0}


def picture(named: dict[str, Masses]) -> Spec:
    """A Venn diagram for each mass function; bars when the frame is too large for one."""
    frame = short_names(next(iter(named.values())).classes)
    if len(frame) > 3:
        every = stack(list(named.values()))
        names = [sets.subset_name(members, frame) for members in every.focal]
        bars = charts.stacked_masses(every.values, every.focal, names, list(named))
        return Panels(height=300).add(bars).categories("y", list(named)).spec()
    panels = Panels(list(named), height=230 if len(named) <= 3 else 440)
    for panel, masses in enumerate(named.values()):
        _add_venn(panels, panel, frame, on_power_set(masses)[0])
    panels.layout["grid"] |= {"xgap": 0.04, "ygap": 0.12}
    return panels.spec(margin={"l": 4, "r": 4, "t": 28, "b": 4})


def _add_venn(panels: Panels, panel: int, names: Sequence[str], masses: Array) -> None:
    """`masses` are in binary order."""
    angles = np.pi * (np.array([1, 0]) if len(names) == 2 else np.array([5, 1, 9]) / 6)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    turn = np.linspace(0, 2 * np.pi, 80)
    for k, (x, y) in enumerate(0.58 * directions):
        disc = charts.curve(x + np.cos(turn), y + np.sin(turn), tint=colour(k))
        fill = {
            "fill": "toself",
            "fillcolor": faded(colour(k), 0.16),
            "hovertemplate": None,
            "hoverinfo": "skip",
        }
        panels.add(disc | fill, panel)
        panels.note(f"<b>{short(names[k])}</b>", 1.9 * x, 1.5 if y > -0.1 else -1.8, panel)
    for members, mass in zip(sets.power_set(len(names)), masses, strict=True):
        if mass < _VISIBLE_MASS:
            continue
        if members.any():
            x, y = directions.T @ members * _REACH[int(members.sum())]
            panels.note(f"<b>{mass:.3f}</b>".replace("0.", "."), x, y, panel, font={"size": 12})
        else:
            panels.note(f"∅ (conflict): <b>{mass:.3f}</b>", 0, -2.15, panel)
    across = f"x{panel + 1}" if panel else "x"
    panels.axis("x", "", panel, visible=False, range=[-1.8, 1.8], constrain="domain")
    panels.axis("y", "", panel, visible=False, range=[-2.3, 1.7], constrain="domain", scaleanchor=across)


def _ruled(caption: str, lines: list[str]) -> str:
    rows = "".join(f"<tr>{line}</tr>" for line in lines)
    return f'<div class="products"><table><caption>{html.escape(caption)}</caption>{rows}</table></div>'


def products(step: Step) -> str:
    def cell(tag: str, name: str, mass: float) -> str:
        if name == "∅":
            return f'<{tag} class="conflict">∅ conflict<br>{decimal(mass)}</{tag}>'
        return f"<{tag}>{html.escape(name)}<br>{decimal(mass)}</{tag}>"

    lines = [f"<th>{step.operation}</th>" + "".join(cell("th", *entry) for entry in step.columns)]
    for first, entries in zip(step.rows, step.cells, strict=True):
        lines.append(cell("th", *first) + "".join(cell("td", *entry) for entry in entries))
    return _ruled(step.title, lines)


def masses_by_rule(table: pd.DataFrame) -> str:
    lines = ["<th>set</th>" + "".join(f"<th>{html.escape(rule)}</th>" for rule in table)]
    for name, *masses in table.itertuples():
        lines.append(f"<th>{html.escape(name)}</th>" + "".join(f"<td>{mass:.4f}</td>" for mass in masses))
    return _ruled("The masses under each rule", lines)
