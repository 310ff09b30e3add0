"""A first look at a table, before any model."""

import pandas as pd

from credal_lab.analysis.plane import plane_without_a_model
from credal_lab.analysis.view import Picture
from credal_lab.files.reading.table import counted
from credal_lab.inputs.columns import TARGET, Columns
from credal_lab.inputs.recipe import role_keywords
from credal_lab.inputs.setup import Setup
from credal_lab.inputs.source import is_built_in
from credal_lab.phrases import sentences
from credal_lab.settings.controls import Choice
from credal_lab.views.drawing import class_dots, sample, thinning_note

WAYS = {
    "upload": "Upload a file",
    "paste": "Paste cells",
    "draw": "Draw or generate",
    "open": "Open a saved analysis",
}
WAY = Choice("way", "Way in", "Where the data comes from.", default="upload", options=WAYS, place="nowhere")
_MAX_POINTS = 3000
_MAX_SLICED = 12
_KINDS = {"i": "numbers", "u": "numbers", "f": "numbers", "M": "dates"}


def data_picture(setup: Setup) -> Picture:
    data = setup.data
    is_narrow = data.classes and data.X.shape[1] <= _MAX_SLICED
    plane = plane_without_a_model(data, prefers_a_slice=bool(is_narrow))
    shown = sample(len(data.X), _MAX_POINTS)
    figure = plane.panels([""]).add(class_dots(plane, data.codes, data.classes, shown)).spec(height=230)
    if data.is_matrix:
        content = f"the dissimilarities of {len(data.X):,} objects"
    else:
        rows = counted(len(data.table.frame), "row")
        classes = counted(len(data.classes), "class") if data.classes else "no class"
        content = (
            f"{len(data.X):,} of {rows} in use, with {counted(data.frame.shape[1], 'feature')} and {classes}"
        )
    target = setup.dataset.target
    is_guessed = target and not is_built_in(setup.source.key) and not setup.is_set(TARGET)
    guess = f"The column to predict is guessed to be “{target}”: check it under “{TARGET.label}”."
    sentence = sentences(f"{setup.source.title}: {content}.", guess if is_guessed else "", *data.notes)
    return Picture(figure, sentence, (thinning_note(shown, len(data.X)),))


def column_table(columns: Columns) -> pd.DataFrame:
    frame = columns.source.table.frame
    keywords = role_keywords(columns)
    roles = {name: f"ignored: {reason}" for name, reason in columns.source.suggestion.reasons.items()}
    roles |= dict.fromkeys(keywords["features"], "feature")
    roles |= {keywords["names"]: "row names", keywords["target"]: "class"}
    described = {
        "role": [roles.get(name, "ignored") for name in frame],
        "holds": [_KINDS.get(kind.kind, "text") for kind in frame.dtypes],
        "gaps": frame.isna().sum().to_numpy(),
    }
    return pd.DataFrame(described, pd.Index(frame.columns, name="column"))
