"""A clusterer with its rows: a credal partition."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from credal_lab.analysis.answers import pairs_of
from credal_lab.analysis.fit import Fit
from credal_lab.analysis.method import ClusteringMethod
from credal_lab.analysis.titles import usual_name
from evcore._utils.cache import remembered
from evcore._utils.parallel import long_work
from evcore._utils.types import Array
from evcore.belief.masses import Masses
from evcore.belief.weights import Interval
from evcore.classify.base import Prediction
from evcore.cluster.clarity import Count, clearest_count
from evcore.cluster.space import MATRIX_AXES, Space, classical_scaling, space_of
from evcore.cluster.summary import has_clear_groups, heaviest_sets
from evcore.data.prepared import Prepared
from evcore.errors import InputError

# A cluster is known by the smallest hashes of its rows: a sample that two fits agree on without meeting.
SAMPLED_ROWS = 100


def read_partition(masses: Masses) -> Prediction:
    """In a clustering, conflict is the mass of ∅, and a row's own set is that of its greatest mass."""
    return Prediction(Interval.of(masses, masses.mass(())), masses.focal[heaviest_sets(masses)], masses)


@remembered
def counted_groups(data: Prepared) -> Count:
    points = classical_scaling(data.filled, MATRIX_AXES) if data.is_matrix else data.filled
    return clearest_count(points, data.group_codes)


@dataclass(frozen=True, eq=False)
class ClustererFit(Fit):
    method: ClusteringMethod[Any]

    @property
    def row_data(self) -> dict[str, Any]:
        return self.method.row_data(self.setup, self.training_rows)

    def fitted(self, estimator: Any) -> Any:
        return _fitted(replace(self, model=estimator))

    def fitted_on(self, estimator: Any, rows: Array) -> Any:
        """A copy of the estimator, fitted on the rows at these positions."""
        return long_work(clone(estimator).fit, self._input(rows), **self.method.row_data(self.setup, rows))

    def trial_on(self, estimator: Any, rows: Array) -> Any:
        """The same, when only its partition is wanted: the test against chance outlasts most fits."""
        if "test_groups" in estimator.get_params():
            estimator = clone(estimator).set_params(test_groups=False)
        return self.fitted_on(estimator, rows)

    def require_fitted_here(self) -> None:
        if len(self.model.labels_) != len(self.data.X):
            raise InputError("The model was fitted on other rows. Fit it on data.X.")

    def _input(self, rows: Array) -> Any:
        X = self.data.X
        if len(rows) < len(X):
            X = X[np.ix_(rows, rows)] if self.data.is_matrix else X[rows]
        return self.method.model_input(self.model, self.data, X)

    def space(self, rows: Array) -> Space:
        """The dissimilarities between these rows that the model goes by."""
        ignored = list(getattr(self.model, "ignored_features_", ()))
        return space_of(self._input(rows), self.method.metric(self.model), ignore=ignored or None)

    @property
    def usual_titles(self) -> dict[str, str]:
        numbers = range(1, len(self.model.masses_.classes) + 1)
        return {str(number): usual_name(number) for number in numbers}

    @property
    def labels(self) -> Array:
        return self.model.labels_

    @property
    def separates_in_spreads(self) -> bool:
        """Where the model goes by plain distance, that would make its clusters look clearer than they are."""
        return self.is_steered or self.method.fits_shapes

    @property
    def is_steered(self) -> bool:
        return self.method.takes_pairs and len(pairs_of(self.setup).rows) > 0

    @property
    def is_chance(self) -> bool:
        """Whether the groups are no clearer than chance would give."""
        return not has_clear_groups(self.model)

    @property
    def is_tested(self) -> bool:
        return bool(getattr(self.model, "test_groups", True))

    def of_rows(self, positions: Array | slice = slice(None)) -> Prediction:
        return read_partition(self.model.masses_[positions])

    @property
    def warnings(self) -> Sequence[object]:
        return self.model.findings_

    @property
    def identities(self) -> list[str]:
        return _row_samples(self)

    @remembered
    def predict(self, X: Array) -> Prediction:
        return read_partition(
            long_work(self.model.predict_mass, self.method.model_input(self.model, self.data, X))
        )


@remembered
def _fitted(unfitted: ClustererFit) -> Any:
    return unfitted.fitted_on(unfitted.model, unfitted.training_rows)


@remembered
def _row_samples(fit: ClustererFit) -> list[str]:
    hashes = fit.setup.source.row_hashes[fit.data.rows].astype(np.uint32)
    labels = fit.model.labels_
    is_sure = fit.of_rows().sets.sum(axis=1) == 1
    samples = []
    for k in fit.model.masses_.classes:
        # A row between clusters has a likeliest one too, but was not what the user named.
        rows = (labels == k) & is_sure if is_sure[labels == k].any() else labels == k
        samples.append(" ".join(f"{row:08x}" for row in np.unique(hashes[rows])[:SAMPLED_ROWS]))
    return samples
