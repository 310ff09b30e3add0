"""How the user's rule of decision fares on held-out rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from evcore._utils.cache import cached_property
from evcore._utils.types import Array
from evcore.data.prepared import Prepared
from evcore.data.variables import cut_names
from evcore.errors import InputError
from evcore.evaluation.held_out import HeldOut
from evcore.evaluation.intervals import Estimate, area_under_curve, mean, share_among
from evcore.evaluation.rules import NO_EVIDENCE_NAME, Acts, DecisionRule

# One confident mistake would otherwise make the log loss infinite.
_LEAST_PROBABILITY = 1e-4
# Finer near 1, where trust is placed.
CONFIDENCE_EDGES = np.array([0, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1])
_NEGATIVE = ("benign", "healthy", "normal", "control", "negative", "absent", "no", "false")


def usual_positive(data: Prepared) -> int:
    """Of two, the one not named as if nothing was found; else the highest of some cuts, or the rarest."""
    negatives = [name.lower() in _NEGATIVE for name in data.classes]
    if sorted(negatives) == [False, True]:
        return negatives.index(False)
    cut = cut_names(data.target.cuts) if data.target else []
    if data.target and cut and data.target.names[cut[-1]] == data.classes[-1]:
        return len(data.classes) - 1
    sizes = np.bincount(data.codes[data.codes >= 0], minlength=len(data.classes))
    scorable = np.where(sizes > 1, sizes, np.inf)
    return int(np.flatnonzero(scorable == scorable.min())[-1])


def confidence_bins(confidence: Array) -> Array:
    return np.digitize(confidence, CONFIDENCE_EDGES[1:-1])


def _error_of_guessing(truth: Array) -> float:
    return float(1 - np.bincount(truth).max() / len(truth))


class Band(NamedTuple):
    rows: int
    stated: float
    right: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Scores:
    """titles: the names to show for the classes."""

    held: HeldOut
    rule: DecisionRule
    titles: Sequence[str]

    @cached_property
    def acts(self) -> Acts:
        return self.rule.acts(self.held.prediction)

    @cached_property
    def wrong(self) -> Array:
        return self.acts.wrong(self.held.truth)

    @cached_property
    def log_losses(self) -> Array:
        given = self.held.probabilities[np.arange(len(self.wrong)), self.held.truth]
        return -np.log(np.maximum(given, _LEAST_PROBABILITY))

    @property
    def covered(self) -> Array:
        return self.acts.not_ruled_out[np.arange(len(self.wrong)), self.held.truth]

    @property
    def set_sizes(self) -> Array:
        return self.acts.not_ruled_out.sum(axis=1)

    def _mean(self, values: Array, top: float = 1.0) -> Estimate:
        return mean(values, self.held.groups, top)

    @property
    def answered(self) -> Estimate:
        return self._mean(self.acts.decided)

    @property
    def coverage(self) -> Estimate:
        return self._mean(self.covered)

    @property
    def error(self) -> Estimate:
        return self._mean(self.wrong)

    @property
    def mean_loss(self) -> Estimate:
        return self._mean(self.acts.loss(self.held.truth), self.acts.losses.max() or 1.0)

    @property
    def rejected(self) -> Estimate:
        return self._mean(self.acts.rejected)

    @property
    def log_loss(self) -> Estimate:
        return self._mean(self.log_losses, -np.log(_LEAST_PROBABILITY))

    @property
    def error_of_guessing(self) -> float:
        """That of always naming the commonest class."""
        return _error_of_guessing(self.held.truth)

    @property
    def errors_when_kept(self) -> tuple[Estimate, float] | None:
        """The rule's and guessing's, on the rows that are not passed to a person. None if all are."""
        kept = ~self.acts.rejected
        error = share_among(kept, self.wrong, self.held.groups)
        return (error, _error_of_guessing(self.held.truth[kept])) if error else None

    @property
    def error_when_answered(self) -> Estimate | None:
        """On the rows that were given just one class. None if there are none."""
        return share_among(self.acts.decided, self.wrong, self.held.groups)

    @property
    def figures(self) -> dict[str, Estimate]:
        figures = {
            "answered": self.answered,
            "error when answered": self.error_when_answered,
            "error": self.error,
            "mean loss": self.mean_loss,
            "rejected": self.rejected,
            "undecided": self._mean(self.acts.undecided),
            "coverage": self.coverage,
            "set size": self._mean(self.set_sizes, self.acts.n_classes),
            "log loss": self.log_loss,
        }
        return {name: estimate for name, estimate in figures.items() if estimate}

    @cached_property
    def by_site(self) -> dict[str, "Scores"]:
        sites = self.held.sites
        names = () if sites is None else pd.unique(sites)
        return {name: replace(self, held=self.held[sites == name]) for name in names}

    @property
    def class_counts(self) -> dict[str, list[int]]:
        """For each recorded class that was scored: the columns of `by_class`."""
        truth = self.held.truth
        answered = self.acts.decided
        marks = np.array([np.ones_like(answered), answered, answered & self.wrong, self.covered])
        return {self.titles[k]: marks[:, truth == k].sum(axis=1).tolist() for k in np.unique(truth)}

    @property
    def by_class(self) -> pd.DataFrame:
        columns = ["rows", "answered", "wrong when answered", "covered"]
        return pd.DataFrame.from_dict(self.class_counts, "index", columns=columns).rename_axis(
            "recorded class"
        )

    @property
    def confusion(self) -> pd.DataFrame:
        """Recorded classes by decisions. Outcomes other than one class have a column only if they occur."""
        acts = self.acts
        names = np.array([*self.titles, *acts.others, "undecided", NO_EVIDENCE_NAME])
        columns = np.select([acts.blank, acts.undecided], [len(names) - 1, len(names) - 2], acts.choice)
        counts = np.zeros((acts.n_classes, len(names)), dtype=int)
        np.add.at(counts, (self.held.truth, columns), 1)
        shown = counts.any(axis=0) | (np.arange(len(names)) < acts.n_classes)
        recorded = pd.Index(self.titles, name="recorded class")
        return pd.DataFrame(counts[:, shown], recorded, pd.Index(names[shown], name="decision"))

    def roc(self, positive: int) -> pd.DataFrame:
        """Each line calls a row positive from the threshold on its probability upwards."""
        is_positive = self.held.truth == positive
        if is_positive.all() or not is_positive.any():
            raise InputError("There are too few scored rows of this class, or of the others. Add some.")
        alarms, found, thresholds = roc_curve(is_positive, self.held.probabilities[:, positive])
        return pd.DataFrame({"threshold": thresholds, "sensitivity": found, "specificity": 1 - alarms})

    def for_class(self, positive: int) -> dict[str, Estimate]:
        """Those that can be measured. The four shares are of the rows that were given one class."""
        held = self.held
        is_positive = held.truth == positive
        called = self.acts.choice == positive
        decided = self.acts.decided
        found = {
            "sensitivity": share_among(decided & is_positive, called, held.groups),
            "specificity": share_among(decided & ~is_positive, ~called, held.groups),
            "positive predictive value": share_among(decided & called, is_positive, held.groups),
            "negative predictive value": share_among(decided & ~called, ~is_positive, held.groups),
        }
        if 0 < is_positive.sum() < len(is_positive):
            scores = held.probabilities[:, positive]
            found["area under the ROC curve"] = area_under_curve(is_positive, scores, held.groups)
        return {name: estimate for name, estimate in found.items() if estimate}

    @property
    def bands(self) -> dict[str, Band]:
        """For each band of stated confidence that has rows: how often the most plausible class is right."""
        held = self.held
        bins = confidence_bins(held.confidence)
        lines = {}
        # A row without evidence has no first choice, and so states no confidence.
        for band in np.unique(bins[~held.blank]):
            inside = (bins == band) & ~held.blank
            right = share_among(inside, held.best_is_right, held.groups)
            assert right is not None
            lines[band_name(band)] = Band(int(inside.sum()), held.confidence[inside].mean(), *right)
        return lines

    @property
    def reliability(self) -> pd.DataFrame:
        return pd.DataFrame.from_dict(self.bands, "index", columns=Band._fields).rename_axis("confidence")


def band_name(band: int) -> str:
    return "{:.0%} to {:.0%}".format(*CONFIDENCE_EDGES[band : band + 2])


def table_by_site(by_site: Mapping[str, Scores], positive: int) -> pd.DataFrame:
    """A line a site, with three columns a figure: "error", "error low" and "error high"."""
    lines = {}
    for site, scores in by_site.items():
        line: dict[str, float] = {"rows": len(scores.wrong)}
        for name, estimate in (scores.figures | scores.for_class(positive)).items():
            line |= dict(zip((name, f"{name} low", f"{name} high"), estimate, strict=True))
        lines[site] = line
    return pd.DataFrame.from_dict(lines, "index").rename_axis("site")


def as_table(figures: dict[str, Estimate]) -> pd.DataFrame:
    return pd.DataFrame(list(figures.values()), pd.Index(list(figures), name="figure"))
