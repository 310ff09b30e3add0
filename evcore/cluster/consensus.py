"""One partition out of several."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from evcore._utils.checks import check_count
from evcore._utils.kmeans import count_distinct
from evcore._utils.limits import require_memory
from evcore._utils.types import Array
from evcore.belief._consonant import consonant
from evcore.belief.masses import Masses, with_index
from evcore.cluster._trimmed_kmeans import trimmed_kmeans
from evcore.cluster.comparison import as_masses
from evcore.errors import InputError

_STARTS = 6
_TINY = np.finfo(float).tiny


def combine_partitions(partitions: Iterable[Masses | ArrayLike], n_clusters: int | None = None) -> Masses:
    """A consensus of partitions of the same rows. A row on which they disagree lies between clusters.

    The groups come from k-means on the rows' shares of every partition's clusters. For a row, a group stays
    as plausible as all partitions allow, or as twice the share of them that prefer it to the winner.

    Parameters
    ----------
    partitions : iterable of Masses or of arrays of shape (n_rows,)
        Credal partitions, or one label a row, numbered in any way.
    n_clusters : int, optional
        By default, the median of their counts.

    Returns
    -------
    Masses
        Nested masses. Clusters are numbered from 0 in the order of their first rows.

    References
    ----------
    Topchy, Jain and Punch (2005). Clustering ensembles: models of consensus and weak partitions.
    IEEE Trans. PAMI 27, 1866-1881, for the groups. The masses are this library's own.

    Examples
    --------
    >>> from evcore import combine_partitions
    >>> consensus = combine_partitions([[0, 0, 0, 1, 1], ["x", "x", "y", "y", "y"]])
    >>> consensus.mass([0, 1]).round(1).tolist()
    [0.0, 0.0, 0.8, 0.0, 0.0]
    """
    partitions = list(partitions)
    given = [each if isinstance(each, Masses) else np.asarray(each) for each in partitions]
    shapes = {each.shape for each in given}
    if len(shapes) != 1 or len(given[0].shape) != 1 or not len(given[0]):
        raise InputError(
            "Give one or more partitions of the same rows, each as Masses or as one label a row."
        )
    members = [as_masses(partition) for partition in given]
    n_columns = sum(len(member.classes) for member in members)
    require_memory(6 * len(members[0]) * n_columns, "Combining these partitions", "Use fewer clusters.")
    contours = [member.contour() for member in members]
    groups = _common_groups(contours, n_clusters)
    supports = np.array([_plausibility_of_sharing(contour, groups) for contour in contours])
    empty = np.mean([member.mass(()) for member in members], axis=0)
    return with_index(consonant(_agreed_contour(supports), empty), partitions[0])


def _shares(contour: Array) -> Array:
    return (contour + _TINY) / (contour + _TINY).sum(axis=1, keepdims=True)


def _common_groups(contours: list[Array], n_clusters: int | None) -> Array:
    """(n, c) booleans. Two rows' shares are as far apart as the partitions that separate them are many, so
    k-means on the shares keeps together the pairs that most partitions do, without listing any pair."""
    shares = np.hstack([_shares(contour) for contour in contours])
    counts = sorted(len(np.unique(contour.argmax(axis=1))) for contour in contours)
    wanted = counts[(len(counts) - 1) // 2] if n_clusters is None else check_count("n_clusters", n_clusters)
    if (found := count_distinct(shares, wanted)) < wanted:
        raise InputError(f"The partitions tell only {found} kinds of row apart. Ask for fewer.", "n_clusters")
    nearest = trimmed_kmeans(shares, wanted, _STARTS, 0, radii=(len(contours) + 1, np.inf)).nearest
    first_rows = np.sort(np.unique(nearest, return_index=True)[1])
    return nearest[:, None] == nearest[first_rows]


def _plausibility_of_sharing(contour: Array, groups: Array) -> Array:
    """(n, c): how plausible one partition finds it that a row shares a cluster with a row of each group,
    beside the group that suits it best. The other row of each pair counts by its most plausible cluster."""
    likeliest = _shares(contour == contour.max(axis=1, keepdims=True))
    typical = groups.T @ likeliest / groups.sum(axis=0)[:, None]
    plausibility = contour @ typical.T + _TINY
    return plausibility / plausibility.max(axis=1, keepdims=True)


def _agreed_contour(supports: Array) -> Array:
    """A group stays plausible as far as all allow it, or by twice the share of votes that prefer it to the
    winner. A partition that merges two groups does not vote between them."""
    winners = supports.mean(axis=0).argmax(axis=1)
    lead = supports - supports[:, np.arange(len(winners)), winners][:, :, None]
    dissent = np.maximum(lead, 0).sum(axis=0)
    votes = np.abs(lead).sum(axis=0)
    contour = np.maximum(supports.min(axis=0), np.minimum(2 * dissent / (votes + _TINY), 1))
    contour[np.arange(len(winners)), winners] = 1
    return contour
