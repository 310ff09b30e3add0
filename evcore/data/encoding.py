"""Between the user's columns and the numbers that a model sees."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from evcore._utils.cache import cached_property
from evcore._utils.limits import require_memory
from evcore._utils.marked_rows import marked
from evcore._utils.progress import reported
from evcore._utils.types import Array
from evcore.data.kinds import Kind, Scaling


class Encoder:
    """kinds: each feature's, as learnt from the training rows, by the name that it is shown under.

    columns: for each encoded column, its feature, and the category that it marks or None.
    Unless `scaling` fills or marks gaps, a gap is NaN in all of its feature's columns.
    """

    def __init__(self, kinds: Mapping[str, Kind], scaling: Scaling) -> None:
        self.kinds = kinds
        self.scaling = scaling
        self.scale = scaling.scale
        self.fill = {name: kind.fill for name, kind in kinds.items()}
        self.categories = {name: kind.categories for name, kind in kinds.items() if kind.categories}
        self.columns = [(name, level) for name, kind in kinds.items() for level in kind.indicators]
        self.numeric = np.array([level is None for _, level in self.columns])
        self.centre = np.array([kinds[name].centre for name, _ in self.columns])
        self.spread = np.array([kinds[name].spread for name, _ in self.columns])

    def refit(self, frame: pd.DataFrame, rows: Array, scaling: Scaling | None = None) -> "Encoder":
        """The same kinds and categories, with the filling and the scale learnt on those rows alone."""
        scaling = scaling or self.scaling
        training = frame.iloc[rows]
        is_known = training.notna().any()
        kinds = {
            name: type(kind)(training[name], kind.categories, scaling) if is_known[name] else kind
            for name, kind in reported(self.kinds.items(), "Scaling the features")
        }
        return Encoder(kinds, scaling)

    @cached_property
    def titles(self) -> list[str]:
        return [name if level is None else f"{name} = {level}" for name, level in self.columns]

    @cached_property
    def typical(self) -> Array:
        """(p,): each feature at its median or commonest value."""
        return np.concatenate([kind.encode(pd.Series([kind.fill]))[0] for kind in self.kinds.values()])

    def encode(self, frame: pd.DataFrame) -> Array:
        require_memory(3 * len(frame) * len(self.columns), "Encoding the features", "Choose fewer features.")
        X = np.empty((len(frame), len(self.columns)))
        start = 0
        for name, kind in reported(self.kinds.items(), "Encoding the features"):
            X[:, start : start + len(kind.indicators)] = kind.encode(frame[name])
            start += len(kind.indicators)
        if self.scaling.marks:
            return marked(self.filled(X), is_filled=np.isnan(X))
        return self.filled(X) if self.scaling.fills else X

    def filled(self, X: Array) -> Array:
        gaps = np.isnan(X)
        return np.where(gaps, self.typical, X) if gaps.any() else np.asarray(X)

    def to_axes(self, X: Array) -> Array:
        """Where pictures draw each column: at its value, its logarithm or its rank."""
        return X * self.spread + self.centre

    def from_axes(self, positions: Array) -> Array:
        return (positions - self.centre) / self.spread

    def mixed(self, X: Array) -> pd.DataFrame:
        """A column for each feature, for Gower's dissimilarity: text only where there is no order."""
        frame = self.decode(X)
        positions = self.to_axes(X)
        for j, (name, _) in enumerate(self.columns):
            if self.kinds[name].is_ordered:
                frame[name] = positions[:, j]
        return frame

    def decode(self, X: Array) -> pd.DataFrame:
        """Rows in the user's units, each with its nearest categories."""
        ends = np.cumsum([len(kind.indicators) for kind in self.kinds.values()])
        blocks = np.split(np.asarray(X), ends[:-1], axis=1)
        return pd.DataFrame(
            {name: kind.decode(block) for (name, kind), block in zip(self.kinds.items(), blocks, strict=True)}
        )
