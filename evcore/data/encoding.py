"""Between the user's columns and the numbers that a model sees."""

import numpy as np
import pandas as pd

from evcore._types import Array
from evcore.data.roles import MAX_CATEGORIES, is_numeric
from evcore.errors import InputError
from evcore.limits import require_memory


class Encoder:
    """What fills a gap, and the scale, are learnt on the `training` rows of the frame alone.

    A number becomes one column, standardised with `scale`. Text becomes a 0/1 column for each category,
    or a single one when there are two.
    """

    def __init__(self, frame: pd.DataFrame, training: Array, scale: bool) -> None:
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
            self.centre = np.where(self.numeric, raw.mean(axis=0), 0)
            self.spread = np.where(self.numeric & (np.ptp(raw, axis=0) > 0), raw.std(axis=0), 1)

    @property
    def titles(self) -> list[str]:
        return [name if level is None else f"{name} = {level}" for name, level in self.columns]

    def encode(self, frame: pd.DataFrame) -> Array:
        require_memory(3 * len(frame) * len(self.columns), "Encoding the features", "Choose fewer features.")
        filled = {name: frame[name].fillna(value) for name, value in self.fill.items()}
        parts = [filled[name] if level is None else filled[name] == level for name, level in self.columns]
        return self.from_units(np.column_stack([part.to_numpy(float) for part in parts]))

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
        return pd.DataFrame(decoded)
