"""The plane in which rows and maps are drawn, and the way between it and the model's space."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from credal_lab.analysis.crowds import EDGE, Bands, axis_ends, bands_of, pile_numbers, thinned
from credal_lab.analysis.privacy import is_sparse
from credal_lab.analysis.separating import made_of, separating_directions
from credal_lab.charts.figure import Panels
from credal_lab.phrases import first_few, sentences
from evcore._utils.cache import cached_property, digest, remembered
from evcore._utils.progress import report
from evcore._utils.types import Array
from evcore.cluster._trimmed_kmeans import sample_positions
from evcore.cluster.space import classical_scaling
from evcore.data.kinds import Kind, Number
from evcore.data.prepared import Prepared
from evcore.errors import InputError

GRID_SIDE = 100
_PLANE_ROWS = 5000
_OWN_RESULT = "Each row's own result uses all of its features."


@dataclass(frozen=True, eq=False)
class Plane:
    """A spot (x, y) stands for the case `origin + (x, y) @ basis`. `statement` says which slice that is.

    axes: the directions that place a row, if they are not the basis.
    hides_lone_rows: a map must stay blank wherever few rows lie.
    """

    data: Prepared
    xy: Array
    titles: tuple[str, str]
    statement: str
    origin: Array
    basis: Array
    fixed_extent: Array | None = None
    axes: Array | None = None
    bands: Bands | None = None
    finest_grid: int = GRID_SIDE
    shows_rows: bool = True
    hides_lone_rows: bool = False
    kinds: tuple[Kind | None, Kind | None] = (None, None)  # Of the axes that are one feature each.

    @cached_property
    def digest(self) -> str:
        """Of the rows as they are drawn. The bands and kinds follow from the data and the titles."""
        return digest(self.data, self.xy, self.titles, self.origin, self.basis, self.extent, self.shows_rows)

    @cached_property
    def extent(self) -> Array:
        """(2, 2): the lower and upper ends of each axis."""
        if self.fixed_extent is not None:
            return self.fixed_extent
        are_amounts = [kind is not None and kind.name == Number.name for kind in self.kinds]
        xy = self._gathered(self.xy)
        return np.array([axis_ends(xy[:, j], self.data.codes, are_amounts[j]) for j in (0, 1)])

    def _gathered(self, xy: Array) -> Array:
        return self.bands.gathered(xy) if self.bands else xy

    @cached_property
    def is_far(self) -> Array:
        """Whether each row lies beyond the axes."""
        low, high = self.extent.T
        return ((self.xy < low) | (self.xy > high)).any(axis=1)

    @cached_property
    def spots(self) -> Array:
        """Where each row is drawn: at `xy`, or else at the edge."""
        low, high = self.extent.T
        inset = EDGE * (high - low)
        spots = self.xy.copy()
        spots[self.is_far] = np.clip(spots[self.is_far], low + inset, high - inset)
        return spots

    @cached_property
    def piles(self) -> Array:
        return pile_numbers(self.xy)

    def drawn_rows(self, groups: Array, at_most: int) -> Array:
        """Those at `at_most` spots. No group is thinned out, and nor are the far rows."""
        if not self.shows_rows or len(groups) <= at_most:
            return np.arange(len(groups))
        return thinned(self.piles, np.where(self.is_far, groups.max() + 1, groups), at_most)

    def rows_within(self, outline: Array) -> Array:
        """All the rows inside a polygon, drawn or not: a ray from each crosses an odd number of sides."""
        x, y = self.spots.T
        inside = np.zeros(len(x), dtype=bool)
        for (x0, y0), (x1, y1) in zip(outline, np.roll(outline, 1, axis=0), strict=True):
            level = np.flatnonzero((y0 > y) != (y1 > y))
            inside[level] ^= x[level] < x0 + (x1 - x0) * (y[level] - y0) / (y1 - y0)
        return np.flatnonzero(inside)

    def within(self, low: float, high: float) -> "Plane":
        return replace(self, fixed_extent=np.array([(low, high)] * 2))

    def cases(self, xy: Array) -> Array:
        encoder = self.data.encoder
        X = self.origin + self._gathered(xy) @ self.basis
        return X if not encoder.categories else encoder.encode(encoder.decode(X))

    @property
    def directions(self) -> Array:
        """(2, p): how far a step in each of the model's features moves a spot along each axis."""
        if self.axes is not None:
            return self.axes
        lengths = (self.basis**2).sum(axis=1, keepdims=True)
        return self.basis / np.where(lengths > 0, lengths, 1)

    def project(self, X: Array) -> Array:
        spots = (self.data.encoder.filled(X) - self.origin) @ self.directions.T
        return np.where(self.basis.any(axis=1), spots, self.extent.mean(axis=1))

    def grid(self, side: int = GRID_SIDE) -> tuple[Array, Array, Array]:
        """Its x values, y values and cases, row by row. Large or wide data gets a coarser grid."""
        side = min(side, self.finest_grid)
        n_rows, n_features = self.data.X.shape
        if n_features > 200 or (n_features > 6 and n_rows > 20_000):
            side = min(side, 50)
        xs, ys = (np.linspace(low, high, side) for low, high in self.extent)
        return xs, ys, self.cases(np.column_stack([np.tile(xs, side), np.repeat(ys, side)]))

    def blank(self, xs: Array, ys: Array) -> Array:
        """For each case of that grid, whether a map must say nothing of it."""
        spots = np.column_stack([np.tile(xs, len(ys)), np.repeat(ys, len(xs))])
        return is_sparse(spots, self.xy, self.extent) if self.hides_lone_rows else np.zeros(len(spots), bool)

    @property
    def _indicators(self) -> list[str]:
        """The titles of the columns that say whether a row is in a category."""
        if self.data.is_matrix:
            return []
        return list(compress(self.data.encoder.titles, ~self.data.encoder.numeric))

    def set_axes(self, panels: Panels, panel: int | None = None) -> None:
        for j, (axis, title, kind) in enumerate(zip("xy", self.titles, self.kinds, strict=True)):
            ends = self.extent[j].tolist()
            panels.feature_axis(axis, title, kind, ends, panel)
            if self.bands and self.bands.axis == j:
                panels.banded_axis(axis, kind, self.bands.levels, self.bands.nearest, panel)
            if kind is None and title in self._indicators:
                panels.axis(axis, title, panel, tickvals=[0, 1], ticktext=["no", "yes"])
            panels.axis(axis, title, panel, range=ends, showgrid=False)
        if n_far := int(self.is_far.sum()):
            said = f"{n_far:,} {'row' if n_far == 1 else 'rows'} beyond the axes, drawn at the edge"
            said = said if self.shows_rows else "a few rows lie beyond the axes"
            x, y = self._emptiest_corner()
            panels.note(said, x, y, panel or 0, relative=True, font={"size": 11}, opacity=0.8)

    def _emptiest_corner(self) -> tuple[int, int]:
        """Each coordinate is 0 or 1. A corner is as wide and as high as a line of words."""
        counts = np.histogramdd(self.spots, (2, 12), self.extent.tolist())[0][:, [0, -1]]
        x, y = np.unravel_index(counts.argmin(), counts.shape)
        return int(x), int(y)

    def panels(self, titles: list[str], columns: int = 0) -> Panels:
        panels = Panels(titles, columns, linked=True)
        self.set_axes(panels)
        # The browser keeps the user's zoom for as long as this stays the same.
        panels.layout["uirevision"] = digest(self.titles, self.extent)
        return panels


def position_of(data: Prepared, row_number: int) -> int:
    """Where the user's row, counted from 1, stands among the usable rows."""
    if row_number - 1 in data.left_out.index:
        reason = data.left_out[row_number - 1]
        raise InputError(f"Row {row_number} was left out: it has {reason}. Choose another row.")
    return int(np.searchsorted(data.rows, row_number - 1))


def _typical_case(data: Prepared) -> Array:
    return data.encoder.typical.copy()


def drawable(data: Prepared) -> Array:
    numeric = data.encoder.numeric
    return np.flatnonzero(numeric) if numeric.sum() >= 2 else np.arange(len(numeric))


@remembered
def most_telling(data: Prepared) -> list[int]:
    """The two features whose spread the known classes explain best."""
    columns = drawable(data)
    frame = pd.DataFrame(data.filled[:, columns])
    explained = frame.groupby(data.codes).transform("mean").var() / frame.var()
    order = np.argsort(-explained.fillna(0).round(9).to_numpy(), kind="stable")
    return sorted(columns[order[:2]].tolist())


def _held_categories(data: Prepared, drawn: Array) -> str:
    """The category that a map takes for each categorical feature that is not drawn, such as "sex = male"."""
    encoder = data.encoder
    shown = {encoder.columns[j][0] for j in drawn}
    return first_few(
        [f"{name} = {encoder.fill[name]}" for name in encoder.categories if name not in shown], 4
    )


@remembered
def slice_plane(data: Prepared, x: int, y: int, held_row: int) -> Plane:
    encoder = data.encoder
    titles = encoder.titles
    drawn = np.array([x, y])
    held = position_of(data, held_row) if held_row else None
    origin = _typical_case(data) if held is None else data.filled[held].copy()
    origin[drawn] = encoder.from_axes(np.zeros(len(titles)))[drawn]
    basis = np.zeros((2, len(titles)))
    basis[[0, 1], drawn] = 1 / encoder.spread[drawn]
    xy = data.filled[:, drawn] * encoder.spread[drawn] + encoder.centre[drawn]
    across, up = (encoder.kinds[encoder.columns[j][0]] if encoder.numeric[j] else None for j in drawn)
    if x == y:
        basis[1] = 0
        xy[:, 1] = data.rows + 1
        statement = "There is one feature, so height only spreads the rows out."
        return Plane(data, xy, (titles[x], "row number"), statement, origin, basis, kinds=(across, None))

    if held is not None:
        at = f"the values of row {data.names[held]}"
    elif categories := _held_categories(data, drawn):
        at = f"their medians or commonest values ({categories})"
    else:
        at = "their medians"
    statement = f"Two of the features are drawn, and any map holds the others at {at}. {_OWN_RESULT}"
    statement = statement if len(titles) > 2 else ""
    if bands := bands_of(xy):
        xy = bands.spread(xy)
        banded = titles[drawn[bands.axis]]
        statement = sentences(
            f"Each value of {banded} has a band, over which its rows are spread.", statement
        )
    return Plane(data, xy, (titles[x], titles[y]), statement, origin, basis, bands=bands, kinds=(across, up))


@remembered
def separating_plane(data: Prepared, groups: Array, in_spreads: bool, noun: str) -> Plane:
    columns = drawable(data)
    origin = _typical_case(data)
    origin[columns] = data.filled[:, columns].mean(axis=0)
    # Every group is in the sample, however small.
    chosen = np.union1d(sample_positions(len(groups), _PLANE_ROWS), np.unique(groups, return_index=True)[1])
    rows = data.filled[np.ix_(chosen, columns)] - origin[columns]
    if np.linalg.matrix_rank(rows[:, :50]) < 2:
        return principal_plane(data)
    report("Choosing the plane", 0)
    axes, basis = np.zeros((2, 2, len(origin)))
    axes[:, columns] = separating_directions(rows, groups[chosen], in_spreads)
    report("Choosing the plane", 0.5)
    xy = (data.filled - origin) @ axes.T
    # A spot stands for the average row there, which keeps a map close to the rows' own results.
    basis[:, columns] = np.linalg.lstsq(xy[chosen], rows)[0]
    titles = [data.encoder.titles[j] for j in columns]
    (across, to_the_right), (up, upwards) = (made_of(rows, axis, titles) for axis in xy[chosen].T)
    statement = (
        f"The picture is the plane that best separates one {noun} from another. "
        f"To the right: {to_the_right}. Upwards: {upwards}.{_categories_note(data, columns)} {_OWN_RESULT}"
    )
    return Plane(data, xy, (across, up), statement, origin, basis, axes=axes)


def _categories_note(data: Prepared, columns: Array) -> str:
    categories = _held_categories(data, columns)
    return f" It leaves categories out; a map is for {categories}." if categories else ""


@remembered
def principal_plane(data: Prepared) -> Plane:
    columns = drawable(data)
    origin = _typical_case(data)
    origin[columns] = data.filled[:, columns].mean(axis=0)
    basis = np.zeros((2, len(origin)))
    if np.ptp(data.filled[:, columns], axis=0).any():
        basis[:, columns] = PCA(2, random_state=0).fit(data.filled[:, columns] - origin[columns]).components_
    xy = (data.filled - origin) @ basis.T
    whole_spread = data.filled.var(axis=0).sum()
    share = xy.var(axis=0).sum() / whole_spread if whole_spread else 1.0
    statement = f"The picture is the principal plane, which shows {share:.0%} of the spread."
    statement += f"{_categories_note(data, columns)} {_OWN_RESULT}"
    titles = ("direction of most spread", "direction of next most spread")
    return Plane(data, xy, titles, statement, origin, basis)


@remembered
def scaled_plane(data: Prepared) -> Plane:
    statement = (
        "Rows are placed by multidimensional scaling, so distances in the picture only approximate the "
        "dissimilarities."
    )
    titles = ("first scaling axis", "second scaling axis")
    return Plane(data, classical_scaling(data.filled, 2), titles, statement, np.empty(0), np.empty(0))


def plane_without_a_model(data: Prepared, prefers_a_slice: bool) -> Plane:
    if data.is_matrix:
        return scaled_plane(data)
    n_columns = len(data.encoder.titles)
    if n_columns <= 2:
        return slice_plane(data, 0, n_columns - 1, 0)
    x, y = most_telling(data)
    return slice_plane(data, x, y, 0) if prefers_a_slice else principal_plane(data)
