"""Results that were computed elsewhere. They get every view that needs no model."""

from dataclasses import dataclass
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from sklearn.base import BaseEstimator

from credal_lab.analysis.case import Case
from credal_lab.analysis.classification import Classification
from credal_lab.analysis.cluster_names import usual_name
from credal_lab.analysis.clustering import Clustering
from credal_lab.analysis.decisions import acts_of
from credal_lab.analysis.evaluation import HeldOut
from credal_lab.analysis.folds import Design, Fold
from credal_lab.analysis.method import ClassifyingMethod, ClusteringMethod, Method
from credal_lab.analysis.scores import Scores
from credal_lab.inputs.beside import read_beside, source_of_masses
from credal_lab.inputs.setup import Setup
from credal_lab.phrases import first_few
from evcore._utils.cache import cached_property
from evcore._utils.types import Array
from evcore.belief.decisions import undominated
from evcore.belief.masses import Masses, on_classes, on_more_classes
from evcore.belief.weights import Interval
from evcore.classify.base import Prediction
from evcore.cluster.base import EvidentialClusterer
from evcore.cluster.space import MATRIX_AXES, classical_scaling
from evcore.data.preparation import Prepared
from evcore.errors import InputError


def _refuse_new_cases() -> NoReturn:
    raise InputError(
        "These results were computed elsewhere, and speak only of the table's rows. Choose a row."
    )


class GivenPartition(EvidentialClusterer):
    def __init__(self, masses: Masses, metric: str = "euclidean") -> None:
        self.masses = masses
        self.metric = metric

    def fit(self, X: Array, y: Any = None) -> Self:
        points = classical_scaling(X, MATRIX_AXES) if self.metric == "precomputed" else X
        self._conclude(
            Masses(self.masses.values, self.masses.focal, range(len(self.masses.classes))), points, []
        )
        return self

    def predict_mass(self, X: Any) -> Masses:
        _refuse_new_cases()


class GivenPredictions(BaseEstimator):
    def __init__(self, masses: Masses) -> None:
        self.masses = masses


@dataclass(frozen=True, eq=False, kw_only=True)
class _Partition(Clustering[Any]):
    def fitted(self, estimator: Any) -> Any:
        return estimator.fit(self.data.filled)

    @property
    def usual_titles(self) -> dict[str, str]:
        names = [str(name) for name in self.model.masses.classes]
        return {str(k): usual_name(name) if name.isdecimal() else name for k, name in enumerate(names, 1)}


@dataclass(frozen=True, eq=False, kw_only=True)
class _Predictions(Classification[Any]):
    scored_rows: ClassVar[str] = "rows"
    holds_rows_out: ClassVar[bool] = False

    def fitted(self, estimator: Any) -> Any:
        return estimator

    @cached_property
    def row_data(self) -> dict[str, Any]:
        return {}

    @cached_property
    def _folds(self) -> list[Fold]:
        return []

    def predict(self, X: Array) -> Prediction:
        _refuse_new_cases()

    def of_rows(self, positions: Array | slice = slice(None)) -> Prediction:
        given = _on_the_classes_of(self.data, self.model.masses)[positions]
        conflict = given.mass(())
        masses = given.discount((conflict > 1 - 1e-9).astype(float)).normalize()
        interval = Interval.of(masses, conflict)
        return Prediction(interval, undominated(interval.belief, interval.plausibility), masses)

    def of_case(self, case: Case) -> Prediction:
        return _refuse_new_cases() if case.position is None else self.of_rows(np.array([case.position]))

    def hearing(self, case: Case, name_rows: bool = True) -> None:
        return None

    @cached_property
    def scores(self) -> Scores:
        rows = np.flatnonzero(self.data.codes >= 0)
        if not len(rows):
            raise InputError(
                "No row has a known class to compare with. Choose a class column on the Data page."
            )
        held = HeldOut(rows, self.data.codes[rows], Design.of(self).groups(rows), self.of_rows(rows))
        return Scores(held, acts_of(self, held.prediction))

    def record_columns(self, positions: Array, prediction: Prediction) -> dict[str, Array]:
        return super().record_columns(positions, prediction) | {
            "result from": np.full(len(positions), "elsewhere")
        }


def _on_the_classes_of(data: Prepared, masses: Masses) -> Masses:
    names = [str(name) for name in masses.classes]
    are_unnamed = names in (
        [str(k) for k in range(len(names))],
        [f"class {k + 1}" for k in range(len(names))],
    )
    if are_unnamed and len(names) == len(data.classes) and set(names) != set(data.classes):
        names = list(data.classes)
    if strangers := [name for name in names if name not in data.classes]:
        raise InputError(
            f"These results speak of “{strangers[0]}”, "
            f"and the table's classes are {first_few(data.classes, 8)}. "
            "Rename them; or, if they are clusters, look at them on the Cluster page."
        )
    named = Masses(masses.values, masses.focal, names)
    return on_more_classes(on_classes(named, sorted(names)), data.classes)


class Given(Method[Any]):
    label = "Computed elsewhere"
    summary = "The masses come from a file. Nothing is fitted here."
    source = "Your own."
    needs_a_fit = False
    keeps_gaps = True

    def suits(self, setup: Setup) -> bool:
        return source_of_masses(setup) is not None

    def of(self, masses: Masses, data: Prepared) -> Any:
        raise NotImplementedError

    def build(self, setup: Setup) -> Any:
        source = source_of_masses(setup)
        assert source is not None
        return self.of(read_beside(source, setup.data).masses, setup.data)

    def remarks(self, model: Any, setup: Setup) -> list[str]:
        source = source_of_masses(setup)
        if source is None:
            return []
        column = read_beside(source, setup.data).name_column
        return [
            f"The results are those of {source.title}, "
            f"matched to the rows by {f'“{column}”' if column else 'position'}."
        ]


class PartitionFromElsewhere(Given, ClusteringMethod[Any]):
    estimator = GivenPartition
    result_type = _Partition
    only_views = (
        "partition",
        "approximations",
        "sizes",
        "profile",
        "rows",
        "masses",
        "shepard",
        "conflict",
        "compare",
        "consensus",
    )

    def of(self, masses: Masses, data: Prepared) -> GivenPartition:
        return GivenPartition(masses, "precomputed" if data.is_matrix else "euclidean")

    def metric(self, model: GivenPartition) -> str:
        return model.metric


class PredictionsFromElsewhere(Given, ClassifyingMethod[Any]):
    estimator = GivenPredictions
    result_type = _Predictions
    only_views = ("confusion", "reliability", "roc", "rejection", "coverage", "rows")

    def suits(self, setup: Setup) -> bool:
        """Masses that serve as the labels cannot be judged against them."""
        are_the_labels = setup.beside is None and setup.data.soft_labels is not None
        return super().suits(setup) and not are_the_labels

    def of(self, masses: Masses, data: Prepared) -> GivenPredictions:
        return GivenPredictions(_on_the_classes_of(data, masses))
