"""Joining the pieces into which neighbours cut a group that has many more rows than K."""

import numpy as np

from evcore._utils.neighbors import NUMBERS_PER_NEIGHBOR, Neighborhoods
from evcore._utils.types import Array
from evcore.cluster.clarity import clearest_count
from evcore.cluster.screening import dip

# In standard errors. A peak is the highest of many noisy densities, so it needs the wider margin.
_PEAK_ABOVE_PASS = 4
_DIP = 3
# With fewer, a density is too rough to show any fall, and everything would be joined.
FEWEST_NEIGHBORS = 10


def joined_pieces(pieces: Array, neighbors: Neighborhoods, k: int, points: Array) -> Array:
    """A group for each piece. pieces: each point's, from 0, or −1. Pieces that touch are joined, from the
    densest border down, unless the density falls between them (Chazal and others 2013)."""
    k = max(FEWEST_NEIGHBORS, k // 2)
    passes = _passes(pieces, neighbors, k)
    peaks = passes.diagonal()
    touching = np.argwhere(np.triu(np.isfinite(passes), 1))
    groups = np.arange(len(passes))
    for first, second in sorted(touching, key=lambda pair: -passes[*pair]):
        ours, theirs = groups == groups[first], groups == groups[second]
        fall = min(peaks[ours].max(), peaks[theirs].max()) - passes[first, second]
        if fall * k**0.5 < _PEAK_ABOVE_PASS and not _dips(points[pieces == first], points[pieces == second]):
            groups[theirs] = groups[first]
    groups = np.unique(groups, return_inverse=True)[1]
    are_islands = groups.max() > 0 and (groups[touching[:, 0]] == groups[touching[:, 1]]).all()
    # Groups can overlap without a dip. They stay apart if k-means finds just as many.
    if groups.max() + 1 < len(groups) and not are_islands and clearest_count(points).best == len(groups):
        return np.arange(len(groups))
    return groups


def _passes(pieces: Array, neighbors: Neighborhoods, k: int) -> Array:
    """(c, c): the highest log-density at which a row of each piece is among the other's k nearest."""
    parts = [(rows, part.first(k)) for rows, part in neighbors.in_blocks(2 * NUMBERS_PER_NEIGHBOR)]
    reach = np.concatenate([part.squared[part.offsets[1:] - 1] for _, part in parts])
    log_reach = np.log(np.maximum(reach, np.finfo(float).tiny))
    passes = np.full((pieces.max() + 1,) * 2, -np.inf)
    log_ratios = []
    for rows, part in parts:
        own, other = rows.start + part.query_of_each(), part.positions
        is_apart = part.squared > 0
        log_ratios.append(log_reach[own[is_apart]] - np.log(part.squared[is_apart]))
        is_link = (part.squared <= reach[other] * (1 + 1e-10)) & (pieces[own] >= 0) & (pieces[other] >= 0)
        own, other = own[is_link], other[is_link]
        np.maximum.at(passes, (pieces[own], pieces[other]), -np.maximum(log_reach[own], log_reach[other]))
    # Density goes as the reach to the power of minus the dimension, as Levina and Bickel estimate it.
    ratios = np.concatenate(log_ratios)
    return passes / (ratios.mean() if ratios.any() else 1)


def _dips(first: Array, second: Array) -> bool:
    """Whether the rows thin out on the line between two centres. With many features, only that shows."""
    line = second.mean(axis=0) - first.mean(axis=0)
    along = (np.vstack([first, second]) - first.mean(axis=0)) @ line / (line @ line or 1)
    return dip(along, 0, 1, width=1 / 3) > _DIP
