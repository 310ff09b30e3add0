"""A first look at a table, before any model."""

from credal_lab.analysis.plane import plane_without_a_model
from credal_lab.analysis.view import Picture
from credal_lab.files.reading.marks import LIKELY_CODE
from credal_lab.files.reading.table import counted
from credal_lab.inputs.offered_sources import holds_sources, offered_sources
from credal_lab.inputs.setup import Setup, require_features
from credal_lab.inputs.source import Source, is_built_in
from credal_lab.phrases import first_few, sentences
from credal_lab.settings.controls import Choice
from credal_lab.views.dots import class_dots
from credal_lab.views.drawing import thinning_note
from evcore.data.findings import Filtered, Finding, Leak, Logarithms, PossibleCodes

WAYS = {
    "upload": "Upload a file",
    "paste": "Paste cells",
    "draw": "Draw or generate",
    "open": "Open a saved analysis",
}
WAY = Choice("way", "Way in", "Where the data comes from.", default="upload", options=WAYS, place="nowhere")
_MAX_POINTS = 3000
_MAX_SLICED = 12


def overview(setup: Setup) -> str:
    data = setup.data
    if data.is_matrix:
        return f"{setup.source.title}: the dissimilarities of {len(data.X):,} objects."
    n_rows = len(data.table.frame)
    rows = f"{len(data.X):,} of {counted(n_rows, 'row')} in use"
    if data.counts:
        rows = f"{counted(len(data.X), 'case')} in use, from {counted(n_rows, 'row')}"
    classes = counted(len(data.classes), "class") if data.classes else "no class"
    return f"{setup.source.title}: {rows}, with {counted(data.frame.shape[1], 'feature')} and {classes}."


def sources_overview(setup: Setup) -> str:
    """For a table without features, which only sources can make up for."""
    if not holds_sources(setup):
        require_features(setup.data)
    names = [f"“{each.name}”" for each in offered_sources(setup).values() if each.is_likely]
    return sentences(overview(setup), f"Classify pools its sources: {first_few(names, 6)}.")


def reading_notes(source: Source) -> list[str]:
    """Less those on likely codes, which the page takes for gaps or asks about."""
    return [note for note in source.table.notes if not note.endswith(LIKELY_CODE)]


def remarks(setup: Setup) -> list[Finding]:
    """Less what the list of columns says already. Made-up points are often parted by one axis, by design."""
    said: tuple[type[Finding], ...] = (PossibleCodes, Logarithms, Filtered)
    said += (Leak,) if is_built_in(setup.source.key) else ()
    return [finding for finding in setup.data.findings if not isinstance(finding, said)]


def data_picture(setup: Setup) -> Picture:
    """For a lesson, and for a dissimilarity matrix, which has no columns to list."""
    data = setup.data
    is_narrow = bool(data.classes) and data.X.shape[1] <= _MAX_SLICED
    plane = plane_without_a_model(data, prefers_a_slice=is_narrow)
    shown = plane.drawn_rows(data.codes, _MAX_POINTS)
    figure = plane.panels([""]).add(class_dots(plane, data.codes, data.classes, shown)).spec(height=230)
    return Picture(figure, sentences(overview(setup), *data.notes), (thinning_note(shown, len(data.X)),))
