"""What a view is, and what it gives."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from credal_lab.analysis.plane import Plane
from credal_lab.charts.figure import Spec
from credal_lab.settings.controls import Declared, Varying
from evcore._utils.types import Array

if TYPE_CHECKING:
    from credal_lab.analysis.card import Card


@dataclass(frozen=True)
class Picture:
    """A figure with the sentence that reads it. Blank notes are not shown.

    plane: set when a click selects a case. card: the case explained. rows: the place among the usable rows
    of each line of `table`, when table and figure are linked. lines: findings to show under the figure.
    """

    figure: Spec
    sentence: str
    notes: Sequence[str] = ()
    table: pd.DataFrame | None = None
    plane: Plane | None = None
    card: Card | None = None
    rows: Array | None = None
    lines: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class View:
    """guide: how to read the picture, for someone new to the theory. controls: all that `draw` reads.

    reveals_rows: it tells of individual rows even without the traces marked ROWS, and no case selected.
    """

    group: str
    label: str
    guide: str
    draw: Callable[[Any], Picture]
    reveals_rows: Varying[bool]
    controls: Sequence[Declared] = ()
    suits: Varying[bool] = True
