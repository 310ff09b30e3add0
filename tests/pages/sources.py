"""Sources for the tests of pooling: three honest ones, and one whose rows were shuffled."""

import numpy as np
import pandas as pd
from scipy.special import softmax

import evcore

N = 120
CLASSES = ["cold", "flu", "well"]
_RANDOM = np.random.default_rng(0)
CODES = _RANDOM.integers(3, size=N)
IDS = [f"P{number:03}" for number in range(N)]
TRUTH = np.array(CLASSES)[CODES]
TABLE = pd.DataFrame(
    {
        "id": IDS,
        "fever": (CODES + _RANDOM.normal(size=N)).round(2),
        "cough": _RANDOM.normal(size=N).round(2),
        "diagnosis": TRUTH,
    }
)
SHUFFLED = _RANDOM.permutation(N)


def _chances(strength):
    shares = softmax(strength * (strength * np.eye(3)[CODES] + _RANDOM.normal(size=(N, 3))), axis=1)
    return pd.DataFrame(shares, columns=CLASSES)


SVM = _chances(1.8)
_SENSED = 0.8 * _chances(1.5)
SENSOR = pd.DataFrame(
    {
        "{cold}": _SENSED["cold"] / 2,
        "{flu}": _SENSED["flu"] / 2,
        "{well}": _SENSED["well"],
        "{cold, flu}": (_SENSED["cold"] + _SENSED["flu"]) / 2,
        "Ω": 0.2,
    }
)
NURSE = pd.DataFrame({"said": _chances(1.8).idxmax(axis=1)})
BROKEN = SVM.iloc[SHUFFLED].reset_index(drop=True)
FRAMES = {"svm": SVM, "sensor": SENSOR, "nurse": NURSE, "broken": BROKEN}


def in_python():
    """The same four, as the manual would have a user read them."""
    return [
        evcore.Masses.from_frame(SVM, CLASSES),
        evcore.Masses.from_frame(SENSOR, CLASSES),
        evcore.read_labels(NURSE, "sets", "said"),
        evcore.Masses.from_frame(BROKEN, CLASSES),
    ]


def csv(frame, **options):
    return frame.to_csv(**{"index": False} | options).encode()


def files(**more):
    """With the ids, each in an order of its own, and with these further columns."""
    orders = [np.roll(np.arange(N), 7 * number) for number in range(len(FRAMES))]
    return [
        (f"{name}.csv", csv(pd.concat([pd.DataFrame({"id": IDS, **more}), frame], axis=1).iloc[order]))
        for (name, frame), order in zip(FRAMES.items(), orders, strict=True)
    ]
