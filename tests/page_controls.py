"""Every page's controls. A link or a saved file may hold these keys, and no others."""

from collections.abc import Sequence

from credal_lab.analysis.page_controls import declared_by
from credal_lab.features.calculator import calculator
from credal_lab.features.course import controls as course
from credal_lab.features.data import controls as data
from credal_lab.features.exercises import topics
from credal_lab.features.gallery import gallery
from credal_lab.features.images import segmentation
from credal_lab.features.labels import labelling
from credal_lab.settings.context import Declared
from credal_lab.tasks import CLASSIFY, CLUSTER

CONTROLS: dict[str, Sequence[Declared]] = {
    "home": (),
    "data": data.CONTROLS,
    "classify": declared_by(CLASSIFY),
    "cluster": declared_by(CLUSTER),
    "labels": labelling.CONTROLS,
    "images": segmentation.CONTROLS,
    "combine": calculator.CONTROLS,
    "figures": gallery.CONTROLS,
    "lessons": course.CONTROLS,
    "exercises": topics.CONTROLS,
}
