"""The result of a clusterer: a credal partition."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone

from evcore._cache import cached_property, remembered
from evcore._types import Array
from evcore.belief.decisions import undominated
from evcore.belief.masses import Masses
from evcore.belief.weights import Interval
from evcore.classify.base import Prediction
from evcore.cluster.space import Space, space_of
from evcore.cluster.summary import heaviest_sets
from evcore.errors import InputError
from evcore.lab.charts.style import IGNORANCE, set_colour
from evcore.lab.results.card import Pieces
from evcore.lab.results.case import Case
from evcore.lab.results.cluster_names import CLUSTER_NAMES, row_samples, usual_name
from evcore.lab.results.method import ClusteringMethod, K
from evcore.lab.results.result import PRINT_MASSES, Result
from evcore.lab.results.verdicts import Verdicts, distinct_outcomes
from evcore.lab.results.wording import joined, number, sentences
from evcore.lab.settings.controls import Choice, Names

STATUS_RULES = {"mass": "Its set of greatest mass", "dominance": "Its clusters not ruled out"}
STATUS_RULE = Choice(
    "rule",
    "A row is assigned to",
    "Which clusters a row may belong to. "
    "Interval dominance, the second rule, usually leaves more rows undecided.",
    default="mass",
    options=STATUS_RULES,
    place="fold",
)


def read_partition(masses: Masses) -> Prediction:
    """In a clustering, conflict is the mass of ∅, and a row's own set is that of its greatest mass."""
    return Prediction(Interval.of(masses, masses.mass(())), masses.focal[heaviest_sets(masses)], masses)


@dataclass(frozen=True, eq=False, kw_only=True)
class Clustering(Result[K]):
    method: ClusteringMethod[K]

    noun: ClassVar[str] = "cluster"
    conflict_name: ClassVar[str] = "outlier"
    names_control: ClassVar[Names] = CLUSTER_NAMES

    def require_fitted_here(self) -> None:
        if len(self.model.labels_) != len(self.data.X):
            raise InputError("The model was fitted on other rows. Fit it on data.X.")

    def fitted(self, estimator: K) -> K:
        return _fitted(replace(self, model=estimator))

    def fitted_on(self, estimator: K, rows: Array) -> K:
        """A copy of the estimator, fitted on the rows at these positions."""
        row_data = self.method.row_data(self, rows)
        return clone(estimator).fit(self._input(rows), **row_data)

    def _input(self, rows: Array) -> Any:
        X = self.data.X
        if len(rows) < len(X):
            X = X[np.ix_(rows, rows)] if self.data.is_matrix else X[rows]
        return self.method.model_input(self.model, self.data, X)

    def space(self, rows: Array) -> Space:
        """The dissimilarities between these rows that the model goes by."""
        return space_of(self._input(rows), self.method.metric(self.model))

    @property
    def usual_titles(self) -> dict[str, str]:
        numbers = range(1, len(self.model.masses_.classes) + 1)
        return {str(number): usual_name(number) for number in numbers}

    @property
    def identities(self) -> list[str]:
        return row_samples(self)

    def _names_in_a_set(self, positions: Array) -> list[str]:
        names = super()._names_in_a_set(positions)
        if names == [usual_name(k + 1) for k in positions]:
            names[1:] = [str(k + 1) for k in positions[1:]]
        return names

    @property
    def warnings(self) -> list[str]:
        return self.method.warnings(self.model)

    def predict(self, X: Array) -> Prediction:
        return _predicted(self, X)

    def of_rows(self, positions: Array | slice = slice(None)) -> Prediction:
        return read_partition(self.model.masses_[positions])

    @cached_property
    def statuses(self) -> Verdicts:
        """The verdicts on all rows."""
        return self.verdicts(self.of_rows())

    def kept_clusters(self, prediction: Prediction) -> Array:
        """(n, c). Under either rule, a row whose greatest mass is on ∅ is in no cluster."""
        interval = prediction.interval
        placed = prediction.sets.sum(axis=1) > 0
        if self.method.far_rows_are_ignorant and len(self.titles) > 1:
            placed &= ~prediction.sets.all(axis=1)
        by_mass = self[STATUS_RULE] == "mass"
        kept = prediction.sets if by_mass else undominated(interval.belief, interval.plausibility)
        return kept & placed[:, None]

    def verdicts(self, prediction: Prediction) -> Verdicts:
        outcomes, codes = distinct_outcomes(self.kept_clusters(prediction))
        names = [self.set_title(row) for row in outcomes]
        tints = [set_colour(row) for row in outcomes]
        if self.method.far_rows_are_ignorant and not outcomes[-1].any():
            names[-1] = self.unplaced
            tints[-1] = IGNORANCE
        return Verdicts(codes, outcomes, names, tints)

    @property
    def unplaced(self) -> str:
        """The status of a row that is in no cluster."""
        return "no evidence" if self.method.far_rows_are_ignorant else "outlier"

    def outcome_columns(self, verdicts: Verdicts) -> dict[str, Array]:
        kinds = np.array([self.unplaced, "sure", "between clusters"], dtype=object)
        sizes = verdicts.sizes
        return {"status": kinds[np.minimum(sizes, 2)], "cluster": np.where(sizes > 0, verdicts.row_names, "")}

    def doubts(self, prediction: Prediction) -> Array:
        reasons = np.array(["It is far from every cluster.", "", "It lies between clusters."])
        return reasons[np.minimum(self.verdicts(prediction).sizes, 2)]

    @property
    def rule_note(self) -> str:
        return f"Each row is assigned to {STATUS_RULES[self[STATUS_RULE]].lower()}."

    def script_lines(self, row_data: str) -> list[str]:
        rows = "data.encoder.decode(data.X)" if self.method.takes_own_columns(self.model) else "data.X"
        return [f"model.fit({rows}{row_data})", "masses = model.masses_", PRINT_MASSES]

    def status_sentence(self, sizes: Array, things: str = "rows") -> str:
        """`sizes` counts each row's clusters."""

        def counted(chosen: Array, one: str, several: str) -> str:
            return f"{chosen.sum():,} {one if chosen.sum() == 1 else several}"

        sure = counted(sizes == 1, "best fits", "best fit")
        between = counted(sizes > 1, "lies", "lie")
        if self.method.far_rows_are_ignorant:
            rest = counted(sizes == 0, "has", "have") + " no evidence for any"
        else:
            rest = counted(sizes == 0, "is an outlier", "are outliers")
        return f"Of {len(sizes):,} {things}, {sure} one cluster, {between} between clusters, and {rest}."

    def case_sentence(self, case: Case, prediction: Prediction, pieces: Pieces | None) -> str:
        interval = prediction.interval
        kept = np.flatnonzero(self.kept_clusters(prediction)[0])
        if len(kept) == 1:
            k = kept[0]
            return (
                f"It best fits {self.titles[k]}, with belief {interval.belief[0, k]:.2f} "
                f"and plausibility {interval.plausibility[0, k]:.2f}."
            )
        if len(kept) > 1:
            listed = joined([self.titles[k] for k in kept]) if len(kept) <= 4 else f"{len(kept)} clusters"
            return f"It lies between {listed}, and the data cannot say which."
        if self.method.far_rows_are_ignorant:
            return "There is no evidence for any cluster: it is too far from the other rows."
        return sentences(
            f"It is an outlier. Its largest mass, {interval.conflict[0]:.2f}, says that it fits no cluster.",
            self._oddest(case, int(interval.plausibility[0].argmax())),
        )

    def _oddest(self, case: Case, cluster: int) -> str:
        """The features in which a case is furthest from the usual values of a cluster."""
        peers = self.model.labels_ == cluster
        if not case.values or not peers.any():
            return ""
        encoder = self.data.encoder
        usual = np.median(self.data.X[peers], axis=0)
        gaps = np.abs(case.X[0] - usual) * encoder.numeric
        own, theirs = encoder.to_units(np.vstack([case.X[0], usual]))
        odd = [j for j in np.argsort(-gaps)[:3] if gaps[j] > gaps.max() / 2]
        listed = "; ".join(f"{encoder.titles[j]} {number(own[j])} against {number(theirs[j])}" for j in odd)
        return f"It differs most from {self.titles[cluster]}, the nearest, in {listed}." if odd else ""


@remembered
def _fitted(unfitted: Clustering[Any]) -> Any:
    return unfitted.fitted_on(unfitted.model, unfitted.training_rows)


@remembered
def _predicted(result: Clustering[Any], X: Array) -> Prediction:
    return read_partition(result.model.predict_mass(result.method.model_input(result.model, result.data, X)))
