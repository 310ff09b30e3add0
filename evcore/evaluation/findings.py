"""What held-out rows say of a classifier. A finding's `str` is its one sentence, wherever it is shown."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evcore._utils.numerals import percent
from evcore._utils.types import Array
from evcore.data.roles import suggest_roles
from evcore.data.runs import find_runs
from evcore.evaluation.folds import Design
from evcore.evaluation.intervals import Estimate, share_among
from evcore.evaluation.scores import Scores

# A gap between stated and real accuracy must pass this, as well as the interval, to be worth a warning.
SLIGHT = 0.03
_CLEAR_GAP_IN_A_BAND = 0.1
_FEWEST_IN_A_BAND = 20
_MAX_CLASSES_LISTED = 4
_FEW_ERRORS = 4


class Finding:
    """is_warning: it is a reason not to rely on the model as it stands."""

    @property
    def is_warning(self) -> bool:
        return False


class ClassAnswers(NamedTuple):
    title: str
    n_rows: int
    n_answered: int
    n_wrong: int

    @property
    def error(self) -> float:
        return self.n_wrong / max(self.n_answered, 1)

    @property
    def n_right(self) -> int:
        return self.n_answered - self.n_wrong

    def __str__(self) -> str:
        counts = {"right": self.n_right, "wrong": self.n_wrong, "unanswered": self.n_rows - self.n_answered}
        told = ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items() if count)
        return f"of {self.n_rows:,} “{self.title}”, {'all right' if self.n_right == self.n_rows else told}"


@dataclass(frozen=True)
class Answered(Finding):
    """The headline: how many rows get one class, and how often that is wrong."""

    classes: tuple[ClassAnswers, ...]
    error: Estimate | None

    def __str__(self) -> str:
        return self.overall if self.error is None else f"{self.overall} {self._by_class()}"

    @property
    def overall(self) -> str:
        n_rows = sum(each.n_rows for each in self.classes)
        n_answered = sum(each.n_answered for each in self.classes)
        if self.error is None:
            return f"It answers none of {n_rows:,} rows."
        rows = f"{n_answered:,} of {n_rows:,} rows ({percent(n_answered / n_rows)})"
        if n_answered == n_rows:
            rows = f"all {n_rows:,} rows"
        return f"It answers {rows}, and is wrong for {self.error.as_share()} of those."

    @property
    def missed(self) -> ClassAnswers | None:
        """The class whose answers are most often wrong, if most are. The overall error would hide it."""
        worst = max(self.classes, key=lambda each: each.n_wrong - each.n_right)
        return worst if worst.n_wrong > max(worst.n_right, _FEW_ERRORS) else None

    @property
    def mostly_wrong(self) -> str:
        if not (worst := self.missed):
            return ""
        wrong = f"{worst.n_wrong:,} of the {worst.n_answered:,} that it answers"
        return f"Among “{worst.title}”, it is wrong for {wrong}."

    def _by_class(self) -> str:
        if len(self.classes) <= _MAX_CLASSES_LISTED:
            return f"By class: {'; '.join(map(str, self.classes))}."
        most_wrong = max(self.classes, key=lambda each: each.error)
        least_answered = min(self.classes, key=lambda each: each.n_answered / each.n_rows)
        worst = dict.fromkeys([most_wrong, least_answered] if most_wrong.n_wrong else [least_answered])
        return f"In its hardest classes: {'; '.join(map(str, worst))}."


@dataclass(frozen=True)
class VersusGuessing(Finding):
    """error: of the first choice, on the rows that are not passed on. guessing: of their commonest class."""

    error: Estimate
    guessing: float
    has_rejected_rows: bool
    uses_a_loss: bool
    has_blank_rows: bool

    @property
    def is_lower(self) -> bool:
        return self.error.high < self.guessing

    @property
    def is_higher(self) -> bool:
        return self.error.low > self.guessing

    @property
    def is_warning(self) -> bool:
        # Under the user's own losses, more errors may be the better bargain.
        return not (self.is_lower or self.uses_a_loss)

    def __str__(self) -> str:
        rows = "every row that it does not pass on" if self.has_rejected_rows else "every row"
        verdict = (
            "clearly higher" if self.is_higher else "clearly lower" if self.is_lower else "not clearly lower"
        )
        blank = " Rows without evidence count as errors here." if self.has_blank_rows else ""
        return (
            f"Made to choose for {rows}, it has an error of {self.error.as_share()}: {verdict} than that of "
            f"always guessing the commonest class ({self.guessing:.1%}).{blank}"
        )


@dataclass(frozen=True)
class Calibration(Finding):
    """stated: the mean confidence, on rows with any evidence. right: how often the first choice is, there."""

    stated: float
    right: float
    has_blank_rows: bool = False

    @property
    def _it(self) -> str:
        return "Where it has evidence, it" if self.has_blank_rows else "It"

    def _facts(self) -> str:
        sure = f"it is {percent(self.stated)} sure on average"
        return f"{sure}, and its first choice is right for {percent(self.right)}"


class WellCalibrated(Calibration):
    def __str__(self) -> str:
        sure = f"{self._it} is {percent(self.stated)} sure on average"
        return f"{sure}, in line with how often its first choice is right."


class TooSure(Calibration):
    is_warning = True

    def __str__(self) -> str:
        return f"{self._it} is too sure of itself: {self._facts()}."


class TooModest(Calibration):
    def __str__(self) -> str:
        return f"{self._it} is more often right than it says: {self._facts()}."


class OffInOneBand(Calibration):
    """The two figures are that band's."""

    def __str__(self) -> str:
        return (
            f"Its confidence matches on average, but where it is {percent(self.stated)} sure, "
            f"it is right for {percent(self.right)}."
        )


@dataclass(frozen=True)
class NoEvidence(Finding):
    count: int

    def __str__(self) -> str:
        return f"On {self.count:,} it has no evidence at all."


@dataclass(frozen=True)
class LowCoverage(Finding):
    """title: the class that it is said of; None for all rows."""

    found: float
    title: str | None = None
    is_warning = True

    def __str__(self) -> str:
        rows = "rows" if self.title is None else f"“{self.title}”"
        return f"Its sets hold the truth for only {self.found:.1%} of {rows}, which is less than was asked."


@dataclass(frozen=True)
class MeanLoss(Finding):
    loss: Estimate
    rejected: float

    def __str__(self) -> str:
        return f"It passes {self.rejected:.1%} to a person, and its mean loss is {self.loss.as_number()}."


@dataclass(frozen=True)
class KeptTogether(Finding):
    """Rows that are never on both sides of a test: those of one subject or site, and copies."""

    column: str | None
    has_copies: bool
    has_runs: bool

    def __str__(self) -> str:
        kinds = [f"the rows of each “{self.column}”"] if self.column else []
        kinds += ["runs of alike rows, which look like repeated visits,"] if self.has_runs else []
        kinds += ["identical rows, which look like copies,"] if self.has_copies else []
        rows = " and ".join(kinds)
        return f"{rows[0].upper()}{rows[1:]} were held out together."


def kept_together(design: Design) -> KeptTogether | None:
    if design.scheme in ("split", "sites") or not (design.group or design.has_copies or design.has_runs):
        return None
    return KeptTogether(design.group and design.data.title(design.group), design.has_copies, design.has_runs)


@dataclass(frozen=True)
class PartedSubjects(Finding):
    """column: the one that looks like a subject's; None for runs of alike rows."""

    column: str | None

    @property
    def is_warning(self) -> bool:
        return True

    def __str__(self) -> str:
        rows = "Runs of alike rows" if self.column is None else f"Rows with the same “{self.column}”"
        return f"{rows} look like one subject's, but were parted. If they are, these figures are too good."


def parted_subjects(design: Design) -> PartedSubjects | None:
    data = design.data
    if design.group or design.has_runs or data.counts or design.scheme == "split":
        return None
    frame = data.table.frame
    target = data.target.column if data.target else None
    if name := suggest_roles(frame, target).groups:
        return PartedSubjects(name)
    return PartedSubjects(None) if find_runs(frame, target) else None


def answered(scores: Scores) -> Answered:
    classes = [ClassAnswers(title, *counts[:3]) for title, counts in scores.class_counts.items()]
    return Answered(tuple(classes), scores.error_when_answered)


def _calibration(scores: Scores) -> Calibration | None:
    held = scores.held
    right = share_among(~held.blank, held.best_is_right, held.groups)
    if right is None:
        return None
    stated = float(held.confidence[~held.blank].mean())
    if stated > max(right.high, right.value + SLIGHT):
        return TooSure(stated, right.value, bool(held.blank.any()))
    if stated < min(right.low, right.value - SLIGHT):
        return TooModest(stated, right.value, bool(held.blank.any()))
    gaps = {
        band: abs(band.stated - band.right)
        for band in scores.bands.values()
        if band.rows >= _FEWEST_IN_A_BAND and not band.low - SLIGHT <= band.stated <= band.high + SLIGHT
    }
    if gaps and gaps[worst := max(gaps, key=gaps.__getitem__)] > _CLEAR_GAP_IN_A_BAND:
        return OffInOneBand(worst.stated, worst.right)
    return WellCalibrated(stated, right.value, bool(held.blank.any()))


def low_coverage(scores: Scores) -> LowCoverage | None:
    """Of the worst class whose whole interval falls short, or else of all rows."""
    if scores.rule.name != "coverage":
        return None
    held = scores.held
    parts: dict[str | None, Array] = {None: np.ones(len(held.truth), dtype=bool)}
    if scores.rule.by_class:
        parts |= {scores.titles[k]: held.truth == k for k in np.unique(held.truth)}
    found = {title: share_among(rows, scores.covered, held.groups) for title, rows in parts.items()}
    short = {title: each.value for title, each in found.items() if each and each.high < scores.rule.coverage}
    if not short:
        return None
    worst = min(short, key=short.__getitem__)
    return LowCoverage(short[worst], worst)


def findings_of(scores: Scores) -> list[Finding]:
    """All but the headline."""
    acts = scores.acts
    uses_a_loss = scores.rule.uses_a_loss
    errors = scores.errors_when_kept
    keeps_blank_rows = bool((acts.blank & ~acts.rejected).any())
    found = [
        NoEvidence(int(acts.blank.sum())) if acts.blank.any() else None,
        MeanLoss(scores.mean_loss, scores.rejected.value) if uses_a_loss else None,
        VersusGuessing(*errors, bool(acts.rejected.any()), uses_a_loss, keeps_blank_rows) if errors else None,
        _calibration(scores),
        low_coverage(scores),
    ]
    return [each for each in found if each]
