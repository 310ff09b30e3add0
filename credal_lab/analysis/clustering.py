"""The result of a clusterer: a credal partition."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import clone

from credal_lab.analysis.answers import ANSWERS, contradiction_note, pairs_of
from credal_lab.analysis.card import Pieces
from credal_lab.analysis.case import Case
from credal_lab.analysis.cluster_names import CLUSTER_NAMES, row_samples, usual_name
from credal_lab.analysis.cluster_words import oddest, pulls
from credal_lab.analysis.method import ClusteringMethod, K
from credal_lab.analysis.result import PRINT_MASSES, Result
from credal_lab.analysis.verdicts import Verdicts, distinct_outcomes
from credal_lab.charts.style import IGNORANCE, LEANING_OPACITY, faded, set_colour
from credal_lab.phrases import joined, sentences
from credal_lab.settings.controls import Choice, Names, Number
from evcore._utils.cache import cached_property, remembered
from evcore._utils.types import Array
from evcore.belief.decisions import undominated
from evcore.belief.masses import Masses
from evcore.belief.weights import Interval
from evcore.classify.base import Prediction
from evcore.cluster.findings import ContradictoryPairs
from evcore.cluster.space import Space, space_of
from evcore.cluster.summary import heaviest_sets
from evcore.errors import InputError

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
SURE = Number(
    "sure",
    "Sure from a belief of",
    "A row that best fits one cluster, but with less belief than this, only leans to it.",
    default=0.5,
    low=0.0,
    high=0.95,
    step=0.05,
    allowed=(0.0, 1.0),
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
        X = self._input(rows)
        return space_of(
            self.data.encoder.filled(X) if self.data.has_gaps else X, self.method.metric(self.model)
        )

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
        # The model knows the rows by position, and the user by name.
        found = self.model.findings_
        return [
            contradiction_note(self) if isinstance(each, ContradictoryPairs) else str(each) for each in found
        ]

    @property
    def groups(self) -> Array:
        return self.model.labels_

    @property
    def separates_in_spreads(self) -> bool:
        """Where the model goes by plain distance, that would make its clusters look clearer than they are."""
        return self.is_steered or self.method.fits_shapes

    @property
    def is_steered(self) -> bool:
        return self.method.takes_pairs and len(pairs_of(self).rows) > 0

    @property
    def remarks(self) -> list[str]:
        is_ignored = self[ANSWERS] and not self.method.takes_pairs
        return [*super().remarks, *(["This method does not use your pairs."] if is_ignored else [])]

    @property
    def is_chance(self) -> bool:
        """Whether the groups are no clearer than chance would give."""
        return self.model.get_params().get("n_clusters") != 1 and self.model.clarity_.is_chance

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
        is_weak = self.is_chance | (prediction.interval.belief.max(axis=1) < self[SURE])
        kinds, codes = np.unique(
            2 * codes + (is_weak & (outcomes.sum(axis=1) == 1)[codes]), return_inverse=True
        )
        outcomes = outcomes[kinds // 2]
        leaning = kinds % 2 == 1
        names = [self.set_title(row) for row in outcomes]
        tints = [set_colour(row) for row in outcomes]
        for code in np.flatnonzero(leaning):
            names[code] = f"leans to {names[code]}"
            tints[code] = faded(tints[code], LEANING_OPACITY)
        if self.method.far_rows_are_ignorant and not outcomes[-1].any():
            names[-1] = self.unplaced
            tints[-1] = IGNORANCE
        return Verdicts(codes, outcomes, names, tints, leaning)

    @property
    def unplaced(self) -> str:
        """The status of a row that is in no cluster."""
        return "no evidence" if self.method.far_rows_are_ignorant else "outlier"

    def outcome_columns(self, verdicts: Verdicts) -> dict[str, Array]:
        statuses = np.array([self.unplaced, "sure", "between clusters", "leaning"], dtype=object)
        titles = np.array(
            [self.set_title(row) if row.any() else "" for row in verdicts.members], dtype=object
        )
        return {"status": statuses[_kinds(verdicts)], "cluster": titles[verdicts.codes]}

    def doubts(self, prediction: Prediction) -> Array:
        weak = "The groups are not clear." if self.is_chance else "Its belief in its cluster is low."
        reasons = np.array(["It is far from every cluster.", "", "It lies between clusters.", weak])
        return reasons[_kinds(self.verdicts(prediction))]

    @property
    def rule_note(self) -> str:
        return f"Each row is assigned to {STATUS_RULES[self[STATUS_RULE]].lower()}."

    def script_lines(self, row_data: str) -> list[str]:
        rows = "data.encoder.decode(data.X)" if self.method.takes_own_columns(self.model) else "data.X"
        return [
            f"model.fit({rows}{row_data})",
            "masses = model.masses_",
            PRINT_MASSES,
            "print(*model.warnings_)",
        ]

    def headline(self, verdicts: Verdicts) -> str:
        counts = self.status_sentence(verdicts.sizes)
        if self.is_chance:
            return f"There are no clear groups, so no row is called sure. {counts}"
        if not (n_leaning := verdicts.leans.sum()):
            return counts
        lean = "leans" if n_leaning == 1 else "lean"
        return (
            f"{counts} Of those that fit one, {n_leaning:,} only {lean} to it: belief under {self[SURE]:g}."
        )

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
        likeliest = np.argsort(-interval.plausibility[0], kind="stable")
        if len(kept) == 1:
            k = kept[0]
            support = (
                f"with belief {interval.belief[0, k]:.2f} and plausibility {interval.plausibility[0, k]:.2f}"
            )
            if self.verdicts(prediction).is_sure[0]:
                return f"It best fits {self.titles[k]}, {support}."
            return sentences(
                f"It only leans to {self.titles[k]}, {support}.",
                "However high that is, the table has no clear groups to be sure of."
                if self.is_chance
                else "",
                pulls(self, case, [k, *likeliest[likeliest != k][:1]]),
            )
        if len(kept) > 1:
            listed = joined([self.titles[k] for k in kept]) if len(kept) <= 4 else f"{len(kept)} clusters"
            if any(map(pd.isna, case.values.values())):
                return f"It lies between {listed}, and the values that it has cannot say which."
            rivals = likeliest[np.isin(likeliest, kept)][:2]
            return sentences(
                f"It lies between {listed}, and the data cannot say which.", pulls(self, case, sorted(rivals))
            )
        if self.method.far_rows_are_ignorant:
            return "There is no evidence for any cluster: it is too far from the other rows."
        return sentences(
            f"It is an outlier. Its largest mass, {interval.conflict[0]:.2f}, says that it fits no cluster.",
            oddest(self, case),
        )


def _kinds(verdicts: Verdicts) -> Array:
    """For each row: 0 in no cluster, 1 sure, 2 between clusters, 3 leaning."""
    return np.where(verdicts.leans, 3, np.minimum(verdicts.sizes, 2))


@remembered
def _fitted(unfitted: Clustering[Any]) -> Any:
    return unfitted.fitted_on(unfitted.model, unfitted.training_rows)


@remembered
def _predicted(result: Clustering[Any], X: Array) -> Prediction:
    return read_partition(result.model.predict_mass(result.method.model_input(result.model, result.data, X)))
