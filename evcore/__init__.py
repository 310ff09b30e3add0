"""Classification and clustering with belief functions.

The names in `__all__` are the public surface. Everything in a submodule is internal.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Loaded on first use, so that the algebra does not wait for scikit-learn or Numba.
_HOMES = {
    "Masses": "belief.masses",
    "combine": "belief.combination",
    "decide": "belief.decisions",
    "loss_matrix": "belief.decisions",
    "EKNN": "classify.eknn",
    "ContextualEKNN": "classify.contextual",
    "EvidentialNetwork": "classify.network",
    "EvidentialLogistic": "classify.logistic",
    "RadialBasis": "classify.radial_basis",
    "SoftLabelMixture": "classify.mixture",
    "GeneralizedBayes": "classify.bayes",
    "EvidentialFusion": "classify.fusion",
    "CalibratedFusion": "classify.calibrated",
    "ECM": "cluster.ecm",
    "EVCLUS": "cluster.evclus",
    "EKNNClus": "cluster.eknnclus",
    "BootstrapMixture": "cluster.mixture",
    "summarize": "cluster.summary",
    "compare_partitions": "cluster.comparison",
    "combine_partitions": "cluster.consensus",
    "read_table": "data.reading",
    "read_dissimilarities": "data.reading",
    "read_labels": "data.soft_labels",
    "load_example": "data.examples",
    "prepare": "data.preparation",
    "suggest": "lab.scripting",
    "evaluate": "lab.scripting",
    "plot": "lab.scripting",
    "open_analysis": "lab.saved",
    "progress": "_progress",
    "InputError": "errors",
    "TooLargeError": "errors",
    "TotalConflictError": "errors",
    "FitWarning": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evcore' has no attribute {name!r}")
    return getattr(import_module(f"evcore.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
