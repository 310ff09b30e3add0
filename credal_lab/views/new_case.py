"""The answer for the new case: first in plain words and by feature, then in the theory's terms."""

from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Analysis
from credal_lab.analysis.case import NEW_CASE_CONTROLS, Case, new_case
from credal_lab.analysis.reasons import reliefs_of
from credal_lab.analysis.view import Card, Picture, View, always
from credal_lab.charts import charts
from credal_lab.charts.figure import Panels
from credal_lab.charts.style import colour
from credal_lab.phrases import cell, first_few, sentences
from credal_lab.views.card import BOUNDS_TITLE, explain, most_plausible_few
from credal_lab.wording.cases import plain_answer
from credal_lab.wording.reasons import HOW_TO_READ, MAX_LISTED, beyond_the_values, reasons_table, usual
from evcore.belief.weights import Interval

# Falls in entropy.
_NO_RELIEF = 1e-9
_SLIGHT_RELIEF = 0.01


@dataclass(frozen=True)
class Answer:
    """support: what else is said of it in plain words. reliefs: how far each empty field would help."""

    case: Case
    reliefs: pd.Series
    headline: str
    support: str = ""
    card: Card | None = None

    @property
    def to_ask(self) -> str | None:
        return str(self.reliefs.idxmax()) if self.reliefs.max() > _NO_RELIEF else None

    @property
    def advice(self) -> str:
        if self.to_ask is None:
            return (
                "No single empty field is likely to change this." if self.card and self.case.unknown else ""
            )
        is_slight = self.card and self.reliefs.max() < _SLIGHT_RELIEF
        return (
            f"Knowing {self.to_ask} would most reduce the doubt{', if only a little' if is_slight else ''}."
        )


def answer_of(result: Analysis) -> Answer:
    case = new_case(result.setup)
    reliefs = reliefs_of(result.fit, case)
    if case.is_blank:
        return Answer(case, reliefs, "Nothing is known of this case yet.")
    headline, support = plain_answer(result, case, result.fit.of_case(case))
    if case.unknown and not result.data.gaps_are_unknown:
        headline = f"Only if the empty fields hold typical values: {headline[0].lower()}{headline[1:]}"
        support = _assumed(result, case)
    return Answer(case, reliefs, headline, support, explain(result, case))


def _assumed(result: Analysis, case: Case) -> str:
    fill = result.data.encoder.fill
    taken = first_few([f"{name} as {cell(fill[name])}" for name in case.unknown], 4)
    able = [f"“{each.label}”" for each in result.task.fitted_methods.values() if each.keeps_gaps]
    remedy = f"choose a method that can, such as {able[0]}"
    if result.method.keeps_gaps:
        remedy = "keep rows with a gap as no evidence, on the Data page"
    return f"This model cannot leave a value open, so it took {taken}. Fill them in, or {remedy}."


def reasons_html(result: Analysis, card: Card) -> str:
    """The heaviest reasons, each under the answer that it speaks for. Blank if the card has none."""
    reasons = card.reasons
    if reasons is None:
        return ""
    listed = reasons.notable.head(MAX_LISTED)
    finalists = reasons.best, reasons.rival
    parts = []
    for k, weights in zip(finalists, (listed[listed > 0], -listed[listed < 0]), strict=True):
        if len(weights):
            parts.append(f"<h4>For {escape(result.titles[k])}</h4>")
        for name, share in zip(weights.index, weights / listed.abs().max(), strict=True):
            value = card.case.values[name]
            usuals = " · ".join(f"{result.titles[j]}: {usual(result, j, name, value)}" for j in finalists)
            parts.append(
                f'<div style="--tint: {colour(k)}; --share: {share:.3f}"><span>{escape(name)} '
                f"<b>{escape(cell(value))}</b></span><i></i><small>{escape(usuals)}</small></div>"
            )
    n_lesser = len(reasons.notable) - len(listed)
    note = sentences(
        f"Lesser reasons, not listed: {n_lesser}." if n_lesser else "",
        beyond_the_values(result, reasons),
        HOW_TO_READ if len(listed) else "",
    )
    return f'<div class="credal-reasons">{"".join(parts)}<p class="aside">{escape(note)}</p></div>'


def _draw(result: Analysis) -> Picture:
    answer = answer_of(result)
    sentence = sentences(answer.headline, answer.support, answer.advice)
    if card := answer.card:
        return Picture(
            card.figure,
            sentence,
            [card.warning, card.remarks],
            reasons_table(result, card.case, card.reasons),
        )
    shape = (1, len(result.titles))
    vacuous = Interval(np.zeros(shape), np.ones(shape), np.ones(1), np.zeros(1))
    panels = Panels([BOUNDS_TITLE], height=330)
    listed = most_plausible_few(vacuous)
    charts.add_intervals(panels, 0, listed, result.titles, vacuous, result.task.conflict_name)
    return Picture(panels.spec(), sentence)


NEW_CASE_FORM: View[Analysis] = View(
    group="Explain",
    label="A new case",
    guide="The model that was fitted on all rows answers. A reason's weight is how far that value moves the "
    "log odds of the two likeliest answers, on average, when their rows take on this case's values in turn.",
    draw=_draw,
    reveals_rows=always,
    controls=NEW_CASE_CONTROLS,
    suits=lambda result: result.method.needs_a_fit and not result.data.is_matrix,
)
