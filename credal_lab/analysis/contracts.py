"""What shared code may ask of a fitted model. Both kinds are also scikit-learn estimators."""

from typing import Any, Protocol

from evcore._utils.types import Array
from evcore.belief.masses import Masses
from evcore.classify.base import Evidence, Prediction
from evcore.cluster.clarity import Clarity
from evcore.cluster.findings import Finding


class Estimator(Protocol):
    def get_params(self, deep: bool = True) -> dict[str, Any]: ...


class Classifier(Estimator, Protocol):
    """`EvidentialClassifier` supplies all of this."""

    classes_: Array

    def predict(self, X: Any) -> Array: ...

    def prediction(self, X: Any, with_masses: bool = True) -> Prediction: ...

    def prediction_by_dominance(self, X: Any, with_masses: bool) -> Prediction: ...

    def calibrate(self) -> None: ...

    def explain(self, X: Any) -> Evidence: ...


class Clusterer(Estimator, Protocol):
    """`EvidentialClusterer` sets the attributes when `fit` concludes."""

    masses_: Masses
    labels_: Array
    clarity_: Clarity

    @property
    def findings_(self) -> tuple[Finding, ...]: ...

    def predict_mass(self, X: Any) -> Masses: ...
