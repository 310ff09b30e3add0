"""Arrays and data frames, for a script that did not call `prepare`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from evcore.data.cells import is_numeric
from evcore.data.preparation import prepare
from evcore.data.prepared import Prepared
from evcore.data.table import Table
from evcore.errors import InputError


def as_prepared(data: Any, model: Any) -> Prepared:
    """Rows as the model saw them: unscaled, with every column a feature unless it holds the classes."""
    prepared = data if isinstance(data, Prepared) else _prepared(data, model)
    fitted = [str(name) for name in getattr(model, "classes_", ())]
    return prepared.in_class_order(fitted) if sorted(fitted) == sorted(prepared.classes) else prepared


def takes_named_columns(model: Any) -> bool:
    """Whether it is a pipeline that was fitted on a data frame, and so may encode text for itself."""
    return isinstance(model, Pipeline) and hasattr(model, "feature_names_in_")


def _prepared(data: Any, model: Any) -> Prepared:
    rows, labels = data if isinstance(data, tuple) and len(data) == 2 else (data, None)
    if isinstance(rows, Table) or getattr(model, "metric", None) == "precomputed":
        return prepare(
            rows if isinstance(rows, Table) else Table(pd.DataFrame(rows).rename(columns=str), is_matrix=True)
        )
    if np.ndim(rows) != 2:
        raise InputError("Pass the data as rows of features: from evcore.prepare, an array or a data frame.")
    frame = pd.DataFrame(rows).reset_index(drop=True)
    frame.columns = (
        map(str, frame.columns) if isinstance(rows, pd.DataFrame) else [f"x{j + 1}" for j in frame]
    )
    known = {str(name) for name in getattr(model, "classes_", getattr(model, "classes", ()))}
    holding = [
        name
        for name in frame
        if not is_numeric(frame[name]) and set(frame[name].dropna().astype(str)) <= known
    ]
    features = list(getattr(model, "feature_names_in_", frame.columns.drop(holding)))
    target = next(iter(holding), None)
    if labels is not None:
        target = "class (given)"
        frame[target] = np.asarray(labels)
    gaps = "unknown" if frame[frame.columns.intersection(features)].isna().any(axis=None) else "fill"
    kinds = {name: "number" if is_numeric(frame[name]) else "category" for name in features if name in frame}
    no_roles: dict[str, Any] = dict.fromkeys(("groups", "split", "counts"), False)
    prepared = prepare(frame, features, target, scale=False, gaps=gaps, kinds=kinds, robust=False, **no_roles)
    if (
        getattr(model, "n_features_in_", prepared.X.shape[1]) != prepared.X.shape[1]
        and getattr(model, "metric", "") != "gower"
        and not takes_named_columns(model)
    ):
        raise InputError(
            f"The model was fitted on {model.n_features_in_} features. Pass those, and no others."
        )
    # Without their classes, the rows are still drawn on a classifier's maps.
    is_unlabelled = target is None and hasattr(model, "classes_")
    return replace(prepared, classes=tuple(map(str, model.classes_))) if is_unlabelled else prepared
