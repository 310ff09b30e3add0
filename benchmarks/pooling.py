"""Pooling sources: how fast, and how well."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.model_selection import KFold

from benchmarks.timing import Row, duration, seconds
from evcore import EKNN, Masses, SourceCombiner, TooLargeError, combine, load_example, prepare
from evcore._utils.types import Array
from evcore.belief.combination import RULE_NAMES
from evcore.belief.focal import power_set, singletons_and_frame
from evcore.belief.masses import stack
from evcore.data.prepared import Prepared

N_ROWS = 100_000
N_SOURCES = 5
N_CLASSES = 5


def _sources(focal: Array, truth: Array) -> list[Masses]:
    """Random masses, which lean to the sets that hold the true class."""
    draws = np.random.default_rng(0).gamma(1 + focal.T[truth], size=(N_SOURCES, N_ROWS, len(focal)))
    return [Masses(each / each.sum(axis=1, keepdims=True), focal, range(N_CLASSES)) for each in draws]


def _learn_and_pool(sources: list[Masses], truth: Array) -> Masses:
    return SourceCombiner().fit(sources, truth).combine(sources)


def _scores(masses: Masses, truth: Array) -> tuple[float, float]:
    """Accuracy and log loss."""
    shares = masses.contour() / masses.contour().sum(axis=1, keepdims=True)
    is_true = np.array(masses.classes) == truth[:, None]
    is_right = is_true[np.arange(len(truth)), shares.argmax(axis=1)]
    return is_right.mean(), -np.log(np.maximum(shares[is_true], 1e-4)).mean()


def _cross_validated(X: Array, y: Array) -> Masses:
    return stack([EKNN().fit(X[train], y[train]).predict_mass(X[test]) for train, test in KFold(5).split(X)])


def trial(data: Prepared, seed: int = 0) -> dict[str, tuple[float, float]]:
    """Three EK-NN models on a third of the features each, two more copies of the worst, and one shuffled.

    Their masses are cross-validated. Each half of the rows is pooled with weights from the other half.
    """
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(data.X_train))
    X, truth = data.X_train[order], np.asarray(data.y_train)[order]
    thirds = np.array_split(rng.permutation(X.shape[1]), 3)
    honest = [_cross_validated(X[:, part], truth) for part in thirds]
    worst, _, best = sorted(honest, key=lambda masses: _scores(masses, truth)[0])
    sources = [*honest, worst, worst, best[rng.permutation(len(truth))]]
    learnt = []
    weights = []
    for test in (np.arange(len(truth)) % 2 == half for half in (0, 1)):
        combiner = SourceCombiner().fit([each[~test] for each in sources], truth[~test])
        learnt.append(_scores(combiner.combine([each[test] for each in sources]), truth[test]))
        weights.append(combiner.weights_)
    return {
        "the best source alone": _scores(best, truth),
        "Dempster's rule": _scores(combine(sources, total_conflict="ignorance"), truth),
        "SourceCombiner": tuple(np.mean(learnt, axis=0)),
        "weights": (np.mean(weights, axis=0)[:3].mean(), np.mean(weights, axis=0)[-1]),
    }


def _quality() -> Iterator[Row]:
    targets = {
        "iris": "species",
        "penguins": "species",
        "wine": "cultivar",
        "vehicles": "class",
        "heart": "chd",
    }
    trials = [trial(prepare(load_example(name), target=target)) for name, target in targets.items()]
    means = {name: np.mean([each[name] for each in trials], axis=0) for name in trials[0]}
    weights = means.pop("weights")
    for name, (accuracy, log_loss) in means.items():
        yield f"Six sources on five examples: {name}", f"accuracy {accuracy:.3f}, log loss {log_loss:.2f}", ""
    yield "Mean weight of the three models, and of the shuffled source", "{:.2f}; {:.2f}".format(*weights), ""


def measure() -> Iterator[Row]:
    yield from _quality()
    truth = np.arange(N_ROWS) % N_CLASSES
    kinds = {"single classes and Ω": singletons_and_frame(N_CLASSES), "all 31 sets": power_set(N_CLASSES)[1:]}
    for kind, focal in kinds.items():
        sources = _sources(focal, truth)
        ways = {"SourceCombiner, with its fit": partial(_learn_and_pool, sources, truth)}
        ways |= {name: partial(combine, sources, rule) for rule, name in RULE_NAMES.items()}
        for name, work in ways.items():
            try:
                measured = duration(seconds(work, repeats=1))
            except TooLargeError:
                measured = "refused"
            yield f"100,000 rows, 5 sources, 5 classes, masses on {kind}: {name}", measured, "2 s"
