"""A model together with the rows that it was fitted on: what it says of them, and of other cases."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from credal_lab.analysis.case import Case
from credal_lab.analysis.method import Method
from credal_lab.inputs.setup import Setup
from evcore._utils.cache import cached_property, digest
from evcore._utils.types import Array
from evcore.belief.weights import Interval
from evcore.classify.base import Prediction
from evcore.data.encoding import Encoder
from evcore.data.prepared import Prepared


class Answering(NamedTuple):
    """The model that answers for a case: how it encodes rows, and what it says of them."""

    encoder: Encoder
    predict: Callable[[Array], Interval]


@dataclass(frozen=True, eq=False)
class Fit:
    setup: Setup
    method: Method[Any]
    model: Any

    # Whether each labelled row is judged by a model that did not learn from it.
    holds_rows_out: ClassVar[bool] = True

    @property
    def data(self) -> Prepared:
        return self.setup.data

    @cached_property
    def digest(self) -> str:
        return digest(self.model, self.data, self.row_data)

    @property
    def training_rows(self) -> Array:
        return np.arange(len(self.data.X))

    @property
    def row_data(self) -> dict[str, Any]:
        """The further keywords of the estimator's `fit`."""
        raise NotImplementedError

    def fitted(self, estimator: Any) -> Any:
        """A copy of the estimator, fitted on this data."""
        raise NotImplementedError

    def require_fitted_here(self) -> None:
        """Refuse a model that was fitted on other data."""
        raise NotImplementedError

    @property
    def warnings(self) -> Sequence[object]:
        """Typed reasons not to trust it. wording/warnings.py has their sentences."""
        raise NotImplementedError

    @property
    def usual_titles(self) -> dict[str, str]:
        raise NotImplementedError

    @property
    def identities(self) -> Sequence[str]:
        """What tells each class or cluster again in another fit, as words for `match_clusters`."""
        return [digest(name) for name in self.usual_titles]

    @property
    def labels(self) -> Array:
        """Each row's class or cluster, or −1."""
        return self.data.codes

    @property
    def separates_in_spreads(self) -> bool:
        """Whether the plane that separates the classes or clusters should allow for their shape."""
        return True

    @property
    def lists_subsets(self) -> bool:
        return True

    def predict(self, X: Array) -> Prediction:
        raise NotImplementedError

    def evidence_at(self, X: Array) -> Prediction:
        """For pictures that show no decision, and so need not wait for sets to be calibrated."""
        return self.predict(X)

    def of_rows(self, positions: Array | slice = slice(None)) -> Prediction:
        """What is said of the data's own rows."""
        raise NotImplementedError

    def of_case(self, case: Case) -> Prediction:
        return self.predict(case.X) if case.position is None else self.of_rows(np.array([case.position]))

    def answering(self, case: Case) -> Answering:
        return Answering(self.data.encoder, lambda X: self.evidence_at(X).interval)
