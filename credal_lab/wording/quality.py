"""How clear and how stable a clustering is, in words."""

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.stability import SHAKY, STEADY, owes_its_groups_to_pairs, own_stability
from credal_lab.phrases import sentences
from evcore.cluster.clarity import Measure
from evcore.errors import InputError

# For each measure, the sentence when it shows that the groups are clear.
_PASSED = {
    Measure.SEPARATION: "Separation is {value} out of 1, above the {limit} that chance could give.",
    Measure.TIGHTNESS: "The groups account for {value} of the spread, above the {limit} that chance could "
    "give.",
    Measure.GAP: "The closest groups are {value} standard deviations apart, and over {limit} is a clear gap.",
    Measure.CROSSINGS: "The share of neighbours that are in another group is {value}, under the {limit} that "
    "chance could give.",
    Measure.ASSOCIATION: "Each group is one set of values, repeated.",
}
_FAILED = {
    Measure.SEPARATION: "Separation is {value} out of 1, and chance could give up to {limit}.",
    Measure.ASSOCIATION: "The features take few values, and do not go together.",
}
_MOST_DIGITS = 6


def _deciding_figure(result: Clustering, things: str) -> str:
    clarity = result.model.clarity_
    if not clarity.is_testable:
        measured = f"Separation is {clarity.separation:.2f} out of 1"
        return f"{measured}; the {things} are too few to test that against chance."
    test = clarity.deciding_test
    # Enough digits to show which is larger.
    enough = (n for n in range(2, _MOST_DIGITS) if round(test.value, n) != round(test.limit, n))
    digits = next(enough, 2)
    sentence = (_PASSED if test.is_passed else _FAILED)[test.measure]
    return sentence.format(value=f"{test.value:.{digits}f}", limit=f"{test.limit:.{digits}f}")


def _steadiness(result: Clustering, things: str) -> str:
    if not result.method.needs_a_fit:
        return "Stability is not known, as nothing is fitted here."
    try:
        agreement = own_stability(result)
    except InputError:
        return f"The {things} are too few to measure stability."
    if agreement >= STEADY:
        found = "much the same"
    else:
        found = "partly the same" if agreement >= SHAKY else "different"
    return f"Stability is {agreement:.2f}: refits on samples of the {things} find {found} clusters."


def quality_line(result: Clustering, things: str = "rows") -> str:
    if result.model.clarity_.n_groups < 2:
        return "With a single cluster, there is no separation or stability to measure."
    caveat = "Without the pairs, there are no clear groups." if owes_its_groups_to_pairs(result) else ""
    return sentences(_deciding_figure(result, things), _steadiness(result, things), caveat)
