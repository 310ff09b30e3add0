"""The two tasks, with every method and shared view under its link key. The first of each is the default."""

from collections.abc import Mapping
from typing import Any

from credal_lab.analysis.classification import CLASS_NAMES, Classification
from credal_lab.analysis.cluster_names import CLUSTER_NAMES
from credal_lab.analysis.clustering import STATUS_RULE, SURE, Clustering
from credal_lab.analysis.decisions import DECISION_CONTROLS
from credal_lab.analysis.folds import FOLDED_TRIAL_CONTROLS
from credal_lab.analysis.method import Method
from credal_lab.analysis.result import Result
from credal_lab.analysis.task import Task
from credal_lab.inputs.columns import columns_of
from credal_lab.inputs.source import Source, named_source
from credal_lab.methods.bayes import Bayes
from credal_lab.methods.bootstrap import ResampledMixture
from credal_lab.methods.combined import Combined
from credal_lab.methods.contextual import ContextualNeighbours
from credal_lab.methods.ecm import CMeans
from credal_lab.methods.eknn import NearestNeighbours
from credal_lab.methods.eknnclus import NeighbourClusters
from credal_lab.methods.evclus import Dissimilarities
from credal_lab.methods.fusion import Fusion
from credal_lab.methods.given import PartitionFromElsewhere, PredictionsFromElsewhere
from credal_lab.methods.logistic import LogisticEvidence
from credal_lab.methods.mixture import Mixture
from credal_lab.methods.network import Network
from credal_lab.settings.values import as_given
from credal_lab.views import (
    cluster_count,
    comparison,
    consensus,
    contest,
    curves,
    features,
    many_features,
    maps,
    pairs,
    partition,
    profile,
    rows,
    scores,
    sweep,
)

CLASSIFIERS: dict[str, Method[Any]] = {
    "eknn": NearestNeighbours(),
    "combined": Combined(),
    "contextual": ContextualNeighbours(),
    "network": Network(),
    "logistic": LogisticEvidence(),
    "mixture": Mixture(),
    "bayes": Bayes(),
}
CLASSIFIERS["fusion"] = Fusion(CLASSIFIERS)
GIVEN = "given"
CLASSIFIERS[GIVEN] = PredictionsFromElsewhere()
# The one that the page offers when it would do clearly better.
STRONGEST = "combined"
CLUSTERERS: dict[str, Method[Any]] = {
    "ecm": CMeans(),
    "evclus": Dissimilarities(),
    "mixture": ResampledMixture(),
    "eknnclus": NeighbourClusters(),
    GIVEN: PartitionFromElsewhere(),
}

CLASSIFY = Task(
    key="classify",
    supervised=True,
    methods=CLASSIFIERS,
    views={
        "overview": maps.OVERVIEW,
        "mass": maps.MASS,
        "belief": maps.BELIEF,
        "plausibility": maps.PLAUSIBILITY,
        "doubt": maps.DOUBT,
        "all": many_features.ALL_CLASSES,
        "own": many_features.OWN_RESULTS,
        "decision": maps.DECISIONS,
        "explain": rows.ONE_CASE,
        "rows": rows.CLASSIFIED_ROWS,
        "features": features.FEATURES,
        "confusion": scores.CONFUSION,
        "reliability": curves.RELIABILITY,
        "roc": curves.ROC,
        "rejection": scores.REJECTION,
        "coverage": scores.COVERAGE,
        "methods": contest.ALL_METHODS,
        "sweep": sweep.CLASSIFIER_SWEEP,
    },
    opening_view=many_features.opening_view,
    result_type=Classification,
    result_controls=(*DECISION_CONTROLS, *FOLDED_TRIAL_CONTROLS, CLASS_NAMES),
)
CLUSTER = Task(
    key="cluster",
    supervised=False,
    methods=CLUSTERERS,
    views={
        "partition": partition.PARTITION,
        "approximations": partition.APPROXIMATIONS,
        "sizes": partition.SIZES,
        "profile": profile.PROFILE,
        "mass": maps.MASS,
        "plausibility": maps.PLAUSIBILITY,
        "all": many_features.ALL_CLASSES,
        "own": many_features.OWN_RESULTS,
        "rows": rows.CLUSTERED_ROWS,
        "masses": partition.MASSES_BY_ROW,
        "explain": rows.ONE_CASE,
        "count": cluster_count.HOW_MANY,
        "shepard": pairs.SHEPARD,
        "conflict": pairs.CONFLICTS,
        "compare": comparison.SIDE_BY_SIDE,
        "consensus": consensus.CONSENSUS,
        "sweep": sweep.CLUSTERER_SWEEP,
    },
    opening_view=lambda result: "partition",
    result_type=Clustering,
    result_controls=(STATUS_RULE, SURE, CLUSTER_NAMES),
)
TASKS = {task.key: task for task in (CLASSIFY, CLUSTER)}


def from_link(task: str, link: Mapping[str, Any], source: Source | None = None) -> Result[Any]:
    """The result that a link's parameters describe, on `source` or else on the data that it names."""
    given = as_given({key: value for key, value in link.items() if key != "data"})
    columns = columns_of(source or named_source(link["data"], given), given)
    return TASKS[task].fit(TASKS[task].set_up(columns))
