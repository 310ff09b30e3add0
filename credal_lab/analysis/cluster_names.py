"""Names for clusters. A name belongs to the rows that it was given to, not to the cluster's number."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from credal_lab.analysis.result import MAX_RENAMED
from credal_lab.settings.controls import Names
from credal_lab.settings.owners import Carried, Owner
from credal_lab.settings.values import Texts
from evcore._utils.cache import remembered

if TYPE_CHECKING:
    from credal_lab.analysis.clustering import Clustering

# A cluster is known by the smallest hashes of its rows: a sample that two fits agree on without meeting.
_SAMPLED_ROWS = 100
_LEAST_OVERLAP = 0.1


def usual_name(number: int | str) -> str:
    return f"Cluster {number}"


@remembered
def row_samples(result: Clustering[Any]) -> list[str]:
    hashes = result.source.row_hashes[result.data.rows].astype(np.uint32)
    labels = result.model.labels_
    is_sure = result.of_rows().sets.sum(axis=1) == 1
    samples = []
    for k in result.model.masses_.classes:
        # A row between clusters has a likeliest one too, but was not what the user named.
        rows = (labels == k) & is_sure if is_sure[labels == k].any() else labels == k
        samples.append(" ".join(f"{row:08x}" for row in np.unique(hashes[rows])[:_SAMPLED_ROWS]))
    return samples


def _overlap(first: str, second: str) -> float:
    """An estimate of the share of two clusters' rows that are in both."""
    ours = set(first.split())
    theirs = set(second.split())
    either = sorted(ours | theirs)[:_SAMPLED_ROWS]
    return len(ours.intersection(theirs, either)) / max(len(either), 1)


def heirs(before: Texts, now: Texts) -> dict[str, str]:
    """By number, what each old cluster has clearly become. After an even split or merger, that is nothing."""
    overlaps = np.array([[_overlap(old, new) for new in now] for old in before])
    found = {}
    for old, new in enumerate(overlaps.argmax(axis=1)):
        rivals = np.concatenate([np.delete(overlaps[old], new), np.delete(overlaps[:, new], old)])
        if overlaps[old, new] > max(_LEAST_OVERLAP, 2 * rivals.max(initial=0)):
            found[str(old + 1)] = str(new + 1)
    return found


def _follow_rows(texts: Texts, before: Texts, now: Texts) -> Carried:
    typed = dict(text.partition(":")[::2] for text in texts)
    named = {number: name for number, name in typed.items() if name not in ("", usual_name(number))}
    moves = heirs(before, now)
    moved = tuple(f"{moves[number]}:{name}" for number, name in named.items() if number in moves)
    return Carried(moved or None, whole=len(moved) == len(named))


CLUSTER_NAMES = Names(
    "names",
    "Names to show",
    "The name to show for each cluster, in pictures, tables and reports. It follows the cluster's rows.",
    default=lambda result: result.usual_titles,
    options=lambda result: result.usual_titles,
    when=lambda result: len(result.usual_titles) <= MAX_RENAMED,
    owner=Owner("rows that no longer make up a cluster", row_samples, _follow_rows),
    place="fold",
    private=True,
)
