"""Settings that suit each example, under their link keys."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Presets:
    """columns: the roles and labels. tasks: each task's settings.

    distances: clustering settings that suit only the example's own features and scale.
    """

    columns: Mapping[str, Any] = field(default_factory=dict)
    tasks: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    distances: Mapping[str, float] = field(default_factory=dict)


AS_IN_THE_LECTURES = {"lecture": True, "sure": 0}
POINTS_IN_THE_PLANE = Presets({"features": ["x", "y"], "target": "class", "scale": False})
_NODULE_FEATURES = "diameter_mm subtlety sphericity margin lobulation spiculation texture calcified"
EXAMPLE_PRESETS = {
    "iris": Presets({"features": ["petal_length", "petal_width"], "scale": False}, {"cluster": {"alpha": 2}}),
    "butterfly": Presets(
        {"scale": False}, {"cluster": {"c": 2, "tested": False, **AS_IN_THE_LECTURES}}, {"delta": 5, "d0": 11}
    ),
    "fourclass": Presets({"scale": False}, {"cluster": AS_IN_THE_LECTURES}, {"delta": 4.5}),
    "heart": Presets(
        {"features": ["age", "ldl"], "scale": False},
        {"classify": {"method": "logistic", "names": {0: "no disease", 1: "heart disease"}}},
    ),
    "penguins": Presets(
        {"features": ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]}
    ),
    "vehicles": Presets({"scale": False}),
    "lung_nodules": Presets(
        {
            "target": "none",
            "features": _NODULE_FEATURES.split(),
            "kinds": dict.fromkeys(_NODULE_FEATURES.split(), "number"),
            "labels": "raters",
            "label_columns": ["rating_1", "rating_2", "rating_3", "rating_4"],
            "ratings": {1: "benign", 2: "benign", 3: "", 4: "malignant", 5: "malignant"},
        }
    ),
    "protein": Presets(tasks={"cluster": AS_IN_THE_LECTURES}, distances={"d0": 13.64}),
}
