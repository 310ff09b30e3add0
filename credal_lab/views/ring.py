"""The case in the ring, as bars to stand beside the map. The page and a drag's frames share them."""

from dataclasses import dataclass, replace
from html import escape

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from credal_lab.analysis.analysis import VIEW, Analysis
from credal_lab.analysis.case import Case, values_at
from credal_lab.analysis.plane import Plane
from credal_lab.analysis.view import Picture
from credal_lab.charts.figure import Spec
from credal_lab.charts.style import CONFLICT, IGNORANCE, SEVERAL, colour
from credal_lab.phrases import cell
from credal_lab.views.card import most_plausible_few
from evcore._utils.cache import remembered

_MAX_VALUES_IN_A_LINE = 3
_VIEWS_WITH_A_RING = ("all", "own")


@dataclass(frozen=True)
class Bar:
    label: str
    share: float
    tint: str
    meaning: str = ""


@remembered
def opening_case(plane: Plane) -> Case:
    """Midway between the two closest classes, where there is most to see. It is made up, and is no row."""
    codes = plane.data.codes
    groups = [plane.xy[codes == k] for k in np.unique(codes[codes >= 0])]
    centres = np.array([np.median(xy, axis=0) for xy in groups or [plane.xy]])
    if len(centres) > 2:
        pairs = np.column_stack(np.triu_indices(len(centres), 1))
        centres = centres[pairs[pdist(centres / np.ptp(plane.extent, axis=1)).argmin()]]
    encoder = plane.data.encoder
    if plane.data.X.shape[1] > 2:
        X = plane.cases(centres.mean(axis=0, keepdims=True))
        return Case("A made-up case, typical of this spot", X, encoder.decode(X).iloc[0].to_dict())
    x, y = centres.mean(axis=0)
    values = values_at(plane, x, y, digits=3)
    return Case("A new case", encoder.encode(pd.DataFrame([values])), values)


def with_its_ring(result: Analysis) -> Analysis:
    """On screen, a classifier's opening views always show a case. It is no setting, so nothing exports it."""
    can_place_one = result.task.supervised and result.method.needs_a_fit
    return replace(result, has_a_ring=can_place_one and result[VIEW] in _VIEWS_WITH_A_RING)


def widened(figure: Spec) -> Spec:
    """The bars have taken the legend's side, so it goes above, and the map fills all the rest as on Home."""
    layout = figure["layout"]
    above = {"orientation": "h", "x": 0, "xanchor": "left", "y": 1, "yanchor": "top", "yref": "container"}
    has_titles = "xaxis2" in layout
    margin = layout["margin"] | {"t": 56 if has_titles else 34}
    return figure | {"layout": layout | {"legend": layout["legend"] | above, "margin": margin}}


def bars_of(result: Analysis, case: Case) -> list[Bar]:
    """For a classifier. All but the last, the conflict, add up to 1."""
    fit = result.fit
    interval = (fit.evidence_at(case.X) if case.position is None else fit.of_case(case)).interval
    belief = interval.belief[0]
    ignorance = float(interval.ignorance[0])
    listed = most_plausible_few(interval)
    bars = [Bar(result.titles[k], float(belief[k]), colour(k)) for k in listed]
    if len(listed) < len(belief):
        bars.append(Bar("other classes", float(np.delete(belief, listed).sum()), SEVERAL))
    if len(belief) > 2:
        on_sets = max(0.0, 1 - float(belief.sum()) - ignorance)
        bars.append(Bar("sets of classes", on_sets, SEVERAL, "one of several, but not which"))
    return [
        *bars,
        Bar("ignorance", ignorance, IGNORANCE, "what the evidence leaves open"),
        Bar("conflict", float(interval.conflict[0]), CONFLICT, "how far it disagrees; counted apart"),
    ]


def title_with_values(case: Case) -> str:
    if not 0 < len(case.values) <= _MAX_VALUES_IN_A_LINE:
        return case.title
    return f"{case.title} ({', '.join(f'{name} {cell(value)}' for name, value in case.values.items())})"


def bars_beside(result: Analysis, picture: Picture) -> str:
    """Blank for a picture that has none."""
    return bars_html(result, picture.ring) if result.has_a_ring and picture.ring else ""


def bars_html(result: Analysis, case: Case) -> str:
    lines = (
        f'<div style="--tint: {bar.tint}; --share: {bar.share:.3f}"><span>{escape(bar.label)}</span>'
        f"<b>{bar.share:.2f}</b><i></i><small>{bar.meaning}</small></div>"
        for bar in bars_of(result, case)
    )
    return f"<p>{escape(title_with_values(case))}</p>{''.join(lines)}"
