"""The reliability diagram and the ROC curve."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from credal_lab.analysis.classification import Classification
from credal_lab.analysis.scores import Scores, as_table
from credal_lab.analysis.view import Picture
from credal_lab.charts import charts
from credal_lab.charts.figure import Panels
from credal_lab.charts.style import IGNORANCE, INK, colour
from credal_lab.inputs.setup import THE_CLASSES
from credal_lab.phrases import percent, sentences
from credal_lab.settings.controls import Choice
from credal_lab.views.scores import evaluation_view, trial_notes
from evcore.errors import InputError

_SHARES: dict[str, Any] = {"tickformat": ".0%", "range": [-0.02, 1.02]}
_FEWEST_QUOTED = 20
_NEGATIVE = ("benign", "healthy", "normal", "control", "negative", "absent", "no", "false")


def _usual_positive(result: Classification[Any]) -> str:
    """The rarest class; of two, the one whose name does not say that nothing was found."""
    negatives = [name.lower() in _NEGATIVE for name in result.data.classes]
    if sorted(negatives) == [False, True]:
        return str(negatives.index(False) + 1)
    codes = result.data.codes
    sizes = np.bincount(codes[codes >= 0], minlength=len(result.titles))
    return str(len(sizes) - np.where(sizes > 1, sizes, np.inf)[::-1].argmin())


POSITIVE = Choice(
    "positive",
    "Positive class",
    "The class to be found, such as a disease. All others count as negative.",
    default=_usual_positive,
    options=lambda result: {str(k): title for k, title in enumerate(result.titles, 1)},
    owner=THE_CLASSES,
)


def _diagonal(name: str) -> dict[str, Any]:
    return charts.curve(
        [0, 1], [0, 1], name, 2, IGNORANCE, mode="lines", hoverinfo="skip", hovertemplate=None
    )


def _reliability(result: Classification[Any]) -> Picture:
    bands = result.scores.reliability
    if bands.empty:
        raise InputError("There are too few scored rows with any evidence. Try other features or settings.")
    intervals = charts.error_bars(bands.right, bands.low, bands.high)
    points = charts.curve(bands.stated, bands.right, result.scored_rows, error_y=intervals)
    panels = Panels(["How often it is right", "Rows at each confidence"])
    panels.add([_diagonal("as often as it claims"), points])
    panels.axis("x", "stated confidence", 0, **_SHARES).axis("y", "share right", 0, **_SHARES)
    panels.add(charts.bars(bands.rows, colour(0), digits=",d"), 1).categories("y", list(bands.index), 1)
    panels.axis("x", result.scored_rows, 1, range=[0, 1.2 * bands.rows.max()])
    surest = bands.iloc[-1]
    where = "Where it is surest"
    if surest.rows < _FEWEST_QUOTED:
        surest = bands.loc[bands.rows.idxmax()]
        where = "At its commonest confidence"
    sentence = (
        f"{where} ({surest.name}), its first choice is right for {percent(surest.right)} "
        f"of {surest.rows:,.0f} {result.scored_rows}."
    )
    legend = {"x": 0.01, "y": 0.99, "xanchor": "left", "yanchor": "top"}
    return Picture(panels.spec(legend=legend), sentence, trial_notes(result))


def roc_table(scores: Scores, positive: int) -> pd.DataFrame:
    """Each line calls a row positive from the threshold on its probability upwards."""
    is_positive = scores.held.truth == positive
    if is_positive.all() or not is_positive.any():
        raise InputError("There are too few scored rows of this class, or of the others. Add some.")
    alarms, found, thresholds = roc_curve(is_positive, scores.held.probabilities[:, positive])
    return pd.DataFrame({"threshold": thresholds, "sensitivity": found, "specificity": 1 - alarms})


def _roc(result: Classification[Any]) -> Picture:
    scores = result.scores
    positive = int(result[POSITIVE]) - 1
    title = result.titles[positive]
    roc = roc_table(scores, positive)
    figures = scores.for_class(positive)
    n_open = (~scores.acts.decided).sum()
    panels = Panels().add(_diagonal("guessing"))
    panels.add(charts.curve(1 - roc.specificity, roc.sensitivity, "every threshold", mode="lines"))
    panels.axis("x", "false alarms (1 − specificity)", **_SHARES).axis("y", "sensitivity", **_SHARES)
    sentence = f"The area under the curve for “{title}” is {figures['area under the ROC curve'].as_number()}."
    if {"sensitivity", "specificity"} <= figures.keys():
        found, cleared = figures["sensitivity"], figures["specificity"]
        dot: dict[str, Any] = {"mode": "markers", "marker": {"color": INK, "size": 12}}
        panels.add(charts.curve([1 - cleared.value], [found.value], "your rule", **dot))
        n_decided = scores.acts.decided.sum()
        subject = f"Among the {n_decided:,} rows that it gives one class, your" if n_open else "Your"
        sentence = (
            f"{subject} rule finds {found.as_share()} of “{title}”, "
            f"and clears {cleared.as_share()} of the others."
        )
    n_missed = (~scores.acts.decided & (scores.held.truth == positive)).sum()
    notes = sentences(
        f"Rows without a single class: {n_open:,}, with {n_missed:,} of “{title}”. "
        "The curve counts them; the rule's dot and figures do not."
        if n_open
        else "",
        f"Predictive values hold where “{title}” is as common as here: "
        f"{percent((scores.held.truth == positive).mean())} of rows.",
    )
    return Picture(panels.spec(), sentence, trial_notes(result, notes), as_table(figures))


RELIABILITY = evaluation_view(
    "Confidence",
    "Confidence is the best class's share of the plausibility. Points under the dotted line are claims "
    "that were too bold; the whiskers show how far chance could move each.",
    _reliability,
)
ROC = evaluation_view(
    "Sensitivity and ROC",
    "Sensitivity is the share of positive rows found, and specificity the share of the others cleared. "
    "A predictive value says how often a positive, or a negative, decision is right.",
    _roc,
    POSITIVE,
)
