"""The words by which people name columns and the steps of a scale."""

import re
from collections.abc import Collection


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


EVENTS = _listed("survived died dead death relapse recur recurrence event status censored cens")
CLASSES = _listed("class classe species label target diagnosis outcome result")
CLASSES |= _listed("survived died death relapse recurrence churn")
# These name the class only when they stand alone: an age group is none.
CLASSES_ALONE = _listed("group y status type category event default fraud response disease")
TRAITS = _listed("sex gender race ethnicity")
SITES = _listed("site hospital centre center clinic cohort batch")
IDENTIFIERS = _listed("id identifier name key row uuid mrn rownames rowid seqno serial")
COUNTERS = _listed("number no nr num code")
SUBJECTS = _listed("patient subject subj participant respondent person individual animal customer")
CASES = SUBJECTS | _listed("record sample case index obs")
DATES = _listed("date year timestamp")
FOLLOW_UP = re.compile(r"follow ?up|\b(fu|surv|survival|[dpre]fs) ?(time|days|months|years)")
DURATIONS = _listed("time days weeks months years duration")
FREQUENCIES = _listed("freq frequency count counts n")
AMOUNTS = _listed("number count n num age years months days hours times children visits")
CODES = _listed("code id type category region site centre center hospital clinic ward country state city")
CODES |= _listed("district county zip postcode race ethnicity religion occupation marital colour color brand")
# These name codes only when they stand alone: calls to a doctor are an amount.
CODES_ALONE = _listed("surgeon doctor physician nurse operator rater procedure department batch lab device")
# No living person has 0 of these, with any of the qualifiers.
NEVER_ZERO = _listed("chol cholesterol ldl hdl glucose glu bmi weight height pressure bp sbp dbp trestbps")
NEVER_ZERO |= _listed("pulse skin albumin creatinine haemoglobin hemoglobin")
QUALIFIERS = _listed("body serum blood plasma total fasting resting systolic diastolic thickness")
QUALIFIERS |= _listed("kg cm mg dl mmol l mmhg")
TRAINING = _listed("train training learn learning")
TESTING = _listed("test testing holdout")
VALIDATION = _listed("validation valid val dev")

_SCALES = [
    scale.split(", ")
    for scale in (
        "none, very low, low, medium, moderate, intermediate, normal, high, very high",
        "none, absent, slight, mild, moderate, marked, severe, very severe",
        "never, rarely, seldom, occasionally, sometimes, often, usually, very often, always",
        "very poor, very bad, poor, bad, fair, average, good, very good, excellent",
        "strongly disagree, disagree, somewhat disagree, neutral, neither agree nor disagree, "
        "somewhat agree, agree, strongly agree",
        "very dissatisfied, dissatisfied, neutral, satisfied, very satisfied",
        "very small, small, medium, large, very large",
        "i, ii, iii, iv, v",
    )
]
_AMOUNT = r"(\d+(?:\.\d+)?)"
_BELOW = re.compile(rf"(?:under|less than|[<≤]=?) ?{_AMOUNT}")
_FROM = re.compile(rf"(?:over|more than|[>≥]=?) ?{_AMOUNT}|{_AMOUNT} ?(?:\+|or more|(?:[-–]|to) ?[\d.]+)")


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]


def scale_order(texts: Collection[str]) -> list[str] | None:
    """From low to high, if they are steps of a well-known scale, or ranges such as 18-25."""
    steps = {text: text.lower().replace("_", " ").strip() for text in texts}
    for scale in _SCALES:
        if all(step in scale for step in steps.values()):
            return sorted(texts, key=lambda text: scale.index(steps[text]))
    starts = {}
    for text, step in steps.items():
        if found := _BELOW.fullmatch(step):
            starts[text] = (float(found[1]), 0)
        elif found := _FROM.fullmatch(step):
            starts[text] = (float(found[1] or found[2]), 1)
        else:
            return None
    return sorted(texts, key=starts.__getitem__)
