"""EK-NN's feature weights: their switch, and how far each of the user's columns counts."""

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.features import by_feature
from credal_lab.analysis.view import Picture, View, never
from credal_lab.charts import charts
from credal_lab.charts.figure import Panels
from credal_lab.charts.style import INK
from credal_lab.inputs.setup import Setup
from credal_lab.phrases import cut_note, first_few
from credal_lab.settings.controls import Flag
from evcore.classify.eknn import EKNN
from evcore.data.prepared import Prepared

_MAX_NAMED = 4
_MAX_BARS = 20
_LEAST_NAMED = 0.005

FEATURE_WEIGHTS = Flag(
    "feature_weights",
    "Learn which features count",
    "Features that tell the classes apart count for more in the distance. Off, all count as they are.",
    reads=Setup,
    default=True,
    # With two, the distance stays the one that the map shows.
    when=lambda setup: setup.data.X.shape[1] > 2,
    place="fold",
)


def learns_weights(setup: Setup) -> bool:
    return FEATURE_WEIGHTS.applies(setup) and setup[FEATURE_WEIGHTS]


def has_weights(model: EKNN) -> bool:
    return bool((model.feature_weights_ != 1).any())


def distance_shares(model: EKNN, data: Prepared) -> pd.Series:
    """Each feature's share of the mean squared distance between two rows, the greatest first."""
    squares = np.var(data.filled[data.labelled] * model.feature_weights_, axis=0)
    return by_feature(data.encoder, squares / squares.sum()).sort_values(ascending=False, kind="stable")


def weights_remark(model: EKNN, data: Prepared) -> str:
    if not has_weights(model):
        is_vetoed = model.learns_weights()
        return "Learnt feature weights did not help on held-out rows, so none are used." if is_vetoed else ""
    shares = distance_shares(model, data)
    n_named = min(_MAX_NAMED, int((shares >= _LEAST_NAMED).sum()) or 1)
    named = [f"{name} {share:.0%}" for name, share in shares.items()]
    return f"Each feature's share of the distance: {first_few(named, n_named)}."


def _draw(result: Classification[EKNN]) -> Picture:
    shares = distance_shares(result.model, result.data)
    shown = shares.iloc[:_MAX_BARS]
    panels = Panels().add(charts.bars(shown, INK, digits=".1%"))
    panels.categories("y", list(shown.index))
    panels.axis("x", "share of the squared distance", tickformat=".0%", range=[0, 1.12 * shown.max()])
    sentence = f"“{shares.index[0]}” counts most in finding a case's neighbours: {shares.iloc[0]:.0%}."
    notes = (cut_note(len(shown), len(shares), "features"),)
    return Picture(panels.spec(), sentence, notes, shares.rename_axis("feature").to_frame("share"))


WEIGHTS_VIEW = View(
    group="Explain",
    label="Feature weights",
    guide="The longer its bar, the more a feature decides which rows are near. A twin shares its weight.",
    draw=_draw,
    reveals_rows=never,
    suits=lambda result: has_weights(result.model),
)
