"""One partition beside another."""

from dataclasses import dataclass, replace
from urllib.parse import parse_qs, urlencode

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from credal_lab.analysis.analysis import Analysis, Clustering, analyse, is_clustering
from credal_lab.analysis.answers import ANSWERS
from credal_lab.analysis.clusterer_fit import read_partition
from credal_lab.analysis.clustering import STATUS_RULE, SURE
from credal_lab.analysis.page_controls import unused_settings
from credal_lab.analysis.plane import Plane
from credal_lab.analysis.plane_choice import PLANE_CONTROLS, plane_of
from credal_lab.analysis.titles import usual_name
from credal_lab.analysis.verdicts import Verdicts
from credal_lab.analysis.view import Picture, View, never
from credal_lab.charts.figure import Spec
from credal_lab.charts.style import set_colour
from credal_lab.inputs.setup import THE_UNITS
from credal_lab.settings.context import Context
from credal_lab.settings.controls import Choice, Text
from credal_lab.settings.review import linked
from credal_lab.settings.values import as_given
from credal_lab.views.dots import status_dots
from credal_lab.views.drawing import data_dots, pair_lines, stars, thinning_note
from evcore._utils.cache import remembered
from evcore._utils.kmeans import standard_frame
from evcore._utils.types import Array
from evcore.belief.labels import bayesian, with_doubt
from evcore.belief.masses import Masses
from evcore.cluster._numbering import stable_order
from evcore.cluster.comparison import Comparison, compare_partitions
from evcore.data.prepared import Prepared
from evcore.errors import InputError
from evcore.evaluation.rules import distinct_outcomes

_MAX_POINTS = 3000


def _others(result: Clustering) -> dict[str, str]:
    others = {}
    if result[PINNED]:
        others["pinned"] = "The pinned result"
    if result.data.classes:
        others["classes"] = "The known classes"
    if not result.data.is_matrix:
        others |= {"kmeans": "k-means", "mixture": "A Gaussian mixture"}
    return others


class Pinned(Text):
    def describe(self, value: str, context: Context) -> str:
        return "kept with the analysis" if value else ""


def without_pinned_pairs(result: Analysis) -> Analysis:
    """For whatever must name no row."""
    pinned = parse_qs(result[PINNED])
    if not pinned.pop(ANSWERS.key, None):
        return result
    return result.changed(pinned=urlencode(pinned, doseq=True))


PINNED = Pinned(
    "pinned",
    "Pinned result",
    "The settings of the result to compare with.",
    default="",
    owner=THE_UNITS,
    place="nowhere",
)
AGAINST = Choice(
    "against",
    "Compare with",
    "To compare two settings, pin one and then move a slider.",
    reads=Clustering,
    default=lambda result: next(iter(_others(result))),
    options=_others,
    when=lambda result: bool(_others(result)),
)


def settings_to_pin(result: Analysis) -> dict[str, str]:
    settings = linked(result, result.task.method_controls(result.setup))
    return {PINNED.key: urlencode(settings, doseq=True), AGAINST.key: "pinned"}


@dataclass(frozen=True)
class _Other:
    """known: the rows that it says anything of. pinned: the analysis behind it, if there is one."""

    label: str
    masses: Masses
    verdicts: Verdicts
    known: Array
    pinned: Clustering | None = None


def pinned_result(result: Clustering) -> Clustering:
    rules = {STATUS_RULE.key: result[STATUS_RULE], SURE.key: result[SURE]}
    given = as_given({**parse_qs(result[PINNED]), **rules})
    other = analyse(result.task, result.setup.at_defaults().with_given(given))
    assert is_clustering(other)
    if problems := unused_settings(other):
        raise InputError(f"The pinned result cannot be used. {' '.join(map(str, problems))} Pin one again.")
    return other


def _places(result: Clustering, masses: Masses) -> Array:
    """For each group of another partition, the cluster that it matches; or else a number that none has."""
    n_ours, n_theirs = len(result.titles), len(masses.classes)
    shared = np.zeros((n_theirs, max(n_ours, n_theirs)))
    shared[:, :n_ours] = masses.singletons().T @ result.model.masses_.singletons()
    return linear_sum_assignment(shared, maximize=True)[1]


def _in_our_colours(result: Clustering, verdicts: Verdicts, places: Array) -> Verdicts:
    members = np.zeros((len(verdicts.members), max(len(result.titles), len(places))), dtype=bool)
    members[:, places] = verdicts.members
    members[verdicts.members.all(axis=1) & (len(places) > 1)] = True
    tints = [
        set_colour(row) if row.any() else tint for row, tint in zip(members, verdicts.tints, strict=True)
    ]
    return replace(verdicts, members=members, tints=tints)


def _title(result: Clustering, other: Clustering) -> str:
    """Its method and number of clusters, and then the first setting in which it differs from the other."""
    title = f"{result.method.label}, {len(result.titles)} clusters"
    if result.method is other.method and len(result.titles) == len(other.titles):
        for control in result.in_force(result.method.controls):
            ours = control.describe(result[control], result)
            if control.applies(other) and ours != control.describe(other[control], other):
                return f"{control.label} = {ours}"
    return title


def _pinned(result: Clustering) -> tuple[str, _Other]:
    other = pinned_result(result)
    places = _places(result, other.model.masses_)
    titles = [*result.titles, *(usual_name(k + 1) for k in range(len(result.titles), len(places)))]
    other = other.changed(names=[f"{k + 1}:{titles[place]}" for k, place in enumerate(places)])
    verdicts = _in_our_colours(result, other.statuses, places)
    known = np.ones(len(verdicts.codes), dtype=bool)
    label = f"Pinned: {_title(other, result)}"
    return _title(result, other), _Other(label, other.model.masses_, verdicts, known, other)


@remembered
def baseline(data: Prepared, kind: str, n_clusters: int) -> Masses:
    if kind == "classes":
        return with_doubt(data.codes, 0.0, data.classes)
    rows = standard_frame(data.filled)[0]
    if kind == "kmeans":
        shares = np.eye(n_clusters)[KMeans(n_clusters, n_init=5, random_state=0).fit_predict(rows)]
    else:
        shares = GaussianMixture(n_clusters, random_state=0).fit(rows).predict_proba(rows)
    return bayesian(shares[:, stable_order(shares, rows)], [f"Group {k + 1}" for k in range(n_clusters)])


def _ordinary(result: Clustering) -> tuple[str, _Other]:
    """The known classes, or a partition that gives each row one group."""
    masses = baseline(result.data, result[AGAINST], len(result.titles))
    places = _places(result, masses)
    titles = masses.classes if result[AGAINST] == "classes" else [f"Group {place + 1}" for place in places]
    outcomes, codes = distinct_outcomes(read_partition(masses).sets)
    names = [str(titles[row.argmax()]) if row.sum() == 1 else "no class" for row in outcomes]
    verdicts = Verdicts(codes, outcomes, names, [set_colour(row) for row in outcomes])
    label = AGAINST.describe(result[AGAINST], result)
    other = _Other(label, masses, _in_our_colours(result, verdicts, places), verdicts.sizes == 1)
    return _title(result, result), other


@remembered
def _indices(result: Clustering, values: Array, focal: Array) -> Comparison:
    return compare_partitions(result.model.masses_, Masses(values, focal, range(focal.shape[1])))


def _cross_table(ours: Verdicts, theirs: Verdicts) -> pd.DataFrame:
    counts = pd.crosstab(ours.codes, theirs.codes)
    counts.index = pd.Index([ours.names[j] for j in counts.index], name="this result")
    counts.columns = pd.Index([theirs.names[j] for j in counts.columns])
    return counts


def _their_dots(plane: Plane, result: Clustering, other: _Other, shown: Array) -> list[Spec]:
    dots = status_dots(plane, other.verdicts, shown)
    if not (pinned := other.pinned):
        return dots
    prototypes = stars(plane, pinned, pinned.method.prototypes(pinned.model), _places(result, other.masses))
    return pair_lines(plane, pinned) + dots + prototypes


def _compare(result: Clustering) -> Picture:
    if not _others(result):
        raise InputError("There is nothing to compare with yet. Pin this result, then change a setting.")
    plane = plane_of(result)
    title, other = _pinned(result) if result[AGAINST] == "pinned" else _ordinary(result)
    shown = plane.drawn_rows(result.statuses.codes, _MAX_POINTS)
    panels = plane.panels([title, other.label])
    panels.add(data_dots(plane, result, _MAX_POINTS)[0], 0)
    panels.add(_their_dots(plane, result, other, shown), 1)

    their_labels = other.masses.contour().argmax(axis=1)
    agreement = adjusted_rand_score(result.model.labels_[other.known], their_labels[other.known])
    sentence = (
        f"“{title}” beside “{other.label}”, with matching groups in one colour. Forced to one group a row, "
        f"they agree with an adjusted Rand index of {agreement:.2f}, where 1 is identical and 0 is chance."
    )
    indices = _indices(result, other.masses.values, other.masses.focal)
    scores = (
        f"Credal Rand indices: consistency {indices.consistency:.3f} (they do not contradict each other) and "
        f"similarity {indices.similarity:.3f} (they say the same). Pairwise nonspecificity, or vagueness: "
        f"{indices.nonspecificity[0]:.3f} here, {indices.nonspecificity[1]:.3f} there."
    )
    estimated = "" if indices.exact else "Estimated on two million pairs."
    thinned = thinning_note(shown, len(plane.xy))
    notes = (scores, estimated, result.task.rule_note(result), plane.statement, thinned)
    return Picture(panels.spec(height=360), sentence, notes, _cross_table(result.statuses, other.verdicts))


SIDE_BY_SIDE = View(
    group="Compare",
    label="Side by side",
    guide="The table counts the rows in each pair of outcomes.",
    draw=_compare,
    reveals_rows=never,
    controls=(PINNED, AGAINST, *PLANE_CONTROLS),
)
