"""Mass functions on their own, with no table behind them."""

import numpy as np

from credal_lab.analysis.titles import set_label
from credal_lab.charts import charts
from credal_lab.charts.figure import Panels, Spec
from credal_lab.views.card import BOUNDS_TITLE, most_plausible_few
from evcore.belief.masses import Masses
from evcore.belief.weights import Interval
from evcore.errors import InputError

_MAX_SETS = 12
_MAX_ROWS = 30


def mass_figure(masses: Masses) -> Spec:
    """One has its sets and its bounds side by side. Of several, each is a bar."""
    if not 0 < len(masses) <= _MAX_ROWS:
        raise InputError(
            f"Up to {_MAX_ROWS} mass functions are drawn alone, and these are {len(masses):,}. Choose some, "
            "as in masses[:10], or pass their data too."
        )
    titles = [str(name) for name in masses.classes]
    sets = [set_label(members, titles, "class") or "conflict" for members in masses.focal]
    if len(masses) > 1:
        rows = [str(name) for name in (range(len(masses)) if masses.index is None else masses.index)]
        panels = Panels(height=160 + 28 * len(rows))
        panels.add(charts.stacked_masses(masses.values, masses.focal, sets, rows))
        return panels.categories("y", rows).axis("x", "mass", range=[0, 1]).spec()

    values = masses.values[0]
    held = np.argsort(-values, kind="stable")[: np.count_nonzero(values)]
    shown = held[:_MAX_SETS]
    panels = Panels(["Masses", BOUNDS_TITLE], height=360)
    panels.layout["grid"]["xgap"] = 0.42
    panels.add(charts.set_bars(values[shown], masses.focal[shown]))
    panels.categories("y", [sets[j] for j in shown], 0)
    cut = f": the {len(shown)} greatest of {len(held):,}" if len(shown) < len(held) else ""
    panels.axis("x", f"mass{cut}", 0, range=[0, 1.15])
    interval = Interval.of(masses, masses.mass(()))
    charts.add_intervals(panels, 1, most_plausible_few(interval), titles, interval, "conflict")
    return panels.spec()
