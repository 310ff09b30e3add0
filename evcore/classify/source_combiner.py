"""Pooling sources that exist already, each trusted as far as it has earned."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from evcore._utils.types import Array
from evcore.belief.combination import aligned
from evcore.belief.labels import with_doubt
from evcore.belief.masses import Masses, on_classes, with_index, without_idle_sets
from evcore.belief.weights import pooled_masses, supported_masses
from evcore.classify._exponents import best_exponents, lags_of
from evcore.classify._folds import N_FOLDS, checked_groups, folds
from evcore.errors import InputError

# Added to each m(Ω), so that no source has a veto: labels and rounded probabilities are often 0.
_LEAST_DOUBT = 0.001


class SourceCombiner(BaseEstimator):
    """Dempster's rule with a learnt weight for each source, so that a broken or copied one does no harm.

    A source's masses are read as weights of evidence for and against each class, and these are multiplied
    by its τ ≥ 0, so that the pooled plausibility is pl ∝ Π (pl_s + 0.001)^τ_s. The τ are those of greatest
    likelihood, as in `CalibratedFusion`. A useless source gets about 0, and copies share one weight.

    Attributes
    ----------
    weights_ : array of shape (sources,)
        The τ of each source: 0 ignores it, 1 takes it at its word, and more finds it too modest.
    classes_ : array
        The classes, in the first source's order.

    References
    ----------
    T. Denœux, Knowledge-Based Systems 176, 2019, for weights of evidence.

    Examples
    --------
    >>> from evcore import Masses, SourceCombiner
    >>> frame, focal = ["flu", "cold"], [[1, 0], [0, 1]]
    >>> sound = Masses([[0.8, 0.2], [0.3, 0.7]] * 10, focal, frame)
    >>> stuck = Masses([[0.1, 0.9]] * 20, focal, frame)
    >>> combiner = SourceCombiner().fit([sound, stuck], ["flu", "cold"] * 10)
    >>> combiner.weights_.round().tolist()
    [2.0, 0.0]
    >>> combiner.combine([sound, stuck]).contour().argmax(axis=1)[:2]
    array([0, 1])
    """

    def fit(self, sources: Sequence[Masses], y: ArrayLike | Masses) -> Self:
        """Learn from a `Masses` for each source, on rows that none of them was trained on.

        y: each row's class, with None or NaN where it is not known; or soft labels.
        """
        lags, labels, _ = _known_rows(sources, y)
        self.weights_ = best_exponents(lags, labels.contour())
        self.classes_ = np.array(labels.classes, dtype=object)
        return self

    def held_out_weights(
        self, sources: Sequence[Masses], y: ArrayLike | Masses, groups: Any = None, random_state: int = 0
    ) -> Array:
        """(n, sources): `weights_`; but a row of known class gets those learnt without its fold, one of five.

        Pass them to `combine` or `weigh`, to judge the pooling fairly. Rows of one of `groups` stay together.
        """
        check_is_fitted(self)
        lags, labels, is_known = _known_rows(sources, y)
        units = checked_groups(groups, len(is_known))
        known = np.flatnonzero(is_known)
        targets = labels.contour()
        weights = np.tile(self.weights_, (len(is_known), 1))
        for test in folds(
            targets.argmax(axis=1), N_FOLDS, random_state, known if units is None else units[known]
        ):
            weights[known[test]] = best_exponents(lags[:, ~test], targets[~test])
        return weights

    def combine(self, sources: Sequence[Masses], weights: Array | None = None) -> Masses:
        """The pooled masses of any rows, from the same sources in the same order."""
        evidence, index = self._weights_of_evidence(sources, weights)
        return with_index(self._as_masses(*evidence.sum(axis=0)), index)

    def weigh(self, sources: Sequence[Masses], weights: Array | None = None) -> list[Masses]:
        """Each source as it counts. Dempster's rule pools these into the result of `combine`."""
        evidence, index = self._weights_of_evidence(sources, weights)
        return [with_index(self._as_masses(*each), index) for each in evidence]

    def _weights_of_evidence(
        self, sources: Sequence[Masses], weights: Array | None
    ) -> tuple[Array, Masses | None]:
        """(sources, 2, n, c): the weights for and against each class; and what names the rows."""
        check_is_fitted(self)
        given, index = aligned(sources, "SourceCombiner")
        if len(given) != len(self.weights_):
            raise InputError(f"Give the {len(self.weights_)} sources of the fit, in the same order.")
        by_row = np.atleast_2d(self.weights_ if weights is None else weights)
        if by_row.shape not in ((1, len(given)), (len(given[0]), len(given))) or not (by_row >= 0).all():
            raise InputError("Give each source a weight of 0 or more, for all rows or for each.", "weights")
        evidence = np.array([_for_and_against(on_classes(each, self.classes_.tolist())) for each in given])
        return by_row.T[:, None, :, None] * evidence, index

    def _as_masses(self, support: Array, against: Array) -> Masses:
        classes = self.classes_.tolist()
        if against.any():
            return without_idle_sets(pooled_masses(support, against, classes))
        return supported_masses(support, -support.sum(axis=1), classes)[0]


def _for_and_against(source: Masses) -> tuple[Array, Array]:
    """A class's own mass speaks for it. Sets of several classes speak against those that they leave out."""
    several = source.focal & (source.focal.sum(axis=1, keepdims=True) > 1)
    shared = source.values @ several.astype(float) + _LEAST_DOUBT
    return np.log1p(source.singletons() / shared), lags_of(np.log(shared))


def _known_rows(sources: Sequence[Masses], y: ArrayLike | Masses) -> tuple[Array, Masses, Array]:
    """The sources' lags and the labels, for the rows whose label says anything; and which those are."""
    given, _ = aligned(sources, "SourceCombiner")
    labels = _labels(y, given[0])
    is_known = labels.mass(labels.classes) < 1
    if not is_known.any():
        raise InputError("No row has a known class to learn from. Give some, or use `evcore.combine`.", "y")
    logs = np.log([source[is_known].contour() + _LEAST_DOUBT for source in given])
    return lags_of(logs), labels[is_known], is_known


def _labels(y: ArrayLike | Masses, source: Masses) -> Masses:
    if np.shape(y) != source.shape:
        raise InputError(f"y must hold one class for each of the sources' {len(source):,} rows.", "y")
    if isinstance(y, Masses):
        return on_classes(y, source.classes).normalize()
    said = pd.Series(y, dtype=object)
    codes = pd.Index(source.classes, dtype=object).get_indexer(said)
    if len(strangers := said[(codes < 0) & said.notna()]):
        raise InputError(
            f"y has the class {strangers.iloc[0]!r}, and the sources know {list(source.classes)}. "
            "Name the classes alike, or `refine` the sources.",
            "y",
        )
    return with_doubt(codes, 0.0, source.classes)
