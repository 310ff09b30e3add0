"""Every method, by task and link key."""

from typing import Any

from evcore.analysis.methods.base import Method
from evcore.analysis.methods.classifiers import CLASSIFIERS
from evcore.analysis.methods.clusterers import CLUSTERERS
from evcore.analysis.settings import Choice, Form
from evcore.data.preparation import Prepared
from evcore.errors import InputError

METHODS = {"classify": CLASSIFIERS, "cluster": CLUSTERERS}


def ask_estimator(form: Form, task: str, data: Prepared) -> Any:
    """The chosen method's estimator, with its settings, not yet fitted."""
    if task == "classify":
        require_classes(data)
    usable = {
        key: method.label
        for key, method in METHODS[task].items()
        if not data.is_matrix or "metric" in method.estimator().get_params()
    }
    key = form.ask(
        Choice(
            "method",
            "Method",
            "How the evidence is gathered. Its formulas are under the picture.",
            next(iter(usable)),
            usable,
        )
    )
    return METHODS[task][key].build(form, data)


def require_classes(data: Prepared) -> None:
    if data.is_matrix:
        raise InputError(
            "A dissimilarity matrix has no features to classify by. Cluster it, or choose other data."
        )
    if not data.labelled.any():
        raise InputError(
            "This data has no classes to learn from. Choose a class column on the Data page, or other data."
        )


def method_of(model: Any) -> Method:
    for method in (*CLASSIFIERS.values(), *CLUSTERERS.values()):
        if isinstance(model, method.estimator):
            return method
    raise InputError(
        f"{type(model).__name__} is not one of evcore's classifiers or clusterers. Pass one, fitted."
    )
