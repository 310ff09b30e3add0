"""How far a logistic model's probability would move with another sample of rows."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.view import Picture, View, always
from credal_lab.charts import charts
from credal_lab.charts.figure import Panels, Spec
from credal_lab.charts.style import IGNORANCE, colour, faded
from credal_lab.methods._weights import unfaded, witness_kind
from credal_lab.settings.common import SEED
from credal_lab.settings.controls import Choice
from credal_lab.settings.owners import Owner, by_name
from credal_lab.views.curves import POSITIVE
from evcore._utils.cache import remembered
from evcore._utils.parallel import long_work
from evcore._utils.progress import part_of
from evcore._utils.types import Array
from evcore.classify._training import fit_on_labels
from evcore.data.prepared import Prepared
from evcore.evaluation.folds import training_labels
from evcore.evaluation.held_out import probabilities_of

N_RESAMPLES = 50
_CURVE_POINTS = 200
_BAND = (0.05, 0.95)


def feature_options(result: Classification) -> dict[str, str]:
    return {str(j): name for j, name in enumerate(result.data.frame, 1)}


def cases_along(data: Prepared, name: str) -> tuple[Array, Array]:
    """Positions across a feature's axis, and the cases that lie there and are otherwise typical."""
    kind = data.encoder.kinds[name]
    known = kind.to_axis(data.frame[name].dropna())
    positions = np.linspace(known.min(), known.max(), _CURVE_POINTS)
    if kind.categories:
        positions = np.arange(len(kind.categories), dtype=float)
    return positions, data.encoder.encode(pd.DataFrame(data.encoder.fill | {name: kind.from_axis(positions)}))


A_FEATURE = Owner(
    "a feature that is no longer used", Classification, lambda result: result.data.feature_columns, by_name()
)
ALONG = Choice(
    "along",
    "Feature to vary",
    "The other features stay at their typical values.",
    reads=Classification,
    default="1",
    options=feature_options,
    owner=A_FEATURE,
)


@remembered
def _refitted(estimator: Any, data: Prepared, groups: Array | None, seed: int) -> list[Any]:
    """Rows, or whole groups, are drawn within each likeliest class, so that none goes missing."""
    labels = training_labels(data)[data.labelled]
    X = data.X_train
    units = np.arange(len(X)) if groups is None else groups
    classes = labels.contour().argmax(axis=1)
    # A group of several classes counts under its rarest.
    rarest_first = np.argsort(np.bincount(classes)[classes], kind="stable")
    strata = classes[rarest_first][np.unique(units[rarest_first], return_index=True)[1]]
    members = [np.flatnonzero(strata == k) for k in np.unique(strata)]
    rng = np.random.default_rng(seed)
    models = []
    for number in range(N_RESAMPLES):
        drawn = np.concatenate([rng.choice(each, len(each)) for each in members])
        rows = np.repeat(np.arange(len(X)), np.bincount(drawn, minlength=len(strata))[units])
        with part_of("Refitting on resampled rows", number, N_RESAMPLES):
            models.append(long_work(fit_on_labels, estimator, X[rows], labels[rows]))
    return models


def _band(x: Array, low: Array, high: Array, name: str, tint: str) -> Spec:
    outline: Spec = {"fill": "toself", "fillcolor": faded(tint, 0.3), "line": {"width": 0}, "mode": "lines"}
    around = np.concatenate([x, x[::-1]]), np.concatenate([low, high[::-1]])
    return charts.curve(*around, name, hoverinfo="skip", hovertemplate=None, **outline)


def _resampled(result: Classification) -> Picture:
    name = feature_options(result)[result[ALONG]]
    k = int(result[POSITIVE]) - 1
    x, cases = cases_along(result.data, name)
    estimator = clone(result.model).set_params(fade=False)
    if estimator.ridge is not None:
        # A row drawn twice would sit on both sides of a fold, and make any penalty look needless.
        estimator.set_params(ridge=result.model.ridge_)
    models = _refitted(estimator, result.data, result.fit.design.training_groups, result[SEED])
    curves = [model.predict_proba(cases)[:, k] for model in models]
    low, high = np.quantile(curves, _BAND, axis=0)
    interval = unfaded(result.model).predict_interval(cases)
    belief, plausibility = interval.belief[:, k], interval.plausibility[:, k]

    line = charts.curve(x, probabilities_of(interval)[:, k], "probability", tint=colour(k))
    panels = Panels(["What more rows would narrow", "What the evidence leaves open"])
    panels.add([_band(x, low, high, "90% of refits", colour(k)), line], 0)
    panels.add([_band(x, belief, plausibility, "belief to plausibility", IGNORANCE), line], 1)
    panels.axis("y", result.titles[k], range=[-0.03, 1.03])
    panels.feature_axis("x", name, result.data.encoder.kinds[name], (x[0], x[-1]))
    sentence = (
        f"Refitted on {N_RESAMPLES} resamples, the probability of “{result.titles[k]}” moves within a band "
        f"up to {(high - low).max():.0%} wide. Four times the data would about halve it."
    )
    return Picture(panels.spec(), sentence, ("The other features are at their typical values.",))


RESAMPLED_BAND = View(
    group="Explain",
    label="Resampled band",
    guide="The left band is the luck of the sample, and shrinks as rows are added. The right one is no "
    "confidence interval: it is what these features cannot tell, and more rows do not close it.",
    draw=_resampled,
    reveals_rows=always,  # The curve runs from a feature's least value to its greatest.
    # A perceptron's refits differ by their starts too, which more rows would not mend.
    suits=lambda result: witness_kind(result.model) != "hidden unit",
    controls=(ALONG, POSITIVE, SEED),
)
