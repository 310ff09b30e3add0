"""ECM's criterion, and its descent from one start."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial.distance import cdist

from evcore._utils.blocks import blocks, kernel_block_size
from evcore._utils.limits import require_memory
from evcore._utils.progress import keep_alive, report
from evcore._utils.types import Array
from evcore.cluster._ecm_kernel import ROWS_IN_CACHE, sweep
from evcore.cluster._trimmed_kmeans import Span

_SKIP_MASSES = np.empty((1, 0))


@dataclass(frozen=True)
class Run:
    path: list[Array]
    history: list[float]
    converged: bool


@dataclass(frozen=True)
class Problem:
    """`focal` starts with ∅. `on` gives it rows in the standard frame, which it holds as `columns` (p, n).

    With a `span`, columns and centres are positions within it, and `residuals` the squared distances to it.
    """

    focal: Array
    alpha: float
    beta: float
    delta: float
    span: Span | None = None
    usual_residual: float = np.inf
    columns: Array = field(default_factory=lambda: np.empty(0))
    residuals: Array = field(default_factory=lambda: np.empty(0))

    def on(self, rows: Array) -> "Problem":
        residuals = self.span.squared_residuals(rows) if self.span else np.zeros(len(rows))
        return replace(self, columns=np.ascontiguousarray(self.within(rows).T), residuals=residuals)

    def with_gradual_outliers(self) -> "Problem":
        """Were all of its residual taken from δ², a row over a prototype would jump from sure to outlier."""
        inside = self.residuals[self.residuals < self.delta**2]
        return replace(self, usual_residual=float(np.median(inside)) if len(inside) else 0.0)

    def within(self, rows: Array) -> Array:
        return self.span.within(rows) if self.span else rows

    def restore(self, centres: Array) -> Array:
        return self.span.restore(centres) if self.span else centres

    def _sets(self) -> tuple[Array, Array]:
        sizes = self.focal[1:].sum(axis=1)
        return self.focal[1:] / sizes[:, None], sizes.astype(float) ** self.alpha

    def _sweep(self, barycentres: Array, penalties: Array, masses: Array) -> tuple[float, Array, Array]:
        """The objective at the best masses, with Σ_i W_ij and Σ_i W_ij x_i for the next step."""
        n_features, n_rows = self.columns.shape
        objective = 0.0
        weights = np.zeros(len(barycentres))
        moments = np.zeros(barycentres.shape)
        # Whole multiples of the kernel's own blocks, so that the digits do not depend on the cuts.
        size = ROWS_IN_CACHE * kernel_block_size(ROWS_IN_CACHE * len(barycentres) * (n_features + 10))
        for block in blocks(n_rows, size):
            objective = sweep(
                self.columns,
                self.residuals,
                block.start,
                block.stop,
                barycentres,
                penalties,
                self.delta**2,
                self.usual_residual,
                self.beta,
                objective,
                weights,
                moments,
                masses,
            )
        return objective, weights, moments

    def masses(self, centres: Array) -> Array:
        averaging, penalties = self._sets()
        shape = len(self.focal), self.columns.shape[1]
        require_memory(
            4 * shape[0] * shape[1], "Holding ECM's masses", "Use the family “simple”, or fewer rows."
        )
        values = np.empty(shape)
        self._sweep(averaging @ centres, penalties, values)
        return values.T

    def least_costs(self, centres: Array) -> Array:
        """min_j |A_j|^α d_ij², plus the residual: a row is an outlier exactly when this passes δ²."""
        averaging, penalties = self._sets()
        least = np.full(self.columns.shape[1], np.inf)
        for centre, penalty in zip(averaging @ centres, penalties, strict=True):
            keep_alive()
            least = np.minimum(least, penalty * cdist(centre[None], self.columns.T, "sqeuclidean")[0])
        return least + self.residuals

    def descend(self, centres: Array, tol: float, max_iter: int) -> Run:
        averaging, penalties = self._sets()
        path = [centres]
        history: list[float] = []
        shift = np.inf
        while True:
            report("Moving the prototypes", len(history) / max_iter)
            objective, weights, moments = self._sweep(averaging @ centres, penalties, _SKIP_MASSES)
            history.append(objective)
            if shift <= tol or len(history) > max_iter:
                return Run(path, history, bool(shift <= tol))
            # Solving for the move, with a trace of damping, leaves a prototype that has no weight in place.
            system = averaging.T @ (weights[:, None] * averaging)
            pull = averaging.T @ moments - system @ centres
            system.flat[:: len(system) + 1] += 1e-13 * system.max() + 1e-300
            move = np.linalg.solve(system, pull)
            centres = centres + move
            shift = np.abs(move).max()
            path.append(centres)
