"""The plane in which rows and maps are drawn, and the way between it and the model's space."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from evcore._cache import digest, remembered
from evcore._types import Array
from evcore.analysis.settings import Choice, Form, Number
from evcore.cluster.space import classical_scaling
from evcore.data.preparation import Prepared
from evcore.errors import InputError
from evcore.viz.figure import Panels

GRID_SIDE = 100
_MARGIN = 0.1


@dataclass(frozen=True, eq=False)
class Plane:
    """A spot (x, y) stands for the case `origin + (x, y) @ basis`. `statement` says which slice that is."""

    data: Prepared
    xy: Array
    titles: tuple[str, str]
    statement: str
    origin: Array
    basis: Array
    fixed_extent: tuple[float, float] | None = None

    @cached_property
    def extent(self) -> Array:
        """(2, 2): the lower and upper ends of each axis."""
        if self.fixed_extent:
            return np.array([self.fixed_extent] * 2)
        low, high = self.xy.min(axis=0), self.xy.max(axis=0)
        margin = _MARGIN * np.where(high > low, high - low, np.abs(high) + (high == 0))
        # Round ends, so that a picture without its rows does not give the extreme ones away.
        unit = 10.0 ** np.floor(np.log10(margin))
        return (
            np.column_stack([np.floor((low - margin) / unit), np.ceil((high + margin) / unit)])
            * unit[:, None]
        )

    def within(self, low: float, high: float) -> "Plane":
        return replace(self, fixed_extent=(low, high))

    def cases(self, xy: Array) -> Array:
        X, encoder = self.origin + xy @ self.basis, self.data.encoder
        return X if encoder.numeric.all() else encoder.encode(encoder.decode(X))

    def project(self, X: Array) -> Array:
        lengths = (self.basis**2).sum(axis=1)
        spots = (X - self.origin) @ self.basis.T / np.where(lengths > 0, lengths, 1)
        return np.where(lengths > 0, spots, self.extent.mean(axis=1))

    def grid(self, side: int = GRID_SIDE) -> tuple[Array, Array, Array]:
        """Its x values, y values and cases, row by row. Large or wide data gets a coarser grid."""
        n_rows, n_features = self.data.X.shape
        side = min(side, 50) if n_features > 200 or (n_features > 6 and n_rows > 20_000) else side
        xs, ys = (np.linspace(low, high, side) for low, high in self.extent)
        return xs, ys, self.cases(np.column_stack([np.tile(xs, side), np.repeat(ys, side)]))

    def panels(self, titles: list[str], columns: int = 0) -> Panels:
        panels = Panels(titles, columns, linked=True)
        for axis, title, ends in zip("xy", self.titles, self.extent, strict=True):
            panels.axis(axis, title, range=ends.tolist(), showgrid=False)
        # The browser keeps the user's zoom for as long as this stays the same.
        panels.layout["uirevision"] = digest(self.titles, self.extent)
        return panels


def ask_plane(form: Form, data: Prepared, prefer_features: bool) -> Plane:
    if data.is_matrix:
        return _scaled_plane(data)
    titles, numeric = data.encoder.titles, data.encoder.numeric
    if len(titles) <= 2:
        return _slice(data, 0, len(titles) - 1, 0)
    kinds = {"features": "Two features", "principal": "The principal plane"}
    help_ = (
        "The model uses every feature; a picture shows two directions. "
        "The principal plane shows most of the spread."
    )
    if (
        form.ask(Choice("plane", "Draw on", help_, "features" if prefer_features else "principal", kinds))
        == "principal"
    ):
        return _principal_plane(data)
    options = {str(j + 1): titles[j] for j in _drawable(numeric)}
    first, second = (str(j + 1) for j in _most_telling(data))
    x = form.ask(
        Choice("x", "Across", "The feature on the horizontal axis.", first, options, follows_data=True)
    )
    others = {key: title for key, title in options.items() if key != x}
    y = form.ask(
        Choice(
            "y",
            "Up",
            "The feature on the vertical axis.",
            first if x == second else second,
            others,
            follows_data=True,
        )
    )
    help_ = "In a map, the features that are not drawn keep this row's values. 0 keeps them at their medians."
    held = form.ask(
        Number("hold", "Hold the rest at row", help_, 0, 0, len(data.table.frame), typed=True, folded=True)
    )
    return _slice(data, int(x) - 1, int(y) - 1, held)


def position_of(data: Prepared, row_number: int) -> int:
    """Where the user's row, counted from 1, stands among the usable rows."""
    if row_number - 1 in data.left_out.index:
        raise InputError(
            f"Row {row_number} was left out: it has {data.left_out[row_number - 1]}. Choose another row."
        )
    return int(np.searchsorted(data.rows, row_number - 1))


def typical_case(data: Prepared) -> Array:
    return data.encoder.encode(pd.DataFrame([data.encoder.fill]))[0]


def _drawable(numeric: Array) -> Array:
    return np.flatnonzero(numeric) if numeric.sum() >= 2 else np.arange(len(numeric))


@remembered
def _most_telling(data: Prepared) -> list[int]:
    """The two features whose spread the known classes explain best."""
    columns = _drawable(data.encoder.numeric)
    frame = pd.DataFrame(data.X[:, columns])
    explained = (frame.groupby(data.codes).transform("mean").var() / frame.var()).fillna(0).round(9)
    return sorted(columns[np.argsort(-explained.to_numpy(), kind="stable")[:2]].tolist())


@remembered
def _slice(data: Prepared, x: int, y: int, held_row: int) -> Plane:
    encoder, titles = data.encoder, data.encoder.titles
    held = position_of(data, held_row) if held_row else None
    origin, basis = typical_case(data) if held is None else data.X[held].copy(), np.zeros((2, len(titles)))
    origin[[x, y]] = encoder.from_units(np.zeros(len(titles)))[[x, y]]
    basis[[0, 1], [x, y]] = 1 / encoder.spread[[x, y]]
    xy = data.X[:, [x, y]] * encoder.spread[[x, y]] + encoder.centre[[x, y]]
    if x == y:
        basis[1], xy[:, 1] = 0, data.rows + 1
        return Plane(
            data,
            xy,
            (titles[x], "row number"),
            "There is one feature, so height only spreads the rows out.",
            origin,
            basis,
        )
    at = "their medians" if held is None else f"the values of row {data.names[held]}"
    statement = (
        f"The map is a slice: the other features are held at {at}. "
        "Each row's own result uses all of its features."
    )
    return Plane(data, xy, (titles[x], titles[y]), statement * (len(titles) > 2), origin, basis)


@remembered
def _principal_plane(data: Prepared) -> Plane:
    columns, origin = _drawable(data.encoder.numeric), typical_case(data)
    origin[columns], basis, share = data.X[:, columns].mean(axis=0), np.zeros((2, len(origin))), 1.0
    if np.ptp(data.X[:, columns], axis=0).any():
        analysis = PCA(2, random_state=0).fit(data.X[:, columns] - origin[columns])
        basis[:, columns], share = analysis.components_, analysis.explained_variance_ratio_.sum()
    statement = (
        f"The picture is the principal plane, which shows {share:.0%} of the spread. "
        "Each row's own result uses all of its features."
    )
    return Plane(
        data,
        (data.X - origin) @ basis.T,
        ("first principal direction", "second principal direction"),
        statement,
        origin,
        basis,
    )


@remembered
def _scaled_plane(data: Prepared) -> Plane:
    statement = (
        "Rows are placed by multidimensional scaling, so distances in the picture only approximate the "
        "dissimilarities."
    )
    return Plane(
        data,
        classical_scaling(data.X, 2),
        ("first scaling axis", "second scaling axis"),
        statement,
        np.empty(0),
        np.empty(0),
    )
