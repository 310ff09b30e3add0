"""The example data that ships with the app."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from evcore._checks import check_choice
from evcore._paths import APP_FOLDER
from evcore.data.reading import Table, read_dissimilarities, read_table

FOLDER = APP_FOLDER / "datasets"


@dataclass(frozen=True)
class Example:
    title: str
    credit: str
    # Settings that suit the example, under their link keys; "classify" and "cluster" hold each page's.
    presets: Mapping[str, Any] = field(default_factory=dict)


_PENGUINS = "Gorman, Palmer Station LTER; Horst, Hill and Gorman 2020. CC0."
EXAMPLES = {
    "iris": Example(
        "Iris flowers",
        "Anderson 1935; Fisher 1936.",
        {"features": ["petal_length", "petal_width"], "scale": False, "cluster": {"alpha": 2}},
    ),
    "butterfly": Example(
        "Butterfly (12 points)",
        "Windham 1985; the outlier is from Masson and Denœux 2008.",
        {"scale": False, "cluster": {"c": 2, "delta": 5, "d0": 11}},
    ),
    "fourclass": Example(
        "Four classes", "Masson and Denœux 2008.", {"scale": False, "cluster": {"delta": 4.5}}
    ),
    "heart": Example(
        "Heart disease",
        "Rousseauw et al. 1983, as used by Hastie, Tibshirani and Friedman.",
        {
            "features": ["age", "ldl"],
            "scale": False,
            "classify": {"method": "logistic", "names": {0: "no disease", 1: "heart disease"}},
        },
    ),
    "penguins": Example(
        "Penguins",
        _PENGUINS,
        {"features": ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]},
    ),
    "penguins_raw": Example("Penguins, as recorded", _PENGUINS),
    "wine": Example("Wine", "Forina et al., UCI repository."),
    "vehicles": Example(
        "Vehicle silhouettes",
        "Turing Institute, Glasgow (Mowforth and Shepherd; UCI Statlog).",
        {"scale": False},
    ),
    "lung_nodules": Example(
        "Lung nodules (four raters)",
        "Armato et al., LIDC-IDRI; National Cancer Institute and Foundation for the NIH. CC BY 3.0. "
        "There is no "
        "true class, a rating column is not one fixed person, and the same readers scored seven of the "
        "eight features.",
        {
            "target": "none",
            "features": [
                "diameter_mm",
                "subtlety",
                "sphericity",
                "margin",
                "lobulation",
                "spiculation",
                "texture",
                "calcified",
            ],
            "labels": "raters",
            "label_columns": ["rating_1", "rating_2", "rating_3", "rating_4"],
            "ratings": {1: "benign", 2: "benign", 3: "", 4: "malignant", 5: "malignant"},
        },
    ),
    "protein": Example(
        "Proteins (dissimilarities)",
        "Hofmann and Buhmann 1997; Graepel et al. 1999.",
        {"cluster": {"d0": 13.64}},
    ),
}
BRAIN_IMAGES = {"T1": "brain_t1.png", "Proton density": "brain_pd.png"}
BRAIN_CREDIT = "Insight Toolkit example data, Apache-2.0. The slices show no visible pathology."


def load_example(name: str) -> Table:
    """One of the example data sets, by its file's stem."""
    path = FOLDER / f"{check_choice('name', name, EXAMPLES)}.csv"
    return read_dissimilarities(path) if name == "protein" else read_table(path)
