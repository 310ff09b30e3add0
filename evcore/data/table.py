"""A table, with what is known of how it was read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass(frozen=True, eq=False)
class Table:
    """A file's content, with what was assumed in reading it.

    Each column of `frame` holds numbers, text or dates. `notes` are plain sentences, and `options`
    gives the value used for each keyword that applies to the file's format.
    """

    frame: pd.DataFrame
    notes: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    sheets: tuple[str, ...] = ()
    is_matrix: bool = False
    # By column and row position, the text of cells that `frame` does not hold as written, such as "<2.0".
    unread: Mapping[str, Mapping[int, str]] = field(default_factory=dict)
    # What the file says each column is: a variable's label, or a survey's question.
    labels: Mapping[str, str] = field(default_factory=dict)
