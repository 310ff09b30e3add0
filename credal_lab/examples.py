"""What the app calls each example, and whom it credits."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Example:
    title: str
    credit: str


_PENGUINS = "Gorman, Palmer Station LTER; Horst, Hill and Gorman 2020. CC0."
EXAMPLES = {
    "iris": Example("Iris flowers", "Anderson 1935; Fisher 1936."),
    "butterfly": Example(
        "Butterfly (12 points)", "Windham 1985; the outlier is from Masson and Denœux 2008."
    ),
    "fourclass": Example("Four classes", "Masson and Denœux 2008."),
    "heart": Example("Heart disease", "Rousseauw et al. 1983, as used by Hastie, Tibshirani and Friedman."),
    "penguins": Example("Penguins", _PENGUINS),
    "penguins_raw": Example("Penguins, as recorded", _PENGUINS),
    "wine": Example("Wine", "Forina et al., UCI repository."),
    "vehicles": Example(
        "Vehicle silhouettes", "Turing Institute, Glasgow (Mowforth and Shepherd; UCI Statlog)."
    ),
    "lung_nodules": Example(
        "Lung nodules (four raters)",
        "Armato et al., LIDC-IDRI; National Cancer Institute and Foundation for the NIH. CC BY 3.0. "
        "There is no true class, a rating column is not one fixed person, and the same readers scored seven "
        "of the eight features.",
    ),
    "protein": Example("Proteins (dissimilarities)", "Hofmann and Buhmann 1997; Graepel et al. 1999."),
}
BRAIN_IMAGES = {"T1": "brain_t1.png", "Proton density": "brain_pd.png"}
BRAIN_CREDIT = "Insight Toolkit example data, Apache-2.0. The slices show no visible pathology."
