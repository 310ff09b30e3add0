"""A first look at a table, before any model."""

from typing import Any

import pandas as pd

from evcore.analysis.plane import ask_plane
from evcore.analysis.settings import Form
from evcore.analysis.source import Source
from evcore.analysis.views.base import Picture, class_dots, sample, thinning_note
from evcore.data.preparation import Prepared
from evcore.data.reading.table import counted

_MAX_POINTS = 3000
_KINDS = {"i": "numbers", "u": "numbers", "f": "numbers", "M": "dates"}


def data_picture(source: Source, data: Prepared) -> Picture:
    plane, shown = (
        ask_plane(Form(), data, prefer_features=bool(data.classes)),
        sample(len(data.X), _MAX_POINTS),
    )
    figure = plane.panels([""]).add(class_dots(plane, data.codes, data.classes, shown)).spec(height=230)
    if data.is_matrix:
        sentence = f"{source.title}: the dissimilarities of {len(data.X):,} objects."
    else:
        classes = counted(len(data.classes), "class") if data.classes else "no class"
        sentence = (
            f"{source.title}: {len(data.X):,} of {counted(len(data.table.frame), 'row')} in use, with "
            f"{counted(data.frame.shape[1], 'feature')} and {classes}."
        )
    return Picture(figure, " ".join([sentence, *data.notes]), (thinning_note(shown, len(data.X)),))


def column_table(source: Source, roles: dict[str, Any]) -> pd.DataFrame:
    frame, reasons = source.table.frame, source.suggestion.ignored
    used = dict.fromkeys(roles["features"], "feature") | {
        roles["names"]: "row names",
        roles["target"]: "class",
    }
    columns = {
        "role": [
            used.get(name) or "ignored" + (f": {reasons[name]}" if name in reasons else "") for name in frame
        ],
        "holds": [_KINDS.get(kind.kind, "text") for kind in frame.dtypes],
        "gaps": frame.isna().sum().to_numpy(),
    }
    return pd.DataFrame(columns, pd.Index(frame.columns, name="column"))
