"""Which features set a cluster apart, and which pull a row towards one, in words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from credal_lab.analysis.case import Case
from credal_lab.phrases import cell, joined, number, percent, sentences
from evcore._utils.types import Array
from evcore.data.encoding import Encoder

if TYPE_CHECKING:
    from credal_lab.analysis.clustering import Clustering

_MAX_NAMED = 3
# In standard deviations of the whole table.
_NOTABLE_GAP = 0.5
_NARROW = 0.5


def by_feature(encoder: Encoder, values: Array) -> pd.Series:
    """Values of the encoded columns, grouped by the feature that they come from."""
    return pd.Series(values, [name for name, _ in encoder.columns]).groupby(level=0, sort=False).sum()


def _leading(strengths: pd.Series) -> list[str]:
    strong = strengths[(strengths > 0) & (strengths > strengths.max() / 3)]
    return list(strong.nlargest(_MAX_NAMED).index)


def _trait(values: pd.Series, inside: Array) -> tuple[float, str]:
    """How far a feature sets these rows apart from the others, and in what way."""
    ours = values[inside].dropna()
    others = values[~inside].dropna()
    if ours.empty or others.empty or values.nunique() < 2:
        return 0.0, ""
    if values.dtype.kind == "f":
        gap = (ours.mean() - others.mean()) / values.std(ddof=0)
        means = f"mean {number(ours.mean(), 3)} against {number(others.mean(), 3)}"
        return abs(gap), f"{'higher' if gap > 0 else 'lower'} {values.name} ({means})"
    excess = ours.value_counts(normalize=True).sub(others.value_counts(normalize=True), fill_value=0)
    level = excess.idxmax()
    shares = f"{percent((ours == level).mean())} against {percent((others == level).mean())}"
    # A share's standard deviation is at most a half.
    return 2 * excess[level], f"more often {values.name} = {level} ({shares})"


def _in_between(frame: pd.DataFrame, inside: Array) -> str:
    """A cluster with others on both sides has their mean, and a far narrower range."""
    numbers = frame.select_dtypes("number")
    narrowness = (numbers[inside].std(ddof=0) / numbers[~inside].std(ddof=0)).dropna()
    if narrowness.empty or narrowness.min() > _NARROW:
        return "no single feature stands out"
    return f"middling {narrowness.idxmin()} (mean {number(numbers[narrowness.idxmin()][inside].mean(), 3)})"


def portrait(result: Clustering[Any], clusters: Array, k: int) -> str:
    """clusters: each row's, or −1 for a row that is left out of the comparison."""
    placed = clusters >= 0
    return (
        f"{result.titles[k]}, beside the others: {traits(result.data.frame[placed], clusters[placed] == k)}."
    )


def traits(frame: pd.DataFrame, inside: Array, most: int = _MAX_NAMED) -> str:
    """What sets these rows apart from the others."""
    found = sorted((_trait(values, inside) for _, values in frame.items()), reverse=True)
    notable = [words for gap, words in found[:most] if gap >= _NOTABLE_GAP]
    return joined(notable) if notable else _in_between(frame, inside)


def pulls(result: Clustering[Any], case: Case, rivals: Sequence[int]) -> str:
    """The features that bring a case nearer to the mean of each of two clusters than to the other's."""
    peers = [result.model.labels_ == k for k in rivals]
    if not case.values or len(peers) < 2 or not all(rows.any() for rows in peers):
        return ""
    first, second = ((case.X[0] - result.data.filled[rows].mean(axis=0)) ** 2 for rows in peers)
    lead = by_feature(result.data.encoder, np.nan_to_num(second - first))
    found = []
    for k, towards in zip(rivals, (lead, -lead), strict=True):
        named = [f"{name} ({cell(case.values[name], 4)})" for name in _leading(towards)]
        found.append(f"Towards {result.titles[k]}: {joined(named)}." if named else "")
    return sentences(*found)


def oddest(result: Clustering[Any], case: Case) -> str:
    """The features in which a case is furthest from the usual values of the nearest cluster."""
    if not case.values:
        return ""
    # A far row's plausibilities are all 0, so they cannot say which is nearest.
    labels = result.model.labels_
    offsets = {
        k: np.nan_to_num(np.abs(case.X[0] - np.median(result.data.filled[labels == k], axis=0)))
        for k in np.unique(labels[labels >= 0])
    }
    k = min(offsets, key=lambda each: float(np.linalg.norm(offsets[each])))
    gaps = offsets[k] * result.data.encoder.numeric
    usual = result.data.frame[labels == k]
    odd = [
        f"{name} {cell(case.values[name], 4)} against {number(usual[name].median())}"
        for name in _leading(by_feature(result.data.encoder, gaps))
    ]
    return f"It differs most from {result.titles[k]}, the nearest, in {'; '.join(odd)}." if odd else ""
