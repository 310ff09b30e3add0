"""How clear and how stable a clustering is, in words."""

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.stability import SHAKY, STEADY, owes_its_groups_to_pairs, own_stability
from credal_lab.phrases import sentences
from evcore.errors import InputError


def _separation(result: Clustering, things: str) -> str:
    clarity = result.model.clarity_
    measured = f"Separation is {clarity.separation:.2f} out of 1"
    if not clarity.is_testable:
        return f"{measured}; the {things} are too few to test that against chance."
    measured += f", where chance gives {clarity.separation_by_chance:.2f}"
    if not clarity.is_chance and clarity.separation <= clarity.separation_by_chance:
        measured += "; but the groups are tighter, or have wider gaps, than by chance"
    return f"{measured}."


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
    return sentences(_separation(result, things), _steadiness(result, things), caveat)
