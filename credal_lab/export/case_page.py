"""The page for new cases: one small HTML file that answers offline, and holds no row."""

import datetime
from typing import Any

import pandas as pd

import evcore
from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.case import TYPED_VALUE
from credal_lab.analysis.design import SCHEME_NAMES
from credal_lab.analysis.privacy import FEWEST_DESCRIBED
from credal_lab.analysis.scales import Scale
from credal_lab.analysis.scorecard import (
    Scorecard,
    scorecard_of,
    scorecard_scores,
    scorecard_scores_elsewhere,
)
from credal_lab.charts.style import CONFLICT, IGNORANCE, SEVERAL, colour
from credal_lab.export.report import TEMPLATES
from credal_lab.phrases import sentences
from credal_lab.wording.cases import CLOSE_CALL, LEAST_LEAD
from credal_lab.wording.trust import truth_note
from evcore._utils.types import Array
from evcore.classify._covering import MAX_LAG
from evcore.data.findings import Filtered, Leak
from evcore.errors import TooLargeError
from evcore.evaluation.findings import Answered, VersusGuessing, answered, findings_of, kept_together
from evcore.evaluation.rules import NO_EVIDENCE
from evcore.evaluation.scores import CONFIDENCE_EDGES, Scores, confidence_bins

MAX_BYTES = 500_000
_DECIMALS = 10
_FEW_ROWS = 30


def case_page(result: Classification) -> bytes:
    card = scorecard_of(result)
    scores = scorecard_scores(result)
    elsewhere = scorecard_scores_elsewhere(result)
    classes = [result.data.classes.index(name) for name in card.model.classes_]
    titles = [result.titles[k] for k in classes]
    target = result.dataset.target
    model = {
        "classes": [{"name": result.titles[k], "tint": colour(k)} for k in classes],
        "tints": {"ignorance": IGNORANCE, "conflict": CONFLICT, "sets": SEVERAL},
        "features": [_feature(*each) for each in zip(card.scales, card.model.weights_, strict=True)],
        "base": card.model.base_.round(_DECIMALS).tolist(),
        "greatestLags": card.model.greatest_lags.round(_DECIMALS).tolist(),
        "greatestLag": MAX_LAG,
        "record": _track_record(scores),
        "typedValue": TYPED_VALUE,
        "noEvidence": NO_EVIDENCE,
        "closeCall": CLOSE_CALL,
        "leastLead": LEAST_LEAD,
    }
    by_class = scores.by_class.drop(columns="covered")
    by_class = by_class[by_class.index.isin(titles)]
    page = TEMPLATES.get_template("case_page.html").render(
        subject=result.data.title(target) if target else "class",
        model=model,
        source=result.source,
        n_rows=len(card.rows),
        tested=f"{SCHEME_NAMES[result.fit.design.scheme]}. {kept_together(result.fit.design) or ''}",
        answered=_outcome(scores),
        elsewhere=_outcome(elsewhere) if elsewhere else "",
        missed=_missed(elsewhere or scores, titles),
        by_class=by_class,
        limits=[limit for limit in _limits(result, card, by_class["rows"]) if limit],
        date=datetime.date.today().isoformat(),
        version=evcore.__version__,
    )
    content = page.encode()
    if len(content) >= MAX_BYTES:
        raise TooLargeError(f"The page would be over {MAX_BYTES // 1000} kB. Keep fewer features.")
    return content


def _outcome(scores: Scores) -> str:
    against_guessing = [each for each in findings_of(scores) if isinstance(each, VersusGuessing)]
    return sentences(answered(scores).overall, *map(str, against_guessing))


def _missed(scores: Scores, titles: list[str]) -> str:
    """Only of the classes that the page may name."""
    named = tuple(each for each in answered(scores).classes if each.title in titles)
    return Answered(named, None).mostly_wrong if named else ""


def _feature(scale: Scale, weights: Array) -> dict[str, Any]:
    told = {"name": scale.name, "knots": scale.knots.tolist(), "weights": weights.round(_DECIMALS).tolist()}
    if scale.categories:
        return told | {"categories": scale.categories, "hidesSome": scale.hides_some}
    return told | {"low": scale.low, "high": scale.high}


def _track_record(scores: Scores) -> list[dict[str, float]]:
    """For each band of confidence, how many held-out rows fell in it, and how many were judged rightly."""
    held = scores.held
    bands = confidence_bins(held.confidence)
    inside = [(bands == band) & ~held.blank for band in range(len(CONFIDENCE_EDGES) - 1)]
    return [
        {"from": float(edge), "rows": int(rows.sum()), "right": int(held.best_is_right[rows].sum())}
        for edge, rows in zip(CONFIDENCE_EDGES, inside, strict=False)
    ]


def _limits(result: Classification, card: Scorecard, class_sizes: pd.Series) -> list[str]:
    data = result.data
    leak = next((each for each in result.fit.warnings if isinstance(each, Leak)), None)
    has_hidden_classes = len(card.model.classes_) < len(data.classes)
    return [
        str(leak or ""),
        "" if result.fit.other else "It was tested only on rows of its own table.",
        "Elsewhere, or where the classes are more or less common, it may do worse.",
        "It weighs each value by itself, so it misses what matters only in combination, and does not notice "
        "a combination that is impossible.",
        _rule_in_words(card.model.coverage_),
        "A value beyond the range under its field is declined. In the test, such a field was left empty.",
        "With more fields empty than the table had, it may be wrong more often than the test shows.",
        "Only rows that met a filter were used." if data.finding(Filtered) else "",
        f"Some classes were tested on under {_FEW_ROWS} rows." if class_sizes.min() < _FEW_ROWS else "",
        f"It never names a class of under {FEWEST_DESCRIBED} rows or subjects, and the table has one."
        if has_hidden_classes
        else "",
        truth_note(result),
        "The weights show what goes with each class, and not what causes it. The page supports a judgement, "
        "and does not replace one.",
    ]


def _rule_in_words(coverage: float | None) -> str:
    if coverage is None:
        return "It counts every kind of error alike."
    return (
        f"As a class is rare, it answers fewer cases, and aims to keep the true class for {coverage:.0%} of "
        "each. A small class may get less: see the table above."
    )
