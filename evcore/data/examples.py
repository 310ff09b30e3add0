"""The example data that ships with the app."""

from dataclasses import dataclass

import pandas as pd

from evcore._utils.checks import check_choice
from evcore._utils.paths import DATASETS
from evcore.data.table import Table


@dataclass(frozen=True)
class Example:
    title: str
    credit: str
    dates: tuple[str, ...] = ()
    is_matrix: bool = False


_PENGUINS = "Gorman, Palmer Station LTER; Horst, Hill and Gorman 2020. CC0."
EXAMPLES = {
    "iris": Example("Iris flowers", "Anderson 1935; Fisher 1936."),
    "butterfly": Example(
        "Butterfly (12 points)", "Windham 1985; the outlier is from Masson and Denœux 2008."
    ),
    "fourclass": Example("Four classes", "Masson and Denœux 2008."),
    "heart": Example("Heart disease", "Rousseauw et al. 1983, as used by Hastie, Tibshirani and Friedman."),
    "penguins": Example("Penguins", _PENGUINS),
    "penguins_raw": Example("Penguins, as recorded", _PENGUINS, dates=("Date Egg",)),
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
    "protein": Example(
        "Proteins (dissimilarities)", "Hofmann and Buhmann 1997; Graepel et al. 1999.", is_matrix=True
    ),
}
BRAIN_IMAGES = {"T1": "brain_t1.png", "Proton density": "brain_pd.png"}
BRAIN_CREDIT = "Insight Toolkit example data, Apache-2.0. The slices show no visible pathology."


def load_example(name: str) -> Table:
    """One of the example data sets.

    Parameters
    ----------
    name : str
        "iris", "butterfly", "fourclass", "heart", "penguins", "penguins_raw", "wine", "vehicles",
        "lung_nodules", or "protein", which is a dissimilarity matrix.

    Returns
    -------
    Table
        Its `frame` is a data frame, and `prepare` takes it as it is.

    Examples
    --------
    >>> from evcore import load_example
    >>> load_example("iris").frame.shape
    (150, 5)
    """
    path = DATASETS / f"{check_choice('name', name, EXAMPLES)}.csv"
    example = EXAMPLES[name]
    if example.is_matrix:
        return Table(pd.read_csv(path, index_col=0).rename_axis(None), is_matrix=True)
    return Table(pd.read_csv(path, parse_dates=list(example.dates)))
