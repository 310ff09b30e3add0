"""A clustering in words: its rows' statuses, and what sets a cluster apart."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.case import Case
from credal_lab.analysis.clustering import STATUS_RULE, STATUS_RULES, SURE, kept_clusters
from credal_lab.analysis.features import by_feature
from credal_lab.analysis.verdicts import Verdicts
from credal_lab.phrases import cell, joined, sentences
from credal_lab.wording.averages import average, average_name
from evcore._utils.numerals import percent
from evcore._utils.progress import keep_alive, reported
from evcore._utils.types import Array
from evcore.classify.base import Prediction
from evcore.data.kinds import Kind

_MAX_NAMED = 3
# In standard deviations of the whole table.
_NOTABLE_GAP = 0.5
_NARROW = 0.5
_NOTHING = "no single feature stands out"


def _leading(strengths: pd.Series) -> list[str]:
    strong = strengths[(strengths > 0) & (strengths > strengths.max() / 3)]
    return list(strong.nlargest(_MAX_NAMED).index)


def _trait(kind: Kind, values: pd.Series, inside: Array, fewest: int) -> tuple[float, str]:
    """How far a feature sets these rows apart from the others, and in what way."""
    ours = values[inside].dropna()
    others = values[~inside].dropna()
    if min(len(ours), len(others)) < fewest or values.nunique() < 2:
        return 0.0, ""
    if not kind.is_ordered:
        return _commoner(ours, others, fewest)
    positions = kind.to_axis(values)
    gap = (np.nanmean(positions[inside]) - np.nanmean(positions[~inside])) / np.nanstd(positions)
    typical, usual = (cell(average(kind, each), 3) for each in (ours, others))
    if typical == usual and kind.categories:
        return _commoner(ours, others, fewest)
    direction = "higher" if gap > 0 else "lower"
    return abs(float(gap)), f"{direction} {values.name} ({average_name(kind)} {typical} against {usual})"


def _commoner(ours: pd.Series, others: pd.Series, fewest: int) -> tuple[float, str]:
    excess = ours.value_counts(normalize=True).sub(others.value_counts(normalize=True), fill_value=0)
    excess = excess.where(ours.value_counts().reindex(excess.index) >= fewest, 0)
    level = excess.idxmax()
    matches = [each == level for each in (ours, others)]
    tells_of_few = any(0 < count < fewest for each in matches for count in each.value_counts())
    shares = "" if tells_of_few else " ({} against {})".format(*(percent(each.mean()) for each in matches))
    # A share's standard deviation is at most a half.
    return 2 * excess[level], f"more often {ours.name} = {level}{shares}"


def _in_between(kinds: Mapping[str, Kind], frame: pd.DataFrame, inside: Array, fewest: int) -> str:
    """A cluster with others on both sides has their mean, and a far narrower range."""
    positions = pd.DataFrame(
        {name: kinds[name].to_axis(frame[name]) for name in frame if kinds[name].is_ordered}
    )
    if positions.empty:
        return _NOTHING
    ours, others = positions[inside], positions[~inside]
    middles = ours.agg(["mean", "median"])
    has_both_sides = (others.quantile(0.25) < middles.min()) & (middles.max() < others.quantile(0.75))
    narrowness = (ours.std(ddof=0) / others.std(ddof=0))[has_both_sides & (ours.count() >= fewest)].dropna()
    if narrowness.empty or narrowness.min() > _NARROW:
        return _NOTHING
    name = narrowness.idxmin()
    typical = cell(average(kinds[name], frame[name][inside].dropna()), 3)
    return f"middling {name} ({average_name(kinds[name])} {typical})"


def portrait(result: Clustering, clusters: Array, k: int) -> str:
    """clusters: each row's, or −1 for a row that is left out of the comparison."""
    data = result.data
    placed = clusters >= 0
    found = traits(data.encoder.kinds, data.frame[placed], clusters[placed] == k)
    return f"{result.titles[k]}, beside the others: {found}."


def traits(
    kinds: Mapping[str, Kind], frame: pd.DataFrame, inside: Array, most: int = _MAX_NAMED, fewest: int = 1
) -> str:
    """What sets these rows apart from the others. fewest: the rows that a figure must rest on."""
    names = reported(list(frame), "Describing the groups")
    found = sorted((_trait(kinds[name], frame[name], inside, fewest) for name in names), reverse=True)
    notable = [words for gap, words in found[:most] if gap >= _NOTABLE_GAP]
    return joined(notable) if notable else _in_between(kinds, frame, inside, fewest)


def oddest(result: Clustering, case: Case) -> str:
    """The features in which a case is furthest from the usual values of the nearest cluster."""
    if not case.values:
        return ""
    keep_alive()
    # A far row's plausibilities are all 0, so they cannot say which is nearest.
    labels = result.model.labels_
    offsets = {
        k: np.nan_to_num(np.abs(case.X[0] - np.median(result.data.filled[labels == k], axis=0)))
        for k in np.unique(labels[labels >= 0])
    }
    k = min(offsets, key=lambda each: float(np.linalg.norm(offsets[each])))
    gaps = offsets[k] * result.data.encoder.numeric
    usual = result.data.encoder.decode(np.median(result.data.filled[labels == k], axis=0, keepdims=True))
    odd = [
        f"{name} {cell(case.values[name], 4)} against {cell(usual[name][0], 4)}"
        for name in _leading(by_feature(result.data.encoder, gaps))
    ]
    return f"It differs most from {result.titles[k]}, the nearest, in {'; '.join(odd)}." if odd else ""


def cluster_rule_note(result: Clustering) -> str:
    return f"Each row is assigned to {STATUS_RULES[result[STATUS_RULE]].lower()}."


def status_line(result: Clustering, verdicts: Verdicts) -> str:
    return counts_line(result, verdicts.sizes, verdicts.leans.sum())


def counts_line(result: Clustering, sizes: Array, n_leaning: int, thing: str = "row") -> str:
    counts = status_sentence(result, sizes, f"{thing}s")
    if result.fit.is_chance:
        return f"{counts} No {thing} is called sure."
    if not n_leaning:
        return counts
    lean = "leans" if n_leaning == 1 else "lean"
    return f"{counts} Of those that fit one, {n_leaning:,} only {lean} to it: belief under {result[SURE]:g}."


def status_sentence(result: Clustering, sizes: Array, things: str = "rows") -> str:
    """`sizes` counts each row's clusters."""

    def counted(chosen: Array, one: str, several: str) -> str:
        return f"{chosen.sum():,} {one if chosen.sum() == 1 else several}"

    sure = counted(sizes == 1, "best fits", "best fit")
    between = counted(sizes > 1, "lies", "lie")
    if result.method.far_rows_are_ignorant:
        rest = counted(sizes == 0, "has", "have") + " no evidence for any"
    else:
        rest = counted(sizes == 0, "is an outlier", "are outliers")
    return f"Of {len(sizes):,} {things}, {sure} one cluster, {between} between clusters, and {rest}."


def cluster_case_sentence(result: Clustering, case: Case, prediction: Prediction) -> str:
    interval = prediction.interval
    kept = np.flatnonzero(kept_clusters(result, prediction)[0])
    if len(kept) == 1:
        k = kept[0]
        support = (
            f"with belief {interval.belief[0, k]:.2f} and plausibility {interval.plausibility[0, k]:.2f}"
        )
        if result.verdicts(prediction).is_sure[0]:
            return f"It best fits {result.titles[k]}, {support}."
        return sentences(
            f"It only leans to {result.titles[k]}, {support}.",
            "However high that is, the table has no clear groups to be sure of."
            if result.fit.is_chance
            else "",
        )
    if len(kept) > 1:
        listed = joined([result.titles[k] for k in kept]) if len(kept) <= 4 else f"{len(kept)} clusters"
        if any(map(pd.isna, case.values.values())):
            return f"It lies between {listed}, and the values that it has cannot say which."
        return f"It lies between {listed}, and the data cannot say which."
    if result.method.far_rows_are_ignorant:
        lacks = "lacks too many values, or " if case.unknown else ""
        return f"There is no evidence for any cluster: it {lacks}is too far from the other rows."
    return sentences(
        f"It is an outlier. Its largest mass, {interval.conflict[0]:.2f}, says that it fits no cluster.",
        oddest(result, case),
    )
