"""A logistic model's weights of evidence, told in the user's columns."""

from copy import copy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler

from credal_lab.analysis.case_context import BASE_RATE, CaseContext
from credal_lab.phrases import cell
from evcore._utils.types import Array
from evcore.classify.logistic import EvidentialLogistic
from evcore.data.prepared import Prepared


def steps_of(model: EvidentialLogistic) -> list[Any]:
    inner = model.estimator_
    if inner is None:
        return []
    return [step for _, step in inner.steps] if isinstance(inner, Pipeline) else [inner]


def unfaded(model: EvidentialLogistic) -> EvidentialLogistic:
    """For pictures of one witness, whose weight would otherwise depend on where the others are held."""
    return copy(model).set_params(fade=False)


def witness_kind(model: EvidentialLogistic) -> str:
    """What the model's own features φ are. Each "feature" comes from just one of the user's columns."""
    steps = steps_of(model)
    if all(isinstance(step, StandardScaler | SplineTransformer | LogisticRegression) for step in steps):
        return "feature"
    return "hidden unit" if isinstance(steps[-1], MLPClassifier) else "basis function"


def origins(model: EvidentialLogistic, data: Prepared) -> Array:
    """The user's column behind each φ."""
    columns = [name for name, _ in data.encoder.columns]
    return np.repeat(columns, model.coef_.shape[1] // len(columns))


def witness_names(model: EvidentialLogistic, context: CaseContext) -> list[str]:
    """One for each φ. Those from one column share its name."""
    if (kind := witness_kind(model)) != "feature":
        return [f"{kind} {j + 1}" for j in range(model.coef_.shape[1])]
    values = context.case.values
    return [f"{name} = {cell(values[name])}" for name in origins(model, context.data)]


def by_feature(model: EvidentialLogistic, context: CaseContext) -> tuple[list[str], Array]:
    """The base rate's weight for the best class against the runner-up, then what each witness adds to it.

    They add up to the log odds.
    """
    shared = model.weights_of_evidence(context.X)[1][0]
    # Each witness carries a share of the base rate, as far as it is heard.
    base = model.weight_factors(context.X)[0][:, None] * model.base_weights_ / len(shared)
    weights = np.vstack([base.sum(axis=0), shared - base])
    if weights.shape[1] == 1:
        weights = np.column_stack([np.zeros(len(weights)), weights])
    best, rival = weights[:, context.finalists()].T
    totals = (
        pd.Series(best - rival)
        .groupby(np.array([BASE_RATE, *witness_names(model, context)]), sort=False)
        .sum()
    )
    return totals.index.tolist(), totals.to_numpy()
