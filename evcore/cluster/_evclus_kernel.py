"""EVCLUS one row at a time.

With P_j(A) the plausibility that row j gives to the focal set A, 1 − κ_ij = m_i · P_j. So, with the other
rows fixed, row i minimises Σ_j (m_i · P_j − target_ij)² on the simplex: mᵀ G m − 2 hᵀ m.
"""

import numpy as np

from evcore._utils.compile import kernel
from evcore._utils.types import Array

# Rows are sparse, so with many focal sets only those in use and the most promising few are solved for.
_DENSE_SETS = 8
_NEWCOMERS = 2


@kernel
def _minimise(gram: Array, slope: Array, mass: Array, size: int, max_steps: int, tol: float) -> None:
    """Move mass between two sets at a time, by exact line search. `slope` is G m − h, and is kept so."""
    for _ in range(max_steps):
        to = 0
        for a in range(1, size):
            if slope[a] < slope[to]:
                to = a
        source = -1
        best = tol
        amount = 0.0
        for a in range(size):
            gap = slope[a] - slope[to]
            if mass[a] > 0 and gap > 0:
                curvature = max(gram[a, a] + gram[to, to] - 2 * gram[a, to], 1e-12)
                step = min(gap / curvature, mass[a])
                # Rank by the gain without the bound, or a set with a trace of mass would never be emptied.
                if gap * gap / curvature > best:
                    source = a
                    best = gap * gap / curvature
                    amount = step
        if source < 0:
            return
        mass[source] -= amount
        mass[to] += amount
        for a in range(size):
            slope[a] += amount * (gram[to, a] - gram[source, a])


@kernel
def _choose_sets(mass: Array, gradient: Array, chosen: Array) -> int:
    size = 0
    for a in range(len(mass)):
        if mass[a] > 0:
            chosen[size] = a
            gradient[a] = np.inf
            size += 1
    for _ in range(min(_NEWCOMERS, len(mass) - size)):
        chosen[size] = np.argmin(gradient)
        gradient[chosen[size]] = np.inf
        size += 1
    return size


@kernel
def _gather(plausibility: Array, partners: Array, chosen: Array, size: int, block: Array) -> None:
    for j in range(len(partners)):
        row = plausibility[partners[j]]
        for a in range(size):
            block[a, j] = row[chosen[a]]


@kernel
def _dot(left: Array, right: Array, count: int) -> float:
    total = 0.0
    for j in range(count):
        total += left[j] * right[j]
    return total


@kernel
def sweep(
    masses: Array,
    plausibility: Array,
    meets: Array,
    offsets: Array,
    rows: Array,
    targets: Array,
    first: int,
    last: int,
    relaxation: float,
) -> float:
    """Improve rows first to last in place. Returns the fall in the sum of squared errors over pairs."""
    n_sets = masses.shape[1]
    most = np.max(offsets[first + 1 : last + 1] - offsets[first:last])
    chosen = np.arange(n_sets)
    block = np.empty((n_sets, most))
    gram = np.empty((n_sets, n_sets))
    gradient = np.empty(n_sets)
    slope = np.empty(n_sets)
    slope_before = np.empty(n_sets)
    mass = np.empty(n_sets)
    before = np.empty(n_sets)
    fall = 0.0
    for i in range(first, last):
        partners = rows[offsets[i] : offsets[i + 1]]
        target = targets[offsets[i] : offsets[i + 1]]
        count = len(partners)
        size = n_sets
        if n_sets > _DENSE_SETS:
            gradient[:] = 0.0
            for j in range(count):
                row = plausibility[partners[j]]
                error = _dot(masses[i], row, n_sets) - target[j]
                for a in range(n_sets):
                    gradient[a] += error * row[a]
            size = _choose_sets(masses[i], gradient, chosen)
        _gather(plausibility, partners, chosen, size, block)
        for a in range(size):
            before[a] = masses[i, chosen[a]]
            mass[a] = before[a]
            for b in range(a + 1):
                gram[a, b] = _dot(block[a], block[b], count)
                gram[b, a] = gram[a, b]
        for a in range(size):
            slope_before[a] = _dot(gram[a], mass, size) - _dot(block[a], target, count)
            slope[a] = slope_before[a]
        _minimise(gram, slope, mass, size, 3 * size, 1e-12 * count)

        # Overshooting the row's optimum, within the simplex, takes far fewer sweeps and still descends.
        stride = relaxation
        for a in range(size):
            if mass[a] < before[a]:
                stride = min(stride, before[a] / (before[a] - mass[a]))
        plausibility[i] = 0.0
        for a in range(size):
            move = stride * (mass[a] - before[a])
            fall -= move * (2 * slope_before[a] + stride * (slope[a] - slope_before[a]))
            value = before[a] + move if before[a] + move > 1e-15 else 0.0
            masses[i, chosen[a]] = value
            if value > 0:
                for b in range(n_sets):
                    plausibility[i, b] += value * meets[chosen[a], b]
    return fall


@kernel
def squared_error(
    masses: Array, plausibility: Array, offsets: Array, rows: Array, targets: Array, first: int, last: int
) -> float:
    total = 0.0
    for i in range(first, last):
        for j in range(offsets[i], offsets[i + 1]):
            total += (_dot(masses[i], plausibility[rows[j]], masses.shape[1]) - targets[j]) ** 2
    return total / 2


@kernel
def place(gram: Array, pulls: Array, tol: float) -> Array:
    """The best masses of new rows that share their partners, and so G; row i of `pulls` is its h."""
    n_sets = len(gram)
    masses = np.zeros((len(pulls), n_sets))
    slope = np.empty(n_sets)
    for i in range(len(pulls)):
        start = 0
        for a in range(n_sets):
            if gram[a, a] - 2 * pulls[i, a] < gram[start, start] - 2 * pulls[i, start]:
                start = a
        masses[i, start] = 1.0
        for a in range(n_sets):
            slope[a] = gram[start, a] - pulls[i, a]
        _minimise(gram, slope, masses[i], n_sets, 300, tol)
    return masses
