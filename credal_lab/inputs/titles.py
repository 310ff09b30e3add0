"""The name and unit under which each column is shown."""

from collections import Counter
from collections.abc import Mapping

from credal_lab.inputs.source import Source

# A file's label that is longer is a description, and would crowd an axis.
_LONGEST_LABEL = 40


def file_labels(source: Source) -> Mapping[str, str]:
    table = source.table
    taken = Counter([*table.frame, *table.labels.values()])
    usable = {
        name: label
        for name, label in table.labels.items()
        if len(label) <= _LONGEST_LABEL and taken[label] == 1
    }
    return {key: usable.get(name, "") for key, name in source.columns.items()}


def file_units(source: Source) -> Mapping[str, str]:
    declared = source.table.declared
    return {key: declared[name].unit if name in declared else "" for key, name in source.columns.items()}
