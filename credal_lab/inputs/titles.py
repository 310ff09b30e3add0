"""The name and unit under which each column is shown."""

from collections import Counter
from collections.abc import Mapping

from credal_lab.inputs.source import Source
from credal_lab.settings.owners import Carried, by_name
from credal_lab.settings.values import Texts

# A file's label that is longer is a description, and would crowd an axis.
_LONGEST_LABEL = 40


def follow_columns(texts: Texts, before: Texts, now: Texts) -> Carried:
    moved = []
    for text in texts:
        key, _, typed = text.partition(":")
        moved += [f"{new}:{typed}" for new in by_name("c")((key,), before, now).texts or ()]
    return Carried(tuple(moved) or None, whole=len(moved) == len(texts))


def file_labels(source: Source) -> Mapping[str, str]:
    table = source.table
    taken = Counter([*table.frame, *table.labels.values()])
    usable = {
        name: label
        for name, label in table.labels.items()
        if len(label) <= _LONGEST_LABEL and taken[label] == 1
    }
    return {key: usable.get(name, "") for key, name in source.columns.items()}
