"""Whether each classifier's doubt is true on real tables, beside a random forest."""

import time
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold

import evcore
from benchmarks.timing import Row
from evcore._utils.types import Array

COVERAGE = 0.95
SURE = 0.95
_FAR = 20
_EXAMPLES = {
    "iris": "species",
    "wine": "cultivar",
    "heart": "chd",
    "penguins": "species",
    "vehicles": "class",
}
_TARGETS = {
    "combined": "above the forest's accuracy; 0.8 of its log loss; gap 0.03; sure 97%",
    "eknn": "gap 0.03; sure 97%",
    "logistic": "gap 0.03; sure 97%",
    "network": "sure 97%",
    "lecture's eknn": "for comparison",
    "forest": "for comparison",
}


def real_tables() -> dict[str, pd.DataFrame]:
    """The examples that have certain classes, and two tables that scikit-learn brings."""
    tables = {
        name: evcore.load_example(name).frame.rename(columns={target: "class"})
        for name, target in _EXAMPLES.items()
    }
    for load in (datasets.load_breast_cancer, datasets.load_digits):
        tables[load.__name__] = load(as_frame=True).frame.rename(columns={"target": "class"})
    return {
        name: table.drop(columns="split", errors="ignore").astype({"class": str})
        for name, table in tables.items()
    }


def _estimator(key: str, data: Any) -> Any:
    if key == "forest":
        return RandomForestClassifier(200, oob_score=True, random_state=0)
    return evcore.EKNN(9, 0.95, "heuristic") if key == "lecture's eknn" else evcore.suggest(data, key)


def _sets(model: Any, data: Any, X: Array) -> Array:
    """The forest's come from its out-of-bag shares, by the same conformal rule."""
    if isinstance(model, evcore.CalibratedFusion):
        return model.predict_set(X, COVERAGE)
    own = model.oob_decision_function_[np.asarray(data.y_train)[:, None] == model.classes_]
    shares = model.predict_proba(X)
    return shares >= np.minimum(np.quantile(own, 1 - COVERAGE, method="lower"), shares.max(axis=1))[:, None]


def _held_out(key: str, data: Any, X: Array, truth: Array) -> pd.DataFrame:
    start = time.perf_counter()
    model = _estimator(key, data).fit(data.X_train, data.y_train)
    elapsed = time.perf_counter() - start
    is_true = truth[:, None] == model.classes_
    shares = model.predict_proba(X)
    rows = pd.DataFrame({"right": model.predict(X) == truth, "stated": shares.max(axis=1)})
    rows["loss"] = -np.log(np.maximum(shares[is_true], 1e-4))
    if key != "forest":
        rows["belief"] = model.predict_interval(X).belief.max(axis=1)
    if key in ("combined", "forest"):
        sets = _sets(model, data, X)
        rows["covered"] = sets[is_true]
        rows["size"] = sets.sum(axis=1)
    if key == "combined":
        far = X + _FAR * np.random.default_rng(0).choice([-1, 1], X.shape)
        rows["far"] = model.predict_interval(far).ignorance
    return rows.astype(float).assign(method=key, seconds=elapsed)


def _all_rows() -> Iterator[pd.DataFrame]:
    for name, table in real_tables().items():
        for learn, hold in StratifiedKFold(3, shuffle=True, random_state=0).split(table, table["class"]):
            training = table.iloc[learn].reset_index(drop=True)
            features = [column for column in training if column != "class" and training[column].nunique() > 1]
            data = evcore.prepare(training, features, target="class", scale=True)
            cases = data.new_cases(table.iloc[hold].reset_index(drop=True))
            truth = table["class"].to_numpy(str)[hold][cases.rows]
            for key in _TARGETS:
                yield _held_out(key, data, cases.X, truth).assign(table=name)


def measure() -> Iterator[Row]:
    with warnings.catch_warnings(action="ignore"):
        rows = pd.concat(_all_rows())
    each = rows.groupby(["method", "table"]).mean()
    each["gap"] = (each.stated - each.right).abs()
    means = each.groupby("method").mean()
    when_sure = rows[rows.belief >= SURE].groupby("method").right.mean()
    for key, target in _TARGETS.items():
        mean = means.loc[key]
        figures = f"accuracy {mean.right:.3f}, log loss {mean.loss:.3f}, gap {mean.gap:.3f}"
        yield key, figures + (f", sure {when_sure[key]:.1%}" if key in when_sure else ""), target
    ours, forest = each.loc["combined"], each.loc["forest"]
    yield (
        f"combined, sets at {COVERAGE:.0%}",
        f"hold the truth for {ours.covered.mean():.1%}, and {ours.covered.min():.1%} on the worst table; "
        f"{ours['size'].mean():.2f} classes against the forest's {forest['size'].mean():.2f}",
        "92% on each; no larger",
    )
    yield f"combined, {_FAR} standard deviations away", f"ignorance {ours.far.mean():.3f}", "0.9"
    slowest = (ours.seconds / forest.seconds).max()
    yield "combined, time to fit", f"at most {slowest:.1f}× the forest's", "at most 5×"
