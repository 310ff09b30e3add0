"""A first guess at what each column is for. The user has the last word."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evcore._utils.progress import reported
from evcore.data import vocabulary
from evcore.data.kind_guesses import MAX_CATEGORIES
from evcore.data.kinds import is_constant
from evcore.data.mass_columns import mass_columns, result_columns
from evcore.data.profiles import Profile
from evcore.data.reasons import Reason
from evcore.data.subjects import find_subjects, is_named_a_subject

_FEW_CATEGORIES = 12
_ROWS_A_CATEGORY = 4
_MAX_GAP_SHARE = 0.7
_MANY_CASES = 200
# Rows outside the commonest class.
_FEWEST_TO_RECODE = 10
_BOOKKEEPING = re.compile(r"redcap_\w+|\w+_complete")
_NEVER_A_CLASS = (Reason.MASSES, Reason.RESULT, Reason.BOOKKEEPING, Reason.SPLIT, Reason.FREQUENCY)
# How far from a half is the chance that a row with the event has the shorter time.
_TIMES_DIFFER = 0.1


@dataclass(frozen=True)
class Suggestion:
    """reasons: for each column but the features. groups: the subject or site. counts: the count of rows."""

    features: tuple[str, ...]
    target: str | None
    names: str | None
    groups: str | None
    split: str | None
    counts: str | None
    reasons: dict[str, Reason]

    @property
    def mass_columns(self) -> list[str]:
        return [name for name, reason in self.reasons.items() if reason is Reason.MASSES]


def suggest_roles(frame: pd.DataFrame, target: str | None = None, taken: Collection[str] = ()) -> Suggestion:
    """`target` is the class, if the user has named it. Columns that are `taken` get no role."""
    skipped = set(taken)
    profiles = {
        name: Profile.of(frame[name])
        for name in reported(list(frame), "Guessing the roles")
        if name not in skipped
    }
    reasons = {name: reason for name, each in profiles.items() if (reason := _reason_to_ignore(each, frame))}
    if profiles:
        reasons |= {name: reason for name, reason in _bookkeeping(frame).items() if name in profiles}
    if counts := _count_column(frame, profiles, target):
        reasons[counts] = Reason.FREQUENCY
    if target is not None:
        reasons.pop(target, None)
    elif found := _class_column(profiles, reasons):
        target, reasons[found[0]] = found[0], found[1]
    outcome = profiles.pop(target, None) if target else None

    free = [each for name, each in profiles.items() if name not in reasons]
    reasons |= {each.name: Reason.FOLLOW_UP for each in free if outcome and _is_follow_up(each, outcome)}
    times = [each for each in free if each.name in reasons]
    reasons |= {each.name: Reason.OTHER_EVENT for each in free if _is_timed(each, times)}
    if outcome and len(free) > 1:
        reasons |= {each.name: Reason.SAME_AS_CLASS for each in free if _is_a_recoding(each, outcome)}
    labels = (None, Reason.IDENTIFIER, Reason.FREE_TEXT)
    subjects = find_subjects(
        frame, [each for each in profiles.values() if reasons.get(each.name) in labels], outcome
    )
    if subjects:
        reasons[subjects[0]] = subjects[1]

    def first(reason: Reason, is_unique: bool = False) -> str | None:
        having = [name for name in profiles if reasons.get(name) is reason]
        having.sort(key=lambda name: profiles[name].is_numeric)  # A name says more than a number.
        return next((name for name in having if profiles[name].is_unique or not is_unique), None)

    return Suggestion(
        features=tuple(name for name in profiles if name not in reasons),
        target=target,
        names=first(Reason.IDENTIFIER, is_unique=True),
        groups=subjects[0] if subjects else None,
        split=first(Reason.SPLIT),
        counts=counts,
        reasons=reasons,
    )


def value_for_testing(values: Collection[str]) -> str | None:
    """Which of them marks the test rows, if they are such words as "Train" and "Test"."""
    words = {value.strip().lower(): value for value in values}
    tests = words.keys() & vocabulary.TESTING or words.keys() & vocabulary.VALIDATION
    others = words.keys() - vocabulary.TRAINING - vocabulary.VALIDATION - tests
    return (
        words[min(tests)] if len(tests) == 1 and words.keys() & vocabulary.TRAINING and not others else None
    )


def _bookkeeping(frame: pd.DataFrame) -> dict[str, Reason]:
    is_redcap = "record_id" in frame or frame.columns.str.startswith("redcap_").any()
    reasons = {name: Reason.BOOKKEEPING for name in frame if is_redcap and _BOOKKEEPING.fullmatch(name)}
    reasons |= dict.fromkeys(result_columns(frame), Reason.RESULT)
    return reasons | dict.fromkeys(mass_columns(frame), Reason.MASSES)


def _reason_to_ignore(profile: Profile, frame: pd.DataFrame) -> Reason | None:
    n_rows = len(frame)
    if not profile.n_values:
        return Reason.EMPTY
    if n_rows > 1 and (is_constant(profile.values) if profile.is_numeric else profile.n_values == 1):
        return Reason.CONSTANT
    if _is_a_date(profile):
        return Reason.DATE
    if _is_an_identifier(profile, is_first=profile.name == frame.columns[0]):
        return Reason.IDENTIFIER
    if not profile.is_numeric and not _could_be_categories(profile):
        return Reason.FREE_TEXT
    if not profile.is_numeric and value_for_testing(profile.values):
        return Reason.SPLIT
    return Reason.GAPS if n_rows > 10 and profile.n_known < (1 - _MAX_GAP_SHARE) * n_rows else None


def _could_be_categories(profile: Profile) -> bool:
    return profile.n_values <= _FEW_CATEGORIES or _has_common_values(profile)


def _has_common_values(profile: Profile) -> bool:
    return profile.n_values <= min(MAX_CATEGORIES, profile.n_known / _ROWS_A_CATEGORY)


def _is_a_date(profile: Profile) -> bool:
    """Or a year, or days and seconds as programs count them. Cigarettes a year are none of these."""
    if profile.column.dtype.kind == "M":
        return True
    if not {profile.words[0], profile.words[-1]} & vocabulary.DATES:
        return False
    if not profile.is_numeric:
        return all(re.search(r"\d\D+\d|\d{4}", text) for text in profile.values[:20])
    low, high = profile.values[[0, -1]]
    return profile.is_whole and (1800 <= low <= high <= 2100 or low > 20_000)


def _is_an_identifier(profile: Profile, is_first: bool) -> bool:
    if not profile.is_discrete:
        return False
    last = profile.words[-1]
    n_rows = len(profile.column)
    if last in vocabulary.IDENTIFIERS or last == "code":
        # An area's code or a drug's name is a category.
        is_a_category = (len(profile.words) > 1 or last == "code") and _has_common_values(profile)
        return not is_a_category
    if not profile.is_numeric:
        return profile.is_unique and n_rows > 3
    is_counter = last in vocabulary.COUNTERS or (len(profile.words) == 1 and last in vocabulary.CASES)
    if is_counter and profile.n_values > min(n_rows / 3, _MANY_CASES):
        return True
    return _numbers_the_rows(profile, is_first) or (is_first and _is_a_serial_number(profile))


def _numbers_the_rows(profile: Profile, is_first: bool) -> bool:
    """Whole numbers that count up, perhaps after some rows were removed or all were shuffled."""
    if not profile.is_unique or profile.n_values < 10:
        return False
    counts_up = profile.column.is_monotonic_increasing
    if profile.density == 1 and profile.values[0] in (0, 1):
        return counts_up or profile.n_values >= 30
    return counts_up and profile.n_values >= 30 and profile.density >= (0.2 if is_first else 0.9)


def _is_a_serial_number(profile: Profile) -> bool:
    """Long whole numbers that hardly repeat and are not round, in order or without a name."""
    column = profile.column
    if len(column) < 8 or column.hasnans or column.min() < 10_000:
        return False
    is_unnamed = re.fullmatch(r"column \d+|\d+", profile.name) is not None
    is_in_order = column.is_monotonic_increasing and column.max() < 2 * column.min()
    hardly_repeats = profile.n_values >= 0.9 * len(column)
    return hardly_repeats and (column % 10 == 0).mean() < 0.5 and (is_unnamed or is_in_order)


def _count_column(frame: pd.DataFrame, profiles: Mapping[str, Profile], target: str | None) -> str | None:
    """Named as one, beside columns of a few values whose every combination stands once."""
    for name, profile in profiles.items():
        if name.lower() not in vocabulary.FREQUENCIES or name == target or not profile.is_whole:
            continue
        if profile.n_values < 2 or profile.values[0] < 0:
            continue
        # R writes the rows' numbers first.
        others = frame[[other for other in frame if other != name and not frame[other].is_unique]]
        is_crossed = others.shape[1] > 1 and (others.nunique() <= min(_FEW_CATEGORIES, len(frame) / 2)).all()
        if is_crossed and not others.duplicated().any():
            return name
    return None


def _is_follow_up(time: Profile, event: Profile) -> bool:
    """By its own name; or by a name that points to the event, and times that differ with it."""
    if event.n_values not in (2, 3) or not time.is_numeric or time.n_values <= 10 or time.values[0] < 0:
        return False
    if vocabulary.FOLLOW_UP.search(" ".join(time.words)):
        return True
    own = "".join(time.words)
    rest = own.replace("".join(event.words), "", 1)
    is_named_after_it = len(rest) + 3 <= len(own) and (
        0 < len(rest) <= 2 or rest.removesuffix("to") in vocabulary.DURATIONS
    )
    is_a_bare_duration = set(time.words) - {"os", "to", *vocabulary.EVENTS} <= vocabulary.DURATIONS
    is_a_duration = (is_a_bare_duration and vocabulary.DURATIONS & set(time.words)) or own[1:] == "time"
    is_time_to_event = is_a_duration and vocabulary.EVENTS & set(event.words)
    if not (is_named_after_it or is_time_to_event):
        return False
    mean_ranks = time.column.rank(pct=True).groupby(event.column).mean()
    return bool(np.ptp(mean_ranks.dropna()) >= _TIMES_DIFFER) if mean_ranks.count() > 1 else False


def _is_a_recoding(profile: Profile, outcome: Profile) -> bool:
    """Whether its values and the classes go one to one, in too many rows for chance."""
    if not profile.is_discrete or not 1 < profile.n_values == outcome.n_values <= MAX_CATEGORIES:
        return False
    pairs = pd.concat([profile.column, outcome.column], axis=1).value_counts()
    return len(pairs) == profile.n_values and pairs.sum() - pairs.max() >= _FEWEST_TO_RECODE


def _is_timed(event: Profile, times: list[Profile]) -> bool:
    """Whether it has a time of its own among those, as `recur` has `rtime`."""
    is_an_event = event.n_values == 2 and vocabulary.EVENTS.issuperset(event.words)
    stem = "".join(event.words)
    own = [time for time in times if "".join(time.words) == f"{stem[:1]}time" or stem in time.name.lower()]
    return is_an_event and any(_is_follow_up(time, event) for time in own)


def _class_column(
    profiles: Mapping[str, Profile], reasons: Mapping[str, Reason]
) -> tuple[str, Reason] | None:
    """The values say which columns could be a class. Of those, it is named as one, or stands last."""
    possible = [
        each
        for each in profiles.values()
        if _could_be_a_class(each) and reasons.get(each.name) not in _NEVER_A_CLASS
    ]
    # A class may be blank for the rows to predict.
    usable = [each for each in possible if reasons.get(each.name) in (None, Reason.GAPS)]
    named = [
        *(each for each in possible if each.name.lower() in vocabulary.CLASSES),
        *(each for each in possible if each.words[-1] in vocabulary.CLASSES),
        *(each for each in possible if vocabulary.CLASSES & set(each.words)),
        *(each for each in usable if each.name.lower() in vocabulary.CLASSES_ALONE),
    ]
    if named:
        return named[0].name, Reason.NAMED_CLASS
    for event in [each for each in usable if each.n_values == 2][:MAX_CATEGORIES]:
        stem = "".join(event.words)
        if any(_is_follow_up(time, event) for time in profiles.values() if stem in time.name.lower()):
            return event.name, Reason.EVENT
    others = [name for name in profiles if reasons.get(name) not in (Reason.SPLIT, Reason.FREQUENCY)]
    passed_over = vocabulary.TRAITS | vocabulary.SITES
    outcomes = [each for each in usable if each.words[-1] not in passed_over and not is_named_a_subject(each)]
    last = [
        each
        for each in outcomes
        if each.name in others[1:][-1:] and not (each.is_numeric and each.name in reasons)
    ]
    text = [
        each
        for each in reversed(outcomes)
        if not each.is_numeric and each.name not in reasons and each.n_values <= _FEW_CATEGORIES
    ]
    return next(((each.name, Reason.LAST) for each in (*last, *text)), None)


def _could_be_a_class(profile: Profile) -> bool:
    most = min(10, len(profile.column) / 3) if profile.is_numeric else MAX_CATEGORIES
    return profile.is_discrete and 1 <= profile.n_values <= most
