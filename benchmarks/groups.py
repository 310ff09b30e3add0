"""Whether each clusterer's doubt is true on real tables, and on tables without groups."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import evcore
from benchmarks.timing import Row, duration, seconds
from benchmarks.trust import real_tables
from evcore._utils.types import Array
from evcore.belief.labels import bayesian, with_doubt

_R_MIXTURE_SECONDS = 4.8
_METHODS = ("ecm", "evclus", "mixture", "eknnclus", "lecture's ecm", "k-means", "plain mixture")
_SIZES = ((30, 60), (60, 4), (300, 2), (300, 10), (1500, 5))
GROUPLESS: dict[str, Callable[[np.random.Generator, tuple[int, int]], Array]] = {
    "normal": lambda rng, size: rng.normal(size=size),
    "uniform": lambda rng, size: rng.random(size),
    "correlated": lambda rng, size: rng.normal(size=size) @ rng.normal(size=(size[1], size[1])),
    "skewed": lambda rng, size: rng.lognormal(sigma=0.8, size=size),
    "heavy-tailed": lambda rng, size: rng.standard_t(3, size),
    "five-point": lambda rng, size: rng.binomial(4, 0.5, size),
}


def prepared(table: pd.DataFrame, scale: bool = True) -> Any:
    features = [name for name in table if name != "class" and table[name].nunique() > 1]
    return evcore.prepare(table, features, target="class", scale=scale)


def _masses(method: str, data: Any) -> evcore.Masses:
    c = len(data.classes)
    if method == "k-means":
        return with_doubt(KMeans(c, n_init=10, random_state=0).fit_predict(data.X), 0.0, range(c))
    if method == "plain mixture":
        return bayesian(GaussianMixture(c, random_state=0).fit(data.X).predict_proba(data.X), range(c))
    if method == "lecture's ecm":
        return evcore.suggest(data, "ecm", c=c, lecture=True).fit(data.X).masses_
    settings = {} if method == "eknnclus" else {"c": c}
    return evcore.suggest(data, method, **settings).fit(data.X).masses_


def _scores(masses: evcore.Masses, truth: Array) -> dict[str, float]:
    summary = evcore.summarize(masses, sure_from=0)
    counts = np.zeros((len(masses.classes), truth.max() + 1))
    np.add.at(counts, (summary.hard, truth), 1)
    matched = np.zeros(counts.shape, dtype=bool)
    matched[linear_sum_assignment(counts, maximize=True)] = True
    wrong = pd.Series(~matched[summary.hard, truth])
    alone = summary.lower.any(axis=1)
    between = ~alone & ~summary.outliers
    return {
        "index": adjusted_rand_score(truth, summary.hard),
        "between": between.mean(),
        "outliers": summary.outliers.mean(),
        "belief": float(np.median(masses.singletons().max(axis=1)[alone])),
        "wrong alone": wrong[alone].mean(),
        "wrong between": wrong[between].mean(),
    }


def _on_real_tables() -> Iterator[Row]:
    tables = [prepared(table) for table in real_tables().values()]
    for method in _METHODS:
        mean = pd.DataFrame([_scores(_masses(method, data), data.codes) for data in tables]).mean()
        between = f" against {mean['wrong between']:.0%} between" if mean["between"] else ""
        yield (
            method,
            f"index {mean['index']:.3f}; between {mean['between']:.1%}; outliers {mean['outliers']:.1%}; "
            f"belief {mean['belief']:.2f}; wrong {mean['wrong alone']:.0%}{between}",
            "index within 0.02 of k-means; outliers 5%" if method in _METHODS[:3] else "for comparison",
        )


def three_groups(width: int, scale: bool) -> Any:
    rng = np.random.default_rng(1)
    groups = np.arange(1500) % 3
    rows = rng.normal(size=(len(groups), width))
    rows[:, :2] += 1.85 * np.column_stack([np.cos(2 * np.pi * groups / 3), np.sin(2 * np.pi * groups / 3)])
    return prepared(pd.DataFrame(rows).rename(columns=str).assign(**{"class": groups.astype(str)}), scale)


def _with_noise() -> Iterator[Row]:
    tables = [three_groups(2, scale=False), three_groups(50, scale=False), three_groups(50, scale=True)]
    for method in ("ecm", "mixture", "lecture's ecm"):
        scores = [_scores(_masses(method, data), data.codes) for data in tables]
        found = "; ".join(f"{each['between']:.0%} between, index {each['index']:.2f}" for each in scores)
        yield f"{method}: three groups; with 48 features of noise; those scaled", found, "the same share"


def _false_alarms() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    tables = [
        evcore.prepare(frame := pd.DataFrame(draw(rng, size)).rename(columns=str), list(frame))
        for draw in GROUPLESS.values()
        for size in _SIZES
        for _ in range(2)
    ]
    real = [prepared(table) for table in real_tables().values()]
    for method in _METHODS[:4]:
        seen, missed = (
            sum("no clear groups" in " ".join(_opened(data, method).warnings_) for data in group)
            for group in (tables, real)
        )
        found = f"{seen} of {len(tables)} tables without groups, and {missed} of the {len(real)} real ones"
        yield f"{method} says “no clear groups” of", found, "all without groups"


def _opened(data: Any, method: str) -> Any:
    settings = {} if method == "eknnclus" else {"c": evcore.suggest(data, "ecm").n_clusters}
    return evcore.suggest(data, method, **settings).fit(data.X)


def _mixture_speed() -> Row:
    data = prepared(real_tables()["iris"])
    model = evcore.BootstrapMixture(3, n_resamples=100, test_groups=False)
    elapsed = seconds(lambda: model.fit(data.X))
    index = adjusted_rand_score(data.codes, model.labels_)
    found = f"{duration(elapsed)}; index {index:.2f}"
    return "The mixture on Iris, 100 resamples", found, f"R took {duration(_R_MIXTURE_SECONDS)}; index 0.90"


def measure() -> Iterator[Row]:
    with warnings.catch_warnings(action="ignore"):
        yield from _on_real_tables()
        yield from _with_noise()
        yield from _false_alarms()
        yield _mixture_speed()
