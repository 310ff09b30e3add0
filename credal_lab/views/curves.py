"""The reliability diagram and the ROC curve."""

from contextlib import suppress
from typing import Any

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.classification import internal_scores, scores_of
from credal_lab.analysis.view import Picture
from credal_lab.charts import charts
from credal_lab.charts.figure import Panels
from credal_lab.charts.style import IGNORANCE, INK, colour
from credal_lab.inputs.setup import THE_CLASSES
from credal_lab.phrases import sentences
from credal_lab.settings.controls import Choice
from credal_lab.views.scores import evaluated, evaluation_view, internal_curve
from credal_lab.wording.trust import scored_rows
from evcore._utils.numerals import percent
from evcore.errors import InputError
from evcore.evaluation.scores import as_table, usual_positive

_SHARES: dict[str, Any] = {"tickformat": ".0%", "range": [-0.02, 1.02]}
_FEWEST_QUOTED = 20


POSITIVE = Choice(
    "positive",
    "Positive class",
    "The class to be found, such as a disease. All others count as negative.",
    reads=Classification,
    default=lambda result: str(usual_positive(result.data) + 1),
    options=lambda result: {str(k): title for k, title in enumerate(result.titles, 1)},
    owner=THE_CLASSES,
)


def _diagonal(name: str) -> dict[str, Any]:
    return charts.curve(
        [0, 1], [0, 1], name, 2, IGNORANCE, mode="lines", hoverinfo="skip", hovertemplate=None
    )


def _reliability(result: Classification) -> Picture:
    bands = scores_of(result).reliability
    if bands.empty:
        raise InputError("There are too few scored rows with any evidence. Try other features or settings.")
    intervals = charts.error_bars(bands.right, bands.low, bands.high)
    points = charts.curve(bands.stated, bands.right, scored_rows(result), error_y=intervals)
    panels = Panels(["How often it is right", "Rows at each confidence"])
    panels.add(_diagonal("as often as it claims"))
    if internal := internal_scores(result):
        panels.add(internal_curve(internal.reliability.stated, internal.reliability.right))
    panels.add(points)
    panels.axis("x", "stated confidence", 0, **_SHARES).axis("y", "share right", 0, **_SHARES)
    panels.add(charts.bars(bands.rows, colour(0), digits=",d"), 1).categories("y", list(bands.index), 1)
    panels.axis("x", scored_rows(result), 1, range=[0, 1.2 * bands.rows.max()])
    surest = bands.iloc[-1]
    where = "Where it is surest"
    if surest.rows < _FEWEST_QUOTED:
        surest = bands.loc[bands.rows.idxmax()]
        where = "At its commonest confidence"
    sentence = (
        f"{where} ({surest.name}), its first choice is right for {percent(surest.right)} "
        f"of {surest.rows:,.0f} {scored_rows(result)}."
    )
    legend = {"x": 0.01, "y": 0.99, "xanchor": "left", "yanchor": "top"}
    return evaluated(result, panels.spec(legend=legend), sentence)


def _roc(result: Classification) -> Picture:
    scores = scores_of(result)
    positive = int(result[POSITIVE]) - 1
    title = result.titles[positive]
    roc = scores.roc(positive)
    figures = scores.for_class(positive)
    n_open = (~scores.acts.decided).sum()
    panels = Panels().add(_diagonal("guessing"))
    table = as_table(figures)
    if internal := internal_scores(result):
        table = table.join(as_table(internal.for_class(positive)).add_prefix("internal "))
        with suppress(InputError):  # The training rows lack this class.
            within = internal.roc(positive)
            panels.add(internal_curve(1 - within.specificity, within.sensitivity, mode="lines"))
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
    return evaluated(result, panels.spec(), sentence, notes, table=table)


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
