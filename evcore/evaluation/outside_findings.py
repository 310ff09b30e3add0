"""What a test on outside rows shows, beside the internal one. A finding's `str` is its sentence."""

from collections.abc import Container
from dataclasses import dataclass, replace

import numpy as np

from evcore._utils.numerals import percent
from evcore.data.findings import UnseenClasses
from evcore.evaluation.causes import Cause
from evcore.evaluation.findings import SLIGHT, Finding, low_coverage
from evcore.evaluation.intervals import Estimate
from evcore.evaluation.outside import OutsideTest
from evcore.evaluation.scores import Scores

_MAX_NAMED = 3
Shares = tuple[float, float]


def _named(sites: tuple[str, ...]) -> str:
    names = [f"“{site}”" for site in sites[:_MAX_NAMED]]
    *most, last = [*names, f"{len(sites) - _MAX_NAMED:,} more"] if len(sites) > _MAX_NAMED else names
    return f"{', '.join(most)} and {last}" if most else last


@dataclass(frozen=True)
class Transfer(Finding):
    """The shares of rows that are answered, and whose true class is kept: internally, then outside.

    errors: the shares of the answers that are wrong, if that is clearly higher outside.
    """

    answered: Shares
    coverage: Shares
    errors: Shares | None

    def __str__(self) -> str:
        return f"Outside, {self._facts()}"

    def _facts(self) -> str:
        answers, kept = (
            f"{percent(after)} of rows, against {percent(before)}"
            for before, after in (self.answered, self.coverage)
        )
        facts = f"it answers {answers} internally, and does not rule out the true class for {kept}."
        if self.errors is None:
            return facts
        before, after = map(percent, self.errors)
        return f"{facts} Its answers are less reliable there: {after} are wrong, against {before}."


@dataclass(frozen=True)
class AnswersLess(Transfer):
    """sites: those that it is true of, and that the figures are for; none if it is true of all."""

    sites: tuple[str, ...] = ()

    def __str__(self) -> str:
        where = f"At {_named(self.sites)}" if self.sites else "Outside"
        return f"{where}, it keeps its coverage by answering less: {self._facts()}"


class LosesCoverage(Transfer):
    is_warning = True

    def __str__(self) -> str:
        return f"It does clearly worse outside: {self._facts()}"


@dataclass(frozen=True)
class WeakSites(Finding):
    """Those whose coverage falls clearly short. worst: the lowest of them."""

    sites: tuple[str, ...]
    worst: float
    is_warning = True

    def __str__(self) -> str:
        share = f"{'as few as' if len(self.sites) > 1 else 'only'} {percent(self.worst)}"
        return f"At {_named(self.sites)}, it keeps the true class for {share} of rows."


@dataclass(frozen=True)
class Miscoded(Finding):
    feature: str
    sites: tuple[str, ...]
    cause: Cause
    is_warning = True

    def __str__(self) -> str:
        return f"In {_named(self.sites)}, “{self.feature}” {self.cause}."


@dataclass(frozen=True)
class SeenRows(Finding):
    """subject: the column in which they share a value with rows that were learnt from; None for copies."""

    count: int
    subject: str | None = None
    is_warning = True

    def __str__(self) -> str:
        rows = f"{self.count:,} of the tested rows"
        if self.subject is None:
            return f"{rows} are copies of rows that it learnt from, so the figures are too good. Remove them."
        return (
            f"{rows} have a “{self.subject}” that it also learnt from. If those are the same subjects, the "
            "figures are too good."
        )


@dataclass(frozen=True)
class Untested(Finding):
    table: str
    unseen: UnseenClasses
    is_warning = True

    def __str__(self) -> str:
        return f"“{self.table}”: {self.unseen}"


def _falls_short(scores: Scores, promised: Estimate) -> bool:
    return scores.coverage.is_clearly_below(promised) and scores.coverage.value < promised.value - SLIGHT


def _keeps_coverage(scores: Scores, promised: Estimate) -> bool:
    # Too few rows to show a loss are no proof that there is none.
    return scores.coverage.value >= promised.value - SLIGHT and not low_coverage(scores)


def _both(internal: Scores, outside: Scores) -> tuple[Shares, Shares, Shares | None]:
    here, there = internal.error_when_answered, outside.error_when_answered
    errors = None
    if here and there and here.is_clearly_below(there) and here.value < there.value - SLIGHT:
        errors = here.value, there.value
    answered = internal.answered.value, outside.answered.value
    return answered, (internal.coverage.value, outside.coverage.value), errors


def compared(scores: Scores, internal: Scores, named: Container[str]) -> list[Finding]:
    """A rule with a chosen coverage is held to that, and any other to its internal coverage.

    named: the sites that may be spoken of.
    """
    rule = scores.rule
    promised = Estimate(*[rule.coverage] * 3) if rule.name == "coverage" else internal.coverage
    sites = scores.by_site if len(scores.by_site) > 1 else {}

    def answers_less(part: Scores) -> bool:
        return _keeps_coverage(part, promised) and part.answered.is_clearly_below(internal.answered)

    if answers_less(scores) and all(_keeps_coverage(each, promised) for each in sites.values()):
        return [AnswersLess(*_both(internal, scores))]
    is_worse = _falls_short(scores, promised) and scores.coverage.is_clearly_below(internal.coverage)
    found: list[Finding] = [(LosesCoverage if is_worse else Transfer)(*_both(internal, scores))]
    sites = {site: each for site, each in sites.items() if site in named}
    if wary := tuple(site for site, each in sites.items() if answers_less(each)):
        there = replace(scores, held=scores.held[np.isin(np.asarray(scores.held.sites), wary)])
        found.append(AnswersLess(*_both(internal, there), wary))
    if weak := {site: each.coverage.value for site, each in sites.items() if _falls_short(each, promised)}:
        found.append(WeakSites(tuple(weak), min(weak.values())))
    return found


def miscoded(test: OutsideTest) -> list[Miscoded]:
    sites: dict[tuple[str, Cause], list[str]] = {}
    for shift in test.shifts():
        if shift.cause:
            sites.setdefault((shift.feature, shift.cause), []).append(shift.site)
    return [Miscoded(feature, tuple(names), cause) for (feature, cause), names in sites.items()]


def flaws(test: OutsideTest) -> list[Finding]:
    """What makes the test itself doubtful, whatever the model."""
    n_copies, n_known = test.overlap()
    found: list[Finding] = [SeenRows(n_copies)] if n_copies else []
    if n_known > n_copies:
        found.append(SeenRows(n_known, test.design.data.title(test.internal.group or "")))
    for table, findings in test.other.findings.items() if test.other else ():
        found += [Untested(table, each) for each in findings if isinstance(each, UnseenClasses)]
    return [*found, *miscoded(test)]
