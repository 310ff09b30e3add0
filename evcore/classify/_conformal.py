"""Sets that hold the true class as often as is asked (conformal prediction)."""

import numpy as np

from evcore._utils.checks import check_number
from evcore._utils.types import Array

_TIE = 1e-9
# With fewer rows, a class's own threshold at 95% would keep it in every set.
LEAST_ROWS = 20


class CalibrationScores:
    """How far the true class lagged behind the best one, over held-out rows.

    lags: (n, c), ln pl of the best class less that of each. support: (n, c), the labels' shares.
    """

    def __init__(self, lags: Array, support: Array) -> None:
        rows, classes = np.nonzero(support)
        order = np.argsort(lags[rows, classes])
        self._classes = classes[order]
        self._lags = lags[rows, classes][order]
        self._weights = support[rows, classes][order]
        self.is_small = support.sum(axis=0) < LEAST_ROWS

    def p_values(self, lags: Array) -> Array:
        """(n, c, 2): the share of true classes that lagged as far, among all rows and among that class's.

        A small class is helped by the other small ones, or failing those by all rows.
        """
        among_all = self._share_beyond(lags, slice(None))
        among_own = np.empty_like(among_all)
        is_of_a_small = self.is_small[self._classes]
        are_enough = self._weights[is_of_a_small].sum() >= LEAST_ROWS
        for k, column in enumerate(lags.T):
            own = self._classes == k
            among_own[:, k] = self._share_beyond(column, own)
            if self.is_small[k]:
                # Easy classes set too tight a threshold for a hard one, so its own worst row counts too.
                is_beyond = column - _TIE > self._lags[own].max(initial=0)
                pooled = self._share_beyond(column, is_of_a_small) if are_enough else among_all[:, k]
                among_own[:, k] = np.maximum(np.where(is_beyond, 0, among_own[:, k]), pooled)
        return np.stack([among_all, among_own], axis=2)

    def greatest_lags(self, coverage: float, most: float) -> Array:
        """(c,): the lag up to which each class is kept, or else `most`."""
        # A p-value falls only just past a known lag.
        lags = np.tile(np.array([0, *self._lags, most])[:, None], len(self.is_small))
        return (lags * covering_sets(self.p_values(lags), coverage, by_class=True)).max(axis=0)

    def _share_beyond(self, lags: Array, rows: Array | slice) -> Array:
        """The case itself counts as one more, so that few rows give large sets and never a false promise."""
        before = np.append(0, np.cumsum(self._weights[rows]))
        beyond = before[-1] - before[np.searchsorted(self._lags[rows], lags - _TIE)]
        return (beyond + 1) / (before[-1] + 1)


def covering_sets(p_values: Array, coverage: float | str, by_class: bool) -> Array:
    """(n, c) booleans. The best class lags by nothing, so it is always kept."""
    coverage = check_number("coverage", coverage, 0, 1, above=True)
    return p_values[:, :, int(by_class)] > 1 - coverage + _TIE
