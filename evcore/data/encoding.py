"""Between the user's columns and the numbers that a model sees."""

import numpy as np
import pandas as pd

from evcore._utils.limits import require_memory
from evcore._utils.types import Array
from evcore.data.roles import MAX_CATEGORIES, is_numeric
from evcore.errors import InputError


class Encoder:
    """What fills a gap, and the scale, are learnt on the `training` rows of the frame alone.

    A number becomes one column, standardised with `scale`. Text becomes a 0/1 column for each category,
    or a single one when there are two. With `keeps_gaps`, a gap is NaN in all of its feature's columns.
    """

    def __init__(self, frame: pd.DataFrame, training: Array, scale: bool, keeps_gaps: bool = False) -> None:
        self.keeps_gaps = keeps_gaps
        self.scale = scale
        self.fill: dict[str, float | str] = {}
        self.categories: dict[str, list[str]] = {}
        self.columns: list[tuple[str, str | None]] = []
        for name, column in frame.items():
            present = column.iloc[training].dropna()
            if present.empty:
                raise InputError(f"The column “{name}” is empty in the training rows. Leave it out.")
            if is_numeric(column):
                self.fill[name] = float(present.median())
                self.columns.append((name, None))
                continue
            levels = sorted(column.dropna().unique())
            self.categories[name] = levels
            if len(levels) > MAX_CATEGORIES:
                raise InputError(
                    f"The column “{name}” is text with {len(levels):,} different values, and a feature can "
                    f"have {MAX_CATEGORIES}. Leave it out; or, if it should be numbers, mend its stray text."
                )
            self.fill[name] = present.mode().iloc[0]
            self.columns += [(name, level) for level in (levels[1:] if len(levels) == 2 else levels)]
        self.numeric = np.array([level is None for _, level in self.columns])
        self.centre = np.zeros(len(self.columns))
        self.spread = np.ones(len(self.columns))
        if scale:
            raw = self.encode(frame.iloc[training])
            varies = np.nanmax(raw, axis=0) > np.nanmin(raw, axis=0)
            self.centre = np.where(self.numeric, np.nanmean(raw, axis=0), 0)
            self.spread = np.where(self.numeric & varies, np.nanstd(raw, axis=0), 1)

    @property
    def titles(self) -> list[str]:
        return [name if level is None else f"{name} = {level}" for name, level in self.columns]

    def encode(self, frame: pd.DataFrame) -> Array:
        require_memory(3 * len(frame) * len(self.columns), "Encoding the features", "Choose fewer features.")
        filled = {name: frame[name].fillna(value) for name, value in self.fill.items()}
        parts = [filled[name] if level is None else filled[name] == level for name, level in self.columns]
        values = np.column_stack([part.to_numpy(float) for part in parts])
        if self.keeps_gaps:
            values[frame[[name for name, _ in self.columns]].isna().to_numpy()] = np.nan
        return self.from_units(values)

    def filled(self, X: Array) -> Array:
        """With each gap at its median or commonest value, for a picture or a scale."""
        if not self.keeps_gaps:
            return X
        return np.where(np.isnan(X), self.encode(pd.DataFrame([self.fill])), X)

    def to_units(self, X: Array) -> Array:
        return X * self.spread + self.centre

    def from_units(self, values: Array) -> Array:
        return (values - self.centre) / self.spread

    def decode(self, X: Array) -> pd.DataFrame:
        """Rows in the user's units, each with its nearest categories."""
        values = self.to_units(X)
        owners = np.array([name for name, _ in self.columns])
        decoded = {}
        for name in self.fill:
            block = values[:, owners == name]
            levels = np.array(self.categories.get(name, []), dtype=object)
            if len(levels) == 2:
                decoded[name] = levels[(block[:, 0] > 0.5).astype(int)]
            else:
                decoded[name] = levels[block.argmax(axis=1)] if len(levels) else block[:, 0]
            if len(levels):
                decoded[name][np.isnan(block[:, 0])] = None
        return pd.DataFrame(decoded)
