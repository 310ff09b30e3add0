"""Names for clusters. A name belongs to the rows that it was given to, not to the cluster's number."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from evcore._cache import remembered
from evcore.lab.results.result import MAX_RENAMED
from evcore.lab.settings.controls import Names
from evcore.lab.settings.owners import Carried, Owner
from evcore.lab.settings.values import Texts

if TYPE_CHECKING:
    from evcore.lab.results.clustering import Clustering

# A cluster is known by the smallest hashes of its rows: a sample that two fits agree on without meeting.
_SAMPLED_ROWS = 100


def usual_name(number: int) -> str:
    return f"Cluster {number}"


@remembered
def _samples(result: Clustering[Any]) -> list[str]:
    hashes = result.source.row_hashes[result.data.rows].astype(np.uint32)
    samples = (
        np.unique(hashes[result.model.labels_ == k])[:_SAMPLED_ROWS] for k in result.model.masses_.classes
    )
    return [" ".join(f"{row:08x}" for row in sample) for sample in samples]


def _overlap(first: str, second: str) -> float:
    """An estimate of the share of two clusters' rows that are in both."""
    ours = set(first.split())
    theirs = set(second.split())
    either = sorted(ours | theirs)[:_SAMPLED_ROWS]
    return len(ours.intersection(theirs, either)) / max(len(either), 1)


def _follow_rows(texts: Texts, before: Texts, now: Texts) -> Carried:
    typed = dict(text.partition(":")[::2] for text in texts)
    moved: dict[int, str] = {}
    whole = True
    for number, sample in enumerate(before, 1):
        name = typed.get(str(number), "")
        if name in ("", usual_name(number)):
            continue
        overlaps = [_overlap(sample, candidate) for candidate in now]
        heir = int(np.argmax(overlaps)) + 1
        if max(overlaps) > 0.5 and heir not in moved:
            moved[heir] = name
        else:
            whole = False
    return Carried(tuple(f"{number}:{name}" for number, name in moved.items()) or None, whole)


CLUSTER_NAMES = Names(
    "names",
    "Names to show",
    "The name to show for each cluster, in pictures, tables and reports. It follows the cluster's rows.",
    default=lambda result: result.usual_titles,
    options=lambda result: result.usual_titles,
    when=lambda result: len(result.usual_titles) <= MAX_RENAMED,
    owner=Owner("rows that no longer make up a cluster", _samples, _follow_rows),
    place="fold",
    private=True,
)
