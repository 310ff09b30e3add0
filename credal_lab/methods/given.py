"""Results that were computed elsewhere. They get every view that needs no model."""

from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from sklearn.base import BaseEstimator

from credal_lab.analysis.case import Case
from credal_lab.analysis.classifier_fit import ClassifierFit
from credal_lab.analysis.clusterer_fit import ClustererFit
from credal_lab.analysis.method import ClassifyingMethod, ClusteringMethod, Method
from credal_lab.analysis.titles import usual_name
from credal_lab.inputs.external import read_external, source_of_masses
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
from evcore.evaluation.held_out import HeldOut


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


class ExternalPartitionFit(ClustererFit):
    def fitted(self, estimator: Any) -> Any:
        return estimator.fit(self.data.filled)

    @property
    def usual_titles(self) -> dict[str, str]:
        names = [str(name) for name in self.model.masses.classes]
        return {str(k): usual_name(name) if name.isdecimal() else name for k, name in enumerate(names, 1)}


class ExternalPredictionsFit(ClassifierFit):
    holds_rows_out: ClassVar[bool] = False

    def fitted(self, estimator: Any) -> Any:
        return estimator

    @cached_property
    def row_data(self) -> dict[str, Any]:
        return {}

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

    def case_context(self, case: Case, name_rows: bool = True) -> None:
        return None

    def is_held_out(self, positions: Array) -> Array:
        return np.zeros(len(positions), dtype=bool)

    def held_out(self, with_masses: bool) -> HeldOut:
        rows = np.flatnonzero(self.data.codes >= 0)
        if not len(rows):
            raise InputError(
                "No row has a known class to compare with. Choose a class column on the Data page."
            )
        return HeldOut(rows, self.data.codes[rows], self.design.groups(rows), self.of_rows(rows))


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
        return self.of(read_external(source, setup.data).masses, setup.data)

    def remarks(self, model: Any, setup: Setup) -> list[str]:
        source = source_of_masses(setup)
        if source is None:
            return []
        column = read_external(source, setup.data).name_column
        return [
            f"The results are those of {source.title}, "
            f"matched to the rows by {f'“{column}”' if column else 'position'}."
        ]


class PartitionFromElsewhere(Given, ClusteringMethod[Any]):
    estimator = GivenPartition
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
    only_views = ("confusion", "reliability", "roc", "rejection", "coverage", "rows")

    def suits(self, setup: Setup) -> bool:
        """Masses that serve as the labels cannot be judged against them."""
        are_the_labels = setup.dataset.external is None and setup.data.soft_labels is not None
        return super().suits(setup) and not are_the_labels

    def of(self, masses: Masses, data: Prepared) -> GivenPredictions:
        return GivenPredictions(_on_the_classes_of(data, masses))
