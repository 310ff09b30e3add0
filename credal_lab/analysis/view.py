"""What a view is, and what it gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import pandas as pd

from credal_lab.analysis.case import Case
from credal_lab.analysis.case_context import Reasons
from credal_lab.analysis.plane import Plane
from credal_lab.charts.figure import Spec
from credal_lab.settings.context import Declared
from evcore._utils.types import Array

A = TypeVar("A")


@dataclass(frozen=True)
class Card:
    """masses: the case's mass function in words. parts: each piece of evidence with its own masses."""

    case: Case
    sentence: str
    masses: str
    warning: str
    remarks: str
    figure: Spec
    parts: pd.DataFrame | None
    reasons: Reasons | None


@dataclass(frozen=True)
class Picture:
    """A figure with the sentence that reads it. Blank notes are not shown.

    plane: set when a click selects a case. card: the case explained. rows: the place among the usable rows
    of each line of `table`, when table and figure are linked. lines: findings to show under the figure.
    hint: what to do with it on screen, which a report leaves out. ring: the case that is marked.
    """

    figure: Spec
    sentence: str
    notes: Sequence[str] = ()
    table: pd.DataFrame | None = None
    plane: Plane | None = None
    card: Card | None = None
    rows: Array | None = None
    lines: Sequence[str] = ()
    hint: str = ""
    ring: Case | None = None


def always(result: object) -> bool:
    return True


def never(result: object) -> bool:
    return False


@dataclass(frozen=True, kw_only=True)
class View(Generic[A]):
    """guide: how to read the picture, for someone new to the theory. controls: all that `draw` reads.

    reveals_rows: it tells of individual rows even when the analysis shows none, and no case is selected.
    """

    group: str
    label: str
    guide: str
    draw: Callable[[A], Picture]
    reveals_rows: Callable[[A], bool]
    controls: Sequence[Declared] = ()
    suits: Callable[[A], bool] = always
