"""Classification and clustering with belief functions.

The names in `__all__` are the public surface. Everything in a submodule is internal.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Loaded on first use, so that the algebra does not wait for scikit-learn or Numba.
_HOMES = {
    "Masses": "evcore.belief.masses",
    "combine": "evcore.belief.combination",
    "distance": "evcore.belief.distance",
    "decide": "evcore.belief.decisions",
    "loss_matrix": "evcore.belief.decisions",
    "EKNN": "evcore.classify.eknn",
    "ContextualEKNN": "evcore.classify.contextual",
    "EvidentialNetwork": "evcore.classify.network",
    "EvidentialLogistic": "evcore.classify.logistic",
    "EvidentialAdditive": "evcore.classify.additive",
    "RadialBasis": "evcore.classify.radial_basis",
    "SoftLabelMixture": "evcore.classify.mixture",
    "GeneralizedBayes": "evcore.classify.bayes",
    "EvidentialFusion": "evcore.classify.fusion",
    "CalibratedFusion": "evcore.classify.calibrated",
    "SourceCombiner": "evcore.classify.source_combiner",
    "ECM": "evcore.cluster.ecm",
    "EVCLUS": "evcore.cluster.evclus",
    "EKNNClus": "evcore.cluster.eknnclus",
    "BootstrapMixture": "evcore.cluster.mixture",
    "find_groupings": "evcore.cluster.groupings",
    "summarize": "evcore.cluster.summary",
    "compare_partitions": "evcore.cluster.comparison",
    "combine_partitions": "evcore.cluster.consensus",
    "read_table": "credal_lab.files.reading",
    "read_dissimilarities": "credal_lab.files.reading",
    "read_labels": "evcore.data.soft_labels",
    "load_example": "evcore.data.examples",
    "prepare": "evcore.data.preparation",
    "suggest": "credal_lab.scripting",
    "evaluate": "evcore.evaluation.evaluate",
    "plot": "credal_lab.scripting",
    "open_analysis": "credal_lab.files.saved",
    "progress": "evcore._utils.progress",
    "InputError": "evcore.errors",
    "TooLargeError": "evcore.errors",
    "TotalConflictError": "evcore.errors",
    "FitWarning": "evcore.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evcore' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
