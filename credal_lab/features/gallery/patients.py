"""Two men with one probability, for different reasons."""

from functools import cache

import numpy as np

from credal_lab.charts import charts
from credal_lab.charts.figure import Panels, Spec
from credal_lab.charts.style import CONFLICT, IGNORANCE, colour
from evcore._utils.types import Array
from evcore.belief.weights import Interval
from evcore.classify.logistic import EvidentialLogistic
from evcore.data.examples import load_example

PATIENTS = np.array([[51, 5.9], [60, 3.0]])


@cache
def two_patients() -> tuple[Array, Interval]:
    """Each man's probability of heart disease, and the evidence behind it."""
    heart = load_example("heart").frame
    model = EvidentialLogistic(ridge=0, fade=False).fit(heart[["age", "ldl"]].to_numpy(), heart["chd"])
    return model.predict_proba(PATIENTS)[:, 1], model.predict_interval(PATIENTS)


def patients_picture() -> tuple[Spec, str]:
    probabilities, found = two_patients()
    shares = np.column_stack([found.belief[:, 1], found.belief[:, 0], found.ignorance, found.conflict])
    men = zip(PATIENTS, probabilities, strict=True)
    panels = Panels([f"Age {age:g}, LDL {ldl:.1f}: probability {p:.2f}" for (age, ldl), p in men], height=300)
    for panel, values in enumerate(shares):
        panels.add(charts.bars(values, [colour(1), colour(0), IGNORANCE, CONFLICT]), panel)
    panels.categories("y", ["belief in disease", "belief in health", "ignorance", "conflict, removed"])
    panels.axis("x", range=[0, 1])
    panels.layout["grid"]["xgap"] = 0.32
    sentence = (
        f"Two men get the same probability of heart disease, {probabilities[0]:.2f}, for different reasons. "
        f"Of the first, little is known (ignorance {shares[0, 2]:.2f}). "
        f"For the second, age and cholesterol point opposite ways (conflict {shares[1, 3]:.2f}). "
        "Conflict is removed first, so the other three bars add up to 1."
    )
    return panels.spec(margin={"l": 56, "r": 12, "t": 28, "b": 24}), sentence
