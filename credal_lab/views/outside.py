"""The test on other data: a line for each site, beside the internal one, and the features that differ."""

from collections.abc import Callable, Collection
from dataclasses import replace

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.decisions import COVERAGE, DECIDE
from credal_lab.analysis.view import Picture
from credal_lab.charts import charts
from credal_lab.charts.figure import Panels, Spec
from credal_lab.charts.style import IGNORANCE, colour
from credal_lab.phrases import sentences
from credal_lab.views.scores import evaluation_view, held_out_notes
from credal_lab.wording import outside
from evcore._utils.numerals import percent
from evcore.evaluation.intervals import Estimate
from evcore.evaluation.scores import Scores

_MEASURES: dict[str, Callable[[Scores], Estimate | None]] = {
    "Answered": lambda scores: scores.answered,
    "Wrong when answered": lambda scores: scores.error_when_answered,
    "True class kept": lambda scores: scores.coverage,
}
_LINE_HEIGHT = 44
_NONE_OF_THESE_DIFFERS = "No feature clearly differs at a site that is large enough to be shown."
_NO_INTERNAL_TEST = "The training rows are too few for an internal test to compare with."


def _points(estimates: dict[int, Estimate], tints: list[str]) -> Spec:
    """By their lines' positions."""
    values, lows, highs = zip(*estimates.values(), strict=True)
    return charts.curve(
        values,
        list(estimates),
        mode="markers+text",
        text=[percent(value) for value in values],
        textposition="top center",
        cliponaxis=False,
        marker={"color": [tints[line] for line in estimates], "size": 10},
        error_x=charts.error_bars(values, lows, highs),
        hovertext=[each.as_share() for each in estimates.values()],
        hovertemplate="%{hovertext}<extra></extra>",
    )


def _ends(panel: int, estimates: Collection[Estimate]) -> list[float]:
    """Errors start from none and coverage ends at all, and each shows a fifth of the scale at least."""
    low = min([0.8, *(each.low for each in estimates)]) if panel == 2 else 0
    high = max([0.2, *(each.high for each in estimates)]) if panel == 1 else 1
    margin = 0.06 * (high - low)
    return [low - margin, high + margin]


def _forest(result: Classification) -> Spec:
    lines = outside.lines_of(result)
    names = [f"{name} ({len(scores.wrong):,})" for name, scores in lines.items()]
    tints = [IGNORANCE if name == outside.INTERNAL else colour(0) for name in lines]
    panels = Panels(list(_MEASURES), height=110 + _LINE_HEIGHT * max(len(lines), 2))
    panels.layout["grid"]["xgap"] = 0.12
    for panel, measure in enumerate(_MEASURES.values()):
        estimates = {line: each for line, each in enumerate(map(measure, lines.values())) if each}
        if estimates:
            panels.add(_points(estimates, tints), panel)
        panels.categories("y", names, panel)
        panels.axis("y", "", panel, showticklabels=not panel, range=[len(lines) - 0.5, -0.8])
        panels.axis("x", "", panel, tickformat=".0%", range=_ends(panel, estimates.values()), nticks=4)
    if result[DECIDE] == "coverage":
        panels.rule("x", result[COVERAGE], len(_MEASURES) - 1)
    return panels.spec()


def _other_data(result: Classification) -> Picture:
    figure = _forest(result)
    notes = held_out_notes(result)
    test = result.fit.outside
    if test is None:
        sentence = "So far it was tested on rows of this table alone, and it may do worse elsewhere."
        hint = "Upload other data below, or choose another test under “Tested by”."
        return Picture(figure, sentence, notes, hint=hint)
    shifts = outside.shown_shifts(result, test.shifts())
    found = outside.comparison(result)
    # The line of trust has the overall figures, so what sets the sites apart can lead, unless those warn.
    n_passed = int(len(found) > 1 and not found[0].is_warning)
    sentence = sentences(*map(str, found[n_passed:])) or _NO_INTERNAL_TEST
    lines = [sentences(*map(str, found[:n_passed])), sentences(*map(str, outside.flaws_of(result)))]
    # If only withheld sites differ, it would be untrue that no feature does.
    is_withheld = test.shifts() and not shifts
    lines.append(_NONE_OF_THESE_DIFFERS if is_withheld else outside.shift_sentence(result, shifts))
    table = outside.shifts_by_site(result, shifts) if shifts else None
    return Picture(figure, sentence, notes, table, lines=[line for line in lines if line])


OTHER_DATA = replace(
    evaluation_view(
        "Other data",
        "Each line is one test, with its number of rows; whiskers are 95% intervals. The true class is kept "
        "when the answer is right, or when the case is undecided between classes that include it. A cautious "
        "model that meets unfamiliar cases should answer fewer of them, and keep the true class as often. "
        "A dotted line marks any coverage that was asked for.",
        _other_data,
    ),
    suits=lambda result: result.method.needs_a_fit,
)
