"""How a classifier's analysis is scored, and which of its rows deserve a second look."""

from dataclasses import replace
from typing import Any

import numpy as np

from credal_lab.analysis.analysis import Analysis, Classification, is_classification
from credal_lab.analysis.decisions import COVERAGE, DECIDE, acts_of, rule_of
from credal_lab.analysis.design import FILES, KEEP_TOGETHER, SITE, SITE_IN_FILES, TEST
from credal_lab.analysis.titles import MAX_RENAMED
from credal_lab.inputs.columns import GROUP, NO_COLUMN
from credal_lab.settings.common import SEED
from credal_lab.settings.context import AnyControl
from credal_lab.settings.controls import Names
from credal_lab.settings.owners import Owner
from evcore._utils.types import Array
from evcore.classify.base import Prediction
from evcore.errors import InputError
from evcore.evaluation.findings import PartedSubjects
from evcore.evaluation.held_out import hold_out, probabilities_of
from evcore.evaluation.rows import decision_names
from evcore.evaluation.rules import NO_EVIDENCE
from evcore.evaluation.scores import Scores

_SECOND_LOOK_SHARE = 0.05
SECOND_LOOK = (
    f"They are those without evidence, and at most {_SECOND_LOOK_SHARE:.0%} each of the closest calls "
    "and of those with most conflict."
)
_CLEAR_CALL = 0.9
LEAST_NOTABLE_CONFLICT = 0.15

CLASS_NAMES = Names(
    "names",
    "Names to show",
    "The name to show for each class, in pictures, tables and reports.",
    reads=Analysis,
    default=lambda result: result.fit.usual_titles,
    options=lambda result: result.fit.usual_titles,
    when=lambda result: len(result.fit.usual_titles) <= MAX_RENAMED,
    owner=Owner("the classes of another column", Analysis, lambda result: [result.dataset.target or ""]),
    place="fold",
    private=True,
)
TEST_CONTROLS: tuple[AnyControl, ...] = (
    TEST.only_when(Analysis, lambda result: result.fit.holds_rows_out),
    *(each.only_when(Analysis, lambda result: result.method.needs_a_fit) for each in (SITE, SITE_IN_FILES)),
    KEEP_TOGETHER,
    SEED,
)
FOLDED_TEST_CONTROLS = tuple(replace(control, place="fold") for control in TEST_CONTROLS)


def scores_of(result: Classification) -> Scores:
    rule = rule_of(result)
    return Scores(result.fit.held_out(with_masses=rule.uses_a_loss), rule, result.titles)


def internal_scores(result: Classification) -> Scores | None:
    """Those to set beside an outside test. None without one, or if the training rows are too few."""
    test = result.fit.outside
    if test is None:
        return None
    rule = rule_of(result)
    try:
        held = hold_out(result.model, test.internal, result.method.needs_hard_labels, rule.uses_a_loss)
    except InputError:
        return None
    return Scores(held, rule, result.titles)


def on_its_own_rows(result: Classification) -> Classification:
    """For advice. Other files stay a fair test only while nothing is chosen by them."""
    return result.changed(**{TEST.key: "folds"}) if result[TEST] == FILES else result


def can_be_tested(result: Analysis) -> bool:
    try:
        return is_classification(result) and bool(scores_of(result))
    except InputError:
        return False


def with_estimator(result: Classification, estimator: Any, method: Any = None) -> Classification:
    """For scoring another estimator, not yet fitted, under the same rule and on the same folds."""
    same_rule = result.changed(**{DECIDE.key: result[DECIDE], COVERAGE.key: result[COVERAGE]})
    if method and not method.keeps_gaps and not result.data.has_gaps:
        # Other files may have gaps where this table has none.
        same_rule = replace(same_rule, dataset=result.setup.with_gaps_filled().dataset)
    return replace(same_rule, model=estimator, method=method or result.method)


def repeated_subject(result: Classification) -> PartedSubjects | None:
    """As `parted_subjects`, from the guesses that the page has made already."""
    if not result.fit.holds_rows_out or not result.in_force([KEEP_TOGETHER]) or result[GROUP] != NO_COLUMN:
        return None
    columns = result.setup.columns
    return (
        PartedSubjects(columns.suggestion.groups) if columns.suggestion.groups or columns.has_runs else None
    )


def decision_columns(result: Classification, prediction: Prediction) -> dict[str, Array]:
    return {"decision": decision_names(acts_of(result, prediction), result.titles)}


def rank_among(values: Array, others: Array) -> Array:
    """The share of the others that lie below each value."""
    return np.searchsorted(np.sort(others), values - 1e-12) / len(others)


def second_look_reasons(prediction: Prediction) -> Array:
    """Conflict and closeness are ranked among the rows given, so that the list stays short."""
    interval = prediction.interval
    confidence = probabilities_of(interval).max(axis=1)
    conflict_rank = rank_among(interval.conflict, interval.conflict)
    closeness_rank = rank_among(-confidence, -confidence)
    is_notable = interval.conflict >= LEAST_NOTABLE_CONFLICT
    top = 1 - _SECOND_LOOK_SHARE
    reasons = {
        "There is no evidence.": interval.ignorance >= NO_EVIDENCE,
        "It is among the closest calls.": (closeness_rank >= top) & (confidence < _CLEAR_CALL),
        "The evidence disagrees more than usual.": (conflict_rank >= top) & is_notable,
    }
    return np.select(list(reasons.values()), list(reasons), "")
