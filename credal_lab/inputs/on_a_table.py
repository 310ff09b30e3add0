"""What the controls of roles and those of labels share: a table, whose columns own their values."""

from dataclasses import dataclass, replace

from credal_lab.inputs.column_lists import follow_columns
from credal_lab.inputs.source import Source
from credal_lab.settings.context import Context
from credal_lab.settings.owners import Owner, by_name


@dataclass(frozen=True, eq=False, kw_only=True)
class OnATable(Context):
    source: Source


def all_columns(columns: OnATable) -> dict[str, str]:
    return columns.source.columns


A_COLUMN = Owner(
    "a column that this table lacks", OnATable, lambda s: list(s.source.columns.values()), by_name("c")
)
SOME_COLUMNS = replace(A_COLUMN, carry=follow_columns)
