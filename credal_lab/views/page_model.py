"""Before a page for new cases is exported: what its model loses, and which features it needs."""

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.classification import scores_of
from credal_lab.analysis.decisions import rule_of
from credal_lab.analysis.scorecard import (
    KEPT,
    LEFT_OFF,
    scorecard_of,
    scorecard_scores,
    scorecard_scores_elsewhere,
    strengths_of,
)
from credal_lab.analysis.view import Picture, View, never
from credal_lab.charts import charts
from credal_lab.charts.figure import Panels
from credal_lab.charts.style import IGNORANCE, colour
from credal_lab.phrases import cut_note, first_few, sentences
from evcore.evaluation.held_out import hold_out
from evcore.evaluation.intervals import Estimate, signed_mean
from evcore.evaluation.scores import Scores

_MAX_DRAWN = 24
_NOTABLE_GAP = 0.05
_MOST_OF_THE_WEIGHT = 0.9


def own_scores(result: Classification) -> Scores:
    """Those of the model on screen, on the folds of the page's test."""
    rule = rule_of(result)
    return Scores(hold_out(result.model, result.fit.design, False, rule.uses_a_loss), rule, result.titles)


def _misses(scores: Scores) -> pd.Series:
    held = scores.held
    return pd.Series(~held.best_is_right | held.blank, held.rows, float)


def loss_against(page: Scores, own: Scores) -> Estimate:
    """How much more often the page's first choice is wrong, on the same rows."""
    return signed_mean((_misses(page) - _misses(own))[page.held.rows].to_numpy(), page.held.groups)


def _loss_sentence(result: Classification, page: Scores, own: Scores) -> str:
    loss, low, high = (100 * each for each in loss_against(page, own))
    change = f"loses {loss:.1f} points (95% interval: {low:.1f} to {high:.1f})"
    if loss < 0:
        change = f"gains {-loss:.1f} points (95% interval: {-high:.1f} to {-low:.1f})"
    change = change.replace("-", "−")
    ours, theirs = (each.acts.decided.mean() for each in (page, own))
    return sentences(
        f"The page has a simpler model, which {change} against “{result.method.label}”: its "
        f"first choice is wrong for {page.held.error:.1%} of held-out rows, against {own.held.error:.1%}.",
        f"It answers {ours:.0%} of them, against {theirs:.0%}." if abs(ours - theirs) >= _NOTABLE_GAP else "",
    )


def _figures(scores: Scores) -> dict[str, str]:
    wrong = scores.error_when_answered
    return {
        "first choice wrong": f"{scores.held.error:.1%}",
        "answered": f"{scores.acts.decided.mean():.1%}",
        "wrong when answered": f"{wrong.value:.1%}" if wrong else "",
        "log loss": f"{scores.log_loss.value:.3f}",
    }


def _needed(strengths: pd.Series, n_kept: int) -> str:
    n_needed = int((strengths.cumsum() < _MOST_OF_THE_WEIGHT * strengths.sum()).sum()) + 1
    if n_needed >= n_kept:
        return f"It asks for {n_kept} of {len(strengths)} features."
    return (
        f"It asks for {n_kept} of {len(strengths)} features, but {_MOST_OF_THE_WEIGHT:.0%} of the weight is "
        f"in the strongest {n_needed}: try lowering “{KEPT.label}”."
    )


def _draw(result: Classification) -> Picture:
    kept = [scale.name for scale in scorecard_of(result).scales]
    page, own = scorecard_scores(result), own_scores(result)
    strengths = strengths_of(result)
    shown = strengths.head(_MAX_DRAWN)
    tints = np.where(shown.index.isin(kept), colour(0), IGNORANCE).tolist()
    panels = Panels(height=max(200, 90 + 18 * len(shown))).add(charts.bars(shown, tints))
    panels.categories("y", list(shown.index)).axis("x", "usual weight of evidence")
    tests = {"The page": page, result.method.label: own}
    outside = ""
    if elsewhere := scorecard_scores_elsewhere(result):
        outside = (
            f"On your other files, its first choice is wrong for {elsewhere.held.error:.1%}, "
            f"against {scores_of(result).held.error:.1%}."
        )
        tests["The page, on your other files"] = elsewhere
        tests[f"{result.method.label}, on your other files"] = scores_of(result)
    table = pd.DataFrame([_figures(each) for each in tests.values()], list(tests))
    left_off = {LEFT_OFF.offered(result)[key] for key in result[LEFT_OFF]}
    unusable = [name for name in result.data.frame if name not in strengths.index and name not in left_off]
    notes = [
        cut_note(len(shown), len(strengths), "features"),
        f"Too weak among so many, or differing among too few rows: {first_few(unusable, 6)}."
        if unusable
        else "",
    ]
    sentence = sentences(_loss_sentence(result, page, own), outside, _needed(strengths, len(kept)))
    return Picture(panels.spec(), sentence, notes, table.rename_axis("on held-out rows"))


PAGE_MODEL: View[Classification] = View(
    group="Explain",
    label="Page for new cases",
    guide="The page must hold no row, so it uses an additive model: a weight of evidence for each value of "
    "each feature. It cannot see that two values matter only together. Grey features are left off the page. "
    "Both models are tested on the same rows of this table.",
    draw=_draw,
    reveals_rows=never,
    controls=(KEPT, LEFT_OFF),
    suits=lambda result: result.method.needs_a_fit,
)
