"""How clear and how stable a clustering is, in words."""

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.stability import SHAKY, STEADY, owes_its_groups_to_pairs, own_stability
from credal_lab.phrases import sentences
from evcore.cluster.clarity import Measure
from evcore.errors import InputError

# For each measure, the sentence when it shows that the groups are clear.
_PASSED = {
    Measure.SEPARATION: "The groups stand further apart than chance would put them: they score {value} "
    "out of 1, and chance up to {limit}.",
    Measure.TIGHTNESS: "The groups are tighter than chance would make them: they score {value} out of 1, "
    "and chance up to {limit}.",
    Measure.GAP: "A gap parts the groups: the closest two are {value} times their own spread apart, and "
    "{limit} would be enough.",
    Measure.CROSSINGS: "The groups hardly mix: they score {value} for mixing, where chance would score "
    "{limit} or more.",
    Measure.ASSOCIATION: "Each group is one set of values, repeated.",
}
_FAILED = {
    Measure.SEPARATION: "For standing apart, the clusters score {value} out of 1, and chance could score "
    "{limit}.",
    Measure.ASSOCIATION: "The features take few values, and do not go together.",
}
_MOST_DIGITS = 6


def _deciding_figure(result: Clustering, things: str) -> str:
    clarity = result.model.clarity_
    if not clarity.is_testable:
        units = "subjects or distinct rows" if clarity.are_repeated else things
        return f"The {units} are too few to test so many groups."
    test = clarity.deciding_test
    # Enough digits to show which is larger.
    enough = (n for n in range(2, _MOST_DIGITS) if round(test.value, n) != round(test.limit, n))
    digits = next(enough, 2)
    sentence = (_PASSED if test.is_passed else _FAILED)[test.measure]
    return sentence.format(value=f"{test.value:.{digits}f}", limit=f"{test.limit:.{digits}f}")


def _steadiness(result: Clustering, things: str) -> str:
    if not result.method.needs_a_fit:
        return f"Whether other {things} would give the same groups is not known, as nothing is fitted here."
    try:
        agreement = own_stability(result)
    except InputError:
        return f"The {things} are too few to try again on half of them."
    if agreement >= STEADY:
        found = "much the same"
    else:
        found = "partly the same" if agreement >= SHAKY else "different"
    return (
        f"Trying again on part of the {things} gives {found} clusters (stability {agreement:.2f} out of 1)."
    )


def _verdict(result: Clustering, things: str, is_brief: bool) -> str:
    if not result.fit.is_tested:
        return "These groups are not tested against chance."
    if not is_brief:
        return _deciding_figure(result, things)
    # A warning stands above the picture if they are no clearer.
    return "" if result.fit.is_chance else "The groups are clearer than chance."


def quality_line(result: Clustering, things: str = "rows", is_brief: bool = False) -> str:
    if result.model.clarity_.n_groups < 2:
        return "With a single cluster, there is nothing to compare with chance."
    caveat = "Without the pairs, there are no clear groups." if owes_its_groups_to_pairs(result) else ""
    return sentences(_verdict(result, things, is_brief), _steadiness(result, things), caveat)
