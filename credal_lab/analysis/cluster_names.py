"""Names for clusters. A name belongs to the rows that it was given to, not to the cluster's number."""

import numpy as np

from credal_lab.analysis.analysis import Analysis
from credal_lab.analysis.clusterer_fit import SAMPLED_ROWS
from credal_lab.analysis.titles import MAX_RENAMED, usual_name
from credal_lab.settings.controls import Names
from credal_lab.settings.owners import Carried, Owner
from credal_lab.settings.values import Texts

_LEAST_OVERLAP = 0.1


def _overlap(first: str, second: str) -> float:
    """An estimate of the share of two clusters' rows that are in both."""
    ours = set(first.split())
    theirs = set(second.split())
    either = sorted(ours | theirs)[:SAMPLED_ROWS]
    return len(ours.intersection(theirs, either)) / max(len(either), 1)


def match_clusters(before: Texts, now: Texts) -> dict[str, str]:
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
    moves = match_clusters(before, now)
    moved = tuple(f"{moves[number]}:{name}" for number, name in named.items() if number in moves)
    return Carried(moved or None, whole=len(moved) == len(named))


CLUSTER_NAMES = Names(
    "names",
    "Names to show",
    "The name to show for each cluster, in pictures, tables and reports. It follows the cluster's rows.",
    reads=Analysis,
    default=lambda result: result.fit.usual_titles,
    options=lambda result: result.fit.usual_titles,
    when=lambda result: len(result.fit.usual_titles) <= MAX_RENAMED,
    owner=Owner(
        "a cluster that has since merged or split",
        Analysis,
        lambda result: result.fit.identities,
        _follow_rows,
    ),
    place="fold",
    private=True,
)
