"""Small data sets in the plane, made from a seed."""

import numpy as np
import pandas as pd
from sklearn.datasets import make_circles, make_moons

from evcore._utils.types import Array

CANVAS = 6.0
SHAPES = {
    "blobs": "Blobs",
    "moons": "Moons",
    "rings": "Rings",
    "fourclass": "Four heavy-tailed classes",
    "gaussians": "Three Gaussians",
}
CLASS_NAMES = ("A", "B", "C", "D")
FOUR_CENTRES = np.array([[0.0, 0], [0, 4], [4, 0], [4, 4]])
_TRIANGLE = np.array([[-2.6, -1.8], [2.6, -1.8], [0, 2.6]])
_GAUSSIAN_SHAPES = np.array([[[1, 0], [0, 1]], [[1.3, 0], [-0.6, 0.8]], [[1.4, 0], [0.4, 0.7]]])


def four_classes(n_rows: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Student t noise, with 5 degrees of freedom, around the corners of a square."""
    codes = np.arange(n_rows) * 4 // n_rows
    return FOUR_CENTRES[codes] + rng.standard_t(5, (n_rows, 2)), codes


def generate(shape: str, n_rows: int, noise: float = 1.0, n_outliers: int = 0, seed: int = 0) -> pd.DataFrame:
    """Columns x, y and class. Outliers are spread evenly over the canvas and have no class."""
    rng = np.random.default_rng(seed)
    codes = np.arange(n_rows) * 3 // n_rows
    scatter = noise * rng.normal(size=(n_rows, 2))
    if shape == "moons":
        points, codes = make_moons(n_rows, shuffle=False)
        points = 3 * (points - [0.5, 0.25]) + 0.35 * scatter
    elif shape == "rings":
        points, codes = make_circles(n_rows, shuffle=False, factor=0.4)
        points = 4 * points + 0.35 * scatter
    elif shape == "fourclass":
        points, codes = four_classes(n_rows, rng)
        points = FOUR_CENTRES[codes] - 2 + noise * (points - FOUR_CENTRES[codes])
    elif shape == "gaussians":
        points = 0.65 * _TRIANGLE[codes] + np.einsum("nij,nj->ni", _GAUSSIAN_SHAPES[codes], scatter)
    else:
        points = _TRIANGLE[codes] + 0.9 * scatter
    points = np.vstack([points, rng.uniform(-CANVAS, CANVAS, (n_outliers, 2))]).round(3)
    classes = pd.Series([*np.array(CLASS_NAMES)[codes], *[None] * n_outliers], dtype="str")
    return pd.DataFrame({"x": points[:, 0], "y": points[:, 1], "class": classes})


def with_point(frame: pd.DataFrame, x: float, y: float, name: str | None) -> pd.DataFrame:
    point = pd.DataFrame({"x": [round(x, 3)], "y": [round(y, 3)], "class": pd.Series([name], dtype="str")})
    return pd.concat([frame, point], ignore_index=True)


def without_point(frame: pd.DataFrame, x: float, y: float, reach: float = 0.6) -> pd.DataFrame:
    """The frame without the point nearest to (x, y), if one is within reach."""
    distances = np.hypot(frame["x"] - x, frame["y"] - y)
    return frame.drop(distances[distances <= reach].nsmallest(1).index).reset_index(drop=True)
