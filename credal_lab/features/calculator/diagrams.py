"""The calculator's pictures and ruled tables."""

import html
from collections.abc import Sequence
from itertools import compress

import pandas as pd

from credal_lab.charts import charts
from credal_lab.charts.figure import Panels, Spec
from credal_lab.features.calculator.board import Step, decimal
from credal_lab.features.calculator.calculation import short_names
from evcore._utils.types import Array
from evcore.belief.masses import Masses, stack


def _in_words(members: Array, frame: Sequence[str]) -> str:
    if members.all() and len(frame) > 2:
        return "any of them"
    return " or ".join(compress(frame, members)) or "conflict"


def picture(named: dict[str, Masses]) -> Spec:
    """A bar for each mass function, shared among its sets of answers."""
    every = stack(list(named.values()))
    frame = short_names(every.classes)
    names = [_in_words(members, frame) for members in every.focal]
    bars = charts.stacked_masses(every.values, every.focal, names, list(named))
    panels = Panels(height=290 + 5 * len(bars)).add(bars)
    panels.layout["legend"] |= {"orientation": "h", "yanchor": "bottom", "traceorder": "normal"}
    return panels.categories("y", list(named)).axis("x", "mass", range=[0, 1]).spec()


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
