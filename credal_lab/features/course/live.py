"""The picture that one of the app's links leads to, drawn without its page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from credal_lab.analysis.analysis import analyse
from credal_lab.analysis.case import VALUES
from credal_lab.analysis.page_controls import controls_of, declared_by
from credal_lab.analysis.view import Picture
from credal_lab.features.calculator import calculator, diagrams
from credal_lab.features.course.lesson import Live
from credal_lab.features.data import preview
from credal_lab.features.gallery import gallery
from credal_lab.features.images import image_pictures, segmentation
from credal_lab.features.labels import labelling
from credal_lab.inputs.columns import DATA_CONTROLS, Columns, columns_of
from credal_lab.inputs.setup import set_up
from credal_lab.inputs.source import NAMED_SOURCES, named_source
from credal_lab.phrases import first_few
from credal_lab.settings.context import AnyControl, Context, Declared
from credal_lab.settings.controls import Number, Slider
from credal_lab.settings.review import problems, review
from credal_lab.settings.values import Given, as_given
from credal_lab.tasks import CLASSIFY, TASKS
from credal_lab.workspace import TABLE_PAGES, Workspace
from evcore.errors import InputError


@dataclass(frozen=True)
class Drawn:
    """declared: the controls that bear on the pictures. dormant: the page's others.

    onward: the page and link that carry on from here, if not the picture's own.
    """

    pictures: Sequence[Picture]
    settings: Context
    declared: Sequence[Declared]
    dormant: Sequence[Declared] = ()
    onward: tuple[str, Mapping[str, Any]] | None = None

    @property
    def controls(self) -> dict[str, AnyControl]:
        """Those that have a widget. A reader slides where the page would have them type."""
        in_force = self.settings.in_force(self.declared)
        # The new case's values have their widgets in its form.
        shown = [each for each in in_force if each.place != "nowhere" or VALUES.claims(each.key)]
        return {each.key: _to_slide(each) for each in shown}

    @property
    def problems(self) -> list[str]:
        found = review(self.settings, self.declared, self.dormant)
        return list(map(str, problems(self.settings, found, [*self.declared, *self.dormant])))


def _to_slide(control: AnyControl) -> AnyControl:
    if isinstance(control, Number):
        return replace(control, typed=False, may_be_blank=False)
    return replace(control, typed=False) if isinstance(control, Slider) else control


def _columns(data: str, given: Given) -> Columns:
    if "file" in given:
        raise InputError(
            "This link is to an upload. Put the table in the course's folder, choose it as an example, "
            "and copy the link again."
        )
    if data not in NAMED_SOURCES:
        raise InputError(f"There is no table “{data}”. These exist: {first_few(list(NAMED_SOURCES), 30)}.")
    return columns_of(named_source(data, given), given)


def _briefly(picture: Picture) -> Picture:
    """A case's full account would push the picture down, so it goes beneath."""
    card = picture.card
    if card is None or card.figure is not picture.figure:
        return picture
    return replace(picture, sentence=f"Masses: {card.masses}.", notes=(card.sentence, *picture.notes))


def _task(key: str) -> Callable[[str, Given], Drawn]:
    def draw(data: str, given: Given) -> Drawn:
        task = TASKS[key]
        result = analyse(task, task.set_up(_columns(data, given)))
        return Drawn([_briefly(result.picture())], result, controls_of(result), declared_by(task))

    return draw


def _labels(data: str, given: Given) -> Drawn:
    result = analyse(CLASSIFY, CLASSIFY.set_up(labelling.with_a_simulated_expert(_columns(data, given))))
    declared = [
        *result.setup.columns.data_controls,
        *CLASSIFY.method_controls(result.setup),
        *labelling.PICTURE_CONTROLS,
    ]
    return Drawn([labelling.hard_and_soft(result)], result, declared, labelling.CONTROLS)


def _data(data: str, given: Given) -> Drawn:
    setup = set_up(_columns(data, given))
    return Drawn(
        [preview.data_picture(setup)], setup, setup.columns.data_controls, [*DATA_CONTROLS, preview.WAY]
    )


def _images(data: str, given: Given) -> Drawn:
    if segmentation.FILES.key in given:
        raise InputError("This link is to uploaded images. A lesson can show only the example.")
    settings = Context.of(given=given, presets=segmentation.BRAIN)
    found = segmentation.with_settings(settings, segmentation.brain())
    declared = [segmentation.VIEW, segmentation.BACKGROUND, *segmentation.ECM_CONTROLS]
    picture = image_pictures.draw(found, settings[segmentation.VIEW])
    return Drawn([picture], found.result, declared, segmentation.CONTROLS)


def _calculator(data: str, given: Given) -> Drawn:
    settings = Context.of(given=given)
    found = calculator.calculation_of(settings)
    return Drawn(
        [Picture(diagrams.picture(found.everything()), found.sentence)], settings, calculator.CONTROLS
    )


def _figure(data: str, given: Given) -> Drawn:
    settings = Context.of(given=given)
    if settings[gallery.FIGURE] not in gallery.GALLERY:
        raise InputError(f"Name a figure: figure= takes {', '.join(gallery.GALLERY)}.")
    exhibit = gallery.GALLERY[settings[gallery.FIGURE]].under(settings)
    declared: list[Declared] = [gallery.FIGURE, *exhibit.controls]
    return Drawn(exhibit.pictures(), settings, declared, gallery.CONTROLS, (exhibit.page, exhibit.link))


_PAGES = {
    **{key: _task(key) for key in TASKS},
    "labels": _labels,
    "data": _data,
    "images": _images,
    "combine": _calculator,
    "figures": _figure,
}


def drawn(live: Live, changes: Mapping[str, Any] | None = None) -> Drawn:
    """`changes` are what the reader has done to the controls."""
    given: Given = as_given(live.link)
    data = Workspace.choice
    if live.page in TABLE_PAGES and "data" in given:
        data = given["data"].texts[-1]
        given = {key: value for key, value in given.items() if key != "data"}
    return _PAGES[live.page](data, {**given, **as_given(changes or {})})
