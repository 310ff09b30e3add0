"""The numbers behind the figures that compare methods."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

from credal_lab.analysis.design import design_of
from credal_lab.inputs.source import example
from credal_lab.tasks import CLASSIFY, columns_from_link
from evcore._utils.cache import remembered
from evcore._utils.progress import report
from evcore.belief.labels import doubtful_expert, with_doubt
from evcore.belief.masses import Masses
from evcore.classify.contextual import ContextualEKNN
from evcore.classify.eknn import EKNN
from evcore.classify.mixture import SoftLabelMixture
from evcore.data.preparation import prepare
from evcore.evaluation.held_out import hold_out

_PUBLISHED_EKNN = {"method": "eknn", "k": 9, "alpha": 0.95, "gamma_mode": "learn", "feature_weights": 0}
VEHICLES = {"data": "vehicles", **_PUBLISHED_EKNN, "view": "error_k"}
NOISY_GAUSSIANS = {
    "data": "generated",
    "shape": "gaussians",
    "points": 450,
    "labels": "simulated",
    "doubt": 0.5,
    "method": "contextual",
    "k": 11,
    "fade": 0,
}
NODULES = {"data": "lung_nodules", **_PUBLISHED_EKNN}
# Test errors on EEG signals, from the slide “Results on EEG data” of 2009, after Denœux and Zouhal, 2001.
PUBLISHED_ON_EEG = pd.DataFrame(
    {
        "Voting K-NN": [0.30, 0.29, 0.31],
        "Weighted K-NN": [0.30, 0.30, 0.30],
        "EK-NN, majority labels": [0.31, 0.29, 0.31],
        "EK-NN, possibilistic labels": [0.27, 0.26, 0.26],
    },
    pd.Index([9, 11, 13], name="K"),
)
DOUBTS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
REPEATS = 20


def _eknn(k: int) -> EKNN:
    return EKNN(k, alpha=0.95, gamma="learn")


def _errors_by_k(link: dict[str, Any], ks: range, entrants: dict[str, tuple[Any, bool]]) -> pd.DataFrame:
    """Each entrant is a function of K that gives a classifier, and whether it sees hard labels only."""
    design = design_of(CLASSIFY.set_up(columns_from_link(link)))
    columns = {
        name: [hold_out(make(k), design, hard).error for k in ks] for name, (make, hard) in entrants.items()
    }
    return pd.DataFrame(columns, pd.Index(ks, name="K"))


def vehicles() -> pd.DataFrame:
    entrants: dict[str, tuple[Any, bool]] = {
        "EK-NN, learnt γ": (_eknn, True),
        "EK-NN, heuristic γ": (lambda k: EKNN(k, alpha=0.95, gamma="heuristic"), True),
        "Voting K-NN": (KNeighborsClassifier, True),
    }
    return _errors_by_k(VEHICLES, range(1, 16), entrants)


def contextual() -> pd.DataFrame:
    kinds = {"EK-NN": _eknn, "Contextual": lambda k: ContextualEKNN(k, fade=False)}
    entrants = {
        f"{name}, {'hard' if hard else 'soft'} labels": (kind, hard)
        for hard in (False, True)
        for name, kind in kinds.items()
    }
    return _errors_by_k(NOISY_GAUSSIANS, range(3, 28, 4), entrants)


def raters() -> pd.DataFrame:
    entrants: dict[str, tuple[Any, bool]] = {
        "Voting K-NN": (KNeighborsClassifier, True),
        "Weighted K-NN": (lambda k: KNeighborsClassifier(k, weights="distance"), True),
        "EK-NN, majority labels": (_eknn, True),
        "EK-NN, possibilistic labels": (_eknn, False),
    }
    return _errors_by_k(NODULES, range(9, 14, 2), entrants)


@remembered
def soft_em(name: str) -> pd.DataFrame:
    """Test errors of a tied Gaussian mixture, indexed by mean doubt, over random two-thirds splits."""
    source = example(name)
    data = prepare(source.table, target=source.suggestion.target, scale=False)
    rng = np.random.default_rng(0)
    lines: list[dict[str, float]] = []
    for mean in np.repeat(DOUBTS, REPEATS):
        report(f"Simulating experts on {name}", len(lines) / (len(DOUBTS) * REPEATS))
        test, train = np.split(rng.permutation(len(data.X)), [len(data.X) // 3])
        said, doubt = doubtful_expert(data.codes[train], len(data.classes), mean, rng)
        hard = with_doubt(said, 0.0, data.classes)
        sure = doubt < 0.5
        training: dict[str, tuple[Any, Masses]] = {
            "soft labels": (train, with_doubt(said, doubt, data.classes)),
            "noisy hard labels": (train, hard),
            "doubtful labels dropped": (train[sure], hard[sure]),
        }
        models = {
            kind: SoftLabelMixture("tied", 0.001, fade=False).fit(data.X[rows], labels)
            for kind, (rows, labels) in training.items()
        }
        lines.append(
            {kind: 1 - model.score(data.X[test], data.y_train[test]) for kind, model in models.items()}
        )
    return pd.DataFrame(lines, pd.Index(np.repeat(DOUBTS, REPEATS), name="mean doubt"))
