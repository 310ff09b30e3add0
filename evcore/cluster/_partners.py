"""The pairs of rows that EVCLUS compares: all of them, or a sample that keeps memory linear in n."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array

from evcore._utils.blocks import block_size, blocks, timed_blocks
from evcore._utils.limits import require_memory
from evcore._utils.neighbors import nearest_others
from evcore._utils.progress import keep_alive
from evcore._utils.types import Array
from evcore.cluster.space import Space

# With more clusters than this, random partners rarely share one, so half are drawn nearby.
MANY_CLUSTERS = 8
_BLOCK = 50_000
_LONGEST_RUN = 32


@dataclass(frozen=True)
class Partners:
    """Row i is compared with `rows[offsets[i]:offsets[i + 1]]`; `targets` holds 1 − φ for each.

    Every pair is listed from both sides, so improving one row always lowers the whole stress.
    """

    offsets: Array
    rows: Array
    targets: Array


def conflict_target(dissimilarities: Array, gamma: float) -> Array:
    """φ(d) = 1 − exp(−γ d²)."""
    return -np.expm1(-gamma * dissimilarities**2)


def all_partners(space: Space, gamma: float) -> Partners:
    n = len(space)
    require_memory(
        5 * n * n, f"Comparing all pairs of {n:,} rows", "Give each row about 100 partners instead."
    )
    rows = np.empty((n, n - 1), dtype=np.int32)
    targets = np.empty((n, n - 1))
    everyone = np.arange(n, dtype=np.int32)
    for block in timed_blocks(n, block_size(4 * n), "Measuring dissimilarities"):
        others = everyone != everyone[block, None]
        dissimilarities = space.to(space.rows[block], slice(None))[others]
        rows[block] = np.broadcast_to(everyone, others.shape)[others].reshape(-1, n - 1)
        targets[block] = 1 - conflict_target(dissimilarities, gamma).reshape(-1, n - 1)
    return Partners(np.arange(n + 1) * (n - 1), rows.ravel(), targets.ravel())


def sampled_partners(space: Space, gamma: float, count: int, n_clusters: int, seed: int) -> Partners:
    """Each row draws count / 2 partners and is drawn about as often."""
    n = len(space)
    rng = np.random.default_rng(seed)
    drawn = (count + 1) // 2
    require_memory(4 * n * count, f"Giving {n:,} rows {count} partners each", "Use fewer partners.")
    own = np.arange(n, dtype=np.int32)[:, None]
    # In a large table, a few adjacent rows share their random steps, so that their partners are adjacent in
    # memory too. Each row's partners are still drawn evenly from all the others.
    run = min(1 + n // 2000, _LONGEST_RUN)
    steps = rng.integers(1, n, (-(-n // run), drawn), dtype=np.int32)
    picks = (own + steps.repeat(run, axis=0)[:n]) % n
    if n_clusters > MANY_CLUSTERS and drawn > 1:
        pool = min(max(drawn // 2, min(n // n_clusters, count) // 2), n - 1)
        near = nearest_others(space.coordinates, pool)[1]
        picks[:, : drawn // 2] = rng.permuted(near, axis=1)[:, : drawn // 2]
    keep_alive()
    pairs = (np.repeat(own, drawn), picks.ravel())
    graph = coo_array((np.ones(picks.size, dtype=bool), pairs), (n, n)).tocsr()
    keep_alive()
    graph = graph + graph.T
    offsets = graph.indptr.astype(np.int64)
    rows = graph.indices.astype(np.int32, copy=False)
    owners = np.repeat(own, np.diff(offsets))
    targets = np.empty(len(rows))
    for block in blocks(len(rows), _BLOCK, "Measuring dissimilarities"):
        targets[block] = 1 - conflict_target(space.between(owners[block], rows[block]), gamma)
    return Partners(offsets, rows, targets)
