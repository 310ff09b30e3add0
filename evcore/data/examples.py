"""The example data that ships with the package."""

import pandas as pd

from evcore._utils.checks import check_choice
from evcore._utils.paths import DATASETS
from evcore.data.table import Table

TABLES = (
    "iris",
    "butterfly",
    "fourclass",
    "heart",
    "penguins",
    "penguins_raw",
    "wine",
    "vehicles",
    "lung_nodules",
)
MATRICES = ("protein",)
_DATES = {"penguins_raw": ["Date Egg"]}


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
    path = DATASETS / f"{check_choice('name', name, TABLES + MATRICES)}.csv"
    if name in MATRICES:
        return Table(pd.read_csv(path, index_col=0).rename_axis(None), is_matrix=True)
    return Table(pd.read_csv(path, parse_dates=_DATES.get(name, [])))
