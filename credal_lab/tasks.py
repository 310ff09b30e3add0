"""The two tasks, with every method and shared view under its link key. The first of each is the default."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from credal_lab.analysis.analysis import Analysis, Classification, Clustering, analyse
from credal_lab.analysis.classification import CLASS_NAMES, FOLDED_TEST_CONTROLS, decision_columns
from credal_lab.analysis.classifier_fit import ClassifierFit
from credal_lab.analysis.cluster_names import CLUSTER_NAMES
from credal_lab.analysis.clusterer_fit import ClustererFit
from credal_lab.analysis.clustering import STATUS_RULE, SURE, status_columns, statuses
from credal_lab.analysis.decisions import DECISION_CONTROLS, decisions
from credal_lab.analysis.method import Method
from credal_lab.analysis.task import Task
from credal_lab.export.reporters.clustering import ClusteringReporter
from credal_lab.export.reporters.pooling import classification_reporter
from credal_lab.export.script import classifier_lines, clusterer_lines
from credal_lab.inputs.columns import Columns, columns_of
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
from credal_lab.methods.given import (
    GIVEN,
    ExternalPartitionFit,
    ExternalPredictionsFit,
    PartitionFromElsewhere,
    PredictionsFromElsewhere,
)
from credal_lab.methods.logistic import LogisticEvidence
from credal_lab.methods.mixture import Mixture
from credal_lab.methods.network import Network
from credal_lab.methods.pooled import Pooled
from credal_lab.settings.values import as_given
from credal_lab.views import (
    comparison,
    consensus,
    contest,
    curves,
    features,
    groupings,
    many_features,
    maps,
    new_case,
    outside,
    page_model,
    pairs,
    partition,
    profile,
    rows,
    scores,
    sweep,
)
from credal_lab.wording.cases import case_sentence
from credal_lab.wording.clusters import cluster_case_sentence, cluster_rule_note
from credal_lab.wording.pooling import brief_headline, headline
from credal_lab.wording.quality import quality_line
from credal_lab.wording.trust import decision_rule_note
from evcore.evaluation.folds import require_classes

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
CLASSIFIERS[GIVEN] = PredictionsFromElsewhere()
POOLED = "pooled"
CLASSIFIERS[POOLED] = Pooled(CLASSIFIERS)
# The one that the page offers when it would do clearly better.
STRONGEST = "combined"
CLUSTERERS: dict[str, Method[Any]] = {
    "ecm": CMeans(),
    "evclus": Dissimilarities(),
    "mixture": ResampledMixture(),
    "eknnclus": NeighbourClusters(),
    GIVEN: PartitionFromElsewhere(),
}

CLASSIFY = Task[Classification](
    key="classify",
    supervised=True,
    noun="class",
    conflict_name="conflict",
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
        "new": new_case.NEW_CASE_FORM,
        "rows": rows.CLASSIFIED_ROWS,
        "features": features.FEATURES,
        "page": page_model.PAGE_MODEL,
        "confusion": scores.CONFUSION,
        "reliability": curves.RELIABILITY,
        "roc": curves.ROC,
        "rejection": scores.REJECTION,
        "coverage": scores.COVERAGE,
        "outside": outside.OTHER_DATA,
        "methods": contest.ALL_METHODS,
        "sweep": sweep.CLASSIFIER_SWEEP,
    },
    main_views=("sources", "dissent", "conflicts", "outcomes", "all", "mass", "plausibility", "doubt"),
    rare_methods=("contextual", "mixture", "bayes", "fusion", POOLED),
    opening_view=many_features.opening_view,
    names_control=CLASS_NAMES,
    rule_controls=(*DECISION_CONTROLS, *FOLDED_TEST_CONTROLS),
    require_usable=require_classes,
    fit_type=ClassifierFit,
    external_fit_type=ExternalPredictionsFit,
    verdicts=decisions,
    outcome_columns=decision_columns,
    headline=headline,
    brief_headline=brief_headline,
    rule_note=decision_rule_note,
    case_sentence=case_sentence,
    reporter=classification_reporter,
    script_lines=classifier_lines,
)
CLUSTER = Task[Clustering](
    key="cluster",
    supervised=False,
    noun="cluster",
    conflict_name="outlier",
    methods=CLUSTERERS,
    views={
        "partition": partition.PARTITION,
        "approximations": partition.APPROXIMATIONS,
        "sizes": partition.SIZES,
        "profile": profile.PROFILE,
        "count": groupings.WAYS_TO_GROUP,
        "mass": maps.MASS,
        "plausibility": maps.PLAUSIBILITY,
        "all": many_features.ALL_CLASSES,
        "own": many_features.OWN_RESULTS,
        "rows": rows.CLUSTERED_ROWS,
        "masses": partition.MASSES_BY_ROW,
        "explain": rows.ONE_CASE,
        "new": new_case.NEW_CASE_FORM,
        "shepard": pairs.SHEPARD,
        "conflict": pairs.CONFLICTS,
        "compare": comparison.SIDE_BY_SIDE,
        "consensus": consensus.CONSENSUS,
        "sweep": sweep.CLUSTERER_SWEEP,
    },
    main_views=("partition", "approximations", "profile"),
    opening_view=lambda result: "partition",
    names_control=CLUSTER_NAMES,
    rule_controls=(STATUS_RULE, SURE),
    fit_type=ClustererFit,
    external_fit_type=ExternalPartitionFit,
    verdicts=statuses,
    outcome_columns=status_columns,
    headline=quality_line,
    brief_headline=partial(quality_line, is_brief=True),
    rule_note=cluster_rule_note,
    case_sentence=cluster_case_sentence,
    reporter=ClusteringReporter,
    script_lines=clusterer_lines,
)
TASKS: dict[str, Task[Any]] = {task.key: task for task in (CLASSIFY, CLUSTER)}


def columns_from_link(link: Mapping[str, Any], source: Source | None = None) -> Columns:
    """On `source`, or else on the data that the link names."""
    given = as_given({key: value for key, value in link.items() if key != "data"})
    return columns_of(source or named_source(link["data"], given), given)


def from_link(task: str, link: Mapping[str, Any], source: Source | None = None) -> Analysis:
    """The analysis that a link's parameters describe."""
    return analyse(TASKS[task], TASKS[task].set_up(columns_from_link(link, source)))
