"""Results that were computed elsewhere. They get every view that needs no model."""

from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from sklearn.base import BaseEstimator

from credal_lab.analysis.case import Case
from credal_lab.analysis.classifier_fit import ClassifierFit
from credal_lab.analysis.clusterer_fit import ClustererFit
from credal_lab.analysis.method import ClassifyingMethod, ClusteringMethod, Method
from credal_lab.analysis.titles import usual_name
from credal_lab.inputs.external import (
    PARTITION_COLUMNS,
    PREDICTION_COLUMNS,
    RESULT_ROWS,
    ExternalResults,
    describe_columns,
    describe_rows,
    has_only_rival_sources,
    on_the_rows_of,
    read_external,
    source_of_masses,
)
from credal_lab.inputs.external_classes import (
    RESULT_CLASSES,
    Pairing,
    paired_classes,
    pairing_of,
    usual_pairing,
)
from credal_lab.inputs.setup import Setup
from credal_lab.phrases import first_few
from credal_lab.settings.controls import Choice
from evcore._utils.cache import cached_property
from evcore._utils.types import Array
from evcore.belief.masses import Masses, on_classes, on_more_classes
from evcore.classify.base import Prediction
from evcore.cluster.base import EvidentialClusterer
from evcore.cluster.space import MATRIX_AXES, classical_scaling
from evcore.data.prepared import Prepared
from evcore.errors import InputError
from evcore.evaluation.adapter import prediction_of
from evcore.evaluation.held_out import HeldOut

GIVEN = "given"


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
    def __init__(self, masses: Masses, has_result: Array) -> None:
        self.masses = masses
        self.has_result = has_result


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

    def evidence_at(self, X: Array) -> Prediction:
        _refuse_new_cases()

    def of_rows(self, positions: Array | slice = slice(None)) -> Prediction:
        return prediction_of(self.model.masses[positions])

    def of_case(self, case: Case) -> Prediction:
        return _refuse_new_cases() if case.position is None else self.of_rows(np.array([case.position]))

    def case_context(self, case: Case) -> None:
        return None

    def is_held_out(self, positions: Array) -> Array:
        return np.zeros(len(positions), dtype=bool)

    def held_out(self, with_masses: bool) -> HeldOut:
        rows = np.flatnonzero((self.data.codes >= 0) & self.model.has_result)
        if not len(rows):
            raise InputError(
                "No result has a known class to compare with. Choose a class column on the Data page."
            )
        return HeldOut(rows, self.data.codes[rows], self.design.groups(rows), self.of_rows(rows))


def _on_the_classes_of(data: Prepared, masses: Masses, pairing: Pairing) -> Masses:
    names = paired_classes(pairing, len(masses.classes), data)
    named = Masses(masses.values, masses.focal, names)
    return on_more_classes(on_classes(named, sorted(names, key=data.classes.index)), data.classes)


class Given(Method[Any]):
    """without_a_result: what becomes of the rows that have none."""

    columns_control: Choice[Setup]
    without_a_result: str
    label = "Computed elsewhere"
    summary = "The masses come from a file. Nothing is fitted here."
    source = "Your own."
    needs_a_fit = False
    keeps_gaps = True

    def suits(self, setup: Setup) -> bool:
        if has_only_rival_sources(setup):
            # Several sources are not one result. But a saved analysis that read them so keeps its numbers.
            method = setup.given.get("method")
            return method is not None and method.texts[-1] == GIVEN
        return source_of_masses(setup) is not None

    def of(self, masses: Masses, rows: Array, data: Prepared) -> Any:
        """rows: for each of `masses`, its position in the table, or −1."""
        raise NotImplementedError

    def results(self, setup: Setup) -> ExternalResults:
        return read_external(setup, self.columns_control)

    def build(self, setup: Setup) -> Any:
        results = self.results(setup)
        return self.of(results.masses, results.rows_with_results, setup.data)

    def remarks(self, model: Any, setup: Setup) -> list[str]:
        if source_of_masses(setup) is None:
            return []
        results = self.results(setup)
        remarks = [
            f"The results are the {describe_columns(results.columns)} of {results.source.title}, "
            f"matched to the rows by {describe_rows(results.key)}."
        ]
        if n_strays := len(results.strays):
            remarks.append(f"Results that name no row of the table: {n_strays:,}.")
        if n_without := int((~np.isin(setup.data.rows, results.rows_with_results)).sum()):
            remarks.append(f"Rows without a result, which {self.without_a_result}: {n_without:,}.")
        return remarks


class PartitionFromElsewhere(Given, ClusteringMethod[Any]):
    estimator = GivenPartition
    columns_control = PARTITION_COLUMNS
    controls = (RESULT_ROWS, PARTITION_COLUMNS)
    without_a_result = "count as total ignorance"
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

    def of(self, masses: Masses, rows: Array, data: Prepared) -> GivenPartition:
        placed, _ = on_the_rows_of(data, masses, rows)
        return GivenPartition(placed, "precomputed" if data.is_matrix else "euclidean")

    def metric(self, model: GivenPartition) -> str:
        return model.metric


class PredictionsFromElsewhere(Given, ClassifyingMethod[Any]):
    estimator = GivenPredictions
    columns_control = PREDICTION_COLUMNS
    controls = (RESULT_ROWS, PREDICTION_COLUMNS, RESULT_CLASSES)
    without_a_result = "are left out of the scores"
    only_views = ("confusion", "reliability", "roc", "rejection", "coverage", "rows")

    def suits(self, setup: Setup) -> bool:
        """Masses that serve as the labels cannot be judged against them."""
        are_the_labels = not setup.dataset.external and setup.data.soft_labels is not None
        return super().suits(setup) and not are_the_labels

    def of(
        self, masses: Masses, rows: Array, data: Prepared, pairing: Pairing | None = None
    ) -> GivenPredictions:
        pairing = pairing or usual_pairing([str(name) for name in masses.classes], data)
        return GivenPredictions(*on_the_rows_of(data, _on_the_classes_of(data, masses, pairing), rows))

    def build(self, setup: Setup) -> GivenPredictions:
        results = self.results(setup)
        return self.of(
            results.masses, results.rows_with_results, setup.data, pairing_of(setup, results.columns)
        )

    def remarks(self, model: Any, setup: Setup) -> list[str]:
        remarks = super().remarks(model, setup)
        if not remarks:
            return []
        pairing = pairing_of(setup, self.results(setup).columns)
        if pairs := [f"“{name}” for {paired}" for name, paired in pairing.classes.items() if name != paired]:
            doubt = " That is a guess, as the names do not tell." if pairing.is_guessed else ""
            remarks.insert(1, f"They take {first_few(pairs, 12)}.{doubt}")
        return remarks
